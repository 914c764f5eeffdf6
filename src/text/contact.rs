//! Email addresses, phone numbers and links, which could identify whoever wrote them.

use std::sync::LazyLock;

use linkify::{LinkFinder, LinkKind};
use regex::Regex;

use super::{Span, SpanIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Contact {
    Email,
    Phone,
    Link,
}

impl Contact {
    pub fn name(self) -> &'static str {
        ["an email address", "a phone number", "a link"][self as usize]
    }
}

/// In order, and never overlapping.
pub fn contacts(text: &str) -> Vec<(Span, Contact)> {
    // People leave out the space after a full stop, so "tired.so" must not pass for a site.
    static SITE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)://|^www\.|\.[a-z]{2,}/.|\.(com|org|net|edu|gov|io|info|uk|ca|au|nz|de|fr|nl|eu|ie)(/|$)")
            .expect("a valid pattern")
    });
    // Fewer than seven digits are more likely a count or a weight.
    static DIGITS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[+(]*\b\d(?:[\p{Zs}\p{Pd}.()]{0,3}\d){6,}\b").expect("a valid pattern"));
    static DATE_OR_RANGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\(?(\d{4}[-.]\d\d?[-.]\d\d?|\d\d?[-.]\d\d?[-.]\d{4}|[1-9][\d.]{1,4}0 ?- ?[1-9][\d.]{1,4}0|(19|20)\d\d ?- ?(19|20)\d\d|\d+\.\d\d? ?- ?\d+\.\d\d?)$")
            .expect("a valid pattern")
    });
    let (mut found, span_index): (Vec<(Span, Contact)>, _) = (Vec::new(), SpanIndex::new(text));
    for link in LinkFinder::new().url_must_have_scheme(false).links(text) {
        let kind = if *link.kind() == LinkKind::Email { Contact::Email } else { Contact::Link };
        if kind == Contact::Email || SITE.is_match(link.as_str()) {
            found.push((span_index.span(link.start()..link.end()), kind));
        }
    }
    let links: Vec<Span> = found.iter().map(|&(span, _)| span).collect();
    for run in DIGITS.find_iter(text).filter(|run| !DATE_OR_RANGE.is_match(&run.as_str().replace(['–', '—'], "-")))
    {
        let span = span_index.span(run.range());
        if span.touches(&links).is_empty() {
            found.push((span, Contact::Phone));
        }
    }
    found.sort_by_key(|(span, _)| *span);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        contacts(text).into_iter().map(|(span, _)| span.of(text)).collect()
    }

    #[test]
    fn contacts_are_found_as_people_type_them() {
        let text = "é jo@example.org, (555) 010-0199 or +44 7700 900123. See example.com/me and https://x.example?a=1";
        assert_eq!(
            found(text),
            ["jo@example.org", "(555) 010-0199", "+44 7700 900123", "example.com/me", "https://x.example?a=1"]
        );
    }

    #[test]
    fn a_phones_own_dashes_and_spaces_hide_no_number() {
        for number in ["555–010–0199", "07700\u{a0}900123", "555 - 010 - 0199"] {
            assert_eq!(found(&format!("ring {number} now")), [number]);
        }
        assert_eq!(found("10.30 – 11.30, for 8000–10000 steps"), [""; 0]);
    }

    #[test]
    fn counts_dates_and_run_on_sentences_are_not() {
        let text = "8000-10000 steps, 10.000 on 2027-01-04 or 4.1.2027, 82.5-83.5 kg in 2019-2021. So tired.so what";
        assert_eq!(found(text), [""; 0]);
    }
}
