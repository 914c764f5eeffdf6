//! A coach's message.

use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::safety::{Concern, Helpline};
use crate::scheme::Stage;
use crate::seeker::Belief;
use crate::story::{Origin, Story};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Move {
    Greet,
    Reflect,
    Affirm,
    Ask,
    Inform,
    Suggest,
    Story,
    Plan,
    CheckIn,
    Summarise,
    /// Points to a helpline or a professional.
    Refer,
    Close,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub text: String,
    pub moves: Vec<Move>,
    pub state: StateSummary,
    pub story: Option<ShownStory>,
    /// What the coach says below the story's card.
    pub after_story: Option<String>,
    pub plan: Option<ShownPlan>,
    pub choices: Vec<String>,
    pub concern: Option<Concern>,
    pub helplines: Vec<Helpline>,
    /// The language model that worded it, if the script did not.
    pub worded_by: Option<String>,
    /// Why the script worded a reply that the model should have.
    pub fell_back: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StateSummary {
    /// One of the five stages, or `unknown`.
    pub stage: String,
    pub confidence: f64,
    pub relapsed: bool,
}

impl From<&Belief> for StateSummary {
    fn from(belief: &Belief) -> Self {
        let confidence = belief.stage().map_or(0.0, |_| f64::from(belief.confidence()));
        Self {
            stage: belief.stage().map_or("unknown", Stage::label).to_owned(),
            confidence: (confidence * 100.0).round() / 100.0,
            relapsed: belief.relapsed(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShownStory {
    pub id: String,
    pub text: String,
    pub stage: Stage,
    pub topic: String,
    pub origin: Origin,
    pub source: Option<String>,
    /// Why it was chosen.
    pub why: Option<String>,
}

impl ShownStory {
    /// A seeker's story is left without its text, which is looked up each time that it is sent.
    pub(super) fn new(story: &Story, why: Option<String>) -> Self {
        let Story { id, text, stage, topic, origin, source, .. } = story.clone();
        Self {
            id,
            text: if origin == Origin::Seeker { String::new() } else { text },
            stage,
            topic,
            origin,
            source,
            why,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShownPlan {
    pub plan: Plan,
    pub agreed: bool,
}
