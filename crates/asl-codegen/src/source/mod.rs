//! The text of a definition, and places in it.

mod embedded;
mod search;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

pub(crate) use embedded::{Embedded, Mapped};

/// The most bytes that a definition may have, as UTF-8 and after substitution. AWS allows 1 MB.
pub const MAX_DEFINITION_BYTES: usize = 4 << 20;

/// A file as it was written. Every span points into its text.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: Arc<str>,
    format: Format,
    /// Where decoding first met bytes that are not text.
    undecodable: Option<usize>,
    /// For a text made of tokens: the offset of each, and its line and column in its file.
    anchors: Vec<(usize, usize, usize)>,
    /// The definition, if it came by way of a deployment template. Otherwise `text` is the definition.
    embedded: Option<Arc<Embedded>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Yaml,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>, format: Format) -> Self {
        Self {
            name: name.into(),
            text: text.into().into(),
            format,
            undecodable: None,
            anchors: Vec::new(),
            embedded: None,
        }
    }

    /// Says where the text's tokens were written, as offsets with their lines and columns, in order.
    #[must_use]
    pub fn anchored(self, anchors: Vec<(usize, usize, usize)>) -> Self {
        Self { anchors, ..self }
    }

    /// Decodes UTF-8, or what a byte-order mark names.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Self {
        let name = name.into();
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        Self {
            format: Format::of_file(&name, &text),
            undecodable: malformed.then(|| text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0)),
            name,
            text: text.into(),
            anchors: Vec::new(),
            embedded: None,
        }
    }

    /// Reads the file at `path`, which diagnostics call `name`.
    pub fn read(path: impl AsRef<Path>, name: impl Into<String>) -> io::Result<Self> {
        Self::from_reader(File::open(path)?, name)
    }

    /// Reads `reader` to its end, or refuses it as soon as it passes the size limit.
    pub fn from_reader(reader: impl Read, name: impl Into<String>) -> io::Result<Self> {
        let mut bytes = Vec::new();
        let enough_to_refuse = MAX_DEFINITION_BYTES as u64 + 1;
        reader.take(enough_to_refuse).read_to_end(&mut bytes)?;
        if bytes.len() > MAX_DEFINITION_BYTES {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, too_large()));
        }
        Ok(Self::from_bytes(name, &bytes))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The line and the column, in characters, of a byte offset. Both count from 1.
    pub fn line_column(&self, offset: usize) -> (usize, usize) {
        let mut places = self.lines_and_columns([offset]);
        places.next().unwrap_or_default()
    }

    /// The same for offsets that never fall, in one pass over the text.
    pub(crate) fn lines_and_columns(
        &self,
        offsets: impl IntoIterator<Item = usize>,
    ) -> impl Iterator<Item = (usize, usize)> {
        let (mut done, mut line, mut column) = (0, 1, 1);
        offsets.into_iter().map(move |offset| {
            let earlier = self.anchors.partition_point(|anchor| anchor.0 <= offset);
            if let Some(&(start, line, column)) = self.anchors[..earlier].last() {
                let passed = self.text.get(start..offset).unwrap_or_default();
                return (line, column + passed.chars().count());
            }
            let end = self.text.floor_char_boundary(offset).max(done);
            let passed = &self.text[std::mem::replace(&mut done, end)..end];
            line += passed.matches('\n').count();
            column = match passed.rsplit_once('\n') {
                Some((_, last_line)) => last_line.chars().count() + 1,
                None => column + passed.chars().count(),
            };
            (line, column)
        })
    }

    /// The name that picks this definition out of its deployment template, if it has one.
    pub fn machine(&self) -> Option<&str> {
        self.embedded().map(|it| &*it.machine)
    }

    pub(crate) fn with_embedded(self, embedded: Embedded) -> Self {
        let embedded = Some(Arc::new(embedded));
        Self { embedded, ..self }
    }

    pub(crate) fn embedded(&self) -> Option<&Embedded> {
        self.embedded.as_deref()
    }

    pub(crate) fn undecodable(&self) -> Option<usize> {
        self.undecodable
    }
}

impl Format {
    /// YAML may open with a brace too, so a name that says YAML is believed.
    fn of_file(name: &str, text: &str) -> Self {
        let extension = Path::new(name).extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml") {
            Self::Yaml
        } else {
            Self::of_text(text)
        }
    }

    /// JSON if `text` opens as JSON does, or as JSON with a comment or in UTF-16 does.
    pub(crate) fn of_text(text: &str) -> Self {
        if text.trim_start().starts_with(['{', '[', '/', '\0']) {
            Self::Json
        } else {
            Self::Yaml
        }
    }
}

pub(crate) fn too_large() -> String {
    let mebibytes = MAX_DEFINITION_BYTES >> 20;
    format!("the definition is larger than the limit of {mebibytes} MiB")
}
