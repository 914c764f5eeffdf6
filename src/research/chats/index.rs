//! Keeping chats' summaries up to date, away from the turns that change them.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use super::record::Record;
use super::set_aside::SetAside;
use super::summary::summarise;
use crate::chat::Chat;
use crate::store::{Store, StoreError, Summary, SummaryQuery};

/// How long a page waits for changed chats to be indexed, before it says how many are left.
pub const PATIENCE: Duration = Duration::from_secs(1);
const CHATS_AT_ONCE: usize = 64;
/// A chat that is still going on is summarised only when a researcher asks.
const QUIET_FOR: Duration = Duration::from_secs(600);
const LOOK_EVERY: Duration = Duration::from_secs(30);

/// Returns how many chats were still to do when the time ran out.
pub async fn refresh(store: &Store, patience: Duration) -> Result<usize, StoreError> {
    refresh_quiet(store, Timestamp::now() + QUIET_FOR, patience).await
}

pub async fn keep_fresh(store: Store) {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        if let Err(error) = refresh_quiet(&store, Timestamp::now() - QUIET_FOR, Duration::MAX).await {
            tracing::error!(%error, "chats could not be indexed");
        }
    }
}

async fn refresh_quiet(store: &Store, since: Timestamp, patience: Duration) -> Result<usize, StoreError> {
    let (began, stale) = (Instant::now(), store.unsummarised(since).await?);
    for (done, chats) in stale.chunks(CHATS_AT_ONCE).enumerate() {
        if began.elapsed() > patience {
            return Ok(stale.len() - done * CHATS_AT_ONCE);
        }
        let mut summaries = Vec::new();
        for (chat, next_seq) in chats {
            let summary = match Record::load(store, chat).await? {
                Ok(record) => Some(summarise(&record)),
                Err(reason) => SetAside::of(chat, reason).map(|_| Summary::default()),
            };
            summaries.push((chat.clone(), *next_seq, summary));
        }
        store.summarise(&summaries).await?;
    }
    Ok(0)
}

/// Newest first.
pub async fn matching(store: &Store, query: &SummaryQuery) -> Result<Vec<String>, StoreError> {
    refresh(store, Duration::MAX).await?;
    Ok(store.find(query, "", 0, u32::MAX).await?.chats)
}

pub async fn chats(store: &Store, ids: &[String]) -> Result<Vec<Chat>, StoreError> {
    let mut chats = Vec::new();
    for some in ids.chunks(CHATS_AT_ONCE) {
        chats.extend(load(store, some).await?.into_iter().map(|record| record.chat));
    }
    Ok(chats)
}

/// Those that researchers may see.
pub async fn load(store: &Store, chats: &[String]) -> Result<Vec<Record>, StoreError> {
    let mut records = Vec::new();
    for chat in chats {
        records.extend(Record::load(store, chat).await?);
    }
    Ok(records)
}

/// A private chat cannot be told from one that never was.
pub async fn one(store: &Store, chat: &str) -> Result<Record, StoreError> {
    Record::load(store, chat).await?.map_err(|_| StoreError::NoSuchChat)
}
