//! A small line plot, as inline SVG. The vertical axis runs from 0 to 1.

const LEFT: f64 = 48.0;
const TOP: f64 = 10.0;
const WIDTH: f64 = 270.0;
const HEIGHT: f64 = 210.0;

pub struct Plot {
    pub title: &'static str,
    pub x_name: &'static str,
    pub y_name: &'static str,
    pub x_end: f64,
    /// Draws the line on which the two axes agree.
    pub has_diagonal: bool,
    /// Each with the radius of its dot.
    pub points: Vec<(f64, f64, f64)>,
}

impl Plot {
    pub fn figure(&self) -> String {
        let Self { title, x_name, y_name, x_end, .. } = self;
        let x = |value: f64| LEFT + WIDTH * value / x_end.max(f64::MIN_POSITIVE);
        let y = |value: f64| TOP + HEIGHT * (1.0 - value.clamp(0.0, 1.0));
        let (right, bottom) = (x(*x_end), y(0.0));

        let mut marks = Vec::new();
        for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
            let across = if *x_end > 1.0 { (share * x_end).round() } else { share };
            marks.push(format!(r#"<path class="grid" d="M{LEFT} {0}H{right}"/><text x="{1}" y="{0}" dy="4" text-anchor="end">{share}</text>"#, y(share), LEFT - 6.0));
            marks.push(format!(
                r#"<text x="{:.1}" y="{}" text-anchor="middle">{across}</text>"#,
                x(across),
                bottom + 16.0
            ));
        }
        if self.has_diagonal {
            marks.push(format!(r#"<path class="ideal" d="M{LEFT} {bottom}L{right} {TOP}"/>"#));
        }
        let line: Vec<String> =
            self.points.iter().map(|&(across, up, _)| format!("{:.1},{:.1}", x(across), y(up))).collect();
        marks.push(format!(r#"<polyline points="{}"/>"#, line.join(" ")));
        marks.extend(self.points.iter().map(|&(across, up, radius)| {
            format!(r#"<circle cx="{:.1}" cy="{:.1}" r="{radius:.1}"/>"#, x(across), y(up))
        }));
        marks.push(format!(
            r#"<text x="{}" y="{}" text-anchor="middle">{x_name}</text>"#,
            LEFT + WIDTH / 2.0,
            bottom + 36.0
        ));
        marks.push(format!(
            r#"<text transform="translate(12 {}) rotate(-90)" text-anchor="middle">{y_name}</text>"#,
            y(0.5)
        ));
        format!(
            r#"<figure><figcaption>{title}</figcaption><svg viewBox="0 0 340 265" role="img" aria-label="{y_name} against {x_name}">{}</svg></figure>"#,
            marks.concat()
        )
    }
}
