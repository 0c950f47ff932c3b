//! Reports: one self-contained page of text, tables and interactive plots.

mod figure;
mod packed;

pub(crate) use figure::{Axis, Figure, GREY, INK, PALETTE, Trace};
pub(crate) use packed::Packed;

use crate::text::short;
use hedgerow::allocate::Record;
use serde::Serialize;

/// What a page shows. Users' text reaches it only as JSON, and is put on the page only as text.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    title: String,
    verdict: String,
    /// What qualifies the verdict.
    pub(crate) findings: Vec<String>,
    pub(crate) warnings: Vec<String>,
    subtitle: String,
    sections: Vec<Section>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Section {
    Heading {
        text: String,
    },
    Text {
        text: String,
    },
    /// What `explorer.js` takes.
    Explorer(serde_json::Value),
    /// The first row is the header. The first `left` columns are flush left.
    Table {
        title: String,
        left: usize,
        rows: Vec<Vec<String>>,
    },
    Figure(Figure),
}

impl Report {
    pub(crate) fn new(title: &str, verdict: String, subtitle: String) -> Self {
        Self { title: title.into(), verdict, subtitle, ..Self::default() }
    }

    pub(crate) fn heading(&mut self, text: String) {
        self.sections.push(Section::Heading { text });
    }

    pub(crate) fn text(&mut self, text: String) {
        self.sections.push(Section::Text { text });
    }

    pub(crate) fn explorer(&mut self, explorer: serde_json::Value) {
        self.sections.push(Section::Explorer(explorer));
    }

    pub(crate) fn table(&mut self, title: &str, left: usize, rows: Vec<Vec<String>>) {
        self.sections.push(Section::Table { title: title.into(), left, rows });
    }

    pub(crate) fn figure(&mut self, figure: Figure) {
        self.sections.push(Section::Figure(figure));
    }

    /// Regret, or mistakes, against the bound.
    pub(crate) fn regret(&mut self, trace: &[Record], as_mistakes: bool, lower_bound: Option<f64>) {
        let rounds = || [0].into_iter().chain(trace.iter().map(|record| record.rounds));
        let from_zero = |value: &dyn Fn(&Record) -> f64| {
            [0.0].into_iter().chain(trace.iter().map(value)).collect::<Vec<_>>()
        };
        let (what, offset) = if as_mistakes { ("mistakes", 1.0) } else { ("regret", 0.0) };
        let mut figure = Figure::new(
            if as_mistakes { "Mistakes" } else { "Regret" },
            "",
            Axis::titled("round"),
            Axis::titled(what),
        );
        figure.add(
            Trace::line(
                what,
                rounds(),
                from_zero(&|record| record.regret + offset * record.best_loss),
                PALETTE[0],
            )
            .bold(),
        );
        if as_mistakes {
            figure.add(Trace::line("best hypothesis", rounds(), from_zero(&|record| record.best_loss), GREY));
        }
        if trace.iter().any(|record| record.bound.is_some()) {
            let bounds = trace
                .iter()
                .map(|record| record.bound.map_or(f64::NAN, |bound| bound + offset * record.best_loss));
            figure.add(Trace::line("proven upper bound", rounds().skip(1), bounds, PALETTE[1]).dashed());
        }
        if let Some((bound, last)) = lower_bound.zip(trace.last()) {
            figure.add(Trace::dots(
                &format!("proven lower bound, {}", short(bound)),
                [last.rounds],
                [bound],
                INK,
            ));
        }
        self.figure(figure);
    }

    /// The report as JSON. Each figure has the `data` and `layout` that plotly takes.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has only text for keys")
    }

    /// The page.
    pub fn to_html(&self) -> String {
        Self::page(&self.to_json())
    }

    /// The page for what [`Self::to_json`] gave.
    pub fn page(json: &str) -> String {
        let packed = &include_bytes!(concat!(env!("OUT_DIR"), "/plotly.zst"))[..];
        let plotly = zstd::Decoder::with_buffer(packed)
            .and_then(std::io::read_to_string)
            .expect("the build packed it");
        let (head, tail) = include_str!("page.html").split_once("<!-- data -->").unwrap_or_default();
        let data = json.replace('<', "\\u003c");
        let code = [
            include_str!("plots.js"),
            include_str!("series.js"),
            include_str!("explorer.js"),
            include_str!("page.js"),
        ]
        .concat();
        format!(
            "{head}{plotly}<script id=\"report\" type=\"application/json\">{data}</script><script>{code}</script>{tail}"
        )
    }
}
