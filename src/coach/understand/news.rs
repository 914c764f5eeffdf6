//! What a message tells of the seeker: whose it is, whether it helps or hinders, and what it is about.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{LIKELY, Message, SURE, may_be_said_back, on_one_line, scores};
use crate::coach::act::{Act, Disclosure, Guess, News};
use crate::coach::script::{Kind, Script};
use crate::nlu::Labelled;
use crate::scheme::{ACT, NEWS, NONE, PROCESS, SUBJECT, TOPIC};
use crate::seeker::Evidence;

/// How likely a kind of news must be, together with those that call for much the same reply.
const CLEAR: f32 = 0.5;
const MAY_BE_EFFORT: f32 = 0.5;
const WORTH_A_GUESS: f32 = 0.08;
const MOST_GUESSES: usize = 3;
const MOST_WORDS_QUOTED: usize = 20;

/// News of one family differs only in shade.
fn family(news: News) -> Option<Kind> {
    match news {
        News::Setback | News::Hardship | News::Obstacle => Some(Kind::Obstacle),
        News::Reason | News::Goal => Some(Kind::Reason),
        News::Effort | News::Progress | News::Idea | News::PastSuccess => Some(Kind::Strategy),
        News::Supporter => Some(Kind::Supporter),
        News::Content | News::Denial | News::Enjoys | News::SomeoneElse => None,
    }
}

/// The kind of subject that this news is about.
pub fn kind_of(news: News) -> Option<Kind> {
    if news == News::Progress { Some(Kind::Gain) } else { family(news) }
}

pub fn disclosure(news: News, words: String, about: Vec<Guess>, sentence: &Labelled, message: &Message<'_>) -> Act {
    let is_quotable =
        words.split(' ').count() <= MOST_WORDS_QUOTED && !words.contains('?') && may_be_said_back(&words, message);
    Act::Discloses(Disclosure { news, words, about, topic: sentence.label(TOPIC).to_owned(), is_quotable })
}

fn of(sentence: &Labelled) -> Option<News> {
    let (news, likelihood) = scores::<News>(sentence, NEWS).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let kin =
        scores::<News>(sentence, NEWS).filter(|&(other, _)| family(other).is_some() && family(other) == family(news));
    let together: f32 = kin.map(|(_, likelihood)| likelihood).sum();
    match news {
        // A setback is named only when it is plain. Otherwise it is one more thing in the way.
        News::Setback if together >= CLEAR && likelihood < CLEAR => Some(News::Obstacle),
        _ if news.hinders() => (together >= CLEAR).then_some(news),
        _ => (likelihood >= SURE || (together >= SURE && likelihood >= LIKELY)).then_some(news),
    }
}

/// One disclosure for all that hinders them, and one for each other kind of news.
pub fn read(message: &Message<'_>, script: &Script) -> Vec<Act> {
    let mut groups: BTreeMap<News, (News, Vec<Labelled>)> = BTreeMap::new();
    for (news, sentence) in message.sentences.iter().filter_map(|sentence| Some((of(sentence)?, sentence))) {
        // Trouble that leads up to good news is what they have overcome.
        if news == News::Progress && sentence.likelihood(NEWS, news.into()) >= SURE {
            groups.remove(&News::Obstacle);
        }
        let (leading, sentences) = groups.entry(news.max(News::Obstacle)).or_insert((news, Vec::new()));
        *leading = news.min(*leading);
        sentences.push(sentence.clone());
    }
    let disclosures = groups.into_values().map(|(news, sentences)| {
        let words = on_one_line(&sentences.iter().map(|sentence| &sentence.text).join(" "));
        let about = guesses(&sentences, script, |kind| Some(kind) == kind_of(news));
        disclosure(news, words, about, &sentences[0], message)
    });
    disclosures.collect()
}

pub fn guesses(sentences: &[Labelled], script: &Script, suits: impl Fn(Kind) -> bool) -> Vec<Guess> {
    let mut doubts: BTreeMap<&str, f32> = BTreeMap::new();
    for found in sentences.iter().filter_map(|sentence| sentence.leading(SUBJECT)) {
        let worthy = found.distribution.all().filter(|&(_, likelihood)| likelihood >= WORTH_A_GUESS);
        // Two sentences that point the same way count for more than either.
        worthy.for_each(|(id, likelihood)| *doubts.entry(id).or_insert(1.0) *= 1.0 - likelihood);
    }
    doubts
        .into_iter()
        .filter(|(id, _)| script.subject(id).is_some_and(|subject| suits(subject.kind)))
        .sorted_by(|a, b| a.1.total_cmp(&b.1))
        .take(MOST_GUESSES)
        .map(|(id, doubt)| Guess { subject: id.to_owned(), likelihood: 1.0 - doubt })
        .collect()
}

pub fn of_stage_and_process(message: &Message<'_>) -> Vec<Act> {
    let mut acts = Vec::new();
    for sentence in message.sentences.iter().filter(|sentence| of(sentence) != Some(News::SomeoneElse)) {
        // A relapse resets the stage, so both classifiers have a say in it.
        let mut evidence = Evidence::of(sentence);
        evidence.relapse = evidence.relapse.midpoint(sentence.likelihood(NEWS, News::Setback.into()));
        // Years count as maintenance only where they are years of effort.
        let of_effort = [News::Effort, News::Progress].map(|news| sentence.likelihood(NEWS, news.into()));
        if of_effort.iter().sum::<f32>() < MAY_BE_EFFORT {
            for [earlier @ .., maintenance] in [&mut evidence.stages, &mut evidence.writer] {
                *maintenance = maintenance.min(earlier.iter().sum::<f32>() / earlier.len() as f32);
            }
        }
        acts.extend(evidence.counts().then_some(Act::ShowsStage(evidence)));
        let process = sentence.label(PROCESS);
        if process != NONE && sentence.likelihood(PROCESS, process) >= LIKELY && sentence.label(ACT) != "question" {
            acts.push(Act::Uses { process: process.to_owned() });
        }
    }
    acts
}
