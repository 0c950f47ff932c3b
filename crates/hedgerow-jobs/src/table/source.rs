//! Opens a table of any format, as far as its header, so that the job can say what it wants of each column.

use super::csv::dialect;
use super::csv::parser::{BLOCK, Blocks, Parser};
use super::frame::{Table, Want};
use super::heading::{HeaderKind, Heading};
use super::limits::{LONGEST_ROW, check_shape};
use super::number::Decimal;
use super::parquet::{ParquetFile, Store};
use super::stream::Stream;
use super::typed::Typed;
use super::{arrow, excel, pandas};
use crate::Result;
use crate::error::refuse;
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use hedgerow::Monitor;
use std::io;
use std::path::{Path, PathBuf};

/// Where a table comes from.
#[derive(Clone, Debug)]
pub enum Input {
    /// A file or folder; `-` is standard input.
    Path(PathBuf),
    /// A data frame. Messages count its rows from 0.
    Frame {
        /// What messages call it.
        name: String,
        /// Its columns.
        schema: SchemaRef,
        /// Its rows.
        batches: Vec<RecordBatch>,
        /// How many of the first columns are levels of its index.
        indexes: usize,
    },
}

impl Input {
    pub(crate) fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }
}

/// What a file may leave open.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadOptions {
    /// The decimal mark [default: found from the file]
    #[arg(long, value_name = "MARK", ignore_case = true, hide_possible_values = false)]
    pub decimal: Option<Decimal>,
    /// The text encoding, such as windows-1252 [default: found from the file]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The worksheet of an Excel file [default: the first that holds a table]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

/// A table whose header has been read.
pub(crate) struct Source {
    pub name: String,
    pub heading: Heading,
    /// Whether a typed source's columns are to be written back with their types.
    pub keeps_types: bool,
    size: u64,
    remark: Option<String>,
    body: Body,
}

enum Body {
    Text(Blocks, Mark),
    Parquet(ParquetFile),
    Frame(SchemaRef, Vec<RecordBatch>),
}

/// How the decimal mark is found.
enum Mark {
    Given(Decimal),
    ByFile,
    /// A workbook has true numbers beside numbers that were typed as text.
    ByCell,
}

/// The libraries for binary formats may panic on a damaged file.
fn guarded<T>(name: &str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| refuse!("{name}: the file is damaged; write it again"))
}

impl Source {
    pub fn open(input: &Input, options: &ReadOptions, kind: HeaderKind) -> Result<Self> {
        match input {
            Input::Path(path) => Self::from_stream(Stream::open(path)?, options, kind),
            Input::Frame { name, schema, batches, indexes } => {
                let mut source = Self::typed(
                    name.clone(),
                    0,
                    schema.clone(),
                    Body::Frame(schema.clone(), batches.clone()),
                );
                source.heading.indexes.extend(0..*indexes);
                Ok(source)
            }
        }
    }

    fn typed(name: String, size: u64, schema: SchemaRef, body: Body) -> Self {
        let names = schema.fields().iter().map(|field| field.name().clone()).collect();
        Self {
            name,
            heading: Heading { names, indexes: pandas::index_columns(&schema), ..Heading::default() },
            size,
            keeps_types: false,
            remark: None,
            body,
        }
    }

    pub fn from_stream(mut stream: Stream, options: &ReadOptions, kind: HeaderKind) -> Result<Self> {
        let (name, size) = (stream.name.clone(), stream.size);
        if stream.start().starts_with(b"PAR1\x15")
            || stream.start().starts_with(b"PAR1") && stream.start().contains(&0)
        {
            let file = guarded(&name, || {
                let store = match stream.path.take() {
                    Some(path) => Store::File(path),
                    None => Store::Memory(stream.read_all()?.into()),
                };
                ParquetFile::open(&name, size, store)
            })?;
            return Ok(Self::typed(name, size, file.schema().clone(), Body::Parquet(file)));
        }
        let mut remark = None;
        let is_workbook =
            [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"].iter().any(|magic| stream.start().starts_with(*magic));
        if is_workbook {
            let text;
            (text, remark) =
                guarded(&name, || excel::to_csv(&name, &stream.read_all()?, options.sheet.as_deref()))?;
            stream.blocks.reader = Some(Box::new(io::Cursor::new(text)));
            stream.blocks.fill(BLOCK)?;
        } else {
            stream.decode(options.encoding.as_deref())?;
        }
        let mut blocks = stream.blocks;
        let few_lines = |bytes: &[u8]| {
            let lines = bytes.split(|&byte| byte == b'\n' || byte == b'\r').filter(|line| !line.is_empty());
            lines.take(dialect::FEWEST_SAMPLED + 1).count() <= dialect::FEWEST_SAMPLED
        };
        while blocks.reader.is_some() && blocks.buffer.len() <= LONGEST_ROW && few_lines(&blocks.buffer) {
            blocks.fill(blocks.buffer.len())?;
        }
        let whole = blocks.reader.is_none();
        blocks.separator = if is_workbook { b',' } else { dialect::separator(&blocks.buffer, whole) };
        let Some(heading) = Heading::find(&dialect::sample(&blocks.buffer, whole, blocks.separator), kind)
        else {
            match super::csv::scanner::Scanner::new(&blocks.buffer, blocks.separator).record(0) {
                Err(fault) => refuse!("{name}, row 1: {fault}"),
                Ok(_) => refuse!("{name}: the table is empty; it needs a header and at least one row"),
            }
        };
        check_shape(&name, 0, heading.names.len())?;
        Ok(Self {
            name,
            heading,
            size,
            remark,
            keeps_types: false,
            body: Body::Text(
                blocks,
                if is_workbook { Mark::ByCell } else { options.decimal.map_or(Mark::ByFile, Mark::Given) },
            ),
        })
    }

    /// Whether the names come from the format, and so cannot be data.
    pub fn is_typed(&self) -> bool {
        !matches!(self.body, Body::Text(..))
    }

    /// Whether commas part the cells, and nobody has said what one means inside a cell.
    pub fn commas_are_in_doubt(&self) -> bool {
        matches!(&self.body, Body::Text(blocks, Mark::ByFile | Mark::ByCell) if blocks.separator == b',')
    }

    /// Whether a column holds text, going by its type or its first cells.
    pub fn holds_text(&self, column: usize) -> bool {
        let text = |schema: &SchemaRef| {
            let field = schema.field(column);
            !arrow::holds_numbers(field) && *field.data_type() != arrow_schema::DataType::Boolean
        };
        match &self.body {
            Body::Text(..) => self.heading.looks_like_text(column),
            Body::Parquet(file) => text(file.schema()),
            Body::Frame(schema, _) => text(schema),
        }
    }

    /// Takes what was read as the header for the first row.
    pub fn first_row_is_data(&mut self) {
        let heading = &mut self.heading;
        let width = heading
            .sample
            .iter()
            .map(|row| row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        let width =
            if heading.names.last().is_some_and(String::is_empty) { width.max().unwrap_or(0) } else { 0 };
        let unnamed = vec![String::new(); heading.names.len().max(width)];
        heading.sample.insert(0, std::mem::replace(&mut heading.names, unnamed));
        heading.data = heading.start;
    }

    pub fn read(self, mut wants: Vec<Want>, monitor: &Monitor) -> Result<Table> {
        let Self { name, heading, keeps_types, size, remark, body } = self;
        for (column, want) in wants.iter_mut().enumerate() {
            *want = match &body {
                Body::Text(..) if *want == Want::Guess && heading.looks_like_text(column) => Want::Both,
                Body::Text(..) => *want,
                _ if matches!(want, Want::Guess | Want::Both) && heading.indexes.contains(&column) => {
                    Want::Key
                }
                Body::Parquet(file) => arrow::suited(*want, file.schema(), column),
                Body::Frame(schema, _) => arrow::suited(*want, schema, column),
            };
        }
        let mut table = Table::new(&name, &heading.names, &heading.groups, &wants);
        table.remarks.extend(remark);
        heading.indexes.iter().for_each(|&column| table.columns[column].is_index = true);
        if let Body::Parquet(ParquetFile { stored: schema, .. }) | Body::Frame(schema, _) = &body
            && keeps_types
        {
            for ((column, field), want) in table.columns.iter_mut().zip(schema.fields()).zip(&wants) {
                column.typed = Typed::new(field, want.keys()).filter(|_| *want != Want::Skip);
            }
        }
        match body {
            Body::Text(mut blocks, mark) => {
                let cells = heading.sample.iter().flat_map(|row| row.iter().zip(&wants));
                let numbers = cells.filter(|(_, want)| want.numbers()).map(|(cell, _)| cell);
                let decimal = match mark {
                    Mark::Given(decimal) => Some(decimal),
                    Mark::ByFile => dialect::decimal(numbers, blocks.separator),
                    Mark::ByCell => None,
                };
                blocks.buffer.drain(..heading.data.0);
                let parser = Parser::new(wants, blocks.separator, decimal);
                return parser.read(blocks, table, heading.data.1 + 1, size, monitor);
            }
            Body::Parquet(file) => guarded(&name, || file.read(&mut table, &wants, monitor))?,
            Body::Frame(schema, batches) => {
                table.numbers =
                    vec![0.0; batches.iter().map(RecordBatch::num_rows).sum::<usize>() * table.stride];
                for batch in batches {
                    let arrays = batch.columns().iter().zip(&wants).filter(|(_, want)| **want != Want::Skip);
                    let arrays: Vec<_> = arrays.map(|(array, _)| array.clone()).collect();
                    arrow::append(&mut table, (&schema, &wants), &arrays, batch.num_rows(), 0)?;
                }
            }
        }
        Ok(table)
    }
}
