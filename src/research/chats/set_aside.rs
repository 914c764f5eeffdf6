//! Chats that wait for someone to act: imports that may be a minor's, and chats that cannot be read.

use std::fmt;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::record::{Record, Withheld};
use super::{Screener, index};
use crate::ledger::{Fact, Mark};
use crate::log::Event;
use crate::store::{Store, StoreError};

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct SetAside {
    pub chat: String,
    /// The message that seems to be a minor's. With none, the chat cannot be read.
    pub minor_in: Option<u64>,
}

impl SetAside {
    pub fn of(chat: &str, reason: Withheld) -> Option<Self> {
        let minor_in = match reason {
            Withheld::Unconfirmed { message } => Some(message),
            Withheld::Unreadable => None,
            Withheld::Private | Withheld::Minor | Withheld::Erased => return None,
        };
        Some(Self { chat: chat.to_owned(), minor_in })
    }
}

impl fmt::Display for SetAside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.minor_in {
            Some(message) => write!(
                f,
                "Chat \"{}\" is withheld, because message {message} seems to be a minor's. If it is not, run \
                `stagecoach confirm-adult` with that name, and otherwise `stagecoach erase`.",
                self.chat
            ),
            None => write!(f, "Chat \"{}\" cannot be read, and is left out. `stagecoach erase` removes it.", self.chat),
        }
    }
}

pub async fn list(store: &Store) -> Result<Vec<SetAside>, StoreError> {
    index::refresh(store, index::PATIENCE).await?;
    let mut listed = Vec::new();
    for chat in store.set_aside().await? {
        listed.extend(Record::load(store, &chat).await?.err().and_then(|reason| SetAside::of(&chat, reason)));
    }
    Ok(listed)
}

/// Only for an imported chat. What a seeker has told the coach of their age is theirs to correct.
pub async fn confirm_adult(store: &Store, chat: &str, screener: &Screener<'_>, by: &str) -> Result<()> {
    let mark = Mark::of_id(chat);
    let ledger = store.ledger_of(&mark).await?;
    let is_barred = [Fact::Withheld, Fact::Minor].into_iter().any(|fact| ledger.holds(&mark, fact));
    let waits = |record: &Record| record.state.research && !is_barred && record.unconfirmed_message().is_some();
    let Some(record) = Record::read(store, chat).await?.ok().filter(waits) else {
        bail!("no imported chat named \"{chat}\" is withheld as a minor's")
    };
    // Otherwise the guard would find the same sign later, and withhold it again.
    screener.catch_up(store, &record).await?;
    store.audit(by, "confirm adult", "an imported chat").await?;
    Ok(store.append_all(chat, &[Event::AgeNoted { minor: None }], Timestamp::now()).await?)
}

/// The chat and its workers' own logs, which are erased together.
pub async fn logs_of(store: &Store, chat: &str) -> Result<Vec<String>, StoreError> {
    let workers = store.readable_log(chat).await?.into_iter().flat_map(|entry| match entry.event {
        Event::Cast(cast) => cast.players.into_values().map(|player| player.worker).collect(),
        Event::Revisited { worker, .. } => vec![worker],
        _ => Vec::new(),
    });
    Ok(workers.chain([chat.to_owned()]).collect())
}
