//! The buckets and connections that a state needs the command line to give.

use asl_codegen::__private::{Kind, Model, State, Target};
use serde_json::Value;

use crate::args::Services;

/// What `state` lacks. `definition` is its machine as JSON. Where a name is computed, any option may do.
pub fn lacking(state: &State, definition: &Value, services: &Services) -> Option<String> {
    let literal = |field: &str, member: &str| {
        let fields = find_state(definition, &state.name)?.pointer(field)?;
        let parameters = fields.get("Parameters").or(fields.get("Arguments"))?;
        let text = parameters.pointer(member)?.as_str()?;
        (!text.starts_with("{%") && !text.contains("${")).then_some(text)
    };
    let lacks_bucket = |field| {
        let name = literal(field, "/Bucket");
        let mut known = services.bucket.iter();
        (!known.any(|(known, _)| name.is_none_or(|name| name == known)))
            .then(|| format!("needs `--bucket {}=DIR`", name.unwrap_or("NAME")))
    };
    match &state.kind {
        Kind::Map(map) => {
            let exports = (map.writer.as_ref()).is_some_and(|it| it.parameters.is_some());
            let reader = map.reader.as_ref().map(|_| "/ItemReader");
            let mut fields = reader.into_iter().chain(exports.then_some("/ResultWriter"));
            fields.find_map(lacks_bucket)
        }
        Kind::Task(task)
            if task.model == Model::BuiltIn
                && matches!(&task.resource.target, Target::Integration(it) if it.service == "http") =>
        {
            let arn = literal("", "/InvocationConfig/ConnectionArn")
                .or_else(|| literal("", "/Authentication/ConnectionArn"));
            let name = arn.and_then(|arn| arn.split_once(":connection/")?.1.split('/').next());
            let fits = |known: &str| arn.is_none_or(|arn| known == arn || Some(known) == name);
            (!services.connection.iter().any(|(known, _)| fits(known)))
                .then(|| format!("needs `--connection {}=URL`", name.unwrap_or("NAME")))
        }
        _ => None,
    }
}

fn find_state<'a>(scope: &'a Value, name: &str) -> Option<&'a Value> {
    let states = scope.get("States")?.as_object()?;
    states.get(name).or_else(|| {
        states.values().find_map(|state| {
            let branches = state["Branches"].as_array().into_iter().flatten();
            let mut scopes = branches.chain([&state["ItemProcessor"], &state["Iterator"]]);
            scopes.find_map(|scope| find_state(scope, name))
        })
    })
}
