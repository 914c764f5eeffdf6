//! A worker's socket, from consent to their code.

use futures_util::future::OptionFuture;
use jiff::Timestamp;

use super::caller::Caller;
use super::cursor::{Cursor, Wakeup};
use super::frames::{ClientFrame, Code, Hello, MOST_CHARACTERS, Partner, Refusal, Say, ServerFrame, WorkerStage};
use super::labelling;
use crate::live::{CrisisNotice, Live, Placement, Step, WorkerHandle, WorkerStatus};
use crate::log::Event;
use crate::store::{PlatformIds, StoreError};
use crate::study::{Answers, TypedAnswer, check_answers, check_participant, typed_answers};
use crate::text::contacts;

const MOST_PARAMETERS: usize = 10;
const LONGEST_PARAMETER: usize = 200;

pub struct WorkerSession {
    handle: WorkerHandle,
    /// What this socket has been told.
    told: WorkerStatus,
    cursor: Option<Cursor>,
    after: u64,
    /// When the lobby was last told that they were typing.
    typed_at: Option<Timestamp>,
    /// Still to be sent.
    notice: Option<CrisisNotice>,
}

impl WorkerSession {
    pub async fn join(hello: Hello, caller: &Caller) -> Result<(Self, ServerFrame), Refusal> {
        let live = &caller.server.live;
        let running = hello.study.and_then(|id| caller.server.studies.get(&id));
        let running = running
            .ok_or_else(|| Refusal::new(Code::UnknownStudy, "There is no such study here. Please check the link."))?;
        if running.study.is_closed() {
            return Err(Refusal::new(Code::UnknownStudy, "This study is not open yet."));
        }
        let (mut handle, token) = match hello.token {
            Some(token) => (running.resume(live, &token).await?, token),
            None => {
                let participant = hello.participant.unwrap_or_default().trim().to_owned();
                check_participant(&participant).map_err(|cause| Refusal::new(Code::BadParticipant, cause))?;
                labelling::check_room(running, &running.person(&participant), caller).await?;
                let [study, session] = [hello.platform_study, hello.platform_session]
                    .map(|id| id.filter(|id| check_participant(id).is_ok()).unwrap_or_default());
                let is_plain = |(name, value): &(String, String)| {
                    check_participant(name).is_ok()
                        && value.len() <= LONGEST_PARAMETER
                        && !value.contains(char::is_control)
                };
                let parameters = hello.platform_parameters.into_iter().filter(is_plain).take(MOST_PARAMETERS).collect();
                let later = hello.visit.map(|name| running.later_visit(live, name, hello.first_token.as_deref()));
                let later = OptionFuture::from(later).await.transpose()?;
                running.arrive(PlatformIds { participant, study, session, parameters }, hello.locale, later).await?
            }
        };
        handle.status.mark_changed();
        let status = handle.status.borrow().clone();
        let last = match &status.placement {
            Some(placement) => live.store().state(&placement.chat).await.map_or(0, |state| state.last_message_seq),
            None => 0,
        };
        let stage = match status.step {
            Step::Consent => WorkerStage::Consent,
            Step::Waiting { .. } => WorkerStage::Waiting,
            Step::Chatting => WorkerStage::Chatting,
            Step::Working => WorkerStage::Working,
            Step::Ended(_) => WorkerStage::Ended,
        };
        let session = Self {
            notice: handle.last_notice(live).await?,
            handle,
            told: WorkerStatus::default(),
            cursor: None,
            after: hello.after.unwrap_or(0).min(last),
            typed_at: None,
        };
        Ok((session, ServerFrame::WorkerWelcome { token, stage, last }))
    }

    pub async fn apply(&mut self, frame: ClientFrame, caller: &Caller) -> Result<Option<ServerFrame>, Refusal> {
        let (live, typed) = (&caller.server.live, self.typed_in(&frame));
        if typed.is_empty() {
            return self.act_on(frame, caller).await;
        }
        let all: String = typed.iter().map(|answer| answer.text.as_str()).collect();
        caller.server.limits.allow_write(&self.handle.participant, caller.address, &all)?;
        // Read first, so that they get the helplines even if the frame is then refused.
        let notice = self.handle.read_for_crisis(live, typed).await;
        let answer = self.act_on(frame, caller).await;
        if let Some(notice) = notice {
            if let Err(error) = self.handle.keep_notice(live, notice.clone()).await {
                tracing::error!(%error, "a worker's notice could not be stored");
            }
            self.notice = Some(notice);
        }
        answer
    }

    /// The worker's own words in a survey or a report, each answer cut to the length of a message.
    fn typed_in(&self, frame: &ClientFrame) -> Vec<TypedAnswer> {
        let (study, visit) = (&self.handle.running.study, self.handle.status.borrow().visit.clone());
        let mut typed = match frame {
            ClientFrame::Consent { answers, .. } if visit.is_none() => typed_answers(&study.before, answers),
            ClientFrame::Survey { answers } => typed_answers(study.last_survey(visit.as_deref()), answers),
            ClientFrame::Report { reason: Some(text) } if !text.trim().is_empty() => {
                vec![TypedAnswer { question: String::new(), text: text.clone() }]
            }
            _ => Vec::new(),
        };
        typed.iter_mut().for_each(|answer| answer.text = answer.text.chars().take(MOST_CHARACTERS).collect());
        typed
    }

    async fn act_on(&mut self, frame: ClientFrame, caller: &Caller) -> Result<Option<ServerFrame>, Refusal> {
        let (live, handle) = (&caller.server.live, &self.handle);
        let (study, visit) = (&handle.running.study, handle.status.borrow().visit.clone());
        let allow = |text: &str| caller.server.limits.allow_write(&handle.participant, caller.address, text);
        let unfit = |cause| Refusal::new(Code::BadFrame, cause);
        match frame {
            ClientFrame::Say(say) => {
                allow(&say.text)?;
                return self.say(say, caller).await.map(Some);
            }
            ClientFrame::Typing {} => {
                self.cursor
                    .iter()
                    .zip(&self.told.placement)
                    .for_each(|(cursor, placement)| live.show_typing(&cursor.room, placement.role));
                let now = Timestamp::now();
                if self.told.step == Step::Chatting
                    && self.typed_at.is_none_or(|at| now.duration_since(at) > *study.idle / 10)
                {
                    self.typed_at = Some(now);
                    handle.keep_awake().await?;
                }
            }
            // They agreed to the study, and answered its first survey, on their first visit.
            ClientFrame::Consent { agree, .. } if visit.is_some() => {
                handle.consent(agree, None, Answers::new()).await?
            }
            ClientFrame::Consent { agree, answers, llm, llm_provider } => {
                check_answers(&study.before, &answers).map_err(unfit)?;
                let provider = caller.llm_provider(llm_provider.as_deref()).filter(|_| llm && study.uses_llm());
                // Someone who could be dealt only some arms would skew them.
                if agree && study.uses_llm() && provider.is_none() {
                    return Err(if llm {
                        Refusal::unknown_provider()
                    } else {
                        unfit("This study uses a language model, so its consent needs \"llm\": true.".to_owned())
                    });
                }
                if agree && handle.status.borrow().step == Step::Consent {
                    labelling::check_room(&handle.running, &handle.person, caller).await?;
                }
                handle.consent(agree, provider, answers).await?;
                // Even someone who is paired at once hears first that they are in the queue.
                let is_paired_at_once =
                    self.told.step == Step::Consent && handle.status.borrow().step == Step::Chatting;
                return Ok(is_paired_at_once.then_some(ServerFrame::Waiting { seconds_left: 0 }));
            }
            ClientFrame::Next {} => return labelling::next(handle, caller).await.map(Some),
            ClientFrame::Answer { task, choices } => {
                return labelling::answer(task, &choices, handle, caller).await.map(Some);
            }
            ClientFrame::Finish {} => {
                labelling::complete_if_done(handle, caller).await?;
                handle.finish().await?;
            }
            ClientFrame::Report { reason } => {
                if reason.iter().any(|reason| reason.chars().count() > MOST_CHARACTERS) {
                    return Err(Refusal::too_long());
                }
                // One with words was counted against the limit when they were read.
                if reason.iter().all(|reason| reason.trim().is_empty()) {
                    allow("")?;
                }
                handle.report(reason).await?;
                return Ok(Some(ServerFrame::Reported {}));
            }
            ClientFrame::Survey { answers } => {
                check_answers(study.last_survey(visit.as_deref()), &answers).map_err(unfit)?;
                handle.survey(answers).await?;
                return Ok(Some(ServerFrame::Surveyed {}));
            }
            ClientFrame::Erase {} => {
                allow("")?;
                labelling::complete_if_done(handle, caller).await?;
                handle.withdraw(live).await?;
                if let Some(labelling) = caller.server.labelling.get(&*study.id) {
                    labelling.update_labels().await;
                }
                self.cursor = None;
                return Ok(Some(ServerFrame::Erased {}));
            }
            _ => return Err(Refusal::new(Code::UnknownFrame, "That frame is not for a study.")),
        }
        Ok(None)
    }

    async fn say(&self, Say { id, text, warn, pasted, .. }: Say, caller: &Caller) -> Result<ServerFrame, Refusal> {
        let (live, status) = (&caller.server.live, self.handle.status.borrow().clone());
        let Some(Placement { chat, role, is_with_coach, .. }) = status.placement else {
            return Err(Refusal::new(Code::OutOfTurn, "You have no partner yet."));
        };
        let detail = contacts(&text).first().filter(|_| warn).map(|(_, kind)| kind.name());
        let said = Event::Said { id: id.clone(), text, role, pasted };
        if status.step != Step::Chatting || detail.is_some() {
            // A message that was stored is acknowledged again, whatever has happened since.
            return match (live.store().seq_of(&chat, &said).await?, detail) {
                (Some(seq), _) => Ok(ServerFrame::Ack { id, seq }),
                (None, Some(detail)) if status.step == Step::Chatting => Err(Refusal::new(
                    Code::PersonalDetails,
                    format!(
                        "This seems to hold {detail}. The chat may be published, so please leave out personal details."
                    ),
                )),
                (None, _) => Err(Refusal::new(Code::ChatOver, "The chat has ended.")),
            };
        }
        Ok(ServerFrame::Ack { id, seq: live.say(&live.room(&chat), said, is_with_coach).await? })
    }

    pub async fn woken(&mut self) -> Wakeup {
        if self.notice.is_some() {
            return Wakeup::Log;
        }
        tokio::select! {
            Ok(()) = self.handle.status.changed() => Wakeup::Log,
            Some(wakeup) = OptionFuture::from(self.cursor.as_mut().map(Cursor::woken)) => wakeup,
            else => std::future::pending().await,
        }
    }

    /// Every message comes after `paired`, and before `ended`.
    pub async fn news(&mut self, live: &Live) -> Result<Vec<ServerFrame>, StoreError> {
        let (now, mut frames) = (self.handle.status.borrow_and_update().clone(), Vec::new());
        if let Some(CrisisNotice { text, helplines, .. }) = self.notice.take() {
            frames.push(ServerFrame::Notice { text, helplines });
        }
        if let Step::Waiting { until } = now.step
            && self.told.step != now.step
        {
            frames.push(ServerFrame::Waiting { seconds_left: seconds_until(until) });
        }
        if let Some(placement) = now.placement.as_ref().filter(|_| self.told.placement.is_none()) {
            frames.push(self.paired(placement));
            self.cursor = Some(Cursor::new(live.room(&placement.chat), Some(placement.role), self.after, u64::MAX));
            self.told.placement.clone_from(&now.placement);
        }
        if let Some(cursor) = &mut self.cursor {
            match cursor.read(live).await {
                Ok((page, true)) => return Ok(frames.into_iter().chain(page).collect()),
                Ok((page, false)) => frames.extend(page),
                Err(StoreError::NoSuchChat) => {
                    self.cursor = None;
                    frames.push(ServerFrame::Erased {});
                }
                Err(error) => return Err(error),
            }
        }
        match now.step {
            Step::Chatting if now.partner_away_until != self.told.partner_away_until => {
                let seconds_left = now.partner_away_until.map(seconds_until);
                frames.push(ServerFrame::Partner { present: seconds_left.is_none(), seconds_left });
            }
            Step::Working if self.told.step != now.step => frames.push(ServerFrame::Working {}),
            Step::Ended(outcome) if self.told.step != now.step => {
                let code = self.handle.running.code(outcome, now.visit.as_deref());
                let return_to = self.handle.running.study.platform.return_address(&code, &self.handle.participant);
                frames.push(ServerFrame::Ended {
                    outcome,
                    code,
                    return_to,
                    survey: now.owes_survey,
                    may_start_again: now.may_start_again,
                });
            }
            _ => {}
        }
        self.told = now;
        Ok(frames)
    }

    fn paired(&self, Placement { chat, since, role, is_with_coach, arm, persona }: &Placement) -> ServerFrame {
        let study = &self.handle.running.study;
        ServerFrame::Paired {
            chat: chat.clone(),
            since: *since,
            role: *role,
            partner: if *is_with_coach { Partner::Coach } else { Partner::Worker },
            card: study.card(*role, arm.as_deref()).to_owned(),
            persona: persona
                .as_deref()
                .and_then(|name| study.personas.get(name))
                .map(|persona| persona.text.to_string()),
        }
    }
}

fn seconds_until(time: Timestamp) -> u64 {
    time.duration_since(Timestamp::now()).as_secs_f64().ceil().max(0.0) as u64
}
