//! `asl graph`.

use std::error::Error;
use std::fs;
use std::path::Path;

use asl_diagram::Diagram;

use crate::args::{Graph, GraphFormat};
use crate::failure::Failure;
use crate::{input, output};

pub fn run(arguments: &Graph) -> Result<(), Failure> {
    let options = arguments.settings.options()?;
    let source = input::definition(&arguments.file, &options)?;
    let mut diagram = Diagram::__from_machine(input::checked(&source, &options)?);
    if let Some(path) = &arguments.history {
        let context = format!("cannot use the history in `{}`", path.display());
        mark(&mut diagram, path).map_err(|it| Failure::Misuse(format!("{context}: {it}")))?;
    }
    let try_dot = |error| Failure::Misuse(format!("{error}; try `--format dot`"));
    output::print(match arguments.format {
        GraphFormat::Mermaid => diagram.to_mermaid(),
        GraphFormat::Dot => diagram.to_dot(),
        GraphFormat::Svg => diagram.to_svg().map_err(try_dot)?,
    })
}

fn mark(diagram: &mut Diagram, history: &Path) -> Result<(), Box<dyn Error>> {
    let history = serde_json::from_str(&encoding_rs::UTF_8.decode(&fs::read(history)?).0)?;
    Ok(diagram.mark_execution(&history)?)
}
