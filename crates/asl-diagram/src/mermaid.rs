//! A Mermaid flowchart.

use std::collections::{BTreeMap, BTreeSet};

use crate::region::{Node, Region, Shape};
use crate::style::{PAPER, Paint, Stroke, TEXT};

#[derive(Default)]
struct Chart {
    text: String,
    paints: BTreeSet<Paint>,
    /// Mermaid styles links by their numbers.
    links: Vec<Stroke>,
}

pub fn write(diagram: &Region) -> String {
    let mut chart = Chart::default();
    push_line!(chart.text, "flowchart TD");
    chart.region(diagram, "  ");

    let mut text = chart.text;
    for paint in chart.paints {
        let (name, fill, outline) = (paint.name, paint.fill, paint.outline);
        push_line!(
            text,
            "  classDef {name} fill:{fill},stroke:{outline},color:{TEXT}"
        );
    }
    let mut numbers = BTreeMap::<_, Vec<_>>::new();
    for (number, stroke) in chart.links.into_iter().enumerate() {
        numbers.entry(stroke).or_default().push(number.to_string());
    }
    for (Stroke { width, colour }, numbers) in numbers {
        let numbers = numbers.join(",");
        push_line!(
            text,
            "  linkStyle {numbers} stroke:{colour},stroke-width:{width}px"
        );
    }
    text
}

impl Chart {
    fn region(&mut self, region: &Region, indent: &str) {
        for node in &region.nodes {
            self.paints.insert(node.paint);
            if node.regions.is_empty() {
                self.leaf(node, indent);
            } else {
                self.container(node, indent);
            }
        }
        for edge in &region.edges {
            let (from, to) = (&region.nodes[edge.from].id, &region.nodes[edge.to].id);
            let arrow = if edge.is_catch { "-.->" } else { "-->" };
            match lines(&edge.label).as_str() {
                "" => push_line!(self.text, "{indent}{from} {arrow} {to}"),
                label => push_line!(self.text, "{indent}{from} {arrow}|\"{label}\"| {to}"),
            }
            self.links.push(edge.stroke);
        }
    }

    fn leaf(&mut self, node: &Node, indent: &str) {
        let label = format!("{}<br>{}", lines(&node.title), escape(&node.caption));
        let shape = match node.shape {
            Shape::Start => "((\" \"))".to_owned(),
            Shape::End => "(((\" \")))".to_owned(),
            Shape::Step => format!("(\"{label}\")"),
            Shape::Choice => format!("{{{{\"{label}\"}}}}"),
            Shape::Terminal => format!("([\"{label}\"])"),
        };
        push_line!(
            self.text,
            "{indent}{}{shape}:::{}",
            node.id,
            node.paint.name
        );
    }

    fn container(&mut self, node: &Node, indent: &str) {
        // Mermaid leaves room for one line of title.
        let title = escape(&format!("{} · {}", node.title.join(" "), node.caption));
        push_line!(self.text, "{indent}subgraph {}[\"{title}\"]", node.id);
        push_line!(self.text, "{indent}  direction TB");
        for region in &node.regions {
            self.region(region, &format!("{indent}  "));
        }
        push_line!(self.text, "{indent}end");
        let outline = node.paint.outline;
        push_line!(
            self.text,
            "{indent}style {} fill:{PAPER},stroke:{outline},color:{TEXT}",
            node.id
        );
    }
}

fn lines(lines: &[String]) -> String {
    let escaped: Vec<_> = lines.iter().map(|it| escape(it)).collect();
    escaped.join("<br>")
}

/// Even between quotes, Mermaid looks for HTML, Markdown, `$$` maths, `%%` directives and `fa:` icons,
/// so all but the plainest punctuation becomes an entity code.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|character| {
        if character.is_ascii_punctuation() && !".,-=?/()'".contains(character) {
            format!("#{};", u32::from(character))
        } else {
            character.to_string()
        }
    });
    escaped.collect()
}
