//! Running chats.

mod between_workers;
mod chores;
mod engine;
mod erasing;
mod hearing;
mod links;
mod llm;
mod llm_turn;
mod peers;
mod progress;
mod reader;
mod reply_check;
mod room;
mod studies;
mod tagging;
mod turn_pool;
mod turns;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use chores::repeat;
pub use engine::Engine;
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use links::link_of;
pub use llm::Llm;
use peers::Peers;
pub use progress::Progress;
pub use reader::{Context, Reader};
pub use reply_check::ReplyCheck;
use room::Rooms;
pub use room::{Fresh, News, Room};
use sha2::{Digest, Sha256};
pub use studies::{CrisisNotice, Placement, RunningStudy, Step, WorkerHandle, WorkerStatus, code as completion_code};
use tokio::sync::{Mutex, Semaphore};
use turn_pool::TurnPool;

use crate::log::{Entry, Event};
use crate::pairing::Refused;
use crate::store::{Store, StoreError, random_token};
use crate::story::Origin;
use crate::telemetry::METRICS;

/// Past this many unanswered messages, new ones are told to retry.
const MOST_WAITING: u32 = 512;
/// Workers see each other's messages at once, so many more can wait for their labels.
const MOST_UNLABELLED: u32 = 20_000;
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// Enough to sit out a restart of the database.
const READS_BEFORE_GIVING_UP: usize = 20;

pub struct Live {
    store: Store,
    engine: Arc<Engine>,
    llm: Option<Arc<Llm>>,
    turn_pool: TurnPool,
    rooms: Rooms,
    /// Names this run of this server.
    server: String,
    peers: Peers,
    waiting: Arc<Semaphore>,
    unlabelled: Arc<Semaphore>,
    /// Labelling that nobody is waiting for takes turns here first, so that it cannot crowd out replies.
    background: Semaphore,
    wiping: Mutex<()>,
    /// The revisions of the stored stories and models that the engine holds, and of the ledger that the log does.
    loaded: Mutex<[i64; 3]>,
}

#[derive(Debug, thiserror::Error)]
pub enum LiveError {
    #[error("too many messages are waiting")]
    Busy,
    #[error("this chat was not shown that story")]
    UnknownStory,
    #[error(transparent)]
    Refused(#[from] Refused),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Live {
    /// Also takes up every message that was stored but not answered.
    pub async fn start(store: Store, engine: Engine, llm: Option<Arc<Llm>>) -> anyhow::Result<Arc<Self>> {
        let (peers, outbox) = Peers::new();
        let live = Arc::new(Self {
            store,
            engine: Arc::new(engine),
            llm,
            turn_pool: TurnPool::new(rayon::current_num_threads())?,
            rooms: Rooms::default(),
            server: hex::encode(rand::random::<[u8; 6]>()),
            peers,
            waiting: Arc::new(Semaphore::new(MOST_WAITING as usize)),
            unlabelled: Arc::new(Semaphore::new(MOST_UNLABELLED as usize)),
            background: Semaphore::new(rayon::current_num_threads()),
            wiping: Mutex::default(),
            loaded: Mutex::default(),
        });
        if live.store.is_shared() {
            live.join_peers(outbox).await?;
        }
        live.begin_chores().await?;
        Ok(live)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn reader(&self) -> &Reader {
        &self.engine.reader
    }

    pub fn llm(&self) -> Option<&Llm> {
        self.llm.as_deref()
    }

    /// Returns the new chat and its token.
    pub async fn open(
        &self,
        research: bool,
        locale: Option<String>,
        llm_provider: Option<String>,
    ) -> Result<(Arc<Room>, String), StoreError> {
        let (chat, token) = (hex::encode(rand::random::<[u8; 10]>()), random_token());
        let now = Timestamp::now();
        let mut opening = vec![Event::Opened { research, locale }, self.engine.greeting(now)];
        opening.extend(llm_provider.is_some().then_some(Event::LlmAgreed { provider: llm_provider }));
        self.store.create_chat(&chat, &token, &opening, now).await?;
        METRICS.chats.inc();
        Ok((self.rooms.enter(&chat), token))
    }

    pub fn room(&self, chat: &str) -> Arc<Room> {
        self.rooms.enter(chat)
    }

    pub async fn note_move(&self, room: &Room, locale: String) -> Result<(), StoreError> {
        self.record(room, &Event::Moved { locale }).await
    }

    /// Asks about the plan of someone who has been away, unless another socket already has.
    pub async fn welcome_back(&self, room: &Room) -> Result<(), StoreError> {
        let (state, now) = (room.state(&self.store).await?, Timestamp::now());
        if let Some(check_in) = self.engine.welcome_back(&state, now, rand::random()) {
            self.store.append_as(&room.chat, state.next_seq, &check_in, now).await?;
            self.announce(room, None);
        }
        Ok(())
    }

    pub async fn progress(&self, room: &Room, zone: &TimeZone) -> Result<Progress, StoreError> {
        // A calendar may be synced anywhere, so it does not learn the chat's id.
        let uid = hex::encode(&Sha256::digest(format!("plan {}", room.chat))[..16]);
        Ok(Progress::of(&room.state(&self.store).await?.seeker, &self.engine.coach, &uid, Timestamp::now(), zone))
    }

    pub async fn rate(&self, room: &Room, story: String, helpful: bool) -> Result<(), LiveError> {
        if !room.state(&self.store).await?.seeker.stories_seen.contains(&story) {
            return Err(LiveError::UnknownStory);
        }
        Ok(self.record(room, &Event::Rated { story, helpful }).await?)
    }

    pub async fn mark_misfit(&self, room: &Room, reply: u64) -> Result<(), StoreError> {
        let is_reply = |entry: &Entry| entry.seq == reply && matches!(entry.event, Event::Replied { .. });
        let is_past = reply < room.state(&self.store).await?.next_seq;
        if is_past && self.store.read(&room.chat, reply).await?.first().is_some_and(is_reply) {
            self.record(room, &Event::Misfit { reply }).await?;
        }
        Ok(())
    }

    pub async fn share(&self, room: &Room, research: bool) -> Result<(), StoreError> {
        self.record(room, &Event::Consented { research }).await
    }

    pub async fn agree_to_llm(&self, room: &Room, provider: Option<String>) -> Result<(), StoreError> {
        self.record(room, &Event::LlmAgreed { provider }).await
    }

    async fn record(&self, room: &Room, event: &Event) -> Result<(), StoreError> {
        self.store.append(&room.chat, event, Timestamp::now()).await?;
        self.announce(room, None);
        Ok(())
    }

    /// A page of the log, with the text of any seeker's story that is still shown. `fresh` serves if it starts at `seq`.
    pub async fn read(&self, room: &Room, seq: u64, fresh: Fresh) -> Result<Vec<Entry>, StoreError> {
        let mut entries = match fresh.filter(|entries| entries.first().is_some_and(|first| first.seq == seq)) {
            Some(entries) => entries.to_vec(),
            None => self.read_patiently(room, seq).await?,
        };
        for entry in &mut entries {
            if let Event::Replied { reply, .. } = &mut entry.event
                && let Some(shown) = reply.story.as_mut().filter(|story| story.origin == Origin::Seeker)
            {
                shown.text = self
                    .engine
                    .stories()
                    .get(&shown.id)
                    .map(|findable| findable.story.text.clone())
                    .unwrap_or_default();
            }
        }
        Ok(entries)
    }

    async fn read_patiently(&self, room: &Room, seq: u64) -> Result<Vec<Entry>, StoreError> {
        for _ in 1..READS_BEFORE_GIVING_UP {
            match self.store.read(&room.chat, seq).await {
                Err(StoreError::Database(_)) => tokio::time::sleep(RETRY_AFTER).await,
                read => return read,
            }
        }
        self.store.read(&room.chat, seq).await
    }

    /// Readers learn of it once the words have left the journal too, unless another process holds that up for long.
    pub async fn erase(self: &Arc<Self>, room: &Room, by: &str) -> Result<(), StoreError> {
        self.store.erase(&room.chat, by).await?;
        self.finish_erasing().await;
        self.announce(room, None);
        Ok(())
    }
}
