//! The forks that an execution took on its way to a state.

use crate::ir::{Machine, StateId};

/// Two routes that diverged more forks ago than this are not compared.
const MAX_FORKS: usize = 64;
const MAX_DESCRIBED: usize = 3;

/// An index into [`Routes`], or the start of the machine.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route(Option<usize>);

#[derive(Clone, Copy)]
pub struct Fork {
    pub state: StateId,
    pub transition: Transition,
    /// Whether it depends on data that is not known, and so may never be taken.
    pub is_conditional: bool,
}

#[derive(Clone, Copy)]
pub enum Transition {
    Rule(usize),
    Default,
    Catch,
    Success,
    /// No fork, but a point after which the analysis may follow a route that no execution takes.
    Unreliable,
}

/// Each fork, with the route that led to it, which always comes earlier.
#[derive(Default)]
pub struct Routes(Vec<(Route, Fork)>);

/// The forks of two routes since they diverged, in the order taken.
pub struct Divergence {
    own: Vec<Fork>,
    other: Vec<Fork>,
    pub at: Route,
}

impl Routes {
    pub fn extend(&mut self, route: Route, fork: Fork) -> Route {
        self.0.push((route, fork));
        Route(Some(self.0.len() - 1))
    }

    pub fn mark_unreliable(&mut self, route: Route, state: StateId) -> Route {
        let mark = Fork {
            state,
            transition: Transition::Unreliable,
            is_conditional: false,
        };
        self.extend(route, mark)
    }

    pub fn divergence(&self, mut own: Route, mut other: Route) -> Option<Divergence> {
        let (mut own_forks, mut other_forks) = (Vec::new(), Vec::new());
        while own != other {
            let (later, forks) = if own > other {
                (&mut own, &mut own_forks)
            } else {
                (&mut other, &mut other_forks)
            };
            let (before, fork) = self.0[later.0.filter(|_| forks.len() < MAX_FORKS)?];
            forks.push(fork);
            *later = before;
        }
        own_forks.reverse();
        other_forks.reverse();
        other_forks.retain(|fork| !matches!(fork.transition, Transition::Unreliable));
        Some(Divergence {
            own: own_forks,
            other: other_forks,
            at: own,
        })
    }
}

impl Divergence {
    /// Whether the first route can be trusted to occur. It cannot if the two met again at a Choice
    /// whose outcome is unknown, since that Choice may be there to tell them apart.
    pub fn is_reliable(&self) -> bool {
        if self
            .own
            .iter()
            .any(|fork| matches!(fork.transition, Transition::Unreliable))
        {
            return false;
        }
        let diverged_there = match (self.own.first(), self.other.first()) {
            (None, None) => return false,
            (Some(own), Some(other)) => own.state == other.state,
            _ => false,
        };
        let since = &self.other[usize::from(diverged_there)..];
        let is_shared = |fork: &Fork| since.iter().any(|it| it.state == fork.state);
        !(self.own.iter()).any(|fork| fork.is_conditional && is_shared(fork))
    }

    /// Describes the first route, as in "after the Catch of `Charge`".
    pub fn describe(&self, machine: &Machine) -> String {
        if self.own.is_empty() {
            return "on the first visit".to_owned();
        }
        let forks = self.own.iter().take(MAX_DESCRIBED).map(|fork| {
            let name = &machine[fork.state].name;
            match fork.transition {
                Transition::Rule(index) => format!("rule {} of `{name}`", index + 1),
                Transition::Default => format!("the Default of `{name}`"),
                Transition::Catch => format!("the Catch of `{name}`"),
                Transition::Success => format!("the success of `{name}`"),
                Transition::Unreliable => format!("`{name}`"),
            }
        });
        format!("after {}", forks.collect::<Vec<_>>().join(", then "))
    }
}
