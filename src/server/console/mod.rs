//! The researchers' console and its API, all behind one gate.

mod analysis;
mod annotating;
mod chats;
mod export;
mod fault;
mod gate;
mod import;
mod logs;
mod models;
mod stories;
mod studies;
mod team;
mod upload;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::response::Redirect;
use axum::routing::{delete, get, post, put};
use axum::{Router, middleware};
use fault::Fault;

use super::{Server, pages};
use crate::chat::Chat;
use crate::store::Rank;

const MOST_SIGN_IN_BYTES: usize = 4 << 10;
const MOST_UPLOAD_BYTES: usize = 64 << 20;
const MOST_CHARACTERS_IN_CHAT: usize = 500_000;

type App = axum::extract::State<Arc<Server>>;
type Me = axum::Extension<crate::store::Member>;
type Answer<T = serde_json::Value> = Result<axum::Json<T>, Fault>;

pub fn routes(server: &Arc<Server>) -> Router<Arc<Server>> {
    let for_coders = Router::new()
        .route("/console/", get(pages::serve))
        .route("/console/{*file}", get(pages::serve))
        .route("/console/api/me", get(team::me))
        .route("/console/api/layers", get(annotating::layers))
        .route("/console/api/queue", get(annotating::queue))
        .route("/console/api/coding", get(annotating::sheet).put(annotating::code));
    let for_researchers = Router::new()
        .route("/console/api/facets", get(chats::facets))
        .route("/console/api/chats", get(chats::list))
        .route("/console/api/chat", get(chats::one).delete(chats::erase))
        .route("/console/api/set-aside", get(chats::set_aside).put(chats::confirm_adult))
        .route("/console/api/studies", get(studies::list))
        .route("/console/api/stories", get(stories::list))
        .route("/console/api/story", put(stories::settle))
        .route("/console/api/referrals", get(logs::referrals))
        .route("/console/api/log", get(logs::audit))
        .route("/console/api/layer", put(annotating::save_layer).delete(annotating::remove_layer))
        .route("/console/api/agreement", get(annotating::agreement))
        .route("/console/api/disagreements", get(annotating::disagreements))
        .route("/console/api/settlement", put(annotating::settle))
        .route("/console/api/models", get(models::list))
        .route("/console/api/model", post(models::retrain))
        .route("/console/api/serving", put(models::switch))
        .route("/console/api/label", post(models::label))
        .route("/console/api/analysis", post(analysis::run))
        .route("/console/api/import", post(import::import))
        .route("/console/api/import/preview", post(import::preview))
        .route("/console/api/export", get(export::chats))
        .route("/console/api/labelling-config", get(export::labelling_config))
        .layer(DefaultBodyLimit::max(MOST_UPLOAD_BYTES));
    let for_the_owner = Router::new()
        .route("/console/api/members", get(team::members))
        .route("/console/api/member", post(team::invite).delete(team::revoke))
        .route("/console/api/member/link", post(team::link));

    let gated = |routes: Router<Arc<Server>>, rank| {
        routes.layer(middleware::from_fn_with_state((Arc::clone(server), rank), gate::admit))
    };
    Router::new()
        .route("/console", get(Redirect::temporary("console/")))
        .route("/console/sign-in/{file}", get(pages::serve))
        .route(
            "/console/session",
            post(gate::sign_in).merge(delete(gate::sign_out)).layer(DefaultBodyLimit::max(MOST_SIGN_IN_BYTES)),
        )
        .merge(gated(for_coders, Rank::Coder))
        .merge(gated(for_researchers, Rank::Researcher))
        .merge(gated(for_the_owner, Rank::Owner))
        .layer(middleware::from_fn(gate::wrap))
}

/// The models hold a whole chat's encodings at once.
fn check_length(chat: &Chat) -> anyhow::Result<()> {
    let length: usize = chat.messages.iter().map(|message| message.text.chars().count()).sum();
    anyhow::ensure!(
        length <= MOST_CHARACTERS_IN_CHAT,
        "chat \"{}\" has over {MOST_CHARACTERS_IN_CHAT} characters; use the command line for it",
        chat.chat
    );
    Ok(())
}

/// For work that computes for seconds or more. One such job runs at a time, and finishes even if its caller leaves.
async fn heavy<T: Send + 'static>(
    server: Arc<Server>,
    work: impl AsyncFnOnce(&Server) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Fault> {
    let (turn, runtime) = (Arc::clone(&server.long_job).lock_owned().await, tokio::runtime::Handle::current());
    let done = tokio::task::spawn_blocking(move || (runtime.block_on(work(&server)), turn).0).await;
    Ok(done.map_err(|_| Fault::internal())??)
}
