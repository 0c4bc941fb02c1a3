//! The sample plugin as a shared library, for `--load`.

#[path = "../machine_bye.rs"]
mod machine_bye;

mirkit::export_plugin!(machine_bye::register);
