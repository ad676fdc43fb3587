//! Orders each layer so that few edges cross.

use super::layers::{Cell, Layers, Priority, Segment};

const SWEEPS: usize = 12;

/// Sweeps up and down from two starting orders, and keeps the best that it meets.
pub fn reduce_crossings(layers: &mut Layers) {
    let cells = &layers.cells;
    let mut best = (usize::MAX, Vec::new());
    for loops_first in [true, false] {
        let mut rows = searched(layers, loops_first);
        let mut places = vec![0; cells.len()];
        for row in &rows {
            number(row, &mut places);
        }
        for sweep in 0..SWEEPS {
            let crossings = rows.iter().map(|row| crossings(row, cells, &places)).sum();
            if crossings < best.0 {
                best = (crossings, rows.clone());
            }
            if best.0 == 0 {
                break;
            }
            if sweep % 2 == 0 {
                for row in &mut rows {
                    sort(row, |it| &cells[it].above, &mut places);
                }
            } else {
                for row in rows.iter_mut().rev() {
                    sort(row, |it| &cells[it].below, &mut places);
                }
            }
        }
    }
    layers.rows = best.1;
}

/// The order of a depth-first search, in which a tree has no crossings. Loops go to one side of the
/// way forward, and side links to the right.
fn searched(layers: &Layers, loops_first: bool) -> Vec<Vec<usize>> {
    let mut rows = vec![Vec::new(); layers.rows.len()];
    let mut seen = vec![false; layers.cells.len()];
    let mut stack: Vec<_> = (0..layers.cells.len()).rev().collect();
    while let Some(index) = stack.pop() {
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        let cell = &layers.cells[index];
        rows[cell.layer].push(index);
        let mut segments = cell.below.clone();
        segments.sort_by_key(|segment| match segment.priority {
            Priority::Return if loops_first => (0, 0),
            Priority::Forward(height) if loops_first => (1, usize::MAX - height),
            Priority::Forward(height) => (1, height),
            _ => (2, 0),
        });
        stack.extend(segments.iter().rev().map(|it| it.cell));
    }
    rows
}

/// Sorts by the mean place of the cells that each is joined to. A cell with none stays where it is.
fn sort<'a>(row: &mut [usize], segments: impl Fn(usize) -> &'a Vec<Segment>, places: &mut [usize]) {
    /// Means are compared as whole multiples of its inverse.
    const PRECISION: usize = 1024;
    let mut movable: Vec<_> = row
        .iter()
        .copied()
        .filter(|&it| !segments(it).is_empty())
        .collect();
    movable.sort_by_cached_key(|&cell| {
        let sum: usize = segments(cell).iter().map(|it| places[it.cell]).sum();
        sum * PRECISION / segments(cell).len()
    });
    for (slot, cell) in row
        .iter_mut()
        .filter(|it| !segments(**it).is_empty())
        .zip(movable)
    {
        *slot = cell;
    }
    number(row, places);
}

fn number(row: &[usize], places: &mut [usize]) {
    for (place, &cell) in row.iter().enumerate() {
        places[cell] = place;
    }
}

/// How many pairs of segments cross below `row`.
fn crossings(row: &[usize], cells: &[Cell], places: &[usize]) -> usize {
    let mut ends = Vec::new();
    let mut crossings = 0;
    for &cell in row {
        let own = || cells[cell].below.iter().map(|it| places[it.cell]);
        crossings += own()
            .map(|end| ends.len() - ends.partition_point(|&it| it <= end))
            .sum::<usize>();
        for end in own() {
            ends.insert(ends.partition_point(|&it| it <= end), end);
        }
    }
    crossings
}
