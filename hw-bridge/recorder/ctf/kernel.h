/* What the hooks of FreeRTOS call, and the names that are sent again. Part of ctf_recorder.c.
 *
 * Names stay where the kernel keeps them. Tasks are listed through their uxTaskNumber, and queues
 * by the kernel's registry. The private structures are read through their public twins.
 */

#if tskKERNEL_VERSION_MAJOR < 10 || tskKERNEL_VERSION_MAJOR > 11
#error "The recorder is for FreeRTOS 10 and 11."
#endif
#if portUSING_MPU_WRAPPERS
#error "A task that is not privileged cannot take the recorder's lock, so MPU ports are not supported."
#endif
CTF_REQUIRE_(UBaseType_t_must_hold_a_pointer, sizeof(UBaseType_t) >= sizeof(void *));

#define HAS_QUEUE_NAMES ((CTF_QUEUES || CTF_LOCKS) && configQUEUE_REGISTRY_SIZE > 0)

enum { LONGEST_NAME = 32 };

static struct {
    uint32_t last_number;
#if CTF_TASKS
    void *newest_task;
    /* The task whose name is next. After the oldest, it is the turn of the queues. */
    void *next_task;
    uint32_t running[CTF_CORES];
#endif
    uint16_t task_count, next_queue;
} kernel;

uint32_t ctf_next_number_(void) {
    const uint32_t key = lock(), number = ++kernel.last_number;
    unlock(key);
    return number;
}

/* `how` is `add`, or `append` where there is room. */
typedef void writer(uint32_t id, const void *payload, size_t bytes);

__attribute__((unused)) static void write_name(writer *how, uint32_t id, uint32_t number, const char *name) {
    uint8_t payload[4 + LONGEST_NAME];
    const bool is_wide = number > 255;
    const uint8_t *end = put_text(put(payload, &number, 4) - (is_wide ? 0 : 3), payload + sizeof payload, name);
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
    write_name(how, is_idle_name(name) ? CTF_IDLE_NAME_ID_ : CTF_TASK_NAME_ID_, (uint32_t)words_of(task)[0], name);
}

void ctf_record_creation_(void *task, uint32_t priority) {
    CTF_RECORD_(task_create, words_of(task)[0], priority);
    const uint32_t key = enter();
    write_task_name(add, task);
    words_of(task)[1] = (UBaseType_t)(uintptr_t)kernel.newest_task;
    kernel.newest_task = task;
    kernel.task_count++;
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
    kernel.task_count--;
    unlock(key);
    CTF_RECORD_(task_delete, words_of(task)[0], 0);
}

void ctf_record_waking_(uint32_t task, bool may_be_deferred) {
    const bool is_deferred = may_be_deferred && (CTF_INTERRUPT()) == 0;
    ctf_record_anywhere_(is_deferred ? ctf_task_ready_deferred_ : ctf_task_ready_, task, 0);
}

void ctf_record_switch_(uint32_t task, uint32_t priority) {
    kernel.running[CORE()] = task;
    CTF_RECORD_(task_switch, task, priority);
}
#endif

#if CTF_QUEUES || CTF_LOCKS
/* 0 for a queue or a set, 1 for a mutex, and 2 for a semaphore. */
ALWAYS_INLINE uint32_t kind_of(uint32_t type) { return 0x1a4u >> 2 * type & 3; }

ALWAYS_INLINE bool is_recorded(uint32_t kind) { return kind == 0 ? CTF_QUEUES : CTF_LOCKS; }

void ctf_record_queue_(uint32_t code, uint32_t queue, uint32_t count, uint32_t type) {
    const uint32_t kind = kind_of(type);
    if (is_recorded(kind)) {
        ctf_record_anywhere_(kind == 1 ? (code & 255) + 1 + 256 : code + kind, queue, count);
    }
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
    if (queue == NULL || name == NULL || !is_recorded(kind_of(ucQueueGetQueueType(queue)))) {
        return false;
    }
    write_name(how, CTF_QUEUE_NAME_ID_ + kind_of(ucQueueGetQueueType(queue)), (uint32_t)uxQueueGetQueueNumber(queue), name);
    return true;
}
#endif

/* With no name, it is the one in the registry. */
void ctf_record_queue_name_(void *queue, const char *name) {
#if HAS_QUEUE_NAMES
    name = name != NULL ? name : pcQueueGetName((QueueHandle_t)queue);
    if (name != NULL) {
        const uint32_t key = enter();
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
    const uint32_t running = kernel.running[CORE()];
    if (running != 0) {
        append((ctf_task_running_ & 255) + CTF_WIDE_, &running, sizeof running);
    }
    kernel.next_task = kernel.newest_task;
#endif
}

/* Each packet starts with so many that half the buffer has them all. */
static void repeat_names(void) {
    enum { PACKETS = CTF_BUFFER_BYTES / CTF_PACKET_BYTES / 2 };
    const uint32_t names = kernel.task_count + (HAS_QUEUE_NAMES ? configQUEUE_REGISTRY_SIZE : 0);
    for (uint32_t given = 0; given <= names && fits(LONGEST_HEADER + 4 + LONGEST_NAME + LONGEST_EVENT); given += PACKETS) {
        repeat_name();
    }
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
    uint8_t payload[sizeof callback + sizeof timer + LONGEST_NAME];
    uint8_t *cursor = put(put(payload, &callback, sizeof callback), &timer, sizeof timer);
    record(CTF_TIMER_EXPIRE_ID_, payload, (size_t)(put_text(cursor, payload + sizeof payload, name) - payload));
}
#endif

#if CTF_HEAP
void ctf_record_malloc_(const void *block, size_t bytes, const void *call_site) {
    const uintptr_t numbers[3] = {(uintptr_t)block, (uintptr_t)call_site, bytes};
    record(CTF_MALLOC_ID_, numbers, 2 * sizeof block + 4);
}

void ctf_record_free_(const void *block) { record(CTF_FREE_ID_, &block, sizeof block); }
#endif
