//! The lint for states at which a typed module has to leave its typed code.

use crate::diagnostic::{Code, Report};
use crate::ir::Machine;
use crate::lower::why_untyped;

pub fn report(machine: &Machine, report: &mut Report<'_>) {
    for state in &machine.states {
        if let Some(reason) = why_untyped(state) {
            let message = format!("`{}` leaves the typed code, since {reason}", state.name);
            report.add(Code::UntypedState, state.span, message);
        }
    }
}
