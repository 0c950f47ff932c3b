//! Writes CSV and Parquet. A file takes its name only when it is whole.

use super::formula::needs_guard;
use super::keys::{Keys, Text};
use crate::error::{misuse, refuse};
use crate::text::inert;
use crate::{Error, Result};
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use hedgerow::Monitor;
use hedgerow::store::Draft;
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;

/// Cells that one thread formats at a time.
const CELLS_IN_A_CHUNK: usize = 32 << 10;
const CELLS_IN_A_ROW_GROUP: usize = 1 << 19;

/// The contents of an output column.
pub(crate) enum Cells<'a> {
    /// Keys, at the sheet's source rows.
    Keys(Cow<'a, Keys>),
    /// A number for each row of the sheet; NaN is written as missing.
    Numbers(Box<dyn Fn(usize) -> f64 + Sync + 'a>),
}

/// A table to be written.
#[derive(Default)]
pub(crate) struct Sheet<'a> {
    pub rows: usize,
    /// The row of the keys for each row; empty if they are the same.
    pub source_rows: Cow<'a, [u32]>,
    pub columns: Vec<(String, Cells<'a>)>,
}

/// Refuses outputs that would replace an input or each other.
pub(crate) fn check_outputs<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: &[(&str, Option<&Path>)],
) -> Result<()> {
    let resolved = |path: &Path| {
        let in_folder =
            || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.into())
    };
    let inputs: Vec<_> = inputs
        .into_iter()
        .map(|path| if path == "-" { "/dev/stdin".as_ref() } else { path })
        .map(resolved)
        .collect();
    let mut taken: Vec<(&str, std::path::PathBuf)> = Vec::new();
    for (option, path) in outputs.iter().filter_map(|&(option, path)| Some((option, path?))) {
        let (target, shown) =
            (if path == "-" { path.into() } else { resolved(path) }, inert(&path.to_string_lossy()));
        if target.is_dir() {
            refuse!("{shown} is a folder; give {option} the name of a file");
        }
        if inputs
            .iter()
            .any(|input| *input == target && input.is_file() || input.is_dir() && target.starts_with(input))
        {
            refuse!("{option} {shown} would overwrite an input, or be read as one; choose another name");
        }
        if let Some((other, _)) =
            taken.iter().find(|(_, other)| *other == target && target != Path::new("/dev/null"))
        {
            misuse!("{other} and {option} both name {shown}; give each its own file");
        }
        if path.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("xlsx") || extension.eq_ignore_ascii_case("xls")
        }) {
            misuse!(
                "{option} cannot write Excel files; end the name in .csv, which Excel opens, or in .parquet"
            );
        }
        taken.push((option, target));
    }
    Ok(())
}

/// An output that has been written, and takes its name on [`Output::commit`].
#[must_use]
pub(crate) struct Output(Option<Draft>);

impl Output {
    pub fn write(path: &Path, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<Self> {
        // A device or a pipe cannot be replaced, only written to.
        let special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        let mut draft = (path != "-" && !special).then(|| Draft::new(path)).transpose()?;
        let written = match &mut draft {
            Some(draft) => write(draft.file()),
            None if special => {
                std::fs::File::options().write(true).open(path).and_then(|mut file| write(&mut file))
            }
            None => write(&mut io::stdout()).and_then(|()| io::stdout().flush()),
        };
        written.map_err(|error| match error.downcast::<hedgerow::Error>() {
            Ok(stopped) => stopped.into(),
            Err(error) => Error::file(inert(&path.to_string_lossy()), &error),
        })?;
        Ok(Self(draft))
    }

    /// If `durable`, the file is on the disk on return.
    pub fn commit(self, durable: bool) -> Result<()> {
        Ok(self.0.map_or(Ok(()), |draft| draft.commit(durable))?)
    }
}

impl<'a> Sheet<'a> {
    pub fn add_keys(&mut self, name: &str, keys: &'a Keys) {
        self.columns.push((name.into(), Cells::Keys(Cow::Borrowed(keys))));
    }

    pub fn add_numbers(&mut self, name: &str, number: impl Fn(usize) -> f64 + Sync + 'a) {
        self.columns.push((name.into(), Cells::Numbers(Box::new(number))));
    }

    pub fn source_row(&self, row: usize) -> usize {
        self.source_rows.get(row).map_or(row, |&row| row as usize)
    }

    /// Writes in the format that the name's ending asks for.
    pub fn write(&self, path: &Path, monitor: &Monitor) -> Result<Output> {
        let name = path.to_string_lossy().to_lowercase();
        monitor.begin(format!("writing {}", inert(&path.to_string_lossy())), self.rows as u64);
        let separator = if name.trim_end_matches(".gz").ends_with(".tsv") { b'\t' } else { b',' };
        let csv = Csv {
            separator,
            packed: name.ends_with(".gz"),
            terminal: path == "-" && io::stdout().is_terminal(),
        };
        let is_parquet = name.ends_with(".parquet");
        Output::write(path, |out| {
            if is_parquet { self.write_parquet(out, monitor) } else { self.write_csv(out, csv, monitor) }
        })
    }

    fn write_csv(&self, out: &mut (dyn Write + Send), csv: Csv, monitor: &Monitor) -> io::Result<()> {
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
                        Cells::Keys(keys) => csv.push_text(&mut bytes, &keys.get(self.source_row(row))),
                        Cells::Numbers(number) => match number(row) {
                            value if value.is_nan() => {}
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

    fn write_parquet(&self, out: &mut (dyn Write + Send), monitor: &Monitor) -> io::Result<()> {
        use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowWriter, compute_leaves};
        use parquet::file::properties::{EnabledStatistics, WriterProperties};
        let mut properties = WriterProperties::builder().set_compression(parquet::basic::Compression::SNAPPY);
        for (name, _) in self.columns.iter().filter(|(_, cells)| matches!(cells, Cells::Numbers(_))) {
            // Forecasts neither repeat nor pack.
            properties = (properties.set_column_dictionary_enabled(name.as_str().into(), false))
                .set_column_statistics_enabled(name.as_str().into(), EnabledStatistics::None)
                .set_column_compression(name.as_str().into(), parquet::basic::Compression::UNCOMPRESSED);
        }
        let types: Vec<_> = self.columns.iter().map(|(_, cells)| Stored::of(cells)).collect();
        let batch = |rows: std::ops::Range<usize>| {
            let array = |((name, cells), stored): (&(String, Cells), &Stored)| {
                Ok((name.clone(), self.array(cells, stored, rows.clone())?, true))
            };
            let arrays: io::Result<Vec<_>> = self.columns.par_iter().zip(&types).map(array).collect();
            RecordBatch::try_from_iter_with_nullable(arrays?).map_err(io::Error::other)
        };
        let unwrapped = |error| match error {
            parquet::errors::ParquetError::External(inner) => {
                inner.downcast().map_or_else(io::Error::other, |error| *error)
            }
            other => io::Error::other(other),
        };
        let schema = batch(0..0)?.schema();
        let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties.build()))
            .and_then(ArrowWriter::into_serialized_writer);
        let (mut writer, factory) = writer.map_err(unwrapped)?;
        let group_rows = CELLS_IN_A_ROW_GROUP.div_ceil(self.columns.len().clamp(1, 32));
        for (index, first) in (0..self.rows).step_by(group_rows).enumerate() {
            let batch = batch(first..self.rows.min(first + group_rows))?;
            let encode = |(column, mut writer): (usize, ArrowColumnWriter)| {
                compute_leaves(schema.field(column), batch.column(column))?
                    .iter()
                    .try_for_each(|leaf| writer.write(leaf))?;
                writer.close()
            };
            let mut write_group = || {
                let chunks: parquet::errors::Result<Vec<_>> =
                    factory.create_column_writers(index)?.into_par_iter().enumerate().map(encode).collect();
                let mut group = writer.next_row_group()?;
                chunks?.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
                group.close()
            };
            write_group().map_err(unwrapped)?;
            monitor.advance(group_rows as u64);
            monitor.check().map_err(io::Error::other)?;
        }
        writer.close().map(drop).map_err(unwrapped)
    }

    fn array(&self, cells: &Cells, stored: &Stored, rows: std::ops::Range<usize>) -> io::Result<ArrayRef> {
        let sources = rows.clone().map(|row| self.source_row(row));
        let text = match cells {
            Cells::Numbers(number) => {
                return Ok(Arc::new(
                    rows.map(|row| Some(number(row)).filter(|value| !value.is_nan()))
                        .collect::<Float64Array>(),
                ));
            }
            Cells::Keys(keys) => match &**keys {
                Keys::Whole(whole) => return whole.to_array(sources).map_err(io::Error::other),
                Keys::Text(text) => text,
            },
        };
        let codes = sources.map(|row| text.codes[row] as usize);
        Ok(match stored {
            Stored::Integers(values) => Arc::new(codes.map(|code| values[code]).collect::<Int64Array>()),
            Stored::Floats(values) => Arc::new(codes.map(|code| values[code]).collect::<Float64Array>()),
            Stored::AsItIs => Arc::new(
                codes
                    .map(|code| Some(text.entry(code)).filter(|entry| !entry.is_empty()))
                    .collect::<StringArray>(),
            ),
        })
    }
}

/// The type that a text column gets in Parquet, with its entries in that type.
enum Stored {
    Integers(Vec<Option<i64>>),
    Floats(Vec<Option<f64>>),
    AsItIs,
}

impl Stored {
    fn of(cells: &Cells) -> Self {
        /// Only spellings that a number gives back, so that `06` stays text.
        fn exact<T: std::str::FromStr + ToString>(text: &Text) -> Option<Vec<Option<T>>> {
            let same = |entry: &str| {
                entry.parse().ok().filter(|value: &T| value.to_string() == entry.trim_end_matches(".0"))
            };
            text.entries()
                .map(|entry| if entry.is_empty() { Some(None) } else { same(entry).map(Some) })
                .collect()
        }
        match cells {
            Cells::Keys(keys) => match &**keys {
                Keys::Text(text) if text.numeric => exact(text)
                    .map(Self::Integers)
                    .or_else(|| exact(text).map(Self::Floats))
                    .unwrap_or(Self::AsItIs),
                _ => Self::AsItIs,
            },
            Cells::Numbers(_) => Self::AsItIs,
        }
    }
}

#[derive(Clone, Copy)]
struct Csv {
    separator: u8,
    packed: bool,
    terminal: bool,
}

impl Csv {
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
