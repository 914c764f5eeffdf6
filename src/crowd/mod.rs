//! Labelling by the crowd: what each worker has done, who is shown what, and what their answers add up to.

mod combining;
mod dealing;
mod excerpt;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use combining::{Score, Verdict};
pub use dealing::Dealer;
pub use excerpt::Excerpt;
use jiff::Timestamp;

use crate::log::{Entry, Event};
pub use crate::study::{Item, Place, key_of};

/// How `by` starts when the annotation combines a study's answers.
pub const CROWD_PREFIX: &str = "crowd:";

/// An item that a worker has been shown. `seq` is that of the event.
#[derive(Clone, Debug)]
pub struct Shown {
    pub seq: u64,
    pub at: Timestamp,
    pub item: Item,
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub shown: Shown,
    pub label: String,
    /// It came so late that the sentence had gone to someone else. It counts as work, and not towards the label.
    pub is_spare: bool,
}

/// One visit's work, as a fold over the worker's own log.
#[derive(Clone, Debug, Default)]
pub struct Work {
    pub person: String,
    pub layer: String,
    pub practised: usize,
    pub unanswered: Option<Shown>,
    /// Practice is not among them.
    pub answers: Vec<Answer>,
    pub next_seq: u64,
}

impl Work {
    pub fn apply(&mut self, Entry { seq, at, event }: Entry) {
        self.next_seq = seq + 1;
        match event {
            Event::Enlisted { person, layer } => (self.person, self.layer) = (person, layer),
            Event::Shown { item } => self.unanswered = Some(Shown { seq, at, item }),
            Event::Answered { shown, label, is_spare } => match self.unanswered.take_if(|open| open.seq == shown) {
                Some(Shown { item: Item::Practice { .. }, .. }) => self.practised += 1,
                Some(shown) => self.answers.push(Answer { shown, label, is_spare }),
                None => {
                    if let Some(corrected) = self.answers.last_mut().filter(|last| last.shown.seq == shown) {
                        corrected.label = label;
                    }
                }
            },
            _ => {}
        }
    }

    fn counted(&self) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|answer| !answer.is_spare)
    }
}

/// Everyone's work in one study, by worker.
#[derive(Clone, Debug, Default)]
pub struct Crowd(pub BTreeMap<String, Work>);
