//! Options, errors and long calls, between Python and the jobs.

use clap::error::{ContextKind, ErrorKind};
use hedgerow::Monitor;
use hedgerow_jobs::{Common, Error};
use pyo3::exceptions::{PyTimeoutError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyTuple};
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

pub type Keywords<'a, 'py> = Option<&'a Bound<'py, PyDict>>;

pub fn raise(error: impl Into<Error>) -> PyErr {
    match error.into() {
        error @ Error::Interrupted => PyTimeoutError::new_err(error.to_string()),
        error => PyValueError::new_err(error.to_string()),
    }
}

/// Reads keyword arguments as the command line's options, so that each is declared once.
pub fn options<T: clap::Args + 'static>(keywords: Keywords) -> PyResult<T> {
    let mut words = Vec::new();
    for (key, value) in keywords.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
        let flag = format!("--{}", key.str()?.to_cow()?.trim_end_matches('_').replace('_', "-"));
        if let Ok(on) = value.cast::<PyBool>() {
            // Pooling is the one switch that may be on unasked.
            let off = (flag == "--pool").then(|| "--no-pool".into());
            words.extend(if on.is_true() { Some(flag) } else { off });
        } else if let Ok(pairs) = value.cast::<PyDict>() {
            words.extend(pairs.iter().map(|(name, weight)| format!("{flag}={name}={weight}")));
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            let items = value.try_iter()?.map(|item| Ok(item?.to_string())).collect::<PyResult<Vec<_>>>()?;
            let items = if flag == "--range" { vec![items.join(",")] } else { items };
            words.extend(items.iter().map(|item| format!("{flag}={item}")));
        } else {
            words.push(format!("{flag}={value}"));
        }
    }
    // Building a parser takes longer than solving a small game, so each is kept.
    thread_local!(static PARSERS: RefCell<HashMap<TypeId, clap::Command>> = RefCell::default());
    let parser =
        || T::augment_args(clap::Command::new("hedgerow").no_binary_name(true).disable_help_flag(true));
    let matches = PARSERS.with_borrow_mut(|parsers| {
        parsers.entry(TypeId::of::<T>()).or_insert_with(parser).try_get_matches_from_mut(words)
    });
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        match (error.kind(), error.get(ContextKind::InvalidArg)) {
            (ErrorKind::UnknownArgument, Some(flag)) => PyTypeError::new_err(format!(
                "unexpected keyword argument '{}'",
                flag.to_string().trim_start_matches('-').replace('-', "_")
            )),
            _ => PyValueError::new_err(
                error
                    .to_string()
                    .split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned(),
            ),
        }
    })
}

/// Runs a job without the GIL. Unless it is `brief`, this thread watches for Ctrl-C meanwhile.
pub fn run<T: Send>(
    py: Python,
    common: &Common,
    brief: bool,
    work: impl FnOnce(&Monitor) -> hedgerow_jobs::Result<T> + Send,
) -> PyResult<T> {
    let monitor = &Monitor::default();
    let work = || common.within_limits(monitor, || work(monitor)).map_err(raise);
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
