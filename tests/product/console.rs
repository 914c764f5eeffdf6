//! Who may use the console, and what it shows of the store.

use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::{Value, json};

use crate::support::console::Visitor;
use crate::support::postgres::database_for;
use crate::support::server::Server;
use crate::support::studies::Running;

/// Read from the router's source, so that a new route cannot be missed.
fn calls() -> Vec<String> {
    let source = include_str!("../../src/server/console/mod.rs");
    let (route, method) =
        (Regex::new(r#""/console/(api/[^"]+)", (.*)"#).unwrap(), Regex::new(r"\b(get|put|post|delete)\(").unwrap());
    let calls = route.captures_iter(source).flat_map(|route| {
        method
            .captures_iter(&route[2])
            .map(|method| format!("{} {}", method[1].to_uppercase(), &route[1]))
            .collect::<Vec<_>>()
    });
    calls.collect()
}

#[tokio::test]
async fn every_route_refuses_a_stranger_and_whoever_lacks_its_role() {
    let server = Server::start(&[]);
    let (stranger, owner) = (Visitor::stranger(&server), Visitor::owner(&server).await);
    let (coder, researcher) = (owner.invite("Cy", "coder").await, owner.invite("Rae", "researcher").await);
    let for_coders = ["GET api/me", "GET api/layers", "GET api/queue", "GET api/coding", "PUT api/coding"];
    assert!(calls().len() >= 29);
    for call in calls() {
        assert_eq!(stranger.status(&call).await, 401, "{call}");
        assert_eq!(coder.status(&call).await == 403, !for_coders.contains(&call.as_str()), "{call}");
        assert_eq!(researcher.status(&call).await == 403, call.contains("member"), "{call}");
        assert!(![401, 403, 404, 405].contains(&owner.status(&call).await), "{call}");
    }
    for page in ["GET ", "GET index.html", "GET api/nothing", "GET ..//console/index.html"] {
        assert!([401, 404].contains(&stranger.status(page).await), "{page}");
    }
    let page = owner.request("GET ").send().await.unwrap();
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(page.status() == 200 && policy.contains("default-src 'none'") && !policy.contains("unsafe"));

    let from_another_site = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .post(format!("http://{}/console/api/label", server.address));
    assert_eq!(from_another_site.header("cookie", &owner.cookie).send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn a_link_works_once_and_revoking_or_signing_out_ends_a_session() {
    let server = Server::start(&[]);
    let (stranger, owner) = (Visitor::stranger(&server), Visitor::owner(&server).await);
    let token = owner.send("POST api/member", json!({"name": "Cy", "role": "coder"})).await["token"].take();
    let coder = stranger.join(token.as_str().unwrap(), "ignored").await;
    assert_eq!(stranger.request("POST session").json(&json!({"token": token})).send().await.unwrap().status(), 401);
    for name in [" cy", "model:1"] {
        let refusal =
            owner.request("POST api/member").json(&json!({"name": name, "role": "coder"})).send().await.unwrap();
        assert_eq!(refusal.status(), 400);
    }

    let me = coder.get("me").await;
    assert_eq!(me["name"], "Cy");
    owner.send(&format!("DELETE api/member?id={}", me["id"].as_str().unwrap()), json!({})).await;
    assert_eq!(coder.status("GET api/me").await, 401);
    owner.send("DELETE session", json!({})).await;
    assert_eq!(owner.status("GET api/me").await, 401);
}

async fn sign_in_status(server: &Server, token: &Value) -> u16 {
    let request = Visitor::stranger(server).request("POST session").json(&json!({"token": token}));
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_new_link_ends_the_old_one_and_nobody_elses() {
    let server = Server::start(&[]);
    let owner = Visitor::owner(&server).await;
    let invite =
        async |name| owner.send("POST api/member", json!({"name": name, "role": "coder"})).await["token"].take();
    let (old, others) = (invite("Cy").await, invite("Di").await);
    let id = owner.get("members").await[1]["id"].take();
    let new = owner.send("POST api/member/link", json!({"id": id})).await["token"].take();
    let [owners_old, owners_new] =
        [(); 2].map(|()| json!(server.run("invite --owner").ok().trim().split_once('=').unwrap().1));
    for (token, status) in [(old, 401), (owners_old, 401), (new, 200), (others, 200), (owners_new, 200)] {
        assert_eq!(sign_in_status(&server, &token).await, status);
    }
}

/// As if this much time had passed for every link and sign-in.
async fn age_passes(server: &Server, hours: i64) {
    sqlx::any::install_default_drivers();
    let file = || format!("sqlite://{}", server.data().join("chats.sqlite").display());
    let store = sqlx::AnyPool::connect(&database_for(server.folder.path()).unwrap_or_else(file)).await.unwrap();
    let passes = sqlx::query_as::<_, (Vec<u8>, String)>("SELECT token_hash, expires FROM passes");
    for (hash, expires) in passes.fetch_all(&store).await.unwrap() {
        let sooner = expires.parse::<Timestamp>().unwrap() - SignedDuration::from_hours(hours);
        let update = sqlx::query("UPDATE passes SET expires = $1 WHERE token_hash = $2");
        update.bind(format!("{sooner:.3}")).bind(hash).execute(&store).await.unwrap();
    }
    store.close().await;
}

#[tokio::test]
async fn a_link_expires_after_7_days_and_a_sign_in_after_30() {
    let server = Server::start(&[]);
    let owner = Visitor::owner(&server).await;
    let invite =
        async |name| owner.send("POST api/member", json!({"name": name, "role": "coder"})).await["token"].take();
    let (in_time, late) = (invite("Cy").await, invite("Di").await);
    age_passes(&server, 7 * 24 - 1).await;
    assert_eq!(sign_in_status(&server, &in_time).await, 200);
    age_passes(&server, 1).await;
    assert_eq!(sign_in_status(&server, &late).await, 401);

    age_passes(&server, 23 * 24 - 1).await;
    assert_eq!(owner.status("GET api/me").await, 200);
    age_passes(&server, 1).await;
    assert_eq!(owner.status("GET api/me").await, 401);
}

#[tokio::test]
async fn the_list_and_the_export_agree_and_neither_has_a_private_chat_or_a_minors() {
    let running = Running::start("", &[]);
    let (server, owner) = (&running.server, Visitor::owner(&running.server).await);
    let [mut seeker, _helper] = running.pair().await;
    seeker.say("1", "I crave marzipan at night").await;
    seeker.next_of("ack").await;
    let (mut shared, mut private, mut minor) =
        (server.chat(true).await, server.chat(false).await, server.chat(true).await);
    for client in [&mut shared, &mut private, &mut minor] {
        client.turn("I want to stop eating marzipan every evening").await;
    }
    assert_eq!(owner.get("chats?q=Marzip").await["total"], 3);
    minor.turn("I'm 15").await;

    for (query, flags, total, unfinished) in [
        ("", "", 2, 1),
        ("study=pilot", " --study pilot", 1, 1),
        ("q=evening&label=act:goal", " --search evening --label act:goal", 1, 0),
        ("to=2020-01-01", " --to 2020-01-01", 0, 0),
    ] {
        let (listed, exported) =
            (owner.get(&format!("chats?{query}")).await, server.run(&format!("export --out -{flags}")).ok());
        assert_eq!([&listed["total"], &listed["unfinished"]], [total, unfinished], "{query}");
        assert_eq!(
            [exported.lines().count(), exported.matches("\"unfinished\":true").count()],
            [total, unfinished],
            "{query}"
        );
    }
    for chat in [&private.chat, &minor.chat] {
        for call in ["GET api/chat", "GET api/coding", "DELETE api/chat"] {
            assert_eq!(owner.status(&format!("{call}?chat={chat}")).await, 404);
        }
    }
    assert_eq!(owner.get("referrals").await[0]["concern"], "minor");
    assert_eq!(owner.get("studies").await[0]["chatting"], 2);

    let transcript = owner.get(&format!("chat?chat={}", shared.chat)).await;
    assert!(transcript["messages"][2]["why"].to_string().contains("It took the seeker to be at"), "{transcript}");
    shared.send(json!({"type": "share", "research": false})).await;
    shared.next_of("shared").await;
    assert_eq!(owner.get("chats?q=evening").await["total"], 0);
}

#[tokio::test]
async fn an_erasure_reaches_the_search_index_is_logged_and_is_not_undone_by_an_old_export() {
    let server = Server::start(&[]);
    let (owner, mut client) = (Visitor::owner(&server).await, server.chat(true).await);
    client.turn("I eat too many zeppole").await;
    assert_eq!(owner.get("chats?q=zeppole").await["total"], 1);
    let export = owner.request("GET api/export").send().await.unwrap().text().await.unwrap();

    owner.send(&format!("DELETE api/chat?chat={}", client.chat), json!({})).await;
    client.next_of("erased").await;
    assert_eq!(owner.import("old.jsonl", &export).await["withheld"], 1);
    assert!(!server.holds("zeppole"));
    let log = owner.get("log").await;
    let actions: Vec<&Value> =
        log.as_array().unwrap().iter().filter(|entry| entry["by"] == "Olu").map(|entry| &entry["action"]).collect();
    assert_eq!(actions, ["import", "erase", "export"]);
}
