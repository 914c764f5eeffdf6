//! Labelling, agreement and settling.

use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::chats::OneChat;
use super::{Answer, App, Me, heavy};
use crate::research::annotate::disputes::{Wanted, disputes};
use crate::research::annotate::{self, Marking, Queue, agreement as agreeing};
use crate::research::chats::index;
use crate::scheme::{self, Layer};
use crate::text::Span;

#[derive(Deserialize)]
pub struct OneLayer {
    pub layer: String,
}

#[derive(Deserialize)]
pub struct BlindOption {
    #[serde(default)]
    blind: bool,
}

#[derive(Deserialize)]
pub struct Work {
    layer: String,
    kind: Queue,
}

pub async fn layers(State(server): App) -> Answer<Vec<Value>> {
    let layers = annotate::layers(server.live.store()).await?.into_iter().map(|layer| {
        let mut fields = json!(layer);
        fields["own"] = scheme::layer(&layer.name).is_none().into();
        fields
    });
    Ok(Json(layers.collect()))
}

#[derive(Deserialize)]
pub struct LayerForm {
    #[serde(flatten)]
    layer: Layer,
    /// Without it, a name that is taken is refused.
    #[serde(default)]
    edit: bool,
}

pub async fn save_layer(State(server): App, Json(LayerForm { layer, edit }): Json<LayerForm>) -> Answer {
    let store = server.live.store();
    if edit { annotate::edit_layer(store, layer).await } else { annotate::add_layer(store, layer).await }?;
    Ok(Json(json!({})))
}

/// It waits its turn, so that no model of the layer is still being trained here.
pub async fn remove_layer(State(server): App, Extension(me): Me, Query(OneLayer { layer }): Query<OneLayer>) -> Answer {
    let work = heavy(server, async move |server| {
        annotate::remove_layer(server.live.store(), &layer, &me.name).await?;
        server.live.reload().await
    });
    work.await?;
    Ok(Json(json!({})))
}

pub async fn queue(
    State(server): App,
    Extension(me): Me,
    Query(work): Query<Work>,
    Query(asked): Query<BlindOption>,
) -> Answer<Vec<Value>> {
    Ok(Json(annotate::queue(server.live.store(), &work.layer, work.kind, &me.name, me.blind || asked.blind).await?))
}

pub async fn sheet(
    State(server): App,
    Extension(me): Me,
    Query(OneChat { chat }): Query<OneChat>,
    Query(asked): Query<BlindOption>,
) -> Answer {
    Ok(Json(annotate::sheet(&index::one(server.live.store(), &chat).await?, &me.name, me.blind || asked.blind)))
}

pub async fn code(State(server): App, Extension(me): Me, Json(marking): Json<Marking>) -> Answer {
    marking.code(server.live.store(), &me.name).await?;
    Ok(Json(json!({})))
}

pub async fn agreement(State(server): App, Query(OneLayer { layer }): Query<OneLayer>) -> Answer {
    Ok(Json(json!(agreeing::agreement(&agreeing::coded(server.live.store(), &layer).await?, &layer))))
}

pub async fn disagreements(State(server): App, Query(wanted): Query<Wanted>) -> Answer<Vec<Value>> {
    Ok(Json(disputes(&agreeing::coded(server.live.store(), &wanted.layer).await?, &wanted)))
}

#[derive(Deserialize)]
pub struct Settlement {
    #[serde(flatten)]
    marking: Marking,
    #[serde(flatten)]
    sentence: Span,
}

pub async fn settle(
    State(server): App,
    Extension(me): Me,
    Json(Settlement { marking, sentence }): Json<Settlement>,
) -> Answer {
    marking.settle(server.live.store(), sentence, &me.name).await?;
    Ok(Json(json!({})))
}
