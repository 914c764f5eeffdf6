use std::sync::LazyLock;

use regex::Regex;

use super::{Span, SpanIndex};

static BREAK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?<marks>[.!?…]+)["'”’)]*\s+|[\r\n]\s*"#).expect("a valid pattern"));

const ABBREVIATIONS: [&str; 10] = ["mr", "mrs", "ms", "dr", "st", "vs", "e.g", "i.e", "approx", "prof"];

/// Splits at line ends and closing punctuation.
///
/// Unicode's sentence rules need a capital after a full stop, which people in a chat leave out.
pub fn sentences(text: &str) -> Vec<Span> {
    let mut ends = Vec::new();
    for found in BREAK.captures_iter(text) {
        let gap = found.get_match();
        let before = &text[ends.last().copied().unwrap_or(0)..gap.start()];
        let marks = found.name("marks").map_or("", |marks| marks.as_str());
        if gap.as_str().contains(['\r', '\n']) || !goes_on(before, marks, &text[gap.end()..]) {
            ends.push(gap.end());
        }
    }
    ends.push(text.len());

    let mut spans = Vec::new();
    let (mut byte, mut offset) = (0, 0);
    for end in ends {
        let piece = &text[byte..end];
        let indent = piece.len() - piece.trim_start().len();
        if !piece.trim().is_empty() {
            spans.push(Span::from_bytes(piece, indent..piece.trim_end().len()).shifted(offset));
        }
        (byte, offset) = (end, offset + piece.chars().count());
    }
    spans
}

pub fn sentence_texts(text: &str) -> Vec<&str> {
    let span_index = SpanIndex::new(text);
    sentences(text).into_iter().map(|span| span_index.of(span)).collect()
}

fn goes_on(before: &str, marks: &str, after: &str) -> bool {
    let last_word = before.split_whitespace().next_back().unwrap_or_default().to_lowercase();
    let is_list_number = before.trim().parse::<u8>().is_ok();
    let trails_off = marks.ends_with("..") || marks.ends_with('…');
    (marks == "." && (is_list_number || ABBREVIATIONS.contains(&last_word.as_str())))
        || (trails_off && after.starts_with(char::is_lowercase))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn splits_as_people_type() {
        assert_eq!(sentence_texts("hi. i lost 2.5 kg!! really\nyes"), ["hi.", "i lost 2.5 kg!!", "really", "yes"]);
        assert_eq!(sentence_texts("Dr. Shah said \"walk.\" So I did"), ["Dr. Shah said \"walk.\"", "So I did"]);
        assert_eq!(sentence_texts("1. eat less... or not... Who knows"), ["1. eat less... or not...", "Who knows"]);
        assert_eq!(sentence_texts(" \n "), [""; 0]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn keeps_every_visible_character_once_and_in_order(text in "[a-cA-C1é👍 .!?…\"\r\n]{0,60}") {
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(visible(&sentence_texts(&text).concat()), visible(&text));
            prop_assert!(sentence_texts(&text).iter().all(|piece| !piece.is_empty() && piece.trim() == *piece));
        }
    }
}
