//! The codebook's layers and labels. Researchers' own layers need no entry here.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::text::{name_key, nearest};

pub const STAGE: &str = "stage";
pub const PROCESS: &str = "process";
pub const ACT: &str = "act";
pub const INFO: &str = "info";
pub const TOPIC: &str = "topic";
pub const CONCERN: &str = "coach_concern";
pub const ANSWER: &str = "coach_answer";
pub const WRITER_STAGE: &str = "coach_standing";
pub const TONE: &str = "coach_tone";
pub const REQUEST: &str = "coach_request";
pub const REPLY: &str = "coach_reply";
pub const NEWS: &str = "coach_news";
pub const SUBJECT: &str = "coach_subject";
pub const PLAN: &str = "coach_plan";
pub const HARM: &str = "coach_harm";

/// Annotated, and no label applies. This differs from not being annotated.
pub const NONE: &str = "none";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SchemeLayer"))]
pub struct Layer {
    pub name: String,
    pub about: String,
    pub labels: Vec<Label>,
    /// A helper's sentence has no label in this layer.
    pub seeker_only: bool,
    /// The layer applies only to spans with this label of another layer.
    pub describes: Option<LabelOf>,
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub internal: bool,
    /// Each word is classified by itself, which suits spans that are short and lie side by side.
    #[serde(skip_serializing)]
    #[cfg_attr(test, ts(skip))]
    pub by_word: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Meaning"))]
pub struct Label {
    pub name: String,
    #[serde(default)]
    pub about: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LabelOf {
    pub layer: String,
    pub label: String,
}

/// A file of layers, as `corpus/scheme.toml` is.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Codebook {
    pub layer: Vec<Layer>,
}

pub fn layers() -> &'static [Layer] {
    static SCHEME: LazyLock<Codebook> =
        LazyLock::new(|| toml::from_str(include_str!("../corpus/scheme.toml")).expect("a valid corpus/scheme.toml"));
    &SCHEME.layer
}

pub fn layer(name: &str) -> Option<&'static Layer> {
    layers().iter().find(|layer| layer.name == name)
}

/// The guard reads its layers off a whole message or reply, with models that nobody can replace.
pub fn is_the_guards(name: &str) -> bool {
    [CONCERN, ANSWER, HARM].contains(&name)
}

pub fn labelled_by_sentence() -> impl Iterator<Item = &'static str> {
    layers().iter().map(|layer| layer.name.as_str()).filter(|name| !is_the_guards(name))
}

pub fn is_internal(name: &str) -> bool {
    layer(name).is_some_and(|layer| layer.internal)
}

pub fn is_by_word(name: &str) -> bool {
    layer(name).is_some_and(|layer| layer.by_word)
}

/// Of layers or labels, whatever their case, spaces, hyphens and underscores. Other marks count, as in "R+".
pub fn is_same_name(one: &str, other: &str) -> bool {
    let bare = |name: &str| name_key(name).replace([' ', '-', '_'], "");
    bare(one) == bare(other)
}

/// Sorts the codebook's layers first, in its order.
pub fn rank(name: &str) -> usize {
    layers().iter().position(|layer| layer.name == name).unwrap_or(usize::MAX)
}

#[derive(Debug, thiserror::Error)]
#[error("\"{label}\" is not a label of layer \"{layer}\"; {hint}")]
pub struct UnknownLabel {
    label: String,
    layer: String,
    hint: String,
}

impl Layer {
    pub fn label_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.labels.iter().map(|label| label.name.as_str())
    }

    /// The codebook's spelling of a label, however its case and spaces were typed.
    pub fn spelling(&self, typed: &str) -> Result<&str, UnknownLabel> {
        let labels = || self.label_names().chain([NONE]);
        labels().find(|label| is_same_name(label, typed)).ok_or_else(|| UnknownLabel {
            label: typed.to_owned(),
            layer: self.name.clone(),
            hint: match nearest(&typed.to_lowercase(), labels()) {
                Some(label) => format!("did you mean \"{label}\"?"),
                None => format!("use one of {}", labels().collect::<Vec<_>>().join(", ")),
            },
        })
    }
}

/// The five stages of change, in order. A relapse is a move between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Stage {
    Precontemplation,
    Contemplation,
    Preparation,
    Action,
    Maintenance,
}

impl Stage {
    pub const ALL: [Self; 5] =
        [Self::Precontemplation, Self::Contemplation, Self::Preparation, Self::Action, Self::Maintenance];

    pub fn label(self) -> &'static str {
        ["precontemplation", "contemplation", "preparation", "action", "maintenance"][self as usize]
    }

    pub fn next(self) -> Option<Self> {
        Self::ALL.get(self as usize + 1).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_read_in_any_case_and_spacing() {
        assert_eq!(layer(PROCESS).unwrap().spelling("Self-Liberation").unwrap(), "self_liberation");
        assert_eq!(layer(PROCESS).unwrap().spelling("NONE").unwrap(), "none");
    }

    #[test]
    fn an_unknown_label_names_the_likely_one() {
        let error = layer(STAGE).unwrap().spelling("prep").unwrap_err();
        assert_eq!(error.to_string(), r#""prep" is not a label of layer "stage"; did you mean "preparation"?"#);
    }
}
