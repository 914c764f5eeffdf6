//! What a message's acts change, given the question that was open. The result is stored as a [`Hearing`].

use super::exercise;
use super::listening::are_worth_offering;
use crate::coach::act::{Act, Acts, Guess, News, Request, Verdict};
use crate::coach::memory::{Memory, Offer, Offered, Pick};
use crate::coach::script::{Expected, Kind, Line, Say, Script};
use crate::plan::{Plan, Schedule, Slot};
use crate::scheme::Stage;
use crate::seeker::{Barrier, ExerciseNews, Goal, Hearing, Note, PlanAction, PlanNews, Seeker};

const PLAINLY_SHOWN: f32 = 0.6;
/// Enough of their own words to search with.
const MOST_CHARACTERS_OF_BARRIER: usize = 600;

/// A message, understood.
#[derive(Default)]
pub struct Heard<'a> {
    pub hearing: Hearing,
    pub(in crate::coach) acts: Acts,
    /// The question that was open when they wrote.
    pub(in crate::coach) asked: Option<&'a Line>,
    /// False if it was sent before the coach's latest reply.
    pub(in crate::coach) follows_reply: bool,
    /// The script's answer that it gives, by a tap or in its own words.
    pub(in crate::coach) answer: Option<Expected>,
    pub(in crate::coach) picked: Option<Offered>,
    pub ends_needless_check: bool,
    /// This is the message that the check interrupted.
    pub(in crate::coach) is_taken_up_again: bool,
}

#[derive(Clone, Copy)]
pub struct Before<'a> {
    pub script: &'a Script,
    pub seeker: &'a Seeker,
    pub memory: &'a Memory,
}

impl<'a> Heard<'a> {
    pub(in crate::coach) fn of(acts: Acts, asked: Option<&'a Line>, follows_reply: bool, before: Before<'_>) -> Self {
        let mut heard = Self { acts, asked, follows_reply, ..Self::default() };
        heard.note_answer(before.memory);
        heard.note_return(before);
        heard.note_subjects(before);
        heard.hearing.plan = heard.plan_news(before);
        heard.hearing.exercise = heard.exercise_news(before);
        heard.note_stage();
        let is_story = asked.is_some_and(|line| line.takes_own_story) && heard.acts.0.len() == 1;
        heard.hearing.own_story = heard.acts.own_words().filter(|_| is_story).map(str::to_owned);
        heard
    }

    pub(super) fn was_asked(&self, line: Say) -> bool {
        self.asked.is_some_and(|asked| asked.name == line.name())
    }

    pub(in crate::coach) fn corrects(&self) -> bool {
        self.acts.asks(Request::Correction) || self.answer.as_ref().is_some_and(|answer| answer.corrects)
    }

    /// Whether it turns to something else, so that a yes or no in it is only politeness.
    pub(super) fn takes_the_floor(&self) -> bool {
        self.acts.askings().any(|asking| asking.request <= Request::OwnStory && asking.request != Request::Question)
    }

    /// Whether they are saying more about the obstacle that the coach asked about.
    pub(super) fn elaborates(&self) -> bool {
        self.was_asked(Say::AskAboutSubject) && !self.corrects() && !self.acts.is_tap()
    }

    fn note_answer(&mut self, memory: &Memory) {
        let is_open = self.follows_reply && !self.takes_the_floor();
        let (answers, offered) = (self.asked.into_iter().flat_map(|line| &line.answers), &memory.offered);
        match self.acts.0.first() {
            Some(Act::Answers(answer)) => self.answer = Some(answer.clone()),
            Some(Act::Picks(picked)) => self.picked = Some(picked.clone()),
            // "Yes, but at seven" does not agree the plan as it stands.
            _ if self.was_asked(Say::PlanConfirm) && (self.acts.parts().is_some() || self.acts.flaw().is_some()) => {}
            Some(&Act::Replies { verdict, is_plain }) if is_open => {
                let mut matching = answers.filter(|answer| answer.is == Some(verdict));
                self.answer = matching.find(|answer| is_plain || !answer.needs_plain_answer()).cloned();
                let agrees = offered.first().filter(|first| verdict == Verdict::Yes && first.words.starts_with("Yes"));
                self.picked = agrees.cloned();
            }
            _ => {}
        }
        let Some(answer) = &self.answer else { return };
        self.hearing.confirms_own_story = answer.passes_on_story;
        self.hearing.says_yes = answer.is.filter(|&is| is != Verdict::Unsure).map(|is| is == Verdict::Yes);
    }

    fn note_return(&mut self, Before { seeker, memory, .. }: Before<'_>) {
        let had_finished =
            memory.covered_within(1, Say::Goodbye.name()) || memory.covered_within(1, Say::PlanAgreed.name());
        let greets_again = had_finished && self.acts.has(|act| matches!(act, Act::Greets));
        // In a crisis, "I'm back" may follow a call for help.
        self.hearing.is_back =
            memory.turn() > 1 && !seeker.concerns.in_crisis() && (greets_again || self.acts.asks(Request::Back));
    }

    fn note_stage(&mut self) {
        // "It rains" names a risk to the plan, and says nothing of the stage.
        let is_beside_the_point = self.asked.is_some_and(|line| line.slot.is_some()) || self.hearing.exercise.is_some();
        for act in &self.acts.0 {
            match act {
                Act::ShowsStage(evidence) if !is_beside_the_point => self.hearing.stage_evidence.push(*evidence),
                Act::Uses { process } => self.hearing.processes.push(process.clone()),
                Act::Lacks { need } => self.hearing.limits.push(need.clone()),
                _ => {}
            }
        }
        self.hearing.own_stage = self.answer.as_ref().and_then(|answer| answer.stage);
        // "No, I'm only thinking about it" denies what the question took for granted.
        let is_unstarted = |stage: &Stage| {
            *stage < Stage::Action
                && self.hearing.stage_evidence.iter().any(|evidence| evidence.writer[*stage as usize] >= PLAINLY_SHOWN)
        };
        if self.hearing.own_stage >= Some(Stage::Action)
            && self.acts.verdict() == Some(Verdict::No)
            && let Some(stage) = Stage::ALL.into_iter().find(is_unstarted)
        {
            (self.hearing.own_stage, self.answer) = (Some(stage), None);
        }
        self.hearing.own_relapse = self.answer.as_ref().is_some_and(|answer| answer.relapse);
    }

    /// Only a subject that the coach is sure of, or that they have picked, is remembered.
    fn note_subjects(&mut self, Before { script, seeker, memory }: Before<'_>) {
        let barrier = |words: &str, id: Option<&str>, topic: &str| {
            let subject = id.and_then(|id| script.subject(id));
            Barrier {
                words: words.trim().chars().take(MOST_CHARACTERS_OF_BARRIER).collect(),
                topic: subject.map_or(topic, |subject| &subject.topic).to_owned(),
                theme: subject.map(|subject| subject.id.clone()),
            }
        };
        let earlier_words = seeker.subject.as_ref().map_or("", |subject| &subject.words);
        if let Some(Offered { words, pick: Pick::Subject { id } }) = &self.picked {
            let confirms = [Say::AskWhichSubject, Say::AskIfSubject, Say::AskWhichForTip]
                .into_iter()
                .any(|line| self.was_asked(line));
            let words = format!("{words}. {}", if confirms { earlier_words } else { "" });
            match script.subject(id).map(|subject| subject.kind) {
                Some(Kind::Obstacle) => self.hearing.barrier = Some(barrier(&words, Some(id), "")),
                _ => self.hearing.motifs.push(id.clone()),
            }
        }
        if let Some(told) = self.acts.trouble() {
            let sure = Guess::sure(&told.about);
            let is_graver = sure.and_then(|id| script.subject(id)).is_some_and(|subject| subject.tender);
            let is_answer = [Say::AskAboutSubject, Say::OfferTip, Say::AfterTip, Say::OfferStory, Say::AfterStory]
                .into_iter()
                .any(|line| self.was_asked(line));
            let current = script.subject_of(seeker).filter(|current| match sure {
                Some(_) => self.elaborates() && !is_graver,
                None => {
                    let is_guessed = told.about.iter().any(|guess| guess.subject == current.id);
                    !self.corrects() && (is_guessed || (is_answer && !are_worth_offering(&told.about)))
                }
            });
            self.hearing.barrier = Some(match current {
                Some(subject) => barrier(&format!("{earlier_words} {}", told.words), Some(&subject.id), ""),
                None => barrier(&told.words, sure, &told.topic),
            });
        }
        self.hearing.asked_about = self.acts.askings().find_map(|asking| {
            let is_for_help = matches!(asking.request, Request::Story | Request::Advice);
            Some(barrier(&asking.words, Some(Guess::sure(&asking.about).filter(|_| is_for_help)?), ""))
        });
        let story = self.acts.askings().find(|asking| asking.request == Request::Story && !asking.is_bare);
        self.hearing.mention = story.map(|asking| barrier(&asking.words, None, ""));
        if let Some(Barrier { theme: theme @ None, .. }) = &mut self.hearing.barrier {
            *theme = self.hearing.asked_about.as_ref().and_then(|asked| asked.theme.clone());
        }
        for told in self.acts.disclosures().filter(|told| !told.news.hinders()) {
            self.hearing.motifs.extend(Guess::sure(&told.about).filter(|_| told.news != News::Idea).map(str::to_owned));
            if told.news == News::Goal {
                self.hearing.goal =
                    Some(Goal { words: told.words.clone(), phrase: None, is_quotable: told.is_quotable });
            }
        }
        let named = self.acts.trouble().and_then(|told| Guess::sure(&told.about));
        let theme = named.or_else(|| self.hearing.barrier.as_ref()?.theme.as_deref());
        self.hearing
            .limits
            .extend(theme.and_then(|id| script.subject(id)).into_iter().flat_map(|subject| subject.lacks.clone()));
        // "It isn't hunger, more a habit" only says more about the same obstacle.
        let is_refused =
            self.corrects() || (self.acts.tells(News::Denial) && (named.is_some() || self.acts.trouble().is_none()));
        self.hearing.retracted = memory.assumed.clone().filter(|assumed| is_refused && Some(assumed.as_str()) != named);
    }

    fn plan_news(&self, Before { seeker, memory, .. }: Before<'_>) -> PlanNews {
        let (planning, answer) = (&seeker.planning, self.answer.clone().unwrap_or_default());
        let Expected { plan: action, reopens, outcome, amends, .. } = answer;
        let is_unfinished = planning.next_slot().is_some_and(Slot::is_required);
        let action = action.filter(|&action| action != PlanAction::Agree || !is_unfinished);
        let mut news = PlanNews { action, reopens, outcome, amends, ..PlanNews::default() };
        if let Some(plan) = self.acts.find(|act| if let Act::Rewrites(plan) = act { Some(plan) } else { None }) {
            return PlanNews { action: Some(PlanAction::Begin), gives: plan.clone(), ..news };
        }
        let mut parts = self.acts.parts().cloned().unwrap_or_default();
        if let Some(Offered { words, pick: Pick::Part { slot } }) = &self.picked
            && let Some(part) = parts.words_mut(*slot)
        {
            *part = Some(words.clone());
        }
        if answer.takes_tip && parts.step.is_none() && planning.draft.as_ref().is_none_or(|draft| draft.step.is_none())
        {
            parts.step.clone_from(&memory.last_tip_step);
        }
        news.action = news.action.or_else(|| self.plan_action(&parts, seeker, memory));
        let slot = self.asked.and_then(|line| line.slot).filter(|_| planning.draft.is_some());

        if planning.draft.is_none() && !matches!(news.action, Some(PlanAction::Begin | PlanAction::Revise)) {
            let is_proposed = parts.step.is_some() && (answer.takes_tip || self.acts.tells(News::Idea));
            return PlanNews { gives: if is_proposed { parts } else { Plan::default() }, ..news };
        }
        // What they would do if it rains is no new step, and its time is not the plan's.
        let puts_right = self.corrects() || self.acts.verdict() == Some(Verdict::No);
        if matches!(slot, Some(Slot::Obstacle | Slot::Fallback)) && news.action.is_none() && !self.corrects() {
            parts.fallback = parts.fallback.or(parts.step.take());
            if parts.obstacle.is_some() || parts.fallback.is_some() {
                (parts.when, parts.place) = (None, None);
            }
        } else if slot.is_some_and(|slot| slot != Slot::Step) && news.action.is_none() && !puts_right {
            parts.step.take_if(|_| planning.draft.as_ref().is_some_and(|draft| draft.step.is_some()));
        }
        let older = planning.current().and_then(|plan| plan.when.as_ref()).or(planning.reopened_when.as_ref());
        if let Some((newer, older)) = parts.when.as_mut().zip(older).filter(|_| news.action != Some(PlanAction::Begin))
        {
            *newer = Schedule::amended(older, newer);
        }
        // Someone who is stuck is offered options before the part is passed over.
        let is_stuck =
            self.acts.verdict() == Some(Verdict::Unsure) && !memory.covered_within(1, Say::PlanOptions.name());
        let is_aside = self.acts.main_request().is_some() || self.acts.has(|act| matches!(act, Act::Answers(_)));
        let is_given = parts != Plan::default();
        let is_attempt = self.follows_reply && !is_stuck && !is_aside && !is_given && self.acts.flaw().is_none();
        let fills_gap = matches!(slot, Some(Slot::Days | Slot::HalfOfDay)) && is_given;
        news.answers = slot.filter(|_| answer.skips_part || is_attempt || fills_gap);
        PlanNews { gives: parts, ..news }
    }

    /// What they want done with the plan, where they did not say so with a quick reply.
    fn plan_action(&self, parts: &Plan, seeker: &Seeker, memory: &Memory) -> Option<PlanAction> {
        let planning = &seeker.planning;
        let is_whole = parts.step.is_some() && parts.when.is_some() && self.acts.tells(News::Idea);
        let is_welcome = planning.current().is_none()
            && seeker.open_worksheet().is_none()
            && !memory.declined.contains(&Offer::Plans)
            && self.acts.main_request().is_none_or(|asking| asking.request == Request::Leaving);
        let is_being_confirmed = self.was_asked(Say::PlanConfirm) || self.was_asked(Say::PlanAskChange);
        let has_moved_on = is_being_confirmed
            && memory.covered_within(1, Say::PlanResumed.name())
            && *parts == Plan::default()
            && self.answer.is_none()
            && self.acts.main_request().is_none();
        if self.acts.asks(Request::ChangePlan) && planning.current().is_some() {
            Some(PlanAction::Revise)
        } else if self.acts.asks(Request::MakePlan)
            || (is_whole && is_welcome)
            || (self.was_asked(Say::OfferPlanFromIdea) && parts.when.is_some())
        {
            Some(PlanAction::Begin)
        } else if self.was_asked(Say::PlanAskKeep) && *parts != Plan::default() {
            Some(PlanAction::Revise)
        } else if self.acts.asks(Request::NoPlan) || self.acts.asks(Request::NewSubject) || has_moved_on {
            planning.draft.as_ref().map(|_| PlanAction::Abandon)
        } else {
            None
        }
    }

    fn exercise_news(&self, Before { script, seeker, memory }: Before<'_>) -> Option<ExerciseNews> {
        if let Some(Offered { pick: Pick::Exercise { id }, .. }) = &self.picked {
            return Some(ExerciseNews::Begin { exercise: id.clone(), title: script.exercise(id)?.title.clone() });
        }
        let sheet = seeker.open_worksheet()?;
        let prompts = script.exercise(&sheet.exercise).map_or(&[][..], |exercise| &exercise.prompts);
        let wants_out = [Request::NewSubject, Request::StopAsking, Request::Vent, Request::Abuse];
        let leaves = self.answer.as_ref().is_some_and(|answer| answer.leaves_exercise)
            || self.hearing.plan.action == Some(PlanAction::Begin)
            || wants_out.into_iter().any(|request| self.acts.asks(request));
        let Some(prompt) = prompts.get(sheet.answered).filter(|_| !leaves) else { return Some(ExerciseNews::Leave) };
        let is_aside = self.answer.is_some()
            || (self.acts.flaw().is_some() && self.acts.0.len() == 1)
            || self.acts.askings().any(|asking| asking.request != Request::Repeats);
        let noted = self.acts.find(|act| if let Act::Notes(words) = act { Some(words.as_str()) } else { None });
        let only_asks_in_passing = self
            .acts
            .askings()
            .all(|asking| matches!(asking.request, Request::Question | Request::Repeats | Request::SmallTalk));
        let noted = noted.filter(|_| only_asks_in_passing);
        if !self.was_asked(Say::ExerciseStep) || (is_aside && noted.is_none()) {
            return None;
        }
        let is_blank =
            self.acts.has(|act| matches!(act, Act::Replies { is_plain: true, .. })) || self.acts.asks(Request::Repeats);
        let is_fit = self.acts.cautions().next().is_none() && self.acts.flaw().is_none();
        let tapped = self.picked.as_ref().map(|picked| picked.words.as_str());
        let words =
            tapped.or(noted.or(self.acts.own_words().filter(|_| !is_blank)).filter(|_| is_fit)).map(str::to_owned);
        if !self.follows_reply && memory.covered_within(1, exercise::TOOK_ANSWER) {
            return Some(ExerciseNews::Add { words: words? });
        }
        let note = words.map(|words| Note { label: prompt.note.clone(), words });
        Some(ExerciseNews::Answer { note, is_last: sheet.answered + 1 == prompts.len() })
    }
}
