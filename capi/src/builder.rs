//! Registering passes, extensions and plugins.

use std::ffi::{c_char, c_uint, c_void};
use std::path::PathBuf;

use mirkit::pass::plugin::RawPlugin;
use mirkit::pass::{ExtensionId, Options, PassBuilder};

use crate::boundary::{
    MirkitDestroy, UserData, c_string, call_back, given, guarded, succeeds, text,
};
use crate::pass::{ForeignPass, MirkitPass};

/// Knows passes by name, and holds extensions and options. Two builders share nothing.
#[derive(Default)]
pub struct MirkitBuilder {
    pub(crate) builder: PassBuilder,
    pub(crate) options: Options,
    pub(crate) llc: Option<PathBuf>,
    /// C knows an extension by its position here, from 1.
    extensions: Vec<ExtensionId>,
}

/// The passes that an extension adds. It is lent for one call.
pub struct MirkitExtension(Vec<String>);

/// Is given a name from a pipeline, and the text between its `<` and `>`. It fills in the zeroed
/// `pass` for a name of its own, and returns false only to refuse the pipeline.
pub type MirkitParser = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        name: *const c_char,
        parameters: *const c_char,
        pass: *mut MirkitPass,
    ) -> bool,
>;

/// Is asked once in each compile, and calls `mirkit_extension_add` unless it declines. It returns
/// false only to end the compile.
pub type MirkitExtender = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        triple: *const c_char,
        optimization_level: c_uint,
        extension: *mut MirkitExtension,
    ) -> bool,
>;

/// A builder that knows the built-in passes. Free it with `mirkit_builder_free`.
#[unsafe(no_mangle)]
extern "C" fn mirkit_builder_new() -> Box<MirkitBuilder> {
    Box::default()
}

/// Frees a builder, or NULL, and destroys the user data of its callbacks.
#[unsafe(no_mangle)]
extern "C" fn mirkit_builder_free(builder: Option<Box<MirkitBuilder>>) {
    drop(builder);
}

/// Adds the pass `name`, which takes no parameters. All its mentions share one `user_data`.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_builder_add_pass(
    builder: Option<&mut MirkitBuilder>,
    name: *const c_char,
    pass: MirkitPass,
) -> bool {
    succeeds(|| {
        let pass = given(ForeignPass::new(pass))?;
        given(builder)?.builder.register_pass(unsafe { text(name) }?, move |parameters| {
            match parameters.trim() {
                "" => Ok(pass.clone()),
                _ => Err("it takes no parameters".into()),
            }
        });
        Ok(())
    })
}

/// Adds a callback that makes passes. The latest is asked first, and the built-in passes last.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_builder_add_parser(
    builder: Option<&mut MirkitBuilder>,
    parser: MirkitParser,
    user_data: *mut c_void,
    destroy: MirkitDestroy,
) -> bool {
    succeeds(|| {
        let (data, parser) = (unsafe { UserData::new(user_data, destroy) }, given(parser)?);
        given(builder)?.builder.register_parser(move |name, parameters| {
            let (name, parameters) = (c_string(name), c_string(parameters));
            let mut pass = MirkitPass::default();
            let parsed = call_back(|| unsafe {
                parser(data.pointer(), name.as_ptr(), parameters.as_ptr(), &raw mut pass)
            });
            let pass = ForeignPass::new(pass);
            parsed.map(|()| pass.map(|pass| Box::new(pass) as _))
        });
        Ok(())
    })
}

/// Adds an extension at a point such as `pre-emit-pass`, and returns its id in this builder.
/// Those of one point run in the order of registration.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_builder_add_extension(
    builder: Option<&mut MirkitBuilder>,
    point: *const c_char,
    extender: MirkitExtender,
    user_data: *mut c_void,
    destroy: MirkitDestroy,
) -> usize {
    guarded(|| {
        let (data, extender) = (unsafe { UserData::new(user_data, destroy) }, given(extender)?);
        let (builder, point) = (given(builder)?, unsafe { text(point) }?.parse()?);
        builder.extensions.push(builder.builder.register_extension(point, move |site| {
            let (triple, level) = (c_string(site.target.triple()), site.optimization_level.into());
            let mut added = MirkitExtension(Vec::new());
            call_back(|| unsafe {
                extender(data.pointer(), triple.as_ptr(), level, &raw mut added)
            })?;
            Ok(Some(added.0.join(",")))
        }));
        Ok(builder.extensions.len())
    })
}

/// Appends a pipeline to the passes that an extension adds.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_extension_add(
    extension: Option<&mut MirkitExtension>,
    pipeline: *const c_char,
) -> bool {
    succeeds(|| {
        let pipeline = Some(unsafe { text(pipeline) }?).filter(|text| !text.trim().is_empty());
        given(extension)?.0.extend(pipeline.map(str::to_owned));
        Ok(())
    })
}

/// Removes an extension, and destroys its user data.
#[unsafe(no_mangle)]
extern "C" fn mirkit_builder_remove_extension(builder: Option<&MirkitBuilder>, id: usize) -> bool {
    succeeds(|| {
        let builder = given(builder)?;
        match builder.extensions.get(id.wrapping_sub(1)) {
            Some(&id) if builder.builder.remove_extension(id) => Ok(()),
            _ => Err(format!("there is no extension {id}").into()),
        }
    })
}

/// Adds all that the plugin in a shared library offers.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_builder_load_plugin(
    builder: Option<&mut MirkitBuilder>,
    path: *const c_char,
) -> bool {
    succeeds(|| Ok(given(builder)?.builder.load_plugin(unsafe { text(path) }?)?))
}

/// For `MIRKIT_PLUGIN`: the plugin that offers what `registration` adds to the builder it is lent.
#[unsafe(no_mangle)]
extern "C" fn mirkit_plugin_new(
    registration: Option<unsafe extern "C" fn(builder: *mut MirkitBuilder) -> bool>,
) -> RawPlugin {
    RawPlugin::new(|builder| {
        let (registration, mut lent) = (given(registration)?, MirkitBuilder::default());
        call_back(|| unsafe { registration(&raw mut lent) })?;
        *builder = lent.builder;
        Ok(())
    })
}
