//! Responding to what a seeker tells. The coach says back what it is sure of, and otherwise offers its guesses.

use super::{Heard, agenda, answering, planning, stories, with_llm};
use crate::coach::Move;
use crate::coach::act::{Act, Disclosure, Guess, News, Tone, Verdict};
use crate::coach::library::Search;
use crate::coach::memory::{Offered, Pick};
use crate::coach::script::{Kind, Line, Next, Say, Subject, say};
use crate::coach::step::{Draft, Step};
use crate::seeker::PlanAction;

/// Marks a reply that asked for more, so that the next one gives something back.
const FOLLOW_UP: &str = "follow_up";
/// Marks a reply to something that hurt, which colours the next few messages.
const HURT: &str = "hurt";
const TURNS_OF_HURT: u32 = 2;
/// A longer message has more in it than its yes or no.
const MOST_CHARACTERS_OF_BRIEF: usize = 30;
const TURNS_BETWEEN_FOLLOW_UPS: u32 = 2;
const TURNS_BETWEEN_GUESSES: u32 = 3;
const TURNS_BETWEEN_LIKE_LINES: u32 = 4;
const GENTLE_QUESTIONS: [Say; 3] = [Say::AskWhatWeighs, Say::AskWhoKnows, Say::AskTalkOrStep];
/// Between them, the guesses must be this likely to hold the truth.
const WORTH_OFFERING: f32 = 0.55;

/// The question that a reflection leads to.
#[derive(Clone, Copy)]
pub enum FollowUp<'a, 'h> {
    Line(&'a str),
    Explore(&'a Subject),
    Check(&'h [Guess]),
    /// Answers that speak to these words, or else the line.
    Help(Search<'h>, Option<&'a str>),
    OfferPlan,
}

pub fn listen<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let is_only_greeting = heard.acts.disclosures().next().is_none() && heard.acts.verdict().is_none();
    if is_only_greeting && (heard.hearing.is_back || heard.acts.has(|act| matches!(act, Act::Greets))) {
        greet(draft);
        return true;
    }
    let before = draft.steps.iter().filter(|step| step.makes() != Some(Move::Greet)).count();
    let follow_up = reflect(draft, heard);
    if draft.is_tender && !draft.has_covered_now(Say::HeardPain.name()) {
        draft.cover(HURT);
    }
    if before == 0 && draft.steps.iter().all(|step| step.makes() == Some(Move::Greet)) {
        acknowledge(draft, heard);
    }
    if heard.hearing.plan.action == Some(PlanAction::Abandon) && heard.acts.main_request().is_none() {
        draft.say(Say::PlanLetGo);
    }
    lead_on(draft, heard, follow_up);
    true
}

fn greet(draft: &mut Draft<'_>) {
    if !draft.makes(Move::Greet) {
        draft.say(Say::Hello);
    }
    if !planning::check_in_if_due(draft) && !agenda::resume(draft) {
        draft.say(match draft.situation.memory.turn() {
            1 => Say::AskWhatBrings,
            _ if draft.situation.seeker.has_just_returned => Say::AskSinceLastTime,
            _ => Say::AskOpen,
        });
    }
}

fn is_brief(heard: &Heard<'_>) -> bool {
    heard.acts.is_tap() || heard.acts.own_words().is_some_and(|words| words.len() <= MOST_CHARACTERS_OF_BRIEF)
}

fn is_hurting(draft: &Draft<'_>) -> bool {
    draft.situation.memory.covered_within(TURNS_OF_HURT, HURT) || agenda::is_only_listening(draft)
}

fn acknowledge(draft: &mut Draft<'_>, heard: &Heard<'_>) {
    let line = match heard.acts.verdict() {
        _ if heard.acts.has(|act| matches!(act, Act::Thanks)) => Say::Welcome,
        Some(Verdict::Unsure) if is_brief(heard) => Say::NotSure,
        _ if is_brief(heard) => Say::Noted,
        _ if is_hurting(draft) => Say::HeardPain,
        _ => Say::HeardSomething,
    };
    draft.say(line);
    draft.is_tender |= line == Say::HeardPain;
    // An offer would talk over whatever the coach has failed to catch.
    if line == Say::HeardSomething {
        draft.cover(agenda::NO_OFFER);
    }
}

fn lead_on<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>, follow_up: Option<FollowUp<'a, '_>>) {
    let memory = draft.situation.memory;
    if agenda::is_keeping_quiet(draft) {
        if agenda::is_only_listening(draft) && !draft.has_covered_now(Say::WillListen.name()) {
            draft.say(Say::StillListening);
        }
        return;
    }
    // They have not seen the last reply yet, so its question stands.
    if let Some(open) = memory.question.as_deref().filter(|_| !heard.follows_reply && !heard.is_taken_up_again)
        && !agenda::resume(draft)
        && draft.script.stored_line(open).is_some_and(|line| !line.say[0].contains('{'))
    {
        draft.subject = memory.assumed.as_ref().and_then(|id| draft.script.subject(id)).or(draft.subject);
        draft.say_line(open);
        draft.decision.offered.clone_from(&memory.offered);
    }
    if heard.was_asked(Say::AskAgainForTip) && heard.hearing.barrier.is_some() {
        return answering::give_tip(draft);
    }
    let scripted = heard.asked.and_then(|line| line.next.as_deref()).filter(|_| !draft.is_tender);
    if let Some(next) = scripted.filter(|&next| !memory.covered_within(1, next)) {
        draft.say_line(next);
    }
    if draft.asks() || (!draft.is_tender && (planning::check_in_if_due(draft) || agenda::resume(draft))) {
        return;
    }
    if draft.is_free {
        return with_llm::lead_on(draft, heard);
    }
    let may_ask_more = draft.is_tender || !memory.covered_within(TURNS_BETWEEN_FOLLOW_UPS, FOLLOW_UP);
    match follow_up {
        Some(FollowUp::OfferPlan) => _ = agenda::take_up(draft, &Next::OfferPlan),
        Some(FollowUp::Check(guesses)) => check(draft, guesses, Say::AskWhichSubject),
        Some(FollowUp::Explore(subject)) if may_ask_more => explore(draft, subject),
        Some(FollowUp::Help(search, _)) if !draft.is_tender && answering::offer_for(draft, search) => {}
        Some(FollowUp::Line(name) | FollowUp::Help(_, Some(name)))
            if may_ask_more && agenda::ask_if_new(draft, name) =>
        {
            draft.cover(FOLLOW_UP)
        }
        _ => {}
    }
    if draft.asks() {
        return;
    }
    if draft.is_tender {
        if !GENTLE_QUESTIONS.into_iter().any(|line| agenda::ask_if_new(draft, line.name())) {
            draft.say(Say::NoRush);
        }
    } else if draft.has_covered_now(Say::HeardSomething.name()) && !heard.asked.is_some_and(Line::is_open_question) {
        draft.say(if memory.turn() <= 1 { Say::AskWhatWanted } else { Say::AskOpen });
    } else {
        agenda::advance(draft);
    }
}

fn explore<'a>(draft: &mut Draft<'a>, subject: &'a Subject) {
    let name = format!("explore:{}", subject.id);
    if !draft.situation.memory.has_covered(&name) {
        draft.subject = Some(subject);
        draft.say(if subject.kind == Kind::Obstacle { Say::AskAboutSubject } else { Say::AskAboutStrength });
        [&name, FOLLOW_UP].into_iter().for_each(|name| draft.cover(name));
    }
}

pub fn are_worth_offering(guesses: &[Guess]) -> bool {
    guesses.iter().map(|guess| guess.likelihood).sum::<f32>() >= WORTH_OFFERING
}

pub fn check(draft: &mut Draft<'_>, guesses: &[Guess], question: Say) {
    let subjects = guesses.iter().filter_map(|guess| draft.script.subject(&guess.subject));
    let picks: Vec<_> = subjects.map(|subject| (&subject.choice, Pick::Subject { id: subject.id.clone() })).collect();
    match &picks[..] {
        [(_, only)] if question == Say::AskWhichSubject => {
            draft.subject = draft.script.subject(&guesses[0].subject);
            draft.ask_with(Say::AskIfSubject, [("Yes, that's it", only.clone())]);
        }
        _ => draft.ask_with(question, picks),
    }
}

/// Says back the good news and then the trouble, and returns the question that would follow.
pub fn reflect<'a, 'h>(draft: &mut Draft<'a>, heard: &'h Heard<'a>) -> Option<FollowUp<'a, 'h>> {
    if let Some(Offered { pick: Pick::Subject { id }, .. }) = &heard.picked {
        reflect_subject(draft, draft.script.subject(id)?);
        draft.is_tender = false;
        return None;
    }
    if draft.has_covered_now(Say::SelfAbuse.name()) {
        return feeling(Tone::Shame, draft).map(FollowUp::Line);
    }
    // Someone who arrives with good news wants that heard before their next idea.
    let good_news =
        heard.acts.disclosures().find(|told| told.news == News::Progress && draft.situation.memory.turn() <= 1);
    let (trouble, other) = (heard.acts.trouble(), good_news.or(heard.acts.other_news()));
    let is_to_their_credit = |told: &&Disclosure| matches!(told.news, News::Progress | News::Effort);
    let continued = draft.subject.filter(|_| heard.elaborates() && heard.acts.verdict().is_none() && is_brief(heard));
    match (trouble, other) {
        (Some(trouble), _) => {
            if other.filter(is_to_their_credit).is_some() && trouble.news == News::Obstacle {
                say_once_in_a_while(draft, Say::Credit.name());
            }
            reflect_trouble(draft, heard, trouble)
        }
        (None, Some(told)) if told.news == News::SomeoneElse && is_hurting(draft) => None,
        (None, Some(told)) if continued.is_none() || is_to_their_credit(&told) || told.news == News::Idea => {
            reflect_other(draft, told)
        }
        _ if let Some(subject) = continued => {
            draft.add(Step::Deepen(subject));
            None
        }
        _ => reflect_tone(draft, heard).or_else(|| {
            let guesses =
                heard.acts.find(|act| if let Act::Unclear { guesses } = act { Some(guesses) } else { None })?;
            let words = heard.acts.own_words().filter(|_| !is_brief(heard));
            let help = words.map(|words| FollowUp::Help(Search { words, about: guesses }, None));
            may_check(draft, guesses).then_some(FollowUp::Check(guesses)).or(help).filter(|_| !is_hurting(draft))
        }),
    }
}

fn may_check(draft: &Draft<'_>, guesses: &[Guess]) -> bool {
    let is_known = guesses.first().zip(draft.subject).is_some_and(|(guess, subject)| guess.subject == subject.id);
    let has_just_guessed = [Say::AskWhichSubject, Say::AskIfSubject]
        .into_iter()
        .any(|line| draft.said_within(TURNS_BETWEEN_GUESSES, line));
    are_worth_offering(guesses) && !is_known && !has_just_guessed && !draft.is_tender
}

fn reflect_trouble<'a, 'h>(
    draft: &mut Draft<'a>,
    heard: &'h Heard<'a>,
    told: &'h Disclosure,
) -> Option<FollowUp<'a, 'h>> {
    let sure = Guess::sure(&told.about).and_then(|id| draft.script.subject(id));
    draft.is_tender |= told.news == News::Hardship;
    let general = draft.script.line(&say::of_news(told.news));
    let is_setback = told.news == News::Setback && say_once_in_a_while(draft, &general.name);
    let is_guessed = |subject: &&Subject| told.about.iter().any(|guess| guess.subject == subject.id);
    let has_deepened =
        |subject| draft.situation.memory.covered_within(TURNS_BETWEEN_LIKE_LINES, &Step::Deepen(subject).name());
    match sure.or(draft.subject.filter(is_guessed).filter(|subject| !has_deepened(subject))) {
        Some(subject) if is_setback && subject.id == "regain" => general.next.as_deref().map(FollowUp::Line),
        Some(subject) if sure.is_some() => {
            reflect_subject(draft, subject);
            Some(FollowUp::Explore(subject)).filter(|_| !heard.elaborates() || subject.tender)
        }
        Some(subject) => {
            draft.add(Step::Deepen(subject));
            None
        }
        None => {
            let of_tone = if is_setback { None } else { reflect_tone(draft, heard) };
            let has_responded = of_tone.is_some() || draft.makes(Move::Reflect);
            if !has_responded && told.news != News::Hardship && is_hurting(draft) {
                draft.say(Say::HeardPain);
                draft.is_tender = true;
                return None;
            } else if !has_responded {
                draft.cover(agenda::NO_OFFER);
                draft.say_line(&say::of_news(told.news.max(News::Hardship)));
            }
            let guesses = may_check(draft, &told.about).then_some(FollowUp::Check(&told.about));
            let search = Search { words: &told.words, about: &told.about };
            guesses.or(of_tone).or(Some(FollowUp::Help(search, general.next.as_deref())))
        }
    }
}

fn reflect_other<'a, 'h>(draft: &mut Draft<'a>, told: &Disclosure) -> Option<FollowUp<'a, 'h>> {
    let general = draft.script.line(&say::of_news(told.news));
    let says_more = !matches!(told.news, News::Idea | News::PastSuccess);
    match Guess::sure(&told.about).and_then(|id| draft.script.subject(id)).filter(|_| says_more) {
        Some(subject) => {
            reflect_subject(draft, subject);
            Some(FollowUp::Explore(subject))
        }
        None => {
            draft.say_line(&general.name);
            if told.news == News::Idea {
                Some(FollowUp::OfferPlan)
            } else {
                general.next.as_deref().map(FollowUp::Line)
            }
        }
    }
}

/// A subject that has been reflected before gets something new said about it.
pub fn reflect_subject<'a>(draft: &mut Draft<'a>, subject: &'a Subject) {
    let memory = draft.situation.memory;
    let is_familiar =
        memory.has_covered(&Step::Reflect(subject).name()) && !memory.covered_within(1, &Step::Deepen(subject).name());
    draft.add(if is_familiar { Step::Deepen(subject) } else { Step::Reflect(subject) });
    draft.decision.assumed = Some(subject.id.clone());
    draft.is_tender |= subject.tender && !is_familiar;
}

pub fn reflect_tone<'a, 'h>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> Option<FollowUp<'a, 'h>> {
    let tone = heard.acts.tone().filter(|&tone| tone != Tone::Glad || heard.acts.trouble().is_none())?;
    draft.is_tender |= matches!(tone, Tone::Sorrow | Tone::Shame);
    draft.say_line(&say::of_tone(tone));
    feeling(tone, draft).map(FollowUp::Line)
}

fn feeling<'a>(tone: Tone, draft: &Draft<'a>) -> Option<&'a str> {
    draft.script.line(&say::of_tone(tone)).next.as_deref()
}

fn say_once_in_a_while(draft: &mut Draft<'_>, name: &str) -> bool {
    let is_rested = !draft.situation.memory.covered_within(TURNS_BETWEEN_LIKE_LINES, name);
    if is_rested {
        draft.say_line(name);
    }
    is_rested
}

/// After a correction that does not say what was meant.
pub fn repair<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) {
    let memory = draft.situation.memory;
    let is_about_plan = planning::is_under_discussion(heard);
    let has_step = draft.situation.seeker.planning.current().is_some_and(|plan| plan.step.is_some());
    // A reply that guessed at no subject can only have missed with its tip or its story.
    let offered = |made| heard.acts.is_tap() && memory.assumed.is_none() && memory.last_moves.contains(&made);
    if is_about_plan && has_step {
        draft.say(Say::PlanAskChange);
    } else if offered(Move::Story) && draft.subject.is_some() {
        stories::tell_asked(draft, None);
    } else if offered(Move::Suggest) && draft.subject.is_some() {
        answering::give_tip(draft);
    } else {
        draft.say(Say::AskAgain);
    }
}
