//! Work on all cores, and its end by Ctrl-C or by an exception.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use lagrange_loaded::Error;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors::plain;

/// Between two looks for a signal, each of which takes the GIL.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// Between two readings of the clock, which take as long as a small step.
const POLLS_PER_READING: u32 = 32;

/// Does work that may use rayon. A process that was forked has none of its parent's threads, and would wait for them
/// for ever, so it gets a pool of its own.
pub fn in_parallel<R: Send>(work: impl FnOnce() -> Result<R, Error> + Send) -> Result<R, Error> {
    static OWNER_OF_GLOBAL_POOL: OnceLock<u32> = OnceLock::new();
    static OWN_POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let process = std::process::id();
    if *OWNER_OF_GLOBAL_POOL.get_or_init(|| process) == process {
        return work();
    }
    let mut own = OWN_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match &*own {
        Some((owner, pool)) if *owner == process => pool.clone(),
        _ => {
            let pool = Arc::new(ThreadPoolBuilder::new().build().map_err(plain)?);
            // Dropping a parent's pool would signal threads that are gone.
            std::mem::forget(own.replace((process, pool.clone())));
            pool
        }
    };
    drop(own);
    pool.install(work)
}

/// The first exception that arises while work goes on without the GIL.
pub struct Interruption {
    is_raised: AtomicBool,
    exception: Mutex<Option<PyErr>>,
    polls: AtomicU32,
    last_look: Mutex<Instant>,
}

impl Interruption {
    pub fn new() -> Self {
        Self { is_raised: false.into(), exception: None.into(), polls: 0.into(), last_look: Instant::now().into() }
    }

    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::Relaxed)
    }

    /// Calls Python, unless it has raised already.
    pub fn attempt(&self, call: impl FnOnce(Python) -> PyResult<()>) {
        if !self.is_raised()
            && let Err(exception) = Python::attach(call)
            && !self.is_raised.swap(true, Ordering::Relaxed)
        {
            *self.exception.lock().unwrap_or_else(PoisonError::into_inner) = Some(exception);
        }
    }

    /// For work on the thread that Python called on: whether to stop, with a look for a signal now and then.
    pub fn poll(&self) -> bool {
        let polls = self.polls.load(Ordering::Relaxed).wrapping_add(1);
        self.polls.store(polls, Ordering::Relaxed);
        if polls.is_multiple_of(POLLS_PER_READING) {
            let mut last_look = self.last_look.lock().unwrap_or_else(PoisonError::into_inner);
            if last_look.elapsed() > BETWEEN_LOOKS {
                self.attempt(|py| py.check_signals());
                *last_look = Instant::now();
            }
        }
        self.is_raised()
    }

    /// For work on all cores, which asks `is_raised`. Only the thread that Python called on sees signals, so that waits.
    pub fn beside<R: Send>(&self, work: impl FnOnce() -> Result<R, Error> + Send) -> Result<R, Error> {
        let (alive, ended) = channel::<()>();
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _alive = alive;
                in_parallel(work)
            });
            let worker = worker.map_err(plain)?;
            while ended.recv_timeout(BETWEEN_LOOKS) == Err(RecvTimeoutError::Timeout) {
                self.attempt(|py| py.check_signals());
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// The exception, or else the outcome of the work.
    pub fn or<R>(&self, outcome: PyResult<R>) -> PyResult<R> {
        self.exception.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(outcome, Err)
    }
}
