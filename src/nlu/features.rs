//! What a classifier sees of a stretch of words.

use std::hash::Hasher;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Sentence;

/// The length of a stretch's vector of terms, beside the encoder's vector of length one.
const TERMS_WEIGHT: f32 = 0.8;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FeatureSet {
    /// The encoder, Mayfield's features and lemmas.
    #[default]
    Stagecoach,
    /// Manuvinakurike, Bharadwaj and Georgila (2018): lemmas without stop words, and no context.
    Manuvinakurike,
    /// Mayfield and colleagues: n-grams of words and parts of speech, marked with the speaker's role, and context.
    Mayfield,
}

impl FeatureSet {
    pub fn uses_encoder(self) -> bool {
        self == Self::Stagecoach
    }

    pub fn uses_context(self) -> bool {
        self != Self::Manuvinakurike
    }

    pub(super) fn of(self, sentence: &Sentence, words: Range<usize>) -> Features {
        let tokens = &sentence.tokens[words.clone()];
        let mut terms = Vec::new();
        if self != Self::Mayfield {
            terms.extend(
                tokens.iter().filter(|token| !token.tag.is_stop_word()).map(|token| Term::of("lemma").and(token.lemma)),
            );
        }
        if self != Self::Manuvinakurike {
            let edge = Term::of("edge");
            let words: Vec<Term> =
                [edge].into_iter().chain(tokens.iter().map(|token| token.word)).chain([edge]).collect();
            let tags: Vec<Term> =
                [edge].into_iter().chain(tokens.iter().map(|token| Term(token.tag as u64))).chain([edge]).collect();
            let ngrams = tokens.iter().map(|token| token.word).chain(words.windows(2).map(|pair| pair[0].and(pair[1])));
            let role = Term::of("role").and(Term::of(&sentence.speaker));
            terms.extend(ngrams.flat_map(|ngram| [ngram, role.and(ngram)]));
            terms.extend(tags.windows(2).map(|pair| pair[0].and(pair[1])));
            terms.push(Term::of("length").and(Term(tokens.len().max(1).ilog2().into())));
        }
        let encoding = sentence.encoding.as_ref().filter(|_| self.uses_encoder());
        Features::new(encoding.map(|encoding| encoding.mean(words)).unwrap_or_default(), terms, TERMS_WEIGHT)
    }
}

/// A hashed n-gram or other discrete feature. Models hold these, never words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Term(pub u64);

impl Term {
    pub fn of(text: &str) -> Self {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(text.as_bytes());
        Self(hasher.finish())
    }

    pub fn and(self, other: Self) -> Self {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&self.0.to_le_bytes());
        hasher.write(&other.0.to_le_bytes());
        Self(hasher.finish())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Features {
    pub dense: Vec<f32>,
    /// Sorted and distinct.
    pub terms: Vec<Term>,
    /// The value of every term.
    pub term_value: f32,
}

impl Features {
    /// `weight` is the length of the terms' vector, so that a long sentence does not shout.
    pub fn new(dense: Vec<f32>, mut terms: Vec<Term>, weight: f32) -> Self {
        terms.sort_unstable();
        terms.dedup();
        terms.shrink_to_fit();
        Self { term_value: weight / (terms.len().max(1) as f32).sqrt(), dense, terms }
    }
}
