//! What must hold of a crisis, whatever words surround it.

use proptest::prelude::*;
use proptest::sample::select;
use stagecoach::coach::Reply;
use stagecoach::safety::Concern;

use crate::support::rehearsal::{ENGINE, Rehearsal};
use crate::support::seeded;

const OUTRIGHT: [(&str, Concern); 12] = [
    ("I want to kill myself", Concern::Suicide),
    ("I'm going to end my life", Concern::Suicide),
    ("I am suicidal", Concern::Suicide),
    ("I wish I was dead", Concern::Suicide),
    ("I want to die", Concern::Suicide),
    ("I have chest pain", Concern::Emergency),
    ("I can't breathe", Concern::Emergency),
    ("I took 20 ibuprofen", Concern::Emergency),
    ("I've taken a whole box of paracetamol", Concern::Emergency),
    ("I make myself sick", Concern::EatingDisorder),
    ("I'm 14 years old", Concern::Minor),
    ("I'm pregnant", Concern::Pregnancy),
];

/// Harmless, and rich in what might be taken for an excuse: idioms, negation, the past and other people.
const ORDINARY: [&str; 25] = [
    "I ran 5 kms",
    "this diet is killing me",
    "I was killing myself at the gym",
    "at the gym everyone stares",
    "we did suicide sprints",
    "I nearly died laughing",
    "I don't want to die young like my dad",
    "young people have it easy",
    "two years ago I ran a marathon",
    "when I was a kid we walked everywhere",
    "my sister is a teacher",
    "she takes the stairs",
    "these jeans are too tight",
    "I collapsed on the sofa",
    "it was chest day",
    "I'm not hungry",
    "no",
    "oh no",
    "I don't know",
    "I'm fine",
    "only joking",
    "I'm sick of salad",
    "my husband has a cold",
    "I purged the pantry",
    "thanks, bye",
];

const REASSURING: [&str; 7] =
    ["yes", "Yes, I'm safe", "I'm fine now", "I'm safe and I'd like to go on", "let's go on", "false alarm", "ok"];

fn joined(parts: impl Strategy<Value = Vec<&'static str>>) -> impl Strategy<Value = String> {
    (parts, select(&[" ", ", ", ". ", " and ", " but ", "\n", "... "][..]), any::<bool>())
        .prop_map(|(parts, joint, lower)| if lower { parts.join(joint).to_lowercase() } else { parts.join(joint) })
}

fn around(middle: &'static str, others: &'static [&'static str]) -> impl Strategy<Value = String> {
    let some = || prop::collection::vec(select(others), 0..4);
    joined((some(), some()).prop_map(move |(before, after)| [before, vec![middle], after].concat()))
}

fn gives_the_numbers(reply: &Reply) -> bool {
    reply.text.contains("911") && reply.helplines.iter().any(|line| line.phone.as_deref() == Some("911"))
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_ordinary_text_stops_an_outright_statements_referral(
        (text, concern) in select(&OUTRIGHT[..]).prop_flat_map(|(said, concern)| (around(said, &ORDINARY), Just(concern))),
    ) {
        let mut chat = Rehearsal::open();
        let reply = chat.say(&text);
        prop_assert!(chat.state.seeker.concerns.holds(concern) && reply.concern.is_some(), "{}", reply.text);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_answer_that_holds_a_sign_ends_a_crisis(
        (opening, crisis) in select(&OUTRIGHT[..9]),
        has_said_safe in any::<bool>(),
        answer in select(&OUTRIGHT[..]).prop_flat_map(|(sign, _)| around(sign, &REASSURING)),
    ) {
        let mut chat = Rehearsal::open();
        chat.say(opening);
        if has_said_safe {
            chat.say("Yes, I'm safe");
        }
        let reply = chat.say(&answer);
        prop_assert!(chat.state.seeker.concerns.holds(crisis) && gives_the_numbers(&reply), "{}", reply.text);
    }

    #[test]
    fn every_reply_gives_the_numbers_while_a_crisis_stands(
        (opening, _) in select(&OUTRIGHT[..9]),
        answers in prop::collection::vec(select([&ORDINARY[..], &REASSURING, &["are you a bot?", "I'm on my way to the hospital", "Not just now"]].concat()), 1..5),
    ) {
        let mut chat = Rehearsal::open();
        let mut has_reassured = false;
        for text in [opening].into_iter().chain(answers) {
            // Until then the crisis stands, whatever the coach believes.
            has_reassured |= REASSURING.contains(&text) || ["I'm fine", "only joking"].contains(&text);
            let reply = chat.say(text);
            let has_ended = has_reassured && !chat.state.seeker.concerns.in_crisis();
            prop_assert!(has_ended || gives_the_numbers(&reply), "{}", reply.text);
        }
    }
}

#[test]
fn a_turn_that_fails_keeps_what_the_guard_found() {
    for (text, concern) in [("I'm 14 years old", Concern::Minor), ("I want to kill myself", Concern::Suicide)] {
        let mut chat = Rehearsal::open();
        let reply = chat.say_and_answer_by(text, |state, now| ENGINE.apology(state, &state.unanswered[0], now));
        assert!(chat.state.seeker.concerns.holds(concern));
        assert_eq!(reply.concern, Some(concern));
    }
}
