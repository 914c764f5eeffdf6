//! Where the policy differs when a language model will word the reply. It follows the seeker more, and checks less.

use super::{Heard, agenda, answering};
use crate::coach::Move;
use crate::coach::act::{Act, News, Request};
use crate::coach::library::Search;
use crate::coach::script::{Next, Say};
use crate::coach::step::{Draft, Step};

/// The search often ranks the right entry second or third, and the model can tell which it is.
const ANSWERS_TO_CHOOSE_FROM: usize = 5;
const TIPS_ON_SUBJECT: usize = 3;
const OTHER_TIPS: usize = 2;
const MOST_QUESTIONS: usize = 2;

/// Whatever else a reply does, it first takes in what it was told.
pub fn begin_with_them(draft: &mut Draft<'_>, heard: &Heard<'_>) {
    if has_told(heard) && !draft.makes(Move::Reflect) && !draft.makes(Move::Affirm) {
        let at = draft.steps.iter().take_while(|step| step.makes() == Some(Move::Greet)).count();
        draft.steps.insert(at, Step::Say(draft.script.line(Say::Reflection.name())));
    }
}

fn has_told(heard: &Heard<'_>) -> bool {
    heard.acts.has(|act| matches!(act, Act::Discloses(_) | Act::Feels(_) | Act::Unclear { .. }))
}

/// It follows their thread and its own agenda by turns, so that the chat neither drifts nor interrogates.
pub fn lead_on(draft: &mut Draft<'_>, heard: &Heard<'_>) {
    if heard.acts.tells(News::Idea) && agenda::take_up(draft, &Next::OfferPlan) {
        return;
    }
    if has_told(heard) && !draft.said_within(1, Say::AskFurther) {
        return draft.say(Say::AskFurther);
    }
    if draft.is_tender {
        agenda::ask_if_new(draft, Say::AskTalkOrStep.name());
        return;
    }
    // It has understood them, so an offer talks over nothing.
    draft.decision.covered.retain(|name| name != agenda::NO_OFFER);
    let has_offered = draft.subject.is_none() && heard.acts.trouble().is_some() && answering::offer_tip(draft);
    if !has_offered {
        agenda::advance(draft);
    }
}

pub fn answer(draft: &mut Draft<'_>, heard: &Heard<'_>) {
    let questions = heard.acts.askings().filter(|asking| matches!(asking.request, Request::Question | Request::Advice));
    for asking in questions.take(MOST_QUESTIONS) {
        gather(draft, Search { words: &asking.context, about: &asking.about });
    }
    draft.say(Say::AnswerFromFacts);
}

pub fn advise(draft: &mut Draft<'_>, search: Search<'_>) {
    gather(draft, search);
    if let Some(subject) = draft.subject {
        draft.cover(&format!("help:{}", subject.id));
    }
    draft.say(Say::AdviseFromFacts);
    if !agenda::resume(draft) {
        draft.say(Say::AfterTip);
    }
}

fn gather(draft: &mut Draft<'_>, search: Search<'_>) {
    let (own, others): (Vec<_>, Vec<_>) =
        answering::usable_tips(draft, search.words).into_iter().partition(|tip| answering::is_on_subject(draft, tip));
    let has_words = !search.words.is_empty();
    let answers = if has_words { draft.situation.library.answers(search) } else { Vec::new() };
    let answers = answers.into_iter().take(ANSWERS_TO_CHOOSE_FROM).map(|found| Step::Answer(found.entry));
    let tips = own.into_iter().take(TIPS_ON_SUBJECT).chain(others.into_iter().take(OTHER_TIPS).filter(|_| has_words));
    draft.facts.extend(answers.chain(tips.map(Step::Tip)));
}
