//! One turn, from a stored message to the events that answer it. This is all computation and no waiting.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use jiff::Timestamp;

use crate::chat::{COACH, SEEKER};
use crate::coach::{Coach, Decision, Reply, Said, Shelves, Situation};
use crate::encoder::{self, Cache, Encoder};
use crate::formats::model_file;
use crate::log::{ChatState, Event, Unanswered};
use crate::nlu::{Distribution, Encoding, Labeller, Outlook, Segment, Segmenting, Sentence};
use crate::safety::{Excerpts, Guard, Helplines, Scope};
use crate::scheme::CONCERN;
use crate::search::Search;
use crate::seeker::Seeker;
use crate::text::sentences;

const MOST_REMEMBERED_PROMPTS: usize = 1000;

pub struct Engine {
    encoder: Encoder,
    labeller: Labeller,
    guard: Guard,
    coach: Coach,
    library: Search,
    helplines: Helplines,
    /// The coach's last sentence is context for the next message, and it says the same ones often.
    prompts: Mutex<HashMap<String, Arc<Sentence>>>,
}

impl Engine {
    /// `custom` models replace the built-in ones for their layers, except the guard's.
    pub fn new(encoder: Encoder, mut custom: Labeller, helplines: Helplines) -> Result<Self> {
        let mut labeller = model_file::built_in(encoder::ID)?;
        custom.retain(|layer| layer != CONCERN);
        labeller.extend(custom);

        let shelves = Shelves::built_in()?;
        let (coach, guard) = rayon::join(|| Coach::built_in(&shelves), Guard::built_in);
        let cache = Cache::open("library");
        let library = Search::build(shelves, |texts| {
            cache.encode(&encoder, texts, true).iter().map(Encoding::meaning).collect()
        })?;
        Ok(Self { encoder, labeller, guard: guard?, coach: coach?, library, helplines, prompts: Mutex::default() })
    }

    pub fn greeting(&self, now: Timestamp) -> Event {
        let state = ChatState::default();
        self.speak(&state, &state.seeker, None, now, 0, |situation| self.coach.greet(situation))
    }

    pub fn answer(&self, state: &ChatState, message: &Unanswered, now: Timestamp, seed: u64) -> Vec<Event> {
        let spans = sentences(&message.text);
        let texts: Vec<&str> = spans.iter().map(|span| span.of(&message.text)).collect();
        let excerpts = Excerpts::of(&state.lead_up, &message.text, &texts);
        let parts: Vec<&str> = excerpts.parts.iter().map(|(_, part)| part.as_str()).collect();
        let mut read = self.read(SEEKER, &[&texts[..], &parts].concat());
        let parts = read.split_off(texts.len());

        let prompt = self.prompt(&state.last_reply.1);
        let dialogue: Vec<&Sentence> = prompt.as_deref().into_iter().chain(&read).collect();
        let labelled = self.labeller.label(&dialogue, Outlook::Live).split_off(dialogue.len() - read.len());
        let annotations = labelled
            .iter()
            .zip(&spans)
            .flat_map(|(sentence, span)| self.labeller.annotations(sentence, span.start))
            .collect();

        // Excerpts are for the guard alone, so no other layer reads them.
        let parts: Vec<&Sentence> = parts.iter().collect();
        let of_parts: Vec<Vec<Segment>> = self
            .labeller
            .model(CONCERN)
            .map(|model| model.label(&parts, Outlook::Live, Segmenting::Automatic))
            .unwrap_or_default();
        let whole = labelled.iter().map(|sentence| (Scope::Whole, sentence.segments(CONCERN)));
        let excerpted = excerpts.parts.iter().zip(&of_parts).map(|((scope, _), segments)| (*scope, &segments[..]));
        let risks: Vec<(Scope, Distribution)> = whole
            .chain(excerpted)
            .filter_map(|(scope, segments)| Some((scope, Segment::leading(segments)?.distribution.clone())))
            .collect();
        let findings = self.guard.read(&excerpts.earlier, &message.text, &risks, state.seeker.concerns.background);

        let said = Said {
            text: &message.text,
            sentences: &labelled,
            findings,
            follows_reply: message.seq > state.last_reply.0,
        };
        let understanding = self.coach.listen(said, &state.seeker, &state.memory);
        let mut seeker = state.seeker.clone();
        seeker.hear(&understanding.hearing, message.at);
        let replied = self.speak(state, &seeker, Some(message.seq), now, seed, |situation| {
            self.coach.reply(&understanding, situation)
        });
        vec![Event::Heard { message: message.seq, annotations, hearing: Box::new(understanding.hearing) }, replied]
    }

    /// For a message on which [`Self::answer`] failed. Left unanswered, it would block its chat for good.
    pub fn apology(&self, state: &ChatState, message: &Unanswered, now: Timestamp) -> Vec<Event> {
        vec![self.speak(state, &state.seeker, Some(message.seq), now, 0, |situation| self.coach.apologise(situation))]
    }

    fn speak(
        &self,
        state: &ChatState,
        seeker: &Seeker,
        reply_to: Option<u64>,
        now: Timestamp,
        seed: u64,
        say: impl FnOnce(Situation<'_>) -> (Reply, Decision),
    ) -> Event {
        let referral = self.helplines.for_locale(state.locale.as_deref());
        let (reply, decision) =
            say(Situation { seeker, memory: &state.memory, library: &self.library, referral: &referral, now, seed });
        Event::Replied { reply_to, reply: Box::new(reply), decision }
    }

    fn read(&self, speaker: &str, texts: &[&str]) -> Vec<Sentence> {
        texts
            .iter()
            .zip(self.encoder.encode(texts))
            .map(|(text, encoding)| Sentence::new(speaker, text, Some(encoding)))
            .collect()
    }

    fn prompt(&self, reply: &str) -> Option<Arc<Sentence>> {
        let text = sentences(reply).last()?.of(reply);
        let remembered = || self.prompts.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(known) = remembered().get(text) {
            return Some(Arc::clone(known));
        }
        let sentence = Arc::new(self.read(COACH, &[text]).pop()?);
        let mut prompts = remembered();
        if prompts.len() >= MOST_REMEMBERED_PROMPTS {
            prompts.clear();
        }
        prompts.insert(text.to_owned(), Arc::clone(&sentence));
        Some(sentence)
    }
}
