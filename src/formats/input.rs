//! A file that someone has given us, and which reader it needs.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use zip::ZipArchive;

use super::column_jobs::TEXT_HEADINGS;
use super::limits::{MOST_FILE_BYTES, check_archive, check_table};
use super::table::{Header, Table};
use super::transcript_table::TranscriptTable;
use super::turns::{self, Turn};
use super::{
    Layout, captions, chat_lines, chat_script, extension, json_table, label_studio, qualtrics, text_grid,
    word_document, workbook,
};
use crate::chat::Chat;
use crate::reporting;
use crate::text::name_key;

/// Enough to tell the encoding by.
const SAMPLE_BYTES: usize = 256 << 10;
/// Text with fewer turns than one in so many lines is not a dialogue.
const MOST_LINES_IN_TURN: usize = 20;
const OTHER_WORKBOOKS: [&str; 2] = ["xls", "ods"];

/// A file, or standard input.
pub struct Input {
    pub name: String,
    pub(super) extension: String,
    /// What its chat is called, unless a column says.
    pub(super) session: String,
    /// The other speakers' files, where a session has one for each.
    pub(super) other_tracks: Vec<Self>,
    bytes: Vec<u8>,
    pub layout: Layout,
    /// Then what is guessed is also given as a note.
    is_from_terminal: bool,
    remarks: Mutex<Vec<String>>,
}

/// What a file holds, before any column is given its job.
pub enum Body {
    Table(Table),
    Turns(Vec<Turn>),
    Chats(Vec<Chat>),
}

pub enum Contents {
    Table(Box<TranscriptTable>),
    Chats(Vec<Chat>),
}

impl Contents {
    /// Of one input as it is, and of several as one table if they are all tables.
    pub fn joined(inputs: &[Input]) -> Result<Self> {
        let mut all: Vec<Self> = inputs.iter().map(Input::contents).collect::<Result<_>>()?;
        if all.len() == 1 {
            return Ok(all.remove(0));
        } else if all.iter().any(|contents| matches!(contents, Self::Chats(_))) {
            let chats = all.into_iter().zip(inputs).map(|(contents, input)| contents.chats(&input.name));
            return Ok(Self::Chats(chats.collect::<Result<Vec<_>>>()?.concat()));
        }
        let tables =
            all.into_iter().filter_map(|contents| if let Self::Table(table) = contents { Some(*table) } else { None });
        Ok(Self::Table(Box::new(TranscriptTable::joined(tables.collect()))))
    }

    pub fn chats(self, file: &str) -> Result<Vec<Chat>> {
        match self {
            Self::Table(table) => table.chats(file),
            Self::Chats(chats) => Ok(chats),
        }
    }
}

impl Input {
    pub fn named(name: &str, bytes: Vec<u8>) -> Self {
        let extension = extension(Path::new(name));
        let session = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Self {
            name: name.to_owned(),
            extension,
            session,
            other_tracks: Vec::new(),
            bytes,
            layout: Layout::default(),
            is_from_terminal: false,
            remarks: Mutex::default(),
        }
    }

    pub fn laid_out(self, layout: &Layout) -> Self {
        Self { layout: layout.clone(), ..self }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let is_piped = path == Path::new("-");
        let name = if is_piped { "standard input".to_owned() } else { path.display().to_string() };
        let too_large = || format!("{name} is over {} GB; split it into several files", MOST_FILE_BYTES >> 30);
        ensure!(is_piped || !path.metadata().is_ok_and(|file| file.len() > MOST_FILE_BYTES), too_large());
        let mut bytes = Vec::new();
        let mut read = |source: &mut dyn Read| source.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes);
        let length =
            if is_piped { read(&mut std::io::stdin()) } else { File::open(path).and_then(|mut file| read(&mut file)) };
        ensure!(length.with_context(|| format!("cannot read {name}"))? as u64 <= MOST_FILE_BYTES, too_large());
        Ok(Self { is_from_terminal: true, ..Self::named(&name, bytes) })
    }

    /// The one file in it, if it is a .zip archive.
    pub fn unzipped(&self) -> Result<Option<Self>> {
        let unzip = || -> Result<Self> {
            check_archive(&self.bytes, "it is not a readable .zip archive")?;
            let (mut archive, mut bytes) = (ZipArchive::new(Cursor::new(&self.bytes))?, Vec::new());
            ensure!(archive.len() == 1, "it holds {} files; unpack it, and name the one to read", archive.len());
            let mut file = archive.by_index(0)?;
            file.read_to_end(&mut bytes)?;
            Ok(Self { name: self.name.clone(), ..Self::named(&file.name()?, bytes) })
        };
        (self.extension == "zip").then(unzip).transpose().with_context(|| self.name.clone())
    }

    pub fn is_script(&self) -> bool {
        self.extension == "chat"
    }

    pub fn is_public_labels(&self) -> bool {
        self.extension == "labels"
    }

    pub fn text(&self) -> Result<Cow<'_, str>> {
        ensure!(
            !OTHER_WORKBOOKS.contains(&self.extension.as_str()),
            "{}: this kind of workbook cannot be read; save it as .xlsx or CSV",
            self.name
        );
        let (mut detector, sample) =
            (EncodingDetector::new(Iso2022JpDetection::Deny), Encoding::ascii_valid_up_to(&self.bytes));
        let end = self.bytes.len().min(sample + SAMPLE_BYTES);
        detector.feed(&self.bytes[..end], end == self.bytes.len());
        let (text, _, malformed) = detector.guess(None, Utf8Detection::Allow).decode(&self.bytes);
        ensure!(
            !malformed && !text.contains('\0'),
            "{} is not text in any one encoding; save it as UTF-8 (\"CSV UTF-8\" in Excel)",
            self.name
        );
        Ok(text)
    }

    pub fn table(&self, header: Header<'_>) -> Result<Table> {
        if self.is_workbook() {
            Table::from_workbook(&self.name, &self.bytes, header, self.layout.sheet.as_deref())
        } else {
            Table::from_delimited(&self.name, &self.text()?, header)
        }
    }

    fn is_workbook(&self) -> bool {
        self.extension == "xlsx"
    }

    /// None unless it is a sound workbook.
    pub fn sheets(&self) -> Vec<String> {
        let sheets = self.is_workbook().then(|| workbook::sheets(&self.bytes).ok()).flatten();
        sheets.into_iter().flatten().map(|(name, _)| name).collect()
    }

    pub fn chats(&self) -> Result<Vec<Chat>> {
        self.contents()?.chats(&self.name)
    }

    pub fn contents(&self) -> Result<Contents> {
        self.contents_of(self.body()?)
    }

    pub fn contents_of(&self, body: Body) -> Result<Contents> {
        match body {
            Body::Table(mut table) => {
                if qualtrics::take_questions(&mut table).is_some() {
                    self.remark("it is Qualtrics' export, so its extra headers, previews and addresses are left out");
                    qualtrics::blank_addresses(&mut table);
                }
                let contents = self.transcript(table, &self.layout)?;
                if let Contents::Table(read) = &contents {
                    read.doubt().into_iter().for_each(|doubt| self.remark(doubt));
                }
                Ok(contents)
            }
            Body::Turns(turns) => {
                self.transcript(turns::table(turns), &Layout { unit: self.layout.unit, ..Layout::default() })
            }
            Body::Chats(chats) => Ok(Contents::Chats(chats)),
        }
    }

    pub fn body(&self) -> Result<Body> {
        let text_column = self.layout.text.as_deref().filter(|name| !name.is_empty()).map(name_key);
        self.body_under(text_column.as_deref().map_or(Header::Usual(TEXT_HEADINGS), Header::With))
    }

    pub fn body_under(&self, header: Header<'_>) -> Result<Body> {
        let name = &self.name;
        if self.is_workbook() {
            return self.table(header).map(Body::Table);
        } else if !self.other_tracks.is_empty() {
            return self.joined_tracks().map(Body::Turns);
        }
        let text = match self.extension.as_str() {
            "docx" => word_document::text(&self.bytes).with_context(|| name.clone())?.into(),
            _ => self.text()?,
        };
        match self.extension.as_str() {
            "chat" => chat_script::read(name, &text).map(Body::Chats),
            "json" | "jsonl" if let Some(table) = json_table::read(&text).with_context(|| name.clone())? => {
                Ok(Body::Table(table))
            }
            "json" if text.trim_start().starts_with('[') => label_studio::read(name, &text).map(Body::Chats),
            kind if kind == "jsonl" || text.trim_start().starts_with('{') => {
                chat_lines::read(name, &text).map(Body::Chats)
            }
            kind if !["csv", "tsv"].contains(&kind)
                && let Some(turns) = self.turns(&text)? =>
            {
                ensure!(!turns.is_empty(), "{name} holds no words");
                Ok(Body::Turns(turns))
            }
            _ => Table::from_delimited(name, &text, header).map(Body::Table),
        }
    }

    /// Each speaker is named as their file's name ends, since a lone tier may be called anything.
    fn joined_tracks(&self) -> Result<Vec<Turn>> {
        let mut pieces = Vec::new();
        for track in [self].into_iter().chain(&self.other_tracks) {
            let speaker = track.name.rsplit(['_', '-', '.']).nth(1).unwrap_or_default();
            let own = text_grid::pieces(&track.text()?).with_context(|| track.name.clone())?;
            pieces.extend(own.into_iter().map(|(time, piece)| (time, Turn { speaker: speaker.to_owned(), ..piece })));
        }
        self.other_tracks
            .iter()
            .for_each(|track| self.remark(&format!("reading {} as another speaker in the same session", track.name)));
        Ok(text_grid::in_order(pieces))
    }

    /// `None` if the text is no dialogue, and so may be a table.
    fn turns(&self, text: &str) -> Result<Option<Vec<Turn>>> {
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let lines = text.lines().filter(|line| !line.trim().is_empty()).count();
        check_table(text.lines().count(), 1, text.len()).with_context(|| self.name.clone())?;
        if text_grid::is(text) {
            return text_grid::read(text).map(Some).with_context(|| self.name.clone());
        } else if captions::are_in(text) {
            return Ok(Some(captions::read(text)));
        }
        // A table's header comes first, and a title such as "Transcript" does not name several columns.
        let first = text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let is_header = self.layout.text.is_some()
            || Table::from_delimited("", first, Header::Usual(TEXT_HEADINGS))
                .is_ok_and(|table| table.header.len() > 1 || table.column("text").is_some());
        let (turns, unspoken) = if is_header { (Vec::new(), 0) } else { turns::from_lines(text) };
        let is_dialogue =
            !turns.is_empty() && lines <= MOST_LINES_IN_TURN * turns.len() && unspoken <= MOST_LINES_IN_TURN;
        if is_dialogue && unspoken > 0 {
            self.remark(&format!("leaving out the {unspoken} lines before the first speaker's"));
        }
        Ok(is_dialogue.then_some(turns))
    }

    fn transcript(&self, table: Table, layout: &Layout) -> Result<Contents> {
        let table = TranscriptTable::new(table, layout, &self.session).with_context(|| self.name.clone())?;
        // The console shows these beside the columns.
        if self.is_from_terminal && !table.columns.guesses.is_empty() {
            self.remark(&format!("reading it with {}", table.columns.guesses.join(" ")));
        }
        table.columns.remarks.iter().for_each(|remark| self.remark(remark));
        Ok(Contents::Table(Box::new(table)))
    }

    pub fn remark(&self, remark: &str) {
        if self.is_from_terminal {
            reporting::note(format!("{}: {remark}", self.name));
        }
        self.remarks.lock().expect("nothing panics while it holds the remarks").push(remark.to_owned());
    }

    /// What has been remarked on while it was read.
    pub fn remarks(&self) -> Vec<String> {
        self.remarks.lock().expect("nothing panics while it holds the remarks").clone()
    }
}
