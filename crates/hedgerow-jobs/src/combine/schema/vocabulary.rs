//! The column names that carry a meaning in a table of forecasts.

pub(crate) const SERIES: [&str; 2] = ["series", "unique_id"];
pub(crate) const LEVELS: [&str; 2] = ["quantile", "tau"];
pub(crate) const MODELS: [&str; 2] = ["model", "model_id"];
pub(crate) const VALUES: [&str; 4] = ["value", "forecast", "prediction", "yhat"];
pub(crate) const HORIZONS: [&str; 4] = ["horizon", "forecast_horizon", "lead_time", "lead"];
pub(crate) const ORIGINS: [&str; 5] =
    ["reference_date", "origin_date", "forecast_date", "origin", "forecast_origin"];
pub(crate) const HUB_TIMES: [&str; 2] = ["target_end_date", "target_date"];
pub(crate) const OBSERVATIONS: [&str; 5] = ["y", "observation", "oracle_value", "actual", "value"];
/// The columns that every hub's model output has.
pub(crate) const HUB: [&str; 3] = ["output_type", "output_type_id", "value"];

/// Whether a folded name says that its column counts steps ahead.
pub(crate) fn says_horizon(name: &str) -> bool {
    name == "h" || HORIZONS.contains(&name) || ["horizon", "ahead"].iter().any(|word| name.contains(word))
}

/// Why a column is no expert, going by its folded name and that of its model.
pub(crate) fn ruled_out(name: &str, model: &str) -> Option<&'static str> {
    let is_end = name.ends_with("_lower") || name.ends_with("_upper");
    (model == "combined").then_some("an earlier result").or(is_end.then_some("the end of an interval"))
}
