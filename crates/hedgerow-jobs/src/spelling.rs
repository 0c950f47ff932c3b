//! Spells the options in a message as each interface takes them.
//!
//! The core writes a setting as `` `learning_rate` ``, and the jobs write `--learning-rate`. Users' text stands in double
//! quotes, and is left alone.

use crate::concept::{dimension, learn};
use crate::{combine, hedge, rank, simulate, solve};
use clap::{Arg, ArgAction, Args, Command};
use hedgerow::{Loss, Rule};
use std::sync::LazyLock;

/// The options of every job.
static OPTIONS: LazyLock<Vec<Arg>> = LazyLock::new(|| {
    let jobs = [
        combine::Options::augment_args,
        hedge::Options::augment_args,
        solve::Options::augment_args,
        rank::Options::augment_args,
        dimension::Options::augment_args,
        learn::Options::augment_args,
        simulate::Options::augment_args,
    ];
    let jobs = jobs.map(|add| add(Command::new("")));
    let of_states = [Arg::new("").long("series"), Arg::new("").long("all-quiet").action(ArgAction::SetTrue)];
    jobs.iter().flat_map(Command::get_arguments).cloned().chain(of_states).collect()
});

fn options(name: &str) -> impl Iterator<Item = &'static Arg> {
    OPTIONS.iter().filter(move |option| option.get_long() == Some(name))
}

/// The text in double quotes at the start of `text`, with its quotes.
fn quotation(text: &str) -> Option<&str> {
    let end = text.strip_prefix('"')?.find(['"', '\n'])?;
    Some(&text[..end + 2]).filter(|own| own.ends_with('"'))
}

/// Goes through the text outside quotes. `rewrite` gets what lies before and after a `mark`, and may give a replacement
/// for the mark and so many bytes after it.
fn rewritten(text: &str, mark: &str, rewrite: impl Fn(&str, &str) -> Option<(String, usize)>) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some(letter) = rest.chars().next() {
        let length = match rest.strip_prefix(mark).and_then(|after| rewrite(&done, after)) {
            Some((new, length)) => {
                done += &new;
                mark.len() + length
            }
            None => {
                let opens = !done.ends_with(|last: char| last.is_alphanumeric() || last == '"');
                let kept = quotation(rest).filter(|_| opens).unwrap_or(&rest[..letter.len_utf8()]);
                done += kept;
                kept.len()
            }
        };
        rest = &rest[length..];
    }
    done
}

/// A message for the command line.
pub fn for_command(text: &str) -> String {
    rewritten(text, "`", |_, after| {
        let field = after.split_once('`')?.0;
        let flag = match field {
            "levels" => "level".into(),
            "classes" => "class".into(),
            "gradient" => "no-gradient".into(),
            _ => field.to_lowercase().replace('_', "-"),
        };
        options(&flag).next()?;
        Some((format!("--{flag}"), field.len() + 1))
    })
}

/// A message for Python, where `--horizon 1d` is `horizon="1d"`.
pub fn for_python(text: &str) -> String {
    let text = rewritten(text, "`hedgerow ", |_, _| Some(("`hedgerow.".into(), 0)));
    rewritten(&for_command(&text), "--", |before, after| {
        let flag = after.split(|letter: char| !letter.is_ascii_lowercase() && letter != '-').next()?;
        let option =
            options(flag).next().filter(|_| before.is_empty() || before.ends_with([' ', '\n', '(', '\'']))?;
        let keyword = if flag == "class" { "class_".into() } else { flag.replace('-', "_") };
        let value = after[flag.len()..].strip_prefix(' ').and_then(|next| value_of(flag, before, next));
        Some(match (flag, value) {
            ("json", _) => (".summary".into(), flag.len()),
            ("list", _) => ("help(simulate)".into(), flag.len()),
            ("no-pool", _) => ("pool=False".into(), flag.len()),
            _ if !option.get_action().takes_values() => (format!("{keyword}=True"), flag.len()),
            (_, Some(value)) => (format!("{keyword}={}", literal(value)), flag.len() + 1 + value.len()),
            (_, None) => (format!("{keyword}="), flag.len()),
        })
    })
}

/// The option's value, if that is what `next` begins with, and not the rest of a sentence.
fn value_of<'a>(flag: &str, before: &str, next: &'a str) -> Option<&'a str> {
    let word = next.split([' ', '\n']).next()?.trim_end_matches([',', ';', '.', ')']);
    let is_choice = options(flag)
        .flat_map(Arg::get_possible_values)
        .any(|choice| choice.matches(word, false))
        || ["rule", "loss"].contains(&flag) && (word.parse::<Rule>().is_ok() || word.parse::<Loss>().is_ok());
    let is_set = before.ends_with("set ") && !["to", "if"].contains(&word);
    let is_number = word.trim_start_matches('-').starts_with(|letter: char| letter.is_ascii_digit());
    let is_value = is_choice || is_set || is_number || word.contains([':', '=']);
    quotation(next).or(is_value.then_some(word))
}

fn literal(value: &str) -> String {
    let is_number = |text: &str| text.parse::<f64>().is_ok_and(f64::is_finite);
    match value.split(',').map(is_number).collect::<Vec<_>>()[..] {
        _ if value.starts_with('"') => value.into(),
        [true] => value.into(),
        ref numbers if !numbers.contains(&false) => format!("[{}]", value.replace(',', ", ")),
        _ => format!("\"{value}\""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_spelled_for_each_interface() {
        let message =
            "`learning_rate` means nothing to \"`share`\" or `a`; choose `rule` hedge, or no `levels`";
        let flags = "--learning-rate means nothing to \"`share`\" or `a`; choose --rule hedge, or no --level";
        assert_eq!(for_command(message), flags);
        for (message, python) in [
            (
                message,
                r#"learning_rate= means nothing to "`share`" or `a`; choose rule="hedge", or no level="#,
            ),
            (r#"set --by a,b --cutoff "--time x", or"#, r#"set by="a,b" cutoff="--time x", or"#),
            (
                "(--horizon 1d) or --horizon 12; set --time to it",
                r#"(horizon="1d") or horizon=12; set time= to it"#,
            ),
            (
                "made with --level 80,95, not --no-pool or --strict",
                "made with level=[80, 95], not pool=False or strict=True",
            ),
            (r#"no "a""; use 5" or --by, "b""#, r#"no "a""; use 5" or by=, "b""#),
            ("a--by, --unknown and --class needs", "a--by, --unknown and class_= needs"),
        ] {
            assert_eq!(for_python(message), python);
        }
    }
}
