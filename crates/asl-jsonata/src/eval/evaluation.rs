//! One evaluation of an expression, and its limits.
//!
//! The limits count work and never time, so that a replay fails exactly where the original did.

use std::cell::{Cell, RefCell};

use asl_primitives::entropy::Entropy;
use asl_value::__private::MAX_DEPTH;
use asl_value::Value;

use super::item::Extent;
use super::{Error, Item, Result};

const MAX_STEPS: usize = 50_000_000;
/// All that an evaluation may allocate, whether or not it has freed it since.
const MAX_BYTES: usize = 1 << 30;
/// The JSON text of one computed value. Parts are shared, so this can far exceed its memory.
const MAX_SIZE: usize = 256 << 20;
/// The summed weights of the calls in progress, which take about 1 MB of stack in a debug build.
const MAX_CALL_WEIGHT: usize = 5_000;
const BYTES_PER_STEP: usize = 16;
/// Fewer steps than these cost about as much as the state around them.
const COSTLY_STEPS: usize = 64;

/// The execution that evaluates an expression.
pub trait Host: Entropy {
    /// Whether to give AWS's results where they differ from the reference engine's.
    fn follows_aws(&self) -> bool;
    /// Whether the scanning of regular expressions counts as steps. It does not in an execution
    /// that was stored before it did, whose replay must not meet a new limit.
    fn counts_scanning(&self) -> bool;
    /// Told how many steps a costly evaluation took, whether or not it succeeded.
    fn note_steps(&self, _steps: usize) {}
}

/// The state of an evaluation.
pub struct Evaluation<'a> {
    pub(crate) host: &'a dyn Host,
    document: Item<'a>,
    steps_left: Cell<usize>,
    bytes_left: Cell<usize>,
    calls_left: Cell<usize>,
    call_weight: Cell<usize>,
    now: Cell<Option<i64>>,
    /// Functions reach what they capture through here and own none of it, so that they can form
    /// neither a cycle nor a chain that is too long to drop.
    slots: RefCell<Vec<Item<'a>>>,
}

/// A variable that a function captures, or that is bound in the middle of a statement.
#[derive(Clone, Copy)]
pub struct Slot(usize);

/// Evaluates a compiled expression over the workflow's `variables`. `None` is undefined.
#[inline]
pub fn evaluate<'a, const N: usize>(
    host: &'a dyn Host,
    variables: [Option<&'a Value>; N],
    expression: fn(&Evaluation<'a>, [Option<&'a Value>; N]) -> Result<Item<'a>>,
) -> Result<Option<Value>> {
    let run = Evaluation::new(host);
    run.finish(expression(&run, variables)?)
}

impl<'a> Evaluation<'a> {
    /// An evaluation without an input document.
    #[inline]
    pub fn new(host: &'a dyn Host) -> Self {
        Self {
            host,
            document: Item::Undefined,
            steps_left: Cell::new(MAX_STEPS),
            bytes_left: Cell::new(MAX_BYTES),
            calls_left: Cell::new(usize::MAX),
            call_weight: Cell::new(0),
            now: Cell::new(None),
            slots: RefCell::new(Vec::new()),
        }
    }

    /// Gives it what test suites have and workflows lack: an input document, and a number of
    /// calls that may be in progress at once.
    #[must_use]
    pub fn for_suite(mut self, document: Option<&'a Value>, calls: usize) -> Self {
        self.document = super::variable(document);
        self.calls_left.set(calls);
        self
    }

    /// `$$`
    #[inline]
    pub fn document(&self) -> &Item<'a> {
        &self.document
    }

    /// Turns the expression's result into JSON.
    #[inline]
    pub fn finish(&self, result: Item<'a>) -> Result<Option<Value>> {
        match result {
            Item::Undefined => Ok(None),
            Item::Bool(value) => Ok(Some(value.into())),
            Item::Number(value) => Ok(Some(super::number::to_value(value))),
            Item::Owned(value) => Ok(Some(value)),
            _ => self.export(&result).map(Some),
        }
    }

    /// A new slot that holds `item`.
    pub fn slot(&self, item: Item<'a>) -> Result<Slot> {
        self.allocate_items(1)?;
        let mut slots = self.slots.borrow_mut();
        slots.push(item);
        Ok(Slot(slots.len() - 1))
    }

    /// What `slot` holds.
    pub fn load(&self, slot: Slot) -> Item<'a> {
        self.slots.borrow()[slot.0].clone()
    }

    /// `:=`
    pub fn store(&self, slot: Slot, item: Item<'a>) -> Item<'a> {
        self.slots.borrow_mut()[slot.0] = item.clone();
        item
    }

    /// Milliseconds since the Unix epoch, the same throughout the evaluation.
    pub(crate) fn now(&self) -> i64 {
        let now = self.now.get().unwrap_or_else(|| self.host.now());
        self.now.set(Some(now));
        now
    }

    pub(crate) fn random(&self) -> u128 {
        self.host.random()
    }

    #[inline]
    pub(crate) fn spend(&self, steps: usize) -> Result<()> {
        let left = self
            .steps_left
            .get()
            .checked_sub(steps)
            .ok_or_else(too_many_steps)?;
        self.steps_left.set(left);
        Ok(())
    }

    /// Counts the reading of `bytes` against the limit on steps.
    #[inline]
    pub(crate) fn scan(&self, bytes: usize) -> Result<()> {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Counts `bytes` against the limit on memory. Call it before allocating them.
    #[inline]
    pub(crate) fn allocate(&self, bytes: usize) -> Result<()> {
        let left = self
            .bytes_left
            .get()
            .checked_sub(bytes)
            .ok_or_else(too_many_bytes)?;
        self.bytes_left.set(left);
        Ok(())
    }

    #[inline]
    pub(crate) fn allocate_items(&self, count: usize) -> Result<()> {
        self.allocate(count.saturating_mul(size_of::<Item<'_>>()))
    }

    /// Counts a string of `length` bytes against the limits on memory and size.
    #[inline]
    pub(crate) fn allocate_text(&self, length: usize) -> Result<()> {
        Extent {
            size: length,
            depth: 0,
        }
        .check()?;
        self.allocate(length)
    }

    /// Runs the body of a function, whose `weight` stands for its work and for its stack frames.
    pub(crate) fn nest(
        &self,
        weight: usize,
        body: impl FnOnce() -> Result<Item<'a>>,
    ) -> Result<Item<'a>> {
        let (outer, calls_left) = (self.call_weight.get(), self.calls_left.get());
        if calls_left == 0 || (outer > 0 && outer + weight > MAX_CALL_WEIGHT) {
            return Err(Error::limit(
                "calls nest too deeply; make the recursion end, or a tail call",
            ));
        }
        self.spend(weight)?;
        self.call_weight.set(outer + weight);
        self.calls_left.set(calls_left - 1);
        let result = body();
        self.call_weight.set(outer);
        self.calls_left.set(calls_left);
        result
    }
}

impl Drop for Evaluation<'_> {
    #[inline]
    fn drop(&mut self) {
        let allocated = MAX_BYTES - self.bytes_left.get();
        let steps = MAX_STEPS - self.steps_left.get() + allocated / BYTES_PER_STEP;
        if steps >= COSTLY_STEPS {
            self.host.note_steps(steps);
        }
    }
}

impl Extent {
    /// The extent of a container of `parts`, if it is within the limits.
    #[inline]
    pub(crate) fn around(parts: impl Iterator<Item = Self>) -> Result<Self> {
        let mut whole = Self { size: 2, depth: 1 };
        for part in parts {
            whole.size = whole.size.saturating_add(part.size).saturating_add(1);
            whole.depth = whole.depth.max(part.depth + 1);
        }
        whole.check().map(|()| whole)
    }

    #[inline]
    pub(crate) fn check(self) -> Result<()> {
        if self.size > MAX_SIZE || self.depth > MAX_DEPTH {
            Err(self.excess())
        } else {
            Ok(())
        }
    }

    #[cold]
    fn excess(self) -> Error {
        if self.depth > MAX_DEPTH {
            return Error::limit(format_args!(
                "a value would nest deeper than {MAX_DEPTH} levels"
            ));
        }
        Error::limit(format_args!(
            "a value would be larger than {} MiB",
            MAX_SIZE >> 20
        ))
    }
}

#[cold]
fn too_many_steps() -> Error {
    Error::limit(format_args!(
        "the expression takes more than {MAX_STEPS} steps"
    ))
}

#[cold]
fn too_many_bytes() -> Error {
    Error::limit(format_args!(
        "the expression allocates more than {} MiB",
        MAX_BYTES >> 20
    ))
}
