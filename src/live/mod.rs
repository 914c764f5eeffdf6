//! Running chats. A message is stored and acknowledged first, and answered as separate work that a restart resumes.

mod engine;
mod room;
mod workers;

use std::sync::Arc;
use std::time::Duration;

pub use engine::Engine;
use jiff::Timestamp;
pub use room::Room;
use room::Rooms;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use workers::Workers;

use crate::log::Event;
use crate::store::{Store, StoreError};

/// Past this many unanswered messages, new ones are told to retry.
const MOST_WAITING: u32 = 512;
const RETRY_AFTER: Duration = Duration::from_secs(1);
const WAIT_FOR_WIPE: Duration = Duration::from_secs(10);

pub struct Live {
    store: Store,
    engine: Arc<Engine>,
    workers: Workers,
    rooms: Rooms,
    waiting: Arc<Semaphore>,
    wiping: Mutex<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("too many messages are waiting")]
    Busy,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Live {
    /// Also takes up every message that was stored but not answered.
    pub async fn start(store: Store, engine: Engine) -> anyhow::Result<Arc<Self>> {
        let waiting = Arc::new(Semaphore::new(MOST_WAITING as usize));
        let live = Arc::new(Self {
            store,
            engine: Arc::new(engine),
            workers: Workers::new()?,
            rooms: Rooms::default(),
            waiting,
            wiping: Mutex::default(),
        });
        // A crash may have come between an erasure and its wipe.
        tokio::spawn(Arc::clone(&live).wipe_journal());
        for chat in live.store.chats_awaiting_replies().await? {
            tokio::spawn(Arc::clone(&live).answer_up_to(live.rooms.enter(&chat), u64::MAX, None));
        }
        Ok(live)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Returns the new chat and its token.
    pub async fn open(&self, research: bool, locale: Option<String>) -> Result<(Arc<Room>, String), StoreError> {
        let (chat, token) = (hex::encode(rand::random::<[u8; 10]>()), hex::encode(rand::random::<[u8; 32]>()));
        let now = Timestamp::now();
        self.store
            .create_chat(&chat, &token, &[Event::Opened { research, locale }, self.engine.greeting(now)], now)
            .await?;
        Ok((self.rooms.enter(&chat), token))
    }

    pub async fn resume(&self, token: &str) -> Result<Arc<Room>, StoreError> {
        Ok(self.rooms.enter(&self.store.chat_of(token).await?))
    }

    /// Returns the message's `seq` once it is on disk.
    pub async fn say(self: &Arc<Self>, room: &Arc<Room>, id: String, text: String) -> Result<u64, LiveError> {
        let place = Arc::clone(&self.waiting).try_acquire_owned().map_err(|_| LiveError::Busy)?;
        let seq = self.store.append(&room.chat, &Event::Said { id, text }, Timestamp::now()).await?;
        room.wake();
        tokio::spawn(Arc::clone(self).answer_up_to(Arc::clone(room), seq, Some(place)));
        Ok(seq)
    }

    pub async fn share(&self, room: &Room, research: bool) -> Result<(), StoreError> {
        self.store.append(&room.chat, &Event::Consented { research }, Timestamp::now()).await?;
        room.wake();
        Ok(())
    }

    /// Readers learn of it once the words have left the journal too, unless another process holds that up for long.
    pub async fn erase(self: &Arc<Self>, room: &Room) -> Result<(), StoreError> {
        self.store.erase(&room.chat).await?;
        if tokio::time::timeout(WAIT_FOR_WIPE, tokio::spawn(Arc::clone(self).wipe_journal())).await.is_err() {
            tracing::warn!("an erased chat stays in the journal until another process stops reading the database");
        }
        room.wake();
        Ok(())
    }

    async fn wipe_journal(self: Arc<Self>) {
        let _only_one_retries = self.wiping.lock().await;
        while self.store.wipe_journal().await.is_err() {
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }

    /// Refuses new messages, and waits for the replies that are owed.
    pub async fn finish(&self) {
        if let Ok(every_place) = self.waiting.acquire_many(MOST_WAITING).await {
            every_place.forget();
        }
    }

    /// Answers the chat's messages in order, as far as `seq`.
    async fn answer_up_to(self: Arc<Self>, room: Arc<Room>, seq: u64, _place: Option<OwnedSemaphorePermit>) {
        loop {
            match self.answer_next(&room, seq).await {
                Ok(Some(answered)) if answered < seq => {}
                Ok(_) | Err(StoreError::NoSuchChat) => return,
                Err(error) => {
                    tracing::error!("a reply could not be stored, and will be tried again: {error}");
                    tokio::time::sleep(RETRY_AFTER).await;
                }
            }
        }
    }

    /// Answers the oldest unanswered message unless it comes after `last`, and returns its `seq`.
    async fn answer_next(&self, room: &Room, last: u64) -> Result<Option<u64>, StoreError> {
        let state = Arc::new(room.state(&self.store).await?);
        let Some(message) = state.unanswered.front().filter(|message| message.seq <= last) else { return Ok(None) };
        let (engine, shared, now) = (Arc::clone(&self.engine), Arc::clone(&state), Timestamp::now());
        let answered =
            self.workers.run(move || engine.answer(&shared, &shared.unanswered[0], now, rand::random())).await;
        let events = answered.unwrap_or_else(|| self.engine.apology(&state, message, now));
        self.store.answer(&room.chat, message.seq, &events, Timestamp::now()).await?;
        room.wake();
        Ok(Some(message.seq))
    }
}
