//! The encoder, a BERT with two sets of weights.
//!
//! Tuned, it reads a whole message for the built-in models and the guard. Plain, as it is published, it reads single
//! sentences for search and for the models that users train.

mod attention;
mod bert;
mod cache;
mod files;
mod linear;
mod meaning;
pub mod ready_made;
mod rounding;
mod tokens;
mod tuned;
mod weights;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use bert::Bert;
pub use cache::Cache;
use half::f16;
pub use meaning::Meaning;
use ndarray::Array2;
use tokens::Tokens;
pub use tokens::{Reach, Window};
pub use tuned::{Adapter, TunedEncoder, reference_passages};
use weights::Weights;

use crate::nlu::{Encoding, Needs, Passage};
use crate::telemetry::METRICS;

/// Stored in each model file. It must change whenever the states would, by more than their rounding.
pub const ID: &str = "e5-small-v2:8+12";
/// A middle block keeps the grammar that the last one has given up for meaning.
const TAPS: [usize; 2] = [8, 12];
const BLOCK_WIDTH: usize = 384;
const WIDTH: usize = BLOCK_WIDTH * TAPS.len();
const WINDOWS_IN_GIST: usize = 2;
/// Typical text, from which the layers learn how large their inputs are.
const SAMPLE: [&str; 7] = [
    "I've been walking to work since March, and my clothes fit better.",
    "not really, no",
    "What would make it easier to cook on a busy evening?",
    "my sister keeps bringing cake round and i cant say no to her",
    "Thanks, that sounds like a good idea!",
    "The doctor said that I should lose about 20 pounds, but I feel fine as I am.",
    "Tomorrow we're going to start with a smaller plate at dinner.",
];

/// The published files, from which either encoder is made.
pub struct Pretrained {
    weights: Vec<u8>,
    token_embeddings: Arc<Array2<f16>>,
    tokens: Arc<Tokens>,
}

impl Pretrained {
    /// From `folder`, or else from the Hugging Face cache, downloading on first use.
    pub fn read(folder: Option<&Path>) -> Result<Self> {
        let (weights, vocabulary) = files::read(folder)?;
        let token_embeddings = Arc::new(Weights::read(&weights, &[])?.token_embeddings()?);
        Ok(Self { weights, token_embeddings, tokens: Arc::new(Tokens::load(vocabulary)?) })
    }

    pub fn plain(&self) -> Result<Encoder> {
        let sample: Vec<Window> = SAMPLE.iter().flat_map(|text| self.tokens.windows(0, text)).collect();
        Ok(Encoder { bert: self.bert(&[], &sample)?, tokens: Arc::clone(&self.tokens) })
    }

    /// What a tuned encoder is given of a passage.
    pub fn windows(&self, passage: &Passage<'_>, reach: Reach) -> Vec<Window> {
        self.tokens.passage_windows(0, passage, reach)
    }

    fn bert(&self, adapters: &[&[u8]], sample: &[Window]) -> Result<Bert> {
        Bert::load(&Weights::read(&self.weights, adapters)?, Arc::clone(&self.token_embeddings), sample)
    }
}

/// Those that some models need.
#[derive(Clone, Default)]
pub struct Encoders {
    pub plain: Option<Arc<Encoder>>,
    pub tuned: Option<Arc<TunedEncoder>>,
}

impl Encoders {
    /// If neither is needed, nothing is read or downloaded.
    pub fn load(needs: Needs, folder: Option<&Path>) -> Result<Self> {
        if needs == Needs::default() {
            return Ok(Self::default());
        }
        let pretrained = Pretrained::read(folder)?;
        Ok(Self {
            plain: needs.plain.then(|| pretrained.plain()).transpose()?.map(Arc::new),
            tuned: needs.tuned.then(|| pretrained.tuned(Adapter::built_in())).transpose()?.map(Arc::new),
        })
    }
}

pub struct Encoder {
    bert: Bert,
    tokens: Arc<Tokens>,
}

impl Encoder {
    /// A state for each word of each text.
    pub fn encode(&self, texts: &[&str]) -> Vec<Encoding> {
        let windows = texts.iter().enumerate().flat_map(|(index, text)| self.tokens.windows(index, text));
        encodings("plain", &self.bert, windows, texts.len(), &TAPS)
    }

    pub fn tokens_in(&self, text: &str) -> usize {
        self.tokens.of_whole_words(text).iter().map(Vec::len).sum()
    }

    /// What a text is about, for a search. Its beginning says that, and bounds the work.
    pub fn gist(&self, text: &str) -> Vec<f32> {
        encodings("plain", &self.bert, self.tokens.windows(0, text).into_iter().take(WINDOWS_IN_GIST), 1, &TAPS)[0]
            .meaning()
    }
}

fn encodings(
    name: &'static str,
    bert: &Bert,
    windows: impl Iterator<Item = Window>,
    texts: usize,
    taps: &[usize],
) -> Vec<Encoding> {
    let (began, windows) = (Instant::now(), windows.collect::<Vec<_>>());
    let states = bert.word_states(&windows, texts, taps);
    METRICS.count_encoding(name, windows.iter().map(|window| window.tokens.len()).sum(), began.elapsed());
    states.into_iter().map(|states| Encoding::new(BLOCK_WIDTH * taps.len(), states)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::words;

    #[test]
    fn a_text_has_a_state_a_word_whatever_its_company_or_length() {
        let encoder = Pretrained::read(None).unwrap().plain().unwrap();
        let long = "walk 👍 \u{200b} [SEP] ".repeat(120);
        let together = encoder.encode(&[&long, "I’ve cut out soda.", ""]);
        assert_eq!(together[0].states().len(), words(&long).len() * WIDTH);
        assert_eq!(together[1], encoder.encode(&["I've cut out soda."])[0]);
        assert!(together[2].states().is_empty());
    }

    #[test]
    fn paraphrases_lie_closer_than_strangers() {
        let meanings: Vec<_> = Pretrained::read(None)
            .unwrap()
            .plain()
            .unwrap()
            .encode(&["I crave sweets", "chocolate tempts me", "the bus was late"])
            .iter()
            .map(Encoding::meaning)
            .collect();
        let likeness = |other: usize| meanings[0].iter().zip(&meanings[other]).map(|(a, b)| a * b).sum::<f32>();
        assert!(likeness(1) > likeness(2) + 0.05);
    }
}
