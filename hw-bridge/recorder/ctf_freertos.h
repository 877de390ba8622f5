/* The trace hooks of FreeRTOS 10 and 11. FreeRTOSConfig.h includes this at its end.
 *
 * The hooks are expanded inside the kernel's functions, and use their variables. */
#if !defined(CTF_FREERTOS_H) && !defined(__ASSEMBLER__)
#define CTF_FREERTOS_H

#include "ctf/settings.h"

/* It gives each task and object the numbers that are the recorder's to use. */
#undef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1

/* Setting one would break the recorder's list of tasks, or mix up two objects. So a program that
 * does so fails to link. The kernel's own files define this macro. */
#ifndef MPU_WRAPPERS_INCLUDED_FROM_API_FILE
#define vTaskSetTaskNumber ctf_recorder_forbids_vTaskSetTaskNumber
#define vQueueSetQueueNumber ctf_recorder_forbids_vQueueSetQueueNumber
#define vTimerSetTimerNumber ctf_recorder_forbids_vTimerSetTimerNumber
#define vEventGroupSetNumber ctf_recorder_forbids_vEventGroupSetNumber
#define vStreamBufferSetStreamBufferNumber ctf_recorder_forbids_vStreamBufferSetStreamBufferNumber
#endif

#ifndef CTF_TASKS
#define CTF_TASKS 1
#endif
#ifndef CTF_SCHEDULER
#define CTF_SCHEDULER 1
#endif
#ifndef CTF_NOTIFICATIONS
#define CTF_NOTIFICATIONS 1
#endif
#ifndef CTF_QUEUES
#define CTF_QUEUES 1
#endif
#ifndef CTF_LOCKS
#define CTF_LOCKS 1
#endif
#ifndef CTF_STREAM_BUFFERS
#define CTF_STREAM_BUFFERS 1
#endif
#ifndef CTF_EVENT_GROUPS
#define CTF_EVENT_GROUPS 1
#endif
#ifndef CTF_TIMERS
#define CTF_TIMERS 1
#endif
#ifndef CTF_HEAP
#define CTF_HEAP 1
#endif

#include "ctf/events.h"
#include "ctf_recorder.h"

#ifdef __cplusplus
extern "C" {
#endif
uint32_t ctf_next_number_(void);
void ctf_record_anywhere_(uint32_t code, uint32_t first, uint32_t second);
void ctf_record_creation_(void *task, uint32_t priority);
void ctf_record_deletion_(void *task);
void ctf_record_start_(void);
void ctf_record_waking_or_catching_up_(uint32_t task);
uint32_t ctf_next_queue_number_(uint32_t type);
void ctf_record_queue_(uint32_t code, uint32_t word, uint32_t count);
void ctf_record_queue_anywhere_(uint32_t code, uint32_t word, uint32_t count);
void ctf_record_queue_name_(void *queue, const char *name);
void ctf_record_timer_command_(uint32_t timer, uint32_t command);
void ctf_record_timer_expiry_(uint32_t timer, const char *name, uintptr_t callback);
void ctf_record_malloc_(const void *block, size_t bytes, const void *call_site);
void ctf_record_free_(const void *block);
#ifdef __cplusplus
}
#endif

#define CTF_RECORD_(name, first, second) \
    ctf_record_(ctf_##name##_, (uint32_t)(first), (uint32_t)(second))
#define CTF_RECORD_ANYWHERE_(name, first, second) \
    ctf_record_anywhere_(ctf_##name##_, (uint32_t)(first), (uint32_t)(second))

#define traceISR_ENTER() ctf_isr_enter()
#define traceISR_EXIT() ctf_isr_exit()
#define traceISR_EXIT_TO_SCHEDULER() ctf_isr_exit()

#if CTF_TASKS
#define traceTASK_CREATE(task) ctf_record_creation_(task, (uint32_t)(task)->uxPriority)
#define traceTASK_DELETE(task) ctf_record_deletion_(task)
/* No task waits for the processor before the scheduler starts, so all become ready then. */
#define CTF_RECORD_READY_TASKS_() \
    for (const List_t *list = pxReadyTasksLists; list < pxReadyTasksLists + configMAX_PRIORITIES; \
         list++) \
        for (const ListItem_t *item = listGET_HEAD_ENTRY(list); item != listGET_END_MARKER(list); \
             item = listGET_NEXT(item)) \
    CTF_RECORD_(task_ready, ((const TCB_t *)listGET_LIST_ITEM_OWNER(item))->uxTCBNumber, 0)
#define traceTASK_SWITCHED_IN() \
    do { \
        if (sizeof __func__ == sizeof "vTaskStartScheduler") { \
            CTF_RECORD_READY_TASKS_(); \
            ctf_record_start_(); \
        } \
        CTF_RECORD_(task_switch, pxCurrentTCB->uxTCBNumber, pxCurrentTCB->uxPriority); \
    } while (0)
/* Only the name of the function tells what this hook means. Those like xTaskPriorityInherit move
 * a task that is ready already. xTaskResumeAll, and xTaskIncrementTick outside an interrupt, catch
 * up with what fell due while the scheduler was suspended. */
#define CTF_MAY_CATCH_UP_ (sizeof __func__ == sizeof "xTaskResumeAll" || __func__[5] == 'I')
#define traceMOVED_TASK_TO_READY_STATE(task) \
    (__func__[5] == 'P' || !xSchedulerRunning ? (void)0 \
     : CTF_MAY_CATCH_UP_ ? ctf_record_waking_or_catching_up_((uint32_t)(task)->uxTCBNumber) \
                         : CTF_RECORD_ANYWHERE_(task_ready, (task)->uxTCBNumber, 0))
#define traceTASK_DELAY() CTF_RECORD_(task_delay, xTicksToDelay, 0)
#define traceTASK_DELAY_UNTIL(tick) CTF_RECORD_(task_delay, (TickType_t)((tick) - xTickCount), 0)
#define traceTASK_SUSPEND(task) CTF_RECORD_(task_suspend, (task)->uxTCBNumber, 0)
#define traceTASK_RESUME(task) CTF_RECORD_ANYWHERE_(task_resume, (task)->uxTCBNumber, 0)
#define traceTASK_RESUME_FROM_ISR(task) traceTASK_RESUME(task)
#define traceTASK_PRIORITY_SET(task, priority) \
    CTF_RECORD_(task_priority, (task)->uxTCBNumber, priority)
#define traceTASK_PRIORITY_INHERIT(task, priority) \
    CTF_RECORD_(priority_inherit, (task)->uxTCBNumber, priority)
#define traceTASK_PRIORITY_DISINHERIT(task, priority) \
    CTF_RECORD_(priority_disinherit, (task)->uxTCBNumber, priority)
#endif

#if CTF_SCHEDULER
#define CTF_IF_SUSPENDED_ONCE_(name) (uxSchedulerSuspended == 1 ? CTF_RECORD_(name, 0, 0) : (void)0)
#define traceRETURN_vTaskSuspendAll() CTF_IF_SUSPENDED_ONCE_(scheduler_suspend)
#define traceENTER_xTaskResumeAll() CTF_IF_SUSPENDED_ONCE_(scheduler_resume)
#define CTF_NOTE_TICK_() \
    (uxSchedulerSuspended != 0 ? CTF_RECORD_ANYWHERE_(tick_deferred, 0, 0) : (void)0)

/* FreeRTOS 10 has no such hooks, so there the application's calls go through the recorder. The
 * kernel's own files define this macro, and task.h gives the version before it uses these names. */
#ifndef MPU_WRAPPERS_INCLUDED_FROM_API_FILE
#define vTaskSuspendAll CTF_EXPAND_AND_JOIN_(ctf_suspend_all_, tskKERNEL_VERSION_MAJOR)
#define xTaskResumeAll CTF_EXPAND_AND_JOIN_(ctf_resume_all_, tskKERNEL_VERSION_MAJOR)
#define ctf_suspend_all_11 vTaskSuspendAll
#define ctf_resume_all_11 xTaskResumeAll
#endif
#else
#define CTF_NOTE_TICK_() ((void)0)
#endif

/* The ticks in a quarter of a wrap of the clock. */
#define CTF_QUARTER_WRAP_ \
    (((uint64_t)1 << (CTF_CLOCK_BITS < 64 ? CTF_CLOCK_BITS - 2 : 32)) * configTICK_RATE_HZ / \
     (CTF_CLOCK_HZ))

/* Where it is enough, only every eighth tick polls. Ticks are not counted during a suspension. */
#define CTF_UNPOLLED_TICKS_ (configTICK_RATE_HZ >= 500 && CTF_QUARTER_WRAP_ >= 8 ? 7u : 0u)
#define traceTASK_INCREMENT_TICK(tick) \
    (uxSchedulerSuspended != 0 || ((tick) & CTF_UNPOLLED_TICKS_) == 0 \
         ? (ctf_poll(), CTF_NOTE_TICK_()) \
         : (void)0)

/* A tickless sleep is cut to a quarter of a wrap of the clock. It holds up no task, so the
 * suspension around it is taken to end where it begins. */
#define traceLOW_POWER_IDLE_BEGIN() \
    do { \
        if (CTF_CLOCK_BITS < 64 && (uint64_t)xExpectedIdleTime > CTF_QUARTER_WRAP_) { \
            xExpectedIdleTime = (TickType_t)(CTF_QUARTER_WRAP_ > 1 ? CTF_QUARTER_WRAP_ : 1); \
        } \
        ctf_poll(); \
        if (CTF_SCHEDULER && tskKERNEL_VERSION_MAJOR > 10) { \
            CTF_RECORD_(scheduler_resume, 0, 0); \
        } \
    } while (0)
#define traceLOW_POWER_IDLE_END() ctf_poll()

/* Before FreeRTOS 10.4 a task has one notification, and these hooks have no index. */
#if CTF_NOTIFICATIONS
#define CTF_INDEX_(...) (__VA_ARGS__ + 0)
#define traceTASK_NOTIFY(...) \
    CTF_RECORD_ANYWHERE_(notify, pxTCB->uxTCBNumber, CTF_INDEX_(__VA_ARGS__))
#define traceTASK_NOTIFY_FROM_ISR(...) traceTASK_NOTIFY(__VA_ARGS__)
#define traceTASK_NOTIFY_GIVE_FROM_ISR(...) traceTASK_NOTIFY(__VA_ARGS__)
#define traceTASK_NOTIFY_TAKE_BLOCK(...) CTF_RECORD_(notify_wait, CTF_INDEX_(__VA_ARGS__), 0)
#define traceTASK_NOTIFY_WAIT_BLOCK(...) traceTASK_NOTIFY_TAKE_BLOCK(__VA_ARGS__)
#define traceTASK_NOTIFY_TAKE(...) \
    CTF_RECORD_( \
        notify_take, CTF_INDEX_(__VA_ARGS__), \
        ((const volatile uint32_t *)&pxCurrentTCB->ulNotifiedValue)[CTF_INDEX_(__VA_ARGS__)] != 0)
#define traceTASK_NOTIFY_WAIT(...) \
    CTF_RECORD_( \
        notify_take, CTF_INDEX_(__VA_ARGS__), \
        ((const volatile uint8_t *)&pxCurrentTCB->ucNotifyState)[CTF_INDEX_(__VA_ARGS__)] == \
            taskNOTIFICATION_RECEIVED)
#endif

/* Mutexes and semaphores are queues too. These hooks come before the count changes. */
#if CTF_QUEUES || CTF_LOCKS
/* Below its number, uxQueueNumber has 0 for a queue, 1 for a mutex and 2 for a semaphore. */
#define CTF_KIND_OF_(word) ((uint32_t)(word) & 3)
#define CTF_IS_RECORDED_(word) (CTF_KIND_OF_(word) == 0 ? CTF_QUEUES : CTF_LOCKS)
#define CTF_QUEUE_BY_(how, code, queue, count) \
    (CTF_IS_RECORDED_((queue)->uxQueueNumber) \
         ? how(code, (uint32_t)(queue)->uxQueueNumber, (uint32_t)(count)) \
         : (void)0)
#define CTF_QUEUE_(name, queue, count) \
    CTF_QUEUE_BY_(ctf_record_queue_, ctf_queue_##name##_, queue, count)
#define CTF_QUEUE_ANYWHERE_(name, queue, count) \
    CTF_QUEUE_BY_(ctf_record_queue_anywhere_, ctf_queue_##name##_, queue, count)
#define traceQUEUE_CREATE(queue) \
    ((queue)->uxQueueNumber = ctf_next_queue_number_((queue)->ucQueueType), \
     CTF_QUEUE_(create, queue, (queue)->uxLength))
#define traceQUEUE_DELETE(queue) (ctf_record_queue_name_(queue, NULL), CTF_QUEUE_(delete, queue, 0))
#define traceQUEUE_REGISTRY_ADD(queue, name) ctf_record_queue_name_(queue, name)
/* xQueueOverwrite sends to a queue that is full. */
#define CTF_COUNT_AFTER_SEND_(queue) \
    ((queue)->uxMessagesWaiting + ((queue)->uxMessagesWaiting < (queue)->uxLength))
#define traceQUEUE_SEND(queue) CTF_QUEUE_(send, queue, CTF_COUNT_AFTER_SEND_(queue))
#define traceQUEUE_SEND_FROM_ISR(queue) \
    CTF_QUEUE_ANYWHERE_(send, queue, CTF_COUNT_AFTER_SEND_(queue))
#define traceQUEUE_SET_SEND(queue) traceQUEUE_SEND_FROM_ISR(queue)
#define traceQUEUE_SEND_FAILED(queue) CTF_QUEUE_(full, queue, 0)
#define traceQUEUE_SEND_FROM_ISR_FAILED(queue) CTF_QUEUE_ANYWHERE_(full, queue, 0)
#define traceQUEUE_RECEIVE(queue) CTF_QUEUE_(receive, queue, (queue)->uxMessagesWaiting - 1)
#define traceQUEUE_RECEIVE_FROM_ISR(queue) \
    CTF_QUEUE_ANYWHERE_(receive, queue, (queue)->uxMessagesWaiting - 1)
#define traceQUEUE_RECEIVE_FAILED(queue) CTF_QUEUE_(empty, queue, 0)
#define traceQUEUE_RECEIVE_FROM_ISR_FAILED(queue) CTF_QUEUE_ANYWHERE_(empty, queue, 0)
#define traceQUEUE_PEEK(queue) CTF_QUEUE_(peek, queue, 0)
#define traceQUEUE_PEEK_FAILED(queue) CTF_QUEUE_(empty, queue, 0)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) CTF_QUEUE_(wait, queue, 0)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) CTF_QUEUE_(wait, queue, 0)
#define traceBLOCKING_ON_QUEUE_SEND(queue) CTF_QUEUE_(wait_room, queue, 0)
#endif

/* These come after the bytes have moved. Those for interrupts come even if none have. */
#if CTF_STREAM_BUFFERS
#define CTF_BUFFER_(name, buffer, bytes) \
    CTF_RECORD_ANYWHERE_(buffer_##name, (buffer)->uxStreamBufferNumber, bytes)
#define CTF_STREAM_BUFFER_(name, handle) CTF_BUFFER_(name, (StreamBuffer_t *)(handle), 0)
#define CTF_BUFFER_DEPTH_(name, handle) \
    CTF_BUFFER_(name, (StreamBuffer_t *)(handle), prvBytesInBuffer((StreamBuffer_t *)(handle)))
#define traceSTREAM_BUFFER_CREATE(buffer, type) \
    ((buffer)->uxStreamBufferNumber = ctf_next_number_(), \
     CTF_BUFFER_(create, buffer, (buffer)->xLength - 1))
#define traceSTREAM_BUFFER_SEND(handle, bytes) CTF_BUFFER_DEPTH_(send, handle)
#define traceSTREAM_BUFFER_SEND_FAILED(handle) CTF_STREAM_BUFFER_(full, handle)
#define traceSTREAM_BUFFER_SEND_FROM_ISR(handle, bytes) \
    ((bytes) > 0 ? CTF_BUFFER_DEPTH_(send, handle) : CTF_STREAM_BUFFER_(full, handle))
#define traceSTREAM_BUFFER_RECEIVE(handle, bytes) CTF_BUFFER_DEPTH_(receive, handle)
#define traceSTREAM_BUFFER_RECEIVE_FAILED(handle) CTF_STREAM_BUFFER_(empty, handle)
#define traceSTREAM_BUFFER_RECEIVE_FROM_ISR(handle, bytes) \
    ((bytes) > 0 ? CTF_BUFFER_DEPTH_(receive, handle) : CTF_STREAM_BUFFER_(empty, handle))
#define traceBLOCKING_ON_STREAM_BUFFER_SEND(handle) CTF_STREAM_BUFFER_(wait_room, handle)
#define traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(handle) CTF_STREAM_BUFFER_(wait, handle)
#endif

/* What an interrupt asks of a group is done by the timer task, and recorded there. */
#if CTF_EVENT_GROUPS
#define CTF_GROUP_(name, handle, number) \
    CTF_RECORD_(event_group_##name, ((EventGroup_t *)(handle))->uxEventGroupNumber, number)
#define traceEVENT_GROUP_CREATE(group) \
    ((group)->uxEventGroupNumber = ctf_next_number_(), CTF_GROUP_(create, group, 0))
#define traceEVENT_GROUP_SET_BITS(handle, bits) CTF_GROUP_(set, handle, bits)
#define traceEVENT_GROUP_CLEAR_BITS(handle, bits) CTF_GROUP_(clear, handle, bits)
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(handle, bits) CTF_GROUP_(wait, handle, bits)
#define traceEVENT_GROUP_WAIT_BITS_END(handle, bits, timed_out) \
    CTF_GROUP_(result, handle, timed_out)
#define traceEVENT_GROUP_SYNC_BLOCK(handle, set, bits) CTF_GROUP_(wait, handle, bits)
#define traceEVENT_GROUP_SYNC_END(handle, set, bits, timed_out) \
    CTF_GROUP_(result, handle, timed_out)
#endif

#if CTF_TIMERS
#define traceTIMER_CREATE(timer) ((timer)->uxTimerNumber = ctf_next_number_())
#define traceTIMER_COMMAND_RECEIVED(timer, command, value) \
    ctf_record_timer_command_((uint32_t)(timer)->uxTimerNumber, (uint32_t)(command))
#define traceTIMER_EXPIRED(timer) \
    ctf_record_timer_expiry_((uint32_t)(timer)->uxTimerNumber, (timer)->pcTimerName, \
                             (uintptr_t)(timer)->pxCallbackFunction)
#endif

#if CTF_HEAP
#define traceMALLOC(block, bytes) ctf_record_malloc_(block, bytes, __builtin_return_address(0))
#define traceFREE(block, bytes) ctf_record_free_(block)
#endif

#endif
