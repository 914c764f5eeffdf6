//! The coach: it understands a message as acts, decides on steps, and then words them.
//!
//! `understand`, `decide` and `word` know nothing of each other. Everything that it says is data, under `corpus/coach`.

mod act;
mod decide;
mod library;
mod memory;
mod reasons;
mod reply;
mod script;
mod stage_summary;
mod step;
mod understand;
mod word;

pub use act::Guess;
use act::{Act, Request};
use anyhow::Result;
pub use decide::Heard;
use decide::{Before, care};
use jiff::{SignedDuration, Timestamp};
pub use library::{Answer, FindableStory, Found, Library, Search, Tip, WrittenLibrary};
pub use memory::{Decision, Memory, Offer, Offered, Pick};
pub use reasons::Reasons;
pub use reply::{Move, Reply, ShownPlan, ShownStory, StateSummary};
pub use script::Questions;
use script::{Kind, Say, Script};
pub use stage_summary::StageSummary;
use step::Draft;
pub use understand::Understood;
use understand::{Message, Vocabulary};
pub use word::{Unworded, Wording};

use crate::nlu::{Distribution, Labelled};
use crate::prompt::Prompt;
use crate::safety::{self, Certainty, Concern, Findings, Referral};
use crate::seeker::{Hearing, Seeker};
use crate::text::Plain;

/// After this long away, someone is asked about their plan before they have said anything.
const BEFORE_UNPROMPTED_CHECK_IN: SignedDuration = SignedDuration::from_hours(12);

pub struct Coach {
    script: Script,
    vocabulary: Vocabulary,
}

/// A seeker's message, labelled.
pub struct Said<'a> {
    pub text: &'a str,
    pub sentences: &'a [Labelled],
    pub findings: Findings,
    /// What it says to a safety question, if one was asked.
    pub answer: &'a Distribution,
    /// Their messages just before this one.
    pub lead_up: &'a str,
    /// The line whose question was open when they sent it.
    pub asked: Option<&'a str>,
    /// False if it was sent before the coach's latest reply, so that it cannot answer that reply's question.
    pub follows_reply: bool,
}

/// What the coach knows when it speaks.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// Already updated with the message being answered.
    pub seeker: &'a Seeker,
    pub memory: &'a Memory,
    pub library: &'a dyn Library,
    pub referral: &'a Referral<'a>,
    pub now: Timestamp,
    pub seed: u64,
    /// The seeker is a worker in a study, whose story may be invented.
    pub is_role_play: bool,
    /// Who they have agreed may be sent their words.
    pub llm_provider: Option<&'a str>,
}

impl Coach {
    pub fn built_in(written: &WrittenLibrary) -> Result<Self> {
        Ok(Self { script: Script::built_in()?, vocabulary: Vocabulary::of(written.searched_texts().into_iter()) })
    }

    /// What to ask a language model about the message, unless it is a quick reply or the like.
    pub fn prompt_to_understand(&self, said: &Said<'_>, seeker: &Seeker, memory: &Memory) -> Option<Prompt> {
        let message = self.message(said, seeker);
        let needs_reading = understand::by_form(&message, &self.script, &self.vocabulary, memory).is_none();
        needs_reading.then(|| understand::prompt(&message, seeker, memory))
    }

    fn message<'a>(&'a self, said: &'a Said<'a>, seeker: &Seeker) -> Message<'a> {
        let &Said { text, sentences, ref findings, lead_up, asked, follows_reply, .. } = said;
        let asked = asked.and_then(|name| self.script.stored_line(name));
        let is_in_care = !seeker.concerns.allow_coaching();
        Message { text, sentences, findings, lead_up, asked, follows_reply, is_in_care }
    }

    pub fn listen(
        &self,
        mut said: Said<'_>,
        by_model: Option<&Understood>,
        seeker: &Seeker,
        memory: &Memory,
    ) -> Heard<'_> {
        by_model.into_iter().for_each(|understood| said.findings.suspect(&understood.concerns));
        let message = self.message(&said, seeker);
        let acts = understand::by_form(&message, &self.script, &self.vocabulary, memory)
            .unwrap_or_else(|| understand::of_text(&message, by_model, &self.script, memory));
        let Said { text, mut findings, answer: likelihoods, asked, follows_reply, .. } = said;
        let asked = asked.and_then(|name| self.script.stored_line(name));
        let mut heard = Heard::of(acts, asked, follows_reply, Before { script: &self.script, seeker, memory });
        let is_tap = heard.acts.is_tap();
        findings.signs.retain(|_, certainty| !is_tap || *certainty == Certainty::Stated);
        // Only the guard reads an answer to its question, and "This didn't fit" is none.
        if let Some(care) = seeker.concerns.care() {
            let is_bare = understand::bare_verdict(text).is_some();
            let tapped = heard.hearing.says_yes.take().filter(|_| is_tap || is_bare);
            if !is_tap || tapped.is_some() {
                let answer = safety::Answer { likelihoods, tapped, follows_question: follows_reply };
                heard.hearing.says_yes = answer.note(care, &mut findings);
            }
        }
        heard.hearing.findings = findings;
        heard
    }

    /// The obstacles that a message may be about, as a search for stories takes them.
    pub fn guess_obstacles(&self, sentences: &[Labelled]) -> Vec<Guess> {
        understand::guesses(sentences, &self.script, |kind| kind == Kind::Obstacle)
    }

    pub fn greet(&self, situation: Situation<'_>) -> (Reply, Decision) {
        self.speak(situation, |draft| {
            [Say::Greeting, Say::OpeningQuestion].into_iter().for_each(|line| draft.say(line))
        })
    }

    pub fn reply<'a>(&'a self, heard: &Heard<'a>, situation: Situation<'a>) -> (Reply, Decision) {
        self.speak(situation, |draft| decide::choose(draft, heard))
    }

    /// The reply for a language model to word, unless it must be the written one.
    pub fn unworded<'a>(&'a self, heard: &Heard<'a>, message: &str, situation: Situation<'a>) -> Option<Unworded> {
        let mut draft = Draft { is_free: true, ..Draft::new(&self.script, situation) };
        decide::choose(&mut draft, heard);
        Unworded::of(&decide::endings(&draft), message)
    }

    /// The check on a model's words reads only English.
    pub fn can_read(&self, text: &str) -> bool {
        !self.vocabulary.cannot_read(&Plain::new(text))
    }

    /// What to say, if anything, to someone who opens their chat again.
    pub fn welcome_back(&self, situation: Situation<'_>) -> Option<(Reply, Decision)> {
        let Situation { seeker, now, .. } = situation;
        let is_due = seeker.away(now) >= BEFORE_UNPROMPTED_CHECK_IN
            && seeker.concerns.allow_coaching()
            && !seeker.concerns.had_crisis();
        let mut draft = Draft::new(&self.script, situation);
        (is_due && decide::take_up_again(&mut draft)).then(|| word::word(&draft))
    }

    /// For someone who was invited back. Their first message brings up any concern that still stands, as on any return.
    pub fn follow_up(&self, situation: Situation<'_>) -> (Reply, Decision) {
        self.speak(situation, decide::follow_up)
    }

    /// A private word to a worker in a study: about a concern, or else about their partner's advice.
    pub fn notice(&self, concern: Option<Concern>, situation: Situation<'_>) -> Reply {
        self.speak(situation, |draft| care::notice(draft, concern)).0
    }

    /// For a message that could not be read. It must still get its one reply.
    pub fn apologise(&self, situation: Situation<'_>) -> (Reply, Decision) {
        self.speak(situation, |draft| match situation.seeker.concerns.care() {
            Some(needed) => care::attend(draft, &Heard::default(), needed),
            None => draft.say(Say::Failure),
        })
    }

    fn speak<'a>(&'a self, situation: Situation<'a>, choose: impl FnOnce(&mut Draft<'a>)) -> (Reply, Decision) {
        let mut draft = Draft::new(&self.script, situation);
        choose(&mut draft);
        word::word(&draft)
    }
}

impl Heard<'_> {
    /// Whether it brings up nothing that needs a reply of its own.
    pub fn is_bare_answer(&self) -> bool {
        let Findings { signs, rapid_loss, self_abuse, .. } = &self.hearing.findings;
        let needs_reply = |act: &Act| match act {
            Act::Asks(asking) => asking.request <= Request::Identity || asking.request == Request::Leaving,
            act => matches!(act, Act::Risks { .. }),
        };
        signs.is_empty() && !rapid_loss && !self_abuse && !self.acts.has(needs_reply)
    }

    /// This earlier message, to be answered now that `answer` has ended the check that it set off.
    pub fn in_place_of(mut self, answer: Hearing, was_checked: impl Fn(Concern) -> bool) -> Self {
        let Findings { mut signs, overdose, rapid_loss, self_abuse, .. } = self.hearing.findings;
        signs.retain(|&concern, _| concern == Concern::Medication || !was_checked(concern));
        let overdose = overdose && signs.contains_key(&Concern::Emergency);
        self.hearing.findings = Findings { signs, overdose, rapid_loss, self_abuse, ..answer.findings };
        (self.hearing.says_yes, self.hearing.is_back) = (answer.says_yes, answer.is_back);
        Self { ends_needless_check: true, is_taken_up_again: true, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::safety::{Guard, forbidden_wording, unfit_to_show};

    fn strings(value: &toml::Value) -> Vec<&str> {
        match value {
            toml::Value::String(text) => vec![text],
            toml::Value::Array(items) => items.iter().flat_map(strings).collect(),
            toml::Value::Table(table) => {
                table.iter().filter(|(key, _)| *key != "cues").flat_map(|(_, value)| strings(value)).collect()
            }
            _ => Vec::new(),
        }
    }

    #[test]
    fn nothing_that_the_coach_can_say_breaks_the_safety_rules() {
        let (written, files) =
            (WrittenLibrary::built_in().unwrap(), script::FILES.map(|file| toml::from_str(file).unwrap()));
        for text in files.iter().flat_map(strings).chain(written.texts()) {
            assert_eq!(forbidden_wording(text), None, "{text}");
            let is_story = || written.stories.iter().any(|findable| findable.story.text == text);
            assert!(text.matches('?').count() <= 1 || is_story(), "{text}");
        }
    }

    #[test]
    fn no_story_tip_or_suggested_step_holds_up_an_unsafe_example() {
        let (written, guard) = (WrittenLibrary::built_in().unwrap(), Guard::built_in().unwrap());
        let script = Script::built_in().unwrap();
        let subjects =
            crate::scheme::layer(crate::scheme::SUBJECT).unwrap().label_names().map(|id| script.subject(id).unwrap());
        let steps = subjects.flat_map(|subject| subject.steps.iter().chain(&subject.backups));
        let stories = written.stories.iter().map(|findable| &findable.story.text);
        let risky =
            stories.clone().filter_map(|text| Some(format!("{:?}: {text}", guard.concerns_by_rule(text).next()?)));
        let texts = stories.chain(steps).chain(written.tips.iter().flat_map(|tip| tip.step.iter().chain([&tip.text])));
        let unfit: Vec<String> =
            texts.filter_map(|text| Some(format!("{}: {text}", unfit_to_show(text)?))).chain(risky).collect();
        assert!(unfit.is_empty(), "{unfit:#?}");
    }

    #[test]
    fn every_obstacle_has_tips_and_tips_and_stories_name_subjects_that_exist() {
        let (written, script) = (WrittenLibrary::built_in().unwrap(), Script::built_in().unwrap());
        let of_tips = || written.tips.iter().flat_map(|tip| &tip.subjects);
        let of_answers = written.answers.iter().flat_map(|answer| &answer.subjects);
        for id in of_tips().chain(of_answers).chain(written.stories.iter().flat_map(|findable| &findable.subjects)) {
            assert_eq!(script.subject(id).map(|subject| subject.kind), Some(Kind::Obstacle), "{id}");
        }
        for id in crate::scheme::layer(crate::scheme::SUBJECT).unwrap().label_names() {
            assert!(script.subject(id).unwrap().kind != Kind::Obstacle || of_tips().any(|named| named == id), "{id}");
        }
    }
}
