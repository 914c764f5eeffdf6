//! One turn, from a stored message to the events that answer it. This is all computation and no waiting.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::Result;
use jiff::Timestamp;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;

use super::ReplyCheck;
use super::hearing::Turn;
use super::reader::{Context, Reader};
use crate::chat::SEEKER;
use crate::coach::{
    Answer, Coach, Decision, FindableStory, Found, Library, Reply, Search, Situation, Tip, Understood, WrittenLibrary,
};
use crate::encoder::ready_made::ReadyMade;
use crate::log::{ChatState, Event, Unanswered};
use crate::nlu::Labeller;
use crate::safety::{Findings, Helplines};
use crate::search::{AdviceIndex, Query, StoryIndex};
use crate::seeker::{Hearing, Seeker};
use crate::story::{Encoded, Origin, Story, Untagged};
use crate::study::StoryChoice;

pub struct Engine {
    pub reader: Reader,
    pub coach: Coach,
    /// Loaded only for a language model, whose replies are all stopped without it.
    pub reply_check: Option<ReplyCheck>,
    advice: AdviceIndex,
    illustrations: Vec<FindableStory>,
    stories: RwLock<Arc<StoryIndex>>,
    helplines: Helplines,
}

impl Engine {
    pub fn new(
        encoder_folder: Option<&Path>,
        custom: Labeller,
        helplines: Helplines,
        shows_illustrations: bool,
    ) -> Result<Self> {
        let written = WrittenLibrary::built_in()?;
        let (coach, reader) = rayon::join(|| Coach::built_in(&written), || Reader::new(encoder_folder, custom));
        let (WrittenLibrary { mut stories, tips, answers }, reader) = (written, reader?);
        let ready_made = ReadyMade::built_in();
        let meanings = |texts: &[&str]| ready_made.meanings(&reader.plain, texts);
        stories.retain(|_| shows_illustrations);
        Ok(Self {
            advice: AdviceIndex::build(tips, answers, meanings)?,
            stories: RwLock::new(Arc::new(StoryIndex::build(Vec::new(), &stories, meanings)?)),
            illustrations: stories,
            reader,
            coach: coach?,
            reply_check: None,
            helplines,
        })
    }

    /// Shows these stories from now on, beside the illustrations.
    pub fn show_stories(&self, stored: Vec<Encoded>) -> Result<()> {
        let meanings = |texts: &[&str]| ReadyMade::built_in().meanings(&self.reader.plain, texts);
        let index = StoryIndex::build(stored, &self.illustrations, meanings)?;
        *self.stories.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(index);
        Ok(())
    }

    pub fn stories(&self) -> Arc<StoryIndex> {
        Arc::clone(&self.stories.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn greeting(&self, now: Timestamp) -> Event {
        let state = ChatState::default();
        replied(
            None,
            self.within(&state, &state.seeker, state.locale.as_deref(), now, 0, |situation| {
                self.coach.greet(situation)
            }),
        )
    }

    /// A check-in, if one is due to someone who has just opened their chat again.
    pub fn welcome_back(&self, state: &ChatState, now: Timestamp, seed: u64) -> Option<Event> {
        let said = self.within(state, &state.seeker, state.locale.as_deref(), now, seed, |situation| {
            self.coach.welcome_back(situation)
        });
        said.filter(|_| state.unanswered.is_empty()).map(|said| replied(None, said))
    }

    /// What opens a later visit in a study.
    pub fn follow_up(&self, state: &ChatState, now: Timestamp) -> Event {
        let opening = self
            .within(state, &state.seeker, state.locale.as_deref(), now, 0, |situation| self.coach.follow_up(situation));
        replied(None, opening)
    }

    /// The reply comes last.
    pub fn answer(&self, state: &ChatState, message: &Unanswered, now: Timestamp, seed: u64) -> Vec<Event> {
        if state.is_between_workers() {
            return self.label_between_workers(state, message);
        }
        let reading = self.read(state, message);
        let findings = reading.findings.clone();
        catch_unwind(AssertUnwindSafe(|| self.respond(state, &self.turn(state, message, reading), None, now, seed)))
            .unwrap_or_else(|_| self.after_failure(state, message, findings, now))
    }

    /// With the written reply.
    pub(super) fn respond(
        &self,
        state: &ChatState,
        turn: &Turn,
        by_model: Option<&Understood>,
        now: Timestamp,
        seed: u64,
    ) -> Vec<Event> {
        let (heard, seeker) = self.hear(state, turn, by_model);
        let reply = self.within(state, &seeker, state.locale.as_deref(), now, seed, |situation| {
            self.coach.reply(&heard, situation)
        });
        let mut events = self.record(state, turn, heard.hearing, &seeker);
        events.push(replied(Some(turn.message.seq), reply));
        events
    }

    /// The events that come before the reply.
    pub(super) fn record(&self, state: &ChatState, turn: &Turn, hearing: Hearing, seeker: &Seeker) -> Vec<Event> {
        let offered = (hearing.confirms_own_story && seeker.concerns.allow_coaching()).then(|| self.offer(seeker));
        let heard =
            state.heard(&turn.message, turn.reading.annotations.clone(), Some(turn.reading.names.clone()), hearing);
        heard.into_iter().chain(offered.flatten()).collect()
    }

    fn offer(&self, seeker: &Seeker) -> Option<Event> {
        let text = seeker.own_story.clone()?;
        let reading = self.reader.read(SEEKER, &text, &Context::default());
        let untagged = Untagged { text, stage: seeker.belief.stage(), ..Untagged::default() };
        let mut story = self.reader.tag(untagged, &reading, Origin::Seeker);
        // Other chats keep the id after an erasure, so it must not be a hash of the words.
        story.story.id = format!("seeker-{}", hex::encode(rand::random::<[u8; 6]>()));
        Some(Event::Offered { story: Box::new(story) })
    }

    /// For a message on which [`Self::answer`] failed. Left unanswered, it would block its chat for good.
    pub fn apology(&self, state: &ChatState, message: &Unanswered, now: Timestamp) -> Vec<Event> {
        let background = state.background(message.role);
        let by_rule =
            catch_unwind(AssertUnwindSafe(|| self.reader.guard.read("", &message.text, &BTreeMap::new(), background)));
        self.after_failure(state, message, by_rule.unwrap_or(Findings { background, ..Findings::default() }), now)
    }

    /// What the guard found is kept and acted on, whatever else went wrong.
    fn after_failure(&self, state: &ChatState, message: &Unanswered, found: Findings, now: Timestamp) -> Vec<Event> {
        let Findings { signs, overdose, background, .. } = found;
        let hearing =
            Hearing { findings: Findings { signs, overdose, background, ..Findings::default() }, ..Hearing::default() };
        let mut seeker = state.seeker.clone();
        seeker.hear(&hearing, message.at);
        let heard = state.heard(message, Vec::new(), None, hearing);
        if state.is_between_workers() {
            return heard;
        }
        let reply =
            self.within(state, &seeker, state.locale.as_deref(), now, 0, |situation| self.coach.apologise(situation));
        heard.into_iter().chain([replied(Some(message.seq), reply)]).collect()
    }

    pub(super) fn within<T>(
        &self,
        state: &ChatState,
        seeker: &Seeker,
        locale: Option<&str>,
        now: Timestamp,
        seed: u64,
        say: impl FnOnce(Situation<'_>) -> T,
    ) -> T {
        let referral = self.helplines.for_locale(locale);
        let library = TurnLibrary {
            engine: self,
            stories: self.stories(),
            choice: state.cast.as_ref().map(|cast| cast.stories).unwrap_or_default(),
            seed,
            meanings: RefCell::default(),
        };
        say(Situation {
            seeker,
            memory: &state.memory,
            library: &library,
            referral: &referral,
            now,
            seed,
            is_role_play: state.cast.is_some(),
            llm_provider: state.llm_provider.as_deref(),
        })
    }
}

pub(super) fn replied(reply_to: Option<u64>, (reply, decision): (Reply, Decision)) -> Event {
    Event::Replied { reply_to, reply: Box::new(reply), decision }
}

/// The library as it stands for one turn.
struct TurnLibrary<'a> {
    engine: &'a Engine,
    stories: Arc<StoryIndex>,
    choice: StoryChoice,
    seed: u64,
    /// A turn may search several times with the same words.
    meanings: RefCell<HashMap<String, Vec<f32>>>,
}

impl TurnLibrary<'_> {
    fn search<T>(&self, Search { words, about }: Search<'_>, find: impl FnOnce(Query<'_>) -> T) -> T {
        let encode = || if words.is_empty() { Vec::new() } else { self.engine.reader.plain.gist(words) };
        let meaning = self.meanings.borrow_mut().entry(words.to_owned()).or_insert_with(encode).clone();
        find(Query { words, meaning: &meaning, about })
    }
}

impl Library for TurnLibrary<'_> {
    fn stories(&self, search: Search<'_>, allows: &dyn Fn(&Story) -> bool) -> Vec<Found<'_, FindableStory>> {
        match self.choice {
            StoryChoice::Matched => self.search(search, |query| self.stories.search(query, allows)),
            StoryChoice::Random => {
                let unseen = self.stories.all().iter().filter(|findable| allows(&findable.story));
                let drawn = unseen.choose(&mut Xoshiro256PlusPlus::seed_from_u64(self.seed));
                drawn.map(|entry| Found { entry, likelihood: 1.0, fits: true }).into_iter().collect()
            }
            StoryChoice::None => Vec::new(),
        }
    }

    fn story(&self, id: &str) -> Option<&FindableStory> {
        self.stories.get(id)
    }

    fn tips(&self, words: &str) -> Vec<&Tip> {
        self.search(Search { words, about: &[] }, |query| self.engine.advice.tips(query))
    }

    fn answers(&self, question: Search<'_>) -> Vec<Found<'_, Answer>> {
        self.search(question, |query| self.engine.advice.answers(query))
    }

    fn answer(&self, id: &str) -> Option<&Answer> {
        self.engine.advice.answer(id)
    }
}
