//! `asl graph`.

use std::error::Error;
use std::path::Path;

use asl_diagram::Diagram;
use asl_durable::{Client, HistoryEvent, HistoryFilter};

use crate::args::{Graph, GraphFormat, execution_id};
use crate::failure::Failure;
use crate::store::{self, Mode};
use crate::{input, output};

pub fn run(arguments: &Graph) -> Result<(), Failure> {
    let file = arguments.file.as_deref();
    let of_file = |file| of_file(file, arguments);
    let diagram = match (&arguments.store, &arguments.execution) {
        (None, _) => of_file(file.unwrap_or(Path::new("-")))?,
        (Some(store), Some(id)) => of_stored(store, id, file.map(of_file).transpose()?)?,
        (Some(store), None) => {
            let id = file.map(Path::to_string_lossy).unwrap_or_default();
            let id = execution_id(&id).map_err(|it| Failure::Misuse(it.to_owned()))?;
            of_stored(store, &id, None)?
        }
    };
    let try_dot = |error| Failure::Misuse(format!("{error}; try `--format dot`"));
    output::print(match arguments.format {
        GraphFormat::Mermaid => diagram.to_mermaid(),
        GraphFormat::Dot => diagram.to_dot(),
        GraphFormat::Svg => diagram.to_svg().map_err(try_dot)?,
    })
}

fn of_file(file: &Path, arguments: &Graph) -> Result<Diagram, Failure> {
    let options = arguments.settings.options()?;
    let source = input::definition(file, &options)?;
    let mut diagram = Diagram::__from_machine(input::checked(&source, &options)?);
    if let Some(path) = &arguments.history {
        let context = format!("cannot use the history in `{}`", path.display());
        mark(&mut diagram, &input::text(path)?)
            .map_err(|it| Failure::Misuse(format!("{context}: {it}")))?;
    }
    Ok(diagram)
}

fn mark(diagram: &mut Diagram, history: &str) -> Result<(), Box<dyn Error>> {
    Ok(diagram.mark_execution(&serde_json::from_str(history)?)?)
}

fn of_stored(store: &Path, id: &str, diagram: Option<Diagram>) -> Result<Diagram, Failure> {
    store::with(store, Mode::Read, async |client| {
        let mut diagram = match diagram {
            Some(diagram) => diagram,
            None => pinned_definition(client, id).await?,
        };
        let mark = |stored: HistoryEvent| {
            let marked = diagram.mark_event(&serde_json::json!(stored.event));
            marked.map(|()| true).map_err(|it| cannot_draw(id, &it))
        };
        let filter = HistoryFilter::default().without_payloads();
        store::events(client, id, filter, false, mark).await?;
        Ok(diagram)
    })
}

async fn pinned_definition(client: &Client, id: &str) -> Result<Diagram, Failure> {
    let execution = client.describe(id).await?;
    let definition = client.definition(&execution.workflow, &execution.fingerprint);
    let Some(text) = definition.await?.and_then(|it| it.text) else {
        return Err(Failure::Refused(format!(
            "the store does not have the definition of `{id}`; give its file, as in \
             `asl graph FILE --store STORE --execution ID`"
        )));
    };
    Diagram::new(&text).map_err(|it| cannot_draw(id, &it))
}

fn cannot_draw(id: &str, error: &asl_diagram::Error) -> Failure {
    Failure::Refused(format!("cannot draw `{id}`: {error}"))
}
