//! The words that most set two groups or labels apart.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::acts::{Act, Conversation, Conversations};
use super::basis::Basis;
use crate::formats::transcript_table::SPEAKER;
use crate::metrics::log_odds_z;
use crate::text::{name_key, words};

const LISTED: usize = 15;
const MOST_VALUES: usize = 20;
/// With at least this many chats, a word that only one of them uses is that chat's habit, and is left out.
const ENOUGH_CHATS: usize = 4;
const THE_REST: &str = "the rest";

#[derive(Serialize)]
pub struct Contrast {
    pub column: String,
    /// Whose words. Each side is taken by itself, or a group would stand out just for having one side talk more.
    pub side: Option<String>,
    pub groups: [String; 2],
    /// For each group, most telling first.
    pub words: [Vec<DistinctiveWord>; 2],
}

#[derive(Serialize)]
pub struct DistinctiveWord {
    /// A word, or two in a row.
    pub words: String,
    pub counts: [usize; 2],
    pub z: f64,
}

#[derive(Default)]
struct Usage {
    by_value: Vec<usize>,
    chats: usize,
    last_chat: Option<usize>,
}

/// Two values are set against each other, and more than two each against the rest.
pub(super) fn contrasts(
    column: &str,
    asked: &[String],
    basis: &Basis,
    all: &Conversations,
    sides: &[String; 2],
) -> Result<Vec<Contrast>> {
    let (chats, is_of_sides) = (all.of(basis.labelled_by), column == SPEAKER && asked.is_empty());
    let value = |chat: &Conversation, act: &Act| {
        let value = if is_of_sides {
            Some(sides[act.side?].as_str())
        } else if basis.counted > 0 {
            act.label(&basis.layer)
        } else {
            chat.value(act, column)
        };
        value.map(name_key)
    };
    let known =
        chats.iter().flat_map(|chat| chat.acts.iter().filter_map(|act| value(chat, act))).unique().collect_vec();
    if let Some(unknown) = asked.iter().find(|value| !known.contains(value)) {
        anyhow::bail!("\"{column}\" has no value \"{unknown}\"; it has {}", super::listed(&known));
    }
    ensure!(
        asked.len() <= 2 && (known.len() <= MOST_VALUES || !asked.is_empty()),
        "name the two values of \"{column}\" to compare, as {column}=A,B"
    );
    let mut contrasts = Vec::new();
    for side in if column == SPEAKER { vec![None] } else { vec![Some(0), Some(1)] } {
        let mut spoken: BTreeMap<String, Vec<(usize, &str)>> = BTreeMap::new();
        for (at, chat) in chats.iter().enumerate() {
            for act in chat.acts.iter().filter(|act| side.is_none() || act.side == side) {
                let group = match value(chat, act) {
                    Some(value) if asked.is_empty() || asked.contains(&value) => value,
                    Some(_) if asked.len() == 1 => THE_REST.to_owned(),
                    _ => continue,
                };
                spoken.entry(group).or_default().push((at, &act.text));
            }
        }
        let spoken =
            spoken.into_iter().sorted_by_key(|(value, _)| asked.iter().position(|one| one == value).unwrap_or(2));
        let (values, texts): (Vec<String>, Vec<_>) = spoken.unzip();
        let usage = usage(&texts);
        for first in 0..[0, 0, 1].get(values.len()).copied().unwrap_or(values.len()) {
            let second = if values.len() == 2 { &values[1] } else { THE_REST };
            contrasts.push(Contrast {
                column: column.to_owned(),
                side: side.map(|side| sides[side].clone()),
                groups: [values[first].clone(), second.to_owned()],
                words: most_telling(&usage, first),
            });
        }
    }
    ensure!(
        !contrasts.is_empty(),
        "no side has words under two values of \"{column}\", so there is nothing to compare"
    );
    Ok(contrasts)
}

/// `texts` holds each value's acts, with the place of each one's chat.
fn usage(texts: &[Vec<(usize, &str)>]) -> Vec<(String, Usage)> {
    let acts =
        texts.iter().enumerate().flat_map(|(value, acts)| acts.iter().map(move |&(chat, text)| (chat, value, text)));
    let (acts, mut all) = (acts.sorted_by_key(|(chat, ..)| *chat).collect_vec(), HashMap::<String, Usage>::new());
    for &(chat, value, text) in &acts {
        for term in terms(text) {
            let usage = all.entry(term).or_default();
            usage.by_value.resize(texts.len(), 0);
            usage.by_value[value] += 1;
            usage.chats += usize::from(usage.last_chat.replace(chat) != Some(chat));
        }
    }
    let has_enough = acts.iter().map(|(chat, ..)| chat).dedup().count() >= ENOUGH_CHATS;
    all.into_iter().filter(|(_, usage)| usage.chats > 1 || !has_enough).sorted_by(|a, b| a.0.cmp(&b.0)).collect()
}

/// Words, and pairs that no punctuation parts. What stands in square brackets is a mask or a transcriber's note.
fn terms(text: &str) -> Vec<String> {
    let (mut terms, mut last, mut is_in_brackets) = (Vec::new(), None::<String>, false);
    for word in words(text) {
        is_in_brackets = word.text == "[" || (is_in_brackets && word.text != "]");
        let is_spoken = !is_in_brackets && word.text.contains(char::is_alphabetic);
        let word = is_spoken.then(|| word.text.to_lowercase().replace('’', "'"));
        terms.extend(
            last.zip(word.as_ref()).map(|(last, word)| format!("{last} {word}")).into_iter().chain(word.clone()),
        );
        last = word;
    }
    terms
}

fn most_telling(usage: &[(String, Usage)], first: usize) -> [Vec<DistinctiveWord>; 2] {
    let split = |usage: &Usage| [usage.by_value[first], usage.by_value.iter().sum::<usize>() - usage.by_value[first]];
    let counts = usage.iter().map(|(_, usage)| split(usage)).collect_vec();
    let scores = log_odds_z(&counts);
    [1.0, -1.0].map(|sign| {
        let leaning = (0..usage.len()).filter(|&at| sign * scores[at] > 0.0);
        let leaning = leaning.sorted_by(|&a, &b| scores[b].abs().total_cmp(&scores[a].abs())).take(LISTED);
        leaning.map(|at| DistinctiveWord { words: usage[at].0.clone(), counts: counts[at], z: scores[at] }).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_stop_at_punctuation_and_masks_are_no_words() {
        assert_eq!(terms("You’re tired, [name] said 3 times"), ["you're", "you're tired", "tired", "said", "times"]);
    }
}
