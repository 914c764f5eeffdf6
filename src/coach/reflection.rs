//! Showing the seeker that they were heard.

use super::Move;
use super::draft::Draft;
use super::listening::Understanding;
use super::mirror::Kind;
use super::script::{Expected, Say};
use crate::scheme::{self, STAGE, Stage};

/// More than this many reflections in a reply reads as a list.
const MOST_REFLECTIONS: u32 = 2;
/// A wrong guess, said aloud, costs more than a plain acknowledgment.
const SAFE_TO_SAY: f32 = 0.65;

/// The lines that are named after a stage or a process.
pub fn line_names() -> impl Iterator<Item = String> {
    let stages = || Stage::ALL.into_iter().map(Stage::label);
    let processes =
        scheme::layer(scheme::PROCESS).into_iter().flat_map(|layer| layer.labels.iter().map(String::as_str));
    stages().chain(processes).map(|label| format!("reflect_{label}"))
}

/// Reflects the setback, stance, effort, goal, obstacle or feeling that the message names. False if it names none.
pub fn reflect_specifics<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) -> bool {
    let before = draft.parts.len();
    let has_relapsed = heard.hearing.shows_relapse();
    // Pointing out an obstacle to someone who has just said "leave me be", or told of a death, is deaf.
    if mirror(draft, heard, Kind::Stance, has_relapsed) {
        return true;
    }
    if has_relapsed && !draft.situation.memory.covered_within(4, Say::ReflectRelapse.name()) {
        draft.say(Say::ReflectRelapse);
    } else if [Kind::Plan, Kind::Effort, Kind::Goal].into_iter().find(|&kind| mirror(draft, heard, kind, has_relapsed))
        == Some(Kind::Plan)
    {
        return true;
    }
    reflect_barrier(draft, heard);
    if draft.count(Move::Reflect) < MOST_REFLECTIONS && !heard.hearing.findings.self_abuse {
        reflect_feeling(draft, heard);
    }
    draft.parts.len() > before
}

pub fn reflect_feeling<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) -> bool {
    mirror(draft, heard, Kind::Feeling, false)
}

fn mirror<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>, kind: Kind, has_relapsed: bool) -> bool {
    let found =
        heard.mirrored.iter().find(|found| found.mirror.kind == kind && !(has_relapsed && kind == Kind::Effort));
    let Some(found) = found else { return false };
    draft.add(&format!("mirror:{kind:?}").to_lowercase(), Move::Reflect, &found.mirror.say, found.rest.clone());
    draft.follow_up = found.mirror.then.as_deref().or(draft.follow_up);
    true
}

fn reflect_barrier<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) {
    let Some(barrier) = &heard.hearing.barrier else { return };
    let topic = draft.coach.script.topics.get(&barrier.topic).filter(|_| heard.is_topic_clear);
    let wordings = heard.theme.map(|theme| &theme.reflect).or(topic.map(|topic| &topic.reflect));
    if let Some(wordings) = wordings {
        draft.add(&format!("reflect:{}", barrier.subject()), Move::Reflect, wordings, None);
    }
}

/// Before an answer, a tip or a story. A subject that was only asked about is not put to them as their struggle.
pub fn reflect_stated_barrier<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) {
    if heard.does("barrier") {
        reflect_barrier(draft, heard);
    }
}

/// For a message with nothing specific to say back.
pub fn reflect_in_general<'a>(draft: &mut Draft<'a>, heard: &Understanding<'a>) {
    let clearly = |layer: &str, label: &str| {
        heard.sentences.iter().any(|sentence| sentence.likelihood(layer, label) >= SAFE_TO_SAY)
    };
    let is_barrier = heard.does("barrier");
    // "I haven't" is no answer to "what has helped?", and a new plan deserves its own word.
    let is_answer = !heard.does("disagree") && (heard.hearing.goal.is_none() || heard.gives(Expected::Goal));
    let to_question = heard.open_question.and_then(|question| question.heard.clone()).filter(|_| is_answer);
    let of_stage = Stage::ALL.into_iter().map(Stage::label).rfind(|stage| clearly(STAGE, stage));
    let of_process = heard.hearing.processes.iter().find(|process| clearly(scheme::PROCESS, process));
    let is_about_another = heard.does("inform") && draft.coach.script.cues.other_person.found_in(&heard.text);

    let line = if is_barrier && heard.open_question.is_none_or(|question| question.expects.is_none()) {
        Say::ReflectBarrier.name().to_owned()
    } else if let Some(line) = to_question {
        line
    } else if let Some(label) =
        of_stage.filter(|&stage| stage != Stage::Contemplation.label()).or(of_process.map(String::as_str))
    {
        format!("reflect_{label}")
    } else if heard.hearing.goal.is_some() {
        Say::ReflectGoal.name().to_owned()
    } else if let Some(stage) = of_stage {
        format!("reflect_{stage}")
    } else {
        (if is_about_another { Say::ReflectOtherPerson } else { Say::ReflectAnything }).name().to_owned()
    };
    draft.say_line(&line);
}
