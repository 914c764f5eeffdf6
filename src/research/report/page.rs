//! The evaluation as one HTML page.

use maud::Markup;

use super::evaluation::{by_label, confusion, further_tables, summary};
use super::html::{document, paragraph, section, shaded_table, table};
use super::plot::{Plot, Series};
use crate::research::models::evaluate::{Evaluation, LayerEvaluation};

const READING_NOTE: &str = "Majority is the accuracy of always giving the commonest label. Intervals come from resampling chats. \
    Live figures see nothing that follows a sentence. ECE is the mean gap between confidence and accuracy. \
    A span counts as found if it has the right label and overlaps the given one by more than half.";

pub fn page(evaluation: &Evaluation) -> String {
    let layers = evaluation.layers.iter().map(|(name, layer)| of_layer(name, layer));
    document("Stagecoach evaluation", [table(&summary(evaluation)), paragraph(READING_NOTE)].into_iter().chain(layers))
}

fn of_layer(name: &str, layer: &LayerEvaluation) -> Markup {
    let scores = &layer.scores;
    let calibration = scores.calibration.bins.iter().map(|bin| (bin.confidence, bin.accuracy));
    let calibration = Plot {
        has_diagonal: true,
        ..Plot::new("Calibration", "confidence", "accuracy", vec![Series::line("", calibration)])
    };
    let curve = layer.learning_curve.last().map(|full| {
        let points = layer
            .learning_curve
            .iter()
            .filter_map(|point| Some((point.training_examples as f64, point.headline.kappa?)));
        let plot = Plot::new(
            "Agreement as the training set grows",
            "training examples",
            "kappa",
            vec![Series::line("", points)],
        );
        Plot { x_end: full.training_examples as f64, ..plot }
    });
    let share_of_row = |row: usize, column: usize| {
        Some(scores.confusion.0[row][column] as f64 / scores.confusion.0[row].iter().sum::<u64>().max(1) as f64)
    };

    let mut figures =
        vec![table(&by_label(layer)), shaded_table(&confusion(layer), share_of_row), calibration.figure()];
    figures.extend(curve.as_ref().map(Plot::figure));
    figures.extend(further_tables(layer).map(|further| table(&further)));
    section(name, "", figures)
}
