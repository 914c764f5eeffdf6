//! Dawid and Skene's (1979) way to combine labels: estimate in turn each item's label and each worker's confusions.

use std::collections::BTreeMap;

use ndarray::{Array2, Array3, Axis};

const ROUNDS: usize = 50;
/// Keeps logarithms finite.
const FLOOR: f64 = 1e-10;
/// A worker meets each label only a few times, which is too few to show how they confuse it. So this many imagined
/// answers are added for each label, right as often as the worker is overall.
pub const SMOOTHING: f64 = 10.0;

/// Items, workers and labels are each numbered from zero, without gaps.
#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub item: usize,
    pub worker: usize,
    pub label: usize,
}

/// By item and label, the chance that the label is right. `truths` gives the labels of the items that are known.
/// With no `smoothing`, it is the method as it was published.
pub fn dawid_skene(votes: &[Vote], truths: &BTreeMap<usize, usize>, labels: usize, smoothing: f64) -> Array2<f64> {
    let Some(items) = votes.iter().map(|vote| vote.item + 1).max() else { return Array2::zeros((0, labels)) };
    let settle = |mut weights: Array2<f64>| {
        for (&item, &label) in truths {
            weights.row_mut(item).fill(0.0);
            weights[[item, label]] = 1.0;
        }
        &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))
    };
    let mut counts = Array2::zeros((items, labels));
    votes.iter().for_each(|vote| counts[[vote.item, vote.label]] += 1.0);
    (0..ROUNDS).fold(settle(counts), |chances, _| {
        let log_confusions = confusions(votes, &chances, smoothing).mapv(f64::ln);
        let log_priors = chances.sum_axis(Axis(0)).mapv(|sum| (sum / items as f64).max(FLOOR).ln());
        let mut weights = Array2::from_shape_fn((items, labels), |(_, label)| log_priors[label]);
        for &Vote { item, worker, label } in votes {
            (0..labels).for_each(|truth| weights[[item, truth]] += log_confusions[[worker, truth, label]]);
        }
        for mut row in weights.rows_mut() {
            let most = row.fold(f64::MIN, |most, &weight| most.max(weight));
            row.mapv_inplace(|weight| (weight - most).exp());
        }
        settle(weights)
    })
}

/// By worker, true label and given label, the chance of giving it.
fn confusions(votes: &[Vote], chances: &Array2<f64>, smoothing: f64) -> Array3<f64> {
    let (workers, labels) = (votes.iter().map(|vote| vote.worker + 1).max().unwrap_or(0), chances.ncols());
    let mut counts = Array3::<f64>::zeros((workers, labels, labels));
    for &Vote { item, worker, label } in votes {
        (0..labels).for_each(|truth| counts[[worker, truth, label]] += chances[[item, truth]]);
    }
    for mut own in counts.outer_iter_mut() {
        let accuracy = (own.diag().sum() + 1.0) / (own.sum() + 2.0);
        for ((truth, given), count) in own.indexed_iter_mut() {
            let share = if truth == given { accuracy } else { (1.0 - accuracy) / (labels - 1) as f64 };
            *count = (*count + smoothing * share).max(FLOOR);
        }
    }
    &counts / &counts.sum_axis(Axis(2)).insert_axis(Axis(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Example {
        votes: Vec<[usize; 3]>,
        truths: BTreeMap<usize, usize>,
        chances: Vec<Vec<f64>>,
    }

    /// `tests/peers/crowd.py` checks that the file holds what crowd-kit gives.
    #[test]
    fn without_smoothing_it_matches_crowd_kit() {
        let example: Example = serde_json::from_str(include_str!("../../tests/fixtures/crowd-kit.json")).unwrap();
        let votes: Vec<Vote> =
            example.votes.iter().map(|&[item, worker, label]| Vote { item, worker, label }).collect();
        let ours = dawid_skene(&votes, &example.truths, example.chances[0].len(), 0.0);
        for (ours, theirs) in itertools::zip_eq(&ours, example.chances.concat()) {
            assert!((ours - theirs).abs() < 1e-6, "{ours} {theirs}");
        }
    }

    #[test]
    fn a_single_vote_for_a_single_label_stands() {
        let chances = dawid_skene(&[Vote { item: 0, worker: 0, label: 0 }], &BTreeMap::new(), 1, SMOOTHING);
        assert_eq!(chances[[0, 0]], 1.0);
    }
}
