//! Choosing among stored chats. The console's lists and every export go by the same summary of a chat.

use anyhow::{Result, ensure};
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::summary::{searchable, tag};
use crate::store::SummaryQuery;

const MOST_SEARCH_WORDS: usize = 20;
const SHORTEST_ID_SOUGHT: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// Each of these words must start one in the chat's name, or in what people wrote.
    pub q: Option<String>,
    pub study: Option<String>,
    pub arm: Option<String>,
    pub stage: Option<String>,
    /// As `layer:label`.
    pub label: Option<String>,
    pub flag: Option<String>,
    pub source: Option<String>,
    /// The first and last days on which the chat may have begun, in UTC.
    pub from: Option<Date>,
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

/// The index has a space before each word, but none before a chat's random id, or "bed" would find the chat "bed41…".
fn needle(word: &str) -> String {
    let may_be_id = word.len() >= SHORTEST_ID_SOUGHT && word.bytes().all(|digit| digit.is_ascii_hexdigit());
    if may_be_id { word.to_owned() } else { format!(" {word}") }
}
