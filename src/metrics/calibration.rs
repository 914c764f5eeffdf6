use serde::Serialize;

use super::{mean, ratio};

const BINS: usize = 10;

/// Whether a label given with confidence 0.8 is right eight times in ten.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Calibration {
    /// Expected calibration error, over ten bins of equal width.
    pub ece: Option<f64>,
    pub bins: Vec<Bin>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bin {
    pub count: usize,
    pub confidence: f64,
    pub accuracy: f64,
}

impl Calibration {
    /// Each prediction is its confidence and whether it was right.
    pub fn of(predictions: &[(f64, bool)]) -> Self {
        let bin = |number: usize| {
            let inside = || {
                predictions
                    .iter()
                    .filter(move |(confidence, _)| ((confidence * BINS as f64) as usize).min(BINS - 1) == number)
            };
            Some(Bin {
                count: inside().count(),
                confidence: mean(inside().map(|p| p.0))?,
                accuracy: mean(inside().map(|p| f64::from(p.1)))?,
            })
        };
        let bins: Vec<Bin> = (0..BINS).filter_map(bin).collect();
        let gaps = bins.iter().map(|bin| bin.count as f64 * (bin.confidence - bin.accuracy).abs()).sum();
        Self { ece: ratio(gaps, predictions.len() as f64), bins }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_are_weighted_by_their_bins_and_do_not_cancel() {
        let calibration = Calibration::of(&[(1.0, true), (1.0, false), (1.0, true), (0.25, true)]);
        assert!((calibration.ece.unwrap() - (1.0 + 0.75) / 4.0).abs() < 1e-12);
    }
}
