//! The table that `--scores` writes.

use super::measures::Measured;
use super::scorer::Scorer;
use crate::Result;
use crate::combine::options::ScoreKey;
use crate::combine::prepared::Prepared;
use crate::error::misuse;
use crate::measure::measure;
use crate::table::{Cells, Keys, Sheet, Text};
use crate::text::folded;
use hedgerow::combine::Track;
use hedgerow::score::{Board, Detail, Wanted};
use hedgerow::{Delay, Monitor};
use std::borrow::Cow;

/// A forecaster's measures for a series and a horizon, or for all of them.
pub(crate) struct ScoreRow {
    pub(super) series: Option<u32>,
    pub(super) horizon: Option<i32>,
    pub(super) quantiles: bool,
    pub(super) measured: Measured,
}

impl ScoreRow {
    /// A row of the input that has its series' keys.
    pub(crate) fn source(&self, prepared: &Prepared) -> u32 {
        prepared.records.series_rows[self.series.unwrap_or(0) as usize]
    }
}

pub(crate) fn score_rows(scorer: &Scorer, keys: &[ScoreKey], monitor: &Monitor) -> Result<Vec<ScoreRow>> {
    let (by_series, by_horizon) =
        (keys.is_empty() || keys.contains(&ScoreKey::Series), keys.contains(&ScoreKey::Horizon));
    if keys.len() > 1 && keys.contains(&ScoreKey::All) {
        misuse!("scores are by series, by horizon, by both, or for all; leave out all, or the others");
    }
    if by_horizon && scorer.settings.delay != Delay::Cutoff {
        misuse!("the table has only one horizon; ask for scores by series, or for all");
    }
    let detail = match (by_series, by_horizon) {
        (true, true) => Detail::SeriesAndHorizon,
        (true, false) => Detail::Series,
        _ => Detail::None,
    };
    let cards = scorer.compare(Wanted { detail, ..Wanted::default() }, monitor)?;
    let all = scorer.panel.tracks;
    let tracks: foldhash::HashMap<u32, &[Track]> =
        all.chunk_by(|a, b| a.series == b.series).map(|tracks| (tracks[0].series, tracks)).collect();
    let mut rows = Vec::new();
    for (card, quantiles) in
        cards.kinds.iter().zip([false, true]).filter_map(|(card, kind)| Some((card.as_ref()?, kind)))
    {
        let mut add = |series: Option<u32>, horizon: Option<i32>, board: &Board| {
            let tracks = series.map_or(all, |series| tracks[&series]).iter();
            let tracks = tracks.filter(|track| horizon.is_none_or(|horizon| track.horizon == horizon));
            let measured = scorer.all_measured(board, quantiles, tracks).into_iter();
            rows.extend(measured.map(|measured| ScoreRow { series, horizon, quantiles, measured }));
        };
        match (by_series, by_horizon) {
            (true, _) => {
                card.details.iter().for_each(|(series, horizon, board)| add(Some(*series), *horizon, board))
            }
            (false, true) => {
                card.horizons.iter().for_each(|(&horizon, board)| add(None, Some(horizon), board))
            }
            (false, false) => add(None, None, &card.overall),
        }
    }
    Ok(merge_kinds(rows))
}

/// Where there are both, a forecaster's row has the errors of its point forecasts, and the WIS and coverage of its quantiles.
fn merge_kinds(mut rows: Vec<ScoreRow>) -> Vec<ScoreRow> {
    let points = rows.partition_point(|row| !row.quantiles);
    if points == 0 || points == rows.len() {
        return rows;
    }
    let key = |row: &ScoreRow| (row.series, row.horizon, row.measured.role, row.measured.name.clone());
    let places: foldhash::HashMap<_, _> = rows[..points].iter().map(key).zip(0..).collect();
    for row in rows.split_off(points) {
        match places.get(&key(&row)).map(|&at: &usize| &mut rows[at].measured) {
            Some(own) => (own.wis, own.coverage) = (row.measured.wis, row.measured.coverage),
            None => rows.push(row),
        }
    }
    rows.sort_by_key(|row| (row.series, row.horizon));
    rows
}

/// The rows as a table, with the columns that apply to any of them.
pub(crate) fn sheet<'a>(rows: &'a [ScoreRow], prepared: &Prepared) -> Sheet<'a> {
    let Prepared { table, roles, settings, .. } = prepared;
    let mut sheet = Sheet { rows: rows.len(), has_integers: true, ..Sheet::default() };
    let sources: Vec<_> =
        rows.iter().filter(|row| row.series.is_some()).map(|row| row.source(prepared)).collect();
    for &column in roles.by.iter().filter(|_| sources.len() == rows.len()) {
        let keys = table.keys(column).picked(&sources);
        sheet.columns.push((table.columns[column].name.clone(), Cells::Keys(Cow::Owned(keys))));
    }
    if rows.iter().any(|row| row.horizon.is_some()) {
        sheet.add_numbers("horizon", |row| rows[row].horizon.map_or(f64::NAN, f64::from));
    }
    let text = |of: fn(&Measured) -> &str| {
        Cells::Keys(Cow::Owned(Keys::Text(Text::from_cells(rows.iter().map(|row| of(&row.measured))))))
    };
    sheet
        .columns
        .extend([("forecaster".into(), text(|own| &own.name)), ("role".into(), text(|own| own.role))]);
    sheet.add_numbers("rows", |row| rows[row].measured.scored_rows as f64);
    for (at, name) in Measured::NAMES.iter().enumerate() {
        if rows.iter().any(|row| !row.measured.values()[at].is_nan()) || at < 6 && !settings.classes {
            sheet.add_numbers(&folded(name), move |row| rows[row].measured.values()[at]);
        }
    }
    let quantiles = rows.iter().all(|row| row.quantiles);
    let name = measure(if quantiles { hedgerow::Loss::Pinball(0.5) } else { settings.loss });
    if !Measured::NAMES.contains(&name) {
        sheet.add_numbers(&folded(name), move |row| {
            if rows[row].quantiles == quantiles { rows[row].measured.score } else { f64::NAN }
        });
    }
    let intervals = rows.iter().flat_map(|row| &row.measured.coverage).filter(|own| own.inside.is_some());
    let intervals: std::collections::BTreeMap<_, _> =
        intervals.map(|own| (own.level.to_bits(), own)).collect();
    for own in intervals.into_values().rev() {
        sheet.add_numbers(&format!("coverage_{}", own.nominal()), |row| rows[row].measured.inside(own.level));
    }
    sheet.add_numbers("relative", |row| rows[row].measured.relative);
    sheet
}
