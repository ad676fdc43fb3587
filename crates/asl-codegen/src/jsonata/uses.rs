//! What an expression takes from its surroundings.

use super::ast::{Kind, Node, Path, Stage};
use super::{FreeVariable, Uses};

pub fn find(root: &Node) -> Uses {
    let mut finder = Finder::default();
    finder.scope(std::slice::from_ref(root), true);
    finder.uses
}

#[derive(Default)]
struct Finder<'a> {
    uses: Uses,
    scopes: Vec<Scope<'a>>,
}

#[derive(Default)]
struct Scope<'a> {
    /// The variables bound so far.
    bound: Vec<&'a str>,
    /// All that it binds. A function sees these too, since it may be called later.
    eventual: Vec<&'a str>,
    is_function: bool,
}

impl<'a> Finder<'a> {
    fn scope(&mut self, statements: &'a [Node], at_top: bool) {
        let eventual = statements.iter().flat_map(Node::bindings).collect();
        self.scopes.push(Scope {
            eventual,
            ..Scope::default()
        });
        self.visit_all(statements, at_top);
        self.scopes.pop();
    }

    fn visit_all(&mut self, nodes: impl IntoIterator<Item = &'a Node>, at_top: bool) {
        for node in nodes {
            self.visit(node, at_top);
        }
    }

    /// `at_top` says that the context is the input document.
    fn visit(&mut self, node: &'a Node, at_top: bool) {
        match &node.kind {
            Kind::Variable(_) => self.variable(node, false, None),
            Kind::String(_) => self.uses.string_literals.push(node.range.clone()),
            Kind::Root => self.uses.document.push(node.range.clone()),
            Kind::Context | Kind::Name(_) if at_top => self.uses.document.push(node.range.clone()),
            Kind::Path(path) => self.path(path, at_top),
            Kind::Filter(base, _) | Kind::Group(base, _) => {
                self.visit(base, at_top);
                self.visit_all(node.children().into_iter().skip(1), false);
            }
            Kind::Block(statements) => self.scope(statements, at_top),
            Kind::Bind(name, value) => {
                self.visit(value, at_top);
                self.bind([name]);
            }
            Kind::Call(callee, arguments) => {
                self.callee(callee, at_top);
                self.visit_all(arguments, at_top);
            }
            Kind::Apply(value, callee) => {
                self.visit(value, at_top);
                self.callee(callee, at_top);
            }
            Kind::Lambda {
                parameters, body, ..
            } => {
                self.scopes.push(Scope {
                    is_function: true,
                    ..Scope::default()
                });
                self.bind(parameters);
                self.scope(std::slice::from_ref(body), at_top);
                self.scopes.pop();
            }
            Kind::Transform { .. } => self.visit_all(node.children(), false),
            _ => self.visit_all(node.children(), at_top),
        }
    }

    fn path(&mut self, path: &'a Path, at_top: bool) {
        let binds = path.steps.iter().any(super::ast::Step::binds);
        self.scopes.extend(binds.then(Scope::default));
        for (position, step) in path.steps.iter().enumerate() {
            if position == 0 && matches!(step.node.kind, Kind::Variable(_)) {
                let member = path.steps.get(1).and_then(|next| match &next.node.kind {
                    Kind::Name(name) => Some(name.clone()),
                    _ => None,
                });
                self.variable(&step.node, false, member);
            } else {
                self.visit(&step.node, at_top && position == 0);
            }
            self.bind(step.focus.iter().chain(&step.index));
            for stage in &step.stages {
                match stage {
                    Stage::Filter(predicate) => self.visit(predicate, false),
                    Stage::Index(name) => self.bind([name]),
                }
            }
        }
        for (key, value) in path.group.iter().flatten() {
            self.visit_all([key, value], false);
        }
        self.scopes.truncate(self.scopes.len() - usize::from(binds));
    }

    fn callee(&mut self, node: &'a Node, at_top: bool) {
        match node.kind {
            Kind::Variable(_) => self.variable(node, true, None),
            _ => self.visit(node, at_top),
        }
    }

    fn bind(&mut self, names: impl IntoIterator<Item = &'a String>) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.bound.extend(names.into_iter().map(String::as_str));
        }
    }

    fn variable(&mut self, node: &Node, is_called: bool, member: Option<String>) {
        let Kind::Variable(name) = &node.kind else {
            return;
        };
        let mut in_function = false;
        for scope in self.scopes.iter().rev() {
            let name = name.as_str();
            if scope.bound.contains(&name) || (in_function && scope.eventual.contains(&name)) {
                return;
            }
            in_function |= scope.is_function;
        }
        self.uses.variables.push(FreeVariable {
            name: name.clone(),
            range: node.range.clone(),
            is_called,
            member,
        });
    }
}
