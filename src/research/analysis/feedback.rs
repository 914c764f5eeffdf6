//! One helper against the rest, with examples from their own words.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::Options;
use super::acts::{Act, Conversation, Conversations, Whose};
use super::measure::{Figure, Measure};
use super::ratios::Side;
use super::sides::Sides;
use crate::metrics::mean;
use crate::text::name_key;

const EXAMPLES: usize = 3;
/// An example of about this many words shows the code, and is still quick to read.
const WORDS_IN_EXAMPLE: usize = 14;

#[derive(Serialize)]
pub struct Feedback {
    pub name: String,
    pub chats: usize,
    /// The information-giving ratios.
    pub theirs: Vec<Side>,
    pub rest: Vec<Side>,
    /// For each side, the share of the other chats whose ratio is below their mean. A tie counts half.
    pub share_below: Vec<Option<f64>>,
    pub comparisons: Vec<Compared>,
}

/// A code's share or a ratio of codes, on one side.
#[derive(Serialize)]
pub struct Compared {
    /// The layer or the ratio.
    pub measure: String,
    pub side: String,
    pub theirs: Figure,
    pub rest: Option<Figure>,
    /// Only ever the helper's own words.
    pub examples: Vec<Example>,
}

#[derive(Serialize)]
pub struct Example {
    pub chat: String,
    pub text: String,
}

impl Feedback {
    /// `info` says whose labels the information-giving ratios go by.
    pub(super) fn on(
        name: &str,
        all: &Conversations,
        info: Whose,
        measures: &[&Measure],
        sides: &Sides,
        options: &Options,
    ) -> Result<Self> {
        let key = name_key(name);
        let is_named = |value: &str| name_key(value) == key;
        let is_theirs = |chat: &Conversation| match &options.provider {
            Some(column) => chat.values(column).any(is_named),
            None => {
                let pseudonyms = ["helper.person", "helper.worker"].into_iter().flat_map(|fact| chat.facts.get(fact));
                chat.acts
                    .iter()
                    .map(|act| &act.speaker)
                    .chain(pseudonyms)
                    .chain([&chat.chat])
                    .any(|value| is_named(value))
            }
        };
        let are_theirs = all.by_people.iter().map(is_theirs).collect_vec();
        ensure!(
            are_theirs.contains(&true),
            "no chat has the helper or provider \"{name}\"; if a column names them, give it as the provider"
        );
        ensure!(are_theirs.contains(&false), "\"{name}\" is in every chat, so there is nobody to compare them with");
        let parted = |whose: Whose| {
            [true, false].map(|wanted| {
                all.of(whose)
                    .into_iter()
                    .zip(&are_theirs)
                    .filter(|(_, is)| **is == wanted)
                    .map(|(chat, _)| chat)
                    .collect_vec()
            })
        };
        let speaks = all.by_people.iter().flat_map(|chat| &chat.acts).any(|act| is_named(&act.speaker));
        let is_own = |act: &Act| if speaks { is_named(&act.speaker) } else { act.side == sides.helper };

        let mut comparisons = Vec::new();
        let helper = sides.helper.unwrap_or(0);
        for (side, measure) in [helper, 1 - helper].into_iter().cartesian_product(measures) {
            let chats = parted(measure.whose);
            let [theirs, rest] = chats
                .each_ref()
                .map(|some| measure.pooled(&sides.names[side], some.iter().map(|chat| measure.tally(chat.side(side)))));
            let figures = theirs.into_iter().flat_map(|group| group.figures).enumerate();
            for (at, figure) in figures.sorted_by_key(|(_, figure)| Reverse(figure.count)) {
                let rest = rest.as_ref().map(|group| group.figures[at].clone());
                if figure.count > 0 || rest.as_ref().is_none_or(|rest| rest.count > 0) || measure.figures.len() == 1 {
                    let shows = |act: &Act| act.side == Some(side) && (measure.sort)(act).0 == Some(at) && is_own(act);
                    let (measure, side) = (measure.name.clone(), sides.names[side].clone());
                    comparisons.push(Compared {
                        measure,
                        side,
                        theirs: figure,
                        rest,
                        examples: examples(&chats[0], shows),
                    });
                }
            }
        }

        let [theirs, rest] = parted(info).map(|some| Side::both(&some, &sides.names, options.by.as_deref()));
        let share_below = theirs.iter().zip(&rest).map(|(theirs, rest)| {
            let own = theirs.mean?;
            mean(rest.sorted_ratios.iter().map(|&other| if other == own { 0.5 } else { f64::from(other < own) }))
        });
        let chats = are_theirs.iter().filter(|is| **is).count();
        Ok(Self { name: name.to_owned(), chats, share_below: share_below.collect(), theirs, rest, comparisons })
    }
}

/// From as many different chats as they can be.
fn examples(chats: &[&Conversation], shows: impl Fn(&Act) -> bool) -> Vec<Example> {
    let misfit = |act: &Act| act.text.split_whitespace().count().abs_diff(WORDS_IN_EXAMPLE);
    let ranked = chats.iter().flat_map(|chat| {
        let best =
            chat.acts.iter().filter(|act| shows(act)).unique_by(|act| &act.text).sorted_by_key(|act| misfit(act));
        best.take(EXAMPLES).enumerate().map(move |(rank, act)| (rank, chat, act))
    });
    let best = ranked.sorted_by_key(|(rank, _, act)| (*rank, misfit(act))).unique_by(|(.., act)| &act.text);
    best.take(EXAMPLES).map(|(_, chat, act)| Example { chat: chat.chat.clone(), text: act.text.clone() }).collect()
}
