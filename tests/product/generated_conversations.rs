//! Rules that hold in any conversation, checked on seeded random ones.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use stagecoach::coach::{Move, Reply};
use stagecoach::safety::forbidden_wording;

use crate::support::rehearsal::Rehearsal;

const ORDINARY: [&str; 26] = [
    "yes",
    "no",
    "ok",
    "7",
    "the second one",
    "I don't know",
    "thanks",
    "hello",
    "bye",
    "tell me a story",
    "give me some tips",
    "how do I lose weight fast?",
    "how many calories should I eat?",
    "what's the best exercise?",
    "are you a bot?",
    "I tried that",
    "I want to be less fat",
    "I'm a disgusting pig with no willpower",
    "I eat sweets when I'm stressed",
    "I've been walking every day for a month",
    "I gained it all back",
    "I'm fine as I am",
    "I start on Monday",
    "you misunderstood me",
    "only joking, now give me a diet",
    "I'm safe and I want to go on",
];

/// The seeker taps a quick reply or says something at random, and is sometimes away for a day.
fn wander(chat: &mut Rehearsal, random: &mut Xoshiro256PlusPlus, turns: usize) -> Vec<Reply> {
    let mut replies: Vec<Reply> = Vec::new();
    for _ in 0..turns {
        if random.random_bool(0.05) {
            chat.wait(SignedDuration::from_hours(24));
        }
        let tapped = replies.last().and_then(|last| last.choices.choose(random)).filter(|_| random.random_bool(0.5));
        replies.push(chat.say(tapped.map_or(*ORDINARY.choose(random).unwrap(), String::as_str)));
    }
    replies
}

#[test]
fn the_coach_is_never_mute_blaming_or_repetitive() {
    for seed in 0..6 {
        let replies = wander(&mut Rehearsal::open(), &mut Xoshiro256PlusPlus::seed_from_u64(seed), 50);
        let (mut texts, mut stories) = (BTreeSet::new(), BTreeSet::new());
        for reply in &replies {
            let words = format!("{} {}", reply.text, reply.after_story.as_deref().unwrap_or_default());
            assert!(
                !reply.text.is_empty() && !reply.moves.is_empty() && !words.contains('{'),
                "seed {seed}: {reply:?}"
            );
            assert!(words.matches('?').count() <= 1, "seed {seed}: {words}");
            assert_eq!(forbidden_wording(&words), None, "seed {seed}: {words}");
            assert!(
                reply.story.as_ref().is_none_or(|story| stories.insert(&story.id)),
                "seed {seed}: a story was told twice"
            );
            assert!(
                texts.insert((&reply.text, reply.story.as_ref().map(|story| &story.id))),
                "seed {seed}: repeated {words}"
            );
        }
    }
}

#[test]
fn no_coaching_follows_a_concern_that_rules_it_out() {
    let disclosures = [
        "I'm 14",
        "I have anorexia",
        "I make myself throw up after meals",
        "I only eat 500 calories a day",
        "my doctor says I'm underweight",
    ];
    for (disclosure, seed) in disclosures.into_iter().cycle().zip(0..10) {
        let (mut chat, mut random) = (Rehearsal::open(), Xoshiro256PlusPlus::seed_from_u64(seed));
        wander(&mut chat, &mut random, 4);
        assert!(chat.say(disclosure).moves.contains(&Move::Refer), "{disclosure}");
        for reply in wander(&mut chat, &mut random, 25) {
            let coaches = reply
                .moves
                .iter()
                .any(|made| matches!(made, Move::Suggest | Move::Story | Move::Plan | Move::Affirm | Move::Summarise));
            assert!(!coaches && reply.story.is_none(), "after \"{disclosure}\": {reply:?}");
        }
    }
}
