//! Which spans mark the same words.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::annotation::Annotation;
use crate::text::{Span, SpanIndex};

static WORDING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^\s\p{P}]+").expect("a valid pattern"));

/// The stretches of a text that are neither spaces nor punctuation.
pub struct Words(Vec<Span>);

impl Words {
    pub fn of(text: &str) -> Self {
        let span_index = SpanIndex::new(text);
        Self(WORDING.find_iter(text).map(|found| span_index.span(found.range())).collect())
    }

    /// Without the spaces and punctuation at its edges, which a mouse takes in by chance. A span of nothing else is kept.
    pub fn within(&self, span: Span) -> Span {
        let touched = self.0.get(span.touches(&self.0)).unwrap_or_default();
        let edges = touched.first().zip(touched.last());
        edges.and_then(|(first, last)| Span::new(first.start, last.end).overlap(span)).unwrap_or(span)
    }
}

/// Where a person has given the same words several labels in a layer, only the last stays.
pub fn keep_last_labels(annotations: &mut Vec<Annotation>, text: &str) {
    if annotations.iter().filter(|found| !found.is_by_model()).count() < 2 {
        return;
    }
    let (words, mut seen) = (Words::of(text), HashSet::new());
    let from_last = annotations.iter().rev();
    let mut are_kept: Vec<bool> = from_last
        .map(|found| found.is_by_model() || seen.insert((&found.layer, found.voice(), words.within(found.span()))))
        .collect();
    annotations.retain(|_| are_kept.pop() == Some(true));
}
