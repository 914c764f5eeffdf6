//! Who to call, by region.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::Concern;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
    crisis: Vec<Helpline>,
    eating_disorder: Vec<Helpline>,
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

    /// The operator's region wins over the browser's locale, such as `en-GB`.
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

    pub fn crisis_lines(&self) -> Vec<Helpline> {
        self.lines(|region| &region.crisis)
    }

    pub fn eating_disorder_lines(&self) -> Vec<Helpline> {
        self.lines(|region| &region.eating_disorder)
    }

    fn lines(&self, of: impl Fn(&Region) -> &Vec<Helpline>) -> Vec<Helpline> {
        let placed = |code: &str, line: &Helpline| Helpline {
            name: format!("{}{}", line.name, self.place(code)),
            ..line.clone()
        };
        self.regions.iter().flat_map(|(code, region)| of(region).iter().map(|line| placed(code, line))).collect()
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
        let mut lines = match concern {
            Concern::Suicide => self.crisis_lines().into_iter().chain(emergency).collect(),
            Concern::Emergency => emergency.collect(),
            Concern::EatingDisorder | Concern::Underweight => {
                [self.eating_disorder_lines(), self.crisis_lines()].concat()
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
    fn an_unknown_place_is_not_given_one_countrys_number() {
        assert!(emergency(None, Some("de-DE")).starts_with("your local emergency number"));
        assert!(Helplines::parse(Helplines::BUILT_IN, Some("DE")).is_err());
    }
}
