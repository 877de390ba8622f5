//! A scripted kernel with no packets and no counters, whose tasks are named once.

use crate::Bench;
use ctf_analysis::{StatisticsOptions, StatisticsPass};
use ctf_open::{Options, fs};

const METADATA: &str = "/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; freq = 1000; };
stream { event.header := struct { u8 id; integer { size = 32; map = clock.c.value; } timestamp; }; };
event { id = 1; name = create; fields := struct { u8 task; string title; }; };
event { id = 2; name = resume; fields := struct { u8 task; }; };
event { id = 3; name = pause; fields := struct { u8 task; }; };
event { id = 4; name = alarm; fields := struct { u8 task; }; };";

const RULES: &str = r#"thread = [
  { when = 'name == create', id = "task", name = "title" },
  { when = 'name == resume', id = "task", switch = "in" },
  { when = 'name == pause', id = "task", switch = "out" },
]"#;

/// Two tasks take 40,000 turns of 4 ms, with an alarm near the end. The tracer drops the end of
/// the turn `dropped` and the begin of the next.
pub fn run(titles: [&str; 2], dropped: Option<u32>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut add = |id: u8, time: u32, fields: &[u8]| {
        bytes.extend([id].iter().chain(&time.to_le_bytes()).chain(fields));
    };
    for (task, title) in (1..).zip(titles) {
        add(1, 1, &[&[task], title.as_bytes(), &[0]].concat());
    }
    for turn in 1..40_000 {
        let task = [1 + (turn % 2) as u8];
        if dropped != Some(turn - 1) {
            add(2, 4 * turn, &task);
        }
        if turn == 39_000 {
            add(4, 4 * turn + 1, &task);
        }
        if dropped != Some(turn) {
            add(3, 4 * turn + 3, &task);
        }
    }
    bytes
}

impl Bench {
    /// With `metadata`, `rules`, and these bytes in `tape`.
    pub fn of_scheduler(tape: Vec<u8>) -> Self {
        let bench = Self::empty();
        bench.write("metadata", METADATA);
        bench.write("rules", RULES);
        bench.write("tape", tape);
        bench
    }

    pub fn threads(&self, folder: &str) -> Vec<String> {
        let traces = fs::open(&[self.path(folder)], Options::default()).unwrap();
        let questions = StatisticsOptions { rules: RULES.into(), ..StatisticsOptions::default() };
        let mut pass = StatisticsPass::new(&traces.index(), questions).unwrap();
        let statistics = traces.run(&mut pass, &mut ()).unwrap();
        let mut names: Vec<_> = statistics.threads.into_iter().map(|it| it.name).collect();
        names.sort();
        names
    }
}
