//! "Why", beside each of the coach's replies.

use regex::Regex;
use stagecoach::coach::{Reasons, WrittenLibrary};

use crate::support::console::Visitor;
use crate::support::files_below;
use crate::support::server::Server;

/// Every name that a decision can hold, read from the script and the coach's source so that a new one cannot be missed.
fn steps() -> Vec<String> {
    let read = |folder: &str| -> String {
        files_below(folder.as_ref()).map(|file| std::fs::read_to_string(file).unwrap()).collect()
    };
    let (script, deciding) = (read("corpus/coach"), read("src/coach/decide") + include_str!("../../src/coach/step.rs"));
    let all = |pattern: &str, text: &str| -> Vec<String> {
        let found: Vec<_> = Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect();
        assert!(!found.is_empty(), "{pattern}");
        found
    };
    let mut steps = all(r"(?m)^\[line\.(\w+)\]", &script);
    steps.extend(all(r#"const \w+: &str = "(\w+)";"#, &deciding));
    steps.extend(all(r#"Self::\w+\([._]+\) => "([@\w]+)"\.to_owned"#, &deciding));
    let written = WrittenLibrary::built_in().unwrap();
    for kind in all(r#"format!\("(\w+):\{\}""#, &deciding) {
        let ids = match kind.as_str() {
            "tip" => written.tips.iter().map(|tip| tip.id.clone()).collect(),
            "answer" => written.answers.iter().map(|answer| answer.id.clone()).collect(),
            "exercise" | "finished" => all(r#"\[\[exercise\]\]\nid = "(.+)""#, &script),
            _ => all(r#"\[\[subject\]\]\nid = "(.+)""#, &script),
        };
        steps.extend(ids.iter().map(|id| format!("{kind}:{id}")));
    }
    steps
}

#[test]
fn every_step_that_the_coach_can_take_has_a_reason_in_plain_words() {
    let (reasons, steps) = (Reasons::built_in().unwrap(), steps());
    let sentence = Regex::new(r"^([A-Z][^_{}@]+ [^_{}@]+\.)?$").unwrap();
    assert!(steps.len() > 1000);
    for step in steps {
        let reason = reasons.of_step(&step).unwrap_or_else(|| panic!("add \"{step}\" to corpus/coach/reasons.toml"));
        let is_vague = ["no longer has", "something that they raised"].iter().any(|words| reason.contains(words));
        assert!(sentence.is_match(&reason) && !is_vague, "{step}: {reason}");
    }
}

#[tokio::test]
async fn each_reply_in_a_transcript_says_why_with_no_internal_name() {
    let server = Server::start(&["--no-rate-limit"]);
    let (owner, mut client) = (Visitor::owner(&server).await, server.chat(true).await);
    for text in [
        "I want to lose weight but I'm too tired to cook after work",
        "Any tips?",
        "How much water should I drink?",
        "Tell me a story",
        "No more stories please",
        "Let's make a plan",
        "I'm pregnant",
    ] {
        client.turn(text).await;
    }
    let chat = owner.get(&format!("chat?chat={}", client.chat)).await;
    let replies = chat["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "coach");
    let reasons: Vec<String> = replies.map(|reply| reply["why"].to_string()).collect();
    assert!(
        reasons[0].contains("introduced itself") && reasons[7].contains("pregnancy or breastfeeding"),
        "{reasons:?}"
    );
    for reason in reasons {
        assert!(["_", "its line", "earlier version"].iter().all(|internal| !reason.contains(internal)), "{reason}");
    }
}
