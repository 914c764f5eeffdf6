//! Annotating, agreeing and retraining.

use serde_json::{Value, json};

use crate::support::console::Visitor;
use crate::support::run;
use crate::support::server::Server;

fn spans<'a>(message: &'a Value, by: &'a str) -> impl Iterator<Item = &'a Value> {
    message["annotations"].as_array().unwrap().iter().filter(move |found| found["by"].as_str().unwrap().starts_with(by))
}

#[tokio::test]
async fn a_coder_sees_only_their_own_labels_and_the_queue_moves_on() {
    let server = Server::start(&[]);
    let (owner, mut client) = (Visitor::owner(&server).await, server.chat(true).await);
    let seq = client.turn("Hello there. Perhaps the garden, perhaps not.").await["reply_to"].as_u64().unwrap();
    let link = owner.send("POST api/member", json!({"name": "Cy", "role": "coder", "blind": true})).await;
    let coder = owner.join(link["token"].as_str().unwrap(), "").await;

    let queue = owner.get("queue?layer=act&kind=unsure").await;
    assert!(
        queue[0]["confidence"].as_f64() < queue[1]["confidence"].as_f64() && queue[1]["label"] == "greeting",
        "{queue}"
    );
    owner.code(&client.chat, seq, "act", "greeting", [0, 12]).await;
    assert_eq!(owner.get("queue?layer=act&kind=unsure").await, json!([queue[0]]));
    assert_eq!(coder.get("queue?layer=act&kind=second").await[0]["label"], Value::Null);
    assert_eq!(
        coder.get(&format!("coding?chat={}&blind=false", client.chat)).await["messages"][1]["annotations"],
        json!([])
    );

    let message = &owner.get(&format!("coding?chat={}", client.chat)).await["messages"][1];
    assert!(spans(message, "Olu").count() == 1 && spans(message, "model:").count() >= 8);
    for (label, end, cause) in [("greting", 5, "did you mean"), ("greeting", 99, "outside the message")] {
        let marking = json!({"chat": client.chat, "seq": seq, "layer": "act", "added": [{"label": label, "start": 0, "end": end}]});
        assert!(
            coder.request("PUT api/coding").json(&marking).send().await.unwrap().text().await.unwrap().contains(cause)
        );
    }
}

#[tokio::test]
async fn agreement_names_its_unit_and_n_or_why_it_is_undefined() {
    let server = Server::start(&[]);
    let owner = Visitor::owner(&server).await;
    let coder = owner.invite("Cy", "coder").await;
    owner.send("PUT api/layer", json!({"name": "Mood", "labels": [{"name": "up"}, {"name": "down"}]})).await;
    owner.import("t.csv", &format!("chat,text\n{}", "c,So so\n".repeat(5))).await;
    let code = async |who: &Visitor, seq, label| who.code("c", seq, "mood", label, [0, 5]).await;
    let figures = async || owner.get("agreement?layer=mood").await;

    code(&owner, 1, "up").await;
    code(&coder, 5, "up").await;
    assert!(figures().await["alpha"]["why_undefined"].as_str().unwrap().contains("labelled twice"));
    code(&coder, 1, "up").await;
    let kappa = figures().await["pairs"][0]["kappa"].take();
    assert!(
        kappa["value"].is_null() && kappa["n"] == 1 && kappa["why_undefined"].as_str().unwrap().contains("One label")
    );

    for (seq, own, other) in [(2, "up", "down"), (3, "down", "down"), (4, "down", "down")] {
        code(&owner, seq, own).await;
        code(&coder, seq, other).await;
    }
    let found = figures().await;
    assert_eq!(found["pairs"][0]["kappa"], json!({"value": 0.5, "unit": "sentence", "n": 4}));
    assert_eq!(found["pairs"][0]["span_f1"], json!({"value": 0.75, "unit": "span", "n": 8}));
    assert!((found["alpha"]["value"].as_f64().unwrap() - 8.0 / 15.0).abs() < 1e-9);

    let mut dispute = owner.get("disagreements?layer=mood").await[0].take();
    assert_eq!(server.run("export --labels settled --out -").ok().matches("\"mood\"").count(), 4);
    (dispute["layer"], dispute["spans"]) = (json!("mood"), dispute["views"][0]["spans"].clone());
    owner.send("PUT api/settlement", dispute).await;
    assert_eq!([&figures().await["open"], &figures().await["settled"]], [0, 1]);
    assert_eq!(server.run("export --labels settled --out -").ok().matches("settled:Olu").count(), 1);
}

#[tokio::test]
async fn a_few_corrections_are_learned_without_forgetting_and_can_be_switched_back() {
    let mut server = Server::start(&["--no-rate-limit"]);
    let owner = Visitor::owner(&server).await;
    let (correction, others) = (
        "The kettle is on the blink again.",
        ["Hello!", "Thank you so much.", "How much water should I drink?", "I want to walk every day."],
    );
    let rows: String = ["a", "b", "c", "d"].map(|chat| format!("{chat},{correction},encourage\n")).concat();
    owner.import("t.csv", &format!("chat,text,act\n{rows}")).await;
    let acts = async |server: &Server| {
        let mut client = server.chat(true).await;
        for text in [correction].iter().chain(&others) {
            client.turn(text).await;
        }
        let chat = Visitor { address: server.address.clone(), ..owner.clone() }
            .get(&format!("chat?chat={}", client.chat))
            .await;
        let said = chat["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "seeker");
        let act = |message| {
            spans(message, "model:")
                .find(|found| found["layer"] == "act")
                .map(|found| [&found["label"], &found["by"]].map(Value::clone))
        };
        said.filter_map(act).collect::<Vec<_>>()
    };
    let before = acts(&server).await;

    let trained = owner.send("POST api/model", json!({"layer": "act"})).await;
    let comparison = &trained["comparison"];
    assert_eq!([&trained["chats"], &comparison["chats"]], [3, 1]);
    assert_eq!([&comparison["serving"]["accuracy"], &comparison["candidate"]["accuracy"]], [0.0, 1.0]);
    owner.send("PUT api/serving", json!({"layer": "act", "model": trained["id"]})).await;
    let after = acts(&server).await;
    assert_eq!(after[0], [json!("encourage"), json!(format!("model:{}", trained["id"].as_str().unwrap()))]);
    assert!(before[1..].iter().zip(&after[1..]).all(|(before, after)| before[0] == after[0]), "{after:?}");

    server.crash_and_restart();
    assert_eq!(acts(&server).await, after);
    Visitor { address: server.address.clone(), ..owner.clone() }
        .send("PUT api/serving", json!({"layer": "act", "model": null}))
        .await;
    assert_eq!(acts(&server).await, before);
}

#[tokio::test]
async fn imported_chats_can_be_given_the_models_labels_once() {
    let server = Server::start(&[]);
    let owner = Visitor::owner(&server).await;
    run(server.folder.path(), "import -", "speaker,text\ndoctor,Do you smoke? Good.\n").ok();
    for labelled in [1, 0] {
        assert_eq!(owner.send("POST api/label", json!({})).await["labelled"], labelled);
    }
    assert_eq!(owner.get("queue?layer=info&kind=unsure").await.as_array().unwrap().len(), 2);
}
