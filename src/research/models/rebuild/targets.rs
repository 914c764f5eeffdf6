//! Lessons as `models/tune.py` reads them: JSON Lines of tokens, with targets counted in words.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::Course;
use super::lesson::{Lesson, first_words};
use crate::encoder::{Pretrained, Reach, reference_passages};
use crate::formats::write_atomically;
use crate::nlu::Passage;
use crate::scheme::{self, ANSWER, HARM};

pub(super) const HELD_OUT: &str = "held-out.jsonl";

#[derive(Default, Serialize)]
pub(super) struct Line {
    tokens: Vec<u32>,
    /// The first token of each word, and then the closing token. The context lies before them.
    word_starts: Vec<usize>,
    /// By task: a first word, the word after the last, and their label.
    labels: BTreeMap<String, Vec<(usize, usize, String)>>,
    signs: BTreeMap<String, Vec<Range<usize>>>,
    is_real: bool,
}

pub fn write_lessons(course: &Course, rounds: u64, pretrained: &Pretrained, folder: &Path) -> Result<()> {
    let write = |name: &str, lessons: Vec<Lesson>| {
        write_lines(&folder.join(name), lessons.iter().filter_map(|lesson| line(lesson, pretrained)))
    };
    write("reference.jsonl", reference_passages().map(Lesson::unlabelled).into())?;
    write(HELD_OUT, course.held_out())?;
    (1..=rounds).try_for_each(|round| write(&round_file(round), course.round(round)))
}

pub(super) fn round_file(round: u64) -> String {
    format!("round-{round}.jsonl")
}

pub(super) fn write_lines(path: &Path, lines: impl Iterator<Item = Line>) -> Result<()> {
    write_atomically(path, |file| {
        let mut file = BufWriter::new(file);
        for line in lines {
            writeln!(file, "{}", serde_json::to_string(&line)?)?;
        }
        Ok(file.flush()?)
    })
}

impl Line {
    /// With no targets. `None` for the rare passage that needs several windows.
    fn of(passage: &Passage<'_>, reach: Reach, pretrained: &Pretrained) -> Option<Self> {
        let [window] = <[_; 1]>::try_from(pretrained.windows(passage, reach)).ok()?;
        let word_starts = window.words.iter().map(|word| word.start).chain([window.tokens.len() - 1]).collect();
        Some(Self { tokens: window.tokens, word_starts, ..Self::default() })
    }

    pub fn of_reply(passage: &Passage<'_>, label: &str, pretrained: &Pretrained) -> Option<Self> {
        let mut line = Self::of(passage, Reach::Message, pretrained)?;
        line.labels.insert(HARM.to_owned(), vec![(0, line.word_starts.len() - 1, label.to_owned())]);
        Some(line)
    }
}

fn line(lesson: &Lesson, pretrained: &Pretrained) -> Option<Line> {
    let line = Line::of(&lesson.passage(), Reach::Question, pretrained)?;
    let dialogue = lesson.dialogue();
    let mut labels: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for layer in scheme::labelled_by_sentence() {
        for (at, first) in first_words(&dialogue).enumerate() {
            for (words, label) in dialogue.labelled_pieces(at, layer).into_iter().filter(|(words, _)| !words.is_empty())
            {
                labels.entry(layer.to_owned()).or_default().push((
                    first + words.start,
                    first + words.end,
                    label.to_owned(),
                ));
            }
            for (kind, word) in dialogue.word_kinds(at, layer).into_iter().zip(first..) {
                labels.entry(format!("{layer} spans")).or_default().push((word, word + 1, kind.to_string()));
            }
        }
    }
    let words = line.word_starts.len() - 1;
    labels.extend(lesson.answer.clone().map(|answer| (ANSWER.to_owned(), vec![(0, words, answer)])));
    Some(Line { labels, signs: lesson.signs(&dialogue), is_real: lesson.is_real, ..line })
}
