//! Storing a message, and answering it as separate work that any server can take up.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit};

use super::llm::Fallback;
use super::llm_turn::fall_back;
use super::turn_pool::MOST_WORK_OF_SHORT_JOB;
use super::{Engine, Fresh, Live, LiveError, MOST_WAITING, RETRY_AFTER, Room};
use crate::log::{ChatState, Entry, Event};
use crate::store::{StoreError, stored_time};
use crate::telemetry::METRICS;

/// Past a language model's time and this much more, the task that was waiting on it is taken to have died.
const TIME_TO_STORE: Duration = Duration::from_secs(2);

impl Live {
    /// Returns the message's `seq` once it is on disk.
    pub async fn say(self: &Arc<Self>, room: &Arc<Room>, said: Event, awaits_reply: bool) -> Result<u64, LiveError> {
        let (queue, began) = (if awaits_reply { &self.waiting } else { &self.unlabelled }, Instant::now());
        let place = Arc::clone(queue).try_acquire_owned().map_err(|_| LiveError::Busy)?;
        let at = stored_time();
        let (seq, is_new) = self.store.append(&room.chat, &said, at).await?;
        if is_new {
            METRICS.messages.inc();
            self.announce(room, Some([Entry { seq, at, event: said }].into()));
        }
        let answered = self.answer_up_to(Arc::clone(room), seq, is_new, Some(place));
        tokio::spawn(async move {
            answered.await;
            if awaits_reply && is_new {
                METRICS.reply_seconds.observe(began.elapsed().as_secs_f64());
            }
        });
        Ok(seq)
    }

    /// Refuses new messages, and waits for the replies that are owed.
    pub async fn finish(&self) {
        if let Ok(every_place) = self.waiting.acquire_many(MOST_WAITING).await {
            every_place.forget();
        }
    }

    pub fn replies_owed(&self) -> usize {
        MOST_WAITING as usize - self.waiting.available_permits()
    }

    /// Answers the chat's messages in order, as far as `seq`. `is_own` says that this task has just stored that one.
    pub(super) fn answer_up_to(
        self: &Arc<Self>,
        room: Arc<Room>,
        seq: u64,
        mut is_own: bool,
        place: Option<OwnedSemaphorePermit>,
    ) -> impl Future<Output = ()> + use<> {
        room.answering.fetch_add(1, Ordering::Relaxed);
        let live = Arc::clone(self);
        async move {
            loop {
                match live.answer_next(&room, seq, &mut is_own).await {
                    Ok(Some(answered)) if answered < seq => {}
                    Ok(_) | Err(StoreError::NoSuchChat | StoreError::Unreadable(_)) => break,
                    Err(error) => {
                        tracing::error!(%error, "a reply could not be stored, and will be tried again");
                        tokio::time::sleep(RETRY_AFTER).await;
                    }
                }
            }
            room.answering.fetch_sub(1, Ordering::Relaxed);
            drop(place);
        }
    }

    /// Answers the oldest unanswered message unless it comes after `last`, and returns its `seq`, or 0 after a wait for it.
    async fn answer_next(&self, room: &Room, last: u64, is_own: &mut bool) -> Result<Option<u64>, StoreError> {
        let state = room.state_as_far_as(last, &self.store).await?;
        let Some(message) = state.unanswered.front().filter(|message| message.seq <= last) else { return Ok(None) };
        let Some(llm) = self.llm.as_ref().filter(|llm| llm.is_agreed(&state)) else {
            return self.answer_by_script(room, state, None).await;
        };
        // Only the task that stored a message calls the model for it, and once, however many servers there are.
        if message.seq == last && std::mem::take(is_own) {
            let snapshot = Arc::new(state.clone());
            drop(state);
            let (events, state) = (self.converse(llm, room, snapshot).await, room.state(&self.store).await?);
            return match events {
                Some(events) => self.store_turn(room, state, last, events).await,
                None if state.unanswered.front().is_some_and(|message| message.seq == last) => {
                    self.answer_by_script(room, state, Some("abandoned")).await
                }
                None => Ok(None),
            };
        }
        if Timestamp::now() >= message.at + llm.timeout + TIME_TO_STORE {
            return self.answer_by_script(room, state, Some("abandoned")).await;
        }
        let mut changes = room.changes();
        drop(state);
        _ = tokio::time::timeout(RETRY_AFTER, changes.changed()).await;
        room.state(&self.store).await.map(|_| Some(0))
    }

    async fn answer_by_script(
        &self,
        room: &Room,
        state: OwnedMutexGuard<ChatState>,
        reason: Option<Fallback>,
    ) -> Result<Option<u64>, StoreError> {
        let work = self.work_to_answer(&state);
        // A long one must not hold this up while it waits in its own lane.
        let is_background = state.is_between_workers() && work <= MOST_WORK_OF_SHORT_JOB;
        let lane = if is_background { self.background.acquire().await.ok() } else { None };
        let state = Arc::new(state);
        let (shared, message) = (Arc::clone(&state), &state.unanswered[0]);
        let answered = self
            .compute(room, work, move |engine| {
                engine.answer(&shared, &shared.unanswered[0], Timestamp::now(), rand::random())
            })
            .await;
        drop(lane);
        let events = answered.unwrap_or_else(|| self.engine.apology(&state, message, stored_time()));
        let (events, seq) = (reason.into_iter().fold(events, fall_back), message.seq);
        self.store_turn(room, Arc::into_inner(state).expect("the worker has let go of the state"), seq, events).await
    }

    /// Counted and not estimated, or a few made-up words would pass for a short message.
    pub(super) fn work_to_answer(&self, state: &ChatState) -> usize {
        state.texts_to_read().map(|text| self.engine.reader.plain.tokens_in(text)).sum()
    }

    /// `None` if the job panicked.
    pub(super) async fn compute<T: Send + 'static>(
        &self,
        room: &Room,
        work: usize,
        job: impl FnOnce(&Engine) -> T + Send + 'static,
    ) -> Option<T> {
        let engine = Arc::clone(&self.engine);
        self.turn_pool.run(&room.account, work, move || job(&engine)).await
    }

    async fn store_turn(
        &self,
        room: &Room,
        mut state: OwnedMutexGuard<ChatState>,
        seq: u64,
        events: Vec<Event>,
    ) -> Result<Option<u64>, StoreError> {
        let at = stored_time();
        let stored = self.store.answer(&room.chat, seq, &events, at).await;
        let first = stored.as_ref().ok().copied().flatten();
        let entries: Fresh =
            first.map(|first| events.into_iter().zip(first..).map(|(event, seq)| Entry { seq, at, event }).collect());
        let is_current = entries.as_deref().is_some_and(|entries| state.follow(entries));
        self.announce(room, entries);
        // More may have been said, or another server may have answered. The next turn must know.
        if !is_current {
            let next_seq = state.next_seq;
            self.store
                .replay(&room.chat, next_seq, |entry| state.apply(&entry))
                .await
                .inspect_err(|_| *state = Default::default())?;
        }
        stored.map(|_| Some(seq))
    }
}
