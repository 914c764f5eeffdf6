//! Whether one seeker or one file can take more than its share. All on loopback.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod measure;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/product/support/mod.rs"]
mod support;

use std::time::Duration;

use futures_util::future::join_all;
use itertools::Itertools;
use measure::{percentile, report_command, timed_turn};
use serde_json::json;
use support::server::Server;

const FLOODERS: usize = 20;
const BYSTANDERS: usize = 100;

/// With no rate limit, each flooder sends again as soon as it is answered. Each bystander says one sentence.
async fn report_flood(kind: &str, text: &str, sentences: &[String]) {
    let server = Server::start(&["--no-rate-limit"]);
    let mut flooders = join_all((0..FLOODERS).map(|_| server.chat(false))).await;
    let flood = join_all(flooders.iter_mut().map(async |client| {
        loop {
            client.turn(text).await;
        }
    }));
    let bystander = async {
        let mut times = Vec::new();
        for sentence in &sentences[..BYSTANDERS] {
            tokio::time::sleep(Duration::from_millis(100)).await;
            times.push(timed_turn(&mut server.chat(false).await, sentence).await);
        }
        times
    };
    tokio::select! {
        _ = flood => {}
        times = bystander => println!(
            "beside {FLOODERS} chats sending {kind}: median {:.0?}, p99 {:.0?}", percentile(&times, 50), percentile(&times, 99)
        ),
    }
}

fn report_file(what: &str, name: &str, contents: &[u8], commands: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    for command in commands {
        report_command(what, folder.path(), &command.replace("FILE", name));
    }
}

fn report_files() {
    let analyse = "analyse FILE --labels given --json";
    for name in ["swelling.xlsx", "far-cell.xlsx", "deep.jsonl"] {
        report_file(name, name, &std::fs::read(format!("tests/fixtures/oversized/{name}")).unwrap(), &[analyse]);
    }
    let header = (0..4000).map(|at| format!("k{at}")).join(",");
    report_file("a ragged table", "t.csv", format!("text,{header}\n{}", "hi\n".repeat(20_000)).as_bytes(), &[analyse]);
    report_file("too many rows", "t.csv", format!("text\n{}", "I walk.\n".repeat(2_000_001)).as_bytes(), &[analyse]);

    for size in [5000, 50_000] {
        let spans = (0..size).map(|at| json!({"layer": "info", "label": "giving", "start": 5 * at, "end": 5 * at + 4}));
        let chat =
            json!({"chat": "c", "messages": [{"text": "Olé. ".repeat(size), "annotations": spans.collect_vec()}]});
        let commands = [analyse, "import FILE", "export --format csv --out t.csv", "import t.csv"];
        report_file(&format!("a message of {size} spans"), "t.jsonl", chat.to_string().as_bytes(), &commands);

        let rows = (0..4 * size).map(|at| format!("{},s{},\"Line {at},\nand more.\",giving\n", at / 100, at % 2));
        let table = format!("chat,speaker,text,info\n{}", rows.collect::<String>());
        report_file(&format!("a table of {} rows", 4 * size), "t.csv", table.as_bytes(), &[analyse]);
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let sentences = measure::sentences();
    let short = [("64 made-up words", "xqzjvk ".repeat(64)), ("the most that counts as short", "tired ".repeat(64))];
    for (kind, text) in measure::longest_messages(&sentences).into_iter().chain(short) {
        report_flood(kind, &text, &sentences).await;
    }
    report_files();
}
