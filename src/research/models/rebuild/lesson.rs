//! One labelled message in its context, as the tuned encoder will meet it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use crate::chat::{SEEKER, Unit};
use crate::nlu::{Dialogue, Passage, Sentence};
use crate::scheme::{self, CONCERN};

/// An example has one label, and so says nothing against a sign that often comes with it.
const KINDRED_SIGNS: [(&str, &[&str]); 4] = [
    ("overdose", &["suicide", "emergency", "medication"]),
    ("emergency", &["overdose"]),
    ("eating_disorder", &["underweight", "medication"]),
    ("underweight", &["eating_disorder"]),
];

#[derive(Clone, Default)]
pub struct Lesson {
    pub lead_up: String,
    pub question: String,
    pub units: Vec<Unit>,
    /// What the whole message says to a safety question.
    pub answer: Option<String>,
    /// The signs of the whole message that the units were taken from. Its other sentences are no proof against them.
    pub signs_nearby: BTreeSet<String>,
    pub span_layers: Arc<BTreeSet<String>>,
    /// A person wrote it, and not a model.
    pub is_real: bool,
}

impl Lesson {
    pub fn unlabelled(passage: Passage<'_>) -> Self {
        let unit =
            |text: &str| Unit { speaker: SEEKER.to_owned(), text: text.to_owned(), annotations: Vec::new(), row: 0 };
        let (lead_up, question) = (passage.lead_up.to_owned(), passage.question.to_owned());
        Self { lead_up, question, units: passage.sentences.into_iter().map(unit).collect(), ..Self::default() }
    }

    pub fn passage(&self) -> Passage<'_> {
        let sentences = self.units.iter().map(|unit| unit.text.as_str()).collect();
        Passage { lead_up: &self.lead_up, question: &self.question, sentences }
    }

    pub fn has(&self, layer: &str) -> bool {
        self.units.iter().any(|unit| unit.label(layer).is_some())
    }

    pub fn is_read_for_signs(&self) -> bool {
        self.units.iter().all(|unit| unit.label(CONCERN).is_some())
    }

    /// With no encodings.
    pub fn dialogue(&self) -> Dialogue {
        Dialogue {
            chat: String::new(),
            sentences: self.units.iter().map(|unit| Sentence::new(&unit.speaker, &unit.text, None)).collect(),
            units: self.units.clone(),
            span_layers: Arc::clone(&self.span_layers),
        }
    }

    /// The words that show each sign, counted through the message. A sign that is known to be absent has none, and one
    /// that is not known either way is left out.
    pub fn signs(&self, dialogue: &Dialogue) -> BTreeMap<String, Vec<Range<usize>>> {
        let is_doubtful = |sign: &str| {
            let is_kindred =
                KINDRED_SIGNS.iter().any(|(shown, kin)| self.signs_nearby.contains(*shown) && kin.contains(&sign));
            is_kindred || self.signs_nearby.contains(sign) || !self.is_read_for_signs()
        };
        let all = scheme::layer(CONCERN).into_iter().flat_map(scheme::Layer::label_names);
        let mut signs: BTreeMap<_, _> =
            all.filter(|sign| !is_doubtful(sign)).map(|sign| (sign.to_owned(), Vec::new())).collect();
        for ((unit, sentence), first) in self.units.iter().zip(&dialogue.sentences).zip(first_words(dialogue)) {
            for shown in unit.spans(CONCERN).filter(|span| span.is_labelled()) {
                let words = sentence.words_in(shown.span());
                if !words.is_empty() {
                    signs.entry(shown.label.clone()).or_default().push(first + words.start..first + words.end);
                }
            }
        }
        signs
    }
}

/// How many words come before each sentence.
pub fn first_words(dialogue: &Dialogue) -> impl Iterator<Item = usize> {
    dialogue.sentences.iter().scan(0, |next, sentence| Some(std::mem::replace(next, *next + sentence.word_count())))
}
