//! A belief over the five stages, updated sentence by sentence.
//!
//! One sentence's label is not the person's stage: people who are well under way still voice wishes and obstacles.

use jiff::SignedDuration;

use crate::nlu::Labelled;
use crate::scheme::{STAGE, Stage, WRITER_STAGE};

const PRIOR: [f32; 5] = [0.14, 0.28, 0.20, 0.25, 0.13];

/// How often someone at each stage (row) says a sentence of each stage (column). Set by judgement.
const SAYS: [[f32; 5]; 5] = [
    [0.62, 0.27, 0.04, 0.05, 0.02],
    [0.06, 0.78, 0.07, 0.07, 0.02],
    [0.02, 0.32, 0.55, 0.09, 0.02],
    [0.02, 0.25, 0.12, 0.58, 0.03],
    [0.01, 0.14, 0.05, 0.32, 0.48],
];

const AFTER_RELAPSE: [f32; 5] = [0.05, 0.70, 0.17, 0.06, 0.02];
const RELAPSE_LIKELIHOOD: f32 = 0.55;
/// Doubt that is let in with each piece of evidence, so that no belief is beyond change.
const OPENNESS: f32 = 0.02;
const DAYS_TO_HALVE_CERTAINTY: f32 = 90.0;
const OWN_WORD: f32 = 0.95;
/// The two classifiers read the same words, so neither counts in full.
const SENTENCE_WEIGHT: f32 = 0.7;
const WRITER_WEIGHT: f32 = 0.7;
/// So that no one sentence rules a stage out.
const LEAST_HINT: f32 = 0.02;
const TELLING_HINT: f32 = 0.45;
const KNOWN: f32 = 0.45;
/// People place themselves early on. Later sentences answer the coach, and say less about the stage.
const TRUST_KEPT: f32 = 0.9;
const LEAST_TRUST: f32 = 0.35;

/// Two classifiers' probabilities for one sentence. What is left over in each is `none`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Evidence {
    pub stages: [f32; 5],
    pub relapse: f32,
    /// For the stage of whoever wrote the sentence, which even a sentence with no stage of its own may hint at.
    pub writer: [f32; 5],
}

impl Evidence {
    pub fn of(sentence: &Labelled) -> Self {
        let likelihood = |layer, label| sentence.leading(layer).map_or(0.0, |segment| segment.distribution.of(label));
        let [stages, writer] =
            [STAGE, WRITER_STAGE].map(|layer| Stage::ALL.map(|stage| likelihood(layer, stage.label())));
        Self { stages, relapse: likelihood(STAGE, "relapse"), writer }
    }

    pub fn of_message(sentences: &[Labelled]) -> Vec<Self> {
        sentences.iter().map(Self::of).filter(Self::counts).collect()
    }

    pub fn shows_relapse(&self) -> bool {
        self.relapse >= RELAPSE_LIKELIHOOD
    }

    /// Sentences that probably say nothing must not add up to a stage.
    pub fn counts(&self) -> bool {
        self.stages.iter().sum::<f32>() + self.relapse >= 0.5
            || self.writer.iter().any(|&likelihood| likelihood >= TELLING_HINT)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Belief {
    probabilities: [f32; 5],
    relapsed: bool,
    /// How much a classifier's sentence may move the belief. It falls as a visit goes on, and after the seeker's own word.
    trust_in_guesses: f32,
}

impl Default for Belief {
    fn default() -> Self {
        Self { probabilities: PRIOR, relapsed: false, trust_in_guesses: 1.0 }
    }
}

impl Belief {
    /// `None` until there is evidence.
    pub fn stage(&self) -> Option<Stage> {
        Stage::ALL.into_iter().find(|&stage| self.of(stage) >= KNOWN && self.of(stage) == self.confidence())
    }

    pub fn confidence(&self) -> f32 {
        self.probabilities.into_iter().fold(0.0, f32::max)
    }

    pub fn relapsed(&self) -> bool {
        self.relapsed
    }

    fn of(&self, stage: Stage) -> f32 {
        self.probabilities[stage as usize]
    }

    /// Weighs one message. A relapse outweighs the success that is so often told in the same breath.
    pub fn observe(&mut self, message: &[Evidence]) {
        if message.iter().any(Evidence::shows_relapse) {
            self.relapse();
            let looks_ahead = |evidence: &&Evidence| evidence.stages[Stage::Preparation as usize] >= 0.5;
            message.iter().filter(looks_ahead).for_each(|evidence| self.weigh(evidence));
            return;
        }
        message.iter().filter(|evidence| evidence.counts()).for_each(|evidence| self.weigh(evidence));
        self.relapsed &= self.stage() < Some(Stage::Action);
    }

    fn weigh(&mut self, evidence: &Evidence) {
        self.drift(OPENNESS * self.trust_in_guesses);
        let silent = (1.0 - evidence.stages.iter().sum::<f32>()).max(0.0);
        // The classifier's probabilities already include how common each label is, so divide that out.
        let commonness = |label: usize| SAYS.iter().zip(PRIOR).map(|(says, prior)| says[label] * prior).sum::<f32>();
        // That classifier learned from people introducing themselves, and is fooled by anything else.
        let writer_weight = if self.trust_in_guesses > LEAST_TRUST { WRITER_WEIGHT } else { 0.0 };
        let no_hint = (1.0 - evidence.writer.iter().sum::<f32>()).max(0.0);
        for ((probability, says), hint) in self.probabilities.iter_mut().zip(SAYS).zip(evidence.writer) {
            let fit: f32 = (0..5).map(|label| evidence.stages[label] * says[label] / commonness(label)).sum();
            *probability *= ((silent + fit).powf(SENTENCE_WEIGHT)
                * (no_hint + 5.0 * hint + LEAST_HINT).powf(writer_weight))
            .powf(self.trust_in_guesses);
        }
        let total: f32 = self.probabilities.iter().sum();
        self.probabilities = self.probabilities.map(|probability| probability / total);
        self.trust_in_guesses = (self.trust_in_guesses * TRUST_KEPT).max(LEAST_TRUST);
    }

    pub fn relapse(&mut self) {
        *self = Self { probabilities: AFTER_RELAPSE, relapsed: true, trust_in_guesses: 1.0 };
    }

    /// The seeker's own word on where they stand beats any guess.
    pub fn accept(&mut self, stage: Stage) {
        self.probabilities = Stage::ALL.map(|other| if other == stage { OWN_WORD } else { (1.0 - OWN_WORD) / 4.0 });
        self.relapsed &= stage < Stage::Action;
        self.trust_in_guesses = LEAST_TRUST;
    }

    /// People move on between visits, so old evidence counts for less.
    pub fn age(&mut self, away: SignedDuration) {
        let days = away.as_secs_f32().max(0.0) / 86_400.0;
        self.drift(1.0 - 0.5_f32.powf(days / DAYS_TO_HALVE_CERTAINTY));
        self.trust_in_guesses = 1.0;
    }

    fn drift(&mut self, share: f32) {
        for (probability, prior) in self.probabilities.iter_mut().zip(PRIOR) {
            *probability += share * (prior - *probability);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn says(stage: Stage, likelihood: f32) -> Evidence {
        let stages = Stage::ALL.map(|other| if other == stage { likelihood } else { 0.0 });
        Evidence { stages, relapse: 0.0, writer: stages.map(|share| share * 0.5) }
    }

    fn after(messages: &[Evidence]) -> Belief {
        let mut belief = Belief::default();
        messages.iter().for_each(|evidence| belief.observe(&[*evidence]));
        belief
    }

    #[test]
    fn small_talk_never_adds_up_to_a_stage() {
        assert_eq!(after(&[says(Stage::Action, 0.3); 100]).stage(), None);
    }

    #[test]
    fn one_obstacle_does_not_undo_action() {
        let action = says(Stage::Action, 0.9);
        assert_eq!(after(&[action, action, says(Stage::Contemplation, 0.9)]).stage(), Some(Stage::Action));
    }

    #[test]
    fn a_relapse_is_noticed_and_recovered_from() {
        let mut belief = after(&[says(Stage::Maintenance, 0.9); 5]);
        belief.observe(&[says(Stage::Action, 0.9), Evidence { relapse: 0.8, ..Evidence::default() }]);
        assert_eq!((belief.stage(), belief.relapsed()), (Some(Stage::Contemplation), true));
        belief.observe(&[says(Stage::Action, 0.9); 2]);
        assert_eq!((belief.stage(), belief.relapsed()), (Some(Stage::Action), false));
    }

    #[test]
    fn the_stage_lasts_a_week_away_but_not_a_year() {
        let mut belief = Belief::default();
        belief.accept(Stage::Preparation);
        belief.age(SignedDuration::from_hours(24 * 7));
        assert_eq!(belief.stage(), Some(Stage::Preparation));
        belief.age(SignedDuration::from_hours(24 * 365));
        assert_eq!(belief.stage(), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn steady_evidence_wins_over_any_past(past in prop::collection::vec((0..5usize, 0.0..1.0f32), 0..50), now in 0..5usize) {
            let mut messages: Vec<_> = past.iter().map(|&(stage, likelihood)| says(Stage::ALL[stage], likelihood)).collect();
            // Maintainers often talk as those in action do, so that step back takes the most evidence.
            messages.extend([says(Stage::ALL[now], 0.95); 40]);
            let belief = after(&messages);
            prop_assert_eq!(belief.stage(), Some(Stage::ALL[now]));
            prop_assert!((belief.probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-4);
        }
    }
}
