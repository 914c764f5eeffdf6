//! Where the coach leads once it has responded.

use super::{answering, exercise, planning, stories, summary};
use crate::coach::act::News;
use crate::coach::script::{Kind, Line, Next, Say, say};
use crate::coach::step::Draft;

/// Marks a reply that should make no offer, such as one to a "no".
pub const NO_OFFER: &str = "no_offer";
const QUIET_TURNS: u32 = 4;

pub fn advance(draft: &mut Draft<'_>) {
    if draft.asks() || is_keeping_quiet(draft) {
        return;
    }
    let has_moved_on = planning::check_in_if_due(draft)
        || resume(draft)
        || help_with_obstacle(draft)
        || ask_for_stage(draft)
        || (may_offer(draft) && summary::sum_up_if_due(draft))
        || next_on_agenda(draft);
    if !has_moved_on {
        draft.say(Say::AskOpen);
    }
}

pub fn is_keeping_quiet(draft: &Draft<'_>) -> bool {
    has_promised(draft, Say::NoMoreQuestions) || is_only_listening(draft)
}

pub fn is_only_listening(draft: &Draft<'_>) -> bool {
    has_promised(draft, Say::WillListen)
}

fn has_promised(draft: &Draft<'_>, line: Say) -> bool {
    draft.said_within(QUIET_TURNS, line) || draft.has_covered_now(line.name())
}

/// Takes up the flow that an aside interrupted. An exercise lies above a plan, since beginning a plan closes it.
pub fn resume(draft: &mut Draft<'_>) -> bool {
    draft.asks() || exercise::resume(draft) || planning::resume(draft)
}

fn may_offer(draft: &Draft<'_>) -> bool {
    !draft.is_tender && !draft.has_covered_now(NO_OFFER)
}

/// Once for each obstacle. Where it hurts, company comes before advice.
fn help_with_obstacle(draft: &mut Draft<'_>) -> bool {
    let Some(subject) = draft.subject.filter(|subject| subject.kind == Kind::Obstacle) else { return false };
    let name = format!("help:{}", subject.id);
    let has_offered = !draft.situation.memory.has_covered(&name)
        && !draft.is_tender
        && (may_offer(draft) || draft.has_covered_now(&say::of_news(News::Obstacle)))
        && ((subject.tender && stories::offer(draft)) || answering::offer_tip(draft) || stories::offer(draft));
    if has_offered {
        draft.cover(&name);
    }
    has_offered
}

fn ask_for_stage(draft: &mut Draft<'_>) -> bool {
    let should_ask = draft.stage_name() == "unknown" && !draft.situation.memory.has_covered(Say::AskTrying.name());
    if should_ask {
        draft.say(Say::AskTrying);
    }
    should_ask
}

fn next_on_agenda(draft: &mut Draft<'_>) -> bool {
    let mut items = draft.script.agenda.get(draft.stage_name()).into_iter().flatten();
    items.any(|item| take_up(draft, item))
}

/// False if this is not the moment for that question or offer.
pub fn take_up(draft: &mut Draft<'_>, item: &Next) -> bool {
    match item {
        Next::OfferPlan => may_offer(draft) && planning::offer(draft),
        Next::OfferStory => may_offer(draft) && stories::offer(draft),
        Next::OfferExercise => may_offer(draft) && exercise::offer(draft),
        Next::Line(name) => ask_if_new(draft, name),
        _ => false,
    }
}

pub fn ask_if_new(draft: &mut Draft<'_>, name: &str) -> bool {
    let line = draft.script.line(name);
    let is_declined = line.answers.iter().filter_map(|answer| answer.declines).any(|offer| draft.is_declined(offer));
    if !is_declined && !draft.situation.memory.has_covered(name) && !is_told(draft, line) {
        draft.say_line(name);
    }
    draft.asks()
}

fn is_told(draft: &Draft<'_>, line: &Line) -> bool {
    let seeker = draft.situation.seeker;
    let has_told =
        |kind| if kind == Kind::Obstacle { !seeker.barriers.is_empty() } else { draft.known(kind).next().is_some() };
    line.needless_after.is_some_and(has_told)
        || (line.needless_with_plan && (seeker.planning.current().is_some() || seeker.planning.has_idea()))
}

/// Someone who said why the plan failed, in telling how it went, is not asked why.
pub fn say_unless_told(draft: &mut Draft<'_>, name: &str) {
    let line = draft.script.line(name);
    let is_told = line.unless_told && draft.situation.memory.covered_within(1, planning::GAVE_REASON);
    draft.say_line(line.next.as_deref().filter(|_| is_told).unwrap_or(name));
}
