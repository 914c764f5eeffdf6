//! People's labels on a message: changing them, comparing them, and finding the ones that stand.

mod change;
mod words;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use change::Change;
use itertools::Itertools;
use serde::Serialize;
use words::Words;
pub use words::keep_last_labels;

use crate::annotation::{Annotation, Maker, leading, share_out};
use crate::chat::Message;
use crate::scheme::NONE;
use crate::text::{Span, sentences};

/// What everyone made of one sentence in one layer. Spans count from the message's start.
pub struct Views<'a> {
    pub message: &'a Message,
    pub sentence: Span,
    pub model: Vec<Annotation>,
    pub people: BTreeMap<&'a str, Vec<Annotation>>,
    pub settlement: Vec<Annotation>,
    pub differences: Vec<Difference<'a>>,
}

/// Words to which the people who labelled their sentence did not all give the same label.
#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Difference<'a> {
    #[serde(flatten)]
    pub words: Span,
    /// By coder. Whoever gave these words no label is absent.
    pub labels: BTreeMap<&'a str, String>,
    #[serde(skip)]
    is_settled: bool,
}

impl<'a> Views<'a> {
    pub fn of(message: &'a Message, layer: &'a str) -> impl Iterator<Item = Self> {
        Self::over(message, layer, sentences(&message.text))
    }

    /// With each of the message's rows in place of a sentence. A row is in dispute while any of its sentences is.
    pub fn of_rows(message: &'a Message, layer: &'a str) -> impl Iterator<Item = Self> {
        Self::over(message, layer, message.rows.iter().map(|row| row.span).collect())
    }

    fn over(message: &'a Message, layer: &'a str, units: Vec<Span>) -> impl Iterator<Item = Self> {
        let shares = share_out(message.annotations.iter().filter(|annotation| annotation.layer == layer), &units);
        let text = LazyLock::new(|| (sentences(&message.text), Words::of(&message.text)));
        units.into_iter().zip(shares).map(move |(unit, touching)| {
            let mut views = Self::within(message, unit, &touching);
            if views.people.len() > 1 {
                let (sentences, words) = &*text;
                let parts =
                    sentences[unit.touches(sentences)].iter().filter_map(|part| part.overlap(unit)).collect_vec();
                let by_part = parts.iter().zip(share_out(touching, &parts));
                views.differences = by_part
                    .flat_map(|(&part, touching)| Self::within(message, part, &touching).compare(words))
                    .collect();
            }
            views
        })
    }

    fn within(message: &'a Message, sentence: Span, touching: &[&'a Annotation]) -> Self {
        let (mut model, mut people, mut settlement) = (Vec::<Annotation>::new(), BTreeMap::new(), Vec::new());
        for annotation in touching {
            let Some(part) = annotation.cut_to(sentence) else { continue };
            match annotation.maker() {
                Maker::Person => people.entry(annotation.annotator()).or_insert_with(Vec::new).push(part),
                Maker::Settlement => settlement.push(part),
                Maker::Model => {
                    if model.last().is_some_and(|earlier| earlier.by != part.by) {
                        model.clear();
                    }
                    model.push(part);
                }
            }
        }
        Self { message, sentence, model, people, settlement, differences: Vec::new() }
    }

    /// To call words `none` is to give them no label.
    fn compare(self, words: &Words) -> Vec<Difference<'a>> {
        let mut given: BTreeMap<Span, BTreeMap<&str, String>> = BTreeMap::new();
        for (&coder, spans) in &self.people {
            for found in spans.iter().filter(|found| found.is_labelled()) {
                given.entry(words.within(found.span())).or_default().insert(coder, found.label.clone());
            }
        }
        given.retain(|_, labels| labels.len() < self.people.len() || !labels.values().all_equal());
        let is_settled = !self.settlement.is_empty();
        given.into_iter().map(|(words, labels)| Difference { words, labels, is_settled }).collect()
    }

    pub fn is_disputed(&self) -> bool {
        self.differences.iter().any(|difference| !difference.is_settled)
    }

    /// A settlement, or else the spans of the first of the people who labelled it. None while it is in dispute.
    pub fn settled(&self) -> &[Annotation] {
        match self.people.values().next() {
            _ if self.is_disputed() => &[],
            Some(agreed) if self.settlement.is_empty() => agreed,
            _ => &self.settlement,
        }
    }

    /// The model's label, if no person has given one.
    pub fn unchecked(&self) -> Option<&Annotation> {
        leading(&self.model).filter(|_| self.people.is_empty() && self.settlement.is_empty())
    }
}

pub fn label(spans: &[Annotation]) -> &str {
    leading(spans).map_or(NONE, |span| &span.label)
}

fn coded_layers(message: &Message) -> impl Iterator<Item = &str> {
    message.annotations.iter().filter(|found| !found.is_by_model()).map(|found| found.layer.as_str()).unique()
}

pub fn settled(message: &Message) -> Vec<Annotation> {
    coded_layers(message)
        .flat_map(|layer| Views::of(message, layer))
        .flat_map(|views| views.settled().to_vec())
        .collect()
}

/// For each of the message's rows, the layers in which it is in dispute.
pub fn disputes_by_row(message: &Message) -> Vec<Vec<&str>> {
    let mut disputes = vec![Vec::new(); message.rows.len()];
    for layer in coded_layers(message) {
        for (views, layers) in Views::of_rows(message, layer).zip(&mut disputes) {
            layers.extend(views.is_disputed().then_some(layer));
        }
    }
    disputes
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "I want to swim, but the pool is “far” 👍. Bye.";

    fn marked(label: &str, words: &str, by: &str) -> Annotation {
        let start = TEXT.find(words).unwrap();
        let span = Span::from_bytes(TEXT, start..start + words.len());
        Annotation { by: Some(by.into()), ..Annotation::new("act", label, span) }
    }

    fn message(annotations: &[Annotation]) -> Message {
        let mut message = Message { text: TEXT.into(), ..Message::default() };
        Change::Add { annotations: annotations.to_vec() }.apply(&mut message);
        message.cut_into_rows(0);
        message
    }

    fn first(message: &Message) -> Views<'_> {
        Views::of_rows(message, "act").next().unwrap()
    }

    #[test]
    fn any_span_can_be_disputed_but_not_its_punctuation() {
        let longest = ["ana", "ben"].map(|by| marked("goal", "I want to swim", by));
        for (label, words, is_disputed) in [
            ("barrier", " “far” ", false),
            ("disclose", "far", true),
            ("barrier", "is “far", true),
            ("barrier", "far” 👍", true),
            ("none", "far", true),
        ] {
            let shorter = [marked("barrier", "far", "ana"), marked(label, words, "ben")];
            let message = message(&[longest.clone(), shorter].concat());
            let views = first(&message);
            let expected = (is_disputed, if is_disputed { NONE } else { "goal" });
            assert_eq!((views.is_disputed(), super::label(views.settled())), expected, "{label} on {words}");
        }
    }

    #[test]
    fn a_row_is_disputed_until_each_of_its_sentences_is_settled_and_again_once_one_is_reopened() {
        let mut message = message(&[marked("goal", TEXT, "ana"), marked("closing", TEXT, "ben")]);
        let (sentences, settlement) = (sentences(TEXT), marked("goal", TEXT, "settled:olu"));
        for (at, settles, is_disputed) in [(0, true, true), (1, true, false), (0, false, true)] {
            let annotations = settlement.cut_to(sentences[at]).filter(|_| settles).into_iter().collect();
            Change::Settle { layer: "act".into(), sentence: sentences[at], annotations }.apply(&mut message);
            assert_eq!(first(&message).is_disputed(), is_disputed);
        }
        assert_eq!(settled(&message), [marked("goal", "Bye.", "settled:olu")]);
    }

    #[test]
    fn a_models_label_is_not_peoples() {
        assert!(first(&message(&[marked("goal", "swim", "model:1")])).settled().is_empty());
    }

    #[test]
    fn a_persons_later_label_for_the_same_words_replaces_only_their_own() {
        let given = [("goal", "swim", "ana"), ("goal", "swim", "ben"), ("barrier", " swim,", "ana")];
        let given = given.map(|(label, words, by)| marked(label, words, by));
        assert_eq!(message(&given).annotations, given[1..]);
    }
}
