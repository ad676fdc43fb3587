//! Which machine a `states:startExecution` Task names.

use asl_codegen::__private::{CalleeId, Task, placeholders};

/// A machine's name, and the placeholder that stands for its ARN, if one does.
pub struct Reference {
    pub name: String,
    pub placeholder: Option<String>,
}

/// `None` if the Task starts no machine, or computes which one.
pub fn reference(task: &Task, substitutions: &[(String, String)]) -> Option<Reference> {
    let CalleeId::Machine(written) = &task.callee else {
        return None;
    };
    // The compiler reads the name before substitution.
    let mut text = written.name.clone();
    let found: Vec<_> = placeholders(&written.name).collect();
    for (range, key) in found.into_iter().rev() {
        if let Some((_, value)) = substitutions.iter().rfind(|(known, _)| known == key) {
            text.replace_range(range, value);
        }
    }
    let whole = placeholders(&text).find(|(range, _)| range.len() == text.len());
    let placeholder = whole.map(|(_, key)| key.strip_suffix(".Arn").unwrap_or(key).to_owned());
    let in_arn = || text.split_once(":stateMachine:")?.1.split(':').next();
    Some(Reference {
        name: (placeholder.as_deref().or_else(in_arn).unwrap_or(&text)).to_owned(),
        placeholder,
    })
}

impl Reference {
    /// Each way in which a template may have written the placeholder.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        (self.placeholder.iter()).flat_map(|key| [key.clone(), format!("{key}.Arn")])
    }
}
