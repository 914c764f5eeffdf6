//! Turning chosen steps into written lines.

mod blanks;
mod by_model;

use std::slice;

use blanks::fill;
pub use by_model::{Unworded, Wording};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::memory::{Decision, Offer, fingerprint};
use super::script::Say;
use super::step::{Draft, Step};
use super::{Move, Reply, ShownPlan, ShownStory};
use crate::safety::{Concern, Helpline};
use crate::scheme::Stage;

const MOST_REWORDINGS: usize = 60;
/// A shorter reply reads well as one paragraph.
const MOST_CHARACTERS_IN_PARAGRAPH: usize = 200;

/// Takes the wordings that were used longest ago, and others if that would repeat a recent reply.
pub fn word(draft: &Draft<'_>) -> (Reply, Decision) {
    let memory = draft.situation.memory;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(draft.situation.seed);
    let mut attempt = |prefer_rested| assemble(draft, &choose_wordings(draft, prefer_rested, &mut random));
    let first = attempt(true);
    if !memory.said_recently(&first.0.text) {
        return first;
    }
    let reworded = (0..MOST_REWORDINGS).map(|_| attempt(false)).find(|(reply, _)| !memory.said_recently(&reply.text));
    reworded.unwrap_or_else(|| (owning_the_repeat(first.0, draft), first.1))
}

fn choose_wordings<'a>(draft: &Draft<'a>, prefer_rested: bool, random: &mut Xoshiro256PlusPlus) -> Vec<Worded<'a>> {
    let memory = draft.situation.memory;
    let chosen = draft.steps.iter().enumerate().filter_map(|(at, &step)| {
        let follows_story = draft.steps[..at].iter().any(|step| matches!(step, Step::Story(..)));
        let worded = |template| Some(Worded { step, follows_story, template, text: text(step, template, draft)? });
        let mut usable: Vec<Worded<'_>> = wordings(step, draft).iter().map(String::as_str).filter_map(worded).collect();
        if let (Step::Say(line), []) = (step, &usable[..]) {
            usable.extend(line.otherwise.as_deref().and_then(worded));
        }
        usable.shuffle(random);
        // Among equally rested wordings, one that uses what the seeker said comes first.
        usable.into_iter().min_by_key(|worded| {
            prefer_rested.then(|| (memory.last_used(worded.template), !worded.template.contains('{')))
        })
    });
    chosen.collect()
}

fn wordings<'a>(step: Step<'a>, draft: &Draft<'a>) -> &'a [String] {
    match step {
        Step::Say(line) if [Say::AskAboutSubject.name(), Say::AskAboutStrength.name()].contains(&&*line.name) => {
            draft.subject.map_or(&[], |subject| &subject.ask)
        }
        Step::Say(line) => &line.say,
        Step::Reflect(subject) => &subject.reflect,
        Step::Deepen(subject) => &subject.deeper,
        Step::Tip(tip) => slice::from_ref(&tip.text),
        Step::Answer(answer) => slice::from_ref(&answer.text),
        Step::Story(..) => &[],
        Step::Respond(wordings) => wordings,
        Step::Conclude(exercise) => slice::from_ref(&exercise.closing),
    }
}

fn text(step: Step<'_>, template: &str, draft: &Draft<'_>) -> Option<String> {
    if matches!(step, Step::Say(_)) { fill(template, draft) } else { Some(template.to_owned()) }
}

/// Some things, such as a referral, must be said however often they have been.
fn owning_the_repeat(reply: Reply, draft: &Draft<'_>) -> Reply {
    let [admissions, lead_ins] = [Say::Repeating, Say::RepeatingLeadIn].map(|line| &draft.script.line(line.name()).say);
    let mut texts = lead_ins.iter().flat_map(|lead_in| admissions.iter().map(move |admission| (admission, lead_in)));
    let fresh = texts.find_map(|(admission, lead_in)| {
        Some(format!("{admission} {lead_in} {}", reply.text)).filter(|text| !draft.situation.memory.said_recently(text))
    });
    Reply { text: fresh.unwrap_or_else(|| reply.text.clone()), ..reply }
}

struct Worded<'a> {
    step: Step<'a>,
    follows_story: bool,
    template: &'a str,
    text: String,
}

fn assemble(draft: &Draft<'_>, chosen: &[Worded<'_>]) -> (Reply, Decision) {
    let (after, before): (Vec<&Worded<'_>>, Vec<&Worded<'_>>) = chosen.iter().partition(|worded| worded.follows_story);
    let mut moves: Vec<Move> = chosen.iter().filter_map(|worded| worded.step.makes()).collect();
    if moves.is_empty() {
        moves.push(Move::Inform);
    }
    moves.dedup_by(|later, earlier| later == earlier && *later != Move::Reflect);
    let text = join(&before);
    let reply = Reply {
        helplines: helplines(draft, &text),
        text,
        moves,
        state: (&draft.situation.seeker.belief).into(),
        story: draft.steps.iter().find_map(|step| {
            let Step::Story(findable, why) = step else { return None };
            let why = draft.script.line(why.name()).say.iter().find_map(|why| fill(why, draft));
            Some(ShownStory::new(&findable.story, why))
        }),
        plan: plan(draft),
        after_story: Some(join(&after)).filter(|text| !text.is_empty()),
        choices: choices(draft),
        concern: draft.concern,
        worded_by: None,
        fell_back: None,
    };
    (
        reply,
        Decision {
            wordings: chosen.iter().map(|worded| fingerprint(worded.template)).collect(),
            ..draft.decision.clone()
        },
    )
}

/// The card offers no number that the text has spared them.
fn helplines(draft: &Draft<'_>, text: &str) -> Vec<Helpline> {
    // The card for suicide has the emergency number too.
    let needs_both = draft.situation.seeker.concerns.may_be_self_inflicted();
    let concern = draft.concern.map(|concern| if needs_both { Concern::Suicide } else { concern });
    let card = concern.into_iter().flat_map(|concern| draft.situation.referral.card(concern));
    card.filter(|line| line.phone.as_ref().is_none_or(|phone| text.contains(phone))).collect()
}

fn plan(draft: &Draft<'_>) -> Option<ShownPlan> {
    let planning = &draft.situation.seeker.planning;
    let is_shown = [Say::PlanRecital, Say::PlanAgreed].iter().any(|line| draft.has_covered_now(line.name()));
    planning
        .current()
        .filter(|_| is_shown)
        .map(|plan| ShownPlan { plan: plan.clone(), agreed: planning.draft.is_none() })
}

/// In a long reply the last part stands apart, since it is usually the question.
fn join(parts: &[&Worded<'_>]) -> String {
    let texts: Vec<&str> = parts.iter().map(|worded| worded.text.as_str()).collect();
    let joined = match texts.split_last() {
        Some((last, rest))
            if !rest.is_empty()
                && (texts.concat().len() > MOST_CHARACTERS_IN_PARAGRAPH || texts.concat().contains('\n')) =>
        {
            format!("{}\n\n{last}", rest.join(" "))
        }
        _ => texts.join(" "),
    };
    // A line that ends in a list has a break after it.
    joined.replace("\n ", "\n\n").replace("\n\n\n", "\n\n").trim_end().to_owned()
}

/// Those of the question, or else the things that the coach can always do.
fn choices(draft: &Draft<'_>) -> Vec<String> {
    let (seeker, question) =
        (draft.situation.seeker, draft.decision.question.as_ref().map(|name| draft.script.line(name)));
    let offered = draft.decision.offered.iter().map(|offered| offered.words.clone());
    let expected = question.into_iter().flat_map(|line| &line.answers).filter_map(|answer| answer.choice.clone());
    let own: Vec<String> = offered.chain(expected).collect();
    let wants_words = question.is_some_and(|line| line.slot.is_some() || line.takes_own_story);
    if !own.is_empty() || wants_words || !seeker.concerns.allow_coaching() || draft.makes(Move::Close) {
        return own;
    }
    let may_plan = seeker.planning.current().is_none() && seeker.belief.stage() != Some(Stage::Precontemplation);
    let is_open = |offer| !draft.is_declined(offer) && (offer != Offer::Plans || may_plan);
    let open_offers = draft.script.anytime.iter().filter(|answer| answer.stands_for.is_some_and(is_open));
    open_offers.filter_map(|answer| answer.choice.clone()).collect()
}
