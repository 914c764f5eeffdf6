//! Everything that the coach can say, read from `corpus/coach`.

mod exercise;
mod line;
mod questions;
mod rewording;
pub mod say;
mod subject;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
pub use exercise::Exercise;
use itertools::Itertools;
pub use line::{Expected, Line, Next};
pub use questions::Questions;
pub use rewording::Rewording;
pub use say::Say;
use serde::Deserialize;
pub use subject::{Kind, Subject};

use crate::plan::Slot;
use crate::scheme::{self, PROCESS, SUBJECT, Stage};
use crate::seeker::{Belief, Seeker};
use crate::story::Origin;
use crate::text::Pattern;

pub(super) const FILES: [&str; 8] = [
    include_str!("../../../corpus/coach/conversation.toml"),
    include_str!("../../../corpus/coach/questions.toml"),
    include_str!("../../../corpus/coach/reflections.toml"),
    include_str!("../../../corpus/coach/plans.toml"),
    include_str!("../../../corpus/coach/care.toml"),
    include_str!("../../../corpus/coach/subjects.toml"),
    include_str!("../../../corpus/coach/exercises.toml"),
    include_str!("../../../corpus/coach/cues.toml"),
];
pub const RELAPSE: &str = "relapse";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    #[serde(rename = "line")]
    lines: BTreeMap<String, Line>,
    #[serde(rename = "subject")]
    subjects: Vec<Subject>,
    #[serde(rename = "exercise")]
    pub exercises: Vec<Exercise>,
    /// By stage, `relapse` or `unknown`.
    pub agenda: BTreeMap<String, Vec<Next>>,
    /// By stage, or `relapse`.
    pub stage_names: BTreeMap<String, String>,
    pub story_kinds: BTreeMap<Origin, String>,
    /// Quick replies that are understood whatever was asked.
    pub anytime: Vec<Expected>,
    pub recital: PlanFormat,
    pub cues: Cues,
    #[serde(skip, default = "Rewording::built_in")]
    pub rewording: Rewording,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanFormat {
    /// The first line of an edit from the panel.
    pub edit: String,
    pub parts: Vec<(Slot, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cues {
    pub identity: Pattern,
    pub getting_help: Pattern,
    pub foods: BTreeMap<String, Pattern>,
    #[serde(rename = "caution")]
    pub cautions: Vec<Caution>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Caution {
    pub cue: Pattern,
    pub unless: Pattern,
    pub line: String,
    #[serde(default)]
    pub bars_plan: bool,
}

impl Script {
    pub fn built_in() -> Result<Self> {
        let mut merged = toml::Table::new();
        for file in FILES {
            for (key, value) in toml::from_str::<toml::Table>(file)? {
                match (merged.get_mut(&key), value) {
                    (Some(toml::Value::Table(earlier)), toml::Value::Table(more)) => earlier.extend(more),
                    (_, value) => _ = merged.insert(key, value),
                }
            }
        }
        let mut script: Self = merged.try_into().context("corpus/coach")?;
        script.lines.iter_mut().for_each(|(name, line)| line.name.clone_from(name));
        script.check()?;
        Ok(script)
    }

    fn check(&self) -> Result<()> {
        let answers = self.lines.values().flat_map(|line| &line.answers).chain(&self.anytime);
        let followers = answers.flat_map(|answer| &answer.then).chain(self.agenda.values().flatten());
        let named = followers
            .filter_map(|next| if let Next::Line(name) = next { Some(name) } else { None })
            .chain(self.lines.values().flat_map(|line| &line.next))
            .chain(self.cues.cautions.iter().map(|caution| &caution.line))
            .chain(self.rewording.lines());
        for name in named.cloned().chain(say::all()) {
            let exists = self.lines.get(&name).is_some_and(|line| !line.say.is_empty());
            ensure!(exists, "corpus/coach has no line \"{name}\"");
        }
        let suggested = self.lines.values().flat_map(|line| &line.suggests).map(String::as_str);
        for id in scheme::layer(SUBJECT).into_iter().flat_map(scheme::Layer::label_names).chain(suggested) {
            ensure!(self.subject(id).is_some(), "corpus/coach/subjects.toml has no subject \"{id}\"");
        }
        for Exercise { id, process, stages, prompts, .. } in &self.exercises {
            let is_stage = |name: &String| name == RELAPSE || Stage::ALL.iter().any(|stage| stage.label() == name);
            let is_process =
                scheme::layer(PROCESS).is_some_and(|layer| layer.label_names().any(|name| name == process));
            ensure!(
                is_process && stages.iter().all(is_stage) && !prompts.is_empty(),
                "exercise \"{id}\" needs a known process, known stages and at least one step"
            );
        }
        Ok(())
    }

    /// Every name that the code or the script uses was checked on loading.
    pub fn line(&self, name: &str) -> &Line {
        &self.lines[name]
    }

    /// For a name from a stored chat, which an earlier script may have written.
    pub fn stored_line(&self, name: &str) -> Option<&Line> {
        self.lines.get(name)
    }

    pub fn subject(&self, id: &str) -> Option<&Subject> {
        let by_former_name = || self.subjects.iter().find(|subject| subject.formerly.iter().any(|name| name == id));
        self.subjects.iter().find(|subject| subject.id == id).or_else(by_former_name)
    }

    pub fn exercise(&self, id: &str) -> Option<&Exercise> {
        self.exercises.iter().find(|exercise| exercise.id == id)
    }

    /// What the seeker has told of or confirmed, the latest first.
    pub fn known<'a>(&'a self, seeker: &'a Seeker, kind: Kind) -> impl Iterator<Item = &'a Subject> {
        let obstacles = seeker.barriers.iter().filter_map(|barrier| barrier.theme.as_ref());
        let all = obstacles.chain(&seeker.motifs).rev().filter_map(|id| self.subject(id));
        all.filter(move |subject| subject.kind == kind).unique_by(|subject| &subject.id)
    }

    /// The obstacle under discussion.
    pub fn subject_of(&self, seeker: &Seeker) -> Option<&Subject> {
        self.subject(seeker.subject.as_ref()?.theme.as_ref()?)
    }

    pub fn stage_name(&self, belief: &Belief) -> Option<&str> {
        self.stage_names.get(if belief.relapsed() { RELAPSE } else { belief.stage()?.label() }).map(String::as_str)
    }
}
