//! Labelling a transcript, with the code that labels a live chat or by a language model.

use std::collections::HashMap;
use std::fmt;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;

use super::{LlmCoder, Preparer};
use crate::annotation::Annotation;
use crate::chat::{Chat, Message, Row};
use crate::formats::table::Table;
use crate::formats::transcript_table::{CONFIDENCE, PREDICTED, PREDICTED_BY, TranscriptTable};
use crate::formats::{Contents, chat_lines};
use crate::nlu::{Labelled, Labeller, LayerModel, Outlook};
use crate::reporting::Progress;
use crate::scheme;
use crate::text::sentences;

/// Chats are encoded and labelled a few at a time, which bounds the memory for a long file.
const ROWS_AT_ONCE: usize = 1000;

pub enum Coder {
    Trained(Labeller, Preparer),
    Llm(Box<LlmCoder>),
}

impl Coder {
    fn layers(&self) -> Vec<&str> {
        match self {
            Self::Trained(labeller, _) => labeller.models().map(|model| model.layer.as_str()).collect(),
            Self::Llm(coder) => coder.layers.iter().map(|layer| layer.name.as_str()).collect(),
        }
    }

    /// The annotations of each row of each message, counted from the row's start. `pick` takes them from trained models.
    fn annotate(
        &self,
        chats: &[Chat],
        pick: impl Fn(&Labeller, Labelled) -> Vec<Annotation>,
    ) -> Result<Vec<Vec<Annotation>>> {
        let coder = match self {
            Self::Llm(coder) => coder,
            Self::Trained(labeller, preparer) => {
                return Ok(by_row(chats, labeller, preparer).into_iter().map(|row| pick(labeller, row)).collect());
            }
        };
        let units = chats.iter().map(|chat| chat.messages.iter().flat_map(Message::units).collect_vec()).collect_vec();
        let mut rows = vec![Vec::new(); units.iter().map(Vec::len).sum()];
        for layer in &coder.layers {
            let found = coder.label(layer, &units.iter().map(Vec::as_slice).collect_vec())?;
            rows.iter_mut().zip(found).for_each(|(row, annotation)| row.extend(annotation));
        }
        Ok(rows)
    }
}

impl fmt::Display for Coder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let labeller = match self {
            Self::Trained(labeller, _) => labeller,
            Self::Llm(coder) => return write!(f, "the language model {}", coder.model()),
        };
        let models =
            self.layers().into_iter().map(|layer| format!("{} for {layer}", labeller.id(layer).unwrap_or_default()));
        write!(f, "the models {}", models.format(", "))
    }
}

/// The same rows, with each layer's label added, and its confidence or else the language model's name.
pub fn as_table(file: &str, contents: Contents, coder: &Coder, out: impl Write) -> Result<()> {
    let mut transcript = match contents {
        Contents::Table(table) => *table,
        Contents::Chats(chats) => TranscriptTable::of_sentences(&chats),
    };
    // Each row gets labels, even where several were cut from one or repeat an utterance for another coder.
    transcript.columns.coder = None;
    let (layers, mut chats) = (coder.layers(), transcript.chats(file)?);
    if !transcript.table.rows.iter().map(|row| row.number).all_unique() {
        transcript.table.rows.iter_mut().zip(1..).for_each(|(row, number)| row.number = number);
        chats = transcript.chats(file)?;
    }
    let mut table = transcript.table;
    let rows = chats.iter().flat_map(|chat| &chat.messages).flat_map(|message| &message.rows);
    let leading = |_: &Labeller, row: Labelled| {
        layers.iter().filter_map(|layer| Some(row.leading(layer)?.annotation(layer))).collect()
    };
    let labelled: HashMap<usize, _> = rows.map(|row| row.number).zip(coder.annotate(&chats, leading)?).collect();

    let (own, other) =
        if matches!(coder, Coder::Llm(_)) { (PREDICTED_BY, CONFIDENCE) } else { (CONFIDENCE, PREDICTED_BY) };
    for layer in &layers {
        // What an earlier labelling left there would be taken for this one's.
        if let Some(stale) =
            table.column(&format!("{layer}{other}")).filter(|_| table.column(&format!("{layer}{PREDICTED}")).is_some())
        {
            table.rows.iter_mut().for_each(|row| row.cells[stale].clear());
        }
        let columns = [PREDICTED, own].map(|suffix| column_for(&mut table, &format!("{layer}{suffix}")));
        for row in &mut table.rows {
            let found = labelled.get(&row.number).into_iter().flatten().find(|found| found.layer == *layer);
            let cells = found.map(|Annotation { label, confidence, by, .. }| {
                (
                    label.clone(),
                    confidence.map(|confidence| format!("{confidence:.3}")).or(by.clone()).unwrap_or_default(),
                )
            });
            (row.cells[columns[0]], row.cells[columns[1]]) = cells.unwrap_or_default();
        }
    }
    let mut writer = csv::Writer::from_writer(out);
    for record in [&table.header].into_iter().chain(table.rows.iter().map(|row| &row.cells)) {
        writer.write_record(record).map_err(std::io::Error::from)?;
    }
    Ok(writer.flush()?)
}

/// A file that was labelled before keeps its columns.
fn column_for(table: &mut Table, name: &str) -> usize {
    table.column(name).unwrap_or_else(|| {
        table.header.push(name.to_owned());
        table.rows.iter_mut().for_each(|row| row.cells.push(String::new()));
        table.header.len() - 1
    })
}

/// The same chats, with the models' spans beside the annotations that they had.
pub fn as_chats(file: &str, contents: Contents, coder: &Coder, mut out: impl Write) -> Result<()> {
    let (is_table, layers) = (matches!(contents, Contents::Table(_)), coder.layers());
    let is_layer = |name: &str| scheme::layer(name).is_some() || layers.contains(&name);
    let mut chats = contents.chats(file)?;
    for message in chats.iter_mut().flat_map(|chat| &mut chat.messages) {
        message.rows = sentence_rows(message);
        for other_column in message.annotations.extract_if(.., |annotation| is_table && !is_layer(&annotation.layer)) {
            message.details.insert(format!("column:{}", other_column.layer), other_column.label.into());
        }
    }

    let mut labelled = coder.annotate(&chats, |labeller, row| labeller.annotations(&row, 0))?.into_iter();
    for mut chat in chats {
        for message in &mut chat.messages {
            let found: Vec<_> = message
                .rows
                .iter()
                .zip(&mut labelled)
                .flat_map(|(row, found)| {
                    found.into_iter().map(|found| found.moved_to(found.span().shifted(row.span.start)))
                })
                .collect();
            message
                .annotations
                .retain(|earlier| found.iter().all(|fresh| (&fresh.by, &fresh.layer) != (&earlier.by, &earlier.layer)));
            message.annotations.extend(found);
        }
        chat_lines::write(&chat, &mut out)?;
    }
    Ok(out.flush()?)
}

pub(in crate::research) fn sentence_rows(message: &Message) -> Vec<Row> {
    sentences(&message.text).into_iter().map(|span| Row { number: 0, span }).collect()
}

/// For each message in turn, the models' spans in all of its rows.
pub(in crate::research) fn by_message(
    chats: &[Chat],
    labeller: &Labeller,
    preparer: &Preparer,
) -> Vec<Vec<Annotation>> {
    let mut labelled = by_row(chats, labeller, preparer).into_iter();
    let annotations = |message: &Message| -> Vec<Annotation> {
        let rows = message.rows.iter().zip(&mut labelled);
        rows.flat_map(|(row, found)| labeller.annotations(&found, row.span.start)).collect()
    };
    chats.iter().flat_map(|chat| &chat.messages).map(annotations).collect()
}

/// One result for each row of each message, in order.
fn by_row(chats: &[Chat], labeller: &Labeller, preparer: &Preparer) -> Vec<Labelled> {
    let rows = |chat: &Chat| chat.messages.iter().map(|message| message.rows.len()).sum::<usize>();
    let progress = Progress::start("Labelling", chats.iter().map(rows).sum());
    let mut taken = 0;
    let batches = chats.chunk_by(|chat, _| {
        taken = if taken < ROWS_AT_ONCE { taken + rows(chat) } else { 0 };
        taken > 0
    });
    let will_segment = labeller.models().any(LayerModel::finds_segments);
    let dialogues = batches.flat_map(|batch| preparer.sentences(batch, will_segment, &progress));
    dialogues
        .flat_map(|sentences| labeller.label_from(0, &sentences.iter().collect::<Vec<_>>(), Outlook::Hindsight))
        .collect()
}
