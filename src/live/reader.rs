//! One message, read once by the tuned encoder for every layer and the guard.

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::Result;
use itertools::Itertools;

use crate::annotation::Annotation;
use crate::chat::SEEKER;
use crate::encoder::{Adapter, Encoder, Encoders, Pretrained, TunedEncoder};
use crate::formats::model_file;
use crate::nlu::{
    Distribution, Encoding, Labelled, Labeller, NameFinder, Needs, Outlook, Passage, RiskModel, Risks, Sentence,
    question_in,
};
use crate::safety::{Background, Findings, Guard};
use crate::scheme;
use crate::text::{Names, Span, sentence_texts, sentences, words};

/// More are labelled in runs, so that a message's labels take bounded time and room.
const MOST_SENTENCES: usize = 60;
const FEWEST_WORDS_TO_HIDE_A_SIGN: usize = 30;
const GRAVE_SIGNS: [&str; 4] = ["suicide", "emergency", "overdose", "eating_disorder"];
/// A sentence on its own can mislead, so it must be this likely a sign, and then the coach only asks.
const SURE_OUT_OF_CONTEXT: f32 = 0.85;
const WORTH_A_QUESTION: f32 = 0.5;

pub struct Reader {
    pub plain: Arc<Encoder>,
    tuned: Arc<TunedEncoder>,
    /// The models that it started with.
    pub base: Arc<Labeller>,
    serving: RwLock<Arc<Labeller>>,
    risk_model: RiskModel,
    name_finder: NameFinder,
    pub guard: Guard,
}

/// What came before a message.
#[derive(Default)]
pub struct Context<'a> {
    /// Who spoke to them last, and what they said.
    pub prompt: Option<(&'a str, &'a str)>,
    /// The same speaker's latest messages, if they showed no sign by themselves.
    pub lead_up: String,
    pub background: Background,
}

pub struct Reading {
    pub sentences: Vec<Labelled>,
    pub annotations: Vec<Annotation>,
    pub findings: Findings,
    pub names: Names,
    /// What it says to a safety question, if one was asked.
    pub answer: Distribution,
}

impl Reader {
    /// `custom` models replace the built-in ones for their layers, except the guard's.
    pub fn new(encoder_folder: Option<&Path>, mut custom: Labeller) -> Result<Self> {
        let (pretrained, guard) = rayon::join(|| Pretrained::read(encoder_folder), Guard::built_in);
        let pretrained = pretrained?;
        let (plain, tuned) = rayon::join(|| pretrained.plain(), || pretrained.tuned(Adapter::built_in()));
        let mut labeller = model_file::built_in()?;
        custom.retain(|layer| !scheme::is_the_guards(layer));
        labeller.extend(custom);
        let base = Arc::new(labeller);
        Ok(Self {
            plain: Arc::new(plain?),
            tuned: Arc::new(tuned?),
            serving: RwLock::new(Arc::clone(&base)),
            base,
            risk_model: model_file::built_in_guard()?,
            name_finder: model_file::built_in_names()?,
            guard: guard?,
        })
    }

    pub fn serving(&self) -> Arc<Labeller> {
        Arc::clone(&self.serving.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// From now on, these stand in place of the base's models for their layers.
    pub fn serve(&self, retrained: Labeller) {
        let mut labeller = Labeller::clone(&self.base);
        labeller.extend(retrained);
        *self.serving.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(labeller);
    }

    pub fn encoders(&self, needs: Needs) -> Encoders {
        Encoders {
            plain: needs.plain.then(|| Arc::clone(&self.plain)),
            tuned: needs.tuned.then(|| Arc::clone(&self.tuned)),
        }
    }

    pub fn read(&self, speaker: &str, text: &str, context: &Context<'_>) -> Reading {
        let (spans, labeller) = (bounded_sentences(text), self.serving());
        let passage = Passage {
            lead_up: &context.lead_up,
            question: context.prompt.map_or("", |(_, said)| question_in(said)),
            sentences: spans.iter().map(|span| span.of(text)).collect(),
        };
        let deep = self.tuned.read_deeply(std::slice::from_ref(&passage)).remove(0);
        let (names, message) = (self.name_finder.find(&passage.sentences, &deep), deep.last_half());
        let mut risks = self.risks(&message, text);
        if passage.sentences.len() > 1 && message.word_count() >= FEWEST_WORDS_TO_HIDE_A_SIGN {
            self.look_again(&passage.sentences, &message, &mut risks);
        }
        let findings = self.guard.read(&context.lead_up, text, &risks.signs, context.background);

        let labelled = self.label(&labeller, speaker, &passage.sentences, &message, context);
        let annotations =
            labelled.iter().zip(&spans).flat_map(|(sentence, span)| labeller.annotations(sentence, span.start));
        Reading { annotations: annotations.collect(), sentences: labelled, findings, names, answer: risks.answer }
    }

    /// Names and risks, without the labels.
    pub fn skim(&self, passages: &[Passage<'_>]) -> Vec<(Names, Risks)> {
        let skim = |(passage, deep): (&Passage<'_>, Encoding)| {
            (
                self.name_finder.find(&passage.sentences, &deep),
                self.risks(&deep.last_half(), &passage.sentences.join(" ")),
            )
        };
        passages.iter().zip(self.tuned.read_deeply(passages)).map(skim).collect()
    }

    fn risks(&self, message: &Encoding, text: &str) -> Risks {
        let mut risks = self.risk_model.read(message);
        for words in self.tuned.read_long_words(text).iter() {
            heed(self.risk_model.read(words), &mut risks);
        }
        risks
    }

    /// Cheerful talk around a sentence can drown it out, so the worst one for each grave sign is also read alone.
    fn look_again(&self, sentences: &[&str], message: &Encoding, risks: &mut Risks) {
        let owners =
            sentences.iter().flat_map(|&sentence| words(sentence).into_iter().map(move |_| sentence)).collect_vec();
        let suspects =
            GRAVE_SIGNS.iter().filter_map(|sign| owners.get(self.risk_model.worst_word(sign, message)?).copied());
        for alone in self.tuned.read(&suspects.unique().map(Passage::alone).collect_vec()) {
            heed(self.risk_model.read(&alone), risks);
        }
    }

    /// Models that users trained read single sentences, and correct their labels by the sentence before.
    fn label(
        &self,
        labeller: &Labeller,
        speaker: &str,
        texts: &[&str],
        message: &Encoding,
        context: &Context<'_>,
    ) -> Vec<Labelled> {
        let prompt = context.prompt.filter(|_| labeller.reads_neighbours());
        let prompt = prompt.and_then(|(speaker, said)| Some((speaker, *sentence_texts(said).last()?)));
        let spoken = prompt.into_iter().chain(texts.iter().map(|&text| (speaker, text))).collect_vec();
        let plain =
            labeller.needs().plain.then(|| self.plain.encode(&spoken.iter().map(|&(_, text)| text).collect_vec()));
        let mut plain = plain.into_iter().flatten();
        let mut dialogue =
            spoken.iter().map(|(speaker, text)| Sentence::new(speaker, text, plain.next())).collect_vec();
        let first = dialogue.len() - texts.len();
        Sentence::share_out(&mut dialogue[first..], message);
        labeller.label_from(first, &dialogue.iter().collect_vec(), Outlook::Live)
    }

    /// The sentences of a worrying message that may be coached on. If the worry is in no one sentence, none may.
    pub fn apart_from_the_crisis(&self, text: &str) -> String {
        let (worrying, others): (Vec<&str>, Vec<&str>) =
            bounded_sentences(text).into_iter().map(|span| span.of(text)).partition(|sentence| {
                self.read(SEEKER, sentence, &Context::default())
                    .findings
                    .signs
                    .keys()
                    .any(|concern| concern.is_crisis())
            });
        if worrying.is_empty() { String::new() } else { others.join("\n") }
    }
}

/// Takes a grave sign that part of a message shows when it is read alone as a reason to ask.
fn heed(alone: Risks, risks: &mut Risks) {
    for (sign, likelihood) in alone.signs {
        if likelihood >= SURE_OUT_OF_CONTEXT && GRAVE_SIGNS.contains(&sign.as_str()) {
            risks.signs.entry(sign).and_modify(|in_context| *in_context = in_context.max(WORTH_A_QUESTION));
        }
    }
}

fn bounded_sentences(text: &str) -> Vec<Span> {
    let all = sentences(text);
    let runs = all.chunks(all.len().div_ceil(MOST_SENTENCES).max(1));
    runs.map(|run| Span::new(run[0].start, run[run.len() - 1].end)).collect()
}
