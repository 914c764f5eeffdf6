//! HTTP and the socket.

mod connections;
mod console;
mod health;
mod limits;
mod networks;
mod origin;
mod pages;
mod socket;
mod state;
mod study_pages;
#[cfg(test)]
mod web_types;

use std::sync::Arc;

use axum::routing::get;
pub use limits::Limits;
pub use networks::{Network, Networks};
pub use origin::{Origin, Origins};
pub use state::Server;
use tokio::net::TcpListener;

impl Server {
    /// Takes connections until the future is dropped. Those that it has taken go on.
    pub async fn run(self: &Arc<Self>, listener: TcpListener) {
        let routes = console::routes(self)
            .route("/healthz", get(health::health))
            .route("/metrics", get(health::metrics))
            .route("/about", get(pages::about))
            .route("/ws", get(socket::upgrade))
            .route("/study/{id}/about", get(study_pages::about))
            .fallback(get(pages::serve))
            .with_state(Arc::clone(self));
        connections::serve(listener, routes).await;
    }

    /// Gives the replies that are owed, and closes each socket once it has been sent its own.
    pub async fn finish(&self) {
        self.live.finish().await;
        self.closing.send_replace(true);
        self.closing.closed().await;
    }
}
