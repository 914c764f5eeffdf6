//! What operators' tools ask of a server.

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::connections::Peer;
use super::state::Server;
use crate::store::STORIES;
use crate::telemetry::METRICS;

const ANSWER_WITHIN: Duration = Duration::from_secs(2);

pub async fn health(State(server): State<Arc<Server>>) -> (StatusCode, &'static str) {
    if server.live.store().check_in_place().is_err() {
        return (StatusCode::SERVICE_UNAVAILABLE, "The data folder has been removed or replaced.\n");
    }
    match tokio::time::timeout(ANSWER_WITHIN, server.live.store().revision(STORIES)).await {
        Ok(Ok(_)) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "The store does not answer.\n"),
    }
}

pub async fn metrics(
    State(server): State<Arc<Server>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
) -> Response {
    if !server.networks.may_scrape(peer.address, &headers) {
        return (StatusCode::FORBIDDEN, "Ask from this machine or from --metrics-from, and not through a proxy.\n")
            .into_response();
    }
    METRICS.replies_owed.set(server.live.replies_owed() as i64);
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], METRICS.text())
        .into_response()
}
