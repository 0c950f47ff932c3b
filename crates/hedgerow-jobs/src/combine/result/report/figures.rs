//! The figures that are about all series at once.

use super::run::Run;
use crate::combine::result::measures::Measured;
use crate::combine::result::scorecard::Scorecard;
use crate::measure::score;
use crate::report::{Axis, Figure, GREY, INK, PALETTE, Trace};
use crate::text::{counted, percent};
use serde_json::Value;

const MOST_DOTS: usize = 1000;
const MOST_BARS: usize = 15;

/// `ratios` has each series' loss over the rival's, worst first.
pub(super) fn all_series(run: &Run, card: &Scorecard, ratios: &[(u32, f64)]) -> Figure {
    let (rival, step) = (card.verdict.rival_name(), ratios.len().div_ceil(MOST_DOTS));
    let which =
        if step > 1 { format!("One series in {step} has a dot") } else { "Each dot is a series".into() };
    let caption = format!(
        "{which}, from worst to best. Above zero, combining beat {rival}. Click a dot to see its series."
    );
    let gain = Axis::titled(&format!("gain in {}", card.compared())).in_percent();
    let mut figure = Figure::new("All series", &caption, Axis::titled("series, ranked"), gain);
    let loss = run.scorer.loss(run.scorer.panel.tracks.iter().all(|track| track.level.is_some()));
    for (helped, colour) in [(false, PALETTE[1]), (true, PALETTE[0])] {
        let is_shown =
            |&at: &usize| (at % step == 0 || at == ratios.len() - 1) && (ratios[at].1 < 1.0) == helped;
        let places = || (0..ratios.len()).filter(is_shown);
        let dots = Trace::dots(
            "",
            places().map(|at| at + 1),
            places().map(|at| 1.0 - score(loss, ratios[at].1, 1)),
            colour,
        );
        let dots =
            dots.labelled(places().map(|at| run.series_name(ratios[at].0))).with("hoverinfo", "text+y");
        figure.add(dots.with("customdata", places().map(|at| ratios[at].0).collect::<Value>()));
    }
    figure.with("showlegend", false).with("height", 240)
}

pub(super) fn forecasters(card: &Scorecard) -> Figure {
    let ranked =
        card.ranked().into_iter().enumerate().filter(|(at, own)| *at < MOST_BARS || own.role != "expert");
    let colour = |own: &Measured| match own.role {
        "combination" => PALETTE[0],
        "expert" => GREY,
        _ => INK,
    };
    // A hopeless model would flatten the others.
    let bars: Vec<_> = ranked
        .filter(|(_, own)| own.relative < 10.0)
        .map(|(_, own)| (own.label(), own.relative, colour(own)))
        .collect();
    let which = if bars.len() < card.forecasters.len() {
        format!("{} of {}. ", bars.len(), card.forecasters.len())
    } else {
        String::new()
    };
    let caption = format!(
        "{which}Shorter is better. Each is compared with the combination on the rows that it forecast."
    );
    Figure::bars("Errors by expert", &caption, &format!("{} ÷ the combination's", card.compared()), &bars)
}

pub(super) fn by_horizon(title: &str, card: &Scorecard) -> Figure {
    let steps = Axis::titled("horizon").with("dtick", card.horizons.len().div_ceil(10));
    let mut figure = Figure::new(title, "In the data's own units.", steps, Axis::titled(card.compared()));
    let ranked = card.ranked();
    let best = ranked.iter().copied().find(|own| own.role == "expert" && own.scored_rows == card.scored_rows);
    let shown = [card.forecasters.first(), card.verdict.rival_among(&card.forecasters), best];
    for (own, colour) in
        shown.into_iter().zip([PALETTE[0], INK, GREY]).filter_map(|(own, colour)| Some((own?, colour)))
    {
        let value = |own: &Measured| if card.compared() == "WIS" { own.wis } else { own.score };
        let scores = card.horizons.iter().map(|at| {
            at.forecasters.iter().find(|other| other.forecaster == own.forecaster).map_or(f64::NAN, value)
        });
        figure.add(
            Trace::line(&own.label(), card.horizons.iter().map(|own| own.horizon), scores, colour)
                .with("mode", "lines+markers"),
        );
    }
    figure.with("height", 300)
}

/// Dots of what was said and what happened, which should lie on the diagonal.
fn reliability(caption: &str, (said, seen): (&str, &str), dots: &[(f64, f64, String)]) -> Option<Figure> {
    let mut figure =
        Figure::new("Calibration", caption, Axis::titled(said).in_percent(), Axis::titled(seen).in_percent());
    figure.add(Trace::line("", [0, 1], [0.0, 1.0], GREY).dashed().with("hoverinfo", "skip"));
    let trace = Trace::dots("", dots.iter().map(|own| own.0), dots.iter().map(|own| own.1), PALETTE[0]);
    figure.add(trace.labelled(dots.iter().map(|own| &own.2)).with("hoverinfo", "x+y+text"));
    (!dots.is_empty()).then(|| figure.with("showlegend", false))
}

pub(super) fn calibration(card: &Scorecard) -> Option<Figure> {
    let caption = format!(
        "{} On the dashed line, outcomes fall below a quantile as often as its level says.",
        card.calibration()?
    );
    let dots: Vec<_> = card.coverage.iter().map(|own| (own.level, own.at_or_below, String::new())).collect();
    reliability(&caption, ("quantile level", "outcomes at or below it"), &dots)
}

pub(super) fn class_calibration(run: &Run) -> Option<Figure> {
    let mut tenths = [[0.0; 3]; 10];
    for (&chance, &outcome) in run.replay.combined.iter().zip(run.prepared.rounds.finals()) {
        if !(chance + outcome).is_nan() {
            let [count, chances, hits] = &mut tenths[((chance * 10.0) as usize).min(9)];
            (*count, *chances, *hits) = (*count + 1.0, *chances + chance, *hits + outcome);
        }
    }
    let used = || tenths.iter().filter(|tenth| tenth[0] > 0.0);
    let gap = used().map(|tenth| (tenth[1] - tenth[2]).abs()).sum::<f64>()
        / used().map(|tenth| tenth[0]).sum::<f64>();
    let caption = format!(
        "Grouped by tenths, the probabilities were off by {} on average. On the dashed line, classes come true as often as was said.",
        percent(gap)
    );
    let dots: Vec<_> = used()
        .map(|tenth| (tenth[1] / tenth[0], tenth[2] / tenth[0], counted(tenth[0] as usize, "row")))
        .collect();
    reliability(&caption, ("combined probability", "share that came true"), &dots)
}
