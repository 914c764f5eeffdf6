//! Giving an imported chat the serving models' labels, in place of those that earlier models gave it.

use itertools::Itertools;

use super::{Preparer, label};
use crate::annotation::{Annotation, MODEL_PREFIX};
use crate::chat::{Chat, Message};
use crate::coding::Change;
use crate::log::Event;
use crate::nlu::Labeller;
use crate::scheme;

#[derive(Default)]
pub struct Relabelling {
    /// None if the chat has these models' labels already.
    pub events: Vec<Event>,
    /// Whether a layer was left as it is, because a language model or another tool labelled it.
    pub keeps_others: bool,
}

pub fn relabel(mut chat: Chat, labeller: &Labeller, preparer: &Preparer) -> Relabelling {
    let shown = labeller.models().map(|model| model.layer.as_str()).filter(|layer| !scheme::is_internal(layer));
    // Our own models always give a confidence. What they did not make, they cannot make again.
    let (layers, others): (Vec<_>, Vec<_>) =
        shown.partition(|layer| in_chat(&chat, layer).all(|found| found.confidence.is_some()));
    let mut relabelling = Relabelling { events: Vec::new(), keeps_others: !others.is_empty() };
    if layers.iter().all(|layer| is_current(&chat, layer, labeller)) {
        return relabelling;
    }
    for message in &mut chat.messages {
        message.rows = label::sentence_rows(message);
    }
    let labelled = label::by_message(std::slice::from_ref(&chat), labeller, preparer);
    for (message, fresh) in chat.messages.iter().zip(labelled) {
        let amendments = changes(message, fresh, &layers).map(|change| Event::Amended { message: message.seq, change });
        relabelling.events.extend(amendments);
    }
    relabelling
}

fn in_message<'a>(message: &'a Message, layer: &'a str) -> impl Iterator<Item = &'a Annotation> {
    message.annotations.iter().filter(move |found| found.layer == layer && found.is_by_model())
}

fn in_chat<'a>(chat: &'a Chat, layer: &'a str) -> impl Iterator<Item = &'a Annotation> {
    chat.messages.iter().flat_map(move |message| in_message(message, layer))
}

fn is_current(chat: &Chat, layer: &str, labeller: &Labeller) -> bool {
    // A layer that describes another's spans has no labels in a chat without such spans.
    let may_be_empty = scheme::layer(layer).is_some_and(|layer| layer.describes.is_some());
    let is_by_serving =
        |found: &Annotation| found.annotator()[MODEL_PREFIX.len()..].split('+').next() == labeller.id(layer);
    (may_be_empty || in_chat(chat, layer).next().is_some()) && in_chat(chat, layer).all(is_by_serving)
}

/// For those of the layers in which the fresh labels differ from the message's own.
fn changes(message: &Message, mut fresh: Vec<Annotation>, layers: &[&str]) -> impl Iterator<Item = Change> + use<> {
    let gist = |found: &Annotation| (found.by.clone(), found.label.clone(), found.span());
    let differs = |layer: &&&str| {
        !in_message(message, layer).map(gist).eq(fresh.iter().filter(|found| found.layer == **layer).map(gist))
    };
    let stale = layers.iter().filter(differs).copied().collect_vec();
    let earlier = stale.iter().flat_map(|layer| in_message(message, layer)).map(|old| (&old.layer, old.annotator()));
    // Unlike `Withdraw`, this is remembered as the console's doing, so an older export cannot bring the labels back.
    let withdrawals = earlier
        .unique()
        .map(|(layer, by)| Change::Code { layer: layer.clone(), by: by.to_owned(), annotations: Vec::new() })
        .collect_vec();
    fresh.retain(|found| stale.contains(&found.layer.as_str()));
    withdrawals.into_iter().chain((!fresh.is_empty()).then_some(Change::Add { annotations: fresh }))
}
