//! Retraining, switching the serving model, and labelling imported chats with it.

use anyhow::anyhow;
use axum::extract::{Query, State};
use axum::{Extension, Json};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::annotating::OneLayer;
use super::{Answer, App, Me, check_length, heavy};
use crate::research::annotate::{self, agreement};
use crate::research::chats::filter::Filter;
use crate::research::chats::index;
use crate::research::chats::summary::tag;
use crate::research::models::Preparer;
use crate::research::models::relabel::{Relabelling, relabel};
use crate::research::models::retrain::{Retraining, Trained};
use crate::store::SummaryQuery;

fn listed(trained: &Trained) -> Value {
    json!(Trained { trained_on: Default::default(), ..trained.clone() })
}

pub async fn list(State(server): App) -> Answer<Vec<Value>> {
    let (store, reader) = (server.live.store(), server.live.reader());
    server.live.reload().await?;
    index::refresh(store, index::PATIENCE).await?;
    let (trained, serving, mut layers) = (store.models::<Trained>().await?, reader.serving(), Vec::new());
    for layer in annotate::layers(store).await?.into_iter().map(|layer| layer.name) {
        let coded =
            store.find(&SummaryQuery { tags: vec![tag("coded", &layer)], ..SummaryQuery::default() }, "", 0, 1).await?;
        let own = trained.iter().filter(|model| model.layer == layer).sorted_by_key(|model| model.at).rev().map(listed);
        layers.push(json!({
            "layer": layer,
            "serving": serving.id(&layer),
            "base": reader.base.id(&layer),
            "labelled_chats": coded.total,
            "trained": own.collect_vec(),
        }));
    }
    Ok(Json(layers))
}

pub async fn retrain(State(server): App, Extension(me): Me, Json(OneLayer { layer }): Json<OneLayer>) -> Answer {
    let work = heavy(server, async move |server| {
        let (store, reader) = (server.live.store(), server.live.reader());
        annotate::layer(store, &layer).await?;
        let chats = agreement::coded(store, &layer).await?;
        let serving = reader.serving();
        let current =
            store.models::<Trained>().await?.into_iter().find(|model| Some(model.id.as_str()) == serving.id(&layer));
        let seen = current.map(|model| model.trained_on).unwrap_or_default();
        let retraining = Retraining { layer: &layer, base: &reader.base, serving: &serving, seen: &seen, by: &me.name };
        let (trained, file) = retraining.run(chats, &Preparer::sharing(reader.encoders(retraining.needs())))?;
        store.save_model(&trained.id, &trained, &file).await?;
        Ok(listed(&trained))
    });
    Ok(Json(work.await?))
}

#[derive(Deserialize)]
pub struct Switch {
    layer: String,
    model: Option<String>,
}

pub async fn switch(State(server): App, Extension(me): Me, Json(Switch { layer, model }): Json<Switch>) -> Answer {
    let store = server.live.store();
    annotate::layer(store, &layer).await?;
    if let Some(id) = &model
        && !store.models::<Trained>().await?.iter().any(|known| known.id == *id && known.layer == layer)
    {
        return Err(anyhow!("layer \"{layer}\" has no model \"{id}\"").into());
    }
    store.serve_model(&layer, model.as_deref()).await?;
    store.audit(&me.name, "switch model", &format!("{layer}: {}", model.as_deref().unwrap_or("base"))).await?;
    server.live.reload().await?;
    Ok(Json(json!({})))
}

pub async fn label(State(server): App, Query(filter): Query<Filter>) -> Answer {
    let work = heavy(server, async move |server| {
        let (store, reader) = (server.live.store(), server.live.reader());
        let (mut matched, mut labelled, mut kept) = (0, 0, 0);
        // A switch on another server may not have reached this one yet.
        server.live.reload().await?;
        let serving = reader.serving();
        let preparer = Preparer::sharing(reader.encoders(serving.needs()));
        for id in index::matching(store, &Filter { source: Some("import".to_owned()), ..filter }.query()?).await? {
            let Some(record) = index::load(store, std::slice::from_ref(&id)).await?.pop() else { continue };
            check_length(&record.chat)?;
            let Relabelling { events, keeps_others } = relabel(record.chat, &serving, &preparer);
            (matched, kept) = (matched + 1, kept + usize::from(keeps_others));
            if !events.is_empty() {
                store.append_all(&id, &events, Timestamp::now()).await?;
                labelled += 1;
            }
        }
        Ok(json!({"matched": matched, "labelled": labelled, "kept": kept}))
    });
    Ok(Json(work.await?))
}
