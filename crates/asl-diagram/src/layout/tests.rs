use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const BOX: Size = Size::new(100, 40);

fn link(from: usize, to: usize, is_side: bool) -> Link {
    Link {
        from,
        to,
        label: Size::default(),
        is_side,
    }
}

fn graphs() -> impl Strategy<Value = (Vec<Size>, Vec<Link>)> {
    let size = || (1..200, 1..90).prop_map(|(width, height)| Size { width, height });
    let link = (0..12_usize, 0..12_usize, size(), any::<bool>());
    let link = link.prop_filter("no loops", |it| it.0 != it.1);
    let link = link.prop_map(|(from, to, label, is_side)| Link {
        from,
        to,
        label,
        is_side,
    });
    (vec(size(), 12), vec(link, 0..25))
}

/// The left, top, right and bottom.
fn borders(top: Point, size: Size) -> [i32; 4] {
    [
        top.x - size.width / 2,
        top.y,
        top.x + size.width / 2,
        top.y + size.height,
    ]
}

fn overlap(a: [i32; 4], b: [i32; 4]) -> bool {
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_overlaps_and_edges_join_their_nodes((nodes, links) in graphs()) {
        let layout = lay_out(&nodes, &links).unwrap();
        let mut boxes: Vec<_> = layout.nodes.iter().zip(&nodes).map(|(&top, &size)| borders(top, size)).collect();
        for (route, link) in layout.routes.iter().zip(&links) {
            for (end, node) in [(route.points.first(), link.from), (route.points.last(), link.to)] {
                let (end, [left, top, right, bottom]) = (end.unwrap(), boxes[node]);
                prop_assert!((left..=right).contains(&end.x) && [top, bottom].contains(&end.y));
            }
            for hop in route.points.windows(2) {
                let (a, b) = (hop[0], hop[1]);
                let swept = [a.x.min(b.x), a.y.min(b.y), a.x.max(b.x), a.y.max(b.y)];
                prop_assert!(!boxes[..nodes.len()].iter().any(|&it| overlap(it, swept)));
            }
            boxes.push(borders(route.label, link.label));
        }
        for (index, &it) in boxes.iter().enumerate() {
            prop_assert!(it[0] >= 0 && it[2] <= layout.size.width && it[3] <= layout.size.height);
            prop_assert!(!boxes[..index].iter().any(|&other| overlap(it, other)));
        }
    }
}

#[test]
fn a_chain_is_straight_and_its_catchers_share_a_trunk() {
    let mut links: Vec<_> = (0..4).map(|it| link(it, it + 1, false)).collect();
    links.extend((0..5).map(|it| link(it, 5, true)));
    let layout = lay_out(&[BOX; 6], &links).unwrap();
    assert!(layout.nodes[..5].iter().all(|it| it.x == layout.nodes[0].x));
    assert_eq!(
        layout.routes[4].points.last(),
        layout.routes[6].points.last()
    );
}

#[test]
fn too_many_long_edges_are_refused() {
    for count in [500, 2000] {
        let links = (1..count).flat_map(|it| [link(it - 1, it, false), link(0, it, true)]);
        assert!(lay_out(&vec![BOX; count], &links.collect::<Vec<_>>()).is_err());
    }
}
