//! The column names that carry a meaning in a table of forecasts.

pub(crate) const SERIES: [&str; 2] = ["series", "unique_id"];
pub(crate) const LEVELS: [&str; 2] = ["quantile", "tau"];
pub(crate) const MODELS: [&str; 2] = ["model", "model_id"];
pub(crate) const VALUES: [&str; 4] = ["value", "forecast", "prediction", "yhat"];
pub(crate) const HORIZONS: [&str; 4] = ["horizon", "forecast_horizon", "lead_time", "lead"];
pub(crate) const ORIGINS: [&str; 5] =
    ["reference_date", "origin_date", "forecast_date", "origin", "forecast_origin"];
pub(crate) const HUB_TIMES: [&str; 2] = ["target_end_date", "target_date"];
/// The columns that every hub's model output has.
pub(crate) const HUB: [&str; 3] = ["output_type", "output_type_id", "value"];

/// The model and the quantile level in a name such as `AutoETS-lo-80`.
pub(crate) fn interval_end(name: &str) -> Option<(&str, f64)> {
    // R turns the hyphens into dots.
    let lower = name.to_ascii_lowercase();
    let (at, sign) = [("-lo-", -1.0), ("-hi-", 1.0), (".lo.", -1.0), (".hi.", 1.0)]
        .iter()
        .find_map(|(mark, sign)| Some((lower.rfind(mark)?, sign)))?;
    let width = name[at + 4..].parse::<f64>().ok().filter(|&width| width > 0.0 && width < 100.0)?;
    Some((&name[..at], (100.0 + sign * width) / 200.0))
}

/// How the name of a column at this level ends, as in `-lo-80`.
pub(crate) fn ending_of(level: f64) -> String {
    format!("-{}-{}", if level < 0.5 { "lo" } else { "hi" }, ((level - 0.5).abs() * 2e10).round() / 1e8)
}

/// The model that a column belongs to.
pub(crate) fn model_in(name: &str) -> &str {
    interval_end(name).map_or(name, |(model, _)| model)
}

/// Why a column is no expert, going by its folded name and that of its model.
pub(crate) fn ruled_out(name: &str, model: &str) -> Option<&'static str> {
    let is_end = name.ends_with("_lower") || name.ends_with("_upper");
    (model == "combined").then_some("an earlier result").or(is_end.then_some("the end of an interval"))
}
