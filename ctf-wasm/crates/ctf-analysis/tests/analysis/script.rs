//! Traces that are written as text, and their lanes as text.

use ctf_analysis::LaneKind::{Line, Ticks};
use ctf_analysis::{
    BOX, Budget, LaneAnalysis, LaneInfo, LaneRole, LaneSettings, Picture, RulesError, Viewport,
};
use ctf_read::Nanos;
use ctf_test_support::world::{Files, World};
use std::collections::BTreeMap;

pub const PRELUDE: &str = "/* CTF 1.8 */
typealias integer { size = 64; signed = true; } := number;
trace { major = 1; minor = 8; byte_order = le; };
stream { event.header := struct { integer { size = 8; } id; integer { size = 64; } timestamp; }; };
";

/// Each line is a time, a name and fields, as in `10 isr_enter irq=3 name=uart`. It goes in the
/// stream of its `cpu_id`.
pub fn files(folder: &str, script: &str) -> Files {
    let (mut metadata, mut names, mut streams) = (PRELUDE.to_owned(), Vec::new(), BTreeMap::new());
    for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let mut words = line.split(' ');
        let (time, name) = (words.next().unwrap().parse::<u64>().unwrap(), words.next().unwrap());
        let fields: Vec<_> = words.map(|word| word.split_once('=').unwrap()).collect();
        let id = names.iter().position(|known| *known == name).unwrap_or_else(|| {
            let declare = |(field, value): &(&str, &str)| {
                format!(
                    "{} {field};",
                    if value.parse::<i64>().is_ok() { "number" } else { "string" }
                )
            };
            let (id, fields) = (names.len(), fields.iter().map(declare).collect::<String>());
            metadata += &format!(
                "event {{ id = {id}; name = \"{name}\"; fields := struct {{ {fields} }}; }};\n"
            );
            names.push(name);
            id
        });
        let cpu = fields.iter().find(|(field, _)| *field == "cpu_id").map_or("0", |(_, cpu)| cpu);
        let bytes: &mut Vec<u8> = streams.entry(format!("{folder}/s{cpu}")).or_default();
        bytes.push(id as u8);
        bytes.extend(time.to_le_bytes());
        for (_, value) in fields {
            match value.parse::<i64>() {
                Ok(number) => bytes.extend(number.to_le_bytes()),
                Err(_) => bytes.extend(value.bytes().chain([0])),
            }
        }
    }
    streams.into_iter().chain([(format!("{folder}/metadata"), metadata.into_bytes())]).collect()
}

pub fn analyse(world: &World, rules: &str, budget: Budget) -> Result<LaneAnalysis, RulesError> {
    let settings = LaneSettings { has_activity: true, budget };
    Ok(world.finished(LaneAnalysis::new(&world.unindexed(), rules, settings)?, 1000))
}

pub fn analysis_of(script: &str, rules: &str) -> LaneAnalysis {
    analyse(&World::open(files("t", script)), rules, Budget::LARGE).unwrap()
}

/// Each box of a row as `label begin..end`, with `?` at an end that is missing. A line has values.
pub fn row_text(picture: &Picture, row: &[f64], is_line: bool) -> String {
    let text = |numbers: &[f64]| {
        let [begin, end, _, label, look, last] = numbers.try_into().unwrap();
        let mark = |bit: u8| if look as u8 & bit == 0 { "" } else { "?" };
        match is_line {
            true => format!("{last} at {begin}"),
            false => {
                format!("{} {}{begin}..{end}{}", picture.labels[label as usize], mark(8), mark(16))
            }
        }
    };
    row.chunks(BOX).map(text).collect::<Vec<_>>().join(", ")
}

/// A line for each row of each lane that rules draw, sorted by group and title.
pub fn lanes_text(analysis: &LaneAnalysis) -> String {
    let mut lanes = analysis.lanes();
    let is_ruled = |role| [LaneRole::Other, LaneRole::Thread, LaneRole::Cpu].contains(&role);
    lanes.retain(|lane| lane.kind != Ticks && is_ruled(lane.role));
    lanes.sort_by_key(|lane| (lane.group.clone(), lane.title.clone(), format!("{:?}", lane.kind)));
    let ids: Vec<_> = lanes.iter().map(|lane| lane.id).collect();
    let picture =
        analysis.picture(&Viewport { begin: Nanos(0), end: Nanos(999), pixels: 1000, lanes: &ids });
    let rows = lanes
        .iter()
        .zip(&picture.lanes)
        .flat_map(|(lane, rows)| rows.iter().map(move |row| (lane, row)));
    let line = |(lane, row): (&LaneInfo, &Vec<f64>)| {
        format!("{}/{}: {}", lane.group, lane.title, row_text(&picture, row, lane.kind == Line))
    };
    rows.map(line).collect::<Vec<_>>().join("\n")
}

#[track_caller]
pub fn assert_lanes(script: &str, rules: &str, expected: &str) {
    let expected = expected.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let found = lanes_text(&analysis_of(script, rules));
    assert!(found == expected, "found:\n{found}\nexpected:\n{expected}");
}
