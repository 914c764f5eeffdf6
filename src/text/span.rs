use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A stretch of a text, in code points. `end` is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Extent"))]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn whole(text: &str) -> Self {
        Self::new(0, text.chars().count())
    }

    pub fn from_bytes(text: &str, bytes: Range<usize>) -> Self {
        let start = text[..bytes.start].chars().count();
        Self::new(start, start + text[bytes].chars().count())
    }

    pub fn len(self) -> usize {
        self.end.saturating_sub(self.start)
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The words that this span marks. Whatever lies past the text's end is left out.
    pub fn of(self, text: &str) -> &str {
        let byte_at = |text: &str, n| text.char_indices().nth(n).map_or(text.len(), |(at, _)| at);
        let rest = &text[byte_at(text, self.start)..];
        &rest[..byte_at(rest, self.len())]
    }

    /// The part that both spans cover.
    pub fn overlap(self, other: Self) -> Option<Self> {
        Some(Self::new(self.start.max(other.start), self.end.min(other.end))).filter(|both| !both.is_empty())
    }

    /// The part inside `outer`, counted from `outer`'s start.
    pub fn within(self, outer: Self) -> Option<Self> {
        self.overlap(outer).map(|both| Self::new(both.start - outer.start, both.end - outer.start))
    }

    /// The places of the spans that this one overlaps, among some that are in order and apart.
    pub fn touches(self, spans: &[Self]) -> Range<usize> {
        spans.partition_point(|span| span.end <= self.start)..spans.partition_point(|span| span.start < self.end)
    }

    pub fn shifted(self, by: usize) -> Self {
        Self::new(self.start + by, self.end + by)
    }
}

/// A text in which any span is found at once. [`Span::of`] counts from the start each time.
pub struct SpanIndex<'a> {
    text: &'a str,
    /// The first byte of each code point.
    starts: Vec<u32>,
}

impl<'a> SpanIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, starts: text.char_indices().map(|(at, _)| at as u32).collect() }
    }

    pub fn of(&self, span: Span) -> &'a str {
        let byte = |point: usize| self.starts.get(point).map_or(self.text.len(), |&at| at as usize);
        &self.text[byte(span.start)..byte(span.end.max(span.start))]
    }

    pub fn span(&self, bytes: Range<usize>) -> Span {
        let point = |byte: usize| self.starts.partition_point(|&at| (at as usize) < byte);
        Span::new(point(bytes.start), point(bytes.end))
    }
}
