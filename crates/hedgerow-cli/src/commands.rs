//! Each command: its arguments, and the job that it calls.

use crate::{Answer, Arguments};
use clap::CommandFactory;
use hedgerow::Monitor;
use hedgerow::combine::Ledger;
use hedgerow_jobs::{Common, Error, Input, Result, Summary, combine, inspect};
use std::path::PathBuf;

pub const EXAMPLES: &str = "\
Examples:
  hedgerow combine forecasts.csv -o combined.csv
  hedgerow solve game.csv
  hedgerow dimension intervals:64
  hedgerow simulate --list

Exit status: 0 done; 1 bad input or failure; 2 bad usage; 3 stopped at a limit, with valid bounds.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Combine competing forecasts, each row from earlier rows only
    #[command(after_help = "\
Examples:
  hedgerow combine forecasts.csv -o combined.csv --report report.html
  hedgerow combine sales.parquet --target units --by store,item --horizon 7
  hedgerow combine cross_validation.csv future.csv --pool -o combined.csv
  hedgerow combine today.csv --outcomes actuals.csv --state daily.state -o combined.csv")]
    Combine {
        /// CSV, TSV, Parquet or Excel files, or a forecast hub's folder; - for standard input
        #[arg(value_name = "TABLE", required_unless_present_all = ["state", "outcomes"])]
        tables: Vec<PathBuf>,
        #[command(flatten)]
        options: Box<combine::Options>,
    },
    /// Show the weights, scores and waiting rounds in a state file
    #[command(after_help = "Examples:\n  hedgerow inspect daily.state --series north")]
    Inspect {
        /// A file that --state wrote
        file: PathBuf,
        /// Show only this series
        #[arg(long, value_name = "NAME")]
        series: Option<String>,
        /// Print one JSON object in place of the summary
        #[arg(long)]
        json: bool,
    },
    /// Print a script that completes commands and options in a shell
    #[command(
        after_help = "Examples:\n  hedgerow completions bash > ~/.local/share/bash-completion/completions/hedgerow"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn answer(summary: &impl Summary, json: bool) -> Result<Answer> {
    let text = match json {
        true => serde_json::to_string(summary).map_err(|error| Error::Input(error.to_string()))? + "\n",
        false => summary.to_string(),
    };
    Ok(Answer {
        text,
        warnings: summary.warnings().to_vec(),
        to_stderr: false,
        status: if summary.stopped_early() { 3 } else { 0 },
    })
}

/// Runs a job under the common options. `outputs` are its other files.
fn job<S: Summary + Send>(
    common: &Common,
    outputs: &[&Option<PathBuf>],
    monitor: &Monitor,
    work: impl FnOnce() -> Result<S> + Send,
) -> Result<Answer> {
    let is_stdout =
        |path: &&Option<PathBuf>| path.as_ref().is_some_and(|path| path == "-" || path == "/dev/stdout");
    let to_stderr = outputs.iter().chain([&&common.report]).any(is_stdout);
    Ok(Answer { to_stderr, ..answer(&common.within_limits(monitor, work)?, common.json)? })
}

impl Command {
    pub fn run(self, monitor: &Monitor) -> Result<Answer> {
        match self {
            Self::Combine { tables, options } => {
                job(&options.common, &[&options.output, &options.weights], monitor, || {
                    let inputs: Vec<_> = tables.into_iter().map(Input::Path).collect();
                    Ok(combine::run(&inputs, None, (*options).clone(), monitor, |combined| {
                        combined.summary(monitor)
                    })?
                    .1)
                })
            }
            Self::Inspect { file, series, json } => {
                let ledger = hedgerow::store::load(&file, Ledger::from_bytes)?;
                answer(&inspect::Inspection::of(&ledger, series.as_deref())?, json)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "hedgerow", &mut script);
                Ok(Answer { text: String::from_utf8_lossy(&script).into_owned(), ..Answer::default() })
            }
        }
    }
}
