//! Numbers as people write them.

/// The decimal mark of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Decimal {
    /// 1,234.5
    #[value(alias = ".")]
    Point,
    /// 1.234,5
    #[value(alias = ",")]
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell {
    Missing,
    Number(f64),
    Truth(bool),
    /// A different number under each decimal mark.
    Ambiguous,
    Text,
}

#[rustfmt::skip]
const MISSING: [&str; 27] = [
    "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "\\n", ".", "-", "--", "–", "—", "#n/a", "#na",
    "#nv", "#div/0!", "#value!", "#wert!", "#ref!", "#num!", "#name?", "#null!", "#calc!", "#spill!",
];

/// Whether trimmed text stands for no value.
pub(crate) fn is_missing(text: &str) -> bool {
    text.is_empty()
        || text.len() <= 7
            && !text.as_bytes()[0].is_ascii_digit()
            && MISSING.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Reads a cell. Without a known mark, it takes the only one that fits.
pub(crate) fn read(text: &str, decimal: Option<Decimal>) -> Cell {
    let text = text.trim();
    if is_missing(text) {
        return Cell::Missing;
    }
    let under = |mark| parse(text, mark).filter(|_| decimal.is_none_or(|decimal| decimal == mark));
    match (under(Decimal::Point), under(Decimal::Comma)) {
        (Some(point), Some(comma)) if point != comma => Cell::Ambiguous,
        (Some(value), _) | (_, Some(value)) => Cell::Number(value),
        _ if text.eq_ignore_ascii_case("true") => Cell::Truth(true),
        _ if text.eq_ignore_ascii_case("false") => Cell::Truth(false),
        _ => Cell::Text,
    }
}

/// Takes thousands marks, currency signs, percentages, and an accountant's brackets or trailing minus.
pub(crate) fn parse(text: &str, decimal: Decimal) -> Option<f64> {
    fn bare(text: &str) -> &str {
        text.trim_matches(|letter: char| letter.is_whitespace() || "$€£¥₹".contains(letter))
    }
    if text.starts_with(|letter: char| letter.is_ascii_alphabetic() && !matches!(letter, 'i' | 'I')) {
        return None;
    }
    let text = bare(text.strip_prefix('\'').unwrap_or(text));
    let negated = (text.strip_prefix(['-', '−', '–']).or_else(|| text.strip_suffix('-')))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let text = bare(negated.unwrap_or_else(|| text.strip_prefix('+').unwrap_or(text)));
    let percent = text.strip_suffix('%').map(str::trim_end);
    let text = percent.unwrap_or(text);
    let sign = if negated.is_some() { -1.0 } else { 1.0 };
    if text == "∞" || text.eq_ignore_ascii_case("inf") || text.eq_ignore_ascii_case("infinity") {
        return Some(sign * f64::INFINITY);
    }

    let mark = if decimal == Decimal::Point { '.' } else { ',' };
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let mut plain = ungrouped(whole)?;
    match rest.strip_prefix(mark) {
        Some(fraction) => plain.extend([".", fraction]),
        None => plain.push_str(rest),
    }
    if percent.is_some() {
        // Shifting the exponent, unlike dividing, gives the same bits as the plain spelling.
        plain.push_str("e-2");
    }
    fast_float2::parse::<f64, _>(plain).ok().map(|value| sign * value)
}

/// The digits of a whole number whose groups, if it has any, are the usual threes or India's twos.
fn ungrouped(whole: &str) -> Option<String> {
    let mut digits = String::with_capacity(32);
    let Some(mark) = whole.chars().find(|letter| !letter.is_ascii_digit()) else {
        return Some(digits + whole);
    };
    let groups = whole.split(mark).count();
    for (index, group) in whole.split(mark).enumerate() {
        let fits = match index {
            0 => (1..=3).contains(&group.len()) && !group.starts_with('0'),
            _ => group.len() == 3 || group.len() == 2 && index + 1 < groups && mark == ',',
        };
        if !fits || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        digits.push_str(group);
    }
    (mark.is_whitespace() || ".,'’".contains(mark)).then_some(digits)
}
