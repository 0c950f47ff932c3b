//! Chooses the series that a report holds, and makes their table.

use super::lines::{Chunk, Richness};
use super::run::Run;
use crate::Result;
use crate::combine::options::ScoreKey;
use crate::combine::result::score_table::score_rows;
use crate::combine::result::scorecard::Scorecard;
use crate::combine::result::scorer::Scorer;
use crate::error::refuse;
use crate::names::candidates;
use crate::report::Report;
use crate::text::{counted, distinct_labels, folded, grouped, inert, listed, percent, quoted};
use foldhash::HashMap;
use hedgerow::Monitor;
use hedgerow::combine::{Panel, Track};
use rayon::prelude::*;
use serde_json::json;

/// With plotly and the rest, a page stays under 20 MB.
const MOST_BYTES: usize = 14_500_000;
const BYTES_IN_A_ROW: usize = 130;
const MOST_SERIES: usize = 20_000;
/// The browser unpacks this many rounds to show one series.
const ROUNDS_IN_A_CHUNK: usize = 8192;

/// Whether `*` in the pattern can stand for parts of the name so that the two agree.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

/// The series that are wanted, in the order in which they get room: the worst and the best by turns.
fn wanted<'a>(run: &Run<'a>, ratios: &[(u32, f64)]) -> Result<Vec<&'a [Track]>> {
    let mut series: Vec<_> = run.scorer.panel.tracks.chunk_by(|a, b| a.series == b.series).collect();
    if let asked @ [_, ..] = &run.options.report_series[..] {
        let names: Vec<_> = series.iter().map(|tracks| folded(&run.series_name(tracks[0].series))).collect();
        let is_known = |pattern: &str| names.iter().any(|name| fits(&folded(pattern), name));
        if let Some(unknown) = asked
            .iter()
            .filter(|list| !is_known(list))
            .flat_map(|list| list.split(','))
            .find(|own| !is_known(own))
        {
            let known = listed(series.iter().map(|tracks| run.series_name(tracks[0].series)));
            refuse!("there is no series {}; set --report-series to some of {known}", quoted(unknown));
        }
        let (patterns, mut names) = (candidates(asked), names.iter());
        series
            .retain(|_| names.next().is_some_and(|name| patterns.iter().any(|pattern| fits(pattern, name))));
    }
    let ranks: HashMap<_, _> =
        ratios.iter().enumerate().map(|(at, own)| (own.0, at.min(ratios.len() - 1 - at))).collect();
    series.sort_by_key(|tracks| ranks.get(&tracks[0].series).copied().unwrap_or(usize::MAX));
    Ok(series)
}

/// `ratios` has each series' loss over the rival's, worst first.
pub(super) fn add(
    report: &mut Report,
    run: &Run,
    card: &Scorecard,
    ratios: &[(u32, f64)],
    monitor: &Monitor,
) -> Result<()> {
    let (wanted, panel) = (wanted(run, ratios)?, run.scorer.panel);
    let rounds = |tracks: &[Track]| tracks.iter().map(|track| track.rounds.len()).sum::<usize>();
    let richness = Richness::for_rounds(wanted.iter().map(|tracks| rounds(tracks)).sum(), run);
    let (mut groups, mut rest) = (Vec::new(), &wanted[..wanted.len().min(MOST_SERIES)]);
    while !rest.is_empty() {
        let sums = rest.iter().scan(0, |sum, tracks| Some(std::mem::replace(sum, *sum + rounds(tracks))));
        groups.extend(rest.split_off(..sums.take_while(|&before| before < ROUNDS_IN_A_CHUNK).count()));
    }
    let (mut chunks, mut bytes) = (Vec::new(), 0);
    for batch in groups.chunks(2 * rayon::current_num_threads()) {
        monitor.check()?;
        for (chunk, group) in batch
            .par_iter()
            .map(|group| Chunk::of(run, group, richness))
            .collect::<Vec<_>>()
            .into_iter()
            .zip(batch)
        {
            bytes += chunk.packed.len() + BYTES_IN_A_ROW * group.len();
            chunks.extend((bytes <= MOST_BYTES || chunks.is_empty()).then_some(chunk));
        }
        if bytes > MOST_BYTES {
            break;
        }
    }
    let mut held: Vec<Track> = groups[..chunks.len()].iter().flat_map(|group| group.concat()).collect();
    held.sort_by_key(|track| track.rounds.start);
    let scores = score_rows(
        &Scorer { panel: Panel { tracks: &held, ..panel }, ..run.scorer },
        &[ScoreKey::Series],
        monitor,
    )?;
    let scores: HashMap<_, _> =
        scores.chunk_by(|a, b| a.series == b.series).map(|rows| (rows[0].series, rows)).collect();

    let (columns, is_scored) = (card.columns(), card.scored_rows > 0);
    let labels = distinct_labels(run.prepared.records.models().map(|own| &**own.0));
    let mut series = Vec::new();
    for (number, (chunk, group)) in chunks.iter().zip(&groups).enumerate() {
        for (place, (tracks, (forecast, trusted))) in group.iter().zip(&chunk.latest).enumerate() {
            let measured = || {
                scores
                    .get(&Some(tracks[0].series))
                    .into_iter()
                    .flat_map(|rows| *rows)
                    .map(|row| &row.measured)
            };
            let mut cells = vec![run.series_name(tracks[0].series)];
            if is_scored {
                cells.push(
                    card.verdict
                        .rival_among(measured())
                        .map(|rival| percent(rival.gain().max(-1e4)))
                        .unwrap_or_default(),
                );
                cells.push(grouped(measured().next().map_or(0, |own| own.scored_rows)));
                cells.extend(
                    columns.iter().map(|column| measured().next().map(&column.1).unwrap_or_default()),
                );
            }
            cells
                .extend([forecast.clone(), trusted.map(|expert| labels[expert].clone()).unwrap_or_default()]);
            series.push(json!({"number": tracks[0].series, "chunk": number, "place": place, "cells": cells}));
        }
    }
    let all = run.prepared.records.series_count();
    if series.len() < all {
        let why = if series.len() < wanted.len() {
            "there was room only for those where combining did worst and best"
        } else {
            "only those were asked for"
        };
        report.text(format!("This page holds {} of {}, since {why}. The scores above count them all. --report-series picks others.", grouped(series.len()), counted(all, "series")));
    }
    if series.is_empty() {
        return Ok(());
    }
    let scored = [format!("gain on {}", card.verdict.rival_name()), "rows".into()]
        .into_iter()
        .chain(columns.into_iter().map(|own| own.0));
    let header = ["series".into()]
        .into_iter()
        .chain(scored.filter(|_| is_scored))
        .chain(["newest forecast".into(), "trusted now".into()]);
    let (classes, has_points) =
        (run.prepared.settings.classes, panel.tracks.iter().any(|track| track.level.is_none()));
    report.explorer(json!({
        "header": header.collect::<Vec<String>>(),
        "sorted_by": usize::from(is_scored),
        "series": series,
        "chunks": chunks.into_iter().map(|chunk| chunk.packed).collect::<Vec<_>>(),
        "experts": run.prepared.records.models().map(|own| inert(own.0)).collect::<Vec<_>>(),
        "labels": labels,
        "classes": classes,
        "dots": !panel.events.is_empty(),
        "forecast": if classes { "probability of what came true" } else if has_points { "combined" } else { "combined, middle quantile" },
    }));
    Ok(())
}
