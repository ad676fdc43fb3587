//! Evaluates one state's expressions in one world, noting what each read sees.

use std::rc::Rc;

use super::assumptions::TestedPlaces;
use super::select::{Found, Miss};
use super::shape::Member;
use super::sites::{Demand, Observation, Observed, Wanted};
use super::solve::{Solver, World};
use super::tested::Test;
use super::{Kinds, Shape, Step, known};
use crate::dialect::Dialect;
use crate::ir::{self, Expr, ExprKind, Kind, Path, Root, ScopeId, Span, State, StateId};

pub struct Evaluator<'r, 'a, 'm> {
    pub solver: &'r mut Solver<'a, 'm>,
    pub id: StateId,
    pub state: &'m State,
    pub world: World<'m>,
    /// JSONPath's `$`, or JSONata's `$states.input`.
    pub input: Shape<'m>,
    /// Whether `input` is the world's data.
    pub reads_data: bool,
    /// `$states.result` or `$states.errorOutput`, with its name, where there is one.
    pub result: Option<(&'static str, Shape<'m>)>,
    /// The Map's current item, in an `ItemSelector`.
    pub item: Option<Shape<'m>>,
    /// Whether a test with an unknown outcome decides if what is being read is evaluated at all.
    pub is_conditional: bool,
    pub tested_places: TestedPlaces<'m>,
    /// While a condition is evaluated: the paths that it has read, each with whether the definition
    /// itself has fixed the value.
    pub condition_reads: Option<Vec<(&'m str, bool)>>,
    /// The paths that the last Choice rule read.
    pub rule_reads: Vec<&'m str>,
}

/// What follows if a path matches nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The state fails.
    Required,
    /// Nothing fails, but a path that never matches is still a mistake.
    Expected,
    /// The definition is asking whether it matches.
    Tested,
}

/// A path, ready to follow.
pub struct Read<'m> {
    pub span: Span,
    pub text: &'m str,
    pub root: Shape<'m>,
    pub steps: Vec<Step<'m>>,
    /// Whether `root` is the state's input.
    pub is_of_input: bool,
}

impl<'r, 'a, 'm> Evaluator<'r, 'a, 'm> {
    pub fn new(solver: &'r mut Solver<'a, 'm>, id: StateId, world: World<'m>) -> Self {
        Self {
            state: &solver.analysis.machine[id],
            solver,
            id,
            input: world.data.clone(),
            world,
            reads_data: true,
            result: None,
            item: None,
            is_conditional: false,
            tested_places: Vec::new(),
            condition_reads: None,
            rule_reads: Vec::new(),
        }
    }

    /// A copy, to take one of several exits.
    pub fn branch(&mut self) -> Evaluator<'_, 'a, 'm> {
        Evaluator {
            input: self.input.clone(),
            reads_data: self.reads_data,
            is_conditional: self.is_conditional,
            rule_reads: self.rule_reads.clone(),
            ..Evaluator::new(self.solver, self.id, self.world.clone())
        }
    }

    pub fn value(&mut self, expr: &'m Expr) -> Shape<'m> {
        match &expr.kind {
            ExprKind::Null => Shape::Scalar(Kinds::NULL),
            ExprKind::Bool(value) => Shape::Bool(*value),
            ExprKind::Number(number) => Shape::Number(number),
            ExprKind::String(text) => Shape::String(text),
            ExprKind::Text(_) => Shape::Scalar(Kinds::STRING),
            ExprKind::Array(items) => Shape::tuple(items.iter().map(|it| self.value(it)).collect()),
            ExprKind::Object(members) => {
                let members = members.iter().map(|(name, value)| Member {
                    span: Some(value.span),
                    ..Member::certain(name, self.member_value(value))
                });
                Shape::object(members.collect(), None)
            }
            ExprKind::Path(path) => self.path(path),
            ExprKind::Call(call) => self.call(call),
            ExprKind::Jsonata(jsonata) => self.jsonata(jsonata),
        }
    }

    /// On AWS, a template's path gives `null` for a last index that is past the end.
    fn member_value(&mut self, expr: &'m Expr) -> Shape<'m> {
        if let ExprKind::Path(path) = &expr.kind
            && self.solver.analysis.machine.dialect == Dialect::Aws
            && let (Some(ir::Step::Index(_)), steps, root) =
                (path.steps.last(), steps_from_root(path), self.root(path))
            && root.follow(&steps).is_err_and(|miss| {
                miss.position + 1 == steps.len() && matches!(miss.within, Shape::Tuple(_))
            })
        {
            return Shape::Unknown;
        }
        self.value(expr)
    }

    /// The value of an expression that `user` needs to be of one of `kinds`.
    pub fn of_kind(&mut self, expr: &'m Expr, kinds: Kinds, user: &'static str) -> Shape<'m> {
        let shape = self.value(expr);
        let place = (expr.span, expr.source());
        self.want(place, Wanted::Kinds(kinds, user), shape.clone());
        shape
    }

    pub fn want(&mut self, place: (Span, &'m str), wanted: Wanted, shape: Shape<'m>) {
        let observation = self.observation(Observed::Value(shape));
        (self.solver.analysis).note(self.id, place, Demand::Value(wanted), observation);
    }

    /// The value of a path that has to match. After a miss it is unknown, so that one mistake is
    /// reported once.
    pub fn path(&mut self, path: &'m Path) -> Shape<'m> {
        let need = if path.is_definite() {
            Need::Required
        } else {
            Need::Expected
        };
        let found = self.find(path, need);
        found.map_or(Shape::Unknown, |found| found.shape)
    }

    /// `None` if the path cannot match.
    pub fn find(&mut self, path: &'m Path, need: Need) -> Option<Found<'m>> {
        let (root, steps) = (self.root(path), steps_from_root(path));
        let leading = usize::from(matches!(path.root, Root::Variable(_)));
        let is_followed = steps.len() == leading + path.steps.len();
        for (end, step) in (leading + 1..=steps.len()).zip(&path.steps) {
            if let ir::Step::Filter(filter) = step
                && let Ok(item) = root.follow(&steps[..end])
            {
                self.note_filter(filter, &item.shape);
            }
        }
        let read = Read {
            span: path.span,
            text: &path.text,
            root,
            steps,
            is_of_input: path.root == Root::Input,
        };
        let found = self.follow(&read, need).ok();
        match found.filter(|_| is_followed).ok_or(()) {
            Ok(found) if path.is_definite() => Some(found),
            Ok(found) => Some(Found::perhaps(Shape::array(found.shape))),
            Err(()) if is_followed && path.is_definite() => None,
            Err(()) => Some(Found::perhaps(Shape::Unknown)),
        }
    }

    fn root(&self, path: &Path) -> Shape<'m> {
        match &path.root {
            Root::Input => self.input.clone(),
            Root::Context => self.context(),
            Root::Variable(name) => self.variables(name),
            Root::Current => Shape::Unknown,
        }
    }

    pub fn follow(&mut self, read: &Read<'m>, need: Need) -> Result<Found<'m>, Miss<'m>> {
        let outcome = read.root.follow(&read.steps);
        if need == Need::Tested && self.solver.has_models {
            self.note_presence_test(read, &outcome);
        }
        if need != Need::Tested {
            self.note_read(read, need, &outcome);
        } else if outcome.as_ref().is_ok_and(|found| found.place().is_some()) {
            self.guard(&read.steps);
        }
        if let Ok(Found { shape, .. }) = &outcome {
            if need == Need::Tested {
                self.note_test(shape, Test::Present);
            } else if self.condition_reads.is_some() {
                self.note_test(shape, Test::Compared);
            }
            let is_fixed = matches!(
                shape,
                Shape::Bool(_) | Shape::Number(_) | Shape::String(_) | Shape::ErrorName(_)
            );
            if let Some(reads) = &mut self.condition_reads {
                reads.push((read.text, is_fixed));
            }
        }
        outcome
    }

    pub fn note_test(&mut self, value: &Shape<'m>, test: Test) {
        if let Some(place) = value.typed_place() {
            self.world.tested.add(place, test);
        }
    }

    fn note_read(&mut self, read: &Read<'m>, need: Need, outcome: &Result<Found<'m>, Miss<'m>>) {
        // A test for a member also guards the reads of its items.
        let is_guarded = |steps: &[Step<'m>]| {
            let name = steps.iter().rev().find_map(|step| step.name());
            name.is_some_and(|name| self.world.guards.contains(&name))
        };
        let observed = match outcome {
            Err(miss) if is_guarded(&read.steps[..=miss.position]) => Observed::Match,
            Err(miss) => Observed::Miss(miss.clone()),
            Ok(found) => found.place().map_or(Observed::Match, |place| {
                let first = place.steps.len() - found.typed_steps;
                let is_needed = |index| index >= first && !is_guarded(&place.steps[..=index]);
                Observed::Place(
                    Rc::clone(place),
                    (0..place.steps.len()).map(is_needed).collect(),
                )
            }),
        };
        let mut observation = self.observation(observed);
        observation.is_fatal &= need == Need::Required;
        if read.is_of_input && self.reads_data {
            observation.replacement.clone_from(&self.world.replacement);
        }
        (self.solver.analysis).note(self.id, (read.span, read.text), Demand::Match, observation);
    }

    /// A test may ask for what is never there, but not for a misspelling of a result's member.
    fn note_presence_test(&mut self, read: &Read<'m>, outcome: &Result<Found<'m>, Miss<'m>>) {
        let observed = match outcome {
            Err(miss) if miss.misspells_reply() => Observed::Miss(miss.clone()),
            _ => Observed::Match,
        };
        let observation = Observation {
            is_fatal: false,
            ..self.observation(observed)
        };
        (self.solver.analysis).note(self.id, (read.span, read.text), Demand::Match, observation);
    }

    /// Notes a test of presence that only a Rust type can decide.
    pub fn note_tested_place(&mut self, offset: usize, found: &Found<'m>) {
        self.tested_places
            .extend(found.place().map(|place| (offset, place.clone())));
    }

    /// Notes that the members that `steps` name were tested for, so that later reads are not reported.
    pub fn guard(&mut self, steps: &[Step<'m>]) {
        for name in steps.iter().filter_map(|step| step.name()) {
            if !self.world.guards.contains(&name) {
                Rc::make_mut(&mut self.world.guards).push(name);
            }
        }
    }

    /// The object in which to look for a variable. If no scope assigns it, the checker has said so
    /// already, and the object is unknown.
    pub fn variables(&self, name: &str) -> Shape<'m> {
        if self
            .solver
            .analysis
            .machine
            .can_read(self.state.scope, name)
        {
            self.world.variables.clone()
        } else {
            Shape::Unknown
        }
    }

    pub fn context(&self) -> Shape<'m> {
        let machine = self.solver.analysis.machine;
        // An iteration of a distributed Map is an execution of its own.
        let input = match machine.visible_scopes(self.state.scope).last() {
            Some(ScopeId::TOP) => self.solver.input(),
            _ => Shape::Unknown,
        };
        let has_token = matches!(&self.state.kind, Kind::Task(task) if task.has_token);
        known::context(input, has_token, self.item.clone())
    }

    fn observation(&self, observed: Observed<'m>) -> Observation<'m> {
        Observation {
            observed,
            route: self.world.route,
            assumptions: self.world.assumptions.clone(),
            tested: self.world.tested.clone(),
            is_fatal: !self.is_conditional,
            replacement: None,
        }
    }
}

/// A variable is a member of the object of all variables.
fn steps_from_root(path: &Path) -> Vec<Step<'_>> {
    let mut steps = Step::of(path);
    if let Root::Variable(name) = &path.root {
        steps.insert(0, Step::Member(name));
    }
    steps
}
