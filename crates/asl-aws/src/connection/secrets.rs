//! Takes a connection's secrets out of what a server sends back, which goes into results, errors,
//! events and logs.

use asl_runtime::Value;
use asl_runtime::value::View;

use crate::form::escape;

const REDACTED: &str = "[redacted]";

/// A shorter secret counts only as a whole string, since it would be found in much other text.
const SHORTEST_PART: usize = 5;

#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Adds a secret, in each of the ways in which a request or an echo of it writes it.
    pub fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if secret.is_empty() {
            return;
        }
        let quoted = Value::from(secret).to_string();
        let in_json = &quoted[1..quoted.len() - 1];
        let in_form = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let spellings = [secret.into(), in_json.into(), in_json.replace('/', "\\/")];
        self.0.extend(spellings);
        for in_url in [escape(secret).replace("%2F", "/"), escape(secret), in_form] {
            self.0.extend([with_lower_case_escapes(&in_url), in_url]);
        }
        // The longest first, since one may lie within another.
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.0.dedup();
    }

    pub fn redact_text(&self, text: &str) -> String {
        redact(text, &self.0)
    }

    pub fn redact(&self, value: &Value) -> Value {
        match value.view() {
            View::String(text) => self.redact_text(text).into(),
            View::Number(number) if self.0.contains(&number.to_string()) => REDACTED.into(),
            View::Array(items) => items.iter().map(|item| self.redact(item)).collect(),
            View::Object(members) => (members.iter())
                .map(|(key, member)| (self.redact_text(key), self.redact(member)))
                .collect(),
            _ => value.clone(),
        }
    }
}

fn with_lower_case_escapes(in_url: &str) -> String {
    let mut text = in_url.to_owned();
    for (at, _) in in_url.match_indices('%') {
        text[at + 1..at + 3].make_ascii_lowercase();
    }
    text
}

/// Splits before it looks for the next secret, so that none is found within a replacement.
fn redact(text: &str, secrets: &[String]) -> String {
    let Some((secret, others)) = secrets.split_first() else {
        return text.to_owned();
    };
    if secret.len() < SHORTEST_PART && text != secret {
        return redact(text, others);
    }
    let parts: Vec<_> = text.split(secret).map(|it| redact(it, others)).collect();
    parts.join(REDACTED)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_a_server_escapes_it_for_a_url() {
        let mut secrets = Secrets::default();
        secrets.add("aB+c/D==");
        for echo in ["aB%2Bc%2FD%3D%3D", "aB%2bc%2fD%3d%3d", "aB%2Bc/D%3D%3D"] {
            assert_eq!(secrets.redact_text(&format!("?k={echo}")), "?k=[redacted]");
        }
    }
}
