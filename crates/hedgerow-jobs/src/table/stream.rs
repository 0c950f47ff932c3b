//! The bytes of a file or of standard input: unpacked and, for text, as UTF-8.

use super::csv::parser::{BLOCK, Blocks};
use super::limits::{TOO_PACKED, may_unpack};
use crate::error::{misuse, refuse};
use crate::text::{inert, quoted};
use crate::{Error, Result};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) struct Stream {
    pub name: String,
    /// The size on disk; 0 if unknown.
    pub size: u64,
    /// Where the same bytes can be read again.
    pub(super) path: Option<PathBuf>,
    pub(super) blocks: Blocks,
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

    /// Turns the stream into UTF-8, from the encoding with this label if one is given.
    pub fn decode(&mut self, label: Option<&str>) -> Result<()> {
        let encoding = match label {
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
                "{}: this is not CSV, gzip, Parquet or Excel; save it as one of these or, if it is text, set --encoding",
                self.name
            );
        }
        Ok(())
    }
}
