//! The parts of one array or object in a JSON document, read one at a time.

use asl_value::Value;

use crate::common::{Item, Result};
use crate::text::Text;

pub(super) struct Json {
    text: Text,
    /// The open containers, outermost first. The last one holds the items.
    open: Vec<Container>,
}

struct Container {
    is_object: bool,
    /// How many parts have begun.
    parts: usize,
}

impl Json {
    /// Moves to the container at `pointer`, a JSON Pointer.
    pub async fn open(text: Text, pointer: &str) -> Result<Self> {
        let mut json = Self {
            text,
            open: Vec::new(),
        };
        let absent = || format!("there is no array or object at the `ItemsPointer` {pointer:?}");
        if !json.enter().await? {
            return Err(json.text.fault(0, "expected a JSON array or object"));
        }
        for token in pointer.split('/').skip(1) {
            let token = token.replace("~1", "/").replace("~0", "~");
            loop {
                let name = json.begin_part().await?.ok_or_else(absent)?;
                let index = || name.as_u64().map(|index| index.to_string());
                if name.as_str() == Some(&token) || index().as_ref() == Some(&token) {
                    break;
                }
                json.skip().await?;
            }
            if !json.enter().await? {
                return Err(absent());
            }
        }
        Ok(json)
    }

    pub async fn next(&mut self) -> Result<Option<Item>> {
        if let Some(name) = self.begin_part().await? {
            let value = value(&mut self.text).await?;
            let key = name.as_str().is_some().then_some(name);
            return Ok(Some(Item { key, value }));
        }
        // A document that was cut short, or that is really JSON Lines, must not pass.
        while !self.open.is_empty() {
            if self.begin_part().await?.is_some() {
                self.skip().await?;
            }
        }
        if self.text.peek().await?.is_some() {
            let fault = "text follows the JSON document; for one value a line, \
                         set `InputType` to `JSONL`";
            return Err(self.text.fault(0, fault));
        }
        Ok(None)
    }

    async fn enter(&mut self) -> Result<bool> {
        let Some(bracket @ (b'[' | b'{')) = self.text.peek().await? else {
            return Ok(false);
        };
        self.text.consume(1);
        self.open.push(Container {
            is_object: bracket == b'{',
            parts: 0,
        });
        Ok(true)
    }

    /// Moves to the next part's value and gives its key or index, or else leaves the container.
    async fn begin_part(&mut self) -> Result<Option<Value>> {
        let (Some(container), text) = (self.open.last_mut(), &mut self.text) else {
            return Ok(None);
        };
        let closing = if container.is_object { '}' } else { ']' };
        if eat(text, closing).await? {
            self.open.pop();
            return Ok(None);
        }
        let index = container.parts;
        container.parts += 1;
        if index > 0 && !eat(text, ',').await? {
            return Err(text.fault(0, format_args!("expected `,` or `{closing}`")));
        }
        if !container.is_object {
            return Ok(Some(index.into()));
        }
        if text.peek().await? != Some(b'"') {
            return Err(text.fault(0, "expected a key in double quotes"));
        }
        let key = value(text).await?;
        if !eat(text, ':').await? {
            return Err(text.fault(0, "expected `:`"));
        }
        Ok(Some(key))
    }

    /// Passes a value of any size. Only its brackets and quotes are checked.
    async fn skip(&mut self) -> Result<()> {
        let text = &mut self.text;
        text.peek().await?;
        let mut extent = ValueEnd::default();
        loop {
            if let Some(length) = extent.scan(text.rest()) {
                text.consume(length);
                return Ok(());
            }
            text.consume(text.rest().len());
            if text.is_complete() {
                return Err(text.fault(0, "the JSON document is cut short"));
            }
            text.extend().await?;
        }
    }
}

/// Reads the value that comes next.
pub(super) async fn value(text: &mut Text) -> Result<Value> {
    text.peek().await?;
    let length = loop {
        match ValueEnd::default().scan(text.rest()) {
            Some(length) => break length,
            None if text.is_complete() => break text.rest().len(),
            None => text.extend().await?,
        }
    };
    text.take(length, parse)
}

pub(super) fn parse(item: &str) -> Result<Value> {
    item.parse()
        .map_err(|error| format!("invalid JSON ({error} of the item that starts here)"))
}

async fn eat(text: &mut Text, punctuation: char) -> Result<bool> {
    let found = text.peek().await?.map(char::from) == Some(punctuation);
    text.consume(found.into());
    Ok(found)
}

/// Finds where a value ends, across any number of pieces.
#[derive(Default)]
struct ValueEnd {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl ValueEnd {
    fn scan(&mut self, piece: &str) -> Option<usize> {
        for (at, byte) in piece.bytes().enumerate() {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' if self.in_string && self.depth == 0 => return Some(at + 1),
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = byte == b'\\',
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' | b',' | ..=b' ' if self.depth == 0 => return Some(at),
                b']' | b'}' if self.depth == 1 => return Some(at + 1),
                b']' | b'}' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}
