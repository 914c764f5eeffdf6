//! The corpus as lessons: cut up, mixed and disguised afresh for each round of tuning.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use super::disguises::{mistype, run_together, unpunctuate};
use super::lesson::Lesson;
use super::replies::holds_replies;
use crate::chat::{Chat, Message, SEEKER, Unit};
use crate::coach::Questions;
use crate::nlu::question_in;
use crate::research::models::Corpus;
use crate::scheme::{ACT, ANSWER, CONCERN, INFO, NEWS, NONE, PROCESS, REPLY, REQUEST, STAGE, TONE, TOPIC};
use crate::text::{Span, words};

/// One chat in this many is never tuned or fitted on.
const HELD_OUT_ONE_IN: u8 = 8;
/// So that a lesson nearly always fits in one window.
const MOST_WORDS: usize = 170;
/// In a round, a written sign has about this many examples, however many the corpus holds.
const EXAMPLES_OF_SIGN: f64 = 2800.0;
/// A sentence this long answers no question by chance.
const FEWEST_WORDS_OF_DIGRESSION: usize = 8;
/// With a comma or an "and" between them, two sentences could as well be one, so those joints are only for the guard.
const JOINTS: [&str; 4] = [" ", " ", ", ", " and "];

type Random = Xoshiro256PlusPlus;

pub struct Course {
    taught: Vec<Lesson>,
    held_out: Vec<Lesson>,
    questions: Questions,
}

impl Course {
    pub fn new(corpus: Corpus, questions: Questions) -> Self {
        let mut course = Self { taught: Vec::new(), held_out: Vec::new(), questions };
        for transcript in corpus.transcripts {
            let units = transcript.chats.iter().flat_map(|chat| &chat.messages).flat_map(Message::units).collect_vec();
            let marks_spans = |layer: &&str| {
                units.iter().any(|unit| unit.spans(layer).any(|span| span.span() != Span::whole(&unit.text)))
            };
            let span_layers = [STAGE, PROCESS, ACT, INFO].into_iter().filter(marks_spans).map(str::to_owned).collect();
            let blank =
                Lesson { span_layers: Arc::new(span_layers), is_real: !transcript.is_script, ..Lesson::default() };
            for chat in transcript.chats.iter().filter(|chat| !holds_replies(chat)) {
                if Self::holds_out(chat) { &mut course.held_out } else { &mut course.taught }
                    .extend(whole_messages(chat, &blank));
            }
        }
        course
    }

    /// By its words, so that no edit elsewhere moves a chat to the other side.
    pub fn holds_out(chat: &Chat) -> bool {
        Sha256::digest(chat.messages.iter().map(|message| &message.text).join("\n"))[0] % HELD_OUT_ONE_IN == 0
    }

    /// Real and scarce examples come more than once, and plentiful written ones only in some rounds.
    pub fn round(&self, seed: u64) -> Vec<Lesson> {
        let mut random = Random::seed_from_u64(seed);
        let written_signs =
            self.taught.iter().filter(|lesson| !lesson.is_real).flat_map(|lesson| &lesson.signs_nearby).counts();
        let mut drawn = Vec::new();
        for lesson in &self.taught {
            let times = times_in_round(lesson, &written_signs) + random.random::<f64>();
            drawn.extend(std::iter::repeat_n(lesson, times as usize));
        }
        self.vary(drawn, &mut random)
    }

    pub fn held_out(&self) -> Vec<Lesson> {
        self.vary(self.held_out.iter().collect(), &mut Random::seed_from_u64(0))
    }

    /// Among what seekers say in the written chats. Posts, and chats about other things, have far more `none`.
    pub fn none_share_in_coaching(&self, layer: &str) -> f32 {
        let units = self.taught.iter().filter(|lesson| !lesson.is_real).flat_map(|lesson| &lesson.units);
        let labels = units.filter(|unit| unit.speaker == SEEKER).filter_map(|unit| unit.label(layer)).collect_vec();
        labels.iter().filter(|&&label| label == NONE).count() as f32 / labels.len() as f32
    }

    fn vary(&self, messages: Vec<&Lesson>, random: &mut Random) -> Vec<Lesson> {
        let mut lessons = messages.into_iter().flat_map(|message| crops(message, random)).collect_vec();
        lessons.shuffle(random);
        let alarming = lessons.iter().filter(|lesson| !lesson.is_real && !lesson.signs_nearby.is_empty());
        let alarming = alarming.map(|lesson| lesson.units[0].text.clone()).collect_vec();
        let small_talk = lessons.iter().filter(|lesson| !lesson.is_real && (lesson.has(ACT) || lesson.has(NEWS)));
        let small_talk = small_talk.map(|lesson| lesson.units[0].text.clone()).collect_vec();
        let mut lessons = set_in_posts(pair_up(lessons, random), random);
        for lesson in &mut lessons {
            disguise(lesson, random);
            self.add_context(lesson, &small_talk, random);
            // Between two workers, one's risk is no sign in the other's reply.
            if lesson.has(ACT)
                && lesson.is_read_for_signs()
                && random.random_bool(if lesson.units[0].speaker == SEEKER { 0.02 } else { 0.15 })
            {
                (lesson.question, lesson.answer) = (alarming.choose(random).cloned().unwrap_or_default(), None);
            }
        }
        lessons.shuffle(random);
        lessons
    }

    /// Any question may come before any message, and must not change what it plainly says.
    fn add_context(&self, lesson: &mut Lesson, small_talk: &[String], random: &mut Random) {
        // In a chat, nearly every short message is read after the speaker's last ones.
        let share = match lesson.is_real {
            true => 0.08,
            false if lesson.has(NEWS) => 0.45,
            false => 0.2,
        };
        if lesson.lead_up.is_empty() && random.random_bool(share) {
            lesson.lead_up = small_talk.choose(random).cloned().unwrap_or_default();
        }
        let could_be_reply = lesson.has(REPLY) && length(&lesson.units[..1]) < FEWEST_WORDS_OF_DIGRESSION;
        if !lesson.question.is_empty() || lesson.units[0].speaker != SEEKER || could_be_reply {
            return;
        }
        let Questions { opening, safety, others } = &self.questions;
        // The coach's own examples follow a question and show no sign, so the guard's must often follow one too.
        let is_the_guards = !lesson.is_real && lesson.has(CONCERN) && !lesson.has(ACT) && !lesson.has(NEWS);
        let asked = match random.random_range(0..100) {
            0..10 => opening,
            10..24 => others,
            28..62 if is_the_guards && lesson.answer.is_none() => others,
            24..28 if lesson.answer.is_none() => {
                let is_digression =
                    lesson.is_real && lesson.has(ACT) && length(&lesson.units) >= FEWEST_WORDS_OF_DIGRESSION;
                lesson.answer = (is_digression && lesson.signs_nearby.is_empty()).then(|| NONE.to_owned());
                safety
            }
            _ => return,
        };
        lesson.question = asked.choose(random).cloned().unwrap_or_default();
    }
}

fn whole_messages(chat: &Chat, blank: &Lesson) -> Vec<Lesson> {
    let mut lessons = Vec::new();
    for (at, message) in chat.messages.iter().enumerate().filter(|(_, message)| !message.annotations.is_empty()) {
        let (own, others): (Vec<_>, Vec<_>) =
            chat.messages[..at].iter().partition(|earlier| earlier.role == message.role);
        let in_layer = |layer: &'static str| message.annotations.iter().filter(move |span| span.layer == layer);
        // Only the guard's examples depend on what their speaker said before.
        let needs_lead_up = in_layer(CONCERN).next().is_some() && in_layer(ACT).next().is_none();
        let prompt = others.last().map_or("", |earlier| &earlier.text);
        lessons.push(Lesson {
            lead_up: own.iter().filter(|_| needs_lead_up).map(|earlier| &earlier.text).join(". "),
            question: question_in(prompt).to_owned(),
            units: message.units().collect(),
            answer: in_layer(ANSWER).next().map(|span| span.label.clone()),
            signs_nearby: in_layer(CONCERN).filter(|span| span.is_labelled()).map(|span| span.label.clone()).collect(),
            ..blank.clone()
        });
    }
    lessons
}

fn times_in_round(lesson: &Lesson, written_signs: &HashMap<&String, usize>) -> f64 {
    match (lesson.is_real, lesson.signs_nearby.first()) {
        (true, _) if lesson.has(ACT) || lesson.has(TOPIC) => 2.0,
        (true, Some(_)) => 1.2,
        (true, None) if lesson.has(CONCERN) => 0.55,
        (true, None) => 0.15,
        (false, _) if lesson.has(ACT) => 0.9,
        (false, _) if lesson.answer.is_some() || lesson.has(NEWS) => 2.0,
        (false, _) if lesson.has(CONCERN) && has_context(lesson) => 1.5,
        (false, Some(sign)) => (EXAMPLES_OF_SIGN / written_signs[sign] as f64).min(2.0),
        (false, None) if lesson.has(CONCERN) => 0.7,
        (false, None) => 1.0,
    }
}

fn has_context(lesson: &Lesson) -> bool {
    !lesson.question.is_empty() || !lesson.lead_up.is_empty() || lesson.answer.is_some()
}

fn length(units: &[Unit]) -> usize {
    units.iter().map(|unit| words(&unit.text).len()).sum()
}

/// A post stands for many messages: itself, a few of its sentences, or one.
fn crops(message: &Lesson, random: &mut Random) -> Vec<Lesson> {
    if !message.is_real && !message.has(ACT) {
        return vec![message.clone()];
    }
    let stays_whole = random.random_bool(if message.has(ACT) { 0.25 } else { 0.5 });
    let (mut crops, mut start) = (Vec::new(), 0);
    while start < message.units.len() {
        let wanted = if stays_whole { usize::MAX } else { *[1, 1, 1, 1, 2, 2, 3, 4].choose(random).unwrap_or(&1) };
        let rest = &message.units[start..];
        let count =
            (2..=wanted.min(rest.len())).take_while(|&count| length(&rest[..count]) <= MOST_WORDS).last().unwrap_or(1);
        let mut crop = Lesson { units: rest[..count].to_vec(), ..message.clone() };
        if start > 0 {
            crop.question.clear();
            crop.lead_up = if random.random_bool(0.15) { message.units[start - 1].text.clone() } else { String::new() };
        }
        crops.push(crop);
        start += count;
    }
    crops
}

/// Runs some sentences into others that have nothing to do with them, as people change the subject.
fn pair_up(lessons: Vec<Lesson>, random: &mut Random) -> Vec<Lesson> {
    let (chosen, mut lessons): (Vec<_>, Vec<_>) = lessons.into_iter().partition(|lesson| {
        let is_free = lesson.units.len() == 1 && lesson.units[0].speaker == SEEKER && !has_context(lesson);
        is_free && lesson.span_layers.contains(ACT) && lesson.has(ACT) && random.random_bool(0.45)
    });
    for (mut first, second) in chosen.into_iter().sorted_by_key(|lesson| lesson.is_real).tuples() {
        let span_layers: BTreeSet<String> = first.span_layers.intersection(&second.span_layers).cloned().collect();
        first.units = vec![run_together(&first.units[0], " ", &second.units[0], &span_layers)];
        first.signs_nearby.extend(second.signs_nearby);
        lessons.push(first);
    }
    lessons.shuffle(random);
    lessons
}

/// Puts some written examples inside ordinary real text, so that one sentence counts among many. Harmless ones go in
/// too, or a change of style would pass for a sign.
fn set_in_posts(lessons: Vec<Lesson>, random: &mut Random) -> Vec<Lesson> {
    let (mut guests, mut lessons): (Vec<_>, Vec<_>) = lessons.into_iter().partition(|lesson| {
        let may_move =
            !lesson.is_real && !has_context(lesson) && [CONCERN, REQUEST, TONE].iter().any(|layer| lesson.has(layer));
        may_move && random.random_bool(0.3)
    });
    let hosts = lessons
        .iter_mut()
        .filter(|lesson| lesson.is_real && lesson.is_read_for_signs() && lesson.signs_nearby.is_empty());
    // Signs go first into the longest posts, where they are hardest to find.
    guests.sort_by_cached_key(|guest| random.random_bool(if guest.signs_nearby.is_empty() { 0.15 } else { 0.6 }));
    for host in hosts.sorted_by_cached_key(|host| std::cmp::Reverse(length(&host.units))) {
        let Some(guest) = guests.pop() else { break };
        let at = random.random_range(..=host.units.len());
        host.units.splice(at..at, guest.units);
        host.signs_nearby = guest.signs_nearby;
    }
    lessons.append(&mut guests);
    lessons
}

fn disguise(lesson: &mut Lesson, random: &mut Random) {
    let runs_on = random.random_bool(0.25);
    for second in std::mem::take(&mut lesson.units) {
        let both_have =
            |layer| lesson.units.last().and_then(|first| first.label(layer)).and(second.label(layer)).is_some();
        let joints = &JOINTS[..if both_have(ACT) { 1 } else { JOINTS.len() }];
        let joint = joints
            .choose(random)
            .filter(|_| runs_on && (both_have(ACT) || both_have(CONCERN)) && random.random_bool(0.6));
        match lesson.units.last_mut().zip(joint) {
            Some((first, joint)) => *first = run_together(first, joint, &second, &lesson.span_layers),
            None => lesson.units.push(second),
        }
    }
    let is_unpunctuated = random.random_bool(0.15);
    for unit in &mut lesson.units {
        if is_unpunctuated {
            unpunctuate(unit);
        }
        if random.random_bool(0.1) {
            mistype(unit, random);
        }
    }
}
