//! The events that each tracer makes of what happens in the kernel.

use super::kernel::{Kind, System, Time};
use ctf_test_support::world::World;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Through barectf, with the rules of `tests/truth`. It has no event for a locked scheduler.
    FreeRtos,
    /// It has priorities only as they are inherited, and blocks with no address.
    Zephyr,
    /// Zephyr 3.4, which has only switches, interrupts, semaphores and mutexes.
    OldZephyr,
}

/// The numbers are indexes of tasks and objects, and what a queue then holds.
#[derive(Clone, Copy)]
pub enum Happening {
    Boot,
    Out(usize),
    In(usize, i64),
    Enter(usize),
    Exit,
    Ready(usize),
    Sleeps,
    Slept,
    Priority(usize, i64),
    Asks(usize),
    Blocks(usize, usize),
    Taken(usize, usize),
    Tried(usize, bool),
    Gives(usize, usize),
    Given(usize),
    Overflows(usize),
    SchedulerLocked(bool),
    Allocated(u64, u64),
    Freed(u64),
    Fault(u64),
}

const FREERTOS: &str = "task_create task prio $task_name, task_in task prio, task_ready task, task_delay, \
    prio_inherit task prio, prio_disinherit task prio, obj_name obj $obj_name, lock_block obj, lock_take obj, \
    lock_give obj, wait_timeout obj, queue_block obj, queue_send obj depth, queue_recv obj depth, \
    queue_send_failed obj, malloc addr size call_site, free addr, fault pc lr, isr_enter irq, isr_exit";
const OLD_ZEPHYR: &str = "thread_switched_out thread_id $name, thread_switched_in thread_id $name, isr_enter, isr_exit, \
    semaphore_take_enter id timeout, semaphore_take_blocking id timeout, semaphore_take_exit id timeout ret, \
    semaphore_give_enter id, semaphore_give_exit id, mutex_lock_enter id timeout, mutex_lock_blocking id timeout, \
    mutex_lock_exit id timeout ret, mutex_unlock_enter id, mutex_unlock_exit id";
const NEW_ZEPHYR: &str = "thread_sched_ready thread_id $name, thread_sched_pend thread_id $name, \
    thread_sched_priority_set thread_id prio $name, thread_sched_lock, thread_sched_unlock, \
    thread_sleep_ticks_enter, thread_sleep_ticks_exit, msgq_get_enter id timeout, msgq_get_blocking id timeout, \
    msgq_get_exit id timeout ret, msgq_put_exit id timeout ret, mem_slab_alloc_exit id timeout ret, \
    mem_slab_free_exit id, fault pc lr";
const FOREVER: i64 = 4_294_967_196;

pub fn task_id(task: usize) -> i64 {
    0x2000_1000 + 0x100 * task as i64
}

pub fn object_id(object: usize) -> i64 {
    0x2000_0100 + 0x20 * object as i64
}

pub struct Tracer {
    pub family: Family,
    /// The name of each, and its fields. One with `$` is text.
    classes: Vec<Vec<&'static str>>,
    stream: Vec<u8>,
    now: Time,
    /// What an event takes.
    cost: Time,
}

impl Tracer {
    pub fn new(family: Family, rng: &mut Rng) -> Self {
        let lists = match family {
            Family::FreeRtos => &[FREERTOS][..],
            Family::Zephyr => &[OLD_ZEPHYR, NEW_ZEPHYR],
            Family::OldZephyr => &[OLD_ZEPHYR],
        };
        let classes = lists
            .iter()
            .flat_map(|list| list.split(", "))
            .map(|class| class.split(' ').collect())
            .collect();
        Self { family, classes, stream: Vec::new(), now: 0, cost: rng.u64(500..8000) }
    }

    pub fn rules(&self) -> &'static str {
        let own = include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../../tests/truth/barectf-freertos.toml"
        ));
        if self.family == Family::FreeRtos { own } else { "" }
    }

    /// Does nothing if the tracer has no such class.
    fn event(&mut self, name: &str, numbers: &[i64], text: &str) {
        let Some(id) = self.classes.iter().position(|class| class[0] == name) else { return };
        self.stream.push(id as u8);
        self.stream.extend(self.now.to_le_bytes());
        let mut numbers = numbers.iter();
        for field in &self.classes[id][1..] {
            match field.starts_with('$') {
                true => self.stream.extend(text.bytes().chain([0])),
                false => self.stream.extend(numbers.next().unwrap().to_le_bytes()),
            }
        }
        self.now += self.cost;
    }

    /// Returns the time after its events.
    pub fn trace(
        &mut self,
        now: Time,
        happening: Happening,
        system: &System,
        rng: &mut Rng,
    ) -> Time {
        self.now = now;
        match happening {
            Happening::Enter(line) => self.event("isr_enter", &[line as i64], ""),
            Happening::Exit => self.event("isr_exit", &[], ""),
            Happening::Fault(address) => self.event("fault", &[address as i64, 0x401], ""),
            _ if self.family == Family::FreeRtos => self.trace_freertos(happening, system, rng),
            _ => self.trace_zephyr(happening, system),
        }
        self.now
    }

    fn trace_freertos(&mut self, happening: Happening, system: &System, rng: &mut Rng) {
        let call = |object: usize, of_lock, of_queue| {
            if matches!(system.objects[object].1, Kind::Queue(_)) { of_queue } else { of_lock }
        };
        match happening {
            Happening::Boot => {
                for (id, (name, kind)) in system.objects.iter().enumerate() {
                    self.event("malloc", &[0x3000_0000 + 0x100 * id as i64, 80, 0x500], "");
                    if matches!(kind, Kind::Mutex | Kind::Semaphore(1)) {
                        self.event("lock_give", &[object_id(id)], "");
                    }
                    self.event("obj_name", &[object_id(id)], name);
                }
                for (id, task) in system.tasks.iter().enumerate() {
                    self.event("malloc", &[0x3100_0000 + 0x1000 * id as i64, 1024, 0x500], "");
                    self.event(
                        "task_create",
                        &[task_id(id), task.priority],
                        if task.priority == 0 { "IDLE" } else { &task.name },
                    );
                    self.event("task_ready", &[task_id(id)], "");
                }
            }
            Happening::In(task, priority) => self.event("task_in", &[task_id(task), priority], ""),
            Happening::Ready(task) => self.event("task_ready", &[task_id(task)], ""),
            Happening::Sleeps => self.event("task_delay", &[], ""),
            Happening::Priority(task, priority) => {
                self.event("prio_inherit", &[task_id(task), priority], "")
            }
            Happening::Blocks(_, id) => {
                self.event(call(id, "lock_block", "queue_block"), &[object_id(id)], "")
            }
            Happening::Taken(id, depth) => {
                self.event(call(id, "lock_take", "queue_recv"), &[object_id(id), depth as i64], "")
            }
            Happening::Gives(id, depth) => {
                self.event(call(id, "lock_give", "queue_send"), &[object_id(id), depth as i64], "")
            }
            Happening::Overflows(id) => self.event("queue_send_failed", &[object_id(id)], ""),
            Happening::Allocated(site, block) => {
                self.event("malloc", &[block as i64, rng.i64(8..200), site as i64], "")
            }
            Happening::Freed(block) => self.event("free", &[block as i64], ""),
            _ => {}
        }
    }

    fn trace_zephyr(&mut self, happening: Happening, system: &System) {
        let mut of_task = |name, task: usize, number| {
            self.event(name, &[task_id(task), number], &system.tasks[task].name)
        };
        match happening {
            Happening::Out(task) => of_task("thread_switched_out", task, 0),
            Happening::In(task, _) => of_task("thread_switched_in", task, 0),
            Happening::Ready(task) => of_task("thread_sched_ready", task, 0),
            Happening::Priority(task, priority) => {
                of_task("thread_sched_priority_set", task, 1000 - priority)
            }
            Happening::Sleeps => self.event("thread_sleep_ticks_enter", &[], ""),
            Happening::Slept => self.event("thread_sleep_ticks_exit", &[], ""),
            Happening::SchedulerLocked(true) => self.event("thread_sched_lock", &[], ""),
            Happening::SchedulerLocked(false) => self.event("thread_sched_unlock", &[], ""),
            Happening::Allocated(site, _) => {
                self.event("mem_slab_alloc_exit", &[site as i64, 0, 0], "")
            }
            Happening::Freed(block) => {
                self.event("mem_slab_free_exit", &[(block >> 32) as i64], "")
            }
            _ => self.trace_call(happening, system),
        }
    }

    fn trace_call(&mut self, happening: Happening, system: &System) {
        let mut call = |id: usize, is_give: bool, stage: &str, timeout, result| {
            let stem = match (system.objects[id].1, is_give) {
                (Kind::Mutex, false) => "mutex_lock",
                (Kind::Mutex, true) => "mutex_unlock",
                (Kind::Semaphore(_), false) => "semaphore_take",
                (Kind::Semaphore(_), true) => "semaphore_give",
                (Kind::Queue(_), false) => "msgq_get",
                (Kind::Queue(_), true) => "msgq_put",
            };
            self.event(&format!("{stem}_{stage}"), &[object_id(id), timeout, result], "");
        };
        match happening {
            Happening::Asks(id) => call(id, false, "enter", FOREVER, 0),
            Happening::Taken(id, _) => call(id, false, "exit", FOREVER, 0),
            Happening::Tried(id, is_free) => {
                call(id, false, "enter", 0, 0);
                call(id, false, "exit", 0, if is_free { 0 } else { -16 });
                if is_free {
                    call(id, true, "enter", 0, 0);
                    call(id, true, "exit", 0, 0);
                }
            }
            Happening::Gives(id, _) => call(id, true, "enter", 0, 0),
            Happening::Given(id) => call(id, true, "exit", 0, 0),
            Happening::Overflows(id) => call(id, true, "exit", 0, -35),
            Happening::Blocks(task, id) => {
                call(id, false, "blocking", FOREVER, 0);
                self.event("thread_sched_pend", &[task_id(task)], &system.tasks[task].name);
            }
            _ => {}
        }
    }

    pub fn world(&self) -> World {
        let declare = |(id, class): (usize, &Vec<&str>)| {
            let field = |field: &&str| {
                field
                    .strip_prefix('$')
                    .map_or(format!("number {field};"), |name| format!("string {name};"))
            };
            format!(
                "event {{ id = {id}; name = {}; fields := struct {{ {} }}; }};\n",
                class[0],
                class[1..].iter().map(field).collect::<String>()
            )
        };
        let metadata = crate::script::PRELUDE.to_owned()
            + &self.classes.iter().enumerate().map(declare).collect::<String>();
        World::open(
            [
                ("t/metadata".to_owned(), metadata.into_bytes()),
                ("t/stream".to_owned(), self.stream.clone()),
            ]
            .into(),
        )
    }
}
