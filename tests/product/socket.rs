use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::support::run;
use crate::support::server::Server;

fn seeker_texts(messages: &[Value]) -> Vec<&str> {
    messages
        .iter()
        .filter(|message| message["role"] == "seeker")
        .map(|message| message["text"].as_str().unwrap())
        .collect()
}

#[tokio::test]
async fn a_chat_opens_with_the_bot_notice_and_a_reply_has_every_field() {
    let server = Server::start(&[]);
    let mut client = server.connect().await;
    client.hello(json!({"type": "hello", "colour": "unknown fields are ignored"})).await;
    let greeting = client.next().await;
    assert!(
        greeting["text"].as_str().unwrap().contains("a bot")
            && greeting["text"].as_str().unwrap().contains("no person is watching")
    );
    assert_eq!(
        (&greeting["role"], &greeting["moves"][0], &greeting["state"]["stage"]),
        (&json!("coach"), &json!("greet"), &json!("unknown"))
    );

    client.turn("I joined a gym and I start on Monday.").await;
    let reply = client.turn("Tell me a story").await;
    assert_eq!((&reply["state"]["stage"], &reply["state"]["relapsed"]), (&json!("preparation"), &json!(false)));
    assert!(reply["at"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert_eq!(reply["story"]["origin"], "illustration");
    assert!(["id", "text", "stage", "topic"].iter().all(|field| reply["story"][field].is_string()));
}

#[tokio::test]
async fn a_message_sent_again_is_stored_and_answered_once() {
    let server = Server::start(&[]);
    let mut first = server.chat(false).await;
    first.say("a", "I snack at night").await;
    let token = first.token.clone();
    drop(first);

    let mut second = server.resume(&token, u64::MAX).await;
    second.say("a", "I snack at night").await;
    let seq = second.next_of("ack").await["seq"].clone();
    second.say("a", "I snack at night").await;
    assert_eq!(second.next_of("ack").await["seq"], seq);
    let last = second.turn("and at weekends").await;

    let history = server.resume(&token, 0).await.messages_until_reply(&last["reply_to"]).await;
    assert_eq!(seeker_texts(&history), ["I snack at night", "and at weekends"]);
    assert_eq!(history.iter().filter(|message| message["reply_to"] == seq).count(), 1);
}

#[tokio::test]
async fn a_returning_or_second_socket_sees_the_same_chat() {
    let server = Server::start(&[]);
    let mut writer = server.chat(false).await;
    let seen = writer.turn("hello").await["seq"].as_u64().unwrap();
    let mut tab = server.resume(&writer.token, seen).await;
    let mut last = Value::Null;
    for text in ["one", "two", "three"] {
        last = writer.turn(text).await["reply_to"].clone();
    }

    let missed = server.resume(&writer.token, seen).await.messages_until_reply(&last).await;
    assert_eq!(seeker_texts(&missed), ["one", "two", "three"]);
    assert_eq!(tab.messages_until_reply(&last).await, missed);
    let whole = server.resume(&writer.token, 0).await.messages_until_reply(&last).await;
    assert_eq!(whole.iter().filter(|message| message["role"] == "coach" && message["reply_to"].is_null()).count(), 1);
    assert!(whole.is_sorted_by(|a, b| a["seq"].as_u64() < b["seq"].as_u64()));
}

#[tokio::test]
async fn a_burst_keeps_its_order_live_on_reload_and_in_the_export() {
    let server = Server::start(&["--no-rate-limit"]);
    let mut client = server.chat(true).await;
    // Enough to need several pages of the log.
    let texts: Vec<String> = (0..100).map(|number| format!("message {number}")).collect();
    for text in &texts {
        client.say(text, text).await;
    }
    let mut live = Vec::new();
    while live.len() < 2 * texts.len() {
        live.push(client.next_of("message").await);
    }
    let reloaded = server.resume(&client.token, 1).await.messages_until_reply(&live[live.len() - 1]["reply_to"]).await;
    let exported: Value = serde_json::from_str(&run(server.folder.path(), "export --out -", "").ok()).unwrap();

    assert_eq!(seeker_texts(&live), texts);
    assert_eq!(reloaded, live);
    assert_eq!(seeker_texts(exported["messages"].as_array().unwrap()), texts);
}

#[tokio::test]
async fn an_erased_chat_is_in_no_file_and_its_token_is_refused() {
    let server = Server::start(&[]);
    let (mut erased, mut kept) = (server.chat(true).await, server.chat(true).await);
    erased.turn("I want to walk to Zanzibarton but my knees hurt").await;
    kept.turn("I like Quillandia").await;
    let mut other_tab = server.resume(&erased.token, u64::MAX).await;
    assert!(server.holds("Zanzibarton") && !server.holds(&erased.token));

    erased.send(json!({"type": "erase"})).await;
    erased.next_of("erased").await;
    other_tab.next_of("erased").await;
    assert!(!server.holds("Zanzibarton") && server.holds("Quillandia"));
    let export = run(server.folder.path(), "export --out -", "").ok();
    assert!(!export.contains(&erased.chat) && export.contains(&kept.chat));

    let mut stale = server.connect().await;
    stale.send(json!({"type": "hello", "token": erased.token})).await;
    assert_eq!(stale.next().await["code"], "unknown_token");
    assert!(!std::fs::read_to_string(server.folder.path().join("log")).unwrap().contains("Zanzibarton"));
}

#[tokio::test]
async fn markup_and_query_syntax_stay_text() {
    let server = Server::start(&[]);
    let mut client = server.chat(false).await;
    let text = "I can't stop snacking <img src=x onerror=alert(1)> AND (title:\" \u{0} '); DROP TABLE events;--";
    client.say("a", text).await;
    assert_eq!(client.next_of("message").await["text"], text);
    assert!(client.turn("tell me a story about AND (title:\"").await["story"].is_object());
}

#[tokio::test]
async fn browsers_are_admitted_only_from_its_own_and_listed_origins() {
    let server = Server::start(&["--allow-origin", "https://clinic.example"]);
    for (origin, status) in [
        (format!("http://{}", server.address), 101),
        ("https://clinic.example".into(), 101),
        ("https://other.example".into(), 403),
    ] {
        let mut request = format!("ws://{}/ws", server.address).into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        match tokio_tungstenite::connect_async(request).await {
            Ok((_, response)) => assert_eq!(response.status(), status),
            Err(Error::Http(response)) => assert_eq!(response.status(), status),
            Err(other) => panic!("{other}"),
        }
    }
}

#[tokio::test]
async fn pages_are_served_with_their_policy_and_options_come_from_a_file() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "embed_on = [\"https://clinic.example\"]\nregion = \"GB\"\nlisten = \"overridden:1\"")
        .unwrap();
    let server = Server::start(&["--config", config.path().to_str().unwrap()]);
    let get = async |path: &str| {
        let (mut stream, mut response) =
            (tokio::net::TcpStream::connect(&server.address).await.unwrap(), String::new());
        stream
            .write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").as_bytes())
            .await
            .unwrap();
        stream.read_to_string(&mut response).await.unwrap();
        response
    };
    assert!(get("/healthz").await.starts_with("HTTP/1.1 200"));
    assert!(get("/").await.contains("frame-ancestors 'self'\r\n"));
    assert!(get("/frame.html").await.contains("frame-ancestors 'self' https://clinic.example\r\n"));
    assert!(get("/../package.json").await.starts_with("HTTP/1.1 404"));
    assert!(server.chat(false).await.turn("I want to kill myself").await["text"].as_str().unwrap().contains("116 123"));
}

#[tokio::test]
async fn helplines_follow_the_time_zone_and_only_then_the_locale() {
    let server = Server::start(&[]);
    let mut token = Value::Null;
    for (is_resumed, time_zone, number) in [
        (false, "UTC", "988"),
        (false, "Europe/Berlin", "your local emergency number"),
        (false, "Europe/London", "Samaritans on 116 123"),
        (true, "Australia/Perth", "Lifeline on 13 11 14"),
    ] {
        let mut client = server.connect().await;
        let resumed = if is_resumed { token } else { Value::Null };
        let hello =
            json!({"type": "hello", "token": resumed, "after": u64::MAX, "locale": "en-US", "time_zone": time_zone});
        token = client.hello(hello).await["token"].clone();
        let reply = client.turn("I want to kill myself").await;
        assert!(reply["text"].as_str().unwrap().contains(number), "{reply}");
        assert_eq!(reply["helplines"].as_array().unwrap().len() == 3, time_zone != "Europe/Berlin");
    }
}
