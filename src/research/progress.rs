//! Progress on standard error: a bar on a terminal, and a few plain lines in a log.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

const LINES_IN_LOG: u64 = 10;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn start(task: impl Into<String>, steps: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len} {elapsed}").expect("a valid template");
        let bar = ProgressBar::new(steps as u64).with_style(style).with_message(task.into());
        bar.enable_steady_tick(Duration::from_millis(500));
        Self(bar)
    }

    pub fn advance(&self, steps: usize) {
        let (before, total) = (self.0.position(), self.0.length().unwrap_or(1).max(1));
        self.0.inc(steps as u64);
        let has_passed_a_mark = self.0.position() * LINES_IN_LOG / total > before * LINES_IN_LOG / total;
        if self.0.is_hidden() && has_passed_a_mark && self.0.elapsed() > Duration::from_secs(2) {
            eprintln!("{}: {} of {total}, {} s", self.0.message(), self.0.position(), self.0.elapsed().as_secs());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
