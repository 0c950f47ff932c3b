//! Opens a table of any format, as far as its header, so that the job can say what it wants of each column.

use super::delimited::{BLOCK, Blocks, Parser};
use super::frame::{Table, Want};
use super::heading::{Heading, Layout};
use super::limits::{LONGEST_ROW, TOO_PACKED, check_shape, may_unpack};
use super::number::Decimal;
use super::parquet::{ParquetFile, Store};
use super::{arrow, dialect, excel};
use crate::error::{misuse, refuse};
use crate::text::{inert, quoted};
use crate::{Error, Result};
use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use hedgerow::Monitor;
use std::io::{self, Read};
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

/// The bytes of a file or of standard input, unpacked.
pub(crate) struct Stream {
    pub name: String,
    /// The size on disk; 0 if unknown.
    pub size: u64,
    /// Where the same bytes can be read again.
    path: Option<PathBuf>,
    blocks: Blocks,
}

/// Counts the bytes that pass.
struct Counted<R>(R, u64);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1 += read as u64)
    }
}

struct Unpacked<R>(Counted<flate2::read::MultiGzDecoder<Counted<R>>>);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if may_unpack(self.0.0.get_ref().1, self.0.1) {
            self.0.read(buffer)
        } else {
            Err(io::Error::other(TOO_PACKED))
        }
    }
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self> {
        let (name, size, reader): (_, _, Box<dyn Read + Send>) = if path == "-" {
            ("standard input".to_owned(), 0, Box::new(io::stdin()))
        } else {
            let name = inert(&path.to_string_lossy());
            let file = std::fs::File::open(path).map_err(|error| Error::file(&name, &error))?;
            (name, file.metadata().map_or(0, |metadata| metadata.len()), Box::new(file))
        };
        let blocks = Blocks { name: name.clone(), buffer: Vec::new(), reader: Some(reader), separator: b',' };
        let mut stream = Self { name, size, path: Some(path.into()).filter(|_| size > 0), blocks };
        stream.blocks.fill(BLOCK)?;
        if stream.start().starts_with(&[0x1f, 0x8b]) {
            stream.path = None;
            stream
                .wrap(|packed| Unpacked(Counted(flate2::read::MultiGzDecoder::new(Counted(packed, 0)), 0)))?;
        }
        Ok(stream)
    }

    /// The first bytes.
    pub fn start(&self) -> &[u8] {
        &self.blocks.buffer
    }

    pub fn take_reader(&mut self) -> Box<dyn Read + Send> {
        let rest = self.blocks.reader.take().unwrap_or_else(|| Box::new(io::empty()));
        Box::new(io::Cursor::new(std::mem::take(&mut self.blocks.buffer)).chain(rest))
    }

    fn wrap<R: Read + Send + 'static>(&mut self, wrap: impl FnOnce(Box<dyn Read + Send>) -> R) -> Result<()> {
        self.blocks.reader = Some(Box::new(wrap(self.take_reader())));
        self.blocks.fill(BLOCK)
    }

    pub fn read_all(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size as usize);
        self.take_reader().read_to_end(&mut bytes).map_err(|error| Error::file(&self.name, &error))?;
        Ok(bytes)
    }

    /// Turns the stream into UTF-8.
    pub fn decode(&mut self, options: &ReadOptions) -> Result<()> {
        let encoding = match &options.encoding {
            Some(label) => match encoding_rs::Encoding::for_label(label.as_bytes()) {
                Some(encoding) => encoding,
                None => misuse!("{} is not an encoding; try utf-8, utf-16 or windows-1252", quoted(label)),
            },
            None => {
                let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
                detector.feed(self.start(), self.blocks.reader.is_none());
                detector.guess(None, chardetng::Utf8Detection::Allow)
            }
        };
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8));
        self.wrap(|bytes| decoder.bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes))?;
        if self.start().contains(&0) {
            refuse!(
                "{}: this is not a format that hedgerow reads; save it as UTF-8 CSV, or set --encoding",
                self.name
            );
        }
        Ok(())
    }
}

/// A table whose header has been read.
pub(crate) struct Source {
    pub name: String,
    pub heading: Heading,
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
    pub fn open(input: &Input, options: &ReadOptions, layout: Layout) -> Result<Self> {
        match input {
            Input::Path(path) => Self::from_stream(Stream::open(path)?, options, layout),
            Input::Frame { name, schema, batches } => {
                Ok(Self::typed(name.clone(), 0, schema.clone(), Body::Frame(schema.clone(), batches.clone())))
            }
        }
    }

    fn typed(name: String, size: u64, schema: SchemaRef, body: Body) -> Self {
        let names = schema.fields().iter().map(|field| field.name().clone()).collect();
        Self { name, heading: Heading { names, ..Heading::default() }, size, remark: None, body }
    }

    pub fn from_stream(mut stream: Stream, options: &ReadOptions, layout: Layout) -> Result<Self> {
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
            stream.decode(options)?;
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
        let Some(heading) = Heading::find(&dialect::sample(&blocks.buffer, whole, blocks.separator), layout)
        else {
            match super::records::Cursor::new(&blocks.buffer, blocks.separator).record(0) {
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
            let kind = schema.field(column).data_type();
            !kind.is_numeric() && *kind != arrow_schema::DataType::Boolean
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
        let Self { name, heading, size, remark, body } = self;
        for (column, want) in wants.iter_mut().enumerate() {
            *want = match &body {
                Body::Text(..) if *want == Want::Guess && heading.looks_like_text(column) => Want::Both,
                Body::Text(..) => *want,
                Body::Parquet(file) => arrow::suited(*want, file.schema().field(column).data_type()),
                Body::Frame(schema, _) => arrow::suited(*want, schema.field(column).data_type()),
            };
        }
        let mut table = Table::new(&name, &heading.names, &heading.groups, &wants);
        table.remarks.extend(remark);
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
            Body::Frame(_, batches) => {
                table.numbers =
                    vec![0.0; batches.iter().map(RecordBatch::num_rows).sum::<usize>() * table.stride];
                for batch in batches {
                    let arrays = batch.columns().iter().zip(&wants).filter(|(_, want)| **want != Want::Skip);
                    let arrays: Vec<_> = arrays.map(|(array, _)| array.clone()).collect();
                    arrow::append(&mut table, &wants, &arrays, batch.num_rows(), 0)?;
                }
            }
        }
        Ok(table)
    }
}
