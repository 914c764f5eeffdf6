//! Moving frames between a websocket and its session, within bounds of size and time.

mod caller;
mod cursor;
pub(super) mod frames;
mod labelling;
mod seeker;
mod session;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use axum::Extension;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::SinkExt;
use tokio::sync::watch;
use tokio::time::{Instant, interval_at, timeout};
use tokio_tungstenite::tungstenite;

use super::connections::Peer;
use super::state::Server;
use crate::telemetry::METRICS;
use cursor::Wakeup;
use frames::{ClientFrame, Code, Refusal, ServerFrame};
use session::Session;

const BUFFER_BYTES: usize = 4 << 10;
/// Room for the longest message with every character escaped, several times over.
const MOST_FRAME_BYTES: usize = 256 << 10;
/// A client that takes longer than this to read what it was sent is dropped. It can resume.
const SEND_WITHIN: Duration = Duration::from_secs(30);
/// Below the minute after which proxies commonly close a quiet connection. It is also the time to say hello in.
const PING_EVERY: Duration = Duration::from_secs(40);
/// A browser answers pings by itself, even in a background tab, so this long a silence is a dead connection.
const SILENT_FOR: Duration = Duration::from_secs(150);

pub async fn upgrade(
    State(server): State<Arc<Server>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    request: WebSocketUpgrade,
) -> Response {
    if !server.origins.admit(&headers) {
        let help = "This page's origin may not use the socket. Behind a proxy, pass on the Host header; otherwise list the origin with --allow-origin.\n";
        return (StatusCode::FORBIDDEN, help).into_response();
    }
    request
        .read_buffer_size(BUFFER_BYTES)
        .write_buffer_size(BUFFER_BYTES)
        .max_write_buffer_size(MOST_FRAME_BYTES)
        .max_frame_size(MOST_FRAME_BYTES)
        .max_message_size(MOST_FRAME_BYTES)
        .on_upgrade(async move |socket| {
            let (closing, client) = (server.closing.subscribe(), server.networks.client(peer.address, &headers));
            drop(headers);
            METRICS.sockets.inc();
            converse(socket, Session::new(server, client), closing).await;
            METRICS.sockets.dec();
            drop(peer);
        })
}

async fn converse(mut socket: WebSocket, mut session: Session, mut closing: watch::Receiver<bool>) {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    let mut heard_at = Instant::now();
    while !session.is_over() {
        let outgoing = tokio::select! {
            incoming = socket.recv() => match incoming.inspect(|_| heard_at = Instant::now()) {
                Some(Ok(Message::Text(text))) => texts(Box::pin(session.handle(ClientFrame::parse(&text))).await),
                Some(Ok(Message::Binary(_))) => texts([ServerFrame::Error(Refusal::new(Code::BadFrame, "Frames must be JSON text, not binary."))]),
                Some(Ok(_)) => continue,
                Some(Err(error)) if is_too_large(&error) => {
                    session.end();
                    texts([ServerFrame::Error(Refusal::too_long())])
                }
                Some(Err(_)) | None => return,
            },
            // Boxed, as is a frame's handling, so that an idle socket holds no room for either.
            wakeup = session.woken() => texts(Box::pin(session.news(wakeup)).await),
            _ = closing.changed() => {
                session.end();
                texts(Box::pin(session.news(Wakeup::Log)).await)
            }
            _ = pings.tick() => if heard_at.elapsed() > SILENT_FOR || !session.has_joined() { return } else { vec![Message::Ping(Default::default())] },
        };
        let mut outgoing = futures_util::stream::iter(outgoing.into_iter().map(Ok));
        if !matches!(timeout(SEND_WITHIN, socket.send_all(&mut outgoing)).await, Ok(Ok(()))) {
            return;
        }
    }
    _ = timeout(SEND_WITHIN, socket.close()).await;
}

fn texts(frames: impl IntoIterator<Item = ServerFrame>) -> Vec<Message> {
    frames
        .into_iter()
        .map(|frame| Message::text(serde_json::to_string(&frame).expect("a frame is plain data")))
        .collect()
}

fn is_too_large(error: &axum::Error) -> bool {
    matches!(
        std::error::Error::source(error).and_then(|cause| cause.downcast_ref()),
        Some(tungstenite::Error::Capacity(_))
    )
}
