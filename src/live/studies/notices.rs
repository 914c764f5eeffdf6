//! The guard's reading of what a worker types outside the chat: a survey's answers, or the reason for a report.

use std::sync::Arc;

use jiff::Timestamp;

use super::WorkerHandle;
use crate::chat::{COACH, SEEKER};
use crate::live::{Context, Engine, Live};
use crate::log::{ChatState, Entry, Event};
use crate::safety::{Concern, Helpline};
use crate::store::StoreError;
use crate::study::TypedAnswer;

/// Where to find help, for one worker's eyes only.
#[derive(Clone)]
pub struct CrisisNotice {
    pub text: String,
    pub helplines: Vec<Helpline>,
    concern: Concern,
}

impl Engine {
    fn crisis_notice(&self, typed: &[TypedAnswer], locale: Option<&str>) -> Option<CrisisNotice> {
        let signs = typed.iter().flat_map(|TypedAnswer { question, text }| {
            let context = Context { prompt: Some((COACH, question.as_str())), ..Context::default() };
            self.reader.read(SEEKER, text, &context).findings.signs.into_keys()
        });
        let (concern, state) = (signs.filter(|concern| concern.is_crisis()).min()?, ChatState::default());
        let reply = self.within(&state, &state.seeker, locale, Timestamp::now(), 0, |situation| {
            self.coach.notice(Some(concern), situation)
        });
        Some(CrisisNotice { text: reply.text, helplines: reply.helplines, concern })
    }
}

impl WorkerHandle {
    pub async fn read_for_crisis(&self, live: &Live, typed: Vec<TypedAnswer>) -> Option<CrisisNotice> {
        let (engine, locale) = (Arc::clone(&live.engine), self.status.borrow().locale.clone());
        let work = typed.iter().map(|answer| engine.reader.plain.tokens_in(&answer.text)).sum();
        let read = move || engine.crisis_notice(&typed, locale.as_deref());
        live.turn_pool.run(&self.account, work, read).await.flatten()
    }

    /// In the worker's own log, where it counts once as a referral and raises no flag. Someone who declined has no log.
    pub async fn keep_notice(&self, live: &Live, notice: CrisisNotice) -> Result<(), StoreError> {
        let CrisisNotice { text, helplines, concern } = notice;
        if self.last_notice(live).await?.is_some_and(|last| last.concern == concern) {
            return Ok(());
        }
        let to = self.status.borrow().placement.as_ref().map(|placement| placement.role).unwrap_or_default();
        let noticed = Event::Noticed { to, text, concern: Some(concern), helplines };
        match live.store.append(&self.worker, &noticed, Timestamp::now()).await {
            Ok(_) | Err(StoreError::NoSuchChat) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub async fn last_notice(&self, live: &Live) -> Result<Option<CrisisNotice>, StoreError> {
        let mut last = None;
        let find = |entry: Entry| {
            if let Event::Noticed { text, helplines, concern: Some(concern), .. } = entry.event {
                last = Some(CrisisNotice { text, helplines, concern });
            }
        };
        match live.store.replay(&self.worker, 0, find).await {
            Ok(()) | Err(StoreError::NoSuchChat | StoreError::Unreadable(_)) => Ok(last),
            Err(error) => Err(error),
        }
    }
}
