//! Finding, reading and erasing chats.

use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, App, Me, heavy};
use crate::research::chats::filter::Filter;
use crate::research::chats::record::Record;
use crate::research::chats::set_aside::{self, SetAside};
use crate::research::chats::transcript::transcript;
use crate::research::chats::{Screener, browse, index};
use crate::store::StoreError;

#[derive(Deserialize)]
pub struct Page {
    #[serde(default)]
    page: u32,
}

#[derive(Deserialize)]
pub struct OneChat {
    pub chat: String,
}

pub async fn facets(State(server): App) -> Answer {
    Ok(Json(browse::facets(server.live.store()).await?))
}

pub async fn list(State(server): App, Query(filter): Query<Filter>, Query(Page { page }): Query<Page>) -> Answer {
    Ok(Json(browse::chats(server.live.store(), &filter, page).await?))
}

pub async fn one(State(server): App, Query(OneChat { chat }): Query<OneChat>) -> Answer {
    Ok(Json(transcript(&index::one(server.live.store(), &chat).await?)))
}

pub async fn erase(State(server): App, Extension(me): Me, Query(OneChat { chat }): Query<OneChat>) -> Answer {
    let (live, store) = (&server.live, server.live.store());
    // A private chat cannot be told from one that never was.
    if Record::load(store, &chat).await?.is_err_and(|reason| SetAside::of(&chat, reason).is_none()) {
        return Err(StoreError::NoSuchChat.into());
    }
    live.erase_together(&set_aside::logs_of(store, &chat).await?, &me.name).await?;
    Ok(Json(json!({})))
}

pub async fn set_aside(State(server): App) -> Answer<Vec<SetAside>> {
    Ok(Json(set_aside::list(server.live.store()).await?))
}

pub async fn confirm_adult(State(server): App, Extension(me): Me, Json(OneChat { chat }): Json<OneChat>) -> Answer {
    let work = heavy(server, async move |server| {
        set_aside::confirm_adult(server.live.store(), &chat, &Screener::Sharing(server.live.reader()), &me.name).await
    });
    work.await?;
    Ok(Json(json!({})))
}
