//! A label on a span. Spans stand apart from the text, so layers and annotators can overlap.

use serde::{Deserialize, Serialize};

use crate::scheme::NONE;
use crate::text::Span;

/// How `by` starts when a model made the annotation.
pub const MODEL_PREFIX: &str = "model:";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub layer: String,
    pub label: String,
    pub start: usize,
    pub end: usize,
    /// The model or person that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f32>,
}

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

    pub fn is_by_model(&self) -> bool {
        self.by.as_deref().is_some_and(|by| by.starts_with(MODEL_PREFIX))
    }
}

/// The annotation that gives a sentence its label: the longest labelled span, however short,
/// else a `none`. The first wins a tie.
pub fn leading<'a>(annotations: impl IntoIterator<Item = &'a Annotation>) -> Option<&'a Annotation> {
    annotations.into_iter().min_by_key(|found| std::cmp::Reverse((found.is_labelled(), found.span().len())))
}
