//! Chats, studies, stories and logs.

use std::collections::BTreeMap;

use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::{Answer, App, Me, heavy};
use crate::research::chats::filter::Filter;
use crate::research::chats::record::Record;
use crate::research::chats::set_aside::{self, SetAside};
use crate::research::chats::transcript::transcript;
use crate::research::chats::{Screener, browse, index};
use crate::research::stories;
use crate::store::{AuditEntry, ReferralCount, StoreError};
use crate::study::{Outcome, TRIAL_ENDING};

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

pub async fn chats(State(server): App, Query(filter): Query<Filter>, Query(Page { page }): Query<Page>) -> Answer {
    Ok(Json(browse::chats(server.live.store(), &filter, page).await?))
}

pub async fn chat(State(server): App, Query(OneChat { chat }): Query<OneChat>) -> Answer {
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

pub async fn studies(State(server): App) -> Answer<Vec<Value>> {
    let mut studies = Vec::new();
    for id in server.live.store().studies().await? {
        let (mut study, running) = (browse::study(server.live.store(), &id).await?, server.studies.get(&id));
        study["running"] = running.is_some().into();
        study["title"] = json!(running.and_then(|running| running.study.title.as_deref()).unwrap_or(&id));
        study["quota"] = json!(running.and_then(|running| running.study.quota));
        study["codes"] = json!(running.map(|running| {
            Outcome::iter().map(|outcome| (outcome, running.code(outcome, None))).collect::<BTreeMap<_, _>>()
        }));
        let trial = server.studies.values().find(|trial| *trial.study.id == format!("{id}{TRIAL_ENDING}"));
        study["trial"] = json!(trial.map(|trial| trial.name()));
        study["unfilled_blank"] = json!(running.and_then(|running| running.study.unfilled_blank()));
        study["visit_codes"] = json!(running.map(|running| {
            let visits = running.study.visits.names().into_iter();
            visits.map(|visit| (visit, running.code(Outcome::Completed, Some(visit)))).collect::<BTreeMap<_, _>>()
        }));
        study["labelling"] = json!(server.labelling.get(&id).map(|labelling| labelling.progress()));
        studies.push(study);
    }
    Ok(Json(studies))
}

pub async fn stories(State(server): App) -> Answer<Vec<Value>> {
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

pub async fn settle_story(
    State(server): App,
    Extension(me): Me,
    Json(Verdict { id, approve }): Json<Verdict>,
) -> Answer {
    let store = server.live.store();
    stories::settle(store, std::slice::from_ref(&id), approve).await?;
    store.audit(&me.name, if approve { "approve story" } else { "remove story" }, &id).await?;
    server.live.restock().await?;
    Ok(Json(json!({})))
}

pub async fn referrals(State(server): App) -> Answer<Vec<ReferralCount>> {
    Ok(Json(server.live.store().referral_counts().await?))
}

#[derive(Deserialize)]
pub struct Earlier {
    before: Option<i64>,
}

pub async fn log(State(server): App, Query(Earlier { before }): Query<Earlier>) -> Answer<Vec<AuditEntry>> {
    Ok(Json(server.live.store().audit_before(before.unwrap_or(i64::MAX)).await?))
}
