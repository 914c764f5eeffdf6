//! The coach's guess at the stage in plain words, and the statements with which a seeker can correct it.

use serde::Serialize;

use super::Coach;
use super::script::Say;
use crate::seeker::Belief;

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StageSummary {
    /// The coach's guess, as a sentence.
    pub stage: Option<String>,
    /// What the seeker can say to correct the guess.
    pub stages: Vec<Statement>,
}

/// The coach understands `text` whenever it is said.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "StageStatement"))]
pub struct Statement {
    pub text: String,
    pub current: bool,
}

impl Coach {
    pub fn stage_summary(&self, belief: &Belief) -> StageSummary {
        let guess = &self.script.line(Say::SummaryStage.name()).say[0];
        let answers = self.script.anytime.iter().filter(|answer| answer.stage.is_some() || answer.relapse);
        let statements = answers.filter_map(|answer| {
            let current =
                if belief.relapsed() { answer.relapse } else { !answer.relapse && answer.stage == belief.stage() };
            Some(Statement { text: answer.choice.clone()?, current })
        });
        StageSummary {
            stage: self.script.stage_name(belief).map(|name| guess.replace("{stage}", name)),
            stages: statements.collect(),
        }
    }
}
