//! Every layer's model together. A labeller is loaded once, never changes, and is shared by reference.

use std::collections::BTreeMap;

use super::{LayerModel, Needs, Outlook, Segment, Segmenting, Sentence};
use crate::annotation::{Annotation, MODEL_PREFIX};
use crate::scheme::{self, NONE};

#[derive(Clone, Debug, Default)]
pub struct Labeller {
    /// Each with the id of its weights, in the codebook's order.
    models: Vec<(String, LayerModel)>,
}

/// A sentence with its segments in every layer.
#[derive(Clone, Debug)]
pub struct Labelled {
    pub text: String,
    layers: BTreeMap<String, Vec<Segment>>,
}

impl Labeller {
    /// Adds a model, in place of any for the same layer.
    pub fn insert(&mut self, id: String, model: LayerModel) {
        self.retain(|layer| layer != model.layer);
        self.models.push((id, model));
        self.models.sort_by_key(|(_, model)| (scheme::rank(&model.layer), model.layer.clone()));
    }

    pub fn retain(&mut self, keeps: impl Fn(&str) -> bool) {
        self.models.retain(|(_, model)| keeps(&model.layer));
    }

    pub fn extend(&mut self, other: Self) {
        other.models.into_iter().for_each(|(id, model)| self.insert(id, model));
    }

    pub fn models(&self) -> impl Iterator<Item = &LayerModel> {
        self.models.iter().map(|(_, model)| model)
    }

    pub fn model(&self, layer: &str) -> Option<&LayerModel> {
        self.models().find(|model| model.layer == layer)
    }

    /// The id of the layer's file. Annotations add that of a newer base, after a `+`.
    pub fn id(&self, layer: &str) -> Option<&str> {
        self.models.iter().find(|(_, model)| model.layer == layer).and_then(|(id, _)| id.split('+').next())
    }

    pub fn needs(&self) -> Needs {
        Needs::of(self.models())
    }

    /// Whether any model looks at the sentences around the one that it labels.
    pub fn reads_neighbours(&self) -> bool {
        self.models().any(|model| model.second_pass.is_some())
    }

    /// The sentences before `first` are only context, and need no tuned encoding.
    pub fn label_from(&self, first: usize, dialogue: &[&Sentence], outlook: Outlook) -> Vec<Labelled> {
        let unlabelled = |sentence: &&Sentence| Labelled { text: sentence.text.clone(), layers: BTreeMap::new() };
        let mut labelled: Vec<Labelled> = dialogue[first..].iter().map(unlabelled).collect();
        for model in self.models() {
            let start = if model.second_pass.is_some() { 0 } else { first };
            let found = model.label(&dialogue[start..], outlook, Segmenting::Automatic).into_iter().skip(first - start);
            for (sentence, segments) in labelled.iter_mut().zip(found) {
                sentence.layers.insert(model.layer.clone(), segments);
            }
        }
        labelled
    }

    /// What researchers see of a sentence that starts at `offset` in its message.
    pub fn annotations(&self, sentence: &Labelled, offset: usize) -> Vec<Annotation> {
        let mut annotations = Vec::new();
        for (id, model) in self.models.iter().filter(|(_, model)| !scheme::is_internal(&model.layer)) {
            let described = scheme::layer(&model.layer).and_then(|layer| layer.describes.as_ref());
            let own = sentence.segments(&model.layer).iter().map(|segment| segment.annotation(&model.layer));
            let found: Vec<Annotation> = match described.filter(|of| sentence.layers.contains_key(&of.layer)) {
                None => own.collect(),
                Some(of) => {
                    let spans = sentence.segments(&of.layer).iter().filter(|segment| segment.label() == of.label);
                    spans
                        .filter_map(|segment| {
                            Some(sentence.leading(&model.layer)?.annotation(&model.layer).moved_to(segment.span))
                        })
                        .collect()
                }
            };
            let placed = found.iter().map(|annotation| annotation.moved_to(annotation.span().shifted(offset)));
            annotations
                .extend(placed.map(|annotation| Annotation { by: Some(format!("{MODEL_PREFIX}{id}")), ..annotation }));
        }
        annotations
    }
}

impl Labelled {
    pub fn segments(&self, layer: &str) -> &[Segment] {
        self.layers.get(layer).map_or(&[], Vec::as_slice)
    }

    pub fn leading(&self, layer: &str) -> Option<&Segment> {
        Segment::leading(self.segments(layer))
    }

    pub fn label(&self, layer: &str) -> &str {
        self.leading(layer).map_or(NONE, Segment::label)
    }

    /// The most that any segment of the sentence gives to this label.
    pub fn likelihood(&self, layer: &str, label: &str) -> f32 {
        self.segments(layer).iter().map(|segment| segment.distribution.of(label)).fold(0.0, f32::max)
    }
}
