//! Who to call, by region.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Concern;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Helpline {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phone: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Helplines {
    directory: Helpline,
    #[serde(rename = "region")]
    regions: BTreeMap<String, Region>,
    #[serde(skip)]
    operators_region: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Region {
    emergency: String,
    crisis: Vec<Listing>,
    eating_disorder: Vec<Listing>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    name: String,
    phone: Option<String>,
    url: Option<String>,
    #[serde(default)]
    limited_hours: bool,
}

const LIMITED_HOURS: &str = "not open all hours";

/// A locale that names the time zone's country, such as `und-GB`. A browser's own tells only its language, and the
/// zone would tell more of someone's whereabouts than we need to keep.
pub fn locale_of_time_zone(zone: &str) -> Option<String> {
    let countries = include_str!("../../corpus/coach/time-zones.txt").lines().filter(|line| !line.starts_with('#'));
    let mut zoned = countries.filter_map(|line| line.split_once(' '));
    let (country, _) = zoned.find(|(_, zones)| zones.split(' ').any(|known| known.eq_ignore_ascii_case(zone)))?;
    Some(format!("und-{country}"))
}

impl Helpline {
    pub fn address(&self) -> &str {
        self.phone.as_deref().or(self.url.as_deref()).unwrap_or(&self.name).trim_start_matches("https://")
    }
}

/// The helplines for one seeker.
pub struct Referral<'a> {
    directory: &'a Helpline,
    /// The seeker's region, or all of them when it is not known.
    regions: Vec<(&'a String, &'a Region)>,
}

impl Helplines {
    pub const BUILT_IN: &'static str = include_str!("../../corpus/coach/helplines.toml");

    pub fn parse(text: &str, operators_region: Option<&str>) -> Result<Self> {
        let helplines = Self { operators_region: operators_region.map(region_code), ..toml::from_str(text)? };
        if let Some(region) = &helplines.operators_region {
            let known: Vec<&str> = helplines.regions.keys().map(String::as_str).collect();
            ensure!(
                known.contains(&region.as_str()),
                "no helplines for region \"{region}\"; use one of {}, or list your own with --helplines",
                known.join(", ")
            );
        }
        Ok(helplines)
    }

    /// The operator's region wins over that of the chat's locale, such as `en-GB`.
    pub fn for_locale(&self, locale: Option<&str>) -> Referral<'_> {
        let from_locale = || locale?.split(['-', '_']).skip(1).find(|part| part.len() == 2).map(region_code);
        let region =
            self.operators_region.clone().or_else(from_locale).and_then(|code| self.regions.get_key_value(&code));
        Referral {
            directory: &self.directory,
            regions: region.map_or_else(|| self.regions.iter().collect(), |known| vec![known]),
        }
    }
}

fn region_code(typed: &str) -> String {
    typed.to_uppercase().replace("UK", "GB")
}

impl Referral<'_> {
    fn place(&self, code: &str) -> String {
        if self.regions.len() == 1 { String::new() } else { format!(" ({})", code.replace("GB", "UK")) }
    }

    /// In words, for a sentence such as "Call {emergency} now".
    pub fn emergency_number(&self) -> String {
        let numbers: Vec<String> =
            self.regions.iter().map(|(code, region)| format!("{}{}", region.emergency, self.place(code))).collect();
        match &numbers[..] {
            [number] => number.clone(),
            _ => format!("your local emergency number, such as {}", numbers.join(", ")),
        }
    }

    pub fn crisis_in_words(&self) -> String {
        self.in_words(|region| &region.crisis)
    }

    pub fn eating_disorder_in_words(&self) -> String {
        self.in_words(|region| &region.eating_disorder)
    }

    fn in_words(&self, of: fn(&Region) -> &[Listing]) -> String {
        let are_all_limited = self.listed(of).all(|(_, is_limited)| is_limited);
        let mut lines = self.listed(of).map(|(line, is_limited)| {
            let hours = if is_limited && !are_all_limited { format!(" ({LIMITED_HOURS})") } else { String::new() };
            format!("{} on {}{hours}", line.name, line.address())
        });
        let list = lines.join(", or ");
        if are_all_limited && !list.is_empty() { format!("{list} ({LIMITED_HOURS})") } else { list }
    }

    fn lines(&self, of: fn(&Region) -> &[Listing]) -> impl Iterator<Item = Helpline> {
        self.listed(of).map(|(line, is_limited)| match is_limited {
            true => Helpline { name: format!("{}, {LIMITED_HOURS}", line.name), ..line },
            false => line,
        })
    }

    /// With whether its hours are limited.
    fn listed(&self, of: fn(&Region) -> &[Listing]) -> impl Iterator<Item = (Helpline, bool)> {
        self.regions.iter().flat_map(move |(code, region)| {
            of(region).iter().map(|Listing { name, phone, url, limited_hours }| {
                let name = format!("{name}{}", self.place(code));
                (Helpline { name, phone: phone.clone(), url: url.clone() }, *limited_hours)
            })
        })
    }

    pub fn directory(&self) -> &Helpline {
        self.directory
    }

    /// What the widget offers to dial.
    pub fn card(&self, concern: Concern) -> Vec<Helpline> {
        let emergency = self.regions.iter().map(|(code, region)| Helpline {
            name: format!("Emergency services{}", self.place(code)),
            phone: Some(region.emergency.clone()),
            url: None,
        });
        let crisis = self.lines(|region| &region.crisis);
        let mut lines: Vec<Helpline> = match concern {
            Concern::Suicide => crisis.chain(emergency).collect(),
            Concern::Emergency => emergency.collect(),
            Concern::EatingDisorder | Concern::Underweight => {
                self.lines(|region| &region.eating_disorder).chain(crisis).collect()
            }
            Concern::Minor | Concern::Pregnancy | Concern::Medication => return Vec::new(),
        };
        lines.push(self.directory.clone());
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn emergency(region: Option<&str>, locale: Option<&str>) -> String {
        Helplines::parse(Helplines::BUILT_IN, region).unwrap().for_locale(locale).emergency_number()
    }

    #[test]
    fn the_operator_chooses_before_the_browser() {
        assert_eq!(emergency(Some("uk"), Some("en-US")), "999");
        assert_eq!(emergency(None, Some("zh-Hant-AU")), "000");
    }

    #[test]
    fn a_time_zone_names_its_country_by_any_of_its_names() {
        assert_eq!(emergency(None, locale_of_time_zone("Europe/London").as_deref()), "999");
        assert_eq!(locale_of_time_zone("Asia/Calcutta"), locale_of_time_zone("Asia/Kolkata"));
        assert_eq!(locale_of_time_zone("UTC"), None);
    }

    #[test]
    fn an_unknown_place_is_not_given_one_countrys_number() {
        assert!(emergency(None, Some("de-DE")).starts_with("your local emergency number"));
        assert!(Helplines::parse(Helplines::BUILT_IN, Some("DE")).is_err());
    }
}
