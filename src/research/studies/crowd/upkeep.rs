//! A labelling study's slow work: finding its sentences, combining its answers, and saying how it stands.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::LabellingStudy;
use super::pool::{Gatherer, Pool};
use super::publishing::Publisher;
use crate::crowd::{Crowd, Place, Verdict};
use crate::research::annotate;
use crate::research::chats::Screener;
use crate::study::Labelling;

const UPDATE_EVERY: Duration = Duration::from_secs(2);
pub(super) const GATHER_EVERY: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct Upkeep {
    gatherer: Gatherer,
    gathered_at: Option<Instant>,
    publisher: Option<Publisher>,
    /// The crowd's count of changes when it was last combined, unless the pool has changed since.
    combined_at: Option<u64>,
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
        if self.gathered_at.is_none_or(|at| at.elapsed() >= age) {
            let pool = self.gatherer.gather(store, &Screener::Sharing(study.live.reader()), labelling, &layer).await?;
            self.gathered_at = Some(Instant::now());
            if pool != *study.pool() {
                study.pool.send_replace(Arc::new(pool));
                self.combined_at = None;
            }
        }
        let (crowd, changes) = {
            let mut stored = study.stored.lock().await;
            study.catch_up(&mut stored).await?;
            if self.combined_at == Some(stored.changes) {
                return Ok(());
            }
            (stored.crowd.clone(), stored.changes)
        };
        let (verdicts, pool) = (crowd.verdicts(labelling), study.pool());
        if !study.running.study.is_trial {
            let publisher = match &mut self.publisher {
                Some(publisher) => publisher,
                none => none.insert(Publisher::new(store, &study.running.study.id, &layer.name).await?),
            };
            publisher.publish(store, &verdicts, &pool).await?;
        }
        study.progress.send_replace(progress(&crowd, &verdicts, &pool, labelling));
        self.combined_at = Some(changes);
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
