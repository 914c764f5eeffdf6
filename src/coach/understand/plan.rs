//! The parts of a plan in a message, in the seeker's own words.

use strum::IntoEnumIterator;

use super::{Message, cautions, on_one_line};
use crate::coach::act::{Act, Acts, Flaw, News, Request, Verdict};
use crate::coach::script::Script;
use crate::nlu::Labelled;
use crate::plan::{Plan, Schedule, Slot};
use crate::safety::{Concern, forbidden_wording, unsafe_practice};
use crate::scheme::PLAN;
use crate::text::{Plain, Span};

const BARRING_CONCERNS: [Concern; 3] = [Concern::Medication, Concern::EatingDisorder, Concern::Underweight];
const MAY_BE_STEP: f32 = 0.3;
const MOST_WORDS_IN_PART: usize = 24;
const MOST_WORDS_TAKEN_WHOLE: usize = 10;

pub fn parts(message: &Message<'_>, acts: &Acts, script: &Script) -> Option<Act> {
    let (mut parts, asked) = (Plan::default(), message.asked.and_then(|line| line.slot));
    for sentence in message.sentences {
        for slot in Slot::iter() {
            let Some((part, words)) = parts.words_mut(slot).zip(marked(sentence, slot)) else { continue };
            *part = match (slot, part.take()) {
                // Whatever follows "evening" only explains it, often by naming the other half.
                (Slot::When, Some(earlier)) if asked != Some(Slot::HalfOfDay) => {
                    Some(Schedule::amended(&earlier, &words))
                }
                (_, earlier) => earlier.or(Some(words)),
            };
        }
    }
    // A step of one word, such as "walk", is too short to be cut from the place that follows it.
    let may_be_step = |sentence: &Labelled| sentence.likelihood(PLAN, Slot::Step.into()) >= MAY_BE_STEP;
    if parts.step.is_none() && asked != Some(Slot::Where) && message.sentences.iter().any(may_be_step) {
        parts.step = parts.place.take();
    }
    if acts.main_request().is_none() && acts.verdict() != Some(Verdict::Unsure) {
        take_sentence(message, acts, asked, &mut parts);
    }
    if let Some(slot) = asked.filter(|_| parts == Plan::default()) {
        take_whole(message, acts, slot, &mut parts);
    }
    // Only the answer to a question about its time can be so little as "pm".
    let is_gap_asked = matches!(asked, Some(Slot::Days | Slot::HalfOfDay));
    let cue = parts.when.take_if(|when| !is_gap_asked && Schedule::read(when).is_empty() && asked != Some(Slot::When));
    // "Before I open the fridge" sets no reminder, and belongs to the step.
    if cue.is_some() && parts.place.is_none() && parts.obstacle.is_none() {
        parts.step = parts.step.take().map(|step| rest_from(message, &step).unwrap_or(step));
    }
    vetted(parts, message, acts, script)
}

/// The parts, if there are any and they are fit for a plan, or else their flaw.
pub fn vetted(parts: Plan, message: &Message<'_>, acts: &Acts, script: &Script) -> Option<Act> {
    let asked = message.asked.and_then(|line| line.slot);
    let is_meant = asked.is_some_and(|slot| matches!(slot, Slot::Step | Slot::Fallback)) || acts.tells(News::Idea);
    if is_meant && (acts.main_request().is_none() || parts.step.is_some()) && unsafe_practice(message.text).is_some() {
        return Some(Act::Misses(Flaw::Unsafe));
    }
    (parts != Plan::default() && !message.findings.self_abuse).then(|| checked(parts, message, script, Act::Plans))
}

/// From the first to the last of a sentence's words with this label, unless another part lies between them.
fn marked(sentence: &Labelled, slot: Slot) -> Option<String> {
    let runs = sentence.segments(PLAN).chunk_by(|a, b| a.label() == b.label());
    let runs = runs.filter(|run| run[0].label() == <&str>::from(slot));
    let mut stretches =
        runs.map(|run| tidy(Span::new(run[0].span.start, run[run.len() - 1].span.end).of(&sentence.text)));
    // A time may come in pieces, on either side of the step.
    let words = if slot == Slot::When {
        stretches.reduce(|earlier, later| Schedule::amended(&earlier, &later))
    } else {
        stretches.find(|words| words.len() > 2)
    };
    words.filter(|words| words.contains(char::is_alphanumeric))
}

/// These words and the rest of their sentence, if that is short enough for a part.
fn rest_from(message: &Message<'_>, words: &str) -> Option<String> {
    let rest = message.sentences.iter().find_map(|sentence| sentence.text.find(words).map(|at| &sentence.text[at..]));
    rest.map(tidy).filter(|rest| rest.split(' ').count() <= MOST_WORDS_IN_PART)
}

/// An obstacle or a backup that was asked for, and given alone, runs to the end of its sentence.
fn take_sentence(message: &Message<'_>, acts: &Acts, asked: Option<Slot>, parts: &mut Plan) {
    let rest_from = |words: &String| rest_from(message, words);
    match (asked, &parts.obstacle, parts.fallback.as_ref().or(parts.step.as_ref())) {
        (Some(Slot::Obstacle), marked, None) => {
            let told = acts.trouble().map(|told| tidy(&told.words));
            let told = told.filter(|words| words.split(' ').count() <= MOST_WORDS_IN_PART);
            parts.obstacle = marked.as_ref().and_then(rest_from).or(told).or(marked.clone());
        }
        (Some(Slot::Fallback), _, Some(_)) if acts.verdict() != Some(Verdict::No) => {
            let marked = || parts.fallback.iter().chain(&parts.step);
            let longest = marked().filter_map(rest_from).max_by_key(String::len).or(marked().next().cloned());
            (parts.fallback, parts.step) = (longest, None);
        }
        _ => {}
    }
}

/// A short answer in which no word was marked is the part that was asked for, where nothing else explains it.
fn take_whole(message: &Message<'_>, acts: &Acts, slot: Slot, parts: &mut Plan) {
    let is_free = message.word_count() <= MOST_WORDS_TAKEN_WHOLE
        && acts.verdict().is_none()
        && acts.askings().all(|asking| asking.request == Request::ChangePlan);
    let words = Some(tidy(message.text)).filter(|_| is_free);
    match slot {
        Slot::When | Slot::Days | Slot::HalfOfDay => {
            parts.when = words.filter(|words| !Schedule::read(words).is_empty())
        }
        Slot::Fallback if acts.tells(News::Idea) => parts.fallback = words,
        Slot::Step if acts.tells(News::Idea) => parts.step = words,
        _ => {}
    }
}

/// A plan as the panel sends it: a heading, and then a named part on each line.
pub fn edit(message: &Message<'_>, script: &Script) -> Option<Act> {
    let mut plan = Plan::default();
    for (name, words) in message.text.strip_prefix(&script.recital.edit)?.lines().filter_map(|row| row.split_once(':'))
    {
        let (slot, _) = script.recital.parts.iter().find(|(_, heading)| heading == name.trim())?;
        *plan.words_mut(*slot)? = Some(tidy(words)).filter(|words| !words.is_empty());
    }
    plan.step.as_ref()?;
    Some(if message.findings.self_abuse {
        Act::Misses(Flaw::ForbiddenWords)
    } else {
        checked(plan, message, script, Act::Rewrites)
    })
}

pub fn tidy(words: &str) -> String {
    on_one_line(&words.replace('?', "")).trim_matches([' ', ',', '.', '!', ';', ':', '-']).to_owned()
}

/// Or the plan would read "If: if it rains".
fn drop_headings(parts: &mut Plan, script: &Script) {
    for (slot, heading) in
        script.recital.parts.iter().filter(|(slot, _)| [Slot::Obstacle, Slot::Fallback].contains(slot))
    {
        if let Some(Some(words)) = parts.words_mut(*slot)
            && let Some((first, rest)) = words.split_once(' ')
            && first.eq_ignore_ascii_case(heading)
        {
            *words = rest.to_owned();
        }
    }
}

fn checked(mut parts: Plan, message: &Message<'_>, script: &Script, act: fn(Plan) -> Act) -> Act {
    drop_headings(&mut parts, script);
    let all = || Slot::iter().filter_map(|slot| parts.words(slot));
    // "Skip lunch" may come apart into a step and a time.
    let timed = parts.step.iter().chain(&parts.when).cloned().collect::<Vec<_>>().join(" ");
    let is_cautioned = |words: &str| cautions(&Plain::new(words), script).any(|caution| caution.bars_plan);
    let is_unsafe = |words: &String| unsafe_practice(words).is_some() || is_cautioned(&format!("I will {words}"));
    // A check that they then answer with a no does not make the step safe.
    if BARRING_CONCERNS.iter().any(|concern| message.findings.signs.contains_key(concern))
        || is_cautioned(message.text)
        || is_unsafe(&timed)
        || [&parts.step, &parts.when, &parts.place, &parts.fallback].into_iter().flatten().any(is_unsafe)
    {
        Act::Misses(Flaw::Unsafe)
    } else if all().any(|words| forbidden_wording(words).is_some()) {
        Act::Misses(Flaw::ForbiddenWords)
    } else if all().any(|words| words.split(' ').count() > MOST_WORDS_IN_PART || words.len() > 10 * MOST_WORDS_IN_PART)
    {
        Act::Misses(Flaw::TooLong)
    } else {
        act(parts)
    }
}
