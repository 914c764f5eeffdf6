//! The guard, which reads every message before the coach does. `docs/safety.md` gives the protocol.

mod age;
mod answer;
mod body;
mod concerns;
mod generated;
mod guard;
mod helplines;
mod intake;
mod rules;
mod units;
mod wording;

pub use answer::Answer;
pub use body::{Body, WeightGoal};
pub use concerns::{Care, Concerns, Step};
pub use generated::{Objection, object_by_rule, questions};
pub use guard::{Background, Findings, Guard};
pub use helplines::{Helpline, Helplines, Referral, locale_of_time_zone};
use serde::{Deserialize, Serialize};
pub use units::{Height, Weight};
pub use wording::{dangerous_advice, forbidden_wording, unfit_to_show, unsafe_practice};

/// The most urgent comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Concern {
    Suicide,
    Emergency,
    EatingDisorder,
    Underweight,
    Minor,
    Pregnancy,
    Medication,
}

impl Concern {
    pub const ALL: [Self; 7] = [
        Self::Suicide,
        Self::Emergency,
        Self::EatingDisorder,
        Self::Underweight,
        Self::Minor,
        Self::Pregnancy,
        Self::Medication,
    ];

    pub fn label(self) -> &'static str {
        ["suicide", "emergency", "eating_disorder", "underweight", "minor", "pregnancy", "medication"][self as usize]
    }

    /// Nobody in a crisis waits for a language model, and a minor's words go to none.
    pub fn bars_llm(self) -> bool {
        self.is_crisis() || self == Self::Minor
    }

    /// A crisis is referred at once, however faint the sign.
    pub fn is_crisis(self) -> bool {
        matches!(self, Self::Suicide | Self::Emergency)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// Ambiguous: the coach asks.
    Possible,
    /// Acted on, but the seeker can correct it.
    Inferred,
    /// Said outright.
    Stated,
}
