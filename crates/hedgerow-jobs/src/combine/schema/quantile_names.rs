//! The model and the quantile level in a column's name, as forecasting libraries write them.

use foldhash::HashMap;

/// What a column of forecasts holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Part {
    pub model: String,
    /// 0 for a point forecast.
    pub level: f64,
    /// What follows the model in the column's name, such as `-lo-80`.
    pub ending: String,
}

/// The name of the point forecast beside levels that stand alone, as AutoGluon writes them.
pub(crate) const MEAN: &str = "mean";

/// The model of columns such as `q10`, where there is no mean.
pub(crate) const UNNAMED: &str = "quantiles";

/// The parameters that neuralforecast writes beside a model's forecasts.
const PARAMETERS: [&str; 14] = [
    "loc",
    "scale",
    "df",
    "logits",
    "total_count",
    "log_mu",
    "mu",
    "std",
    "lambda",
    "weight",
    "probs",
    "spline",
    "beta",
    "quantile_knot",
];

/// How the name of a column at this level ends, as in `-lo-80`.
pub(crate) fn ending_of(level: f64) -> String {
    format!("-{}-{}", if level < 0.5 { "lo" } else { "hi" }, ((level - 0.5).abs() * 2e10).round() / 1e8)
}

fn between(text: &str, high: f64) -> Option<f64> {
    text.parse().ok().filter(|&value| value > 0.0 && value < high)
}

/// A name that ends in a number, cut before it.
pub(crate) fn cut_number(name: &str) -> (&str, &str) {
    let number = name[name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.').len()..]
        .trim_start_matches('.');
    name.split_at(name.len() - number.len())
}

/// The model and the level, and whether the name shows them beyond doubt.
fn split(name: &str) -> Option<(&str, f64, bool)> {
    // sktime has a level of names for each: (y, 0.1), or (y, 0.8, lower).
    if let Some(tuple) = name.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        let items: Vec<_> = tuple
            .split(',')
            .map(|item| {
                item.trim().trim_matches('\'').trim_start_matches("np.float64(").trim_end_matches(')')
            })
            .collect();
        return match items[..] {
            [model, .., width, "lower"] => Some((model, 0.5 - between(width, 1.0)? / 2.0, true)),
            [model, .., width, "upper"] => Some((model, 0.5 + between(width, 1.0)? / 2.0, true)),
            [model, .., level] => Some((model, between(level, 1.0)?, true)),
            _ => None,
        };
    }
    // R turns hyphens into dots.
    const BREAKS: [char; 4] = ['-', '_', '.', ' '];
    let (start, number) = cut_number(name);
    let (model, mark) =
        start.trim_end_matches(BREAKS).rsplit_once(BREAKS).unwrap_or(("", start.trim_end_matches(BREAKS)));
    let model = if model.is_empty() { UNNAMED } else { model };
    let marks = ["lo", "hi", "median", "", "q", "ql", "quantile", "p"];
    match marks.into_iter().find(|known| known.eq_ignore_ascii_case(mark))? {
        "lo" => Some((model, (100.0 - between(number, 100.0)?) / 200.0, true)),
        "hi" => Some((model, (100.0 + between(number, 100.0)?) / 200.0, true)),
        "median" if number.is_empty() && start.len() > mark.len() => Some((model, 0.5, false)),
        "" => Some((model, between(number, 1.0)?, false)),
        "q" if start.ends_with("-q-") || start.ends_with(".q.") => {
            Some((model, between(number, 100.0)? / 100.0, true))
        }
        "q" | "ql" | "quantile" if between(number, 1.0).is_some() => {
            Some((model, between(number, 1.0)?, true))
        }
        "q" | "p" | "quantile" => Some((
            model,
            between(number, 1.0).or(between(number, 100.0).map(|percent| percent / 100.0))?,
            false,
        )),
        _ => None,
    }
}

/// The model that a column may belong to.
pub(crate) fn model_in(name: &str) -> &str {
    split(name).map_or(name, |own| own.0)
}

/// Reads the names of one table. One such as `A-median` or `A_p10` is a quantile only beside others that bear it out.
pub(crate) fn parts(names: &[&str]) -> Vec<Part> {
    let mut seen = HashMap::<&str, [bool; 3]>::default();
    for (model, level, is_sure) in names.iter().filter_map(|name| split(name)) {
        let [sure, low, high] = seen.entry(model).or_default();
        (*sure, *low, *high) = (*sure || is_sure, *low || level < 0.5, *high || level > 0.5);
    }
    let has_mean = names.contains(&MEAN);
    let part = |&name: &&str| {
        let is_borne_out = |own: &(&str, f64, bool)| match seen[own.0] {
            _ if name.parse::<f64>().is_ok() => has_mean,
            [sure, low, high] => sure || low && high,
        };
        let Some((model, level, _)) = split(name).filter(is_borne_out) else {
            return Part { model: name.into(), ..Part::default() };
        };
        let level = (level * 1e10).round() / 1e10;
        let ending = match name.strip_prefix(model) {
            _ if name.ends_with("er')") || name.ends_with("er)") => ending_of(level),
            // statsforecast spells one level as both 80 and 80.0.
            Some(ending) if ["lo", "hi"].iter().any(|mark| ending.to_ascii_lowercase().contains(mark)) => {
                ending_of(level)
            }
            Some(ending) => ending.into(),
            None => format!("_q{level}"),
        };
        Part { model: if model == UNNAMED && has_mean { MEAN } else { model }.into(), level, ending }
    };
    names.iter().map(part).collect()
}

/// Whether a column holds a parameter of the distribution of one of `models`.
pub(crate) fn is_parameter(name: &str, is_model: impl Fn(&str) -> bool) -> bool {
    name.match_indices('-').any(|(at, _)| {
        let rest = &name[at + 1..];
        let is_named = |known: &&str| {
            rest.strip_prefix(*known).is_some_and(|more| more.is_empty() || more.starts_with(['-', '_']))
        };
        PARAMETERS.iter().any(is_named) && is_model(&name[..at])
    })
}
