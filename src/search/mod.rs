//! Stories, tips and answers in tantivy, ranked by BM25 and the encoder together.

mod advice;
mod catalogue;
mod ranking;
mod stories;

pub use advice::AdviceIndex;
pub use ranking::{Judged, Ranker, Rankers};
pub use stories::StoryIndex;

use crate::coach::Guess;
use crate::encoder::Meaning;

#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    pub words: &'a str,
    /// The plain encoder's vector for the words.
    pub meaning: &'a [f32],
    pub about: &'a [Guess],
}

/// Gives the plain encoder's meaning for each text.
pub trait Meanings: Fn(&[&str]) -> Vec<Meaning> {}

impl<T: Fn(&[&str]) -> Vec<Meaning>> Meanings for T {}
