//! The transcript table: a chat, a speaker and their words in each row, then a column for each layer.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, anyhow};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::Value;

use super::columns::{Columns, OWN_PREFIX, is_missing};
use super::exported_table::{INFORMATIVE, RECORD, RowRecord, unguarded};
use super::limits::{check_cells, check_fields, check_message};
use super::table::{Table, TableRow, letters};
use super::{Layout, Unit, coders, turns};
use crate::annotation::{Annotation, leading};
use crate::chat::{Chat, Message, Row, SEEKER, by_one_annotator};
use crate::text::{Span, name_key, sentence_texts};

pub const TEXT: &str = "text";
pub const CHAT: &str = "chat";
pub const SPEAKER: &str = "speaker";
pub const PREDICTED: &str = "_predicted";
pub const CONFIDENCE: &str = "_confidence";
/// Stands in place of the confidence, which a language model does not give.
pub const PREDICTED_BY: &str = "_predicted_by";

pub struct TranscriptTable {
    pub table: Table,
    pub columns: Columns,
    /// What a row is, unless the table is our own export, whose rows follow its spans.
    pub unit: Option<Unit>,
    /// The one chat that all the rows are, in a table with speakers and no column of chats.
    session: Option<String>,
    /// Stand in for the ids of utterances that have a row for each coder.
    utterances: HashMap<usize, usize>,
}

/// A chat while its rows are added.
#[derive(Default)]
struct Draft {
    chat: Chat,
    /// Of the last message, in code points.
    length: usize,
    /// Where each coder has a row for an utterance: its message, by its id and words, and which time each coder has met those.
    coded: HashMap<([String; 3], usize), usize>,
    times_met: HashMap<([String; 3], String), usize>,
}

impl TranscriptTable {
    /// `session` names the file.
    pub fn new(table: Table, layout: &Layout, session: &str) -> Result<Self> {
        let columns = Columns::of(&table, layout)?;
        let session = (columns.speaker.is_some() && columns.chat.is_none()).then(|| session.to_owned());
        let unit = columns.record.is_none().then(|| layout.unit.unwrap_or(Unit::Row));
        let utterances = columns.coder.map(|_| coders::utterance_numbers(&table, &columns)).unwrap_or_default();
        let mut read = Self { table, columns, unit, session, utterances };
        read.unpack_dialogues()?;
        if unit == Some(Unit::Sentence) {
            read.divide_rows(|text| {
                sentence_texts(text).into_iter().map(|sentence| (None, sentence.to_owned())).collect()
            })?;
        }
        let has_no_chat = |row: &&TableRow| read.columns.chat.is_some_and(|at| row.cells[at].trim().is_empty());
        if let Some(row) =
            read.table.rows.iter().find(has_no_chat).filter(|_| !read.table.rows.iter().all(|row| has_no_chat(&row)))
        {
            let remark = format!(
                "row {}: the chat cell is empty, so the row stands alone; fill it if it continues a chat",
                row.number
            );
            read.columns.remarks.push(remark);
        }
        Ok(read)
    }

    /// What was assumed for want of a column, if the table has others that might have been meant.
    pub fn doubt(&self) -> Option<&'static str> {
        let has_others = !self.columns.layers.is_empty() || !self.columns.notes.is_empty();
        match (self.columns.speaker, self.columns.chat) {
            (Some(_), None) => Some("no column names the chats, so it is one chat; name one with --chat COLUMN"),
            (None, _) => {
                Some("no column names the speakers, so all the words are the seeker's; name one with --speaker COLUMN")
            }
            _ => None,
        }
        .filter(|_| has_others)
    }

    /// Several files' rows as one table, with every file's other columns.
    pub fn joined(tables: Vec<Self>) -> Self {
        let (mut header, mut rows) = (IndexSet::from([CHAT, SPEAKER, TEXT].map(str::to_owned)), Vec::new());
        let mut names = HashSet::new();
        for (read, file) in tables.iter().zip(1..) {
            let jobs = [read.columns.chat, read.columns.speaker, Some(read.columns.text)];
            let place = |(at, name): (usize, &String)| {
                jobs.iter().position(|&job| job == Some(at)).unwrap_or_else(|| {
                    let is_taken = [CHAT, SPEAKER, TEXT].contains(&name_key(name).as_str());
                    header.insert_full(if is_taken { format!("{OWN_PREFIX}{name}") } else { name_key(name) }).0
                })
            };
            let places = read.table.header.iter().enumerate().map(place).collect_vec();
            let session = read
                .session
                .as_ref()
                .map(|name| if names.insert(name) { name.clone() } else { format!("{name} ({file})") });
            for row in &read.table.rows {
                let mut cells = vec![String::new(); header.len()];
                cells[0] = session.clone().unwrap_or_else(|| format!("row-{file}-{}", row.number));
                places.iter().zip(&row.cells).for_each(|(&at, cell)| cells[at].clone_from(cell));
                rows.push(cells);
            }
        }
        rows.iter_mut().for_each(|cells| cells.resize(header.len(), String::new()));
        Self::of_rows(header.into_iter().collect(), rows)
    }

    /// A row for each sentence of the chats.
    pub fn of_sentences(chats: &[Chat]) -> Self {
        let units = chats.iter().flat_map(|chat| {
            chat.messages.iter().flat_map(Message::units).map(|unit| vec![chat.chat.clone(), unit.speaker, unit.text])
        });
        Self::of_rows([CHAT, SPEAKER, TEXT].map(str::to_owned).into(), units)
    }

    /// The first three columns are the chat, the speaker and the words.
    fn of_rows(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let table = Table {
            header,
            rows: rows.into_iter().zip(2..).map(|(cells, number)| TableRow { number, cells }).collect(),
        };
        Self {
            table,
            columns: Columns { chat: Some(0), speaker: Some(1), text: 2, ..Columns::default() },
            unit: None,
            session: None,
            utterances: HashMap::new(),
        }
    }

    /// Where most cells hold a whole dialogue, each turn gets a row.
    fn unpack_dialogues(&mut self) -> Result<()> {
        let is_dialogue = |row: &&TableRow| {
            let text = &row.cells[self.columns.text];
            let (turns, unspoken) = if text.contains('\n') { turns::from_lines(text) } else { (Vec::new(), 0) };
            unspoken == 0 && !turns.iter().map(|turn| &turn.speaker).all_equal()
        };
        if self.columns.speaker.is_some()
            || 2 * self.table.rows.iter().filter(is_dialogue).count() <= self.table.rows.len()
        {
            return Ok(());
        }
        self.columns.remarks.push("its cells hold whole dialogues, so each turn is read as a row".to_owned());
        self.columns.chat =
            self.columns.chat.or(self.table.column("id").filter(|at| !self.columns.left_out.contains(at)));
        if self.columns.chat.is_none() {
            self.columns.chat = Some(self.add_column(CHAT, |row| format!("row-{}", row.number)));
        }
        self.columns.speaker = Some(self.add_column(SPEAKER, |_| String::new()));
        self.divide_rows(|text| match turns::from_lines(text) {
            (turns, 0) => turns.into_iter().map(|turn| (Some(turn.speaker), turn.text)).collect(),
            _ => vec![(None, text.to_owned())],
        })
    }

    fn add_column(&mut self, name: &str, cell: impl Fn(&TableRow) -> String) -> usize {
        self.table.header.push(name.to_owned());
        self.table.rows.iter_mut().for_each(|row| row.cells.push(cell(row)));
        self.table.header.len() - 1
    }

    /// `divide` gives each part's speaker, if it has its own, and words. The parts share their row's other cells.
    fn divide_rows(&mut self, divide: impl Fn(&str) -> Vec<(Option<String>, String)>) -> Result<()> {
        const BYTES_IN_CELL: usize = 64;
        let size: usize = self.table.rows.iter().flat_map(|row| &row.cells).map(String::len).sum();
        let (mut rows, mut copied) = (Vec::new(), 0);
        for mut row in std::mem::take(&mut self.table.rows) {
            let parts = divide(&std::mem::take(&mut row.cells[self.columns.text]));
            copied += parts.len() * row.cells.iter().map(|cell| 1 + cell.len() / BYTES_IN_CELL).sum::<usize>();
            check_cells(copied, size)?;
            for (speaker, text) in parts {
                let mut part = row.clone();
                part.cells[self.columns.text] = text;
                self.columns.speaker.zip(speaker).into_iter().for_each(|(at, speaker)| part.cells[at] = speaker);
                rows.push(part);
            }
        }
        self.table.rows = rows;
        Ok(())
    }

    fn filled<'a>(&self, row: &'a TableRow, column: Option<usize>) -> Option<&'a str> {
        let cell = row.cells[column?].trim();
        Some(if self.columns.record.is_some() { unguarded(cell) } else { cell }).filter(|cell| !cell.is_empty())
    }

    /// One message for each row that has text, but for rows whose records join them, and other coders' rows for the same words.
    pub fn chats(&self, file: &str) -> Result<Vec<Chat>> {
        let fault = |row: usize, cause: anyhow::Error| anyhow!("{file}, row {row}: {cause}");
        let mut by_chat: IndexMap<String, Vec<_>> = IndexMap::new();
        for row in &self.table.rows {
            let Some(text) = self.filled(row, Some(self.columns.text)) else { continue };
            let record = self.filled(row, self.columns.record).map(serde_json::from_str::<RowRecord>).transpose();
            let record = record.with_context(|| format!("the {RECORD} cell is damaged; restore it, or empty it"));
            let chat = self.filled(row, self.columns.chat).or(self.session.as_deref());
            let chat = chat.map_or_else(|| format!("row-{}", row.number), str::to_owned);
            by_chat.entry(chat).or_default().push((row, text, record.map_err(|cause| fault(row.number, cause))?));
        }

        let mut chats = Vec::new();
        for (name, mut rows) in by_chat {
            // An export may have been sorted in a spreadsheet.
            if rows.iter().all(|(.., record)| record.is_some()) {
                rows.sort_by_key(|(.., record)| record.as_ref().map(|record| (record.seq, record.part)));
            }
            let mut draft = Draft { chat: Chat { chat: name, ..Chat::default() }, ..Draft::default() };
            for (row, text, record) in rows {
                self.add_row(&mut draft, row, text, record).map_err(|cause| fault(row.number, cause))?;
            }
            for message in &draft.chat.messages {
                check_message(message).map_err(|cause| fault(message.rows[0].number, cause))?;
            }
            chats.push(draft.chat);
        }
        Ok(chats)
    }

    fn add_row(&self, draft: &mut Draft, row: &TableRow, text: &str, record: Option<RowRecord>) -> Result<()> {
        let (messages, role) = (&mut draft.chat.messages, self.filled(row, self.columns.speaker).unwrap_or(SEEKER));
        if let Some(coder) = self.filled(row, self.columns.coder).filter(|_| record.is_none()) {
            let place = || format!("at {}", self.utterances.get(&row.number).unwrap_or(&row.number));
            let words =
                [self.filled(row, self.columns.row).map_or_else(place, str::to_owned), letters(role), letters(text)];
            let times =
                draft.times_met.entry((words.clone(), name_key(coder))).and_modify(|times| *times += 1).or_default();
            let at = *draft.coded.entry((words, *times)).or_insert(messages.len());
            if let Some(message) = messages.get_mut(at) {
                for (at, name) in self.columns.notes.iter().filter(|(at, _)| Some(*at) != self.columns.coder) {
                    self.filled(row, Some(*at)).into_iter().for_each(|cell| add_note(message, name, cell));
                }
                self.add_labels(row, message, message.annotations.len());
                return Ok(());
            }
        }
        let last_seq = messages.last().map(|last| last.seq);
        if !record.as_ref().is_some_and(|record| record.part > 0 && Some(record.seq) == last_seq) {
            draft.length = 0;
            messages.push(Message {
                seq: last_seq.unwrap_or(0).saturating_add(1),
                role: role.to_owned(),
                ..Message::default()
            });
        }
        let message = messages.last_mut().expect("a message was begun");
        let earlier = message.annotations.len();
        match record {
            Some(mut record) => {
                check_fields(&record.chat)?;
                draft.chat.details.append(&mut record.chat);
                record.restore(text, row.number, message, &mut draft.length)?;
            }
            None => {
                draft.length = text.chars().count();
                message.text = text.to_owned();
                message.rows = vec![Row { number: row.number, span: Span::new(0, draft.length) }];
            }
        }
        let notes = self.columns.notes.iter().filter_map(|(at, name)| Some((name, self.filled(row, Some(*at))?)));
        message.details.extend(notes.map(|(name, cell)| (format!("column:{name}"), cell.into())));
        self.add_labels(row, message, earlier);
        Ok(())
    }

    /// Each covers the message's last row, unless the row's record has it already, among the annotations after `earlier`.
    fn add_labels(&self, row: &TableRow, message: &mut Message, earlier: usize) {
        let span = message.rows[message.rows.len() - 1].span;
        let recorded = by_one_annotator(
            &message.annotations[earlier..].iter().filter_map(|found| found.cut_to(span)).collect_vec(),
        );
        let by = self.filled(row, self.columns.coder).map(str::to_owned);
        for (column, layer) in &self.columns.layers {
            let is_recorded = |label: &str| {
                let leader = leading(recorded.iter().filter(|found| found.layer == *layer));
                leader.is_some_and(|found| name_key(&found.label) == name_key(label))
            };
            let label = self.filled(row, Some(*column)).filter(|label| !is_missing(label) && !is_recorded(label));
            message
                .annotations
                .extend(label.map(|label| Annotation { by: by.clone(), ..Annotation::new(layer, label, span) }));
        }
    }
}

/// Beside any other coder's note in the same column.
pub fn add_note(message: &mut Message, column: &str, note: &str) {
    const BETWEEN: &str = " | ";
    match message.details.entry(format!("column:{column}")).or_insert_with(|| note.into()) {
        Value::String(notes) if notes != note && !notes.split(BETWEEN).contains(&note) => notes.extend([BETWEEN, note]),
        _ => {}
    }
}

/// Whether a table may give a layer this name.
pub fn is_free(name: &str) -> bool {
    ![CHAT, SPEAKER, TEXT, RECORD].contains(&name) && !INFORMATIVE.contains(&name) && !name.ends_with(PREDICTED)
}
