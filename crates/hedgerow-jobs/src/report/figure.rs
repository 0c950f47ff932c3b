//! Figures, in the form that plotly takes.

use crate::text::distinct_labels;
use serde::Serialize;
use serde_json::{Value, json};

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
pub(crate) const PALETTE: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31"];
pub(crate) const INK: &str = "#22262b";
pub(crate) const GREY: &str = "#b9bfc7";

/// Plotly reads labels as markup, and templates in them too.
fn label(text: &str) -> String {
    crate::text::clipped(text, 200)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace("%{", "%&#123;")
}

/// Seven digits are more than a plot shows, and halve the page.
fn numbers(values: impl IntoIterator<Item = f64>) -> Value {
    let trimmed =
        |value: f64| format!("{value:.6e}").parse().ok().filter(|_| value.abs() < 1e5).unwrap_or(value);
    values.into_iter().map(trimmed).collect()
}

pub(crate) struct Axis(Value);

impl Axis {
    pub fn titled(title: &str) -> Self {
        Self(json!({"title": {"text": label(title)}}))
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }

    pub fn in_percent(self) -> Self {
        self.with("tickformat", "~%").with("hoverformat", ".2~%")
    }

    pub fn hidden() -> Self {
        Self(json!({"visible": false}))
    }
}

pub(crate) struct Trace(Value);

impl Trace {
    pub fn line(
        name: &str,
        x: impl IntoIterator<Item = impl Into<Value>>,
        y: impl IntoIterator<Item = f64>,
        colour: &str,
    ) -> Self {
        let x: Vec<Value> = x.into_iter().map(Into::into).collect();
        let mode = if x.len() == 1 { "markers" } else { "lines" };
        Self(
            json!({"type": "scatter", "mode": mode, "name": label(name), "x": x, "y": numbers(y), "line": {"color": colour, "width": 1.3}, "marker": {"color": colour}}),
        )
    }

    pub fn dots(
        name: &str,
        x: impl IntoIterator<Item = impl Into<Value>>,
        y: impl IntoIterator<Item = f64>,
        colour: &str,
    ) -> Self {
        Self::line(name, x, y, colour)
            .with("mode", "markers")
            .with("marker", json!({"color": colour, "size": 8}))
    }

    pub fn bold(mut self) -> Self {
        self.0["line"]["width"] = 2.2.into();
        self
    }

    pub fn dashed(mut self) -> Self {
        self.0["line"]["dash"] = "dash".into();
        self
    }

    /// Text for each point, shown on hovering.
    pub fn labelled(self, labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.with("text", labels.into_iter().map(|text| label(text.as_ref())).collect::<Value>())
    }

    /// For what is not users' text.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0[key] = value.into();
        self
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Figure {
    title: String,
    caption: String,
    data: Vec<Value>,
    layout: Value,
}

impl Figure {
    pub fn new(title: &str, caption: &str, x: Axis, y: Axis) -> Self {
        let layout = json!({"xaxis": x.0, "yaxis": y.0, "height": 360});
        Self { title: title.into(), caption: caption.into(), data: Vec::new(), layout }
    }

    pub fn add(&mut self, trace: Trace) {
        self.data.push(trace.0);
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.layout[key] = value.into();
        self
    }

    /// Bars from top to bottom, each with its name, value and colour.
    pub fn bars(title: &str, caption: &str, measure: &str, bars: &[(String, f64, &str)]) -> Self {
        let trace = json!({
            "type": "bar", "width": 0.34, "textposition": "none",
            "marker": {"color": bars.iter().map(|bar| bar.2).collect::<Value>()},
        });
        Self::named_rows(
            [title, caption, measure],
            trace,
            &Vec::from_iter(bars.iter().map(|bar| (&*bar.0, bar.1))),
        )
    }

    /// Dots from top to bottom, each with its name, its value and the ends of any interval.
    pub fn spans(title: &str, caption: &str, measure: &str, spans: &[(String, [Option<f64>; 3])]) -> Self {
        let rows =
            Vec::from_iter(spans.iter().map(|(name, values)| (&**name, values[0].unwrap_or(f64::NAN))));
        let reach = |end: usize| {
            numbers(spans.iter().zip(&rows).map(|(own, row)| (own.1[end].unwrap_or(row.1) - row.1).abs()))
        };
        let trace = json!({
            "type": "scatter", "mode": "markers", "marker": {"color": PALETTE[0], "size": 8},
            "error_x": {"array": reach(2), "arrayminus": reach(1), "width": 0},
        });
        Self::named_rows([title, caption, measure], trace, &rows)
    }

    /// Names stand above their rows, to fit a phone.
    fn named_rows([title, caption, measure]: [&str; 3], trace: Value, rows: &[(&str, f64)]) -> Self {
        let down = Axis::hidden().with("range", json!([rows.len() as f64 - 0.6, -0.9]));
        let mut figure = Self::new(title, caption, Axis::titled(measure), down);
        let trace = Trace(trace).with("orientation", "h").with("hoverinfo", "x+text");
        let trace = trace
            .with("y", (0..rows.len()).collect::<Value>())
            .with("x", numbers(rows.iter().map(|row| row.1)));
        figure.add(trace.labelled(rows.iter().map(|row| row.0)));
        let labels = distinct_labels(rows.iter().map(|row| row.0));
        let name = |(at, (_, value)): (usize, &(&str, f64))| {
            let text = format!("{}  <b>{}</b>", label(&labels[at]), crate::text::rounded(*value, 4));
            json!({"xref": "paper", "x": 0, "xanchor": "left", "y": at as f64 - 0.12, "yanchor": "bottom", "text": text, "showarrow": false})
        };
        figure
            .with("annotations", rows.iter().enumerate().map(name).collect::<Value>())
            .with("height", 80 + 33 * rows.len())
    }

    /// Weights over time. The heaviest have their own colours, and the rest are summed.
    pub fn weights(
        x: (Axis, Vec<Value>),
        names: &[String],
        weight: impl Fn(usize, usize) -> f64,
        colour_order: &[usize],
    ) -> Self {
        let ((axis, x), shown) = (x, &colour_order[..colour_order.len().min(PALETTE.len())]);
        let stacks = (0..x.len()).all(|at| {
            (0..names.len()).all(|expert| weight(at, expert) >= 0.0 || weight(at, expert).is_nan())
        });
        let mut figure = Self::new("Weights", "", axis, Axis::titled("weight").in_percent());
        let mut add = |name: &str, values: Vec<f64>, colour: &str| {
            let trace = Trace::line(name, x.iter().cloned(), values, colour);
            figure.add(if stacks {
                trace
                    .with("stackgroup", "all")
                    .with("stackgaps", "interpolate")
                    .with("fillcolor", colour)
                    .with("line", json!({"width": 0, "color": colour}))
            } else {
                trace
            });
        };
        let labels = distinct_labels(shown.iter().map(|&expert| &*names[expert]));
        for ((&expert, colour), label) in shown.iter().zip(PALETTE).zip(&labels) {
            add(label, (0..x.len()).map(|at| weight(at, expert)).collect(), colour);
        }
        if let others @ [_, ..] = &colour_order[shown.len()..] {
            add(
                &crate::text::counted(others.len(), "other"),
                (0..x.len()).map(|at| others.iter().map(|&expert| weight(at, expert)).sum()).collect(),
                GREY,
            );
        }
        figure.with("hovermode", "x unified")
    }
}
