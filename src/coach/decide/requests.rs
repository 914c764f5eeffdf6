//! Serving what the seeker asks of the coach, before anything of its own.

use super::{Heard, agenda, answering, ask_for_own_story, exercise, listening, planning, stories, summary};
use crate::coach::Move;
use crate::coach::act::Request;
use crate::coach::memory::{Offer, Offered, Pick};
use crate::coach::script::Say;
use crate::coach::step::Draft;
use crate::plan::Plan;
use crate::seeker::ExerciseNews;

pub fn serve<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    match &heard.picked {
        Some(Offered { pick: Pick::Story { id }, .. }) => stories::tell_picked(draft, id),
        Some(Offered { pick: Pick::Answer { id }, .. }) => answering::give_picked(draft, id),
        Some(Offered { pick: Pick::Subject { .. }, .. }) if heard.was_asked(Say::AskWhichForTip) => {
            answering::give_tip(draft)
        }
        _ => {
            acknowledge(draft, heard);
            return grant(draft, heard);
        }
    }
    true
}

/// What needs only a word, whatever else the message asks.
fn acknowledge(draft: &mut Draft<'_>, heard: &Heard<'_>) {
    let has_spoken = draft.situation.memory.turn() > 1;
    let mut has_apologised = heard.answer.as_ref().is_some_and(|answer| answer.corrects);
    for asking in heard.acts.askings() {
        let (line, declined) = match asking.request {
            Request::Correction if has_spoken && !has_apologised => (Say::Misheard, None),
            Request::Repeats if has_spoken && !has_apologised => (Say::SaidAlready, None),
            Request::NoStories => (Say::NoMoreStories, Some(Offer::Stories)),
            Request::NoTips => (Say::NoMoreTips, Some(Offer::Tips)),
            Request::NoPlan => (Say::PlanNotWanted, Some(Offer::Plans)),
            Request::Vent => (Say::WillListen, None),
            Request::StopAsking => (Say::NoMoreQuestions, None),
            Request::Privacy => {
                super::explain_privacy(draft);
                continue;
            }
            Request::Reassurance => (Say::Reassurance, None),
            Request::SmallTalk => (Say::SmallTalk, None),
            _ => continue,
        };
        has_apologised |= matches!(line, Say::Misheard | Say::SaidAlready);
        // The script has its own word for a refusal of its offer.
        if declined.is_none() || heard.answer.is_none() {
            draft.say(line);
        }
        draft.decision.declined.extend(declined);
    }
}

/// False if the rest of the message still needs a response.
fn grant<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let Some(asking) = heard.acts.main_request() else { return false };
    let tells_more =
        heard.acts.disclosures().next().is_some() || heard.acts.parts().is_some() || heard.answer.is_some();
    let has_advised = draft.situation.memory.last_moves.contains(&Move::Suggest);
    match asking.request {
        Request::DropPlan => planning::confirm_drop(draft),
        Request::ShowPlan => planning::recall(draft),
        Request::ChangePlan if heard.acts.parts().is_none() || heard.hearing.plan.action.is_none() => {
            planning::revise(draft)
        }
        Request::ChangePlan | Request::MakePlan | Request::Back | Request::Leaving => return false,
        Request::Story => stories::tell_asked(draft, Some(heard)),
        Request::Exercise => exercise::offer_a_choice(draft),
        Request::Advice if planning::is_asking(heard) && asking.is_bare && asking.about.is_empty() => {
            draft.say(Say::PlanOptions);
            planning::go_on(draft);
        }
        Request::Advice => answering::advise(draft, heard, asking),
        Request::Question => {
            answering::answer(draft, heard);
            // A check-in, a part of the plan or an exercise's answer may have come with the question.
            let news = &heard.hearing.plan;
            let is_planning = draft.situation.seeker.planning.draft.is_some() && news.gives != Plan::default();
            let has_noted = matches!(heard.hearing.exercise, Some(ExerciseNews::Answer { .. }));
            if !draft.asks() && (is_planning || has_noted || news.action.is_some() || news.outcome.is_some()) {
                return false;
            }
            agenda::resume(draft);
        }
        Request::Summary => summary::sum_up(draft),
        Request::OwnStory => ask_for_own_story(draft),
        Request::TriedIt if has_advised => {
            draft.say(Say::TipMissed);
            answering::give_tip(draft);
        }
        Request::TriedIt | Request::Repeats | Request::SmallTalk | Request::Reassurance => return false,
        Request::Correction if draft.situation.memory.turn() <= 1 => return false,
        Request::Correction if !tells_more => listening::repair(draft, heard),
        Request::Correction if planning::is_under_discussion(heard) && heard.acts.parts().is_none() => {
            listening::repair(draft, heard)
        }
        Request::Vent | Request::StopAsking => {
            if heard.acts.trouble().is_some() {
                listening::reflect(draft, heard);
            }
        }
        Request::Puzzled | Request::Abuse | Request::OffTopic if tells_more => return false,
        Request::Puzzled if planning::is_asking(heard) || heard.was_asked(Say::ExerciseStep) => {
            draft.say(Say::Reworded);
            agenda::resume(draft);
        }
        Request::Puzzled => go_on_after(draft, Some(Say::Rephrase)),
        Request::Abuse => go_on_after(draft, Some(Say::Abuse)),
        Request::OffTopic => go_on_after(draft, Some(Say::OffTopic)),
        Request::Unreadable => go_on_after(draft, Some(Say::Unreadable)),
        Request::Abilities => go_on_after(draft, Some(Say::Abilities)),
        _ if tells_more => return false,
        Request::NewSubject => go_on_after(draft, Some(Say::Noted)),
        _ => go_on_after(draft, None),
    }
    true
}

fn go_on_after(draft: &mut Draft<'_>, line: Option<Say>) {
    line.into_iter().for_each(|line| draft.say(line));
    if !agenda::is_keeping_quiet(draft) && !agenda::resume(draft) {
        draft.say(if draft.situation.memory.turn() <= 1 { Say::AskWhatBrings } else { Say::AskOpen });
    }
}
