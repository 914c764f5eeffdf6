//! Running a study in which crowdworkers label sentences.

mod pool;
mod publishing;
mod upkeep;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use jiff::Timestamp;
use pool::{Pool, chat_key, objection_to};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::{Mutex, watch};
use upkeep::{SharedPool, Upkeep};

use crate::crowd::{Dealer, Excerpt, Item, Work};
use crate::live::{Live, LiveError, RunningStudy};
use crate::log::Event;
use crate::pairing::Refused;
use crate::research::annotate;
use crate::research::chats::record::Record;
use crate::store::{StoreError, StoredCrowd};
use crate::study::Labelling;

/// Before a worker is turned away, the pool is gathered again if it is older than this.
const FRESH_FOR: Duration = Duration::from_secs(1);

pub struct LabellingStudy {
    live: Arc<Live>,
    running: Arc<RunningStudy>,
    stored: Mutex<StoredCrowd>,
    pool: Arc<SharedPool>,
    progress: watch::Sender<Value>,
    upkeep: Arc<Mutex<Upkeep>>,
}

/// What a worker is to answer now.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LabellingTask"))]
pub struct Task {
    id: u64,
    practice: bool,
    /// Among the practice examples, or else among the sentences.
    number: usize,
    of: usize,
    #[serde(flatten)]
    excerpt: Excerpt,
}

/// What a worker is told after a practice example.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Explanation {
    right: bool,
    why: String,
}

impl LabellingStudy {
    /// The study and then its trial, which share one pool. Nothing for any other kind of study.
    pub async fn open(live: &Arc<Live>, study_and_trial: [&Arc<RunningStudy>; 2]) -> anyhow::Result<Vec<Arc<Self>>> {
        let (pool, mut opened) = (Arc::<SharedPool>::default(), Vec::new());
        for running in study_and_trial {
            let Some(labelling) = &running.study.labelling else { continue };
            let study = Arc::new(Self {
                live: Arc::clone(live),
                running: Arc::clone(running),
                stored: Mutex::default(),
                pool: Arc::clone(&pool),
                progress: watch::Sender::default(),
                upkeep: Arc::default(),
            });
            study.check(labelling).await.with_context(|| format!("study \"{}\"", *running.study.id))?;
            study.update(Duration::MAX).await?;
            tokio::spawn(Arc::clone(&study).keep_up());
            opened.push(study);
        }
        Ok(opened)
    }

    pub fn id(&self) -> &str {
        &self.running.study.id
    }

    async fn check(&self, labelling: &Labelling) -> anyhow::Result<()> {
        let layer = annotate::layer(self.live.store(), &labelling.layer).await;
        let layer =
            layer.map_err(|error| anyhow!("{error}; add it in the console's codebook, or import labels in it"))?;
        labelling.check_labels(&layer).map_err(anyhow::Error::msg)?;
        let mut stored = self.stored.lock().await;
        self.catch_up(&mut stored).await?;
        let is_other =
            |work: &&Work| !work.answers.is_empty() && work.layer != layer.name && !self.running.study.is_trial;
        if let Some(work) = stored.crowd.0.values().find(is_other) {
            bail!("its workers have labelled \"{}\"; to label \"{}\", give it a new id", work.layer, layer.name);
        }
        Ok(())
    }

    pub fn labelling(&self) -> &Labelling {
        self.running.study.labelling.as_deref().expect("it was opened for a labelling study")
    }

    pub fn describe_chats(&self) -> String {
        self.pool().describe()
    }

    pub fn progress(&self) -> Value {
        self.progress.borrow().clone()
    }

    fn pool(&self) -> Arc<Pool> {
        self.pool.latest()
    }

    async fn catch_up(&self, stored: &mut StoredCrowd) -> Result<(), StoreError> {
        self.live.store().catch_up_on_crowd(&self.running.study.id, stored).await
    }

    async fn add(&self, stored: &StoredCrowd, worker: &str, event: Event) -> Result<Option<u64>, StoreError> {
        self.live.store().add_to_crowd(&self.running.study.id, stored, worker, event).await
    }

    fn dealer<'a>(&'a self, stored: &'a StoredCrowd) -> Dealer<'a> {
        Dealer {
            crowd: &stored.crowd,
            labelling: self.labelling(),
            hold: *self.running.study.grace,
            now: Timestamp::now(),
        }
    }

    /// Whether to turn a newcomer away. A trial always has its practice to show.
    pub async fn is_full_for(self: &Arc<Self>, person: &str) -> Result<bool, LiveError> {
        if self.running.study.is_trial || !self.has_nothing_for(person).await? {
            return Ok(false);
        }
        self.update(FRESH_FOR).await.map_err(|_| LiveError::Busy)?;
        Ok(self.has_nothing_for(person).await?)
    }

    async fn has_nothing_for(&self, person: &str) -> Result<bool, StoreError> {
        let (mut stored, pool) = (self.stored.lock().await, self.pool());
        self.catch_up(&mut stored).await?;
        // Someone who has had all their visits must hear that from the lobby, and not be told to return the task.
        let visits = stored.crowd.0.values().filter(|work| work.person == person).count();
        Ok(visits < self.running.study.repeats.get() as usize
            && self.dealer(&stored).first_open(person, &pool.places).is_none())
    }

    pub async fn has_done_share(&self, worker: &str) -> Result<bool, StoreError> {
        let mut stored = self.stored.lock().await;
        self.catch_up(&mut stored).await?;
        Ok(stored.crowd.0.get(worker).is_some_and(|work| work.answers.len() >= self.labelling().sentences_per_worker))
    }

    /// The same task until it is answered or lapses. `None` when the worker has finished.
    pub async fn next(&self, worker: &str) -> Result<Option<Task>, LiveError> {
        let (mut stored, pool, labelling) = (self.stored.lock().await, self.pool(), self.labelling());
        let (mut barred_chats, mut may_keep) = (HashSet::new(), true);
        loop {
            self.catch_up(&mut stored).await?;
            let (dealer, work) = (self.dealer(&stored), stored.crowd.0.get(worker).ok_or(Refused::OutOfTurn)?);
            let held = dealer.held_by(work).filter(|_| may_keep);
            let places = pool.places.iter().filter(|place| !barred_chats.contains(&place.chat));
            let item = held.map(|held| held.item.clone()).or_else(|| dealer.next(work, places, &mut rand::rng()));
            let Some(item) = item else { return Ok(None) };
            let Some(excerpt) = self.excerpt(&item, &pool).await? else {
                barred_chats.extend(item.place().map(|place| place.chat.clone()));
                may_keep = false;
                continue;
            };
            let practice = matches!(item, Item::Practice { .. });
            let id = match held {
                Some(held) => Some(held.seq),
                None => self.add(&stored, worker, Event::Shown { item }).await?,
            };
            let (done, of) = match practice {
                true => (work.practised, labelling.practice.len()),
                false => (work.answers.len(), labelling.sentences_per_worker),
            };
            if let Some(id) = id {
                return Ok(Some(Task { id, practice, number: done + 1, of, excerpt }));
            }
        }
    }

    /// A chat's words are read afresh each time, so that none is shown after it has been erased, withheld or flagged.
    async fn excerpt(&self, item: &Item, pool: &Pool) -> Result<Option<Excerpt>, StoreError> {
        let Labelling { practice, known, .. } = self.labelling();
        let place = match item {
            Item::Practice { example } => return Ok(practice.get(*example).map(Excerpt::of_example)),
            Item::Known { .. } => {
                return Ok(known.iter().find(|known| Item::known(known) == *item).map(Excerpt::of_example));
            }
            Item::Sentence { place } => place,
        };
        let Some(chat) = pool.chats.get(&place.chat) else { return Ok(None) };
        let record = Record::load(self.live.store(), chat)
            .await?
            .ok()
            .filter(|record| chat_key(record) == place.chat && objection_to(record).is_none());
        Ok(record.and_then(|Record { chat, names, .. }| {
            let at = chat.messages.iter().position(|message| message.seq == place.message)?;
            Excerpt::masked(&chat.messages[..=at], place.span, &names)
        }))
    }

    /// Answers the task with this `id`, or corrects the last answer. One for any other task is from a stale tab, and is dropped.
    pub async fn answer(&self, worker: &str, id: u64, label: &str) -> Result<Option<Explanation>, LiveError> {
        let mut stored = self.stored.lock().await;
        loop {
            self.catch_up(&mut stored).await?;
            let work = stored.crowd.0.get(worker).ok_or(Refused::OutOfTurn)?;
            let open = work.unanswered.as_ref().filter(|shown| shown.seq == id);
            if open.is_none() && !work.answers.last().is_some_and(|last| last.shown.seq == id && last.label != label) {
                return Ok(None);
            }
            let is_spare = open.is_some() && self.dealer(&stored).is_too_late(work);
            if self
                .add(&stored, worker, Event::Answered { shown: id, label: label.to_owned(), is_spare })
                .await?
                .is_some()
            {
                let example = open.and_then(|shown| match shown.item {
                    Item::Practice { example } => self.labelling().practice.get(example),
                    _ => None,
                });
                return Ok(example.and_then(|example| {
                    Some(Explanation { right: example.label == label, why: example.why.as_ref()?.to_string() })
                }));
            }
        }
    }
}
