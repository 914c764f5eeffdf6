//! A store of 20,000 chats and 220,000 messages: a turn, the console's lists, exports and backups. It needs 3 GB of disk.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod measure;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/product/support/mod.rs"]
mod support;

use std::time::Instant;

use measure::{compare, report_command, timed_turn};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};
use support::console::Visitor;
use support::server::Server;

const TURNS_IN_CHAT: usize = 5;
/// Makes 200 of each chat.
const MULTIPLY: &str = "PRAGMA cache_size = -500000; PRAGMA journal_mode = OFF;
    CREATE TEMP TABLE copies AS WITH RECURSIVE numbers (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < 199)
        SELECT lower(hex(randomblob(10))) AS copy, id AS original, next_seq, active_at FROM numbers, chats;
    INSERT INTO events (chat, seq, at, say_key, body) SELECT copy, seq, at, say_key, body FROM copies CROSS JOIN events ON chat = original;
    INSERT INTO chats (id, token_hash, next_seq, active_at) SELECT copy, randomblob(32), next_seq, active_at FROM copies";

async fn with_100_chats(sentences: &[String]) -> Server {
    let server = Server::start(&["--no-rate-limit"]);
    let mut sentences = sentences.iter().cycle();
    for _ in 0..100 {
        let mut client = server.chat(true).await;
        for sentence in sentences.by_ref().take(TURNS_IN_CHAT) {
            client.turn(sentence).await;
        }
    }
    server
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let sentences = measure::sentences();
    let (mut small, mut large) = (with_100_chats(&sentences).await, with_100_chats(&sentences).await);
    large.kill();
    let mut file = SqliteConnectOptions::new().filename(large.data().join("chats.sqlite")).connect().await.unwrap();
    sqlx::raw_sql(MULTIPLY).execute(&mut file).await.unwrap();
    file.close().await.unwrap();
    small.crash_and_restart();
    large.crash_and_restart();

    let mut times = [Vec::new(), Vec::new()];
    for sentence in sentences.iter().take(300) {
        for (server, times) in [&small, &large].into_iter().zip(&mut times) {
            times.push(timed_turn(&mut server.chat(false).await, sentence).await);
        }
    }
    compare("a turn among 220,000 stored messages against one among 1,100", times);

    let (owner, start) = (Visitor::owner(&large).await, Instant::now());
    while owner.get("chats").await["pending"] != 0 {}
    println!("indexing them all from nothing: {:.0?}", start.elapsed());
    for path in [
        "chats",
        "chats?page=200",
        "chats?q=weight+week",
        "chats?q=nowhere",
        "chats?label=act:goal&stage=action",
        "queue?layer=act&kind=unsure",
    ] {
        let start = Instant::now();
        let total = owner.get(path).await.get("total").cloned().unwrap_or_default();
        println!("{path}: {:.0?}, total {total}", start.elapsed());
    }
    large.kill();
    let report = |command: &str| report_command("20,000 chats", large.folder.path(), command);
    for format in ["jsonl", "csv", "xlsx", "convokit", "label-studio"] {
        report(&format!("export --format {format} --out exported-{format}"));
    }
    report("analyse --json");
    report("backup --out backup.sqlite");
    report("restore backup.sqlite --replace");
    report("restore backup.sqlite --data empty --erasures-unknown");
}
