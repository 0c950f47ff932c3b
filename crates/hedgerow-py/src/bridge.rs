//! Errors and long calls, between Python and the jobs.

use hedgerow::Monitor;
use hedgerow_jobs::spelling::for_python;
use hedgerow_jobs::{Common, Error};
use pyo3::exceptions::{PyTimeoutError, PyValueError};
use pyo3::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pub fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let message = for_python(&error.to_string());
    match error {
        Error::Interrupted => PyTimeoutError::new_err(message),
        Error::File(kind, _) => std::io::Error::new(kind, message).into(),
        _ => PyValueError::new_err(message),
    }
}

/// Calls the user's code from deep inside a job. An exception unwinds to [`guarded`], since the kernels return no errors.
pub fn call_back<T>(call: impl FnOnce(Python) -> PyResult<T>) -> T {
    Python::attach(call).unwrap_or_else(|error| unwind(error))
}

pub fn unwind(error: PyErr) -> ! {
    resume_unwind(Box::new(error))
}

/// Catches the exceptions of [`call_back`].
pub fn guarded<T>(work: impl FnOnce() -> T) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|cause| match cause.downcast::<PyErr>() {
        Ok(error) => *error,
        Err(panic) => resume_unwind(panic),
    })
}

/// Jobs on one thread may call back, and the user's code may start another, so they share no pool.
fn on_its_own_thread<T: Send>(
    work: impl FnOnce() -> hedgerow_jobs::Result<T> + Send,
) -> hedgerow_jobs::Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    // Python would otherwise set the thread up anew for each call.
    pool.map_err(|error| Error::Usage(error.to_string()))?.install(|| Python::attach(|py| py.detach(work)))
}

/// Runs a job without the GIL. Unless it is `brief`, this thread watches for Ctrl-C meanwhile.
pub fn run<T: Send>(
    py: Python,
    common: &Common,
    brief: bool,
    work: impl FnOnce(&Monitor) -> hedgerow_jobs::Result<T> + Send,
) -> PyResult<T> {
    let monitor = &Monitor::default();
    let work = || match common.threads == Some(1) && !brief {
        true => common.limit_time(monitor).and_then(|()| on_its_own_thread(|| work(monitor))),
        false => common.within_limits(monitor, || work(monitor)),
    };
    let work = || guarded(work)?.map_err(raise);
    if brief {
        return py.detach(work);
    }
    py.detach(|| {
        std::thread::scope(|scope| {
            let (sender, receiver) = channel();
            scope.spawn(move || sender.send(work()));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| monitor.stop())?
                    }
                    // The scope raises the worker's panic.
                    Err(RecvTimeoutError::Disconnected) => return Err(raise(Error::Interrupted)),
                }
            }
        })
    })
}

/// A level as Python gives it.
pub fn percent(level: f64) -> f64 {
    (level * 1e10).round() / 1e8
}

pub fn json(value: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))
}
