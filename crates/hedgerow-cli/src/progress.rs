//! A progress bar on standard error, for work that takes a while.

use hedgerow::Monitor;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const QUIET_START: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub fn shown<T>(monitor: &Monitor, work: impl FnOnce() -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, finished) = channel::<()>();
        scope.spawn(move || {
            let (bar, mut pause) = (ProgressBar::new(0), QUIET_START);
            while finished.recv_timeout(std::mem::replace(&mut pause, REFRESH))
                == Err(RecvTimeoutError::Timeout)
            {
                let (status, done, total) = monitor.progress();
                let template = if total > 0 {
                    "{elapsed:>4} [{bar:30}] {percent:>3}% {wide_msg}"
                } else {
                    "{elapsed:>4} {wide_msg}"
                };
                bar.set_style(
                    ProgressStyle::with_template(template)
                        .unwrap_or_else(|_| ProgressStyle::default_bar())
                        .progress_chars("=> "),
                );
                bar.update(|state| {
                    state.set_len(total);
                    state.set_pos(done);
                });
                bar.set_message(status);
            }
            bar.finish_and_clear();
        });
        work()
    })
}
