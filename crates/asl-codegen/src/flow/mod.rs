//! What the data looks like at each state, and the mistakes that this reveals.
//!
//! This is abstract interpretation: the states are run on shapes in place of values, until nothing
//! changes. A state keeps a few *worlds* apart, each with a shape for the data, one for the variables,
//! and the route that led there. Together they cover every execution, so a path that misses in all
//! of them can never match.
//!
//! What each read finds is recorded, and judged at the end. [`lint`] reports what the definition
//! alone decides. [`type_checks`] lists what depends on the user's types, for rustc to decide.

mod assumptions;
mod comparisons;
mod condition;
mod error_names;
mod evaluator;
mod hidden_rules;
mod intrinsic;
mod jsonata;
mod kinds;
mod known;
mod lints;
mod loops;
mod obligations;
mod questions;
#[cfg_attr(not(feature = "aws"), path = "no_reply.rs")]
mod reply;
mod route;
mod select;
mod shape;
mod sites;
mod solve;
mod tested;
mod transfer;
mod untyped;

use std::collections::{HashMap, HashSet};

pub(crate) use self::assumptions::Assumption;
pub(crate) use self::kinds::Kinds;
pub(crate) use self::obligations::{Claim, Obligation};
pub(crate) use self::questions::{Feed, Question, Subject, Target};
pub(crate) use self::select::Step;
pub(crate) use self::shape::{Object, Origin, Place, Shape};
pub(crate) use self::sites::Wanted;
pub(crate) use self::tested::{Test, Tested};
use crate::diagnostic::Report;
use crate::ir::{Machine, StateId};

/// Where the user has declared Rust types.
#[derive(Default)]
pub(crate) struct Types {
    pub input: bool,
    pub output: bool,
    /// The index of each Task's method, if that has types.
    pub methods: HashMap<StateId, usize>,
    /// The indexes of the methods that declare their errors.
    pub errors: HashSet<usize>,
}

/// The assertions and the lints that only rustc can decide, each in the order of the definition.
pub(crate) fn type_checks<'m>(
    machine: &'m Machine,
    types: &Types,
) -> (Vec<Obligation<'m>>, Vec<Question<'m>>) {
    let analysis = solve::solve(machine, types);
    let mut questions = questions::about_data(&analysis);
    questions.extend(comparisons::questions(&analysis));
    questions.extend(error_names::questions(machine, types));
    questions.sort_by_key(|question| question.span);
    (obligations::obligations(&analysis), questions)
}

/// Reports what is legal but surely a mistake. The machine must be free of errors.
pub(crate) fn lint(machine: &Machine, report: &mut Report<'_>) {
    lints::report(&solve::solve(machine, &Types::default()), report);
    hidden_rules::report(machine, report);
    loops::report(machine, report);
    untyped::report(machine, report);
}
