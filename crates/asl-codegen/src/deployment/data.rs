//! The values that a template evaluates to.

use crate::ir::{Piece, Span};
use crate::source::Mapped;

#[derive(Clone)]
pub(super) struct Data {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    /// `AWS::NoValue`, which takes its member or item away.
    Absent,
    /// `null`, a Boolean or a number. The spelling keeps the leading zeros of an account's id.
    Scalar {
        json: String,
        spelling: String,
    },
    /// A string, with a placeholder for each part that only a deployment knows.
    Text(Mapped),
    Array(Vec<Data>),
    Object(Vec<(Mapped, Data)>),
}

impl Data {
    pub fn text(text: &str, span: Span) -> Self {
        let kind = Kind::Text(Mapped::new(text, span));
        Self { span, kind }
    }

    pub fn items(&self) -> &[Self] {
        match &self.kind {
            Kind::Array(items) => items,
            _ => &[],
        }
    }

    /// As a part of a string.
    pub fn to_text(&self) -> Mapped {
        match &self.kind {
            Kind::Absent => Mapped::default(),
            Kind::Scalar { spelling, .. } => Mapped::new(spelling, self.span),
            Kind::Text(text) => text.clone(),
            Kind::Array(_) | Kind::Object(_) => self.to_json(),
        }
    }

    pub fn to_json(&self) -> Mapped {
        let mut json = Mapped::default();
        self.write(&mut json);
        json
    }

    /// The same value as if it had been written at `span`, for one that comes from elsewhere.
    pub fn moved_to(self, span: Span) -> Self {
        let moved = |text: Mapped| Mapped::new(text.text(), span);
        let kind = match self.kind {
            Kind::Text(text) => Kind::Text(moved(text)),
            Kind::Array(items) => {
                Kind::Array(items.into_iter().map(|it| it.moved_to(span)).collect())
            }
            Kind::Object(members) => {
                let member = |(key, value): (_, Self)| (moved(key), value.moved_to(span));
                Kind::Object(members.into_iter().map(member).collect())
            }
            kind @ (Kind::Absent | Kind::Scalar { .. }) => kind,
        };
        Self { span, kind }
    }

    /// Its constants and the keys of its placeholders, with dots between them.
    pub fn name(&self) -> String {
        let parts: Vec<_> = match &self.kind {
            Kind::Array(items) => items.iter().map(Self::name).collect(),
            _ => (Piece::split(self.to_text().text()).into_iter())
                .map(|(Piece::Literal(part) | Piece::Setting(part))| part)
                .collect(),
        };
        let parts = parts
            .iter()
            .map(|it| it.trim_matches(|it: char| !it.is_alphanumeric()));
        parts
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join(".")
    }

    fn write(&self, json: &mut Mapped) {
        let (first, last) = edges(self.span);
        match &self.kind {
            Kind::Absent => json.push("null", self.span),
            Kind::Scalar { json: text, .. } => json.push(text, self.span),
            Kind::Text(text) => write_string(text, self.span, json),
            Kind::Array(items) => {
                json.push("[", first);
                for (index, item) in items.iter().enumerate() {
                    json.push(if index > 0 { "," } else { "" }, first);
                    item.write(json);
                }
                json.push("]", last);
            }
            Kind::Object(members) => {
                json.push("{", first);
                for (index, (key, value)) in members.iter().enumerate() {
                    json.push(if index > 0 { "," } else { "" }, first);
                    write_string(key, key.span(0..key.text().len()), json);
                    json.push(":", first);
                    value.write(json);
                }
                json.push("}", last);
            }
        }
    }
}

fn write_string(text: &Mapped, span: Span, json: &mut Mapped) {
    let (first, last) = edges(span);
    json.push("\"", first);
    let mut done = 0;
    for (at, special) in text
        .text()
        .match_indices(|it| matches!(it, '"' | '\\' | ..' '))
    {
        json.push_part(text, done..at);
        done = at + 1;
        let quoted = serde_json::Value::from(special).to_string();
        json.push(&quoted[1..quoted.len() - 1], text.span(at..done));
    }
    json.push_part(text, done..text.text().len());
    json.push("\"", last);
}

/// The empty spans at both ends of `span`.
fn edges(Span { start, end }: Span) -> (Span, Span) {
    (Span { start, end: start }, Span { start: end, end })
}
