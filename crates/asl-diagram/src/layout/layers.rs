//! Puts nodes in layers, and cuts edges into segments between cells of neighbouring layers.

use std::collections::HashMap;

use super::{Link, Size, TooLarge};

/// The most layers that all edges together may pass.
const MAX_PASSAGES: usize = 2_000_000;
/// The same, counting a trunk once. Each of these must also be ordered and placed.
const MAX_TRUNK_CELLS: usize = 200_000;

pub struct Layers {
    /// The nodes come first, under their own indexes.
    pub cells: Vec<Cell>,
    /// The cells of each layer, from the left.
    pub rows: Vec<Vec<usize>>,
    /// The cells that each link passes, from its source to its target.
    pub paths: Vec<Vec<usize>>,
}

/// A node, a label, or a place where an edge passes.
pub struct Cell {
    pub layer: usize,
    pub size: Size,
    pub above: Vec<Segment>,
    pub below: Vec<Segment>,
}

#[derive(Clone, Copy)]
pub struct Segment {
    pub cell: usize,
    pub priority: Priority,
}

/// How much a segment wants to be vertical.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Where a loop meets a node. Never vertical, so that it is not taken for the way forward.
    Return,
    /// Where a side link meets a node, or any link joins a trunk.
    Side,
    /// With the number of layers that can follow, so that the longest way runs straight.
    Forward(usize),
    Trunk,
}

impl Layers {
    pub fn new(nodes: &[Size], links: &[Link]) -> Result<Self, TooLarge> {
        let (ranks, heights) = ranks(nodes.len(), links);
        let passages = links
            .iter()
            .map(|it| 2 * ranks[it.from].abs_diff(ranks[it.to]));
        if passages.sum::<usize>() > MAX_PASSAGES {
            return Err(TooLarge);
        }
        let mut layers = Self {
            cells: Vec::new(),
            rows: vec![Vec::new(); ranks.iter().max().map_or(0, |rank| 2 * rank + 1)],
            paths: Vec::new(),
        };
        for (&size, rank) in nodes.iter().zip(&ranks) {
            layers.add(2 * rank, size);
        }
        // Short links come last, so that the longest lays each trunk down and the others join it.
        let mut by_length: Vec<_> = (0..links.len()).collect();
        by_length.sort_by_key(|&it| {
            std::cmp::Reverse(ranks[links[it].from].abs_diff(ranks[links[it].to]))
        });
        layers.paths = vec![Vec::new(); links.len()];
        let mut trunks = HashMap::new();
        for index in by_length {
            layers.paths[index] =
                layers.thread(&links[index], heights[links[index].to], &mut trunks);
            if trunks.len() > MAX_TRUNK_CELLS {
                return Err(TooLarge);
            }
        }
        Ok(layers)
    }

    fn add(&mut self, layer: usize, size: Size) -> usize {
        self.rows[layer].push(self.cells.len());
        self.cells.push(Cell {
            layer,
            size,
            above: Vec::new(),
            below: Vec::new(),
        });
        self.cells.len() - 1
    }

    /// `trunks` has the cell for each target, layer and kind of link.
    fn thread(
        &mut self,
        link: &Link,
        height: usize,
        trunks: &mut HashMap<(usize, usize, bool), usize>,
    ) -> Vec<usize> {
        let (first, last) = (self.cells[link.from].layer, self.cells[link.to].layer);
        let layer = |step| {
            if first < last {
                first + step
            } else {
                first - step
            }
        };
        let at_node = match (first < last, link.is_side) {
            (false, _) => Priority::Return,
            (true, true) => Priority::Side,
            (true, false) if last - first > 2 => Priority::Forward(0),
            (true, false) => Priority::Forward(height + 1),
        };
        let mut path = vec![link.from, self.add(layer(1), link.label)];
        self.join(path[0], path[1], at_node);
        let mut has_joined = false;
        for step in 2..first.abs_diff(last) {
            let known = self.cells.len();
            let trunk = trunks.entry((link.to, layer(step), link.is_side));
            let cell = *trunk.or_insert_with(|| self.add(layer(step), Size::default()));
            if !has_joined {
                has_joined = cell < known;
                let priority = if has_joined {
                    Priority::Side
                } else {
                    Priority::Trunk
                };
                self.join(path[step - 1], cell, priority);
            }
            path.push(cell);
        }
        if !has_joined {
            self.join(path[path.len() - 1], link.to, at_node);
        }
        path.push(link.to);
        path
    }

    fn join(&mut self, one: usize, other: usize, priority: Priority) {
        let is_downward = self.cells[one].layer < self.cells[other].layer;
        let (upper, lower) = if is_downward {
            (one, other)
        } else {
            (other, one)
        };
        self.cells[upper].below.push(Segment {
            cell: lower,
            priority,
        });
        self.cells[lower].above.push(Segment {
            cell: upper,
            priority,
        });
    }
}

/// For each node, the longest way to it and the longest way on from it, loops aside.
fn ranks(count: usize, links: &[Link]) -> (Vec<usize>, Vec<usize>) {
    let mut targets = vec![Vec::new(); count];
    for link in links {
        targets[link.from].push(link.to);
    }
    let finished = finishing_order(&targets);
    let mut turn = vec![0; count];
    for (index, &node) in finished.iter().enumerate() {
        turn[node] = index;
    }
    // Only a link that closes a loop leads to a node that a search finishes later.
    let turn = &turn;
    let onward = |node: usize| {
        targets[node]
            .iter()
            .filter(move |&&it| turn[it] < turn[node])
    };
    let (mut ranks, mut heights) = (vec![0; count], vec![0; count]);
    for &node in finished.iter().rev() {
        for &target in onward(node) {
            ranks[target] = ranks[target].max(ranks[node] + 1);
        }
    }
    for &node in &finished {
        heights[node] = onward(node).map(|&it| heights[it] + 1).max().unwrap_or(0);
    }
    (ranks, heights)
}

/// A depth-first search, with a stack of its own since a chain of states may be long.
fn finishing_order(targets: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = vec![false; targets.len()];
    let mut finished = Vec::new();
    for root in 0..targets.len() {
        let mut stack = Vec::new();
        if !std::mem::replace(&mut seen[root], true) {
            stack.push((root, targets[root].iter()));
        }
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&it| !seen[it]) {
                seen[next] = true;
                stack.push((next, targets[next].iter()));
            } else {
                finished.push(*node);
                stack.pop();
            }
        }
    }
    finished
}
