//! Keeps text in a CSV file from being run by a spreadsheet.

/// Whether a cell is written with a leading apostrophe. One that already looks guarded is guarded again,
/// so that reading undoes writing.
pub(super) fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    let formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !fast_float2::parse(text).is_ok_and(f64::is_finite);
    formula || text.contains(char::is_control)
}

pub(super) fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}
