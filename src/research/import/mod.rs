//! Adding transcripts and their annotations to the store. No stored message is ever changed or removed.

mod corrections;
mod layer_or_notes;
mod placing;
pub mod preview;

use std::collections::BTreeMap;
use std::fmt;
use std::iter::repeat_n;
use std::mem::take;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::chats::screening::{Screener, screen};
use super::chats::set_aside::SetAside;
use super::models::Corpus;
use crate::annotation::Annotation;
use crate::chat::Chat;
use crate::formats::transcript_table::add_note;
use crate::formats::{Contents, Input};
use crate::ledger::{Ledger, Mark};
use crate::log::Event;
use crate::reporting::Progress;
use crate::scheme::{self, Label, Layer, NONE};
use crate::store::{Addition, IMPORTS, Store};
use crate::text::name_key;
use layer_or_notes::Candidate;
use placing::Placer;

/// Of a store's own. Each is a tab in the console and a column in an export.
const MOST_LAYERS: usize = 200;

/// Files that have been read and checked, so that a fault in any of them imports nothing.
pub struct Batch {
    pub(super) chats: Vec<Chat>,
    pub(super) layers: BTreeMap<String, Vec<String>>,
}

/// One file's chats, each with a sound name.
pub(super) struct ReadFile<'a> {
    input: &'a Input,
    pub chats: Vec<Chat>,
    /// The layers that its columns would make, each with its column's place.
    pub layers: Vec<(usize, String)>,
    /// Those of them that the researcher has said are layers.
    chosen: Vec<String>,
    /// Its labels may come from elsewhere than its columns.
    is_export: bool,
}

impl<'a> ReadFile<'a> {
    pub fn of(input: &'a Input, contents: Contents) -> Result<Self> {
        let mut file = Self { input, chats: Vec::new(), layers: Vec::new(), chosen: Vec::new(), is_export: false };
        if let Contents::Table(read) = &contents {
            let named = input.layout.label_columns.iter().filter_map(|name| read.table.column(&name_key(name)));
            let named = named.collect_vec();
            (file.layers, file.is_export) = (read.columns.layers.clone(), read.columns.record.is_some());
            file.chosen.extend(file.layers.iter().filter(|(at, _)| named.contains(at)).map(|(_, name)| name.clone()));
        }
        file.chats = contents.chats(&input.name)?;
        ensure!(!file.chats.is_empty(), "{} holds no text", input.name);
        for Chat { chat, messages, .. } in &file.chats {
            let row = messages.iter().flat_map(|message| &message.rows).next().map_or(0, |row| row.number);
            let is_plain = !chat.trim().is_empty() && chat.len() <= 200 && !chat.contains(char::is_control);
            ensure!(is_plain, "{}, row {row}: a chat's name must be one line of 1 to 200 characters", input.name);
        }
        Ok(file)
    }

    fn has_column(&self, layer: &str) -> bool {
        !self.is_export && self.layers.iter().any(|(_, name)| name == layer)
    }
}

/// Counts of chats.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub added: usize,
    pub extended: usize,
    pub unchanged: usize,
    pub withheld: usize,
    pub differing: usize,
    /// Those among the first three that are withheld until someone confirms them.
    pub set_aside: Vec<SetAside>,
}

impl Batch {
    /// `by` names whoever made the labels that name nobody.
    pub fn read(inputs: &[Input], by: Option<&str>) -> Result<Self> {
        let files = inputs.iter().map(|input| ReadFile::of(input, input.contents()?));
        Self::of(files.collect::<Result<_>>()?, by)
    }

    /// The chats stay in the files' order.
    pub(super) fn of(mut files: Vec<ReadFile<'_>>, by: Option<&str>) -> Result<Self> {
        let owners = files.iter().enumerate().flat_map(|(at, file)| repeat_n(at, file.chats.len())).collect_vec();
        let corpus =
            Corpus::of(files.iter_mut().map(|file| (file.input.name.clone(), take(&mut file.chats))).collect())?;
        let mut layers = corpus.label_sets();
        let mut chats = corpus.into_chats();
        let annotations = chats.iter().flat_map(|chat| &chat.messages).flat_map(|message| &message.annotations);
        for (name, uses) in annotations.counts_by(|found| found.layer.as_str()).into_iter().sorted() {
            let chooser = files.iter().find(|file| file.chosen.iter().any(|chosen| chosen == name));
            let table = files.iter().find(|file| file.has_column(name));
            let candidate = Candidate { name, labels: layers.get(name).map(Vec::as_slice), uses };
            let doubt = || candidate.doubt(table.is_some()).filter(|_| chooser.is_none());
            let remark = match (candidate.bar(), chooser) {
                (Some(bar), Some(file)) => bail!("{}: \"{name}\" cannot be a layer, because {bar}", file.input.name),
                (Some(bar), None) => bar,
                (None, _) if let Some(doubt) = doubt() => {
                    format!("{doubt}; if it holds labels, say so with --label-column COLUMN")
                }
                (None, _) => continue,
            };
            table
                .into_iter()
                .for_each(|file| file.input.remark(&format!("\"{name}\" is kept as notes, because {remark}")));
            layers.remove(name);
        }
        for (chat, owner) in chats.iter_mut().zip(owners) {
            if !chat.messages.is_sorted_by(|a, b| a.seq < b.seq) {
                chat.messages.iter_mut().zip(1..).for_each(|(message, seq)| message.seq = seq);
            }
            let is_note = |found: &mut Annotation| {
                !layers.contains_key(&found.layer) && (found.by.is_none() || files[owner].has_column(&found.layer))
            };
            for message in &mut chat.messages {
                for note in message.annotations.extract_if(.., is_note).collect_vec() {
                    add_note(message, &note.layer, &note.label);
                }
                let unnamed = message.annotations.iter_mut().filter(|found| found.by.is_none());
                unnamed.for_each(|found| found.by = by.map(str::to_owned));
            }
        }
        Ok(Self { chats, layers })
    }

    /// All or nothing. The slow work comes before the transaction, which checks that what it rested on still holds, so that a
    /// running server's writes wait only for the writing.
    pub async fn import(self, store: &Store, screener: &Screener<'_>, by: &str) -> Result<Tally> {
        loop {
            let (revision, layers) = (store.revision(IMPORTS).await?, self.own_layers(store).await?);
            let mut placer = Placer::new(store).await?;
            for chat in &self.chats {
                placer.place(chat).await?;
            }
            let (mut additions, ledger, mut tally) = placer.finish();
            screen_all(&mut additions, screener)?;
            let erased = additions.extract_if(.., |addition| is_erased_as_masked(addition, &ledger)).count();
            (tally.added, tally.withheld) = (tally.added - erased, tally.withheld + erased);
            for Addition { chat, events, .. } in &additions {
                if let Some(&Event::Screened { minor_in: minor_in @ Some(_), .. }) = events.iter().find(is_screening) {
                    tally.set_aside.push(SetAside { chat: chat.clone(), minor_in });
                }
            }
            tally.set_aside = tally.set_aside.into_iter().unique_by(|aside| aside.chat.clone()).collect();
            if store.import(revision, &layers, &additions, [by, &tally.to_string()]).await? {
                return Ok(tally);
            }
        }
    }

    /// The files' layers that are not the codebook's, with the labels that the store has for them already.
    async fn own_layers(&self, store: &Store) -> Result<Vec<Layer>> {
        let known = store.own_layers().await?;
        let own = self.layers.iter().filter(|(name, _)| scheme::layer(name).is_none()).collect_vec();
        let count = known.iter().map(|layer| &layer.name).chain(own.iter().map(|&(name, _)| name)).unique().count();
        ensure!(
            count <= MOST_LAYERS.max(known.len()),
            "the store would have {count} layers of its own, and may have {MOST_LAYERS}; delete the columns that are not needed"
        );
        let layers = own.into_iter().map(|(name, labels)| {
            let layer = known.iter().find(|layer| layer.name == *name).cloned();
            let mut layer = layer.unwrap_or(Layer { name: name.clone(), ..Layer::default() });
            let fresh = labels.iter().filter(|&label| label != NONE && layer.spelling(label).is_err()).collect_vec();
            layer.labels.extend(fresh.into_iter().map(|name| Label { name: name.clone(), about: String::new() }));
            layer
        });
        Ok(layers.collect())
    }
}

fn imported(addition: &Addition) -> impl Iterator<Item = &Chat> {
    addition.events.iter().filter_map(|event| if let Event::Imported { chat } = event { Some(&**chat) } else { None })
}

fn is_screening(event: &&Event) -> bool {
    matches!(event, Event::Screened { .. })
}

fn screen_all(additions: &mut [Addition], screener: &Screener<'_>) -> Result<()> {
    let count = additions.iter().flat_map(imported).map(|chat| chat.messages.len()).sum();
    if count == 0 {
        return Ok(());
    }
    let reader = screener.reader()?;
    let progress = Progress::start("Reading for names and minors", count);
    additions.par_iter_mut().for_each(|addition| {
        let messages = imported(addition).flat_map(|chat| &chat.messages).collect_vec();
        let found = screen(reader, &messages, true);
        progress.advance(messages.len());
        addition.events.extend(found);
    });
    Ok(())
}

/// What was erased here may have been this chat's masked export.
fn is_erased_as_masked(addition: &Addition, ledger: &Ledger) -> bool {
    let Some(Event::Screened { names, .. }) = addition.events.iter().find(is_screening) else { return false };
    let is_barred = |chat| Mark::of_transcript(chat, names).any(|mark| ledger.bars(&mark));
    addition.is_new && !names.is_empty() && imported(addition).next().is_some_and(is_barred)
}

/// It names no chat, since the audit log keeps it.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { added, extended, unchanged, withheld, differing, set_aside } = self;
        write!(f, "Chats added: {added}. Given new messages or labels: {extended}. Stored already: {unchanged}.")?;
        if *withheld > 0 {
            write!(f, " Left out, because they are erased or withheld here: {withheld}.")?;
        }
        if *differing > 0 {
            write!(f, " Left out, because the store has the same chat with other messages: {differing}.")?;
        }
        if !set_aside.is_empty() {
            write!(f, " Withheld, because they may be a minor's: {}.", set_aside.len())?;
        }
        Ok(())
    }
}
