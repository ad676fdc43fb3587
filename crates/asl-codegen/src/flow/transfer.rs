//! What each kind of state does to a world.

use super::reader::Reader;
use super::route::{Fork, Way};
use super::shape::Member;
use super::sites::Wanted;
use super::solve::{Replacement, Solver, World};
use super::{Kinds, Origin, Shape, Step, known};
use crate::ir::{
    Choice, Envelope, Exit, Expr, Kind, Language, Map, PathField, Pattern, StateId, Task, Wait,
};

/// What a state or a catcher has to put into the data.
enum Outcome<'m> {
    Nothing,
    Result(Shape<'m>),
    Error,
}

impl<'m> Solver<'_, 'm> {
    pub fn enter(&mut self, id: StateId, world: World<'m>) {
        let state = &self.findings.machine[id];
        for catcher in &state.catch {
            let mut reader = Reader::new(self, id, world.clone());
            reader.fork(Way::Catch, false);
            reader.leave(&catcher.exit, Outcome::Error);
        }
        let mut reader = Reader::new(self, id, world);
        reader.narrow();
        match &state.kind {
            Kind::Pass(result) => {
                let outcome = match result.as_ref().or(state.parameters.as_ref()) {
                    Some(template) => Outcome::Result(reader.value(template)),
                    None if matches!(state.exit.result_path, PathField::Whole) => Outcome::Nothing,
                    None => Outcome::Result(reader.input.clone()),
                };
                reader.leave(&state.exit, outcome);
            }
            Kind::Task(task) => {
                let result = reader.task(task);
                reader.succeed(result);
            }
            Kind::Choice(choice) => reader.choice(choice),
            Kind::Wait(wait) => {
                match wait {
                    Wait::Seconds(seconds) => reader.amounts([("`Seconds`", Some(seconds))]),
                    Wait::Timestamp(time) => _ = reader.of_kind(time, Kinds::STRING, "`Timestamp`"),
                }
                reader.leave(&state.exit, Outcome::Nothing);
            }
            Kind::Succeed => reader.leave(&state.exit, Outcome::Nothing),
            Kind::Fail { error, cause } => {
                for (field, text) in [("`Error`", error), ("`Cause`", cause)] {
                    if let Some(text) = text {
                        reader.of_kind(text, Kinds::STRING, field);
                    }
                }
            }
            Kind::Parallel(branches) => {
                let inner = reader.inner_world(state.parameters.as_ref());
                for &branch in branches {
                    self.arrive(self.findings.machine[branch].start, inner.clone());
                }
                self.await_scopes(id);
            }
            Kind::Map(map) => {
                let inner = reader.iteration(map);
                self.arrive(self.findings.machine[map.body].start, inner);
                self.await_scopes(id);
            }
        }
    }

    /// Leaves a Parallel or a Map.
    pub fn gather(&mut self, id: StateId, world: World<'m>) {
        let result = match &self.findings.machine[id].kind {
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
            Reader::new(self, id, world).succeed(result);
        }
    }
}

impl<'m> Reader<'_, '_, 'm> {
    /// Applies `InputPath`.
    fn narrow(&mut self) {
        if let Some(selected) = self.selection(&self.state.input_path) {
            self.input = selected;
            self.reads_data = false;
        }
    }

    /// `None` if the field changes nothing.
    fn selection(&mut self, field: &'m PathField) -> Option<Shape<'m>> {
        match field {
            PathField::Whole => None,
            PathField::Null => Some(Shape::record([])),
            PathField::Path(path) => Some(self.path(path)),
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
    fn task(&mut self, task: &'m Task) -> Shape<'m> {
        let parameters = self.state.parameters.as_ref();
        let mut input = self.template(parameters);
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
        let output = method.map_or(Shape::Unknown, |it| Shape::typed(Origin::Method(it)));
        match (task.envelope, task.resource.pattern) {
            (_, Pattern::Token) => output,
            // An answer may take the place of the job's result.
            _ if task.has_token => Shape::Unknown,
            (Envelope::Lambda, _) => known::lambda_result(output),
            (Envelope::Execution, pattern) if method.is_none() => known::child_result(pattern),
            _ => output,
        }
    }

    fn choice(mut self, choice: &'m Choice) {
        for (index, rule) in choice.rules.iter().enumerate() {
            let truth = self.test(&rule.condition);
            let probes = std::mem::take(&mut self.probes);
            if truth != Some(false) {
                self.is_doubtful |= truth.is_none();
                let mut taken = self.branch();
                taken.assume(&rule.condition, true, &probes);
                taken.fork(Way::Rule(index), taken.is_doubtful);
                taken.leave(&rule.exit, Outcome::Nothing);
            }
            if truth == Some(true) {
                return;
            }
            self.assume(&rule.condition, false, &probes);
        }
        let exit = &self.state.exit;
        if exit.next.is_some() {
            self.fork(Way::Default, self.is_doubtful);
            self.leave(exit, Outcome::Nothing);
        }
    }

    /// The world in which a branch or an iteration starts.
    fn inner_world(&mut self, template: Option<&'m Expr>) -> World<'m> {
        let data = self.template(template);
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

    fn fork(&mut self, way: Way, is_doubtful: bool) {
        let fork = Fork {
            state: self.id,
            way,
            is_doubtful,
        };
        self.world.route = self.solver.findings.routes.extend(self.world.route, fork);
        self.is_doubtful = false;
    }

    fn succeed(mut self, result: Shape<'m>) {
        let state = self.state;
        if !state.catch.is_empty() {
            self.fork(Way::Success, false);
        }
        self.leave(&state.exit, Outcome::Result(result));
    }

    /// Applies an exit, and hands the world to whatever comes next.
    fn leave(mut self, exit: &'m Exit, outcome: Outcome<'m>) {
        let is_error = matches!(outcome, Outcome::Error);
        let result = match outcome {
            Outcome::Nothing => None,
            Outcome::Result(result) => Some(("result", result)),
            Outcome::Error => Some(("errorOutput", known::error_output())),
        };
        let mut next = self.world.clone();
        if let Some((_, result)) = &result {
            if self.state.language == Language::JsonPath {
                self.input = result.clone();
                self.reads_data = false;
            }
        } else if !self.reads_data {
            self.replace(
                &mut next,
                self.input.clone(),
                "what its `InputPath` selects",
                None,
            );
        }
        self.result.clone_from(&result);
        for assignment in &exit.assign {
            let variable = Member::certain(&assignment.name, self.value(&assignment.value));
            next.variables = next.variables.with(variable);
        }
        if let Some(output) = &exit.output {
            let output = self.value(output);
            self.replace(&mut next, output, "its `Output`", None);
        } else if let Some((_, mut result)) = result {
            if let Some(selector) = self.state.result_selector.as_ref().filter(|_| !is_error) {
                result = self.value(selector);
            }
            self.place(&mut next, exit, result, is_error);
        }
        self.input = next.data.clone();
        self.reads_data = true;
        self.world.replacement.clone_from(&next.replacement);
        if let Some(output) = self.selection(&exit.output_path) {
            self.replace(&mut next, output, "what its `OutputPath` selects", None);
        }

        let scope = self.state.scope;
        match (exit.next, self.solver.findings.machine[scope].owner) {
            (Some(id), _) => self.solver.arrive(id, next),
            (None, Some(owner)) => self.solver.end(scope, owner, &next.data),
            (None, None) if self.solver.types.output => {
                self.want((self.state.span, ""), Wanted::Output, next.data);
            }
            (None, None) => {}
        }
    }

    /// Applies `ResultPath`.
    fn place(&mut self, next: &mut World<'m>, exit: &'m Exit, result: Shape<'m>, is_error: bool) {
        match &exit.result_path {
            PathField::Null => {}
            PathField::Whole => {
                let (by, remedy) = match (is_error, self.state.language) {
                    (true, Language::JsonPath) => ("the error", "give its catcher a `ResultPath`"),
                    (true, Language::Jsonata) => ("the error", "give its catcher an `Output`"),
                    (false, Language::JsonPath) => ("its result", "give it a `ResultPath`"),
                    (false, Language::Jsonata) => ("its result", "give it an `Output`"),
                };
                self.replace(next, result, by, Some(remedy));
            }
            PathField::Path(path) => {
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
        }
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
