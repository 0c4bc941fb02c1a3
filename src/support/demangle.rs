//! The names that people know C++ and Rust functions by.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, Symbol};

use super::diagnostic;

/// The demangled name, with the parameters of a C++ function and without the hash of a Rust one.
/// Any other name comes back as it is.
pub(crate) fn demangled(symbol: &str) -> Cow<'_, str> {
    spell(symbol, DemangleOptions::new()).map_or(symbol.into(), Cow::from)
}

/// Whether a person who asks for the function `wanted` means `symbol`. They may give the symbol, or
/// its demangled name with or without parameters, and so mean several functions.
pub(crate) fn is_meant(wanted: &str, symbol: &str) -> bool {
    is_wanted(&[wanted.to_owned()], symbol)
}

/// Whether `symbol` is among the `wanted` functions. If none is named, all are.
pub(crate) fn is_wanted(wanted: &[String], symbol: &str) -> bool {
    fn unspaced(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| byte != b' ')
    }
    let mut names = [DemangleOptions::new(), bare()].into_iter().map_while(|it| spell(symbol, it));
    wanted.is_empty()
        || wanted.iter().any(|it| it == symbol)
        || names.any(|name| wanted.iter().any(|it| unspaced(it).eq(unspaced(&name))))
}

/// Fails unless each of `wanted` means one of `symbols`. The error follows the name of what has them.
pub(crate) fn demand_all<'a>(
    wanted: &[String],
    symbols: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), String> {
    // Thousands may be wanted, and demangling is slow.
    let is_missing = |name: &&String| {
        !symbols.clone().any(|it| it == *name) && !symbols.clone().any(|it| is_meant(name, it))
    };
    let Some(missing) = wanted.iter().find(is_missing) else { return Ok(()) };
    Err(format!("has no function `{}`{}", missing.escape_debug(), did_you_mean(missing, symbols)))
}

/// The end of a message about a function that is not among `symbols`, if one of them is close.
pub(crate) fn did_you_mean<'a>(wanted: &str, symbols: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> =
        symbols.map(|it| spell(it, bare()).unwrap_or_else(|| it.to_owned())).collect();
    diagnostic::did_you_mean(wanted, names.iter().map(String::as_str))
}

fn bare() -> DemangleOptions {
    DemangleOptions::new().no_params().no_return_type()
}

fn spell(symbol: &str, options: DemangleOptions) -> Option<String> {
    // Both crates also take names without the underscore, which a C function such as `f` would be.
    if !symbol.starts_with("_Z") && !symbol.starts_with("_R") {
        return None;
    }
    // Rust's older scheme is C++'s with escapes, so Rust is asked first.
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    rust.or_else(|| Symbol::new(symbol).ok()?.demangle_with_options(&options).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_goes_by_its_symbol_and_by_its_names() {
        let area = "_ZNK5shape3Box4areaEid";
        assert_eq!(demangled(area), "shape::Box::area(int, double) const");
        for name in [area, "shape::Box::area", "shape::Box::area(int,double) const"] {
            assert!(is_meant(name, area), "{name}");
        }
        assert!(!is_meant("area", area) && !is_meant("shape::Box::area(int)", area));
        let lack = demand_all(&["area".into()], [area].into_iter()).unwrap_err();
        assert_eq!(lack, "has no function `area`; did you mean `shape::Box::area`?");

        assert_eq!(demangled("_ZN4main3sum17h0123456789abcdefE"), "main::sum");
        assert_eq!(demangled("_RNvCs1234_4main3sum"), "main::sum");
        assert_eq!(demangled("f"), "f");
    }
}
