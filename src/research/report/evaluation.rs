//! An evaluation's tables.

use super::table::{Table, figure, with_interval};
use crate::research::models::evaluate::{Evaluation, LayerEvaluation};
use crate::research::models::scoring::Headline;

pub fn text(evaluation: &Evaluation) -> String {
    let details = evaluation.layers.iter().flat_map(|(name, layer)| {
        let tables = [by_label(layer), confusion(layer)].into_iter().chain(further_tables(layer));
        tables.map(move |table| Table { title: format!("{name}: {}", table.title.to_lowercase()), ..table })
    });
    details.chain([summary(evaluation)]).map(|table| table.text()).collect::<Vec<_>>().join("\n")
}

pub fn summary(evaluation: &Evaluation) -> Table {
    let header = [
        "layer",
        "n",
        "unlabelled",
        "majority",
        "accuracy (95%)",
        "kappa (95%)",
        "macro-F1 (95%)",
        "live kappa",
        "ECE",
        "span F1",
        "model",
    ];
    let rows = evaluation.layers.iter().map(|(name, LayerEvaluation { scores, live, model, unlabelled, .. })| {
        vec![
            name.clone(),
            scores.n.to_string(),
            unlabelled.to_string(),
            figure(scores.majority_baseline),
            with_interval(scores.headline.accuracy, scores.intervals.accuracy),
            with_interval(scores.headline.kappa, scores.intervals.kappa),
            with_interval(scores.headline.macro_f1, scores.intervals.macro_f1),
            figure(live.kappa),
            figure(scores.calibration.ece),
            figure(scores.spans.as_ref().and_then(|spans| spans.span_f1)),
            model.clone().unwrap_or_else(|| "trained here".to_owned()),
        ]
    });
    Table::new(&format!("Summary: {}, one label for each {}", evaluation.method, evaluation.unit), &header, rows)
}

pub fn by_label(layer: &LayerEvaluation) -> Table {
    let rows = layer.scores.labels.iter().map(|(label, score)| {
        vec![label.clone(), score.support.to_string(), figure(score.precision), figure(score.recall), figure(score.f1)]
    });
    Table::new("By label", &["label", "n", "precision", "recall", "F1"], rows)
}

pub fn confusion(layer: &LayerEvaluation) -> Table {
    let numbers: Vec<String> = (1..=layer.scores.labels.len()).map(|number| number.to_string()).collect();
    let header: Vec<&str> = ["given \\ predicted"].into_iter().chain(numbers.iter().map(String::as_str)).collect();
    let named = layer.scores.labels.keys().zip(&numbers).map(|(label, number)| format!("{number:>2} {label}"));
    Table::new(
        "Confusion",
        &header,
        named
            .zip(&layer.scores.confusion.0)
            .map(|(name, counts)| [name].into_iter().chain(counts.iter().map(u64::to_string)).collect()),
    )
}

/// The tables that only some evaluations have.
pub fn further_tables(layer: &LayerEvaluation) -> impl Iterator<Item = Table> {
    let row = |name: String, headline: &Headline| {
        vec![
            name,
            figure(headline.accuracy),
            figure(headline.kappa),
            figure(headline.macro_f1),
            figure(headline.ratio_correlation),
        ]
    };
    let header = |first| [first, "accuracy", "kappa", "macro-F1", "ratio r"];
    let views = [("all predictions", &layer.scores.headline), ("live", &layer.live)]
        .into_iter()
        .chain(layer.mean_of_draws.iter().map(|mean| ("mean of draws", mean)));
    let has_views = layer.mean_of_draws.is_some() || layer.scores.headline.ratio_correlation.is_some();
    let tables = [
        Table::new(
            "Overall",
            &header("over"),
            views.filter(|_| has_views).map(|(name, headline)| row(name.to_owned(), headline)),
        ),
        Table::new(
            "Segments",
            &["segments", "span F1", "word kappa"],
            layer
                .segments
                .iter()
                .map(|(kind, scores)| vec![kind.to_string(), figure(scores.span_f1), figure(scores.word_kappa)]),
        ),
        Table::new(
            "Learning curve",
            &header("trained on"),
            layer.learning_curve.iter().map(|point| row(point.training_examples.to_string(), &point.headline)),
        ),
    ];
    tables.into_iter().filter(|table| table.rows.len() > 1)
}
