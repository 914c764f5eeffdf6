//! The task that keeps one study's lobby. Requests that come together share a transaction.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rand::rngs::StdRng;
use tokio::sync::{mpsc, oneshot, watch};

use super::{RunningStudy, WorkerStatus};
use crate::live::{Live, LiveError};
use crate::log::Event;
use crate::pairing::{Command, FollowUp, Happening, Lobby, Pair, Refused, Talk, Talks};
use crate::store::{PlatformIds, StoreError, StoredLobby, StudyTransaction};
use crate::study::{Cast, DealtPersona, Player, Voice};

/// How late a deadline, a closed tab or another server's change may be noticed.
const TICK: Duration = Duration::from_millis(200);
const REQUESTS_AT_ONCE: usize = 128;

pub struct LobbyRequest {
    pub worker: String,
    /// With none, the worker only makes their presence known.
    pub command: Option<Command>,
    pub attachment: Attachment,
    pub answer: oneshot::Sender<Result<watch::Receiver<WorkerStatus>, LiveError>>,
}

/// What is stored with a command, if the command changes anything.
pub enum Attachment {
    None,
    Ids { token: String, ids: PlatformIds },
    Survey(Event),
    Report(Option<String>),
}

pub struct LobbyTask {
    live: Arc<Live>,
    running: Arc<RunningStudy>,
    stored: StoredLobby,
    /// A worker is on this server while their channel has a receiver.
    watchers: HashMap<String, watch::Sender<WorkerStatus>>,
}

impl LobbyTask {
    pub fn new(live: Arc<Live>, running: Arc<RunningStudy>) -> Self {
        Self { live, running, stored: StoredLobby::default(), watchers: HashMap::new() }
    }

    pub async fn work(mut self, mut queue: mpsc::Receiver<LobbyRequest>) {
        loop {
            let mut requests = Vec::new();
            _ = tokio::time::timeout(TICK, queue.recv_many(&mut requests, REQUESTS_AT_ONCE)).await;
            let receivers: Vec<_> = requests
                .iter()
                .map(|request| self.watchers.entry(request.worker.clone()).or_default().subscribe())
                .collect();
            let verdicts: Vec<Result<(), LiveError>> = match self.step(&requests).await {
                Ok(verdicts) => verdicts.into_iter().map(|verdict| Ok(verdict?)).collect(),
                Err(error) => {
                    tracing::error!(%error, "a study's changes could not be stored");
                    self.stored = StoredLobby::default();
                    let is_full = matches!(error, StoreError::Full);
                    requests
                        .iter()
                        .map(|_| Err(if is_full { StoreError::Full.into() } else { LiveError::Busy }))
                        .collect()
                }
            };
            for ((request, receiver), verdict) in requests.into_iter().zip(receivers).zip(verdicts) {
                _ = request.answer.send(verdict.map(|()| receiver));
            }
        }
    }

    async fn step(&mut self, requests: &[LobbyRequest]) -> Result<Vec<Result<(), Refused>>, StoreError> {
        let (live, study) = (&self.live, &self.running.study);
        live.store.catch_up(&study.id, &mut self.stored).await?;
        let (lobby, now, mut random) = (&self.stored.lobby, Timestamp::now(), rand::make_rng::<StdRng>());
        let talks = talks(live, lobby, &self.running, requests, now).await?;
        let mut verdicts = Vec::new();
        let has_work = !requests.is_empty()
            || !presence(live, lobby, &self.watchers).is_empty()
            || lobby.next(study, now, &talks, &mut random).is_some();
        if has_work {
            let mut batch = Batch {
                transaction: live.store.begin_study(&study.id, &mut self.stored).await?,
                live,
                running: &self.running,
                changed: Vec::new(),
            };
            live.look_for(batch.transaction.lobby().servers()).await?;
            for request in requests {
                verdicts.push(batch.run(request, &talks).await?);
            }
            // Before any pairing, so that nobody is paired with a closed tab.
            for happening in presence(live, batch.transaction.lobby(), &self.watchers) {
                batch.record(&happening).await?;
            }
            while let Some(happening) =
                batch.transaction.lobby().next(study, batch.transaction.now(), &talks, &mut random)
            {
                batch.record(&happening).await?;
            }
            batch.transaction.commit().await?;
            batch.changed.iter().for_each(|chat| live.announce(&live.room(chat), None));
        }
        let lobby = &self.stored.lobby;
        self.watchers.retain(|id, watcher| {
            let status = WorkerStatus::of(id, lobby, study);
            watcher.send_if_modified(|known| std::mem::replace(known, status.clone()) != status);
            watcher.receiver_count() > 0
                || lobby.worker(id).is_some_and(|worker| worker.ended.is_none() && worker.is_on(&live.server))
        });
        Ok(verdicts)
    }
}

/// Where the lobby's idea of who is connected differs from the truth.
fn presence(live: &Live, lobby: &Lobby, watchers: &HashMap<String, watch::Sender<WorkerStatus>>) -> Vec<Happening> {
    let lost = lobby.servers().into_iter().filter(|server| !live.is_running(server));
    let changes = watchers.iter().filter_map(|(id, watcher)| {
        let (worker, is_here) = (lobby.worker(id)?, watcher.receiver_count() > 0);
        let differs = worker.ended.is_none() && worker.is_on(&live.server) != is_here;
        differs.then(|| Happening::Presence { worker: id.clone(), server: live.server.clone(), is_here })
    });
    changes.chain(lost.map(|server| Happening::ServerLost { server: server.clone() })).collect()
}

async fn talks(
    live: &Live,
    lobby: &Lobby,
    running: &RunningStudy,
    requests: &[LobbyRequest],
    now: Timestamp,
) -> Result<Talks, StoreError> {
    let leaving = requests
        .iter()
        .filter(|request| matches!(request.command, Some(Command::Finish | Command::Report | Command::Withdraw)));
    let of_errands = leaving.filter_map(|request| Some(&lobby.worker(&request.worker)?.seat.as_ref()?.0));
    let chats: Vec<&String> =
        lobby.chats_to_look_at(&running.study, now).map(|meeting| &meeting.pair.chat).chain(of_errands).collect();
    let mut talks = Talks::new();
    for chat in chats {
        // Not the room's own fold, which a turn may be holding.
        let talk = match live.store.state(chat).await {
            Err(StoreError::NoSuchChat | StoreError::Unreadable(_)) => Talk::lost(),
            state => state?.talk,
        };
        talks.insert(chat.clone(), talk);
    }
    Ok(talks)
}

/// One transaction, in which each happening brings its changes to chats with it.
struct Batch<'a> {
    transaction: StudyTransaction<'a>,
    live: &'a Live,
    running: &'a RunningStudy,
    changed: Vec<String>,
}

impl Batch<'_> {
    async fn run(
        &mut self,
        LobbyRequest { worker, command, attachment, .. }: &LobbyRequest,
        talks: &Talks,
    ) -> Result<Result<(), Refused>, StoreError> {
        let Some(command) = command else { return Ok(Ok(())) };
        let lobby = self.transaction.lobby();
        let happenings = match lobby.decide(&self.running.study, worker, command, talks, self.transaction.now()) {
            Ok(happenings) => happenings,
            Err(refused) => return Ok(Err(refused)),
        };
        if let [Happening::Arrived { follow_up: Some(later), .. }] = &happenings[..] {
            let (chat, _) = lobby.worker(&later.first).and_then(|first| first.seat.clone()).unwrap_or_default();
            if !self.transaction.state(&chat).await?.allows_later_visit() {
                return Ok(Err(Refused::NotInvited));
            }
        }
        let lobby = self.transaction.lobby();
        match (attachment, lobby.worker(worker).and_then(|worker| worker.seat.clone())) {
            _ if happenings.is_empty() => {}
            (Attachment::Report(reason), Some((chat, by))) => {
                let report = Event::Reported { by, reason: reason.clone() };
                if lobby.worker(worker).is_some_and(|reporter| !reporter.has_withdrawn) {
                    self.transaction.add_log(worker, "worker").await?;
                    self.transaction.append(worker, &report).await?;
                }
                self.transaction.append(&chat, &report).await?;
            }
            (Attachment::Ids { token, ids }, _) => self.transaction.add_worker(worker, token, ids).await?,
            (Attachment::Survey(answers), _) => {
                self.transaction.add_log(worker, "worker").await?;
                self.transaction.append(worker, answers).await?;
            }
            _ => {}
        }
        for happening in &happenings {
            self.record(happening).await?;
        }
        Ok(Ok(()))
    }

    async fn record(&mut self, happening: &Happening) -> Result<(), StoreError> {
        self.transaction.record(happening).await?;
        let follow_up =
            |id: &String| self.transaction.lobby().worker(id)?.follow_up.clone().map(|later| (id.clone(), later));
        match happening {
            Happening::Paired(pair) if let Some((worker, later)) = pair.workers.values().find_map(follow_up) => {
                self.revisit(worker, later).await?
            }
            Happening::Began { worker } if let Some((worker, later)) = follow_up(worker) => {
                self.revisit(worker, later).await?
            }
            Happening::Began { worker } if let Some(labelling) = &self.running.study.labelling => {
                let person =
                    self.transaction.lobby().worker(worker).map(|worker| worker.person.clone()).unwrap_or_default();
                self.transaction.add_log(worker, "worker").await?;
                self.transaction.append(worker, &Event::Enlisted { person, layer: labelling.layer.clone() }).await?;
            }
            // The chat's own outcome is its first visit's.
            Happening::Closed { chat, .. } if self.transaction.lobby().is_revisited(chat) => {}
            Happening::Paired(pair) => {
                self.transaction.add_log(&pair.chat, "chat").await?;
                for event in self.opening(pair) {
                    self.transaction.append(&pair.chat, &event).await?;
                }
            }
            Happening::Closed { chat, outcomes } => {
                self.transaction.append(chat, &Event::Closed { outcomes: outcomes.clone() }).await?
            }
            Happening::Withdrew { worker } => {
                let chat = self.transaction.lobby().worker(worker).and_then(|worker| Some(worker.seat.clone()?.0));
                for log in chat.iter().chain([worker]) {
                    self.transaction.erase(log).await?;
                }
                self.changed.extend(chat);
            }
            _ => {}
        }
        Ok(())
    }

    /// Tells the chat where the visit's survey will be, and has the coach ask how things went.
    async fn revisit(
        &mut self,
        worker: String,
        FollowUp { first, visit, has_chat }: FollowUp,
    ) -> Result<(), StoreError> {
        let Some((chat, _)) = self.transaction.lobby().worker(&first).and_then(|first| first.seat.clone()) else {
            return Ok(());
        };
        let state = self.transaction.state(&chat).await?;
        // The earlier answers are told too, so that retention keeps them for as long as the chat.
        let logs: Vec<String> = self.transaction.lobby().visits_from(&first).map(|(id, _)| id.clone()).collect();
        let revisited = Event::Revisited { visit, worker, has_chat };
        for log in logs.iter().chain([&chat]) {
            self.transaction.append(log, &revisited).await?;
        }
        if has_chat {
            self.transaction.append(&chat, &self.live.engine.follow_up(&state, self.transaction.now())).await?;
            self.changed.push(chat);
        }
        Ok(())
    }

    fn opening(&self, pair: &Pair) -> Vec<Event> {
        let (study, lobby) = (&self.running.study, self.transaction.lobby());
        let player = |id: &String| {
            let worker = lobby.worker(id)?;
            Some(Player { worker: id.clone(), person: worker.person.clone(), locale: worker.locale.clone() })
        };
        let persona = pair.persona.as_deref().and_then(|name| study.personas.get(name));
        let cast = Cast {
            study: study.id.to_string(),
            arm: pair.arm.clone(),
            stories: pair.arm.as_deref().and_then(|arm| study.arms.get(arm)).map(|arm| arm.stories).unwrap_or_default(),
            persona: persona.map(|persona| DealtPersona {
                name: persona.name.to_string(),
                stage: persona.stage,
                barrier: persona.barrier.as_deref().cloned(),
            }),
            players: pair.workers.iter().filter_map(|(&role, id)| Some((role, player(id)?))).collect(),
        };
        let opened = Event::Opened {
            research: !study.is_trial,
            locale: cast.players.values().next().and_then(|seeker| seeker.locale.clone()),
        };
        let greeting = (pair.workers.len() == 1).then(|| self.live.engine.greeting(self.transaction.now()));
        let voice = pair.arm.as_deref().and_then(|arm| study.arms.get(arm)).map(|arm| arm.voice);
        let provider = pair.workers.values().find_map(|id| lobby.worker(id)?.llm_provider.clone());
        let agreed = (greeting.is_some() && voice == Some(Voice::Llm)).then_some(Event::LlmAgreed { provider });
        [opened, Event::Cast(Box::new(cast))].into_iter().chain(greeting).chain(agreed).collect()
    }
}
