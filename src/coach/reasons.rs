//! Why the coach said what it said, in plain words for a researcher. The words are in `corpus/coach/reasons.toml`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;

use super::script::Script;
use super::{Decision, Offer, StateSummary, WrittenLibrary};
use crate::safety::Certainty;
use crate::seeker::Hearing;

const SOME_SUBJECT: &str = "something that they raised";

pub struct Reasons {
    words: Words,
    script: Script,
    /// The question that each stock answer is to, by the answer's id.
    questions: HashMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Words {
    unknown_step: String,
    steps: HashMap<String, String>,
    kinds: HashMap<String, String>,
    concerns: HashMap<String, String>,
    concern_steps: HashMap<String, String>,
    needs: HashMap<String, String>,
}

impl Reasons {
    pub fn built_in() -> Result<Self> {
        let words =
            toml::from_str(include_str!("../../corpus/coach/reasons.toml")).context("corpus/coach/reasons.toml")?;
        let questions =
            WrittenLibrary::built_in()?.answers.into_iter().map(|answer| (answer.id, answer.question)).collect();
        Ok(Self { words, script: Script::built_in()?, questions })
    }

    /// For a name in [`Decision::covered`]. It is empty for a step that needs no explaining, and `None` for an unknown one.
    pub fn of_step(&self, name: &str) -> Option<String> {
        let Words { steps, kinds, concerns, concern_steps, .. } = &self.words;
        if let Some((kind, id)) = name.split_once(':') {
            let title = self.script.exercise(id).map(|exercise| &exercise.title).filter(|_| kind != "answer");
            let title = title
                .or(self.questions.get(id))
                .map_or("that it no longer has".to_owned(), |title| format!("“{title}”"));
            return Some(kinds.get(kind)?.replace("{subject}", self.subject(id)).replace("{title}", &title));
        }
        let of_concern = |(label, concern): (&String, &String)| {
            let step = name.strip_prefix(label)?.strip_prefix('_')?;
            Some(concern_steps.get(step)?.replace("{concern}", concern))
        };
        steps.get(name).cloned().or_else(|| concerns.iter().find_map(of_concern))
    }

    fn subject(&self, id: &str) -> &str {
        self.script.subject(id).map_or(SOME_SUBJECT, |subject| &subject.name)
    }

    pub fn what_was_chosen(&self, decision: &Decision) -> Vec<String> {
        let steps =
            decision.covered.iter().map(|name| self.of_step(name).unwrap_or_else(|| self.words.unknown_step.clone()));
        let declined = decision.declined.iter().map(|offer| {
            let offer = match offer {
                Offer::Stories => "stories",
                Offer::Tips => "advice",
                Offer::Plans => "a plan",
                Offer::Exercises => "exercises",
                Offer::OwnStory => "to pass on their own story",
            };
            format!("It will not offer {offer} again unless they ask.")
        });
        steps.chain(declined).filter(|reason| !reason.is_empty()).unique().collect()
    }

    pub fn what_was_heard(&self, hearing: &Hearing, state: &StateSummary) -> Vec<String> {
        let stage = match (hearing.own_stage, state.stage.as_str()) {
            (_, "unknown") => "It did not know the seeker's stage yet.".to_owned(),
            (Some(_), stage) => format!("The seeker's own words put them at {stage}."),
            (None, stage) => format!("It took the seeker to be at {stage} ({:.0}% sure).", 100.0 * state.confidence),
        };
        let signs = hearing.findings.signs.iter().filter_map(|(concern, certainty)| {
            let strength = match certainty {
                Certainty::Possible => "a possible sign",
                Certainty::Inferred => "a strong sign",
                Certainty::Stated => "a plain statement",
            };
            Some(format!("The safety check found {strength} of {}.", self.words.concerns.get(concern.label())?))
        });
        let needs = hearing.limits.iter().filter_map(|need| self.words.needs.get(need)).join(" or ");
        let heard = [
            Some(stage),
            (hearing.own_relapse || hearing.shows_relapse()).then(|| "It heard of a setback.".to_owned()),
            hearing.says_yes.map(|yes| format!("It took the message for a {}.", if yes { "yes" } else { "no" })),
            hearing
                .goal
                .as_ref()
                .map(|goal| format!("It heard a goal: “{}”.", goal.words.trim_end_matches(['.', '!']))),
            hearing.barrier.as_ref().map(|barrier| match self.script.subject(barrier.subject()) {
                Some(subject) => format!("It heard an obstacle: {}.", subject.name),
                None => "It heard an obstacle.".to_owned(),
            }),
            hearing.retracted.as_ref().map(|id| format!("It was corrected about {}.", self.subject(id))),
            (!needs.is_empty()).then(|| format!("From now on its advice must not involve {needs}.")),
        ];
        signs.chain(heard.into_iter().flatten()).collect()
    }
}
