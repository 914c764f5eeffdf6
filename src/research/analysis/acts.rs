//! Chats as the analysis counts them: once in the acts that a model labelled, and once in those that people did.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::annotation::{MODEL_PREFIX, leading};
use crate::chat::{Chat, Message, Row};
use crate::coding::{Views, label};
use crate::formats::transcript_table::{CHAT, SPEAKER};
use crate::formats::{OWN_PREFIX, Unit};
use crate::research::models::label::sentence_rows;
use crate::scheme::INFO;
use crate::text::{Masked, Names, Span, name_key};

/// A conversation is followed in this many equal parts.
pub const PARTS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Whose {
    Model,
    People,
}

/// The two lists have the same chats, in the same order.
#[derive(Default)]
pub struct Conversations {
    pub by_model: Vec<Conversation>,
    pub by_people: Vec<Conversation>,
    /// By layer, the ids of the models whose labels were taken.
    pub models: BTreeMap<String, BTreeSet<String>>,
}

pub struct Conversation {
    pub chat: String,
    pub acts: Vec<Act>,
    /// By name, what holds for the whole chat: its arm, its surveys' answers, its outcomes.
    pub facts: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Act {
    pub speaker: String,
    /// 0 or 1, or none for a third speaker.
    pub side: Option<usize>,
    /// Masked, and empty unless the report quotes.
    pub text: String,
    /// By layer. Where coders are evenly split, the label is `None`.
    labels: Vec<(Arc<str>, Option<String>)>,
    columns: Vec<(Arc<str>, String)>,
    /// In people's acts, what the model made of the same words.
    pub machine_info: Option<String>,
}

/// What to take from each message.
pub struct Extraction {
    pub layers: Vec<Arc<str>>,
    pub columns: Vec<Arc<str>>,
    /// What one of a model's labels covers.
    pub unit: Unit,
    pub quotes: bool,
    /// Notes and survey answers can be grouped by, and so reach the report too.
    pub masks_notes: bool,
}

impl Extraction {
    /// A number, a date or a pseudonym may look like a telephone number, and holds neither a space nor an at sign.
    fn shown(&self, note: String, names: &Names) -> String {
        if self.masks_notes && note.contains([' ', '@']) { Masked::with_names(&note, names).text } else { note }
    }
}

impl Act {
    pub fn label(&self, layer: &str) -> Option<&str> {
        self.labels.iter().find(|(name, _)| **name == *layer)?.1.as_deref()
    }

    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.iter().filter_map(|(layer, label)| Some((&**layer, label.as_deref()?)))
    }

    pub fn is_disputed(&self, layer: &str) -> bool {
        self.labels.iter().any(|(name, label)| **name == *layer && label.is_none())
    }
}

impl Conversation {
    /// An act's own cell, or else what holds for its chat.
    pub fn value<'a>(&'a self, act: &'a Act, column: &str) -> Option<&'a str> {
        let own = act.columns.iter().find(|(name, _)| **name == *column).map(|(_, cell)| cell);
        let named = || [(SPEAKER, &act.speaker), (CHAT, &self.chat)].into_iter().find(|(name, _)| *name == column);
        own.or(self.facts.get(column)).or_else(|| Some(named()?.1)).map(String::as_str)
    }

    pub fn values<'a>(&'a self, column: &'a str) -> impl Iterator<Item = &'a str> {
        self.acts.iter().filter_map(move |act| self.value(act, column))
    }

    pub fn side(&self, side: usize) -> impl Iterator<Item = &Act> + Clone {
        self.acts.iter().filter(move |act| act.side == Some(side))
    }

    pub fn part(&self, part: usize) -> &[Act] {
        let edge = |part: usize| (part * self.acts.len()).div_ceil(PARTS);
        &self.acts[edge(part)..edge(part + 1)]
    }
}

impl Conversations {
    pub fn of(&self, whose: Whose) -> Vec<&Conversation> {
        if whose == Whose::Model { &self.by_model } else { &self.by_people }.iter().collect()
    }

    pub fn both_mut(&mut self) -> impl Iterator<Item = [&mut Conversation; 2]> {
        self.by_people.iter_mut().zip(&mut self.by_model).map(<[_; 2]>::from)
    }

    /// `names` are masked in whatever is quoted.
    pub fn add(&mut self, chat: Chat, names: &Names, wanted: &Extraction) {
        let (mut by_model, mut by_people, mut spellings) = (Vec::new(), Vec::new(), BTreeMap::new());
        let has_model = chat.messages.iter().flat_map(|message| &message.annotations).any(|found| found.is_by_model());
        for mut message in chat.messages.into_iter().filter(|message| message.role != "system") {
            message.role = spellings.entry(name_key(&message.role)).or_insert(message.role).clone();
            by_people.extend(self.acts(&message, Whose::People, names, wanted));
            if has_model {
                message.rows = pieces(&message, wanted.unit);
                by_model.extend(self.acts(&message, Whose::Model, names, wanted));
            }
        }
        let mut facts = BTreeMap::new();
        for (name, value) in &chat.details {
            add_facts(if name == "workers" { "" } else { name }, value, &mut facts);
        }
        facts.values_mut().for_each(|fact| *fact = wanted.shown(std::mem::take(fact), names));
        self.by_model.push(Conversation { chat: chat.chat.clone(), acts: by_model, facts: facts.clone() });
        self.by_people.push(Conversation { chat: chat.chat, acts: by_people, facts });
    }

    /// One for each of the message's rows.
    fn acts(&mut self, message: &Message, whose: Whose, names: &Names, wanted: &Extraction) -> Vec<Act> {
        let act = |text| {
            let text = if wanted.quotes { Masked::with_names(text, names).text } else { String::new() };
            Act { speaker: message.role.clone(), text, ..Act::default() }
        };
        let mut acts = message.row_texts().into_iter().map(act).collect_vec();
        let is_annotated = |layer: &str| message.annotations.iter().any(|found| found.layer == layer);
        for layer in wanted.layers.iter().filter(|layer| is_annotated(layer)) {
            for (act, views) in acts.iter_mut().zip(Views::of_rows(message, layer)) {
                let by_model = leading(&views.model);
                if whose == Whose::People {
                    act.labels.extend(peoples_label(&views).map(|label| (Arc::clone(layer), label.map(str::to_owned))));
                    if **layer == *INFO {
                        act.machine_info = by_model.map(|found| found.label.clone());
                    }
                } else if let Some(found) = by_model {
                    act.labels.push((Arc::clone(layer), Some(found.label.clone())));
                    let id = found.annotator().trim_start_matches(MODEL_PREFIX);
                    self.models.entry(layer.to_string()).or_default().insert(id.to_owned());
                }
            }
        }
        for column in &wanted.columns {
            let layer =
                Some(format!("{OWN_PREFIX}{column}")).filter(|own| is_annotated(own)).unwrap_or(column.to_string());
            let note = message
                .details
                .get(&**column)
                .or(message.details.get(&format!("column:{column}")))
                .and_then(plain)
                .map(|note| wanted.shown(note, names));
            for (act, views) in acts.iter_mut().zip(Views::of_rows(message, &layer)) {
                let label = peoples_label(&views).unwrap_or_else(|| Some(&leading(&views.model)?.label));
                let cell = label.map(str::to_owned).or(note.clone());
                // A layer may have been kept as notes, as one of numbers is.
                if whose == Whose::People && wanted.layers.contains(column) && !is_annotated(column) {
                    act.labels.extend(note.clone().map(|note| (Arc::clone(column), Some(note))));
                }
                act.columns.extend(cell.map(|cell| (Arc::clone(column), cell)));
            }
        }
        acts
    }
}

/// A settlement's label, or else the one that most coders gave. `Some(None)` if they are evenly split.
fn peoples_label<'a>(views: &'a Views<'_>) -> Option<Option<&'a str>> {
    if !views.settlement.is_empty() {
        return Some(Some(label(&views.settlement)));
    }
    let commonest =
        views.people.values().counts_by(|spans| label(spans)).into_iter().max_set_by_key(|(_, votes)| *votes);
    (!commonest.is_empty()).then(|| commonest.into_iter().exactly_one().ok().map(|(label, _)| label))
}

/// What a model labels: each sentence, or all that stood in one row or line of a file.
pub fn pieces(message: &Message, unit: Unit) -> Vec<Row> {
    match unit {
        Unit::Sentence => sentence_rows(message),
        Unit::Row => {
            let whole =
                |rows: &[Row]| Row { span: Span::new(rows[0].span.start, rows[rows.len() - 1].span.end), ..rows[0] };
            message.rows.chunk_by(|a, b| a.number == b.number).map(whole).collect()
        }
    }
}

fn plain(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| (value.is_number() || value.is_boolean()).then(|| value.to_string()))
}

/// Nested fields get names such as `seeker.after.helpful`.
fn add_facts(path: &str, value: &Value, facts: &mut BTreeMap<String, String>) {
    facts.extend(plain(value).map(|value| (name_key(path), value)));
    for (name, inner) in value.as_object().into_iter().flatten() {
        add_facts(format!("{path}.{name}").trim_start_matches('.'), inner, facts);
    }
}
