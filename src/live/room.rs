//! What the sockets and turns of one chat share. Nothing here needs to survive a restart.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedMutexGuard, watch};

use super::turn_pool::Account;
use crate::chat::Role;
use crate::log::{ChatState, Entry};
use crate::store::{Store, StoreError};

/// The entries that this server has just stored, if a change is no more than that.
pub type Fresh = Option<Arc<[Entry]>>;

/// The latest change. A reader who has missed none before it need not read the log.
#[derive(Clone, Default)]
pub struct News {
    pub number: u64,
    pub fresh: Fresh,
}

pub struct Room {
    pub chat: String,
    /// The fold so far, so that a turn reads only what is new. Holding it is the right to answer.
    state: Arc<tokio::sync::Mutex<ChatState>>,
    wake: watch::Sender<News>,
    typing: watch::Sender<Option<Role>>,
    /// How many tasks are answering here.
    pub(super) answering: AtomicUsize,
    /// The log's length at the last check for what other servers have added.
    pub(super) swept_at: AtomicI64,
    pub(super) account: Account,
    rooms: Rooms,
}

/// A room lasts while a socket or a turn holds it.
#[derive(Clone, Default)]
pub struct Rooms(Arc<Mutex<HashMap<String, Weak<Room>>>>);

impl Rooms {
    pub fn find(&self, chat: &str) -> Option<Arc<Room>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(chat).and_then(Weak::upgrade)
    }

    pub fn all(&self) -> Vec<Arc<Room>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().filter_map(Weak::upgrade).collect()
    }

    pub fn enter(&self, chat: &str) -> Arc<Room> {
        let mut rooms = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        rooms.get(chat).and_then(Weak::upgrade).unwrap_or_else(|| {
            let room = Arc::new(Room {
                chat: chat.to_owned(),
                state: Arc::default(),
                wake: watch::Sender::default(),
                typing: watch::Sender::new(None),
                answering: AtomicUsize::default(),
                swept_at: AtomicI64::default(),
                account: Account::default(),
                rooms: self.clone(),
            });
            rooms.insert(chat.to_owned(), Arc::downgrade(&room));
            room
        })
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        let mut rooms = self.rooms.0.lock().unwrap_or_else(PoisonError::into_inner);
        if rooms.get(&self.chat).is_some_and(|room| room.strong_count() == 0) {
            rooms.remove(&self.chat);
        }
    }
}

impl Room {
    /// The chat's state, brought up to date with its log.
    pub async fn state(&self, store: &Store) -> Result<OwnedMutexGuard<ChatState>, StoreError> {
        self.state_as_far_as(u64::MAX, store).await
    }

    /// The same, or else as far as `seq` if that needs no reading.
    pub(super) async fn state_as_far_as(
        &self,
        seq: u64,
        store: &Store,
    ) -> Result<OwnedMutexGuard<ChatState>, StoreError> {
        let mut state = Arc::clone(&self.state).lock_owned().await;
        if state.next_seq <= seq {
            store.replay(&self.chat, state.next_seq, |entry| state.apply(&entry)).await?;
        }
        Ok(state)
    }

    /// Tells this server's readers that the log has changed.
    pub(super) fn wake(&self, fresh: Fresh) {
        if let Some((entries, mut state)) = fresh.as_ref().zip(self.state.try_lock().ok()) {
            state.follow(entries);
        }
        self.wake.send_modify(|news| *news = News { number: news.number + 1, fresh });
    }

    pub(super) fn show_typing(&self, role: Role) {
        self.typing.send_replace(Some(role));
    }

    pub fn typing(&self) -> watch::Receiver<Option<Role>> {
        self.typing.subscribe()
    }

    pub fn changes(&self) -> watch::Receiver<News> {
        self.wake.subscribe()
    }
}
