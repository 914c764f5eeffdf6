//! The job of each column in a transcript table: named by the researcher, or guessed from its heading and cells.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::Layout;
use super::columns::is_missing;
use super::exported_table::{INFORMATIVE, RECORD};
use super::table::{Table, letters};
use super::transcript_table::{CHAT, CONFIDENCE, PREDICTED, PREDICTED_BY, SPEAKER, TEXT};
use crate::chat::{HELPERS, SEEKERS};
use crate::text::name_key;

/// A job's usual headings, in letters and digits alone. A later group counts only where no earlier one is found.
type Headings = &'static [&'static [&'static str]];

pub const TEXT_HEADINGS: Headings = &[
    &[TEXT],
    &["utterance", "utterancetext", "utterances", "messagetext", "sentence", "sentencetext", "turntext", "utttext"],
    &["message", "content", "dialogue", "dialog", "transcript", "transcription", "conversation"],
    &["value", "words", "speech"],
];
const SPEAKER_HEADINGS: Headings = &[
    &[SPEAKER],
    &["interlocutor", "role", "speakerrole", "speakertype"],
    &["speakername", "speakerid", "speakerlabel", "author", "sender", "talker", "caller", "who"],
];
const CHAT_HEADINGS: Headings = &[
    &[CHAT],
    &[
        "chatid",
        "transcriptid",
        "conversationid",
        "conversationno",
        "convid",
        "dialogueid",
        "dialogid",
        "sessionid",
        "encounterid",
        "interviewid",
    ],
    &["conversation", "dialogue", "dialog", "session", "encounter", "interview", "transcript", "visitid", "filename"],
    &["videoid", "videotitle", "participantid", "patientid", "clientid"],
];
const CODER_HEADINGS: Headings = &[&["coder", "coderid", "annotator", "annotatorid", "rater", "raterid"]];
const ROW_HEADINGS: Headings =
    &[&["utteranceid", "uttid", "messageid", "sentenceid"], &["turnid", "turn", "line", "row"]];
/// These count or time the rows, and so are kept as notes and never learned.
const NOTE_HEADINGS: [&str; 15] = [
    "id",
    "idx",
    "index",
    "seq",
    "turn",
    "line",
    "row",
    "date",
    "time",
    "timestamp",
    "start",
    "end",
    "starttime",
    "endtime",
    "duration",
];

/// As a string, the option that names its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ColumnJob"))]
pub enum Job {
    Text,
    Speaker,
    Chat,
    Coder,
    Row,
    #[strum(serialize = "label-column")]
    Layer,
    Note,
    #[strum(serialize = "leave-out")]
    LeftOut,
    /// Holds the spans in our own export.
    Record,
    /// It is one of several that could have the same job.
    Undecided,
}

#[derive(Clone, Copy, Debug)]
pub struct Assignment {
    pub column: usize,
    pub job: Job,
    pub is_guess: bool,
}

/// It goes on past a fault, so that a preview can show the rest.
#[derive(Debug, Default)]
pub struct Jobs {
    /// At least one for each column. A column's first is its main job.
    pub assignments: Vec<Assignment>,
    pub faults: Vec<String>,
}

impl Jobs {
    pub fn of(table: &Table, layout: &Layout) -> Self {
        let mut jobs = Self::default();
        let singles = [
            (Job::Text, &layout.text, TEXT_HEADINGS),
            (Job::Speaker, &layout.speaker, SPEAKER_HEADINGS),
            (Job::Chat, &layout.chat, CHAT_HEADINGS),
            (Job::Coder, &layout.coder, CODER_HEADINGS),
            (Job::Row, &layout.row, ROW_HEADINGS),
        ];
        for (job, named, _) in singles {
            named.iter().filter(|name| !name.is_empty()).for_each(|name| jobs.assign_named(table, name, job));
        }
        for (job, names) in
            [(Job::Layer, &layout.label_columns), (Job::Note, &layout.notes), (Job::LeftOut, &layout.left_out)]
        {
            names.iter().for_each(|name| jobs.assign_named(table, name, job));
        }
        for (job, named, usual) in singles {
            if named.is_none() && (job != Job::Row || jobs.column(Job::Coder).is_some()) {
                jobs.guess(table, job, usual);
            }
        }
        if let Some(chat) =
            jobs.column(Job::Chat).filter(|&chat| layout.chat.is_none() && numbers_each_persons_sessions(table, chat))
        {
            let heading = quoted(table, [chat].into_iter());
            jobs.faults.push(format!("{heading} seems to number each participant's sessions, and so would join different people's; add a column that tells every chat apart, and name it with --chat COLUMN"));
        }
        if jobs.column(Job::Text).is_none() {
            jobs.faults.push("no column is known to hold the words; name one with --text COLUMN".to_owned());
        }
        for column in 0..table.header.len() {
            if jobs.main(column).is_none() {
                jobs.assignments.push(Assignment { column, job: other_job(table, column), is_guess: true });
            }
        }
        jobs
    }

    pub fn column(&self, job: Job) -> Option<usize> {
        self.assignments.iter().find(|given| given.job == job).map(|given| given.column)
    }

    pub fn main(&self, column: usize) -> Option<Assignment> {
        self.assignments.iter().find(|given| given.column == column).copied()
    }

    fn assign_named(&mut self, table: &Table, name: &str, job: Job) {
        let Some(column) = table.column(&name_key(name)) else {
            let headings = quoted(table, 0..table.header.len());
            return self.faults.push(format!("there is no column \"{name}\" for --{job}; it has {headings}"));
        };
        match self.main(column) {
            Some(earlier) if earlier.job != job && job.excludes_others() => {
                self.faults.push(format!("\"{name}\" is named by both --{} and --{job}; give it one job", earlier.job))
            }
            _ => self.assignments.push(Assignment { column, job, is_guess: false }),
        }
    }

    fn guess(&mut self, table: &Table, job: Job, usual: Headings) {
        let own_name = table.column(&job.to_string());
        // With `--chat speaker`, that column still says who spoke.
        let is_free =
            |at: &usize| self.main(*at).is_none_or(|given| own_name == Some(*at) && !given.job.excludes_others());
        let free = (0..table.header.len()).filter(is_free).collect_vec();
        let in_group = |group: &&[&str]| {
            // "Utterance#" numbers the utterances.
            let fits =
                |name: &str| group.contains(&letters(name).as_str()) && !(job == Job::Text && name.contains('#'));
            free.iter().copied().filter(|&at| fits(&table.header[at])).collect_vec()
        };
        let found = match table.column(RECORD) {
            // In our own export, every other column is a layer.
            Some(_) => own_name.into_iter().filter(|at| usual[0].len() == 1 && free.contains(at)).collect(),
            None if let Some(found) = usual.iter().map(in_group).find(|found| !found.is_empty()) => found,
            None => free.iter().copied().filter(|&at| job == Job::Speaker && holds_both_roles(table, at)).collect(),
        };
        let job = match found.len() {
            0 | 1 => job,
            // These are more likely each coder's labels, side by side.
            _ if job == Job::Coder => return,
            _ => {
                let several = quoted(table, found.iter().copied());
                self.faults.push(format!("{several} could each be the {job}; choose one with --{job} COLUMN"));
                Job::Undecided
            }
        };
        self.assignments.extend(found.into_iter().map(|column| Assignment { column, job, is_guess: true }));
    }

    /// What was guessed from a heading other than the job's own name, as the options that would say the same.
    pub fn guesses(&self, table: &Table) -> Vec<String> {
        let guessed = self.assignments.iter().filter(|given| given.is_guess && !given.job.excludes_others());
        guessed
            .filter(|given| name_key(&table.header[given.column]) != given.job.to_string())
            .map(|given| format!("--{} {}", given.job, quoted(table, [given.column].into_iter())))
            .collect()
    }
}

impl Job {
    fn excludes_others(self) -> bool {
        !matches!(self, Self::Text | Self::Speaker | Self::Chat | Self::Coder | Self::Row)
    }
}

fn numbers_each_persons_sessions(table: &Table, chat: usize) -> bool {
    let is_of_people = |at: &usize| {
        ["participant", "patient", "client", "subject"].contains(&letters(&table.header[*at]).trim_end_matches("id"))
    };
    (0..table.header.len()).filter(is_of_people).any(|person| {
        let pairs = table
            .rows
            .iter()
            .map(|row| (&row.cells[chat], &row.cells[person]))
            .filter(|(_, person)| !person.is_empty());
        let (chats, people): (Vec<_>, Vec<_>) = pairs.unique().unzip();
        letters(&table.header[chat]) == "session" && !chats.iter().all_unique() && !people.iter().all_unique()
    })
}

/// Whatever its heading, a column of "T" and "P", or of "doctor" and "patient", says who spoke.
fn holds_both_roles(table: &Table, column: usize) -> bool {
    let cells = table.rows.iter().map(|row| name_key(&row.cells[column])).filter(|cell| !cell.is_empty());
    let [first, second] = &cells.unique().take(3).collect_vec()[..] else { return false };
    [(first, second), (second, first)]
        .iter()
        .any(|(a, b)| HELPERS.contains(&a.as_str()) && SEEKERS.contains(&b.as_str()))
}

fn quoted(table: &Table, columns: impl Iterator<Item = usize>) -> String {
    columns.map(|at| format!("\"{}\"", table.header[at].trim())).join(", ")
}

fn other_job(table: &Table, column: usize) -> Job {
    let key = name_key(&table.header[column]);
    let cells = || table.rows.iter().map(|row| row.cells[column].trim()).filter(|cell| !cell.is_empty());
    let given = || cells().filter(|cell| !is_missing(cell));
    let is_id = key.ends_with("_id") || key.ends_with(" id");
    let is_numbering = (is_id || NOTE_HEADINGS.contains(&letters(&key).as_str()))
        && given().all(|cell| cell.contains(|letter: char| letter.is_ascii_digit()));
    let is_of_times = 2 * given().filter(|cell| is_time(cell)).count() > given().count();
    if key == RECORD {
        Job::Record
    } else if is_ours(&key, table) {
        Job::LeftOut
    } else if is_numbering || is_of_times || [CHAT, SPEAKER, TEXT].contains(&key.as_str()) {
        Job::Note
    } else {
        Job::Layer
    }
}

/// Whether it begins with a time of day, a place in a recording or a date. A code such as "1.2.3" is none of them.
fn is_time(cell: &str) -> bool {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"\d{1,3}:\d\d",
            r"\d{4}[-/]\d\d?[-/]\d\d?",
            r"\d\d?/\d\d?/\d\d",
            r"\d\d?[-.]\d\d?[-.]\d{4}",
            r"\d\d?[ -]\p{L}{3,9}[ -]\d\d",
            r"\p{L}{3,9} \d\d?, \d{4}",
        ];
        Regex::new(&format!(r"^[\[(#]?(?:{})", forms.join("|"))).expect("a valid pattern")
    });
    TIME.is_match(cell)
}

/// Whether `export` or `label` wrote the column, or it has no name.
fn is_ours(key: &str, table: &Table) -> bool {
    let is_confidence =
        key.strip_suffix(CONFIDENCE).is_some_and(|layer| table.column(&format!("{layer}{PREDICTED}")).is_some());
    let is_prediction = key.ends_with(PREDICTED) || key.ends_with(PREDICTED_BY);
    let is_informative = INFORMATIVE.contains(&key) && table.column(RECORD).is_some();
    ["", RECORD].contains(&key) || is_informative || is_prediction || is_confidence
}
