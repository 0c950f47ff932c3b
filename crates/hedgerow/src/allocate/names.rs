//! The names of arms and actions.

use crate::{Error, Result};

pub(super) fn check_distinct(
    what: &str,
    names: impl IntoIterator<Item = impl Into<String>>,
) -> Result<Vec<String>> {
    let (names, mut seen): (Vec<String>, _) =
        (names.into_iter().map(Into::into).collect(), foldhash::HashSet::default());
    if let Some(name) = names.iter().find(|name| !seen.insert(*name)) {
        return Err(Error::Input(format!("there is an {what} {name:?} already; give each its own name")));
    }
    Ok(names)
}

/// The number of the one to retire, among those in use.
pub(super) fn place_of<'a>(
    what: &str,
    name: &str,
    used: impl Iterator<Item = (usize, &'a str)>,
) -> Result<usize> {
    let used: Vec<_> = used.collect();
    match used.iter().find(|own| own.1 == name) {
        Some(_) if used.len() == 1 => {
            Err(Error::Input(format!("{name:?} is the last {what}; add another first")))
        }
        Some(own) => Ok(own.0),
        None => {
            let known: Vec<_> = used.iter().take(10).map(|own| format!("{:?}", own.1)).collect();
            Err(Error::Input(format!(
                "there is no {what} {name:?}; those in use include {}",
                known.join(", ")
            )))
        }
    }
}
