//! `hedgerow combine`: from tables of forecasts to one combined forecast for each row.

mod layout;
mod options;
mod prepared;
mod result;
mod resume;
mod schema;
mod timing;

pub use options::{LearningOptions, Options, ScoreKey};
pub use result::output::Columns;
pub use result::scorer::Scorer;
pub use result::summary::Summary;
pub(crate) use resume::note_retired;

use crate::error::misuse;
use crate::job::{StateFile, unsaved};
use crate::report::Report;
use crate::table::{Filled, Output};
use crate::text::{counted, inert};
use crate::{Input, Result};
use hedgerow::combine::part::{Evidence, replay_part};
use hedgerow::combine::state::CombinerState;
use hedgerow::combine::{Replay, Request, replay};
use hedgerow::score::Junk;
use hedgerow::{Clock, Monitor, Settings};
use options::Purpose;
use prepared::Prepared;
use result::output::View;
use result::scorer::{self, Cards};
use result::{report, score_table, warnings::warnings};
use resume::StateChange;
use std::borrow::Cow;
use std::sync::OnceLock;

/// A finished run. Scores, and weights that were not written, are worked out when they are asked for.
pub struct Combined {
    options: Options,
    prepared: Prepared,
    replay: Replay,
    change: Option<StateChange>,
    from_files: bool,
    /// As this run left it.
    state: Option<CombinerState>,
    /// The combined forecasts to score, if those are not all of them.
    scored: Option<Vec<f64>>,
    /// For the output and the weights, what their files have of rows that this run leaves empty.
    earlier: [Filled; 2],
    junk: OnceLock<Junk>,
    /// For a summary in words, and for a full one.
    cards: [OnceLock<Cards>; 2],
}

/// Combines the forecasts in `inputs`, and writes the files that the options name.
/// `outcomes` takes the place of `--outcomes`. `review` sees the result before any file is changed, and may fail.
pub fn run<T: Send>(
    inputs: &[Input],
    outcomes: Option<Input>,
    options: Options,
    monitor: &Monitor,
    review: impl FnOnce(&Combined) -> Result<T> + Send,
) -> Result<(Combined, T)> {
    let outcomes = outcomes.or_else(|| options.outcomes.clone().map(Input::Path));
    let files = [
        ("--output", &options.output),
        ("--weights", &options.weights),
        ("--scores", &options.scores),
        ("--state", &options.state),
    ];
    options.common.check_files(inputs.iter().chain(&outcomes).filter_map(Input::path), &files)?;
    let (file, saved) = options
        .state
        .as_deref()
        .map(|path| {
            StateFile::open(path, monitor, |state| CombinerState::read(state, &options.learning.custom()))
        })
        .transpose()?
        .unzip();
    let continued = matches!(saved, Some(Some(_)));
    let state =
        saved.map(|saved| saved.map_or_else(|| CombinerState::new(Settings::default()), Ok)).transpose()?;
    let mut combined = Combined::of(inputs, outcomes, options, (state, continued), monitor)?;
    combined.keep_earlier_results(monitor)?;
    let options = &combined.options;
    scorer::check_oracles(&combined.prepared.settings, &combined.prepared.panel(), &options.oracle)?;
    // A run that changes nothing leaves the file alone, so that the one before it can still be undone.
    let is_rerun = combined.change.as_ref().is_some_and(|change| change.rerun);
    let changed = combined.state.as_ref().filter(|state| !continued || is_rerun || state.is_changed());
    let save =
        || file.as_ref().zip(changed).map(|(file, state)| file.draft(|out| state.write(out))).transpose();
    // Each has stretches that run on one thread, which the others fill.
    let (draft, (outputs, reviewed)) = match combined.replay.combined.len() > 10_000 {
        true => rayon::join(save, || rayon::join(|| combined.write(monitor), || review(&combined))),
        false => (save(), (combined.write(monitor), review(&combined))),
    };
    let (outputs, reviewed) = (outputs.map_err(unsaved(file.is_some()))?, reviewed?);
    options.common.finish_with(outputs, || combined.report(monitor), draft?)?;
    match combined.change.as_ref().and_then(|change| change.failure.clone()) {
        Some(failure) => Err(crate::Error::Input(failure)),
        None => Ok((combined, reviewed)),
    }
}

/// What a run over `inputs` learns, as a state for [`predict`]. No file is written.
pub fn learn(
    inputs: &[Input],
    outcomes: Option<Input>,
    mut options: Options,
    monitor: &Monitor,
) -> Result<CombinerState> {
    (options.columns.given.purpose, options.allow_jump) = (Purpose::Learn, true);
    let state = Some(CombinerState::new(Settings::default())?);
    Ok(Combined::of(inputs, outcomes, options, (state, false), monitor)?.state.expect("it was given one"))
}

/// Forecasts later rows with what a state has learned. Their own outcomes are scored, and not learned from.
pub fn predict(
    inputs: &[Input],
    state: CombinerState,
    mut options: Options,
    monitor: &Monitor,
) -> Result<Combined> {
    (options.columns.given.purpose, options.allow_jump) = (Purpose::Predict, true);
    let combined = Combined::of(inputs, None, options, (Some(state), true), monitor);
    Ok(Combined { change: None, ..combined.map_err(resume::future::with_its_remedy)? })
}

/// One pass over a part of a table, with whole series. It takes the whole table's evidence from the passes before, and
/// gives its own, with what its times mean. Only the forecasts of the result hold, and only from pass 2 on.
pub fn run_part(
    input: Input,
    mut options: Options,
    models: Vec<String>,
    (pass, told): (u8, &[Evidence]),
    monitor: &Monitor,
) -> Result<(Combined, Vec<Evidence>, Option<Clock>)> {
    options.take_lead();
    options.columns.given.models = models;
    let prepared = Prepared::new(&[input], None, &options, None, false, monitor)?;
    let ((replay, evidence), clock) =
        (replay_part(&prepared.settings, &prepared.panel(), pass, told)?, prepared.records.times.clock);
    Ok((Combined::new(options, prepared, replay), evidence, clock))
}

impl Combined {
    /// Reads and combines, and writes nothing. The state, if there is one, is `continued` if it has been through a run.
    fn of(
        inputs: &[Input],
        outcomes: Option<Input>,
        mut options: Options,
        (mut state, continued): (Option<CombinerState>, bool),
        monitor: &Monitor,
    ) -> Result<Self> {
        options.take_lead();
        if let Some(state) = state.as_ref().filter(|_| continued) {
            resume::recall(&mut options, state)?;
        }
        // With a state, outcomes may come on their own.
        options.columns.given.only_outcomes = inputs.is_empty() && continued;
        let (inputs, outcomes) = if inputs.is_empty() && continued {
            (outcomes.as_slice(), None)
        } else {
            (inputs, outcomes.clone())
        };
        let mut prepared = Prepared::new(inputs, outcomes, &options, state.as_ref(), continued, monitor)?;

        if let Some(state) = state.as_ref().filter(|_| options.columns.given.purpose == Purpose::Predict) {
            resume::future::hide_outcomes(&mut prepared, state)?;
        }

        monitor.begin("combining", prepared.records.count as u64);
        // A state moves on, so its weights cannot be worked out later.
        let from_files = inputs.iter().all(|input| input.path().is_some());
        let weights = match options.columns.given.purpose {
            Purpose::Run => {
                options.weights.is_some()
                    || state.is_some() && (options.common.report.is_some() || !from_files)
            }
            purpose => purpose == Purpose::Predict,
        };
        let request = Request { weights, monitor: Some(monitor), ..Request::default() };
        let (replay, change) = match &mut state {
            Some(state) => resume::advance(state, continued, &mut prepared, &options, request)
                .map(|(replay, change)| (replay, Some(change)))?,
            None => (replay(&prepared.settings, &prepared.panel(), request)?, None),
        };
        let mut combined = Combined { change, state, from_files, ..Combined::new(options, prepared, replay) };
        // A row that only brings its outcome gets its old forecast back, but has no experts to compare that with.
        if combined.change.as_ref().is_some_and(|change| change.repeated > 0) {
            let (panel, forecasts) = (combined.prepared.panel(), combined.replay.combined.iter().enumerate());
            combined.scored = Some(
                forecasts
                    .map(|(round, &own)| if panel.forecasts(round).all(f64::is_nan) { f64::NAN } else { own })
                    .collect(),
            );
        }
        Ok(combined)
    }

    /// The state as this run left it, if it had one.
    pub fn state(&self) -> Option<&CombinerState> {
        self.state.as_ref()
    }

    fn new(options: Options, prepared: Prepared, replay: Replay) -> Self {
        let (change, state, scored, earlier, junk, cards) = Default::default();
        Self { options, prepared, replay, change, from_files: false, state, scored, earlier, junk, cards }
    }

    /// A state knows less of old rounds than the runs that wrote the files did. A run that forecasts nothing then leaves
    /// those alone, and any other takes over what it lacks.
    fn keep_earlier_results(&mut self, monitor: &Monitor) -> Result<()> {
        let Some(change) = &self.change else { return Ok(()) };
        let (options, mut warnings) = (&mut self.options, Vec::new());
        if change.issued + change.corrected == 0 {
            let blank =
                self.scored.as_ref().unwrap_or(&self.replay.combined).iter().all(|value| value.is_nan());
            for (path, emptier) in
                [(&mut options.output, change.too_old > 0 || blank), (&mut options.weights, true)]
            {
                warnings.extend(path.take_if(|path| emptier && path.is_file()).map(|path| {
                    let name = inert(&path.to_string_lossy());
                    format!("{name} was left as it is, since this run has no new rounds and would have gaps; delete it to have it written")
                }));
            }
        }
        if change.repeated + change.too_old > 0 {
            let (options, view) = (&self.options, self.view());
            let mut earlier = <[Filled; 2]>::default();
            if let Some(path) = options.output.as_ref().filter(|_| change.too_old > 0) {
                earlier[0] = view.earlier_forecasts(&self.replay, options.keep, path, monitor)?;
                warnings.extend(earlier[0].is_empty().then(|| {
                    let rows = counted(change.too_old, "row");
                    format!("the output is empty for {rows} from before the window; write to the file that has them, or raise --window")
                }));
            }
            if let Some(path) = &options.weights {
                earlier[1] = view.earlier_weights(&self.replay, path, monitor)?;
            }
            self.earlier = earlier;
        }
        self.prepared.rounds.warnings.extend(warnings);
        Ok(())
    }

    fn view(&self) -> View<'_> {
        View { latest: self.options.latest, ..View::new(&self.prepared) }
    }

    fn write(&self, monitor: &Monitor) -> Result<Vec<Output>> {
        let (options, view) = (&self.options, std::cell::LazyCell::new(|| self.view()));
        let forecasts = options.output.iter().map(|path| {
            view.forecasts(&self.replay, options.keep).with(&self.earlier[0]).write(path, monitor)
        });
        let weights = options
            .weights
            .iter()
            .map(|path| view.weights(&self.replay).with(&self.earlier[1]).write(path, monitor));
        let scores = options.scores.iter().map(|path| {
            let rows = score_table::score_rows(&self.scorer(), &options.scores_by, monitor)?;
            score_table::sheet(&rows, &self.prepared).write(path, monitor)
        });
        forecasts.chain(weights).chain(scores).collect()
    }

    fn scorer(&self) -> Scorer<'_> {
        let (Prepared { settings, records, .. }, options) = (&self.prepared, &self.options);
        let (panel, combined) =
            (self.prepared.scored_panel(), self.scored.as_ref().unwrap_or(&self.replay.combined));
        // A classifier may well be sure and right, or sure and wrong.
        let junk = cached(&self.junk, || {
            if settings.classes { Junk::default() } else { Junk::find(&panel, combined, settings.loss) }
        });
        Scorer {
            bounds: &self.replay.bounds,
            baselines: &records.baselines,
            has_chosen_baseline: records.has_chosen_baseline,
            season: options.season.unwrap_or(1) as usize,
            oracles: &options.oracle,
            switches: options.switches,
            ..Scorer::new(settings, panel, combined, junk)
        }
    }

    fn cards(&self, full: bool, monitor: &Monitor) -> Result<&Cards> {
        let (scorer, own) = (self.scorer(), &self.cards[usize::from(full)]);
        if let Some(cards) = self.cards[1].get().or(own.get()) {
            return Ok(cards);
        }
        let cards = scorer.compare(scorer.wanted(full), monitor)?;
        Ok(own.get_or_init(|| cards))
    }

    /// Scores the run. Only a `full` summary has the best convex mix of each track, which its text does not show.
    pub fn summary(&self, full: bool, monitor: &Monitor) -> Result<Summary> {
        let (cards, warnings) = (self.cards(full, monitor)?, self.warnings(monitor)?);
        Ok(Summary::new(
            (&self.prepared, &self.replay),
            (&self.scorer(), cards),
            self.change.clone(),
            warnings,
        ))
    }

    /// The warnings of the summary.
    pub fn warnings(&self, monitor: &Monitor) -> Result<Vec<String>> {
        warnings(&self.prepared, &self.scorer(), self.change.is_some(), monitor)
    }

    /// The table of scores.
    pub fn scores(&self, by: &[ScoreKey], monitor: &Monitor) -> Result<Columns> {
        let rows = score_table::score_rows(&self.scorer(), by, monitor)?;
        let sources = rows.iter().map(|row| row.source(&self.prepared) as usize);
        Ok(Columns::from_rows(&score_table::sheet(&rows, &self.prepared), &self.prepared, true, sources))
    }

    /// The output table.
    pub fn forecasts(&self) -> Columns {
        Columns::of(&self.view().forecasts(&self.replay, false), &self.prepared, self.from_files)
    }

    /// Whether the output has a row for each row of the input, as opposed to one for each round of a long table.
    pub fn is_wide(&self) -> bool {
        self.prepared.is_wide() && !self.options.latest
    }

    /// The output's columns that hold combined forecasts. The first is the point forecast, or the nearest to it.
    pub fn result_names(&self) -> Vec<String> {
        self.prepared.result_names()
    }

    fn weighted(&self, monitor: &Monitor) -> Result<Cow<'_, Replay>> {
        if !self.replay.weights.is_empty() || self.change.is_some() {
            return Ok(Cow::Borrowed(&self.replay));
        }
        let request = Request { weights: true, monitor: Some(monitor), ..Request::default() };
        Ok(Cow::Owned(replay(&self.prepared.settings, &self.prepared.panel(), request)?))
    }

    /// The table of weights.
    pub fn weights(&self, monitor: &Monitor) -> Result<Columns> {
        if self.change.is_some() && self.replay.weights.is_empty() {
            misuse!("the state has moved on, so this run's weights are gone; ask for them with --weights");
        }
        Ok(Columns::of(&self.view().weights(&*self.weighted(monitor)?), &self.prepared, self.from_files))
    }

    /// The figures.
    pub fn report(&self, monitor: &Monitor) -> Result<Report> {
        let (replay, summary) = (self.weighted(monitor)?, self.summary(false, monitor)?);
        let run = report::Run {
            prepared: &self.prepared,
            replay: &replay,
            scorer: self.scorer(),
            state: self.state.as_ref(),
            options: &self.options,
        };
        report::report(&run, self.cards(false, monitor)?, &summary, monitor)
    }
}

/// Works a value out before it takes the cell. A thread that waits in a pool may be handed a task that wants it too.
fn cached<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}
