//! Spans, sentences and words. Every offset counts Unicode code points, as exports do.

mod contact;
mod mask;
mod pattern;
mod sentences;
mod span;

pub use contact::{Contact, contacts};
pub use mask::{Masked, Names, folded, name_in};
pub use pattern::{Pattern, Plain, name_key};
pub use sentences::{sentence_texts, sentences};
pub use span::{Span, SpanIndex};
use unicode_segmentation::UnicodeSegmentation;

/// A word, number, emoji or punctuation mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

pub fn words(text: &str) -> Vec<Word<'_>> {
    let mut end = 0;
    text.split_word_bounds()
        .map(|text| {
            let start = end;
            end += text.chars().count();
            Word { text, span: Span::new(start, end) }
        })
        .filter(|word| !word.text.trim().is_empty())
        .collect()
}

/// About how many tokens the encoder will make of the text. It is quick enough to ask of a message that will be refused.
pub fn work_to_read(text: &str) -> usize {
    const LETTERS_IN_TOKEN: usize = 6;
    let mut run = 0;
    let tokens = text.chars().map(|letter| {
        run = if letter.is_ascii_alphabetic() { run + 1 } else { 0 };
        match letter {
            ' ' => 0,
            _ if run > 0 => usize::from(run % LETTERS_IN_TOKEN == 1),
            _ => letter.len_utf8().div_ceil(2),
        }
    });
    tokens.sum()
}

/// The candidate that `word` is most likely a misspelling or abbreviation of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn word_offsets_count_code_points() {
        let text = "👨‍👩‍👧 café isn't 3.5kg!";
        let found: Vec<_> = words(text).iter().map(|word| word.span.of(text)).collect();
        assert_eq!(found, ["👨‍👩‍👧", "café", "isn't", "3.5kg", "!"]);
        assert_eq!(words(text)[1].span, Span::new(6, 10));
    }
}
