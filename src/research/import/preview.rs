//! How files would be imported, for a researcher to check. Nothing here touches the store.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::{Error, Result, anyhow};
use itertools::Itertools;
use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Batch, ReadFile};
use crate::chat::{Chat, Message};
use crate::formats::column_jobs::{Job, Jobs};
use crate::formats::table::{Header, Table};
use crate::formats::{Body, Contents, Input};

const MESSAGES_SHOWN: usize = 6;
const EXAMPLES_SHOWN: usize = 3;
const MOST_SHOWN_OF_A_MESSAGE: usize = 12;
const CHARACTERS_SHOWN: usize = 200;
/// A reader's message ends with the way out, which may name a command-line option.
static WAY_OUT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"; [^;"]* with --([a-z-]+) [A-Z]+[^;"]*$"#).expect("a valid pattern"));

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ImportPreview"))]
pub struct Preview {
    files: Vec<FilePreview>,
    /// Those that the files would use, with their labels.
    layers: BTreeMap<String, Vec<String>>,
    /// One that is found only once every file has been read.
    problem: Option<String>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct FilePreview {
    name: String,
    sheets: Vec<String>,
    /// None for captions, a document or JSON.
    columns: Vec<Column>,
    /// Whether its turns can be cut into sentences.
    has_rows: bool,
    remarks: Vec<String>,
    problem: Option<String>,
    chats: usize,
    messages: usize,
    #[cfg_attr(test, ts(type = "PreviewedMessage[]"))]
    first: Vec<Value>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PreviewColumn"))]
struct Column {
    heading: String,
    job: Job,
    guessed: bool,
    examples: Vec<String>,
}

impl Preview {
    pub fn of(inputs: &[Input], by: Option<&str>) -> Self {
        let (mut preview, mut sound) = (Self::default(), Vec::new());
        let shown = |fault: Error| Some(in_console_words(&format!("{fault:#}")));
        for input in inputs {
            let mut file = FilePreview { name: input.name.clone(), sheets: input.sheets(), ..FilePreview::default() };
            match file.read(input) {
                Ok(read) => sound.push(read),
                Err(fault) => file.problem = shown(fault),
            }
            preview.files.push(file);
        }
        let layer_columns = sound.iter().map(|read| read.layers.clone()).collect_vec();
        match Batch::of(sound, by) {
            Ok(batch) => preview.show(batch, layer_columns),
            Err(fault) => preview.problem = shown(fault),
        }
        for (file, input) in preview.files.iter_mut().zip(inputs) {
            file.remarks = input.remarks().iter().unique().map(|remark| in_console_words(remark)).collect();
        }
        preview
    }

    fn show(&mut self, Batch { chats, layers }: Batch, layer_columns: Vec<Vec<(usize, String)>>) {
        let mut rest = &chats[..];
        for (file, columns) in self.files.iter_mut().filter(|file| file.problem.is_none()).zip(layer_columns) {
            let own;
            (own, rest) = rest.split_at(file.chats);
            let messages = own.iter().flat_map(|chat| chat.messages.iter().map(move |message| (chat, message)));
            file.messages = messages.clone().count();
            file.first = messages.take(MESSAGES_SHOWN).map(|(chat, message)| as_read(chat, message)).collect();
            for (at, _) in columns.iter().filter(|(_, layer)| !layers.contains_key(layer)) {
                let filled = file.columns.get_mut(*at).filter(|column| column.job == Job::Layer && column.guessed);
                filled.into_iter().for_each(|column| column.job = Job::Note);
            }
        }
        self.layers = layers;
    }
}

impl FilePreview {
    fn read<'a>(&mut self, input: &'a Input) -> Result<ReadFile<'a>> {
        let body = input.body().map_err(|fault| self.look_for_columns(input, fault))?;
        if let Body::Table(table) = &body {
            self.columns = columns(table, input);
        }
        let contents = input.contents_of(body)?;
        if let Contents::Table(read) = &contents {
            self.has_rows = read.columns.record.is_none();
            // Whole dialogues in cells are named by their ids.
            let naming = read.columns.chat.and_then(|at| self.columns.get_mut(at));
            naming.filter(|column| column.guessed).into_iter().for_each(|column| column.job = Job::Chat);
        }
        let read = ReadFile::of(input, contents)?;
        self.chats = read.chats.len();
        Ok(read)
    }

    /// With no usual heading, the columns are still shown, so that the researcher can point to the words. Returns the
    /// fault to settle first.
    fn look_for_columns(&mut self, input: &Input, fault: Error) -> Error {
        match input.body_under(Header::Any) {
            Ok(Body::Table(table)) => self.columns = columns(&table, input),
            Err(of_sheets) if self.sheets.len() > 1 && input.layout.sheet.is_none() => return of_sheets,
            _ => {
                return anyhow!(
                    WAY_OUT.replace(&format!("{fault:#}"), "; add a header row, or the speakers' names").into_owned()
                );
            }
        }
        fault
    }
}

fn columns(table: &Table, input: &Input) -> Vec<Column> {
    let jobs = Jobs::of(table, &input.layout);
    let column = |(at, heading): (usize, &String)| {
        let cells = table.rows.iter().map(|row| row.cells[at].trim()).filter(|cell| !cell.is_empty());
        let (given, examples) = (jobs.main(at)?, cells.unique().take(EXAMPLES_SHOWN).map(shortened).collect());
        Some(Column { heading: heading.trim().to_owned(), job: given.job, guessed: given.is_guess, examples })
    };
    table.header.iter().enumerate().filter_map(column).collect()
}

fn as_read(chat: &Chat, message: &Message) -> Value {
    let labels = message.annotations.iter().map(|found| (&found.layer, &found.label, &found.by)).unique();
    let labels = labels.map(|(layer, label, by)| json!({"layer": layer, "label": shortened(label), "by": by}));
    let notes = message
        .details
        .iter()
        .filter_map(|(name, note)| Some((name.strip_prefix("column:")?, shortened(note.as_str()?))));
    json!({
        "chat": chat.chat,
        "speaker": shortened(&message.role),
        "text": shortened(&message.text),
        "labels": labels.take(MOST_SHOWN_OF_A_MESSAGE).collect_vec(),
        "notes": notes.take(MOST_SHOWN_OF_A_MESSAGE).collect_vec(),
    })
}

fn shortened(text: &str) -> String {
    crate::research::chats::browse::shortened(text, CHARACTERS_SHOWN)
}

/// Names a control in place of an option.
pub fn in_console_words(message: &str) -> String {
    let control = |found: &Captures<'_>| match &found[1] {
        "sheet" => "; choose one under Sheet".to_owned(),
        "label-column" => "; if it holds labels, set its job to Labels".to_owned(),
        "text" => "; set one column's job to Words".to_owned(),
        "speaker" => "; set one column's job to Speaker".to_owned(),
        "chat" => "; to tell chats apart, set one column's job to Chat".to_owned(),
        "row" => "; set one column's job to Row id".to_owned(),
        _ => String::new(),
    };
    WAY_OUT.replace(message, control).into_owned()
}
