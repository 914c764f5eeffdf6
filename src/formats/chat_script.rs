//! The corpus's `.chat` files: a sentence a line, with its labels on the line below.
//!
//! Spans quote their words, so that editing a sentence never means recounting offsets.
//! `corpus/README.md` describes the format.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;

use crate::annotation::Annotation;
use crate::chat::{Chat, Message, Row};
use crate::text::Span;

pub fn read(file: &str, text: &str) -> Result<Vec<Chat>> {
    let mut script = Script { file, ..Script::default() };
    for (line, number) in text.lines().zip(1..) {
        script.read_line(line.trim_end(), number).map_err(|error| anyhow!("{file}, row {number}: {error}"))?;
    }
    Ok(script.chats)
}

#[derive(Default)]
struct Script<'a> {
    file: &'a str,
    layers: Vec<&'a str>,
    /// Labels, by layer, that every sentence of the file has.
    always: Vec<(&'a str, &'a str)>,
    awaits_labels: bool,
    chats: Vec<Chat>,
}

impl<'a> Script<'a> {
    fn read_line(&mut self, line: &'a str, number: usize) -> Result<()> {
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        if line.starts_with(char::is_whitespace) {
            return self.add_labels(line);
        }
        if let Some(name) = line.strip_prefix("==").map(str::trim) {
            let chat = if name.is_empty() { format!("{}:{number}", self.file_name()) } else { name.to_owned() };
            self.chats.push(Chat { chat, ..Chat::default() });
            self.awaits_labels = false;
            return Ok(());
        }
        if let Some(sentence) = line.strip_prefix('+') {
            return self.add_sentence(sentence, number);
        }
        match line.split_once(':').context("expected \"speaker: text\", \"+ text\", \"== name\" or indented labels")? {
            ("layers", names) => self.layers = names.split('|').map(str::trim).collect(),
            ("always", setting) => {
                let (layer, label) = setting.split_once('=').context("expected \"always: layer = label\"")?;
                self.always.push((layer.trim(), label.trim()));
            }
            (speaker, sentence) => {
                let messages = &mut self.chats.last_mut().context("start a chat with \"== name\" first")?.messages;
                messages.push(Message {
                    seq: messages.len() as u64 + 1,
                    role: speaker.to_owned(),
                    ..Message::default()
                });
                self.add_sentence(sentence, number)?;
            }
        }
        Ok(())
    }

    /// Without its folder, so that folds and models do not depend on where the corpus lies.
    fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or(self.file)
    }

    fn add_sentence(&mut self, sentence: &str, number: usize) -> Result<()> {
        let sentence = sentence.trim();
        ensure!(!sentence.is_empty(), "the sentence is empty");
        let message = last_message(&mut self.chats)?;
        if !message.text.is_empty() {
            message.text.push('\n');
        }
        let span = Span::whole(sentence).shifted(Span::whole(&message.text).end);
        message.text.push_str(sentence);
        message.rows.push(Row { number, span });
        message.annotations.extend(self.always.iter().map(|(layer, label)| Annotation::new(layer, label, span)));
        self.awaits_labels = true;
        Ok(())
    }

    fn add_labels(&mut self, line: &str) -> Result<()> {
        ensure!(std::mem::take(&mut self.awaits_labels), "these labels follow no sentence");
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        ensure!(
            cells.len() == self.layers.len(),
            "{} cells, but the \"layers:\" line names {}",
            cells.len(),
            self.layers.len()
        );
        let message = last_message(&mut self.chats)?;
        let sentence = message.rows.last().expect("a sentence awaited labels").span;
        for (layer, cell) in self.layers.iter().zip(cells) {
            for (label, span) in read_cell(cell, sentence.of(&message.text))? {
                message.annotations.push(Annotation::new(layer, label, span.shifted(sentence.start)));
            }
        }
        Ok(())
    }
}

fn last_message(chats: &mut [Chat]) -> Result<&mut Message> {
    chats.last_mut().and_then(|chat| chat.messages.last_mut()).context("\"+\" continues a message, but none has begun")
}

/// Splits `goal[…] barrier[…]` into labels and what their brackets hold. A bare label has no brackets.
pub(super) fn cell_parts(cell: &str) -> Result<Vec<(&str, Option<&str>)>> {
    static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([\w-]+)\[([^\]]+)\]").expect("a valid pattern"));
    if cell == "-" || cell.is_empty() {
        return Ok(Vec::new());
    }
    if !cell.contains(['[', ']']) {
        return Ok(vec![(cell, None)]);
    }
    ensure!(PART.replace_all(cell, "").trim().is_empty(), "cannot read \"{cell}\"; write each span as label[words]");
    Ok(PART.captures_iter(cell).map(|part| part.extract()).map(|(_, [label, inside])| (label, Some(inside))).collect())
}

fn read_cell<'a>(cell: &'a str, sentence: &str) -> Result<Vec<(&'a str, Span)>> {
    let mut cursor = 0;
    let mut spans = Vec::new();
    for (label, quote) in cell_parts(cell)? {
        let quote = quote.unwrap_or(sentence);
        let (first, last) = match quote.split_once('…') {
            Some((first, last)) if quote != sentence => (first.trim(), Some(last.trim())),
            _ => (quote.trim(), None),
        };
        let start = find_words(sentence, first, cursor)?;
        cursor = match last {
            None => start + first.len(),
            Some("") => sentence.len(),
            Some(last) => find_words(sentence, last, start + first.len())? + last.len(),
        };
        spans.push((label, Span::from_bytes(sentence, start..cursor)));
    }
    Ok(spans)
}

fn find_words(sentence: &str, words: &str, from: usize) -> Result<usize> {
    let splits_word = |at: usize| {
        sentence[..at].ends_with(char::is_alphanumeric) && sentence[at..].starts_with(char::is_alphanumeric)
    };
    let mut starts = sentence[from..].match_indices(words).map(|(at, _)| from + at);
    match starts.find(|&at| !splits_word(at) && !splits_word(at + words.len())) {
        Some(at) if !words.is_empty() => Ok(at),
        _ => bail!("\"{words}\" is not in the sentence above, as whole words after the previous span"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn quoted_words_become_spans_of_the_message() {
        let script = "layers: act | stage\n== one\nseeker: Café?\n  question | -\n+ this is it hi I want it but cannot\n  greeting[hi] goal[I … it] barrier[but …] | none\n";
        let message = &read("f", script).unwrap()[0].messages[0];
        let marked: Vec<_> =
            message.annotations.iter().map(|a| (a.label.as_str(), a.span().of(&message.text))).collect();
        assert_eq!(
            marked,
            [
                ("question", "Café?"),
                ("greeting", "hi"),
                ("goal", "I want it"),
                ("barrier", "but cannot"),
                ("none", "this is it hi I want it but cannot")
            ]
        );
    }

    #[test]
    fn faults_name_their_row() {
        let fault =
            |labels| read("f.chat", &format!("layers: act\n==\nseeker: hello\n  {labels}")).unwrap_err().to_string();
        assert!(fault("greeting[hell]").starts_with("f.chat, row 4: \"hell\" is not in the sentence above"));
        assert!(fault("greeting | none").starts_with("f.chat, row 4: 2 cells"));
        assert!(fault("greeting[hello").starts_with("f.chat, row 4: cannot read"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn spans_that_are_accepted_lie_inside_their_text(sentence in "[aé …]{1,9}", cell in r"(x\[[aé …]{1,4}\] ?){1,2}") {
            if let Ok(chats) = read("f", &format!("layers: l\n==\ns: {sentence}\n {cell}")) {
                let message = &chats[0].messages[0];
                prop_assert!(message.annotations.iter().all(|a| a.start < a.end && a.end <= message.text.chars().count()));
            }
        }
    }
}
