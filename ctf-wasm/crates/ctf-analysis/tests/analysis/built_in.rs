//! What is recognised without set-up.

use super::script::{analyse, analysis_of, assert_lanes, files, lanes_text};
use ctf_analysis::Budget;
use ctf_test_support::world::World;

#[test]
fn zephyr_threads_wait_for_their_reasons() {
    assert_lanes(
        "0 thread_create thread_id=1 name=unknown
         5 thread_switched_out thread_id=9 name=main
         6 thread_switched_in thread_id=1 name=unknown
         7 thread_name_set thread_id=1 name=rx
         10 semaphore_take_enter id=4
         11 semaphore_take_blocking id=4
         12 thread_pending thread_id=1 name=rx
         13 thread_switched_out thread_id=1 name=rx
         14 thread_switched_in thread_id=2 name=idle
         30 thread_ready thread_id=1 name=rx
         32 thread_switched_out thread_id=2 name=idle
         33 thread_switched_in thread_id=1 name=rx
         35 semaphore_take_exit id=4
         40 k_sleep_enter timeout=5
         41 thread_switched_out thread_id=1 name=rx
         45 thread_abort thread_id=9 name=main
         50 idle",
        "",
        "CPUs/CPU: main (9) ?0..5, rx (1) 6..13, idle (2) 14..32, rx (1) 33..41
         Threads/idle (2): running 14..32
         Threads/main (9): running ?0..5, not running 5..45
         Threads/rx (1): semaphore_take 10..35
         Threads/rx (1): running 6..13, blocked in semaphore_take 13..30, ready 30..33, running 33..41, sleeping 41..50?",
    );
}

#[test]
fn zephyr_threads_sleep_in_ticks_and_do_not_block_by_waking_another() {
    for (events, state) in [
        (&["thread_sleep_ticks_enter"][..], "sleeping"),
        (&["thread_sleep_ticks_enter", "thread_sleep_ticks_exit"], "not running"),
        (&["condvar_signal_blocking"], "not running"),
        (&["queue_queue_insert_blocking"], "not running"),
        (&["msgq_get_blocking", "msgq_get_exit"], "not running"),
        (&["msgq_get_blocking"], "blocked in msgq_get"),
    ] {
        let events: String = events.iter().map(|name| format!("1 {name} id=4\n")).collect();
        let script = format!(
            "0 thread_switched_in thread_id=1 name=a
             {events}
             5 thread_switched_in thread_id=2 name=b
             9 other"
        );
        let lanes = lanes_text(&analysis_of(&script, ""));
        assert!(lanes.contains(&format!("running 0..5, {state} 5..9?")), "{events}{lanes}");
    }
}

#[test]
fn zephyr_interrupts_nest_own_their_calls_and_may_lack_an_exit() {
    assert_lanes(
        "0 thread_switched_in thread_id=1 name=a
         10 isr_enter
         12 isr_enter
         14 isr_exit
         15 semaphore_give_enter id=4
         16 semaphore_give_exit id=4
         18 isr_exit_to_scheduler
         20 isr_enter
         21 semaphore_give_enter id=4
         25 thread_switched_in thread_id=2 name=b
         30 named_event name=speed arg0=7 arg1=0",
        "",
        "CPUs/CPU: a (1) 0..25, b (2) 25..30?
         Interrupts/CPU: isr 10..18, isr 20..25?
         Interrupts/CPU: isr 12..14, semaphore_give 15..16, semaphore_give 21..25?
         Plots/arg0: speed: 7 at 30
         Plots/arg1: speed: 0 at 30
         Threads/a (1): running 0..25, not running 25..30?
         Threads/b (2): running 25..30?",
    );
}

#[test]
fn linux_threads_migrate_with_their_calls_from_lttng_and_from_perf() {
    let lttng = "0 sched_switch cpu_id=0 prev_comm=swapper/0 prev_tid=0 prev_state=0 next_comm=sh next_tid=7
         1 sched_switch cpu_id=1 prev_comm=cc prev_tid=8 prev_state=256 next_comm=swapper/1 next_tid=0
         10 syscall_entry_read cpu_id=0 fd=3
         12 sched_switch cpu_id=0 prev_comm=sh prev_tid=7 prev_state=1 next_comm=swapper/0 next_tid=0
         20 irq_handler_entry cpu_id=1 irq=5 name=tty
         21 sched_waking cpu_id=1 comm=sh tid=7
         22 irq_handler_exit cpu_id=1 irq=5
         23 irq_softirq_entry cpu_id=1 vec=3
         24 irq_softirq_exit cpu_id=1 vec=3
         25 sched_switch cpu_id=1 prev_comm=swapper/1 prev_tid=0 prev_state=0 next_comm=sh next_tid=7
         27 syscall_exit_read cpu_id=1 ret=1
         30 sched_switch cpu_id=1 prev_comm=ls prev_tid=7 prev_state=64 next_comm=cc next_tid=8
         40 other cpu_id=0";
    let expected = "CPUs/CPU 0: swapper/0 (0) ?0..0, ls (7) 0..12, swapper/0 (0) 12..40?
         CPUs/CPU 1: cc (8) ?0..1, swapper/1 (0) 1..25, ls (7) 25..30, cc (8) 30..40?
         Interrupts/CPU 1: tty (5) 20..22, NET_RX 23..24
         Threads/cc (8): running ?0..1, ready 1..30, running 30..40?
         Threads/ls (7): read 10..27
         Threads/ls (7): running 0..12, blocked 12..21, ready 21..25, running 25..30
         Threads/swapper/0 (0): running ?0..0, running 12..40?
         Threads/swapper/1 (0): running 1..25";
    assert_lanes(lttng, "", expected);
    let renames = [
        ("sched_", "sched:sched_"),
        ("irq_softirq", "irq:softirq"),
        ("irq_handler", "irq:irq_handler"),
        ("syscall_entry", "syscalls:sys_enter"),
        ("syscall_exit", "syscalls:sys_exit"),
        ("tid=", "pid="),
        ("cpu_id", "perf_cpu"),
    ];
    let perf = renames.iter().fold(lttng.to_owned(), |script, (old, new)| script.replace(old, new));
    assert_lanes(&perf, "", expected);
}

#[test]
fn functions_make_a_stack_for_each_thread_whatever_is_missing() {
    let script = "0 P:func_entry vtid=1 procname=a addr=1
         2 P:func_entry vtid=1 procname=a addr=2
         3 P:func_exit vtid=2 procname=b addr=9
         4 P:func_entry vtid=1 procname=a addr=3
         6 P:func_exit vtid=1 procname=a addr=2
         7 P:func_entry vtid=2 procname=b addr=2
         8 P:func_exit vtid=2 procname=b addr=2";
    assert_lanes(
        &script.replace('P', "lttng_ust_cyg_profile"),
        "",
        "Threads/a (1): 1 0..8?
         Threads/a (1): 2 2..6
         Threads/a (1): 3 4..6?
         Threads/b (2): 9 ?0..3, 2 7..8",
    );
}

#[test]
fn ros_callbacks_are_named_in_each_process() {
    assert_lanes(
        "0 ros2:rcl_subscription_init vpid=1 vtid=1 procname=p subscription_handle=10 topic_name=/scan
         1 ros2:rclcpp_subscription_init vpid=1 vtid=1 procname=p subscription_handle=10 subscription=11
         2 ros2:rclcpp_subscription_callback_added vpid=1 vtid=1 procname=p subscription=11 callback=12
         3 ros2:rclcpp_callback_register vpid=1 vtid=1 procname=p callback=12 symbol=on_scan
         4 ros2:rclcpp_callback_register vpid=2 vtid=2 procname=q callback=12 symbol=tick
         10 ros2:callback_start vpid=1 vtid=1 procname=p callback=12
         11 ros2:callback_start vpid=2 vtid=2 procname=q callback=12
         12 ros2:callback_end vpid=1 vtid=1 procname=p callback=12
         13 ros2:callback_end vpid=2 vtid=2 procname=q callback=12",
        "",
        "Threads/p (1): /scan in p 10..12
         Threads/q (2): tick 11..13",
    );
}

#[test]
fn pairs_of_any_spelling_make_spans() {
    assert_lanes(
        "0 fft_enter
         1 Mac.Begin
         2 fft_exit
         3 Mac.End
         4 dma_start channel=1
         5 dma_start channel=2
         6 dma_stop channel=1
         7 adcStart
         8 adcStop
         9 restart
         10 lonely_enter",
        "",
        "Spans/CPU: fft 0..2, adc 7..8
         Spans/CPU: Mac 1..3
         Spans/dma: dma 4..6
         Spans/dma: dma 5..10?",
    );
}

#[test]
fn what_starts_in_a_thread_may_stop_in_an_interrupt() {
    let lanes = lanes_text(&analysis_of(
        "0 thread_switched_in thread_id=1 name=a\n1 tx_start\n5 isr_enter\n6 tx_stop\n7 isr_exit",
        "",
    ));
    assert!(lanes.contains("Threads/a (1): tx 1..6\n"), "{lanes}");
}

#[test]
fn two_boards_keep_their_threads_apart() {
    let script =
        "0 thread_switched_in thread_id=1 name=main\n9 thread_switched_out thread_id=1 name=main";
    let world =
        World::open([files("lab/left/ctf", script), files("lab/right/ctf", script)].concat());
    let lanes = lanes_text(&analyse(&world, "", Budget::LARGE).unwrap());
    assert!(
        lanes.starts_with(
            "CPUs/left: CPU: main (left: 1) 0..9\nCPUs/right: CPU: main (right: 1) 0..9\n"
        ),
        "{lanes}"
    );
}

#[test]
fn zephyrs_aligned_blocks_are_allocations_too() {
    let script = "0 thread_switched_in thread_id=1 name=main
        1 heap_aligned_alloc_exit id=5 ret=64
        2 heap_free id=5
        3 heap_sys_k_aligned_alloc_exit id=6 ret=128
        4 heap_sys_k_free_enter id=6";
    let heap = super::asking::statistics(script, "").heap.unwrap();
    assert_eq!((heap.allocations, heap.doubt), (2, None));
}

#[test]
fn a_posix_memalign_that_fails_allocates_nothing() {
    let script = "1 lttng_ust_libc:posix_memalign out_ptr=64 size=10 result=0 ip=1 vpid=1
        2 lttng_ust_libc:posix_memalign out_ptr=99 size=10 result=12 ip=1 vpid=1
        3 lttng_ust_libc:memalign ptr=128 size=10 ip=1 vpid=1
        4 lttng_ust_libc:free ptr=64 ip=1 vpid=1";
    assert_eq!(super::asking::statistics(script, "").heap.unwrap().allocations, 2);
    let lines: Vec<_> = script.lines().filter(|line| !line.contains("posix")).collect();
    assert_eq!(super::asking::statistics(&lines.join("\n"), "").heap.unwrap().allocations, 1);
}
