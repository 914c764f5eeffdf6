//! Asking a language model to word the steps, and setting its words among those that stay as written.

use itertools::Itertools;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::Deserialize;
use serde_json::{Value, json};

use super::blanks::fill;
use super::{Worded, assemble, choose_wordings, join};
use crate::coach::memory::{Decision, excerpt};
use crate::coach::step::{Draft, Step};
use crate::coach::{FindableStory, Move, Reply};
use crate::prompt::{Prompt, list, object, or_null, text};
use crate::safety::{Objection, object_by_rule, questions};

const MOST_REMINDERS: usize = 4;

/// A reply that lacks only the model's words.
pub struct Unworded {
    pub prompt: Prompt,
    facts: Vec<Fact>,
    /// The first tells none of the near stories, and each of the others tells one.
    frames: Vec<Frame>,
}

/// What stands around the model's words.
struct Frame {
    before: String,
    steps: Vec<Value>,
    after: String,
    reply: Reply,
    decision: Decision,
}

#[derive(Debug, Deserialize)]
pub struct Wording {
    pub reply: String,
    #[serde(default)]
    facts_used: Vec<String>,
    story: Option<usize>,
}

struct Fact {
    id: String,
    text: String,
    needs: Vec<String>,
    step: Option<String>,
}

impl Frame {
    fn of(draft: &Draft<'_>) -> Self {
        let rewording = &draft.script.rewording;
        let chosen = choose_wordings(draft, true, &mut Xoshiro256PlusPlus::seed_from_u64(draft.situation.seed));
        let is_among = |names: &[String], worded: &Worded<'_>| names.contains(&worded.step.name());
        let end = chosen.iter().position(|worded| is_among(&rewording.after, worded)).unwrap_or(chosen.len());
        let (before, free): (Vec<_>, Vec<_>) =
            chosen[..end].iter().partition(|worded| is_among(&rewording.before, worded));
        let after = chosen[end..].iter().filter(|worded| !worded.follows_story).collect_vec();
        let (reply, decision) = assemble(draft, &chosen);
        let steps = free.iter().map(|worded| brief(worded, draft, &reply.choices)).dedup().collect();
        Self { before: join(&before), steps, after: join(&after), reply, decision }
    }
}

impl Unworded {
    /// `None` for a referral, or if every step must be said as written. The drafts differ only in their story.
    pub(in crate::coach) fn of(drafts: &[Draft<'_>], message: &str) -> Option<Self> {
        let draft = drafts.first()?;
        if !draft.situation.seeker.concerns.allow_coaching() || draft.concern.is_some() || draft.makes(Move::Refer) {
            return None;
        }
        let frames = Some(drafts.iter().map(Frame::of).collect_vec()).filter(|frames| !frames[0].steps.is_empty())?;
        let facts = draft.facts.iter().filter_map(|&step| fact(step)).unique_by(|fact| fact.id.clone()).collect_vec();
        let stories =
            draft.near_stories.iter().zip(1..).map(|(FindableStory { story, about, situation, .. }, number)| {
                let told = situation.clone().unwrap_or_else(|| excerpt(&story.text));
                present(json!({"number": number, "about": about, "situation": told, "stage": story.stage}))
            });
        let data = present(json!({
            "conversation": draft.situation.memory.exchanges,
            "known": known(draft),
            "message": message,
            "facts": facts.iter().map(|fact| json!({"id": fact.id, "text": fact.text})).collect_vec(),
            "stories": stories.collect_vec(),
            "preceded_by": Some(&frames[0].before).filter(|text| !text.is_empty()),
            "steps": frames[0].steps,
            "followed_by": Some(&frames[0].after).filter(|text| !text.is_empty() && frames.len() == 1),
        }));
        let schema =
            object([("facts_used", list(text())), ("reply", text()), ("story", or_null(json!({"type": "integer"})))]);
        let instructions = include_str!("../../../corpus/llm/word.md").to_owned();
        Some(Self { prompt: Prompt::new("wording", instructions, data, schema), facts, frames })
    }

    /// The whole reply, if the model's part of it keeps the rules.
    pub fn complete(self, wording: &Wording, model: &str) -> Result<(Reply, Decision), Objection> {
        let Self { prompt, facts, frames } = self;
        let chosen = wording.story.filter(|_| frames.len() > 1).unwrap_or(0);
        let Frame { before, steps, after, reply, mut decision } =
            frames.into_iter().nth(chosen).ok_or(Objection::Story)?;
        let own = wording.reply.trim();
        object_by_rule(own, &prompt.data().replace("\\n", " "))?;
        let text = [&before, own, &after].into_iter().filter(|part| !part.is_empty()).join("\n\n");
        let asked = [&text].into_iter().chain(&reply.after_story).map(|part| questions(part)).sum::<usize>();
        if asked > 1 || (asked == 0 && steps.iter().any(|step| step.get("quick_replies").is_some())) {
            return Err(Objection::Questions);
        }
        let used = facts.into_iter().filter(|fact| wording.facts_used.contains(&fact.id)).collect_vec();
        if !used.is_empty() || reply.moves.contains(&Move::Suggest) {
            decision.tip_needs = Some(used.iter().flat_map(|fact| fact.needs.clone()).collect());
            decision.tip_step = used.iter().exactly_one().ok().and_then(|fact| fact.step.clone());
        }
        decision.covered.extend(used.into_iter().map(|fact| fact.id));
        Ok((Reply { text, worded_by: Some(model.to_owned()), ..reply }, decision))
    }
}

fn brief(worded: &Worded<'_>, draft: &Draft<'_>, choices: &[String]) -> Value {
    let rewording = &draft.script.rewording;
    let line = match worded.step {
        Step::Say(line) if !rewording.stock.contains(&line.name) => line,
        Step::Say(_) | Step::Reflect(_) | Step::Deepen(_) | Step::Respond(_) => return json!({"do": rewording.reflect}),
        _ => return json!({"say": worded.text}),
    };
    let has_own_choices = !line.is_open_question() || !draft.decision.offered.is_empty();
    match (line.awaits_answer(), rewording.instead.get(&line.name)) {
        (true, _) if has_own_choices => json!({"ask": worded.text, "quick_replies": choices}),
        (true, instruction) => json!({"ask": instruction.unwrap_or(&worded.text)}),
        (false, Some(instruction)) => json!({"do": instruction}),
        (false, None) => json!({"say": worded.text}),
    }
}

fn fact(step: Step<'_>) -> Option<Fact> {
    let (text, needs, plan_step) = match step {
        Step::Tip(tip) => (&tip.text, &tip.needs, tip.step.clone()),
        Step::Answer(answer) => (&answer.text, &answer.needs, None),
        _ => return None,
    };
    Some(Fact { id: step.name(), text: text.clone(), needs: needs.clone(), step: plan_step })
}

fn known(draft: &Draft<'_>) -> Value {
    let seeker = draft.situation.seeker;
    let obstacles = seeker.barriers.iter().rev().take(MOST_REMINDERS).map(|barrier| excerpt(&barrier.words));
    let [stage, reasons, helps, supporter, goal, notes] =
        ["{stage}", "{reason}", "{strategy}", "{supporter}", "{goal}", "{notes}"].map(|blank| fill(blank, draft));
    present(json!({
        "stage_as_guessed": stage,
        "goal": goal,
        "reasons": reasons,
        "obstacles": obstacles.collect_vec(),
        "what_helps": helps,
        "supporter": supporter,
        "lacks": seeker.limits,
        "exercise_notes": notes.as_deref().map(excerpt),
        "saved_plan": seeker.planning.agreed.as_ref().map(|agreed| &agreed.plan),
        "plan_being_made": seeker.planning.draft,
    }))
}

/// An object without its fields that are null or an empty list.
fn present(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()));
    }
    object
}
