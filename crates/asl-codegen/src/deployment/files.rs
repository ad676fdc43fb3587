//! The files of a template, and the way from one to another.

use std::rc::Rc;

use super::Refusal;
use super::evaluate::Template;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Span;
use crate::source::Source;
use crate::tree::{self, Node};

pub(super) struct File {
    pub source: Source,
    pub root: Node,
    /// Mistakes that left the tree whole, such as a repeated key. They count only in a definition.
    pub mistakes: Vec<Diagnostic>,
}

/// A part of a file.
#[derive(Clone)]
pub(super) struct Located {
    pub file: Rc<File>,
    pub node: Node,
}

impl File {
    pub fn parse(source: Source) -> Result<Self, Refusal> {
        match tree::parse_template(&source) {
            (Some(root), mistakes) => Ok(Self {
                source,
                root,
                mistakes,
            }),
            (None, mistakes) => Err(Refusal::Invalid(source, mistakes)),
        }
    }

    pub fn error(&self, code: Code, span: Span, message: &str, help: &str) -> Refusal {
        let mut diagnostic = Diagnostic::new(code, span, message);
        diagnostic.help(help);
        Refusal::Invalid(self.source.clone(), vec![diagnostic])
    }
}

impl Template<'_> {
    /// Reads the file at `path`, which is named at `span` of `from`.
    pub fn read(&mut self, path: &str, from: &File, span: Span) -> Result<Source, Refusal> {
        if path.contains("://") {
            return Err(remote(from, span));
        }
        let path = path.strip_prefix("./").unwrap_or(path);
        let name = std::path::Path::new(self.file.source.name()).with_file_name(path);
        let full_path = self.folder.join(path);
        self.included.entry(full_path.clone()).or_default();
        let source = Source::read(&full_path, name.to_string_lossy()).map_err(|error| {
            let message = format!("cannot read `{}`: {error}", name.display());
            let help = "the path starts from the template's folder";
            from.error(Code::NotADefinition, span, &message, help)
        })?;
        self.spend(source.text().len(), from, span)?;
        Ok(source)
    }

    /// As `read`, for a file that is a part of the template.
    pub fn include(&mut self, path: &str, from: &File, span: Span) -> Result<Rc<File>, Refusal> {
        let full_path = self.folder.join(path.strip_prefix("./").unwrap_or(path));
        if let Some(Some(file)) = self.included.get(&full_path) {
            return Ok(file.clone());
        }
        let file = Rc::new(File::parse(self.read(path, from, span)?)?);
        self.included.insert(full_path, Some(file.clone()));
        Ok(file)
    }

    /// The part of `node` at `path`, following any reference on the way that stands for a whole
    /// value: a variable of `serverless.yml`, or an `AWS::Include`.
    pub fn lookup(
        &mut self,
        file: &Rc<File>,
        node: &Node,
        path: &[&str],
    ) -> Result<Option<Located>, Refusal> {
        self.nested(file, node.span, |this| {
            if let Some(target) = this.referent(file, node)? {
                return this.lookup(&target.file, &target.node, path);
            }
            let Some((key, rest)) = path.split_first() else {
                this.spend(tree::size(node), file, node.span)?;
                let (file, node) = (file.clone(), node.clone());
                return Ok(Some(Located { file, node }));
            };
            this.spend(node.members().len(), file, node.span)?;
            let item = || node.items().get(key.parse::<usize>().ok()?);
            match node.get(key).or_else(item) {
                Some(child) => this.lookup(file, child, rest),
                None => Ok(None),
            }
        })
    }

    fn referent(&mut self, file: &Rc<File>, node: &Node) -> Result<Option<Located>, Refusal> {
        match (node.as_text(), node.members()) {
            (Some(text), _) => self.variable_referent(file, &text.value, node.span),
            (_, [only]) if only.key.value == "Fn::Transform" => {
                self.transform(file, &only.node).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// What the arguments of an `Fn::Transform` stand for.
    pub fn transform(&mut self, file: &Rc<File>, arguments: &Node) -> Result<Located, Refusal> {
        let name = arguments.get("Name").and_then(Node::as_text);
        let location = (arguments
            .get("Parameters")
            .and_then(|it| it.get("Location")))
        .filter(|_| name.is_some_and(|it| it.value == "AWS::Include"));
        let Some(location) = location else {
            let message = "this macro runs only in a deployment";
            let help = "read the template that `aws cloudformation get-template --template-stage Processed` gives";
            return Err(file.error(Code::NotADefinition, arguments.span, message, help));
        };
        let path = location
            .as_text()
            .ok_or_else(|| remote(file, location.span))?;
        let file = self.include(&path.value, file, location.span)?;
        let node = file.root.clone();
        self.spend(tree::size(&node), &file, node.span)?;
        Ok(Located { file, node })
    }
}

pub(super) fn remote(file: &File, span: Span) -> Refusal {
    let message = "the definition is not in a local file";
    let help = "use the template as it was before packaging, or download the definition";
    file.error(Code::NotADefinition, span, message, help)
}
