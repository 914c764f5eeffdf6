//! The section on the words that set groups apart.

use maud::Markup;

use crate::research::analysis::Contrast;
use crate::research::report::html::section;
use crate::research::report::sheet::{Cell, Sheet, Sheets, text};

pub fn words(contrasts: &[Contrast], sheets: &mut Sheets) -> Option<Markup> {
    let tables = contrasts.iter().map(|Contrast { column, side, groups: [first, second], words }| {
        let rows = [first, second].into_iter().zip(words).flat_map(|(group, words)| {
            words.iter().map(move |word| {
                vec![
                    text(group),
                    text(&word.words),
                    Cell::Count(word.counts[0]),
                    Cell::Count(word.counts[1]),
                    Cell::Figure(Some(word.z)),
                ]
            })
        });
        let header = ["marks", "words", &format!("in {first}"), &format!("in {second}"), "z"];
        let whose = side.as_ref().map(|side| format!(", in the {side}'s words")).unwrap_or_default();
        let name = format!("words {column} {} {first}", side.as_deref().unwrap_or_default());
        sheets.show(Sheet::new(&name, &format!("{column}: {first} against {second}{whose}"), header, rows))
    });
    let note = "Ranked by the z-score of their log odds ratio, after Monroe, Colaresi and Quinn. It takes every word to be \
        independent, so read it as an order and not as a test.";
    (!contrasts.is_empty()).then(|| section("Words that set groups apart", note, tables))
}
