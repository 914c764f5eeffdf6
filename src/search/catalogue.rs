//! Texts in an index in memory. Queries are built from terms, so a seeker's text is never parsed as query syntax.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use tantivy::query::{BooleanQuery, EnableScoring, Query as _};
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::tokenizer::{Language, LowerCaser, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer};
use tantivy::{Index, ReloadPolicy, Searcher, TantivyDocument, Term};

use super::Query;
use crate::encoder::Meaning;

const ANALYZER: &str = "english";
const WRITER_MEMORY_BYTES: usize = 100_000_000;
const MOST_QUERY_TERMS: usize = 64;
/// The ranker learned from, and so chooses among, only this many of the nearest.
const MOST_CANDIDATES: usize = 16;
/// What a likely subject and the best BM25 score add to a cosine, in choosing those. Cosines span only about a tenth.
const NEARNESS: f32 = 0.03;
/// A lower BM25 score comes from common words alone.
const NOTABLE_SCORE: f32 = 5.0;

pub struct Entry {
    /// All that it is found by, for BM25.
    pub words: String,
    pub meaning: Meaning,
    /// The meanings of short texts that put it as a seeker would.
    pub keys: Vec<Meaning>,
    /// The main one first.
    pub subjects: Vec<String>,
}

/// An entry's position, and what says whether it fits a query.
pub struct Candidate {
    pub at: usize,
    pub features: Vec<f32>,
}

/// It has one segment, so a document's id is its entry's position.
pub struct Catalogue {
    searcher: Searcher,
    analyzer: TextAnalyzer,
    text: Field,
    entries: Vec<Entry>,
}

impl Catalogue {
    pub fn build(entries: Vec<Entry>) -> Result<Self> {
        let mut schema = Schema::builder();
        let indexing =
            TextFieldIndexing::default().set_tokenizer(ANALYZER).set_index_option(IndexRecordOption::WithFreqs);
        let text = schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        let index = Index::create_in_ram(schema.build());
        let stop_words = StopWordFilter::new(Language::English).expect("tantivy lists English stop words");
        let analyzer = TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(stop_words)
            .filter(Stemmer::new(Language::English))
            .build();
        index.tokenizers().register(ANALYZER, analyzer.clone());

        let mut writer = index.writer_with_num_threads(1, WRITER_MEMORY_BYTES)?;
        for entry in &entries {
            let mut document = TantivyDocument::new();
            document.add_text(text, &entry.words);
            writer.add_document(document)?;
        }
        writer.commit()?;
        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        anyhow::ensure!(searcher.segment_readers().len() <= 1, "too many stories for one index");
        Ok(Self { searcher, analyzer, text, entries })
    }

    /// Every position, the nearest in meaning first.
    pub fn by_meaning(&self, query: Query<'_>) -> impl Iterator<Item = usize> {
        let scored = self.entries.iter().map(|entry| entry.meaning.cosine(query.meaning)).zip(self.bm25(query.words));
        let scored = scored.map(|(cosine, words)| cosine + NEARNESS * words / (words + NOTABLE_SCORE)).enumerate();
        scored.sorted_by(|a, b| b.1.total_cmp(&a.1)).map(|(at, _)| at)
    }

    pub fn candidates(&self, query: Query<'_>, allows: impl Fn(usize) -> bool) -> Vec<Candidate> {
        let by_words = self.bm25(query.words);
        let by_keys = self.entries.iter().map(|entry| {
            let cosines = entry.keys.iter().map(|key| key.cosine(query.meaning));
            cosines.reduce(f32::max).unwrap_or_else(|| entry.meaning.cosine(query.meaning))
        });
        let by_keys = by_keys.collect_vec();
        let [top_words, top_key] =
            [&by_words, &by_keys].map(|scores| scores.iter().copied().fold(f32::MIN_POSITIVE, f32::max));
        let of_subject = |at: usize, place: usize| {
            let subject = self.entries[at].subjects.get(place);
            query.about.iter().find(|guess| Some(&guess.subject) == subject).map_or(0.0, |guess| guess.likelihood)
        };
        let nearness = |at: usize| by_keys[at] + NEARNESS * (by_words[at] / top_words + of_subject(at, 0));
        let allowed = (0..self.entries.len()).filter(|&at| allows(at));
        let nearest = allowed.k_largest_by(MOST_CANDIDATES, |&a, &b| nearness(a).total_cmp(&nearness(b)));
        let candidate = |at: usize| Candidate {
            at,
            features: vec![
                by_keys[at],
                by_keys[at] - top_key,
                self.entries[at].meaning.cosine(query.meaning),
                by_words[at] / top_words,
                by_words[at].ln_1p(),
                (query.words.len() as f32).ln_1p(),
                of_subject(at, 0),
                of_subject(at, 1),
                query.about.first().map_or(0.0, |guess| guess.likelihood),
            ],
        };
        nearest.map(candidate).collect()
    }

    /// Every entry's score, by position.
    fn bm25(&self, text: &str) -> Vec<f32> {
        let scores = self.try_bm25(text).inspect_err(|error| tracing::error!("search failed: {error}"));
        scores.unwrap_or_else(|_| vec![0.0; self.entries.len()])
    }

    fn try_bm25(&self, text: &str) -> tantivy::Result<Vec<f32>> {
        let mut words = BTreeSet::new();
        self.analyzer.clone().token_stream(text).process(&mut |token| {
            if words.len() < MOST_QUERY_TERMS {
                words.insert(token.text.clone());
            }
        });
        let query = BooleanQuery::new_multiterms_query(
            words.iter().map(|word| Term::from_field_text(self.text, word)).collect(),
        );
        let weight = query.weight(EnableScoring::enabled_from_searcher(&self.searcher))?;
        let mut scores = vec![0.0; self.entries.len()];
        for segment in self.searcher.segment_readers() {
            weight.for_each(segment, &mut |document, score| scores[document as usize] = score)?;
        }
        Ok(scores)
    }
}
