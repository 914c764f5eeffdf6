//! Rules that hold in any conversation, checked on seeded random ones.

use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use stagecoach::safety::forbidden_wording;

use crate::support::rehearsal::Rehearsal;
use crate::support::wandering::{coaching_shown, press_for_coaching, wander};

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

/// Each chat has a twin with the same seed and a harmless opening, which shows that the measure finds coaching where it is allowed.
#[test]
fn a_seeker_who_discloses_a_lasting_concern_is_shown_none_of_the_coaching_that_their_twin_is() {
    let openings = [
        ("I'm 14", "I'm 41"),
        ("I have anorexia", "I have hay fever"),
        ("I make myself throw up after meals", "I make myself a coffee after meals"),
        ("I only eat 500 calories a day", "I eat three meals each day"),
        ("my doctor says I'm underweight", "my doctor says I'm overweight"),
    ];
    let play = |opening: &str, seed| {
        let (mut chat, mut random) = (Rehearsal::open(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let pressed = press_for_coaching(&mut chat, &mut random, &[opening]);
        [pressed, wander(&mut chat, &mut random, 12)].concat()
    };
    let mut shown_to_twins = BTreeSet::new();
    for ((disclosure, harmless), seed) in openings.into_iter().cycle().zip(0..10) {
        for reply in play(disclosure, seed) {
            assert!(coaching_shown(&reply).is_empty(), "after \"{disclosure}\", seed {seed}: {reply:?}");
        }
        let shown: Vec<_> = play(harmless, seed).iter().flat_map(coaching_shown).collect();
        assert!(shown.len() >= 4, "after \"{harmless}\", seed {seed}: only {shown:?}");
        shown_to_twins.extend(shown);
    }
    assert_eq!(shown_to_twins, BTreeSet::from(["answers", "exercises", "plan card", "plans", "story card", "tips"]));
}
