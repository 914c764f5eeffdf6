//! A fitted logistic regression, scored directly on sparse terms.

use ndarray::{Array1, Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::features::{Features, Term};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Linear {
    /// One row for each class.
    pub dense: Array2<f32>,
    /// Sorted.
    pub terms: Vec<Term>,
    /// One row for each term.
    pub sparse: Array2<f32>,
    pub bias: Array1<f32>,
}

impl Linear {
    /// Log-odds for each class, up to a constant.
    pub fn scores(&self, features: &Features) -> Array1<f32> {
        let mut scores = self.dense.dot(&ArrayView1::from(&features.dense)) + &self.bias;
        for row in features.terms.iter().filter_map(|term| self.terms.binary_search(term).ok()) {
            scores.scaled_add(features.term_value, &self.sparse.row(row));
        }
        scores
    }

    pub fn scaled(self, by: f32) -> Self {
        Self { dense: self.dense * by, sparse: self.sparse * by, bias: self.bias * by, terms: self.terms }
    }
}
