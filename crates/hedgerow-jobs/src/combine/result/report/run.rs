//! What a report is drawn from.

use crate::combine::options::Options;
use crate::combine::prepared::Prepared;
use crate::combine::result::scorer::Scorer;
use crate::names::shown;
use crate::text::inert;
use hedgerow::combine::Replay;
use hedgerow::combine::state::CombinerState;
use std::collections::BTreeSet;

pub(crate) struct Run<'a> {
    pub prepared: &'a Prepared,
    /// With weights.
    pub replay: &'a Replay,
    pub scorer: Scorer<'a>,
    pub state: Option<&'a CombinerState>,
    pub options: &'a Options,
}

impl Run<'_> {
    pub(super) fn series_name(&self, series: u32) -> String {
        inert(&shown(&self.prepared.series_name(series as usize)))
    }

    /// The table's name, or the hub's.
    pub(super) fn source(&self) -> String {
        let first = self.prepared.table.files.first().filter(|_| self.prepared.hub.is_some());
        let hub = first.and_then(|file| std::path::Path::new(file).ancestors().nth(3)?.file_name());
        hub.map_or_else(|| self.prepared.table.name(), |name| name.to_string_lossy().into())
    }

    /// A report is sent to others, who need not learn where the files lie.
    pub(super) fn without_folders(&self) -> impl Fn(&str) -> String {
        let tables = [&self.prepared.table]
            .into_iter()
            .chain(self.prepared.outcome_table.iter().map(|own| &own.table));
        let written = [&self.options.output, &self.options.weights]
            .into_iter()
            .flatten()
            .map(|path| path.to_string_lossy().into_owned());
        let mut folders = BTreeSet::new();
        for file in tables.flat_map(|table| table.files.iter().cloned()).chain(written) {
            let ends = file.match_indices(std::path::is_separator).filter(|own| own.0 > 0);
            folders.extend(ends.map(|(end, _)| file[..=end].to_owned()));
        }
        // A folder sorts before those inside it.
        move |text| folders.iter().rev().fold(text.to_owned(), |text, folder| text.replace(folder, ""))
    }
}
