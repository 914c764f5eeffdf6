//! Giving an answer or a tip that suits the seeker, or saying that there is none.

use itertools::Itertools;

use super::{Heard, agenda, listening, with_llm};
use crate::coach::Move;
use crate::coach::act::{Asking, Guess, Request};
use crate::coach::library::{Answer, Found, Search, Tip};
use crate::coach::memory::{Offer, Pick};
use crate::coach::script::Say;
use crate::coach::step::{Draft, Step};
use crate::scheme::Stage;

const TURNS_BETWEEN_TIP_OFFERS: u32 = 3;
const MOST_QUESTIONS_OFFERED: usize = 3;
const MOST_ANSWERED_AT_ONCE: usize = 2;
/// How likely an answer must be to fit, for its question to be offered.
const WORTH_OFFERING: f32 = 0.15;
const PROBABLY_MEANT: f32 = 0.35;
/// An answer this likely is to their very question, whatever else they have said.
const ASKED_OUTRIGHT: f32 = 0.85;

/// A question may lean on what came with it, which can cast doubt on an answer or suggest others, but not choose one.
fn search<'a>(draft: &Draft<'a>, asking: &Asking) -> Vec<Found<'a, Answer>> {
    let (library, limits) = (draft.situation.library, &draft.situation.seeker.limits);
    let mut found = library.answers(Search { words: &asking.words, about: &asking.about });
    found.iter_mut().skip(1).for_each(|runner_up| runner_up.fits = false);
    if let Some(best) = found.first_mut().filter(|best| best.likelihood < ASKED_OUTRIGHT)
        && asking.context != asking.words
    {
        let in_context = library.answers(Search { words: &asking.context, about: &asking.context_about });
        // A bare question's context is their earlier messages, whose subject they may have left.
        best.fits &= asking.is_bare || in_context.iter().any(|other| other.entry.id == best.entry.id);
        found.extend(in_context.into_iter().take(1).map(|other| Found { fits: false, ..other }));
    }
    found.retain(|Found { entry, likelihood, .. }| {
        (entry.makes == Move::Inform && *likelihood >= ASKED_OUTRIGHT)
            || entry.needs.iter().all(|need| !limits.contains(need))
    });
    best_first(found)
}

fn best_first(mut found: Vec<Found<'_, Answer>>) -> Vec<Found<'_, Answer>> {
    found.sort_by(|a, b| b.fits.cmp(&a.fits).then(b.likelihood.total_cmp(&a.likelihood)));
    found.into_iter().unique_by(|found| &found.entry.id).collect()
}

/// The searches for the questions in a message.
fn search_all<'a>(draft: &Draft<'a>, heard: &Heard<'_>) -> Vec<Vec<Found<'a, Answer>>> {
    let questions = heard.acts.askings().filter(|asking| matches!(asking.request, Request::Question | Request::Advice));
    questions.take(MOST_ANSWERED_AT_ONCE).map(|asking| search(draft, asking)).collect()
}

/// Gives each question its answer, if it has one that they have not heard. False if none has.
fn give_fresh<'a>(draft: &mut Draft<'a>, searches: &[Vec<Found<'a, Answer>>]) -> bool {
    let before = draft.steps.len();
    for found in searches {
        let fresh = found.iter().find(|found| found.fits && !was_given(draft, found.entry));
        fresh.into_iter().for_each(|found| give(draft, found.entry));
    }
    draft.steps.len() > before
}

pub fn answer<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) {
    if draft.is_free {
        return with_llm::answer(draft, heard);
    }
    let searches = search_all(draft, heard);
    if give_fresh(draft, &searches) {
        return;
    }
    let found = best_first(searches.into_iter().flatten().collect());
    if let Some(best) = found.first().filter(|best| best.likelihood >= ASKED_OUTRIGHT) {
        give(draft, best.entry);
    } else if !offer_questions(draft, &found) {
        listening::reflect(draft, heard);
        draft.say(Say::CannotAnswer);
    }
}

/// A second list of long shots, straight after one that missed, would only try their patience.
fn offer_questions(draft: &mut Draft<'_>, found: &[Found<'_, Answer>]) -> bool {
    let has_missed = [Say::AskWhichQuestion, Say::OfferNearAnswers].into_iter().any(|line| draft.said_within(1, line));
    offer_from(draft, found, PROBABLY_MEANT, Say::AskWhichQuestion)
        || (!has_missed && offer_from(draft, found, WORTH_OFFERING, Say::OfferNearAnswers))
}

/// For a trouble whose subject the coach cannot name, though it may have an answer that speaks to it.
pub fn offer_for(draft: &mut Draft<'_>, search: Search<'_>) -> bool {
    let is_welcome = !draft.is_declined(Offer::Tips) && !draft.said_within(TURNS_BETWEEN_TIP_OFFERS, Say::OfferAnswers);
    let mut found = if is_welcome { draft.situation.library.answers(search) } else { Vec::new() };
    found.retain(|found| is_within_means(draft, &found.entry.needs));
    offer_from(draft, &found, PROBABLY_MEANT, Say::OfferAnswers)
}

/// False unless the best of those that they have not heard is as likely as `bar`.
fn offer_from(draft: &mut Draft<'_>, found: &[Found<'_, Answer>], bar: f32, question: Say) -> bool {
    let near = found.iter().filter(|found| found.likelihood >= WORTH_OFFERING && !was_given(draft, found.entry));
    let near = near.take(MOST_QUESTIONS_OFFERED).collect_vec();
    let is_worth_it = near.iter().any(|found| found.likelihood >= bar);
    if is_worth_it {
        let pick = |found: &Found<'_, Answer>| Pick::Answer { id: found.entry.id.clone() };
        draft.ask_with(question, near.into_iter().map(|found| (&found.entry.question, pick(found))));
    }
    is_worth_it
}

pub fn give_picked(draft: &mut Draft<'_>, id: &str) {
    match draft.situation.library.answer(id) {
        Some(answer) => give(draft, answer),
        None => draft.say(Say::CannotAnswer),
    }
    agenda::resume(draft);
}

fn was_given(draft: &Draft<'_>, answer: &Answer) -> bool {
    draft.situation.memory.has_covered(&Step::Answer(answer).name())
}

fn give<'a>(draft: &mut Draft<'a>, answer: &'a Answer) {
    if was_given(draft, answer) {
        draft.say(Say::SameAnswer);
    }
    draft.add(Step::Answer(answer));
    (draft.decision.tip_needs, draft.decision.tip_step) = (Some(answer.needs.clone()), None);
}

/// A stored answer to their very question comes first, and then a tip on their obstacle, once that is known.
pub fn advise<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>, asking: &Asking) {
    if draft.is_free && !asking.is_bare {
        return with_llm::advise(draft, Search { words: &asking.context, about: &asking.about });
    } else if draft.is_free {
        return give_tip(draft);
    }
    let named = heard.hearing.barrier.iter().chain(&heard.hearing.asked_about).any(|barrier| barrier.theme.is_some());
    let guesses = heard.acts.trouble().map_or(&asking.about, |told| &told.about);
    let sure = Guess::sure(guesses).and_then(|id| draft.script.subject(id)).filter(|_| named);
    if let Some(subject) = sure.filter(|subject| !draft.situation.memory.has_covered(&Step::Reflect(subject).name())) {
        listening::reflect_subject(draft, subject);
    }
    let leans_on_earlier = asking.is_bare && asking.about.is_empty() && !named;
    let mut searches = search_all(draft, heard);
    // An answer for someone with another obstacle would assume a life that they may not have.
    for found in searches.iter_mut().flatten().filter(|found| found.likelihood < ASKED_OUTRIGHT) {
        let subjects = &found.entry.subjects;
        found.fits &= !leans_on_earlier && sure.is_none_or(|sure| subjects.is_empty() || subjects.contains(&sure.id));
    }
    if give_fresh(draft, &searches) {
        agenda::resume(draft);
        return;
    }
    let may_guess = listening::are_worth_offering(guesses);
    if named || (leans_on_earlier && (draft.subject.is_some() || !may_guess)) {
        return give_tip(draft);
    }
    let found = best_first(searches.into_iter().flatten().collect());
    if may_guess && !found.first().is_some_and(|best| best.likelihood > guesses[0].likelihood) {
        listening::check(draft, guesses, Say::AskWhichForTip);
    } else if !offer_questions(draft, &found) {
        if draft.subject.is_some() && heard.acts.trouble().is_none() {
            return give_tip(draft);
        }
        listening::reflect(draft, heard);
        draft.say(Say::AskAgainForTip);
    }
}

/// Advice before someone wants it tends to harden resistance, so the coach asks leave.
pub fn offer_tip(draft: &mut Draft<'_>) -> bool {
    let is_too_soon =
        [Say::OfferTip, Say::AfterTip].into_iter().any(|line| draft.said_within(TURNS_BETWEEN_TIP_OFFERS, line));
    let may_offer = !draft.is_declined(Offer::Tips) && !is_too_soon && (draft.is_free || find_tip(draft, "").is_some());
    if may_offer {
        draft.say(Say::OfferTip);
    }
    may_offer
}

pub fn give_tip(draft: &mut Draft<'_>) {
    let seeker = draft.situation.seeker;
    let words = seeker.subject.as_ref().map(|subject| &subject.words).or(seeker.goals.last().map(|goal| &goal.words));
    let words = words.map_or("", String::as_str);
    if draft.is_free {
        let about = draft.subject.iter().map(|subject| Guess::certain(&subject.id)).collect_vec();
        return with_llm::advise(draft, Search { words, about: &about });
    }
    let Some(tip) = find_tip(draft, words) else {
        draft.steps.retain(|step| step.name() != Say::TipMissed.name());
        return [Say::NoTip, Say::AskOpen].into_iter().for_each(|line| draft.say(line));
    };
    draft.add(Step::Tip(tip));
    (draft.decision.tip_needs, draft.decision.tip_step) = (Some(tip.needs.clone()), tip.step.clone());
    if let Some(subject) = draft.subject {
        draft.cover(&format!("help:{}", subject.id));
    }
    draft.say(Say::AfterTip);
}

/// Neither what they have said they lack, nor what a tip that they turned down relied on.
fn is_within_means(draft: &Draft<'_>, needs: &[String]) -> bool {
    let (seeker, memory) = (draft.situation.seeker, draft.situation.memory);
    let is_just_refused = |need| draft.has_covered_now(Say::TipMissed.name()) && memory.last_tip_needs.contains(need);
    needs
        .iter()
        .all(|need| !seeker.limits.contains(need) && !memory.refused_needs.contains(need) && !is_just_refused(need))
}

fn find_tip<'a>(draft: &Draft<'a>, words: &str) -> Option<&'a Tip> {
    let stage = draft.situation.seeker.belief.stage().unwrap_or(Stage::Contemplation);
    let usable = usable_tips(draft, words).into_iter().filter(|tip| is_on_subject(draft, tip));
    usable.min_by_key(|tip| (tip.refers, !tip.stages.contains(&stage)))
}

/// Those that are new to them and within their means, the nearest to these words first.
pub fn usable_tips<'a>(draft: &Draft<'a>, words: &str) -> Vec<&'a Tip> {
    let mut tips = draft.situation.library.tips(words);
    tips.retain(|tip| {
        is_within_means(draft, &tip.needs) && !draft.situation.memory.has_covered(&Step::Tip(tip).name())
    });
    tips
}

/// A general tip suits only someone with no subject. Another subject's would assume a life that they may not have.
pub fn is_on_subject(draft: &Draft<'_>, tip: &Tip) -> bool {
    match draft.subject {
        Some(subject) => tip.subjects.contains(&subject.id),
        None => tip.subjects.is_empty() && !draft.is_not_about_losing(),
    }
}
