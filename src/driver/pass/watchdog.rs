//! Notices a pass that does not return. A thread cannot be stopped, so it only raises the alarm.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use super::{Error, Options};

/// Lets `exec` end its own command first.
const GRACE: Duration = Duration::from_secs(1);

/// The pass that is running and its function, or `None` between passes.
type Running = Option<(String, Option<String>)>;

pub(super) struct Watchdog(Option<Sender<Running>>);

impl Watchdog {
    pub(super) fn new(options: &Options) -> Self {
        let limit = options.timeout;
        Self(options.on_hang.map(|alarm| {
            let (sender, news) = mpsc::channel::<Running>();
            thread::spawn(move || {
                let mut running = None;
                loop {
                    match (news.recv_timeout(limit.saturating_add(GRACE)), &running) {
                        (Ok(next), _) => running = next,
                        (Err(RecvTimeoutError::Timeout), None) => {}
                        (Err(RecvTimeoutError::Timeout), Some((pass, function))) => {
                            return alarm(Error::in_pass(
                                pass,
                                function.as_deref(),
                                overdue(limit),
                            ));
                        }
                        (Err(RecvTimeoutError::Disconnected), _) => return,
                    }
                }
            });
            sender
        }))
    }

    pub(super) fn watch<T>(
        &self,
        pass: &str,
        function: Option<&str>,
        run: impl FnOnce() -> T,
    ) -> T {
        let Some(sender) = &self.0 else { return run() };
        let _ = sender.send(Some((pass.to_owned(), function.map(str::to_owned))));
        let result = run();
        let _ = sender.send(None);
        result
    }
}

pub(super) fn overdue(limit: Duration) -> String {
    format!("it timed out after {} s; --timeout allows more", limit.as_secs_f64())
}
