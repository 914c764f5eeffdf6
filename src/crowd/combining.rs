//! What the answers add up to, and how well each worker did.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::{Crowd, Item, Place, Work};
use crate::metrics::{SMOOTHING, Vote, dawid_skene, krippendorff_alpha};
use crate::study::Labelling;

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub label: String,
    pub confidence: f64,
}

/// How many of a worker's answers could be compared with some labels, and how many of those matched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LabellerScore"))]
pub struct Score {
    pub matched: usize,
    pub of: usize,
}

impl Score {
    pub fn share(self) -> Option<f64> {
        (self.of > 0).then(|| self.matched as f64 / self.of as f64)
    }
}

fn truths(labelling: &Labelling) -> HashMap<Item, &str> {
    labelling.known.iter().map(|example| (Item::known(example), example.label.as_str())).collect()
}

impl Work {
    pub fn score_on_known(&self, labelling: &Labelling) -> Score {
        let truths = truths(labelling);
        self.score(|item| truths.get(item).copied())
    }

    pub fn score_against(&self, verdicts: &BTreeMap<Place, Verdict>) -> Score {
        self.score(|item| Some(verdicts.get(item.place()?)?.label.as_str()))
    }

    fn score<'a>(&self, label_of: impl Fn(&Item) -> Option<&'a str>) -> Score {
        let matches = self.counted().filter_map(|answer| Some(label_of(&answer.shown.item)? == answer.label));
        matches.fold(Score::default(), |Score { matched, of }, is_match| Score {
            matched: matched + usize::from(is_match),
            of: of + 1,
        })
    }
}

impl Crowd {
    pub fn labels_by_sentence(&self) -> HashMap<&Place, Vec<&str>> {
        let answers = self.0.values().flat_map(Work::counted);
        answers.filter_map(|answer| Some((answer.shown.item.place()?, answer.label.as_str()))).into_group_map()
    }

    pub fn agreement(&self) -> Option<f64> {
        krippendorff_alpha(&self.labels_by_sentence().into_values().collect_vec())
    }

    /// For each sentence that has all its answers. A person is one worker here, however often they came.
    pub fn verdicts(&self, labelling: &Labelling) -> BTreeMap<Place, Verdict> {
        let (known, mut votes, mut fixed) = (truths(labelling), Vec::new(), BTreeMap::new());
        let (mut items, mut people) = (IndexSet::new(), IndexSet::new());
        let mut labels: IndexSet<&str> = labelling.questions.labels().collect();
        for work in self.0.values() {
            for answer in work.counted() {
                let truth = known.get(&answer.shown.item);
                // The researcher has taken this known item out of the file.
                if truth.is_none() && answer.shown.item.place().is_none() {
                    continue;
                }
                let (item, worker) = (items.insert_full(&answer.shown.item).0, people.insert_full(&work.person).0);
                votes.push(Vote { item, worker, label: labels.insert_full(&answer.label).0 });
                fixed.extend(truth.map(|&truth| (item, labels.insert_full(truth).0)));
            }
        }
        let (chances, counts) =
            (dawid_skene(&votes, &fixed, labels.len(), SMOOTHING), votes.iter().counts_by(|vote| vote.item));
        let verdict = |(at, item): (usize, &Item)| {
            let place = item.place().filter(|_| counts[&at] >= labelling.workers_per_sentence)?;
            let best = chances.row(at).iter().position_max_by(|a, b| a.total_cmp(b))?;
            Some((place.clone(), Verdict { label: labels[best].to_owned(), confidence: chances[[at, best]] }))
        };
        items.into_iter().enumerate().filter_map(verdict).collect()
    }
}
