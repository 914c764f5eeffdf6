//! What is kept from exports: people's names, imported chats that may be a minor's, and chats that cannot be read.

use std::process::Command;

use jiff::Timestamp;
use serde_json::{Value, json};
use stagecoach::chat::Chat;
use stagecoach::log::Event;
use stagecoach::store::{Location, Store};

use crate::support::console::Visitor;
use crate::support::server::{BINARY, Server};
use crate::support::{open, run};

const VISITS: &str = "chat,speaker,text\nteen,helper,How old are you?\nteen,seeker,I am 14 years old\n\
    adult,helper,\"Morning, Mrs Okafor.\"\nadult,seeker,My son Daniel is 14 and walks with me.\n";

#[tokio::test]
async fn a_name_is_masked_in_the_seekers_words_and_where_the_coach_says_them_back() {
    let server = Server::start(&[]);
    let mut client = server.chat(true).await;
    for text in ["I want to make a plan", "Go for a walk with Priya", "Mondays at 6pm", "the park"] {
        client.turn(text).await;
    }
    let (masked, unmasked) = (server.run("export --out -").ok(), server.run("export --out - --unmasked").ok());
    assert!(unmasked.matches("Priya").count() > 1, "{unmasked}");
    assert!(!masked.contains("Priya") && masked.contains("a walk with [name]"), "{masked}");
}

#[test]
fn an_imported_minors_chat_is_withheld_and_named_until_it_is_confirmed() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    for counts in ["Chats added: 2.", "Stored already: 2."] {
        let said = run(folder, "import -", VISITS).ok();
        assert!(said.contains(counts) && said.contains("Chat \"teen\" is withheld, because message 2"), "{said}");
    }
    let exported = run(folder, "export --out -", "");
    assert!(exported.err.contains("\"teen\" is withheld") && !exported.out.contains("14 years old"));
    assert!(exported.out.contains("Mrs [name].") && exported.out.contains("My son [name] is 14"), "{}", exported.out);

    run(folder, "confirm-adult adult", "").fails_with(1, "no imported chat named \"adult\" is withheld");
    run(folder, "confirm-adult teen", "").ok();
    assert!(run(folder, "export --out -", "").ok().contains("14 years old"));
}

#[tokio::test]
async fn an_imported_speaker_called_coach_is_read_like_anyone_else() {
    let server = Server::start(&[]);
    let said = [("teen", "I am 14 years old"), ("crisis", "I want to kill myself"), ("named", "Morning, Mrs Okafor.")];
    let mut file = String::new();
    for (chat, text) in said {
        // The second has the field that marks our own coach's lines in an export.
        let plain = json!({"seq": 1, "role": "Coach", "text": text});
        let like_ours = json!({"seq": 1, "role": "coach", "text": text, "moves": ["inform"]});
        for (kind, message) in [("plain", plain), ("like-ours", like_ours)] {
            file += &format!("{}\n", json!({"chat": format!("{chat}-{kind}"), "messages": [message]}));
        }
    }
    let owner = Visitor::owner(&server).await;
    owner.import("t.jsonl", &file).await;

    assert_eq!(owner.get("set-aside").await.as_array().unwrap().len(), 2);
    let exported = server.run("export --out -").ok();
    assert!(!exported.contains("14 years old") && exported.matches("Mrs [name]").count() == 2, "{exported}");
    // A flag keeps a chat from the crowd.
    for (chat, flags) in [("crisis", json!(["risk"])), ("named", json!([]))] {
        for kind in ["plain", "like-ours"] {
            let store = open(server.folder.path()).await;
            assert_eq!(json!(store.state(&format!("{chat}-{kind}")).await.unwrap().flags()), flags, "{chat}-{kind}");
        }
    }
}

#[test]
fn an_erased_import_comes_back_neither_from_its_file_nor_from_its_masked_export() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, "import - --data first", VISITS).ok();
    let masked = run(folder, "export --out - --data first", "").ok();
    run(folder, "import - --data second", &masked).ok();
    for store in ["first", "second"] {
        for file in [VISITS, &masked] {
            run(folder, &format!("import - --data {store}"), file).ok();
        }
        assert_eq!(run(folder, &format!("export --out - --data {store}"), "").ok(), masked);
        run(folder, &format!("erase adult --data {store}"), "").ok();
        for file in [VISITS, &masked] {
            assert!(
                run(folder, &format!("import - --data {store}"), file).ok().contains("erased or withheld here: 1.")
            );
        }
    }
}

/// As an earlier release stored it: unread by the guard, and at any depth.
async fn store_unchecked(server: &Server, id: &str, text: &str, depth: usize) {
    let mut chat: Chat = serde_json::from_value(json!({"chat": id, "messages": [{"seq": 1, "text": text}]})).unwrap();
    chat.details.insert("x".to_owned(), (0..depth).fold(Value::Null, |inner, _| json!([inner])));
    let imported = [Event::Imported { chat: Box::new(chat) }];
    open(server.folder.path()).await.create_chat(id, id, &imported, Timestamp::now()).await.unwrap();
}

#[tokio::test]
async fn what_an_earlier_release_imported_is_screened_and_an_unreadable_chat_blocks_nothing() {
    let server = Server::start(&[]);
    let owner = Visitor::owner(&server).await;
    store_unchecked(&server, "deep", "I live in Zanzibarton", 126).await;
    store_unchecked(&server, "sound", "I told Dr Whitfield that I walk.", 0).await;
    store_unchecked(&server, "teen", "I'm 15 years old", 0).await;

    let exported = server.run("export --out -");
    assert!(exported.out.lines().count() == 1 && exported.out.contains("I told Dr [name] that"), "{}", exported.out);
    assert!(exported.err.contains("Chat \"deep\" cannot be read"), "{}", exported.err);
    assert_eq!(owner.get("chats").await["total"], 1);
    let listed = json!([{"chat": "deep", "minor_in": null}, {"chat": "teen", "minor_in": 1}]);
    assert_eq!(owner.get("set-aside").await, listed);

    assert_eq!(owner.status("DELETE api/chat?chat=deep").await, 200);
    owner.send("PUT api/set-aside", json!({"chat": "teen"})).await;
    assert_eq!((owner.get("set-aside").await, owner.get("chats").await["total"].take()), (json!([]), json!(2)));
    assert!(!server.holds("Zanzibarton"));
}

#[tokio::test]
async fn adding_to_an_earlier_releases_import_leaves_its_old_messages_to_be_read() {
    let server = Server::start(&[]);
    store_unchecked(&server, "visit", "I told Dr Whitfield that I walk.", 0).await;
    let longer = "chat,text\nvisit,I told Dr Whitfield that I walk.\nvisit,Most days.\n";
    assert_eq!(Visitor::owner(&server).await.import("t.csv", longer).await["extended"], 1);
    assert!(!server.run("export --out -").ok().contains("Whitfield"));
}

#[test]
fn columns_of_names_and_addresses_are_masked_and_codes_are_not() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "import -", "chat,text,Client Name,contact,code\n1,Fine.,Sarah Jones,sj@example.org,Affirm\n")
        .ok();
    let exported = run(folder.path(), "export --out -", "").ok();
    assert!(["Sarah", "Jones", "example.org"].iter().all(|detail| !exported.contains(detail)), "{exported}");
    assert!(exported.contains("Affirm"));
}

#[tokio::test]
async fn an_erasure_on_the_command_line_reaches_the_servers_log_for_a_restore() {
    let server = Server::start(&[]);
    let mut client = server.chat(true).await;
    client.turn("I live in Zanzibarton").await;
    server.run("backup --out monday.sqlite").ok();
    server.run(&format!("erase {}", client.chat)).ok();
    assert!(!server.holds("Zanzibarton"));
    while !std::fs::read_to_string(server.folder.path().join("log")).unwrap().contains("erased-") {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    assert!(server.run("restore monday.sqlite --data new-disk --log log").ok().starts_with("Chats restored: 0."));
}

#[test]
fn two_imports_of_one_file_at_once_store_it_once() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let rows: String = (0..150).map(|chat| format!("c{chat},I walk.\n")).collect();
    std::fs::write(folder.join("t.csv"), format!("chat,text\n{rows}")).unwrap();
    run(folder, "import -", "chat,text\nfirst,Hello.\n").ok();
    let said = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| run(folder, "import t.csv", "").ok())).map(|import| import.join().unwrap())
    });
    assert_eq!(said.iter().filter(|said| said.contains("Chats added: 150.")).count(), 1, "{said:?}");
    assert_eq!(run(folder, "export --out -", "").ok().matches("I walk.").count(), 150);
}

#[tokio::test]
async fn an_import_that_runs_out_of_room_stores_nothing_and_says_so() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let rows: String = (0..300).map(|chat| format!("c{chat},Ok.,up,{}\n", "x".repeat(5000))).collect();
    std::fs::write(folder.join("t.csv"), format!("chat,text,mood,note\n{rows}")).unwrap();
    let limited = ["-c", "trap '' XFSZ; ulimit -f 1000; exec \"$0\" import t.csv", BINARY];
    let output = Command::new("bash").args(limited).current_dir(folder).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing was imported"), "{output:?}");
    let store = Store::open(&Location::Folder(folder.join("stagecoach-data"))).await.unwrap();
    assert!(store.chats().await.unwrap().is_empty() && store.own_layers().await.unwrap().is_empty());
}
