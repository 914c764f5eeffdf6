//! What a file changes in the labels of a message that is stored already.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::annotation::{Annotation, Identity};
use crate::chat::{Message, Revisions};
use crate::coding::{Change, keep_last_labels};
use crate::research::chats::record::ConsoleEdits;
use crate::text::{Masked, Span, sentences};

/// A stored message, and a file's copy of it.
pub(super) struct Copies<'a> {
    pub stored: &'a Message,
    pub console_edits: &'a ConsoleEdits,
    pub given: &'a Message,
    /// Of each, if their texts differ until they are masked.
    pub masked: Option<&'a [Masked; 2]>,
}

fn identities(annotations: &[Annotation]) -> HashSet<Identity<'_>> {
    annotations.iter().map(Annotation::identity).collect()
}

/// Each layer, voice and sentence in which one of the annotations lies.
fn places<'a>(
    annotations: impl IntoIterator<Item = &'a Annotation>,
    sentences: &[Span],
) -> impl Iterator<Item = (&'a str, &'a str, usize)> {
    let of_one = |found: &'a Annotation| found.span().touches(sentences).map(|at| (&*found.layer, found.voice(), at));
    annotations.into_iter().filter(|found| !found.is_by_model()).flat_map(of_one)
}

impl Copies<'_> {
    /// Where the file has a person's labels for a sentence, they replace that person's earlier ones in the layer.
    /// A file may be older than work in the console, so what it merely repeats undoes none of that.
    pub fn changes(&self) -> Vec<Change> {
        let (Revisions { withdrawn, editors, credited: exact }, stored) =
            (&self.given.revisions, identities(&self.stored.annotations));
        let (removed_by_hand, added_by_hand) =
            (identities(&self.console_edits.removed), identities(&self.console_edits.added));
        let is_new = |found: &Annotation| !stored.contains(&found.identity());
        let by_editor = |found: &Annotation| {
            editors.get(found.annotator()).map(|editor| Annotation { by: Some(editor.clone()), ..found.clone() })
        };

        let mut given = self.placed(&self.given.annotations);
        keep_last_labels(&mut given, &self.stored.text);
        given.retain(|found| !is_new(found) || !removed_by_hand.contains(&found.identity()));
        let edited = given.iter().filter_map(by_editor).collect_vec();
        let withdrawn = self.placed(withdrawn);
        let credit =
            |found: &Annotation| by_editor(found).filter(|_| is_new(found) && !exact.contains(found.annotator()));
        let credited = given.iter().map(|found| credit(found).unwrap_or_else(|| found.clone())).collect_vec();

        let sentences = sentences(&self.stored.text);
        let covered: HashSet<_> = places(given.iter().chain(&edited), &sentences).collect();
        let changed: HashSet<_> = places(given.iter().filter(|found| is_new(found)), &sentences).collect();
        let (kept, withdrawn) = (identities(&credited), identities(&withdrawn));
        let is_replaced = |old: &&Annotation| {
            let reach = if added_by_hand.contains(&old.identity()) { &changed } else { &covered };
            !kept.contains(&old.identity())
                && (withdrawn.contains(&old.identity()) || places([*old], &sentences).any(|at| reach.contains(&at)))
        };
        let replaced = self.stored.annotations.iter().filter(is_replaced).cloned().collect_vec();
        let added = credited.iter().filter(|found| is_new(found)).cloned().collect_vec();
        let withdrawal = (!replaced.is_empty()).then_some(Change::Withdraw { annotations: replaced });
        withdrawal.into_iter().chain((!added.is_empty()).then_some(Change::Add { annotations: added })).collect()
    }

    /// With the stored text's offsets. A mask blurs the edge of a span that touches it, so a known span keeps its own.
    fn placed(&self, annotations: &[Annotation]) -> Vec<Annotation> {
        let Some([ours, theirs]) = self.masked else { return annotations.to_vec() };
        let known = self.console_edits.removed.iter().chain(&self.stored.annotations);
        let known: HashMap<_, _> =
            known.map(|old| ((&old.layer, &old.label, old.annotator(), ours.masked(old.span())), old.span())).collect();
        let place = |found: &Annotation| {
            let shared = theirs.masked(found.span());
            let known = known.get(&(&found.layer, &found.label, found.annotator(), shared));
            found.moved_to(known.copied().unwrap_or_else(|| ours.original(shared)))
        };
        annotations.iter().map(place).collect()
    }
}
