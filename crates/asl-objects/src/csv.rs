//! CSV as Step Functions reads it.
//!
//! The `csv` crate will not do: here a backslash escapes outside quotes too, and a quote that is
//! never closed is an error rather than a field that swallows the file.

use std::collections::HashSet;
use std::sync::Arc;

use asl_value::__private::ValueInternals;
use asl_value::Value;
use ecow::EcoString;

use crate::common::Result;
use crate::text::Text;

/// The names of the columns, which all rows share.
#[derive(Clone)]
pub(super) struct Header {
    names: Arc<[EcoString]>,
    /// No name needs an escape in JSON.
    plain: bool,
}

impl Header {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut seen = HashSet::new();
        let distinct = |name: &'a str| {
            if seen.insert(name) {
                Ok(name.into())
            } else {
                Err(format!("the CSV header {name:?} is repeated"))
            }
        };
        let names: Arc<[EcoString]> = names.into_iter().map(distinct).collect::<Result<_>>()?;
        let plain = |name: &EcoString| Value::string(name.clone()).json_len() == name.len() + 2;
        Ok(Self {
            plain: names.iter().all(plain),
            names,
        })
    }

    /// Pads a short row, and drops extra fields.
    fn item<'a>(&self, mut fields: impl Iterator<Item = &'a str>) -> Value {
        let member = |name: &EcoString| (name.clone(), fields.next().unwrap_or("").into());
        let members: Arc<[_]> = self.names.iter().map(member).collect();
        if self.plain {
            Value::plain_object(members)
        } else {
            Value::object(members)
        }
    }
}

pub(super) struct Csv {
    text: Text,
    row: Row,
    header: Header,
    /// How many rows of empty fields must be returned before the row in `ahead`.
    empty_rows: u64,
    ahead: Option<Result<Value>>,
}

impl Csv {
    /// Takes the header from the first row unless it is given.
    pub async fn open(
        mut text: Text,
        delimiter: Option<u8>,
        header: Option<Header>,
    ) -> Result<Self> {
        let mut row = Row {
            delimiter: delimiter.unwrap_or(b','),
            content: String::new(),
            ends: Vec::new(),
        };
        skip_delimiter_line(&mut text, &mut row).await?;
        let header = match header {
            Some(header) => header,
            None => read_header(&mut text, &mut row, delimiter.is_none()).await?,
        };
        Ok(Self {
            text,
            row,
            header,
            empty_rows: 0,
            ahead: None,
        })
    }

    /// Spreadsheets leave rows of empty fields at the end, so those count only if more follows.
    pub async fn next(&mut self) -> Result<Option<Value>> {
        while self.ahead.is_none() {
            match self.row.read(&mut self.text).await {
                Ok(None) => return Ok(None),
                Ok(Some(length)) => {
                    if self.row.content.is_empty() {
                        self.empty_rows += 1;
                    } else {
                        self.ahead = Some(Ok(self.header.item(self.row.fields())));
                    }
                    self.text.consume(length);
                }
                Err(cause) => self.ahead = Some(Err(cause)),
            }
        }
        if self.empty_rows > 0 {
            self.empty_rows -= 1;
            return Ok(Some(self.header.item(std::iter::empty())));
        }
        self.ahead.take().transpose()
    }
}

/// Files made for Excel may start with a line like `sep=;`.
async fn skip_delimiter_line(text: &mut Text, row: &mut Row) -> Result<()> {
    if let Some(length) = row.read(text).await?
        && let Some(&[declared]) = text.rest().as_bytes()[..length].strip_prefix(b"sep=")
    {
        if declared != row.delimiter {
            return Err(wrong_delimiter(text, declared));
        }
        text.consume(length);
    }
    Ok(())
}

fn wrong_delimiter(text: &Text, found: u8) -> String {
    let found = char::from(found);
    text.fault(
        0,
        format_args!("the file's delimiter seems to be {found:?}; set `CSVDelimiter`"),
    )
}

async fn read_header(text: &mut Text, row: &mut Row, comma_assumed: bool) -> Result<Header> {
    while let Some(length) = row.read(text).await? {
        if !row.content.is_empty() {
            // Spreadsheets in many locales save with semicolons, which would read as one column.
            if comma_assumed
                && row.ends.len() == 1
                && let Some(found) = row.content.bytes().find(|byte| b"|;\t".contains(byte))
            {
                return Err(wrong_delimiter(text, found));
            }
            // Spreadsheets also leave unnamed columns at the right. AWS keeps one, named "".
            let named = row.ends.partition_point(|&end| end < row.content.len()) + 1;
            let header = Header::new(row.fields().take(named + 1));
            let header = header.map_err(|fault| text.fault(0, fault))?;
            text.consume(length);
            return Ok(header);
        }
        text.consume(length);
    }
    Header::new([])
}

/// The fields of the last row read, end to end.
struct Row {
    delimiter: u8,
    content: String,
    ends: Vec<usize>,
}

/// Why a row could not be parsed.
enum RowError {
    Incomplete,
    /// The quote at this offset is never closed.
    Unclosed(usize),
    /// The quote at this offset is closed in the middle of a field.
    Stray(usize),
}

impl Row {
    fn fields(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        let field = move |&end| &self.content[std::mem::replace(&mut start, end)..end];
        self.ends.iter().map(field)
    }

    /// Parses the next row, and gives its length without consuming it.
    async fn read(&mut self, text: &mut Text) -> Result<Option<usize>> {
        loop {
            // This skips blank lines, and the second half of CRLF.
            let rest = text.rest().trim_start_matches(['\r', '\n']);
            text.consume(text.rest().len() - rest.len());
            if text.rest().is_empty() && text.is_complete() {
                return Ok(None);
            }
            match self.parse(text.rest(), text.is_complete()) {
                Ok(length) => return text.check_item(length).map(|()| Some(length)),
                Err(RowError::Incomplete) => text.extend().await?,
                Err(RowError::Unclosed(at)) => return Err(text.fault(at, "a quote is not closed")),
                Err(RowError::Stray(at)) => {
                    let fault = "a quoted field goes on after its closing quote; \
                                 check `CSVDelimiter`, and double any quote inside a field";
                    return Err(text.fault(at, fault));
                }
            }
        }
    }

    fn parse(&mut self, text: &str, complete: bool) -> Result<usize, RowError> {
        self.content.clear();
        self.ends.clear();
        let (bytes, delimiter) = (text.as_bytes(), self.delimiter);
        let ends_field = |byte| byte == delimiter || byte == b'\n' || byte == b'\r';
        let mut at = 0;
        loop {
            if bytes.get(at) == Some(&b'"') {
                let opening = at;
                loop {
                    at = self.copy(text, at + 1, |byte| byte == b'"') + 1;
                    match bytes.get(at) {
                        Some(b'"') => self.content.push('"'),
                        Some(&byte) if !ends_field(byte) => return Err(RowError::Stray(opening)),
                        None if complete && at > bytes.len() => {
                            return Err(RowError::Unclosed(opening));
                        }
                        _ => break,
                    }
                }
            } else {
                at = self.copy(text, at, ends_field);
            }
            self.ends.push(self.content.len());
            match bytes.get(at) {
                Some(&byte) if byte == delimiter => at += 1,
                None if !complete => return Err(RowError::Incomplete),
                _ => return Ok(at),
            }
        }
    }

    /// Copies up to the first unescaped byte that `stops`, and gives its offset. A backslash
    /// escapes a backslash, a quote or the delimiter, and is otherwise dropped.
    fn copy(&mut self, text: &str, mut at: usize, stops: impl Fn(u8) -> bool) -> usize {
        let bytes = text.as_bytes();
        loop {
            let run = bytes[at..]
                .iter()
                .position(|&byte| byte == b'\\' || stops(byte));
            let end = run.map_or(bytes.len(), |length| at + length);
            self.content.push_str(&text[at..end]);
            if bytes.get(end) != Some(&b'\\') {
                return end;
            }
            at = end + 1;
            if let Some(&byte) = bytes.get(at)
                && [b'\\', b'"', self.delimiter].contains(&byte)
            {
                self.content.push(byte.into());
                at += 1;
            }
        }
    }
}
