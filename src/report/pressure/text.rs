//! The report for a person.

use super::{FunctionOccupancy, FunctionPressure, LiveValue, Location, Report, SetPressure};
use crate::support::demangle::demangled;

/// More defs than this are counted, and not listed.
const MAX_DEFS: usize = 3;

pub(crate) fn text(report: &Report) -> String {
    Vec::from_iter(report.functions.iter().map(of_function)).join("\n")
}

fn of_function(figures: &FunctionPressure) -> String {
    let name = demangled(&figures.name).escape_debug().to_string();
    if let Some(reason) = &figures.unknown {
        let line = reason.line.map(|line| format!(" (line {line})")).unwrap_or_default();
        return format!("{name}: unknown: {}{line}\n", reason.message);
    }
    let stage = if figures.allocated == Some(true) { "physical" } else { "virtual" };
    let mut text = format!("{name}, counting {stage} registers\n");
    text.extend(figures.occupancy.as_ref().map(of_occupancy));
    let shown: Vec<_> = figures.sets.iter().filter(|(_, set)| !set.values.is_empty()).collect();
    if shown.is_empty() {
        text += "  no register is live\n";
    }
    for (name, set) in shown {
        let is_ahead = set.allocated && figures.allocated == Some(false);
        let name = format!("{name}{}", if is_ahead { ", already allocated" } else { "" });
        text += &of_set(&name, set);
    }
    if !figures.spills.is_empty() {
        let rows = figures
            .spills
            .iter()
            .map(|it| [it.loop_depth.to_string(), it.spills.to_string(), it.reloads.to_string()]);
        text += "  Spill slots\n";
        text += &table(["loop depth", "spills", "reloads"], rows);
    } else if figures.allocated == Some(true) {
        text += "  No spill slot is used.\n";
    }
    text
}

fn of_occupancy(occupancy: &FunctionOccupancy) -> String {
    let occupancy = match occupancy {
        FunctionOccupancy::Known(occupancy) => occupancy,
        FunctionOccupancy::Unknown { unknown, .. } => {
            return format!("  Occupancy: unknown, since {unknown}\n");
        }
    };
    let title = if occupancy.is_estimate { "Estimated occupancy" } else { "Occupancy" };
    let uses = Vec::from_iter(occupancy.uses.iter().map(ToString::to_string)).join(", ");
    let next = occupancy.next.as_ref().map_or(String::new(), |next| format!("    {next}\n"));
    format!("  {title}: {occupancy}\n    uses {uses}, on {}\n{next}", occupancy.processor)
}

fn of_set(name: &str, set: &SetPressure) -> String {
    let limit = match set.limit {
        Some(limit) if set.peak > limit => {
            format!("{} over the limit of {limit}", set.peak - limit)
        }
        Some(limit) => format!("within the limit of {limit}"),
        None => "limit unknown for this CPU, these features or these attributes".to_owned(),
    };
    let mut text = format!("  {name}: peak {}, {limit}\n", set.peak);
    if let Some(at) = &set.at {
        let code = set.code.as_deref().unwrap_or("the block's end");
        text += &format!(
            "    at line {} in bb.{}, loop depth {}: {code}\n",
            line(at),
            at.block,
            at.loop_depth
        );
        text.extend(at.source.as_ref().map(|source| format!("    from {source}\n")));
        text.extend(set.near.as_ref().map(|source| format!("    near {source}\n")));
    }
    let titles = [
        "value",
        "variable",
        "takes",
        "defined at",
        "next use",
        "distance",
        "its loop depth",
        "source",
    ];
    text + &table(titles, set.values.iter().map(row))
}

fn row(value: &LiveValue) -> [String; 8] {
    let class = value.class.map(|class| format!(":{class}")).unwrap_or_default();
    let mut defs: Vec<_> = value.defs.iter().take(MAX_DEFS).map(line).collect();
    match value.defs.len() {
        0 => defs.push("entry".to_owned()),
        count if count > MAX_DEFS => defs.push(format!("{} more", count - MAX_DEFS)),
        _ => {}
    }
    let [next_use, distance, depth] = match &value.next_use {
        Some(it) => [line(&it.place), it.distance.to_string(), it.place.loop_depth.to_string()],
        None => ["none".to_owned(), String::new(), String::new()],
    };
    [
        format!("{}{class}", value.register),
        Vec::from_iter(value.variables.iter().map(ToString::to_string)).join(", "),
        value.registers.to_string(),
        defs.join(", "),
        next_use,
        distance,
        depth,
        value.source.as_ref().map_or(String::new(), ToString::to_string),
    ]
}

fn line(place: &Location) -> String {
    place.line.map_or("?".to_owned(), |line| line.to_string())
}

/// The columns for the source are left out where they are empty.
fn table<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = std::iter::once(titles.map(str::to_owned)).chain(rows).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [_; N] = std::array::from_fn(width);
    let is_shown: [_; N] = std::array::from_fn(|column| {
        !matches!(titles[column], "variable" | "source")
            || rows[1..].iter().any(|row| !row[column].is_empty())
    });
    let aligned = |row: &[String; N]| {
        let cells: Vec<_> = (0..N)
            .filter(|&it| is_shown[it])
            .map(|it| format!("{:1$}", row[it], widths[it]))
            .collect();
        format!("    {}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(aligned).collect()
}
