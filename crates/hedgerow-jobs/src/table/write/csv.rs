//! Writes CSV, a chunk of rows on each thread.

use super::sheet::{Cells, Sheet};
use crate::table::formula::needs_guard;
use crate::table::keys::{Keys, Whole};
use crate::text::inert;
use hedgerow::Monitor;
use rayon::prelude::*;
use std::io::{self, Write};

/// Cells that one thread formats at a time.
const CELLS_IN_A_CHUNK: usize = 32 << 10;

impl Sheet<'_> {
    pub(super) fn write_csv(
        &self,
        out: &mut (dyn Write + Send),
        csv: Csv,
        monitor: &Monitor,
    ) -> io::Result<()> {
        let mut header = Vec::new();
        for (name, _) in &self.columns {
            csv.push_text(&mut header, name);
            header.push(csv.separator);
        }
        header.pop();
        header.push(b'\n');
        out.write_all(&csv.finish(header)?)?;

        let chunk_rows = CELLS_IN_A_CHUNK.div_ceil(self.columns.len().max(1));
        let format = |first: usize| {
            let (mut bytes, mut digits) = (Vec::with_capacity(CELLS_IN_A_CHUNK * 20), zmij::Buffer::new());
            for row in first..self.rows.min(first + chunk_rows) {
                for (_, cells) in &self.columns {
                    match cells {
                        Cells::Keys(keys) => csv.push_key(&mut bytes, keys, self.source_row(row)),
                        Cells::Numbers(number) => match number(row) {
                            value if value.is_nan() => {}
                            value if self.has_integers && value.fract() == 0.0 => {
                                bytes.extend(format!("{value:.0}").bytes())
                            }
                            value => bytes.extend_from_slice(digits.format_finite(value).as_bytes()),
                        },
                    }
                    bytes.push(csv.separator);
                }
                bytes.pop();
                bytes.push(b'\n');
            }
            csv.finish(bytes)
        };
        if self.rows <= chunk_rows {
            return out.write_all(&format(0)?);
        }
        // One wave of chunks is written while the next is formatted.
        let firsts: Vec<_> = (0..self.rows).step_by(chunk_rows).collect();
        let mut ready: Vec<Vec<u8>> = Vec::new();
        for wave in firsts.chunks(4 * rayon::current_num_threads()).chain([&[][..]]) {
            let (written, next) = rayon::join(
                || ready.iter().try_for_each(|bytes| out.write_all(bytes)),
                || wave.par_iter().map(|&first| format(first)).collect::<io::Result<_>>(),
            );
            written?;
            ready = next?;
            monitor.advance((wave.len() * chunk_rows) as u64);
            monitor.check().map_err(io::Error::other)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Csv {
    pub separator: u8,
    pub packed: bool,
    pub terminal: bool,
}

impl Csv {
    #[inline]
    fn push_key(self, bytes: &mut Vec<u8>, keys: &Keys, row: usize) {
        match keys {
            Keys::Whole(whole) if whole.kind.is_integer() && whole.values[row] != Whole::MISSING => {
                bytes.extend_from_slice(itoa::Buffer::new().format(whole.values[row]).as_bytes());
            }
            _ => self.push_text(bytes, &keys.get(row)),
        }
    }

    #[inline]
    fn push_text(self, bytes: &mut Vec<u8>, text: &str) {
        let plain = |byte: &u8| matches!(byte, b'-'..=b':' | b'A'..=b'z' | b' ');
        if text.as_bytes().first().is_none_or(u8::is_ascii_alphanumeric) && text.as_bytes().iter().all(plain)
        {
            return bytes.extend_from_slice(text.as_bytes());
        }
        let guard = if needs_guard(text) { "'" } else { "" };
        let text = if self.terminal { inert(text) } else { text.to_owned() };
        // Other separators are quoted too: a spreadsheet set to one would start a new cell there.
        let _ = match text.contains([',', ';', '\t', '"', '\n', '\r', '#']) {
            true => write!(bytes, "\"{guard}{}\"", text.replace('"', "\"\"")),
            false => write!(bytes, "{guard}{text}"),
        };
    }

    /// A gzip file may be a series of members, so chunks are packed apart.
    fn finish(self, bytes: Vec<u8>) -> io::Result<Vec<u8>> {
        if !self.packed {
            return Ok(bytes);
        }
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(2));
        encoder.write_all(&bytes)?;
        encoder.finish()
    }
}
