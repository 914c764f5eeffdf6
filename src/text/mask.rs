//! A text with its contact details and people's names replaced, and how offsets move between the two.

use std::borrow::Cow;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Contact, Span, SpanIndex, contacts, words};

const NAME: &str = "[name]";
const TITLES_AND_MASKS: [&str; 9] = ["mr", "mrs", "ms", "dr", "prof", "name", "email", "phone", "link"];

/// Names that are everyday words too, and so count only in the case in which they were found.
const EVERYDAY: [&str; 10] = ["bill", "faith", "hope", "joy", "mark", "max", "may", "rose", "will", "young"];

/// Words that are someone's name, each [`folded`]. Once found, one is masked throughout its chat, since the coach may say it back.
pub type Names = BTreeSet<String>;

/// The word without a possessive ending, if it could be a name at all.
pub fn name_in(word: &str) -> Option<&str> {
    let name = ["'s", "’s", "'S", "’S"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    let is_no_name = TITLES_AND_MASKS.iter().any(|word| word.eq_ignore_ascii_case(name));
    Some(name).filter(|name| name.chars().filter(|letter| letter.is_alphabetic()).count() > 1 && !is_no_name)
}

pub fn folded(name: &str) -> String {
    Some(name.to_lowercase()).filter(|lower| !EVERYDAY.contains(&lower.as_str())).unwrap_or_else(|| name.to_owned())
}

pub struct Masked {
    pub text: String,
    /// Each detail's span in the original, and its mask's in `text`.
    swaps: [Vec<Span>; 2],
}

impl Masked {
    /// Only contact details.
    pub fn new(original: &str) -> Self {
        Self::with_names(original, &Names::new())
    }

    pub fn with_names(original: &str, names: &Names) -> Self {
        let (details, kinds): (Vec<Span>, Vec<Contact>) = contacts(original).into_iter().unzip();
        let masks = kinds.into_iter().map(|kind| match kind {
            Contact::Email => "[email]",
            Contact::Phone => "[phone]",
            Contact::Link => "[link]",
        });
        let named = name_spans(original, names).into_iter().filter(|span| span.touches(&details).is_empty());
        let (mut masked, span_index) =
            (Self { text: String::new(), swaps: Default::default() }, SpanIndex::new(original));
        let (mut read, mut written) = (0, 0);
        for (span, mask) in details.iter().copied().zip(masks).merge(named.map(|span| (span, NAME))) {
            let placed = Span::whole(mask).shifted(written + span.start - read);
            masked.text.extend([span_index.of(Span::new(read, span.start)), mask]);
            masked.swaps.iter_mut().zip([span, placed]).for_each(|(spans, span)| spans.push(span));
            (read, written) = (span.end, placed.end);
        }
        masked.text += span_index.of(Span::new(read, usize::MAX));
        masked
    }

    /// Two copies of a text. The `names` are the first one's, but for any that it has masked already.
    pub fn alike(copies: [&str; 2], names: &Names) -> [Self; 2] {
        let mut names = Cow::Borrowed(names);
        if copies[0].contains(NAME) {
            let [first, second] =
                copies.map(|text| words(text).iter().filter_map(|word| name_in(word.text)).collect::<BTreeSet<_>>());
            names.to_mut().extend(second.difference(&first).map(|name| folded(name)));
        }
        copies.map(|text| Self::with_names(text, &names))
    }

    /// A span that touches a detail takes in its whole mask.
    pub fn masked(&self, original: Span) -> Span {
        carry(original, &self.swaps[0], &self.swaps[1])
    }

    pub fn original(&self, masked: Span) -> Span {
        carry(masked, &self.swaps[1], &self.swaps[0])
    }
}

fn name_spans(text: &str, names: &Names) -> Vec<Span> {
    if names.is_empty() {
        return Vec::new();
    }
    let named = words(text).into_iter().filter_map(|word| {
        let name = name_in(word.text).filter(|&name| names.contains(&folded(name)))?;
        Some(Span::whole(name).shifted(word.span.start))
    });
    named.collect()
}

fn carry(span: Span, from: &[Span], to: &[Span]) -> Span {
    let last_before =
        |point| from.partition_point(|swap| swap.start < point).checked_sub(1).map(|at| (from[at], to[at]));
    let start = last_before(span.start + 1)
        .map_or(span.start, |(from, to)| span.start.checked_sub(from.end).map_or(to.start, |past| to.end + past));
    Span::new(start, last_before(span.end).map_or(span.end, |(from, to)| to.end + span.end.saturating_sub(from.end)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_span_into_a_detail_takes_in_its_mask() {
        let masked = Masked::new("é mail jo@example.org or 555-010-0199 now");
        assert_eq!(masked.text, "é mail [email] or [phone] now");
        assert_eq!(masked.masked(Span::new(2, 9)).of(&masked.text), "mail [email]");
        assert_eq!(masked.masked(Span::new(27, 41)).of(&masked.text), "[phone] now");
    }

    #[test]
    fn a_name_is_masked_wherever_it_stands_but_not_inside_a_word_or_an_address() {
        let names = Names::from(["jo", "Will"].map(str::to_owned));
        let masked = Masked::with_names("Jo’s job: jo@example.org. Will will ask jo", &names);
        assert_eq!(masked.text, "[name]’s job: [email]. [name] will ask [name]");
        assert_eq!(masked.masked(Span::new(26, 35)).of(&masked.text), "[name] will");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_run_of_words_keeps_its_words_both_ways(
            words in prop::collection::vec(prop::sample::select(&["👨‍👩‍👧", "café", "a@b.org", "https://example.org/a/long/path", "tel 07700900123"][..]), 1..8),
            (first, count) in (0..8usize, 1..8usize),
        ) {
            let (text, first) = (words.join(" "), first % words.len());
            let chosen = words[first..(first + count).min(words.len())].join(" ");
            let span = Span::whole(&chosen).shifted(words[..first].iter().map(|word| word.chars().count() + 1).sum());
            let masked = Masked::new(&text);
            prop_assert_eq!(masked.masked(span).of(&masked.text), Masked::new(&chosen).text);
            prop_assert_eq!(masked.original(masked.masked(span)), span);
        }
    }
}
