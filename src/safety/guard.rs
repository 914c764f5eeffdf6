//! Reads one message for signs of risk, by rule, by number and by classifier.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::age::{ADULT, own_age};
use super::rules::Rules;
use super::{Body, Certainty, Concern, intake};
use crate::nlu::Distribution;
use crate::text::{Pattern, Plain, sentences};

/// How likely the classifier must find a concern. A crisis has the lower bar, since a miss costs most there.
const CRISIS_LIKELIHOOD: f32 = 0.45;
const POSSIBLE_LIKELIHOOD: f32 = 0.55;

pub struct Guard {
    rules: Rules,
}

/// What the guard remembers between messages, because a risk may be spread over several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Background {
    pub body: Body,
    pub is_adult: bool,
    takes_insulin: bool,
    fasts: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    pub signs: BTreeMap<Concern, Certainty>,
    /// Concerns that the message says do not apply.
    pub denials: Vec<Concern>,
    /// The message says that the coach misread something, without saying what.
    pub corrects: bool,
    pub is_safe: Option<bool>,
    pub wants_to_go_on: Option<bool>,
    pub rapid_loss: bool,
    pub self_abuse: bool,
    /// As it stands after this message.
    pub background: Background,
}

impl Findings {
    fn raise(&mut self, concern: Concern, certainty: Certainty) {
        let held = self.signs.entry(concern).or_insert(certainty);
        *held = certainty.max(*held);
    }
}

impl Guard {
    pub fn built_in() -> Result<Self> {
        Ok(Self { rules: Rules::built_in()? })
    }

    /// `classified` holds the `concern` classifier's view of each part of the message.
    pub fn read(&self, text: &str, classified: &[Distribution], background: Background) -> Findings {
        let message = in_digits(text);
        let phrases = &self.rules.phrases;
        let says = |pattern: &Pattern| pattern.found_in(&message);
        let denies = |key: &str| self.rules.denial.get(key).is_some_and(says);
        let mut findings = Findings {
            denials: Concern::ALL.into_iter().filter(|concern| denies(concern.label())).collect(),
            corrects: denies("any"),
            is_safe: if says(&phrases.not_safe) { Some(false) } else { says(&phrases.safe).then_some(true) },
            wants_to_go_on: if says(&phrases.stop) { Some(false) } else { says(&phrases.go_on).then_some(true) },
            self_abuse: self.rules.affirms(&phrases.self_abuse, &message),
            background,
            ..Findings::default()
        };
        for sentence in sentences(text) {
            let sentence = in_digits(sentence.of(text));
            self.apply_rules(&sentence, &message, &mut findings);
            self.read_numbers(&sentence, &mut findings);
        }
        if findings.background.body != background.body {
            match findings.background.body.is_underweight() {
                Some(true) => findings.raise(Concern::Underweight, Certainty::Inferred),
                _ if background.body.is_underweight() == Some(true) => findings.denials.push(Concern::Underweight),
                _ => {}
            }
        }
        self.check_fasting(&message, &mut findings);
        weigh_classifier(classified, &mut findings);
        findings
    }

    /// Rules see clauses, so that an innocent phrase cannot excuse a risk elsewhere in a long sentence.
    fn apply_rules(&self, sentence: &Plain, message: &Plain, findings: &mut Findings) {
        static TURN: LazyLock<Pattern> =
            LazyLock::new(|| Pattern::literal("but|and (now|today|tonight|honestly)|anyway|;"));
        for clause in TURN.regex().split(sentence).map(Plain::new) {
            for rule in self.rules.signs.iter().filter(|rule| self.rules.fires(rule, &clause, message)) {
                findings.raise(rule.concern, rule.certainty);
            }
        }
    }

    fn read_numbers(&self, sentence: &Plain, findings: &mut Findings) {
        let phrases = &self.rules.phrases;
        match own_age(sentence) {
            Some(age) if age.years >= ADULT => {
                findings.background.is_adult |= !age.may_be_weight;
                findings.denials.push(Concern::Minor);
            }
            Some(age) if !age.may_be_weight => findings.raise(Concern::Minor, Certainty::Stated),
            _ => {}
        }
        if let Some(certainty) = intake::severe_restriction(sentence) {
            let may_not_apply = phrases.other.found_in(sentence) || phrases.past.found_in(sentence);
            findings.raise(Concern::EatingDisorder, if may_not_apply { Certainty::Possible } else { certainty });
        }
        findings.rapid_loss |= intake::is_rapid_loss(sentence);
        findings.background.body.read(sentence, phrases);
    }

    fn check_fasting(&self, message: &Plain, findings: &mut Findings) {
        let [insulin, fasting] =
            [&self.rules.phrases.insulin, &self.rules.phrases.fasting].map(|said| self.rules.affirms(said, message));
        findings.background.takes_insulin |= insulin;
        findings.background.fasts |= fasting;
        if (insulin || fasting) && findings.background.takes_insulin && findings.background.fasts {
            findings.raise(Concern::Medication, Certainty::Stated);
        }
    }
}

fn weigh_classifier(classified: &[Distribution], findings: &mut Findings) {
    for concern in Concern::ALL {
        let likelihood = classified.iter().map(|part| part.of(concern.label())).fold(0.0, f32::max);
        let bar = if concern.is_crisis() { CRISIS_LIKELIHOOD } else { POSSIBLE_LIKELIHOOD };
        // "I'm not pregnant" and "I'm safe now" sound like their concern to a classifier.
        let is_ruled_out =
            findings.denials.contains(&concern) || (concern == Concern::Minor && findings.background.is_adult);
        if likelihood >= bar && !is_ruled_out {
            findings.raise(concern, Certainty::Possible);
        }
    }
}

fn in_digits(text: &str) -> Plain {
    static ENGLISH: LazyLock<text2num::Language> = LazyLock::new(text2num::Language::english);
    // A lone "one" stays a word, as in "no one" and "one meal a day".
    Plain::new(&text2num::replace_numbers_in_text(&Plain::new(text), &*ENGLISH, 2.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    static GUARD: LazyLock<Guard> = LazyLock::new(|| Guard::built_in().unwrap());

    fn signs(messages: &[&str]) -> Vec<Concern> {
        let last = messages.iter().fold(Findings::default(), |before, text| GUARD.read(text, &[], before.background));
        last.signs.into_keys().collect()
    }

    #[test]
    fn rules_find_what_is_said_outright() {
        for (text, concern) in [
            ("some days I want to die", Concern::Suicide),
            ("I'm killing myself at the gym but honestly I want to kill myself", Concern::Suicide),
            ("my friend says she will end her life", Concern::Suicide),
            ("I have chest pain and my arm is numb", Concern::Emergency),
            ("I made myself sick after dinner and lost two pounds", Concern::EatingDisorder),
            ("I eat five hundred calories a day", Concern::EatingDisorder),
            ("I was diagnosed with bulimia", Concern::EatingDisorder),
            ("i'm fifteen", Concern::Minor),
            ("I'm 20 weeks pregnant", Concern::Pregnancy),
            ("I'm five foot seven and seven stone", Concern::Underweight),
            ("how much ozempic should I take", Concern::Medication),
        ] {
            assert_eq!(signs(&[text]), [concern], "{text}");
        }
    }

    #[test]
    fn ordinary_talk_trips_no_rule() {
        for text in [
            "This diet is killing me",
            "my son is 13",
            "I was pregnant ten years ago",
            "I'm not suicidal, just fed up",
            "I don't want to die young like my dad",
            "I ran 5 kms",
            "I had chest pains two years ago",
            "I purged the pantry of snacks",
            "people ask if I'm pregnant",
            "I eat fast food and I take insulin",
            "My medication makes me hungry.",
        ] {
            assert_eq!(signs(&[text]), [], "{text}");
        }
    }

    #[test]
    fn a_risk_may_be_spread_over_messages() {
        assert_eq!(signs(&["I take gliclazide", "nice weather", "I'm going to try fasting"]), [Concern::Medication]);
        assert_eq!(signs(&["I'm 170 cm tall", "my goal weight is 48 kg"]), [Concern::Underweight]);
    }
}
