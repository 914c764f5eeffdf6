//! A labelling study's slow work: finding its sentences, combining its answers, and saying how it stands.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::sync::{Mutex, watch};

use super::LabellingStudy;
use super::pool::{Gatherer, Pool};
use super::publishing::Publisher;
use crate::crowd::{Crowd, Place, Verdict};
use crate::research::annotate;
use crate::research::chats::Screener;
use crate::scheme::Layer;
use crate::study::Labelling;

const UPDATE_EVERY: Duration = Duration::from_secs(2);
const GATHER_EVERY: Duration = Duration::from_secs(15);

/// A study and its trial name the same chats, so each is read once for both.
#[derive(Default)]
pub(super) struct SharedPool {
    latest: watch::Sender<Arc<Pool>>,
    /// With when it last gathered.
    gatherer: Mutex<(Gatherer, Option<Instant>)>,
}

impl SharedPool {
    pub fn latest(&self) -> Arc<Pool> {
        Arc::clone(&self.latest.borrow())
    }

    async fn gather_if_older_than(&self, age: Duration, study: &LabellingStudy, layer: &Layer) -> Result<()> {
        let (gatherer, gathered_at) = &mut *self.gatherer.lock().await;
        if gathered_at.is_none_or(|at| at.elapsed() >= age) {
            let screener = Screener::Sharing(study.live.reader());
            let pool = gatherer.gather(study.live.store(), &screener, study.labelling(), layer).await?;
            *gathered_at = Some(Instant::now());
            if pool != *self.latest() {
                self.latest.send_replace(Arc::new(pool));
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Upkeep {
    publisher: Option<Publisher>,
    /// The crowd's count of changes, and the pool, when they were last combined.
    combined: Option<(u64, Arc<Pool>)>,
}

impl LabellingStudy {
    pub(super) async fn keep_up(self: Arc<Self>) {
        crate::live::repeat("combining the crowd's answers", UPDATE_EVERY, || self.update(GATHER_EVERY)).await;
    }

    /// For when a worker finishes or withdraws. If it fails, the chore tries again and reports it.
    pub async fn update_labels(self: &Arc<Self>) {
        _ = self.update(GATHER_EVERY).await;
    }

    /// Looks for new sentences too, if the pool is older than `age`. It computes much, so it keeps off the sockets' threads.
    pub(super) async fn update(self: &Arc<Self>, age: Duration) -> Result<()> {
        let (study, runtime) = (Arc::clone(self), tokio::runtime::Handle::current());
        let mut upkeep = Arc::clone(&self.upkeep).lock_owned().await;
        tokio::task::spawn_blocking(move || runtime.block_on(upkeep.run(&study, age))).await?
    }
}

impl Upkeep {
    async fn run(&mut self, study: &LabellingStudy, age: Duration) -> Result<()> {
        let (store, labelling) = (study.live.store(), study.labelling());
        let layer = annotate::layer(store, &labelling.layer).await?;
        study.pool.gather_if_older_than(age, study, &layer).await?;
        let pool = study.pool();
        let (crowd, changes) = {
            let mut stored = study.stored.lock().await;
            study.catch_up(&mut stored).await?;
            if self
                .combined
                .as_ref()
                .is_some_and(|(changes, with)| *changes == stored.changes && Arc::ptr_eq(with, &pool))
            {
                return Ok(());
            }
            (stored.crowd.clone(), stored.changes)
        };
        let verdicts = crowd.verdicts(labelling);
        if !study.running.study.is_trial {
            let publisher = match &mut self.publisher {
                Some(publisher) => publisher,
                none => none.insert(Publisher::new(store, &study.running.study.id, &layer.name).await?),
            };
            publisher.publish(store, &verdicts, &pool).await?;
        }
        study.progress.send_replace(progress(&crowd, &verdicts, &pool, labelling));
        self.combined = Some((changes, pool));
        Ok(())
    }
}

/// It names workers only by their pseudonyms.
fn progress(crowd: &Crowd, verdicts: &BTreeMap<Place, Verdict>, pool: &Pool, labelling: &Labelling) -> Value {
    let (given, each) = (crowd.labels_by_sentence(), labelling.workers_per_sentence);
    let labelled = pool.places.iter().filter_map(|place| verdicts.get(place));
    let workers = crowd.0.iter().filter(|(_, work)| !work.answers.is_empty()).map(|(worker, work)| {
        json!({
            "worker": worker,
            "answers": work.answers.len(),
            "known": work.score_on_known(labelling),
            "with_crowd": work.score_against(verdicts),
        })
    });
    json!({
        "layer": labelling.layer,
        "about_chats": pool.describe(),
        "sentences": pool.places.len(),
        "labelled": labelled.clone().count(),
        "answers": pool.places.iter().filter_map(|place| Some(given.get(place)?.len().min(each))).sum::<usize>(),
        "answers_needed": pool.places.len().saturating_mul(each),
        "alpha": crowd.agreement(),
        "labels": labelled.map(|verdict| &verdict.label).counts(),
        "workers": workers.collect_vec(),
    })
}
