//! Wakings that a suspended scheduler puts off, and events in interrupts whose ends are not traced.

use super::script::assert_lanes;

const RULES: &str = r#"
context = { interrupt = "in_irq" }
thread = [
  { when = 'name == run', id = "task", switch = "in" },
  { when = 'name == late', id = "task", state = "ready", waking = "deferred" },
  { when = 'name == sleep', state = "sleeping" },
  { when = 'name == tick' },
]
object = [
  { kind = "scheduler", take = 'name == suspend', give = 'name == resume' },
  { kind = "semaphore", id = "obj", give = 'name == give' },
]
"#;

fn assert_ready_from(during: &str, ready: u32) {
    let script = format!(
        "0 run task=a\n10 sleep\n10 run task=b\n20 tick in_irq=15\n100 suspend\n{during}\n\
         500 resume\n510 late task=a\n520 run task=a\n600 give obj=x"
    );
    let expected = format!(
        "CPUs/CPU: a 0..10, b 10..520, a 520..600?
         Threads/a: running 0..10, sleeping 10..{ready}, ready {ready}..520, running 520..600?
         Threads/b: running 10..520, not running 520..600?"
    );
    assert_lanes(&script, RULES, &expected);
}

#[test]
fn the_only_interrupt_in_a_suspension_is_when_the_waking_was_due() {
    assert_ready_from("200 tick in_irq=15", 200);
    assert_ready_from("200 tick in_irq=15\n210 tick in_irq=15", 200);
}

#[test]
fn among_several_causes_none_is_chosen() {
    assert_ready_from("200 tick in_irq=15\n300 tick in_irq=16", 510);
    assert_ready_from("200 tick in_irq=15\n300 give obj=x", 510);
    assert_ready_from("200 tick in_irq=0", 510);
}
