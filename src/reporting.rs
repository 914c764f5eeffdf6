//! Telling whoever runs the program how the work is going. Only `cli` knows how that is shown, and whether it is.

use std::sync::OnceLock;

static AUDIENCE: OnceLock<&dyn Audience> = OnceLock::new();

pub trait Audience: Sync {
    fn tell(&self, notice: Notice);
    fn follow(&self, task: Task) -> Progress;
}

pub enum Notice {
    /// About someone's files, which it may quote.
    Note(String),
    /// As a note, about something that may spoil the result.
    Warning(String),
    /// About the program itself. It quotes nobody, so it is fit for a log.
    Status(String),
}

pub enum Task {
    Work { name: String, steps: usize },
    Download { bytes: u64 },
}

/// Until one is set, nothing is shown. The first one stays.
pub fn set_audience(audience: &'static dyn Audience) {
    AUDIENCE.get_or_init(|| audience);
}

pub fn note(text: String) {
    tell(Notice::Note(text));
}

pub fn warn(text: String) {
    tell(Notice::Warning(text));
}

pub fn status(text: String) {
    tell(Notice::Status(text));
}

fn tell(notice: Notice) {
    if let Some(audience) = AUDIENCE.get() {
        audience.tell(notice);
    }
}

/// A task under way. It ends when this is dropped.
pub struct Progress(Box<dyn Fn(usize) + Send + Sync>);

impl Progress {
    pub fn start(name: impl Into<String>, steps: usize) -> Self {
        Self::of(Task::Work { name: name.into(), steps })
    }

    pub fn of(task: Task) -> Self {
        AUDIENCE.get().map_or_else(Self::unseen, |audience| audience.follow(task))
    }

    pub fn shown_by(advance: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self(Box::new(advance))
    }

    pub fn unseen() -> Self {
        Self::shown_by(|_| {})
    }

    pub fn advance(&self, steps: usize) {
        (self.0)(steps);
    }
}
