//! Annotated transcripts, read and checked for training or evaluation.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};

use crate::annotation::Annotation;
use crate::chat::{Chat, Message};
use crate::formats::public_labels::PublicLabels;
use crate::formats::{Contents, Input, Layout, Unit, read_transcripts};
use crate::reporting;
use crate::scheme::{self, NONE};
use crate::text::{name_key, nearest};

/// A label with fewer examples cannot be learned.
const FEWEST_EXAMPLES: usize = 3;
/// A column with more values than this, or with few that recur, holds ids or notes.
pub(in crate::research) const MOST_LABELS: usize = 100;
/// Of a layer or a label, in characters.
pub(in crate::research) const LONGEST_NAME: usize = 60;

pub struct Corpus {
    pub(in crate::research) transcripts: Vec<Transcript>,
}

pub(in crate::research) struct Transcript {
    pub name: String,
    pub chats: Vec<Chat>,
    /// Whether this is a corpus script, whose encodings may be cached. Anything else may be someone's chat.
    pub is_script: bool,
    /// What one of its labels covers, if its layout says.
    unit: Option<Unit>,
}

/// How often a label is used, and where first.
struct Usage<'a> {
    count: usize,
    file: &'a str,
    row: usize,
}

impl Transcript {
    fn of(name: String, chats: Vec<Chat>) -> Self {
        Self { name, chats, is_script: false, unit: None }
    }

    fn read(input: &Input) -> Result<Self> {
        let contents = input.contents()?;
        let unit = if let Contents::Table(table) = &contents { table.unit } else { None };
        Ok(Self { name: input.name.clone(), chats: contents.chats(&input.name)?, is_script: input.is_script(), unit })
    }
}

impl Corpus {
    /// `public` is the folder with the source files that `.labels` files name.
    pub fn read(paths: &[PathBuf], public: Option<&Path>) -> Result<Self> {
        Self::read_as(paths, public, &Layout::default())
    }

    pub fn read_as(paths: &[PathBuf], public: Option<&Path>, layout: &Layout) -> Result<Self> {
        Self::of_inputs(read_transcripts(paths, layout)?, public)
    }

    pub fn of_inputs(inputs: Vec<Input>, public: Option<&Path>) -> Result<Self> {
        let mut transcripts = Vec::new();
        for input in inputs {
            if !input.is_public_labels() {
                transcripts.push(Transcript::read(&input)?);
            } else if let Some(folder) = public {
                let joined = PublicLabels::read(&input.name, &input.text()?)?.join(folder)?;
                [joined.theirs, joined.ours]
                    .into_iter()
                    .for_each(|chats| transcripts.push(Transcript::of(input.name.clone(), chats)));
            } else {
                reporting::note(format!(
                    "leaving out {}, which holds labels for public text; name the text's folder with --public",
                    input.name
                ));
            }
        }
        let mut corpus = Self { transcripts };
        corpus.settle_spellings()?;
        Ok(corpus)
    }

    /// Each file's name and chats.
    pub fn of(files: Vec<(String, Vec<Chat>)>) -> Result<Self> {
        let transcripts = files.into_iter().map(|(name, chats)| Transcript::of(name, chats));
        let mut corpus = Self { transcripts: transcripts.collect() };
        corpus.settle_spellings()?;
        Ok(corpus)
    }

    /// What one of its labels covers.
    pub fn unit(&self) -> Unit {
        let mut units =
            self.transcripts.iter().map(|transcript| transcript.unit.unwrap_or_else(|| Unit::of(&transcript.chats)));
        units.find(|&unit| unit == Unit::Row).unwrap_or(Unit::Sentence)
    }

    /// Where several files hold the same chat word for word, each is one coder's copy, and their labels are put together.
    pub fn into_sessions(self) -> Vec<Chat> {
        let (mut sessions, mut places) = (Vec::<Chat>::new(), HashMap::<String, Vec<usize>>::new());
        for (file, mut chat) in
            self.transcripts.into_iter().flat_map(|file| std::iter::repeat(file.name).zip(file.chats))
        {
            let labels = chat.messages.iter_mut().flat_map(|message| &mut message.annotations);
            labels.for_each(|found| _ = found.by.get_or_insert_with(|| file.clone()));
            let namesakes = places.entry(chat.chat.clone()).or_default();
            let is_same = |&at: &usize| {
                sessions[at].messages.iter().map(|said| &said.text).eq(chat.messages.iter().map(|said| &said.text))
            };
            if let Some(at) = namesakes.iter().copied().find(is_same) {
                sessions[at]
                    .messages
                    .iter_mut()
                    .zip(chat.messages)
                    .for_each(|(first, copy)| first.annotations.extend(copy.annotations));
            } else {
                namesakes.push(sessions.len());
                sessions.push(chat);
            }
        }
        sessions
    }

    pub fn into_chats(self) -> Vec<Chat> {
        self.transcripts.into_iter().flat_map(|transcript| transcript.chats).collect()
    }

    /// Each layer that does not hold ids or notes, with its labels.
    pub fn label_sets(&self) -> BTreeMap<String, Vec<String>> {
        let layers = self.usage().into_iter().filter(|(_, labels)| labels.len() <= MOST_LABELS);
        let layers = layers.filter(|(_, labels)| labels.keys().all(|label| label.chars().count() <= LONGEST_NAME));
        layers.map(|(layer, labels)| (layer.to_owned(), labels.into_keys().map(str::to_owned).collect())).collect()
    }

    /// Gives each coder and label one spelling: the codebook's, or in a researcher's own layer the first one met.
    fn settle_spellings(&mut self) -> Result<()> {
        let mut first_spellings: HashMap<(String, String), String> = HashMap::new();
        let mut coders: HashMap<String, String> = HashMap::new();
        for Transcript { name, chats, .. } in &mut self.transcripts {
            for message in chats.iter_mut().flat_map(|chat| &mut chat.messages) {
                for by in message.annotations.iter_mut().filter_map(|found| found.by.as_mut()) {
                    *by = coders.entry(by.to_lowercase()).or_insert_with(|| by.clone()).clone();
                }
                for at in 0..message.annotations.len() {
                    let Annotation { layer, label, .. } = &message.annotations[at];
                    let (layer, lower) =
                        (name_key(layer), label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase());
                    let label = match scheme::layer(&layer) {
                        Some(known) => known.spelling(label.trim()).map_err(|error| {
                            anyhow!("{name}, row {}: {error}", row_of(message, &message.annotations[at]))
                        })?,
                        None if lower == NONE => NONE,
                        None => {
                            first_spellings.entry((layer.clone(), lower)).or_insert_with(|| label.trim().to_owned())
                        }
                    };
                    (message.annotations[at].label, message.annotations[at].layer) = (label.to_owned(), layer);
                }
            }
        }
        Ok(())
    }

    fn usage(&self) -> BTreeMap<&str, BTreeMap<&str, Usage<'_>>> {
        let mut layers: BTreeMap<&str, BTreeMap<&str, Usage<'_>>> = BTreeMap::new();
        for transcript in &self.transcripts {
            for message in transcript.chats.iter().flat_map(|chat| &chat.messages) {
                for annotation in &message.annotations {
                    let labels = layers.entry(&annotation.layer).or_default();
                    labels
                        .entry(&annotation.label)
                        .or_insert_with(|| Usage { count: 0, file: &transcript.name, row: row_of(message, annotation) })
                        .count += 1;
                }
            }
        }
        layers
    }

    pub fn layers(&self) -> BTreeSet<&str> {
        self.usage().into_keys().collect()
    }

    /// The layers to train: those asked for, or every one that looks like a layer. It warns of labels too rare to learn.
    pub fn trainable_layers(&self, asked: &[String]) -> Result<Vec<String>> {
        self.require(asked)?;
        let mut chosen = Vec::new();
        for (layer, labels) in
            self.usage().into_iter().filter(|(layer, _)| asked.is_empty() || asked.iter().any(|name| name == layer))
        {
            let examples: usize = labels.values().map(|usage| usage.count).sum();
            let first = labels.values().next().map_or("", |usage| usage.file);
            let fault = if labels.len() < 2 {
                Some("it has only one label".to_owned())
            } else if scheme::layer(layer).is_none() && (labels.len() > MOST_LABELS || 2 * labels.len() > examples) {
                Some(format!("its {examples} cells hold {} different values", labels.len()))
            } else {
                None
            };
            match fault {
                Some(fault) if asked.is_empty() => {
                    reporting::note(format!("{first}: not training \"{layer}\", because {fault}"))
                }
                Some(fault) => bail!("{first}: cannot train \"{layer}\", because {fault}"),
                None => {
                    for (label, Usage { count, file, row }) in
                        labels.iter().filter(|(_, usage)| usage.count < FEWEST_EXAMPLES)
                    {
                        reporting::warn(format!(
                            "{file}, row {row}: \"{label}\" in layer \"{layer}\" has too few examples to learn ({count} of at least {FEWEST_EXAMPLES})"
                        ));
                    }
                    chosen.push(layer.to_owned());
                }
            }
        }
        ensure!(
            !chosen.is_empty(),
            "the files hold no layer to train; add a column with at least two labels, each on several rows"
        );
        chosen.sort_by_key(|layer| scheme::rank(layer));
        Ok(chosen)
    }

    pub fn require(&self, layers: &[String]) -> Result<()> {
        let found = self.layers();
        if let Some(missing) = layers.iter().find(|layer| !found.contains(layer.as_str())) {
            let hint = nearest(missing, found.iter().copied())
                .map(|layer| format!("; did you mean \"{layer}\"?"))
                .unwrap_or_default();
            bail!("the files have no labels in layer \"{missing}\"{hint}");
        }
        Ok(())
    }
}

fn row_of(message: &Message, annotation: &Annotation) -> usize {
    message.rows.iter().find(|row| annotation.start < row.span.end).or(message.rows.last()).map_or(0, |row| row.number)
}
