//! What a seeker has written down in the guided exercises.

use serde::Serialize;

/// What one message did in an exercise.
#[derive(Clone, Debug, PartialEq)]
pub enum ExerciseNews {
    Begin {
        exercise: String,
        title: String,
    },
    /// A question that was passed over leaves no note.
    Answer {
        note: Option<Note>,
        is_last: bool,
    },
    /// More of the last answer, from a message sent straight after it.
    Add {
        words: String,
    },
    Leave,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "WorksheetNote"))]
pub struct Note {
    pub label: String,
    pub words: String,
}

/// What the seeker wrote down in a guided exercise.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Worksheet {
    #[serde(skip)]
    pub exercise: String,
    pub title: String,
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub answered: usize,
    #[serde(skip)]
    pub is_open: bool,
    #[serde(skip)]
    is_finished: bool,
}

const MOST_BYTES_IN_NOTE: usize = 600;

/// The latest worksheet comes last, and only it may be open.
pub(super) fn hear(sheets: &mut Vec<Worksheet>, news: &ExerciseNews) {
    match (news, sheets.last_mut()) {
        (ExerciseNews::Begin { exercise, .. }, Some(sheet)) if sheet.exercise == *exercise && !sheet.is_finished => {
            sheet.is_open = true
        }
        (ExerciseNews::Begin { exercise, title }, _) => {
            sheets.retain(|sheet| !sheet.notes.is_empty());
            sheets.iter_mut().for_each(|sheet| sheet.is_open = false);
            let (exercise, title) = (exercise.clone(), title.clone());
            sheets.push(Worksheet {
                exercise,
                title,
                notes: Vec::new(),
                answered: 0,
                is_open: true,
                is_finished: false,
            });
        }
        (ExerciseNews::Answer { note, is_last }, Some(sheet)) => {
            sheet.notes.extend(note.clone());
            (sheet.answered, sheet.is_open, sheet.is_finished) = (sheet.answered + 1, !is_last, *is_last);
            // An earlier go at the same exercise is kept until this one is finished.
            let (exercise, replaces) = (sheet.exercise.clone(), *is_last && !sheet.notes.is_empty());
            let latest = sheets.pop();
            sheets.retain(|earlier| !replaces || earlier.exercise != exercise);
            sheets.extend(latest);
        }
        (ExerciseNews::Add { words }, Some(sheet)) => {
            if let Some(note) = sheet.notes.last_mut().filter(|note| note.words.len() < MOST_BYTES_IN_NOTE) {
                note.words = format!("{} {words}", note.words);
            }
        }
        (ExerciseNews::Leave, Some(sheet)) => sheet.is_open = false,
        (_, None) => {}
    }
    sheets.drain(..sheets.len().saturating_sub(2 * super::MOST_REMEMBERED));
}
