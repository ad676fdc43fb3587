//! Fields that hold a path or an intrinsic call.

use std::ops::Range;

use super::Checker;
use super::fields::{Field, Fields};
use super::syntax::{Parsed, Parser, PathKind, SyntaxError};
use super::variables::ReadBy;
use crate::diagnostic::Code;
use crate::ir::{Expr, ExprKind, Path, PathField, Root, Span};
use crate::tree::Value;

impl Checker<'_, '_> {
    pub(super) fn path(&mut self, field: Field, path_kind: PathKind) -> Option<Path> {
        self.parse(field, |parser| parser.whole_path(path_kind))
    }

    pub(super) fn path_or_call(&mut self, field: Field, path_kind: PathKind) -> Option<Expr> {
        if !self.text(field)?.value.starts_with('$') {
            #[expect(
                clippy::redundant_closure_for_method_calls,
                reason = "it must take any lifetime"
            )]
            return self.parse(field, |parser| parser.whole_call());
        }
        let kind = ExprKind::Path(Box::new(self.path(field, path_kind)?));
        let span = field.node.span;
        Some(Expr { span, kind })
    }

    /// `InputPath`, `ResultPath` or `OutputPath`.
    pub(super) fn path_field(&mut self, fields: &Fields, name: &str) -> PathField {
        let path = match fields.get(name) {
            None => None,
            Some(field) if matches!(field.node.value, Value::Null) => return PathField::Null,
            Some(field) if name == "ResultPath" => self.result_path(field),
            Some(field) => self.path(field, PathKind::Any),
        };
        path.filter(|path| path.root != Root::Input || !path.steps.is_empty())
            .map_or(PathField::Whole, PathField::Path)
    }

    fn result_path(&mut self, field: Field) -> Option<Path> {
        let path = self.parse(field, |parser| {
            let path = parser.whole_path(PathKind::Reference);
            // Whether the variable exists is beside the point.
            parser.variables.clear();
            path
        })?;
        let (place, help) = match path.root {
            Root::Variable(_) => ("a variable", "set variables with `Assign`"),
            Root::Context => ("the context object", "start the path with a single `$`"),
            Root::Input | Root::Current => return Some(path),
        };
        let message = format!("`ResultPath` cannot write to {place}");
        (self.report).add_with(Code::InvalidPath, path.span, message, |it| it.help(help));
        None
    }

    fn parse<T>(&mut self, field: Field, rule: impl FnOnce(&mut Parser) -> Parsed<T>) -> Option<T> {
        let text = self.text(field)?;
        let input = self.input;
        let offsets = input.offsets(text);
        let locate = |range: Range<usize>| input.span(offsets[range.start]..offsets[range.end]);
        let escapes = self.honours_escapes(field.name);
        let mut parser = Parser::new(&text.value, &locate, escapes);
        for (range, key) in self.machine.placeholders(&text.value) {
            parser.placeholders.insert(range.start, (range.end, key));
        }
        let parsed = rule(&mut parser);

        // A placeholder that the parser met outside a string literal is the cause of any mistake.
        let reached = parsed.as_ref().err().map_or(usize::MAX, |it| it.range.end);
        let mut met = parser.placeholders.range(..=reached).peekable();
        if met.peek().is_some() {
            for (&start, &(end, key)) in met {
                input.unfilled(key, locate(start..end), self.report);
            }
            return None;
        }
        match parsed {
            Ok(parsed) => {
                for (name, span) in parser.variables {
                    self.variables.read(self.scope, name, span, ReadBy::Path);
                }
                for warning in parser.warnings {
                    self.report_syntax_error(warning, &locate);
                }
                Some(parsed)
            }
            Err(mistake) => {
                self.report_syntax_error(mistake, &locate);
                None
            }
        }
    }

    fn report_syntax_error(&mut self, mistake: SyntaxError, locate: &dyn Fn(Range<usize>) -> Span) {
        self.report
            .add_with(mistake.code, locate(mistake.range), mistake.message, |it| {
                it.label = mistake.label;
                it
            });
    }
}
