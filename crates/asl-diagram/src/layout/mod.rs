//! A layered drawing of a directed graph, after Sugiyama, in whole pixels.
//!
//! Nodes take the even layers. The odd ones hold labels, each next to its edge's source, after which
//! edges with one target run together as a trunk: a state that catches for twenty others gets one
//! line down the side rather than twenty.

mod layers;
mod order;
mod position;

use layers::Layers;

/// The least space between layers, and the most, which edges that run far sideways get.
const LAYER_GAP: (i32, i32) = (13, 70);
/// The space between the places where edges meet a node.
const PORT_GAP: i32 = 18;

#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

impl Size {
    pub const fn new(width: i32, height: i32) -> Self {
        Self { width, height }
    }
}

impl Point {
    pub fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }
}

/// An edge between two different nodes.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub label: Size,
    /// A side link yields the straight way to the others, and shares no trunk with them.
    pub is_side: bool,
}

pub struct Layout {
    pub size: Size,
    /// The middle of each node's top.
    pub nodes: Vec<Point>,
    pub routes: Vec<Route>,
}

pub struct Route {
    /// From the source's border to the target's. No node lies between two in a row.
    pub points: Vec<Point>,
    /// The middle of the label's top.
    pub label: Point,
}

/// The edges pass so many layers that drawing them would take too long.
#[derive(Debug)]
pub struct TooLarge;

/// Node 0 comes at the top.
pub fn lay_out(nodes: &[Size], links: &[Link]) -> Result<Layout, TooLarge> {
    let mut layers = Layers::new(nodes, links)?;
    order::reduce_crossings(&mut layers);
    let xs = position::horizontal(&layers);
    let bands = bands(&layers, &xs);
    let top = |cell: usize| Point::new(xs[cell], bands[layers.cells[cell].layer].0);
    let right = |(cell, x): (&layers::Cell, &i32)| x + (cell.size.width + 1) / 2;
    let route = |path: &Vec<usize>| Route {
        points: points(path, &layers, &xs, &bands),
        label: top(path[1]),
    };
    Ok(Layout {
        size: Size::new(
            layers.cells.iter().zip(&xs).map(right).max().unwrap_or(0),
            bands.last().map_or(0, |band| band.1),
        ),
        nodes: (0..nodes.len()).map(top).collect(),
        routes: layers.paths.iter().map(route).collect(),
    })
}

/// The top and bottom of each layer.
fn bands(layers: &Layers, xs: &[i32]) -> Vec<(i32, i32)> {
    let mut top = 0;
    let band = |row: &Vec<usize>| {
        let cells = || row.iter().map(|&cell| (xs[cell], &layers.cells[cell]));
        let bottom = top + cells().map(|(_, it)| it.size.height).max().unwrap_or(0);
        let runs =
            cells().flat_map(|(x, it)| it.below.iter().map(move |it| (xs[it.cell] - x).abs()));
        let gap = (LAYER_GAP.0 + runs.max().unwrap_or(0) / 6).min(LAYER_GAP.1);
        (std::mem::replace(&mut top, bottom + gap), bottom)
    };
    layers.rows.iter().map(band).collect()
}

fn points(path: &[usize], layers: &Layers, xs: &[i32], bands: &[(i32, i32)]) -> Vec<Point> {
    let last = path.len() - 1;
    let is_upward = layers.cells[path[0]].layer > layers.cells[path[last]].layer;
    let mut path = path.to_vec();
    if is_upward {
        path.reverse();
    }
    let mut points = Vec::new();
    for (step, &index) in path.iter().enumerate() {
        let cell = &layers.cells[index];
        let (top, bottom) = bands[cell.layer];
        let (x, heights) = match step {
            0 => {
                let x = port(index, &cell.below, path[1], layers, xs);
                (x, [top + cell.size.height, bottom])
            }
            _ if step == last => (
                port(index, &cell.above, path[last - 1], layers, xs),
                [top, top],
            ),
            _ => (xs[index], [top, bottom]),
        };
        points.extend(heights.map(|y| Point { x, y }));
    }
    points.dedup();
    if is_upward {
        points.reverse();
    }
    points
}

/// Where the edge from `other` meets `node`. Edges keep their order, and a straight one stays straight.
fn port(
    node: usize,
    segments: &[layers::Segment],
    other: usize,
    layers: &Layers,
    xs: &[i32],
) -> i32 {
    let offset = |cell: usize| xs[cell] - xs[node];
    let side = offset(other).signum();
    let same_side = || {
        segments
            .iter()
            .map(|it| offset(it.cell) * side)
            .filter(|&it| it > 0)
    };
    let count = |segments: usize| i32::try_from(segments).unwrap_or(i32::MAX);
    let place = count(same_side().filter(|&it| it <= offset(other).abs()).count());
    // The outer thirds are left alone, since corners may be rounded or cut.
    let room = layers.cells[node].size.width / 3 - PORT_GAP / 2;
    let gap = (room / count(same_side().count()).max(1)).clamp(0, PORT_GAP);
    xs[node]
        + if segments.len() > 1 {
            side * place * gap
        } else {
            0
        }
}

#[cfg(test)]
mod tests;
