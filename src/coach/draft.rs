//! A reply whose moves are chosen but not yet worded.

use super::memory::{Decision, Offer};
use super::script::Say;
use super::{Coach, Move, Situation};
use crate::safety::Concern;
use crate::seeker::Barrier;
use crate::story::Story;

pub struct Draft<'a> {
    pub coach: &'a Coach,
    pub situation: Situation<'a>,
    pub parts: Vec<Part<'a>>,
    pub story: Option<&'a Story>,
    pub concern: Option<Concern>,
    /// The rating that the seeker has just given.
    pub number: Option<u8>,
    /// The question that what was just reflected calls for.
    pub follow_up: Option<&'a str>,
    pub decision: Decision,
}

pub struct Part<'a> {
    pub makes: Move,
    pub wordings: &'a [String],
    /// The seeker's own words, for `{rest}`.
    pub rest: Option<String>,
    pub follows_story: bool,
}

impl<'a> Draft<'a> {
    pub fn new(coach: &'a Coach, situation: Situation<'a>) -> Self {
        Self {
            coach,
            situation,
            parts: Vec::new(),
            story: None,
            concern: None,
            number: None,
            follow_up: None,
            decision: Decision::default(),
        }
    }

    pub fn say(&mut self, line: Say) {
        self.say_line(line.name());
    }

    /// Adds a line of the script, unless it would be the reply's second question.
    pub fn say_line(&mut self, name: &str) {
        let line = self.coach.script.line(name);
        if line.is_question() {
            self.ask(name, line.makes, &line.say);
        } else {
            self.add(name, line.makes, &line.say, None);
        }
    }

    /// `line` is the one whose `answers` and `heard` will apply to the next message.
    pub fn ask(&mut self, line: &str, makes: Move, wordings: &'a [String]) {
        if !self.asks() && !self.has_covered_now(line) {
            self.decision.question = Some(line.to_owned());
            self.add(line, makes, wordings, None);
        }
    }

    pub fn add(&mut self, name: &str, makes: Move, wordings: &'a [String], rest: Option<String>) {
        if !self.has_covered_now(name) {
            self.cover(name);
            self.parts.push(Part { makes, wordings, rest, follows_story: self.story.is_some() });
        }
    }

    pub fn cover(&mut self, name: &str) {
        self.decision.covered.push(name.to_owned());
    }

    pub fn has_covered_now(&self, name: &str) -> bool {
        self.decision.covered.iter().any(|covered| covered == name)
    }

    pub fn asks(&self) -> bool {
        self.decision.question.is_some()
    }

    pub fn count(&self, makes: Move) -> u32 {
        self.parts.iter().filter(|part| part.makes == makes).count() as u32
    }

    pub fn is_declined(&self, offer: Offer) -> bool {
        self.situation.memory.declined.contains(&offer) || self.decision.declined.contains(&offer)
    }

    pub fn barrier(&self) -> Option<&'a Barrier> {
        self.situation.seeker.barriers.last()
    }

    /// The stage, `relapse` or `unknown`: the key to the agenda and to lines that differ by stage.
    pub fn standing(&self) -> &'static str {
        let belief = &self.situation.seeker.belief;
        match belief.stage() {
            Some(stage) if !belief.relapsed() || stage == crate::scheme::Stage::Preparation => stage.label(),
            _ if belief.relapsed() => "relapse",
            _ => "unknown",
        }
    }
}
