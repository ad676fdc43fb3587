//! A bar chart of each workload's instructions, as multiples of those of the code over structs.

use std::fmt::Write;

use asl_benches::Result;

use crate::measure::Costs;
use crate::targets::{TYPED, cost};

const SERIES: [(&str, &str, &str); 3] = [
    ("structs", "by hand", "#57606a"),
    ("typed", "typed workflow", "#1f6feb"),
    ("untyped", "untyped workflow", "#afb8c1"),
];

const LEFT: f64 = 120.0;
const LONGEST_BAR: f64 = 520.0;
const BAR_PITCH: f64 = 16.0;

pub fn draw(costs: &Costs) -> Result<String> {
    let mut groups = Vec::new();
    for (name, baseline) in TYPED {
        let instructions = |series| {
            let workload = if series == "structs" { baseline } else { name };
            cost(costs, &format!("{workload}/{series}/bytes")).map(|cost| cost.instructions)
        };
        let ratios =
            SERIES.map(|(series, ..)| Ok(instructions(series)? / instructions("structs")?));
        groups.push((name, ratios.into_iter().collect::<Result<Vec<_>>>()?));
    }
    let ratios = groups.iter().flat_map(|(_, ratios)| ratios);
    let scale = LONGEST_BAR / ratios.copied().fold(1.0, f64::max);

    let mut body = String::new();
    for ((_, title, colour), x) in SERIES.into_iter().zip([LEFT, LEFT + 160.0, LEFT + 310.0]) {
        writeln!(
            body,
            r#"<rect x="{x}" y="42" width="12" height="12" fill="{colour}"/>"#
        )?;
        writeln!(body, r#"<text x="{}" y="52">{title}</text>"#, x + 18.0)?;
    }
    let mut y = 72.0;
    for (name, ratios) in groups {
        let (x, middle) = (LEFT - 10.0, y + BAR_PITCH + 11.0);
        writeln!(
            body,
            r#"<text x="{x}" y="{middle}" text-anchor="end">{name}</text>"#
        )?;
        for (ratio, (.., colour)) in ratios.into_iter().zip(SERIES) {
            let width = ratio * scale;
            writeln!(
                body,
                r#"<rect x="{LEFT}" y="{y}" width="{width:.1}" height="14" fill="{colour}"/>"#
            )?;
            let (x, baseline) = (LEFT + width + 6.0, y + 11.0);
            writeln!(
                body,
                r#"<text x="{x:.1}" y="{baseline}">{ratio:.2}×</text>"#
            )?;
            y += BAR_PITCH;
        }
        y += BAR_PITCH;
    }
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{y}" viewBox="0 0 720 {y}" font-family="sans-serif" font-size="12" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{LEFT}" y="26" font-size="14" font-weight="bold">Instructions from JSON text to JSON text (fewer is better)</text>
{body}</svg>
"##
    ))
}
