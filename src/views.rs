//! What each reader is shown of a message. A field reaches nobody until it is listed here.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::coach::{Move, Reply, ShownPlan, ShownStory};
use crate::safety::{Concern, Helpline};
use crate::scheme::Stage;
use crate::story::Origin;

/// A message as it goes to someone in its chat. Anyone's has `text`, and most of the rest is only in the coach's.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct MessageView {
    text: String,
    /// On one's own message: the `id` of the `say` that sent it.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    helplines: Option<Vec<Helpline>>,
    #[serde(flatten)]
    reply: ReplyView,
}

/// What a coach's message holds beside its text. No list is empty.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct ReplyView {
    #[serde(skip_serializing_if = "Option::is_none")]
    moves: Option<Vec<Move>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<StateView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    story: Option<StoryView>,
    /// What the coach says below the story's card.
    #[serde(skip_serializing_if = "Option::is_none")]
    after_story: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<PlanView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    concern: Option<Concern>,
    /// `script`, or a language model's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    worded_by: Option<String>,
}

/// What an export and the console hold beside a reply's text, which has the helplines in it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ResearcherView {
    #[serde(flatten)]
    reply: ReplyView,
    /// Why the script worded a reply that the model should have.
    #[serde(skip_serializing_if = "Option::is_none")]
    fell_back: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct StateView {
    /// One of the five stages, or `unknown`.
    stage: String,
    confidence: f64,
    relapsed: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Story", optional_fields))]
struct StoryView {
    id: String,
    /// Empty once the story has been withdrawn.
    text: String,
    /// Written for the project, provided by the operator, or shared by another seeker.
    origin: Origin,
    /// A credit.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    topic: Option<String>,
    /// Why it was chosen. Old messages have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<String>,
}

/// In the seeker's own words.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct PlanView {
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    when: Option<String>,
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    place: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    obstacle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fallback: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    importance: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<u8>,
    agreed: bool,
}

pub fn said(text: String, own_id: Option<String>) -> MessageView {
    MessageView { text, id: own_id, ..MessageView::default() }
}

pub fn notice(text: String, helplines: Vec<Helpline>) -> MessageView {
    MessageView { text, helplines: Some(helplines), ..MessageView::default() }
}

pub fn for_seeker(reply: &Reply) -> MessageView {
    in_chat(reply, with_reasons(reply))
}

/// Workers never see labels, and a story's reason or the reply's author would give away their arm.
pub fn for_worker(reply: &Reply) -> MessageView {
    in_chat(reply, without_reasons(reply))
}

/// As a map, since an exported message keeps these among any details that an import brought.
pub fn for_researcher(reply: &Reply) -> Map<String, Value> {
    let view = ResearcherView { reply: with_reasons(reply), fell_back: reply.fell_back.clone() };
    match serde_json::to_value(view) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("a struct is written as an object"),
    }
}

fn in_chat(reply: &Reply, view: ReplyView) -> MessageView {
    MessageView { text: reply.text.clone(), id: None, helplines: unless_empty(&reply.helplines), reply: view }
}

fn without_reasons(reply: &Reply) -> ReplyView {
    ReplyView {
        moves: unless_empty(&reply.moves),
        state: None,
        story: reply.story.as_ref().map(story),
        after_story: reply.after_story.clone(),
        plan: reply.plan.as_ref().map(plan),
        choices: unless_empty(&reply.choices),
        concern: reply.concern,
        worded_by: None,
    }
}

fn with_reasons(reply: &Reply) -> ReplyView {
    let state = &reply.state;
    ReplyView {
        state: Some(StateView { stage: state.stage.clone(), confidence: state.confidence, relapsed: state.relapsed }),
        story: reply.story.as_ref().map(story_with_reasons),
        worded_by: Some(reply.worded_by.as_deref().unwrap_or("script").to_owned()),
        ..without_reasons(reply)
    }
}

fn story(shown: &ShownStory) -> StoryView {
    let ShownStory { id, text, origin, source, .. } = shown.clone();
    StoryView { id, text, origin, source, stage: None, topic: None, why: None }
}

fn story_with_reasons(shown: &ShownStory) -> StoryView {
    StoryView { stage: Some(shown.stage), topic: Some(shown.topic.clone()), why: shown.why.clone(), ..story(shown) }
}

fn plan(shown: &ShownPlan) -> PlanView {
    let ShownPlan { plan, agreed } = shown.clone();
    PlanView {
        step: plan.step,
        when: plan.when,
        place: plan.place,
        obstacle: plan.obstacle,
        fallback: plan.fallback,
        importance: plan.importance,
        confidence: plan.confidence,
        agreed,
    }
}

fn unless_empty<T: Clone>(items: &[T]) -> Option<Vec<T>> {
    (!items.is_empty()).then(|| items.to_vec())
}
