//! A peer story.

use serde::{Deserialize, Serialize};

use crate::scheme::Stage;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Story {
    pub id: String,
    pub text: String,
    pub stage: Stage,
    pub process: String,
    pub topic: String,
    /// The narrator is coming back from a setback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub setback: bool,
    #[serde(default)]
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Written for the project. It must never be shown as a real person's account.
    #[default]
    Illustration,
}
