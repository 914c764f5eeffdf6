//! Exports in every format, and importing them again.

use std::path::Path;

use serde_json::{Value, json};
use stagecoach::chat::Chat;

use crate::support::console::Visitor;
use crate::support::run;
use crate::support::server::Server;

const AWKWARD: [&str; 5] = [
    "=1+1",
    "-5 lbs",
    "é",
    "'twas  a fine day.\n\nThen \"rain\"; 👨‍👩‍👧 ",
    "Mail jo@example.org about the café. I start on Monday.",
];

async fn with_awkward_chat() -> (Server, Visitor, String) {
    let server = Server::start(&[]);
    let (owner, mut client) = (Visitor::owner(&server).await, server.chat(true).await);
    let mut seq = 0;
    for text in AWKWARD {
        seq = client.turn(text).await["reply_to"].as_u64().unwrap();
    }
    owner.code(&client.chat, seq, "act", "inform", [30, 34]).await;
    (server, owner, client.chat)
}

fn exported(folder: &Path, options: &str) -> Vec<Chat> {
    run(folder, &format!("export --out -{options}"), "")
        .ok()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[tokio::test]
async fn every_format_that_can_be_imported_gives_back_the_same_chats() {
    let (server, ..) = with_awkward_chat().await;
    let (folder, original) = (server.folder.path(), exported(server.folder.path(), " --unmasked"));
    assert_eq!(
        original[0]
            .messages
            .iter()
            .filter(|message| message.role == "seeker")
            .map(|message| &message.text)
            .collect::<Vec<_>>(),
        AWKWARD
    );
    for (format, file) in [("jsonl", "c.jsonl"), ("csv", "c.csv"), ("xlsx", "c.xlsx"), ("label-studio", "c.json")] {
        server.run(&format!("export --unmasked --format {format} --out {file}")).ok();
        assert!(run(folder, &format!("import {file} --data {format}"), "").ok().contains("added: 1."));
        assert!(
            run(folder, &format!("import {file} --data {format}"), "").ok().contains("Stored already: 1."),
            "{format}"
        );
        assert_eq!(exported(folder, &format!(" --unmasked --data {format}")), original, "{format}");
    }
    let table = std::fs::read_to_string(folder.join("c.csv")).unwrap();
    assert!(
        table.starts_with("\u{feff}chat,speaker,text,stage,")
            && table.contains(",'=1+1,")
            && table.contains(",'-5 lbs,")
    );
    server.run("train c.csv --layer act --features mayfield --out models").fails_with(1, "three chats");
}

#[tokio::test]
async fn masking_keeps_offsets_right_and_labels_on_a_masked_export_find_their_way_back() {
    let (server, owner, _) = with_awkward_chat().await;
    let marked = |options: &str| {
        let message = exported(server.folder.path(), options).remove(0).messages.into_iter().nth_back(1).unwrap();
        (
            message.annotations.iter().map(|found| found.span().of(&message.text).to_owned()).collect::<Vec<_>>(),
            message.text,
        )
    };
    assert_eq!(
        marked(" --labels people"),
        (vec!["café".to_owned()], "Mail [email] about the café. I start on Monday.".to_owned())
    );

    let mut tasks: Vec<Value> =
        owner.request("GET api/export?format=label-studio").send().await.unwrap().json().await.unwrap();
    let mut task = tasks.remove(tasks.len() - 2);
    let region = json!({"from_name": "stage", "value": {"start": 29, "end": 46, "text": "I start on Monday", "labels": ["Preparation"]}});
    task["annotations"].as_array_mut().unwrap().push(json!({"completed_by": 7, "result": [region]}));
    assert_eq!(owner.import("project.json", &json!([task]).to_string()).await["extended"], 1);
    assert_eq!(marked(" --unmasked --labels people").0, ["café", "I start on Monday"]);
    assert_eq!(marked(" --labels by:label-studio-7").0, ["I start on Monday"]);
}

#[test]
fn an_untidy_table_imports_as_the_clean_one_and_a_faulty_one_imports_nothing() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, clean) =
        (temporary.path(), "chat,speaker,text,info\n1,doctor,\"Well, any pain?\",requesting\n1,patient,No.,giving\n");
    run(folder, "import -", clean).ok();
    let untidy = "\u{feff}Visits in spring\r\n\r\nChat;Speaker;Text;INFO\r\n1;doctor;Well, any pain?;Requesting\r\n;;;\r\n1;patient;No.;giving\r\n";
    assert!(
        run(folder, "import -", untidy).ok().contains("added: 0. Given new messages or labels: 0. Stored already: 1.")
    );

    run(folder, "import -", "chat,text,info\n2,Hi,other\n3,Hm,givng\n")
        .fails_with(1, "row 3: \"givng\" is not a label");
    run(folder, "import -", "chat,speaker,text\n1,doctor,Another visit.\n").ok();
    assert_eq!(exported(folder, "").iter().map(|chat| &chat.chat).collect::<Vec<_>>(), ["1", "1 (2)"]);
}

#[test]
fn a_label_changed_in_a_spreadsheet_is_added_and_changed_text_is_refused() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, "import - --by Ana", "chat,text,act\nc,Hello.,greeting\n").ok();
    let table = run(folder, "export --format csv --out -", "").ok();
    run(folder, "import -", &table.replace("Hello.", "Hello there.")).fails_with(1, "row 2: the text has changed");
    run(folder, "import - --by Ben", &table.replace(",greeting,", ",closing,")).ok();
    let annotations = exported(folder, "").remove(0).messages.remove(0).annotations;
    assert_eq!(
        annotations.iter().map(|found| (found.annotator(), &*found.label)).collect::<Vec<_>>(),
        [("Ana", "greeting"), ("Ben", "closing")]
    );

    run(folder, "export --format convokit --out corpus", "").ok();
    let utterance: Value =
        serde_json::from_slice(&std::fs::read(folder.join("corpus/utterances.jsonl")).unwrap()).unwrap();
    assert_eq!([&utterance["id"], &utterance["speaker"], &utterance["text"]], ["c/1", "c/seeker", "Hello."]);
}
