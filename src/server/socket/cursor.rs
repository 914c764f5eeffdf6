//! A socket's place in a chat's log, and what its holder may see of it.

use std::sync::Arc;

use tokio::sync::watch;

use super::frames::{Message, Sender, ServerFrame};
use crate::chat::Role;
use crate::live::{Live, News, Room};
use crate::log::{Entry, Event};
use crate::store::{Store, StoreError};
use crate::views;

pub struct Cursor {
    pub room: Arc<Room>,
    /// Set for a worker in a study.
    role: Option<Role>,
    changes: watch::Receiver<News>,
    typing: watch::Receiver<Option<Role>>,
    /// The first `seq` that this socket has not been sent.
    next: u64,
    /// The number of the last news that it has read all of.
    read_through: Option<u64>,
    /// Consent before this `seq` was already told in the welcome.
    joined_at: u64,
}

pub enum Wakeup {
    Log,
    Typing,
}

impl Cursor {
    /// A client's `after` may lie past the log's end, which is `joined_at`.
    pub fn new(room: Arc<Room>, role: Option<Role>, after: u64, joined_at: u64) -> Self {
        let (mut changes, typing) = (room.changes(), room.typing());
        changes.mark_changed();
        Self {
            room,
            role,
            changes,
            typing,
            next: after.saturating_add(1).min(joined_at),
            read_through: None,
            joined_at,
        }
    }

    /// Resolves when there may be something to send.
    pub async fn woken(&mut self) -> Wakeup {
        loop {
            tokio::select! {
                _ = self.changes.changed() => return Wakeup::Log,
                _ = self.typing.changed() => if self.role.map(Role::other) == *self.typing.borrow() {
                    return Wakeup::Typing;
                }
            }
        }
    }

    /// The next page's frames, and whether more pages follow.
    pub async fn read(&mut self, live: &Live) -> Result<(Vec<ServerFrame>, bool), StoreError> {
        let News { number, fresh } = self.changes.borrow_and_update().clone();
        let fresh = fresh.filter(|_| self.read_through.map(|read| read + 1) == Some(number));
        let entries = live.read(&self.room, self.next, fresh).await?;
        self.next = entries.last().map_or(self.next, |last| last.seq + 1);
        let has_more = entries.len() == Store::PAGE;
        self.read_through = (!has_more).then_some(number);
        if has_more {
            self.changes.mark_changed();
        }
        Ok((entries.into_iter().filter_map(|entry| self.frame(entry)).collect(), has_more))
    }

    fn frame(&self, Entry { seq, at, event }: Entry) -> Option<ServerFrame> {
        let own = self.role.unwrap_or_default();
        let message =
            |role, reply_to, view| Some(ServerFrame::Message(Box::new(Message { seq, role, at, reply_to, view })));
        match event {
            Event::Said { id, text, role, .. } => {
                message(role.into(), None, views::said(text, (role == own).then_some(id)))
            }
            Event::Replied { reply_to, reply, .. } => {
                let view = if self.role.is_some() { views::for_worker(&reply) } else { views::for_seeker(&reply) };
                message(Sender::Coach, reply_to, view)
            }
            Event::Noticed { to, text, helplines, .. } if to == own => {
                message(Sender::System, None, views::notice(text, helplines))
            }
            Event::Consented { research } if seq >= self.joined_at => Some(ServerFrame::Shared { research }),
            Event::LlmAgreed { provider } if seq >= self.joined_at => {
                Some(ServerFrame::Llm { agreed: provider.is_some() })
            }
            Event::Rated { story, helpful } => Some(ServerFrame::Rated { story, helpful }),
            Event::Misfit { reply } => Some(ServerFrame::Misfit { reply }),
            _ => None,
        }
    }
}
