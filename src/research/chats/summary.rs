//! What a chat can be found by: its tags, its words and the model's doubts.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use itertools::Itertools;
use tantivy::tokenizer::{AsciiFoldingFilter, RawTokenizer, TextAnalyzer};
use unicode_normalization::UnicodeNormalization;

use super::record::Record;
use crate::annotation::{Annotation, Maker};
use crate::chat::{COACH, HELPER, Message};
use crate::coding::{Views, settled};
use crate::ledger::is_servers_id;
use crate::scheme::{STAGE, Stage};
use crate::store::Summary;
use crate::text::{Plain, name_key};

/// Those of the Latin, Greek and Cyrillic alphabets. Other scripts' marks are often vowels.
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';
pub const UNFINISHED: &str = "\nunfinished\n";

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
