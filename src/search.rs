//! Stories, tips and answers in tantivy, ranked by BM25 and the encoder together.
//!
//! Queries are built from terms. A seeker's text is never parsed as query syntax.

use anyhow::Result;
use tantivy::collector::TopDocs;
use tantivy::query::{BooleanQuery, ConstScoreQuery, Occur, Query as TantivyQuery, TermQuery, TermSetQuery};
use tantivy::schema::{Field, IndexRecordOption, STRING, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Language, LowerCaser, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer};
use tantivy::{Index, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term};

use crate::coach::{Answer, Library, Query, Shelves, StoryFilter, Tip};
use crate::story::Story;
use crate::text::Plain;

const ANALYZER: &str = "english";
const WRITER_MEMORY_BYTES: usize = 15_000_000;
const MOST_QUERY_TERMS: usize = 64;
/// What the best BM25 score adds to a cosine. The encoder's cosines span only about a tenth.
const WORDS_WEIGHT: f32 = 0.03;
/// Below this cosine a stored question is about something else.
const SAME_QUESTION: f32 = 0.905;
/// Enough if the words alone point to the same answer.
const SIMILAR_QUESTION: f32 = 0.87;

pub struct Search {
    shelves: Shelves,
    stories: Catalogue,
    tips: Catalogue,
    /// One entry for each way of asking, with the index of its answer in `answer_of`.
    questions: Catalogue,
    answer_of: Vec<usize>,
}

impl Search {
    /// `meanings` gives the encoder's unit vector for each text.
    pub fn build(shelves: Shelves, meanings: impl Fn(&[&str]) -> Vec<Vec<f32>>) -> Result<Self> {
        let story_tags =
            |story: &Story| vec![story.stage.label().to_owned(), story.topic.clone(), setback_tag(story.setback)];
        let asks = || {
            shelves
                .answers
                .iter()
                .enumerate()
                .flat_map(|(index, answer)| answer.asks.iter().map(move |ask| (index, ask)))
        };
        Ok(Self {
            stories: Catalogue::build(shelves.stories.iter().map(|story| (&story.text, story_tags(story))), &meanings)?,
            tips: Catalogue::build(shelves.tips.iter().map(|tip| (&tip.text, Vec::new())), &meanings)?,
            questions: Catalogue::build(asks().map(|(_, ask)| (ask, Vec::new())), &meanings)?,
            answer_of: asks().map(|(index, _)| index).collect(),
            shelves,
        })
    }
}

fn setback_tag(setback: bool) -> String {
    format!("setback:{setback}")
}

impl Library for Search {
    fn story(&self, query: Query<'_>, filter: &StoryFilter<'_>) -> Option<&Story> {
        let mut required = vec![filter.stages.iter().map(|stage| stage.label().to_owned()).collect()];
        required.extend(filter.topic.map(|topic| vec![topic.to_owned()]));
        required.extend(filter.setback.map(|setback| vec![setback_tag(setback)]));
        let stories = &self.shelves.stories;
        self.stories.best(query, &required, |at| (filter.allows)(&stories[at])).map(|at| &stories[at])
    }

    fn tip(&self, query: Query<'_>, suits: &dyn Fn(&Tip) -> bool) -> Option<&Tip> {
        let tips = &self.shelves.tips;
        self.tips.best(query, &[], |at| suits(&tips[at])).map(|at| &tips[at])
    }

    fn answer(&self, message: &Plain, question: Query<'_>) -> Option<&Answer> {
        let answers = &self.shelves.answers;
        let by_likeness = || {
            let best = self.questions.best(question, &[], |_| true)?;
            let by_words = self.questions.best(Query { meaning: &[], ..question }, &[], |_| true)?;
            let bar = if self.answer_of[by_words] == self.answer_of[best] { SIMILAR_QUESTION } else { SAME_QUESTION };
            (self.questions.cosine(question, best) >= bar).then(|| &answers[self.answer_of[best]])
        };
        answers.iter().find(|answer| answer.cue.as_ref().is_some_and(|cue| cue.found_in(message))).or_else(by_likeness)
    }
}

/// An index in memory. It has one segment, so a document's id is its entry's position.
struct Catalogue {
    searcher: Searcher,
    analyzer: TextAnalyzer,
    text: Field,
    tags: Field,
    meanings: Vec<Vec<f32>>,
}

/// Every entry has this tag, so that one which shares no word with the query is still ranked.
const ENTRY: &str = "entry";

impl Catalogue {
    fn build<'a>(
        entries: impl Iterator<Item = (&'a String, Vec<String>)>,
        meanings: impl Fn(&[&str]) -> Vec<Vec<f32>>,
    ) -> Result<Self> {
        let mut schema = Schema::builder();
        let indexing =
            TextFieldIndexing::default().set_tokenizer(ANALYZER).set_index_option(IndexRecordOption::WithFreqs);
        let text = schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        let tags = schema.add_text_field("tags", STRING);
        let index = Index::create_in_ram(schema.build());
        let stop_words = StopWordFilter::new(Language::English).expect("tantivy lists English stop words");
        let analyzer = TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(stop_words)
            .filter(Stemmer::new(Language::English))
            .build();
        index.tokenizers().register(ANALYZER, analyzer.clone());

        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY_BYTES)?;
        let mut texts = Vec::new();
        for (words, its_tags) in entries {
            let mut document = TantivyDocument::new();
            document.add_text(text, words);
            its_tags.iter().map(String::as_str).chain([ENTRY]).for_each(|tag| document.add_text(tags, tag));
            writer.add_document(document)?;
            texts.push(words.as_str());
        }
        writer.commit()?;
        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        anyhow::ensure!(searcher.segment_readers().len() <= 1, "too many entries for one segment");
        Ok(Self { searcher, analyzer, text, tags, meanings: meanings(&texts) })
    }

    fn cosine(&self, query: Query<'_>, at: usize) -> f32 {
        query.meaning.iter().zip(&self.meanings[at]).map(|(a, b)| a * b).sum()
    }

    /// The best allowed entry that has a tag from each of the `required` sets.
    fn best(&self, query: Query<'_>, required: &[Vec<String>], allows: impl Fn(usize) -> bool) -> Option<usize> {
        let mut clauses: Vec<(Occur, Box<dyn TantivyQuery>)> = Vec::new();
        for any_of in required.iter().chain([&vec![ENTRY.to_owned()]]) {
            let tags = TermSetQuery::new(any_of.iter().map(|tag| Term::from_field_text(self.tags, tag)));
            clauses.push((Occur::Must, Box::new(ConstScoreQuery::new(Box::new(tags), 0.0))));
        }
        let mut words = std::collections::BTreeSet::new();
        self.analyzer.clone().token_stream(query.words).process(&mut |token| {
            if words.len() < MOST_QUERY_TERMS {
                words.insert(token.text.clone());
            }
        });
        for word in words {
            clauses.push((
                Occur::Should,
                Box::new(TermQuery::new(Term::from_field_text(self.text, &word), IndexRecordOption::WithFreqs)),
            ));
        }

        let everything = TopDocs::with_limit(self.meanings.len().max(1)).order_by_score();
        let hits = self
            .searcher
            .search(&BooleanQuery::new(clauses), &everything)
            .inspect_err(|error| tracing::error!("search failed: {error}"))
            .ok()?;
        let allowed: Vec<(f32, usize)> = hits
            .into_iter()
            .map(|(score, address)| (score, address.doc_id as usize))
            .filter(|&(_, at)| allows(at))
            .collect();
        let top_score = allowed.first()?.0.max(f32::MIN_POSITIVE);
        let blend = |&(score, at): &(f32, usize)| self.cosine(query, at) + WORDS_WEIGHT * score / top_score;
        allowed.iter().rev().max_by(|a, b| blend(a).total_cmp(&blend(b))).map(|&(_, at)| at)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::scheme::Stage;

    fn by_words_alone() -> Search {
        Search::build(Shelves::built_in().unwrap(), |texts| vec![Vec::new(); texts.len()]).unwrap()
    }

    #[test]
    fn stories_keep_to_the_filter_and_run_out_rather_than_repeat() {
        let (search, mut seen) = (by_words_alone(), BTreeSet::new());
        let stages = [Stage::Action, Stage::Maintenance];
        let hostile = Query { words: "AND (title:\" OR * NOT", meaning: &[] };
        while let Some(story) = search.story(
            hostile,
            &StoryFilter {
                stages: &stages,
                topic: Some("social"),
                setback: None,
                allows: &|story| !seen.contains(&story.id),
            },
        ) {
            assert!(stages.contains(&story.stage) && story.topic == "social");
            assert!(seen.insert(story.id.clone()));
        }
        assert_eq!(
            seen.len(),
            search
                .shelves
                .stories
                .iter()
                .filter(|story| stages.contains(&story.stage) && story.topic == "social")
                .count()
        );
    }

    #[test]
    fn the_seekers_words_choose_among_stories() {
        let search = by_words_alone();
        let filter = StoryFilter { stages: &Stage::ALL, topic: None, setback: None, allows: &|_| true };
        assert!(search.story(Query { words: "Knees!", meaning: &[] }, &filter).unwrap().text.contains("knee"));
    }
}
