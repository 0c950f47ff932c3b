//! What all jobs share: common options, and the order in which files take their names.

use crate::error::misuse;
use crate::report::Report;
use crate::table::{Output, check_outputs};
use crate::{Error, Result};
use hedgerow::Monitor;
use hedgerow::store::{self, Draft, Lock, Sections};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// Options that mean the same wherever they apply.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "General")]
pub struct Common {
    /// Print one JSON object in place of the summary
    #[arg(long)]
    pub json: bool,
    /// Write a page of interactive plots that works offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The seed of anything random
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Stop after this long, with the best bounds so far where there are any
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    pub time_limit: Option<f64>,
}

impl Common {
    /// Starts the time limit.
    pub fn limit_time(&self, monitor: &Monitor) -> Result<()> {
        match self.time_limit {
            Some(seconds) if seconds.is_nan() || seconds < 0.0 => {
                misuse!("--time-limit must be a number of seconds, not {seconds}")
            }
            Some(seconds) => {
                monitor.limit_time(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
            }
            None => {}
        }
        Ok(())
    }

    /// Runs `work` under the time limit, on the threads asked for.
    pub fn within_limits<T: Send>(
        &self,
        monitor: &Monitor,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        self.limit_time(monitor)?;
        // A forked process, as Python's multiprocessing makes, has none of its parent's threads.
        static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
        match self.threads {
            None if *FIRST_PROCESS.get_or_init(std::process::id) == std::process::id() => work(),
            threads => pool(
                threads
                    .map_or_else(|| std::thread::available_parallelism().map_or(1, Into::into), Into::into),
            )?
            .install(work),
        }
    }

    /// Refuses outputs, the report among them, that would replace an input or each other.
    pub(crate) fn check_files<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a Path>,
        outputs: &[(&str, &Option<PathBuf>)],
    ) -> Result<()> {
        let report = [("--report", &self.report)];
        let outputs: Vec<_> =
            outputs.iter().chain(&report).map(|(option, path)| (*option, path.as_deref())).collect();
        match outputs.iter().find(|(_, path)| path.is_some_and(|path| path == "-")) {
            Some(("--state", _)) => misuse!("--state needs a file, not -"),
            Some((option, _)) if self.json => {
                misuse!("--json and {option} - both want standard output; give {option} a file")
            }
            _ => check_outputs(inputs, &outputs),
        }
    }

    /// Adds the report, if one is wanted, to `outputs`, and gives them all their names.
    pub(crate) fn finish(&self, outputs: Vec<Output>, report: impl FnOnce() -> Result<Report>) -> Result<()> {
        self.finish_with(outputs, report, None)
    }

    /// The same with a state, which comes last, so that a run that dies before the end can simply be repeated.
    pub(crate) fn finish_with(
        &self,
        mut outputs: Vec<Output>,
        report: impl FnOnce() -> Result<Report>,
        state: Option<Draft>,
    ) -> Result<()> {
        if let Some(path) = &self.report {
            let page = report()?.to_html();
            outputs.push(
                Output::write(path, |out| out.write_all(page.as_bytes()))
                    .map_err(unsaved(state.is_some()))?,
            );
        }
        outputs.into_iter().try_for_each(|output| output.commit(state.is_some()))?;
        Ok(state.map_or(Ok(()), |draft| draft.commit(true))?)
    }
}

pub(crate) fn parse_range(text: &str) -> std::result::Result<(f64, f64), &'static str> {
    let ends =
        text.split_once(',').and_then(|(low, high)| low.trim().parse().ok().zip(high.trim().parse().ok()));
    ends.ok_or("it needs two numbers, as in -1,1")
}

/// A thread pool, which is kept for the next call that wants the same size.
fn pool(threads: usize) -> Result<Arc<rayon::ThreadPool>> {
    static LATEST: Mutex<Option<(u32, Arc<rayon::ThreadPool>)>> = Mutex::new(None);
    let mut latest = LATEST.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    // A parent's pool cannot even be shut down from here.
    std::mem::forget(latest.take_if(|(process, _)| *process != std::process::id()));
    if let Some((_, pool)) = latest.as_ref().filter(|(_, pool)| pool.current_num_threads() == threads) {
        return Ok(pool.clone());
    }
    match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => Ok(latest.insert((std::process::id(), Arc::new(pool))).1.clone()),
        Err(error) => misuse!("cannot start {threads} threads ({error}); lower --threads"),
    }
}

/// A state file whose lock is held.
pub(crate) struct StateFile {
    lock: Lock,
}

impl StateFile {
    /// Takes the lock, and then reads the state if there is one.
    pub fn open<T>(
        path: &Path,
        monitor: &Monitor,
        parse: impl FnOnce(Sections) -> hedgerow::Result<T>,
    ) -> Result<(Self, Option<T>)> {
        let lock = Lock::acquire(path, monitor)?;
        monitor.begin("reading the state", 0);
        let exists = path.try_exists().map_err(|error| crate::Error::file(path.display(), &error))?;
        Ok((Self { lock }, exists.then(|| store::load(path, parse)).transpose()?))
    }

    pub fn draft(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Draft> {
        Ok(self.lock.draft(write)?)
    }

    pub fn replace(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        Ok(self.draft(write)?.commit(true)?)
    }

    pub fn remove(&self) -> Result<()> {
        Ok(self.lock.remove()?)
    }
}

/// A reader that leaves early is no failure, unless that keeps a state from being saved.
pub(crate) fn unsaved(has_state: bool) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::ClosedPipe if has_state => Error::Input(
            "the output pipe was closed, so the state was not saved; write to a file, or read all of it"
                .into(),
        ),
        other => other,
    }
}

/// What a job has to say.
pub trait Summary: serde::Serialize + std::fmt::Display {
    /// Things to know that are not part of the answer.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// Whether the job stopped at a limit, with valid bounds.
    fn stopped_early(&self) -> bool {
        false
    }
}
