//! What a reply will do, before it has words.

use super::library::{Answer, FindableStory, Tip};
use super::memory::{Decision, Offer, Offered, Pick};
use super::script::{Exercise, Kind, Line, RELAPSE, Say, Script, Subject};
use super::{Move, Situation};
use crate::safety::Concern;
use crate::scheme::Stage;

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Say(&'a Line),
    Reflect(&'a Subject),
    /// Says why a subject is so common or so hard.
    Deepen(&'a Subject),
    Tip(&'a Tip),
    Answer(&'a Answer),
    /// With the line that says why it was chosen.
    Story(&'a FindableStory, Say),
    /// Responds to an answer in an exercise, in one of these wordings.
    Respond(&'a [String]),
    Conclude(&'a Exercise),
}

impl Step<'_> {
    /// As [`Decision::covered`] holds it.
    pub fn name(self) -> String {
        match self {
            Self::Say(line) => line.name.clone(),
            Self::Reflect(subject) => format!("reflect:{}", subject.id),
            Self::Deepen(subject) => format!("deeper:{}", subject.id),
            Self::Tip(tip) => format!("tip:{}", tip.id),
            Self::Answer(answer) => format!("answer:{}", answer.id),
            Self::Story(..) => "@story".to_owned(),
            Self::Respond(_) => "exercise_answer".to_owned(),
            Self::Conclude(exercise) => format!("finished:{}", exercise.id),
        }
    }

    pub fn makes(self) -> Option<Move> {
        match self {
            Self::Say(line) => line.makes,
            Self::Reflect(subject) if matches!(subject.kind, Kind::Strategy | Kind::Gain) => Some(Move::Affirm),
            Self::Reflect(_) | Self::Deepen(_) | Self::Respond(_) => Some(Move::Reflect),
            Self::Tip(tip) => Some(if tip.refers { Move::Refer } else { Move::Suggest }),
            Self::Answer(answer) => Some(answer.makes),
            Self::Story(..) => None,
            Self::Conclude(_) => Some(Move::Summarise),
        }
    }
}

#[derive(Clone)]
pub struct Draft<'a> {
    pub script: &'a Script,
    pub situation: Situation<'a>,
    pub steps: Vec<Step<'a>>,
    /// The tips and answers that a language model may draw on.
    pub facts: Vec<Step<'a>>,
    /// The nearest stories, best first, for it to say which is about their situation.
    pub near_stories: Vec<&'a FindableStory>,
    /// A language model will word the steps, so they need not be ones that have a written line to fit.
    pub is_free: bool,
    pub concern: Option<Concern>,
    /// What a question or an offer is about.
    pub subject: Option<&'a Subject>,
    pub story: Option<&'a FindableStory>,
    pub exercise: Option<&'a Exercise>,
    /// The message hurt to write, so this is no moment for an offer.
    pub is_tender: bool,
    pub decision: Decision,
}

impl<'a> Draft<'a> {
    pub fn new(script: &'a Script, situation: Situation<'a>) -> Self {
        Self {
            script,
            situation,
            steps: Vec::new(),
            facts: Vec::new(),
            near_stories: Vec::new(),
            is_free: false,
            concern: None,
            subject: script.subject_of(situation.seeker),
            story: None,
            exercise: situation.seeker.worksheets.last().and_then(|sheet| script.exercise(&sheet.exercise)),
            is_tender: false,
            decision: Decision::default(),
        }
    }

    pub fn say(&mut self, line: Say) {
        self.say_line(line.name());
    }

    /// Adds a line of the script, unless it would be the reply's second question or a needless "okay".
    pub fn say_line(&mut self, name: &str) {
        let line = self.script.line(name);
        let is_padding = name == Say::Noted.name() && !self.steps.is_empty();
        if is_padding || (line.awaits_answer() && self.asks()) {
            return;
        }
        self.add(Step::Say(line));
        if line.awaits_answer() {
            self.decision.question = Some(line.name.clone());
            for subject in line.suggests.iter().filter_map(|id| self.script.subject(id)) {
                self.offer(&subject.choice, Pick::Subject { id: subject.id.clone() });
            }
        }
    }

    /// Asks a question whose quick replies are made for this seeker.
    pub fn ask_with(&mut self, question: Say, picks: impl IntoIterator<Item = (impl AsRef<str>, Pick)>) {
        if !self.asks() {
            picks.into_iter().for_each(|(words, pick)| self.offer(words.as_ref(), pick));
            self.say(question);
        }
    }

    fn offer(&mut self, words: &str, pick: Pick) {
        self.decision.offered.push(Offered { words: words.to_owned(), pick });
    }

    pub fn add(&mut self, step: Step<'a>) {
        let name = step.name();
        if !self.has_covered_now(&name) {
            self.cover(&name);
            self.steps.push(step);
        }
    }

    pub fn cover(&mut self, name: &str) {
        self.decision.covered.push(name.to_owned());
    }

    pub fn has_covered_now(&self, name: &str) -> bool {
        self.decision.covered.iter().any(|covered| covered == name)
    }

    pub fn said_within(&self, turns: u32, line: Say) -> bool {
        self.situation.memory.covered_within(turns, line.name())
    }

    pub fn asks(&self) -> bool {
        self.decision.question.is_some()
    }

    pub fn makes(&self, sought: Move) -> bool {
        self.steps.iter().any(|step| step.makes() == Some(sought))
    }

    pub fn known(&self, kind: Kind) -> impl Iterator<Item = &'a Subject> + use<'a> {
        self.script.known(self.situation.seeker, kind)
    }

    pub fn is_not_about_losing(&self) -> bool {
        self.known(Kind::Obstacle).any(|subject| subject.not_about_losing)
    }

    pub fn is_declined(&self, offer: Offer) -> bool {
        self.situation.memory.declined.contains(&offer)
            || self.decision.declined.contains(&offer)
            || (offer == Offer::OwnStory && self.situation.is_role_play)
    }

    /// The stage, `relapse` or `unknown`: the key to the agenda and the exercises.
    pub fn stage_name(&self) -> &'static str {
        let belief = &self.situation.seeker.belief;
        match belief.stage() {
            Some(stage) if !belief.relapsed() || stage == Stage::Preparation => stage.label(),
            _ if belief.relapsed() => RELAPSE,
            _ => "unknown",
        }
    }
}
