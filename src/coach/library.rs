//! The stories, tips and answers that the coach draws on, and how it asks for one.

use anyhow::{Context, Result};
use rust_embed::Embed;
use serde::Deserialize;

use super::{Guess, Move};
use crate::scheme::Stage;
use crate::story::Story;

/// Each search gives its best entries first.
pub trait Library {
    fn stories(&self, search: Search<'_>, allows: &dyn Fn(&Story) -> bool) -> Vec<Found<'_, FindableStory>>;
    fn story(&self, id: &str) -> Option<&FindableStory>;
    fn tips(&self, words: &str) -> Vec<&Tip>;
    fn answers(&self, question: Search<'_>) -> Vec<Found<'_, Answer>>;
    fn answer(&self, id: &str) -> Option<&Answer>;
}

#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    pub words: &'a str,
    pub about: &'a [Guess],
}

pub struct Found<'a, T> {
    pub entry: &'a T,
    /// How likely a judge would be to say that it fits.
    pub likelihood: f32,
    /// Whether that is enough to give it without asking.
    pub fits: bool,
}

/// A story with what it is found by. Only the illustrations have more than their text.
#[derive(Clone, Debug, Deserialize)]
pub struct FindableStory {
    #[serde(flatten)]
    pub story: Story,
    /// Follows "a story about".
    pub about: Option<String>,
    /// The narrator's position, as a seeker in it would put it.
    pub situation: Option<String>,
    #[serde(default)]
    pub subjects: Vec<String>,
}

impl From<Story> for FindableStory {
    fn from(story: Story) -> Self {
        Self { story, about: None, situation: None, subjects: Vec::new() }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tip {
    pub id: String,
    pub subjects: Vec<String>,
    pub stages: Vec<Stage>,
    pub process: String,
    /// What a seeker must have or be able to do.
    pub needs: Vec<String>,
    pub text: String,
    pub step: Option<String>,
    #[serde(default)]
    pub refers: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub id: String,
    #[serde(default)]
    pub subjects: Vec<String>,
    /// As it is offered in a quick reply.
    pub question: String,
    pub asks: Vec<String>,
    pub text: String,
    #[serde(rename = "move")]
    pub makes: Move,
    pub needs: Vec<String>,
}

impl FindableStory {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.situation.iter().chain(&self.about).map(String::as_str)
    }
}

impl Answer {
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.asks.iter().chain([&self.question]).map(String::as_str)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WrittenLibrary {
    #[serde(rename = "story")]
    pub stories: Vec<FindableStory>,
    #[serde(rename = "tip")]
    pub tips: Vec<Tip>,
    #[serde(rename = "answer")]
    pub answers: Vec<Answer>,
}

#[derive(Embed)]
#[folder = "corpus"]
#[include = "stories/*.toml"]
#[include = "coach/tips.toml"]
#[include = "coach/answers.toml"]
struct Files;

impl WrittenLibrary {
    /// Every text that is searched by its meaning.
    pub fn searched_texts(&self) -> Vec<&str> {
        let stories = self.stories.iter().flat_map(|findable| findable.keys().chain([findable.story.text.as_str()]));
        let answers = self.answers.iter().flat_map(|answer| answer.keys().chain([answer.text.as_str()]));
        stories.chain(answers).chain(self.tips.iter().map(|tip| tip.text.as_str())).collect()
    }

    pub fn built_in() -> Result<Self> {
        let mut all = Self::default();
        for name in Files::iter() {
            let file = Files::get(&name).expect("a listed file is embedded");
            let more: Self = toml::from_slice(&file.data).with_context(|| format!("corpus/{name}"))?;
            all.stories.extend(more.stories);
            all.tips.extend(more.tips);
            all.answers.extend(more.answers);
        }
        for FindableStory { story, .. } in &mut all.stories {
            story.text = story.text.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        Ok(all)
    }

    /// Everything here that a seeker may be shown.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let stories = self.stories.iter().flat_map(|findable| findable.about.iter().chain([&findable.story.text]));
        stories
            .chain(self.tips.iter().flat_map(|tip| tip.step.iter().chain([&tip.text])))
            .chain(self.answers.iter().flat_map(|answer| [&answer.question, &answer.text]))
            .map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::scheme;

    #[test]
    fn the_stories_are_distinct_well_tagged_and_cover_every_stage_and_topic() {
        let findable = WrittenLibrary::built_in().unwrap().stories;
        assert!(findable.iter().all(|findable| findable.keys().count() == 2));
        let stories: Vec<Story> = findable.into_iter().map(|findable| findable.story).collect();
        assert!(stories.len() >= 600);
        assert_eq!(stories.iter().map(|story| &story.id).collect::<BTreeSet<_>>().len(), stories.len());
        assert_eq!(stories.iter().map(|story| &story.text).collect::<BTreeSet<_>>().len(), stories.len());
        for story in &stories {
            assert!((50..=110).contains(&story.text.split_whitespace().count()), "{}", story.id);
            assert!(
                scheme::layer(scheme::PROCESS).unwrap().label_names().any(|label| label == story.process),
                "{}",
                story.id
            );
            assert_ne!(story.process, "substance_use");
        }
        for topic in scheme::layer(scheme::TOPIC).unwrap().label_names().filter(|topic| *topic != "not_applicable") {
            for stage in Stage::ALL {
                assert!(stories.iter().any(|story| story.topic == *topic && story.stage == stage), "{topic} {stage:?}");
            }
        }
    }
}
