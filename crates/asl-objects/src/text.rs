//! An object as a window of text that moves along it: fetched, decompressed and decoded.

use std::fmt::Display;
use std::io::{self, BufRead, ErrorKind, Read};

use bytes::{Buf, Bytes};
use encoding_rs::{Decoder, DecoderResult, UTF_8};
use flate2::bufread::MultiGzDecoder;

use crate::common::{MAX_ITEM_BYTES, Result, cause};
use crate::store::Blob;

/// How much one request to a store fetches.
const BLOCK_BYTES: u64 = 2 << 20;
/// How much is decoded, and so parsed, between two yields to the runtime.
const STEP_BYTES: usize = 64 << 10;

pub(super) struct Text {
    blocks: Blocks,
    bytes: Decompressor,
    scratch: Vec<u8>,
    decoder: Decoder,
    window: String,
    /// How much of the window has been consumed.
    at: usize,
    /// The line breaks that have left the window.
    passed: LineBreaks,
    end: Option<End>,
}

enum End {
    Complete,
    /// The error is kept until a reader needs text from beyond this point.
    Invalid,
}

impl Text {
    pub async fn open(blob: Blob) -> Result<Self> {
        Self::in_pieces(blob, BLOCK_BYTES, STEP_BYTES).await
    }

    pub async fn in_pieces(blob: Blob, block_bytes: u64, step_bytes: usize) -> Result<Self> {
        let mut blocks = Blocks {
            blob,
            block_bytes,
            fetched: 0,
        };
        let block = blocks.next().await?;
        // The magic numbers of gzip and zstd cannot start valid text, so detection is safe.
        let bytes = match block.bytes[..] {
            [0x1f, 0x8b, ..] => Decompressor::Gzip(Box::new(MultiGzDecoder::new(block))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                Decompressor::Zstd(zstd::Decoder::with_buffer(block).map_err(cause)?)
            }
            _ => Decompressor::Plain(block),
        };
        Ok(Self {
            blocks,
            bytes,
            scratch: vec![0; step_bytes],
            decoder: UTF_8.new_decoder(),
            window: String::new(),
            at: 0,
            passed: LineBreaks::default(),
            end: None,
        })
    }

    /// What has been decoded and not yet consumed.
    pub fn rest(&self) -> &str {
        &self.window[self.at..]
    }

    pub fn consume(&mut self, length: usize) {
        self.at += length;
    }

    /// Whether nothing follows [`rest`](Self::rest).
    pub fn is_complete(&self) -> bool {
        matches!(self.end, Some(End::Complete))
    }

    /// Extends a [`rest`](Self::rest) that holds only part of an item. It about doubles, so that
    /// parsing the item again from its start takes linear time in all.
    pub async fn extend(&mut self) -> Result<()> {
        let length = self.rest().len();
        self.check_item(length)?;
        if matches!(self.end, Some(End::Invalid)) {
            return Err(self.fault(length, "the text is not valid; save the file as UTF-8"));
        }
        self.passed = self.passed.and(&self.window[..self.at]);
        self.window.drain(..self.at);
        self.at = 0;
        let goal = (length * 2).min(MAX_ITEM_BYTES);
        while self.end.is_none() && self.window.len() <= goal {
            self.decode().await?;
        }
        Ok(())
    }

    /// Refuses an item that starts here and takes `length` bytes, if that is too many.
    pub fn check_item(&self, length: usize) -> Result<()> {
        if length > MAX_ITEM_BYTES {
            let fault = "the item is larger than 8 MiB, or a quote or bracket in it is not closed";
            return Err(self.fault(0, fault));
        }
        Ok(())
    }

    /// Consumes white space, and gives the byte after it.
    pub async fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.at = self.window.len() - self.rest().trim_ascii_start().len();
            if !self.rest().is_empty() || self.is_complete() {
                return Ok(self.rest().bytes().next());
            }
            self.extend().await?;
        }
    }

    /// Parses the next line that is not blank.
    pub async fn line<T>(&mut self, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        if self.peek().await?.is_none() {
            return Ok(None);
        }
        let length = loop {
            match self
                .rest()
                .bytes()
                .position(|byte| matches!(byte, b'\n' | b'\r'))
            {
                Some(length) => break length,
                None if self.is_complete() => break self.rest().len(),
                None => self.extend().await?,
            }
        };
        self.take(length, parse).map(Some)
    }

    /// Parses and consumes an item of `length` bytes.
    pub fn take<T>(&mut self, length: usize, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
        self.check_item(length)?;
        let item = parse(&self.rest()[..length]).map_err(|fault| self.fault(0, fault))?;
        self.consume(length);
        Ok(item)
    }

    /// Says what is wrong at `offset` in [`rest`](Self::rest), and on which line.
    pub fn fault(&self, offset: usize, fault: impl Display) -> String {
        let breaks = self.passed.and(&self.window[..self.at + offset]);
        format!("line {}: {fault}", breaks.feeds.max(breaks.returns) + 1)
    }

    async fn decode(&mut self) -> Result<()> {
        tokio::task::yield_now().await;
        let length = loop {
            match self.bytes.read(&mut self.scratch) {
                Ok(length) => break length,
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    *self.bytes.block() = self.blocks.next().await?;
                }
                Err(error) => return Err(format!("cannot decompress it: {error}")),
            }
        };
        let last = length == 0;
        let room = self
            .decoder
            .max_utf8_buffer_length_without_replacement(length);
        self.window.reserve(room.unwrap_or_default());
        let bytes = &self.scratch[..length];
        let (result, _) =
            self.decoder
                .decode_to_string_without_replacement(bytes, &mut self.window, last);
        self.end = match result {
            DecoderResult::InputEmpty => last.then_some(End::Complete),
            _ => Some(End::Invalid),
        };
        Ok(())
    }
}

/// Lines end in either character or in both, so the larger count is the number of lines.
#[derive(Clone, Copy, Default)]
struct LineBreaks {
    feeds: usize,
    returns: usize,
}

impl LineBreaks {
    fn and(self, text: &str) -> Self {
        Self {
            feeds: self.feeds + text.matches('\n').count(),
            returns: self.returns + text.matches('\r').count(),
        }
    }
}

enum Decompressor {
    Plain(Block),
    Gzip(Box<MultiGzDecoder<Block>>),
    Zstd(zstd::Decoder<'static, Block>),
}

impl Decompressor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(block) => block.read(buffer),
            Self::Gzip(decoder) => decoder.read(buffer),
            Self::Zstd(decoder) => decoder.read(buffer),
        }
    }

    fn block(&mut self) -> &mut Block {
        match self {
            Self::Plain(block) => block,
            Self::Gzip(decoder) => decoder.get_mut(),
            Self::Zstd(decoder) => decoder.get_mut(),
        }
    }
}

struct Blocks {
    blob: Blob,
    block_bytes: u64,
    fetched: u64,
}

impl Blocks {
    async fn next(&mut self) -> Result<Block> {
        let range = self.fetched..self.blob.size().min(self.fetched + self.block_bytes);
        self.fetched = range.end;
        Ok(Block {
            last: range.end == self.blob.size(),
            bytes: if range.is_empty() {
                Bytes::new()
            } else {
                self.blob.read(range).await?
            },
        })
    }
}

/// The part of the object at hand. Once spent it gives `WouldBlock`, from which both
/// decompressors resume.
struct Block {
    bytes: Bytes,
    last: bool,
}

impl BufRead for Block {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.bytes.is_empty() && !self.last {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(&self.bytes)
    }

    fn consume(&mut self, length: usize) {
        self.bytes.advance(length);
    }
}

impl Read for Block {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
