//! A turn through a language model. It waits on two calls at most, and holds no worker and no lock while it does.

use std::pin::pin;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::engine::replied;
use super::hearing::Turn;
use super::llm::{Allowance, Fallback, Llm};
use super::{Engine, Live, Room};
use crate::coach::{Understood, Unworded, Wording};
use crate::llm::Failure;
use crate::log::{ChatState, Event};
use crate::prompt::Prompt;
use crate::safety::{Concern, Objection};
use crate::telemetry::METRICS;

/// What each part of the turn works from.
struct Work {
    state: Arc<ChatState>,
    turn: Turn,
    by_model: Option<Understood>,
}

enum Decided {
    Written(Vec<Event>),
    /// With the events that come before the reply.
    Commissioned(Vec<Event>, Box<Unworded>),
}

/// A turn's use of the model.
struct Calls<'a> {
    live: &'a Live,
    llm: &'a Arc<Llm>,
    room: &'a Room,
    allowance: Allowance,
    /// The `seq` of the latest message that is known to need no care at once.
    read_up_to: u64,
}

impl Live {
    /// Answers the oldest unanswered message. `None` if some part of that panicked.
    pub(super) async fn converse(&self, llm: &Arc<Llm>, room: &Room, state: Arc<ChatState>) -> Option<Vec<Event>> {
        let (message, cost) = (&state.unanswered[0], self.work_to_answer(&state));
        let mut calls = Calls { live: self, llm, room, allowance: llm.allow_for(message.at), read_up_to: message.seq };
        let (mut work, prompt) = self
            .compute(room, cost, move |engine| {
                let message = &state.unanswered[0];
                let turn = engine.turn(&state, message, engine.read(&state, message));
                let prompt = engine.prompt_to_understand(&state, &turn);
                (Work { state, turn, by_model: None }, prompt)
            })
            .await?;
        if let Some(prompt) = prompt
            && let Err(reason) = calls.ask(&prompt).await.and_then(|answer| work.understand(&answer))
        {
            return self.compute(room, cost, move |engine| fall_back(work.write(engine), reason)).await;
        }
        let (decided, work) = self.compute(room, cost, move |engine| (work.decide(engine), work)).await?;
        let (heard, unworded) = match decided {
            Decided::Written(events) => return Some(events),
            Decided::Commissioned(heard, unworded) => (heard, unworded),
        };
        let wording = calls.ask(&unworded.prompt).await.inspect(|_| llm.note_whole_turn());
        let model = llm.endpoint.model.clone();
        self.compute(room, cost, move |engine| {
            match wording.and_then(|wording| work.check(engine, *unworded, &wording, &model)) {
                Ok(reply) => heard.into_iter().chain([reply]).collect(),
                Err(reason) => fall_back(work.write(engine), reason),
            }
        })
        .await
    }
}

impl Calls<'_> {
    /// Gives the call up if anything happens in the chat that should stop it.
    async fn ask<T: DeserializeOwned>(&mut self, prompt: &Prompt) -> Result<T, Fallback> {
        let mut changes = self.room.changes();
        let mut call = pin!(self.llm.ask(prompt, self.allowance, &self.live.store));
        loop {
            self.may_go_on().await?;
            tokio::select! {
                answer = &mut call => return answer,
                _ = changes.changed() => {}
            }
        }
    }

    /// Since the turn began, the seeker may have withdrawn, erased the chat or told of a crisis, on any server.
    async fn may_go_on(&mut self) -> Result<(), Fallback> {
        while !self.allowance.time_left().is_zero() {
            let state = self.room.state(&self.live.store).await.ok().filter(|state| self.llm.is_agreed(state));
            let state = state.ok_or("withdrawn")?;
            let Some(later) = state.unanswered.iter().find(|said| said.seq > self.read_up_to).cloned() else {
                return Ok(());
            };
            let snapshot = ChatState::clone(&state);
            drop(state);
            self.read_up_to = later.seq;
            let cost = self.live.reader().plain.tokens_in(&later.text);
            let signs =
                self.live.compute(self.room, cost, move |engine| engine.read(&snapshot, &later).findings.signs).await;
            if signs.is_none_or(|signs| signs.into_keys().any(Concern::bars_llm)) {
                return Err("overtaken");
            }
        }
        Err(Failure::Timeout.name())
    }
}

impl Work {
    /// A concern counts even in an answer that is otherwise unusable.
    fn understand(&mut self, answer: &Value) -> Result<(), Fallback> {
        self.by_model = Understood::deserialize(answer).ok();
        if self.by_model.is_none() {
            let signs = answer["concerns"].as_array().into_iter().flatten().filter_map(Value::as_str);
            self.turn.reading.findings.suspect(&signs.map(str::to_owned).collect::<Vec<_>>());
            return Err(Failure::BadJson.name());
        }
        Ok(())
    }

    fn write(&self, engine: &Engine) -> Vec<Event> {
        engine.respond(&self.state, &self.turn, self.by_model.as_ref(), Timestamp::now(), rand::random())
    }

    fn decide(&self, engine: &Engine) -> Decided {
        let (state, (heard, seeker)) = (&self.state, engine.hear(&self.state, &self.turn, self.by_model.as_ref()));
        let unworded =
            engine.within(state, &seeker, state.locale.as_deref(), Timestamp::now(), rand::random(), |situation| {
                engine.coach.unworded(&heard, self.turn.text(), situation)
            });
        match unworded {
            Some(unworded) => {
                Decided::Commissioned(engine.record(state, &self.turn, heard.hearing, &seeker), Box::new(unworded))
            }
            None => Decided::Written(self.write(engine)),
        }
    }

    fn check(&self, engine: &Engine, unworded: Unworded, wording: &Wording, model: &str) -> Result<Event, Fallback> {
        let reply = unworded.complete(wording, model)?;
        if !engine.coach.can_read(&wording.reply) {
            return Err(Objection::Language.into());
        } else if engine.reply_check.as_ref().is_none_or(|check| check.objects_to(&wording.reply, self.turn.text())) {
            return Err(Objection::Harm.into());
        }
        Ok(replied(Some(self.turn.message.seq), reply))
    }
}

/// Marks the turn's written reply with why the model did not word it.
pub(super) fn fall_back(mut events: Vec<Event>, reason: Fallback) -> Vec<Event> {
    if let Some(Event::Replied { reply, .. }) = events.last_mut() {
        reply.fell_back = Some(reason.to_owned());
        METRICS.llm_fallbacks.get_or_create(&[("reason", reason)]).inc();
    }
    events
}
