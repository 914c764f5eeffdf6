use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A stretch of a text, in code points. `end` is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

    pub fn shifted(self, by: usize) -> Self {
        Self::new(self.start + by, self.end + by)
    }
}
