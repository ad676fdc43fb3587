//! What each state does to its data, as a short list of operations.
//!
//! This is the one place that knows in which order `InputPath`, `Parameters`, `Assign`,
//! `ResultSelector`, `ResultPath`, `Output` and `OutputPath` apply, and what each of them reads.
//! The flow analysis and both emitters only carry the lists out.

use crate::ir::{
    self, Envelope, Expr, Kind, Language, Model, Path, PathField, Pattern, State, StateId, Step,
};

/// A place that holds a value while a state runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// The state's raw input, and in the end its output.
    Data,
    /// What `InputPath` selects.
    Input,
    /// A state's result, or a catcher's error output.
    Result,
}

/// A field's value, computed from a register.
#[derive(Clone, Debug)]
pub struct Operand<'m> {
    /// Where the field is in its state, as in `Catch[0]/Output`.
    pub field: String,
    pub source: Source<'m>,
    /// What `$`, or `$states.input`, stands for.
    pub reads: Register,
}

#[derive(Clone, Copy, Debug)]
pub enum Source<'m> {
    /// The register as it is.
    Whole,
    /// An `InputPath` or `OutputPath` of `null`.
    EmptyObject,
    /// An `InputPath` or `OutputPath`.
    Path(&'m Path),
    /// A payload template, or JSONata in its place.
    Template(&'m Expr),
}

#[derive(Clone, Debug)]
pub enum Operation<'m> {
    Set(Register, Operand<'m>),
    /// Writes `Result` into `Data`, at a `ResultPath`.
    Place(&'m Path),
    /// Computes a variable's next value, which nothing sees until it is stored.
    Assign(&'m str, Operand<'m>),
    Store(&'m str),
}

pub struct Lowered<'m> {
    /// Sets `Input`, in a state that has an `InputPath`.
    pub input: Option<Operand<'m>>,
    /// What a Task calls its handler with, or a Parallel starts its branches with.
    pub argument: Operand<'m>,
    /// How it ends without an error. A Choice takes this way by its `Default`.
    pub exit: Exit<'m>,
    pub rules: Vec<Exit<'m>>,
    pub catchers: Vec<Exit<'m>>,
}

/// One way out of a state.
///
/// Whatever can fail and be caught comes before `Data` is set, since a catcher needs the raw input.
pub struct Exit<'m> {
    /// The member of `$states` that `Result` holds at the start, if it holds anything.
    pub given: Option<&'static str>,
    pub operations: Vec<Operation<'m>>,
    pub next: Option<StateId>,
}

impl Lowered<'_> {
    /// The register that holds the effective input, which the state's other fields read.
    pub fn effective_input(&self) -> Register {
        self.argument.reads
    }
}

pub fn lower(state: &State) -> Lowered<'_> {
    let input = selection("InputPath", &state.input_path);
    let effective = if input.is_some() {
        Register::Input
    } else {
        Register::Data
    };
    let parameters = match state.language {
        Language::JsonPath => "Parameters",
        Language::Jsonata => "Arguments",
    };
    let template = match &state.kind {
        Kind::Pass(Some(result)) => Some(result),
        _ => state.parameters.as_ref(),
    };
    let source = template.map_or(Source::Whole, Source::Template);
    let argument = operand(parameters, source, effective);

    // A state without a result passes its effective input on.
    let pass_on = input.as_ref().map(|_| {
        Operation::Set(
            Register::Data,
            operand("InputPath", Source::Whole, effective),
        )
    });
    let without_result =
        |exit, prefix: &str| Builder::new(state, exit, prefix, pass_on.clone()).finish(None, false);
    let exit = match &state.kind {
        Kind::Task(_) | Kind::Parallel(_) | Kind::Map(_) => Builder {
            selector: state.result_selector.as_ref(),
            ..Builder::new(state, &state.exit, "", None)
        }
        .finish(Some("result"), true),
        Kind::Pass(_)
            if template.is_some() || !matches!(state.exit.result_path, PathField::Whole) =>
        {
            let result = Operation::Set(Register::Result, argument.clone());
            Builder::new(state, &state.exit, "", Some(result)).finish(None, true)
        }
        _ => without_result(&state.exit, ""),
    };
    let rules = match &state.kind {
        Kind::Choice(choice) => &choice.rules[..],
        _ => &[],
    };
    let rules = (rules.iter().enumerate())
        .map(|(index, rule)| without_result(&rule.exit, &format!("Choices[{index}]/")))
        .collect();
    let catchers = state.catch.iter().enumerate().map(|(index, catcher)| {
        Builder::new(state, &catcher.exit, &format!("Catch[{index}]/"), None)
            .finish(Some("errorOutput"), true)
    });
    Lowered {
        input,
        argument,
        exit,
        rules,
        catchers: catchers.collect(),
    }
}

/// Why a typed module has no code for the state, if it has none.
pub fn why_untyped(state: &State) -> Option<&'static str> {
    let exits = state.catch.iter().map(|catcher| &catcher.exit);
    let writes_into_array = exits
        .chain([&state.exit])
        .any(|exit| match &exit.result_path {
            PathField::Path(path) => path
                .steps
                .iter()
                .any(|step| !matches!(step, Step::Member(_))),
            _ => false,
        });
    Some(match &state.kind {
        _ if writes_into_array => "a `ResultPath` of it leads into an array",
        Kind::Task(task) if task.has_token => "it has a task token",
        Kind::Task(task) if task.envelope == Envelope::Execution => "it starts another workflow",
        Kind::Task(task)
            if task.model == Model::BuiltIn && task.resource.pattern == Pattern::Sync =>
        {
            "it waits for a job"
        }
        Kind::Task(task) if task.heartbeat_seconds.is_some() => "it has `HeartbeatSeconds`",
        Kind::Task(task) if task.has_invocation_type => "it has an `InvocationType`",
        Kind::Task(task) if task.credentials.is_some() => "it has `Credentials`",
        Kind::Map(map) if map.distributed => "it is a distributed Map",
        Kind::Map(map) if map.reader.is_some() || map.writer.is_some() => {
            "it reads or writes objects"
        }
        Kind::Map(map) if map.batcher.is_some() => "it has an `ItemBatcher`",
        Kind::Map(map)
            if map.tolerated_failure_count.is_some()
                || map.tolerated_failure_percentage.is_some() =>
        {
            "it tolerates failures"
        }
        _ => return None,
    })
}

struct Builder<'m, 'a> {
    language: Language,
    exit: &'m ir::Exit,
    /// Where the exit's fields are, as in `Catch[0]/`.
    prefix: &'a str,
    first: Option<Operation<'m>>,
    selector: Option<&'m Expr>,
}

impl<'m, 'a> Builder<'m, 'a> {
    fn new(
        state: &State,
        exit: &'m ir::Exit,
        prefix: &'a str,
        first: Option<Operation<'m>>,
    ) -> Self {
        Self {
            language: state.language,
            exit,
            prefix,
            first,
            selector: None,
        }
    }

    fn finish(self, given: Option<&'static str>, has_result: bool) -> Exit<'m> {
        let Self { exit, prefix, .. } = self;
        // JSONata has `$states.result` for the result, so its `$states.input` stays the input.
        let reads = if has_result && self.language == Language::JsonPath {
            Register::Result
        } else {
            Register::Data
        };
        let template = |field: &str, expr| operand(field, Source::Template(expr), reads);

        let mut operations = Vec::from_iter(self.first);
        operations.extend(exit.assign.iter().map(|assignment| {
            let field = format!("{prefix}Assign/{}", assignment.name);
            Operation::Assign(&assignment.name, template(&field, &assignment.value))
        }));
        operations.extend(
            (self.selector)
                .map(|expr| Operation::Set(Register::Result, template("ResultSelector", expr))),
        );
        let set_data = |operand| Operation::Set(Register::Data, operand);
        operations.extend(match (&exit.output, &exit.result_path) {
            (Some(output), _) => Some(set_data(template(&format!("{prefix}Output"), output))),
            (None, PathField::Whole) if has_result => Some(set_data(operand(
                "ResultPath",
                Source::Whole,
                Register::Result,
            ))),
            (None, PathField::Path(path)) if has_result => Some(Operation::Place(path)),
            (None, _) => None,
        });
        operations.extend(selection("OutputPath", &exit.output_path).map(set_data));
        // Last, since all of a state sees the variables' old values.
        operations.extend(exit.assign.iter().map(|it| Operation::Store(&it.name)));
        Exit {
            given,
            operations,
            next: exit.next,
        }
    }
}

fn operand<'m>(field: &str, source: Source<'m>, reads: Register) -> Operand<'m> {
    Operand {
        field: field.to_owned(),
        source,
        reads,
    }
}

/// `None` if the field changes nothing.
fn selection<'m>(name: &str, field: &'m PathField) -> Option<Operand<'m>> {
    let source = match field {
        PathField::Whole => return None,
        PathField::Null => Source::EmptyObject,
        PathField::Path(path) => Source::Path(path),
    };
    Some(operand(name, source, Register::Data))
}
