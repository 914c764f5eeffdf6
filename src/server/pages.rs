//! The web pages' files, embedded in the binary.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use rust_embed::Embed;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::state::Server;
use crate::research::report;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'";
/// A report in a frame of the console's is under the console's policy too.
static CONSOLE_POLICY: LazyLock<String> = LazyLock::new(|| {
    POLICY.replace(
        "style-src 'self'",
        &format!("style-src 'self' 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(report::STYLE))),
    )
});
const EMBEDDED_VIEW: &str = "frame.html";

#[derive(Embed)]
#[folder = "web/public"]
struct Files;

pub async fn serve(State(server): State<Arc<Server>>, uri: Uri, request: HeaderMap) -> Response {
    let name = match uri.path().trim_start_matches('/') {
        // The path must be the one that the router went by, or a file of the console's could pass its gate.
        path if uri.path().starts_with("//") || path.contains("..") || path.contains('\\') => "",
        "" => "index.html",
        "console/" => "console/index.html",
        path if path.strip_prefix("study/").is_some_and(|id| !id.contains(['.', '/'])) => "study/index.html",
        path => path,
    };
    file(&server, name, &request)
}

/// What the widget's first screen must tell a seeker, before they have a chat.
pub async fn about(State(server): State<Arc<Server>>) -> Response {
    let about = json!({"llm_provider": server.live.llm().map(|llm| &llm.provider)});
    ([(header::CACHE_CONTROL, "no-store")], Json(about)).into_response()
}

pub fn file(server: &Server, name: &str, request: &HeaderMap) -> Response {
    let Some(file) = Files::get(name) else {
        return (StatusCode::NOT_FOUND, "There is no such page.\n").into_response();
    };

    let ancestors = if name == EMBEDDED_VIEW { server.origins.frame_ancestors() } else { Some("'self'".to_owned()) };
    let policy = if name.starts_with("console/") { &CONSOLE_POLICY } else { POLICY };
    let version = format!("\"{}\"", hex::encode(&file.metadata.sha256_hash()[..8]));
    let is_cached =
        request.get(header::IF_NONE_MATCH).is_some_and(|cached| cached.as_bytes().ends_with(version.as_bytes()));
    let headers = [
        (header::CONTENT_TYPE, format!("{}; charset=utf-8", file.metadata.mimetype())),
        (
            header::CONTENT_SECURITY_POLICY,
            ancestors.map_or_else(|| policy.to_owned(), |ancestors| format!("{policy}; frame-ancestors {ancestors}")),
        ),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (header::REFERRER_POLICY, "no-referrer".to_owned()),
        (header::CACHE_CONTROL, "no-cache".to_owned()),
        (header::ETAG, version),
    ];
    if is_cached { (StatusCode::NOT_MODIFIED, headers).into_response() } else { (headers, file.data).into_response() }
}
