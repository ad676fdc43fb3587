//! A graph for Graphviz.

use crate::region::{Edge, Node, Region, Shape};
use crate::style::{CAPTION, Paint, Stroke, TEXT};

pub fn write(diagram: &Region) -> String {
    let mut text = String::new();
    push_line!(text, "digraph workflow {{");
    push_line!(
        text,
        "  graph [compound=true, ranksep=0.35, fontname=Helvetica];"
    );
    push_line!(
        text,
        "  node [fontname=Helvetica, fontsize=11, fontcolor=\"{TEXT}\"];"
    );
    push_line!(
        text,
        "  edge [fontname=Helvetica, fontsize=9, fontcolor=\"{CAPTION}\", arrowsize=0.7];"
    );
    region(&mut text, diagram, "  ");
    text + "}\n"
}

fn region(text: &mut String, region: &Region, indent: &str) {
    for it in &region.nodes {
        if it.regions.is_empty() {
            node(text, it, indent);
        } else {
            cluster(text, it, indent);
        }
    }
    for it in &region.edges {
        edge(text, it, region, indent);
    }
}

fn node(text: &mut String, node: &Node, indent: &str) {
    let label = format!(
        "label=\"{}\\n{}\"",
        lines(&node.title),
        escape(&node.caption)
    );
    let shape = match node.shape {
        Shape::Start => "shape=point, width=0.12".to_owned(),
        Shape::End => "shape=point, width=0.08, peripheries=2".to_owned(),
        Shape::Step => format!("{label}, shape=box, style=\"filled,rounded\""),
        Shape::Choice => format!("{label}, shape=octagon, style=filled, margin=0"),
        Shape::Terminal => format!("{label}, shape=box, style=\"filled,rounded,bold\""),
    };
    let Paint { fill, outline, .. } = node.paint;
    push_line!(
        text,
        "{indent}{} [{shape}, fillcolor=\"{fill}\", color=\"{outline}\"];",
        node.id
    );
}

/// Edges join nodes, never clusters, so the state is a node at the head of its cluster, and its
/// transitions leave from a hidden one at the foot.
fn cluster(text: &mut String, state: &Node, indent: &str) {
    let (id, outline) = (&state.id, state.paint.outline);
    let inner = format!("{indent}  ");
    push_line!(text, "{indent}subgraph cluster_{id} {{");
    push_line!(text, "{inner}graph [style=rounded, color=\"{outline}\"];");
    node(text, state, &inner);
    push_line!(
        text,
        "{inner}{id}_foot [shape=point, width=0, style=invis];"
    );
    for it in &state.regions {
        region(text, it, &inner);
        push_line!(
            text,
            "{inner}{id} -> {} [arrowhead=none, color=\"{outline}\"];",
            it.nodes[0].id
        );
        let ends = it
            .nodes
            .iter()
            .filter(|it| matches!(it.shape, Shape::End | Shape::Terminal));
        for end in ends {
            push_line!(text, "{inner}{} -> {id}_foot [style=invis];", end.id);
        }
    }
    push_line!(text, "{indent}}}");
}

fn edge(text: &mut String, edge: &Edge, region: &Region, indent: &str) {
    let (from, to) = (&region.nodes[edge.from], &region.nodes[edge.to]);
    let Stroke { width, colour } = edge.stroke;
    let mut attributes = vec![format!("color=\"{colour}\", penwidth={width}")];
    let mut tail = from.id.clone();
    if edge.from != edge.to && !from.regions.is_empty() {
        attributes.push(format!("ltail=cluster_{tail}"));
        tail += "_foot";
    }
    if edge.from != edge.to && !to.regions.is_empty() {
        attributes.push(format!("lhead=cluster_{}", to.id));
    }
    if edge.is_catch {
        attributes.push("style=dashed".to_owned());
    }
    if !edge.label.is_empty() {
        attributes.push(format!("label=\" {}\"", lines(&edge.label)));
    }
    push_line!(
        text,
        "{indent}{tail} -> {} [{}];",
        to.id,
        attributes.join(", ")
    );
}

fn lines(lines: &[String]) -> String {
    let escaped: Vec<_> = lines.iter().map(|it| escape(it)).collect();
    escaped.join("\\n")
}

/// Graphviz reads HTML entities in plain labels too.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
