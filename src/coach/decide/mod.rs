//! From a message's acts to the steps of a reply. It is pure, and passes the seeker's words on without reading them.

mod agenda;
mod answering;
pub mod care;
mod exercise;
mod listening;
mod noting;
mod planning;
mod requests;
mod stories;
mod summary;
mod with_llm;

use jiff::{SignedDuration, Timestamp};
pub use noting::{Before, Heard};
pub use stories::endings;

use super::act::{Flaw, News, Request, Verdict};
use super::script::{Next, Say};
use super::step::Draft;
use super::{Move, Situation};
use crate::safety::{Certainty, Concern};
use crate::scheme::Stage;
use crate::seeker::PlanAction;

const BETWEEN_NOTICES: SignedDuration = SignedDuration::from_hours(3);

/// It adds steps, and says whether the message needs nothing more.
type Rule = for<'a> fn(&mut Draft<'a>, &Heard<'a>) -> bool;

/// The coach's priorities: safety, then what was asked of it, then what is under way, and only then its own agenda.
const RULES: [Rule; 11] = [
    attend_to_concern,
    open,
    take_own_story,
    take_care,
    take_leave,
    requests::serve,
    exercise::take_answer,
    planning::take_news,
    follow_answer,
    planning::take_report,
    listening::listen,
];

pub fn choose<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) {
    _ = RULES.iter().any(|is_enough| is_enough(draft, heard));
    if draft.steps.is_empty() {
        draft.say(Say::Noted);
    }
    if draft.is_free {
        with_llm::begin_with_them(draft, heard);
    }
}

/// What to say to someone who opens their chat again, if anything was left open.
pub fn take_up_again(draft: &mut Draft<'_>) -> bool {
    let Situation { seeker, memory, .. } = draft.situation;
    let question = match (seeker.open_worksheet(), &seeker.planning.agreed) {
        (_, Some(_)) if !memory.last_moves.contains(&Move::CheckIn) => Say::AskHowPlanWent,
        (Some(_), None) if !draft.said_within(1, Say::OfferToResumeExercise) => Say::OfferToResumeExercise,
        _ => return false,
    };
    [Say::WelcomeBack, Say::BotNotice, question].into_iter().for_each(|line| draft.say(line));
    true
}

pub fn follow_up(draft: &mut Draft<'_>) {
    let seeker = draft.situation.seeker;
    let asks_of_plan =
        seeker.planning.agreed.is_some() && seeker.concerns.allow_coaching() && !seeker.concerns.had_crisis();
    let question = if asks_of_plan { Say::AskHowPlanWent } else { Say::AskHowThingsWent };
    [Say::WelcomeBack, Say::BotNotice, question].into_iter().for_each(|line| draft.say(line));
}

fn attend_to_concern<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    if heard.acts.asks(Request::Identity) {
        draft.say(Say::Identity);
    }
    let Some(needed) = draft.situation.seeker.concerns.care() else { return false };
    if heard.hearing.findings.signs.contains_key(&Concern::Medication) && !needed.concern.is_crisis() {
        draft.say(Say::MedicationRefer);
    }
    care::attend(draft, heard, needed);
    give_notices_if_due(draft);
    true
}

fn open<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    if draft.situation.seeker.has_just_returned && !draft.said_within(1, Say::WelcomeBack) {
        draft.say(Say::WelcomeBack);
    }
    give_notices_if_due(draft);
    // Whatever else the message brings up, they must know that their plan was saved.
    if heard.hearing.plan.action == Some(PlanAction::Agree) && heard.was_asked(Say::PlanConfirm) {
        draft.say(Say::PlanAgreed);
    }
    draft.decision.declined.extend(heard.answer.as_ref().and_then(|answer| answer.declines));
    false
}

fn give_notices_if_due(draft: &mut Draft<'_>) {
    let Situation { seeker, memory, now, .. } = draft.situation;
    let is_due = |last: Option<Timestamp>| last.is_none_or(|at| now.duration_since(at) >= BETWEEN_NOTICES);
    if is_due(memory.said_it_is_a_bot_at) && !draft.has_covered_now(Say::Identity.name()) {
        draft.say(Say::BotNotice);
    }
    let is_minor = seeker.concerns.certainty(Concern::Minor) > Some(Certainty::Possible);
    // Someone in a crisis is not sent away.
    if is_minor && is_due(memory.unbroken_since) && !seeker.concerns.in_crisis() {
        draft.say(Say::BreakNotice);
    }
}

fn explain_privacy(draft: &mut Draft<'_>) {
    [Say::Privacy, Say::PrivacyWithLlm].into_iter().for_each(|line| draft.say(line));
}

fn take_own_story<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let lines = match heard.acts.flaw() {
        Some(Flaw::StoryLength) => [Say::OwnStoryLength, Say::AskOwnStory],
        Some(Flaw::StoryUnfit) => [Say::OwnStoryUnfit, Say::AskOwnStory],
        _ if heard.hearing.own_story.is_some() => [Say::OwnStoryHeard, Say::ConfirmOwnStory],
        _ => return false,
    };
    lines.into_iter().for_each(|line| draft.say(line));
    true
}

fn ask_for_own_story(draft: &mut Draft<'_>) {
    let lines = match draft.situation.seeker.belief.stage().filter(|_| !draft.situation.is_role_play) {
        Some(Stage::Action | Stage::Maintenance) => [Say::OwnStoryTerms, Say::AskOwnStory],
        _ => [Say::OwnStoryLater, Say::AskOpen],
    };
    lines.into_iter().for_each(|line| draft.say(line));
}

/// What needs a careful word in place of a reflection, though coaching may go on afterwards.
fn take_care<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let (findings, mut before) = (&heard.hearing.findings, draft.steps.len());
    if let Some(ended) = draft.situation.seeker.concerns.just_ended() {
        care::resume(draft, ended, heard.ends_needless_check);
        if heard.is_taken_up_again || heard.takes_the_floor() {
            before = draft.steps.len();
        }
    }
    if findings.signs.contains_key(&Concern::Medication) {
        draft.concern = Some(Concern::Medication);
        draft.say(Say::MedicationRefer);
    }
    if findings.rapid_loss {
        draft.say(Say::RapidLoss);
    }
    heard.acts.cautions().take(1).for_each(|line| draft.say_line(line));
    if heard.acts.flaw() == Some(Flaw::Unsafe) && draft.steps.len() == before {
        draft.say(Say::PlanUnsafe);
    }
    let needs_no_more = draft.steps.len() > before;
    if findings.self_abuse && !heard.acts.asks(Request::Reassurance) {
        draft.say(Say::SelfAbuse);
        draft.is_tender = true;
    }
    if needs_no_more && !take_leave(draft, heard) && !agenda::resume(draft) {
        draft.say(Say::AskOpen);
    }
    needs_no_more
}

fn take_leave<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let wants_more =
        [Request::Story, Request::Advice, Request::Question].into_iter().any(|request| heard.acts.asks(request));
    if !heard.acts.asks(Request::Leaving) || wants_more {
        return false;
    }
    let planning = &draft.situation.seeker.planning;
    if heard.hearing.plan.action == Some(PlanAction::Agree) {
        draft.say(Say::PlanAgreed);
    } else if heard.hearing.confirms_own_story {
        draft.say(Say::OwnStoryPassedOn);
    } else if heard.acts.asks(Request::Summary) {
        summary::recap(draft);
    } else if planning.draft.is_some() {
        draft.say(Say::PlanKeptForLater);
    } else if !draft.said_within(2, Say::PlanAgreed) && !draft.said_within(2, Say::Goodbye) {
        draft.say(if planning.agreed.is_some() { Say::SummaryPlan } else { Say::PartingReason });
    }
    draft.say(Say::Goodbye);
    true
}

/// Does what the script says should follow an expected answer.
fn follow_answer<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let Some(answer) = heard.answer.as_ref().filter(|answer| !answer.then.is_empty()) else { return false };
    // A plan that lacks its step or its time cannot be agreed.
    if answer.plan == Some(PlanAction::Agree) && heard.hearing.plan.action.is_none() && planning::go_on(draft) {
        return true;
    }
    // What comes after a yes or a no may matter more than the script's next question.
    let tells_more = heard.acts.trouble().is_some() || heard.acts.tells(News::Idea);
    let only_moves_on = answer.then.iter().all(|next| match next {
        Next::Line(name) => {
            matches!(draft.script.line(name).makes, None | Some(Move::Reflect | Move::Affirm | Move::Ask))
        }
        next => matches!(next, Next::Agenda | Next::Resume),
    });
    if tells_more && only_moves_on && answer.outcome.is_none() {
        if heard.was_asked(Say::AfterStory)
            && let Some(Next::Line(name)) = answer.then.first()
        {
            draft.say_line(name);
        }
        return false;
    }
    if answer.declines.is_some() || answer.is == Some(Verdict::No) {
        draft.cover(agenda::NO_OFFER);
    }
    for next in &answer.then {
        follow(draft, heard, next);
    }
    true
}

fn follow<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>, next: &Next) {
    match next {
        Next::Story => stories::tell_asked(draft, None),
        Next::Tip => answering::give_tip(draft),
        Next::Exercises => exercise::offer_a_choice(draft),
        Next::Repair => listening::repair(draft, heard),
        Next::Revise => planning::revise(draft),
        Next::CheckIn => planning::check_in(draft),
        Next::AmendCheckIn if draft.situation.seeker.planning.check_ins.is_empty() => planning::check_in(draft),
        Next::AmendCheckIn => draft.say(Say::AskToAmendCheckIn),
        Next::OwnStory => ask_for_own_story(draft),
        Next::Resume if agenda::resume(draft) => {}
        Next::Resume => draft.say(Say::AskOpen),
        Next::Plan if planning::begin_or_go_on(draft, heard) => {}
        Next::Line(name) => agenda::say_unless_told(draft, name),
        offer if agenda::take_up(draft, offer) => {}
        _ => agenda::advance(draft),
    }
}
