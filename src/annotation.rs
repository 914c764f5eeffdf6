//! A label on a span. Spans stand apart from the text, so layers and annotators can overlap.

use serde::{Deserialize, Serialize};

use crate::scheme::NONE;
use crate::text::Span;

/// How `by` starts when a model made the annotation.
pub const MODEL_PREFIX: &str = "model:";
/// How it starts when a researcher made it to settle a disagreement.
pub const SETTLED_PREFIX: &str = "settled:";
/// Stands for whoever made an imported annotation that names nobody.
pub const UNNAMED: &str = "unnamed";

/// A later kind's word stands over an earlier kind's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Maker {
    Model,
    Person,
    Settlement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Annotation {
    pub layer: String,
    pub label: String,
    pub start: usize,
    pub end: usize,
    /// The model or person that made it: `model:ID`, `settled:NAME` or a name. An import may name nobody.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
}

/// An annotation's layer, label, annotator and span.
pub type Identity<'a> = (&'a str, &'a str, &'a str, Span);

impl Annotation {
    pub fn new(layer: &str, label: &str, span: Span) -> Self {
        let Span { start, end } = span;
        Self { layer: layer.to_owned(), label: label.to_owned(), start, end, by: None, confidence: None }
    }

    pub fn span(&self) -> Span {
        Span::new(self.start, self.end)
    }

    pub fn moved_to(&self, span: Span) -> Self {
        Self { start: span.start, end: span.end, ..self.clone() }
    }

    pub fn is_labelled(&self) -> bool {
        self.label != NONE
    }

    pub fn annotator(&self) -> &str {
        self.by.as_deref().unwrap_or(UNNAMED)
    }

    /// Who may give some words only one label. A sentence has one settlement, whoever made it.
    pub fn voice(&self) -> &str {
        if self.maker() == Maker::Settlement { SETTLED_PREFIX } else { self.annotator() }
    }

    pub fn identity(&self) -> Identity<'_> {
        (&self.layer, &self.label, self.annotator(), self.span())
    }

    pub fn maker(&self) -> Maker {
        match self.annotator() {
            by if by.starts_with(MODEL_PREFIX) => Maker::Model,
            by if by.starts_with(SETTLED_PREFIX) => Maker::Settlement,
            _ => Maker::Person,
        }
    }

    pub fn is_by_model(&self) -> bool {
        self.maker() == Maker::Model
    }

    /// The part that lies in `span`, still counted from the message's start.
    pub fn cut_to(&self, span: Span) -> Option<Self> {
        Some(self.moved_to(self.span().overlap(span)?))
    }
}

/// The annotation that gives a sentence its label: the longest labelled span, however short,
/// else a `none`. The first wins a tie.
pub fn leading<'a>(annotations: impl IntoIterator<Item = &'a Annotation>) -> Option<&'a Annotation> {
    annotations.into_iter().min_by_key(|found| std::cmp::Reverse((found.is_labelled(), found.span().len())))
}

/// For each of some spans that are in order and apart, the annotations that touch it.
pub fn share_out<'a>(
    annotations: impl IntoIterator<Item = &'a Annotation>,
    spans: &[Span],
) -> Vec<Vec<&'a Annotation>> {
    let mut shares = vec![Vec::new(); spans.len()];
    for annotation in annotations {
        annotation.span().touches(spans).for_each(|at| shares[at].push(annotation));
    }
    shares
}

/// `place` names the text in the error.
pub fn check_spans(annotations: &[Annotation], text: &str, place: &str) -> anyhow::Result<()> {
    let length = Span::whole(text).end;
    for Annotation { layer, start, end, .. } in annotations {
        anyhow::ensure!(
            start < end && *end <= length,
            "the \"{layer}\" span {start}..{end} is empty or outside {place}, whose text has {length} code points"
        );
    }
    Ok(())
}
