//! Whether an imported column becomes a layer. Labels are exported as they are, but notes are masked.

use crate::formats::transcript_table::is_free;
use crate::research::models::corpus::{LONGEST_NAME, MOST_LABELS};
use crate::scheme;
use crate::text::contacts;

const PEOPLE: [&str; 7] = ["client", "patient", "participant", "therapist", "clinician", "doctor", "coach"];
const PROSE: [&str; 5] = ["name", "note", "comment", "memo", "remark"];
const TIMING: [&str; 9] = ["time", "timestamp", "onset", "offset", "start", "end", "duration", "seconds", "ms"];
/// With fewer cells, even real labels may not have recurred yet.
const ENOUGH_CELLS: usize = 20;
const MOST_WORDS_IN_LABEL: usize = 4;

pub struct Candidate<'a> {
    pub name: &'a str,
    /// `None` if they are too many or too long to be labels.
    pub labels: Option<&'a [String]>,
    /// How many cells are filled.
    pub uses: usize,
}

impl Candidate<'_> {
    /// Why it cannot be a layer, whatever the researcher says.
    pub fn bar(&self) -> Option<String> {
        let Some(labels) = self.labels else {
            return Some(format!(
                "it has over {MOST_LABELS} different values, or one of over {LONGEST_NAME} characters"
            ));
        };
        if !is_free(self.name) {
            return Some("exports have a column of that name".to_owned());
        }
        labels.iter().any(|label| !contacts(label).is_empty()).then(|| "it holds contact details".to_owned())
    }

    /// Why it is probably no layer. Only a table's column is judged by its cells: other formats say what a label is.
    pub fn doubt(&self, is_column: bool) -> Option<&'static str> {
        let (name, labels) = (self.name, self.labels.unwrap_or_default());
        let stem = name.trim_end_matches(|letter: char| !letter.is_alphabetic()).trim_end_matches('s');
        let names_a_code = ["code", "label"].iter().any(|word| name.contains(word));
        let is_prose = PROSE.iter().any(|word| stem.ends_with(word));
        let is_of_notes = name
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| ["notes", "comments", "memo"].contains(&word));
        let ends_in_code = stem.ends_with("code") || stem.ends_with("label");
        if (is_of_notes && !ends_in_code) || (!names_a_code && (is_prose || PEOPLE.contains(&name))) {
            return Some("its heading suggests names or notes");
        } else if !is_column || names_a_code || scheme::layer(name).is_some() {
            return None;
        }
        let most = |test: fn(&str) -> bool| 2 * labels.iter().filter(|label| test(label)).count() > labels.len();
        let names_a_time = name.split(|letter: char| !letter.is_alphabetic()).any(|word| TIMING.contains(&word));
        let seldom_recurs = 3 * labels.len() > 2 * self.uses;
        if names_a_time && most(|label| label.starts_with(|letter: char| letter.is_ascii_digit())) {
            Some("it looks like times")
        } else if seldom_recurs && most(|label| label.split(' ').count() > MOST_WORDS_IN_LABEL) {
            Some("it looks like sentences")
        } else {
            (seldom_recurs && self.uses >= ENOUGH_CELLS).then_some("its values seldom recur")
        }
    }
}
