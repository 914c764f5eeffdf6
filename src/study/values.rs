//! Values of a study file that check themselves as they are read, so that a fault comes with its line.

use std::collections::BTreeSet;
use std::ops::Deref;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Serialize};

macro_rules! wraps {
    ($($wrapper:ty => $inner:ty),*) => {$(
        impl Deref for $wrapper {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }
    )*};
}
wraps!(Name => String, Words => String);

/// Safe in a link, a file name and a spreadsheet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Name(pub(super) String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
        if is_plain && name.len() <= 64 && name.starts_with(|first: char| first.is_ascii_alphanumeric()) {
            return Ok(Self(name));
        }
        Err(format!("\"{name}\" must be 1 to 64 letters, digits, - or _, and start with a letter or a digit"))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Words(String);

impl TryFrom<String> for Words {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // A long text is wrapped in its file, and only a blank line starts a paragraph.
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let paragraphs: Vec<String> = lines
            .split(|line| line.is_empty())
            .filter(|lines| !lines.is_empty())
            .map(|lines| lines.join(" "))
            .collect();
        if paragraphs.is_empty() { Err("this text is empty") } else { Ok(Self(paragraphs.join("\n\n"))) }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Length<const MOST_DAYS: i64 = 7>(pub(super) SignedDuration);

impl Length {
    pub fn minutes<const MINUTES: i64>() -> Self {
        Self(SignedDuration::from_mins(MINUTES))
    }
}

impl<const MOST_DAYS: i64> Deref for Length<MOST_DAYS> {
    type Target = SignedDuration;

    fn deref(&self) -> &SignedDuration {
        &self.0
    }
}

impl<const MOST_DAYS: i64> TryFrom<toml::Value> for Length<MOST_DAYS> {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let span = value.as_str().and_then(|text| text.trim().to_lowercase().parse::<Span>().ok());
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        let usable =
            length.filter(|length| length.is_positive() && *length <= SignedDuration::from_hours(24 * MOST_DAYS));
        usable.map(Self).ok_or(format!(
            "give a length of time with its unit, such as \"10m\" or \"7 days\", of up to {MOST_DAYS} days"
        ))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Rate(pub f64);

impl TryFrom<f64> for Rate {
    type Error = &'static str;

    fn try_from(rate: f64) -> Result<Self, Self::Error> {
        (rate.is_finite() && rate >= 0.0).then_some(Self(rate)).ok_or("pay must be a number, and not negative")
    }
}

pub trait Named {
    fn name(&self) -> &str;
}

/// A list in which no two entries share a name.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<T>", bound = "T: Named + Deserialize<'de>")]
pub struct Distinct<T>(pub(super) Vec<T>);

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Distinct<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Named> Distinct<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.iter().find(|entry| entry.name() == name)
    }

    pub fn names(&self) -> Vec<&str> {
        self.iter().map(Named::name).collect()
    }
}

impl<T: Named> TryFrom<Vec<T>> for Distinct<T> {
    type Error = String;

    fn try_from(entries: Vec<T>) -> Result<Self, String> {
        let mut seen = BTreeSet::new();
        match entries.iter().map(Named::name).find(|name| !seen.insert(*name)) {
            Some(name) => Err(format!("\"{name}\" is used twice in this list")),
            None => Ok(Self(entries)),
        }
    }
}
