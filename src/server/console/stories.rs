//! Reviewing stories.

use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, App, Me};
use crate::research::stories;

pub async fn list(State(server): App) -> Answer<Vec<Value>> {
    let listed = stories::reviewable(server.live.store()).await?.into_iter().map(|stored| {
        let mut story = json!(stored.encoded.story);
        story["status"] = json!(stored.status);
        story
    });
    Ok(Json(listed.collect()))
}

#[derive(Deserialize)]
pub struct Verdict {
    id: String,
    approve: bool,
}

pub async fn settle(State(server): App, Extension(me): Me, Json(Verdict { id, approve }): Json<Verdict>) -> Answer {
    let store = server.live.store();
    stories::settle(store, std::slice::from_ref(&id), approve).await?;
    store.audit(&me.name, if approve { "approve story" } else { "remove story" }, &id).await?;
    server.live.reload().await?;
    Ok(Json(json!({})))
}
