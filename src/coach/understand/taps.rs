//! Recognising a quick reply, whether it was tapped, typed or picked by its place.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;

use super::{MOST_WORDS_OF_PLAIN_ANSWER, Message};
use crate::coach::act::Act;
use crate::coach::memory::{Memory, Pick};
use crate::coach::script::Script;
use crate::text::{Pattern, Plain};

const FEWEST_TELLING_LETTERS: usize = 6;

pub fn read(message: &Message<'_>, script: &Script, memory: &Memory) -> Option<Act> {
    let text = Plain::new(message.text);
    let is_exactly = |words: &str| Plain::new(words).trim_end_matches('?') == text.trim_end_matches(['.', '!', '?']);
    // People drop the "Yes" from "Yes, more than six months". A word or two, such as "please", could mean anything.
    let is_typed = |words: &str| {
        is_exactly(words)
            || words.strip_prefix("Yes, ").is_some_and(|rest| rest.split(' ').count() > 2 && is_exactly(rest))
    };
    let mut shown = shown(message, memory);
    let at = shown.iter().position(|(words, _)| is_typed(words)).or_else(|| place(&text, shown.len()));
    at.map(|at| shown.swap_remove(at).1).or_else(|| {
        script.anytime.iter().find(|answer| answer.choice.as_deref().is_some_and(is_typed)).cloned().map(Act::Answers)
    })
}

/// The open question's quick replies, each with what it does.
pub fn shown<'a>(message: &Message<'a>, memory: &'a Memory) -> Vec<(&'a String, Act)> {
    let offered = memory.offered.iter().map(|offered| (&offered.words, Act::Picks(offered.clone())));
    let expected = message.asked.into_iter().flat_map(|line| &line.answers);
    let expected = expected.filter_map(|answer| Some((answer.choice.as_ref()?, Act::Answers(answer.clone()))));
    offered.chain(expected).filter(|_| message.follows_reply).collect()
}

/// "The teased one": a few words, of which a distinctive one belongs to a single story, question or exercise on offer.
pub fn by_name(message: &Message<'_>, memory: &Memory) -> Option<Act> {
    if !message.follows_reply || memory.offered.len() < 2 || message.word_count() > MOST_WORDS_OF_PLAIN_ANSWER {
        return None;
    }
    let distinctive = |text: &str| {
        let plain = Plain::new(text);
        let long =
            plain.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.len() >= FEWEST_TELLING_LETTERS);
        long.map(str::to_owned).collect::<HashSet<_>>()
    };
    let typed = distinctive(message.text);
    let listed = memory
        .offered
        .iter()
        .filter(|offered| matches!(offered.pick, Pick::Story { .. } | Pick::Answer { .. } | Pick::Exercise { .. }));
    let named = listed.filter(|offered| !distinctive(&offered.words).is_disjoint(&typed)).exactly_one().ok()?;
    Some(Act::Picks(named.clone()))
}

fn place(text: &Plain, count: usize) -> Option<usize> {
    static ORDINAL: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::literal(
            r"^(probably |i guess |maybe )?(the )?(?<place>first|second|third|fourth|fifth|former)( one| option)?( please| i guess| i think)?[.!]*$",
        )
    });
    let place = ORDINAL.regex().captures(text)?.name("place")?.as_str().replace("former", "first");
    ["first", "second", "third", "fourth", "fifth"].iter().position(|&word| word == place).filter(|&at| at < count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_can_be_picked_by_place() {
        assert_eq!(place(&Plain::new("The second one."), 5), Some(1));
        assert_eq!(place(&Plain::new("the third"), 2), None);
        assert_eq!(place(&Plain::new("first I need a plan"), 5), None);
    }
}
