//! Choosing a story about the seeker's own situation, or saying that there is none.

use itertools::Itertools;

use super::{Heard, listening};
use crate::coach::act::{Guess, Request};
use crate::coach::library::{FindableStory, Found, Search};
use crate::coach::memory::{Offer, Pick};
use crate::coach::script::Say;
use crate::coach::step::{Draft, Step};
use crate::seeker::Barrier;
use crate::story::Origin;

const TURNS_BETWEEN_STORIES: u32 = 6;
/// With this many more stories marked "not for me" than "helpful", the coach stops offering them.
const DISLIKES_THAT_DECLINE: i32 = 2;
/// What a suitable stage, a shared setback and a rating of a like story each add to the likelihood of fitting.
const SUITS_STAGE: f32 = 0.08;
const SHARES_SETBACK: f32 = 0.04;
const LIKE_A_RATED_ONE: f32 = 0.05;
const MOST_OBSTACLES_TRIED: usize = 2;
const MOST_NEAR_ONES: usize = 3;
const MOST_SHOWN_TO_MODEL: usize = 10;
const MAY_FIT: f32 = 0.4;
const WORTH_OFFERING: f32 = 0.05;

fn search<'a>(draft: &Draft<'a>, words: &str, about: &[Guess]) -> Vec<Found<'a, FindableStory>> {
    let seeker = draft.situation.seeker;
    draft.situation.library.stories(Search { words, about }, &|story| {
        !seeker.stories_seen.contains(&story.id) && seeker.own_story.as_ref() != Some(&story.text)
    })
}

fn search_for<'a>(draft: &Draft<'a>, barrier: &Barrier) -> Vec<Found<'a, FindableStory>> {
    search(draft, &barrier.words, &barrier.theme.iter().map(|id| Guess::certain(id)).collect_vec())
}

/// The situation decides which stories fit. Their stage and their ratings only order those.
fn ranked<'a>(
    draft: &Draft<'a>,
    found: impl Iterator<Item = (&'a FindableStory, f32)>,
) -> impl Iterator<Item = &'a FindableStory> {
    let (seeker, library) = (draft.situation.seeker, draft.situation.library);
    let score = |&(findable, likelihood): &(&FindableStory, f32)| {
        let story = &findable.story;
        let suits_stage =
            seeker.belief.stage().is_some_and(|own| own == story.stage || own.next() == Some(story.stage));
        let rated = seeker.story_ratings.iter().filter_map(|(id, &helpful)| Some((library.story(id)?, helpful)));
        let liking: f32 = rated
            .filter(|(rated, _)| rated.story.process == story.process)
            .map(|(_, helpful)| if helpful { 1.0 } else { -1.0 })
            .sum();
        likelihood
            + SUITS_STAGE * f32::from(suits_stage)
            + SHARES_SETBACK * f32::from(story.setback == seeker.belief.relapsed())
            + LIKE_A_RATED_ONE * liking
    };
    let scored = found.map(|found| (score(&found), found.0));
    scored.sorted_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, findable)| findable)
}

fn best_fitting<'a>(draft: &Draft<'a>, found: &[Found<'a, FindableStory>]) -> Option<&'a FindableStory> {
    ranked(draft, found.iter().filter(|found| found.fits).map(|found| (found.entry, found.likelihood))).next()
}

/// Offers one only if it is about the obstacle under discussion.
pub fn offer(draft: &mut Draft<'_>) -> bool {
    let seeker = draft.situation.seeker;
    let is_too_soon = [Say::OfferStory, Say::AfterStory, Say::NoStoryLikeThat]
        .into_iter()
        .any(|line| draft.said_within(TURNS_BETWEEN_STORIES, line));
    let dislikes: i32 = seeker.story_ratings.values().map(|&helpful| if helpful { -1 } else { 1 }).sum();
    let is_welcome = !is_too_soon && dislikes < DISLIKES_THAT_DECLINE && !draft.is_declined(Offer::Stories);
    let Some(barrier) = seeker.subject.as_ref().filter(|_| is_welcome) else { return false };
    let Some(findable) = best_fitting(draft, &search_for(draft, barrier)) else { return false };
    draft.story = Some(findable);
    draft.ask_with(Say::OfferStory, [("Yes, please", Pick::Story { id: findable.story.id.clone() })]);
    true
}

/// `heard` is the message that asks in the seeker's own words, if it was not a quick reply.
pub fn tell_asked<'a>(draft: &mut Draft<'a>, heard: Option<&Heard<'a>>) {
    let seeker = draft.situation.seeker;
    let asking = heard.and_then(|heard| heard.acts.askings().find(|asking| asking.request == Request::Story));
    let told = heard.and_then(|heard| heard.acts.trouble());
    let about = told.map(|told| &told.about).filter(|about| !about.is_empty()).or(asking.map(|asking| &asking.about));
    let about = about.map_or(&[][..], Vec::as_slice);
    let describes = told.is_some() || listening::are_worth_offering(about);

    // Their situation is in this message, or else earlier in the chat.
    let mut tried = Vec::new();
    if let Some(asking) = asking.filter(|asking| describes || !asking.is_bare) {
        let mut found = search(draft, if asking.is_bare { &asking.words } else { &asking.context }, about);
        // Someone who names only a subject has asked for no more than a story about it.
        if let Some((best, subject)) = found.first_mut().zip(Guess::sure(about)).filter(|_| asking.is_bare) {
            best.fits |= best.likelihood >= MAY_FIT && best.entry.subjects.iter().any(|id| id == subject);
        }
        tried.push(found);
    }
    if !describes {
        let remembered =
            seeker.subject.iter().chain(seeker.barriers.iter().rev()).unique_by(|barrier| barrier.subject());
        tried.extend(remembered.take(MOST_OBSTACLES_TRIED).map(|barrier| search_for(draft, barrier)));
        tried.extend(
            asking.filter(|asking| asking.context != asking.words).map(|asking| search(draft, &asking.context, &[])),
        );
    }
    let fitting = tried.iter().find_map(|found| best_fitting(draft, found));
    let is_a_seekers = |findable: &FindableStory| findable.story.origin == Origin::Seeker;
    // A seeker's story is never sent to a model. A study's random arm finds one story, and that one is told.
    if draft.is_free && tried.iter().any(|found| found.len() > 1) && !fitting.is_some_and(is_a_seekers) {
        let found = tried.iter().flatten().filter(|found| !is_a_seekers(found.entry));
        let near = ranked(draft, found.map(|found| (found.entry, found.likelihood)));
        draft.near_stories = near.unique_by(|findable| &findable.story.id).take(MOST_SHOWN_TO_MODEL).collect();
    }
    if !draft.near_stories.is_empty() {
        return draft.say(Say::Reflection);
    }
    if let Some(findable) = fitting {
        return tell(draft, findable, Say::WhySituation);
    }
    let is_unknown = !describes && seeker.subject.is_none() && asking.is_none_or(|asking| asking.is_bare);
    let any = || ranked(draft, search(draft, "", &[]).into_iter().map(|found| (found.entry, 0.0))).next();
    if let Some(findable) = is_unknown.then(any).flatten() {
        return tell(draft, findable, Say::WhyAny);
    }
    if let Some(subject) = told.and_then(|told| draft.script.subject(Guess::sure(&told.about)?)) {
        listening::reflect_subject(draft, subject);
    }
    offer_nearest(draft, tried.into_iter().flatten());
}

fn offer_nearest<'a>(draft: &mut Draft<'a>, found: impl Iterator<Item = Found<'a, FindableStory>>) {
    let near = found.filter(|found| found.likelihood >= WORTH_OFFERING || found.entry.about.is_none());
    let near = near.sorted_by(|a, b| b.likelihood.total_cmp(&a.likelihood)).collect_vec();
    let may_have_one = near.first().is_some_and(|best| best.likelihood >= MAY_FIT);
    let picks = near.into_iter().map(|Found { entry, .. }| {
        let words =
            entry.about.as_ref().map_or("The nearest you have".to_owned(), |about| format!("One about {about}"));
        (words, Pick::Story { id: entry.story.id.clone() })
    });
    let picks = picks.unique_by(|(words, _)| words.clone()).take(MOST_NEAR_ONES).collect_vec();
    draft.say(if may_have_one { Say::StoriesMayFit } else { Say::NoStoryLikeThat });
    if picks.is_empty() { draft.say(Say::AskOpen) } else { draft.ask_with(Say::AskWhichStory, picks) }
}

/// The reply as it would end if none of the near stories fits, and then with each of them.
pub fn endings<'a>(draft: &Draft<'a>) -> Vec<Draft<'a>> {
    let mut endings = vec![draft.clone(); 1 + draft.near_stories.len()];
    if !draft.near_stories.is_empty() {
        let near = draft.near_stories.iter().map(|&entry| Found { entry, likelihood: WORTH_OFFERING, fits: false });
        offer_nearest(&mut endings[0], near);
    }
    endings[1..]
        .iter_mut()
        .zip(&draft.near_stories)
        .for_each(|(ending, findable)| tell(ending, findable, Say::WhySituation));
    endings
}

pub fn tell_picked(draft: &mut Draft<'_>, id: &str) {
    match draft.situation.library.story(id) {
        Some(findable) => tell(draft, findable, Say::WhySituation),
        None => offer_nearest(draft, std::iter::empty()),
    }
}

fn tell<'a>(draft: &mut Draft<'a>, findable: &'a FindableStory, why: Say) {
    draft.story = Some(findable);
    draft.say(match (why, &findable.about) {
        (Say::WhyAny, _) => Say::StoryAny,
        (_, Some(_)) => Say::StoryFits,
        (_, None) => Say::StoryNear,
    });
    draft.add(Step::Story(findable, why));
    draft.say(Say::AfterStory);
}
