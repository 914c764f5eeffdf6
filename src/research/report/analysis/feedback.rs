//! The section that is written for one helper.

use maud::Markup;

use super::codes::cells;
use super::information::Compared;
use crate::research::analysis::Feedback;
use crate::research::report::html::{paragraph, section, subheading};
use crate::research::report::sheet::{Sheet, Sheets, text};
use crate::research::report::table::figure;

pub fn feedback(given: &Feedback, by: Option<&str>, sheets: &mut Sheets) -> Markup {
    let Feedback { name, chats, theirs, rest, share_below, comparisons } = given;
    let rows = comparisons.iter().map(|found| {
        let figures = cells(Some(&found.theirs)).into_iter().chain(cells(found.rest.as_ref()));
        [&found.side, &found.measure, &found.theirs.name].map(text).into_iter().chain(figures).collect()
    });
    let header =
        ["side", "measure", "code", "their count", "their per", "theirs", "rest's count", "rest's per", "the rest"];
    let mut figures = vec![sheets.show(Sheet::new("feedback", &format!("{name} against the rest"), header, rows))];

    let examples = comparisons.iter().flat_map(|found| {
        let row = |chat, words| [&found.measure, &found.theirs.name, chat, words].map(text).into();
        found.examples.iter().map(move |example| row(&example.chat, &example.text))
    });
    if comparisons.iter().any(|found| !found.examples.is_empty()) {
        let header = ["measure", "code", "chat", "words"];
        figures.push(sheets.show(Sheet::new("feedback examples", &format!("In {name}'s own words"), header, examples)));
    }

    for ((own, others), share_below) in
        theirs.iter().zip(rest).zip(share_below).filter(|((own, _), _)| own.mean.is_some())
    {
        let (side, mean) = (&own.side, figure(own.mean));
        let (stem, title) = (format!("feedback information {side}"), format!("The {side}'s information-giving"));
        figures.push(subheading(&title));
        figures.extend(share_below.map(|share| {
            let above = 100.0 * share;
            paragraph(&format!(
                "In these chats the {side}'s ratio averages {mean}, which is above {above:.0}% of the other chats."
            ))
        }));
        figures.extend(
            Compared { stem: &stem, title: &title, sides: vec![(name, own), ("the rest", others)] }.figures(by, sheets),
        );
    }
    let note = format!(
        "Their chats: {chats}. These figures describe a style of talk, and neither high nor low is better in itself. \
         Where a model gave the codes, some will be wrong."
    );
    section(&format!("Feedback for {name}"), &note, figures)
}
