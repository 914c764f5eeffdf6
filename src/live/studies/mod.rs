//! Running studies. One task owns each study's lobby, and a socket holds a handle for its worker.

mod lobby_task;
mod notices;
mod status;

use std::sync::Arc;

use futures_util::future::OptionFuture;
use lobby_task::{Attachment, LobbyRequest, LobbyTask};
pub use notices::CrisisNotice;
use sha2::{Digest, Sha256};
pub use status::{Placement, Step, WorkerStatus};
use tokio::sync::{mpsc, oneshot, watch};

use super::turn_pool::Account;
use super::{Live, LiveError};
use crate::log::{Event, SurveyPart};
use crate::pairing::{Command, LaterVisit};
use crate::store::{PlatformIds, StoreError, random_token};
use crate::study::{Answers, Outcome, Study};

/// Past this many requests in the queue, sockets wait their turn.
const MOST_REQUESTS: usize = 1024;

pub struct RunningStudy {
    pub study: Study,
    secret: String,
    requests: mpsc::Sender<LobbyRequest>,
}

/// While one is held, its worker counts as present.
pub struct WorkerHandle {
    pub running: Arc<RunningStudy>,
    pub status: watch::Receiver<WorkerStatus>,
    pub participant: String,
    pub worker: String,
    pub person: String,
    account: Account,
}

impl RunningStudy {
    pub async fn open(live: &Arc<Live>, study: Study) -> Result<Arc<Self>, LiveError> {
        let (requests, queue) = mpsc::channel(MOST_REQUESTS);
        let running = Arc::new(Self { secret: live.store.register_study(&study.id).await?, study, requests });
        tokio::spawn(LobbyTask::new(Arc::clone(live), Arc::clone(&running)).work(queue));
        Ok(running)
    }

    pub fn code(&self, outcome: Outcome, visit: Option<&str>) -> String {
        code(&self.study, &self.secret, outcome, visit)
    }

    /// What follows `/study/` in its link. A trial's cannot be guessed, so that no worker does unpaid work in it.
    pub fn name(&self) -> String {
        let key = self.study.is_trial.then(|| format!("-{}", &keyed(&self.secret, "link")[..10]));
        format!("{}{}", *self.study.id, key.unwrap_or_default())
    }

    /// A later visit, with the chat if `token` is that of the first.
    pub async fn later_visit(&self, live: &Live, name: String, token: Option<&str>) -> Result<LaterVisit, LiveError> {
        match OptionFuture::from(token.map(|token| live.store.worker_of(&self.study.id, token))).await {
            None | Some(Err(StoreError::NoSuchChat)) => Ok(LaterVisit { name, proven: None }),
            Some(found) => Ok(LaterVisit { name, proven: Some(found?.0) }),
        }
    }

    fn handle(
        self: &Arc<Self>,
        worker: String,
        participant: String,
        status: watch::Receiver<WorkerStatus>,
    ) -> WorkerHandle {
        let (running, person) = (Arc::clone(self), self.person(&participant));
        WorkerHandle { running, status, person, participant, worker, account: Account::default() }
    }

    pub fn person(&self, participant: &str) -> String {
        keyed(&self.secret, &format!("person {participant}"))
    }

    /// Returns the new worker's token too.
    pub async fn arrive(
        self: &Arc<Self>,
        ids: PlatformIds,
        locale: Option<String>,
        later: Option<LaterVisit>,
    ) -> Result<(WorkerHandle, String), LiveError> {
        let (worker, token) = (format!("w{}", hex::encode(rand::random::<[u8; 8]>())), random_token());
        let person = self.person(&ids.participant);
        let participant = ids.participant.clone();
        let status = self
            .send(
                &worker,
                Some(Command::Arrive { person, locale, later }),
                Attachment::Ids { token: token.clone(), ids },
            )
            .await?;
        Ok((self.handle(worker, participant, status), token))
    }

    pub async fn resume(self: &Arc<Self>, live: &Live, token: &str) -> Result<WorkerHandle, LiveError> {
        let (worker, participant) = live.store.worker_of(&self.study.id, token).await?;
        // Once their ids have been forgotten, more work could not be paid.
        let status = self.send(&worker, (!participant.is_empty()).then_some(Command::Return), Attachment::None).await?;
        Ok(self.handle(worker, participant, status))
    }

    async fn send(
        &self,
        worker: &str,
        command: Option<Command>,
        attachment: Attachment,
    ) -> Result<watch::Receiver<WorkerStatus>, LiveError> {
        let (answer, answered) = oneshot::channel();
        let request = LobbyRequest { worker: worker.to_owned(), command, attachment, answer };
        self.requests.send(request).await.map_err(|_| LiveError::Busy)?;
        answered.await.map_err(|_| LiveError::Busy)?
    }
}

impl WorkerHandle {
    pub async fn consent(&self, agree: bool, llm_provider: Option<String>, answers: Answers) -> Result<(), LiveError> {
        self.command(Command::Consent { agree, llm_provider }, survey(SurveyPart::Before, answers, agree)).await
    }

    pub async fn keep_awake(&self) -> Result<(), LiveError> {
        self.command(Command::Type, Attachment::None).await
    }

    pub async fn complete(&self) -> Result<(), LiveError> {
        self.command(Command::Complete, Attachment::None).await
    }

    pub async fn finish(&self) -> Result<(), LiveError> {
        self.command(Command::Finish, Attachment::None).await
    }

    pub async fn report(&self, reason: Option<String>) -> Result<(), LiveError> {
        self.command(Command::Report, Attachment::Report(reason)).await
    }

    pub async fn survey(&self, answers: Answers) -> Result<(), LiveError> {
        self.command(Command::Survey, survey(SurveyPart::After, answers, true)).await
    }

    /// Erases the whole chat, since each side's words answer the other's, and this worker's survey answers.
    pub async fn withdraw(&self, live: &Arc<Live>) -> Result<(), LiveError> {
        self.command(Command::Withdraw, Attachment::None).await?;
        live.finish_erasing().await;
        Ok(())
    }

    async fn command(&self, command: Command, attachment: Attachment) -> Result<(), LiveError> {
        self.running.send(&self.worker, Some(command), attachment).await.map(drop)
    }
}

fn survey(part: SurveyPart, answers: Answers, may_keep: bool) -> Attachment {
    if may_keep && !answers.is_empty() {
        Attachment::Survey(Event::Surveyed { part, answers })
    } else {
        Attachment::None
    }
}

/// The study file's code for this outcome, or else one that cannot be guessed and never changes.
pub fn code(study: &Study, secret: &str, outcome: Outcome, visit: Option<&str>) -> String {
    let (given, name) = match visit.and_then(|name| study.visits.get(name)).filter(|_| outcome == Outcome::Completed) {
        _ if study.is_trial => return "TRIAL".to_owned(),
        Some(visit) => (visit.code.as_ref(), format!("visit {}", *visit.name)),
        None => (study.codes.get(&outcome), <&str>::from(outcome).to_owned()),
    };
    given.map_or_else(|| keyed(secret, &name)[..8].to_uppercase(), |code| code.to_string())
}

fn keyed(secret: &str, text: &str) -> String {
    hex::encode(&Sha256::digest(format!("{secret} {text}"))[..12])
}
