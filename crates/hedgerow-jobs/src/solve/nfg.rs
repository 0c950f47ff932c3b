//! Gambit's strategic-form files, in both the payoff and the outcome form.

use super::named_game::{NamedGame, check_size};
use crate::error::refuse;
use crate::text::{quoted, short};
use crate::{Error, Result};
use hedgerow::game::Game;

struct Tokens<'a> {
    name: &'a str,
    text: &'a str,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    /// Commas mean nothing.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',');
        self.rest.chars().next()
    }

    fn expected(&mut self, what: &str) -> Error {
        let found = self.peek().map_or("the end of the file".into(), |_| {
            quoted(self.rest.split_whitespace().next().unwrap_or_default())
        });
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Error::Input(format!(
            "{}, line {line}: there should be {what} here, not {found}; correct the file",
            self.name
        ))
    }

    fn take(&mut self, mark: char) -> bool {
        let found = self.peek() == Some(mark);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// Reads items between braces.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if !self.take('{') {
            return Err(self.expected("a {"));
        }
        std::iter::from_fn(|| (!self.take('}')).then(|| item(self))).collect()
    }

    fn string(&mut self) -> Result<String> {
        let (mut text, opened) = (String::new(), self.take('"'));
        let mut letters = self.rest.chars();
        while let Some(letter) = letters.next().filter(|_| opened) {
            match letter {
                '"' => {
                    self.rest = letters.as_str();
                    return Ok(text);
                }
                '\\' if letters.as_str().starts_with(['"', '\\']) => text.extend(letters.next()),
                letter => text.push(letter),
            }
        }
        Err(self.expected("a name in quotes"))
    }

    fn word<T>(&mut self, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        self.peek();
        let (word, rest) = self.rest.split_at(
            self.rest
                .find(|letter: char| letter.is_whitespace() || "{},\"".contains(letter))
                .unwrap_or(self.rest.len()),
        );
        let value = parse(word).ok_or_else(|| self.expected(what))?;
        self.rest = rest;
        Ok(value)
    }

    fn payoffs(&mut self) -> Result<[f64; 2]> {
        let number = |word: &str| {
            let (above, below) = word.split_once('/').unwrap_or((word, "1"));
            Some(fast_float2::parse::<f64, _>(above).ok()? / below.parse::<f64>().ok()?)
                .filter(|value| value.abs() <= hedgerow::LARGEST_VALUE)
        };
        Ok([self.word("a payoff", number)?, self.word("a payoff", number)?])
    }
}

pub(super) fn parse(name: &str, text: &str) -> Result<NamedGame<'static>> {
    let mut tokens = Tokens { name, text, rest: text };
    for allowed in [["NFG"; 2], ["1"; 2], ["R", "D"]] {
        tokens.word(allowed[0], |word| allowed.contains(&word).then_some(()))?;
    }
    tokens.string()?;
    let players = tokens.list(Tokens::string)?.len();
    let sides = tokens.list(|tokens| match tokens.peek() {
        Some('{') => tokens.list(Tokens::string).map(|labels| (labels.len() as u64, Some(labels))),
        _ => tokens.word("a number of strategies", |word| word.parse().ok()).map(|count| (count, None)),
    })?;
    let (2, Ok([(rows, row_labels), (columns, column_labels)])) = (players, <[_; 2]>::try_from(sides)) else {
        refuse!(
            "{name}: the game has {players} players, and only games with two players and two sets of strategies can be solved"
        );
    };
    let (rows, columns) = check_size(name, rows, columns, u128::from(rows) * u128::from(columns))?;
    if tokens.peek() == Some('"') {
        tokens.string()?;
    }
    let outcome = |tokens: &mut Tokens| {
        let payoffs = tokens.list(|tokens| tokens.string().and_then(|_| tokens.payoffs()))?;
        payoffs.first().copied().ok_or_else(|| tokens.expected("an outcome with two payoffs before this"))
    };
    // Outcomes count from 1, and outcome 0 pays nothing.
    let outcomes = (tokens.peek() == Some('{'))
        .then(|| tokens.list(outcome).map(|listed| [vec![[0.0; 2]], listed].concat()))
        .transpose()?;
    let cell = |_| match &outcomes {
        Some(outcomes) => {
            tokens.word("the number of an outcome", |word| outcomes.get(word.parse::<usize>().ok()?).copied())
        }
        None => tokens.payoffs(),
    };
    let cells = (0..rows * columns).map(cell).collect::<Result<Vec<_>>>()?;
    if tokens.peek().is_some() {
        return Err(tokens.expected("nothing more"));
    }

    // The first player's strategy changes fastest. Sums may differ by the rounding of their own terms.
    let (sum, size) = (|[a, b]: [f64; 2]| a + b, |[a, b]: [f64; 2]| a.abs() + b.abs());
    if let Some(at) = cells
        .iter()
        .position(|&cell| (sum(cell) - sum(cells[0])).abs() > 1e-14 * (size(cell) + size(cells[0])))
    {
        refuse!(
            "{name}: the payoffs at row {}, column {} sum to {}, and those at row 1, column 1 to {}; only zero-sum and constant-sum games can be solved",
            at % rows + 1,
            at / rows + 1,
            short(sum(cells[at])),
            short(sum(cells[0]))
        );
    }
    let game = Game::dense_by_columns(rows, columns, cells.iter().map(|cell| cell[0]).collect::<Vec<_>>())?;
    Ok(NamedGame { labels: [row_labels, column_labels], ..game.into() })
}
