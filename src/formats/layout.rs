//! What a researcher may say about how their transcripts are laid out.

use serde::{Deserialize, Serialize};

use crate::chat::{Chat, Message};
use crate::text::sentences;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layout {
    /// This and the next four each name a column. One that is not named is guessed, and "" means that there is none.
    pub text: Option<String>,
    pub speaker: Option<String>,
    pub chat: Option<String>,
    pub coder: Option<String>,
    /// Identifies an utterance within its chat, where each coder has a row for it.
    pub row: Option<String>,
    /// Layers of labels, whatever they look like.
    pub label_columns: Vec<String>,
    /// Columns to keep as notes, and not as labels.
    pub notes: Vec<String>,
    pub left_out: Vec<String>,
    pub sheet: Option<String>,
    /// What one label covers.
    pub unit: Option<Unit>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Unit {
    Sentence,
    Row,
}

impl Unit {
    /// By whether any of their rows holds several sentences.
    pub fn of(chats: &[Chat]) -> Self {
        let is_joined = |message: &Message| sentences(&message.text).len() > message.rows.len();
        if chats.iter().flat_map(|chat| &chat.messages).any(is_joined) { Self::Row } else { Self::Sentence }
    }
}
