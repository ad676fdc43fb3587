//! The variables of `serverless.yml`, such as `${self:custom.table}` and `${opt:stage, 'dev'}`.

use std::ops::Range;
use std::rc::Rc;

use super::Refusal;
use super::data::{Data, Kind};
use super::evaluate::Template;
use super::files::{File, Located};
use crate::ir::Span;
use crate::source::Mapped;

/// The variables that the framework defines in terms of others.
const ALIASES: [(&str, &str); 2] = [
    ("sls:stage", "opt:stage, self:provider.stage, 'dev'"),
    (
        "aws:region",
        "opt:region, self:provider.region, 'us-east-1'",
    ),
];
const SCRIPTS: [&str; 4] = [".js", ".cjs", ".mjs", ".ts"];

/// What one of a variable's alternatives gives.
enum Found {
    Node(Located),
    Constant(Kind),
    /// Only a deployment knows it. This is the key of its placeholder.
    Unknown(String),
    Nothing,
}

impl Template<'_> {
    /// A string with its variables replaced. One that is a single variable has that one's type.
    pub fn with_variables(
        &mut self,
        file: &Rc<File>,
        text: Mapped,
        span: Span,
    ) -> Result<Data, Refusal> {
        if !self.is_serverless {
            let kind = Kind::Text(text);
            return Ok(Data { span, kind });
        }
        let (mut result, mut done) = (Mapped::default(), 0);
        for (range, expression) in variables(text.text()) {
            let place = text.span(range.clone());
            let value = if expression.starts_with("AWS::") {
                Data::text(&self.reference(expression), place)
            } else {
                self.variable(file, expression, place)?
            };
            if range.len() == text.text().len() {
                return Ok(Data { span, ..value });
            }
            result.push_part(&text, done..range.start);
            result.append(&value.to_text());
            done = range.end;
        }
        result.push_part(&text, done..text.text().len());
        let kind = Kind::Text(result);
        Ok(Data { span, kind })
    }

    /// The part of a file that `text` stands for, if it is a single variable that names one.
    pub fn variable_referent(
        &mut self,
        file: &Rc<File>,
        text: &str,
        span: Span,
    ) -> Result<Option<Located>, Refusal> {
        let whole = variables(text).next().filter(|it| it.0.len() == text.len());
        let Some((_, expression)) = whole.filter(|_| self.is_serverless) else {
            return Ok(None);
        };
        Ok(match self.first_found(file, expression, span)?.0 {
            Found::Node(located) => Some(located),
            _ => None,
        })
    }

    /// The ways of writing what the framework puts before a function's key to name the function.
    pub fn function_prefixes(&mut self) -> Vec<String> {
        let (file, span) = (self.file.clone(), Span::default());
        let stages = ["sls:stage", "self:provider.stage"];
        let prefixes = stages.iter().filter_map(|stage| {
            let prefix = Mapped::new(&format!("${{self:service}}-${{{stage}}}-"), span);
            let prefix = self.with_variables(&file, prefix, span).ok()?;
            Some(prefix.to_text().text().to_owned())
        });
        prefixes.collect()
    }

    fn variable(&mut self, file: &Rc<File>, expression: &str, span: Span) -> Result<Data, Refusal> {
        self.nested(file, span, |this| {
            let (found, fallbacks) = this.first_found(file, expression, span)?;
            let key = match found {
                Found::Node(located) => return this.evaluate_at(&located, span),
                Found::Constant(kind) => return Ok(Data { span, kind }),
                Found::Unknown(key) => key,
                Found::Nothing => split_first(expression).0.to_owned(),
            };
            let alias = ALIASES
                .iter()
                .find(|it| it.0 == key && !this.is_given(&key));
            if let Some((_, meaning)) = alias {
                return this.variable(file, meaning, span);
            }
            if !fallbacks.is_empty() {
                // A fallback matters only where a value is needed, and that place reports its lack.
                let fallback = this.variable(file, fallbacks, span).ok();
                if let Some((default, _)) = fallback.and_then(|it| this.presume(&it)) {
                    this.defaults.entry(key.clone()).or_insert(default);
                }
            }
            Ok(Data::text(&this.placeholder(&key), span))
        })
    }

    /// The first of the alternatives in `expression` that gives something, and those after it.
    fn first_found<'e>(
        &mut self,
        file: &Rc<File>,
        mut expression: &'e str,
        span: Span,
    ) -> Result<(Found, &'e str), Refusal> {
        self.spend(expression.len(), file, span)?;
        loop {
            let (first, rest) = split_first(expression);
            match self.alternative(file, first, span) {
                Ok(Found::Nothing) if !rest.is_empty() => expression = rest,
                // A file may be missing if there is something to fall back on.
                Err(_) if first.starts_with("file(") && !rest.is_empty() => expression = rest,
                found => return Ok((found?, rest)),
            }
        }
    }

    fn alternative(&mut self, file: &Rc<File>, text: &str, span: Span) -> Result<Found, Refusal> {
        if let Some(quoted) = ['\'', '"']
            .iter()
            .find_map(|&it| text.strip_prefix(it)?.strip_suffix(it))
        {
            let quoted = self.with_variables(file, Mapped::new(quoted, span), span)?;
            return Ok(Found::Constant(quoted.kind));
        }
        if serde_json::from_str::<serde_json::Value>(text).is_ok() {
            let (json, spelling) = (text.to_owned(), text.to_owned());
            return Ok(Found::Constant(Kind::Scalar { json, spelling }));
        }
        let address = self.with_variables(file, Mapped::new(text, span), span)?;
        if text.starts_with("${") {
            return Ok(Found::Constant(address.kind));
        }
        let is_local = text.starts_with("self:") || text.starts_with("file(");
        let Some(address) = is_local.then(|| self.decide(&address)).flatten() else {
            return Ok(Found::Unknown(address.to_text().text().to_owned()));
        };
        let included = address
            .strip_prefix("file(")
            .and_then(|it| it.split_once(')'));
        let (target, path) = match included {
            Some((name, _)) if SCRIPTS.iter().any(|it| name.ends_with(it)) => {
                return Ok(Found::Unknown(address));
            }
            Some((name, path)) => (
                self.include(name.trim_matches([' ', '\'', '"']), file, span)?,
                path,
            ),
            None => (self.file.clone(), address.trim_start_matches("self")),
        };
        let path = path.trim_start_matches(':').split_terminator('.');
        let found = self.lookup(&target, &target.root, &path.collect::<Vec<_>>())?;
        Ok(found.map_or(Found::Nothing, Found::Node))
    }
}

/// The place and the inside of each outermost variable, and of each `#{AWS::Name}`. Any other
/// `${Key}` is left for `Fn::Sub`.
fn variables(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        loop {
            let open = done + text[done..].find('{')?;
            done = open + 1;
            let inside = text[done..].trim_start();
            let source = inside.trim_start_matches(|it: char| it.is_ascii_lowercase());
            let names_source = source.len() < inside.len() && source.starts_with([':', '(']);
            if text[..open].ends_with('$') && names_source
                || text[..open].ends_with('#') && inside.starts_with("AWS::")
            {
                done += unnested(&text[done..], '}')? + 1;
                return Some((open - 1..done, text[open + 1..done - 1].trim()));
            }
        }
    })
}

/// The first alternative, and the rest.
fn split_first(expression: &str) -> (&str, &str) {
    match unnested(expression, ',') {
        Some(comma) => (expression[..comma].trim(), expression[comma + 1..].trim()),
        None => (expression.trim(), ""),
    }
}

/// Where `wanted` first stands outside any quotes and brackets.
fn unnested(text: &str, wanted: char) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    for (at, character) in text.char_indices() {
        match character {
            _ if quote.is_some() => quote = quote.filter(|&it| it != character),
            _ if character == wanted && depth == 0 => return Some(at),
            '\'' | '"' => quote = Some(character),
            '{' | '(' => depth += 1,
            '}' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}
