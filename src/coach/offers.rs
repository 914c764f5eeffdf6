//! Choosing a story, a tip or an answer that suits the seeker.

use std::slice;
use std::sync::LazyLock;

use super::Move;
use super::draft::Draft;
use super::library::{Query, StoryFilter, Tip};
use super::memory::Offer;
use super::script::{self, Say};
use super::themes::Theme;
use crate::scheme::Stage;
use crate::story::Story;
use crate::text::{Pattern, Plain};

const TURNS_BETWEEN_STORIES: u32 = 5;

/// Tells a story unasked if it is about the very obstacle under discussion, and otherwise offers one.
pub fn volunteer_story(draft: &mut Draft<'_>) -> bool {
    let memory = draft.situation.memory;
    let is_too_soon =
        [script::STORY, Say::OfferStory.name()].iter().any(|name| memory.covered_within(TURNS_BETWEEN_STORIES, name));
    if is_too_soon
        || draft.is_declined(Offer::Stories)
        || is_not_about_losing(draft)
        || draft.situation.seeker.belief.stage().is_none()
    {
        return false;
    }
    let subject = draft.situation.seeker.subject.as_ref();
    let Some(story) = find_story(draft, None, subject.map(|subject| subject.topic.as_str())) else { return false };
    let is_under_discussion = memory.question.as_deref() == Some(Say::AskAboutBarrier.name());
    if is_under_discussion && theme(draft).is_some_and(|theme| theme.matches(&Plain::new(&story.text))) {
        tell(draft, story, Say::StoryFits);
    } else {
        draft.say(Say::OfferStory);
    }
    true
}

fn theme<'a>(draft: &Draft<'a>) -> Option<&'a Theme> {
    draft.coach.themes.of(draft.situation.seeker.subject.as_ref()?)
}

/// Someone who asks gets a story if any suits their stage, and is told when it is not about their obstacle.
pub fn tell_asked_story(draft: &mut Draft<'_>, query: Option<Query<'_>>) {
    let topic = draft
        .situation
        .seeker
        .subject
        .as_ref()
        .map(|barrier| barrier.topic.as_str())
        .filter(|_| !is_not_about_losing(draft));
    let otherwise = match (draft.situation.seeker.subject.as_ref(), draft.situation.seeker.belief.stage()) {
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
        None => vec![seeker.belief.safest_stage_to_show()],
    };
    let setback = Some(seeker.belief.relapsed());
    [(setback, theme(draft)), (setback, None), (None, None)].into_iter().find_map(|(setback, theme)| {
        let allows = |story: &Story| {
            !seeker.stories_seen.contains(&story.id)
                && theme.is_none_or(|theme| theme.matches(&Plain::new(&story.text)))
        };
        let filter = StoryFilter { stages: &stages, topic, setback, allows: &allows };
        draft.situation.library.story(query.unwrap_or_else(|| remembered_query(draft)), &filter)
    })
}

fn remembered_query<'a>(draft: &Draft<'a>) -> Query<'a> {
    let goal = draft.situation.seeker.goals.last().map(|goal| &goal.words);
    Query {
        words: draft
            .situation
            .seeker
            .subject
            .as_ref()
            .map(|barrier| &barrier.words)
            .or(goal)
            .map_or("", String::as_str),
        meaning: &[],
    }
}

fn is_not_about_losing(draft: &Draft<'_>) -> bool {
    let mut themes = draft.situation.seeker.barriers.iter().filter_map(|barrier| draft.coach.themes.of(barrier));
    themes.any(|theme| theme.not_about_losing)
}

pub fn has_tip(draft: &Draft<'_>) -> bool {
    find_tip(draft, None).is_some()
}

pub fn give_tip(draft: &mut Draft<'_>, query: Option<Query<'_>>) {
    let Some(tip) = find_tip(draft, query) else {
        return [Say::NoTip, Say::AskOpen].into_iter().for_each(|line| draft.say(line));
    };
    let makes = if points_to_professional(tip) { Move::Refer } else { Move::Suggest };
    draft.add(&format!("tip:{}", tip.id), makes, slice::from_ref(&tip.text), None);
    draft.say(Say::AfterTip);
}

/// A tip for their theme, else a general one. Another theme's tip would assume a life that they may not have.
fn find_tip<'a>(draft: &Draft<'a>, query: Option<Query<'_>>) -> Option<&'a Tip> {
    let (seeker, memory) = (draft.situation.seeker, draft.situation.memory);
    let stage = seeker.belief.stage().unwrap_or(Stage::Contemplation);
    let is_usable = |tip: &Tip| {
        tip.needs.iter().all(|need| !seeker.limits.contains(need)) && !memory.has_covered(&format!("tip:{}", tip.id))
    };
    let theme = draft.situation.seeker.subject.as_ref().and_then(|barrier| barrier.theme.as_ref());
    let for_theme = |tip: &Tip| theme.is_some_and(|theme| tip.themes.contains(theme));
    let in_general = |tip: &Tip| tip.themes.is_empty() && !is_not_about_losing(draft);
    let tiers: [&dyn Fn(&Tip) -> bool; 3] =
        [&|tip| for_theme(tip) && tip.stages.contains(&stage) && !points_to_professional(tip), &for_theme, &|tip| {
            in_general(tip) && tip.stages.contains(&stage)
        }];
    let query = query.unwrap_or_else(|| remembered_query(draft));
    tiers.into_iter().find_map(|suits| draft.situation.library.tip(query, &|tip| suits(tip) && is_usable(tip)))
}

fn points_to_professional(tip: &Tip) -> bool {
    static PROFESSIONAL: LazyLock<Pattern> = LazyLock::new(|| {
        Pattern::literal(r"doctor|gp|dietitian|physio\w*|pharmacist|prescriber|counsellor|therapist|nurse|professional")
    });
    PROFESSIONAL.found_in(&Plain::new(&tip.text))
}

/// Answers a question from the library. False if it holds no answer that fits.
pub fn answer(draft: &mut Draft<'_>, message: &Plain, question: Option<Query<'_>>) -> bool {
    let limits = &draft.situation.seeker.limits;
    let found = question.and_then(|question| draft.situation.library.answer(message, question));
    let Some(answer) = found.filter(|answer| answer.needs.iter().all(|need| !limits.contains(need))) else {
        return false;
    };
    draft.add(&format!("answer:{}", answer.id), answer.makes, slice::from_ref(&answer.text), None);
    draft.say(Say::AfterAnswer);
    true
}
