//! Draws a shattered tree, in a terminal and in a report.

use super::class::NamedClass;
use crate::report::{Axis, Figure, GREY, INK, PALETTE, Trace};
use crate::text::inert;
use hedgerow::concept::ShatteredTree;
use serde_json::json;
use std::fmt;

/// A tree with its names, node by node and then leaf by leaf. Only its first levels are kept.
#[derive(Clone, Debug)]
pub(super) struct Drawing {
    names: Vec<String>,
    pub depth: u32,
}

impl Drawing {
    const DEEPEST: u32 = 7;

    pub fn new(tree: &ShatteredTree, class: &NamedClass) -> Self {
        let names = tree
            .points
            .iter()
            .map(|&point| class.point(point))
            .chain(tree.hypotheses.iter().map(|&leaf| class.hypothesis(leaf)));
        Self { names: names.take((2 << Self::DEEPEST) - 1).collect(), depth: tree.depth() as u32 }
    }

    /// Nodes count from 1.
    fn draw(&self, out: &mut fmt::Formatter, node: usize, indent: &str) -> fmt::Result {
        let is_leaf = node.ilog2() == self.depth;
        writeln!(out, "{}{}", inert(&self.names[node - 1]), if is_leaf { "" } else { "?" })?;
        for (label, branch, below) in [(0, '├', '│'), (1, '└', ' ')].into_iter().filter(|_| !is_leaf) {
            write!(out, "{indent}{branch}─{label}─ ")?;
            self.draw(out, 2 * node + label, &format!("{indent}{below}    "))?;
        }
        Ok(())
    }

    pub fn figure(&self) -> Figure {
        let (levels, nodes) = (self.depth.min(Self::DEEPEST), || 1..=self.names.len());
        let x = |node: usize| f64::from(node.ilog2());
        let y = |node: usize| ((node - (1 << node.ilog2())) as f64 + 0.5) / f64::from(1u32 << node.ilog2());
        let cut = if levels < self.depth {
            format!(" The first {levels} levels of {} are shown.", self.depth)
        } else {
            String::new()
        };
        let caption = format!(
            "Each node asks about a point. Each leaf names a hypothesis that gives all the answers on the way to it.{cut}"
        );
        let across = Axis::hidden().with("range", json!([-0.5, f64::from(levels) * 1.3 + 1.0]));
        let mut figure = Figure::new(
            "A shattered tree",
            &caption,
            across,
            Axis::hidden().with("range", json!([1.0, 0.0])),
        );
        for (label, colour) in [(0, GREY), (1, PALETTE[0])] {
            let edges = || nodes().filter(move |node| *node > 1 && node % 2 == label);
            let xs = edges().flat_map(|node| [x(node / 2), x(node), f64::NAN]);
            figure.add(
                Trace::line(
                    &format!("label {label}"),
                    xs,
                    edges().flat_map(|node| [y(node / 2), y(node), f64::NAN]),
                    colour,
                )
                .with("hoverinfo", "skip"),
            );
        }
        for (is_last, place) in [(false, "top center"), (true, "middle right")] {
            let own = || nodes().filter(|node| (node.ilog2() == levels) == is_last);
            let dots = Trace::dots("", own().map(x), own().map(y), INK)
                .labelled(own().map(|node| &self.names[node - 1]));
            figure.add(
                dots.with("mode", "markers+text")
                    .with("textposition", place)
                    .with("hoverinfo", "text")
                    .with("showlegend", false),
            );
        }
        figure.with("height", 140 + (20 << levels))
    }
}

impl fmt::Display for Drawing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("  ")?;
        self.draw(out, 1, "  ")
    }
}
