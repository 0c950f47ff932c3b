//! The report of `combine`.

use super::scores::{Scorecard, Scorer};
use super::summary::Summary;
use crate::combine::prepared::Prepared;
use crate::combine::timing::rounds::Round;
use crate::names::shown;
use crate::report::{Axis, Figure, GREY, INK, PALETTE, Report, Trace, extremes_of};
use crate::text::{counted, short};
use crate::time;
use hedgerow::Loss;
use hedgerow::combine::{Panel, Replay, Track};
use hedgerow::internal::Clock;
use serde_json::{Value, json};

const MOST_BARS: usize = 15;
const MOST_LINES: usize = 70;
const MOST_ROWS: usize = 100;

pub(crate) fn report(prepared: &Prepared, replay: &Replay, scorer: &Scorer, summary: &Summary) -> Report {
    let (card, panel) = (&summary.card, prepared.scored_panel());
    let mut report = Report::new(
        &format!("Combined forecasts: {}", without_folders(prepared, &prepared.table.name())),
        card.verdict(),
        summary.headline(),
    );
    for card in [card].into_iter().chain(&summary.quantiles).filter(|card| card.scored_rows > 0) {
        report.table("", 1, card.score_rows());
    }
    let quantiles = panel.tracks.iter().all(|track| track.level.is_some());
    let page = Page { prepared, panel, replay };
    let ratio = |totals: &hedgerow::oracle::Totals| scorer.score(quantiles, totals.combined / totals.mean, 1);
    let mut series: Vec<_> = scorer
        .by_series(quantiles)
        .iter()
        .map(|(series, totals)| (*series, ratio(totals)))
        .filter(|own| own.1.is_finite())
        .collect();
    series.sort_by(|a, b| a.1.total_cmp(&b.1));
    match (&series[..], panel.tracks.first()) {
        (&[best, .., worst], _) => {
            report.figure(page.overview(&series, &card.measure));
            errors(&mut report, card);
            for (which, (series, ratio)) in [("Best", best), ("Worst", worst)] {
                report.heading(format!(
                    "{which} series: {} ({:.3} of the mean's {})",
                    page.series_name(series),
                    ratio,
                    card.measure
                ));
                page.series(&mut report, series);
            }
        }
        (scored, Some(first)) => {
            page.series(&mut report, scored.first().map_or(first.series, |only| only.0));
            errors(&mut report, card);
        }
        (_, None) => {}
    }
    if let Some(rows) = summary.quantiles.as_ref().unwrap_or(card).coverage_rows() {
        report.table("Coverage", 1, rows);
    }
    if !summary.set_aside.is_empty() {
        let title =
            format!("{} set aside as wild, and still scored", counted(summary.set_aside.len(), "value"));
        let rows =
            summary.set_aside.iter().take(MOST_ROWS).map(|own| vec![without_folders(prepared, &own.message)]);
        report.table(
            &title,
            1,
            [vec![format!("up to {MOST_ROWS} are listed")]].into_iter().chain(rows).collect(),
        );
    }
    report
}

/// A report is sent to others, who need not learn where the files lie.
fn without_folders(prepared: &Prepared, text: &str) -> String {
    let file = prepared.table.files.iter().find(|file| text.starts_with(*file));
    text[file.and_then(|file| file.rfind(std::path::is_separator)).map_or(0, |last| last + 1)..].to_owned()
}

fn errors(report: &mut Report, card: &Scorecard) {
    let (Some(combined), Some(mean)) = (card.scores.combined, card.scores.mean) else { return };
    let mut bars: Vec<_> = card
        .expert_scores
        .iter()
        .filter_map(|(name, score)| Some((name.clone(), score.as_f64()?, GREY)))
        .collect();
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let which = if bars.len() > MOST_BARS {
        format!("The best {MOST_BARS} of {}. ", bars.len())
    } else {
        String::new()
    };
    bars.truncate(MOST_BARS);
    bars.extend([("combined".into(), combined, PALETTE[0]), ("mean of the experts".into(), mean, INK)]);
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let caption = format!("{which}Where an expert made no forecast, the combined one stands in.");
    report.figure(Figure::bars("Errors by expert", &caption, &card.measure, &bars));
    if card.horizons.len() > 1 {
        let steps = Axis::titled("horizon").with("dtick", card.horizons.len().div_ceil(10));
        let mut figure = Figure::new("Errors by horizon", "", steps, Axis::titled(&card.measure));
        for (index, (name, colour)) in
            [("combined", PALETTE[0]), ("mean", INK), ("best expert, in hindsight", GREY)]
                .into_iter()
                .enumerate()
        {
            let scores = card.horizons.iter().map(|own| {
                [own.scores.combined, own.scores.mean, own.scores.best_expert][index].unwrap_or(f64::NAN)
            });
            figure.add(
                Trace::line(name, card.horizons.iter().map(|own| own.horizon), scores, colour)
                    .with("mode", "lines+markers"),
            );
        }
        report.figure(figure);
    }
}

struct Page<'a> {
    prepared: &'a Prepared,
    panel: Panel<'a>,
    replay: &'a Replay,
}

impl Page<'_> {
    fn series_name(&self, series: u32) -> String {
        shown(&self.prepared.series_name(series as usize))
    }

    fn overview(&self, series: &[(u32, f64)], measure: &str) -> Figure {
        let caption = "Each dot is a series, from best to worst. Below the line, combining beat the mean.";
        let mut figure = Figure::new(
            "All series",
            caption,
            Axis::titled("series, ranked"),
            Axis::titled(&format!("{measure} ÷ the mean's")),
        );
        let places = extremes_of(series.len(), 1000, &[&|at| series[at].1]);
        let dots = Trace::dots(
            "",
            places.iter().map(|at| at + 1),
            places.iter().map(|&at| series[at].1),
            PALETTE[0],
        );
        figure.add(
            dots.labelled(places.iter().map(|&at| self.series_name(series[at].0)))
                .with("hoverinfo", "text+y"),
        );
        figure.add(Trace::line("", [1, series.len()], [1.0; 2], INK).dashed().with("hoverinfo", "skip"));
        figure.with("showlegend", false).with("height", 300)
    }

    fn axis(&self, rounds: impl Iterator<Item = usize>) -> (Axis, Vec<Value>) {
        let (clock, name) = (
            self.prepared.records.times.clock,
            self.prepared.roles.time.map_or("row", |column| &self.prepared.table.columns[column].name),
        );
        let place = |round: usize| match (clock, self.panel.times.get(round)) {
            (Some(Clock::Calendar { .. }), Some(&time)) => {
                time::spell(time, Some(Clock::Calendar { zoned: None })).into()
            }
            (Some(Clock::Decimal), Some(&time)) => (time as f64 / 1e6).into(),
            (Some(Clock::Integer), Some(&time)) => time.into(),
            _ => Value::from(self.prepared.table.line(self.prepared.row_of(Round(round)))),
        };
        (
            Axis::titled(if clock.is_some_and(Clock::is_calendar) { "" } else { name })
                .with("exponentformat", "none"),
            rounds.map(place).collect(),
        )
    }

    /// One series at its shortest horizon: its point forecast, or else the level nearest the median.
    fn series(&self, report: &mut Report, series: u32) {
        let mut tracks: Vec<_> = self.panel.tracks.iter().filter(|track| track.series == series).collect();
        let horizon = tracks[0].horizon;
        tracks.retain(|track| track.horizon == horizon);
        let off_centre = |track: &Track| track.level.map_or(-1.0, |level| (level - 0.5).abs());
        let Some(&main) = tracks.iter().min_by(|a, b| off_centre(a).total_cmp(&off_centre(b))) else {
            return;
        };
        report.figure(if self.prepared.settings.classes {
            self.calibration(&tracks)
        } else {
            self.forecasts(main, &tracks)
        });

        let (width, rounds) = (self.panel.experts.len() + 1, main.rounds.clone());
        let mut mass = vec![0.0; width - 1];
        for weights in self.replay.weights.chunks(width).skip(rounds.start).take(rounds.len()) {
            mass.iter_mut().zip(weights).for_each(|(mass, weight)| *mass += weight.abs().max(0.0));
        }
        let mut order: Vec<_> = (0..mass.len()).collect();
        order.sort_by(|&a, &b| mass[b].total_cmp(&mass[a]));
        let sampled: Vec<_> = rounds
            .clone()
            .step_by(rounds.len().div_ceil(1000))
            .filter(|round| self.replay.weights.get(round * width).is_some_and(|weight| !weight.is_nan()))
            .collect();
        if !sampled.is_empty() {
            let weight = |at: usize, expert: usize| self.replay.weights[sampled[at] * width + expert];
            report.figure(Figure::weights(
                self.axis(sampled.iter().copied()),
                self.panel.experts,
                weight,
                &order,
            ));
        }
        report.figure(self.losses(main, &order));
    }

    fn forecasts(&self, main: &Track, tracks: &[&Track]) -> Figure {
        let (start, outcomes, combined) = (main.rounds.start, self.panel.outcomes, &self.replay.combined);
        let places =
            extremes_of(main.rounds.len(), 1000, &[&|at| outcomes[start + at], &|at| combined[start + at]]);
        let (axis, x) = self.axis(places.iter().map(|at| start + at));
        let caption = if self.panel.cutoffs.is_empty() || self.prepared.one_step {
            String::new()
        } else {
            format!("At horizon {}.", main.horizon)
        };
        let mut figure = Figure::new("Outcomes and the forecast", &caption, axis, Axis::titled(""));
        let lower = tracks.iter().filter(|track| track.level.is_some_and(|level| level < 0.5));
        let mirror = |lower: &Track| {
            tracks
                .iter()
                .find(|upper| upper.level.zip(lower.level).is_some_and(|(a, b)| (a + b - 1.0).abs() < 1e-9))
        };
        let bands: Vec<_> = lower.filter_map(|&lower| Some([lower, *mirror(lower)?])).collect();
        let key = |round: usize| (self.panel.times[round], self.panel.events.get(round));
        let along = |track: &Track| -> Vec<_> {
            let rounds: Vec<_> = track.rounds.clone().collect();
            let same = |at: &usize| rounds.binary_search_by_key(&key(start + at), |&round| key(round));
            places.iter().map(|at| same(at).map_or(f64::NAN, |found| combined[rounds[found]])).collect()
        };
        let mut bands: Vec<_> =
            bands.iter().map(|ends| (1.0 - 2.0 * ends[0].level.unwrap_or(0.0), ends.map(along))).collect();
        let (levels, bounds) = (&self.prepared.settings.levels, &self.replay.bounds);
        let end =
            |end: usize| places.iter().map(|at| bounds[(start + at) * 2 * levels.len() + end]).collect();
        bands.extend(
            levels
                .iter()
                .rev()
                .enumerate()
                .map(|(at, &level)| (level, [end(at), end(2 * levels.len() - 1 - at)])),
        );
        for (level, ends) in bands.iter().step_by(bands.len().div_ceil(2).max(1)) {
            let name = format!("{}% interval", short(100.0 * level));
            let [lower, upper] = ends.each_ref().map(|values| {
                Trace::line(&name, x.iter().cloned(), values.iter().copied(), PALETTE[0])
                    .with("line", json!({"width": 0}))
                    .with("legendgroup", name.clone())
            });
            figure.add(lower.with("showlegend", false));
            figure.add(upper.with("fill", "tonexty").with("fillcolor", "rgba(0,114,178,0.16)"));
        }
        let name = main.level.map_or("combined".into(), |level| format!("combined, quantile {level}"));
        figure.add(Trace::line(
            "outcome",
            x.iter().cloned(),
            places.iter().map(|at| outcomes[start + at]),
            INK,
        ));
        figure.add(Trace::line(&name, x, places.iter().map(|at| combined[start + at]), PALETTE[0]));
        let wild: Vec<_> = self
            .replay
            .notes
            .iter()
            .filter_map(|note| note.round)
            .filter(|round| main.rounds.contains(round))
            .take(1000)
            .collect();
        if !wild.is_empty() {
            figure.add(Trace::dots(
                "a value was set aside",
                self.axis(wild.iter().copied()).1,
                wild.iter().map(|&round| outcomes[round]),
                PALETTE[1],
            ));
        }
        figure.with("hovermode", "x unified")
    }

    fn calibration(&self, tracks: &[&Track]) -> Figure {
        let (mut tenths, outcomes) = ([[0.0; 3]; 10], self.prepared.rounds.finals());
        for round in tracks.iter().flat_map(|track| track.rounds.clone()) {
            let (chance, outcome) = (self.replay.combined[round], outcomes[round]);
            if !(chance + outcome).is_nan() {
                let [count, chances, hits] = &mut tenths[((chance * 10.0) as usize).min(9)];
                (*count, *chances, *hits) = (*count + 1.0, *chances + chance, *hits + outcome);
            }
        }
        let caption =
            "Probabilities are grouped by tenths. On the line, classes come true as often as was said.";
        let mut figure = Figure::new(
            "Calibration",
            caption,
            Axis::titled("combined probability"),
            Axis::titled("share that came true"),
        );
        let used = || tenths.iter().filter(|tenth| tenth[0] > 0.0);
        let dots = Trace::dots(
            "",
            used().map(|tenth| tenth[1] / tenth[0]),
            used().map(|tenth| tenth[2] / tenth[0]),
            PALETTE[0],
        );
        figure.add(dots.labelled(used().map(|tenth| counted(tenth[0] as usize, "row"))));
        figure.add(Trace::line("", [0, 1], [0.0, 1.0], INK).dashed().with("hoverinfo", "skip"));
        figure.with("showlegend", false)
    }

    /// `order` has the heaviest experts first, so that they keep their colours from the plot of weights.
    fn losses(&self, track: &Track, order: &[usize]) -> Figure {
        let (loss, shown) = (
            track.level.map_or(self.prepared.settings.loss, Loss::Pinball),
            &order[..order.len().min(MOST_LINES)],
        );
        let (mut totals, mut lines, mut rounds) =
            (vec![0.0; shown.len() + 1], vec![Vec::new(); shown.len() + 1], Vec::new());
        let (every, mut forecasts) = (track.rounds.len().div_ceil(300), Vec::new());
        for round in track.rounds.clone() {
            let (outcome, combined) = (self.panel.outcomes[round], self.replay.combined[round]);
            forecasts.clear();
            forecasts.extend(self.panel.forecasts(round));
            let awake = || forecasts.iter().filter(|forecast| !forecast.is_nan());
            let rivals = shown
                .iter()
                .map(|&expert| forecasts[expert])
                .chain([awake().sum::<f64>() / awake().count() as f64]);
            for (total, excess) in totals
                .iter_mut()
                .zip(rivals.map(|rival| loss.of(rival, outcome) - loss.of(combined, outcome)))
            {
                *total += if excess.is_nan() { 0.0 } else { excess };
            }
            if (track.rounds.end - 1 - round).is_multiple_of(every) {
                lines.iter_mut().zip(&totals).for_each(|(line, &total)| line.push(total));
                rounds.push(round);
            }
        }
        // A hopeless expert would flatten everything else, so the view is set by the mean and the better half.
        let peak = |line: &Vec<f64>| line.iter().copied().fold(0.0, f64::max);
        let mut peaks: Vec<_> = lines.iter().map(peak).collect();
        peaks.sort_by(f64::total_cmp);
        let top =
            (peaks[peaks.len() / 4] * 2.0).max(peak(&lines[shown.len()]) * 1.5).min(peaks[peaks.len() - 1]);
        let bottom = lines.iter().flatten().copied().fold(0.0, f64::min);
        let (axis, x) = self.axis(rounds.into_iter());
        let range = Axis::titled("extra loss")
            .with("range", json!([bottom - 0.05 * (top - bottom), top + 0.05 * (top - bottom)]));
        let caption = "How much more each has lost than the combination. A rising line is falling behind it. Double-click to see all.";
        let mut figure = Figure::new("Cumulative loss against the combination", caption, axis, range);
        figure.add(
            Trace::line("mean of the experts", x.iter().cloned(), lines.pop().unwrap_or_default(), INK)
                .bold()
                .with("zorder", 2),
        );
        for (rank, (line, &expert)) in lines.into_iter().zip(shown).enumerate() {
            let (colour, named) = PALETTE.get(rank).map_or(("#d9dde2", false), |colour| (colour, true));
            figure.add(
                Trace::line(&self.panel.experts[expert], x.iter().cloned(), line, colour)
                    .with("showlegend", named)
                    .with("zorder", u8::from(named)),
            );
        }
        figure
    }
}
