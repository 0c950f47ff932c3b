//! The pool, the gate, the handover and the last Hedge. Each cutoff is worked out afresh from all that it may know.

use crate::common::Data;
use crate::formulas::*;
use hedgerow::{Delay, Loss, Settings};

struct Rounds<'a> {
    settings: &'a Settings,
    data: &'a Data,
    rows: Vec<&'a [f64]>,
}

impl Rounds<'_> {
    fn errors(&self, round: usize, outcome: f64) -> Vec<f64> {
        let side = |error: f64| 2.0 * (f64::from(error > 0.0) - self.settings.loss.level()).abs();
        self.rows[round].iter().map(|forecast| (forecast - outcome) * side(forecast - outcome)).collect()
    }

    /// Those of `rounds` that are known at `cutoff`, in order of time.
    fn known(&self, rounds: &[usize], cutoff: i64) -> Vec<usize> {
        let is_known =
            |&round: &usize| self.data.times[round] <= cutoff && !self.data.outcomes[round].is_nan();
        let mut known: Vec<_> = rounds.iter().copied().filter(is_known).collect();
        known.sort_by_key(|&round| self.data.times[round]);
        known
    }

    /// The pool's factor for each expert.
    fn factors(&self, known: &[usize]) -> Vec<f64> {
        let count = self.data.experts.len();
        let (mut moments, mut rounds) = (vec![vec![0.0; count]; count], 0.0);
        for time in known.chunk_by(|&a, &b| self.data.times[a] == self.data.times[b]) {
            moments.iter_mut().flatten().for_each(|moment| *moment *= 0.98);
            rounds = rounds * 0.98 + time.len() as f64;
            for errors in time.iter().map(|&round| self.errors(round, self.data.outcomes[round])) {
                let size = largest(&errors).max(-least(&errors));
                let errors = each(count, |k| (errors[k] / size * 1024.37).round_ties_even());
                let (centre, awake) = (mean(&errors).round_ties_even(), awake(&errors));
                let squares =
                    sum(&each(awake.len(), |k| awake[k].powi(2))) - sum(&awake).powi(2) / awake.len() as f64;
                let filled = each(count, |k| if errors[k].is_nan() { centre } else { errors[k] });
                for (k, row) in moments.iter_mut().enumerate() {
                    *row = each(count, |j| row[j] + filled[k] * filled[j]);
                    row[k] += if errors[k].is_nan() {
                        (squares / awake.len() as f64).round_ties_even()
                    } else {
                        0.0
                    };
                }
            }
        }
        let mut seen: Vec<_> =
            (0..count).filter(|&k| known.iter().any(|&round| !self.rows[round][k].is_nan())).collect();
        (0..count).for_each(|k| moments[k][k] = 1.1 * moments[k][k] + rounds);
        seen.sort_by(|&a, &b| moments[a][a].total_cmp(&moments[b][b]));
        let mut mix = vec![0.0; count];
        for &k in seen.iter().cycle().take(6 * seen.len()) {
            mix[k] =
                (mix[k] + (1.0 - sum(&each(count, |j| moments[k][j] * mix[j]))) / moments[k][k]).max(0.0);
        }
        let weight =
            |k: usize| if seen.contains(&k) { mix[k] / sum(&mix) } else { 1.0 / seen.len().max(1) as f64 };
        each(count, |k| (weight(k) + 0.03).powf(1.5))
    }
}

/// `own` has the forecasts of the tracks' own learners.
pub fn forecasts(settings: &Settings, data: &Data, prior: &[f64], own: &[f64]) -> Vec<f64> {
    let (count, even) = (prior.len(), settings.prior.is_empty());
    let all = Rounds { settings, data, rows: data.values.chunks(count).collect() };
    let issued: Vec<_> = (0..own.len()).filter(|&round| !own[round].is_nan()).collect();
    let (mut combined, mut members, mut learned_then) =
        (own.to_vec(), vec![vec![]; own.len()], vec![0.0; own.len()]);
    for tracks in data.tracks.chunk_by(|a, b| a.series == b.series) {
        let mut cases: Vec<_> = tracks
            .iter()
            .flat_map(|track| track.rounds.clone())
            .filter(|round| issued.contains(round))
            .collect();
        cases.sort_by_key(|&round| (data.cutoffs.get(round), data.times[round]));
        let (mut record, mut losses) = (vec![0.0; count], vec![0.0; 3]);
        let (mut lead, mut lead_squares) = (0.0, 0.0);
        let (mut typical, mut faded, mut times, mut learned, mut lag, mut squares) =
            (0.0, 0.0, 0.0, 0, 1.0, 0.0);
        for (at, &round) in cases.iter().enumerate() {
            let cutoff = match settings.delay {
                Delay::Cutoff => data.cutoffs[round],
                Delay::Horizon(steps) if at >= steps as usize => data.times[cases[at - steps as usize]],
                Delay::Horizon(steps) => {
                    if at + 1 == steps as usize {
                        data.times[cases[0]] - 1
                    } else {
                        -1
                    }
                }
            };
            let (new, mut batch) = (all.known(&cases, cutoff).split_off(learned), vec![0.0; 5]);
            for (index, &old) in new.iter().enumerate() {
                let (low, high, outcome) = (least(all.rows[old]), largest(all.rows[old]), data.outcomes[old]);
                let farthest = if settings.loss == Loss::Log {
                    1.0
                } else {
                    6.0 * (high - low).max(typical / f64::max(faded, 1.0))
                };
                let near = outcome.clamp(low - farthest, high + farthest);
                let misses: Vec<_> = all.errors(old, near).into_iter().map(f64::abs).collect();
                let new_time = index == 0 || data.times[new[index - 1]] < data.times[old];
                let fade = if new_time { 0.98 } else { 1.0 };
                record = each(count, |k| {
                    fade * record[k] + if misses[k].is_nan() { mean(&misses) } else { misses[k] }
                });
                (typical, faded, times) =
                    (fade * typical + mean(&misses), fade * faded + 1.0, fade * times + f64::from(new_time));
                learned += 1;
                lag = f64::max(if index == 0 { 1.0 } else { lag }, learned as f64 - learned_then[old]);
                let unit = if settings.loss == Loss::Percentage { (near / outcome).abs() } else { 1.0 };
                batch = each(5, |m| batch[m] + unit * score(settings.loss, members[old][m], near).0);
            }
            lead += batch[3] - batch[4];
            lead_squares += (batch[3] - batch[4]).powi(2) + 0.1 * batch[3].powi(2);
            batch.truncate(3);
            if largest(&batch) - least(&batch) > 1e-9 * largest(&batch) {
                losses = each(3, |m| losses[m] + batch[m]);
                squares += (largest(&batch) - least(&batch)).powi(2);
            }

            let (forecasts, factors) = (
                all.rows[round],
                all.factors(&all.known(if settings.no_pool { &cases } else { &issued }, cutoff)),
            );
            let best = least(&each(count, |k| record[k] + 0.0 * forecasts[k]));
            let distances = each(count, |k| (forecasts[k] - median(forecasts)).abs());
            let usual = if typical > 0.0 { (best + 0.1 * typical) / faded } else { median(&distances) };
            let (reach, power) = (2.0 * (1.0 + 0.1 * times) * usual + 1e-40, 0.25 * f64::sqrt(times));
            let weight = |k: usize| {
                let behind = (record[k] - best) / (best + 0.002 * typical + 1e-200);
                let by_record = (1.0 + power.min(1.0) * behind) * (1.0 + (power - 1.0).max(0.0) * behind);
                prior[k] * factors[k] / by_record / (1.0 + f64::from(even) * (distances[k] / reach).powi(2))
            };
            let (gate, plain) =
                (average(forecasts, &each(count, weight), prior), average(forecasts, prior, prior));
            let (centre, farthest) = (median(forecasts), 6.0 * best / f64::max(faded, 1.0));
            let plain = if even { plain.clamp(centre - farthest, centre + farthest) } else { plain };
            let odds = (learned as f64 / lag / 20.0).powi(2)
                * (2.0 * lead / (f64::sqrt(lead_squares) + 1e-200)).exp();
            let handover = gate + odds / (odds + 1.0) * (own[round] - gate);
            (members[round], learned_then[round]) = (
                vec![handover, plain, if even { median(forecasts) } else { plain }, gate, own[round]],
                learned as f64,
            );
            let score = |m: usize| {
                [1.0, 0.01, 0.01][m]
                    * (2.0 * (least(&losses) - losses[m]) / (f64::sqrt(squares) + 1e-200)).exp()
            };
            combined[round] =
                if times > 2.5 { average(&members[round][..3], &each(3, score), &[]) } else { handover };
        }
    }
    combined
}
