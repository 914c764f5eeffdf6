//! Our labels for other people's public text, keyed by a hash of each sentence.
//!
//! The repository holds no public text, yet anyone who has the source file can rebuild the weights.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use sha2::{Digest, Sha256};

use super::chat_script::cell_parts;
use super::table::Header;
use super::transcript_table::TranscriptTable;
use super::{Input, Layout};
use crate::annotation::Annotation;
use crate::chat::{Chat, Message, Row};
use crate::text::{Span, sentences};

#[derive(Default)]
pub struct PublicLabels {
    /// The name of the file that holds the text.
    pub source: String,
    text_columns: Vec<String>,
    /// Layers that the source's own authors labelled, to train on beside ours.
    kept_layers: Vec<String>,
    /// A column, and the value that a row must have in it to be trained on.
    only: Option<(String, String)>,
    /// The layer and label of every sentence that is not listed.
    otherwise: Vec<(String, String, Option<Span>)>,
    layers: Vec<String>,
    /// By sentence key: the layer, the label, and a span unless it is the whole sentence.
    labels: HashMap<String, Vec<(String, String, Option<Span>)>>,
}

/// The source's rows with its authors' labels, and its sentences with ours.
pub struct Joined {
    pub theirs: Vec<Chat>,
    pub ours: Vec<Chat>,
}

impl PublicLabels {
    pub fn read(file: &str, text: &str) -> Result<Self> {
        let mut read = Self::default();
        for (line, number) in
            text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'))
        {
            read.read_line(line).map_err(|error| anyhow!("{file}, row {number}: {error}"))?;
        }
        ensure!(
            !read.source.is_empty() && !read.text_columns.is_empty(),
            "{file} needs a \"source:\" and a \"text:\" line"
        );
        Ok(read)
    }

    fn read_line(&mut self, line: &str) -> Result<()> {
        let (key, rest) = line.split_once(':').context("expected \"key: value\"")?;
        let cells: Vec<String> = rest.split('|').map(|cell| cell.trim().to_owned()).collect();
        match key {
            "source" => self.source = cells.concat(),
            "text" => self.text_columns = cells,
            "keep" => self.kept_layers = cells,
            "only" => self.only = Some(setting(rest)?),
            "otherwise" => self.otherwise.push(setting(rest).map(|(layer, label)| (layer, label, None))?),
            "layers" => self.layers = cells,
            _ => {
                ensure!(cells.len() == self.layers.len(), "{} cells, but {} layers", cells.len(), self.layers.len());
                let labels = self.labels.entry(key.to_owned()).or_default();
                for (layer, cell) in self.layers.iter().zip(&cells) {
                    for (label, offsets) in cell_parts(cell)? {
                        labels.push((layer.clone(), label.to_owned(), offsets.map(read_span).transpose()?));
                    }
                }
            }
        }
        Ok(())
    }

    pub fn join(&self, folder: &Path) -> Result<Joined> {
        let mut table = Input::read(&folder.join(&self.source))?.table(Header::With(&self.text_columns[0]))?;
        if let Some((name, value)) = &self.only {
            let column = table.column(name).with_context(|| format!("{} has no column \"{name}\"", self.source))?;
            table.rows.retain(|row| row.cells[column] == *value);
        }
        let mut joined = Joined { theirs: Vec::new(), ours: Vec::new() };
        for name in &self.text_columns {
            // Our labels are keyed by the speakers that these exact columns give.
            let exact = |job: &str| Some(table.column(job).map_or("", |_| job).to_owned());
            let layout = Layout {
                text: Some(name.clone()),
                speaker: exact("speaker"),
                chat: exact("chat"),
                coder: Some(String::new()),
                ..Layout::default()
            };
            let transcript = TranscriptTable::new(table, &layout, &self.source).with_context(|| self.source.clone())?;
            for mut chat in transcript.chats(&self.source)? {
                let messages: Vec<Message> = chat.messages.iter().map(|message| self.labelled(message)).collect();
                if messages.iter().any(|message| !message.annotations.is_empty()) {
                    joined.ours.push(Chat { chat: chat.chat.clone(), messages, ..Chat::default() });
                }
                for message in &mut chat.messages {
                    message.annotations.retain(|annotation| self.kept_layers.contains(&annotation.layer));
                }
                joined.theirs.push(chat);
            }
            table = transcript.table;
        }
        Ok(joined)
    }

    fn labelled(&self, source: &Message) -> Message {
        let mut message = Message { annotations: Vec::new(), rows: Vec::new(), ..source.clone() };
        for sentence in sentences(&source.text) {
            message.rows.push(Row { number: source.rows[0].number, span: sentence });
            for (layer, label, span) in
                self.labels.get(&key(&source.role, sentence.of(&source.text))).unwrap_or(&self.otherwise)
            {
                message.annotations.push(Annotation::new(
                    layer,
                    label,
                    span.map_or(sentence, |span| span.shifted(sentence.start)),
                ));
            }
        }
        message
    }
}

fn key(speaker: &str, sentence: &str) -> String {
    hex::encode(&Sha256::digest(format!("{speaker}: {sentence}"))[..6])
}

fn setting(line: &str) -> Result<(String, String)> {
    let (name, value) = line.split_once('=').context("expected \"name = value\"")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

/// As `0..12`.
pub fn read_span(offsets: &str) -> Result<Span> {
    let (start, end) = offsets.split_once("..").context("expected a span such as 0..12")?;
    Ok(Span::new(start.parse()?, end.parse()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_find_their_sentences_in_the_source() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("s.csv"), "how;topic;age\nHello. ok I snack.;craving_habit;40\n").unwrap();
        let file = format!(
            "source: s.csv\ntext: how\nkeep: topic\nlayers: act\n{}: agree[0..2] barrier[3..11]",
            key("seeker", "ok I snack.")
        );
        let joined = PublicLabels::read("f", &file).unwrap().join(folder.path()).unwrap();

        let ours: Vec<_> = joined.ours[0].messages[0].units().collect();
        assert_eq!((ours[0].label("act"), ours[1].label("act")), (None, Some("barrier")));
        let theirs: Vec<_> = joined.theirs[0].messages[0].annotations.iter().map(|a| a.label.as_str()).collect();
        assert_eq!(theirs, ["craving_habit"]);
    }

    #[test]
    fn rows_kept_for_measuring_are_left_out_and_unlisted_sentences_get_the_default() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("s.csv"), "text,use\nHello. Hm.,train\nHello.,measure\n").unwrap();
        let header = "source: s.csv\ntext: text\nonly: use = train\notherwise: act = none\nlayers: act";
        let labels = PublicLabels::read("f", &format!("{header}\n{}: -", key("seeker", "Hm."))).unwrap();
        let Joined { theirs, ours } = labels.join(folder.path()).unwrap();

        let units: Vec<_> = ours[0].messages[0].units().collect();
        assert_eq!((units[0].label("act"), units[1].label("act")), (Some("none"), None));
        assert_eq!((ours.len(), theirs.len()), (1, 1));
    }
}
