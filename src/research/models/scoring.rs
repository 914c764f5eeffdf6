//! Comparing one layer's predictions with its annotations.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::LlmCoder;
use crate::annotation::{Annotation, leading};
use crate::metrics::{self, Calibration, Confusion, Intervals, LabelScore, SpanCounts};
use crate::nlu::{Dialogue, LayerModel, Outlook, Segmenting};
use crate::scheme::{Layer, NONE};
use crate::text::Span;

const UNANSWERED: &str = "(unanswered)";

/// What a model made of one annotated unit.
pub struct Outcome<'a> {
    /// Which train-and-test split this is from.
    pub split: usize,
    dialogue: &'a Dialogue,
    /// Of the dialogue among those tested. Two files may use one chat name for different people.
    place: usize,
    unit: usize,
    given: String,
    predicted: Vec<Annotation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Segments {
    Whole,
    Given,
    Automatic,
}

pub fn predict<'a>(
    model: &LayerModel,
    dialogues: &[&'a Dialogue],
    outlook: Outlook,
    segments: Segments,
    split: usize,
) -> Vec<Outcome<'a>> {
    let layer = &model.layer;
    let mut outcomes = Vec::new();
    for (place, &dialogue) in dialogues.iter().enumerate().filter(|(_, dialogue)| dialogue.has(layer)) {
        let given_spans: Vec<Vec<Span>> = (0..dialogue.units.len())
            .map(|at| dialogue.labelled_spans(at, layer).iter().map(|(span, _)| span.span()).collect())
            .collect();
        let segmenting = match segments {
            Segments::Whole => Segmenting::Whole,
            Segments::Given => Segmenting::Given(&given_spans),
            Segments::Automatic => Segmenting::Automatic,
        };
        let found = model.label(&dialogue.sentences.iter().collect::<Vec<_>>(), outlook, segmenting).into_iter();
        outcomes.extend(found.enumerate().filter_map(|(unit, found)| {
            let given = as_spelled(dialogue.units[unit].label(layer)?, model.labels.iter().map(String::as_str));
            let predicted = found.iter().map(|segment| segment.annotation(layer)).collect();
            Some(Outcome { split, dialogue, place, unit, given, predicted })
        }));
    }
    outcomes
}

pub fn predict_by_llm<'a>(coder: &LlmCoder, layer: &Layer, dialogues: &[&'a Dialogue]) -> Result<Vec<Outcome<'a>>> {
    let found = coder.label(layer, &dialogues.iter().map(|dialogue| &dialogue.units[..]).collect::<Vec<_>>())?;
    let units = dialogues
        .iter()
        .enumerate()
        .flat_map(|(place, &dialogue)| (0..dialogue.units.len()).map(move |unit| (place, dialogue, unit)));
    let outcomes = units.zip(found).filter_map(|((place, dialogue, unit), found)| {
        let given = as_spelled(dialogue.units[unit].label(&layer.name)?, layer.label_names().chain([NONE]));
        // To leave these out would flatter a model that answers only the easy ones.
        let missing = || Annotation::new(&layer.name, UNANSWERED, Span::whole(&dialogue.units[unit].text));
        Some(Outcome { split: 0, dialogue, place, unit, given, predicted: vec![found.unwrap_or_else(missing)] })
    });
    Ok(outcomes.collect())
}

/// The test file may spell a researcher's label in another case than the training file or the codebook did.
fn as_spelled<'a>(given: &'a str, mut labels: impl Iterator<Item = &'a str>) -> String {
    labels.find(|label| label.to_lowercase() == given.to_lowercase()).unwrap_or(given).to_owned()
}

impl Outcome<'_> {
    fn label(&self) -> &str {
        leading(&self.predicted).map_or(NONE, |found| &found.label)
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Headline {
    pub accuracy: Option<f64>,
    pub kappa: Option<f64>,
    pub macro_f1: Option<f64>,
    /// Between each speaker's information-giving ratio by the model and by the annotations, over annotated rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ratio_correlation: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SpanScores {
    pub span_f1: Option<f64>,
    /// κ with each word as a unit.
    pub word_kappa: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LayerScores {
    pub n: usize,
    pub chats: usize,
    pub majority_baseline: Option<f64>,
    #[serde(flatten)]
    pub headline: Headline,
    pub intervals: Intervals,
    pub calibration: Calibration,
    /// In the order of the confusion matrix's rows and columns.
    pub labels: BTreeMap<String, LabelScore>,
    pub confusion: Confusion,
    #[serde(flatten)]
    pub spans: Option<SpanScores>,
}

pub fn headline(outcomes: &[Outcome<'_>]) -> Headline {
    let confusion = Confusion::of_labels(outcomes.iter().map(|outcome| (outcome.given.as_str(), outcome.label())));
    let mut speakers: BTreeMap<_, Vec<&Outcome<'_>>> = BTreeMap::new();
    for outcome in outcomes {
        speakers
            .entry((outcome.split, outcome.place, &outcome.dialogue.sentences[outcome.unit].speaker))
            .or_default()
            .push(outcome);
    }
    let ratios = speakers.values().filter_map(|said| {
        let given = metrics::information_giving_ratio(said.iter().map(|outcome| outcome.given.as_str()));
        given.zip(metrics::information_giving_ratio(said.iter().map(|outcome| outcome.label())))
    });
    Headline {
        accuracy: confusion.accuracy(),
        kappa: confusion.kappa(),
        macro_f1: confusion.macro_f1(),
        ratio_correlation: metrics::correlation(&ratios.collect::<Vec<_>>()),
    }
}

pub fn score(layer: &str, outcomes: &[Outcome<'_>], seed: u64) -> LayerScores {
    let (labels, pairs) = Confusion::index(outcomes.iter().map(|outcome| (outcome.given.as_str(), outcome.label())));
    let mut chats: BTreeMap<&str, Vec<(usize, usize)>> = BTreeMap::new();
    for (outcome, &pair) in outcomes.iter().zip(&pairs) {
        chats.entry(&outcome.dialogue.chat).or_default().push(pair);
    }
    let confident = outcomes.iter().filter_map(|outcome| {
        Some((f64::from(leading(&outcome.predicted)?.confidence?), outcome.label() == outcome.given))
    });
    let confusion = Confusion::of(pairs, labels.len());
    LayerScores {
        n: outcomes.len(),
        chats: chats.len(),
        majority_baseline: confusion.majority_baseline(),
        headline: headline(outcomes),
        intervals: metrics::bootstrap(&chats.into_values().collect::<Vec<_>>(), labels.len(), seed),
        calibration: Calibration::of(&confident.collect::<Vec<_>>()),
        labels: labels.iter().enumerate().map(|(at, &label)| (label.to_owned(), confusion.score(at))).collect(),
        confusion,
        spans: span_scores(layer, outcomes),
    }
}

/// `None` if the files mark no spans in this layer.
pub fn span_scores(layer: &str, outcomes: &[Outcome<'_>]) -> Option<SpanScores> {
    let in_lower_case = |span: &Annotation| Annotation { label: span.label.to_lowercase(), ..span.clone() };
    let marked = outcomes.iter().filter(|outcome| outcome.dialogue.span_layers.contains(layer));
    let sides = marked.map(|outcome| {
        let given: Vec<Annotation> = outcome
            .dialogue
            .labelled_spans(outcome.unit, layer)
            .into_iter()
            .map(|(span, _)| in_lower_case(span))
            .collect();
        let predicted: Vec<Annotation> =
            outcome.predicted.iter().filter(|span| span.is_labelled()).map(in_lower_case).collect();
        (&outcome.dialogue.sentences[outcome.unit], given, predicted)
    });
    let sides: Vec<_> = sides.collect();
    let mut counts = SpanCounts::default();
    sides.iter().for_each(|(_, given, predicted)| counts.add(given, predicted));

    fn label_at(spans: &[Annotation], word: Span) -> &str {
        spans.iter().find(|span| span.span().overlap(word).is_some()).map_or(NONE, |span| &span.label)
    }
    let words: Vec<_> = sides
        .iter()
        .flat_map(|(sentence, given, predicted)| {
            sentence.word_spans().map(|word| (label_at(given, word), label_at(predicted, word)))
        })
        .collect();
    (!sides.is_empty())
        .then(|| SpanScores { span_f1: counts.f1(), word_kappa: Confusion::of_labels(words.iter().copied()).kappa() })
}
