//! Words and numbers for people to read.

use std::fmt::{self, Display, Write};
use unicode_width::UnicodeWidthStr;

/// Text with its control codes spelled out, so that it cannot steer a terminal.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// A user's text inside a message: inert, in quotes and not too long.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", clipped(text, 60))
}

/// Inert text, cut to at most so many of its characters.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| inert(text), |(end, _)| inert(&text[..end]) + "…")
}

/// Inert names that are short enough for a legend, and differ wherever the names do.
pub(crate) fn distinct_labels<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    const MOST: usize = 40;
    let names: Vec<Vec<char>> = names.into_iter().map(|name| inert(name).chars().collect()).collect();
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_by_key(|&at| &names[at]);
    let mut shared = vec![0; names.len()];
    for pair in order.windows(2) {
        let length = names[pair[0]].iter().zip(&names[pair[1]]).take_while(|(a, b)| a == b).count();
        pair.iter().for_each(|&at| shared[at] = shared[at].max(length));
    }
    // A long name keeps its start, and the stretch where it parts from the nearest other.
    let label = |(name, shared): (&Vec<char>, usize)| {
        let from = |start: usize| name[start..].iter().collect::<String>();
        match name.len() > MOST && shared + 4 > MOST {
            true => clipped(&from(0), MOST / 3) + &clipped(&from(shared - MOST / 4), 2 * MOST / 3),
            false => clipped(&from(0), MOST),
        }
    };
    let labels: Vec<_> = names.iter().zip(shared).map(label).collect();
    let mut counts = foldhash::HashMap::<&str, usize>::default();
    labels.iter().for_each(|label| *counts.entry(label).or_default() += 1);
    labels
        .iter()
        .zip(&names)
        .map(|(label, name)| if counts[&**label] > 1 { name.iter().collect() } else { label.clone() })
        .collect()
}

/// The word that stands for a choice on the command line.
pub(crate) fn name_of(choice: impl clap::ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

/// The first few of `names`, and how many more there are.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(10).map(|name| inert(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more)),
    }
}

/// A whole number with its thousands marked.
pub(crate) fn grouped(count: impl Display) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    match noun.strip_suffix("gy") {
        _ if count == 1 || noun.ends_with('s') => format!("{} {noun}", grouped(count)),
        Some(stem) => format!("{} {stem}gies", grouped(count)),
        None => format!("{} {noun}s", grouped(count)),
    }
}

/// A number to about `digits` significant digits.
pub(crate) fn rounded(value: f64, digits: i32) -> String {
    let magnitude = value.abs().log10().floor();
    if value == 0.0 || !value.is_finite() {
        (value + 0.0).to_string()
    } else if !(-5.0..12.0).contains(&magnitude) {
        format!("{value:.*e}", (digits - 1).max(0) as usize)
    } else {
        let text = format!("{value:.*}", (digits - 1 - magnitude as i32).max(0) as usize);
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
    }
}

/// A number as summaries show it.
pub(crate) fn short(value: f64) -> String {
    rounded(value, 5)
}

/// A share as a percentage, to a tenth.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0).round() / 10.0 + 0.0)
}

/// Writes indented, aligned columns: the first `left` flush left, the others flush right.
pub(crate) fn grid(out: &mut fmt::Formatter, left: usize, rows: &[Vec<String>]) -> fmt::Result {
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| inert(cell)).collect()).collect();
    let width =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    for row in &rows {
        let mut line = String::new();
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = " ".repeat(width - cell.width());
            if column < left {
                write!(line, "  {cell}{padding}")
            } else {
                write!(line, "  {padding}{cell}")
            }?;
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A column's name without the differences that people do not mean: letter case and the kind of word break.
pub(crate) fn folded(name: &str) -> String {
    let lower = name.to_lowercase();
    let words = lower.split(|letter: char| letter.is_whitespace() || letter == '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Ends a list of `count` that shows at most `shown`.
pub(crate) fn more(out: &mut fmt::Formatter, count: usize, shown: usize) -> fmt::Result {
    if count > shown {
        writeln!(out, "  and {} more; --json lists them all", grouped(count - shown))
    } else {
        Ok(())
    }
}
