//! Parallel and Map: what their scopes start with, and the result that their endings make.

use std::rc::Rc;

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::Function;
use super::body::{Body, Leaves};
use super::routes::{self, Stop};
use super::slots::{Source, Type};
use super::state::Visit;
use super::view::{Document, Holder, Location, Step, View};
use crate::ir::{Map, ScopeId};
use crate::lower::Lowered;

/// Past this many ways for its branches to end, a Parallel's result is held as JSON.
const MAX_COMBINATIONS: usize = 8;

/// What is kept of each iteration of a Map.
#[derive(Clone, PartialEq, Eq)]
pub enum Gather {
    /// The slot that is all of its output.
    Slot(Type),
    /// Its frame, of which its output is a view.
    Frame,
    /// Its output, as JSON.
    Json,
}

/// A route to the end of a scope, and the output that it gives.
type Ending<'m> = (usize, View<'m>);

impl<'u> Visit<'_, '_, 'u> {
    pub fn parallel(&mut self, branches: &'u [ScopeId]) {
        let Some(input) = self.enter(|body, lowered| {
            let input = body.operand(&lowered.argument)?;
            body.limit(&input)?;
            Ok((input, quote!(Step::Fork)))
        }) else {
            return;
        };
        let endings: Vec<_> = branches
            .iter()
            .map(|&branch| {
                self.explore(branch, |visit| {
                    let start = Stop::State(visit.typed.unit.machine[branch].start);
                    let route = visit.typed.routes.arrive(start, visit.inner(input.clone()));
                    let marker = routes::marker(0);
                    visit.add(
                        Function::Begin(branch),
                        quote!(#marker Some(())),
                        vec![(start, route)],
                    );
                })
            })
            .collect();
        self.write(Function::Leave, |body, lowered| {
            body.join(branches, &endings, lowered)
        });
        self.catchers();
    }

    pub fn map(&mut self, map: &'u Map) {
        let Some(items) = self.enter(|body, lowered| {
            let input = body.register(lowered.effective_input());
            body.amount(map.max_concurrency.as_ref(), lowered);
            let mut items = match &map.items {
                Some(items) => body.value(items, &input, "items")?,
                None => input,
            };
            if !matches!(items, View::Part(..)) {
                let part = body.part(&items);
                items = body.compute("items", Type::Value, &quote!(#part.value()?));
            }
            Ok((items, quote!(Step::Fork)))
        }) else {
            return;
        };
        let scope = self.typed.unit.machine[self.id].scope;
        let count = self.typed.parts(scope).part(&items);
        self.add(Function::Count, quote!(#count.count()), Vec::new());
        let item = items.then(Step::Item(map.body));
        let json = self.typed.parts(map.body).part(&item);
        self.add(Function::Item, quote!(#json.value()), Vec::new());

        let endings = self.explore(map.body, |visit| visit.begin_iteration(map, item));
        let gather = self.gather(map.body, &endings);
        self.write(Function::Leave, |body, lowered| {
            body.collect(map.body, gather.ok_or(Leaves)?, &endings)?;
            body.leave(&lowered.exit)
        });
        self.catchers();
    }

    /// Writes all of a scope that `begin` leads to, and gives its endings.
    fn explore(&mut self, scope: ScopeId, begin: impl FnOnce(&mut Self)) -> Vec<Ending<'u>> {
        let outside = std::mem::take(&mut self.typed.routes.unvisited);
        begin(self);
        self.typed.visit_all();
        self.typed.routes.unvisited = outside;
        let endings = self.typed.routes.to(Stop::End(scope)).iter().enumerate();
        let endings = endings.filter(|(_, it)| it.origin == self.route);
        endings
            .map(|(route, it)| (route, it.data.clone()))
            .collect()
    }

    fn inner(&self, data: View<'u>) -> Document<'u> {
        Document {
            data,
            variables: self.document.variables.clone(),
            origin: self.route,
        }
    }

    /// Applies the `ItemSelector`, whose values the iteration's frame holds.
    fn begin_iteration(&mut self, map: &'u Map, item: View<'u>) {
        let mut inner = self.inner(item.clone());
        self.write(Function::Begin(map.body), |body, lowered| {
            body.scope = map.body;
            body.held.clear();
            if let Some(selector) = &map.item_selector {
                body.item = Some(item);
                inner.data =
                    body.value(selector, &body.register(lowered.effective_input()), "item")?;
            }
            body.limit(&inner.data)?;
            body.document = inner;
            body.go(Stop::State(body.typed.unit.machine[map.body].start));
            body.code.extend(quote!(Some(())));
            Ok(())
        });
    }

    /// `None` if no iteration ends in the typed code. All routes to the Map must agree, and if they
    /// do not, the whole module is written again with JSON for this Map.
    fn gather(&mut self, scope: ScopeId, endings: &[Ending<'u>]) -> Option<Gather> {
        let whole = |(_, view): &Ending<'u>| {
            let location = view
                .as_whole()
                .filter(|it| it.holder == Holder::Frame(scope))?;
            Some(self.typed.slots[location.slot].holds.clone())
        };
        let first = whole(endings.first()?);
        let wanted = match first {
            _ if self.typed.gathered_as_json.contains(&scope) => Gather::Json,
            Some(holds) if endings.iter().all(|it| whole(it).as_ref() == Some(&holds)) => {
                Gather::Slot(holds)
            }
            _ if endings.len() == 1 => Gather::Frame,
            _ => Gather::Json,
        };
        let chosen = self.typed.gathers.entry(scope).or_insert(wanted.clone());
        if *chosen == wanted {
            return Some(wanted);
        }
        self.typed.gathered_as_json.insert(scope);
        None
    }
}

impl Gather {
    /// The type of the slot that holds the Map's result.
    pub fn holds(&self, scope: ScopeId) -> Type {
        match self {
            Self::Slot(holds) => Type::List(Box::new(holds.clone())),
            Self::Frame => Type::Frames(scope),
            Self::Json => Type::List(Box::new(Type::Value)),
        }
    }
}

impl<'u> Body<'_, '_, 'u> {
    /// Makes a Map's result the result.
    fn collect(
        &mut self,
        scope: ScopeId,
        gather: Gather,
        endings: &[Ending<'u>],
    ) -> Result<(), Leaves> {
        let slot = self
            .typed
            .slots
            .get(Source::Result(self.id), gather.holds(scope), "");
        let name = self.receive(slot);
        self.code.extend(quote!(let #name = result.typed()?;));
        if let (Gather::Frame, [(_, element)]) = (gather, endings) {
            let location = Location {
                holder: Holder::Local,
                slot,
            };
            self.result = View::Each(location, scope, Rc::new(element.clone()));
            let part = self.part(&self.result.clone());
            self.code
                .extend(quote!(#name.set_weight(thread.room.take_for(#part)?);));
        } else {
            self.code.extend(quote!(#name.admit(&mut thread.room)?;));
        }
        self.limit(&self.result.clone())
    }

    /// Leaves a Parallel, by whichever ways its branches have ended.
    fn join(
        &mut self,
        branches: &[ScopeId],
        endings: &[Vec<Ending<'u>>],
        lowered: &Lowered<'u>,
    ) -> Result<(), Leaves> {
        let count = (endings.iter().map(Vec::len)).fold(1, usize::saturating_mul);
        let frames: Vec<_> = branches.iter().map(|&it| self.parts().frame(it)).collect();
        let indexes = || (0..branches.len()).map(Literal::usize_unsuffixed);
        if count == 0 {
            return Err(Leaves);
        }
        if count > MAX_COMBINATIONS {
            let (outer, indexes) = (self.parts().inner_outer(), indexes());
            let outputs = quote!(rt::array([#(result.#indexes.output(#outer)),*]));
            self.result = self.compute("result", Type::Value, &outputs);
            return self.leave(&lowered.exit);
        }
        self.branches = branches.to_vec();
        let varies = |index: &usize| endings[*index].len() > 1;
        let arms = (0..count).map(|mut number| {
            let chosen: Vec<_> = endings
                .iter()
                .map(|all| {
                    let ending = &all[number % all.len()];
                    number /= all.len();
                    ending
                })
                .collect();
            let routes = (0..chosen.len())
                .filter(varies)
                .map(|it| routes::pattern(chosen[it].0));
            let code = self.aside(|body| {
                body.result = View::Array(chosen.iter().map(|it| it.1.clone()).collect());
                body.limit(&body.result.clone())?;
                body.leave(&lowered.exit)
            });
            (quote!((#(#routes,)*)), code)
        });
        let varying = (0..frames.len()).filter(varies).map(|index| &frames[index]);
        let code = routes::select(&quote!((#(#varying.route,)*)), arms);
        let bindings = frames.iter().zip(indexes()).map(|(frame, index)| {
            let frame = crate::emit::tokens::parameter(&frame.to_string(), &code);
            quote!(let #frame = result.#index.typed()?;)
        });
        self.code.extend(bindings.collect::<TokenStream>());
        self.code.extend(code);
        Ok(())
    }
}
