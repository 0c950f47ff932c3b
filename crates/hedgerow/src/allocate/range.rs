//! The range that losses or rewards lie within.

pub(super) fn check_range((low, high): (f64, f64)) -> crate::Result<()> {
    if low < high && high.max(-low) <= crate::LARGEST_VALUE {
        return Ok(());
    }
    Err(crate::Error::Setting(format!("`range` needs two finite ends, the lower first, not {low},{high}")))
}
