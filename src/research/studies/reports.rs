//! Who reported whom in a study. The study's own log holds that, so it outlives the chat.

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

use crate::chat::Role;
use crate::ledger::{Fact, Mark};
use crate::log::{Entry, Event};
use crate::pairing::Lobby;
use crate::research::chats::record::Record;
use crate::store::{Store, StoreError};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StudyReport"))]
pub struct Report {
    #[cfg_attr(test, ts(type = "string"))]
    at: Timestamp,
    by: String,
    role: Role,
    /// None if it is the coach.
    about: Option<String>,
    /// If researchers may still see it.
    chat: Option<String>,
    /// The reporter's own words, which go when they withdraw, and are never shown if they may be a minor.
    reason: Option<String>,
}

/// Newest first.
pub async fn reports(store: &Store, lobby: &Lobby) -> Result<Vec<Report>> {
    let made =
        lobby.workers().filter_map(|(id, worker)| Some((worker.reported_at?, id, worker.seat.as_ref()?, worker)));
    let mut reports = Vec::new();
    for (at, id, (chat, role), worker) in made.sorted_by_key(|(at, id, ..)| (*at, *id)).rev() {
        let mut reason = None;
        let find_reason = |entry: Entry| {
            if let Event::Reported { reason: given, .. } = entry.event {
                reason = given;
            }
        };
        match store.replay(id, 0, find_reason).await {
            Ok(()) | Err(StoreError::NoSuchChat | StoreError::Unreadable(_)) => {}
            Err(error) => return Err(error.into()),
        }
        let (is_minors, is_visible) = match Record::read(store, chat).await? {
            Ok(record) => (record.state.may_be_minor(*role), record.for_researchers(store).await?.is_ok()),
            Err(_) => (store.ledger_of(&Mark::of_id(chat)).await?.holds(&Mark::of_id(chat), Fact::Minor), false),
        };
        reports.push(Report {
            at,
            by: id.clone(),
            role: *role,
            about: lobby.partner_id(worker).cloned(),
            chat: is_visible.then(|| chat.clone()),
            reason: reason.filter(|_| !is_minors),
        });
    }
    Ok(reports)
}
