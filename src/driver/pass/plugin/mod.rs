//! Plugins: one registration function, linked in or loaded from a shared library.
//!
//! ```
//! use mirkit::pass::PassBuilder;
//!
//! pub fn register(builder: &mut PassBuilder) {
//!     builder.register_fn("hello", |function, _| Ok(eprintln!("{}", function.name())));
//! }
//!
//! // In a `cdylib`, this makes the library a plugin.
//! mirkit::export_plugin!(register);
//! ```
//!
//! Only C types and JSON cross the boundary, so a plugin and its host may come from different
//! compilers and different releases of mirkit.

mod abi;
mod guest;
mod host;
mod protocol;

pub use abi::{ABI_VERSION, RawPlugin};

/// Makes a `cdylib` a plugin, given its `fn(&mut PassBuilder)`.
#[macro_export]
macro_rules! export_plugin {
    ($register:expr) => {
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn mirkit_plugin_abi() -> u32 {
                $crate::pass::plugin::ABI_VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn mirkit_plugin_open() -> $crate::pass::plugin::RawPlugin {
                $crate::pass::plugin::RawPlugin::new(|builder| Ok($register(builder)))
            }
        };
    };
}

#[cfg(test)]
mod tests {
    use super::RawPlugin;
    use crate::driver::pass::{Options, PassBuilder};
    use crate::model::LlvmVersion;
    use crate::target::{OperandSite, TargetFormatter, amdgpu};

    fn across_the_boundary(register: fn(&mut PassBuilder)) -> Result<PassBuilder, String> {
        let mut host = PassBuilder::new();
        let plugin = RawPlugin::new(|builder| {
            register(builder);
            Ok(())
        });
        host.adopt(plugin).map(|()| host).map_err(|error| error.to_string())
    }

    #[test]
    fn a_formatter_answers_as_it_would_linked_in() {
        let host = across_the_boundary(|it| it.register_formatter(amdgpu::Formatter)).unwrap();
        let answers = |formatter: &dyn TargetFormatter| {
            let site = OperandSite::new("S_DELAY_ALU", 0).on_cpu(Some("gfx1100"));
            let mnemonic = formatter.immediate_mnemonic(site, 1).unwrap();
            let spellings = ["TargetCustom7", "GWSResource", "BufferResource"];
            let values: Vec<_> = LlvmVersion::all()
                .map(|llvm| spellings.map(|spelling| formatter.custom_value(spelling, llvm)))
                .collect();
            let served = ["amdgcn", "x86_64"].map(|architecture| formatter.serves(architecture));
            let value = formatter.immediate_value(site, &mnemonic);
            (served, mnemonic, value, values, formatter.custom_value_names())
        };
        assert_eq!(
            host.formatters().iter().count(),
            PassBuilder::new().formatters().iter().count() + 1
        );
        assert_eq!(answers(host.formatters().iter().next().unwrap()), answers(&amdgpu::Formatter));
    }

    #[test]
    fn a_panic_comes_back_as_an_error() {
        assert_eq!(across_the_boundary(|_| panic!("early")).unwrap_err(), "it panicked: early");
        let host = across_the_boundary(|it| it.register_fn("p", |_, _| panic!("late"))).unwrap();
        let mut module = crate::parse("name: f\n").module;
        let error = host.parse("p").unwrap().run(&mut module, &Options::default()).unwrap_err();
        assert_eq!(error.to_string(), "pass `p` failed on function `f`: it panicked: late");
    }
}
