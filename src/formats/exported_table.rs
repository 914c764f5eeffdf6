//! Chats as a transcript table that loses nothing: one column holds, as JSON, whatever the others cannot.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, izip};
use jiff::Timestamp;
use rust_xlsxwriter::{Format, Workbook};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{BYTE_ORDER_MARK, ChatWriter};
use crate::annotation::{Annotation, check_spans, share_out};
use crate::chat::{Chat, Message, Row};
use crate::coding::disputes_by_row;
use crate::text::{Span, SpanIndex};

pub const RECORD: &str = "stagecoach_record";
/// These are for the reader, and the record is what counts.
pub const INFORMATIVE: [&str; 6] = ["seq", "at", "study", "arm", "unfinished", "disputed_layers"];
/// A spreadsheet takes a cell that starts with one of these for a formula. The apostrophe guards itself.
const RISKY_STARTS: [char; 7] = ['=', '+', '-', '@', '\t', '\r', '\''];
const ROWS_IN_SHEET: u32 = 1 << 20;

/// One row's share of its message. Offsets count from the start of `before`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RowRecord {
    pub seq: u64,
    pub part: usize,
    /// Of the text cell, to notice if it has been edited.
    length: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    #[serde(skip_serializing_if = "String::is_empty")]
    before: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    after: String,
    annotations: Vec<Annotation>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    message: Map<String, Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub chat: Map<String, Value>,
}

impl RowRecord {
    /// Adds the row to the end of its message, whose `length` in code points it keeps up.
    pub fn restore(self, text: &str, number: usize, message: &mut Message, length: &mut usize) -> Result<()> {
        ensure!(
            Span::whole(text).len() == self.length,
            "the text has changed since it was exported, so its spans no longer fit; restore it, or empty the {RECORD} cell"
        );
        let (piece, offset) = (format!("{}{text}{}", self.before, self.after), *length);
        check_spans(&self.annotations, &piece, "this row")?;
        message.rows.push(Row { number, span: Span::whole(text).shifted(offset + self.before.chars().count()) });
        message.annotations.extend(self.annotations.iter().map(|span| span.moved_to(span.span().shifted(offset))));
        message.text += &piece;
        *length += piece.chars().count();
        message.details.extend(self.message);
        (message.seq, message.at) = (self.seq, self.at);
        Ok(())
    }
}

fn header(layers: &[String]) -> Vec<String> {
    let layers = layers.iter().map(String::as_str);
    ["chat", "speaker", "text"]
        .into_iter()
        .chain(layers)
        .chain(INFORMATIVE)
        .chain([RECORD])
        .map(str::to_owned)
        .collect()
}

fn rows(chat: &Chat, layers: &[String]) -> Vec<Vec<String>> {
    let detail =
        |name| chat.details.get(name).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let mut rows = Vec::new();
    for message in &chat.messages {
        let ends = message.rows.iter().dropping_back(1).map(|row| row.span.end).chain([usize::MAX]);
        let pieces =
            [0].into_iter().chain(ends).tuple_windows().map(|(start, end)| Span::new(start, end)).collect_vec();
        let (shares, span_index) = (share_out(&message.annotations, &pieces), SpanIndex::new(&message.text));
        let parts = izip!(&message.rows, message.units(), pieces, shares, disputes_by_row(message));
        for (part, (row, unit, piece, touching, disputed)) in parts.enumerate() {
            let inside = touching.into_iter().filter_map(|found| Some(found.moved_to(found.span().within(piece)?)));
            let record = RowRecord {
                seq: message.seq,
                part,
                length: row.span.len(),
                at: message.at,
                before: span_index.of(Span::new(piece.start, row.span.start)).to_owned(),
                after: span_index.of(Span::new(row.span.end, piece.end)).to_owned(),
                annotations: inside.collect(),
                message: if part == 0 { message.details.clone() } else { Map::new() },
                chat: chat.details_for_part(rows.is_empty()),
            };
            let about = [Some(message.seq.to_string()), message.at.map(|at| at.to_string())];
            let about =
                about.into_iter().chain(["study", "arm", "unfinished"].map(detail)).chain([Some(disputed.join(", "))]);
            let labels = layers
                .iter()
                .map(|layer| unit.label(layer).filter(|_| !disputed.contains(&layer.as_str())).map(str::to_owned));
            let cells = [chat.chat.clone(), message.role.clone(), unit.text.replace('\0', "\u{fffd}")].into_iter();
            let cells = cells.chain(labels.chain(about).map(Option::unwrap_or_default));
            rows.push(cells.chain([serde_json::to_string(&record).expect("a record is plain data")]).collect());
        }
    }
    rows
}

pub fn guarded(cell: String) -> String {
    if cell.starts_with(RISKY_STARTS) { format!("'{cell}") } else { cell }
}

pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.starts_with(RISKY_STARTS)).unwrap_or(cell)
}

pub struct CsvWriter<W: Write> {
    out: csv::Writer<W>,
    layers: Vec<String>,
}

impl<W: Write> CsvWriter<W> {
    pub fn new(mut out: W, layers: Vec<String>) -> Result<Self> {
        out.write_all(BYTE_ORDER_MARK.as_bytes())?;
        let mut out = csv::Writer::from_writer(out);
        out.write_record(header(&layers).into_iter().map(guarded))?;
        Ok(Self { out, layers })
    }
}

impl<W: Write> ChatWriter for CsvWriter<W> {
    fn write(&mut self, chat: &Chat) -> Result<()> {
        for row in rows(chat, &self.layers) {
            self.out.write_record(row.into_iter().map(guarded)).map_err(std::io::Error::from)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.out.flush()?)
    }
}

pub struct WorkbookWriter<W> {
    out: W,
    layers: Vec<String>,
    workbook: Workbook,
    next_row: u32,
}

impl<W: Write + Send> WorkbookWriter<W> {
    pub fn new(out: W, layers: Vec<String>) -> Result<Self> {
        let mut writer = Self { out, layers, workbook: Workbook::new(), next_row: 0 };
        writer.add_sheet()?;
        Ok(writer)
    }

    fn add_sheet(&mut self) -> Result<()> {
        let sheet = self.workbook.add_worksheet_with_constant_memory()?;
        sheet.set_column_width(2, 80)?.set_freeze_panes(1, 0)?;
        sheet.write_row_with_format(0, 0, header(&self.layers), &Format::new().set_bold())?;
        self.next_row = 1;
        Ok(())
    }
}

impl<W: Write + Send> ChatWriter for WorkbookWriter<W> {
    fn write(&mut self, chat: &Chat) -> Result<()> {
        let rows = rows(chat, &self.layers);
        if self.next_row + rows.len() as u32 > ROWS_IN_SHEET {
            self.add_sheet()?;
        }
        let sheet = self.workbook.worksheets_mut().last_mut().expect("a sheet was added");
        for row in rows {
            // A string cell is never a formula, so only what would read back as guarded needs a guard.
            let cells = row.into_iter().map(|cell| if unguarded(&cell) == cell { cell } else { guarded(cell) });
            sheet
                .write_row(self.next_row, 0, cells)
                .with_context(|| format!("chat \"{}\" does not fit a sheet; use CSV", chat.chat))?;
            self.next_row += 1;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.workbook.save_to_writer(&mut self.out)?;
        Ok(self.out.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Input;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..crate::seeded() })]

        #[test]
        fn any_words_and_spans_come_back_from_either_kind_of_table(texts in prop::collection::vec("[ \n]?[='@é7-][aé=' .!,;\"\n\r👍]{0,16}", 1..4)) {
            let message = |(text, seq): (String, u64)| {
                let annotations = vec![Annotation { by: Some("ana".into()), ..Annotation::new("act", "goal", Span::new(0, 1)) }];
                let mut message = Message { seq, role: "-x".into(), text, annotations, ..Message::default() };
                message.cut_into_rows(0);
                message
            };
            let chat = Chat { chat: "=c".into(), messages: texts.into_iter().zip(2..).map(message).collect(), ..Chat::default() };
            let (mut csv, mut workbook, layers) = (Vec::new(), Vec::new(), || vec!["act".to_owned()]);
            let writers: [Box<dyn ChatWriter>; 2] =
                [Box::new(CsvWriter::new(&mut csv, layers()).unwrap()), Box::new(WorkbookWriter::new(&mut workbook, layers()).unwrap())];
            for mut writer in writers {
                writer.write(&chat).and_then(|()| writer.finish()).unwrap();
            }
            for (name, bytes) in [("t.csv", csv), ("t.xlsx", workbook)] {
                prop_assert_eq!(serde_json::json!(Input::named(name, bytes).chats().unwrap()), serde_json::json!([chat]));
            }
        }
    }
}
