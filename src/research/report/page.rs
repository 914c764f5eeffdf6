//! The evaluation as one HTML page that needs no script and no network.

use super::plot::Plot;
use super::{Table, by_label, confusion, further_tables, summary};
use crate::research::evaluate::{Evaluation, LayerEvaluation};

const READING_NOTE: &str = "Majority is the accuracy of always giving the commonest label. Intervals come from resampling chats. \
    Live figures see nothing that follows a sentence. ECE is the mean gap between confidence and accuracy. \
    A span counts as found if it has the right label and overlaps the given one by more than half.";

pub fn page(evaluation: &Evaluation) -> String {
    let layers: String = evaluation.layers.iter().map(|(name, layer)| section(name, layer)).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\
         <title>Stagecoach evaluation</title><style>{}</style><main><h1>Stagecoach evaluation</h1>{}<p>{READING_NOTE}</p>{layers}</main></html>\n",
        include_str!("page.css"),
        table(&summary(evaluation), |_, _| None),
    )
}

fn section(name: &str, layer: &LayerEvaluation) -> String {
    let scores = &layer.scores;
    let dot = |count: usize| 2.0 + 8.0 * (count as f64 / scores.n as f64).sqrt();
    let calibration = Plot {
        title: "Calibration",
        x_name: "confidence",
        y_name: "accuracy",
        x_end: 1.0,
        has_diagonal: true,
        points: scores.calibration.bins.iter().map(|bin| (bin.confidence, bin.accuracy, dot(bin.count))).collect(),
    };
    let curve = layer.learning_curve.last().map(|full| Plot {
        title: "Agreement as the training set grows",
        x_name: "training examples",
        y_name: "kappa",
        x_end: full.training_examples as f64,
        has_diagonal: false,
        points: layer
            .learning_curve
            .iter()
            .filter_map(|point| Some((point.training_examples as f64, point.headline.kappa?, 4.0)))
            .collect(),
    });
    let share_of_row = |row: usize, column: usize| {
        Some(scores.confusion.0[row][column] as f64 / scores.confusion.0[row].iter().sum::<u64>().max(1) as f64)
    };

    let mut figures =
        vec![table(&by_label(layer), |_, _| None), table(&confusion(layer), share_of_row), calibration.figure()];
    figures.extend(curve.as_ref().map(Plot::figure));
    figures.extend(further_tables(layer).map(|further| table(&further, |_, _| None)));
    format!("<h2>{}</h2><section>{}</section>", escape(name), figures.concat())
}

/// `shade` gives a cell's depth of colour, from 0 to 1, by its row and column among the figures.
fn table(table: &Table, shade: impl Fn(usize, usize) -> Option<f64>) -> String {
    let header: String = table.rows[0].iter().map(|name| format!("<th scope=\"col\">{}</th>", escape(name))).collect();
    let row = |(row, cells): (usize, &Vec<String>)| {
        let style = |column| {
            shade(row, column).map(|depth| format!(" style=\"--share:{:.0}%\"", 55.0 * depth)).unwrap_or_default()
        };
        let figures: String = cells[1..]
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("<td{}>{}</td>", style(column), escape(cell)))
            .collect();
        format!("<tr><th scope=\"row\">{}</th>{figures}</tr>", escape(&cells[0]))
    };
    let body: String = table.rows[1..].iter().enumerate().map(row).collect();
    format!(
        "<figure><figcaption>{}</figcaption><table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table></figure>",
        escape(&table.title)
    )
}

fn escape(text: &str) -> String {
    html_escape::encode_text(text).into_owned()
}
