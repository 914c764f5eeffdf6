//! How far annotators agree in one layer.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::annotation::Annotation;
use crate::chat::Chat;
use crate::coding::{Views, label};
use crate::formats::Unit;
use crate::metrics::{Confusion, SpanCounts, krippendorff_alpha};
use crate::research::chats::index;
use crate::research::chats::summary::tag;
use crate::store::{Store, SummaryQuery};

const THE_MODEL: &str = "the model";

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Agreement<'a> {
    pub alpha: Figure,
    #[serde(flatten)]
    pub coders: Coders<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Coders<'a> {
    pub annotators: Vec<Annotator<'a>>,
    pub pairs: Vec<Pair<'a>>,
    pub with_model: Vec<Pair<'a>>,
    /// How many units are in dispute, and how many have a settlement.
    pub open: usize,
    pub settled: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Annotator<'a> {
    pub name: &'a str,
    pub sentences: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Figure {
    pub value: Option<f64>,
    #[serde(flatten)]
    pub basis: Basis,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Basis {
    pub unit: &'static str,
    pub n: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_undefined: Option<&'static str>,
}

impl Figure {
    fn over(unit: Unit, value: Option<f64>, n: usize) -> Self {
        let cause = if n == 0 {
            "No sentence has been labelled twice."
        } else {
            "One label was used throughout, so agreement cannot be told from chance."
        };
        Self { value, basis: Basis { unit: unit.into(), n, why_undefined: value.is_none().then_some(cause) } }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CoderPair"))]
pub struct Pair<'a> {
    pub a: &'a str,
    pub b: &'a str,
    pub kappa: Figure,
    pub span_f1: Figure,
}

impl<'a> Pair<'a> {
    /// `sides` holds both annotators' spans in each sentence that both labelled.
    fn new(a: &'a str, b: &'a str, sides: &[[&[Annotation]; 2]], unit: Unit) -> Self {
        let kappa = Confusion::of_labels(sides.iter().map(|[a, b]| (label(a), label(b)))).kappa();
        let mut counts = SpanCounts::default();
        for both in sides {
            let [a, b] = both.map(|spans| spans.iter().filter(|span| span.is_labelled()).cloned().collect_vec());
            counts.add(&a, &b);
        }
        let why_undefined = counts.f1().is_none().then_some("Neither marked a span in a sentence that both labelled.");
        let span_f1 = Figure { value: counts.f1(), basis: Basis { unit: "span", n: counts.spans(), why_undefined } };
        Self { a, b, kappa: Figure::over(unit, kappa, sides.len()), span_f1 }
    }
}

/// Every chat that a person has labelled in this layer.
pub async fn coded(store: &Store, layer: &str) -> Result<Vec<Chat>> {
    let ids =
        index::matching(store, &SummaryQuery { tags: vec![tag("coded", layer)], ..SummaryQuery::default() }).await?;
    Ok(index::chats(store, &ids).await?)
}

pub fn agreement<'a>(chats: &'a [Chat], layer: &'a str) -> Agreement<'a> {
    let messages = chats.iter().flat_map(|chat| &chat.messages);
    figures(messages.flat_map(|message| Views::of(message, layer)), Unit::Sentence)
}

/// Of a file, whose labels cover its rows. `unit` says what those are.
pub fn agreement_by_row<'a>(chats: &'a [Chat], layer: &'a str, unit: Unit) -> Agreement<'a> {
    figures(chats.iter().flat_map(|chat| &chat.messages).flat_map(|message| Views::of_rows(message, layer)), unit)
}

fn figures<'a>(units: impl Iterator<Item = Views<'a>>, unit: Unit) -> Agreement<'a> {
    let units = units.filter(|views| !views.people.is_empty()).collect_vec();
    let counts: BTreeMap<&str, usize> =
        units.iter().flat_map(|views| views.people.keys().copied()).counts().into_iter().collect();
    let labels = units.iter().map(|views| views.people.values().map(|spans| label(spans)).collect_vec()).collect_vec();
    let pairs = counts.keys().tuple_combinations().map(|(&a, &b)| {
        let shared = units.iter().filter_map(|views| Some([&views.people.get(a)?[..], views.people.get(b)?]));
        Pair::new(a, b, &shared.collect_vec(), unit)
    });
    let has_model = units.iter().any(|views| !views.model.is_empty());
    let with_model = counts.keys().filter(|_| has_model).map(|&person| {
        let by_model = units.iter().filter(|views| !views.model.is_empty());
        Pair::new(
            person,
            THE_MODEL,
            &by_model.filter_map(|views| Some([&views.people.get(person)?[..], &views.model])).collect_vec(),
            unit,
        )
    });
    let coders = Coders {
        annotators: counts.iter().map(|(&name, &sentences)| Annotator { name, sentences }).collect(),
        pairs: pairs.collect(),
        with_model: with_model.collect(),
        open: units.iter().filter(|views| views.is_disputed()).count(),
        settled: units.iter().filter(|views| !views.settlement.is_empty()).count(),
    };
    let labelled_twice = labels.iter().filter(|given| given.len() > 1).count();
    Agreement { alpha: Figure::over(unit, krippendorff_alpha(&labels), labelled_twice), coders }
}
