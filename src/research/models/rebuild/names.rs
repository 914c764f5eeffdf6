//! Teaching the head that finds people's names.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::read_file;
use crate::encoder::{Adapter, Pretrained, TunedEncoder};
use crate::formats::public_labels::read_span;
use crate::formats::table::Header;
use crate::formats::transcript_table::TEXT;
use crate::formats::{Input, model_file};
use crate::nlu::{Candidate, NameFinder, Passage};
use crate::text::{Span, sentence_texts, sentences};

const SOURCES: [&str; 3] = ["forum-posts.csv", "distress-posts.csv", "persuasion.csv"];
/// By a byte of its hash, a post below the first sets the threshold, and one with no name is taught only below the second.
const HELD_OUT_BELOW: u8 = 32;
const TAUGHT_BELOW: u8 = 72;
/// Nearly all words in lower case are easy, so few of them are taught.
const ORDINARY_WORDS_FOR_EACH_TAUGHT: usize = 4;
const TEXTS_AT_ONCE: usize = 200;

pub struct Named {
    pub text: String,
    pub names: Vec<Span>,
}

impl Named {
    fn from_brackets(line: &str) -> Self {
        let mut named = Self { text: String::new(), names: Vec::new() };
        for (part, is_name) in line.split(['[', ']']).zip([false, true].into_iter().cycle()) {
            named.names.extend(is_name.then(|| Span::whole(part).shifted(named.text.chars().count())));
            named.text += part;
        }
        named
    }

    /// The public posts whose `use` is this one. `labels` has a line for each that holds a name: its key, and the names' spans.
    pub fn in_posts(labels: &Path, public: &Path, wanted_use: &str) -> Result<Vec<Self>> {
        let mut by_key: HashMap<String, Vec<Span>> = HashMap::new();
        for (key, spans) in lines(labels)?.iter().filter_map(|line| line.split_once(": ")) {
            let spans = spans.split(' ').map(read_span).collect::<Result<_>>();
            by_key.insert(key.to_owned(), spans.with_context(|| format!("{}: the spans of {key}", labels.display()))?);
        }
        let mut posts = Vec::new();
        for source in SOURCES {
            let table = Input::read(&public.join(source))?.table(Header::With(TEXT))?;
            let (text, usage) = (table.column(TEXT).expect("the header has it"), table.column("use"));
            for mut row in table.rows.into_iter().filter(|row| usage.map_or("train", |at| &row.cells[at]) == wanted_use)
            {
                let text = row.cells.swap_remove(text);
                let names = by_key.get(&hex::encode(&Sha256::digest(&text)[..6])).cloned().unwrap_or_default();
                posts.push(Self { text, names });
            }
        }
        Ok(posts)
    }

    fn draw(&self) -> u8 {
        Sha256::digest(&self.text)[0]
    }
}

fn lines(path: &Path) -> Result<Vec<String>> {
    let text = String::from_utf8(read_file(path)?)?;
    Ok(text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect())
}

/// Reads the adapter from `models`, and writes the head beside it.
pub fn fit_names(corpus: &Path, public: &Path, pretrained: &Pretrained, models: &Path) -> Result<()> {
    let file = read_file(&models.join(Adapter::FILE))?;
    let adapter = Adapter::new(&file);
    let encoder = pretrained.tuned(&adapter)?;
    let posts = Named::in_posts(&corpus.join("names/public.txt"), public, "train")?;
    let (held_out, mut taught): (Vec<_>, Vec<_>) = posts.into_iter().partition(|post| post.draw() < HELD_OUT_BELOW);
    taught.retain(|post| !post.names.is_empty() || post.draw() < TAUGHT_BELOW);
    taught.extend(lines(&corpus.join("names/written.txt"))?.iter().map(|line| Named::from_brackets(line)));

    let examples = labelled_words(&taught, &encoder).enumerate().filter(|(at, (word, is_name))| {
        *is_name || word.name.starts_with(char::is_uppercase) || at % ORDINARY_WORDS_FOR_EACH_TAUGHT == 0
    });
    let ordinary = labelled_words(&held_out, &encoder).filter_map(|(word, is_name)| (!is_name).then_some(word));
    let finder = NameFinder::fit(examples.map(|(_, example)| example).collect(), &ordinary.collect_vec(), &adapter.id)?;
    model_file::write_heads(&finder, &models.join(model_file::NAMES_FILE))
}

fn labelled_words<'a>(texts: &'a [Named], encoder: &TunedEncoder) -> impl Iterator<Item = (Candidate<'a>, bool)> {
    texts.chunks(TEXTS_AT_ONCE).flat_map(|some| {
        let passages =
            some.iter().map(|named| Passage { sentences: sentence_texts(&named.text), ..Passage::default() });
        let passages = passages.collect_vec();
        let mut labelled = Vec::new();
        for ((named, passage), encoding) in some.iter().zip(&passages).zip(encoder.read_deeply(&passages)) {
            let starts = sentences(&named.text);
            labelled.extend(Candidate::all(&passage.sentences, &encoding).map(|word| {
                let span = word.place.1.shifted(starts[word.place.0].start);
                (word, named.names.iter().any(|name| name.overlap(span).is_some()))
            }));
        }
        labelled
    })
}
