//! The parts of a page that needs no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::table::Table;

/// The only style that a page has, so that the console's content security policy can name it by its hash.
pub const STYLE: &str = include_str!("page.css");

pub fn document(title: &str, parts: impl IntoIterator<Item = Markup>) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { h1 { (title) } (joined(parts)) } }
        }
    };
    page.into_string() + "\n"
}

pub fn joined(parts: impl IntoIterator<Item = Markup>) -> Markup {
    html! { @for part in parts { (part) } }
}

pub fn section(heading: &str, note: &str, figures: impl IntoIterator<Item = Markup>) -> Markup {
    html! { h2 { (heading) } (paragraph(note)) section { (joined(figures)) } }
}

pub fn subheading(text: &str) -> Markup {
    html! { h3 { (text) } }
}

pub fn paragraph(text: &str) -> Markup {
    html! { @if !text.is_empty() { p { (text) } } }
}

/// For what may be wider than the screen. It takes the focus, so that the arrow keys can scroll it.
pub fn scrolling(name: &str, content: Markup) -> Markup {
    html! { div class="scrolling" tabindex="0" role="group" aria-label=(name) { (content) } }
}

pub fn table(table: &Table) -> Markup {
    shaded_table(table, |_, _| None)
}

pub fn shaded_table(table: &Table, shade: impl Fn(usize, usize) -> Option<f64>) -> Markup {
    styled_table(table, |_| false, shade)
}

/// `is_text` tells the columns of words. `shade` gives a cell's depth of colour, from 0 to 1, by its row and its column after the first.
pub fn styled_table(
    Table { title, rows }: &Table,
    is_text: impl Fn(usize) -> bool,
    shade: impl Fn(usize, usize) -> Option<f64>,
) -> Markup {
    let class = |column: usize| is_text(column).then_some("text");
    let fifths = |row, column| shade(row, column).map(|depth| format!("{:.0}", 5.0 * depth));
    let table = html! {
        table {
            thead {
                tr { @for (column, name) in rows[0].iter().enumerate() { th scope="col" class=[class(column)] { (name) } } }
            }
            tbody {
                @for (row, cells) in rows[1..].iter().enumerate() {
                    tr {
                        th scope="row" { (cells[0]) }
                        @for (column, cell) in cells[1..].iter().enumerate() {
                            td class=[class(column + 1)] data-shade=[fifths(row, column)] { (cell) }
                        }
                    }
                }
            }
        }
    };
    html! { figure { figcaption { (title) } (scrolling(title, table)) } }
}
