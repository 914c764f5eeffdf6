//! Leading someone through a guided exercise.

use std::slice;

use super::{Heard, listening, planning};
use crate::coach::act::{Guess, Verdict};
use crate::coach::memory::{Offer, Pick};
use crate::coach::script::{Exercise, Say};
use crate::coach::step::{Draft, Step};
use crate::scheme::Stage;
use crate::seeker::ExerciseNews;

/// Marks a reply to an answer, to which a message sent straight after it is added.
pub const TOOK_ANSWER: &str = "took_answer";
const TURNS_BETWEEN_OFFERS: u32 = 8;
const MOST_OFFERED: usize = 3;

/// Those for their stage that they have not done, and not been offered if `is_unasked`.
fn suitable<'a>(draft: &Draft<'a>, is_unasked: bool) -> impl Iterator<Item = &'a Exercise> + use<'a> {
    let stage_name = Some(draft.stage_name()).filter(|&name| name != "unknown").unwrap_or(Stage::Contemplation.label());
    let (memory, sheets) = (draft.situation.memory, &draft.situation.seeker.worksheets);
    draft.script.exercises.iter().filter(move |exercise| {
        exercise.stages.iter().any(|stage| stage == stage_name)
            && sheets
                .iter()
                .all(|sheet| sheet.exercise != exercise.id || (!is_unasked && sheet.answered < exercise.prompts.len()))
            && !(is_unasked && memory.has_covered(&format!("exercise:{}", exercise.id)))
    })
}

pub fn offer(draft: &mut Draft<'_>) -> bool {
    let is_too_soon =
        draft.said_within(TURNS_BETWEEN_OFFERS, Say::OfferExercise) || draft.said_within(3, Say::ExerciseStep);
    let is_welcome = !is_too_soon && !draft.is_declined(Offer::Exercises) && !draft.is_not_about_losing();
    let Some(exercise) = suitable(draft, true).next().filter(|_| is_welcome) else { return false };
    draft.exercise = Some(exercise);
    draft.cover(&format!("exercise:{}", exercise.id));
    draft.ask_with(Say::OfferExercise, [("Yes, let's try it", Pick::Exercise { id: exercise.id.clone() })]);
    true
}

pub fn offer_a_choice(draft: &mut Draft<'_>) {
    let mut exercises: Vec<&Exercise> = suitable(draft, false).take(MOST_OFFERED).collect();
    if exercises.is_empty() {
        exercises.extend(draft.script.exercises.iter().take(MOST_OFFERED));
    }
    let picks = exercises.into_iter().map(|exercise| (&exercise.title, Pick::Exercise { id: exercise.id.clone() }));
    draft.ask_with(Say::AskWhichExercise, picks);
}

pub fn take_answer<'a>(draft: &mut Draft<'a>, heard: &Heard<'a>) -> bool {
    let (Some(news), Some(exercise)) = (&heard.hearing.exercise, draft.exercise) else { return false };
    let answered = draft.situation.seeker.worksheets.last().map_or(0, |sheet| sheet.answered);
    match news {
        ExerciseNews::Leave => return false,
        ExerciseNews::Begin { .. } => {}
        ExerciseNews::Add { .. } => {
            draft.cover(TOOK_ANSWER);
            draft.say(Say::Noted);
        }
        ExerciseNews::Answer { note, .. } => {
            draft.cover(TOOK_ANSWER);
            let prompt = &exercise.prompts[answered - 1];
            let tapped =
                note.as_ref().and_then(|note| prompt.choices.iter().find(|choice| choice.choice == note.words));
            let sure = heard.acts.disclosures().find_map(|told| draft.script.subject(Guess::sure(&told.about)?));
            let is_blank = note.is_none() && matches!(heard.acts.verdict(), Some(Verdict::No | Verdict::Unsure));
            match (tapped, sure) {
                (Some(choice), _) => draft.add(Step::Respond(slice::from_ref(&choice.then))),
                _ if !draft.steps.is_empty() => {}
                _ if is_blank => draft.say(Say::ExerciseSkipped),
                (_, Some(subject)) if subject.tender => listening::reflect_subject(draft, subject),
                _ => draft.add(Step::Respond(&prompt.heard)),
            }
        }
    }
    if !ask(draft) {
        conclude(draft, exercise);
    }
    true
}

fn ask(draft: &mut Draft<'_>) -> bool {
    let sheet = draft.situation.seeker.open_worksheet();
    let prompt = sheet.and_then(|sheet| draft.script.exercise(&sheet.exercise)?.prompts.get(sheet.answered));
    let Some(prompt) = prompt else { return false };
    draft.ask_with(Say::ExerciseStep, prompt.choices.iter().map(|choice| (&choice.choice, Pick::Note)));
    true
}

fn conclude<'a>(draft: &mut Draft<'a>, exercise: &'a Exercise) {
    // The notes say it all, and the reply is long enough.
    draft.steps.retain(|step| !matches!(step, Step::Respond(_)));
    draft.say(Say::ExerciseNotes);
    draft.add(Step::Conclude(exercise));
    if !(exercise.leads_to_plan && planning::offer(draft)) {
        draft.say(Say::AskOpen);
    }
}

pub fn resume(draft: &mut Draft<'_>) -> bool {
    let seeker = draft.situation.seeker;
    if seeker.open_worksheet().is_none() {
        return false;
    }
    if seeker.has_just_returned && !draft.said_within(1, Say::OfferToResumeExercise) {
        draft.say(Say::OfferToResumeExercise);
        return true;
    }
    if !draft.has_covered_now(Say::Reworded.name()) {
        draft.say(Say::ExerciseResumed);
    }
    ask(draft)
}
