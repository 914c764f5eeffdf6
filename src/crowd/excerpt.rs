//! A sentence in its context, as a worker sees it. A known item has the same shape as any other.

use itertools::Itertools;
use serde::Serialize;

use crate::chat::{HELPERS, Message, SEEKERS};
use crate::study::Example;
use crate::text::{Masked, Names, Span, folded, name_in, name_key};

const MESSAGES_BEFORE: usize = 2;
/// Of each earlier message, and of the sentence's own on each side of it.
const MOST_CHARACTERS: usize = 400;

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Excerpt {
    before: Vec<Earlier>,
    /// What comes before the sentence in its message, the sentence, and what comes after.
    message: [String; 3],
}

/// It does not say who spoke, since a transcript's speakers may be people's names.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EarlierMessage"))]
struct Earlier {
    same_speaker: bool,
    text: String,
}

impl Excerpt {
    pub fn of_example(Example { before, text, .. }: &Example) -> Self {
        let earlier = before.iter().rev().zip([false, true].into_iter().cycle());
        Self::new(
            earlier.map(|(text, same_speaker)| (same_speaker, text.to_string())),
            text.0.each_ref().map(String::as_str),
        )
    }

    /// The sentence is in the last of the messages.
    pub fn masked(messages: &[Message], sentence: Span, names: &Names) -> Option<Self> {
        let (own, before) = messages.split_last()?;
        let is_role = |role: &&String| [&HELPERS[..], &SEEKERS].concat().contains(&name_key(role).as_str());
        let speakers = messages.iter().map(|said| &said.role).unique().filter(|role| !is_role(role));
        let of_speakers = speakers.flat_map(|role| role.split_whitespace()).filter_map(name_in).map(folded);
        let names = &names.iter().cloned().chain(of_speakers).collect();
        let earlier =
            before.iter().rev().map(|said| (said.role == own.role, Masked::with_names(&said.text, names).text));
        let masked = Masked::with_names(&own.text, names);
        let sentence = masked.masked(sentence);
        let parts = [Span::new(0, sentence.start), sentence, Span::new(sentence.end, usize::MAX)];
        Some(Self::new(earlier, parts.map(|part| part.of(&masked.text))))
    }

    fn new(latest_first: impl Iterator<Item = (bool, String)>, [start, sentence, end]: [&str; 3]) -> Self {
        let earlier = |(same_speaker, text): (bool, String)| Earlier { same_speaker, text: ending(&text) };
        let mut before: Vec<Earlier> = latest_first.take(MESSAGES_BEFORE).map(earlier).collect();
        before.reverse();
        Self { before, message: [ending(start), sentence.to_owned(), beginning(end)] }
    }
}

fn ending(text: &str) -> String {
    text.char_indices().nth_back(MOST_CHARACTERS).map_or(text.to_owned(), |(at, _)| format!("…{}", &text[at..]))
}

fn beginning(text: &str) -> String {
    text.char_indices().nth(MOST_CHARACTERS).map_or(text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}
