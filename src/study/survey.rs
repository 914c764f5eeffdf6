//! A survey's questions, and checking the answers to them. Every question may be skipped.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::values::{Distinct, Name, Named, Words};

const MOST_CHARACTERS: usize = 2000;
const MOST_POINTS: i64 = 11;

pub type Answers = BTreeMap<String, Value>;

/// With neither `choices` nor `scale`, the answer is free text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Fields")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SurveyQuestion"))]
pub struct Question(#[cfg_attr(test, ts(inline))] Fields);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct Fields {
    id: Name,
    ask: Words,
    #[serde(skip_serializing_if = "Option::is_none")]
    choices: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    scale: Option<[i32; 2]>,
    /// What the scale's lowest and highest points mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    ends: Option<[Words; 2]>,
}

impl TryFrom<Fields> for Question {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let fault = match (&fields.choices, fields.scale) {
            (Some(_), Some(_)) => "has both choices and a scale",
            (Some(choices), _) if choices.len() < 2 => "needs at least two choices",
            (_, Some([low, high])) if !(1..MOST_POINTS).contains(&(i64::from(high) - i64::from(low))) => {
                "needs a scale from low to high, of at most 11 points"
            }
            (_, None) if fields.ends.is_some() => "has ends but no scale",
            _ => return Ok(Self(fields)),
        };
        Err(format!("question \"{}\" {fault}", *fields.id))
    }
}

impl Named for Question {
    fn name(&self) -> &str {
        &self.0.id
    }
}

/// Words of a worker's own, with the question that they answer.
pub struct TypedAnswer {
    pub question: String,
    pub text: String,
}

pub fn typed_answers(questions: &Distinct<Question>, answers: &Answers) -> Vec<TypedAnswer> {
    let typed = answers.iter().filter_map(|(id, answer)| {
        let Question(question) = questions.get(id).filter(|Question(question)| question.choices.is_none())?;
        let text = answer.as_str().filter(|text| !text.trim().is_empty())?;
        Some(TypedAnswer { question: question.ask.to_string(), text: text.to_owned() })
    });
    typed.collect()
}

pub fn check_answers(questions: &Distinct<Question>, answers: &Answers) -> Result<(), String> {
    for (id, answer) in answers {
        let Some(Question(question)) = questions.get(id) else {
            return Err("An answer is to a question that this survey does not have.".to_owned());
        };
        let fits = match (&question.choices, question.scale) {
            (Some(choices), _) => choices.iter().any(|choice| answer == choice),
            (_, Some([low, high])) => answer.as_i64().is_some_and(|point| (low.into()..=high.into()).contains(&point)),
            _ => answer.as_str().is_some_and(|text| text.chars().count() <= MOST_CHARACTERS),
        };
        if !fits {
            return Err(format!(
                "The answer to \"{id}\" is not one of its choices, is off its scale, or is over 2,000 characters."
            ));
        }
    }
    Ok(())
}
