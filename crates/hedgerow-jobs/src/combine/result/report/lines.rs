//! Packs series for the explorer. A series has a line for each horizon: its point forecasts, or else its quantile nearest
//! the median, with other quantiles as a fan around it.

use super::run::Run;
use crate::combine::result::output::bound_levels;
use crate::combine::timing::rounds::Round;
use crate::report::{PALETTE, Packed};
use crate::text::{inert, short};
use crate::time;
use hedgerow::Loss;
use hedgerow::combine::Track;
use hedgerow::combine::state::{Memory, Remembered};
use serde_json::{Value, json};

/// A series with more numbers than this keeps its latest rounds.
const MOST_NUMBERS: usize = 8_000_000;
const MOST_NAMED: usize = 24;
const WEIGHT_DECIMALS: i32 = 4;
/// Stands for the experts that are not named, or for the mean.
const REST: isize = -1;

/// How much a page has room for.
#[derive(Clone, Copy)]
pub(super) struct Richness {
    /// The experts' own forecasts and losses.
    has_experts: bool,
}

impl Richness {
    pub fn for_rounds(rounds: usize, run: &Run) -> Self {
        let has_experts = rounds * (2 + run.scorer.panel.experts.len().min(PALETTE.len())) < 1_000_000;
        Self { has_experts }
    }

    fn digits(self) -> i32 {
        if self.has_experts { 7 } else { 5 }
    }
}

/// A round of this run, or one that the state remembers.
#[derive(Clone, Copy)]
struct Point<'a> {
    round: Option<usize>,
    issued: Remembered<'a>,
}

pub(super) struct Chunk {
    pub packed: String,
    /// Each series' newest forecast at its first horizon, and the expert with most weight in it.
    pub latest: Vec<(String, Option<usize>)>,
}

struct Packer<'a> {
    run: &'a Run<'a>,
    richness: Richness,
    /// What a state has of the series at hand.
    memory: Option<&'a Memory>,
    /// The place of each time, by its label.
    places: foldhash::HashMap<String, usize>,
    times: Vec<f64>,
    /// For each line, its columns with their decimals.
    lines: Vec<Vec<(i32, Vec<f64>)>>,
}

impl Chunk {
    pub fn of(run: &Run, series: &[&[Track]], richness: Richness) -> Self {
        // The run has just packed these series, so they can be read.
        let memory =
            |tracks: &&[Track]| run.state?.memory(&run.prepared.series_name(tracks[0].series as usize)).ok();
        let memories: Vec<_> = series.iter().map(memory).collect();
        let mut packer = Packer {
            run,
            richness,
            memory: None,
            places: Default::default(),
            times: Vec::new(),
            lines: Vec::new(),
        };
        let (described, latest): (Vec<_>, _) = series
            .iter()
            .zip(&memories)
            .map(|(tracks, memory)| packer.add_series(tracks, memory.as_ref()))
            .unzip();
        let (mut packed, mut labels) = (Packed::default(), vec![""; packer.times.len()]);
        packer.places.iter().for_each(|(label, &place)| labels[place] = label);
        let counts: Vec<_> =
            [1].into_iter().chain(packer.lines.iter().map(Vec::len)).map(|count| count as f64).collect();
        packed.column(0, counts.into_iter());
        // Only differences are drawn, and those are short.
        packed.column(0, packer.times.iter().map(|time| time - packer.times[0]));
        packer
            .lines
            .iter()
            .flatten()
            .for_each(|(decimals, values)| packed.column(*decimals, values.iter().copied()));
        Self { packed: packed.finish(&json!({"labels": labels, "series": described}).to_string()), latest }
    }
}

impl<'a> Packer<'a> {
    fn add_series(
        &mut self,
        tracks: &[Track],
        memory: Option<&'a Memory>,
    ) -> (Value, (String, Option<usize>)) {
        self.memory = memory;
        let off_centre = |track: &&Track| track.level.map_or(-1, |level| ((level - 0.5).abs() * 1e9) as i64);
        let horizons = tracks.chunk_by(|a, b| a.horizon == b.horizon);
        let mut lines: Vec<_> = horizons
            .filter_map(|all| all.iter().min_by_key(off_centre).map(|main| (main, all, self.points(main))))
            .collect();
        let nowcasts = lines.iter().take_while(|line| line.0.horizon < 0).count();
        let (experts, trusted) =
            self.named(lines.iter().map(|line| line.0).cycle().skip(nowcasts).take(lines.len()));
        let count: usize = lines.iter().map(|line| line.2.len()).sum();
        let room = MOST_NUMBERS
            / (4 + experts.len()
                + 2 * self.run.prepared.settings.levels.len()
                + (tracks.len() / lines.len() - 1).min(6));
        for (.., points) in lines.iter_mut().filter(|_| count > room) {
            points.drain(..points.len() - (points.len() * room).div_ceil(count));
        }
        lines.retain(|line| !line.2.is_empty());
        let cut = count - lines.iter().map(|line| line.2.len()).sum::<usize>();
        let issued = |points: &[Point]| points.last().map(|point| point.issued.cutoff);
        let first = lines.iter().rev().max_by_key(|line| issued(&line.2)).map_or(&[][..], |line| &line.2);
        let (newest, decimals) = (
            first.iter().rfind(|point| !point.issued.combined.is_nan()),
            decimals(first, self.richness.digits()),
        );
        let newest = newest
            .filter(|_| self.run.scorer.panel.events.is_empty())
            .map(|point| short(point.issued.combined));
        let lines: Vec<_> = lines
            .iter()
            .map(|(main, all, points)| self.add_line((main, all), points, &experts, decimals))
            .collect();
        (json!({"experts": experts, "lines": lines, "cut": cut}), (newest.unwrap_or_default(), trusted))
    }

    /// A track's rounds, after those from before this run.
    fn points(&self, track: &Track) -> Vec<Point<'a>> {
        let Run { prepared, replay, scorer, .. } = self.run;
        let (panel, outcomes, ends) =
            (&scorer.panel, prepared.rounds.finals(), 2 * prepared.settings.levels.len());
        let point = |round: usize| {
            let [cutoff, time] = [panel.cutoffs, panel.times].map(|own| own.get(round).copied());
            let time = time.unwrap_or_else(|| prepared.table.line(prepared.row_of(Round(round))) as i64);
            let (combined, bounds) = (replay.combined[round], &replay.bounds[round * ends..][..ends]);
            Point {
                round: Some(round),
                issued: Remembered {
                    cutoff: cutoff.unwrap_or(0),
                    time,
                    combined,
                    outcome: outcomes[round],
                    bounds,
                },
            }
        };
        let first = point(track.rounds.start).issued;
        let earlier = self
            .memory
            .into_iter()
            .flat_map(|memory| memory.of(track))
            .take_while(|own| (own.cutoff, own.time) < (first.cutoff, first.time));
        let points =
            earlier.map(|issued| Point { round: None, issued }).chain(track.rounds.clone().map(point));
        points.filter(|point| !prepared.settings.classes || point.issued.outcome != 0.0).collect()
    }

    fn weights(&self, round: usize) -> &'a [f64] {
        let width = self.run.scorer.panel.experts.len() + 1;
        self.run
            .replay
            .weights
            .get(round * width..(round + 1) * width)
            .filter(|own| !own[0].is_nan())
            .unwrap_or_default()
    }

    /// The experts that get lines of their own, and the one that leads now at the first horizon. Those that lead now come
    /// first, and then those that have had most weight.
    fn named<'t>(&self, tracks: impl Iterator<Item = &'t Track>) -> (Vec<usize>, Option<usize>) {
        let count = self.run.scorer.panel.experts.len();
        let (mut mass, mut named) = (vec![0.0; count], Vec::new());
        for track in tracks {
            let mut all = track.rounds.clone().map(|round| self.weights(round)).filter(|own| !own.is_empty());
            all.clone().for_each(|weights| {
                mass.iter_mut()
                    .zip(weights)
                    .for_each(|(mass, weight)| *mass += weight.abs() / track.rounds.len() as f64)
            });
            let Some(latest) = all.next_back() else { continue };
            mass.iter_mut().zip(latest).for_each(|(mass, weight)| *mass += weight.abs());
            let leader = (0..count).rev().max_by(|&a, &b| latest[a].total_cmp(&latest[b]));
            named.extend(leader.filter(|leader| !named.contains(leader) && named.len() < MOST_NAMED));
        }
        let (trusted, mut order) =
            (named.first().copied(), (0..count).filter(|expert| !named.contains(expert)).collect::<Vec<_>>());
        order.sort_by(|&a, &b| mass[b].total_cmp(&mass[a]));
        let room = if count == PALETTE.len() + 1 { count } else { PALETTE.len() };
        named.extend(order.into_iter().take(room.saturating_sub(named.len())));
        (named, trusted)
    }

    /// The place of a point's time, spelled as in its row, with its event and class.
    fn place(&mut self, point: &Point) -> f64 {
        let (prepared, time) = (self.run.prepared, point.issued.time);
        let (roles, row) = (&prepared.roles, point.round.map(|round| prepared.row_of(Round(round))));
        let cell = |column: usize| row.map(|row| inert(&prepared.table.keys(column).local(row.0)));
        let mut label = match roles.time {
            Some(column) => cell(column).unwrap_or_else(|| {
                time::spell_beside(time, prepared.records.times.clock, &prepared.table.keys(column).local(0))
            }),
            None => format!("row {}", row.map_or(0, |row| prepared.table.line(row))),
        };
        for key in
            roles.pooled_by.iter().chain(&roles.event).chain(&roles.class).filter_map(|&column| cell(column))
        {
            label.extend(["\t", &key]);
        }
        *self.places.entry(label).or_insert_with(|| {
            self.times.push(time as f64);
            self.times.len() - 1
        }) as f64
    }

    /// Up to three intervals, or else a few quantiles, each with its value at each point.
    fn fan(&self, (main, all): (&Track, &[Track]), points: &[Point]) -> Vec<(f64, Vec<f64>)> {
        let end = |(at, level)| {
            (
                level,
                points.iter().map(|point| point.issued.bounds.get(at).copied().unwrap_or(f64::NAN)).collect(),
            )
        };
        let mut fan: Vec<_> = bound_levels(&self.run.prepared.settings.levels).enumerate().map(end).collect();
        let others: Vec<_> = all
            .iter()
            .filter(|track| track.level != main.level || track.level != Some(0.5))
            .filter_map(|track| Some((track.level?, track)))
            .collect();
        let is_usual =
            |level: f64| [0.25, 0.4, 0.475].iter().any(|half| ((level - 0.5).abs() - half).abs() < 1e-9);
        let usual = others.iter().filter(|own| is_usual(own.0)).count();
        let is_outer = |at: usize| at.min(others.len() - 1 - at) < 3;
        let chosen = others
            .iter()
            .enumerate()
            .filter(|(at, own)| if others.len() > 7 && usual > 1 { is_usual(own.0) } else { is_outer(*at) });
        let key = |point: &Point| {
            (
                point.issued.cutoff,
                point.issued.time,
                point.round.and_then(|round| self.run.scorer.panel.events.get(round)),
            )
        };
        for (_, &(level, track)) in chosen.filter(|(_, own)| own.1.level != main.level || others.len() > 1) {
            let own = self.points(track);
            let value = |point| {
                own.binary_search_by_key(&key(point), key).map_or(f64::NAN, |at| own[at].issued.combined)
            };
            fan.push((level, points.iter().map(value).collect()));
        }
        fan
    }

    /// The columns are in the order in which `unpack` in `explorer.js` takes them.
    fn add_line(
        &mut self,
        (main, all): (&Track, &[Track]),
        points: &[Point],
        experts: &[usize],
        decimals: i32,
    ) -> Value {
        let (panel, places) =
            (&self.run.scorer.panel, points.iter().map(|point| self.place(point)).collect());
        let each = |of: &dyn Fn(&Point) -> f64| points.iter().map(of).collect::<Vec<_>>();
        let by_round =
            |of: &dyn Fn(usize) -> Option<f64>| each(&|point| point.round.and_then(of).unwrap_or(f64::NAN));
        let notes = &self.run.replay.notes;
        let number = panel.tracks.partition_point(|track| track.rounds.start < main.rounds.start);
        let own = notes[notes.partition_point(|note| note.track < number)..]
            .iter()
            .take_while(|note| note.track == number);
        let wild: foldhash::HashSet<_> = own.filter_map(|note| note.round).collect();
        let mut columns = vec![
            (0, places),
            (0, each(&|point| (point.issued.cutoff as f64).min(1e18))),
            (0, by_round(&|round| Some(f64::from(wild.contains(&round))))),
            (decimals, each(&|point| point.issued.outcome)),
            (decimals, each(&|point| point.issued.combined)),
            (decimals, by_round(&|round| self.weights(round).last().copied())),
        ];
        let (levels, bounds): (Vec<_>, Vec<_>) = self.fan((main, all), points).into_iter().unzip();
        // Distances from the forecast change less than the bounds do.
        let unit = 10f64.powi(decimals);
        let centres = each(&|point| {
            if point.issued.combined.is_nan() { 0.0 } else { (point.issued.combined * unit).round() / unit }
        });
        columns.extend(bounds.into_iter().map(|values| {
            (decimals, values.iter().zip(&centres).map(|(bound, centre)| bound - centre).collect())
        }));

        let named = || experts.iter().map(|&expert| expert as isize);
        let weighed: Vec<_> = named().chain((experts.len() < panel.experts.len()).then_some(REST)).collect();
        let weight = |round: usize, expert: isize| {
            let (_, weights) = self.weights(round).split_last()?;
            let rest =
                || weights.iter().sum::<f64>() - experts.iter().map(|&expert| weights[expert]).sum::<f64>();
            Some(weights.get(expert as usize).copied().unwrap_or_else(rest))
        };
        columns.extend(
            weighed.iter().map(|&expert| (WEIGHT_DECIMALS, by_round(&|round| weight(round, expert)))),
        );

        let places: Vec<_> = self.run.prepared.records.models().map(|own| *own.1).collect();
        let baselines = panel.experts.len() as isize..places.len() as isize;
        let [drawn, rivals]: [Vec<_>; 2] = [None, Some(REST)].map(|rest| {
            named().chain(baselines.clone()).chain(rest).filter(|_| self.richness.has_experts).collect()
        });
        let forecast = |round: usize, expert: isize| match expert {
            REST => {
                let awake = || panel.forecasts(round).filter(|forecast| !forecast.is_nan());
                Some(awake().sum::<f64>() / awake().count() as f64)
            }
            _ => panel.values[panel.row_number(round) * panel.stride..][..panel.stride]
                .get(places[expert as usize])
                .copied(),
        };
        columns.extend(drawn.iter().map(|&expert| (decimals, by_round(&|round| forecast(round, expert)))));
        let loss = main.level.map_or(self.run.prepared.settings.loss, Loss::Pinball);
        for &expert in &rivals {
            let of = |forecast: f64, round: usize| loss.of(forecast, panel.outcomes[round]);
            let mut excess = by_round(&|round| {
                Some(of(forecast(round, expert)?, round) - of(self.run.replay.combined[round], round))
            });
            let (mut total, mut largest) = (0.0, f64::MIN_POSITIVE);
            for own in excess.iter_mut().filter(|own| !own.is_nan()) {
                total += *own;
                (*own, largest) = (total, largest.max(total.abs()));
            }
            columns.push(((5.0 - largest.log10().floor()).min(100.0) as i32, excess));
        }
        self.lines.push(columns);
        json!({"horizon": main.horizon, "levels": levels, "weighed": weighed, "drawn": drawn, "rivals": rivals})
    }
}

/// The decimals that keep so many digits of a series' smaller values, and two fewer of its moves. Whole numbers below a
/// trillion stay exact.
fn decimals(points: &[Point], digits: i32) -> i32 {
    let values =
        || points.iter().step_by(points.len().div_ceil(256).max(1)).map(|point| point.issued.combined);
    let lower_quartile = |mut values: Vec<f64>| {
        values.retain(|value| *value > 0.0);
        values.sort_unstable_by(f64::total_cmp);
        values.get(values.len() / 4).copied()
    };
    let size = lower_quartile(values().map(f64::abs).collect()).unwrap_or(1.0);
    let step = lower_quartile(values().zip(values().skip(1)).map(|(a, b)| (a - b).abs()).collect());
    let decimals = digits
        - 1
        - size.min(1000.0 * step.unwrap_or(size)).max(size * 1e-7).log10().floor().max(-100.0) as i32;
    if size < 1e12 { decimals.max(0) } else { decimals }
}
