//! Asking a language model for a message's acts, and taking from its answer only what it may decide.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Message, is_fit_to_keep, news, on_one_line, plan, requests, taps, verdict};
use crate::coach::act::{Act, Acts, Asking, Guess, News, Request, Tone, Verdict};
use crate::coach::memory::{Memory, Offered, Pick};
use crate::coach::script::{Kind, Script};
use crate::plan::{Plan, Slot};
use crate::prompt::{Prompt, glossary, list, object, one_of, or_null, text};
use crate::scheme::{self, CONCERN, NEWS, REPLY, REQUEST, STAGE, SUBJECT, Stage, TONE};
use crate::seeker::{Evidence, Seeker};

const MOST_OF_A_KIND: usize = 3;
const MOST_CHARACTERS_OF_QUERY: usize = 300;
const PARTS: [Slot; 5] = [Slot::Step, Slot::When, Slot::Where, Slot::Obstacle, Slot::Fallback];
/// How far a stage that the model names is believed. The seeker's own word counts for more.
const SHOWN: f32 = 0.85;

/// `corpus/llm/understand.md` explains the fields.
#[derive(Debug, Deserialize)]
pub struct Understood {
    pub concerns: Vec<String>,
    quick_reply: Option<String>,
    answer: Option<Verdict>,
    requests: Vec<Asked>,
    news: Vec<Told>,
    plan: Option<Plan>,
    note: Option<String>,
    feeling: Option<Tone>,
    stage: Option<String>,
    courtesy: Option<Courtesy>,
}

#[derive(Debug, Deserialize)]
struct Asked {
    kind: Request,
    query: String,
    subject: Option<String>,
}

#[derive(Debug, Deserialize)]
struct Told {
    kind: News,
    words: String,
    subject: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Courtesy {
    Greeting,
    Thanks,
}

pub fn prompt(message: &Message<'_>, seeker: &Seeker, memory: &Memory) -> Prompt {
    static INSTRUCTIONS: LazyLock<String> = LazyLock::new(|| {
        let written = include_str!("../../../corpus/llm/understand.md").to_owned();
        scheme::layers()
            .iter()
            .fold(written, |text, layer| text.replace(&format!("{{{}}}", layer.name), &glossary(layer)))
    });
    let data = json!({
        "conversation": memory.exchanges,
        "plan_so_far": seeker.planning.current(),
        "quick_replies": taps::shown(message, memory).into_iter().map(|(words, _)| words).collect_vec(),
        "message": message.text,
    });
    Prompt::new("understanding", INSTRUCTIONS.clone(), data, schema())
}

fn schema() -> Value {
    let label = |layer| one_of(scheme::layer(layer).into_iter().flat_map(scheme::Layer::label_names));
    let item =
        |layer, words| list(object([("kind", label(layer)), (words, text()), ("subject", or_null(label(SUBJECT)))]));
    object([
        ("concerns", list(label(CONCERN))),
        ("quick_reply", or_null(text())),
        ("answer", or_null(label(REPLY))),
        ("requests", item(REQUEST, "query")),
        ("news", item(NEWS, "words")),
        ("plan", object(PARTS.map(|slot| (<&str>::from(slot), or_null(text()))))),
        ("note", or_null(text())),
        ("feeling", or_null(label(TONE))),
        ("stage", or_null(label(STAGE))),
        ("courtesy", or_null(one_of(["greeting", "thanks"]))),
    ])
}

impl Understood {
    pub(super) fn acts(&self, message: &Message<'_>, may_pick: bool, script: &Script, memory: &Memory) -> Acts {
        let parts = self.own_parts(message);
        // "Yes, but at seven" is more than the quick reply.
        let pick = self.pick(message, memory).filter(|_| may_pick && parts == Plan::default());
        let mut acts = Acts(pick.into_iter().chain(self.verdict(message)).collect());
        acts.0.extend(self.requests.iter().take(MOST_OF_A_KIND).map(|asked| asked.act(message, script)));
        acts.0.extend(requests::identity(message, script));
        acts.0.extend(self.news.iter().take(MOST_OF_A_KIND).filter_map(|told| told.act(message, script)));
        acts.0.extend(plan::vetted(parts, message, &acts, script));
        acts.0.extend(self.courtesy.map(|courtesy| match courtesy {
            Courtesy::Greeting => Act::Greets,
            Courtesy::Thanks => Act::Thanks,
        }));
        if acts.0.is_empty() {
            acts.0.push(Act::Unclear { guesses: Vec::new() });
        }
        let note = self.note.as_ref().and_then(|note| quoted(note, message.text));
        acts.0.extend(note.filter(|note| is_fit_to_keep(note, message)).map(Act::Notes));
        acts.0.extend(self.feeling.map(Act::Feels));
        acts.0.extend(self.evidence().map(Act::ShowsStage));
        acts.0.extend(news::of_stage_and_process(message).into_iter().filter(|act| matches!(act, Act::Uses { .. })));
        acts
    }

    /// Their own words make a better note or subject than a quick reply, and what cannot be undone needs a real one.
    fn pick(&self, message: &Message<'_>, memory: &Memory) -> Option<Act> {
        let (_, act) =
            taps::shown(message, memory).into_iter().find(|(words, _)| Some(*words) == self.quick_reply.as_ref())?;
        match &act {
            Act::Picks(Offered { pick: Pick::Note | Pick::Subject { .. }, .. }) => None,
            Act::Answers(answer) if answer.needs_plain_answer() => None,
            _ => Some(act),
        }
    }

    /// A plain answer can be consent, so the classifier must find it too.
    fn verdict(&self, message: &Message<'_>) -> Option<Act> {
        match verdict(message) {
            own @ Some(Act::Replies { verdict, .. }) if Some(verdict) == self.answer => own,
            own if message.is_in_care => own,
            _ => self.answer.map(|verdict| Act::Replies { verdict, is_plain: false }),
        }
    }

    fn own_parts(&self, message: &Message<'_>) -> Plan {
        let mut parts = Plan::default();
        for slot in PARTS {
            let Some((part, given)) = parts.words_mut(slot).zip(self.plan.as_ref().and_then(|plan| plan.words(slot)))
            else {
                continue;
            };
            *part = quoted(given, message.text).or_else(|| quoted(given, message.lead_up));
        }
        parts
    }

    fn evidence(&self) -> Option<Evidence> {
        let named = self.stage.as_deref()?;
        let shown = |label| if label == named { SHOWN } else { 0.0 };
        let stages = Stage::ALL.map(|stage| shown(stage.label()));
        Some(Evidence { stages, relapse: shown("relapse"), writer: stages }).filter(Evidence::counts)
    }
}

impl Asked {
    fn act(&self, message: &Message<'_>, script: &Script) -> Act {
        let query: String = self.query.trim().chars().take(MOST_CHARACTERS_OF_QUERY).collect();
        let (is_bare, about) = (query.is_empty(), about(self.subject.as_deref(), Some(Kind::Obstacle), script));
        // The query is only ever searched for. What is stored must be the seeker's own words.
        let (words, context_about) = (on_one_line(message.text), about.clone());
        let context = if is_bare { words.clone() } else { query };
        Act::Asks(Asking { request: self.kind, words, about, context, context_about, is_bare })
    }
}

impl Told {
    fn act(&self, message: &Message<'_>, script: &Script) -> Option<Act> {
        let words = quoted(&self.words, message.text).unwrap_or_else(|| on_one_line(message.text));
        let sentence = message.sentences.iter().find(|sentence| sentence.text.contains(&words));
        let about = about(self.subject.as_deref(), news::kind_of(self.kind), script);
        Some(news::disclosure(self.kind, words, about, sentence.or(message.sentences.first())?, message))
    }
}

fn about(id: Option<&str>, kind: Option<Kind>, script: &Script) -> Vec<Guess> {
    let subject = id.and_then(|id| script.subject(id)).filter(|subject| Some(subject.kind) == kind);
    subject.map(|subject| Guess::certain(&subject.id)).into_iter().collect()
}

/// The words as the seeker typed them, if they did.
fn quoted(words: &str, typed: &str) -> Option<String> {
    let [words, typed] = [words, typed].map(|text| plan::tidy(text).replace('’', "'"));
    let at = typed.to_ascii_lowercase().find(&words.to_ascii_lowercase()).filter(|_| !words.is_empty())?;
    Some(typed[at..at + words.len()].to_owned())
}
