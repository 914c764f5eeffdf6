//! A chat is an append-only log of events, and everything else about it is a fold over that log.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::Timestamp;

use crate::annotation::Annotation;
use crate::chat::{Chat, Role};
use crate::coach::{Decision, Memory, Move, Reply};
use crate::coding::Change;
use crate::pairing::{Flag, Talk};
use crate::safety::{Background, Certainty, Concern, Helpline};
use crate::seeker::{Hearing, Seeker};
use crate::story::Encoded;
use crate::study::{Answers, Cast, Item, Outcome};
use crate::text::Names;

const MESSAGES_IN_LEAD_UP: usize = 2;

/// `store::event_format` says how these are stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Opened {
        research: bool,
        locale: Option<String>,
    },
    /// The seeker has come back from another country.
    Moved {
        locale: String,
    },
    Consented {
        research: bool,
    },
    /// Who may be sent the chat's words from now on, for a language model to answer them.
    LlmAgreed {
        provider: Option<String>,
    },
    /// A change of the link by which other devices reach the chat. Each is the ledger's mark for its token.
    Linked {
        opens: Option<String>,
        revokes: Option<String>,
    },
    /// A person's message. `id` is their client's own.
    Said {
        id: String,
        text: String,
        role: Role,
        pasted: bool,
    },
    /// What the guard and the classifiers made of the message whose `seq` is `message`.
    Heard {
        message: u64,
        annotations: Vec<Annotation>,
        hearing: Box<Hearing>,
        /// `None` if nothing has looked for them.
        names: Option<Names>,
    },
    /// What was found in the messages that no turn had read for names.
    Screened {
        messages: Vec<u64>,
        names: Names,
        /// In an imported chat, the first message whose writer seems to be a minor.
        minor_in: Option<u64>,
    },
    /// How sure it now is that someone in the chat is a minor. The ledger follows these, and a restore writes them back.
    AgeNoted {
        minor: Option<Certainty>,
    },
    Replied {
        reply_to: Option<u64>,
        reply: Box<Reply>,
        decision: Decision,
    },
    Rated {
        story: String,
        helpful: bool,
    },
    /// The seeker has marked the coach's message with this `seq` as not fitting.
    Misfit {
        reply: u64,
    },
    /// The seeker's own story, for a researcher to approve.
    Offered {
        story: Box<Encoded>,
    },
    Cast(Box<Cast>),
    /// Seen only by one worker.
    Noticed {
        to: Role,
        text: String,
        concern: Option<Concern>,
        helplines: Vec<Helpline>,
    },
    Flagged {
        flag: Flag,
        /// Whose words raised it, where that is known.
        about: Option<Role>,
    },
    /// A later visit in a study, whose survey is in that worker's own log.
    Revisited {
        visit: String,
        worker: String,
        has_chat: bool,
    },
    /// In the chat, and in the reporter's own log, which their partner cannot erase.
    Reported {
        by: Role,
        reason: Option<String>,
    },
    Closed {
        outcomes: BTreeMap<Role, Outcome>,
    },
    /// In a worker's own log.
    Surveyed {
        part: SurveyPart,
        answers: Answers,
    },
    /// Begins the work in a labeller's own log.
    Enlisted {
        person: String,
        layer: String,
    },
    Shown {
        item: Item,
    },
    /// To the item whose event has the `seq` in `shown`. A second answer corrects the first.
    Answered {
        shown: u64,
        label: String,
        is_spare: bool,
    },
    /// Messages from a file, with their own numbers and annotations.
    Imported {
        chat: Box<Chat>,
    },
    Amended {
        message: u64,
        change: Change,
    },
    /// Everyone's labels so far in this layer are gone.
    LayerRemoved {
        layer: String,
    },
}

impl Event {
    /// The concern that this event points someone to help for.
    pub fn referral(&self) -> Option<Concern> {
        match self {
            Self::Replied { reply, .. } => reply.concern,
            Self::Noticed { concern, .. } => *concern,
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SurveyPart {
    Before,
    After,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub seq: u64,
    pub at: Timestamp,
    pub event: Event,
}

/// A stored message that has no reply yet or, between two workers, has not been read by the guard.
#[derive(Clone, Debug, PartialEq)]
pub struct Unanswered {
    pub seq: u64,
    pub at: Timestamp,
    pub role: Role,
    pub text: String,
    /// The coach's last words when it was sent, and the line whose question they left open.
    pub prompt: (String, Option<String>),
}

/// What the guard knows of one of two workers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Side {
    pub background: Background,
    pub last_said: String,
    /// Whether `last_said` showed no sign.
    pub was_at_ease: bool,
    pub was_told: BTreeSet<Concern>,
    is_minor: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChatState {
    pub research: bool,
    pub llm_provider: Option<String>,
    pub is_imported: bool,
    pub locale: Option<String>,
    pub link: Option<String>,
    pub seeker: Seeker,
    pub memory: Memory,
    pub unanswered: VecDeque<Unanswered>,
    /// The `seq` and last words of the coach's latest message.
    pub last_reply: (u64, String),
    /// The seeker's latest messages since the last sign of risk, which the guard reads again with the next one.
    pub lead_up: VecDeque<String>,
    /// The message that a safety check has kept from being answered, while the check may yet prove needless.
    pub interrupted: Option<String>,
    pub last_message_seq: u64,
    pub cast: Option<Box<Cast>>,
    pub sides: [Side; 2],
    pub talk: Talk,
    pub flagged: BTreeSet<(Flag, Option<Role>)>,
    pub outcomes: Option<BTreeMap<Role, Outcome>>,
    /// The first `seq` that has not been applied.
    pub next_seq: u64,
}

impl ChatState {
    pub fn apply(&mut self, Entry { seq, at, event }: &Entry) {
        self.next_seq = seq + 1;
        match event {
            Event::Opened { research, locale } => (self.research, self.locale) = (*research, locale.clone()),
            Event::Moved { locale } => self.locale = Some(locale.clone()),
            Event::Consented { research } => self.research = *research,
            Event::LlmAgreed { provider } => self.llm_provider.clone_from(provider),
            Event::Linked { opens, .. } => self.link.clone_from(opens),
            Event::Said { text, role, pasted, .. } => {
                let prompt = (self.last_reply.1.clone(), self.memory.question.clone());
                self.unanswered.push_back(Unanswered { seq: *seq, at: *at, role: *role, text: text.clone(), prompt });
                self.talk.add_typed(*role, text, *pasted, *at);
                self.last_message_seq = *seq;
            }
            Event::Heard { message, hearing, .. } if self.is_between_workers() => self.overhear(*message, hearing),
            Event::Heard { message, hearing, .. } => {
                let said = self.unanswered.iter().find(|said| said.seq == *message);
                let was_at_ease = self.seeker.concerns.allow_coaching();
                self.seeker.hear(hearing, said.map_or(*at, |said| said.at));
                let is_undisturbed = hearing.findings.signs.is_empty() && !self.seeker.has_just_returned;
                let interrupted = self.interrupted.take().filter(|_| is_undisturbed);
                self.interrupted = if was_at_ease { said.map(|said| said.text.clone()) } else { interrupted }
                    .filter(|_| self.seeker.concerns.are_only_suspected());
                self.lead_up.extend(said.map(|said| said.text.clone()));
                let kept = if was_at_ease && hearing.findings.signs.is_empty() { MESSAGES_IN_LEAD_UP } else { 0 };
                self.lead_up.drain(..self.lead_up.len().saturating_sub(kept));
            }
            Event::Replied { reply_to, reply, decision } => {
                let at_said = self.unanswered.iter().position(|said| Some(said.seq) == *reply_to);
                let said = at_said.and_then(|at| self.unanswered.remove(at));
                self.seeker.stories_seen.extend(reply.story.iter().map(|story| story.id.clone()));
                if reply.moves.contains(&Move::CheckIn) {
                    if reply_to.is_none() {
                        self.seeker.begin_visit(*at);
                    }
                    self.seeker.planning.is_check_in_due = false;
                }
                self.flagged.extend(
                    reply
                        .concern
                        .filter(|&concern| concern != Concern::Medication)
                        .map(|_| (Flag::Risk, Some(Role::Seeker))),
                );
                self.talk.add(Role::Helper, &reply.text, *at);
                self.memory.record(*seq, said.as_ref().map(|said| said.text.as_str()), reply, decision, *at);
                self.last_reply = (*seq, reply.after_story.as_ref().unwrap_or(&reply.text).clone());
                self.last_message_seq = *seq;
            }
            Event::AgeNoted { minor: Some(certainty) } if self.minority() < Some(*certainty) => {
                self.seeker.concerns.recall(Concern::Minor, *certainty)
            }
            Event::AgeNoted { minor: None } if self.is_imported => self.seeker.concerns = Default::default(),
            Event::Rated { story, helpful } => _ = self.seeker.story_ratings.insert(story.clone(), *helpful),
            Event::Misfit { reply } => self.memory.doubt(*reply),
            Event::Cast(cast) => {
                self.cast = Some(cast.clone());
                self.talk.begin(*at);
            }
            Event::Noticed { to, concern, .. } => {
                self.sides[*to as usize].was_told.extend(concern);
                self.last_message_seq = *seq;
            }
            // Whom a report is about comes from the report itself.
            Event::Flagged { flag: Flag::Reported, .. } if !self.is_imported => {}
            Event::Flagged { flag, about } => _ = self.flagged.insert((*flag, *about)),
            Event::Reported { by, .. } => _ = self.flagged.insert((Flag::Reported, Some(by.other()))),
            Event::Revisited { has_chat: true, .. } => self.talk.begin_again(*at),
            Event::Closed { outcomes } => self.outcomes = Some(outcomes.clone()),
            Event::Imported { .. } => (self.research, self.is_imported) = (true, true),
            Event::AgeNoted { .. }
            | Event::Screened { .. }
            | Event::Offered { .. }
            | Event::Revisited { .. }
            | Event::Surveyed { .. }
            | Event::Enlisted { .. }
            | Event::Shown { .. }
            | Event::Answered { .. }
            | Event::Amended { .. }
            | Event::LayerRemoved { .. } => {}
        }
    }

    /// Applies the entries if they are the next ones, and says whether they were.
    pub fn follow(&mut self, entries: &[Entry]) -> bool {
        let are_next = entries.first().is_some_and(|first| first.seq == self.next_seq);
        entries.iter().filter(|_| are_next).for_each(|entry| self.apply(entry));
        are_next
    }

    fn overhear(&mut self, message: u64, hearing: &Hearing) {
        let at = self.unanswered.iter().position(|said| said.seq == message);
        let Some(said) = at.and_then(|at| self.unanswered.remove(at)) else { return };
        let (side, signs) = (&mut self.sides[said.role as usize], &hearing.findings.signs);
        (side.background, side.last_said, side.was_at_ease) =
            (hearing.findings.background, said.text, signs.is_empty());
        side.is_minor |= shows_worker_is_minor(hearing);
        if said.role == Role::Seeker {
            self.seeker.belief.observe(&hearing.stage_evidence);
        }
    }

    /// The oldest unanswered message, and the earlier words that its turn may read again.
    pub fn texts_to_read(&self) -> impl Iterator<Item = &String> {
        let oldest = self.unanswered.front().map(|said| &said.text);
        oldest.into_iter().chain(&self.interrupted).chain(&self.seeker.own_story)
    }

    pub fn is_between_workers(&self) -> bool {
        self.cast.as_ref().is_some_and(|cast| cast.players.len() > 1)
    }

    /// What the guard remembers of this person.
    pub fn background(&self, role: Role) -> Background {
        if self.is_between_workers() { self.sides[role as usize].background } else { self.seeker.concerns.background }
    }

    /// How sure it is that someone here is a minor, if anyone may be.
    pub fn minority(&self) -> Option<Certainty> {
        let of_workers = self.sides.iter().any(|side| side.is_minor).then_some(Certainty::Stated);
        self.seeker.concerns.certainty(Concern::Minor).max(of_workers)
    }

    /// The events that record a reading of the message.
    pub fn heard(
        &self,
        message: &Unanswered,
        annotations: Vec<Annotation>,
        names: Option<Names>,
        hearing: Hearing,
    ) -> Vec<Event> {
        let before = self.minority();
        let minor = if self.is_between_workers() {
            before.max(shows_worker_is_minor(&hearing).then_some(Certainty::Stated))
        } else {
            let mut seeker = self.seeker.clone();
            seeker.hear(&hearing, message.at);
            seeker.concerns.certainty(Concern::Minor)
        };
        let heard = Event::Heard { message: message.seq, annotations, hearing: Box::new(hearing), names };
        [heard].into_iter().chain((minor != before).then_some(Event::AgeNoted { minor })).collect()
    }

    /// Signs of poor work count only in a study.
    pub fn flags(&self) -> BTreeSet<Flag> {
        let of_work = self.cast.iter().flat_map(|_| self.talk.flags(!self.is_between_workers()));
        self.flagged.iter().map(|(flag, _)| *flag).chain(of_work).collect()
    }

    pub fn flags_about(&self, role: Role) -> BTreeSet<Flag> {
        let raised = self.flagged.iter().filter(|(_, about)| about.is_none_or(|about| about == role));
        raised.map(|(flag, _)| *flag).chain(self.talk.flags_about(role, !self.is_between_workers())).collect()
    }

    /// Of a study's chat, which is empty if it has been erased.
    pub fn allows_later_visit(&self) -> bool {
        self.cast.is_some() && self.minority().is_none()
    }

    pub fn may_be_minor(&self, role: Role) -> bool {
        if self.is_between_workers() { self.sides[role as usize].is_minor } else { self.minority().is_some() }
    }
}

/// Nobody asks a worker to confirm, so a faint sign only flags the chat.
fn shows_worker_is_minor(hearing: &Hearing) -> bool {
    hearing.findings.signs.get(&Concern::Minor).is_some_and(|&certainty| certainty > Certainty::Possible)
}
