//! Ways to make tidy text look like what people type into a chat. None moves a span.

use std::collections::BTreeSet;

use rand::{Rng, RngExt};

use crate::chat::Unit;
use crate::scheme::CONCERN;
use crate::text::{Span, words};

/// Without punctuation or apostrophes.
pub fn unpunctuate(unit: &mut Unit) {
    let mut letters: Vec<char> = unit.text.chars().collect();
    for word in words(&unit.text) {
        let is_mark = word.text.chars().all(|letter| ".,;:!?…\"()".contains(letter));
        let is_contraction = word.text.starts_with(char::is_alphabetic);
        let kept = word.text.chars().filter(|letter| !(is_mark || is_contraction && "'’".contains(*letter)));
        for (letter, kept) in letters[word.span.start..word.span.end].iter_mut().zip(kept.chain(std::iter::repeat(' ')))
        {
            *letter = kept;
        }
    }
    if letters.iter().any(|letter| letter.is_alphanumeric()) {
        unit.text = letters.into_iter().collect();
    }
}

/// With two letters swapped, or one left out.
pub fn mistype(unit: &mut Unit, random: &mut impl Rng) {
    let is_long_word = |text: &str| text.len() >= 4 && text.bytes().all(|letter| letter.is_ascii_alphabetic());
    let long: Vec<Span> =
        words(&unit.text).iter().filter(|word| is_long_word(word.text)).map(|word| word.span).collect();
    if long.is_empty() {
        return;
    }
    let word = long[random.random_range(..long.len())];
    let (mut letters, at) = (unit.text.chars().collect::<Vec<_>>(), random.random_range(word.start + 1..word.end - 1));
    if random.random_bool(0.5) {
        letters.swap(at, at + 1);
    } else {
        letters[at] = ' ';
        letters[at..word.end].rotate_left(1);
    }
    unit.text = letters.into_iter().collect();
}

/// One sentence of two, with the labels of those layers that both have and that can mark a part.
pub fn run_together(first: &Unit, joint: &str, second: &Unit, span_layers: &BTreeSet<String>) -> Unit {
    let opening = first.text.trim_end_matches(['.', '!', '?', '…', ' ']);
    let lead = format!("{opening}{joint}");
    let of_first = first.annotations.iter().filter_map(|annotation| annotation.cut_to(Span::whole(opening)));
    let of_second = second
        .annotations
        .iter()
        .map(|annotation| annotation.moved_to(annotation.span().shifted(Span::whole(&lead).end)));
    let is_kept = |layer: &str| {
        (layer == CONCERN || span_layers.contains(layer)) && first.label(layer).and(second.label(layer)).is_some()
    };
    let annotations = of_first.chain(of_second).filter(|annotation| is_kept(&annotation.layer)).collect();
    Unit { text: format!("{lead}{}", second.text), annotations, ..first.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::chat_script;

    #[test]
    fn spans_keep_their_words_through_every_disguise() {
        let script = "layers: act | topic\n==\ns: Hi, I can't cook!\n greeting[Hi] barrier[I … cook] | knowledge\n+ What now?\n question | -";
        let units: Vec<Unit> = chat_script::read("f", script).unwrap()[0].messages[0].units().collect();
        let mut unit = run_together(&units[0], " ", &units[1], &["act".to_owned(), "topic".to_owned()].into());
        unpunctuate(&mut unit);
        let marked: Vec<_> =
            unit.annotations.iter().map(|span| (span.label.as_str(), span.span().of(&unit.text))).collect();
        assert_eq!(marked, [("greeting", "Hi"), ("barrier", "I cant  cook"), ("question", "What now ")]);
    }
}
