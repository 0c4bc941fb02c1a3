//! Hearing that the user wants the command to end.

use std::sync::Once;

/// From here on, SIGINT, SIGTERM and SIGHUP call `handler` on a thread of its own. A SIGHUP that
/// was ignored, as under `nohup`, stays so. Only the first call counts.
pub(super) fn on_interrupt(handler: fn()) {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| install(handler));
}

#[cfg(unix)]
fn install(handler: fn()) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let hangup =
        (ignored_signals().is_some_and(|set| set >> (SIGHUP - 1) & 1 == 0)).then_some(SIGHUP);
    // If this fails, a signal still ends the command, though not tidily.
    if let Ok(mut signals) =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))
    {
        std::thread::spawn(move || signals.forever().for_each(|_| handler()));
    }
}

#[cfg(not(unix))]
fn install(_: fn()) {}

/// One bit for each signal. Only Linux tells this to safe code.
#[cfg(unix)]
fn ignored_signals() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let digits = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(digits.trim(), 16).ok()
}
