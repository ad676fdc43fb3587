//! Horizontal positions. Cells are joined into vertical columns, as by Brandes and Köpf, and the
//! columns then settle towards those that they are joined to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::layers::{Layers, Priority};

const CELL_GAP: i32 = 22;
const SETTLING_ROUNDS: usize = 40;

#[derive(Clone, Default)]
struct Column {
    /// Its neighbours, each with the least distance between the middles.
    left: Vec<(usize, i32)>,
    right: Vec<(usize, i32)>,
    segments: Vec<usize>,
}

/// The middle of each cell, with the leftmost border at 0.
pub fn horizontal(layers: &Layers) -> Vec<i32> {
    let heads = column_heads(layers);
    let columns = columns(layers, &heads);
    let order = left_to_right(&columns, &heads);

    let mut xs = vec![0; heads.len()];
    for &column in &order {
        xs[column] = least(&columns[column], &xs).unwrap_or(0);
    }
    for round in 0..SETTLING_ROUNDS {
        for step in 0..order.len() {
            let index = order[if round % 2 == 0 {
                order.len() - 1 - step
            } else {
                step
            }];
            xs[index] = settled(&columns[index], &xs).unwrap_or(xs[index]);
        }
    }
    let borders = layers
        .cells
        .iter()
        .zip(&heads)
        .map(|(cell, &head)| xs[head] - (cell.size.width + 1) / 2);
    let origin = borders.min().unwrap_or(0);
    heads.iter().map(|&head| xs[head] - origin).collect()
}

/// The top cell of each cell's column. The segments in columns never cross, so columns have an order.
fn column_heads(layers: &Layers) -> Vec<usize> {
    let mut heads: Vec<_> = (0..layers.cells.len()).collect();
    for pair in layers.rows.windows(2) {
        let places: BTreeMap<_, _> = pair[1].iter().copied().zip(0_usize..).collect();
        let mut segments = Vec::new();
        for (upper, &cell) in pair[0].iter().enumerate() {
            let below = &layers.cells[cell].below;
            let middle =
                below.iter().map(|it| places[&it.cell]).sum::<usize>() / below.len().max(1);
            for segment in below.iter().filter(|it| it.priority != Priority::Return) {
                let lower = places[&segment.cell];
                // Between equals, the column that began higher goes on.
                let began = layers.cells[heads[cell]].layer;
                segments.push((
                    Reverse(segment.priority),
                    began,
                    lower.abs_diff(middle),
                    upper,
                    lower,
                ));
            }
        }
        segments.sort_unstable();
        let mut chosen = BTreeMap::new();
        for (.., upper, lower) in segments {
            let before = chosen.range(..upper).next_back();
            let after = chosen.range(upper..).next();
            if before.is_none_or(|(_, &it)| it < lower)
                && after.is_none_or(|(&other, &it)| other > upper && it > lower)
            {
                chosen.insert(upper, lower);
                heads[pair[1][lower]] = heads[pair[0][upper]];
            }
        }
    }
    heads
}

/// Indexed by their heads.
fn columns(layers: &Layers, heads: &[usize]) -> Vec<Column> {
    let mut columns = vec![Column::default(); heads.len()];
    let mut known = HashSet::new();
    for pair in layers.rows.iter().flat_map(|row| row.windows(2)) {
        let widths = layers.cells[pair[0]].size.width + layers.cells[pair[1]].size.width;
        let (left, right, distance) = (heads[pair[0]], heads[pair[1]], widths / 2 + CELL_GAP);
        if known.insert((left, right, distance)) {
            columns[left].right.push((right, distance));
            columns[right].left.push((left, distance));
        }
    }
    for (cell, &head) in layers.cells.iter().zip(heads) {
        let others = cell
            .above
            .iter()
            .chain(&cell.below)
            .map(|it| heads[it.cell]);
        columns[head]
            .segments
            .extend(others.filter(|&other| other != head));
    }
    columns
}

fn left_to_right(columns: &[Column], heads: &[usize]) -> Vec<usize> {
    let mut waiting: Vec<_> = columns.iter().map(|column| column.left.len()).collect();
    let mut order: Vec<_> = (0..heads.len())
        .filter(|&it| heads[it] == it && waiting[it] == 0)
        .collect();
    let mut done = 0;
    while let Some(&column) = order.get(done) {
        done += 1;
        for &(next, _) in &columns[column].right {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                order.push(next);
            }
        }
    }
    order
}

fn least(column: &Column, xs: &[i32]) -> Option<i32> {
    column
        .left
        .iter()
        .map(|&(other, distance)| xs[other] + distance)
        .max()
}

/// As near the median of the columns that it is joined to as its neighbours allow.
fn settled(column: &Column, xs: &[i32]) -> Option<i32> {
    let mut pulls: Vec<_> = column.segments.iter().map(|&other| xs[other]).collect();
    pulls.sort_unstable();
    let median = pulls
        .get(pulls.len() / 2)?
        .midpoint(pulls[(pulls.len() - 1) / 2]);
    let most = column
        .right
        .iter()
        .map(|&(other, distance)| xs[other] - distance)
        .min();
    Some(
        median
            .min(most.unwrap_or(i32::MAX))
            .max(least(column, xs).unwrap_or(i32::MIN)),
    )
}
