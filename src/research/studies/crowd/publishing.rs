//! Keeping the crowd's annotations in the chats in step with its answers.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;

use super::pool::{Pool, chat_key};
use crate::annotation::Annotation;
use crate::coding::Change;
use crate::crowd::{CROWD_PREFIX, Place, Verdict};
use crate::log::Event;
use crate::research::chats::index;
use crate::research::chats::record::Record;
use crate::research::chats::summary::tag;
use crate::store::{Store, StoreError, SummaryQuery};

/// Every answer nudges every confidence, and a chat's log would fill with the changes.
const CONFIDENCE_TOLERANCE: f32 = 0.02;

/// By message.
type Annotations = BTreeMap<u64, Vec<Annotation>>;

static NONE: Annotations = Annotations::new();

pub struct Publisher {
    layer: String,
    by: String,
    /// What each chat that has had any is known to hold. `None` until it has been looked at.
    published: HashMap<String, Option<Annotations>>,
}

impl Publisher {
    pub async fn new(store: &Store, study: &str, layer: &str) -> Result<Self> {
        let by = format!("{CROWD_PREFIX}{study}");
        let query = SummaryQuery { tags: vec![tag("coder", &format!("{layer}:{by}"))], ..SummaryQuery::default() };
        let published = index::matching(store, &query).await?.into_iter().map(|chat| (chat, None)).collect();
        Ok(Self { layer: layer.to_owned(), by, published })
    }

    pub async fn publish(&mut self, store: &Store, verdicts: &BTreeMap<Place, Verdict>, pool: &Pool) -> Result<()> {
        let mut by_key: HashMap<&str, Annotations> = HashMap::new();
        for (Place { chat, message, span }, Verdict { label, confidence }) in verdicts {
            let (by, confidence) = (Some(self.by.clone()), Some((confidence * 1000.0).round() as f32 / 1000.0));
            let annotation = Annotation { by, confidence, ..Annotation::new(&self.layer, label, *span) };
            by_key.entry(chat).or_default().entry(*message).or_default().push(annotation);
        }
        let labelled = by_key.keys().filter_map(|&key| pool.chats.get(key));
        let keys: HashMap<&String, &String> = pool.chats.iter().map(|(key, chat)| (chat, key)).collect();
        for chat in labelled.chain(self.published.keys()).unique().cloned().collect_vec() {
            let is_fresh = |(key, held): (&&String, &Annotations)| {
                stale_messages(held, by_key.get(key.as_str()).unwrap_or(&NONE)).is_empty()
            };
            if !keys.get(&chat).zip(self.published.get(&chat).and_then(Option::as_ref)).is_some_and(is_fresh) {
                let held = self.write(store, &chat, &by_key).await?;
                self.published.insert(chat, held);
            }
        }
        Ok(())
    }

    /// Returns what the chat then holds, unless it is withheld or gone.
    async fn write(
        &self,
        store: &Store,
        chat: &str,
        by_key: &HashMap<&str, Annotations>,
    ) -> Result<Option<Annotations>> {
        let Ok(record) = Record::load(store, chat).await? else { return Ok(None) };
        let (mut held, wanted) = (Annotations::new(), by_key.get(chat_key(&record).as_str()).unwrap_or(&NONE));
        for message in record.chat.messages {
            // Labels that came with an import are from answers that only another store has.
            let added = record.console_edits.get(&message.seq).map_or(&[][..], |console_edits| &console_edits.added);
            let own = message
                .annotations
                .into_iter()
                .filter(|found| found.layer == self.layer && found.annotator() == self.by && added.contains(found));
            held.insert(message.seq, own.collect());
        }
        let stale = stale_messages(&held, wanted);
        let amend = |message: u64| {
            let annotations = wanted.get(&message).cloned().unwrap_or_default();
            held.insert(message, annotations.clone());
            Event::Amended {
                message,
                change: Change::Code { layer: self.layer.clone(), by: self.by.clone(), annotations },
            }
        };
        let events = stale.into_iter().map(amend).collect_vec();
        if events.is_empty() {
            return Ok(Some(held));
        }
        match store.append_all(chat, &events, Timestamp::now()).await {
            Err(StoreError::NoSuchChat) => Ok(None),
            appended => Ok(appended.map(|()| Some(held))?),
        }
    }
}

fn stale_messages(held: &Annotations, wanted: &Annotations) -> Vec<u64> {
    let is_alike = |(a, b): (&Annotation, &Annotation)| {
        let drift = a.confidence.unwrap_or(0.0) - b.confidence.unwrap_or(0.0);
        a.identity() == b.identity() && drift.abs() <= CONFIDENCE_TOLERANCE
    };
    let is_stale = |message: &u64| {
        let [held, wanted] = [held, wanted].map(|all| all.get(message).map_or(&[][..], Vec::as_slice));
        held.len() != wanted.len() || !held.iter().zip(wanted).all(is_alike)
    };
    held.keys().chain(wanted.keys()).copied().unique().filter(is_stale).collect()
}
