//! From text to the encoder's tokens, keeping track of which word each belongs to.

use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use tokenizers::{EncodeOptions, Override, Token, Tokenizer};

use crate::nlu::Passage;
use crate::text::words;

/// Attention costs the square of the length, so longer text is read in windows.
const MOST_TOKENS_IN_WINDOW: usize = 200;
const MOST_TOKENS_IN_WORD: usize = 8;
/// For the tuned encoder, with the context.
const MOST_TOKENS_IN_PASSAGE: usize = 256;
/// Its windows overlap, so that each word is read with this many others on either side.
const WORDS_IN_MARGIN: usize = 12;
/// A message this short may only finish what the ones before it began.
const MOST_WORDS_OF_SEQUEL: usize = 20;

/// How many tokens of what was said before a passage are read with it.
#[derive(Clone, Copy)]
pub enum Reach {
    Question = 24,
    Message = 64,
}

pub struct Tokens {
    tokenizer: Tokenizer,
    open: u32,
    close: u32,
    unknown: u32,
}

/// One pass's worth of one text.
pub struct Window {
    pub text: usize,
    pub tokens: Vec<u32>,
    /// The tokens of what was said before the text.
    pub context: Range<usize>,
    /// The tokens of each word whose state is taken from this window.
    pub words: Vec<Range<usize>>,
}

impl Tokens {
    pub fn load(vocabulary: Vec<u8>) -> Result<Self> {
        let tokenizer = tokenizers::from_bytes(vocabulary).map_err(|error| anyhow!(error))?;
        let token = |name| tokenizer.token_to_id(name).with_context(|| format!("the tokenizer has no {name}"));
        Ok(Self { open: token("[CLS]")?, close: token("[SEP]")?, unknown: token("[UNK]")?, tokenizer })
    }

    pub fn of_words(&self, text: &str) -> Vec<Vec<u32>> {
        self.of_whole_words(text).into_iter().update(|ids| ids.truncate(MOST_TOKENS_IN_WORD)).collect()
    }

    /// The words that [`Self::of_words`] cuts short, such as "fine.really.not.fine", with each pair of tokens as a word.
    pub fn windows_of_long_words(&self, text: &str) -> Vec<Window> {
        let long = self.of_whole_words(text).into_iter().filter(|ids| ids.len() > MOST_TOKENS_IN_WORD).concat();
        self.overlapping_windows(0, Vec::new(), &long.chunks(2).map(<[u32]>::to_vec).collect_vec())
    }

    pub fn of_whole_words(&self, text: &str) -> Vec<Vec<u32>> {
        let mut options = EncodeOptions::no_specials();
        (options.padding, options.truncation) = (Override::Off, Override::Off);
        let of_word = |word: &str| {
            let mut pieces = Vec::new();
            // The vocabulary knows the straight apostrophe far better than a phone's curly one.
            let is_read = self.tokenizer.encode_into(&word.replace('’', "'"), &options, &mut pieces).is_ok()
                && !pieces.is_empty();
            if is_read { pieces.into_iter().map(Token::id).collect() } else { vec![self.unknown] }
        };
        words(text).iter().map(|word| of_word(word.text)).collect()
    }

    /// For the plain encoder.
    pub fn windows(&self, index: usize, text: &str) -> Vec<Window> {
        let mut windows: Vec<Window> = Vec::new();
        for ids in self.of_words(text) {
            if windows.last().is_none_or(|window| window.tokens.len() + ids.len() >= MOST_TOKENS_IN_WINDOW) {
                windows.push(Window { text: index, tokens: vec![self.open], context: 0..0, words: Vec::new() });
            }
            windows.last_mut().expect("a window was begun").add_word(&ids);
        }
        windows.iter_mut().for_each(|window| window.tokens.push(self.close));
        windows
    }

    /// For the tuned encoder. The first window reads `[CLS] lead-up [SEP] question [SEP] message [SEP]`.
    pub fn passage_windows(&self, index: usize, passage: &Passage<'_>, reach: Reach) -> Vec<Window> {
        let words: Vec<Vec<u32>> = passage.sentences.iter().flat_map(|sentence| self.of_words(sentence)).collect();
        let lead_up = if words.len() <= MOST_WORDS_OF_SEQUEL { passage.lead_up } else { "" };
        self.overlapping_windows(index, self.context(lead_up, passage.question, reach), &words)
    }

    fn overlapping_windows(&self, index: usize, mut context: Vec<u32>, words: &[Vec<u32>]) -> Vec<Window> {
        let (mut windows, mut next) = (Vec::new(), 0);
        while next < words.len() {
            let first = next.saturating_sub(WORDS_IN_MARGIN);
            let mut window =
                Window { text: index, tokens: vec![self.open], context: 1..1 + context.len(), words: Vec::new() };
            window.tokens.append(&mut context);
            for ids in &words[first..] {
                if window.tokens.len() + ids.len() >= MOST_TOKENS_IN_PASSAGE {
                    window.words.truncate(window.words.len() - WORDS_IN_MARGIN);
                    break;
                }
                window.add_word(ids);
            }
            window.tokens.push(self.close);
            window.words.drain(..next - first);
            next += window.words.len();
            windows.push(window);
        }
        windows
    }

    fn context(&self, lead_up: &str, question: &str, reach: Reach) -> Vec<u32> {
        let ending = |text: &str| {
            let mut ids = self.of_words(text).concat();
            ids.drain(..ids.len().saturating_sub(reach as usize));
            ids.push(self.close);
            ids
        };
        [lead_up, question].into_iter().skip_while(|text| text.is_empty()).flat_map(ending).collect()
    }
}

impl Window {
    pub fn whole(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// The tokens of all of [`Self::words`], which follow each other.
    pub fn of_words(&self) -> Range<usize> {
        self.words[0].start..self.words[self.words.len() - 1].end
    }

    fn add_word(&mut self, ids: &[u32]) {
        self.words.push(self.tokens.len()..self.tokens.len() + ids.len());
        self.tokens.extend(ids);
    }
}
