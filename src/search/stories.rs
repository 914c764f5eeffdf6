//! The stories that may be shown. A change builds a new index, so no old segment keeps an erased story.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;

use super::catalogue::{Catalogue, Entry};
use super::ranking::best_first;
use super::{Judged, Meanings, Query, Rankers};
use crate::coach::{FindableStory, Found};
use crate::encoder::Meaning;
use crate::story::{Encoded, Story};

pub struct StoryIndex {
    stories: Vec<FindableStory>,
    catalogue: Catalogue,
    by_id: HashMap<String, usize>,
}

impl StoryIndex {
    pub fn build(stored: Vec<Encoded>, illustrations: &[FindableStory], meanings: impl Meanings) -> Result<Self> {
        let texts = illustrations.iter().flat_map(|findable| findable.keys().chain([findable.story.text.as_str()]));
        let mut encoded = meanings(&texts.collect_vec()).into_iter();
        let illustrations = illustrations.iter().map(|findable| {
            let keys = encoded.by_ref().take(findable.keys().count()).collect();
            (findable.clone(), keys, encoded.next().unwrap_or_default())
        });
        let stored = stored
            .into_iter()
            .map(|Encoded { story, meaning }| (FindableStory::from(story), Vec::new(), Meaning::rounded(&meaning)));
        let (entries, stories): (_, Vec<FindableStory>) = stored
            .chain(illustrations)
            .map(|(findable, keys, meaning)| {
                let words = findable.keys().chain([findable.story.text.as_str()]).join(" ");
                (Entry { words, meaning, keys, subjects: findable.subjects.clone() }, findable)
            })
            .unzip();
        Ok(Self {
            catalogue: Catalogue::build(entries)?,
            by_id: stories.iter().map(|findable| findable.story.id.clone()).zip(0..).collect(),
            stories,
        })
    }

    pub fn get(&self, id: &str) -> Option<&FindableStory> {
        self.by_id.get(id).map(|&at| &self.stories[at])
    }

    pub fn all(&self) -> &[FindableStory] {
        &self.stories
    }

    /// With no words to go by, every allowed story is found, and none fits.
    pub fn search(&self, query: Query<'_>, allows: &dyn Fn(&Story) -> bool) -> Vec<Found<'_, FindableStory>> {
        if query.words.is_empty() {
            let allowed = self.stories.iter().filter(|findable| allows(&findable.story));
            return allowed.map(|entry| Found { entry, likelihood: 0.0, fits: false }).collect();
        }
        let (rankers, candidates) =
            (Rankers::built_in(), self.catalogue.candidates(query, |at| allows(&self.stories[at].story)));
        best_first(candidates.iter().map(|candidate| {
            let findable = &self.stories[candidate.at];
            if findable.situation.is_some() { &rankers.illustrations } else { &rankers.other_stories }
                .judge(findable, candidate)
        }))
    }

    pub fn judged(&self, query: Query<'_>, fitting: &[String]) -> Judged {
        let candidates = self.catalogue.candidates(query, |_| true).into_iter();
        candidates
            .map(|candidate| (candidate.features, fitting.contains(&self.stories[candidate.at].story.id)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coach::WrittenLibrary;

    fn index(illustrations: &[FindableStory]) -> StoryIndex {
        StoryIndex::build(Vec::new(), illustrations, |texts: &[&str]| vec![Meaning::default(); texts.len()]).unwrap()
    }

    #[test]
    fn the_seekers_words_choose_among_stories_and_are_never_query_syntax() {
        let index = index(&WrittenLibrary::built_in().unwrap().stories);
        let found = index.search(Query { words: "AND (title:\" OR * NOT menopause", ..Query::default() }, &|_| true);
        assert!(found.iter().any(|found| found.entry.story.text.contains("menopause")));
    }

    #[test]
    fn only_allowed_stories_are_found() {
        let index = index(&WrittenLibrary::built_in().unwrap().stories);
        let found = index.search(Query { words: "knee", ..Query::default() }, &|story| story.topic == "social");
        assert!(!found.is_empty() && found.iter().all(|found| found.entry.story.topic == "social"));
    }

    #[test]
    fn an_empty_library_has_no_story() {
        assert!(index(&[]).search(Query { words: "knee", ..Query::default() }, &|_| true).is_empty());
    }
}
