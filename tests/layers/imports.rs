//! Which of a crate's top-level modules name which, read from its tokens.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

#[derive(Default)]
pub struct Imports {
    /// `lib` or `main`: the module that holds the items of a root file.
    pub roots: BTreeSet<String>,
    pub modules: BTreeSet<String>,
    /// The module that imports, the one that it imports, and the file.
    pub edges: BTreeSet<(String, String, String)>,
}

/// A path, or one leaf of a `use` tree.
struct Mention {
    segments: Vec<String>,
    /// The name that it brings into scope, if it is in a `use`.
    binding: Option<String>,
    /// How many inline modules it lies in.
    depth: usize,
}

#[derive(Default)]
struct File {
    mentions: Vec<Mention>,
    /// Declared as `mod name;`.
    modules: Vec<String>,
    /// Defined outside any braces.
    items: Vec<String>,
}

impl Imports {
    pub fn of(roots: &[PathBuf]) -> Self {
        let mut imports = Self::default();
        for root in roots {
            imports.add_crate(root);
        }
        imports
    }

    fn add_crate(&mut self, path: &Path) {
        let (folder, root) = (path.parent().unwrap(), File::read(path));
        let root_name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        // The module behind each name at the root. Those that a glob brings in are under `*`.
        let mut homes: BTreeMap<&str, &str> = BTreeMap::new();
        for Mention {
            segments, binding, ..
        } in root.mentions.iter().filter(|it| it.depth == 0)
        {
            let first = segments
                .iter()
                .find(|it| !matches!(it.as_str(), "crate" | "self"));
            let module = first.filter(|first| root.modules.contains(first));
            homes.extend(
                binding
                    .as_deref()
                    .map(|name| (name, module.map_or("", String::as_str))),
            );
        }
        homes.extend(
            root.items
                .iter()
                .map(|item| (item.as_str(), root_name.as_str())),
        );
        homes.extend(root.modules.iter().map(|it| (it.as_str(), it.as_str())));

        let mut add = |from: &str, to: Option<&&str>, file: &Path| {
            if let Some(&to) = to.filter(|&&to| to != from && !to.is_empty()) {
                let file = file.strip_prefix(folder).unwrap().display().to_string();
                self.edges
                    .insert((from.to_owned(), to.to_owned(), file.replace('\\', "/")));
            }
        };
        // A root's `use` may be only a re-export, so what counts is the names that its code uses.
        for mention in root.mentions.iter().filter(|it| it.binding.is_none()) {
            let name = mention.name_at_root(0).unwrap_or(&mention.segments[0]);
            add(&root_name, homes.get(name), path);
        }
        for module in &root.modules {
            let mut files = vec![
                (folder.join(format!("{module}.rs")), 1),
                (folder.join(module), 1),
            ];
            while let Some((path, depth)) = files.pop() {
                if let Ok(entries) = fs::read_dir(&path) {
                    files.extend(entries.map(|entry| (entry.unwrap().path(), depth + 1)));
                } else if path.is_file() && path.extension().is_some_and(|it| it == "rs") {
                    let depth = depth - usize::from(path.ends_with("mod.rs"));
                    for mention in File::read(&path).mentions {
                        let name = mention.name_at_root(depth);
                        add(
                            module,
                            name.and_then(|name| homes.get(name).or(homes.get("*"))),
                            &path,
                        );
                    }
                }
            }
        }
        self.modules.extend(root.modules.iter().cloned());
        self.roots.insert(root_name.clone());
    }
}

impl Mention {
    /// The segment after those that lead to the crate's root, from a file `depth` modules below it.
    fn name_at_root(&self, depth: usize) -> Option<&str> {
        let supers = self.segments.iter().take_while(|it| *it == "super").count();
        let skipped = match self.segments[0].as_str() {
            "crate" => 1,
            "super" if supers == depth + self.depth => supers,
            _ => return None,
        };
        self.segments.get(skipped).map(String::as_str)
    }
}

impl File {
    fn read(path: &Path) -> Self {
        let mut file = Self::default();
        file.scan(fs::read_to_string(path).unwrap().parse().unwrap(), 0, true);
        file
    }

    fn scan(&mut self, tokens: TokenStream, depth: usize, is_top: bool) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            let (word, next) = (text(first), after.first().map(text).unwrap_or_default());
            rest = after;
            match (first, word.as_str()) {
                // Tests may import anything.
                (TokenTree::Group(group), _) if is_test_attribute(group) => {
                    let end = rest.iter().position(|it| text(it) == ";" || is_braced(it));
                    rest = &rest[end.map_or(rest.len(), |end| end + 1)..];
                }
                (TokenTree::Group(group), _) => self.scan(group.stream(), depth, false),
                // These are resolved where they are expanded, or are no paths.
                (_, "quote" | "quote_spanned") if next == "!" => rest = &rest[2..],
                (_, "$") if next == "crate" => rest = &rest[1..],
                (_, "." | "'")
                    if matches!(rest.first(), Some(TokenTree::Ident(_)))
                        && next != "crate"
                        && next != "super" =>
                {
                    rest = &rest[1..];
                }
                (_, "use") if next != "<" => {
                    let end = rest
                        .iter()
                        .position(|it| text(it) == ";")
                        .unwrap_or(rest.len());
                    self.use_tree(&rest[..end], &[], depth);
                    rest = &rest[end..];
                }
                (_, "mod") if rest.len() > 1 => {
                    match &rest[1] {
                        TokenTree::Group(body) => self.scan(body.stream(), depth + 1, false),
                        _ => self.modules.push(next),
                    }
                    rest = &rest[2..];
                }
                (_, "fn" | "struct" | "enum" | "trait" | "type" | "const" | "static") if is_top => {
                    self.items.push(next);
                }
                (TokenTree::Ident(_), _) => {
                    let mut segments = vec![word];
                    while let [one, two, TokenTree::Ident(name), after @ ..] = rest
                        && text(one) + &text(two) == "::"
                    {
                        segments.push(name.to_string());
                        rest = after;
                    }
                    self.mentions.push(Mention {
                        segments,
                        binding: None,
                        depth,
                    });
                }
                _ => {}
            }
        }
    }

    fn use_tree(&mut self, tokens: &[TokenTree], prefix: &[String], depth: usize) {
        let mut segments = prefix.to_vec();
        let mut binding = None;
        let mut tokens = tokens.iter();
        while let Some(token) = tokens.next() {
            match (token, text(token).as_str()) {
                (TokenTree::Group(group), _) => {
                    let inner: Vec<_> = group.stream().into_iter().collect();
                    for branch in inner
                        .split(|it| text(it) == ",")
                        .filter(|it| !it.is_empty())
                    {
                        self.use_tree(branch, &segments, depth);
                    }
                    return;
                }
                (_, "as") => binding = tokens.next().map(text),
                (_, ":" | "self") => {}
                (_, segment) => segments.push(segment.to_owned()),
            }
        }
        let binding = binding.or(segments.last().cloned());
        self.mentions.push(Mention {
            segments,
            binding,
            depth,
        });
    }
}

/// Empty for a group.
fn text(token: &TokenTree) -> String {
    match token {
        TokenTree::Group(_) => String::new(),
        _ => token.to_string(),
    }
}

fn is_braced(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is_test_attribute(group: &proc_macro2::Group) -> bool {
    group.delimiter() == Delimiter::Bracket
        && group.stream().to_string().replace(' ', "") == "cfg(test)"
}
