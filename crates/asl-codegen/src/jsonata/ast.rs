//! The tree of a parsed expression.

use std::ops::Range;

use super::signature::Parameter;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    /// In bytes of the expression's text.
    pub range: Range<usize>,
    /// It is followed by `[]`, so a sequence of one item stays an array.
    pub keeps_array: bool,
    /// How deeply it nests, which the parser limits.
    pub(super) height: usize,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool),
    /// A whole number in the range of `i64` or of `u64`.
    Integer(i128),
    Float(f64),
    String(String),
    /// A pattern in the syntax of `fancy-regex`, flags included.
    Regex(String),
    /// `$name`
    Variable(String),
    /// `$`
    Context,
    /// `$$`
    Root,
    /// A member's name. It is always a step of a path.
    Name(String),
    /// `*`
    Wildcard,
    /// `**`
    Descendants,
    /// `%`, with the number under which a step records it in [`Step::parents`].
    Parent(usize),
    /// `^(...)`. It is always a step of a path, and never the first.
    Sort(Vec<SortTerm>),
    Path(Path),
    /// Predicates on something other than a step, as in `$list[0]`.
    Filter(Box<Node>, Vec<Node>),
    /// A grouping of something other than a path, as in `$list{key: value}`.
    Group(Box<Node>, Vec<Pair>),
    Negate(Box<Node>),
    Binary(Operator, Box<Node>, Box<Node>),
    /// `first..last`. It is always an item of an array constructor.
    Range(Box<Node>, Box<Node>),
    Array(Vec<Node>),
    Object(Vec<Pair>),
    Condition {
        test: Box<Node>,
        then: Box<Node>,
        otherwise: Option<Box<Node>>,
    },
    /// Parentheses, which are also a scope.
    Block(Vec<Node>),
    /// `$name := value`
    Bind(String, Box<Node>),
    /// A call or, if an argument is a [`Kind::Placeholder`], a partial application.
    Call(Box<Node>, Vec<Node>),
    /// `?` as an argument.
    Placeholder,
    /// `value ~> function`
    Apply(Box<Node>, Box<Node>),
    Lambda {
        parameters: Vec<String>,
        signature: Option<Vec<Parameter>>,
        body: Box<Node>,
    },
    /// `| pattern | update, delete |`
    Transform {
        pattern: Box<Node>,
        update: Box<Node>,
        delete: Option<Box<Node>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    And,
    Or,
    Concatenate,
}

/// A key and its value.
pub type Pair = (Node, Node);

#[derive(Clone, Debug)]
pub struct SortTerm {
    pub key: Node,
    pub is_descending: bool,
}

#[derive(Clone, Debug)]
pub struct Path {
    /// At least one.
    pub steps: Vec<Step>,
    /// Applies to the result of the last step.
    pub group: Option<Vec<Pair>>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub node: Node,
    pub stages: Vec<Stage>,
    /// `@$name`
    pub focus: Option<String>,
    /// `#$name`, where it comes before any predicate.
    pub index: Option<String>,
    /// The `%` operators that stand for this step's context.
    pub parents: Vec<usize>,
    /// It is a block that ends in a path, and a `%` outside stands for a context in that path.
    pub exports_parents: bool,
}

#[derive(Clone, Debug)]
pub enum Stage {
    Filter(Node),
    /// `#$name`, after a predicate.
    Index(String),
}

impl Node {
    pub(super) fn new(kind: Kind, range: Range<usize>) -> Self {
        let mut node = Self {
            kind,
            range,
            keeps_array: false,
            height: 0,
        };
        node.height = 1 + node
            .children()
            .iter()
            .map(|child| child.height)
            .max()
            .unwrap_or(0);
        node
    }

    /// The nodes directly inside it, in the order of the text.
    pub fn children(&self) -> Vec<&Self> {
        fn both(pairs: &[Pair]) -> impl Iterator<Item = &Node> {
            pairs.iter().flat_map(|(key, value)| [key, value])
        }
        match &self.kind {
            Kind::Sort(terms) => terms.iter().map(|term| &term.key).collect(),
            Kind::Path(path) => (path.steps.iter())
                .flat_map(|step| [&step.node].into_iter().chain(step.predicates()))
                .chain(both(path.group.as_deref().unwrap_or_default()))
                .collect(),
            Kind::Filter(first, rest) | Kind::Call(first, rest) => {
                [&**first].into_iter().chain(rest).collect()
            }
            Kind::Group(base, pairs) => [&**base].into_iter().chain(both(pairs)).collect(),
            Kind::Negate(only) | Kind::Bind(_, only) | Kind::Lambda { body: only, .. } => {
                vec![only]
            }
            Kind::Binary(_, left, right) | Kind::Range(left, right) | Kind::Apply(left, right) => {
                vec![left, right]
            }
            Kind::Array(nodes) | Kind::Block(nodes) => nodes.iter().collect(),
            Kind::Object(pairs) => both(pairs).collect(),
            Kind::Condition {
                test: first,
                then: second,
                otherwise: third,
            }
            | Kind::Transform {
                pattern: first,
                update: second,
                delete: third,
            } => [&**first, second]
                .into_iter()
                .chain(third.as_deref())
                .collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is `[...]`, with or without predicates or a grouping.
    pub(crate) fn is_array_constructor(&self) -> bool {
        match &self.kind {
            Kind::Filter(base, _) | Kind::Group(base, _) => base.is_array_constructor(),
            kind => matches!(kind, Kind::Array(_)),
        }
    }

    /// Whether `test` holds for it or for anything inside it.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.contains(test))
    }

    /// The variables that `:=` binds in the scope around this node, once for each binding.
    pub(super) fn bindings(&self) -> Vec<&str> {
        if matches!(self.kind, Kind::Block(_) | Kind::Lambda { .. }) {
            return Vec::new();
        }
        let mut names: Vec<_> = self
            .children()
            .into_iter()
            .flat_map(Self::bindings)
            .collect();
        if let Kind::Bind(name, _) = &self.kind {
            names.push(name);
        }
        names
    }
}

impl Step {
    pub(super) fn new(node: Node) -> Self {
        Self {
            node,
            stages: Vec::new(),
            focus: None,
            index: None,
            parents: Vec::new(),
            exports_parents: false,
        }
    }

    /// The member that it selects, if it does nothing else.
    pub fn plain_name(&self) -> Option<&str> {
        match &self.node.kind {
            Kind::Name(name) if self.stages.is_empty() && !self.binds() => Some(name),
            _ => None,
        }
    }

    pub fn predicates(&self) -> impl Iterator<Item = &Node> {
        self.stages.iter().filter_map(|stage| match stage {
            Stage::Filter(predicate) => Some(predicate),
            Stage::Index(_) => None,
        })
    }

    /// Whether it binds anything for later steps.
    pub fn binds(&self) -> bool {
        self.focus.is_some()
            || self.index.is_some()
            || !self.parents.is_empty()
            || self.exports_parents
            || self
                .stages
                .iter()
                .any(|stage| matches!(stage, Stage::Index(_)))
    }
}
