//! The report of `combine`: the verdict with all that qualifies it, the scores, and an explorer of the series.

mod explorer;
mod figures;
mod lines;
mod run;

pub(crate) use run::Run;

use super::scorer::Cards;
use super::summary::Summary;
use crate::Result;
use crate::report::Report;
use crate::text::counted;
use hedgerow::Monitor;

const MOST_ROWS: usize = 100;

pub(crate) fn report(run: &Run, cards: &Cards, summary: &Summary, monitor: &Monitor) -> Result<Report> {
    let (card, private) = (&summary.card, run.without_folders());
    let scorecards = || [card].into_iter().chain(&summary.quantiles).filter(|card| card.scored_rows > 0);
    let mut sentences: Vec<_> = scorecards().flat_map(|card| card.sentences()).collect();
    sentences.extend(summary.state.as_ref().map(ToString::to_string));
    if sentences.is_empty() {
        sentences = card.sentences();
    }
    let title = format!("Combined forecasts: {}", private(&run.source()));
    let mut report = Report::new(&title, sentences.remove(0), summary.headline());
    if !summary.set_aside.is_empty() {
        sentences.push(format!(
            "Set aside as wild, and still scored: {}.",
            counted(summary.set_aside.len(), "value")
        ));
    }
    (report.findings, report.warnings) =
        (sentences, summary.warnings.iter().map(|text| private(text)).collect());
    summary.notes.iter().for_each(|note| report.text(format!("Note: {}.", private(note))));

    for card in scorecards() {
        report.table("", 1, card.forecaster_rows(MOST_ROWS));
        if card.forecasters.len() > MOST_ROWS {
            report.text(format!(
                "The best {MOST_ROWS} of {} are listed.",
                counted(card.forecasters.len(), "forecaster")
            ));
        }
        report.text("Each is scored on the rows that it forecast. The first column puts each series on its own scale, and above 1 the combination did better. The others are in the data's units, in which large series count for more. Names in brackets are the simple alternatives.".into());
        card.hindsight().into_iter().for_each(|text| report.text(text));
    }
    let compared = cards.kinds.iter().flatten().next().zip(card.verdict.rival);
    let mut ratios: Vec<_> = compared.into_iter().flat_map(|(card, rival)| card.by_series(rival)).collect();
    ratios.sort_by(|a, b| b.1.total_cmp(&a.1));
    report.heading(if summary.series > 1 { "The series" } else { "The forecasts" }.into());
    if ratios.len() > 1 {
        report.figure(figures::all_series(run, card, &ratios));
    }
    explorer::add(&mut report, run, card, &ratios, monitor)?;

    if card.scored_rows > 0 {
        report.heading("The errors".into());
        report.figure(figures::forecasters(card));
    }
    for (card, title) in scorecards()
        .zip(["Errors by horizon", "Errors of the quantiles by horizon"])
        .filter(|own| own.0.horizons.len() > 1)
    {
        report.figure(figures::by_horizon(title, card));
        report.table("", 0, card.horizon_rows().into_iter().take(1 + MOST_ROWS).collect());
    }
    if let Some(figure) = match run.prepared.settings.classes {
        true => figures::class_calibration(run),
        false => figures::calibration(summary.quantiles.as_ref().unwrap_or(card)),
    } {
        report.figure(figure);
    }
    if !summary.set_aside.is_empty() {
        let rows = summary.set_aside.iter().take(MOST_ROWS).map(|own| vec![private(&own.message)]);
        let header = vec![format!("up to {MOST_ROWS} are listed")];
        report.table("Set aside as wild, and still scored", 1, [header].into_iter().chain(rows).collect());
    }
    Ok(report)
}
