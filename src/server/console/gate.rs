//! Signing in and out, and who may pass.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, COOKIE, ORIGIN, SET_COOKIE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use cookie::{Cookie, SameSite};
use serde::Deserialize;
use serde_json::json;

use super::{App, Fault};
use crate::research::team;
use crate::server::{Server, pages};
use crate::store::{Pass, Rank};

const SESSION: &str = "stagecoach_console";
/// No other site's page can send this without a preflight, which is never granted.
const OWN_PAGE: &str = "x-stagecoach";
const MOST_REJECTION_BYTES: usize = 64 << 10;

fn session(headers: &HeaderMap) -> Option<String> {
    let mut cookies =
        headers.get_all(COOKIE).iter().filter_map(|line| line.to_str().ok()).flat_map(Cookie::split_parse).flatten();
    cookies.find(|cookie| cookie.name() == SESSION).map(|cookie| cookie.value().to_owned())
}

pub async fn admit(
    State((server, least)): State<(Arc<Server>, Rank)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Fault> {
    let member = match session(request.headers()) {
        Some(token) => server.live.store().holder(Pass::Session, &token).await?,
        None => None,
    };
    match member {
        None if request.uri().path() == "/console/" => {
            Ok((StatusCode::UNAUTHORIZED, pages::file(&server, "console/sign-in/index.html", &HeaderMap::new()))
                .into_response())
        }
        None => Err(Fault::new(StatusCode::UNAUTHORIZED, "signed_out", "Please sign in, with a link from the owner.")),
        Some(member) if member.role < least => {
            Err(Fault::new(StatusCode::FORBIDDEN, "not_your_role", "Your role does not allow that."))
        }
        Some(member) => {
            from_own_page(&request)?;
            request.extensions_mut().insert(member);
            Ok(next.run(request).await)
        }
    }
}

fn from_own_page(request: &Request) -> Result<(), Fault> {
    if request.method().is_safe() || request.headers().contains_key(OWN_PAGE) {
        return Ok(());
    }
    Err(Fault::new(StatusCode::FORBIDDEN, "cross_site", "A change needs the header X-Stagecoach: console."))
}

/// Keeps every answer out of caches, and gives the router's own refusals the shape of ours.
pub async fn wrap(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    let (status, kind) = (response.status(), response.headers().get(CONTENT_TYPE));
    if status.is_client_error() && kind.is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain")) {
        let cause = axum::body::to_bytes(response.into_body(), MOST_REJECTION_BYTES).await.unwrap_or_default();
        response = Fault::new(status, "bad_request", String::from_utf8_lossy(&cause)).into_response();
    }
    response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// With no path, a cookie belongs to the console's own folder, wherever a proxy has put it.
fn cookie(token: &str, seconds: i64, request: &HeaderMap) -> [(axum::http::HeaderName, String); 1] {
    let is_secure = request.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let cookie = Cookie::build((SESSION, token)).http_only(true).same_site(SameSite::Strict).secure(is_secure);
    [(SET_COOKIE, cookie.max_age(cookie::time::Duration::seconds(seconds)).to_string())]
}

#[derive(Deserialize)]
pub struct Link {
    token: String,
    name: Option<String>,
}

pub async fn sign_in(State(server): App, headers: HeaderMap, Json(link): Json<Link>) -> Result<Response, Fault> {
    let (member, session) = team::sign_in(server.live.store(), &link.token, link.name.as_deref()).await?;
    Ok((cookie(&session, Pass::Session.lifetime().as_secs(), &headers), Json(member)).into_response())
}

pub async fn sign_out(State(server): App, headers: HeaderMap) -> Result<Response, Fault> {
    if let Some(token) = session(&headers) {
        server.live.store().end_session(&token).await?;
    }
    Ok((cookie("", 0, &headers), Json(json!({}))).into_response())
}
