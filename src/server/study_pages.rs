//! What a study's page reads before it opens the socket.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::state::Server;
use crate::study::standard_words;

pub async fn about(State(server): State<Arc<Server>>, Path(id): Path<String>) -> Result<Json<Value>, StatusCode> {
    let (study, standard) = (&server.studies.get(&id).ok_or(StatusCode::NOT_FOUND)?.study, standard_words());
    if study.is_closed() {
        return Err(StatusCode::FORBIDDEN);
    }
    let visits = study.visits.iter().map(|visit| {
        json!({"name": visit.name, "delay_seconds": visit.delay.as_secs(), "minimum_turns": visit.minimum_turns, "survey": *visit.survey})
    });
    Ok(Json(json!({
        "id": id,
        "trial": study.is_trial,
        "visits": visits.collect::<Vec<_>>(),
        "title": study.title.as_deref().unwrap_or(if study.is_solo() { &standard.labelling_title } else { &standard.title }),
        "consent": study.consent,
        "instructions": study.instructions.as_deref().map_or("", String::as_str),
        "rules": if study.is_solo() { &standard.labelling_rules } else { &standard.rules },
        "labelling": study.labelling.as_ref().map(|labelling| json!({
            "questions": labelling.questions.for_worker(),
            "practice": labelling.practice.len(),
            "sentences": labelling.sentences_per_worker,
        })),
        "minimum_turns": study.minimum_turns,
        "longest_wait_seconds": study.longest_wait.as_secs(),
        "idle_seconds": study.idle.as_secs(),
        "coach": study.coach,
        "llm_provider": server.live.llm().filter(|_| study.uses_llm()).map(|llm| &llm.provider),
        "parameter": study.platform.parameter,
        "before": *study.before,
        "after": *study.after,
    })))
}
