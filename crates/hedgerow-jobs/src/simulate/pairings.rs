//! Which learners pair with which adversaries.

use crate::text::grid;
use serde::Serialize;
use std::fmt;

/// What `--list` prints.
#[derive(Serialize)]
pub struct Pairings {
    games: [Game; 5],
}

#[derive(Serialize)]
struct Game {
    #[serde(skip)]
    title: &'static str,
    needs: Option<&'static str>,
    learners: Vec<&'static str>,
    adversaries: Vec<&'static str>,
    #[serde(skip)]
    explanations: Vec<&'static str>,
}

impl Default for Pairings {
    fn default() -> Self {
        let game = |title, needs, learners: &[_], adversaries: &[_]| {
            let (adversaries, explanations) = adversaries.iter().copied().unzip();
            Game { title, needs, learners: learners.to_vec(), adversaries, explanations }
        };
        let rules = ["hedge", "rwm", "leader", "fixed-share", "mlpol", "mlprod", "mlewa", "boa", "mean"];
        let over_actions = [
            ("spiteful", "a loss of 1 for the heaviest action; defeats every learner that picks one"),
            ("coins", "a fair coin for every loss"),
            ("stochastic", "coins that favour one action"),
            ("switching", "the favoured action changes four times"),
        ];
        let bits = [("bits", "the bit that is further from the forecast, under --loss absolute or square")];
        let over_labels = [
            ("tree", "walks a shattered tree, and contradicts each prediction"),
            ("tree-coins", "the same, with labels from a fair coin"),
            ("stochastic", "random points, labelled by one hypothesis; --noise flips some"),
            ("bisection", "on thresholds, halves those that still fit"),
            ("bisection-coins", "the same, with labels from a fair coin"),
        ];
        let over_advice = [
            ("spiteful", "the experts toss coins, and the label contradicts the vote"),
            ("coins", "the label is a coin too"),
            ("stochastic", "the label is the first expert's; --noise flips some"),
        ];
        let games = [
            game("Over actions", Some("--experts"), &[&rules[..], &["exp3"]].concat(), &over_actions),
            game("Forecasting bits", Some("--experts"), &rules, &bits),
            game(
                "Over labels",
                Some("--class"),
                &["soa", "halving", "weighted-majority", "agnostic", "erm"],
                &over_labels,
            ),
            game("Over all thresholds between 0 and 1", None, &["erm"], &over_labels[3..]),
            game(
                "Over plain experts who say 0 or 1",
                Some("--experts"),
                &["weighted-majority"],
                &over_advice,
            ),
        ];
        Self { games }
    }
}

impl crate::Summary for Pairings {}

impl fmt::Display for Pairings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for Game { title, needs, learners, adversaries, explanations } in &self.games {
            writeln!(out, "{title} ({})", needs.unwrap_or("no --class"))?;
            writeln!(out, "  learners     {}", learners.join(", "))?;
            let heads = std::iter::once("adversaries").chain(std::iter::repeat(""));
            let rows = heads.zip(adversaries.iter().zip(explanations));
            let rows: Vec<_> =
                rows.map(|(head, (&name, &what))| vec![head.into(), name.into(), what.into()]).collect();
            grid(out, 3, &rows)?;
            writeln!(out)?;
        }
        writeln!(
            out,
            "hedge takes any --tuning, and over actions erm is another name for leader.\nWith --class, erm against stochastic also shows learning offline, from a sample."
        )
    }
}
