//! A small plot of lines or dots, as inline SVG. The vertical axis runs from 0 to 1.

use itertools::Itertools;
use maud::{Markup, html};

const LEFT: f64 = 58.0;
const TOP: f64 = 10.0;
const WIDTH: f64 = 270.0;
const HEIGHT: f64 = 210.0;

pub struct Plot {
    pub title: String,
    pub x_name: &'static str,
    pub y_name: &'static str,
    pub x_end: f64,
    /// Draws the line on which the two axes agree.
    pub has_diagonal: bool,
    pub series: Vec<Series>,
}

pub struct Series {
    name: String,
    points: Vec<(f64, f64)>,
    is_line: bool,
}

impl Series {
    pub fn line(name: &str, points: impl Iterator<Item = (f64, f64)>) -> Self {
        Self { name: name.to_owned(), points: points.collect(), is_line: true }
    }

    pub fn dots(points: impl Iterator<Item = (f64, f64)>) -> Self {
        Self { is_line: false, ..Self::line("", points) }
    }

    fn draw(&self, number: usize, place: impl Fn((f64, f64)) -> (f64, f64)) -> Markup {
        let places = self.points.iter().copied().map(&place).map(|(x, y)| (coordinate(x), coordinate(y)));
        let line = places.clone().filter(|_| self.is_line).map(|(x, y)| format!("{x},{y}")).join(" ");
        let kind = if self.is_line { "line" } else { "dots" };
        html! {
            g class={ "series-" (number) " " (kind) } {
                polyline points=(line) {}
                @for (x, y) in places.unique() { circle cx=(x) cy=(y) r="3" {} }
            }
        }
    }
}

/// To a tenth of a pixel.
pub fn coordinate(value: f64) -> String {
    format!("{value:.1}")
}

pub fn key<'a>(names: impl Iterator<Item = &'a str>) -> Markup {
    let entries = names.enumerate().filter(|(_, name)| !name.is_empty());
    html! { div { @for (number, name) in entries { span class={ "key series-" (number) } { (name) } } } }
}

impl Plot {
    pub fn new(title: &str, x_name: &'static str, y_name: &'static str, series: Vec<Series>) -> Self {
        Self { title: title.to_owned(), x_name, y_name, x_end: 1.0, has_diagonal: false, series }
    }

    pub fn figure(&self) -> Markup {
        let Self { title, x_name, y_name, x_end, .. } = self;
        let x = |value: f64| LEFT + WIDTH * value / x_end.max(f64::MIN_POSITIVE);
        let y = |value: f64| TOP + HEIGHT * (1.0 - value.clamp(0.0, 1.0));
        let (right, bottom) = (x(*x_end), y(0.0));
        let ticks =
            [0.0, 0.25, 0.5, 0.75, 1.0].map(|up: f64| (if *x_end > 1.0 { (up * x_end).round() } else { up }, up));
        html! {
            figure {
                figcaption { (title) }
                svg viewBox="0 0 340 265" role="img" aria-label={ (y_name) " against " (x_name) } {
                    @for (across, up) in ticks {
                        path class="grid" d={ "M" (LEFT) " " (y(up)) "H" (right) } {}
                        text x=(LEFT - 6.0) y=(y(up)) dy="4" text-anchor="end" { (up) }
                        text x=(coordinate(x(across))) y=(bottom + 16.0) text-anchor="middle" { (across) }
                    }
                    @if self.has_diagonal {
                        path class="ideal" d={ "M" (LEFT) " " (bottom) "L" (right) " " (TOP) } {}
                    }
                    @for (number, series) in self.series.iter().enumerate() {
                        (series.draw(number, |(across, up)| (x(across), y(up))))
                    }
                    text x=(LEFT + WIDTH / 2.0) y=(bottom + 36.0) text-anchor="middle" { (x_name) }
                    text transform={ "translate(12 " (y(0.5)) ") rotate(-90)" } text-anchor="middle" { (y_name) }
                }
                (key(self.series.iter().map(|series| series.name.as_str())))
            }
        }
    }
}
