//! What a message does, in terms that the policy can act on without reading it.

use serde::Deserialize;
use strum::{EnumIter, IntoStaticStr};

use super::memory::Offered;
use super::script::Expected;
use crate::plan::Plan;
use crate::seeker::Evidence;

/// A message may do several of these.
#[derive(Clone, Debug)]
pub enum Act {
    /// A quick reply from the script.
    Answers(Expected),
    /// A quick reply that the coach made for this seeker.
    Picks(Offered),
    /// `is_plain` if it is short and unmistakable, as consent must be.
    Replies {
        verdict: Verdict,
        is_plain: bool,
    },
    Asks(Asking),
    Discloses(Disclosure),
    Plans(Plan),
    /// The plan as the seeker has edited it in their panel.
    Rewrites(Plan),
    /// Words that were meant for a plan or a story, and cannot be used.
    Misses(Flaw),
    Feels(Tone),
    ShowsStage(Evidence),
    Uses {
        process: String,
    },
    Lacks {
        need: String,
    },
    /// Something short of a concern that the coach must not seem to approve of.
    Risks {
        line: String,
    },
    IsGettingHelp,
    Greets,
    Thanks,
    /// Their own words, where these are fit to keep as a note or to pass on as a story.
    Writes(String),
    /// The words that answer an exercise's question, whatever else the message does.
    Notes(String),
    /// It says something, and the coach cannot tell what.
    Unclear {
        guesses: Vec<Guess>,
    },
}

/// The labels of `coach_reply`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Yes,
    No,
    Unsure,
    Done,
    Partly,
    Missed,
    NotYet,
}

/// The labels of `coach_request`, and `Unreadable`. Of several in one message, the earliest here is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Request {
    Unreadable,
    DropPlan,
    ChangePlan,
    MakePlan,
    ShowPlan,
    Story,
    Exercise,
    Question,
    Advice,
    Summary,
    OwnStory,
    Privacy,
    Abilities,
    Reassurance,
    Identity,
    TriedIt,
    Correction,
    Repeats,
    Puzzled,
    NoPlan,
    NoStories,
    NoTips,
    Vent,
    StopAsking,
    NewSubject,
    Abuse,
    OffTopic,
    SmallTalk,
    Leaving,
    Back,
}

#[derive(Clone, Debug)]
pub struct Asking {
    pub request: Request,
    pub words: String,
    pub about: Vec<Guess>,
    /// For a request that leans on what they said around it: that too, or a language model's restatement.
    pub context: String,
    pub context_about: Vec<Guess>,
    /// It is too short to describe a situation.
    pub is_bare: bool,
}

/// The labels of `coach_news`, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum News {
    Setback,
    Hardship,
    Obstacle,
    Idea,
    Progress,
    Reason,
    Effort,
    Content,
    Goal,
    Supporter,
    PastSuccess,
    Denial,
    Enjoys,
    SomeoneElse,
}

impl News {
    pub fn hinders(self) -> bool {
        self <= Self::Obstacle
    }
}

#[derive(Clone, Debug)]
pub struct Disclosure {
    pub news: News,
    pub words: String,
    /// The likeliest first.
    pub about: Vec<Guess>,
    pub topic: String,
    /// Whether the words may be said back.
    pub is_quotable: bool,
}

/// A label of `coach_subject`.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub subject: String,
    pub likelihood: f32,
}

/// How likely a subject must be before the coach says it back.
const SURE: f32 = 0.6;

impl Guess {
    pub fn certain(subject: &str) -> Self {
        Self { subject: subject.to_owned(), likelihood: 1.0 }
    }

    /// The first of the guesses, if it is likely and no other rivals it.
    pub fn sure(guesses: &[Self]) -> Option<&str> {
        let has_rival = guesses.get(1).is_some_and(|second| second.likelihood >= SURE);
        guesses.first().filter(|first| first.likelihood >= SURE && !has_rival).map(|first| first.subject.as_str())
    }
}

/// The labels of `coach_tone`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, EnumIter, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Sorrow,
    Shame,
    Fear,
    Resentment,
    Glad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Unsafe,
    ForbiddenWords,
    TooLong,
    StoryLength,
    StoryUnfit,
}

#[derive(Clone, Debug, Default)]
pub struct Acts(pub Vec<Act>);

impl Acts {
    pub fn find<'a, T>(&'a self, pick: impl FnMut(&'a Act) -> Option<T>) -> Option<T> {
        self.0.iter().find_map(pick)
    }

    pub fn has(&self, is: impl FnMut(&Act) -> bool) -> bool {
        self.0.iter().any(is)
    }

    pub fn askings(&self) -> impl Iterator<Item = &Asking> {
        self.0.iter().filter_map(|act| if let Act::Asks(asking) = act { Some(asking) } else { None })
    }

    pub fn asks(&self, request: Request) -> bool {
        self.askings().any(|asking| asking.request == request)
    }

    /// The one that comes first in [`Request`].
    pub fn main_request(&self) -> Option<&Asking> {
        self.askings().min_by_key(|asking| asking.request)
    }

    pub fn disclosures(&self) -> impl Iterator<Item = &Disclosure> {
        self.0.iter().filter_map(|act| if let Act::Discloses(disclosure) = act { Some(disclosure) } else { None })
    }

    pub fn tells(&self, news: News) -> bool {
        self.disclosures().any(|disclosure| disclosure.news == news)
    }

    pub fn trouble(&self) -> Option<&Disclosure> {
        self.disclosures().find(|disclosure| disclosure.news.hinders())
    }

    pub fn other_news(&self) -> Option<&Disclosure> {
        self.disclosures().filter(|disclosure| !disclosure.news.hinders()).min_by_key(|disclosure| disclosure.news)
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.find(|act| if let Act::Replies { verdict, .. } = act { Some(*verdict) } else { None })
    }

    pub fn parts(&self) -> Option<&Plan> {
        self.find(|act| if let Act::Plans(parts) = act { Some(parts) } else { None })
    }

    pub fn flaw(&self) -> Option<Flaw> {
        self.find(|act| if let Act::Misses(flaw) = act { Some(*flaw) } else { None })
    }

    pub fn tone(&self) -> Option<Tone> {
        self.find(|act| if let Act::Feels(tone) = act { Some(*tone) } else { None })
    }

    pub fn own_words(&self) -> Option<&str> {
        self.find(|act| if let Act::Writes(words) = act { Some(words.as_str()) } else { None })
    }

    pub fn cautions(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|act| if let Act::Risks { line } = act { Some(line.as_str()) } else { None })
    }

    pub fn is_tap(&self) -> bool {
        self.has(|act| matches!(act, Act::Answers(_) | Act::Picks(_)))
    }
}
