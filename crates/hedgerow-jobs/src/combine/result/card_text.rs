//! A scorecard in sentences and tables, for the terminal and the report alike.

use super::measures::{Coverage, Measured};
use super::scorecard::{Scorecard, Scores};
use crate::text::{counted, distinct_labels, grid, grouped, inert, listed, more, percent, rounded, short};
use std::fmt::{self, Display, Formatter};

const MOST_LINES: usize = 60;
const MOST_HORIZONS: usize = 14;
/// Fewer rows say too little about coverage for a judgement.
const FEWEST_ROWS: usize = 50;

/// A column of measures: its heading, and a forecaster's cell.
type Column = (String, Box<dyn Fn(&Measured) -> String>);

fn cell(value: f64, show: impl Fn(f64) -> String) -> String {
    if value.is_nan() { String::new() } else { show(value) }
}

fn ratio(value: f64) -> String {
    if value < 1000.0 { format!("{value:.3}") } else { "over 1,000".into() }
}

impl Scorecard {
    fn has_wis(&self) -> bool {
        self.forecasters.first().is_some_and(|own| !own.wis.is_nan())
    }

    /// What the verdict compares. WIS is twice the pinball loss, so their ratios are the same.
    pub(super) fn compared(&self) -> &str {
        if self.has_wis() { "WIS" } else { &self.measure }
    }

    /// The verdict first, and then all else that a reader must not miss.
    pub(super) fn sentences(&self) -> Vec<String> {
        let mut sentences = self.verdict.sentences(self.compared());
        sentences.extend(
            self.other_verdicts.iter().flat_map(|own| own.sentences(self.compared()).into_iter().next()),
        );
        let best = self.ranked().into_iter().find(|own| own.role == "expert");
        sentences.extend(best.filter(|best| best.relative < 0.999 && !self.is_sparse(best)).map(|best| {
            let rows = if best.scored_rows < self.scored_rows { " on the rows that it forecast" } else { "" };
            format!(
                "In hindsight, {} alone would have been {} better{rows}.",
                inert(&best.name),
                percent(1.0 - best.relative)
            )
        }));
        sentences.extend((!self.junk.is_empty()).then(|| {
            format!(
                "The mean, the median and the best model so far leave out {}, whose errors are far larger.",
                listed(&self.junk)
            )
        }));
        sentences.extend(self.calibration());
        sentences
    }

    /// At most two intervals that stand for all: the 50% or else the narrowest, and the 95% or else the widest.
    pub(super) fn intervals(&self) -> Vec<&Coverage> {
        let all = || self.coverage.iter().filter(|own| own.inside.is_some());
        let at = |level: f64| all().find(|own| own.level == level);
        let mut two: Vec<_> =
            at(0.25).or(all().next_back()).into_iter().chain(at(0.025).or(all().next())).collect();
        two.dedup_by_key(|own| own.level);
        two
    }

    /// How often outcomes fell inside the intervals, or else below the quantiles.
    pub(super) fn calibration(&self) -> Option<String> {
        let intervals = self.intervals();
        let Some(widest) = intervals.last() else {
            let shares = self.coverage.iter().map(|own| {
                format!("the {}% quantile in {}", short(100.0 * own.level), percent(own.at_or_below))
            });
            return (!self.coverage.is_empty())
                .then(|| format!("Outcomes fell at or below {} of the rows.", listed(shares)));
        };
        let held = |own: &&Coverage| {
            format!("the {}% intervals held {}", own.nominal(), percent(own.inside.unwrap_or(0.0)))
        };
        let misses = (1.0 - widest.inside?) / (2.0 * widest.level);
        let judgement = match misses {
            _ if self.scored_rows < FEWEST_ROWS * if self.has_wis() { self.coverage.len() } else { 1 } => "",
            1.5.. => ": they have been too narrow",
            ..0.4 => ": they have been wider than needed",
            _ => "",
        };
        Some(format!(
            "Of the outcomes, {}{judgement}.",
            intervals.iter().map(held).collect::<Vec<_>>().join(", and ")
        ))
    }

    /// The measures that suit this kind of forecast.
    pub(super) fn columns(&self) -> Vec<Column> {
        let Some(combined) = self.forecasters.first() else { return Vec::new() };
        let mut columns: Vec<Column> = Vec::new();
        if !self.has_wis() && !Measured::NAMES.contains(&&*self.measure) {
            columns.push((self.measure.clone(), Box::new(|own| cell(own.score, |value| rounded(value, 4)))));
        }
        let wanted: &[usize] = if self.has_wis() { &[6, 0, 2] } else { &[0, 1, 2, 3, 4, 5] };
        for &at in wanted.iter().filter(|&&at| !combined.values()[at].is_nan()) {
            let show = move |value: f64| match Measured::NAMES[at] {
                "WAPE" if value < 0.01 => format!("{}%", rounded(100.0 * value, 2)),
                "WAPE" => percent(value),
                "bias" => rounded(value, 3),
                "MASE" | "RMSSE" => ratio(value),
                _ => rounded(value, 4),
            };
            columns.push((Measured::NAMES[at].into(), Box::new(move |own| cell(own.values()[at], show))));
        }
        for interval in self.intervals() {
            let level = interval.level;
            columns.push((
                format!("in {}%", interval.nominal()),
                Box::new(move |own| cell(own.inside(level), percent)),
            ));
        }
        columns
    }

    fn is_sparse(&self, own: &Measured) -> bool {
        2 * own.scored_rows < self.scored_rows && own.role == "expert"
    }

    /// Best first, and then those with under half the rows, which say less.
    pub(super) fn ranked(&self) -> Vec<&Measured> {
        let mut ranked: Vec<_> = self.forecasters.iter().collect();
        ranked.sort_by(|a, b| {
            self.is_sparse(a).cmp(&self.is_sparse(b)).then(a.relative.total_cmp(&b.relative))
        });
        ranked
    }

    /// A header, and a row for each forecaster. Past `most`, experts are left out.
    pub(super) fn forecaster_rows(&self, most: usize) -> Vec<Vec<String>> {
        let (mut columns, noun) = (self.columns(), if self.of_events { "event" } else { "row" });
        if self.forecasters.iter().any(|own| own.scored_rows != self.scored_rows) {
            columns.insert(0, (format!("{noun}s"), Box::new(|own| grouped(own.scored_rows))));
        }
        columns.insert(0, ("÷ combined".into(), Box::new(|own| cell(own.relative, ratio))));
        let header = [format!("over {}", counted(self.scored_rows, noun))]
            .into_iter()
            .chain(columns.iter().map(|own| own.0.clone()));
        let shown =
            self.ranked().into_iter().enumerate().filter(|(at, own)| *at < most || own.role != "expert");
        let row = |(_, own): (usize, &Measured)| {
            [own.label() + if self.is_sparse(own) { " (few rows)" } else { "" }]
                .into_iter()
                .chain(columns.iter().map(|column| column.1(own)))
                .collect()
        };
        [header.collect()].into_iter().chain(shown.map(row)).collect()
    }

    /// A header, and a row of the combination's measures for each horizon.
    pub(super) fn horizon_rows(&self) -> Vec<Vec<String>> {
        let columns = self.columns();
        let headings =
            columns.iter().map(|own| own.0.clone()).chain([format!("gain on {}", self.verdict.rival_name())]);
        let mut rows = vec![["horizon".into(), "rows".into()].into_iter().chain(headings).collect()];
        for own in &self.horizons {
            let gain = self.verdict.rival_among(&own.forecasters).map_or(f64::NAN, Measured::gain);
            let cells =
                columns.iter().map(|column| column.1(&own.forecasters[0])).chain([cell(gain, percent)]);
            rows.push([own.horizon.to_string(), grouped(own.scored_rows)].into_iter().chain(cells).collect());
        }
        rows
    }

    /// The best fixed mix, and the oracles that were asked for.
    pub(super) fn hindsight(&self) -> Vec<String> {
        let factor = if self.has_wis() { 2.0 } else { 1.0 };
        let mix = self.best_mix.iter().filter(|mix| mix.weights.len() > 1).map(|mix| {
            let mut weights: Vec<_> = mix
                .weights
                .iter()
                .filter_map(|(name, weight)| Some((name, weight.as_f64().filter(|&own| own >= 5e-4)?)))
                .collect();
            weights.sort_by(|a, b| b.1.total_cmp(&a.1));
            let weights = listed(weights.iter().map(|(name, weight)| format!("{name} {}", percent(*weight))));
            format!(
                "The best fixed mix in hindsight is {weights}. Its {} is {}.",
                self.compared(),
                rounded(factor * mix.score, 4)
            )
        });
        let Scores { best_convex, best_linear, best_switching, .. } = self.scores;
        let oracles = [
            ("convex mix", best_convex.filter(|_| self.shows_convex)),
            ("linear mix", best_linear),
            ("sequence of experts", best_switching),
        ];
        let oracles = oracles.into_iter().filter_map(|(name, score)| {
            Some(format!(
                "Chosen in hindsight for each series and horizon, the best {name} has {} {}.",
                self.compared(),
                rounded(factor * score?, 4)
            ))
        });
        mix.chain(oracles).collect()
    }
}

impl Display for Scorecard {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "\n{}", self.sentences().join("\n"))?;
        let horizons = self.horizon_rows().into_iter().take(1 + MOST_HORIZONS).collect();
        for (mut rows, count) in
            [(self.forecaster_rows(MOST_LINES), self.forecasters.len()), (horizons, self.horizons.len())]
        {
            if count > 1 {
                let labels = distinct_labels(rows.iter().map(|row| &*row[0]));
                rows.iter_mut().zip(labels).for_each(|(row, label)| row[0] = label);
                writeln!(out)?;
                grid(out, 1, &rows)?;
                more(out, count, rows.len() - 1)?;
            }
        }
        self.hindsight()
            .iter()
            .enumerate()
            .try_for_each(|(at, line)| writeln!(out, "{}{line}", if at == 0 { "\n" } else { "" }))
    }
}
