//! One chat as a researcher reads it, with the coach's reasons in plain words.

use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::{Value, json};

use super::record::Record;
use crate::chat::Message;
use crate::coach::{Reasons, StateSummary};
use crate::text::sentences;

static REASONS: LazyLock<Reasons> = LazyLock::new(|| Reasons::built_in().expect("the built-in script is valid"));

pub fn transcript(record: &Record) -> Value {
    let stages = record.hearings.iter().map(|(seq, (_, StateSummary { stage, confidence, relapsed }))| {
        json!({"seq": seq, "stage": stage, "confidence": confidence, "relapsed": relapsed})
    });
    let messages = record.chat.messages.iter().map(|message| {
        // An imported message's own fields may hold anything.
        let shown = Message { details: Default::default(), ..message.clone() };
        let mut fields = json!(if record.state.is_imported { &shown } else { message });
        fields["sentences"] = json!(sentences(&message.text));
        if let Some(decision) = record.decisions.get(&message.seq) {
            let answered =
                message.details.get("reply_to").and_then(Value::as_u64).and_then(|seq| record.hearings.get(&seq));
            let heard = answered.into_iter().flat_map(|(hearing, state)| REASONS.what_was_heard(hearing, state));
            fields["why"] = heard.chain(REASONS.what_was_chosen(decision)).collect();
        }
        fields
    });
    json!({
        "chat": record.chat.chat,
        "source": record.source(),
        "details": record.chat.details,
        "stages": stages.collect_vec(),
        "messages": messages.collect_vec(),
    })
}
