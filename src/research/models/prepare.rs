//! Turning chats into dialogues of encoded sentences.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;

use super::Corpus;
use crate::chat::{Chat, Message, Unit};
use crate::encoder::{Cache, Encoders};
use crate::nlu::{Dialogue, Encoding, Needs, Passage, Sentence, question_in};
use crate::reporting::Progress;
use crate::text::Span;

const TEXTS_AT_ONCE: usize = 512;

/// What the models in hand need of each sentence.
pub struct Preparer {
    encoders: Encoders,
}

impl Preparer {
    pub fn new(needs: Needs, encoder_folder: Option<&PathBuf>) -> Result<Self> {
        Ok(Self { encoders: Encoders::load(needs, encoder_folder.map(PathBuf::as_path))? })
    }

    /// For a server, which has loaded them already.
    pub fn sharing(encoders: Encoders) -> Self {
        Self { encoders }
    }

    /// The project's own sentences, which are only ever labelled whole.
    pub(super) fn own_sentences(&self, chats: &[Chat], cache: &Cache) -> Vec<Sentence> {
        self.read(&chats.iter().collect_vec(), cache, true, &Progress::unseen()).concat()
    }

    /// The chats that are annotated in any of `layers`. `will_segment` says that a given model reads single words.
    pub fn dialogues(&self, corpus: Corpus, layers: &[String], will_segment: bool) -> Vec<Dialogue> {
        let (mut dialogues, mut sources) = (Vec::new(), Vec::new());
        for transcript in &corpus.transcripts {
            let chats = transcript.chats.iter().map(|chat| (units(chat), chat));
            let chats: Vec<_> = chats
                .filter(|(units, _)| units.iter().any(|unit| layers.iter().any(|layer| unit.label(layer).is_some())))
                .collect();
            let marks_spans = |layer: &&String| {
                chats
                    .iter()
                    .flat_map(|(units, _)| units)
                    .any(|unit| unit.spans(layer).any(|span| span.span() != Span::whole(&unit.text)))
            };
            let span_layers: Arc<BTreeSet<String>> = Arc::new(layers.iter().filter(marks_spans).cloned().collect());
            for (units, chat) in chats {
                sources.push((transcript.is_script, (dialogues.len(), chat)));
                let span_layers = Arc::clone(&span_layers);
                dialogues.push(Dialogue { chat: chat.chat.clone(), units, sentences: Vec::new(), span_layers });
            }
        }

        let pooled = !will_segment && dialogues.iter().all(|dialogue| dialogue.span_layers.is_empty());
        let progress = Progress::start("Encoding", dialogues.iter().map(|dialogue| dialogue.units.len()).sum());
        for (is_script, placed) in sources.into_iter().into_group_map() {
            let cache = if is_script && self.encoders.plain.is_some() { Cache::open("corpus") } else { Cache::none() };
            let (places, chats): (Vec<usize>, Vec<&Chat>) = placed.into_iter().unzip();
            for (at, sentences) in places.into_iter().zip(self.read(&chats, &cache, pooled, &progress)) {
                dialogues[at].sentences = sentences;
            }
        }
        dialogues
    }

    /// Each chat's rows as sentences, for labelling.
    pub(super) fn sentences(&self, chats: &[Chat], will_segment: bool, progress: &Progress) -> Vec<Vec<Sentence>> {
        self.read(&chats.iter().collect_vec(), &Cache::none(), !will_segment, progress)
    }

    fn read(&self, chats: &[&Chat], cache: &Cache, pooled: bool, progress: &Progress) -> Vec<Vec<Sentence>> {
        let turns = chats.iter().flat_map(|chat| turns(chat)).collect_vec();
        let mut plain: HashMap<&str, Encoding> = HashMap::new();
        let mut read = Vec::new();
        for some in turns.chunks(TEXTS_AT_ONCE) {
            let (speakers, passages): (Vec<&str>, Vec<Passage<'_>>) = some.iter().cloned().unzip();
            let texts = passages.iter().flat_map(|passage| &passage.sentences).copied();
            if let Some(encoder) = &self.encoders.plain {
                let fresh = texts.clone().unique().filter(|text| !plain.contains_key(text)).collect_vec();
                plain.extend(fresh.iter().copied().zip(cache.encode(encoder, &fresh, pooled)));
            }
            let tuned = self.encoders.tuned.as_ref().map(|encoder| encoder.read(&passages)).unwrap_or_default();
            for (at, (speaker, passage)) in speakers.iter().zip(&passages).enumerate() {
                let first = read.len();
                read.extend(
                    passage.sentences.iter().map(|text| Sentence::new(speaker, text, plain.get(text).cloned())),
                );
                tuned.get(at).into_iter().for_each(|message| Sentence::share_out(&mut read[first..], message));
            }
            progress.advance(texts.count());
        }
        let mut read = read.into_iter();
        let rows = |chat: &Chat| chat.messages.iter().map(|message| message.rows.len()).sum();
        chats.iter().map(|chat| read.by_ref().take(rows(chat)).collect()).collect()
    }
}

fn units(chat: &Chat) -> Vec<Unit> {
    chat.messages.iter().flat_map(Message::units).collect()
}

/// Each message's speaker, and its rows after what someone else last asked.
fn turns(chat: &Chat) -> impl Iterator<Item = (&str, Passage<'_>)> {
    let mut question = "";
    chat.messages.iter().enumerate().map(move |(at, message)| {
        if let Some(before) = chat.messages[..at].last().filter(|before| before.role != message.role) {
            question = question_in(&before.text);
        }
        (message.role.as_str(), Passage { lead_up: "", question, sentences: message.row_texts() })
    })
}
