//! The `hedgerow` command, as a function, so that the Python package can install it too.

mod commands;
mod progress;

use clap::Parser;
use commands::{Answer, Arguments};
use hedgerow::Monitor;
use hedgerow_jobs::Error;
use std::io::Write;
use std::sync::Arc;

/// Runs the command line, and returns the exit status.
pub fn main(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(error) => {
            let _ = error.print();
            return error.exit_code() as u8;
        }
    };
    let monitor = Arc::new(Monitor::default());
    let stopper = monitor.clone();
    // A job that is blocked on its input cannot stop by itself, so a second Ctrl-C ends it.
    let mut presses = 0;
    let _ = ctrlc::set_handler(move || {
        presses += 1;
        if presses > 1 { std::process::exit(130) } else { stopper.stop() }
    });
    // A library's panic on a damaged file is caught and reported as that.
    std::panic::set_hook(Box::new(|_| {}));
    let run = std::panic::AssertUnwindSafe(|| progress::shown(&monitor, || command.run(&monitor)));
    let answer = std::panic::catch_unwind(run).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(Error::Input(format!(
            "a fault in hedgerow itself ({}); please report it",
            cause.unwrap_or("unknown")
        )))
    });
    match answer.and_then(print) {
        Ok(status) => status,
        Err(Error::ClosedPipe) => 0,
        Err(error) => {
            let message = hedgerow_jobs::spelling::for_command(&error.to_string());
            let _ = writeln!(std::io::stderr(), "error: {}", hedgerow_jobs::text::inert(&message));
            if matches!(error, Error::Usage(_)) { 2 } else { 1 }
        }
    }
}

fn print(answer: Answer) -> hedgerow_jobs::Result<u8> {
    for warning in &answer.warnings {
        let _ = writeln!(std::io::stderr(), "warning: {}", hedgerow_jobs::text::inert(warning));
    }
    let mut out: Box<dyn Write> =
        if answer.to_stderr { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) };
    out.write_all(answer.text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|error| Error::file("standard output", &error))?;
    Ok(answer.status)
}
