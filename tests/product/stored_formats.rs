//! Files in each released format must open in every later release. Never regenerate these fixtures.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};
use stagecoach::ledger::{Fact, Mark};
use stagecoach::research::models::retrain::Trained;
use stagecoach::store::{Location, Store, event_format};
use tempfile::TempDir;

use crate::support::postgres::Postgres;
use crate::support::run;
use crate::support::server::Server;

const FORMAT_1: &str = "tests/fixtures/format-1";
const FORMAT_2: &str = "tests/fixtures/format-2";
const FORMAT_2_BACKUP: &str = "tests/fixtures/format-2-backup";
/// Every kind of event, field and value. Add to it, and never change what it holds.
const EVENTS: &str = include_str!("../fixtures/events-v1.jsonl");
// Of each fixture's first chat. All the chats are model-written.
const FORMAT_1_TOKEN: &str = "f577c3b96c558187c56d3a6b9c9dd4144536b9a2b27fc97b231091091120c0a7";
const FORMAT_2_TOKEN: &str = "3479bd43a9635d04e697e121586ee1e9e2080016bdcb2ef40b42ac2ef979e6fd";

fn copy_of(fixture: &str) -> TempDir {
    let copy = TempDir::new().unwrap();
    for file in std::fs::read_dir(fixture).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    copy
}

#[tokio::test]
async fn a_format_1_store_exports_and_resumes_with_its_concerns() {
    let data = copy_of(FORMAT_1);
    let chat: Value = serde_json::from_str(&run(data.path(), "export --data . --out -", "").ok()).unwrap();
    assert_eq!(chat["messages"].as_array().unwrap().len(), 9);

    let server = Server::start(&["--data", data.path().to_str().unwrap()]);
    assert_eq!(server.resume(FORMAT_1_TOKEN, u64::MAX).await.turn("give me some tips").await["concern"], "pregnancy");
}

#[test]
fn a_format_1_model_labels() {
    let labelled = run(Path::new(FORMAT_1), "label - --models .", "speaker,text\ndoctor,Do you smoke?\n").ok();
    assert!(labelled.contains("Do you smoke?,ask,"), "{labelled}");
}

#[tokio::test]
async fn a_format_2_store_keeps_its_plan_stories_study_and_coding() {
    let data = copy_of(FORMAT_2);
    let exported = run(data.path(), "export --data . --out -", "").ok();
    for kept in [r#""helpful":true"#, r#""after":{"natural":4}"#, r#""layer":"mood","label":"up""#] {
        assert!(exported.contains(kept), "{kept}");
    }
    let stories = run(data.path(), "stories list --data .", "").ok();
    assert!(stories.contains("shown, imported") && stories.contains("waiting, offered"), "{stories}");
    let payments = run(data.path(), "payments --study study.toml --data .", "").ok();
    assert_eq!(payments.matches("completed,DONE1").count(), 2);

    let server = Server::start(&["--data", data.path().to_str().unwrap()]);
    let mut client = server.resume(FORMAT_2_TOKEN, u64::MAX).await;
    client.send(json!({"type": "progress"})).await;
    let shown = client.next_of("progress").await;
    assert_eq!([&shown["plan"]["step"], &shown["check_ins"][0]["outcome"]], ["swim", "partly"]);
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_left_as_it_is() {
    let data = copy_of(FORMAT_2);
    let file = data.path().join("chats.sqlite");
    let mut newer = std::fs::read(&file).unwrap();
    // SQLite's header keeps `user_version` here.
    newer[60..64].copy_from_slice(&999_u32.to_be_bytes());
    std::fs::write(&file, &newer).unwrap();
    for command in ["export --data . --out -", "serve --data . --listen 127.0.0.1:0"] {
        run(data.path(), command, "").fails_with(1, "it has format 999");
    }
    // Before that come the journal mode and a count of changes.
    assert!(std::fs::read(&file).unwrap()[100..] == newer[100..]);
}

#[test]
fn every_event_is_written_as_it_was_read() {
    let value = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    for line in EVENTS.lines() {
        assert_eq!(value(&event_format::encode(event_format::decode(line).unwrap())), value(line));
    }
}

#[test]
fn an_event_that_is_not_understood_is_refused_and_never_guessed_at() {
    let heard = EVENTS.lines().find(|line| line.contains("signs")).unwrap();
    for changed in [heard.replace("\"signs\"", "\"marks\""), heard.replace("\"version\":1", "\"version\":2")] {
        assert!(event_format::decode(&changed).is_err());
    }
}

/// The restored backup's folder, and its chats' tokens by name.
fn restored_format_2_backup() -> (TempDir, Value) {
    let folder = copy_of(FORMAT_2_BACKUP);
    run(folder.path(), "restore backup.sqlite --data restored --erasures-unknown", "").ok();
    let tokens = serde_json::from_slice(&std::fs::read(folder.path().join("tokens.json")).unwrap()).unwrap();
    (folder, tokens)
}

#[tokio::test]
async fn a_format_2_backup_restores_with_each_plan_and_concern() {
    let (folder, tokens) = restored_format_2_backup();
    let exported = run(folder.path(), "export --data restored --out -", "").ok();
    // That release did not say what worded a reply, or where a chat came from.
    let added = [r#","worded_by":"script""#, r#","origin":"coach""#, r#","origin":"import""#];
    let exported = added.iter().fold(exported, |exported, field| exported.replace(field, ""));
    assert_eq!(exported, std::fs::read_to_string(folder.path().join("exported.jsonl")).unwrap());

    let server = Server::start(&["--data", folder.path().join("restored").to_str().unwrap()]);
    let resume = async |name: &str| server.resume(tokens[name].as_str().unwrap(), u64::MAX).await;
    for (name, concern) in [
        ("minor", json!("minor")),
        ("eating_disorder", json!("eating_disorder")),
        ("crisis", json!("suicide")),
        ("cleared_minor", Value::Null),
    ] {
        assert_eq!(resume(name).await.turn("give me some tips").await["concern"], concern, "{name}");
    }
    assert_eq!(resume("height").await.turn("I weigh 48 kg").await["concern"], "underweight");
    let mut client = resume("plan_after_a_crisis").await;
    client.send(json!({"type": "progress"})).await;
    assert_eq!(client.next_of("progress").await["plan"]["fallback"], "dance indoors");
}

#[test]
fn what_a_format_2_store_had_erased_or_withheld_is_in_its_ledger() {
    let (folder, _) = restored_format_2_backup();
    assert!(run(folder.path(), "import erased.jsonl --data restored", "").ok().contains("erased or withheld here: 1"));
    let ledger = tokio::runtime::Runtime::new().unwrap().block_on(async {
        Store::open(&Location::Folder(folder.path().join("restored"))).await.unwrap().ledger().await.unwrap()
    });
    let facts: Vec<Fact> = ledger.0.iter().map(|entry| entry.fact).sorted().collect();
    assert_eq!(facts, [Fact::Erased, Fact::Erased, Fact::Withheld, Fact::Minor]);
}

#[tokio::test]
async fn a_format_2_models_record_names_no_chat() {
    let (folder, _) = restored_format_2_backup();
    let store = Store::open(&Location::Folder(folder.path().join("restored"))).await.unwrap();
    let trained_on = store.models::<Trained>().await.unwrap().remove(0).trained_on;
    let marks = store.chats().await.unwrap().iter().map(|chat| Mark::of_id(chat).0).collect_vec();
    assert!(trained_on.iter().all(|mark| mark.len() == 32) && marks.iter().any(|mark| trained_on.contains(mark)));
}

/// With the tables that release made, which are its scripts with no record of migrations.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_format_2_database_opens_and_is_then_closed_to_that_release() {
    let postgres = Postgres::start();
    postgres.sql(include_str!("../../src/store/migrations/postgres/1.sql"));
    postgres.sql(include_str!("../../src/store/migrations/postgres/2.sql"));
    postgres.sql(
        r#"COMMENT ON TABLE chats IS '2';
        INSERT INTO chats (id, token_hash, next_seq, kind) VALUES ('visit', 'x', 1, 'import');
        INSERT INTO events (chat, seq, at, body) VALUES ('visit', 0, '2026-12-01T09:00:00.000Z',
            '{"kind":"imported","chat":{"chat":"visit","messages":[{"seq":1,"role":"seeker","text":"I walk to work","annotations":[]}]}}');
        INSERT INTO audit (at, actor, action, detail) VALUES ('2026-12-01T09:00:00.000Z', 'Ana', 'erase', 'a named visit')"#,
    );
    let server = Server::start(&["--database", &postgres.url()]);
    assert!(server.run("export --out -").ok().contains("I walk to work"));
    assert_eq!(postgres.sql("SELECT obj_description('chats'::regclass), COUNT(*) FROM _sqlx_migrations"), "3|3\n");
    assert_eq!(postgres.sql("SELECT detail FROM audit WHERE action = 'erase'"), "an imported chat\n");
}

#[tokio::test]
async fn a_model_retrained_in_the_released_console_keeps_giving_its_labels() {
    let (folder, _) = restored_format_2_backup();
    let server = Server::start(&["--data", folder.path().join("restored").to_str().unwrap()]);
    let mut client = server.chat(true).await;
    client.turn("The kettle is on the blink again.").await;
    let exported = run(folder.path(), "export --data restored --out -", "").ok();
    let chat: Value = serde_json::from_str(exported.lines().find(|line| line.contains(&client.chat)).unwrap()).unwrap();
    let info =
        chat["messages"][1]["annotations"].as_array().unwrap().iter().find(|span| span["layer"] == "info").unwrap();
    assert_eq!([&info["label"], &info["by"]], ["requesting", "model:7177c8c8"]);
}
