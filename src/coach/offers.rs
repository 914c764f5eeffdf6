//! Choosing a story, a tip or an answer that suits the seeker.

use std::slice;
use std::sync::LazyLock;

use super::Move;
use super::draft::Draft;
use super::library::{Query, StoryFilter, Tip};
use super::memory::Offer;
use super::script::{self, Say};
use crate::scheme::Stage;
use crate::story::Story;
use crate::text::{Pattern, Plain};

const TURNS_BETWEEN_STORIES: u32 = 5;

/// Offers a story unasked, but only one that fits. False if there is none.
pub fn volunteer_story(draft: &mut Draft<'_>) -> bool {
    let is_too_soon = draft.situation.memory.covered_within(TURNS_BETWEEN_STORIES, script::STORY);
    if is_too_soon
        || draft.is_declined(Offer::Stories)
        || is_not_about_losing(draft)
        || draft.situation.seeker.belief.stage().is_none()
    {
        return false;
    }
    let topic = draft.barrier().map(|barrier| barrier.topic.as_str());
    let introduction = if topic.is_some() { Say::StoryFits } else { Say::StoryForStage };
    find_story(draft, None, topic).inspect(|story| tell(draft, story, introduction)).is_some()
}

/// Someone who asks gets a story if any suits their stage, and is told when it is not about their obstacle.
pub fn tell_asked_story(draft: &mut Draft<'_>, query: Option<Query<'_>>) {
    let topic = draft.barrier().map(|barrier| barrier.topic.as_str()).filter(|_| !is_not_about_losing(draft));
    let otherwise = match (draft.barrier(), draft.situation.seeker.belief.stage()) {
        (Some(_), _) => Say::StoryOffTopic,
        (None, Some(_)) => Say::StoryForStage,
        (None, None) => Say::StoryAny,
    };
    let on_topic = topic.and_then(|topic| find_story(draft, query, Some(topic))).map(|story| (story, Say::StoryFits));
    match on_topic.or_else(|| Some((find_story(draft, query, None)?, otherwise))) {
        Some((story, introduction)) => tell(draft, story, introduction),
        None => [Say::NoStory, Say::AskOpen].into_iter().for_each(|line| draft.say(line)),
    }
}

fn tell<'a>(draft: &mut Draft<'a>, story: &'a Story, introduction: Say) {
    draft.say(introduction);
    draft.cover(script::STORY);
    draft.story = Some(story);
    draft.say(Say::AfterStory);
}

/// Someone at the seeker's stage or one step on. After a setback, someone who has had one, if possible.
fn find_story<'a>(draft: &Draft<'a>, query: Option<Query<'_>>, topic: Option<&str>) -> Option<&'a Story> {
    let seeker = draft.situation.seeker;
    let stages: Vec<Stage> = match seeker.belief.stage() {
        Some(stage) => [stage].into_iter().chain(stage.next()).collect(),
        None => vec![Stage::Contemplation, Stage::Preparation],
    };
    [Some(seeker.belief.relapsed()), None].into_iter().find_map(|setback| {
        let filter = StoryFilter { stages: &stages, topic, setback, seen: &seeker.stories_seen };
        draft.situation.library.story(query.unwrap_or_else(|| remembered_query(draft)), &filter)
    })
}

fn remembered_query<'a>(draft: &Draft<'a>) -> Query<'a> {
    let goal = draft.situation.seeker.goals.last().map(|goal| &goal.words);
    Query { words: draft.barrier().map(|barrier| &barrier.words).or(goal).map_or("", String::as_str), meaning: &[] }
}

fn is_not_about_losing(draft: &Draft<'_>) -> bool {
    let mut themes =
        draft.situation.seeker.barriers.iter().filter_map(|barrier| draft.coach.themes.get(barrier.theme.as_ref()?));
    themes.any(|theme| theme.not_about_losing)
}

pub fn has_tip(draft: &Draft<'_>) -> bool {
    find_tip(draft, None).is_some()
}

pub fn give_tip(draft: &mut Draft<'_>, query: Option<Query<'_>>) {
    let Some(tip) = find_tip(draft, query) else {
        return [Say::NoTip, Say::AskOpen].into_iter().for_each(|line| draft.say(line));
    };
    static PROFESSIONAL: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::literal(r"doctor|gp|dietitian|physio\w*|pharmacist|prescriber|counsellor|therapist|nurse|professional")
    });
    let makes = if PROFESSIONAL.found_in(&Plain::new(&tip.text)) { Move::Refer } else { Move::Suggest };
    draft.add(&format!("tip:{}", tip.id), makes, slice::from_ref(&tip.text), None);
    draft.say(Say::AfterTip);
}

/// A tip for their theme, else their topic, else a general one.
fn find_tip<'a>(draft: &Draft<'a>, query: Option<Query<'_>>) -> Option<&'a Tip> {
    let (seeker, memory) = (draft.situation.seeker, draft.situation.memory);
    let stage = seeker.belief.stage().unwrap_or(Stage::Contemplation);
    let is_usable = |tip: &Tip| {
        tip.needs.iter().all(|need| !seeker.limits.contains(need)) && !memory.has_covered(&format!("tip:{}", tip.id))
    };
    let theme = draft.barrier().and_then(|barrier| barrier.theme.as_ref());
    let for_theme = |tip: &Tip| theme.is_some_and(|theme| tip.themes.contains(theme));
    let for_topic = |tip: &Tip| {
        theme.is_none()
            && draft.barrier().is_some_and(|barrier| barrier.topic == tip.topic)
            && !is_for_gaining(draft, tip)
    };
    let in_general = |tip: &Tip| tip.themes.is_empty() && !is_not_about_losing(draft);
    let tiers: [&dyn Fn(&Tip) -> bool; 4] = [
        &|tip| for_theme(tip) && tip.stages.contains(&stage),
        &for_theme,
        &|tip| for_topic(tip) && tip.stages.contains(&stage),
        &|tip| in_general(tip) && tip.stages.contains(&stage),
    ];
    let query = query.unwrap_or_else(|| remembered_query(draft));
    tiers.into_iter().find_map(|suits| draft.situation.library.tip(query, &|tip| suits(tip) && is_usable(tip)))
}

fn is_for_gaining(draft: &Draft<'_>, tip: &Tip) -> bool {
    tip.themes.iter().filter_map(|theme| draft.coach.themes.get(theme)).any(|theme| theme.not_about_losing)
}

/// Answers a question from the library. False if it holds no answer that fits.
pub fn answer(draft: &mut Draft<'_>, question: Option<Query<'_>>) -> bool {
    let limits = &draft.situation.seeker.limits;
    let found = question.and_then(|question| draft.situation.library.answer(question));
    let Some(answer) = found.filter(|answer| answer.needs.iter().all(|need| !limits.contains(need))) else {
        return false;
    };
    draft.add(&format!("answer:{}", answer.id), answer.makes, slice::from_ref(&answer.text), None);
    draft.say(Say::AfterAnswer);
    true
}
