//! How each study stands.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::{Answer, App};
use crate::research::chats::browse;
use crate::study::{Outcome, TRIAL_ENDING};

pub async fn list(State(server): App) -> Answer<Vec<Value>> {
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
