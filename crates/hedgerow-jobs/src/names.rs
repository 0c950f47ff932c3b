//! Names, and lists of them, as users give and read them.

use crate::text::{folded, quoted};
use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

/// Joins the keys of a series into its name.
pub(crate) const KEY_BREAK: char = '\u{1f}';

/// A series' name as people read it.
pub(crate) fn shown(series: &str) -> String {
    series.replace(KEY_BREAK, " / ")
}

/// A warning if two names differ only in ways that are usually slips. They are kept apart, since ids are text.
pub(crate) fn near_twins(what: &str, names: impl ExactSizeIterator<Item = String>) -> Option<String> {
    // So many names are not typed by hand.
    let (mut seen, count) = (HashMap::default(), names.len());
    let (first, second) = names.take_while(|_| (2..=2000).contains(&count)).find_map(|name| {
        let plain = folded(name.nfkc().collect::<String>().trim_end_matches(".0").trim_end_matches('.'));
        seen.insert(plain.trim_start_matches('0').to_owned(), name.clone()).map(|other| (other, name))
    })?;
    Some(format!(
        "the {what} {} and {} are spelled almost alike, and were kept apart; if they are one, spell it one way",
        quoted(&first),
        quoted(&second)
    ))
}

/// Splits lists at their commas, except where the whole is one of `known`.
pub(crate) fn split_list(lists: &[String], known: &Lookup) -> Vec<String> {
    let items = |list: &String| match list.contains(',') && known.find(list).is_none() {
        true => list.split(',').map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect(),
        false => vec![list.clone()],
    };
    lists.iter().flat_map(items).collect()
}

/// Every name that the lists might mean, folded.
pub(crate) fn candidates(lists: &[String]) -> HashSet<String> {
    lists.iter().flat_map(|list| list.split(',').chain([&**list])).map(folded).collect()
}

/// Finds a name as it is, or else in another letter case if only one fits.
pub(crate) struct Lookup<'a> {
    exact: HashMap<&'a str, usize>,
    loose: std::cell::OnceCell<HashMap<String, Option<usize>>>,
}

impl<'a> Lookup<'a> {
    pub fn new(names: impl IntoIterator<Item = &'a String>) -> Self {
        Self { exact: names.into_iter().map(String::as_str).zip(0..).collect(), loose: Default::default() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let loose = || {
            let mut loose = HashMap::default();
            for (name, &at) in &self.exact {
                loose.entry(folded(name)).and_modify(|found| *found = None).or_insert(Some(at));
            }
            loose
        };
        self.exact.get(name).copied().or_else(|| *self.loose.get_or_init(loose).get(&folded(name))?)
    }
}
