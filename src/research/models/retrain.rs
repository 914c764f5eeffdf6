//! Retraining one layer on settled labels, and comparing the result with the serving model.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::scoring::{Segments, headline, predict};
use super::{Corpus, Preparer};
use crate::chat::Chat;
use crate::coding::Views;
use crate::encoder::{self, Cache};
use crate::formats::{chat_script, model_file};
use crate::ledger::Mark;
use crate::nlu::{self, Dialogue, FeatureSet, Labeller, LayerModel, Needs, Outlook, Settings};

/// One chat in this many is kept for the comparison.
const HELD_OUT_ONE_IN: usize = 4;
/// Between them they have every stage, both speakers, chat and prose. Their labels are not used.
const REHEARSAL: [&str; 6] = [
    include_str!("../../../corpus/training/chats/early-ambivalent.chat"),
    include_str!("../../../corpus/training/chats/later-slipping-back.chat"),
    include_str!("../../../corpus/training/chats/openings-mixed-struggles.chat"),
    include_str!("../../../corpus/training/chats/openings-stage-contrasts.chat"),
    include_str!("../../../corpus/training/chats/planning-sms-step-goals.chat"),
    include_str!("../../../corpus/training/chats/posts-progress-reports.chat"),
];

/// These are stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "TrainedModel"))]
pub struct Trained {
    pub id: String,
    pub layer: String,
    pub by: String,
    #[cfg_attr(test, ts(type = "string"))]
    pub at: Timestamp,
    /// The model that was serving.
    pub against: Option<String>,
    pub sentences: usize,
    pub chats: usize,
    pub comparison: Option<Comparison>,
    /// The chats' marks, since a name must not outlive its chat.
    pub trained_on: BTreeSet<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ModelComparison"))]
pub struct Comparison {
    chats: usize,
    sentences: usize,
    serving: Option<Score>,
    candidate: Score,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Scores"))]
struct Score {
    accuracy: Option<f64>,
    kappa: Option<f64>,
}

pub struct Retraining<'a> {
    pub layer: &'a str,
    pub base: &'a Labeller,
    pub serving: &'a Labeller,
    /// The chats that the serving model has learned from.
    pub seen: &'a BTreeSet<String>,
    pub by: &'a str,
}

/// The chat with its settled labels in this layer and no others. `None` if it has none.
pub fn with_settled_labels(mut chat: Chat, layer: &str) -> Option<Chat> {
    for message in &mut chat.messages {
        message.annotations = Views::of(message, layer).flat_map(|views| views.settled().to_vec()).collect();
        message.cut_into_rows(0);
    }
    chat.messages.iter().any(|message| !message.annotations.is_empty()).then_some(chat)
}

impl Retraining<'_> {
    pub fn needs(&self) -> Needs {
        Needs {
            plain: true,
            ..Needs::of([self.base, self.serving].into_iter().filter_map(|models| models.model(self.layer)))
        }
    }

    /// Returns the model's file too. It learns every correction afresh on top of the base, the serving model's among
    /// them, so that none counts twice and an erased chat's are gone.
    pub fn run(&self, chats: Vec<Chat>, preparer: &Preparer) -> Result<(Trained, Vec<u8>)> {
        let layer = self.layer;
        let chats = chats.into_iter().filter_map(|chat| with_settled_labels(chat, layer)).collect_vec();
        ensure!(!chats.is_empty(), "there are no settled labels in \"{layer}\" yet; annotate some sentences first");
        let mut dialogues =
            preparer.dialogues(Corpus::of(vec![("the store".to_owned(), chats)])?, &[layer.to_owned()], true);
        let is_seen = |chat: &str| self.seen.contains(&Mark::of_id(chat).0);
        dialogues.sort_by_cached_key(|dialogue| (is_seen(&dialogue.chat), Sha256::digest(&dialogue.chat)));
        let unseen = dialogues.iter().filter(|dialogue| !is_seen(&dialogue.chat)).count();
        let dialogues = dialogues.iter().collect_vec();
        let (tests, lessons) =
            dialogues.split_at(dialogues.len().div_ceil(HELD_OUT_ONE_IN).min(unseen).min(dialogues.len() - 1));

        let model = match self.base.model(layer) {
            Some(base) => {
                nlu::correct(base, lessons, &preparer.own_sentences(&rehearsal()?, &Cache::open("rehearsal")))?
            }
            None => {
                let features = FeatureSet::default();
                nlu::train(
                    layer,
                    lessons,
                    Settings { features, encoder: encoder::ID, seed: 0, whole_sentences: false, none_shares: &[] },
                )?
            }
        };
        let score = |model: &LayerModel| {
            let found = headline(&predict(model, tests, Outlook::Live, Segments::Automatic, 0));
            Score { accuracy: found.accuracy, kappa: found.kappa }
        };
        let count = |dialogues: &[&Dialogue]| {
            dialogues.iter().flat_map(|dialogue| &dialogue.units).filter_map(|unit| unit.label(layer)).count()
        };
        let (id, file) = model_file::encode(&model)?;
        let trained = Trained {
            id,
            layer: layer.to_owned(),
            by: self.by.to_owned(),
            at: Timestamp::now(),
            against: self.serving.id(layer).map(str::to_owned),
            sentences: count(lessons),
            chats: lessons.len(),
            comparison: (!tests.is_empty()).then(|| Comparison {
                chats: tests.len(),
                sentences: count(tests),
                serving: self.serving.model(layer).map(score),
                candidate: score(&model),
            }),
            trained_on: lessons.iter().map(|dialogue| Mark::of_id(&dialogue.chat).0).collect(),
        };
        Ok((trained, file))
    }
}

fn rehearsal() -> Result<Vec<Chat>> {
    REHEARSAL.iter().map(|script| chat_script::read("rehearsal", script)).flatten_ok().collect()
}
