//! Which method, or which other workflow, each Task calls.

mod select;

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Path, Type};

use self::select::{by_callee, hint, select};
use crate::interface::{Binding, Declaration, Interface};
use crate::ir::{Envelope, Kind, Machine, Model, StateId, Task};

#[derive(Clone, Default)]
#[expect(clippy::struct_field_names, reason = "they are what it mostly holds")]
pub struct Methods<'a> {
    pub methods: Vec<Method<'a>>,
    /// The other modules that Tasks are bound to.
    pub children: Vec<&'a Path>,
    pub callees: HashMap<StateId, Callee>,
    /// The names that methods would have had, of the Tasks that the builder provides for.
    pub provided: Vec<Ident>,
}

#[derive(Clone)]
pub struct Method<'a> {
    pub name: Ident,
    pub attributes: &'a [Attribute],
    /// Its input and output, if they were declared.
    pub types: Option<(&'a Type, &'a Type)>,
    /// The enum of its errors, if that was declared.
    pub errors: Option<&'a Type>,
    /// Whether it only sends a token off, so that its output is the callback's.
    pub sends_token: bool,
    pub states: Vec<StateId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Callee {
    Method(usize),
    Child(usize),
    Itself,
    /// Like the next, it holds an index into `provided`.
    BuiltIn(usize),
    Fallback(usize),
}

type Tasks<'a> = Vec<(StateId, &'a Task)>;

impl<'a> Methods<'a> {
    /// The ids of the states of earlier versions follow those of `machine`, so that one method
    /// serves the same target in every version.
    pub fn bind(machine: &Machine, interface: &'a Interface) -> syn::Result<Self> {
        let (methods, errors) = Self::resolve(Some(machine), interface);
        let combined = errors.into_iter().reduce(|mut all, error| {
            all.combine(error);
            all
        });
        combined.map_or(Ok(methods), Err)
    }

    /// As much as is known of a definition or declarations that have errors.
    pub fn guess(machine: Option<&Machine>, interface: &'a Interface) -> Self {
        Self::resolve(machine, interface).0
    }

    pub fn starts_workflows(&self) -> bool {
        self.callees
            .values()
            .any(|callee| matches!(callee, Callee::Child(_) | Callee::Itself))
    }

    /// The Tasks that a `fn` or `workflow` line serves.
    #[cfg_attr(
        not(feature = "aws"),
        expect(dead_code, reason = "nothing is built in")
    )]
    pub fn declared(&self) -> HashSet<StateId> {
        let declared = self.callees.iter().filter(|(_, callee)| match **callee {
            Callee::Method(index) => self.methods[index].types.is_some(),
            Callee::Child(_) | Callee::Itself => true,
            Callee::BuiltIn(_) | Callee::Fallback(_) => false,
        });
        declared.map(|(&state, _)| state).collect()
    }

    fn resolve(machine: Option<&Machine>, interface: &'a Interface) -> (Self, Vec<Error>) {
        let earlier = machine.map_or(&[][..], |_| &interface.earlier);
        let states: Vec<_> = (machine.into_iter().chain(earlier))
            .flat_map(|version| &version.states)
            .collect();
        let tasks: Tasks<'_> = (states.iter().enumerate())
            .filter_map(|(index, state)| {
                if let Kind::Task(task) = &state.kind {
                    Some((StateId(index), &**task))
                } else {
                    None
                }
            })
            .collect();
        let mut errors = Vec::new();
        let mut claimed = select(&states, &tasks, &interface.declarations, &mut errors);
        let mut targets = by_callee(&tasks, machine.map_or(0, |it| it.states.len()));
        for (_, tasks) in &mut targets {
            tasks.retain(|(state, _)| !claimed.contains_key(state));
        }
        targets.retain(|(_, tasks)| !tasks.is_empty());
        let known: Vec<_> = targets.iter().map(|(name, _)| name.to_string()).collect();

        let mut this = Self::default();
        for (index, declaration) in interface.declarations.iter().enumerate() {
            let name = &declaration.name;
            let text = name.unraw().to_string();
            let mut fail = |message: String| errors.push(Error::new(name.span(), message));
            if interface.declarations[..index]
                .iter()
                .any(|earlier| earlier.name.unraw() == text)
            {
                fail(format!("`{text}` is declared twice"));
                continue;
            }
            let namesake = targets
                .iter()
                .position(|(target, _)| *target == text)
                .map(|position| targets.remove(position).1);
            match (namesake, declaration.selectors.is_empty()) {
                (Some(tasks), true) => {
                    claimed.extend(tasks.into_iter().map(|(state, _)| (state, index)));
                }
                (Some(tasks), false) => {
                    fail(format!(
                        "the state `{}` calls a method named `{text}` too; select it here, or choose another name",
                        states[tasks[0].0.0].name
                    ));
                }
                (None, true) => fail(format!("no Task calls `{text}`{}", hint(&text, &known))),
                (None, false) => {}
            }
            let served = tasks
                .iter()
                .filter(|(state, _)| claimed.get(state) == Some(&index))
                .copied()
                .collect();
            if let Err(message) = this.declare(declaration, &served) {
                fail(message.to_owned());
            }
        }
        for (name, tasks) in targets {
            this.add_undeclared(name, tasks, interface.fallback);
        }
        (this, errors)
    }

    /// Adds the Tasks of one callee. Those that the builder does not provide for get a method.
    fn add_undeclared(&mut self, name: Ident, mut tasks: Tasks<'_>, has_fallback: bool) {
        let (index, count) = (self.provided.len(), tasks.len());
        tasks.retain(|&(state, task)| {
            let callee = match task.model {
                Model::BuiltIn => Callee::BuiltIn(index),
                _ if has_fallback => Callee::Fallback(index),
                _ => return true,
            };
            self.callees.insert(state, callee);
            false
        });
        if tasks.len() < count {
            self.provided.push(name.clone());
        }
        if !tasks.is_empty() {
            self.add_method(name, &[], None, None, &tasks);
        }
    }

    fn declare(
        &mut self,
        declaration: &'a Declaration,
        tasks: &Tasks<'_>,
    ) -> Result<(), &'static str> {
        let module = match &declaration.binding {
            Binding::Method { input, output } => {
                self.add_method(
                    declaration.name.clone(),
                    &declaration.attributes,
                    Some((input, output)),
                    declaration.errors.as_ref(),
                    tasks,
                );
                let mixed = tasks
                    .iter()
                    .any(|(_, task)| task.sends_token() != tasks[0].1.sends_token());
                return if mixed {
                    Err("one method cannot serve Tasks both with and without `.waitForTaskToken`")
                } else {
                    Ok(())
                };
            }
            Binding::Workflow(module) => module,
        };
        let callee = if module.is_ident("self") {
            Callee::Itself
        } else {
            Callee::Child(self.children.len())
        };
        self.children
            .extend((callee != Callee::Itself).then_some(module));
        self.callees
            .extend(tasks.iter().map(|&(state, _)| (state, callee)));
        if tasks
            .iter()
            .any(|(_, task)| task.envelope != Envelope::Execution)
        {
            return Err("only a `states:startExecution` Task can be bound to a workflow");
        }
        Ok(())
    }

    fn add_method(
        &mut self,
        name: Ident,
        attributes: &'a [Attribute],
        types: Option<(&'a Type, &'a Type)>,
        errors: Option<&'a Type>,
        tasks: &Tasks<'_>,
    ) {
        let states: Vec<_> = tasks.iter().map(|&(state, _)| state).collect();
        self.callees.extend(
            states
                .iter()
                .map(|&state| (state, Callee::Method(self.methods.len()))),
        );
        let sends_token = tasks.first().map_or_else(
            || name.to_string().ends_with("_with_token"),
            |(_, task)| task.sends_token(),
        );
        self.methods.push(Method {
            name,
            attributes,
            types,
            errors,
            sends_token,
            states,
        });
    }
}
