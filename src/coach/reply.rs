//! A coach's message, as the socket and the export carry it.

use serde::{Deserialize, Serialize};

use crate::safety::{Concern, Helpline};
use crate::scheme::Stage;
use crate::seeker::Belief;
use crate::story::{Origin, Story};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub moves: Vec<Move>,
    pub state: StateSummary,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub story: Option<ShownStory>,
    /// What the coach says below the story's card.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_story: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub concern: Option<Concern>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub helplines: Vec<Helpline>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownStory {
    pub id: String,
    pub text: String,
    pub stage: Stage,
    pub topic: String,
    pub origin: Origin,
}

impl From<&Story> for ShownStory {
    fn from(story: &Story) -> Self {
        let Story { id, text, stage, topic, origin, .. } = story.clone();
        Self { id, text, stage, topic, origin }
    }
}
