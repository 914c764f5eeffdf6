//! Checking and tagging a story that the project did not write.

use std::sync::LazyLock;

use super::reader::{Context, Reader, Reading};
use crate::chat::SEEKER;
use crate::nlu::Distribution;
use crate::safety::unfit_to_show;
use crate::scheme::{self, NONE, PROCESS, Stage, TOPIC};
use crate::seeker::{Belief, Evidence};
use crate::story::{Encoded, Origin, Story, Untagged};
use crate::text::{Pattern, Plain};

const WORDS: std::ops::RangeInclusive<usize> = 8..=300;

impl Reader {
    /// The story with every tag, or the reason why it may not be shown.
    pub fn screen_and_tag(&self, untagged: Untagged, source: Option<String>) -> Result<Encoded, String> {
        let words = untagged.text.split_whitespace().count();
        if !WORDS.contains(&words) {
            return Err(format!("it has {words} words, and a story needs {} to {}", WORDS.start(), WORDS.end()));
        }
        unfit_to_show(&untagged.text).map_or(Ok(()), Err)?;
        let reading = self.read(SEEKER, &untagged.text, &Context::default());
        if let Some(concern) = reading.findings.signs.keys().next() {
            return Err(format!("the guard finds a sign of the concern \"{}\"", concern.label()));
        }
        if reading.findings.self_abuse {
            return Err("it holds self-abuse".to_owned());
        }
        let mut encoded = self.tag(untagged, &reading, Origin::Imported);
        encoded.story.source = source;
        Ok(encoded)
    }

    pub(super) fn tag(&self, untagged: Untagged, reading: &Reading, origin: Origin) -> Encoded {
        let mut belief = Belief::default();
        let mut has_setback = false;
        for evidence in reading.sentences.iter().map(Evidence::of) {
            has_setback |= evidence.shows_relapse();
            belief.observe(&[evidence]);
        }
        let likeliest = |layer: &str| {
            let mean = Distribution::mean(
                reading.sentences.iter().filter_map(|sentence| Some(&sentence.leading(layer)?.distribution)),
            );
            let labels = scheme::layer(layer).into_iter().flat_map(scheme::Layer::label_names);
            let real = labels.filter(|label| !["not_applicable", "substance_use"].contains(label));
            let likelihood = |label: &str| mean.as_ref().map_or(0.0, |mean| mean.of(label));
            real.max_by(|a, b| likelihood(a).total_cmp(&likelihood(b))).unwrap_or(NONE).to_owned()
        };
        let story = Story {
            id: untagged.id(),
            // An account of something done is most often in the past tense, which shows no present stage.
            stage: untagged
                .stage
                .or(belief.stage().filter(|&stage| stage >= Stage::Action || !tells_of_deeds(&untagged.text)))
                .unwrap_or(Stage::Action),
            process: untagged.process.unwrap_or_else(|| likeliest(PROCESS)),
            topic: untagged.topic.unwrap_or_else(|| likeliest(TOPIC)),
            setback: untagged.setback.unwrap_or(has_setback),
            origin,
            source: None,
            text: untagged.text,
        };
        let meaning = self.plain.gist(&story.text).into_iter().map(|value| (value * 1e4).round() / 1e4).collect();
        Encoded { story, meaning }
    }
}

fn tells_of_deeds(text: &str) -> bool {
    static DEED: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::literal(
            r"(i|ive|i have) (finally |actually )?(achieved|managed|reached|completed|succeeded|accomplished|did (it|this))",
        )
    });
    DEED.found_in(&Plain::new(text))
}
