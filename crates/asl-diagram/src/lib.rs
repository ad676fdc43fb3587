//! Draws an Amazon States Language definition, and optionally one execution of it.
//!
//! ```
//! let definition = r#"{"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}}"#;
//! let mut diagram = asl_diagram::Diagram::new(definition)?;
//! diagram.mark_execution(&serde_json::json!({"events": [
//!     {"id": 1, "type": "SucceedStateEntered", "stateEnteredEventDetails": {"name": "Done"}},
//!     {"id": 2, "type": "SucceedStateExited", "stateExitedEventDetails": {"name": "Done"}},
//! ]}))?;
//! assert!(diagram.to_svg()?.contains("Succeed · succeeded"));
//! # Ok::<(), asl_diagram::Error>(())
//! ```

/// `writeln!` for a `String`, which cannot fail.
macro_rules! push_line {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($text, $($format)*);
    }};
}

mod dot;
mod history;
mod label;
mod layout;
mod mermaid;
mod region;
mod style;
mod svg;

use asl_codegen::__private::{Machine, machine_for_display};

use history::History;

/// A state machine, to be written in any of three formats. Names and comments stay text in each.
pub struct Diagram {
    machine: Machine,
    history: Option<History>,
}

/// Why something cannot be drawn.
#[derive(Debug)]
pub struct Error(String);

impl Diagram {
    /// Reads a definition in JSON or YAML, and in either dialect. `${Key}` is plain text.
    pub fn new(definition: &str) -> Result<Self, Error> {
        let machine = machine_for_display(definition).map_err(Error)?;
        Ok(Self::__from_machine(machine))
    }

    #[doc(hidden)]
    pub fn __from_machine(machine: Machine) -> Self {
        let history = None;
        Self { machine, history }
    }

    /// Colours the states and transitions by one execution, in place of any earlier one. `history`
    /// is a reply of `GetExecutionHistory`, or the runtime's `History` as JSON.
    pub fn mark_execution(&mut self, history: &serde_json::Value) -> Result<(), Error> {
        self.history = Some(History::new(history, &self.machine).map_err(Error)?);
        Ok(())
    }

    /// A finished picture. It fails if transitions skip too many rows to lay out quickly.
    pub fn to_svg(&self) -> Result<String, Error> {
        let too_large = |layout::TooLarge| Error("too many long transitions to lay out".into());
        svg::write(&region::of(&self.machine, self.history.as_ref())).map_err(too_large)
    }

    /// A flowchart, for Markdown.
    pub fn to_mermaid(&self) -> String {
        mermaid::write(&region::of(&self.machine, self.history.as_ref()))
    }

    /// A graph for Graphviz.
    pub fn to_dot(&self) -> String {
        dot::write(&region::of(&self.machine, self.history.as_ref()))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
