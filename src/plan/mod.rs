//! One small plan, in the seeker's own words.

mod schedule;

use jiff::Timestamp;
pub use schedule::{Gap, Reminder, Schedule, WEEKS_OF_REMINDERS};
use serde::{Deserialize, Serialize};

/// Any part may be missing while the plan is being made. An agreed plan has a step and a time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Plan {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The "if" of the if-then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    /// The "then".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<String>,
    /// From 0 to 10, as is `confidence`. The coach does not ask for these, and stored plans may have them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub importance: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<u8>,
}

/// A part of a plan, in the order that the coach asks for them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumIter, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Slot {
    Step,
    When,
    Days,
    HalfOfDay,
    Where,
    Obstacle,
    Fallback,
    Importance,
    Confidence,
}

impl Slot {
    pub fn is_required(self) -> bool {
        matches!(self, Self::Step | Self::When)
    }
}

impl Plan {
    pub fn lacks(&self, slot: Slot) -> bool {
        match slot {
            Slot::Step => self.step.is_none(),
            Slot::When => self.when.is_none(),
            Slot::Days => self.schedule().gap() == Some(Gap::Days),
            Slot::HalfOfDay => self.schedule().gap() == Some(Gap::HalfOfDay),
            Slot::Where => self.place.is_none(),
            Slot::Obstacle => self.obstacle.is_none(),
            Slot::Fallback => self.obstacle.is_some() && self.fallback.is_none(),
            Slot::Importance | Slot::Confidence => false,
        }
    }

    pub fn words(&self, slot: Slot) -> Option<&str> {
        match slot {
            Slot::Step => self.step.as_deref(),
            Slot::When | Slot::Days | Slot::HalfOfDay => self.when.as_deref(),
            Slot::Where => self.place.as_deref(),
            Slot::Obstacle => self.obstacle.as_deref(),
            Slot::Fallback => self.fallback.as_deref(),
            Slot::Importance | Slot::Confidence => None,
        }
    }

    /// `None` for a part that is a number.
    pub fn words_mut(&mut self, slot: Slot) -> Option<&mut Option<String>> {
        match slot {
            Slot::Step => Some(&mut self.step),
            Slot::When | Slot::Days | Slot::HalfOfDay => Some(&mut self.when),
            Slot::Where => Some(&mut self.place),
            Slot::Obstacle => Some(&mut self.obstacle),
            Slot::Fallback => Some(&mut self.fallback),
            Slot::Importance | Slot::Confidence => None,
        }
    }

    /// Also clears what rested on that part.
    pub fn clear(&mut self, slot: Slot) {
        match slot {
            Slot::Step => (self.step, self.confidence) = (None, None),
            Slot::When | Slot::Days | Slot::HalfOfDay => self.when = None,
            Slot::Where => self.place = None,
            Slot::Obstacle => (self.obstacle, self.fallback) = (None, None),
            Slot::Fallback => self.fallback = None,
            Slot::Importance => self.importance = None,
            Slot::Confidence => self.confidence = None,
        }
    }

    /// This plan, with whatever parts `newer` has in place of its own.
    pub fn updated_by(self, newer: Self) -> Self {
        Self {
            step: newer.step.or(self.step),
            when: newer.when.or(self.when),
            place: newer.place.or(self.place),
            obstacle: newer.obstacle.or(self.obstacle),
            fallback: newer.fallback.or(self.fallback),
            importance: newer.importance.or(self.importance),
            confidence: newer.confidence.or(self.confidence),
        }
    }

    pub fn schedule(&self) -> Schedule {
        Schedule::read(self.when.as_deref().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Agreed {
    pub plan: Plan,
    /// When its time was said. "Tomorrow" counts from here.
    pub timed_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CheckInOutcome"))]
pub enum Outcome {
    Done,
    Partly,
    Missed,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CheckIn {
    #[cfg_attr(test, ts(type = "string"))]
    pub at: Timestamp,
    pub outcome: Outcome,
    pub step: String,
}
