//! States, and the dots at which scopes start and end.

use super::Picture;
use super::text::{SMALL, TITLE};
use crate::layout::{Point, Size, TooLarge};
use crate::region::{Node, Shape};
use crate::style::{PAPER, Paint};

const PADDING: Size = Size::new(14, 6);
/// Around each region of a Parallel or Map.
const INSET: i32 = 14;

pub fn draw(node: &Node, has_routes: bool) -> Result<Picture, TooLarge> {
    let Some(state) = node.state else {
        return Ok(dot(node));
    };
    let regions = node.regions.iter().map(|it| super::region(it, has_routes));
    let regions = regions.collect::<Result<Vec<_>, _>>()?;
    let caption = std::slice::from_ref(&node.caption);
    let (title_size, caption_size) = (TITLE.measure(&node.title), SMALL.measure(caption));
    let head = title_size.height + caption_size.height + 2 * PADDING.height;
    let points = if node.shape == Shape::Step {
        0
    } else {
        head / 2
    };
    let heights = regions.iter().map(|it| it.size.height + 2 * INSET);
    let widths = regions.iter().map(|it| it.size.width + 2 * INSET);
    let body = Size::new(widths.sum(), heights.max().unwrap_or(0));
    let head_width = title_size.width.max(caption_size.width) + 2 * PADDING.width + points;
    let size = Size::new(body.width.max(head_width), head + body.height);

    let mut elements = String::new();
    let (colour, number) = (node.paint.name, state.0);
    push_line!(
        elements,
        r#"<g class="state {colour}" data-state="{number}">"#
    );
    elements += &outline(node, size);
    let x = size.width / 2;
    TITLE.draw(
        &mut elements,
        &node.title,
        Point::new(x, PADDING.height - 1),
    );
    SMALL.draw(
        &mut elements,
        caption,
        Point::new(x, PADDING.height + title_size.height),
    );
    push_line!(elements, "</g>");
    if !regions.is_empty() {
        draw_regions(&mut elements, &regions, node.paint, size, body);
    }
    Ok(Picture { size, elements })
}

fn dot(node: &Node) -> Picture {
    let colour = node.paint.outline;
    let mut elements = String::new();
    let radius = if node.shape == Shape::End { 3 } else { 6 };
    push_line!(
        elements,
        r#"<circle class="ring" cx="6" cy="6" r="6" fill="{PAPER}" stroke="{colour}"/>"#
    );
    push_line!(
        elements,
        r#"<circle class="dot" cx="6" cy="6" r="{radius}" fill="{colour}"/>"#
    );
    let size = Size::new(12, 12);
    Picture { size, elements }
}

fn outline(node: &Node, Size { width, height }: Size) -> String {
    let Paint { fill, outline, .. } = node.paint;
    let middle = height / 2;
    let shape = if node.shape == Shape::Choice {
        let (left, right) = (PADDING.width, width - PADDING.width);
        format!(
            r#"path d="M0 {middle}L{left} 0H{right}L{width} {middle}L{right} {height}H{left}Z""#
        )
    } else {
        let radius = if node.shape == Shape::Terminal {
            middle
        } else {
            6
        };
        format!(r#"rect width="{width}" height="{height}" rx="{radius}""#)
    };
    format!("<{shape} class=\"outline\" fill=\"{fill}\" stroke=\"{outline}\"/>\n")
}

/// Side by side under the title, with a dotted line between branches.
fn draw_regions(svg: &mut String, regions: &[Picture], paint: Paint, size: Size, body: Size) {
    let (top, bottom) = (size.height - body.height, size.height);
    let (width, height, colour) = (size.width - 6, body.height - 3, paint.outline);
    push_line!(
        svg,
        r#"<rect class="paper" x="3" y="{top}" width="{width}" height="{height}" rx="4" fill="{PAPER}"/>"#
    );
    let mut left = (size.width - body.width) / 2;
    for (index, region) in regions.iter().enumerate() {
        if index > 0 {
            push_line!(
                svg,
                r#"<path class="line" d="M{left} {top}V{bottom}" stroke="{colour}" stroke-dasharray="1 4"/>"#
            );
        }
        region.place(
            svg,
            Point::new(left + INSET + region.size.width / 2, top + INSET),
        );
        left += region.size.width + 2 * INSET;
    }
}
