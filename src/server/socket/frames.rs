//! The socket's frames. `docs/protocol.md` describes them.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::chat::Role;
use crate::live::{LiveError, Progress};
use crate::pairing::Refused;
use crate::research::studies::crowd::{Explanation, Task};
use crate::safety::Helpline;
use crate::server::limits::TooFast;
use crate::store::StoreError;
use crate::study::{Answers, Outcome};
use crate::views::MessageView;

pub const MOST_CHARACTERS: usize = 4000;
const MOST_ID_CHARACTERS: usize = 128;

#[derive(Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub enum ClientFrame {
    Hello(Box<Hello>),
    Say(Say),
    Share {
        research: bool,
    },
    Llm {
        agree: bool,
        llm_provider: Option<String>,
    },
    Rate {
        story: String,
        helpful: bool,
    },
    Link {
        /// Either way, an older link stops working.
        open: bool,
    },
    Progress {
        /// It serves only if the server does not know the time zone of `hello`.
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<_>", optional))]
        utc_offset_minutes: i16,
    },
    Consent {
        agree: bool,
        #[serde(default)]
        #[cfg_attr(test, ts(type = "Answers", optional))]
        answers: Answers,
        #[serde(default)]
        #[cfg_attr(test, ts(as = "Option<_>", optional))]
        llm: bool,
        llm_provider: Option<String>,
    },
    Typing {},
    Finish {},
    Report {
        reason: Option<String>,
    },
    Survey {
        #[cfg_attr(test, ts(type = "Answers"))]
        answers: Answers,
    },
    Next {},
    Answer {
        task: u64,
        choices: Vec<usize>,
    },
    Erase {},
    Ping {},
    #[serde(other)]
    #[cfg_attr(test, ts(skip))]
    Unknown,
}

#[derive(Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Hello {
    pub token: Option<String>,
    pub after: Option<u64>,
    pub research: Option<bool>,
    pub llm: Option<bool>,
    pub llm_provider: Option<String>,
    pub locale: Option<String>,
    pub time_zone: Option<String>,
    pub study: Option<String>,
    pub participant: Option<String>,
    pub platform_study: Option<String>,
    pub platform_session: Option<String>,
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub platform_parameters: BTreeMap<String, String>,
    pub visit: Option<String>,
    /// On a later visit, the token of the first.
    pub first_token: Option<String>,
}

impl Hello {
    pub fn locale_by_time_zone(&self) -> Option<String> {
        crate::safety::locale_of_time_zone(self.time_zone.as_deref()?)
    }
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Say {
    pub id: String,
    pub text: String,
    /// In a study: refuse the message if it holds personal details.
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub warn: bool,
    #[serde(default)]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub pasted: bool,
    /// The `seq` of a reply that did not fit.
    pub misfit: Option<u64>,
}

impl ClientFrame {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let json: Value = serde_json::from_str(text)
            .map_err(|error| Refusal::new(Code::BadFrame, format!("The frame is not valid JSON: {error}.")))?;
        let id = json.get("id").and_then(Value::as_str).filter(|id| id.chars().count() <= MOST_ID_CHARACTERS);
        let refuse = |code, message: String| Err(Refusal::new(code, message).about(id));
        if !json.is_object() {
            return refuse(Code::BadFrame, "A frame must be a JSON object with a \"type\".".to_owned());
        }
        match Self::deserialize(&json) {
            Err(error) => refuse(Code::BadFrame, format!("The frame is malformed: {error}.")),
            Ok(Self::Unknown) => {
                refuse(Code::UnknownFrame, "The frame's type is not one that this server knows.".to_owned())
            }
            Ok(Self::Say(_)) if id.is_none_or(str::is_empty) => {
                refuse(Code::BadFrame, format!("A message's id must have 1 to {MOST_ID_CHARACTERS} characters."))
            }
            Ok(Self::Say(Say { text, .. })) if text.trim().is_empty() => {
                refuse(Code::EmptyText, "The message is empty.".to_owned())
            }
            Ok(Self::Say(Say { text, .. })) if text.chars().count() > MOST_CHARACTERS => {
                Err(Refusal::too_long().about(id))
            }
            Ok(frame) => Ok(frame),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub enum ServerFrame {
    Welcome {
        token: String,
        chat: String,
        research: bool,
        last: u64,
        /// A link to this chat is open.
        has_link: bool,
        /// This socket joined with that link.
        by_link: bool,
        /// The chat's words go to the language model.
        llm: bool,
        /// Who receives them if they do. A server with no model names nobody.
        #[serde(skip_serializing_if = "Option::is_none")]
        llm_provider: Option<String>,
    },
    Ack {
        id: String,
        seq: u64,
    },
    Message(Box<Message>),
    Shared {
        research: bool,
    },
    Llm {
        agreed: bool,
    },
    Rated {
        story: String,
        helpful: bool,
    },
    Misfit {
        /// The `seq` of a coach's message that did not fit.
        reply: u64,
    },
    Linked {
        /// With none, the link has been revoked.
        #[serde(skip_serializing_if = "Option::is_none")]
        token: Option<String>,
    },
    Progress(Box<Progress>),
    #[serde(rename = "welcome")]
    WorkerWelcome {
        token: String,
        stage: WorkerStage,
        last: u64,
    },
    Waiting {
        seconds_left: u64,
    },
    Working {},
    Paired {
        chat: String,
        /// When this visit's part of the chat began.
        #[cfg_attr(test, ts(type = "string"))]
        since: Timestamp,
        role: Role,
        partner: Partner,
        card: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        persona: Option<String>,
    },
    Typing {},
    Partner {
        present: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        seconds_left: Option<u64>,
    },
    Ended {
        outcome: Outcome,
        code: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        return_to: Option<String>,
        /// The `after` survey is still to be answered.
        survey: bool,
        may_start_again: bool,
    },
    Task {
        /// With none, the worker has finished.
        #[cfg_attr(test, ts(optional = false))]
        task: Option<Task>,
    },
    Answered {
        #[serde(skip_serializing_if = "Option::is_none")]
        explanation: Option<Explanation>,
    },
    /// To a worker whose survey answers or report showed a crisis.
    Notice {
        text: String,
        helplines: Vec<Helpline>,
    },
    Surveyed {},
    Reported {},
    Erased {},
    Pong {},
    Error(Refusal),
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Message {
    /// Rises within a chat, with gaps.
    pub seq: u64,
    pub role: Sender,
    #[cfg_attr(test, ts(type = "string"))]
    pub at: Timestamp,
    /// The `seq` that the coach is answering. Absent when it speaks first: the greeting, or a check-in after a long gap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<u64>,
    #[serde(flatten)]
    pub view: MessageView,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Sender {
    Seeker,
    Helper,
    Coach,
    System,
}

impl From<Role> for Sender {
    fn from(role: Role) -> Self {
        match role {
            Role::Seeker => Self::Seeker,
            Role::Helper => Self::Helper,
        }
    }
}

/// How far a worker has come in a study.
#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum WorkerStage {
    Consent,
    Waiting,
    Chatting,
    Working,
    Ended,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Partner {
    Worker,
    Coach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "RefusalCode"))]
pub enum Code {
    BadFrame,
    UnknownFrame,
    HelloFirst,
    UnknownToken,
    UnknownStory,
    UnknownStudy,
    UnknownProvider,
    BadParticipant,
    StudyFull,
    AlreadyTakingPart,
    AlreadyTookPart,
    NotInvited,
    NotDue,
    OutOfTurn,
    PersonalDetails,
    ChatOver,
    EmptyText,
    TooLong,
    RateLimited,
    Busy,
    StorageFull,
    StorageFailed,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Refusal {
    pub code: Code,
    /// Fit to show.
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_after_ms: Option<u64>,
}

impl Refusal {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), id: None, retry_after_ms: None }
    }

    pub fn too_long() -> Self {
        Self::new(Code::TooLong, "A message can have at most 4,000 characters. Please send it in parts.")
    }

    pub fn unknown_provider() -> Self {
        Self::new(Code::UnknownProvider, "This server does not use that language model now. Please reload the page.")
    }

    pub fn about(self, id: Option<&str>) -> Self {
        Self { id: id.map(str::to_owned), ..self }
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after_ms: Some(wait.as_millis() as u64 + 1), ..self }
    }
}

impl From<TooFast> for Refusal {
    fn from(TooFast { wait }: TooFast) -> Self {
        Self::new(Code::RateLimited, "That was too fast, and it was not saved. Please wait a moment.").retry_after(wait)
    }
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        let refusal = match error {
            StoreError::NoSuchChat => {
                return Self::new(Code::UnknownToken, "This chat does not exist. It may have been deleted.");
            }
            StoreError::Full => Self::new(
                Code::StorageFull,
                "The server's disk is full, so that was not saved. Please try again later.",
            ),
            _ => Self::new(
                Code::StorageFailed,
                "The server could not reach its storage, so that was not saved. Please try again later.",
            ),
        };
        tracing::error!("storage failed: {error}");
        refusal.retry_after(Duration::from_secs(5))
    }
}

impl From<LiveError> for Refusal {
    fn from(error: LiveError) -> Self {
        match error {
            LiveError::Busy => Self::new(Code::Busy, "The server is busy. Please try again in a moment.")
                .retry_after(Duration::from_secs(1)),
            LiveError::UnknownStory => Self::new(Code::UnknownStory, "This chat was not shown that story."),
            LiveError::Refused(refused) => {
                let code = match refused {
                    Refused::Full => Code::StudyFull,
                    Refused::TakingPart => Code::AlreadyTakingPart,
                    Refused::TookPart => Code::AlreadyTookPart,
                    Refused::NotInvited => Code::NotInvited,
                    Refused::NotDue(_) => Code::NotDue,
                    Refused::OutOfTurn => Code::OutOfTurn,
                };
                Self::new(code, refused.to_string())
            }
            LiveError::Store(error) => error.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_message_is_taken_whole_or_refused_by_its_id(letter in any::<char>(), length in prop_oneof![0..3usize, 3999..4002usize]) {
            let text = letter.to_string().repeat(length);
            match ClientFrame::parse(&json!({"type": "say", "id": "a", "text": text, "extra": [1]}).to_string()) {
                Ok(frame) => prop_assert_eq!((frame, length <= MOST_CHARACTERS), (ClientFrame::Say(Say { id: "a".into(), text, ..Say::default() }), true)),
                Err(refusal) => prop_assert!(refusal.id.as_deref() == Some("a") && (length > MOST_CHARACTERS || text.trim().is_empty())),
            }
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert_eq!(ClientFrame::parse(&"[".repeat(100_000)).unwrap_err().code, Code::BadFrame);
    }
}
