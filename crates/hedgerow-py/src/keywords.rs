//! Reads keyword arguments as the command line's options, so that each has one parser and one default.

use crate::bridge::raise;
use clap::{Arg, ArgAction, Args, Command};
use hedgerow_jobs::Error;
use hedgerow_jobs::concept::{ClassOptions, dimension, learn};
use hedgerow_jobs::{combine, hedge, rank, simulate, solve};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

pub type Keywords<'a, 'py> = Option<&'a Bound<'py, PyDict>>;

fn parser<T: Args>() -> Command {
    T::augment_args(Command::new("hedgerow").no_binary_name(true).disable_help_flag(true))
}

/// A keyword that is None is left out.
pub fn options<T: Args + 'static>(keywords: Keywords) -> PyResult<T> {
    // Building a parser takes longer than solving a small game, so each is kept.
    type Parser = (Rc<[Arg]>, Command);
    thread_local!(static PARSERS: RefCell<HashMap<TypeId, Parser>> = RefCell::default());
    fn with_parser<T: Args + 'static, R>(work: impl FnOnce(&mut Parser) -> R) -> R {
        let new = || (parser::<T>().get_arguments().cloned().collect(), parser::<T>());
        PARSERS.with_borrow_mut(|parsers| work(parsers.entry(TypeId::of::<T>()).or_insert_with(new)))
    }
    let (known, mut words) = (with_parser::<T, _>(|parser| parser.0.clone()), Vec::new());
    for (key, value) in keywords.into_iter().flatten().filter(|(_, value)| !value.is_none()) {
        let key = key.str()?.to_string();
        let flag = key.trim_end_matches('_').replace('_', "-");
        let is_named = |own: &&Arg| {
            own.get_long_and_visible_aliases().is_some_and(|names| names.contains(&flag.as_str()))
        };
        let Some(option) = known.iter().find(is_named) else {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument '{key}'")));
        };
        add_words(&mut words, (&key, &flag, option), &value)?;
    }
    let matches = with_parser::<T, _>(|parser| parser.1.try_get_matches_from_mut(words));
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let mut text = error.to_string().split("\n\n").next().unwrap_or_default().replacen("error: ", "", 1);
        for (flag, name) in known.iter().filter_map(|own| own.get_long().zip(own.get_value_names()?.first()))
        {
            text = text.replace(&format!("--{flag} <{name}>"), &format!("--{flag}"));
        }
        raise(Error::Usage(text))
    })
}

fn add_words(
    words: &mut Vec<String>,
    (key, flag, option): (&str, &str, &Arg),
    value: &Bound<PyAny>,
) -> PyResult<()> {
    let wrong = |wanted: &str, value: &Bound<PyAny>| {
        Err(PyTypeError::new_err(format!("{key}= takes {wanted}, not {}", value.get_type().name()?)))
    };
    if !option.get_action().takes_values() {
        let Ok(on) = value.extract::<bool>() else { return wrong("True or False", value) };
        // Pooling is the one switch that may be on unasked.
        words.extend(if on {
            Some(format!("--{flag}"))
        } else {
            (flag == "pool").then(|| "--no-pool".into())
        });
        return Ok(());
    }
    let is_list = matches!(option.get_action(), ArgAction::Append) || flag == "range";
    let mut items = Vec::new();
    if let Some(word) = word(value)?.filter(|_| !(is_list && value.is_instance_of::<PyTuple>())) {
        items.push(word);
    } else if flag == "prior" && value.hasattr("items")? {
        for pair in value.call_method0("items")?.try_iter()? {
            let (name, weight): (Bound<PyAny>, f64) = pair?.extract()?;
            items.push(format!("{name}={weight:?}"));
        }
    } else if value.is_instance_of::<PyDict>() && !is_list {
        return wrong(
            if flag == "weights" { "a file to write (starting weights are prior=)" } else { "one value" },
            value,
        );
    } else if let Ok(list) = value.try_iter() {
        for item in list {
            let item = item?;
            let Some(word) = word(&item)? else { return wrong("names or numbers", &item) };
            items.push(word);
        }
        if !is_list && items.len() != 1 {
            return wrong("one value", value);
        } else if items.is_empty() && flag == "experts" {
            return Err(raise(Error::Usage("--experts is empty; name some, or leave it out".into())));
        }
    } else {
        let own = [("loss", "a name or a hedgerow.Loss"), ("rule", "a name or, to combine, a hedgerow.Rule")];
        return wrong(own.iter().find(|own| own.0 == flag).map_or("text or a number", |own| own.1), value);
    }
    let items = if flag == "range" { vec![items.join(",")] } else { items };
    words.extend(items.iter().map(|item| format!("--{flag}={item}")));
    Ok(())
}

/// A single value as the command line would have it. A tuple is the name of a column that has several levels.
fn word(value: &Bound<PyAny>) -> PyResult<Option<String>> {
    Ok(if value.is_instance_of::<PyString>() || value.is_instance_of::<PyTuple>() {
        Some(value.to_string())
    } else if value.extract::<bool>().is_ok() || value.len().is_ok() {
        None
    } else if let Ok(span) = value.extract::<std::time::Duration>() {
        let (seconds, day) = (span.as_secs_f64(), 86_400.0);
        Some(if seconds % day == 0.0 { format!("{}d", seconds / day) } else { format!("{seconds}s") })
    } else if let Ok(whole) = value.extract::<i128>() {
        Some(whole.to_string())
    } else if let Ok(number) = value.extract::<f64>() {
        Some(number.to_string())
    } else {
        value.extract::<PathBuf>().ok().map(|path| path.to_string_lossy().into_owned())
    })
}

/// Each job's keywords, for the test that keeps the signatures in step with them.
#[pyfunction]
pub fn keywords() -> HashMap<&'static str, Vec<String>> {
    let parsers = [
        ("combine", parser::<combine::Options>()),
        ("Combiner", parser::<combine::LearningOptions>()),
        ("hedge", parser::<hedge::Options>()),
        ("Hedge", parser::<hedge::LearningOptions>()),
        ("solve", parser::<solve::Options>()),
        ("rank", parser::<rank::Options>()),
        ("dimension", parser::<dimension::Options>()),
        ("verify", parser::<ClassOptions>()),
        ("learn", parser::<learn::Options>()),
        ("simulate", parser::<simulate::Options>()),
    ];
    let names = |parser: Command| {
        let flags = parser.get_arguments().filter_map(Arg::get_long_and_visible_aliases).flatten();
        flags.map(|flag| flag.replace('-', "_")).collect()
    };
    parsers.into_iter().map(|(job, parser)| (job, names(parser))).collect()
}
