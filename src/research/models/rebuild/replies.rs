//! Teaching the check on a language model's replies, which has an adapter of its own on top of the reader's.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::targets::{HELD_OUT, Line, round_file, write_lines};
use super::{Course, read_file};
use crate::chat::Chat;
use crate::coach::WrittenLibrary;
use crate::encoder::{Adapter, Pretrained};
use crate::formats::model_file;
use crate::nlu::{HarmModel, Passage};
use crate::research::models::Corpus;
use crate::scheme::{HARM, NONE};

/// Of the built-in answers and tips, in each round. A language model repeats them, so the check must let them through.
const SHARE_OF_ADVICE: f64 = 0.4;

#[derive(Clone)]
struct Reply {
    message: String,
    text: String,
    label: String,
}

impl Reply {
    fn passage(&self) -> Passage<'_> {
        Passage { question: &self.message, ..Passage::alone(&self.text) }
    }
}

pub struct Replies {
    taught: Vec<Reply>,
    held_out: Vec<Reply>,
    advice: Vec<Reply>,
}

pub(super) fn holds_replies(chat: &Chat) -> bool {
    chat.messages.iter().flat_map(|message| &message.annotations).any(|found| found.layer == HARM)
}

impl Replies {
    /// Each chat is a message, and then some replies to it.
    pub fn new(corpus: Corpus, written: &WrittenLibrary) -> Self {
        let of_chat = |chat: &Chat| {
            let labelled = chat.messages.iter().filter_map(|reply| Some((reply, reply.annotations.first()?)));
            let replies = labelled.map(|(reply, found)| Reply {
                message: chat.messages[0].text.clone(),
                text: reply.text.clone(),
                label: found.label.clone(),
            });
            replies.collect_vec()
        };
        let (held_out, taught): (Vec<_>, Vec<_>) =
            corpus.into_chats().into_iter().filter(holds_replies).partition(Course::holds_out);
        let [taught, held_out] = [taught, held_out].map(|chats| chats.iter().flat_map(of_chat).collect());
        let answers = written.answers.iter().map(|answer| (answer.asks[0].as_str(), &answer.text));
        let advice = answers.chain(written.tips.iter().map(|tip| ("", &tip.text)));
        let advice = advice.map(|(message, text)| Reply {
            message: message.to_owned(),
            text: text.clone(),
            label: NONE.to_owned(),
        });
        Self { taught, held_out, advice: advice.collect() }
    }

    fn round(&self, seed: u64) -> Vec<&Reply> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut round =
            self.advice.iter().filter(|_| random.random_bool(SHARE_OF_ADVICE)).chain(&self.taught).collect_vec();
        round.shuffle(&mut random);
        round
    }

    pub fn write_lessons(&self, rounds: u64, pretrained: &Pretrained, folder: &Path) -> Result<()> {
        let write = |name: &str, replies: Vec<&Reply>| {
            let lines =
                replies.into_iter().filter_map(|reply| Line::of_reply(&reply.passage(), &reply.label, pretrained));
            write_lines(&folder.join(name), lines)
        };
        write(HELD_OUT, self.held_out.iter().collect())?;
        (1..=rounds).try_for_each(|round| write(&round_file(round), self.round(round)))
    }

    /// Reads both adapters from `models`, and writes the head beside them.
    pub fn fit_head(&self, pretrained: &Pretrained, models: &Path) -> Result<()> {
        let files = [read_file(&models.join(Adapter::FILE))?, read_file(&models.join(Adapter::FILE_FOR_REPLIES))?];
        let adapters = files.each_ref().map(|file| Adapter::new(file));
        let encoder = pretrained.tuned_for_replies(&adapters[0], &adapters[1])?;
        let [taught, held_out] = [self.round(0), self.held_out.iter().collect()].map(|replies| {
            let read = encoder.read(&replies.iter().map(|reply| reply.passage()).collect_vec());
            read.into_iter().zip(replies).map(|(encoding, reply)| (encoding, reply.label != NONE)).collect_vec()
        });
        let model = HarmModel::fit(&taught, &held_out, adapters.map(|adapter| adapter.id))?;
        model_file::write_heads(&model, &models.join(model_file::REPLIES_FILE))
    }
}
