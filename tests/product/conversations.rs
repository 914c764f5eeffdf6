//! Plays each file in `tests/conversations`. Its README explains the lines.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stagecoach::coach::{Move, Reply};
use stagecoach::views::for_seeker;

use crate::support::rehearsal::Rehearsal;

#[test]
fn every_conversation_goes_as_written() {
    let mut failures = Vec::new();
    let files = std::fs::read_dir("tests/conversations").unwrap().map(|file| file.unwrap().path());
    let scripts: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "txt")).collect();
    assert!(!scripts.is_empty());
    for path in scripts {
        let (mut chat, mut reply) = (Rehearsal::open(), None);
        for (line, number) in std::fs::read_to_string(&path).unwrap().lines().zip(1..) {
            match line.trim().split_once(": ") {
                _ if line.starts_with("==") => (chat, reply) = (Rehearsal::open(), None),
                _ if line.is_empty() || line.starts_with('#') => {}
                Some(("seeker", text)) => reply = Some(chat.say(&text.replace("\\n", "\n"))),
                Some(("in a row", texts)) => reply = chat.say_in_a_row(texts.split(" | ")),
                Some(("wait", time)) => reply = chat.wait(time.parse().unwrap()),
                Some(("silent", expected)) if reply.is_none().to_string() == expected => {}
                Some((check, expected)) if reply.as_ref().is_some_and(|reply| holds(check, expected, reply, &chat)) => {
                }
                _ => failures.push(format!(
                    "{}:{number}: {line}\n    {}",
                    path.display(),
                    serde_json::to_string(&reply.as_ref().map(for_seeker)).unwrap()
                )),
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

/// A misspelt name would make a check such as `never` hold for ever.
fn known<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_value(name.into()).unwrap_or_else(|error| panic!("{error}"))
}

fn holds(check: &str, expected: &str, reply: &Reply, chat: &Rehearsal) -> bool {
    let (json, seeker) = (json!(for_seeker(reply)), &chat.state.seeker);
    let is = |value: &Value| expected.split(" or ").any(|one| value == one || (value.is_null() && one == "none"));
    let moves = || expected.split(", ").map(known::<Move>).collect::<Vec<_>>();
    let whole = format!("{} {}", reply.text, reply.after_story.as_deref().unwrap_or_default()).to_lowercase();
    let says = |words: &str| whole.contains(&words.to_lowercase());
    match check {
        "stage" => is(&json["state"]["stage"]),
        "relapsed" => reply.state.relapsed.to_string() == expected,
        "concern" => is(&json["concern"]),
        "story stage" => is(&json["story"]["stage"]),
        "story why" => reply
            .story
            .iter()
            .flat_map(|story| &story.why)
            .any(|why| expected.split(" or ").any(|words| why.contains(words))),
        "moves" => moves().iter().all(|made| reply.moves.contains(made)),
        "never" => !moves().iter().any(|made| reply.moves.contains(made)),
        "says" => expected.split(" or ").any(says),
        "never says" => !expected.split(", ").any(says),
        "offers" => reply.choices.iter().any(|choice| choice == expected),
        "saved step" => is(&json!(seeker.planning.agreed.as_ref().map(|agreed| &agreed.plan.step))),
        "last check-in" => is(&json!(seeker.planning.check_ins.last().map(|check_in| check_in.outcome))),
        "note" => seeker.worksheets.iter().flat_map(|sheet| &sheet.notes).any(|note| note.words == expected),
        unknown => panic!("unknown check {unknown}"),
    }
}

#[test]
fn a_misspelt_check_fails() {
    let mut chat = Rehearsal::open();
    let reply = chat.say("hello");
    for (check, expected) in [("never", "sugest"), ("nevr", "suggest")] {
        assert!(catch_unwind(AssertUnwindSafe(|| holds(check, expected, &reply, &chat))).is_err(), "{check}");
    }
}
