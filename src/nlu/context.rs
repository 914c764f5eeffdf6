//! The second pass of Mayfield and colleagues, which corrects a label by the acts around it.
//!
//! The first pass sees no context, so a sentence that stands alone is not mistaken for the opening of a chat.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Sentence;
use super::features::{Features, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// Only what came before is known, as in a running chat.
    Live,
    Hindsight,
}

/// How rare each word is among sentences, for TF-IDF.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rarity {
    known: BTreeMap<Term, f32>,
    unknown: f32,
}

impl Rarity {
    /// Only `kept` words are stored, so that the model holds no word of one or two chats.
    pub fn count<'a>(sentences: impl Iterator<Item = &'a Sentence>, kept: &[Term]) -> Self {
        let (mut counts, mut total) = (BTreeMap::<Term, f32>::new(), 1.0_f32);
        for sentence in sentences {
            total += 1.0;
            for word in word_counts(sentence).into_keys().filter(|word| kept.binary_search(word).is_ok()) {
                *counts.entry(word).or_default() += 1.0;
            }
        }
        Self {
            known: counts.into_iter().map(|(word, count)| (word, (total / count).ln())).collect(),
            unknown: (total / 3.0).ln().max(1.0),
        }
    }

    fn cosine(&self, a: &Sentence, b: &Sentence) -> f32 {
        let [a, b] = [a, b].map(|sentence| {
            let mut vector = word_counts(sentence);
            vector.iter_mut().for_each(|(word, count)| *count *= self.known.get(word).unwrap_or(&self.unknown));
            vector
        });
        let dot = |a: &BTreeMap<Term, f32>, b: &BTreeMap<Term, f32>| {
            a.iter().filter_map(|(word, weight)| Some(weight * b.get(word)?)).sum::<f32>()
        };
        dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt().max(f32::MIN_POSITIVE)
    }
}

fn word_counts(sentence: &Sentence) -> BTreeMap<Term, f32> {
    let mut counts = BTreeMap::new();
    sentence.tokens.iter().for_each(|token| *counts.entry(token.word).or_default() += 1.0);
    counts
}

/// A dialogue after the first pass.
pub struct Surroundings<'a> {
    pub sentences: &'a [&'a Sentence],
    /// The class that the first pass gave each sentence as a whole.
    pub classes: &'a [usize],
    pub rarity: &'a Rarity,
}

/// Only this far is searched for the other speaker, so that a monologue costs no more than a dialogue.
const REACH: usize = 12;

impl Surroundings<'_> {
    /// The features of a piece of sentence `at`, to which the first pass gave `class`. `None` if it has no neighbours.
    pub fn features(&self, at: usize, class: usize, outlook: Outlook) -> Option<Features> {
        let own = self.sentences[at];
        let end = if outlook == Outlook::Live { at + 1 } else { self.sentences.len().min(at + 1 + REACH) };
        let (before, after) = ((at.saturating_sub(REACH)..at).rev(), at + 1..end);
        let is_other = |near: &usize| self.sentences[*near].speaker != own.speaker;
        let neighbours = [
            before.clone().find(is_other),
            after.clone().find(is_other),
            before.clone().find(|near| !is_other(near)),
            after.clone().find(|near| !is_other(near)),
        ];
        neighbours.iter().flatten().next()?;

        let guess = Term(class as u64);
        let opening =
            own.tokens.first().map_or(Term(0), |token| token.word).and(Term(u64::from(own.tokens.len() <= 3)));
        let mut terms = Vec::new();
        for (neighbour, slot) in neighbours.into_iter().zip(0..) {
            let slot = Term(slot).and(Term(neighbour.map_or(0, |near| near.abs_diff(at).min(2) as u64)));
            let mut cues = vec![slot];
            if let Some(near) = neighbour {
                let tokens = &self.sentences[near].tokens;
                cues.push(slot.and(Term::of("class")).and(Term(self.classes[near] as u64)));
                cues.push(slot.and(Term::of("length")).and(Term(tokens.len().max(1).ilog2().into())));
                cues.extend(tokens.first().map(|token| slot.and(Term::of("first")).and(token.word)));
                cues.extend(tokens.last().map(|token| slot.and(Term::of("last")).and(token.word)));
            }
            // A question before it changes what "no" is, and says little about a long sentence.
            terms.extend(cues.iter().take(2).map(|cue| cue.and(opening)));
            terms.extend(cues.into_iter().flat_map(|cue| [cue, cue.and(guess)]));
        }
        let cosines =
            neighbours[..2].iter().map(|near| near.map_or(0.0, |near| self.rarity.cosine(own, self.sentences[near])));
        Some(Features { term_value: 0.2, ..Features::new(cosines.collect(), terms, 1.0) })
    }
}
