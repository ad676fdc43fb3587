//! One function of a state, for one route: its data operations, carried out on views.
//!
//! A function first does all that can fail, and returns `None` if something does. Only then does it
//! change the frame, so that the driver can take the state over from where it began.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::Typed;
use super::part::Parts;
use super::routes::{self, Stop};
use super::slots::{SlotId, Source, Type};
use super::view::{Document, Holder, Location, View};
use crate::ir::{self, ScopeId, StateId};
use crate::lower::{self, Exit, Operand, Operation, Register};

/// Past these, a document is held as JSON. The code for a state grows with its document.
const MAX_SLOTS: usize = 32;
const MAX_NODES: usize = 256;
/// Slots may nest half as deep as a payload, and this keeps a view within the other half.
const MAX_DEPTH: usize = 100;

/// The rest of the function is the driver's, since it is sure to fail or has no typed form.
pub struct Leaves;

/// Which of a state's functions a body is.
#[derive(Clone, Copy)]
pub enum Phase {
    /// Computes what a Task, a Parallel or a Map starts with.
    Entry,
    /// Any other, by a number that is its own.
    Other(usize),
}

pub struct Body<'t, 'a, 'u> {
    pub typed: &'t mut Typed<'a, 'u>,
    pub id: StateId,
    /// Whose frame `self` is.
    pub scope: ScopeId,
    pub phase: Phase,
    /// The slots of the frame that are in use when the function begins.
    pub held: BTreeSet<SlotId>,
    pub document: Document<'u>,
    pub input: View<'u>,
    pub result: View<'u>,
    /// The member of `$states` that `result` is.
    pub given: Option<&'static str>,
    /// In an `ItemSelector`.
    pub item: Option<View<'u>>,
    /// The slots that are locals. Each is a `&mut Slot`, or else a scalar.
    pub locals: Vec<SlotId>,
    /// The branches whose frames are locals.
    pub branches: Vec<ScopeId>,
    /// The slots that the code reads, or that the next state can.
    pub touched: BTreeSet<Location>,
    pub code: TokenStream,
    /// Whether more code follows the exit that is being written.
    pub returns_early: bool,
    /// Where the code goes. The `n`th has the marker `routes::marker(n)` in it.
    pub jumps: Vec<(Stop, usize)>,
}

impl<'t, 'a, 'u> Body<'t, 'a, 'u> {
    pub fn new(
        typed: &'t mut Typed<'a, 'u>,
        id: StateId,
        phase: Phase,
        document: &Document<'u>,
    ) -> Self {
        let scope = typed.unit.machine[id].scope;
        let own = document.locations().into_iter();
        let own = own.filter(|it| it.holder == Holder::Frame(scope));
        Self {
            typed,
            id,
            scope,
            phase,
            held: own.map(|it| it.slot).collect(),
            document: document.clone(),
            input: View::Absent,
            result: View::Absent,
            given: None,
            item: None,
            locals: Vec::new(),
            branches: Vec::new(),
            touched: BTreeSet::new(),
            code: TokenStream::new(),
            returns_early: false,
            jumps: Vec::new(),
        }
    }

    pub fn state(&self) -> &'u ir::State {
        &self.typed.unit.machine[self.id]
    }

    pub fn parts(&self) -> Parts<'_, 'u> {
        Parts {
            typed: self.typed,
            scope: self.scope,
        }
    }

    /// Code of type `Part`.
    pub fn part(&mut self, view: &View<'u>) -> TokenStream {
        view.each_slot(&mut |location, _| _ = self.touched.insert(location));
        self.parts().part(view)
    }

    pub fn register(&self, register: Register) -> View<'u> {
        match register {
            Register::Data => self.document.data.clone(),
            Register::Input => self.input.clone(),
            Register::Result => self.result.clone(),
        }
    }

    /// Makes a local the result, and gives its name.
    pub fn receive(&mut self, slot: SlotId) -> Ident {
        self.locals.push(slot);
        self.result = View::whole(Holder::Local, slot);
        self.typed.slots[slot].name.clone()
    }

    /// Gives `value`, which is code of that type, a slot. `words` name it.
    pub fn compute(&mut self, words: &str, holds: Type, value: &TokenStream) -> View<'u> {
        if !holds.is_scalar() {
            return self.bind(words, holds, &quote!(&mut thread.hold(#value)?));
        }
        let slot = self.bind(words, holds, value).as_whole();
        slot.map_or(View::Absent, View::Scalar)
    }

    /// The same for code of type `Option<Value>`, where `None` leaves the slot empty.
    pub fn compute_if_any(&mut self, words: &str, json: &TokenStream) -> View<'u> {
        self.bind(words, Type::MaybeValue, &quote!(&mut thread.json(#json)?))
    }

    fn bind(&mut self, words: &str, holds: Type, local: &TokenStream) -> View<'u> {
        let count = self.locals.len();
        let source = match self.phase {
            Phase::Entry => Source::Entry(self.id, count),
            Phase::Other(number) => Source::Computed(self.id, number, count),
        };
        let words = format!("{} {words}", self.state().name);
        let slot = self.typed.slots.get(source, holds, &words);
        let name = &self.typed.slots[slot].name;
        self.code.extend(quote!(let #name = #local;));
        self.locals.push(slot);
        View::whole(Holder::Local, slot)
    }

    /// Requires that a path matched.
    pub fn require(&mut self, view: &View<'u>) -> Result<(), Leaves> {
        match view {
            View::Absent => return Err(Leaves),
            View::Part(_, steps) => {
                let may_be_empty = (view.as_whole())
                    .is_some_and(|it| self.typed.slots[it.slot].holds == Type::MaybeValue);
                if may_be_empty || !steps.is_empty() {
                    let part = self.part(view);
                    self.code.extend(quote!(#part.found()?;));
                }
            }
            View::Scalar(location) if self.typed.slots[location.slot].holds == Type::Scalar => {
                let part = self.part(view);
                self.code.extend(quote!(#part.found()?;));
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes a payload that has a limit.
    pub fn limit(&mut self, view: &View<'u>) -> Result<(), Leaves> {
        let size = view.size();
        self.typed.literal_bytes = self.typed.literal_bytes.max(size.bytes);
        self.typed.multiplicity = self.typed.multiplicity.max(view.multiplicity());
        (size.depth <= MAX_DEPTH).then_some(()).ok_or(Leaves)
    }

    /// Applies `InputPath`.
    pub fn select_input(&mut self, input: Option<&Operand<'u>>) -> Result<(), Leaves> {
        if let Some(input) = input {
            self.input = self.operand(input)?;
        }
        Ok(())
    }

    pub fn operand(&mut self, operand: &Operand<'u>) -> Result<View<'u>, Leaves> {
        let input = self.register(operand.reads);
        let name = operand.field.rsplit('/').next().unwrap_or_default();
        match operand.source {
            lower::Source::Whole => Ok(input),
            lower::Source::EmptyObject => Ok(View::object([])),
            lower::Source::Path(path) => self.path(path, &input, name),
            lower::Source::Template(expr) => self.value(expr, &input, name),
        }
    }

    /// Carries out an exit. The code then ends in an `Option<Step>`.
    pub fn leave(&mut self, exit: &Exit<'u>) -> Result<(), Leaves> {
        self.given = exit.given;
        let mut assigned = BTreeMap::new();
        for operation in &exit.operations {
            match operation {
                Operation::Set(Register::Data, it) => self.document.data = self.operand(it)?,
                Operation::Set(Register::Input, it) => self.input = self.operand(it)?,
                Operation::Set(Register::Result, it) => self.result = self.operand(it)?,
                Operation::Place(path) => self.place(path)?,
                Operation::Assign(name, it) => _ = assigned.insert(*name, self.operand(it)?),
                Operation::Store(name) => {
                    let value = assigned.remove(name).ok_or(Leaves)?;
                    self.limit(&value)?;
                    self.document.variables.insert(name, value);
                }
            }
        }
        self.limit(&self.document.data.clone())?;
        let stop = exit.next.map_or(Stop::End(self.scope), Stop::State);
        self.go(stop);
        let state = exit
            .next
            .map_or(quote!(END), |next| self.typed.state_id(next));
        let next = self.returning(quote!(Some(Step::Next(#state))));
        self.code.extend(next);
        Ok(())
    }

    fn returning(&self, value: TokenStream) -> TokenStream {
        if self.returns_early {
            quote!(return #value;)
        } else {
            value
        }
    }

    fn place(&mut self, path: &'u ir::Path) -> Result<(), Leaves> {
        let names = path.steps.iter().map(|step| match step {
            ir::Step::Member(name) => Ok(name.as_str()),
            _ => Err(Leaves),
        });
        let names: Vec<_> = names.collect::<Result<_, _>>()?;
        let mut holders = Vec::new();
        let placed = (self.document.data).place(&names, self.result.clone(), &mut holders);
        self.document.data = placed.ok_or(Leaves)?;
        for holder in holders {
            let part = self.part(&holder);
            self.code.extend(quote!(#part.takes_members()?;));
        }
        Ok(())
    }

    /// Stores what the document needs, drops the rest, and notes the route that this is to `stop`.
    pub fn go(&mut self, stop: Stop) {
        if matches!(stop, Stop::End(_)) {
            self.document.variables.clear();
        }
        self.touched.extend(self.document.locations());
        let mut stored = self.stored();
        if !self.can_store(stop, &stored) || !self.typed.routes.has_room(stop, &stored) {
            self.widen(stop);
            stored = self.stored();
        }
        self.commit(&self.document.locations(), stop != Stop::End(ScopeId::TOP));
        let marker = routes::marker(self.jumps.len());
        self.code.extend(quote!(#marker));
        let route = self.typed.routes.arrive(stop, stored);
        self.jumps.push((stop, route));
    }

    /// Stores all that has been computed, for the later functions of this state. Gives `views` as
    /// they are then.
    pub fn keep(&mut self, views: &mut [&mut View<'u>]) {
        let mut kept = self.document.locations();
        let locals = self.locals.iter();
        kept.extend(locals.map(|&slot| Location {
            holder: Holder::Local,
            slot,
        }));
        self.commit(&kept, false);
        for view in views {
            **view = view.relocate(&|location| self.home(location));
        }
    }

    /// Where a slot is once the function has ended.
    fn home(&self, location: Location) -> Location {
        match location.holder {
            Holder::Frame(scope) if !self.branches.contains(&scope) => location,
            _ => Location {
                holder: Holder::Frame(self.scope),
                ..location
            },
        }
    }

    fn stored(&self) -> Document<'u> {
        self.document.relocate(&|location| self.home(location))
    }

    /// Whether the document is small, and needs no slot that is about to be written over.
    fn can_store(&self, stop: Stop, stored: &Document<'u>) -> bool {
        let (locations, homes) = (self.document.locations(), stored.locations());
        let own = || {
            homes
                .iter()
                .filter(|it| it.holder == Holder::Frame(self.scope))
        };
        let is_filled_on_entry = |location: &Location| {
            let source = &self.typed.slots[location.slot].source;
            matches!(source, Source::Entry(state, _) if stop == Stop::State(*state))
        };
        locations.len() == homes.len()
            && !own().any(is_filled_on_entry)
            && own().count() <= MAX_SLOTS
            && stored.views().map(|it| it.size().nodes).sum::<usize>()
                <= MAX_NODES + stored.variables.len()
    }

    /// Turns the data and this scope's variables into JSON, which is the same view on every route.
    fn widen(&mut self, stop: Stop) {
        let data = self.document.data.clone();
        self.document.data = self.as_json(None, &data);
        let variables = &self.typed.unit.machine[self.scope].variables;
        for name in variables.iter().filter(|_| matches!(stop, Stop::State(_))) {
            let old = self.document.variables.get(name.as_str()).cloned();
            let new = self.as_json(Some(name), &old.unwrap_or(View::Absent));
            self.document.variables.insert(name, new);
        }
    }

    fn as_json(&mut self, variable: Option<&String>, view: &View<'u>) -> View<'u> {
        let source = Source::Json(self.scope, variable.cloned());
        let words = format!("{} json", variable.map_or("data", String::as_str));
        let slot = self.typed.slots.get(source, Type::MaybeValue, &words);
        let (part, name) = (self.part(view), &self.typed.slots[slot].name);
        self.code
            .extend(quote!(let #name = &mut thread.json(#part.value())?;));
        self.locals.push(slot);
        View::whole(Holder::Local, slot)
    }

    /// `tidies` is for a frame that lives on, in which what is not `kept` must not take up room.
    fn commit(&mut self, kept: &BTreeSet<Location>, tidies: bool) {
        let own = Holder::Frame(self.scope);
        let arriving: Vec<_> = kept.iter().filter(|it| self.home(**it) != **it).collect();
        let (mut checks, mut stores) = (TokenStream::new(), TokenStream::new());
        for &&location in &arriving {
            self.typed.fields[self.scope.0].insert(location.slot);
            let (slot, from) = (
                &self.typed.slots[location.slot],
                self.parts().slot(location),
            );
            let name = &slot.name;
            stores.extend(match location.holder {
                _ if slot.holds.is_scalar() => quote!(self.#name = #from;),
                Holder::Local => quote!(self.#name.replace(#from, &mut thread.room);),
                Holder::Frame(_) => {
                    checks.extend(quote!(thread.room.take(#from.weight())?;));
                    quote!(self.#name.replace(&mut #from, &mut thread.room);)
                }
            });
        }
        let held = self.held.iter().map(|&slot| (own, slot));
        let locals = self.locals.iter().map(|&slot| (Holder::Local, slot));
        for (holder, slot) in held.chain(locals).filter(|_| tidies) {
            let location = Location { holder, slot };
            let is_replaced = holder == own && arriving.iter().any(|it| it.slot == slot);
            if !kept.contains(&location)
                && !is_replaced
                && !self.typed.slots[slot].holds.is_scalar()
            {
                let slot = self.parts().slot(location);
                stores.extend(quote!(#slot.clear(&mut thread.room);));
            }
        }
        self.code.extend([checks, stores]);
    }

    /// Runs `write`, and gives the code that it wrote, apart from this body's own. What it does to
    /// the views is undone.
    pub fn aside(&mut self, write: impl FnOnce(&mut Self) -> Result<(), Leaves>) -> TokenStream {
        let saved = (
            self.document.clone(),
            self.input.clone(),
            self.result.clone(),
        );
        let (code, locals) = (std::mem::take(&mut self.code), self.locals.len());
        let written = self.finish(write);
        (self.document, self.input, self.result) = saved;
        self.code = code;
        self.locals.truncate(locals);
        written
    }

    /// Runs `write`, and gives all the code so far, which is an `Option`.
    pub fn finish(&mut self, write: impl FnOnce(&mut Self) -> Result<(), Leaves>) -> TokenStream {
        if let Ok(()) = write(self) {
            std::mem::take(&mut self.code)
        } else {
            // The driver will read whatever it needs.
            let held = self.held.iter().map(|&slot| Location {
                holder: Holder::Frame(self.scope),
                slot,
            });
            self.touched.extend(held);
            self.code = TokenStream::new();
            self.returning(quote!(None))
        }
    }
}
