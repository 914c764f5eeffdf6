//! Lists of chats, and how each study stands.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::filter::Filter;
use super::index::{self, PATIENCE};
use super::record::Record;
use super::summary::{UNFINISHED, searchable, searched_messages, stage_of, tag};
use crate::chat::Message;
use crate::pairing::Flag;
use crate::research::studies::reports::reports;
use crate::scheme::Stage;
use crate::store::{Store, StoredLobby};
use crate::study::Outcome;

const PAGE_SIZE: u32 = 50;
const PREVIEW_CHARACTERS: usize = 160;

pub async fn chats(store: &Store, filter: &Filter, page: u32) -> Result<Value> {
    let pending = index::refresh(store, PATIENCE).await?;
    let found = store.find(&filter.query()?, UNFINISHED, page.saturating_mul(PAGE_SIZE), PAGE_SIZE).await?;
    let words = filter.search_words();
    let rows: Vec<Value> = index::load(store, &found.chats).await?.iter().map(|record| row(record, &words)).collect();
    Ok(
        json!({"total": found.total, "unfinished": found.counted, "pending": pending, "page_size": PAGE_SIZE, "chats": rows}),
    )
}

fn row(record: &Record, sought: &[String]) -> Value {
    let messages = &record.chat.messages;
    let matches = |message: &&Message| {
        sought.first().is_none_or(|sought| searchable(&message.text).iter().any(|word| word.starts_with(sought)))
    };
    // The search may have found the chat by its name.
    let shown = searched_messages(record).find(matches).or_else(|| searched_messages(record).next());
    let preview = shortened(shown.map_or("", |message| &message.text), PREVIEW_CHARACTERS);
    let coded = messages.iter().flat_map(|message| &message.annotations).filter(|found| !found.is_by_model());
    json!({
        "chat": record.chat.chat,
        "source": record.source(),
        "started": record.started,
        "messages": messages.len(),
        "study": record.detail("study"),
        "arm": record.detail("arm"),
        "stage": stage_of(record),
        "flags": record.flags(),
        "unfinished": record.is_unfinished(),
        "coded": coded.map(|found| &found.layer).unique().collect_vec(),
        "preview": preview,
    })
}

pub(in crate::research) fn shortened(text: &str, characters: usize) -> String {
    let mut start: String = text.chars().take(characters).collect();
    start.extend((start.len() < text.len()).then_some('…'));
    start
}

/// What the filters can be set to.
pub async fn facets(store: &Store) -> Result<Value> {
    index::refresh(store, PATIENCE).await?;
    let arms = store.facets("arm").await?;
    let studies = store.studies().await?.into_iter().chain(store.facets("study").await?).sorted().dedup().map(
        |id| json!({"id": id, "arms": arms.iter().filter_map(|arm| arm.strip_prefix(&format!("{id}/"))).collect_vec()}),
    );
    Ok(json!({
        "studies": studies.collect_vec(),
        "stages": Stage::ALL,
        "flags": Flag::iter().collect_vec(),
        "annotators": store.facets("annotator").await?,
    }))
}

/// Counts of workers, which name nobody, and of the flags on the chats that researchers may see.
pub async fn study(store: &Store, id: &str) -> Result<Value> {
    index::refresh(store, PATIENCE).await?;
    let mut stored = StoredLobby::default();
    store.catch_up(id, &mut stored).await?;
    let everyone = || stored.lobby.workers().map(|(_, worker)| worker);
    let workers = || everyone().filter(|worker| worker.follow_up.is_none());
    let returned = everyone()
        .filter(|worker| worker.outcome() == Some(Outcome::Completed))
        .filter_map(|worker| worker.follow_up.as_ref())
        .filter(|later| !stored.lobby.is_superseded(later))
        .map(|later| &later.visit);
    let taking_part = || workers().filter(|worker| worker.ended.is_none());
    let endings = workers().filter_map(|worker| Some(<&str>::from(worker.ended?.0))).counts();
    let outcomes: BTreeMap<&str, usize> =
        Outcome::iter().map(<&str>::from).map(|name| (name, endings.get(name).copied().unwrap_or(0))).collect();
    let tags = store.tags_in_study(id).await?;
    let flags = Flag::iter()
        .map(<&str>::from)
        .map(|flag| (flag, tags.iter().filter(|tags| tags.contains(&tag("flag", flag))).count()));
    let longest_waiting = workers().filter(|worker| worker.is_waiting()).filter_map(|worker| worker.queued_at).min();
    Ok(json!({
        "id": id,
        "completed_chats": stored.lobby.completed_chats(),
        "arriving": taking_part().filter(|worker| worker.queued_at.is_none()).count(),
        "waiting": taking_part().filter(|worker| worker.is_waiting()).count(),
        "chatting": taking_part().filter(|worker| worker.began_at.is_some()).count(),
        "longest_wait_seconds": longest_waiting.map(|since| Timestamp::now().duration_since(since).as_secs()),
        "outcomes": outcomes,
        "reports": reports(store, &stored.lobby).await?,
        "visits": returned.counts(),
        "arms": stored.lobby.arms_dealt(),
        "flags": flags.filter(|(_, count)| *count > 0).collect::<BTreeMap<_, _>>(),
    }))
}
