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
#[doc(hidden)]
mod history;
mod label;
mod layout;
mod mermaid;
mod region;
mod style;
mod svg;

use std::collections::HashSet;

use asl_codegen::__private::{Machine, machine_for_display};

use history::History;

/// For `asl-server`, whose viewer shows more of an execution than a picture holds. It is no stable API.
#[doc(hidden)]
pub mod __private {
    pub use crate::history::{
        Attempt, Entry, History, Moment, Status, Summary, Tally, Visit, VisitId, VisitKind,
    };

    /// A picture with an unpainted path for each transition, for a style sheet to colour.
    pub fn svg_with_routes(diagram: &crate::Diagram) -> Result<String, crate::Error> {
        diagram.svg(true)
    }

    /// The names of all states, in the order of their numbers in the picture.
    pub fn state_names(diagram: &crate::Diagram) -> impl Iterator<Item = &str> {
        diagram.machine.states.iter().map(|it| it.name.as_str())
    }
}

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
        let events = history.get("events").unwrap_or(history).as_array();
        let events = events.ok_or_else(|| Error("it has no `events` array".into()))?;
        let mut events: Vec<_> = events.iter().collect();
        // `--reverse-order` gives the newest first.
        events.sort_by_key(|event| event["id"].as_u64());
        let mut history = History::default();
        for event in events {
            history.push(event).map_err(Error)?;
        }
        let names: HashSet<_> = self.machine.states.iter().map(|it| &*it.name).collect();
        let mut visited = history.visits().iter().map(|it| &*it.state);
        if let Some(name) = visited.find(|it| !names.contains(it)) {
            return Err(Error(format!("the definition has no state named {name:?}")));
        }
        self.history = Some(history);
        Ok(())
    }

    /// Adds the next event of the execution, so that a long history can be read in pages. Inputs
    /// and outputs may be left out. A state that the definition lacks is not drawn, since an
    /// execution may have begun on another version.
    pub fn mark_event(&mut self, event: &serde_json::Value) -> Result<(), Error> {
        let history = self.history.get_or_insert_default();
        history.push(event).map_err(Error)
    }

    /// A finished picture. It fails if transitions skip too many rows to lay out quickly.
    pub fn to_svg(&self) -> Result<String, Error> {
        self.svg(false)
    }

    /// A flowchart, for Markdown.
    pub fn to_mermaid(&self) -> String {
        mermaid::write(&self.region())
    }

    /// A graph for Graphviz.
    pub fn to_dot(&self) -> String {
        dot::write(&self.region())
    }

    fn svg(&self, has_routes: bool) -> Result<String, Error> {
        let too_large = |layout::TooLarge| Error("too many long transitions to lay out".into());
        svg::write(&self.region(), has_routes).map_err(too_large)
    }

    fn region(&self) -> region::Region {
        let summary = self.history.as_ref().map(|it| it.summary(None));
        region::of(&self.machine, summary.as_ref())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
