//! What is drawn, whatever the format.

use std::collections::{BTreeMap, HashMap};

use asl_codegen::__private::{Kind, Machine, ScopeId, State, StateId};

use crate::history::{Status, Summary, Tally};
use crate::label;
use crate::style::{self, Paint, Stroke};

/// The states of one scope. No transition leaves a scope, so regions nest like a tree.
pub struct Region {
    pub id: String,
    /// The first is where it starts.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

pub struct Node {
    /// Made of ASCII letters and digits, whatever the state is called.
    pub id: String,
    /// A dot has none.
    pub state: Option<StateId>,
    pub shape: Shape,
    /// The name, in lines.
    pub title: Vec<String>,
    /// The type and the like.
    pub caption: String,
    pub paint: Paint,
    /// A Parallel's branches, or a Map's body.
    pub regions: Vec<Region>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Start,
    End,
    Step,
    Choice,
    /// Succeed and Fail.
    Terminal,
}

pub struct Edge {
    /// Indexes into the region's nodes.
    pub from: usize,
    pub to: usize,
    pub is_catch: bool,
    pub label: Vec<String>,
    pub stroke: Stroke,
}

pub fn of(machine: &Machine, history: Option<&Summary>) -> Region {
    region(machine, ScopeId::TOP, history)
}

impl Region {
    fn push_edge(&mut self, from: usize, to: usize, taken: Option<bool>) {
        self.edges.push(Edge {
            from,
            to,
            is_catch: false,
            label: Vec::new(),
            stroke: style::transition(false, taken),
        });
    }

    /// Adds the dot at which a scope starts or ends.
    fn push_dot(&mut self, shape: Shape, reached: Option<bool>) -> usize {
        let index = self.nodes.len();
        self.nodes.push(Node {
            id: format!("{}dot{index}", self.id),
            state: None,
            shape,
            title: Vec::new(),
            caption: String::new(),
            paint: style::dot(reached),
            regions: Vec::new(),
        });
        index
    }
}

fn region(machine: &Machine, id: ScopeId, history: Option<&Summary>) -> Region {
    let scope = &machine[id];
    let mut region = Region {
        id: format!("scope{}", id.0),
        nodes: Vec::new(),
        edges: Vec::new(),
    };
    let name = |state: StateId| machine[state].name.as_str();
    let started = history.map(|it| it.states.contains_key(name(scope.start)));
    let start = region.push_dot(Shape::Start, started);
    let index: HashMap<_, _> = scope.states.iter().copied().zip(start + 1..).collect();
    region
        .nodes
        .extend(scope.states.iter().map(|&it| node(machine, it, history)));
    region.push_edge(start, index[&scope.start], started);

    for &from in &scope.states {
        let state = &machine[from];
        for ((is_catch, to), reasons) in transitions(state) {
            let transition = (name(from), name(to), is_catch);
            let taken = history.map(|it| it.transitions.contains(&transition));
            region.edges.push(Edge {
                from: index[&from],
                to: index[&to],
                is_catch,
                label: label::reasons(&reasons),
                stroke: style::transition(is_catch, taken),
            });
        }
        // Each ending has a dot of its own, since lines to a shared one would cross the picture.
        let ends = !matches!(
            state.kind,
            Kind::Choice(_) | Kind::Succeed | Kind::Fail { .. }
        );
        if ends && state.exit.next.is_none() {
            let has_succeeded = |it: &Tally| it.count(Status::Succeeded) > 0;
            let ended = history.map(|it| it.states.get(name(from)).is_some_and(has_succeeded));
            let end = region.push_dot(Shape::End, ended);
            region.push_edge(index[&from], end, ended);
        }
    }
    region
}

fn node(machine: &Machine, id: StateId, history: Option<&Summary>) -> Node {
    let state = &machine[id];
    let (shape, scopes) = match &state.kind {
        Kind::Choice(_) => (Shape::Choice, &[][..]),
        Kind::Succeed | Kind::Fail { .. } => (Shape::Terminal, &[][..]),
        Kind::Parallel(branches) => (Shape::Step, &branches[..]),
        Kind::Map(map) => (Shape::Step, std::slice::from_ref(&map.body)),
        Kind::Pass(_) | Kind::Task(_) | Kind::Wait(_) => (Shape::Step, &[][..]),
    };
    let visits = history.map(|it| it.states.get(state.name.as_str()));
    Node {
        id: format!("state{}", id.0),
        state: Some(id),
        shape,
        title: label::title(&state.name),
        caption: label::caption(state, visits.flatten()),
        paint: visits.map_or_else(
            || style::kind(&state.kind),
            |it| style::outcome(it.map(|it| it.status)),
        ),
        regions: scopes
            .iter()
            .map(|&it| region(machine, it, history))
            .collect(),
    }
}

/// The reasons for going to each state, by catching or otherwise. Rules with one target share a line.
fn transitions(state: &State) -> BTreeMap<(bool, StateId), Vec<String>> {
    let mut transitions = BTreeMap::<_, Vec<_>>::new();
    let mut add = |is_catch, next: Option<StateId>, reason: Option<String>| {
        if let Some(next) = next {
            transitions
                .entry((is_catch, next))
                .or_default()
                .extend(reason);
        }
    };
    if let Kind::Choice(choice) = &state.kind {
        for rule in &choice.rules {
            add(false, rule.exit.next, Some(label::rule(rule)));
        }
        add(false, state.exit.next, Some("default".to_owned()));
    } else {
        add(false, state.exit.next, None);
    }
    for catcher in &state.catch {
        add(true, catcher.exit.next, Some(catcher.errors.join(", ")));
    }
    transitions
}
