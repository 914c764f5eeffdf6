//! How notices and progress appear on standard error.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::reporting::{Audience, Notice, Progress, Task};

/// Where there is no terminal to draw a bar on.
const LINES_IN_PLACE_OF_BAR: u64 = 10;

/// Whoever has run a command.
pub struct CommandUser;

/// It takes nothing about the console's jobs, whose notes may quote a transcript.
pub struct ServerLog;

impl Audience for CommandUser {
    fn tell(&self, notice: Notice) {
        match notice {
            Notice::Note(text) => eprintln!("note: {text}"),
            Notice::Warning(text) => eprintln!("warning: {text}"),
            Notice::Status(text) => eprintln!("{text}"),
        }
    }

    fn follow(&self, task: Task) -> Progress {
        match task {
            Task::Work { name, steps } => work_bar(name, steps as u64),
            Task::Download { bytes } => download_bar(bytes),
        }
    }
}

impl Audience for ServerLog {
    fn tell(&self, notice: Notice) {
        if let Notice::Status(text) = notice {
            tracing::info!("{text}");
        }
    }

    fn follow(&self, task: Task) -> Progress {
        match task {
            Task::Work { .. } => Progress::unseen(),
            Task::Download { bytes } => download_bar(bytes),
        }
    }
}

/// It is drawn only on a terminal, and cleared when it is dropped.
fn bar(length: u64, template: &str) -> ProgressBar {
    ProgressBar::new(length).with_style(ProgressStyle::with_template(template).expect("a valid template"))
}

fn download_bar(length: u64) -> Progress {
    let bar = bar(length, "{bar:40} {bytes} of {total_bytes}, {eta} left");
    Progress::shown_by(move |bytes| bar.inc(bytes as u64))
}

fn work_bar(name: String, total: u64) -> Progress {
    let bar = bar(total, "{msg} {bar:30} {pos}/{len} {elapsed}").with_message(name);
    bar.enable_steady_tick(Duration::from_millis(500));
    Progress::shown_by(move |steps| {
        let lines_due = || bar.position() * LINES_IN_PLACE_OF_BAR / total.max(1);
        let before = lines_due();
        bar.inc(steps as u64);
        if bar.is_hidden() && lines_due() > before && bar.elapsed() > Duration::from_secs(2) {
            eprintln!("{}: {} of {total}, {} s", bar.message(), bar.position(), bar.elapsed().as_secs());
        }
    })
}
