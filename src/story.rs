//! A peer story.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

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
    /// The credit that an operator gave an imported story.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// A story from outside the project, with whatever tags it came with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Untagged {
    pub text: String,
    pub stage: Option<Stage>,
    pub process: Option<String>,
    pub topic: Option<String>,
    pub setback: Option<bool>,
}

impl Untagged {
    /// The same words have the same id, so that importing twice adds nothing.
    pub fn id(&self) -> String {
        format!("imported-{}", hex::encode(&Sha256::digest(self.text.nfc().collect::<String>())[..6]))
    }
}

/// A story with the encoder's vector for it, so that a server need not encode its stories to start.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoded {
    pub story: Story,
    pub meaning: Vec<f32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StoryOrigin"))]
pub enum Origin {
    /// Written for the project. It must never be shown as a real person's account.
    #[default]
    Illustration,
    /// From the operator's own collection.
    Imported,
    /// Offered by a seeker. Its words are stored in that seeker's chat and nowhere else, so that erasure reaches them.
    Seeker,
}
