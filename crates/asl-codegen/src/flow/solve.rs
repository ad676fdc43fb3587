//! The fixed point: which worlds reach each state.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::assumptions::{Assumptions, keep_common};
use super::route::{Route, Routes};
use super::sites::Analysis;
use super::tested::Tested;
use super::{Origin, Shape, Types};
use crate::ir::{Kind, Machine, Model, ScopeId, StateId};

/// A state keeps this many worlds apart, and joins any others into the last.
const MAX_WORLDS: usize = 8;
/// A state whose worlds have changed this often, as in a loop that nests its data, gets a world in
/// which nothing is known. That bounds the work for each state.
const MAX_VISITS: usize = 12;

/// The executions that reach a state with data of one shape.
#[derive(Clone)]
pub struct World<'m> {
    pub data: Shape<'m>,
    /// An object with a member for each variable.
    pub variables: Shape<'m>,
    /// What all their routes assume of the user's types.
    pub assumptions: Assumptions<'m>,
    /// What all their routes have tested.
    pub tested: Tested<'m>,
    /// The route of the first such execution that was found. The fields below describe that one too.
    pub route: Route,
    /// The names of members that a test has looked for, with an outcome that is not known.
    pub guards: Rc<Vec<&'m str>>,
    /// The paths that the latest Choice rules to match have read, with their states.
    pub matched: Rc<Vec<(StateId, &'m str)>>,
    pub replacement: Option<Replacement<'m>>,
}

impl World<'_> {
    /// Keeps only what also holds on the route of `other`. Whether that changed anything.
    fn keep_common(&mut self, other: &Self) -> bool {
        keep_common(&mut self.assumptions, &other.assumptions)
            | self.tested.intersect(&other.tested)
    }
}

/// The last time that the data was replaced rather than added to.
#[derive(Clone)]
pub struct Replacement<'m> {
    pub state: StateId,
    /// What took its place, as in "its result".
    pub by: &'static str,
    /// How to keep it, if there is a simple way.
    pub remedy: Option<&'static str>,
    pub before: Shape<'m>,
}

pub struct Solver<'a, 'm> {
    pub types: &'a Types,
    /// Whether any Task's result has a model.
    pub has_models: bool,
    pub analysis: Analysis<'m>,
    /// For each scope, a shape that covers the outputs found so far.
    pub outputs: Vec<Option<Shape<'m>>>,
    /// For each state.
    arrivals: Vec<Arrivals<'m>>,
    /// For each state, where its two jobs stand in the schedule.
    ranks: Vec<[usize; 2]>,
    pending: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
enum Job {
    Enter,
    /// Leaving a Parallel or a Map, once its scopes have outputs.
    Gather,
}

#[derive(Default)]
struct Arrivals<'m> {
    worlds: Vec<World<'m>>,
    /// How many of them the state has been run on.
    done: usize,
    visits: usize,
}

pub fn solve<'m>(machine: &'m Machine, types: &Types) -> Analysis<'m> {
    let mut jobs = Vec::new();
    schedule(machine, ScopeId::TOP, &mut jobs);
    let mut ranks = vec![[0; 2]; machine.states.len()];
    for (rank, &(id, job)) in jobs.iter().enumerate() {
        ranks[id.0][job as usize] = rank;
    }
    let mut solver = Solver {
        types,
        has_models: (machine.states.iter())
            .any(|it| matches!(&it.kind, Kind::Task(task) if task.model != Model::Ignored)),
        analysis: Analysis {
            machine,
            routes: Routes::default(),
            sites: BTreeMap::new(),
            comparisons: BTreeMap::new(),
        },
        outputs: vec![None; machine.scopes.len()],
        arrivals: machine.states.iter().map(|_| Arrivals::default()).collect(),
        ranks,
        pending: BTreeSet::new(),
    };
    let start = World {
        data: solver.input(),
        variables: Shape::record([]),
        assumptions: Rc::default(),
        tested: Tested::default(),
        route: Route::default(),
        matched: Rc::default(),
        guards: Rc::default(),
        replacement: None,
    };
    solver.arrive(machine[ScopeId::TOP].start, start);

    // Each sweep goes to the end of the schedule, so that a loop's whole body runs before its head
    // runs again.
    let mut cursor = 0;
    while let Some(&rank) = (solver.pending.range(cursor..).next()).or(solver.pending.first()) {
        solver.pending.remove(&rank);
        cursor = rank + 1;
        solver.run(jobs[rank]);
    }
    solver.analysis
}

impl<'m> Solver<'_, 'm> {
    /// The shape of the execution's input.
    pub fn input(&self) -> Shape<'m> {
        if self.types.input {
            Shape::typed(Origin::Input)
        } else {
            Shape::Unknown
        }
    }

    pub fn arrive(&mut self, id: StateId, mut world: World<'m>) {
        let arrivals = &mut self.arrivals[id.0];
        if arrivals.visits >= MAX_VISITS {
            (world.data, world.variables) = (Shape::Unknown, Shape::Unknown);
        }
        let is_known = |it: &World| it.data == world.data && it.variables == world.variables;
        if let Some(index) = arrivals.worlds.iter().position(is_known) {
            if !arrivals.worlds[index].keep_common(&world) {
                return;
            }
            arrivals.done = arrivals.done.min(index);
        } else if let Some(last) = arrivals.worlds.get_mut(MAX_WORLDS - 1) {
            let data = last.data.join(&world.data);
            let variables = last.variables.join(&world.variables);
            let is_weaker = last.keep_common(&world);
            if data == last.data && variables == last.variables && !is_weaker {
                return;
            }
            if data != last.data || variables != last.variables {
                // What was just forgotten may be what decides a later Choice.
                last.route = self.analysis.routes.mark_unreliable(last.route, id);
            }
            (last.data, last.variables) = (data, variables);
            arrivals.done = arrivals.done.min(MAX_WORLDS - 1);
        } else {
            arrivals.worlds.push(world);
        }
        self.pending.insert(self.ranks[id.0][Job::Enter as usize]);
    }

    /// Notes that a branch or a Map body can end with `output`.
    pub fn end(&mut self, scope: ScopeId, owner: StateId, output: &Shape<'m>) {
        let known = &mut self.outputs[scope.0];
        let joined = known.as_ref().map_or(output.clone(), |it| it.join(output));
        if known.as_ref() != Some(&joined) {
            *known = Some(joined);
            self.await_scopes(owner);
        }
    }

    pub fn await_scopes(&mut self, id: StateId) {
        self.pending.insert(self.ranks[id.0][Job::Gather as usize]);
    }

    fn run(&mut self, (id, job): (StateId, Job)) {
        let arrivals = &mut self.arrivals[id.0];
        match job {
            Job::Enter => {
                let fresh = arrivals.worlds[arrivals.done..].to_vec();
                arrivals.done = arrivals.worlds.len();
                arrivals.visits += 1;
                for world in fresh {
                    self.enter(id, world);
                }
            }
            Job::Gather => {
                for world in arrivals.worlds.clone() {
                    self.gather(id, world);
                }
            }
        }
    }
}

/// Lists the jobs of a scope so that, loops apart, each comes after all that lead to it.
fn schedule(machine: &Machine, scope: ScopeId, jobs: &mut Vec<(StateId, Job)>) {
    let start = machine[scope].start;
    let mut seen = BTreeSet::from([start]);
    let mut stack = vec![(start, machine[start].successors())];
    let mut finished = Vec::new();
    while let Some((id, successors)) = stack.last_mut() {
        if let Some(next) = successors.find(|&next| seen.insert(next)) {
            stack.push((next, machine[next].successors()));
        } else {
            finished.push(*id);
            stack.pop();
        }
    }
    for id in finished.into_iter().rev() {
        jobs.push((id, Job::Enter));
        match &machine[id].kind {
            Kind::Parallel(branches) => branches.iter().for_each(|&it| schedule(machine, it, jobs)),
            Kind::Map(map) => schedule(machine, map.body, jobs),
            _ => continue,
        }
        jobs.push((id, Job::Gather));
    }
}
