//! Transitions: their lines, arrowheads and labels.

use std::collections::{BTreeMap, BTreeSet};

use super::Picture;
use super::text::SMALL;
use crate::layout::{Point, Route, Size};
use crate::region::Edge;
use crate::style::{PAPER, Stroke};

const ARROW: i32 = 7;
/// How far a state's transition to itself stands out.
const LOOP: i32 = 26;

pub fn label(edge: &Edge) -> Picture {
    if edge.label.is_empty() {
        return Picture::default();
    }
    let mut elements = String::new();
    let text = SMALL.measure(&edge.label);
    let (width, height) = (text.width + 6, text.height + 2);
    push_line!(
        elements,
        r#"<rect class="paper" width="{width}" height="{height}" fill="{PAPER}"/>"#
    );
    SMALL.draw(&mut elements, &edge.label, Point { x: width / 2, y: 0 });
    let size = Size { width, height };
    Picture { size, elements }
}

/// One path for each look. A trunk is drawn once, since dashes on dashes would run together.
pub fn lines(edges: &[&Edge], routes: &[Route]) -> String {
    let mut looks = BTreeMap::<_, Vec<_>>::new();
    for (edge, route) in edges.iter().zip(routes) {
        looks
            .entry((edge.stroke, edge.is_catch))
            .or_default()
            .push(&route.points);
    }
    let mut svg = String::new();
    for ((stroke, is_catch), routes) in looks {
        let mut drawn = BTreeSet::new();
        let mut path = Vec::new();
        let mut heads = BTreeSet::new();
        for points in routes {
            let (shaft, tip, direction) = without_head(points);
            heads.insert((tip, direction));
            path.push(format!("M{} {}", shaft[0].x, shaft[0].y));
            let hops = shaft
                .windows(2)
                .take_while(|hop| drawn.insert((hop[0], hop[1])));
            path.extend(hops.map(|hop| segment(hop[0], hop[1])));
        }
        line(&mut svg, &path.concat(), stroke, is_catch);
        for (tip, direction) in heads {
            arrowhead(&mut svg, &head(tip, direction), stroke);
        }
    }
    svg
}

/// One transition alone, trunk and all. `key` is the attributes that name it.
pub fn route(key: &str, route: &Route) -> String {
    let (shaft, tip, direction) = without_head(&route.points);
    let mut path = format!("M{} {}", shaft[0].x, shaft[0].y);
    path.extend(shaft.windows(2).map(|hop| segment(hop[0], hop[1])));
    unpainted(key, &path, &head(tip, direction))
}

fn unpainted(key: &str, shaft: &str, head: &str) -> String {
    format!("<g {key} fill=\"none\"><path d=\"{shaft}\"/><path d=\"{head}\"/></g>\n")
}

/// `node` with a transition to itself on its right, and as much room on its left, so that other edges
/// still meet its middle.
pub fn with_loop(node: &Picture, edge: &Edge, key: Option<String>) -> Picture {
    let label = label(edge);
    let margin = LOOP + 4 + label.size.width;
    let size = Size::new(node.size.width + 2 * margin, node.size.height);
    let (x, y) = (margin + node.size.width, size.height / 2);
    let mut elements = String::new();
    let path = format!(
        "M{} {}h{LOOP}a10 10 0 0 1 0 20H{}",
        x - 10,
        y - 10,
        x + ARROW
    );
    line(&mut elements, &path, edge.stroke, edge.is_catch);
    let head = format!("M{x} {}l{ARROW} -4v8z", y + 10);
    arrowhead(&mut elements, &head, edge.stroke);
    elements.extend(key.map(|key| unpainted(&key, &path, &head)));
    node.place(&mut elements, Point::new(size.width / 2, 0));
    let label_top = Point::new(size.width - label.size.width / 2, y - label.size.height / 2);
    label.place(&mut elements, label_top);
    Picture { size, elements }
}

/// The route up to the back of its arrowhead, the tip, and 1 if that points down or -1 if up.
fn without_head(points: &[Point]) -> (Vec<Point>, Point, i32) {
    let tip = points[points.len() - 1];
    let direction = (tip.y - points[0].y).signum();
    let back = Point {
        y: tip.y - direction * ARROW,
        ..tip
    };
    let before = points
        .iter()
        .copied()
        .filter(|it| (back.y - it.y) * direction > 0);
    (before.chain([back]).collect(), tip, direction)
}

/// Leaves and arrives vertically.
fn segment(from: Point, Point { x, y }: Point) -> String {
    if from.x == x {
        format!("V{y}")
    } else {
        let middle = from.y.midpoint(y);
        format!("C{} {middle} {x} {middle} {x} {y}", from.x)
    }
}

fn head(Point { x, y }: Point, direction: i32) -> String {
    format!("M{x} {y}l-4 {}h8z", -direction * ARROW)
}

fn arrowhead(svg: &mut String, path: &str, Stroke { colour, .. }: Stroke) {
    push_line!(svg, r#"<path class="arrow" d="{path}" fill="{colour}"/>"#);
}

fn line(svg: &mut String, path: &str, Stroke { width, colour }: Stroke, is_dashed: bool) {
    let dashes = if is_dashed {
        r#" stroke-dasharray="5 3""#
    } else {
        ""
    };
    push_line!(
        svg,
        r#"<path class="line" d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{dashes}/>"#
    );
}
