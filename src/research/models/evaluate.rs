//! Measuring models, or a way of training them, on annotated transcripts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;

use super::scoring::{self, Headline, LayerScores, Outcome, Segments, SpanScores};
use super::{Corpus, LlmCoder};
use crate::formats::Unit;
use crate::metrics::mean;
use crate::nlu::{self, Dialogue, Labeller, LayerModel, Outlook, Settings};
use crate::reporting::Progress;

/// The learning curve's points below the full training set, as shares of its chats.
const CURVE_DIVISORS: [usize; 4] = [16, 8, 4, 2];

#[derive(Clone, Copy)]
pub enum Method<'a> {
    Models(&'a Labeller),
    /// Cross-validation. A chat is never split.
    Folds(usize),
    /// Train on this many chats and test on the rest, several times over.
    Draws {
        chats: usize,
        draws: usize,
    },
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub method: Method<'a>,
    pub settings: Settings<'a>,
    pub compare_segments: bool,
    pub learning_curve: bool,
}

/// How much the files hold, annotated or not.
pub struct Extent {
    unit: Unit,
    units: usize,
}

impl Extent {
    pub fn of(corpus: &Corpus) -> Self {
        let messages = corpus.transcripts.iter().flat_map(|file| &file.chats).flat_map(|chat| &chat.messages);
        Self { unit: corpus.unit(), units: messages.map(|message| message.rows.len()).sum() }
    }

    fn unlabelled(&self, dialogues: &[Dialogue], layer: &str) -> usize {
        self.units
            - dialogues.iter().flat_map(|dialogue| &dialogue.units).filter(|unit| unit.label(layer).is_some()).count()
    }
}

#[derive(Serialize)]
pub struct Evaluation {
    pub method: String,
    /// What each `n` counts.
    pub unit: Unit,
    #[serde(serialize_with = "as_map")]
    pub layers: Vec<(String, LayerEvaluation)>,
}

fn as_map<S: serde::Serializer>(layers: &[(String, LayerEvaluation)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(layers.iter().map(|(name, layer)| (name, layer)))
}

#[derive(Serialize)]
pub struct LayerEvaluation {
    /// The id of the model that was scored, unless models were trained for the purpose.
    pub model: Option<String>,
    /// Units with no given label, which are left out.
    pub unlabelled: usize,
    /// With the whole transcript in view, as `label` has it.
    #[serde(flatten)]
    pub scores: LayerScores,
    /// With nothing that follows a sentence in view, as the coach has it.
    pub live: Headline,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_of_draws: Option<Headline>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub segments: BTreeMap<Segments, SpanScores>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub learning_curve: Vec<CurvePoint>,
}

#[derive(Serialize)]
pub struct CurvePoint {
    /// The mean over the splits.
    pub training_examples: usize,
    #[serde(flatten)]
    pub headline: Headline,
}

struct Split<'a> {
    train: Vec<&'a Dialogue>,
    test: Vec<&'a Dialogue>,
}

pub fn evaluate(dialogues: &[Dialogue], extent: &Extent, layers: &[String], plan: Plan<'_>) -> Result<Evaluation> {
    let mut evaluated = Vec::new();
    for layer in layers {
        let annotated: Vec<&Dialogue> = dialogues.iter().filter(|dialogue| dialogue.has(layer)).collect();
        evaluated.push((
            layer.clone(),
            evaluate_layer(layer, &splits(layer, annotated, plan)?, extent.unlabelled(dialogues, layer), plan)?,
        ));
    }
    let method = match plan.method {
        Method::Models(_) => "trained models".to_owned(),
        Method::Folds(folds) => format!("{folds} folds by chat, {} features", plan.settings.features),
        Method::Draws { chats, draws } => format!(
            "trained on {chats} chats and tested on the rest, {draws} draws, {} features",
            plan.settings.features
        ),
    };
    Ok(Evaluation { method, unit: extent.unit, layers: evaluated })
}

/// A language model reads many sentences at once, so it has no live figures.
pub fn evaluate_llm(dialogues: &[Dialogue], extent: &Extent, coder: &LlmCoder, seed: u64) -> Result<Evaluation> {
    let evaluated = coder.layers.iter().map(|layer| {
        let annotated: Vec<&Dialogue> = dialogues.iter().filter(|dialogue| dialogue.has(&layer.name)).collect();
        let outcomes = scoring::predict_by_llm(coder, layer, &annotated)?;
        let evaluation = LayerEvaluation {
            model: Some(coder.model().to_owned()),
            unlabelled: extent.unlabelled(dialogues, &layer.name),
            scores: scoring::score(&layer.name, &outcomes, seed),
            live: Headline::default(),
            mean_of_draws: None,
            segments: BTreeMap::new(),
            learning_curve: Vec::new(),
        };
        Ok((layer.name.clone(), evaluation))
    });
    let method = format!("the language model {}, from the codebook's descriptions", coder.model());
    Ok(Evaluation { method, unit: extent.unit, layers: evaluated.collect::<Result<_>>()? })
}

fn splits<'a>(layer: &str, dialogues: Vec<&'a Dialogue>, plan: Plan<'_>) -> Result<Vec<Split<'a>>> {
    let available = dialogues.iter().map(|dialogue| &dialogue.chat).collect::<BTreeSet<_>>().len();
    let split = |seed: u64, trains: &dyn Fn(usize) -> bool| {
        let mut split = Split { train: Vec::new(), test: Vec::new() };
        for (&dialogue, place) in dialogues.iter().zip(nlu::shuffled_places(&dialogues, seed)) {
            if trains(place) { &mut split.train } else { &mut split.test }.push(dialogue);
        }
        split
    };
    let seed = plan.settings.seed;
    Ok(match plan.method {
        Method::Models(_) => vec![split(seed, &|_| false)],
        Method::Folds(folds) => {
            ensure!(
                available >= folds,
                "layer \"{layer}\" is annotated in {available} chats, too few for {folds} folds that never split a chat"
            );
            (0..folds).map(|fold| split(seed, &|place| place % folds != fold)).collect()
        }
        Method::Draws { chats, draws } => {
            ensure!(
                available > chats,
                "layer \"{layer}\" is annotated in {available} chats, so training on {chats} leaves none to test on"
            );
            (0..draws as u64).map(|draw| split(seed.wrapping_add(draw), &|place| place < chats)).collect()
        }
    })
}

fn evaluate_layer(layer: &str, splits: &[Split<'_>], unlabelled: usize, plan: Plan<'_>) -> Result<LayerEvaluation> {
    let has_spans = splits.iter().flat_map(|split| &split.test).any(|dialogue| dialogue.span_layers.contains(layer));
    let compares = plan.compare_segments && has_spans;
    let rounds = 1 + usize::from(compares) + if plan.learning_curve { CURVE_DIVISORS.len() } else { 0 };
    let progress = Progress::start(format!("Evaluating {layer}"), rounds * splits.len());
    let models_for = |splits: &[Split<'_>], settings: Settings<'_>| -> Result<Vec<LayerModel>> {
        match plan.method {
            Method::Models(labeller) => Ok(labeller.model(layer).cloned().into_iter().collect()),
            _ => splits
                .par_iter()
                .with_max_len(1)
                .map(|split| nlu::train(layer, &split.train, settings).inspect(|_| progress.advance(1)))
                .collect(),
        }
    };

    let models = models_for(splits, plan.settings)?;
    let outcomes = predict(&models, splits, Outlook::Hindsight, Segments::Automatic);
    let mut evaluation = LayerEvaluation {
        model: if let Method::Models(labeller) = plan.method { labeller.id(layer).map(str::to_owned) } else { None },
        unlabelled,
        scores: scoring::score(layer, &outcomes, plan.settings.seed),
        live: scoring::headline(&predict(&models, splits, Outlook::Live, Segments::Automatic)),
        mean_of_draws: matches!(plan.method, Method::Draws { .. }).then(|| mean_of_splits(&outcomes)),
        segments: BTreeMap::new(),
        learning_curve: Vec::new(),
    };
    if compares {
        // The baseline is trained on whole sentences too, so that it is no straw man.
        let whole = models_for(splits, Settings { whole_sentences: true, ..plan.settings })?;
        for (segments, models) in
            [(Segments::Whole, &whole), (Segments::Given, &models), (Segments::Automatic, &models)]
        {
            let scores = scoring::span_scores(layer, &predict(models, splits, Outlook::Hindsight, segments));
            evaluation.segments.extend(scores.map(|scores| (segments, scores)));
        }
    }
    if plan.learning_curve {
        for divisor in CURVE_DIVISORS {
            let smaller: Vec<Split<'_>> =
                splits.iter().map(|split| split.with_share_of_training(divisor, plan.settings.seed)).collect();
            // A share too small to hold two labels has no point on the curve.
            let Ok(models) = models_for(&smaller, plan.settings) else { continue };
            evaluation.learning_curve.push(curve_point(
                layer,
                &smaller,
                &predict(&models, &smaller, Outlook::Hindsight, Segments::Automatic),
            ));
        }
        evaluation.learning_curve.push(curve_point(layer, splits, &outcomes));
    }
    Ok(evaluation)
}

impl Split<'_> {
    fn with_share_of_training(&self, divisor: usize, seed: u64) -> Self {
        let places = nlu::shuffled_places(&self.train, seed);
        Self {
            train: self
                .train
                .iter()
                .zip(places)
                .filter(|(_, place)| place % divisor == 0)
                .map(|(&dialogue, _)| dialogue)
                .collect(),
            test: self.test.clone(),
        }
    }
}

fn predict<'a>(models: &[LayerModel], splits: &[Split<'a>], outlook: Outlook, segments: Segments) -> Vec<Outcome<'a>> {
    let numbered = models.par_iter().zip(splits).enumerate();
    numbered
        .flat_map_iter(|(number, (model, split))| scoring::predict(model, &split.test, outlook, segments, number))
        .collect()
}

fn mean_of_splits(outcomes: &[Outcome<'_>]) -> Headline {
    let each: Vec<Headline> = outcomes.chunk_by(|a, b| a.split == b.split).map(scoring::headline).collect();
    let of = |figure: fn(&Headline) -> Option<f64>| mean(each.iter().filter_map(figure));
    Headline {
        accuracy: of(|draw| draw.accuracy),
        kappa: of(|draw| draw.kappa),
        macro_f1: of(|draw| draw.macro_f1),
        ratio_correlation: of(|draw| draw.ratio_correlation),
    }
}

fn curve_point(layer: &str, splits: &[Split<'_>], outcomes: &[Outcome<'_>]) -> CurvePoint {
    let units = splits.iter().flat_map(|split| &split.train).flat_map(|dialogue| &dialogue.units);
    CurvePoint {
        training_examples: units.filter(|unit| unit.label(layer).is_some()).count() / splits.len(),
        headline: scoring::headline(outcomes),
    }
}
