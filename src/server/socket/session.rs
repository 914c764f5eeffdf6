//! One socket's conversation, with the coach or in a study.

use std::net::IpAddr;
use std::sync::Arc;

use super::caller::Caller;
use super::cursor::Wakeup;
use super::frames::{ClientFrame, Code, Hello, Refusal, ServerFrame};
use super::seeker::SeekerSession;
use super::worker::WorkerSession;
use crate::server::state::Server;
use crate::store::StoreError;
use crate::telemetry::METRICS;

/// The longest language tag that is worth keeping.
const MOST_LOCALE_BYTES: usize = 35;

pub struct Session {
    caller: Caller,
    party: Option<Party>,
    is_over: bool,
}

enum Party {
    Seeker(SeekerSession),
    Worker(Box<WorkerSession>),
}

impl Session {
    pub fn new(server: Arc<Server>, address: IpAddr) -> Self {
        Self { caller: Caller { server, address }, party: None, is_over: false }
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    pub fn has_joined(&self) -> bool {
        self.party.is_some()
    }

    pub fn end(&mut self) {
        self.is_over = true;
    }

    /// The direct answer to a frame. Whatever else it causes arrives as news.
    pub async fn handle(&mut self, frame: Result<ClientFrame, Refusal>) -> Option<ServerFrame> {
        let handled = async { self.apply(frame?).await };
        handled.await.unwrap_or_else(|refusal| {
            METRICS.refusals.get_or_create(&[("code", refusal.code.into())]).inc();
            Some(ServerFrame::Error(refusal))
        })
    }

    async fn apply(&mut self, frame: ClientFrame) -> Result<Option<ServerFrame>, Refusal> {
        let id = if let ClientFrame::Say(say) = &frame { Some(say.id.clone()) } else { None };
        let answer = match (frame, &mut self.party) {
            (ClientFrame::Ping {}, _) => Ok(Some(ServerFrame::Pong {})),
            (ClientFrame::Hello(hello), None) => self.join(*hello).await.map(Some),
            (ClientFrame::Hello(_), Some(_)) => {
                Err(Refusal::new(Code::BadFrame, "This socket already has a chat. Open another socket for another."))
            }
            (_, None) => Err(Refusal::new(Code::HelloFirst, "Send a hello frame first.")),
            (frame, Some(Party::Seeker(seeker))) => seeker.apply(frame, &self.caller).await,
            (frame, Some(Party::Worker(worker))) => worker.apply(frame, &self.caller).await,
        };
        answer.map_err(|refusal| refusal.about(id.as_deref()))
    }

    async fn join(&mut self, mut hello: Hello) -> Result<ServerFrame, Refusal> {
        hello.locale.take_if(|locale| locale.len() > MOST_LOCALE_BYTES);
        hello.locale = hello.locale_by_time_zone().or(hello.locale);
        if hello.token.is_none() {
            self.caller.server.limits.allow_new_chat(self.caller.address)?;
        }
        let (party, welcome) = if hello.study.is_some() {
            WorkerSession::join(hello, &self.caller)
                .await
                .map(|(worker, welcome)| (Party::Worker(Box::new(worker)), welcome))?
        } else {
            SeekerSession::join(hello, &self.caller).await.map(|(seeker, welcome)| (Party::Seeker(seeker), welcome))?
        };
        self.party = Some(party);
        Ok(welcome)
    }

    /// Resolves when there may be news.
    pub async fn woken(&mut self) -> Wakeup {
        match &mut self.party {
            Some(Party::Seeker(seeker)) => seeker.cursor.woken().await,
            Some(Party::Worker(worker)) => worker.woken().await,
            None => std::future::pending().await,
        }
    }

    pub async fn news(&mut self, wakeup: Wakeup) -> Vec<ServerFrame> {
        let live = &self.caller.server.live;
        let read = match (wakeup, &mut self.party) {
            (Wakeup::Typing, _) => Ok(vec![ServerFrame::Typing {}]),
            (_, Some(Party::Seeker(seeker))) => match seeker.is_locked_out(live).await {
                Ok(false) => seeker.cursor.read(live).await.map(|(frames, _)| frames),
                Ok(true) => {
                    self.is_over = true;
                    Ok(vec![ServerFrame::Error(StoreError::NoSuchChat.into())])
                }
                Err(error) => Err(error),
            },
            (_, Some(Party::Worker(worker))) => worker.news(live).await,
            (_, None) => Ok(Vec::new()),
        };
        read.unwrap_or_else(|error| {
            self.end();
            vec![match error {
                StoreError::NoSuchChat => ServerFrame::Erased {},
                error => ServerFrame::Error(error.into()),
            }]
        })
    }
}
