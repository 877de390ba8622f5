//! Scripts of a small kernel with priorities, locks, a queue and a heap, and the rules for them.

use super::script::files;
use ctf_test_support::world::World;

pub const RULES: &str = r#"
thread = [
  { when = 'name == run', id = "task", switch = "in", priority = "prio" },
  { when = 'name == run and task == idle', id = "task", idle = true },
  { when = 'name == wake', id = "task", state = "ready" },
  { when = 'name == sleep', state = "sleeping" },
  { when = 'name == block', state = "waits for {obj}", object = "obj" },
]

[[object]]
kind = "lock"
id = "obj"
take = 'name == take or name == try'
try = 'name == try'
give = 'name == give'
fail = 'name == timeout'

[[object]]
kind = "queue"
id = "obj"
create = 'name == create'
send = 'name == send'
receive = 'name == receive'
full = 'name == full'

[[heap]]
allocate = 'name == malloc'
free = 'name == free'
address = "at"
size = "size"
site = "site"
"#;

/// One event of each class that the rules name.
const CLASSES: &str = "run task=x prio=0;wake task=x;sleep;block obj=x;take obj=x;try obj=x;give obj=x;\
    timeout obj=x;create obj=x;send obj=x;receive obj=x;full obj=x;malloc at=0 size=0 site=x;free at=0";

/// `low` holds `spi` for 30 ms in which `high` wants it, since `middle` runs for 29 of them.
pub const INVERSION: &str = "
    0 run task=low prio=1; 10 take obj=spi; 20 give obj=spi; 900 take obj=spi
    1000 wake task=high; 1000 run task=high prio=3; 1100 block obj=spi; 1100 run task=low prio=1
    1600 wake task=middle; 1600 run task=middle prio=2; 30600 sleep; 30600 run task=low prio=1
    31100 give obj=spi; 31100 wake task=high; 31100 run task=high prio=3; 31100 take obj=spi
    31200 give obj=spi; 31300 sleep; 31300 run task=low prio=1; 32000 sleep; 32000 run task=idle prio=0";

/// Times are in microseconds, and a semicolon ends an event too.
pub fn firmware(script: &str) -> World {
    let in_nanos = |event: &str| event.trim().replacen(' ', "000 ", 1) + "\n";
    let declaring: String = CLASSES.split(';').map(|event| format!("0 {event}\n")).collect();
    let events: String = script.split(['\n', ';']).map(in_nanos).collect();
    let mut all = files("t", &format!("{declaring}{events}"));
    all[0].1.drain(..files("t", &declaring)[0].1.len());
    World::open(all)
}
