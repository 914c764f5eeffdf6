//! The sentences on which coders differ, and those that have been settled, as the Settle page lists them.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::QUEUE_LENGTH;
use crate::chat::{Chat, Message};
use crate::coding::{Views, label};

#[derive(Deserialize)]
pub struct Wanted {
    pub layer: String,
    /// In place of those that are open.
    #[serde(default)]
    settled: bool,
    most: Option<usize>,
}

pub fn disputes(chats: &[Chat], Wanted { layer, settled, most }: &Wanted) -> Vec<Value> {
    let is_wanted = |views: &Views<'_>| if *settled { !views.settlement.is_empty() } else { views.is_disputed() };
    let messages = chats.iter().flat_map(|chat| (0..chat.messages.len()).map(move |at| (chat, at)));
    let found = messages.flat_map(|(chat, at)| {
        let before = at.checked_sub(1).map(|before| &chat.messages[before]);
        Views::of(&chat.messages[at], layer).filter(is_wanted).map(move |views| listed(chat, before, &views))
    });
    found.take(most.unwrap_or(QUEUE_LENGTH)).collect()
}

fn listed(chat: &Chat, before: Option<&Message>, views: &Views<'_>) -> Value {
    let Views { message, sentence, people, settlement, differences, .. } = views;
    json!({
        "chat": chat.chat, "seq": message.seq, "start": sentence.start, "end": sentence.end,
        "role": message.role, "text": message.text,
        "before": before.map(|before| json!({"role": before.role, "text": before.text})),
        "views": people.iter().map(|(by, spans)| json!({"by": by, "label": label(spans), "spans": spans})).collect_vec(),
        "differences": differences,
        "settlement": settlement,
    })
}
