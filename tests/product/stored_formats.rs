//! Files in each released format must open in every later release. Never regenerate these fixtures.

use std::path::Path;

use crate::support::run;
use crate::support::server::Server;

const FORMAT_1: &str = "tests/fixtures/format-1";
/// Of the one model-written chat in the fixture.
const TOKEN: &str = "f577c3b96c558187c56d3a6b9c9dd4144536b9a2b27fc97b231091091120c0a7";

#[tokio::test]
async fn a_format_1_store_exports_and_resumes_with_its_concerns() {
    let data = tempfile::tempdir().unwrap();
    std::fs::copy(Path::new(FORMAT_1).join("chats.sqlite"), data.path().join("chats.sqlite")).unwrap();
    let chat: serde_json::Value = serde_json::from_str(&run(data.path(), "export --data . --out -", "").ok()).unwrap();
    assert_eq!(chat["messages"].as_array().unwrap().len(), 9);

    let server = Server::start(&["--data", data.path().to_str().unwrap()]);
    assert_eq!(server.resume(TOKEN, u64::MAX).await.turn("give me some tips").await["concern"], "pregnancy");
}

#[test]
fn a_format_1_model_labels() {
    let labelled = run(Path::new(FORMAT_1), "label - --models .", "speaker,text\ndoctor,Do you smoke?\n").ok();
    assert!(labelled.contains("Do you smoke?,ask,"), "{labelled}");
}
