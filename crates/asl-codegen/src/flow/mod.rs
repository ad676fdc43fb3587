//! What the data looks like at each state, and the mistakes that this reveals.
//!
//! Each state is run on the few *worlds* that can reach it: a shape for the data, one for the
//! variables, and the route that led there. Together they cover every execution, so a path that
//! misses in all of them can never match. What each read saw is noted, and judged at the end:
//! by [`lint`] where the definition alone decides, and by rustc, through [`obligations()`],
//! where the user's types do.

mod condition;
mod hidden;
mod intrinsic;
mod jsonata;
mod kinds;
mod known;
mod lints;
mod loops;
mod obligations;
mod premise;
mod reader;
mod route;
mod select;
mod shape;
mod sites;
mod solve;
mod transfer;

use std::collections::HashMap;

pub(crate) use self::kinds::Kinds;
pub(crate) use self::obligations::{Claim, Obligation, obligations};
pub(crate) use self::premise::Premise;
pub(crate) use self::select::Step;
pub(crate) use self::shape::{Object, Origin, Place, Shape};
pub(crate) use self::sites::Wanted;
use crate::diagnostic::Report;
use crate::ir::{Machine, StateId};

/// Where the user has declared Rust types.
#[derive(Default)]
pub(crate) struct Types {
    pub input: bool,
    pub output: bool,
    /// The index of each Task's method, if that has types.
    pub methods: HashMap<StateId, usize>,
}

/// Reports what is legal but cannot be meant. The machine must be free of errors.
pub(crate) fn lint(machine: &Machine, report: &mut Report<'_>) {
    lints::report(&solve::solve(machine, &Types::default()), report);
    hidden::report(machine, report);
    loops::report(machine, report);
}
