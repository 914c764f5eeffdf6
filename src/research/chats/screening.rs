//! Reading text that no turn has read, for people's names and for signs that its writer is a minor.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Map, Value};

use super::record::{Record, Withheld};
use crate::chat::Message;
use crate::live::Reader;
use crate::log::Event;
use crate::nlu::{Labeller, Passage, question_in};
use crate::pairing::Flag;
use crate::safety::{Background, Certainty, Concern};
use crate::store::{Store, StoreError};
use crate::text::{Names, sentence_texts};

/// A longer text is read as several messages, so that the encoder's memory is bounded.
const MOST_CHARACTERS_AT_ONCE: usize = 4000;
const PASSAGES_AT_ONCE: usize = 64;

pub enum Screener<'a> {
    Sharing(&'a Reader),
    /// With the encoder's folder. Most exports have nothing to read, and so load nothing.
    OnDemand(Option<PathBuf>, OnceLock<Box<Reader>>),
}

impl Screener<'_> {
    pub fn on_demand(encoder_folder: Option<PathBuf>) -> Self {
        Self::OnDemand(encoder_folder, OnceLock::new())
    }

    pub(in crate::research) fn reader(&self) -> Result<&Reader> {
        match self {
            Self::Sharing(reader) => Ok(reader),
            Self::OnDemand(_, loaded) if let Some(reader) = loaded.get() => Ok(reader),
            Self::OnDemand(folder, loaded) => {
                let reader = Reader::new(folder.as_deref(), Labeller::default())?;
                Ok(loaded.get_or_init(|| Box::new(reader)))
            }
        }
    }

    /// An earlier release read no message for names, and no import for minors. What is found now is stored, so it is read
    /// once. False if there was nothing to read.
    pub(in crate::research) async fn catch_up(&self, store: &Store, record: &Record) -> Result<bool> {
        let unscreened = record.unscreened_messages().collect_vec();
        if unscreened.is_empty() {
            return Ok(false);
        }
        let events = screen(self.reader()?, &unscreened, record.state.is_imported);
        match store.append_all(&record.chat.chat, &events, Timestamp::now()).await {
            Ok(()) | Err(StoreError::NoSuchChat) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    /// The chat, once it has been read if it `needs_reading`. What is found may withhold it.
    pub(in crate::research) async fn load(
        &self,
        store: &Store,
        id: &str,
        needs_reading: impl Fn(&Record) -> bool,
    ) -> Result<Result<Record, Withheld>> {
        loop {
            match Record::load(store, id).await? {
                Ok(record) if needs_reading(&record) && self.catch_up(store, &record).await? => {}
                loaded => return Ok(loaded),
            }
        }
    }

    /// For a server that is starting, so that its console shows no minor's chat for long.
    pub async fn catch_up_on_imports(&self, store: &Store) -> Result<()> {
        for chat in store.imported_chats().await? {
            if let Ok(record) = Record::read(store, &chat).await? {
                self.catch_up(store, &record).await?;
            }
        }
        Ok(())
    }
}

/// The events that record what is found in these messages of one chat. The guard has already read any that are not imported.
/// No speaker is passed over: a file can call anyone "coach", and our own coach's live lines never come here.
pub(in crate::research) fn screen(reader: &Reader, messages: &[&Message], is_imported: bool) -> Vec<Event> {
    if messages.is_empty() {
        return Vec::new();
    }
    let mut passages = Vec::new();
    for (at, &message) in messages.iter().enumerate() {
        let before = messages[..at].last().filter(|before| before.role != message.role);
        let question = before.map_or("", |before| question_in(&before.text));
        passages.extend(pieces(&message.text).map(|piece| (message, piece, question)));
    }
    let notes = messages.iter().flat_map(|message| free_texts(&message.details));
    let (mut names, mut minor_in, mut shows_risk) = (names_in(reader, notes.unique()), None, false);

    let mut backgrounds: HashMap<&str, Background> = HashMap::new();
    for some in passages.chunks(PASSAGES_AT_ONCE) {
        let read = some.iter().map(|&(_, piece, question)| Passage {
            lead_up: "",
            question,
            sentences: sentence_texts(piece),
        });
        for (&(message, piece, _), (found, risks)) in some.iter().zip(reader.skim(&read.collect_vec())) {
            names.extend(found);
            if is_imported {
                let background = backgrounds.entry(&message.role).or_default();
                let findings = reader.guard.read("", piece, &risks.signs, *background);
                *background = findings.background;
                // Nobody can ask the writer, so a faint sign only flags the chat.
                let is_minor = findings.signs.get(&Concern::Minor).is_some_and(|&sure| sure > Certainty::Possible);
                minor_in = minor_in.or(is_minor.then_some(message.seq));
                shows_risk |= findings.signs.keys().any(|&concern| concern != Concern::Medication);
            }
        }
    }
    let age = minor_in.map(|_| Event::AgeNoted { minor: Some(Certainty::Inferred) });
    let flag = shows_risk.then_some(Event::Flagged { flag: Flag::Risk, about: None });
    let messages = messages.iter().map(|message| message.seq).collect();
    [Event::Screened { messages, names, minor_in }].into_iter().chain(age).chain(flag).collect()
}

pub(in crate::research) fn names_in<'a>(reader: &Reader, texts: impl Iterator<Item = &'a str>) -> Names {
    let passages =
        texts.flat_map(pieces).map(|piece| Passage { sentences: sentence_texts(piece), ..Passage::default() });
    passages
        .collect_vec()
        .chunks(PASSAGES_AT_ONCE)
        .flat_map(|some| reader.skim(some))
        .flat_map(|(names, _)| names)
        .collect()
}

/// Cut after a sentence where there is one, and otherwise between words.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.char_indices().nth(MOST_CHARACTERS_AT_ONCE).map_or(text.len(), |(most, _)| {
            let second_half = |at: &usize| *at > most / 2;
            let gap = [". ", "\n", " "].iter().find_map(|gap| text[..most].rfind(gap).filter(second_half));
            gap.map_or(most, |at| at + 1)
        });
        let (piece, rest) = text.split_at(end);
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Whether it is a time or one of our own ids, whose digits could pass for a phone number.
pub(in crate::research) fn is_pseudonym(name: &str, value: &Value) -> bool {
    let Some(text) = value.as_str() else { return false };
    match name {
        "at" => text.parse::<Timestamp>().is_ok(),
        "study" | "arm" => !text.contains(['@', '/', ' ']),
        "id" | "worker" | "person" => {
            let random = text.rsplit('-').next().unwrap_or(text);
            random.len() >= 12 && random.bytes().all(|digit| digit.is_ascii_hexdigit()) && !is_free_text(text)
        }
        _ => false,
    }
}

/// The program's own values are one word in lower case.
pub(in crate::research) fn is_free_text(text: &str) -> bool {
    text.contains(|letter: char| letter == ' ' || letter.is_uppercase())
}

/// The strings among these fields that a person may have typed.
pub(in crate::research) fn free_texts(fields: &Map<String, Value>) -> Vec<&str> {
    fn of(value: &Value) -> Vec<&str> {
        match value {
            Value::String(text) if is_free_text(text) => vec![text],
            Value::Array(items) => items.iter().flat_map(of).collect(),
            Value::Object(fields) => free_texts(fields),
            _ => Vec::new(),
        }
    }
    fields.iter().filter(|(name, value)| !is_pseudonym(name, value)).flat_map(|(_, value)| of(value)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn pieces_are_short_and_leave_nothing_out(runs in prop::collection::vec(("[aé. \n]{1,3}", 0..3000usize), 0..5)) {
            let text: String = runs.iter().map(|(run, times)| run.repeat(*times)).collect();
            prop_assert_eq!(pieces(&text).collect::<String>(), text.clone());
            prop_assert!(pieces(&text).all(|piece| piece.chars().count() <= MOST_CHARACTERS_AT_ONCE));
        }
    }
}
