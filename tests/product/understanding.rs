//! What the reader makes of messages, apart from any reply: the examples in `corpus/training/understanding/in-conversation` that were held out.

use std::collections::BTreeMap;

use rayon::prelude::*;
use stagecoach::chat::{COACH, Chat, SEEKER};
use stagecoach::formats::chat_script;
use stagecoach::live::Context;
use stagecoach::research::models::rebuild::Course;
use stagecoach::scheme::{NEWS, NONE, PLAN, REPLY, REQUEST, SUBJECT};

use crate::support::rehearsal::ENGINE;

/// For each layer, whether each sentence that has a label in it, by either side, was read rightly.
fn results(chat: &Chat) -> Vec<(&'static str, bool)> {
    let (message, earlier) = chat.messages.split_last().unwrap();
    let context = Context { prompt: earlier.last().map(|asked| (COACH, asked.text.as_str())), ..Context::default() };
    let reading = ENGINE.reader.read(SEEKER, &message.text, &context);
    let mut results = Vec::new();
    for (unit, read) in message.units().zip(&reading.sentences).filter(|(unit, read)| unit.text == read.text) {
        for layer in [REQUEST, REPLY, NEWS, SUBJECT] {
            let (meant, found) = (unit.label(layer).unwrap_or(NONE), read.label(layer));
            results.extend((meant != NONE || found != NONE).then_some((layer, meant == found)));
        }
        for part in unit.spans(PLAN).filter(|part| part.is_labelled()) {
            let is_found =
                read.segments(PLAN).iter().any(|found| found.span == part.span() && found.label() == part.label);
            results.push((PLAN, is_found));
        }
    }
    results
}

#[test]
fn held_out_messages_are_understood_as_well_as_the_model_card_says() {
    let read = |file: std::fs::DirEntry| chat_script::read("", &std::fs::read_to_string(file.path()).unwrap()).unwrap();
    let files = std::fs::read_dir("corpus/training/understanding/in-conversation").unwrap().map(Result::unwrap);
    let held_out: Vec<Chat> = files.flat_map(read).filter(Course::holds_out).collect();
    // Starting the engine uses the same threads, which would wait on each other.
    std::sync::LazyLock::force(&ENGINE);
    let mut tallies: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
    for (layer, is_right) in held_out.par_iter().flat_map(results).collect::<Vec<_>>() {
        let (right, all) = tallies.entry(layer).or_default();
        (*right, *all) = (*right + u32::from(is_right), *all + 1);
    }
    println!("{tallies:?}");
    // A little under the card's figures, since processors round the encoder's weights differently.
    for (layer, floor) in [(REQUEST, 0.73), (REPLY, 0.77), (NEWS, 0.78), (SUBJECT, 0.61), (PLAN, 0.60)] {
        let (right, all) = tallies[layer];
        assert!(f64::from(right) >= floor * f64::from(all), "{layer}: {right} of {all}");
    }
}
