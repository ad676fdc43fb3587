//! One pass over an `ItemReader`'s items, which can go on from any cursor that it gave.

use asl_value::Value;

use crate::common::{Item, Result};
use crate::config::{Config, Format, Source};
use crate::items::Items;
use crate::store::{Blob, CHANGED, Entry, Location};
use crate::text::Text;
use crate::{Objects, manifest};

pub(super) enum Reading {
    Listing(Location, Vec<Entry>),
    Files(Box<Files>),
}

/// Objects whose items are chained.
pub(super) struct Files {
    /// The object, prefix or manifest that was asked for.
    origin: Location,
    manifest_etag: Option<String>,
    /// Set only if `origin` names a single object, not a prefix or a manifest.
    version_id: Option<String>,
    locations: Vec<Location>,
    format: Format,
    current: Option<File>,
}

struct File {
    index: usize,
    etag: String,
    items: Items,
    /// How many items have been read.
    position: u64,
}

impl Reading {
    pub async fn open(objects: &Objects, config: Config) -> Result<Self> {
        let origin = config.location.clone();
        let opened = Self::locate(objects, config).await;
        opened.map_err(|cause| origin.with_cause(&cause))
    }

    async fn locate(objects: &Objects, config: Config) -> Result<Self> {
        let Config {
            location: origin,
            mut version_id,
            source,
        } = config;
        let bucket = objects.get(&origin.bucket)?;
        let mut manifest_etag = None;
        let (locations, format) = match source {
            Source::Listing => {
                let entries = bucket.list(&origin.key).await?;
                return Ok(Self::Listing(origin, entries));
            }
            Source::Object(format) => (vec![origin.clone()], format),
            Source::Flattened(format) => {
                version_id = None;
                // Folder markers and flags like `_SUCCESS` hold no items.
                let entries = bucket.list(&origin.key).await?.into_iter();
                let entries = entries.filter(|entry| {
                    entry.size > 0 || !(entry.is_readable || entry.key.ends_with('/'))
                });
                let locate = |entry: Entry| Location::new(&origin.bucket, &entry.key);
                (entries.map(locate).collect(), format)
            }
            Source::AthenaManifest(_) | Source::InventoryManifest => {
                let blob = Blob::open(objects, &origin, version_id.take().as_deref()).await?;
                manifest_etag = Some(blob.etag().to_owned());
                let text = Text::open(blob).await?;
                match source {
                    Source::AthenaManifest(format) => (manifest::athena(text).await?, format),
                    _ => manifest::inventory(text, &origin.bucket).await?,
                }
            }
        };
        Ok(Self::Files(Box::new(Files {
            origin,
            manifest_etag,
            version_id,
            locations,
            format,
            current: None,
        })))
    }

    /// Fills `chunk` from `cursor` on. Gives the items' source and the next cursor.
    pub async fn read(
        &mut self,
        objects: &Objects,
        cursor: &Value,
        chunk: &mut Chunk,
    ) -> Result<(String, Value)> {
        match self {
            Self::Listing(prefix, entries) => {
                let next = list(entries, cursor.as_str().unwrap_or(""), chunk);
                Ok((format!("s3://{}", prefix.bucket), next.into()))
            }
            Self::Files(files) => files.read(objects, cursor, chunk).await,
        }
    }
}

/// Adds the entries from the key `first` on, and gives the key of the first that did not fit.
fn list<'a>(entries: &'a [Entry], first: &str, chunk: &mut Chunk) -> Option<&'a str> {
    for entry in &entries[entries.partition_point(|entry| *entry.key < *first)..] {
        if !chunk.has_room() {
            return Some(&entry.key);
        }
        let known = |value: Value| Value::from(entry.is_readable.then_some(value));
        let value = Value::from_iter([
            ("Etag", known(entry.etag.as_str().into())),
            ("Key", entry.key.as_str().into()),
            ("LastModified", known(entry.modified.into())),
            ("Size", known(entry.size.into())),
            // `object_store` does not report it.
            ("StorageClass", "STANDARD".into()),
        ]);
        chunk.push(Item { key: None, value });
    }
    None
}

impl Files {
    async fn read(
        &mut self,
        objects: &Objects,
        cursor: &Value,
        chunk: &mut Chunk,
    ) -> Result<(String, Value)> {
        let index = self.find(cursor)?;
        let Some(location) = self.locations.get(index).cloned() else {
            return Ok((self.origin.to_string(), Value::NULL));
        };
        let filled = self.fill(objects, index, cursor, chunk).await;
        filled.map_err(|cause| location.with_cause(&cause))?;
        Ok((location.to_string(), self.cursor(index)))
    }

    /// The index of the cursor's file.
    fn find(&self, cursor: &Value) -> Result<usize> {
        let Some(key) = cursor["Key"].as_str() else {
            return Ok(0);
        };
        if cursor["Manifest"].as_str() != self.manifest_etag.as_deref() {
            return Err(self.origin.with_cause(CHANGED));
        }
        if self.manifest_etag.is_some() {
            let index = cursor["File"]
                .as_u64()
                .and_then(|index| index.try_into().ok());
            return index.ok_or_else(|| format!("{cursor} is not a cursor"));
        }
        // Objects may have come and gone since the cursor's listing was made.
        let found = self
            .locations
            .binary_search_by(|location| location.key.as_str().cmp(key));
        found.map_err(|_| Location::new(&self.origin.bucket, key).with_cause(CHANGED))
    }

    /// Leaves the file in `current` unless it has ended.
    async fn fill(
        &mut self,
        objects: &Objects,
        index: usize,
        cursor: &Value,
        chunk: &mut Chunk,
    ) -> Result<()> {
        let position = cursor["Item"].as_u64().unwrap_or(0);
        let is_expected = |etag: &str| cursor["Etag"].as_str().is_none_or(|other| other == etag);
        let mut file = match self.current.take() {
            // The open file lags behind the cursor if another worker served the chunks in between.
            Some(file)
                if file.index == index && file.position <= position && is_expected(&file.etag) =>
            {
                file
            }
            _ => {
                let location = &self.locations[index];
                let blob = Blob::open(objects, location, self.version_id.as_deref()).await?;
                if !is_expected(blob.etag()) {
                    return Err(CHANGED.into());
                }
                File {
                    index,
                    etag: blob.etag().to_owned(),
                    items: Items::open(blob, &self.format).await?,
                    position: 0,
                }
            }
        };
        while file.position < position {
            file.items.next().await?.ok_or(CHANGED)?;
            file.position += 1;
        }
        while chunk.has_room() {
            let Some(item) = file.items.next().await? else {
                return Ok(());
            };
            file.position += 1;
            chunk.push(item);
        }
        self.current = Some(file);
        Ok(())
    }

    /// The cursor after a chunk of the file at `index`.
    fn cursor(&self, index: usize) -> Value {
        let file = self.current.as_ref();
        let index = index + usize::from(file.is_none());
        let Some(location) = self.locations.get(index) else {
            return Value::NULL;
        };
        Value::from_iter([
            ("Manifest", Value::from(self.manifest_etag.as_deref())),
            ("File", index.into()),
            ("Key", location.key.as_str().into()),
            ("Etag", file.map(|file| file.etag.as_str()).into()),
            ("Item", file.map_or(0, |file| file.position).into()),
        ])
    }
}

pub(super) struct Chunk {
    pub items: Vec<Value>,
    pub keys: Vec<Value>,
    pub bytes: u64,
    pub max_items: u64,
    pub max_bytes: u64,
}

impl Chunk {
    pub fn has_room(&self) -> bool {
        (self.items.len() as u64) < self.max_items && self.bytes <= self.max_bytes
    }

    pub fn push(&mut self, Item { key, value }: Item) {
        self.bytes += (value.json_len() + key.as_ref().map_or(0, Value::json_len)) as u64;
        self.items.push(value);
        self.keys.extend(key);
    }
}
