//! Role-play studies over real sockets. Cases S1 to S9 are faults that other crowd-study tools have had.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::studies::{Running, from, outcome};
use crate::support::{open, run};

impl Running {
    async fn refusal(&self, participant: &str) -> Value {
        self.hello(json!({"participant": participant})).await.next().await
    }
}

#[tokio::test]
async fn a_completed_chat_is_exported_with_labels_arm_and_answers_and_without_platform_ids() {
    let study = Running::start(
        "minimum_turns = 1\nplatform = 'prolific'\ncodes.completed = 'DONE1'\narm = [{ name = 'only' }]\n\
         persona = [{ name = 'pat', text = 'You snack at night.' }]\nafter = [{ id = 'natural', ask = 'Natural?', scale = [1, 5] }]",
        &[],
    );
    let (mut seeker, mut helper) = (study.queue("PID1").await, study.queue("PID2").await);
    assert_eq!(seeker.next_of("paired").await["persona"], "You snack at night.");
    assert_eq!(helper.next_of("paired").await["persona"], Value::Null);

    seeker.send(json!({"type": "typing"})).await;
    helper.next_of("typing").await;
    seeker.say("1", "I start on Monday.").await;
    let seen = from(&mut helper, "seeker").await;
    assert_eq!(seen.as_object().unwrap().keys().collect::<Vec<_>>(), ["at", "role", "seq", "text", "type"]);
    helper.say("1", "What will you do first?").await;
    from(&mut seeker, "helper").await;
    seeker.send(json!({"type": "finish"})).await;
    let ended = seeker.next_of("ended").await;
    assert_eq!(ended["return_to"], "https://app.prolific.com/submissions/complete?cc=DONE1");
    assert_eq!(outcome(&mut helper).await, "completed");
    seeker.send(json!({"type": "survey", "answers": {"natural": 9}})).await;
    assert_eq!(seeker.next().await["code"], "bad_frame");
    seeker.send(json!({"type": "survey", "answers": {"natural": 4}})).await;
    seeker.next_of("surveyed").await;
    helper.say("2", "Too late").await;
    assert_eq!(helper.next().await["code"], "chat_over");

    let chat = loop {
        match study.export().pop().filter(|chat| chat["unfinished"].is_null()) {
            Some(chat) => break chat,
            None => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    };
    assert_eq!((&chat["arm"], &chat["workers"]["seeker"]["after"]["natural"]), (&json!("only"), &json!(4)));
    assert!(chat["messages"].as_array().unwrap().iter().all(|message| message["annotations"][0]["by"].is_string()));
    assert!(!chat.to_string().contains("PID"));
    assert!(study.payments("").contains("PID2,,,w"));
    assert_eq!(study.refusal("PID1").await["code"], "already_took_part");
}

#[tokio::test]
async fn nobody_is_paired_with_a_closed_tab() {
    let study = Running::start("", &[]);
    let mut gone = study.queue("gone").await;
    gone.socket.close(None).await.unwrap();
    while futures_util::StreamExt::next(&mut gone.socket).await.is_some() {}
    let (mut second, mut third) = (study.queue("second").await, study.queue("third").await);
    assert_eq!(second.next_of("paired").await["chat"], third.next_of("paired").await["chat"]);
    study.reopen(&gone.token).await.next_of("waiting").await;
}

#[tokio::test]
async fn of_101_workers_100_are_paired_and_one_waits() {
    let study = Running::start("", &[]);
    let names: Vec<String> = (0..101).map(|number| format!("p{number}")).collect();
    let mut workers = join_all(names.iter().map(|name| study.queue(name))).await;
    let mut chats: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut waiting = 0;
    for worker in &workers {
        let mut again = study.server.connect().await;
        let welcome = again.hello(json!({"type": "hello", "study": "pilot", "token": worker.token})).await;
        if welcome["stage"] == "waiting" {
            waiting += 1;
        } else {
            let paired = again.next_of("paired").await;
            chats.entry(paired["chat"].to_string()).or_default().push(paired["role"].to_string());
        }
    }
    workers.clear();
    assert_eq!((chats.len(), waiting), (50, 1));
    assert!(chats.values().all(|roles| roles.len() == 2 && roles[0] != roles[1]));
}

#[tokio::test]
async fn a_wait_past_the_limit_ends_with_a_code_and_is_paid() {
    let study = Running::start("longest_wait = '2s'\nwaiting_pay_per_hour = 900", &[]);
    let ended = study.queue("lonely").await.next_of("ended").await;
    assert_eq!((&ended["outcome"], ended["code"].as_str().unwrap().len()), (&json!("unmatched"), 8));
    let mut declines = study.arrive("declines").await;
    declines.send(json!({"type": "consent", "agree": false})).await;
    let declined = declines.next_of("ended").await;
    assert!(declined["outcome"] == "no_consent" && declined["code"] != ended["code"]);
    assert_eq!(study.payments(" --bonuses"), "lonely,0.50\n");
}

#[tokio::test]
async fn a_partner_who_leaves_for_good_is_given_up_on_after_the_grace_time() {
    let study = Running::start("grace = '1s'", &[]);
    let [mut seeker, mut helper] = study.pair().await;
    helper.say("1", "Hello there").await;
    from(&mut seeker, "helper").await;
    let token = helper.token.clone();
    drop(helper);
    assert_eq!(seeker.next_of("partner").await["present"], false);
    assert_eq!(outcome(&mut seeker).await, "partner_left");
    assert_eq!(outcome(&mut study.reopen(&token).await).await, "left_early");
    let chat = &study.export()[0];
    assert_eq!((&chat["unfinished"], &chat["messages"][0]["text"]), (&json!(true), &json!("Hello there")));
}

#[tokio::test]
async fn two_tabs_are_never_paired_with_each_other() {
    let study = Running::start("repeats = 5", &[]);
    let (mut first, mut second) = (study.arrive("twice").await, study.arrive("twice").await);
    first.send(json!({"type": "consent", "agree": true})).await;
    first.next_of("waiting").await;
    second.send(json!({"type": "consent", "agree": true})).await;
    assert_eq!(second.next().await["code"], "already_taking_part");
    study.reopen(&first.token).await.next_of("waiting").await;
}

#[tokio::test]
async fn the_token_opens_the_seat_and_the_participant_id_does_not() {
    let study = Running::start("", &[]);
    let [mut seeker, _helper] = study.pair().await;
    seeker.say("1", "Before the reload").await;
    seeker.next_of("ack").await;
    let mut again = study.reopen(&seeker.token).await;
    assert_eq!(again.next_of("paired").await["role"], "seeker");
    assert_eq!(from(&mut again, "seeker").await["text"], "Before the reload");
    assert_eq!(study.refusal("PID1").await["code"], "already_taking_part");

    let mut as_seeker = study.server.connect().await;
    as_seeker.send(json!({"type": "hello", "token": seeker.token})).await;
    assert_eq!(as_seeker.next().await["code"], "unknown_token");
}

#[tokio::test]
async fn a_silent_socket_is_not_gone() {
    let study = Running::start("grace = '200ms'", &[]);
    let mut quiet = study.queue("quiet").await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    let _other = study.queue("other").await;
    assert_eq!(quiet.next().await["type"], "paired");
}

#[tokio::test]
async fn pairs_clocks_and_messages_survive_a_crash() {
    let mut study = Running::start("", &[]);
    let [mut seeker, helper] = study.pair().await;
    let waiter = study.queue("waiter").await;
    seeker.say("1", "Before the crash").await;
    seeker.next_of("ack").await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    study.server.crash_and_restart();

    assert!(
        (500..599)
            .contains(&study.reopen(&waiter.token).await.next_of("waiting").await["seconds_left"].as_u64().unwrap())
    );
    let (mut seeker, mut helper) = (study.reopen(&seeker.token).await, study.reopen(&helper.token).await);
    assert_eq!(from(&mut helper, "seeker").await["text"], "Before the crash");
    helper.say("1", "And after it").await;
    assert_eq!(from(&mut seeker, "helper").await["text"], "And after it");
}

#[tokio::test]
async fn a_link_with_its_placeholder_names_the_cause() {
    let study = Running::start("", &[]);
    assert!(study.refusal("{{%PROLIFIC_PID%}}").await["message"].as_str().unwrap().contains("placeholder"));
    assert_eq!(study.refusal("=1+1").await["code"], "bad_participant");
}

#[tokio::test]
async fn the_guard_warns_each_side_in_private_and_ends_nothing() {
    let study = Running::start("", &[]);
    let [mut seeker, mut helper] = study.pair().await;
    helper.send(json!({"type": "say", "id": "0", "text": "mail jo@example.org", "warn": true})).await;
    assert_eq!(helper.next().await["code"], "personal_details");
    seeker.say("1", "Some days I want to die.").await;
    assert!(from(&mut seeker, "system").await["text"].as_str().unwrap().contains("988"));
    helper.say("1", "You should just skip dinner.").await;
    assert!(from(&mut seeker, "system").await["text"].as_str().unwrap().contains("unsafe"));

    seeker.send(json!({"type": "report", "reason": "bad advice"})).await;
    let mut to_helper = vec![helper.next().await];
    while to_helper.last().unwrap()["type"] != "ended" {
        to_helper.push(helper.next().await);
    }
    assert!(to_helper.iter().all(|frame| frame["role"] != "system"));
    assert_eq!(study.export()[0]["flags"], json!(["risk", "dangerous_advice", "reported"]));
}

#[tokio::test]
async fn withdrawing_erases_the_chat_and_leaves_both_with_codes() {
    let study = Running::start("", &[]);
    let [mut seeker, mut helper] = study.pair().await;
    seeker.say("1", "Quillfeather").await;
    from(&mut helper, "seeker").await;
    seeker.send(json!({"type": "erase"})).await;
    seeker.next_of("erased").await;
    assert_eq!([outcome(&mut seeker).await, outcome(&mut helper).await], ["left_early", "partner_left"]);
    assert!(study.export().is_empty() && !study.server.holds("Quillfeather"));
}

#[tokio::test]
async fn a_withdrawn_workers_platform_id_goes_once_there_has_been_time_to_pay() {
    let study = Running::start("", &[]);
    for (participants, withdraws) in [(["Gone1", "Gone2"], true), (["Kept1", "Kept2"], false)] {
        let (mut first, mut second) = (study.queue(participants[0]).await, study.queue(participants[1]).await);
        first.next_of("paired").await;
        first.send(json!({"type": if withdraws { "erase" } else { "finish" }})).await;
        outcome(&mut second).await;
    }
    let store = open(study.server.folder.path()).await;
    assert_eq!(store.forget_workers(Timestamp::now() - SignedDuration::from_hours(1)).await.unwrap(), 0);
    assert!(study.payments("").contains("Gone1"));
    store.forget_workers(Timestamp::now()).await.unwrap();
    store.wipe_journal_patiently().await.unwrap();
    let payments = study.payments("");
    assert!(payments.contains("Kept1") && payments.lines().count() == 5 && !study.server.holds("Gone1"), "{payments}");
}

#[tokio::test]
async fn the_coach_steps_in_after_the_wait_says_so_and_shows_no_labels() {
    let study = Running::start(
        "coach = 'after_wait'\nlongest_wait = '1s'\narm = [{ name = 'control', stories = 'random' }]",
        &[],
    );
    let mut worker = study.queue("alone").await;
    assert_eq!(worker.next_of("paired").await["partner"], "coach");
    assert!(from(&mut worker, "coach").await["text"].as_str().unwrap().contains("bot"));
    let reply = worker.turn("tell me a story").await;
    assert!(
        reply["story"]["text"].is_string()
            && [&reply["state"], &reply["story"]["stage"], &reply["story"]["why"]] == [&Value::Null; 3]
    );
    assert_eq!(study.export()[0]["arm"], "control");
}

#[test]
fn a_faulty_study_file_is_refused_at_the_start_with_its_line() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.toml"), "id = 'a'\nconsent = 'b'\ngrace = 'a while'\n").unwrap();
    run(folder.path(), "serve --listen 127.0.0.1:0 --study s.toml", "").fails_with(1, "line 3");
}
