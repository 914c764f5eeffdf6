//! People labelling chats: the layers on offer, what to label next, and storing their labels.

pub mod agreement;
pub mod disputes;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::chats::index::{self, PATIENCE};
use super::chats::record::Record;
use super::chats::summary::tag;
use super::models::corpus::{LONGEST_NAME, MOST_LABELS};
use super::models::retrain::Trained;
use crate::annotation::{Annotation, SETTLED_PREFIX, check_spans, leading};
use crate::chat::{COACH, HELPER, Message};
use crate::coding::{Change, Views};
use crate::formats::transcript_table;
use crate::log::Event;
use crate::scheme::{self, Layer, NONE};
use crate::store::{Store, SummaryQuery};
use crate::text::{Span, name_key, sentences};

pub(super) const QUEUE_LENGTH: usize = 50;
const MOST_SPANS: usize = 1000;

/// The codebook's, and then researchers' own.
pub async fn layers(store: &Store) -> Result<Vec<Layer>> {
    Ok(scheme::layers().iter().filter(|layer| !layer.internal).cloned().chain(store.own_layers().await?).collect())
}

pub async fn layer(store: &Store, name: &str) -> Result<Layer> {
    layers(store)
        .await?
        .into_iter()
        .find(|layer| layer.name == name)
        .with_context(|| format!("there is no layer \"{name}\""))
}

/// Names that differ only in case, spaces, hyphens or underscores would be taken for each other.
pub async fn add_layer(store: &Store, layer: Layer) -> Result<()> {
    let layer = own_layer(layer)?;
    let namesake = layers(store).await?.into_iter().find(|known| scheme::is_same_name(&known.name, &layer.name));
    ensure!(
        namesake.is_none() && store.add_layer(&layer).await?,
        "there is already a layer \"{}\"; edit that one, or choose another name",
        namesake.unwrap_or(layer).name
    );
    Ok(())
}

/// Labels that have been given stay as they are, whatever becomes of the list.
pub async fn edit_layer(store: &Store, layer: Layer) -> Result<()> {
    let layer = own_layer(layer)?;
    ensure!(store.edit_layer(&layer).await?, "there is no layer \"{}\"; someone may have removed it", layer.name);
    Ok(())
}

pub async fn remove_layer(store: &Store, layer: &str, by: &str) -> Result<()> {
    let models = store.models::<Trained>().await?.into_iter().filter(|model| model.layer == layer);
    let is_removed = store.remove_layer(layer, &models.map(|model| model.id).collect_vec(), by).await?;
    ensure!(is_removed, "\"{layer}\" is not a layer of your own, so it cannot be removed");
    Ok(())
}

/// A researcher's layer, tidied and checked.
pub fn own_layer(mut layer: Layer) -> Result<Layer> {
    layer.name = name_key(&layer.name);
    layer.labels.iter_mut().for_each(|label| label.name = label.name.trim().to_owned());
    layer.labels.retain(|label| name_key(&label.name) != NONE);
    for name in layer.label_names().chain([&*layer.name]) {
        ensure!(
            (1..=LONGEST_NAME).contains(&name.chars().count()) && !name.contains(char::is_control),
            "a layer and each of its labels need a name of 1 to {LONGEST_NAME} characters"
        );
    }
    let is_free = scheme::layer(&layer.name).is_none() && transcript_table::is_free(&layer.name);
    ensure!(is_free && !layer.name.contains(':'), "\"{}\" cannot be the name of a layer of your own", layer.name);
    ensure!((1..=MOST_LABELS).contains(&layer.labels.len()), "a layer needs 1 to {MOST_LABELS} labels besides none");
    for label in layer.label_names() {
        ensure!(
            layer.spelling(label)? == label && layer.label_names().filter(|&other| other == label).count() == 1,
            "\"{label}\" is in the list twice"
        );
    }
    Ok(Layer { describes: None, internal: false, by_word: false, ..layer })
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Queue {
    /// The sentences that the model is least sure of.
    Unsure,
    Fresh,
    /// Chats that only others have labelled.
    Second,
    Mine,
}

pub async fn queue(store: &Store, layer: &str, kind: Queue, coder: &str, is_blind: bool) -> Result<Vec<Value>> {
    index::refresh(store, PATIENCE).await?;
    let (coded, mine) = (vec![tag("coded", layer)], vec![tag("coder", &format!("{layer}:{coder}"))]);
    let (tags, absent_tags) = match kind {
        Queue::Unsure | Queue::Fresh => (Vec::new(), coded),
        Queue::Second => (coded, mine),
        Queue::Mine => (mine, Vec::new()),
    };
    let chats = match kind {
        Queue::Unsure => store.most_doubtful(layer, QUEUE_LENGTH).await?,
        _ => {
            store
                .find(&SummaryQuery { tags, absent_tags, ..SummaryQuery::default() }, "", 0, QUEUE_LENGTH as u32)
                .await?
                .chats
        }
    };
    let (records, is_seeker_only) = (index::load(store, &chats).await?, self::layer(store, layer).await?.seeker_only);
    let mut items: Vec<(&Record, Views<'_>)> = Vec::new();
    for record in &records {
        let by_people = |message: &&Message| message.role != COACH && !(is_seeker_only && message.role == HELPER);
        let mut views = record.chat.messages.iter().filter(by_people).flat_map(|message| Views::of(message, layer));
        let chosen: Vec<Views<'_>> = match kind {
            Queue::Unsure => views.filter(|views| views.unchecked().is_some()).collect(),
            Queue::Second => views.find_or_first(|views| !views.people.is_empty()).into_iter().collect(),
            Queue::Fresh | Queue::Mine => views.next().into_iter().collect(),
        };
        items.extend(chosen.into_iter().map(|views| (record, views)));
    }
    if kind == Queue::Unsure {
        let confidence = |views: &Views<'_>| views.unchecked().and_then(|found| found.confidence).unwrap_or(1.0);
        items.sort_by(|a, b| confidence(&a.1).total_cmp(&confidence(&b.1)));
    }
    let item = |(record, views): &(&Record, Views<'_>)| {
        let (Span { start, end }, suggestion) = (views.sentence, leading(&views.model).filter(|_| !is_blind));
        json!({
            "chat": record.chat.chat, "seq": views.message.seq, "start": start, "end": end,
            "role": views.message.role, "text": views.sentence.of(&views.message.text),
            "label": suggestion.map(|found| &found.label), "confidence": suggestion.and_then(|found| found.confidence),
        })
    };
    Ok(items.iter().take(QUEUE_LENGTH).map(item).collect())
}

/// A coder sees nobody else's labels, and nothing that would tell them the chat's arm or stage.
pub fn sheet(record: &Record, coder: &str, is_blind: bool) -> Value {
    let messages = record.chat.messages.iter().map(|Message { seq, role, text, annotations, .. }| {
        let shown = annotations.iter().filter(|found| found.annotator() == coder || (found.is_by_model() && !is_blind));
        json!({"seq": seq, "role": role, "text": text, "sentences": sentences(text), "annotations": shown.collect_vec()})
    });
    json!({"chat": record.chat.chat, "messages": messages.collect_vec()})
}

/// Spans in one layer of one message.
#[derive(Deserialize)]
pub struct Marking {
    chat: String,
    seq: u64,
    layer: String,
    /// A coder's new ones, or a whole settlement.
    #[serde(default, alias = "spans")]
    added: Vec<Mark>,
    #[serde(default)]
    removed: Vec<Mark>,
}

#[derive(Deserialize)]
struct Mark {
    label: String,
    #[serde(flatten)]
    span: Span,
}

impl Mark {
    fn annotation(&self, layer: &str, by: &str) -> Annotation {
        Annotation { by: Some(by.to_owned()), ..Annotation::new(layer, &self.label, self.span) }
    }
}

impl Marking {
    pub async fn code(self, store: &Store, coder: &str) -> Result<()> {
        let added = self.checked(store, coder).await?;
        let removed = self.removed.iter().map(|mark| mark.annotation(&self.layer, coder)).collect();
        self.store(store, Change::Edit { removed, added }).await
    }

    pub async fn settle(self, store: &Store, sentence: Span, researcher: &str) -> Result<()> {
        let annotations = self.checked(store, &format!("{SETTLED_PREFIX}{researcher}")).await?;
        let annotations = annotations.iter().filter_map(|found| found.cut_to(sentence)).collect();
        self.store(store, Change::Settle { layer: self.layer.clone(), sentence, annotations }).await
    }

    async fn checked(&self, store: &Store, by: &str) -> Result<Vec<Annotation>> {
        ensure!(self.added.len().max(self.removed.len()) <= MOST_SPANS, "a change takes at most {MOST_SPANS} spans");
        let (layer, record) = (layer(store, &self.layer).await?, index::one(store, &self.chat).await?);
        let message = record.message(self.seq).context("this chat has no such message")?;
        let annotation = |mark @ Mark { label, .. }: &Mark| {
            // A label that has since left the list may stay where it is.
            let is_in_use = message.annotations.iter().any(|found| found.layer == layer.name && found.label == *label);
            let label = if is_in_use { label } else { layer.spelling(label)? };
            Ok(Annotation { label: label.to_owned(), ..mark.annotation(&layer.name, by) })
        };
        let annotations = self.added.iter().map(annotation).collect::<Result<Vec<_>>>()?;
        check_spans(&annotations, &message.text, "the message")?;
        Ok(annotations)
    }

    async fn store(&self, store: &Store, change: Change) -> Result<()> {
        store.append(&self.chat, &Event::Amended { message: self.seq, change }, Timestamp::now()).await?;
        Ok(())
    }
}
