//! A role-play study, as its researcher's TOML file gives it. `docs/studies.md` explains each key.

mod item;
mod labelling;
mod platform;
mod questions;
mod survey;
mod values;
mod visit;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::{Arc, LazyLock};

pub use item::{Item, Place, key_of};
use jiff::SignedDuration;
pub use labelling::{Example, Labelling};
pub use platform::{Platform, check_participant};
use regex::Regex;
use serde::{Deserialize, Serialize};
pub use survey::{Answers, Question, TypedAnswer, check_answers, typed_answers};
use values::{Distinct, Length, Name, Named, Rate, Words};
pub use visit::Visit;

use crate::chat::Role;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    pub id: Name,
    pub consent: Words,
    pub title: Option<Words>,
    pub instructions: Option<Words>,
    /// How many completed chats to collect.
    pub quota: Option<NonZeroU32>,
    #[serde(default)]
    pub minimum_turns: u32,
    #[serde(default = "Length::minutes::<10>")]
    pub longest_wait: Length,
    #[serde(default = "Length::minutes::<2>")]
    pub grace: Length,
    #[serde(default = "Length::minutes::<10>")]
    pub idle: Length,
    /// How many times one participant may take part.
    #[serde(default = "once")]
    pub repeats: NonZeroU32,
    #[serde(default)]
    pub coach: CoachAsHelper,
    #[serde(default)]
    pub platform: Platform,
    pub waiting_pay_per_hour: Option<Rate>,
    #[serde(default)]
    pub codes: BTreeMap<Outcome, Name>,
    #[serde(default)]
    pub cards: BTreeMap<Role, Words>,
    #[serde(default, rename = "persona")]
    pub personas: Distinct<Persona>,
    #[serde(default, rename = "arm")]
    pub arms: Distinct<Arm>,
    #[serde(default)]
    pub before: Distinct<Question>,
    #[serde(default)]
    pub after: Distinct<Question>,
    #[serde(default, rename = "visit")]
    pub visits: Distinct<Visit>,
    /// With this, workers label sentences and do not chat.
    pub labelling: Option<Arc<Labelling>>,
    /// For its author to try. Nothing in it counts, pays or is exported.
    #[serde(skip)]
    pub is_trial: bool,
}

/// Ends the id of a study's trial. No study's own id can hold it.
pub const TRIAL_ENDING: &str = "~trial";

fn once() -> NonZeroU32 {
    NonZeroU32::MIN
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoachAsHelper {
    #[default]
    Never,
    AfterWait,
    Always,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Persona {
    pub name: Name,
    pub text: Words,
    pub stage: Option<crate::scheme::Stage>,
    pub barrier: Option<Words>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arm {
    pub name: Name,
    #[serde(default)]
    pub stories: StoryChoice,
    #[serde(default)]
    pub voice: Voice,
    /// In place of the study's own.
    #[serde(default)]
    pub cards: BTreeMap<Role, Words>,
}

/// What words the coach's replies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Voice {
    #[default]
    Script,
    Llm,
}

/// How the coach picks a story.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoryChoice {
    #[default]
    Matched,
    Random,
    None,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumIter, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StudyOutcome"))]
pub enum Outcome {
    Completed,
    PartnerLeft,
    Unmatched,
    LeftEarly,
    TechnicalFailure,
    NoConsent,
}

/// Who takes part in a study's chat, and on what terms. It is stored at the chat's start.
#[derive(Clone, Debug, PartialEq)]
pub struct Cast {
    pub study: String,
    pub arm: Option<String>,
    pub stories: StoryChoice,
    pub persona: Option<DealtPersona>,
    /// There is no helper if the coach takes that part.
    pub players: BTreeMap<Role, Player>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DealtPersona {
    pub name: String,
    pub stage: Option<crate::scheme::Stage>,
    pub barrier: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    /// A pseudonym for this visit.
    pub worker: String,
    /// A pseudonym that is the same for each of their visits to this study.
    pub person: String,
    pub locale: Option<String>,
}

impl Named for Persona {
    fn name(&self) -> &str {
        &self.name
    }
}

impl Named for Arm {
    fn name(&self) -> &str {
        &self.name
    }
}

/// What every study says, unless its file gives its own cards.
#[derive(Deserialize)]
pub struct StandardWords {
    pub title: String,
    pub rules: Vec<String>,
    pub labelling_rules: Vec<String>,
    pub labelling_title: String,
    cards: BTreeMap<Role, String>,
}

pub fn standard_words() -> &'static StandardWords {
    static WORDS: LazyLock<StandardWords> = LazyLock::new(|| {
        toml::from_str(include_str!("../../corpus/studies/standard-words.toml")).expect("a valid standard-words.toml")
    });
    &WORDS
}

impl Study {
    /// An error names the line and the cause.
    pub fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let study: Self = toml::from_str(text)?;
        let sets_up_chats = study.coach != CoachAsHelper::Never
            || !(study.personas.is_empty()
                && study.arms.is_empty()
                && study.cards.is_empty()
                && study.visits.is_empty());
        if study.is_solo() && sets_up_chats {
            return Err(serde::de::Error::custom(
                "workers in a [labelling] study do not chat, so it takes no coach, cards, persona, arm or visit",
            ));
        }
        if !study.visits.is_empty() && study.coach != CoachAsHelper::Always {
            return Err(serde::de::Error::custom(
                "a later visit goes back to the coach, so it needs coach = \"always\"",
            ));
        }
        Ok(study)
    }

    /// The same steps with a lobby of their own, as often as wanted and with no wait between visits.
    pub fn trial(&self) -> Self {
        let mut trial = Self { quota: None, repeats: NonZeroU32::MAX, is_trial: true, ..self.clone() };
        trial.id.0 += TRIAL_ENDING;
        trial.platform.return_to = None;
        trial.visits.0.iter_mut().for_each(|visit| visit.delay.0 = SignedDuration::ZERO);
        trial
    }

    /// A blank that a ready file leaves for the researcher, such as "[board and reference]".
    pub fn unfilled_blank(&self) -> Option<&str> {
        static BLANK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i)\[[^\]@\d]*\b(?:name|address|board|reference|contact|institution)\b[^\]@\d]*\]")
                .expect("a valid pattern")
        });
        BLANK.find(&self.consent).map(|found| found.as_str())
    }

    /// To workers, until its consent text is filled in. Its trial is always open.
    pub fn is_closed(&self) -> bool {
        !self.is_trial && self.unfilled_blank().is_some()
    }

    /// Whether each worker works alone, with no queue and no chat.
    pub fn is_solo(&self) -> bool {
        self.labelling.is_some()
    }

    /// For the chat to count, on a later visit or else the first. An empty chat never does.
    pub fn turns_needed(&self, visit: Option<&str>) -> u32 {
        visit.and_then(|name| self.visits.get(name)).map_or(self.minimum_turns, |visit| visit.minimum_turns).max(1)
    }

    /// The survey that ends a later visit, or else the first.
    pub fn last_survey(&self, visit: Option<&str>) -> &Distinct<Question> {
        visit.and_then(|name| self.visits.get(name)).map_or(&self.after, |visit| &visit.survey)
    }

    pub fn uses_llm(&self) -> bool {
        self.arms.iter().any(|arm| arm.voice == Voice::Llm)
    }

    pub fn card(&self, role: Role, arm: Option<&str>) -> &str {
        let of_arm = arm.and_then(|arm| self.arms.get(arm)?.cards.get(&role));
        of_arm.or(self.cards.get(&role)).map_or(&standard_words().cards[&role], |card| card)
    }

    /// For time in the waiting room, in hundredths of the currency and rounded up.
    pub fn bonus(&self, waited: SignedDuration) -> u64 {
        self.waiting_pay_per_hour.map_or(0, |rate| (rate.0 * waited.as_secs() as f64 / 36.0).ceil() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALLEST: &str = "id = 'pilot'\nconsent = 'I agree.'\n";

    #[test]
    fn the_smallest_study_has_the_documented_defaults() {
        let study = Study::parse(SMALLEST).unwrap();
        assert_eq!(
            (study.longest_wait.as_secs(), study.grace.as_secs(), study.minimum_turns, study.quota),
            (600, 120, 0, None)
        );
    }

    #[test]
    fn the_ready_study_is_valid() {
        assert!(Study::parse(include_str!("../../corpus/studies/stage-labelling.toml")).unwrap().is_solo());
        let study = Study::parse(include_str!("../../corpus/studies/weight-role-play.toml")).unwrap();
        assert!(study.personas.len() >= 5 && study.bonus(SignedDuration::from_mins(5)) == 75);
        assert_eq!(study.unfilled_blank(), Some("[researcher's name and address]"));
        let trial = Study::parse(include_str!("../../corpus/studies/matched-stories.toml")).unwrap();
        assert_eq!((trial.visits[0].delay.as_hours(), trial.unfilled_blank().is_some()), (7 * 24, true));
        assert_eq!(
            Study::parse("id = 'a'\nconsent = 'See [1], or [contact jo@example.org].'").unwrap().unfilled_blank(),
            None
        );
    }

    #[test]
    fn a_fault_names_its_line_and_cause() {
        for (line, cause) in [
            ("qouta = 5", "unknown field `qouta`"),
            ("quota = 0", "nonzero"),
            ("grace = 120", "such as \"10m\""),
            ("grace = 'soon'", "such as \"10m\""),
            ("title = ' '", "empty"),
            ("waiting_pay_per_hour = -1", "negative"),
            ("platform = 'mturk'", "\"prolific\""),
            ("platform = { parameter = 'id', return_to = 'javascript:alert(1)' }", "http"),
            ("visit = [{ name = 'after', delay = '1d' }]", "cannot be named"),
            ("arm = [{ name = 'a' }, { name = 'a' }]", "twice"),
            ("before = [{ id = 'q', ask = 'How?', scale = [5, 1] }]", "low to high"),
        ] {
            let error = Study::parse(&format!("{SMALLEST}{line}\n")).unwrap_err().to_string();
            assert!(error.contains("line 3") && error.contains(cause), "{line}: {error}");
        }
    }
}
