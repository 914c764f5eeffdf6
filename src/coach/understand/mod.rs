//! From a labelled message to its acts. Only this folder reads a seeker's words.

mod by_model;
mod language;
mod news;
mod plan;
mod requests;
mod taps;

pub use by_model::{Understood, prompt};
pub use language::Vocabulary;
pub use news::guesses;
use strum::IntoEnumIterator;

use super::act::{Act, Acts, Flaw, Request, Tone, Verdict};
use super::memory::Memory;
use super::script::{Caution, Line, Script};
use crate::nlu::Labelled;
use crate::safety::{Findings, forbidden_wording, unfit_to_show, unsafe_practice};
use crate::scheme::{ACT, REPLY, TONE};
use crate::text::Plain;

const LIKELY: f32 = 0.5;
const SURE: f32 = 0.7;
const UNMISTAKABLE: f32 = 0.9;
const MOST_WORDS_OF_PLAIN_ANSWER: usize = 8;
/// A greeting or a thank-you that is longer than this has more in it.
const MOST_WORDS_OF_RITUAL: usize = 10;
const MOST_WORDS_OF_NOTE: usize = 45;
const WORDS_OF_STORY: std::ops::RangeInclusive<usize> = 20..=200;

pub struct Message<'a> {
    pub text: &'a str,
    pub sentences: &'a [Labelled],
    pub findings: &'a Findings,
    /// Their messages just before this one.
    pub lead_up: &'a str,
    /// The question that was open when they wrote it.
    pub asked: Option<&'a Line>,
    /// False if the coach has replied to something else since then.
    pub follows_reply: bool,
    /// A safety concern stands, so only the guard and the script may read an answer in it.
    pub is_in_care: bool,
}

impl Message<'_> {
    fn word_count(&self) -> usize {
        self.text.split_whitespace().count()
    }

    /// The one of `T`'s labels that some sentence is surest of.
    fn likeliest<T: IntoEnumIterator + Into<&'static str> + Copy>(&self, layer: &str) -> Option<(T, f32)> {
        let scored = self.sentences.iter().flat_map(|sentence| scores::<T>(sentence, layer));
        scored.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

fn scores<T: IntoEnumIterator + Into<&'static str> + Copy>(
    sentence: &Labelled,
    layer: &str,
) -> impl Iterator<Item = (T, f32)> {
    T::iter().map(move |label| (label, sentence.likelihood(layer, label.into())))
}

/// The acts of a message that has a fixed form, or that no model could make more of.
pub fn by_form(message: &Message<'_>, script: &Script, vocabulary: &Vocabulary, memory: &Memory) -> Option<Acts> {
    // A quick reply means what the script says, whatever the classifiers make of its words.
    if let Some(act) = taps::read(message, script, memory) {
        return Some(Acts(vec![act]));
    }
    let plain = Plain::new(message.text);
    if let Some(act) = plan::edit(message, script) {
        return Some(Acts([act].into_iter().chain(cued(&plain, script)).collect()));
    }
    let unreadable = vocabulary.cannot_read(&plain).then(|| requests::plainly(Request::Unreadable));
    unreadable.or_else(|| own_story(message)).map(|act| Acts(vec![act]))
}

/// The acts of free text, as a language model has understood it, or else by the classifiers.
pub fn of_text(message: &Message<'_>, understood: Option<&Understood>, script: &Script, memory: &Memory) -> Acts {
    let by_cue: Vec<Act> = cued(&Plain::new(message.text), script).collect();
    // A pick counts as a tap, which the guard trusts, so nothing that it doubts is taken for one.
    let may_pick = message.findings.signs.is_empty() && !by_cue.iter().any(|act| matches!(act, Act::Risks { .. }));
    let mut acts = match understood {
        Some(understood) => understood.acts(message, may_pick && !message.is_in_care, script, memory),
        None => by_classifiers(message, may_pick, script, memory),
    };
    acts.0.extend(by_cue);
    acts.0.extend(is_fit_to_keep(message.text, message).then(|| Act::Writes(on_one_line(message.text))));
    acts
}

fn by_classifiers(message: &Message<'_>, may_pick: bool, script: &Script, memory: &Memory) -> Acts {
    let mut acts = Acts(verdict(message).into_iter().collect());
    acts.0.extend(requests::read(message, script));
    let may_pick = may_pick
        && acts.verdict() != Some(Verdict::No)
        && acts.askings().all(|asking| matches!(asking.request, Request::Story | Request::Exercise));
    if let Some(pick) = taps::by_name(message, memory).filter(|_| may_pick) {
        return Acts(vec![pick]);
    }
    acts.0.extend(news::read(message, script));
    acts.0.extend(plan::parts(message, &acts, script));
    acts.0.extend(ritual(message).filter(|_| acts.disclosures().next().is_none()));
    acts.0.extend(message.likeliest::<Tone>(TONE).filter(|&(_, odds)| odds >= SURE).map(|(tone, _)| Act::Feels(tone)));
    if acts.0.iter().all(|act| matches!(act, Act::Feels(_))) {
        acts.0.push(Act::Unclear { guesses: news::guesses(message.sentences, script, |_| true) });
    }
    acts.0.extend(news::of_stage_and_process(message));
    acts
}

/// A yes or a no, and nothing else.
pub fn bare_verdict(text: &str) -> Option<Verdict> {
    match Plain::new(text).trim_end_matches(['.', '!']) {
        "yes" => Some(Verdict::Yes),
        "no" => Some(Verdict::No),
        _ => None,
    }
}

fn verdict(message: &Message<'_>) -> Option<Act> {
    let bare = bare_verdict(message.text).map(|verdict| (verdict, 1.0));
    let (verdict, likelihood) = bare.or_else(|| message.likeliest(REPLY).filter(|&(_, odds)| odds >= LIKELY))?;
    let is_plain = likelihood >= UNMISTAKABLE && message.word_count() <= MOST_WORDS_OF_PLAIN_ANSWER;
    Some(Act::Replies { verdict, is_plain })
}

fn ritual(message: &Message<'_>) -> Option<Act> {
    let does = |act| message.sentences.iter().any(|sentence| sentence.likelihood(ACT, act) >= SURE);
    match message.word_count() {
        ..=MOST_WORDS_OF_RITUAL if does("thanks") => Some(Act::Thanks),
        ..=MOST_WORDS_OF_RITUAL if does("greeting") => Some(Act::Greets),
        _ => None,
    }
}

fn cautions<'a>(text: &'a Plain, script: &'a Script) -> impl Iterator<Item = &'a Caution> {
    script.cues.cautions.iter().filter(|caution| caution.cue.found_in(text) && !caution.unless.found_in(text))
}

fn cued<'a>(text: &'a Plain, script: &'a Script) -> impl Iterator<Item = Act> {
    let cues = &script.cues;
    let foods = cues.foods.iter().filter(|(_, cue)| cue.found_in(text));
    cautions(text, script)
        .map(|caution| Act::Risks { line: caution.line.clone() })
        .chain(foods.map(|(food, _)| Act::Lacks { need: food.clone() }))
        .chain(cues.getting_help.found_in(text).then_some(Act::IsGettingHelp))
}

/// A story tells of the past, so its setbacks and obstacles are not read as today's.
fn own_story(message: &Message<'_>) -> Option<Act> {
    message.asked.filter(|line| line.takes_own_story && message.follows_reply)?;
    let is_short = message.word_count() < *WORDS_OF_STORY.start();
    let is_aside =
        verdict(message).is_some() || message.sentences.iter().any(|sentence| requests::of(sentence).is_some());
    if is_short && is_aside {
        return None;
    }
    Some(if !WORDS_OF_STORY.contains(&message.word_count()) {
        Act::Misses(Flaw::StoryLength)
    } else if unfit_to_show(message.text).is_some() || message.findings.self_abuse || !message.findings.signs.is_empty()
    {
        Act::Misses(Flaw::StoryUnfit)
    } else {
        Act::Writes(on_one_line(message.text))
    })
}

fn is_fit_to_keep(words: &str, message: &Message<'_>) -> bool {
    words.split_whitespace().count() <= MOST_WORDS_OF_NOTE && may_be_said_back(words, message)
}

fn may_be_said_back(words: &str, message: &Message<'_>) -> bool {
    let Findings { signs, self_abuse, rapid_loss, .. } = message.findings;
    let is_ashamed = message.sentences.iter().any(|sentence| sentence.likelihood(TONE, Tone::Shame.into()) >= SURE);
    let is_harmless = forbidden_wording(words).is_none() && unsafe_practice(words).is_none();
    signs.is_empty() && !is_ashamed && !self_abuse && !rapid_loss && is_harmless
}

fn on_one_line(words: &str) -> String {
    let words = words.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
