//! A chat as corpus files, imports and exports hold it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::annotation::{Annotation, leading, share_out};
use crate::text::{Span, SpanIndex, sentences};

pub const SEEKER: &str = "seeker";
pub const COACH: &str = "coach";
pub const HELPER: &str = "helper";

/// The field of an exported chat that says where it was first held, and its values.
pub const ORIGIN: &str = "origin";
pub const FROM_COACH: &str = "coach";
pub const FROM_STUDY: &str = "study";
pub const FROM_IMPORT: &str = "import";
/// What other people's transcripts call the two sides.
pub const HELPERS: [&str; 15] = [
    HELPER,
    COACH,
    "therapist",
    "counsellor",
    "counselor",
    "doctor",
    "dr",
    "physician",
    "clinician",
    "nurse",
    "provider",
    "interviewer",
    "supporter",
    "t",
    "d",
];
pub const SEEKERS: [&str; 6] = [SEEKER, "client", "patient", "participant", "c", "p"];

/// A person's part in a live chat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Role {
    #[default]
    Seeker,
    Helper,
}

impl Role {
    pub fn name(self) -> &'static str {
        [SEEKER, HELPER][self as usize]
    }

    pub fn other(self) -> Self {
        [Self::Helper, Self::Seeker][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chat {
    pub chat: String,
    pub messages: Vec<Message>,
    /// Any other fields, which pass through unchanged.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    #[serde(default)]
    pub seq: u64,
    /// `seeker`, `coach`, `helper`, `system`, or any name that a transcript uses.
    #[serde(default = "seeker")]
    pub role: String,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    #[serde(default)]
    pub annotations: Vec<Annotation>,
    #[serde(flatten)]
    pub details: Map<String, Value>,
    /// The rows or lines that a file gave this message in.
    #[serde(skip)]
    pub rows: Vec<Row>,
    #[serde(skip)]
    pub revisions: Revisions,
}

/// What a file from an annotation tool says was done there to a message's labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Revisions {
    /// Exported labels that have since been changed or deleted.
    pub withdrawn: Vec<Annotation>,
    /// By coder, the other person who last edited their labels.
    pub editors: BTreeMap<String, String>,
    /// The coders whose labels the file itself tells from their editor's. For the others, only the store can.
    pub credited: BTreeSet<String>,
}

fn seeker() -> String {
    SEEKER.to_owned()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub number: usize,
    pub span: Span,
}

/// What gets one label a layer: a sentence, or a transcript's row even if it holds several.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub speaker: String,
    pub text: String,
    /// Counted from the unit's start, in order, and by one annotator in each layer.
    pub annotations: Vec<Annotation>,
    /// Where in its file the unit stands.
    pub row: usize,
}

impl Chat {
    /// What a table's row or a task says of its chat. Any of them may be taken from the file, so each says if it is the coach's.
    pub fn details_for_part(&self, is_first: bool) -> Map<String, Value> {
        let kept = self.details.iter().filter(|&(name, value)| is_first || (name == ORIGIN && value == FROM_COACH));
        kept.map(|(name, value)| (name.clone(), value.clone())).collect()
    }
}

impl Unit {
    pub fn spans<'a>(&'a self, layer: &'a str) -> impl Iterator<Item = &'a Annotation> {
        self.annotations.iter().filter(move |annotation| annotation.layer == layer)
    }

    /// `None` if the unit is not annotated in this layer.
    pub fn label<'a>(&'a self, layer: &'a str) -> Option<&'a str> {
        leading(self.spans(layer)).map(|annotation| annotation.label.as_str())
    }
}

impl Message {
    /// The message's sentences, joined where an annotation runs across them.
    pub fn annotated_sentences(&self) -> Vec<Span> {
        let mut spans = self.annotations.iter().map(Annotation::span).sorted().peekable();
        let (mut joined, mut reach): (Vec<Span>, _) = (Vec::new(), 0);
        for sentence in sentences(&self.text) {
            match joined.last_mut() {
                Some(last) if reach > sentence.start => last.end = sentence.end,
                _ => joined.push(sentence),
            }
            reach = spans
                .peeking_take_while(|span| span.start < sentence.end)
                .fold(reach, |reach, span| span.end.max(reach));
        }
        joined
    }

    /// Makes each of those sentences a unit.
    pub fn cut_into_rows(&mut self, number: usize) {
        self.rows = self.annotated_sentences().into_iter().map(|span| Row { number, span }).collect();
    }

    pub fn row_texts(&self) -> Vec<&str> {
        let span_index = SpanIndex::new(&self.text);
        self.rows.iter().map(|row| span_index.of(row.span)).collect()
    }

    /// For each row, everyone's annotations that touch it.
    pub fn annotations_by_row(&self) -> Vec<Vec<&Annotation>> {
        share_out(&self.annotations, &self.rows.iter().map(|row| row.span).collect_vec())
    }

    pub fn units(&self) -> impl Iterator<Item = Unit> {
        itertools::izip!(&self.rows, self.row_texts(), self.annotations_by_row()).map(|(row, text, touching)| {
            let inside = touching.into_iter().filter_map(|a| Some(a.moved_to(a.span().within(row.span)?)));
            Unit {
                speaker: self.role.clone(),
                text: text.to_owned(),
                annotations: by_one_annotator(&inside.collect_vec()),
                row: row.number,
            }
        })
    }
}

/// In each layer, a settlement stands over a person's word, that over a model's, and a later annotator's over an earlier one's.
pub fn by_one_annotator(annotations: &[Annotation]) -> Vec<Annotation> {
    let by_rank = annotations.iter().sorted_by_key(|found| found.maker());
    let leaders: HashMap<_, _> = by_rank.map(|found| (&found.layer, &found.by)).collect();
    let kept = annotations.iter().filter(|found| *leaders[&found.layer] == found.by);
    kept.cloned().sorted_by_key(Annotation::span).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn annotated(layer: &str, label: &str, start: usize, end: usize, by: &str) -> Annotation {
        Annotation { by: Some(by.into()), ..Annotation::new(layer, label, Span::new(start, end)) }
    }

    fn units(annotations: Vec<Annotation>) -> Vec<Unit> {
        let mut message = Message { text: "Hi! I start on Monday.".into(), annotations, ..Message::default() };
        message.cut_into_rows(1);
        message.units().collect()
    }

    #[test]
    fn a_persons_label_stands_over_a_models() {
        let units = units(vec![
            annotated("stage", "preparation", 4, 11, "ana"),
            annotated("stage", "action", 4, 22, "model:1"),
        ]);
        assert_eq!(units[1].label("stage"), Some("preparation"));
        assert_eq!(units[0].label("stage"), None);
    }

    #[test]
    fn a_short_labelled_span_beats_a_long_none() {
        let units = units(vec![annotated("act", "none", 4, 22, "ana"), annotated("act", "goal", 6, 11, "ana")]);
        assert_eq!(units[1].label("act"), Some("goal"));
    }

    #[test]
    fn a_span_across_sentences_makes_one_unit() {
        assert_eq!(units(vec![annotated("act", "goal", 0, 22, "ana")]).len(), 1);
    }
}
