//! `asl graph`: a machine becomes a diagram, which is written in one of three formats.

mod diagram;
mod dot;
mod history;
mod label;
mod layout;
mod mermaid;
mod style;
mod svg;

use crate::args::{Graph, GraphFormat};
use crate::failure::Failure;
use crate::{input, output};
use history::History;

pub fn run(arguments: &Graph) -> Result<(), Failure> {
    let options = arguments.settings.options()?;
    let source = input::definition(&arguments.file, &options)?;
    let machine = input::checked(&source, &options)?;
    let history = arguments.history.as_deref();
    let history = history
        .map(|path| History::read(path, &machine))
        .transpose()?;
    let diagram = diagram::of(&machine, history.as_ref());
    output::print(match arguments.format {
        GraphFormat::Mermaid => mermaid::write(&diagram),
        GraphFormat::Dot => dot::write(&diagram),
        GraphFormat::Svg => svg::write(&diagram).map_err(|layout::TooTangled| {
            Failure::Misuse("too many long transitions to lay out; try `--format dot`".to_owned())
        })?,
    })
}

/// `writeln!` for a `String`, which cannot fail.
macro_rules! push_line {
    ($text:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($text, $($format)*);
    }};
}
use push_line;
