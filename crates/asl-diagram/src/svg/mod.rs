//! A standalone SVG picture. Regions are drawn from the inside out, each becoming part of one node.
//!
//! Colours are attributes, and elements have classes, so that a page's style sheet can replace them.

mod edge;
mod node;
mod text;

use crate::layout::{self, Link, Point, Size, TooLarge};
use crate::region::{Edge, Region};
use crate::style::{PAPER, TEXT};

const MARGIN: i32 = 16;

/// Elements whose top left corner is the origin.
#[derive(Default)]
struct Picture {
    size: Size,
    elements: String,
}

pub fn write(diagram: &Region, has_routes: bool) -> Result<String, TooLarge> {
    let picture = region(diagram, has_routes)?;
    let (width, height) = (
        picture.size.width + 2 * MARGIN,
        picture.size.height + 2 * MARGIN,
    );
    let mut svg = String::new();
    push_line!(
        svg,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" text-anchor="middle" fill="{TEXT}">"#
    );
    push_line!(
        svg,
        r#"<rect class="paper" width="100%" height="100%" fill="{PAPER}"/>"#
    );
    picture.place(&mut svg, Point::new(width / 2, MARGIN));
    Ok(svg + "</svg>\n")
}

impl Picture {
    /// Adds it to `svg`, with the middle of its top at `top`.
    fn place(&self, svg: &mut String, top: Point) {
        let (x, y) = (top.x - self.size.width / 2, top.y);
        push_line!(
            svg,
            "<g transform=\"translate({x} {y})\">\n{}</g>",
            self.elements
        );
    }
}

fn region(region: &Region, has_routes: bool) -> Result<Picture, TooLarge> {
    let nodes = region.nodes.iter().map(|it| node::draw(it, has_routes));
    let mut nodes = nodes.collect::<Result<Vec<_>, _>>()?;
    let (loops, edges): (Vec<_>, Vec<_>) = region.edges.iter().partition(|it| it.from == it.to);
    let key = |edge: &Edge| has_routes.then(|| route_key(region, edge));
    for it in loops {
        nodes[it.from] = edge::with_loop(&nodes[it.from], it, key(it));
    }
    let labels: Vec<_> = edges.iter().map(|it| edge::label(it)).collect();
    let links = edges.iter().zip(&labels).map(|(edge, label)| Link {
        from: edge.from,
        to: edge.to,
        label: label.size,
        is_side: edge.is_catch,
    });
    let sizes: Vec<_> = nodes.iter().map(|it| it.size).collect();
    let layout = layout::lay_out(&sizes, &links.collect::<Vec<_>>())?;

    let mut elements = edge::lines(&edges, &layout.routes);
    for (edge, route) in edges.iter().zip(&layout.routes) {
        elements.extend(key(edge).map(|key| edge::route(&key, route)));
    }
    let label_tops = layout.routes.iter().map(|route| route.label);
    for (picture, top) in nodes
        .iter()
        .zip(layout.nodes)
        .chain(labels.iter().zip(label_tops))
    {
        if !picture.elements.is_empty() {
            picture.place(&mut elements, top);
        }
    }
    let size = layout.size;
    Ok(Picture { size, elements })
}

/// The attributes that name a transition: the numbers of its states, of which a dot has none.
fn route_key(region: &Region, edge: &Edge) -> String {
    let number = |node: usize| region.nodes[node].state.map(|it| it.0.to_string());
    let [from, to] = [edge.from, edge.to].map(|it| number(it).unwrap_or_default());
    let class = if edge.is_catch {
        "route catch"
    } else {
        "route"
    };
    format!(r#"class="{class}" data-from="{from}" data-to="{to}""#)
}
