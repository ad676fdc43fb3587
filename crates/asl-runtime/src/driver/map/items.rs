//! A Map's items, and the inputs that `ItemSelector` and `ItemBatcher` make of them.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use crate::Value;
use crate::definition::{Batcher, Cx, Frame, Map, MapItem, Reader};
use crate::driver::shared::Shared;
use crate::driver::thread::apply;
use crate::driver::{Host, Request};
use crate::eval::IntegerField;
use crate::failure::Failure;
use crate::value::{ValueInternals, View};

const READER_FAILED: &str = "States.ItemReaderFailed";

pub(super) struct ItemSource<H: Host> {
    selector: Option<crate::definition::Eval>,
    /// The Map's effective input, which the selector reads.
    input: Value,
    /// An array: all the items, or the chunk read last.
    items: Value,
    /// An array, if the items are an object's members.
    keys: Value,
    source: Value,
    next: usize,
    /// How many items have been taken, over all chunks.
    taken: usize,
    reading: Option<Box<Reading<H>>>,
    batch: Option<Box<Batch>>,
}

struct Reading<H: Host> {
    request: Value,
    /// What `MaxItems` still allows.
    allowance: i64,
    serial: u64,
    pending: Option<H::Pending>,
}

struct Batch {
    max_items: usize,
    max_bytes: usize,
    /// A batch's input, with `Items` empty.
    envelope: Value,
    items: Vec<Value>,
    bytes: usize,
}

/// An iteration's input, and how many items it stands for.
pub(super) type Input = (Value, usize);

impl<H: Host> ItemSource<H> {
    pub fn new(cx: &Cx<'_>, map: &Map, input: Value) -> Result<Self, Failure> {
        let mut this = Self::of(Value::NULL);
        if map.reader.is_none() {
            let items = apply(map.items.as_ref().map(|field| field.1), cx, &input)?;
            match items.view() {
                View::Array(_) => this.items = items.into_owned(),
                View::Object(members) if map.distributed => {
                    this.keys = members.iter().map(|(key, _)| Value::from(key)).collect();
                    this.items = members.values().cloned().collect();
                }
                _ => {
                    return Err(cx.bad_field(
                        "Items",
                        map.items.as_ref().map_or("", |field| field.0),
                        "an array",
                        &items,
                    ));
                }
            }
        }
        this.selector = map.item_selector;
        this.input = input;
        Ok(this)
    }

    /// Inputs that are ready as they are.
    pub fn of(items: Value) -> Self {
        let source = MapItem::state_data();
        Self {
            selector: None,
            input: Value::NULL,
            items,
            keys: Value::NULL,
            source,
            next: 0,
            taken: 0,
            reading: None,
            batch: None,
        }
    }

    /// Evaluates the fields of `ItemReader` and `ItemBatcher`.
    pub fn configure(&mut self, cx: &Cx<'_>, map: &Map) -> Result<(), Failure> {
        self.reading = map
            .reader
            .as_ref()
            .map(|reader| Reading::new(cx, reader, &self.input))
            .transpose()?;
        self.batch = map
            .batcher
            .as_ref()
            .map(|batcher| Batch::new(cx, batcher, &self.input))
            .transpose()?;
        Ok(())
    }

    /// How many items there are, once that is known.
    pub fn total(&self) -> Option<usize> {
        self.reading.is_none().then(|| self.known())
    }

    /// How many items there are at least.
    pub fn known(&self) -> usize {
        self.taken + self.items.as_array().map_or(0, <[_]>::len) - self.next
    }

    /// Lets go of the Map's input, so that `ResultPath` can write into it without a copy.
    pub fn release(&mut self) {
        self.input = Value::NULL;
    }

    #[inline]
    pub fn poll_next(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Input>, Failure>> {
        loop {
            let item = ready!(self.poll_item(shared, frame, cx))?;
            let Some(batch) = &mut self.batch else {
                return Poll::Ready(Ok(item.map(|item| (item, 1))));
            };
            let Some(item) = item else {
                return Poll::Ready(Ok(batch.close()));
            };
            if let Some(full) = batch.add(item) {
                return Poll::Ready(Ok(Some(full)));
            }
            ready!(shared.host.budget().poll_charge(1));
        }
    }

    #[inline]
    fn poll_item(
        &mut self,
        shared: &mut Shared<H>,
        frame: &mut Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<Option<Value>, Failure>> {
        let value = loop {
            if let Some(value) = self.items.as_array().and_then(|items| items.get(self.next)) {
                break value;
            }
            if !ready!(self.poll_chunk(shared, frame, cx))? {
                return Poll::Ready(Ok(None));
            }
        };
        let key = self.keys.as_array().and_then(|keys| keys.get(self.next));
        let item = MapItem {
            index: self.taken,
            value,
            key,
            source: &self.source,
        };
        self.next += 1;
        self.taken += 1;
        Poll::Ready(Ok(Some(match (self.selector, key) {
            (Some(selector), _) => selector(
                &Cx {
                    item: Some(&item),
                    ..shared.cx(frame)
                },
                &self.input,
            )?,
            (None, Some(key)) => Value::from_iter([("Key", key.clone()), ("Value", value.clone())]),
            (None, None) => value.clone(),
        })))
    }

    /// Whether there was another chunk.
    fn poll_chunk(
        &mut self,
        shared: &mut Shared<H>,
        frame: &Frame,
        cx: &mut Context<'_>,
    ) -> Poll<Result<bool, Failure>> {
        let Some(reading) = &mut self.reading else {
            return Poll::Ready(Ok(false));
        };
        let wanted = usize::try_from(reading.allowance)
            .map_err(|_| Failure::named(READER_FAILED, "MaxItems must not be negative."))?;
        let pending = reading.pending.get_or_insert_with(|| {
            let chunking = shared.host.chunking();
            let mut request = reading.request.clone();
            request.insert("MaxItems", wanted.min(chunking.items).into());
            request.insert("MaxBytes", chunking.bytes.into());
            shared
                .host
                .request(&frame.position, reading.serial, Request::Read(request))
        });
        let reply = ready!(Pin::new(pending).poll(cx));
        let reply = reply.map_err(|failure| {
            Failure::named(
                READER_FAILED,
                failure.cause().unwrap_or("The read timed out."),
            )
        })?;
        (self.items, self.keys, self.source) = (
            reply["Items"].clone(),
            reply["Keys"].clone(),
            reply["Source"].clone(),
        );
        self.next = 0;
        reading.pending = None;
        reading.serial += 1;
        reading.allowance -= self
            .items
            .as_array()
            .map_or(0, |items| items.len().try_into().unwrap_or(i64::MAX));
        reading.request.insert("Cursor", reply["Cursor"].clone());
        if reply["Cursor"].is_null() || reading.allowance <= 0 {
            self.reading = None;
        }
        Poll::Ready(Ok(true))
    }
}

impl<H: Host> Reading<H> {
    fn new(cx: &Cx<'_>, reader: &Reader, input: &Value) -> Result<Box<Self>, Failure> {
        let id = format!(
            "{}/{}/{}",
            cx.config.definition.name,
            cx.environment.execution_name(),
            cx.frame.position
        );
        let request = Value::from_iter([
            ("Id", id.into()),
            ("Resource", reader.resource.into()),
            (
                "Parameters",
                apply(reader.parameters, cx, input)?.into_owned(),
            ),
            ("ReaderConfig", (reader.config)(cx, input)?),
            ("Cursor", Value::NULL),
        ]);
        let allowance = cx
            .amount(&reader.max_items, &IntegerField::MAX_ITEMS, input)?
            .filter(|&most| most != 0);
        Ok(Box::new(Self {
            request,
            allowance: allowance.unwrap_or(i64::MAX),
            serial: 0,
            pending: None,
        }))
    }
}

impl Batch {
    fn new(cx: &Cx<'_>, batcher: &Batcher, input: &Value) -> Result<Box<Self>, Failure> {
        let mut envelope = Value::from_iter([("Items", Vec::new().into())]);
        if let Some(batch_input) = batcher.batch_input {
            envelope.insert("BatchInput", batch_input(cx, input)?);
        }
        let max_bytes = cx
            .count(&batcher.max_bytes, &IntegerField::BATCH_BYTES, input)?
            .unwrap_or(usize::MAX);
        Ok(Box::new(Self {
            max_items: cx
                .count(&batcher.max_items, &IntegerField::BATCH_ITEMS, input)?
                .unwrap_or(usize::MAX),
            max_bytes: max_bytes
                .min(cx.config.limits.payload_bytes)
                .saturating_sub(envelope.json_len()),
            envelope,
            items: Vec::new(),
            bytes: 0,
        }))
    }

    /// Gives a batch if this item fills it, or does not fit it.
    fn add(&mut self, item: Value) -> Option<Input> {
        let closed = if self.bytes + item.json_len() > self.max_bytes {
            self.close()
        } else {
            None
        };
        self.bytes += item.json_len() + 1;
        self.items.push(item);
        // A batch that was closed for its size had room for more items, so the new one has too.
        closed.or_else(|| {
            if self.items.len() >= self.max_items {
                self.close()
            } else {
                None
            }
        })
    }

    fn close(&mut self) -> Option<Input> {
        let count = Some(self.items.len()).filter(|&count| count > 0)?;
        let mut input = self.envelope.clone();
        input.insert("Items", std::mem::take(&mut self.items).into());
        self.bytes = 0;
        Some((input, count))
    }
}
