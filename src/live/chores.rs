//! What a server does unasked: following other processes' changes, taking up abandoned turns, and erasing.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::{Live, RETRY_AFTER};
use crate::formats::model_file;
use crate::nlu::Labeller;
use crate::store::{LEDGER_CHANGED, LEDGER_LOGGED, MODELS, STORIES, StoryStatus};

/// How soon a change that another process made is noticed.
const RELOAD_EVERY: Duration = Duration::from_secs(1);
/// A message that two sweeps in a row find unanswered is taken up.
const SWEEP_EVERY: Duration = Duration::from_secs(2);
const EXPIRE_EVERY: Duration = Duration::from_secs(3600);
const EXPIRED_AT_ONCE: i64 = 100;
/// Prolific approves a submission by itself after 21 days, and a bonus may follow.
const TIME_TO_PAY: SignedDuration = SignedDuration::from_hours(30 * 24);
const WAIT_FOR_WIPE: Duration = Duration::from_secs(10);

/// Does the work now and after each pause, and logs only the first of a run of failures.
pub(crate) async fn repeat<F: Future<Output = anyhow::Result<()>>>(
    chore: &'static str,
    pause: Duration,
    mut work: impl FnMut() -> F,
) {
    let mut has_failed = false;
    loop {
        let failure = work().await.err();
        if let Some(error) = failure.as_ref().filter(|_| !has_failed) {
            tracing::error!(chore, %error, "a chore failed, and will be tried again");
        }
        has_failed = failure.is_some();
        tokio::time::sleep(pause).await;
    }
}

impl Live {
    pub(super) async fn begin_chores(self: &Arc<Self>) -> anyhow::Result<()> {
        let logged = self.store.revision(LEDGER_LOGGED).await?;
        let mut loaded = self.loaded.lock().await;
        let [.., of_ledger] = &mut *loaded;
        *of_ledger = logged;
        drop(loaded);
        self.reload().await?;
        let live = Arc::clone(self);
        tokio::spawn(async move { repeat("loading stories and models", RELOAD_EVERY, || live.reload()).await });
        // A crash may have come between an erasure and its wipe.
        tokio::spawn(Arc::clone(self).wipe_journal());
        let (live, seen) =
            (Arc::clone(self), tokio::sync::Mutex::new(self.store.unanswered().await?.into_iter().collect()));
        tokio::spawn(async move {
            repeat("finding unanswered messages", SWEEP_EVERY, || live.take_up_abandoned(&seen)).await
        });
        Ok(())
    }

    /// The server that stored them has died, or is far behind. If it answers too, only one reply is kept.
    async fn take_up_abandoned(
        self: &Arc<Self>,
        seen: &tokio::sync::Mutex<HashSet<(String, i64)>>,
    ) -> anyhow::Result<()> {
        let (mut seen, unanswered) = (seen.lock().await, HashSet::from_iter(self.store.unanswered().await?));
        for (chat, _) in unanswered.intersection(&seen) {
            let room = self.rooms.enter(chat);
            if room.answering.load(Ordering::Relaxed) == 0 {
                tokio::spawn(self.answer_up_to(room, u64::MAX, false, None));
            }
        }
        *seen = unanswered;
        Ok(())
    }

    pub async fn reload(&self) -> anyhow::Result<()> {
        let mut loaded = self.loaded.lock().await;
        let [of_stories, of_models, of_ledger] = &mut *loaded;
        let revision = self.store.revision(LEDGER_CHANGED).await?;
        if revision != *of_ledger {
            self.store.log_ledger().await?;
            self.store.set_revision(LEDGER_LOGGED, revision).await;
            *of_ledger = revision;
        }
        let revision = self.store.revision(MODELS).await?;
        if revision != *of_models {
            let mut retrained = Labeller::default();
            for (model, file) in self.store.serving_models().await? {
                match model_file::add(&mut retrained, &file) {
                    Ok(()) => tracing::info!(model, "a retrained model is serving"),
                    Err(error) => {
                        tracing::error!(model, %error, "a retrained model cannot be used, so its base is serving")
                    }
                }
            }
            self.engine.reader.serve(retrained);
            *of_models = revision;
        }
        let revision = self.store.revision(STORIES).await?;
        if revision != *of_stories {
            let stories = self.store.stories().await?.into_iter().filter(|stored| stored.status == StoryStatus::Shown);
            let (engine, shown) = (Arc::clone(&self.engine), stories.map(|stored| stored.encoded).collect());
            tokio::task::spawn_blocking(move || engine.show_stories(shown)).await??;
            *of_stories = revision;
        }
        Ok(())
    }

    /// Erases each chat that nobody has written in for the `period`, if there is one, and then workers' ids that are no
    /// longer needed.
    pub async fn keep_for(self: Arc<Self>, period: Option<SignedDuration>) {
        repeat("erasing old chats and workers' ids", EXPIRE_EVERY, || async {
            let expired = match period {
                Some(period) => self.expire(period).await,
                None => Ok(()),
            };
            expired.and(self.forget_workers().await)
        })
        .await;
    }

    async fn expire(self: &Arc<Self>, period: SignedDuration) -> anyhow::Result<()> {
        let cutoff = Timestamp::now().checked_sub(period)?;
        loop {
            let erased = self.store.expire(cutoff, EXPIRED_AT_ONCE).await?;
            if erased.is_empty() {
                return Ok(());
            }
            self.finish_erasing().await;
            erased.iter().for_each(|chat| self.announce(&self.room(chat), None));
        }
    }

    async fn forget_workers(self: &Arc<Self>) -> anyhow::Result<()> {
        if self.store.forget_workers(Timestamp::now() - TIME_TO_PAY).await? > 0 {
            self.finish_erasing().await;
        }
        Ok(())
    }

    /// Takes what has been erased out of the story index and the journal.
    pub(super) async fn finish_erasing(self: &Arc<Self>) {
        // If this fails, the chore tries again and reports it.
        _ = self.reload().await;
        if tokio::time::timeout(WAIT_FOR_WIPE, tokio::spawn(Arc::clone(self).wipe_journal())).await.is_err() {
            tracing::warn!("an erased chat stays in the journal until another process stops reading the database");
        }
    }

    async fn wipe_journal(self: Arc<Self>) {
        let _only_one_retries = self.wiping.lock().await;
        while self.store.wipe_journal().await.is_err() {
            tokio::time::sleep(RETRY_AFTER).await;
        }
    }
}
