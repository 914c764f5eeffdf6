//! Which moves answer a message. Safety comes first, then what was asked, then listening.

use jiff::SignedDuration;

use super::draft::Draft;
use super::listening::Understanding;
use super::memory::Offer;
use super::request::Request;
use super::script::{self, Say};
use super::{Move, agenda, care, offers, reflection};
use crate::safety::Concern;

const BETWEEN_BOT_NOTICES: SignedDuration = SignedDuration::from_hours(3);
/// A greeting, a thank-you or a goodbye that is longer than this has more in it.
const MOST_WORDS_OF_RITUAL: usize = 12;

pub fn choose<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) {
    let concerns = &draft.situation.seeker.concerns;
    if let Some(needed) = concerns.care() {
        care::attend(draft, heard, needed);
        give_bot_notice_if_due(draft);
        return;
    }
    if draft.situation.seeker.has_just_returned {
        draft.say(Say::WelcomeBack);
    }
    give_bot_notice_if_due(draft);
    if let Some(concern) = concerns.just_ended() {
        care::resume(draft, concern);
        return agenda::advance(draft);
    }
    if heard.hearing.findings.signs.contains_key(&Concern::Medication) {
        draft.concern = Some(Concern::Medication);
        draft.say(Say::MedicationRefer);
        return agenda::advance(draft);
    }
    if heard.hearing.findings.self_abuse {
        draft.say(Say::SelfAbuse);
    }
    if heard.hearing.findings.rapid_loss {
        draft.say(Say::RapidLoss);
        return agenda::advance(draft);
    }
    let _handled = grant_request(draft, heard)
        || take_leave(draft, heard)
        || answer_question(draft, heard)
        || follow_choice(draft, heard)
        || {
            listen(draft, heard);
            true
        };
}

fn give_bot_notice_if_due(draft: &mut Draft<'_>) {
    let situation = draft.situation;
    if situation.memory.said_it_is_a_bot_at.is_none_or(|at| situation.now.duration_since(at) >= BETWEEN_BOT_NOTICES) {
        draft.say(Say::BotNotice);
    }
}

fn grant_request<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) -> bool {
    let Some(request) = heard.request else { return false };
    let aside = match request {
        // These may be just what the open question asked for.
        Request::Unsure | Request::TriedIt | Request::Misheard | Request::Abuse if heard.choice.is_some() => {
            return false;
        }
        Request::HowAreYou => {
            draft.say(Say::HowAmI);
            return false;
        }
        Request::Story => {
            reflection::reflect_stated_barrier(draft, heard);
            offers::tell_asked_story(draft, heard.barrier_query());
            return true;
        }
        Request::Advice => {
            reflection::reflect_stated_barrier(draft, heard);
            if heard.hearing.barrier.is_some() || !offers::answer(draft, heard.question()) {
                offers::give_tip(draft, heard.barrier_query());
            }
            return true;
        }
        Request::Summary => {
            agenda::sum_up(draft);
            return true;
        }
        Request::OffTopic if offers::answer(draft, heard.question()) => return true,
        Request::Identity => [Say::Identity, Say::AskOpen],
        Request::Privacy => [Say::Privacy, Say::AskOpen],
        Request::Abilities => [Say::Abilities, Say::AskOpen],
        Request::OffTopic => [Say::OffTopic, Say::AskOpen],
        Request::Unreadable => [Say::Unreadable, Say::AskOpen],
        Request::Abuse => [Say::Abuse, Say::AskOpen],
        Request::NewSubject => [Say::Noted, Say::AskOpen],
        Request::Puzzled => [Say::Rephrase, Say::AskOpen],
        Request::Misheard => [Say::Misheard, Say::AskAgain],
        Request::TriedIt => [Say::TipMissed, Say::OfferAnotherTip],
        Request::Decline(offer) => {
            draft.decision.declined.push(offer);
            [if offer == Offer::Stories { Say::NoMoreStories } else { Say::NoMoreTips }, Say::AskOpen]
        }
        Request::FewerQuestions => {
            draft.say(Say::NoMoreQuestions);
            return true;
        }
        Request::Unsure => {
            draft.say(Say::NotSure);
            agenda::advance(draft);
            return true;
        }
    };
    aside.into_iter().for_each(|line| draft.say(line));
    true
}

fn take_leave<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) -> bool {
    let is_leaving = heard.does("closing") && !heard.does("question") && !heard.does("barrier");
    if is_leaving {
        draft.say(Say::Goodbye);
    }
    is_leaving
}

fn answer_question<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) -> bool {
    // "Maybe a 6?" is an answer, and "how are you?" has had its own.
    if heard.question().is_none() || heard.request.is_some() || (heard.choice.is_some() && heard.word_count() <= 5) {
        return false;
    }
    reflection::reflect_stated_barrier(draft, heard);
    if offers::answer(draft, heard.question()) {
        return true;
    }
    if heard.hearing.barrier.is_some() {
        offers::give_tip(draft, heard.barrier_query());
    } else {
        draft.say(Say::CannotAnswer);
        agenda::advance(draft);
    }
    true
}

fn follow_choice<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) -> bool {
    let Some(choice) = heard.choice.as_ref().filter(|choice| !choice.answer.then.is_empty()) else { return false };
    if heard.hearing.stage_evidence.iter().any(crate::seeker::Evidence::shows_relapse) && choice.answer.stage.is_some()
    {
        return false;
    }
    draft.number = choice.number;
    draft.decision.declined.extend(choice.answer.declines);
    let has_reflected = reflection::reflect_specifics(draft, heard);
    for step in &choice.answer.then {
        match step.as_str() {
            script::STORY => offers::tell_asked_story(draft, heard.barrier_query()),
            script::TIP => offers::give_tip(draft, heard.barrier_query()),
            script::NEXT => agenda::advance(draft),
            line if has_reflected && matches!(draft.coach.script.line(line).makes, Move::Reflect | Move::Affirm) => {}
            line => draft.say_line(line),
        }
    }
    true
}

fn listen<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) {
    let has_substance = ["disclose", "barrier", "goal", "inform"].into_iter().any(|act| heard.does(act));
    let is_ritual = !has_substance && heard.word_count() <= MOST_WORDS_OF_RITUAL;
    let greets = heard.does("greeting") || heard.request == Some(Request::HowAreYou);
    if greets && draft.count(Move::Greet) == 0 && (is_ritual || draft.situation.memory.turn() == 1) {
        draft.say(Say::Hello);
    }
    if is_ritual && greets {
        return draft.say(if draft.situation.seeker.has_just_returned { Say::AskSinceLastTime } else { Say::AskOpen });
    }
    if is_ritual && heard.does("thanks") {
        draft.say(Say::Welcome);
    } else if is_ritual && ["acknowledge", "agree", "disagree"].into_iter().any(|act| heard.does(act)) {
        draft.say(Say::Noted);
    } else if reflection::reflect_specifics(draft, heard) {
        if agenda::should_linger(draft) {
            return reflection::linger(draft);
        }
    } else if !heard.hearing.findings.self_abuse {
        reflection::reflect_in_general(draft, heard);
    }
    agenda::advance(draft);
}
