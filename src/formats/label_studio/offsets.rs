//! Label Studio's offsets as code points.

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::text::{Span, SpanIndex};

pub struct Offsets<'a> {
    span_index: SpanIndex<'a>,
    /// For each code point, in UTF-16.
    units_before: Vec<usize>,
    /// The same, without carriage returns, which a browser drops.
    shown_before: Vec<usize>,
}

impl<'a> Offsets<'a> {
    pub fn new(text: &'a str) -> Self {
        let before = |width: fn(char) -> usize| {
            text.chars().scan(0, |units, letter| Some(std::mem::replace(units, *units + width(letter)))).collect()
        };
        let shown_before = before(|letter| if letter == '\r' { 0 } else { letter.len_utf16() });
        Self { span_index: SpanIndex::new(text), units_before: before(char::len_utf16), shown_before }
    }

    pub fn whole(&self) -> Span {
        Span::new(0, self.units_before.len())
    }

    pub fn of_units(&self, given: Span) -> Span {
        counted_by(&self.units_before, given)
    }

    /// Versions count in different ways, so the quoted words decide.
    pub fn locate(&self, given: Span, quoted: Option<&str>) -> Result<Span> {
        let Some(quoted) = quoted else { return Ok(given) };
        let spaced = |words: &str| words.replace("\\n", " ").split_whitespace().join(" ");
        let mut readings = [given, self.of_units(given), counted_by(&self.shown_before, given)].into_iter();
        readings
            .find(|&span| spaced(self.span_index.of(span)) == spaced(quoted))
            .with_context(|| format!("the span {}..{} does not hold the words that it quotes", given.start, given.end))
    }
}

fn counted_by(before: &[usize], given: Span) -> Span {
    let point = |units: usize| before.partition_point(|&before| before < units);
    Span::new(point(given.start), point(given.end))
}
