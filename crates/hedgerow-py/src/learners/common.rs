//! Names, errors and pickles, as all the learners have them.

use crate::bridge::raise;
use hedgerow_jobs::Error;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyType};

pub fn refuse<T>(message: String) -> PyResult<T> {
    Err(raise(Error::Input(message)))
}

/// Names for things that are only counted. They sort as they count.
pub fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|at| format!("{at:0width$}", width = count.saturating_sub(1).to_string().len())).collect()
}

pub fn names(given: &Bound<PyAny>) -> PyResult<Vec<String>> {
    given.extract().map(numbered).or_else(|_| given.try_iter()?.map(|name| Ok(name?.to_string())).collect())
}

/// A name as it is, or that of the one with this number.
pub fn known_name(names: &[String], given: &Bound<PyAny>) -> String {
    let number = given.extract::<usize>().ok();
    let numbered = names.iter().find(|name| number.is_some() && name.parse().ok() == number);
    numbered.cloned().unwrap_or_else(|| given.to_string())
}

pub fn by_name<'py>(
    py: Python<'py>,
    pairs: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    pairs.into_iter().try_for_each(|(name, value)| dict.set_item(name.as_ref(), value)).map(|()| dict)
}

pub type Reduced<'py> = (Bound<'py, PyAny>, (Bound<'py, PyBytes>,));

pub fn reduced<'py>(class: Bound<'py, PyType>, bytes: &[u8]) -> PyResult<Reduced<'py>> {
    Ok((class.getattr("from_bytes")?, (PyBytes::new(class.py(), bytes),)))
}
