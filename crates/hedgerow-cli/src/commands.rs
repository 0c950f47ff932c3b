//! Each command: its arguments, and the job that it calls.

use clap::CommandFactory;
use hedgerow::Monitor;
use hedgerow_jobs::concept::{ClassOptions, NAMED_CLASSES, NamedClass, dimension, learn, verify};
use hedgerow_jobs::{
    Common, Error, Input, Result, Summary, amend, combine, hedge, inspect, rank, simulate, solve,
};
use std::path::PathBuf;

/// Learning from expert advice, with proven guarantees.
#[derive(clap::Parser)]
#[command(name = "hedgerow", bin_name = "hedgerow", version, max_term_width = 110, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

/// What a command prints, and how it ends.
#[derive(Default)]
pub(crate) struct Answer {
    pub text: String,
    pub warnings: Vec<String>,
    /// Standard output is taken by a table.
    pub to_stderr: bool,
    pub status: u8,
}

pub const EXAMPLES: &str = "\
Examples:
  hedgerow combine forecasts.csv -o combined.csv
  hedgerow solve game.csv
  hedgerow dimension intervals:64
  hedgerow simulate --list

Exit status: 0 done; 1 bad input or failure; 2 bad usage; 3 stopped at a limit, with valid bounds.";

fn class_help() -> String {
    format!("A 0/1 table with a row for each hypothesis; or {NAMED_CLASSES}")
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Combine competing forecasts, each row from earlier rows only
    #[command(after_help = "\
Examples:
  hedgerow combine forecasts.csv -o combined.csv --report report.html
  hedgerow combine sales.parquet --target units --by store,item --horizon 7
  hedgerow combine cross_validation.csv future.csv -o combined.csv
  hedgerow combine today.csv --outcomes actuals.csv --state daily.state -o combined.csv")]
    Combine {
        /// CSV, TSV, Parquet or Excel files, or a forecast hub's folder; - for standard input
        #[arg(value_name = "TABLE", required_unless_present_all = ["state", "outcomes"])]
        tables: Vec<PathBuf>,
        #[command(flatten)]
        options: Box<combine::Options>,
    },
    /// Split a stake among actions, from a table of their losses
    #[command(after_help = "\
Examples:
  hedgerow hedge losses.csv --weights allocation.csv
  hedgerow hedge clicks.csv --gains --range 0,500 --tuning anytime
  hedgerow hedge today.csv --state routing.state --sample --seed 7")]
    Hedge {
        /// A row for each round and a column for each action; - for standard input
        losses: PathBuf,
        #[command(flatten)]
        options: hedge::Options,
    },
    /// Solve a zero-sum game, with strategies that prove the answer
    #[command(after_help = "\
Examples:
  hedgerow solve win_rates.csv
  hedgerow solve patrols.mtx --tolerance 1e-6 --time-limit 60
  hedgerow solve costs.nfg --minimize --method hedge")]
    Solve {
        /// CSV, Excel, Parquet, .npy, Matrix Market or Gambit .nfg; - for standard input
        game: PathBuf,
        #[command(flatten)]
        options: solve::Options,
    },
    /// Rank agents by their battles or their scores, with intervals
    #[command(after_help = "\
Examples:
  hedgerow rank battles.csv -o ranking.csv --report ranking.html
  hedgerow rank matches.csv --sides host,guest --winner goals_for,goals_against
  hedgerow rank errors.csv --agent model --task dataset --score rmse --minimize")]
    Rank {
        /// A log of battles, a matrix of win rates or counts, or agents' scores on tasks; - for standard input
        table: PathBuf,
        #[command(flatten)]
        options: rank::Options,
    },
    /// Find the Littlestone and VC dimensions of a class, exactly
    #[command(after_help = "\
Examples:
  hedgerow dimension class.csv --certificate proof.json
  hedgerow dimension thresholds:2^60
  hedgerow dimension friends.edges --graph --only vc --time-limit 10")]
    Dimension {
        #[arg(help = class_help())]
        class: PathBuf,
        #[command(flatten)]
        options: dimension::Options,
    },
    /// Check a certificate of a dimension, with no search
    #[command(after_help = "Examples:\n  hedgerow verify class.csv proof.json")]
    Verify {
        #[arg(help = class_help())]
        class: PathBuf,
        /// A file that dimension --certificate wrote
        certificate: PathBuf,
        /// Print one JSON object in place of the summary
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        options: ClassOptions,
    },
    /// Predict a stream of labels, with mistakes beside their bound
    #[command(after_help = "\
Examples:
  hedgerow learn class.csv stream.csv
  hedgerow learn intervals:100 noisy.csv --learner agnostic -o predictions.csv
  hedgerow learn advice.csv --trace")]
    Learn {
        #[arg(help = class_help())]
        class: PathBuf,
        /// A table with the columns point and label. Without it, CLASS has a row for each round: its label, and each expert's 0 or 1
        stream: Option<PathBuf>,
        #[command(flatten)]
        options: learn::Options,
    },
    /// Play a learner against an adversary, with regret beside its bounds
    #[command(after_help = "\
Examples:
  hedgerow simulate --list
  hedgerow simulate --learner leader --adversary spiteful --experts 4
  hedgerow simulate --learner soa --adversary tree --class intervals:64")]
    Simulate {
        #[command(flatten)]
        options: simulate::Options,
    },
    /// Show how a state is doing: scores, coverage, weights, and what has gone quiet
    #[command(after_help = "\
Examples:
  hedgerow inspect daily.state --report state.html
  hedgerow inspect daily.state --series north")]
    Inspect {
        /// A file that --state wrote
        file: PathBuf,
        /// Show only this series' learners
        #[arg(long, value_name = "NAME")]
        series: Option<String>,
        /// Print one JSON object in place of the summary
        #[arg(long)]
        json: bool,
        /// Write a page of interactive plots that works offline
        #[arg(long, value_name = "FILE.html")]
        report: Option<PathBuf>,
    },
    /// Put a state back as it was before its latest run
    #[command(after_help = "Examples:\n  hedgerow undo daily.state")]
    Undo {
        /// A file that --state wrote
        state: PathBuf,
        /// Print one JSON object in place of the summary
        #[arg(long)]
        json: bool,
    },
    /// Drop series, actions or arms from a state
    #[command(after_help = "\
Examples:
  hedgerow retire daily.state north 'store 7 / item 12'
  hedgerow retire daily.state --all-quiet")]
    Retire {
        /// A file that --state wrote
        state: PathBuf,
        /// The series, actions or arms, as inspect names them
        series: Vec<String>,
        /// Also every series that inspect lists as quiet
        #[arg(long)]
        all_quiet: bool,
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
                job(&options.common, &[&options.output, &options.weights, &options.scores], monitor, || {
                    let inputs: Vec<_> = tables.into_iter().map(Input::Path).collect();
                    Ok(combine::run(&inputs, None, (*options).clone(), monitor, |combined| {
                        combined.summary(options.common.json, monitor)
                    })?
                    .1)
                })
            }
            Self::Hedge { losses, options } => job(&options.common, &[&options.weights], monitor, || {
                hedge::run(&Input::Path(losses), &options, options.common.report.is_some(), monitor)
            }),
            Self::Solve { game, options } => {
                job(&options.common, &[], monitor, || solve::run(&Input::Path(game), &options, monitor))
            }
            Self::Rank { table, options } => job(&options.common, &[&options.output], monitor, || {
                rank::run(&Input::Path(table), &options, monitor)
            }),
            Self::Dimension { class, options } => {
                job(&options.common, &[&options.certificate], monitor, || {
                    dimension::run(&Input::Path(class), &options, monitor)
                })
            }
            Self::Verify { class, certificate, json, options } => answer(
                &verify::check(NamedClass::read(&Input::Path(class), &options)?, &certificate, &options)?,
                json,
            ),
            Self::Learn { class, stream, options } => {
                job(&options.common, &[&options.output], monitor, || {
                    learn::run(&Input::Path(class), stream.map(Input::Path).as_ref(), &options, monitor)
                })
            }
            Self::Simulate { options } if options.list => {
                answer(&simulate::Pairings::default(), options.common.json)
            }
            Self::Simulate { options } => {
                job(&options.common, &[], monitor, || simulate::run(&options, None, monitor))
            }
            Self::Inspect { file, series, json, report } => {
                let common = Common { json, report, ..Common::default() };
                job(&common, &[], monitor, || inspect::run(&file, series, &common))
            }
            Self::Undo { state, json } => answer(&amend::undo(&state, monitor)?, json),
            Self::Retire { state, series, all_quiet, json } => {
                answer(&amend::retire(&state, &series, all_quiet, monitor)?, json)
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "hedgerow", &mut script);
                Ok(Answer { text: String::from_utf8_lossy(&script).into_owned(), ..Answer::default() })
            }
        }
    }
}
