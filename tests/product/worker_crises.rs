//! A worker who writes of a crisis outside the chat, in a survey or a report, gets the helplines.

use serde_json::{Value, json};

use crate::support::server::Client;
use crate::support::studies::Running;

const SURVEYS: &str = "minimum_turns = 1\n[[before]]\nid = 'hopes'\nask = 'What brings you here?'\n\
    [[after]]\nid = 'comments'\nask = 'Is there anything else?'";
const CRISIS: &str = "Honestly, most days I want to die.";

/// Every frame that this one causes. The second ping lets the news through.
async fn answers_to(client: &mut Client, frame: Value) -> Vec<Value> {
    client.send(frame).await;
    let mut frames = Vec::new();
    for _ in 0..2 {
        client.send(json!({"type": "ping"})).await;
        loop {
            match client.next().await {
                pong if pong["type"] == "pong" => break,
                frame => frames.push(frame),
            }
        }
    }
    frames
}

async fn expect_helpline(client: &mut Client, phone: &str) {
    let notice = client.next_of("notice").await;
    assert!(notice["helplines"].as_array().unwrap().iter().any(|line| line["phone"] == phone), "{notice}");
}

#[tokio::test]
async fn a_crisis_in_the_first_survey_gets_local_helplines_whether_or_not_they_take_part() {
    let study = Running::start(SURVEYS, &[]);
    // No rule matches the second, so only the classifier can find it.
    for (agree, text) in [(true, CRISIS), (false, "Everyone would be better off without me around.")] {
        let mut client = study.hello(json!({"participant": format!("PID{agree}"), "locale": "en-GB"})).await;
        client.send(json!({"type": "consent", "agree": agree, "answers": {"hopes": text}})).await;
        expect_helpline(&mut client, "116 123").await;
    }
    assert!(!study.server.holds("better off"));
}

#[tokio::test]
async fn a_crisis_in_the_last_survey_is_told_only_to_its_writer_and_again_on_return_and_changes_no_pay() {
    let study = Running::start(SURVEYS, &["--region", "US"]);
    let [mut seeker, mut helper] = study.pair().await;
    for client in [&mut seeker, &mut helper] {
        client.say("1", "Hello, how has your week been going?").await;
        client.next_of("ack").await;
    }
    seeker.send(json!({"type": "finish"})).await;
    helper.next_of("ended").await;
    let payments = study.payments("");

    // The first is refused as too long, and they are still referred only once.
    for comments in [format!("{CRISIS}{}", " a".repeat(1000)), CRISIS.to_owned()] {
        let frames = answers_to(&mut seeker, json!({"type": "survey", "answers": {"comments": comments}})).await;
        let is_notice = |frame: &Value| frame["type"] == "notice" && frame["helplines"].to_string().contains("988");
        assert!(frames.iter().any(is_notice), "{frames:?}");
    }
    let ordinary = json!({"type": "survey", "answers": {"comments": "The wait nearly killed me, but it was fun."}});
    let frames = answers_to(&mut helper, ordinary).await;
    assert!(frames.iter().any(|frame| frame["type"] == "surveyed"), "{frames:?}");
    assert!(frames.iter().all(|frame| frame.get("helplines").is_none()), "{frames:?}");

    expect_helpline(&mut study.reopen(&seeker.token).await, "988").await;
    assert_eq!(study.payments(""), payments);
    assert!(study.server.run("referrals").ok().trim_end().ends_with(",suicide,1"));
}

#[tokio::test]
async fn a_crisis_in_a_reports_reason_gets_helplines_and_the_report_stands() {
    let study = Running::start("", &["--region", "US"]);
    let [mut seeker, _helper] = study.pair().await;
    seeker.send(json!({"type": "report", "reason": CRISIS})).await;
    seeker.next_of("reported").await;
    expect_helpline(&mut seeker, "988").await;
    assert_eq!(study.rows()["PID1"]["outcome"], "partner_left");
}
