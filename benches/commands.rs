//! What each research command costs on a small file and a large one: `cargo bench --bench commands -- DATA`.
//!
//! `DATA` holds the public files that `models/README.md` names.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod measure;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/product/support/mod.rs"]
mod support;

use std::path::PathBuf;

const COMMANDS: [&str; 6] = [
    "analyse chats.csv --labels given --out report.html",
    "label chats.csv --out labelled.csv",
    "import chats.csv",
    "train chats.csv --layer info --out models",
    "evaluate chats.csv --layer info --models models",
    "export --format xlsx --out chats.xlsx",
];

fn main() {
    let data = std::env::args().nth(1).filter(|folder| folder != "--bench").expect("name the folder of public files");
    for rows in [200, 2000] {
        let folder = tempfile::tempdir().unwrap();
        let mut whole = csv::Reader::from_path(PathBuf::from(&data).join("persuasion.csv")).unwrap();
        let mut part = csv::Writer::from_path(folder.path().join("chats.csv")).unwrap();
        part.write_record(whole.headers().unwrap()).unwrap();
        whole.records().take(rows).for_each(|row| part.write_record(&row.unwrap()).unwrap());
        part.flush().unwrap();
        COMMANDS.iter().for_each(|command| measure::report_command(&format!("{rows} rows"), folder.path(), command));
    }
}
