//! x
/// x
pub struct Report;
impl Report {
    /// x
    pub fn to_html(&self) -> String {
        String::new()
    }
}
