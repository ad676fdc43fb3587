//! The rows of a Parquet file, fetched one row group at a time.

mod row;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use asl_value::Value;
use bytes::buf::Reader;
use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{FooterTail, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::reader::{ReaderIter, TreeBuilder};
use parquet::schema::types::Type;

use crate::common::{MAX_ITEM_BYTES, Result, cause, run_blocking};
use crate::store::Blob;

/// The limits of Step Functions.
const MAX_FOOTER_BYTES: usize = 5 << 20;
const MAX_GROUP_BYTES: u64 = 256 << 20;

/// How much JSON one trip to a blocking thread decodes.
const BATCH_BYTES: usize = 256 << 10;

/// The library blocks for long, and panics on some damaged files, so it runs in [`run_blocking`].
pub(super) struct Parquet {
    blob: Blob,
    window: Window,
    file: Arc<SerializedFileReader<Window>>,
    groups: Range<usize>,
    rows: Option<ReaderIter>,
    batch: VecDeque<Result<Value>>,
    position: u64,
}

impl Parquet {
    pub async fn open(blob: Blob) -> Result<Self> {
        let invalid = || "not a Parquet file".to_owned();
        let size = blob.size();
        let tail_start = size.checked_sub(FOOTER_SIZE as u64).ok_or_else(invalid)?;
        let tail = blob.read(tail_start..size).await?;
        let tail = FooterTail::try_from(&tail[..]).map_err(|_| invalid())?;
        if tail.metadata_length() > MAX_FOOTER_BYTES {
            return Err("the Parquet footer is larger than 5 MiB".into());
        }
        let start = tail_start.checked_sub(tail.metadata_length() as u64);
        let window = Window {
            size,
            part: Arc::default(),
        };
        window
            .fetch(&blob, start.ok_or_else(invalid)?..size)
            .await?;
        let footer = window.clone();
        let file = run_blocking(|| SerializedFileReader::new(footer).map_err(cause)).await?;
        Ok(Self {
            blob,
            window,
            groups: 0..file.num_row_groups(),
            file: Arc::new(file),
            rows: None,
            batch: VecDeque::new(),
            position: 0,
        })
    }

    pub async fn next(&mut self) -> Result<Option<Value>> {
        while self.batch.is_empty() {
            if let Some(rows) = self.rows.take() {
                let schema = self.file.metadata().file_metadata().schema_descr_ptr();
                (self.batch, self.rows) =
                    run_blocking(move || Ok(decode(rows, schema.root_schema()))).await?;
            } else if let Some(index) = self.groups.next() {
                self.rows = self.open_group(index).await?;
            } else {
                return Ok(None);
            }
        }
        self.position += 1;
        let row = self.batch.pop_front().transpose();
        row.map_err(|fault| format!("row {}: {fault}", self.position))
    }

    async fn open_group(&mut self, index: usize) -> Result<Option<ReaderIter>> {
        if self.file.metadata().row_group(index).num_rows() <= 0 {
            return Ok(None);
        }
        let file = Arc::clone(&self.file);
        let range = run_blocking(move || extent(file.metadata().row_group(index))).await?;
        self.window.fetch(&self.blob, range).await?;
        let file = Arc::clone(&self.file);
        run_blocking(move || {
            let schema = file.metadata().file_metadata().schema_descr_ptr();
            let group = file.get_row_group(index).map_err(cause)?;
            TreeBuilder::new()
                .as_iter(schema, &*group)
                .map(Some)
                .map_err(cause)
        })
        .await
    }
}

/// Where in the file a row group lies.
fn extent(group: &RowGroupMetaData) -> Result<Range<u64>> {
    let (mut start, mut end, mut unpacked) = (u64::MAX, 0, 0_u64);
    for column in group.columns() {
        let (offset, length) = column.byte_range();
        start = start.min(offset);
        end = end.max(offset + length);
        unpacked = unpacked.saturating_add(column.uncompressed_size().unsigned_abs());
    }
    if unpacked.max(end.saturating_sub(start)) > MAX_GROUP_BYTES {
        return Err("a row group is larger than 256 MiB".into());
    }
    Ok(start..end)
}

/// The next rows, and `rows` again unless it has ended or failed.
fn decode(mut rows: ReaderIter, schema: &Type) -> (VecDeque<Result<Value>>, Option<ReaderIter>) {
    let (mut batch, mut bytes) = (VecDeque::new(), 0);
    while bytes < BATCH_BYTES {
        let fault = match rows
            .next()
            .map(|row| row.map(|row| row::object(&row, schema)))
        {
            Some(Ok(row)) if row.json_len() <= MAX_ITEM_BYTES => {
                bytes += row.json_len();
                batch.push_back(Ok(row));
                continue;
            }
            Some(Ok(_)) => Some("the item is larger than 8 MiB".into()),
            Some(Err(error)) => Some(cause(error)),
            None => None,
        };
        batch.extend(fault.map(Err));
        return (batch, None);
    }
    (batch, Some(rows))
}

/// A file of which one part is in memory.
#[derive(Clone)]
struct Window {
    size: u64,
    /// The part's offset and bytes.
    part: Arc<Mutex<(u64, Bytes)>>,
}

impl Window {
    async fn fetch(&self, blob: &Blob, range: Range<u64>) -> Result<()> {
        if range.is_empty() || range.end > self.size {
            return Err(DAMAGED.into());
        }
        self.set(0, Bytes::new());
        self.set(range.start, blob.read(range).await?);
        Ok(())
    }

    fn set(&self, offset: u64, bytes: Bytes) {
        *self.part.lock().unwrap_or_else(PoisonError::into_inner) = (offset, bytes);
    }

    /// The part from `start` on, if it holds at least `length` bytes.
    fn tail(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let (offset, bytes) = &*self.part.lock().unwrap_or_else(PoisonError::into_inner);
        let start = start
            .checked_sub(*offset)
            .and_then(|start| usize::try_from(start).ok());
        let start = start.filter(|start| start.saturating_add(length) <= bytes.len());
        let start = start.ok_or_else(|| ParquetError::General(DAMAGED.into()))?;
        Ok(bytes.slice(start..))
    }
}

const DAMAGED: &str = "the Parquet file is damaged";

impl Length for Window {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Window {
    type T = Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.tail(start, 0).map(Buf::reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.tail(start, length)?.slice(..length))
    }
}
