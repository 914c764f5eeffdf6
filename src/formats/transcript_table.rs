//! The transcript table: `chat,speaker,text`, then a column for each layer.

use std::collections::HashMap;

use super::table::{Table, TableRow};
use crate::annotation::Annotation;
use crate::chat::{Chat, Message, Row, SEEKER};
use crate::text::{Span, name_key};

pub const TEXT: &str = "text";
const CHAT: &str = "chat";
const SPEAKER: &str = "speaker";
pub const PREDICTED: &str = "_predicted";
pub const CONFIDENCE: &str = "_confidence";

/// One message for each row that has text. Every other filled cell is taken as a label on the whole row.
pub fn chats(table: &Table) -> Vec<Chat> {
    let layers: Vec<(usize, String)> = table
        .header
        .iter()
        .map(|name| name_key(name))
        .enumerate()
        .filter(|(_, key)| may_be_layer(key, table))
        .collect();
    let columns = [CHAT, SPEAKER, TEXT].map(|key| table.column(key));

    let mut chats: Vec<Chat> = Vec::new();
    let mut places = HashMap::new();
    for row in &table.rows {
        let filled = |column: usize| Some(row.cells[column].trim()).filter(|cell| !cell.is_empty());
        let [chat, speaker, Some(text)] = columns.map(|column| column.and_then(filled)) else { continue };
        let name = chat.map_or_else(|| format!("row-{}", row.number), str::to_owned);
        let place = *places.entry(name.clone()).or_insert_with(|| {
            chats.push(Chat { chat: name, ..Chat::default() });
            chats.len() - 1
        });
        let span = Span::whole(text);
        let messages = &mut chats[place].messages;
        messages.push(Message {
            seq: messages.len() as u64 + 1,
            role: speaker.unwrap_or(SEEKER).to_owned(),
            text: text.to_owned(),
            annotations: layers
                .iter()
                .filter_map(|(at, layer)| Some(Annotation::new(layer, filled(*at)?, span)))
                .collect(),
            rows: vec![Row { number: row.number, span }],
            ..Message::default()
        });
    }
    chats
}

fn may_be_layer(key: &str, table: &Table) -> bool {
    let is_confidence =
        key.strip_suffix(CONFIDENCE).is_some_and(|layer| table.column(&format!("{layer}{PREDICTED}")).is_some());
    !["", CHAT, SPEAKER, TEXT].contains(&key) && !key.ends_with(PREDICTED) && !is_confidence
}

/// The first row with no chat, in a table whose other rows have one. Merged cells leave such rows.
pub fn row_without_chat(table: &Table) -> Option<usize> {
    let column = table.column(CHAT)?;
    let is_blank = |row: &&TableRow| row.cells[column].trim().is_empty();
    table.rows.iter().find(is_blank).filter(|_| !table.rows.iter().all(|row| is_blank(&row))).map(|row| row.number)
}

/// A row for each sentence of the chats.
pub fn of_sentences(chats: &[Chat]) -> Table {
    let units = chats.iter().flat_map(|chat| {
        chat.messages.iter().flat_map(Message::units).map(|unit| vec![chat.chat.clone(), unit.speaker, unit.text])
    });
    Table {
        header: [CHAT, SPEAKER, TEXT].map(str::to_owned).into(),
        rows: units.zip(2..).map(|(cells, number)| TableRow { number, cells }).collect(),
    }
}
