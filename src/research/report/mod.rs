//! An evaluation, for people to read: tables in the terminal, or one self-contained page.

mod page;
mod plot;

pub use page::page;

use super::evaluate::{Evaluation, LayerEvaluation};
use super::scoring::Headline;

/// The first row is the header, and the first column names each row.
struct Table {
    title: String,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn new(title: &str, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            title: title.to_owned(),
            rows: [header.iter().map(|&name| name.to_owned()).collect()].into_iter().chain(rows).collect(),
        }
    }

    fn text(&self) -> String {
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let line = |row: &Vec<String>| {
            let cells = row.iter().enumerate().map(|(at, cell)| {
                if at == 0 { format!("{cell:<0$}", width(at)) } else { format!("{cell:>0$}", width(at)) }
            });
            cells.collect::<Vec<_>>().join("  ") + "\n"
        };
        format!("{}\n{}", self.title, self.rows.iter().map(line).collect::<String>())
    }
}

pub fn text(evaluation: &Evaluation) -> String {
    let details = evaluation.layers.iter().flat_map(|(name, layer)| {
        let tables = [by_label(layer), confusion(layer)].into_iter().chain(further_tables(layer));
        tables.map(move |table| Table { title: format!("{name}: {}", table.title.to_lowercase()), ..table })
    });
    details.chain([summary(evaluation)]).map(|table| table.text()).collect::<Vec<_>>().join("\n")
}

fn figure(value: Option<f64>) -> String {
    value.map_or_else(|| "n/a".to_owned(), |value| format!("{value:.3}"))
}

fn with_interval(value: Option<f64>, interval: Option<[f64; 2]>) -> String {
    interval.map_or_else(|| figure(value), |[low, high]| format!("{} ({low:.2} to {high:.2})", figure(value)))
}

fn summary(evaluation: &Evaluation) -> Table {
    let header =
        ["layer", "n", "majority", "accuracy (95%)", "kappa (95%)", "macro-F1 (95%)", "live kappa", "ECE", "span F1"];
    let rows = evaluation.layers.iter().map(|(name, LayerEvaluation { scores, live, .. })| {
        vec![
            name.clone(),
            scores.n.to_string(),
            figure(scores.majority_baseline),
            with_interval(scores.headline.accuracy, scores.intervals.accuracy),
            with_interval(scores.headline.kappa, scores.intervals.kappa),
            with_interval(scores.headline.macro_f1, scores.intervals.macro_f1),
            figure(live.kappa),
            figure(scores.calibration.ece),
            figure(scores.spans.as_ref().and_then(|spans| spans.span_f1)),
        ]
    });
    Table::new(&format!("Summary: {}", evaluation.method), &header, rows)
}

fn by_label(layer: &LayerEvaluation) -> Table {
    let rows = layer.scores.labels.iter().map(|(label, score)| {
        vec![label.clone(), score.support.to_string(), figure(score.precision), figure(score.recall), figure(score.f1)]
    });
    Table::new("By label", &["label", "n", "precision", "recall", "F1"], rows)
}

fn confusion(layer: &LayerEvaluation) -> Table {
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
fn further_tables(layer: &LayerEvaluation) -> impl Iterator<Item = Table> {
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
