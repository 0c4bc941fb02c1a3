//! Running passes on a module, or inside a compile.

use std::ffi::c_char;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::time::Duration;

use mirkit::llc::{Compile, Llc, Source};

use crate::boundary::{Result, bytes, given, guarded, owned, succeeds, text};
use crate::builder::MirkitBuilder;
use crate::module::MirkitModule;

/// Sets an option for all that the builder runs. `verify`, `verify-each` and `time-passes` take
/// `true` or `false`; `function` and `print-after` add a name; `target`, `llvm`, `llc` and `timeout`
/// take what the command's options do.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_builder_set_option(
    builder: Option<&mut MirkitBuilder>,
    name: *const c_char,
    value: *const c_char,
) -> bool {
    succeeds(|| {
        let (name, value) = unsafe { (text(name)?, text(value)?) };
        set_option(given(builder)?, name, value)
            .map_err(|why| format!("cannot set `{name}` to `{value}`: {why}").into())
    })
}

fn set_option(builder: &mut MirkitBuilder, name: &str, value: &str) -> Result<()> {
    let options = &mut builder.options;
    match name {
        "verify" => options.verify = value.parse()?,
        "verify-each" => options.verify_each = value.parse()?,
        "time-passes" => options.time_passes = value.parse()?,
        "function" => options.functions.push(value.to_owned()),
        "print-after" => options.print_after.push(value.to_owned()),
        "target" => options.target = Some(value.to_owned()),
        "llvm" => options.llvm = Some(value.parse()?),
        "llc" => builder.llc = Some(value.into()),
        "timeout" => options.timeout = Duration::from_secs(value.parse::<NonZeroU64>()?.get()),
        _ => return Err("there is no such option".into()),
    }
    Ok(())
}

/// Runs a pipeline such as `strip-debug,my-pass<limit=4>` on a module without syntax errors. If a
/// pass fails, the module may be partly edited.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_run(
    builder: Option<&MirkitBuilder>,
    module: Option<&mut MirkitModule>,
    pipeline: *const c_char,
) -> bool {
    succeeds(|| {
        let (MirkitBuilder { builder, options, .. }, module) = (given(builder)?, given(module)?);
        if module.has_syntax_errors {
            return Err("the module has syntax errors".into());
        }
        Ok(builder.parse(unsafe { text(pipeline) }?)?.run(&mut module.module, options)?)
    })
}

/// Compiles `ir_size` bytes of LLVM IR, as text or bitcode, with the builder's extensions. `name` is
/// the module's path, for messages. `flags` are llc's, with NULL behind the last. It returns what
/// llc wrote and stores its size. llc's warnings go to standard error.
#[unsafe(no_mangle)]
unsafe extern "C" fn mirkit_compile(
    builder: Option<&MirkitBuilder>,
    name: *const c_char,
    ir: *const c_char,
    ir_size: usize,
    flags: *const *const c_char,
    output_size: Option<&mut usize>,
) -> *mut c_char {
    guarded(|| {
        let MirkitBuilder { builder, options, llc, .. } = given(builder)?;
        let output_size = given(output_size)?;
        let source = unsafe { Source::new(text(name)?, bytes(ir, ir_size)?.to_vec()) };
        let llc = Llc::find(llc.as_deref(), options.llvm, options.timeout)?;
        let compile = Compile::new(llc, vec![source], unsafe { words(flags) }?)?;
        let output = builder.compile(&compile, options)?;
        let _ = io::stderr().write_all(output.messages.as_bytes());
        *output_size = output.bytes.len();
        owned(output.bytes)
    })
}

unsafe fn words<'a>(list: *const *const c_char) -> Result<Vec<&'a str>> {
    if list.is_null() {
        return Ok(Vec::new());
    }
    let pointers = (0..).map(|index| unsafe { *list.add(index) });
    pointers.take_while(|word| !word.is_null()).map(|word| unsafe { text(word) }).collect()
}
