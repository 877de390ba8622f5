/* Gives the same events to no tracer, to barectf and to the recorder, and reports what each took.
 * events.h has them. Each tracer is called as the kernel's hooks call it. */
#include "FreeRTOS.h"
#include "barectf.h"
#include "semphr.h"
#include "task.h"

enum kind {
    TASK_IN,
    TASK_READY,
    TASK_DELAY,
    PRIO_INHERIT,
    PRIO_DISINHERIT,
    ISR_ENTER,
    ISR_EXIT,
    QUEUE_BLOCK,
    QUEUE_RECV,
    QUEUE_SEND,
    LOCK_BLOCK,
    LOCK_TAKE,
    LOCK_GIVE,
    MALLOC,
    FREE,
    JOB_BEGIN,
    JOB_END,
    CMD,
    TICK_ENTER,
    TICK_READY
};

/* The object is given by its address and by its number, which for a queue also has its kind. */
static const struct event {
    uint32_t time, interrupt, kind, address, number, first, second;
} events[] = {
#include "events.h"
};

volatile uint32_t replay_time;
static uint32_t bytes;
static struct barectf_default_ctx peer;
static uint8_t packet[512];

static uint32_t get_time(void *unused) { return (void)unused, replay_time; }
static int is_full(void *unused) { return (void)unused, 0; }
static void open_packet(void *unused) { (void)unused, barectf_default_open_packet(&peer); }

static void close_packet(void *unused) {
    (void)unused, barectf_default_close_packet(&peer);
    bytes += sizeof packet;
}

static size_t count_bytes(const void *unused, size_t count) {
    return (void)unused, bytes += count, count;
}

/* A hook is in the middle of a function that has saved its registers anyway. */
#define AS_IF_IT_CALLS() __asm__ volatile("" ::: "r4", "lr")

/* What it takes to choose among the kinds is no tracer's cost. */
__attribute__((noinline)) static void to_nobody(const struct event *event) {
#define NOTHING(kind) \
    case kind: __asm__ volatile("@ " #kind); break
    switch (event->kind) {
        NOTHING(TASK_IN);
        NOTHING(TASK_READY);
        NOTHING(TASK_DELAY);
        NOTHING(PRIO_INHERIT);
        NOTHING(PRIO_DISINHERIT);
        NOTHING(ISR_ENTER);
        NOTHING(ISR_EXIT);
        NOTHING(QUEUE_BLOCK);
        NOTHING(QUEUE_RECV);
        NOTHING(QUEUE_SEND);
        NOTHING(LOCK_BLOCK);
        NOTHING(LOCK_TAKE);
        NOTHING(LOCK_GIVE);
        NOTHING(MALLOC);
        NOTHING(FREE);
        NOTHING(JOB_BEGIN);
        NOTHING(JOB_END);
        NOTHING(CMD);
        NOTHING(TICK_ENTER);
        NOTHING(TICK_READY);
    }
    AS_IF_IT_CALLS();
}

__attribute__((noinline)) static void to_barectf(const struct event *event) {
    const uint32_t key = ctf_mask_interrupts();
    switch (event->kind) {
    case TASK_IN: barectf_trace_task_in(&peer, event->address, event->first); break;
    case TICK_READY:
    case TASK_READY: barectf_trace_task_ready(&peer, event->address); break;
    case TASK_DELAY: barectf_trace_task_delay(&peer); break;
    case PRIO_INHERIT: barectf_trace_prio_inherit(&peer, event->address, event->first); break;
    case PRIO_DISINHERIT: barectf_trace_prio_disinherit(&peer, event->address, event->first); break;
    case TICK_ENTER:
    case ISR_ENTER: barectf_trace_isr_enter(&peer, event->first); break;
    case ISR_EXIT: barectf_trace_isr_exit(&peer); break;
    case QUEUE_BLOCK: barectf_trace_queue_block(&peer, event->address); break;
    case QUEUE_RECV: barectf_trace_queue_recv(&peer, event->address, event->first); break;
    case QUEUE_SEND: barectf_trace_queue_send(&peer, event->address, event->first); break;
    case LOCK_BLOCK: barectf_trace_lock_block(&peer, event->address); break;
    case LOCK_TAKE: barectf_trace_lock_take(&peer, event->address); break;
    case LOCK_GIVE: barectf_trace_lock_give(&peer, event->address); break;
    case MALLOC: barectf_trace_malloc(&peer, event->address, event->first, event->second); break;
    case FREE: barectf_trace_free(&peer, event->address, event->first); break;
    case JOB_BEGIN: barectf_trace_job_begin(&peer); break;
    case JOB_END: barectf_trace_job_end(&peer); break;
    case CMD: barectf_trace_cmd(&peer, event->first, event->second); break;
    }
    ctf_restore_interrupts(key);
}

/* The tick's look at the clock counts as the recorder's work. */
__attribute__((noinline)) static void to_recorder(const struct event *event) {
    switch (event->kind) {
    case TASK_IN: CTF_RECORD_(task_switch, event->number, event->first); break;
    case TASK_READY: CTF_RECORD_ANYWHERE_(task_ready, event->number, 0); break;
    case TICK_READY: ctf_record_waking_or_catching_up_(event->number); break;
    case TASK_DELAY: CTF_RECORD_(task_delay, 2, 0); break;
    case PRIO_INHERIT: CTF_RECORD_(priority_inherit, event->number, event->first); break;
    case PRIO_DISINHERIT: CTF_RECORD_(priority_disinherit, event->number, event->first); break;
    case ISR_ENTER: ctf_isr_enter(); break;
    case TICK_ENTER:
        ctf_isr_enter();
        (event->number & CTF_UNPOLLED_TICKS_) == 0 ? ctf_poll() : (void)0;
        break;
    case ISR_EXIT: ctf_isr_exit(); break;
    case QUEUE_BLOCK: ctf_record_queue_(ctf_queue_wait_, event->number, 0); break;
    case QUEUE_RECV: ctf_record_queue_(ctf_queue_receive_, event->number, event->first); break;
    case QUEUE_SEND:
        ctf_record_queue_anywhere_(ctf_queue_send_, event->number, event->first);
        break;
    case LOCK_BLOCK: ctf_record_queue_(ctf_queue_wait_, event->number, 0); break;
    case LOCK_TAKE: ctf_record_queue_(ctf_queue_receive_, event->number, 0); break;
    case LOCK_GIVE: ctf_record_queue_(ctf_queue_send_, event->number, 1); break;
    case MALLOC:
        ctf_record_malloc_((void *)event->address, event->first, (void *)event->second);
        break;
    case FREE: ctf_record_free_((void *)event->address); break;
    case JOB_BEGIN: CTF_SPAN_BEGIN("job"); break;
    case JOB_END: CTF_SPAN_END("job"); break;
    case CMD: CTF_LOG("cmd %lu %p", event->first, (void *)event->second); break;
    }
    AS_IF_IT_CALLS();
}

static void drain(void) { ctf_drain(count_bytes); }

static void keep(void) {}

static void never_run(void *unused) { (void)unused; }

/* barectf hands a packet over as it closes it, and the recorder when it is asked. */
static void replay(const char *cycles_name, const char *bytes_name,
                   void (*trace)(const struct event *), void (*send)(void)) {
    const uint32_t start = ~TIMER0->value;
    bytes = 0;
    for (size_t at = 0; at < sizeof events / sizeof *events; at++) {
        replay_time = events[at].time;
        __asm__ volatile("msr basepri, %0" : : "r"(events[at].interrupt));
        trace(&events[at]);
        if (at % 256 == 0) {
            send();
        }
    }
    board_report(cycles_name, ~TIMER0->value - start);
    ctf_flush();
    while (send == drain && ctf_drain(count_bytes)) {
    }
    board_report(bytes_name, bytes);
}

int main(void) {
    /* Their names are sent again and again, which barectf does not do. */
    static const char *const tasks[] = {TASK_NAMES}, *const objects[] = {OBJECT_NAMES};
    for (size_t at = 0; at < sizeof tasks / sizeof *tasks; at++) {
        xTaskCreate(never_run, tasks[at], configMINIMAL_STACK_SIZE, NULL, 1, NULL);
    }
    for (size_t at = 0; at < sizeof objects / sizeof *objects; at++) {
        vQueueAddToRegistry(xSemaphoreCreateMutex(), objects[at]);
    }
    const struct barectf_platform_callbacks callbacks = {get_time, is_full, open_packet,
                                                         close_packet};
    barectf_init(&peer, packet, sizeof packet, callbacks, NULL);
    open_packet(NULL);
    ctf_record_start_();
    replay("nobody cycles", "nobody bytes", to_nobody, keep);
    replay("barectf cycles", "barectf bytes", to_barectf, keep);
    replay("recorder cycles", "recorder bytes", to_recorder, drain);
    board_report("dropped", ctf_dropped());
    board_report("end", 0);
    return 0;
}
