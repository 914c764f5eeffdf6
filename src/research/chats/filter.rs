//! Choosing among stored chats. The console's lists and every export go by the same summary of a chat.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use tantivy::tokenizer::{AsciiFoldingFilter, RawTokenizer, TextAnalyzer};
use unicode_normalization::UnicodeNormalization;

use super::record::Record;
use crate::annotation::{Annotation, Maker};
use crate::chat::{COACH, HELPER, Message};
use crate::coding::{Views, settled};
use crate::ledger::is_servers_id;
use crate::scheme::{STAGE, Stage};
use crate::store::{Summary, SummaryQuery};
use crate::text::{Plain, name_key};

const MOST_SEARCH_WORDS: usize = 20;
const SHORTEST_ID_SOUGHT: usize = 6;
/// Those of the Latin, Greek and Cyrillic alphabets. Other scripts' marks are often vowels.
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';
pub const UNFINISHED: &str = "\nunfinished\n";

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Only the chats")]
pub struct Filter {
    /// In whose name, or in what people wrote, a word starts with each of these
    #[arg(long = "search", value_name = "WORDS")]
    pub q: Option<String>,
    /// Of this study
    #[arg(long, value_name = "ID")]
    pub study: Option<String>,
    /// In this arm
    #[arg(long, value_name = "NAME")]
    pub arm: Option<String>,
    /// Whose seeker is now at this stage
    #[arg(long, value_parser = Stage::ALL.map(Stage::label))]
    pub stage: Option<String>,
    /// In which anyone has used this label
    #[arg(long, value_name = "LAYER:LABEL")]
    pub label: Option<String>,
    /// With this flag
    #[arg(long)]
    pub flag: Option<String>,
    /// From this source
    #[arg(long, value_parser = ["coach", "study", "import"])]
    pub source: Option<String>,
    /// Begun on this day or later, in UTC
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub from: Option<Date>,
    /// Begun on this day or earlier
    #[arg(long, value_name = "YYYY-MM-DD")]
    pub to: Option<Date>,
}

impl Filter {
    pub fn query(&self) -> Result<SummaryQuery> {
        ensure!(self.label.iter().all(|label| label.contains(':')), "give the label with its layer, such as act:goal");
        let wanted = [
            ("study", &self.study),
            ("arm", &self.arm),
            ("stage", &self.stage),
            ("label", &self.label),
            ("flag", &self.flag),
            ("source", &self.source),
        ];
        let words: Vec<String> = self.search_words().iter().map(|word| needle(word)).collect();
        ensure!(words.len() <= MOST_SEARCH_WORDS, "search for at most {MOST_SEARCH_WORDS} words");
        let midnight = |day: Date| Offset::UTC.to_timestamp(day.into());
        Ok(SummaryQuery {
            tags: wanted.into_iter().filter_map(|(kind, name)| Some(tag(kind, name.as_ref()?))).collect(),
            absent_tags: Vec::new(),
            words,
            from: self.from.map(midnight).transpose()?,
            before: self.to.map(|day| midnight(day.tomorrow()?)).transpose()?,
        })
    }

    pub fn search_words(&self) -> Vec<String> {
        self.q.as_deref().map(searchable).unwrap_or_default()
    }

    /// For the audit log. The words searched for may be a seeker's, so they are left out.
    pub fn describe(&self) -> String {
        let fields = serde_json::json!(Self { q: self.q.as_ref().map(|_| "…".to_owned()), ..self.clone() });
        let given = fields
            .as_object()
            .into_iter()
            .flatten()
            .filter_map(|(name, value)| Some(format!(", {name} {}", value.as_str()?)));
        given.collect()
    }
}

/// The text's words, in lower case and without accents.
pub fn searchable(text: &str) -> Vec<String> {
    let plain = Plain::new(text);
    let text = if plain.is_ascii() { plain.to_string() } else { unaccented(&plain) };
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

fn unaccented(text: &str) -> String {
    let bare: String = text.nfd().filter(|letter| !ACCENTS.contains(letter)).nfc().collect();
    // For letters such as ø and ß, which have no accent to take off.
    let mut folding = TextAnalyzer::builder(RawTokenizer::default()).filter(AsciiFoldingFilter).build();
    folding.token_stream(&bare).next().map(|token| token.text.clone()).unwrap_or_default()
}

/// The index has a space before each word, but none before a chat's random id, or "bed" would find the chat "bed41…".
fn needle(word: &str) -> String {
    let may_be_id = word.len() >= SHORTEST_ID_SOUGHT && word.bytes().all(|digit| digit.is_ascii_hexdigit());
    if may_be_id { word.to_owned() } else { format!(" {word}") }
}

/// All but the bot's. A transcript may call a person "coach" too.
pub fn searched_messages(record: &Record) -> impl Iterator<Item = &Message> + Clone {
    let is_the_bots = |message: &Message| {
        message.role == COACH && (!record.state.is_imported || message.details.contains_key("moves"))
    };
    record.chat.messages.iter().filter(move |message| !is_the_bots(message))
}

fn indexed_words(record: &Record) -> String {
    let name = &record.chat.chat;
    let (id, name) = if is_servers_id(name) { (format!("#{name}"), "") } else { (String::new(), name.as_str()) };
    let texts = searched_messages(record).map(|message| message.text.as_str()).chain([name]);
    let words: BTreeSet<String> = texts.flat_map(searchable).collect();
    words.iter().flat_map(|word| [" ", word]).chain([id.as_str()]).collect()
}

/// Where the coach took the seeker to be. An import has only its labels: people's last, or else the model's commonest.
pub fn stage_of(record: &Record) -> Option<Stage> {
    if !record.state.is_imported {
        return record.stage();
    }
    let stage = |found: &Annotation| match found.label.as_str() {
        _ if found.layer != STAGE => None,
        // As the coach takes it.
        "relapse" => Some(Stage::Contemplation),
        label => Stage::ALL.into_iter().find(|stage| stage.label() == label),
    };
    let messages = &record.chat.messages;
    let by_people = messages.iter().rev().find_map(|message| settled(message).iter().rev().find_map(stage));
    by_people.or_else(|| {
        let seekers = messages.iter().filter(|message| ![COACH, HELPER].contains(&name_key(&message.role).as_str()));
        let by_model = seekers.flat_map(|message| &message.annotations).filter(|found| found.is_by_model());
        let stages = by_model.filter_map(stage).collect_vec();
        let counts = stages.iter().counts();
        stages.iter().max_by_key(|stage| counts[stage]).copied()
    })
}

pub fn tag(kind: &str, name: &str) -> String {
    format!("\n{kind}:{}\n", one_line(name).to_lowercase())
}

fn one_line(name: &str) -> String {
    name.replace(char::is_control, " ")
}

pub fn summarise(record: &Record) -> Summary {
    let messages = &record.chat.messages;
    let annotations = || messages.iter().flat_map(|message| &message.annotations);
    let labels = annotations().map(|found| (&found.layer, &found.label)).unique();
    let coders = annotations()
        .filter(|found| found.maker() == Maker::Person)
        .map(|found| (&found.layer, found.annotator()))
        .unique();
    let (study, arm) = (record.detail("study"), record.detail("arm"));

    let named = [
        ("source", Some(record.source())),
        ("study", study),
        ("arm", arm),
        ("stage", stage_of(record).map(|stage| stage.label())),
    ];
    let mut tags: BTreeSet<String> = named.into_iter().filter_map(|(kind, name)| Some(tag(kind, name?))).collect();
    tags.extend(record.flags().iter().map(|flag| tag("flag", flag)));
    tags.extend(labels.map(|(layer, label)| tag("label", &format!("{layer}:{label}"))));
    tags.extend(annotations().filter(|found| !found.is_by_model()).map(|found| tag("coded", &found.layer)));
    tags.extend(coders.clone().map(|(layer, by)| tag("coder", &format!("{layer}:{by}"))));
    tags.extend(record.is_unfinished().then(|| UNFINISHED.to_owned()));

    let mut doubts: BTreeMap<String, f32> = BTreeMap::new();
    for layer in annotations().filter(|found| found.is_by_model()).map(|found| &found.layer).unique() {
        let unchecked = messages
            .iter()
            .flat_map(|message| Views::of(message, layer))
            .filter_map(|views| views.unchecked()?.confidence);
        doubts.extend(unchecked.reduce(f32::min).map(|doubt| (layer.clone(), doubt)));
    }
    let facets =
        [("study", study.map(str::to_owned)), ("arm", study.zip(arm).map(|(study, arm)| format!("{study}/{arm}")))];
    let facets = facets.into_iter().filter_map(|(kind, name)| Some((kind, name?)));
    Summary {
        study: study.map(one_line),
        started: Some(record.started),
        doubts,
        tags: tags.into_iter().collect(),
        words: indexed_words(record),
        facets: facets
            .chain(coders.map(|(_, by)| ("annotator", by.to_owned())))
            .map(|(kind, name)| (kind, one_line(&name)))
            .collect(),
    }
}
