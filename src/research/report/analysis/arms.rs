//! The section that compares a study's arms.

use itertools::Itertools;
use maud::Markup;

use crate::research::analysis::ArmComparison;
use crate::research::report::html::section;
use crate::research::report::sheet::{Cell, Sheet, Sheets, text};

pub fn arms(comparisons: &[ArmComparison], sheets: &mut Sheets) -> Option<Markup> {
    let tables = comparisons.chunk_by(|a, b| a.study == b.study).map(|of_study| {
        let rows = of_study.iter().flat_map(|found| {
            let answer = [&found.answer].into_iter().chain(&found.choice).join(" = ");
            found.arms.iter().map(move |arm| {
                let difference = arm.difference.as_ref();
                vec![
                    text(&answer),
                    text(&arm.arm),
                    Cell::Count(arm.dealt),
                    Cell::Count(arm.dropped_out),
                    Cell::Count(arm.analysed),
                    Cell::Figure(arm.baseline_mean),
                    Cell::Figure(arm.mean),
                    Cell::Estimate(difference.map(|found| found.estimate), difference.map(|found| found.interval)),
                    Cell::PValue(difference.map(|found| found.p)),
                ]
            })
        });
        let header = ["answer", "arm", "dealt", "dropped out", "analysed", "mean before", "mean", "difference", "p"];
        let (study, reference) = (&of_study[0].study, &of_study[0].arms[0].arm);
        sheets.show(Sheet::new(
            &format!("arms {study}"),
            &format!("{study}: each arm against “{reference}”"),
            header,
            rows,
        ))
    });
    let note = "A difference is adjusted for the same question's answer before the chat, where it was asked then. It rests only on those who \
        answered, so it can mislead if the arms lost different people. No p is corrected for the number of tests.";
    (!comparisons.is_empty()).then(|| section("Arms", note, tables))
}
