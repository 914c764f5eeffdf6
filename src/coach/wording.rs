//! Turning chosen moves into words.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use sha2::{Digest, Sha256};

use super::draft::{Draft, Part};
use super::memory::{Decision, Offer};
use super::{Move, Reply};
use crate::safety::Helpline;
use crate::seeker::Barrier;

const MOST_REWORDINGS: usize = 60;
/// A shorter reply reads well as one paragraph.
const MOST_CHARACTERS_IN_PARAGRAPH: usize = 200;

pub fn fingerprint(text: &str) -> u32 {
    u32::from_le_bytes(Sha256::digest(text).as_chunks().0[0])
}

/// Takes the wordings that were used longest ago, and others if that would repeat a recent reply.
pub fn word(draft: &Draft<'_>) -> (Reply, Decision) {
    let memory = draft.situation.memory;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(draft.situation.seed);
    let mut attempt = |prefer_rested: bool| {
        let chosen: Vec<Worded<'_>> = draft
            .parts
            .iter()
            .filter_map(|part| {
                let mut usable: Vec<Worded<'_>> = part
                    .wordings
                    .iter()
                    .filter_map(|template| Some(Worded { part, template, text: fill(template, part, draft)? }))
                    .collect();
                usable.shuffle(&mut random);
                // Among equally rested wordings, one that uses what the seeker said comes first.
                usable.into_iter().min_by_key(|worded| {
                    prefer_rested.then(|| (memory.last_used(worded.template), !worded.template.contains('{')))
                })
            })
            .collect();
        assemble(draft, &chosen)
    };
    let first = attempt(true);
    if !memory.said_recently(&first.0.text) {
        return first;
    }
    (0..MOST_REWORDINGS).map(|_| attempt(false)).find(|(reply, _)| !memory.said_recently(&reply.text)).unwrap_or(first)
}

struct Worded<'a> {
    part: &'a Part<'a>,
    template: &'a str,
    text: String,
}

fn assemble(draft: &Draft<'_>, chosen: &[Worded<'_>]) -> (Reply, Decision) {
    let (after, before): (Vec<&Worded<'_>>, Vec<&Worded<'_>>) =
        chosen.iter().partition(|worded| worded.part.follows_story);
    let mut moves: Vec<Move> = chosen.iter().map(|worded| worded.part.makes).collect();
    moves.dedup_by(|later, earlier| later == earlier && *later != Move::Reflect);
    let reply = Reply {
        text: join(&before),
        moves,
        state: (&draft.situation.seeker.belief).into(),
        story: draft.story.map(Into::into),
        after_story: Some(join(&after)).filter(|text| !text.is_empty()),
        choices: choices(draft),
        concern: draft.concern,
        helplines: draft.concern.map(|concern| draft.situation.referral.card(concern)).unwrap_or_default(),
    };
    (
        reply,
        Decision {
            wordings: chosen.iter().map(|worded| fingerprint(worded.template)).collect(),
            ..draft.decision.clone()
        },
    )
}

/// In a long reply the last part stands apart, since it is usually the question.
fn join(parts: &[&Worded<'_>]) -> String {
    let texts: Vec<&str> = parts.iter().map(|worded| worded.text.as_str()).collect();
    match texts.split_last() {
        Some((last, rest)) if !rest.is_empty() && texts.concat().len() > MOST_CHARACTERS_IN_PARAGRAPH => {
            format!("{}\n\n{last}", rest.join(" "))
        }
        _ => texts.join(" "),
    }
}

fn choices(draft: &Draft<'_>) -> Vec<String> {
    let script = &draft.coach.script;
    match &draft.decision.question {
        Some(question) => script.line(question).answers.iter().filter_map(|answer| answer.choice.clone()).collect(),
        None if draft.situation.seeker.concerns.allow_coaching() && draft.count(Move::Close) == 0 => {
            let offers = script.cues.standing_choices.iter().filter(|(offer, _)| !draft.is_declined(**offer));
            offers.map(|(_, choice): (&Offer, _)| String::clone(choice)).collect()
        }
        None => Vec::new(),
    }
}

/// `None` if the template needs something that is not known.
fn fill(template: &str, part: &Part<'_>, draft: &Draft<'_>) -> Option<String> {
    let mut pieces = template.split(['{', '}']);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    while let Some(name) = pieces.next() {
        text += &value(name, part, draft)?;
        text += pieces.next().unwrap_or_default();
    }
    Some(text)
}

fn value(name: &str, part: &Part<'_>, draft: &Draft<'_>) -> Option<String> {
    let (seeker, referral) = (draft.situation.seeker, draft.situation.referral);
    let barrier_name = |barrier: &Barrier| {
        let theme = draft.coach.themes.of(barrier);
        theme
            .map(|theme| &theme.name)
            .or(draft.coach.script.topics.get(&barrier.topic).map(|topic| &topic.name))
            .cloned()
    };
    match name {
        "rest" => part.rest.clone(),
        "number" => draft.number.map(|number| number.to_string()),
        "goal" => seeker.goal_phrase().map(str::to_owned),
        "own_words" => seeker
            .goals
            .last()
            .filter(|goal| goal.is_quotable)
            .map(|goal| goal.words.trim_end_matches(['.', '!', ',']).to_owned()),
        "stage" => draft.coach.script.stage_names.get(&seeker.belief.stage()?).cloned(),
        "barrier" => barrier_name(draft.barrier()?),
        "barriers" => {
            let latest = draft.barrier()?;
            let other = seeker.barriers.iter().rfind(|earlier| earlier.topic != latest.topic);
            Some([latest].into_iter().chain(other).filter_map(barrier_name).collect::<Vec<_>>().join(", and also "))
        }
        "emergency" => Some(referral.emergency_number()),
        "crisis" => Some(list(&referral.crisis_lines())),
        "eating_disorder" => Some(list(&referral.eating_disorder_lines())),
        "directory" => Some(address(referral.directory())),
        _ => None,
    }
}

fn list(lines: &[Helpline]) -> String {
    lines.iter().map(|line| format!("{} on {}", line.name, address(line))).collect::<Vec<_>>().join(", or ")
}

fn address(line: &Helpline) -> String {
    line.phone.as_deref().or(line.url.as_deref()).unwrap_or(&line.name).trim_start_matches("https://").to_owned()
}
