/* What the hooks of FreeRTOS call, and the names that are sent again. Part of ctf_recorder.c.
 *
 * Names stay where the kernel keeps them. Tasks are listed through their uxTaskNumber, and queues
 * by the kernel's registry. The private structures are read through their public twins.
 */

#if tskKERNEL_VERSION_MAJOR < 10 || tskKERNEL_VERSION_MAJOR > 11
#error "The recorder is for FreeRTOS 10 and 11."
#endif
#if portUSING_MPU_WRAPPERS
#error \
    "A task that is not privileged cannot take the recorder's lock, so MPU ports are not supported."
#endif
CTF_REQUIRE_(UBaseType_t_must_hold_a_pointer, sizeof(UBaseType_t) >= sizeof(void *));
#if CTF_CLOCK_BITS < 32
CTF_REQUIRE_(the_clock_must_take_two_ticks_or_more_to_wrap,
             (uint64_t)configTICK_RATE_HZ << (CTF_CLOCK_BITS - 1) >= (CTF_CLOCK_HZ));
#endif

#define HAS_QUEUE_NAMES ((CTF_QUEUES || CTF_LOCKS) && configQUEUE_REGISTRY_SIZE > 0)

enum { LONGEST_NAME = 32 };

static struct {
    uint32_t last_number;
#if CTF_TASKS
    void *newest_task;
    /* The task whose name is next. After the oldest, it is the turn of the queues. */
    void *next_task;
    bool has_started;
#endif
    /* `named_queues` is at least the number of those in the registry. */
    uint16_t tasks, named_queues, next_queue, owed;
} kernel;

uint32_t ctf_next_number_(void) {
    const uint32_t key = lock(), number = ++kernel.last_number;
    unlock(key);
    return number;
}

NEVER_INLINE void record_with_interrupt(uint32_t code, uint32_t first, uint32_t second) {
    const uint32_t numbers[3] = {(uint32_t)(CTF_INTERRUPT()), first, second};
    if (numbers[0] == 0 || is_entered(numbers[0])) {
        ctf_record_(code, first, second);
    } else {
        record((code & 255) + CTF_IN_INTERRUPT_, numbers, 4 + CTF_COUNT_OF_(code) * 4);
    }
}

/* Both are 0 in a task, and equal in a handler that has entered and is not nested. */
void ctf_record_anywhere_(uint32_t code, uint32_t first, uint32_t second) {
    if (handlers[CORE()].low == (uint32_t)(CTF_INTERRUPT())) {
        ctf_record_(code, first, second);
    } else {
        record_with_interrupt(code, first, second);
    }
}

/* `how` is `add`, or `append` where there is room. */
typedef void writer(uint32_t id, const void *payload, size_t bytes);

__attribute__((unused)) static void write_name(writer *how, uint32_t id, uint32_t number,
                                               const char *name) {
    WORDS uint8_t payload[4 + LONGEST_NAME];
    const bool is_wide = number > 255;
    const uint8_t *end =
        put_text(put(payload, &number, 4) - (is_wide ? 0 : 3), payload + sizeof payload, name);
    how(id + (is_wide ? CTF_WIDE_ : 0), payload, (size_t)(end - payload));
}

#if CTF_TASKS
typedef UBaseType_t __attribute__((may_alias)) task_word;

/* Its uxTCBNumber, and then its uxTaskNumber. */
ALWAYS_INLINE task_word *words_of(void *task) {
    return (task_word *)(void *)((char *)task + offsetof(StaticTask_t, uxDummy10));
}

ALWAYS_INLINE void *older_than(void *task) { return (void *)(uintptr_t)words_of(task)[1]; }

#ifndef configIDLE_TASK_NAME
#define configIDLE_TASK_NAME "IDLE"
#endif

/* With several cores, a digit follows the name. */
static bool is_idle_name(const char *name) {
    const char *idle = configIDLE_TASK_NAME;
    size_t at = 0;
    while (idle[at] != 0 && name[at] == idle[at]) {
        at++;
    }
    const bool is_whole = idle[at] == 0 || at + 1 + (CTF_CORES > 1) >= configMAX_TASK_NAME_LEN;
    return is_whole && (name[at] == 0 || (CTF_CORES > 1 && name[at] >= '0' && name[at] <= '9'));
}

static void write_task_name(writer *how, void *task) {
    const char *name = (const char *)task + offsetof(StaticTask_t, ucDummy7);
    write_name(how, is_idle_name(name) ? CTF_IDLE_NAME_ID_ : CTF_TASK_NAME_ID_,
               (uint32_t)words_of(task)[0], name);
}

void ctf_record_creation_(void *task, uint32_t priority) {
    CTF_RECORD_(task_create, words_of(task)[0], priority);
    const uint32_t key = enter();
    write_task_name(add, task);
    words_of(task)[1] = (UBaseType_t)(uintptr_t)kernel.newest_task;
    kernel.newest_task = task;
    kernel.tasks++;
    unlock(key);
}

/* A ring may still have its events when its name has had its last turn. */
void ctf_record_deletion_(void *task) {
    const uint32_t key = enter();
    write_task_name(add, task);
    kernel.next_task = kernel.next_task == task ? older_than(task) : kernel.next_task;
    for (void *newer = kernel.newest_task; newer != NULL; newer = older_than(newer)) {
        if (older_than(newer) == task) {
            words_of(newer)[1] = words_of(task)[1];
        }
    }
    kernel.newest_task = kernel.newest_task == task ? older_than(task) : kernel.newest_task;
    kernel.tasks--;
    unlock(key);
    CTF_RECORD_(task_delete, words_of(task)[0], 0);
}

void ctf_record_waking_or_catching_up_(uint32_t task) {
    ctf_record_anywhere_((CTF_INTERRUPT()) == 0 ? ctf_task_ready_deferred_ : ctf_task_ready_, task,
                         0);
}

void ctf_record_start_(void) { kernel.has_started = true; }

#ifdef __cplusplus
extern "C" {
#endif
#if CTF_CORES == 1
extern struct tskTaskControlBlock *volatile pxCurrentTCB;
#define RUNNING_TASK() pxCurrentTCB
#else
#define RUNNING_TASK() xTaskGetCurrentTaskHandleForCore((BaseType_t)CORE())
#endif
#ifdef __cplusplus
}
#endif
#endif

#if CTF_QUEUES || CTF_LOCKS
/* The constant has the kind of each of the kernel's types of queue, in two bits. */
uint32_t ctf_next_queue_number_(uint32_t type) {
    return ctf_next_number_() << 2 | (0x1a4u >> 2 * type & 3);
}

void ctf_record_queue_(uint32_t code, uint32_t word, uint32_t count) {
    ctf_record_(code + CTF_KIND_OF_(word), word >> 2, count);
}

void ctf_record_queue_anywhere_(uint32_t code, uint32_t word, uint32_t count) {
    ctf_record_anywhere_(code + CTF_KIND_OF_(word), word >> 2, count);
}

#if HAS_QUEUE_NAMES
#ifdef __cplusplus
extern "C" {
#endif
/* As queue.c has it, for debuggers. */
extern struct QUEUE_REGISTRY_ITEM {
    const char *pcQueueName;
    QueueHandle_t xHandle;
} xQueueRegistry[configQUEUE_REGISTRY_SIZE];
#ifdef __cplusplus
}
#endif

static bool write_queue_name(writer *how, QueueHandle_t queue, const char *name) {
    if (queue == NULL || name == NULL) {
        return false;
    }
    const uint32_t word = (uint32_t)uxQueueGetQueueNumber(queue);
    if (CTF_IS_RECORDED_(word)) {
        write_name(how, CTF_QUEUE_NAME_ID_ + CTF_KIND_OF_(word), word >> 2, name);
    }
    return true;
}
#endif

/* With no name, it is the one in the registry. */
void ctf_record_queue_name_(void *queue, const char *name) {
#if HAS_QUEUE_NAMES
    const bool is_new = name != NULL;
    name = is_new ? name : pcQueueGetName((QueueHandle_t)queue);
    if (name != NULL) {
        const uint32_t key = enter();
        if (is_new && kernel.named_queues < configQUEUE_REGISTRY_SIZE) {
            kernel.named_queues++;
        }
        write_queue_name(add, (QueueHandle_t)queue, name);
        unlock(key);
    }
#else
    (void)queue, (void)name;
#endif
}
#endif

/* Appends the name whose turn it is, unless that is of an empty place in the registry. A round
 * ends with the task that runs, which a trace with no switch in it would not show. */
static void repeat_name(void) {
#if CTF_TASKS
    if (kernel.next_task != NULL) {
        write_task_name(append, kernel.next_task);
        kernel.next_task = older_than(kernel.next_task);
        return;
    }
#endif
#if HAS_QUEUE_NAMES
    while (kernel.next_queue < configQUEUE_REGISTRY_SIZE) {
        const volatile struct QUEUE_REGISTRY_ITEM *item = &xQueueRegistry[kernel.next_queue++];
        if (write_queue_name(append, item->xHandle, item->pcQueueName)) {
            return;
        }
    }
    kernel.next_queue = 0;
#endif
#if CTF_TASKS
    if (kernel.has_started) {
        const uint32_t running = (uint32_t)words_of(RUNNING_TASK())[0];
        append((ctf_task_running_ & 255) + CTF_WIDE_, &running, sizeof running);
    }
    kernel.next_task = kernel.newest_task;
#endif
}

/* Each packet starts with one or more, so that all have their turn before the buffer has gone
 * round. The newest packet and the oldest may not count. */
static void repeat_names(void) {
    enum { PACKETS = CTF_BUFFER_BYTES / CTF_PACKET_BYTES - 2 };
    const uint32_t round = kernel.tasks + kernel.named_queues + 1u;
    uint32_t owed = kernel.owed + (round > PACKETS ? round : (uint32_t)PACKETS);
    for (; owed >= PACKETS && fits(4 + LONGEST_NAME + LONGEST_EVENT); owed -= PACKETS) {
        repeat_name();
    }
    kernel.owed = (uint16_t)(owed < round ? owed : round);
}

#if CTF_SCHEDULER && tskKERNEL_VERSION_MAJOR == 10
#undef vTaskSuspendAll
#undef xTaskResumeAll
#ifdef __cplusplus
extern "C" {
#endif
void vTaskSuspendAll(void);
BaseType_t xTaskResumeAll(void);
#ifdef __cplusplus
}
#endif

/* Only the task that has suspended the scheduler changes it. */
static uint8_t suspensions;

void ctf_suspend_all_10(void) {
    vTaskSuspendAll();
    if (suspensions++ == 0) {
        CTF_RECORD_(scheduler_suspend, 0, 0);
    }
}

BaseType_t ctf_resume_all_10(void) {
    if (--suspensions == 0) {
        CTF_RECORD_(scheduler_resume, 0, 0);
    }
    return xTaskResumeAll();
}
#endif

#if CTF_TIMERS
void ctf_record_timer_command_(uint32_t timer, uint32_t command) {
    const uint32_t numbers[2] = {timer, command};
    record(CTF_TIMER_COMMAND_ID_, numbers, 5);
}

/* No list of the timers is safe to keep, since a static one need not be deleted. */
void ctf_record_timer_expiry_(uint32_t timer, const char *name, uintptr_t callback) {
    WORDS uint8_t payload[sizeof callback + sizeof timer + LONGEST_NAME];
    uint8_t *cursor = put(put(payload, &callback, sizeof callback), &timer, sizeof timer);
    record(CTF_TIMER_EXPIRE_ID_, payload,
           (size_t)(put_text(cursor, payload + sizeof payload, name) - payload));
}
#endif

#if CTF_HEAP
void ctf_record_malloc_(const void *block, size_t bytes, const void *call_site) {
    const uintptr_t numbers[3] = {(uintptr_t)block, (uintptr_t)call_site, bytes};
    record(CTF_MALLOC_ID_, numbers, 2 * sizeof block + 4);
}

void ctf_record_free_(const void *block) { record(CTF_FREE_ID_, &block, sizeof block); }
#endif
