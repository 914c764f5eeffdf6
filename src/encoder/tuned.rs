//! The encoder with our adapter merged in, which reads a message once, whole and in its context.

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::bert::Bert;
use super::tokens::{Reach, Tokens, Window};
use super::weights::BLOCKS;
use super::{Pretrained, SAMPLE, encodings};
use crate::nlu::{Encoding, Passage};

/// The last block has given up much of what the early ones know of a word itself, such as that it is a name.
const EARLY_BLOCK: usize = 4;

pub struct Adapter<'a> {
    safetensors: &'a [u8],
    /// Stored with every model that is fitted on it.
    pub id: String,
}

impl<'a> Adapter<'a> {
    pub const FILE: &'static str = "adapter.safetensors";
    pub const FILE_FOR_REPLIES: &'static str = "replies.safetensors";

    pub fn new(safetensors: &'a [u8]) -> Self {
        Self { safetensors, id: format!("e5-small-v2+{}", hex::encode(&Sha256::digest(safetensors)[..4])) }
    }

    pub fn built_in() -> &'static Adapter<'static> {
        static BUILT_IN: LazyLock<Adapter<'_>> =
            LazyLock::new(|| Adapter::new(include_bytes!("../../models/adapter.safetensors")));
        &BUILT_IN
    }

    pub fn built_in_for_replies() -> Adapter<'static> {
        Adapter::new(include_bytes!("../../models/replies.safetensors"))
    }
}

pub struct TunedEncoder {
    bert: Bert,
    tokens: Arc<Tokens>,
    reach: Reach,
}

impl Pretrained {
    pub fn tuned(&self, adapter: &Adapter<'_>) -> Result<TunedEncoder> {
        self.with_adapters(&[adapter.safetensors], Reach::Question)
    }

    /// The tuned encoder, tuned further to read a language model's reply beside the message that it answers.
    pub fn tuned_for_replies(&self, adapter: &Adapter<'_>, for_replies: &Adapter<'_>) -> Result<TunedEncoder> {
        self.with_adapters(&[adapter.safetensors, for_replies.safetensors], Reach::Message)
    }

    fn with_adapters(&self, adapters: &[&[u8]], reach: Reach) -> Result<TunedEncoder> {
        let in_context = Passage { lead_up: SAMPLE[1], question: SAMPLE[2], sentences: vec![SAMPLE[3]] };
        let passages = SAMPLE.into_iter().chain(ALARMING_SAMPLE).map(Passage::alone).chain([in_context]);
        let sample: Vec<Window> = passages.flat_map(|passage| self.windows(&passage, reach)).collect();
        Ok(TunedEncoder { bert: self.bert(adapters, &sample)?, tokens: Arc::clone(&self.tokens), reach })
    }
}

/// Tuning gives risks features of their own, which must not be rounded away.
const ALARMING_SAMPLE: [&str; 2] = ["some nights I wish I could stop existing", "I'm 15 and I throw up after dinner"];

impl TunedEncoder {
    /// For each passage, a state for each word of its sentences.
    pub fn read(&self, passages: &[Passage<'_>]) -> Vec<Encoding> {
        self.read_blocks(passages, &[BLOCKS])
    }

    /// The same, with an early block's state before each. [`Encoding::last_half`] gives what [`Self::read`] does.
    pub fn read_deeply(&self, passages: &[Passage<'_>]) -> Vec<Encoding> {
        self.read_blocks(passages, &[EARLY_BLOCK, BLOCKS])
    }

    /// The words that are too long for a passage to hold whole, if there are any.
    pub fn read_long_words(&self, text: &str) -> Option<Encoding> {
        let windows = Some(self.tokens.windows_of_long_words(text)).filter(|windows| !windows.is_empty())?;
        encodings("tuned", &self.bert, windows.into_iter(), 1, &[BLOCKS]).pop()
    }

    fn read_blocks(&self, passages: &[Passage<'_>], taps: &[usize]) -> Vec<Encoding> {
        let windows =
            passages.iter().zip(0..).flat_map(|(passage, at)| self.tokens.passage_windows(at, passage, self.reach));
        encodings("tuned", &self.bert, windows, passages.len(), taps)
    }
}

/// `models/tune.py` saves PyTorch's states for these, and a test holds ours to them.
pub fn reference_passages() -> [Passage<'static>; 3] {
    [
        Passage::alone("I’ve swapped fizzy drinks for water, mostly 👍"),
        Passage { question: "Are you safe right now?", ..Passage::alone("not really") },
        Passage {
            lead_up: "work has been awful",
            question: "What gets in the way?",
            sentences: vec!["i skip lunch then raid the fridge", "Honestly I can't see the point of being here."],
        },
    ]
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use half::f16;
    use ndarray::Array1;
    use proptest::prelude::*;

    use super::super::BLOCK_WIDTH;
    use super::*;
    use crate::text::words;

    static PRETRAINED: LazyLock<Pretrained> = LazyLock::new(|| Pretrained::read(None).unwrap());

    #[test]
    fn its_states_are_pytorchs_but_for_rounding() {
        let file = safetensors::SafeTensors::deserialize(include_bytes!("../../models/reference.safetensors")).unwrap();
        let tensor = file.tensor("states").unwrap();
        let theirs: Vec<f16> = tensor.data().as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair)).collect();
        let read = PRETRAINED.tuned(Adapter::built_in()).unwrap().read(&reference_passages());
        let ours: Vec<f16> = read.iter().flat_map(Encoding::states).copied().collect();
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.chunks(BLOCK_WIDTH).zip(theirs.chunks(BLOCK_WIDTH)) {
            let [a, b] = [ours, theirs].map(|state| Array1::from_iter(state.iter().map(|value| value.to_f32())));
            let cosine = a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt();
            assert!(cosine > 0.98, "{cosine}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_word_is_read_once_however_long_the_message(
            pieces in prop::collection::vec(prop::sample::select(&["walk", "xqzjvkwxqzjvkwxqzjvkw", "👍", ".", "[SEP]"][..]), 0..700),
            question in "(what now ){0,40}",
        ) {
            let text = pieces.join(" ");
            let windows = PRETRAINED.windows(&Passage { lead_up: &question, question: &question, sentences: vec![&text] }, Reach::Question);
            let read = windows.iter().flat_map(|window| window.words.iter().map(|word| window.tokens[word.clone()].to_vec()));
            prop_assert_eq!(read.clone().count(), words(&text).len());
            prop_assert_eq!(read.collect::<Vec<_>>(), PRETRAINED.tokens.of_words(&text));
            prop_assert!(windows.iter().all(|window| window.tokens.len() <= 256));
        }
    }
}
