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
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use workers::Workers;

use crate::log::Event;
use crate::store::{Store, StoreError};

/// Past this many unanswered messages, new ones are told to retry.
const MOST_WAITING: u32 = 512;
const RETRY_AFTER: Duration = Duration::from_secs(2);

pub struct Live {
    store: Store,
    engine: Arc<Engine>,
    workers: Workers,
    rooms: Rooms,
    waiting: Arc<Semaphore>,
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
        });
        for chat in live.store.chats_awaiting_replies().await? {
            tokio::spawn(Arc::clone(&live).answer_all(live.rooms.enter(&chat), None));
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
        tokio::spawn(Arc::clone(self).answer_all(Arc::clone(room), Some(place)));
        Ok(seq)
    }

    pub async fn share(&self, room: &Room, research: bool) -> Result<(), StoreError> {
        self.store.append(&room.chat, &Event::Consented { research }, Timestamp::now()).await?;
        room.wake();
        Ok(())
    }

    /// Readers learn of it only after the words have left the journal too, unless that has to wait.
    pub async fn erase(&self, room: &Room) -> Result<(), StoreError> {
        self.store.erase(&room.chat).await?;
        if let Err(error) = self.store.wipe_journal().await {
            tracing::warn!("an erased chat is still in the journal, and will be wiped as soon as possible: {error}");
            let store = self.store.clone();
            tokio::spawn(async move {
                while store.wipe_journal().await.is_err() {
                    tokio::time::sleep(RETRY_AFTER).await;
                }
            });
        }
        room.wake();
        Ok(())
    }

    /// Refuses new messages, and waits for the replies that are owed.
    pub async fn finish(&self) {
        if let Ok(every_place) = self.waiting.acquire_many(MOST_WAITING).await {
            every_place.forget();
        }
    }

    async fn answer_all(self: Arc<Self>, room: Arc<Room>, _place: Option<OwnedSemaphorePermit>) {
        loop {
            match self.answer_next(&room).await {
                Ok(0) | Err(StoreError::NoSuchChat) => return,
                Ok(_) => {}
                Err(error) => {
                    tracing::error!("a reply could not be stored, and will be tried again: {error}");
                    tokio::time::sleep(RETRY_AFTER).await;
                }
            }
        }
    }

    /// Answers the oldest unanswered message, and returns how many were left behind it.
    async fn answer_next(&self, room: &Room) -> Result<usize, StoreError> {
        let state = Arc::new(room.state(&self.store).await?);
        let Some(message) = state.unanswered.front() else { return Ok(0) };
        let (engine, shared, now) = (Arc::clone(&self.engine), Arc::clone(&state), Timestamp::now());
        let answered =
            self.workers.run(move || engine.answer(&shared, &shared.unanswered[0], now, rand::random())).await;
        let events = answered.unwrap_or_else(|| self.engine.apology(&state, message, now));
        self.store.answer(&room.chat, message.seq, &events, Timestamp::now()).await?;
        room.wake();
        Ok(state.unanswered.len() - 1)
    }
}
