//! Long work: without the GIL, open to Ctrl-C, and safe in a process that has forked.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use mirkit::tools::{self, Interruption, Warn};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use crate::errors::{self, guarded};

/// How often the waiting thread lets Python handle its signals.
const POLL: Duration = Duration::from_millis(50);
/// After an interruption, tools end within this time. A longer computation ends by itself.
const GRACE: Duration = Duration::from_secs(1);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

static IMPORTER: AtomicU32 = AtomicU32::new(0);
/// How often Ctrl-C has ended a call. Only the main thread gets signals, so the others watch this.
static CTRL_CS: AtomicU32 = AtomicU32::new(0);

pub fn note_process() {
    IMPORTER.store(process::id(), Ordering::Relaxed);
}

/// `multiprocessing` forks, and the child would wait for ever for its parent's pool of threads. So
/// there, each thread is a pool of its own.
fn avoid_inherited_pool() {
    if process::id() != IMPORTER.load(Ordering::Relaxed) && rayon::current_thread_index().is_none()
    {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
        std::mem::forget(pool);
    }
}

/// Runs `work`, which ends within seconds, while other Python threads go on.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| {
        avoid_inherited_pool();
        guarded(|| Ok(work()))
    })
}

/// The first exception that Python code has raised while the library was calling it.
#[derive(Clone, Default)]
pub struct Raised(Arc<Mutex<Option<PyErr>>>);

impl Raised {
    pub fn keep(&self, error: PyErr) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }

    pub fn rethrow(&self) -> PyResult<()> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

enum Message {
    Call(Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>),
    Done,
}

/// The Python thread that is waiting for some work. A pass runs there, so that it has that thread's
/// signals, debugger and context variables.
#[derive(Clone)]
pub struct Caller(Sender<Message>);

impl Caller {
    /// What `work` gives on that thread. `None` if it raises, which then ends the whole call.
    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Option<T> {
        let (sender, answer) = mpsc::channel();
        let call = move |py: Python<'_>| guarded(|| work(py)).map(|it| _ = sender.send(it));
        self.0.send(Message::Call(Box::new(call))).ok()?;
        answer.recv().ok()
    }
}

/// Runs `work` on a thread of its own, while this one answers its calls and watches for Ctrl-C.
pub fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(&Caller, Warn<'_>) -> Result<T, tools::Error> + Send + 'static,
) -> PyResult<T> {
    let ((sender, mut messages), (finish, ending)) = (mpsc::channel(), mpsc::channel());
    let (interruption, ctrl_cs) = (Interruption::default(), CTRL_CS.load(Ordering::Relaxed));
    let own = interruption.clone();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        avoid_inherited_pool();
        let (caller, (warn, warnings)) = (Caller(sender), mpsc::channel());
        let result = own.cover(|| guarded(|| Ok(work(&caller, &|text| _ = warn.send(text)))));
        _ = finish.send((result, Vec::from_iter(warnings.try_iter())));
        _ = caller.0.send(Message::Done);
    })?;
    let error = loop {
        let waiting = &mut messages;
        match py.detach(move || waiting.recv_timeout(POLL)) {
            Ok(Message::Call(call)) => match call(py) {
                Ok(()) => {}
                Err(error) => break error,
            },
            Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => {
                let (result, warnings) = ending.recv().expect("the worker catches its panics");
                let warn = py.import("mirkit.errors")?.getattr("_warn")?;
                warnings.into_iter().try_for_each(|text| warn.call1((text,)).map(drop))?;
                return result?.map_err(|error| errors::of_tool(py, error));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(error) = py.check_signals() {
            break error;
        } else if CTRL_CS.load(Ordering::Relaxed) != ctrl_cs {
            break PyKeyboardInterrupt::new_err(());
        }
    };
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        CTRL_CS.fetch_max(ctrl_cs + 1, Ordering::Relaxed);
    }
    interruption.begin();
    drop(messages);
    py.detach(move || _ = ending.recv_timeout(GRACE));
    Err(error)
}
