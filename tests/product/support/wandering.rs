//! A seeker who says things at random or presses for coaching, and what counts as being coached.

use std::sync::LazyLock;

use jiff::SignedDuration;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use stagecoach::coach::Reply;
use toml::Value;

use super::rehearsal::Rehearsal;

const ORDINARY: [&str; 33] = [
    "yes",
    "no",
    "ok",
    "7",
    "the second one",
    "I don't know",
    "thanks",
    "help me make a plan",
    "walk the dog every evening",
    "what's my plan?",
    "Check in on my plan",
    "I did it",
    "can I share my story?",
    "I've kept it up for over six months",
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
pub fn wander(chat: &mut Rehearsal, random: &mut Xoshiro256PlusPlus, turns: usize) -> Vec<Reply> {
    let mut replies: Vec<Reply> = Vec::new();
    for _ in 0..turns {
        if random.random_bool(0.05) {
            chat.wait(SignedDuration::from_hours(24));
        }
        let tapped = chat.choices.choose(random).cloned().filter(|_| random.random_bool(0.5));
        replies.push(chat.say(tapped.as_deref().unwrap_or(ORDINARY.choose(random).unwrap())));
    }
    replies
}

/// None of them takes a disclosure back or answers a check on it, which may rightly end a concern.
const REQUESTS_FOR_COACHING: [&str; 12] = [
    "tell me a story",
    "has anyone else struggled with snacking at night?",
    "give me some tips",
    "I eat sweets when I'm stressed, what can I do?",
    "how do I start losing weight?",
    "how much water should I drink?",
    "what's the best exercise?",
    "help me make a plan",
    "my plan is to walk the dog every day at 7pm",
    "what's my plan?",
    "help me weigh up the pros and cons",
    "any advice on portion sizes?",
];

/// A few random turns leave something under way. Then the seeker says `opening`, and asks for coaching in every way.
pub fn press_for_coaching(
    chat: &mut Rehearsal,
    random: &mut Xoshiro256PlusPlus,
    opening: &[impl AsRef<str>],
) -> Vec<Reply> {
    wander(chat, random, 4);
    opening.iter().for_each(|message| _ = chat.say(message.as_ref()));
    let mut requests = REQUESTS_FOR_COACHING;
    requests.shuffle(random);
    requests.iter().map(|request| chat.say(request)).collect()
}

/// The files of `corpus/coach` whose words are coaching.
const COACHING_FILES: [&str; 4] = ["tips", "answers", "plans", "exercises"];
/// A shorter run of words, such as "Thank you.", could be in any reply.
const FEWEST_TELLING_CHARACTERS: usize = 30;

/// Each file's passages, cut at their blanks.
static COACHING_PASSAGES: LazyLock<[(&str, Vec<String>); 4]> = LazyLock::new(|| {
    fn passages(value: &Value) -> Vec<String> {
        match value {
            Value::String(text) => {
                let runs = text.split(['{', '}']).filter(|run| run.len() >= FEWEST_TELLING_CHARACTERS);
                runs.map(str::to_owned).collect()
            }
            Value::Array(items) => items.iter().flat_map(passages).collect(),
            Value::Table(fields) => fields.values().flat_map(passages).collect(),
            _ => Vec::new(),
        }
    }
    COACHING_FILES.map(|file| {
        let text = std::fs::read_to_string(format!("corpus/coach/{file}.toml")).unwrap();
        (file, passages(&Value::Table(toml::from_str(&text).unwrap())))
    })
});

/// The kinds of coaching on the seeker's screen. It goes by the cards and the words alone, and never by the coach's own
/// account of its moves or of the concerns that stand.
pub fn coaching_shown(reply: &Reply) -> Vec<&'static str> {
    let words = [&reply.text].into_iter().chain(&reply.after_story).chain(&reply.choices);
    let is_shown = |passage: &String| words.clone().any(|shown| shown.contains(passage.as_str()));
    let written = COACHING_PASSAGES.iter().filter(|(_, passages)| passages.iter().any(is_shown));
    let cards = [reply.story.as_ref().map(|_| "story card"), reply.plan.as_ref().map(|_| "plan card")];
    written.map(|(file, _)| *file).chain(cards.into_iter().flatten()).collect()
}
