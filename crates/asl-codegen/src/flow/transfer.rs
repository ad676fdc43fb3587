//! What each kind of state does to a world.

use super::evaluator::Evaluator;
use super::route::{Fork, Transition};
use super::shape::Member;
use super::sites::Wanted;
use super::solve::{Replacement, Solver, World};
use super::{Kinds, Origin, Shape, Step, known, reply};
use crate::ir::{Choice, Envelope, Expr, Kind, Language, Map, Path, Pattern, StateId, Task, Wait};
use crate::lower::{Exit, Lowered, Operand, Operation, Register, Source, lower};

impl<'m> Solver<'_, 'm> {
    pub fn enter(&mut self, id: StateId, world: World<'m>) {
        let state = &self.analysis.machine[id];
        let lowered = lower(state);
        for (catcher, exit) in state.catch.iter().zip(&lowered.catchers) {
            for error_output in known::error_outputs(&catcher.errors) {
                let mut evaluator = Evaluator::new(self, id, world.clone());
                evaluator.fork(Transition::Catch, false);
                evaluator.leave(exit, Some(error_output));
            }
        }
        let mut evaluator = Evaluator::new(self, id, world);
        if let Some(input) = &lowered.input {
            evaluator.input = evaluator.source(input);
            evaluator.reads_data = false;
        }
        match &state.kind {
            Kind::Pass(_) | Kind::Succeed => evaluator.leave(&lowered.exit, None),
            Kind::Task(task) => {
                let result = evaluator.task(task, &lowered.argument);
                evaluator.succeed(&lowered.exit, result);
            }
            Kind::Choice(choice) => evaluator.choice(choice, &lowered),
            Kind::Wait(wait) => {
                match wait {
                    Wait::Seconds(seconds) => evaluator.amounts([("`Seconds`", Some(seconds))]),
                    Wait::Timestamp(time) => {
                        _ = evaluator.of_kind(time, Kinds::STRING, "`Timestamp`");
                    }
                }
                evaluator.leave(&lowered.exit, None);
            }
            Kind::Fail { error, cause } => {
                for (field, text) in [("`Error`", error), ("`Cause`", cause)] {
                    if let Some(text) = text {
                        evaluator.of_kind(text, Kinds::STRING, field);
                    }
                }
            }
            Kind::Parallel(branches) => {
                let inner = evaluator.inner_world(&lowered.argument);
                for &branch in branches {
                    self.arrive(self.analysis.machine[branch].start, inner.clone());
                }
                self.await_scopes(id);
            }
            Kind::Map(map) => {
                let inner = evaluator.iteration(map);
                self.arrive(self.analysis.machine[map.body].start, inner);
                self.await_scopes(id);
            }
        }
    }

    /// Leaves a Parallel or a Map.
    pub fn gather(&mut self, id: StateId, world: World<'m>) {
        let result = match &self.analysis.machine[id].kind {
            Kind::Parallel(branches) => {
                let outputs = branches.iter().map(|it| self.outputs[it.0].clone());
                outputs.collect::<Option<_>>().map(Shape::tuple)
            }
            Kind::Map(map) if map.writer.is_none() => {
                let all_succeed = map.tolerated_failure_count.is_none()
                    && map.tolerated_failure_percentage.is_none();
                let output = self.outputs[map.body.0].clone().filter(|_| all_succeed);
                Some(Shape::array(output.unwrap_or(Shape::Unknown)))
            }
            _ => Some(Shape::Unknown),
        };
        if let Some(result) = result {
            let exit = lower(&self.analysis.machine[id]).exit;
            Evaluator::new(self, id, world).succeed(&exit, result);
        }
    }
}

impl<'m> Evaluator<'_, '_, 'm> {
    /// An operand's value, where `self.input` holds what it reads.
    fn source(&mut self, operand: &Operand<'m>) -> Shape<'m> {
        match operand.source {
            Source::Whole => self.input.clone(),
            Source::EmptyObject => Shape::record([]),
            Source::Path(path) => self.path(path),
            Source::Template(template) => self.value(template),
        }
    }

    /// The value of `Parameters` or the like, which is the input if there is none.
    fn template(&mut self, template: Option<&'m Expr>) -> Shape<'m> {
        match template {
            Some(template) => self.value(template),
            None => self.input.clone(),
        }
    }

    fn amounts<const N: usize>(&mut self, fields: [(&'static str, Option<&'m Expr>); N]) {
        // A path may give a number as text.
        let kinds = match self.state.language {
            Language::JsonPath => Kinds::NUMBER.or(Kinds::STRING),
            Language::Jsonata => Kinds::NUMBER,
        };
        for (field, amount) in fields {
            if let Some(amount) = amount {
                self.of_kind(amount, kinds, field);
            }
        }
    }

    /// Gives its result.
    fn task(&mut self, task: &'m Task, argument: &Operand<'m>) -> Shape<'m> {
        let parameters = self.state.parameters.as_ref();
        let mut input = self.source(argument);
        self.amounts([
            ("`TimeoutSeconds`", task.timeout_seconds.as_ref()),
            ("`HeartbeatSeconds`", task.heartbeat_seconds.as_ref()),
        ]);
        self.template(task.credentials.as_ref());

        let is_lambda = task.envelope == Envelope::Lambda;
        let method = self.solver.types.methods.get(&self.id).copied();
        if let Some(method) = method {
            if let Some(payload) = input.select(Step::Member("Payload")).filter(|_| is_lambda) {
                let is_chosen = payload.is_certain;
                input = if is_chosen {
                    payload.shape
                } else {
                    Shape::Unknown
                };
            }
            let span = parameters.map_or(self.state.span, |it| it.span);
            self.want((span, ""), Wanted::Argument(method), input);
        }
        if let Some(reply) = reply::of(task).filter(|_| method.is_none()) {
            return Shape::Reply(reply);
        }
        let output = method.map_or(Shape::Unknown, |it| Shape::typed(Origin::Method(it)));
        match (task.envelope, task.resource.pattern) {
            (_, Pattern::Token) => output,
            // An answer may take the place of the job's result.
            _ if task.has_token => Shape::Unknown,
            _ if task.has_invocation_type => known::lambda_result(Shape::Unknown),
            (Envelope::Lambda, _) => known::lambda_result(output),
            (Envelope::Execution, pattern) if method.is_none() => known::child_result(pattern),
            _ => output,
        }
    }

    fn choice(mut self, choice: &'m Choice, lowered: &Lowered<'m>) {
        for (index, rule) in choice.rules.iter().enumerate() {
            let truth = self.test(&rule.condition);
            let tested_places = std::mem::take(&mut self.tested_places);
            if truth != Some(false) {
                self.is_conditional |= truth.is_none();
                let mut taken = self.branch();
                taken.assume(&rule.condition, true, &tested_places);
                taken.fork(Transition::Rule(index), taken.is_conditional);
                taken.leave(&lowered.rules[index], None);
            }
            if truth == Some(true) {
                return;
            }
            self.assume(&rule.condition, false, &tested_places);
        }
        if lowered.exit.next.is_some() {
            self.fork(Transition::Default, self.is_conditional);
            self.leave(&lowered.exit, None);
        }
    }

    /// The world in which a branch or an iteration starts.
    fn inner_world(&mut self, argument: &Operand<'m>) -> World<'m> {
        let data = self.source(argument);
        let mut inner = self.world.clone();
        if data != inner.data {
            self.replace(&mut inner, data, "the input that it gives its states", None);
        }
        inner
    }

    fn iteration(&mut self, map: &'m Map) -> World<'m> {
        self.amounts([
            ("`MaxConcurrency`", map.max_concurrency.as_ref()),
            (
                "`ToleratedFailureCount`",
                map.tolerated_failure_count.as_ref(),
            ),
            (
                "`ToleratedFailurePercentage`",
                map.tolerated_failure_percentage.as_ref(),
            ),
        ]);
        if let Some(writer) = &map.writer {
            self.template(writer.parameters.as_ref());
        }
        let mut data = self.item(map);
        if let Some(selector) = &map.item_selector {
            self.item = Some(data);
            data = self.value(selector);
            self.item = None;
        }
        if let Some(batcher) = &map.batcher {
            self.amounts([
                ("`MaxItemsPerBatch`", batcher.max_items.as_ref()),
                ("`MaxInputBytesPerBatch`", batcher.max_bytes.as_ref()),
            ]);
            let shared = batcher.batch_input.as_ref();
            let shared = shared.map(|it| ("BatchInput", self.value(it)));
            data = Shape::record([("Items", Shape::array(data))].into_iter().chain(shared));
        }
        let mut inner = self.world.clone();
        self.replace(&mut inner, data, "the input of one iteration", None);
        if map.distributed {
            inner.variables = Shape::record([]);
        }
        inner
    }

    fn item(&mut self, map: &'m Map) -> Shape<'m> {
        if let Some(reader) = &map.reader {
            self.template(reader.parameters.as_ref());
            self.amounts([("`MaxItems`", reader.max_items.as_ref())]);
            return Shape::Unknown;
        }
        let kinds = if map.distributed {
            Kinds::CONTAINER
        } else {
            Kinds::ARRAY
        };
        let items = if let Some(items) = &map.items {
            self.of_kind(items, kinds, "a Map")
        } else {
            let wanted = Wanted::Kinds(kinds, "a Map");
            self.want((self.state.span, ""), wanted, self.input.clone());
            self.input.clone()
        };
        items
            .select(Step::Each)
            .map_or(Shape::Unknown, |it| it.shape)
    }

    fn fork(&mut self, transition: Transition, is_conditional: bool) {
        let fork = Fork {
            state: self.id,
            transition,
            is_conditional,
        };
        self.world.route = self.solver.analysis.routes.extend(self.world.route, fork);
        self.is_conditional = false;
    }

    fn succeed(mut self, exit: &Exit<'m>, result: Shape<'m>) {
        if !self.state.catch.is_empty() {
            self.fork(Transition::Success, false);
        }
        self.leave(exit, Some(result));
    }

    /// Applies an exit, and hands the world to whatever comes next.
    fn leave(mut self, exit: &Exit<'m>, result: Option<Shape<'m>>) {
        self.result = exit.given.zip(result.clone());
        let (mut input, mut result) = (self.input.clone(), result.unwrap_or(Shape::Unknown));
        let mut next = self.world.clone();
        for operation in &exit.operations {
            let mut read = |operand: &Operand<'m>| {
                self.reads_data = operand.reads == Register::Data;
                self.input = match operand.reads {
                    Register::Data => next.data.clone(),
                    Register::Input => input.clone(),
                    Register::Result => result.clone(),
                };
                self.source(operand)
            };
            match operation {
                Operation::Set(Register::Input, operand) => input = read(operand),
                Operation::Set(Register::Result, operand) => result = read(operand),
                Operation::Set(Register::Data, operand) => {
                    let data = read(operand);
                    let (by, remedy) = self.describe(operand, exit);
                    self.replace(&mut next, data, by, remedy);
                    self.world.replacement.clone_from(&next.replacement);
                }
                Operation::Place(path) => self.place(&mut next, path, result.clone()),
                // Reads see `self.world`, so the variable can be stored in `next` at once.
                Operation::Assign(name, operand) => {
                    let variable = Member::certain(name, read(operand));
                    next.variables = next.variables.with(variable);
                }
                Operation::Store(_) => {}
            }
        }

        next.tested.clone_from(&self.world.tested);

        let scope = self.state.scope;
        match (exit.next, self.solver.analysis.machine[scope].owner) {
            (Some(id), _) => self.solver.arrive(id, next),
            (None, Some(owner)) => self.solver.end(scope, owner, &next.data),
            (None, None) if self.solver.types.output => {
                self.want((self.state.span, ""), Wanted::Output, next.data);
            }
            (None, None) => {}
        }
    }

    /// What to call an operand that replaces the data, and how the data could be kept.
    fn describe(
        &self,
        operand: &Operand<'m>,
        exit: &Exit<'m>,
    ) -> (&'static str, Option<&'static str>) {
        let is_error = exit.given == Some("errorOutput");
        let (by, remedy) = match (operand.source, operand.reads, self.state.language) {
            (Source::Template(_), ..) => return ("its `Output`", None),
            (_, Register::Input, _) => return ("what its `InputPath` selects", None),
            (_, Register::Data, _) => return ("what its `OutputPath` selects", None),
            (.., Language::JsonPath) if is_error => {
                ("the error", "give its catcher a `ResultPath`")
            }
            (.., Language::Jsonata) if is_error => ("the error", "give its catcher an `Output`"),
            (.., Language::JsonPath) => ("its result", "give it a `ResultPath`"),
            (.., Language::Jsonata) => ("its result", "give it an `Output`"),
        };
        (by, Some(remedy))
    }

    /// Applies `ResultPath`.
    fn place(&mut self, next: &mut World<'m>, path: &'m Path, result: Shape<'m>) {
        // The deepest value on the way that is already there must take a member.
        let steps = Step::of(path);
        let holder = (0..steps.len()).rev().find_map(|depth| {
            let found = next.data.follow(&steps[..depth]).ok()?;
            Some((found, steps[depth].name().is_some()))
        });
        let holder = match holder {
            Some((found, true)) if found.is_certain => found.shape,
            _ => Shape::Unknown,
        };
        let wanted = Wanted::Kinds(Kinds::OBJECT, "`ResultPath`");
        self.want((path.span, ""), wanted, holder);
        next.data = next.data.place(&path.steps, result);
    }

    fn replace(
        &self,
        world: &mut World<'m>,
        data: Shape<'m>,
        by: &'static str,
        remedy: Option<&'static str>,
    ) {
        world.replacement = Some(Replacement {
            state: self.id,
            by,
            remedy,
            before: std::mem::replace(&mut world.data, data),
        });
    }
}
