//! Paths whose steps bind variables for later steps, with `@`, `#` or `%`.

use super::construct::PairFn;
use super::path::position;
use super::{Direction, Evaluation, Item, Result};

/// An item of a path, with what the steps that led to it have bound.
#[derive(Clone, Default)]
pub struct Tuple<'a> {
    context: Item<'a>,
    /// By the number that the compiler gave each variable.
    variables: Vec<(usize, Item<'a>)>,
}

/// What a step binds to a numbered variable.
#[derive(Clone, Copy)]
pub enum Binding {
    /// `@`: each result, in place of making it the context.
    Focus(usize),
    /// `#`: the position of each result.
    Index(usize),
    /// `%`: the step's own context.
    Parent(usize),
}

/// The state of such a path.
pub struct Stream<'r, 'a> {
    run: &'r Evaluation<'a>,
    tuples: Vec<Tuple<'a>>,
}

type TupleFn<'f, 'a, T = Item<'a>> = &'f mut dyn FnMut(&Tuple<'a>) -> Result<T>;

impl<'a> Evaluation<'a> {
    /// Continues a path from its `state`.
    pub fn stream(&self, state: &Item<'a>) -> Result<Stream<'_, 'a>> {
        let mut stream = Stream {
            run: self,
            tuples: Vec::new(),
        };
        for context in state.in_path().iter() {
            stream.push(Tuple {
                context,
                variables: Vec::new(),
            })?;
        }
        Ok(stream)
    }

    /// Starts a path whose first step is evaluated once, whatever its context.
    pub fn stream_from(&self, context: &Item<'a>) -> Stream<'_, 'a> {
        let tuples = vec![Tuple {
            context: context.clone(),
            variables: Vec::new(),
        }];
        Stream { run: self, tuples }
    }
}

impl<'a> Tuple<'a> {
    /// `$`
    pub fn context(&self) -> &Item<'a> {
        &self.context
    }

    /// The variable numbered `variable`.
    pub fn get(&self, variable: usize) -> Item<'a> {
        let found = self
            .variables
            .iter()
            .find(|(number, _)| *number == variable);
        found.map(|(_, item)| item.clone()).unwrap_or_default()
    }
}

impl<'a> Stream<'_, 'a> {
    /// A step.
    pub fn step(mut self, bindings: &[Binding], step: TupleFn<'_, 'a>) -> Result<Self> {
        for tuple in self.take()? {
            for (position, result) in step(&tuple)?.elements().iter().enumerate() {
                let mut next = Tuple {
                    context: result.clone(),
                    variables: tuple.variables.clone(),
                };
                for &binding in bindings {
                    next.variables.push(match binding {
                        Binding::Focus(variable) => {
                            next.context = tuple.context.clone();
                            (variable, result.clone())
                        }
                        Binding::Index(variable) => (variable, position.into()),
                        Binding::Parent(variable) => (variable, tuple.context.clone()),
                    });
                }
                self.push(next)?;
            }
        }
        Ok(self)
    }

    /// A step that is itself such a path, and whose bindings later steps see.
    pub fn join(mut self, step: TupleFn<'_, 'a, Self>) -> Result<Self> {
        for tuple in self.take()? {
            for mut next in step(&tuple)?.tuples {
                next.variables.extend_from_slice(&tuple.variables);
                self.push(next)?;
            }
        }
        Ok(self)
    }

    /// `[predicate]`, over the whole stream.
    pub fn filter(mut self, predicate: TupleFn<'_, 'a>) -> Result<Self> {
        let tuples = self.take()?;
        for (position, tuple) in tuples.iter().enumerate() {
            for _ in 0..self
                .run
                .selections(&predicate(tuple)?, position, tuples.len())?
            {
                self.push(tuple.clone())?;
            }
        }
        Ok(self)
    }

    /// `[index]`, for a literal index.
    #[must_use]
    pub fn index(mut self, index: i64) -> Self {
        let position = position(index, self.tuples.len());
        self.tuples = Vec::from_iter(position.map(|position| self.tuples.swap_remove(position)));
        self
    }

    /// `#` after a predicate or a sort, which numbers the whole stream.
    #[must_use]
    pub fn number(mut self, variable: usize) -> Self {
        for (position, tuple) in self.tuples.iter_mut().enumerate() {
            tuple.variables.push((variable, position.into()));
        }
        self
    }

    /// `^(...)`
    pub fn sort(mut self, terms: &[Direction], key: PairFn<'_, 'a, Tuple<'a>>) -> Result<Self> {
        let mut tuples = self.take()?;
        let order = self
            .run
            .order_by(tuples.len(), terms, &mut |&at, term| key(&tuples[at], term))?;
        self.tuples = order
            .into_iter()
            .map(|at| std::mem::take(&mut tuples[at]))
            .collect();
        Ok(self)
    }

    /// `{...}`. A value sees each variable gathered over its group.
    pub fn group(
        self,
        pairs: usize,
        key: PairFn<'_, 'a, Tuple<'a>>,
        value: PairFn<'_, 'a, Tuple<'a>>,
    ) -> Result<Item<'a>> {
        let run = self.run;
        run.group_by(self.tuples, pairs, key, &mut |group, pair| {
            let gather = |part: &dyn Fn(&Tuple<'a>) -> Item<'a>| {
                run.gather(&group.iter().map(part).collect::<Vec<_>>())
            };
            let mut all = Tuple {
                context: gather(&|tuple| tuple.context.clone())?,
                variables: Vec::new(),
            };
            for &(variable, _) in &group[0].variables {
                all.variables
                    .push((variable, gather(&|tuple| tuple.get(variable))?));
            }
            value(&all, pair)
        })
    }

    /// Drops the bindings, and gives the state of an ordinary path.
    pub fn contexts(self) -> Result<Item<'a>> {
        let contexts = self.tuples.into_iter().map(|tuple| tuple.context);
        self.run
            .state(contexts.filter(|context| !context.is_undefined()).collect())
    }

    fn take(&mut self) -> Result<Vec<Tuple<'a>>> {
        self.run.spend(self.tuples.len())?;
        Ok(std::mem::take(&mut self.tuples))
    }

    fn push(&mut self, tuple: Tuple<'a>) -> Result<()> {
        self.run.allocate_items(3 + 2 * tuple.variables.len())?;
        self.tuples.push(tuple);
        Ok(())
    }
}
