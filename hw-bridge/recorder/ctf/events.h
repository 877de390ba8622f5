/* The recorder's own event classes, and the calls that record them.
 *
 * Most have up to two numbers, and come in three forms of one name. With the id below, each
 * number takes a byte. With 100 more, each takes four. With 200 more, the event also has the
 * number of an interrupt whose handler did not call ctf_isr_enter.
 */
#ifndef CTF_EVENTS_H
#define CTF_EVENTS_H

#include <stddef.h>
#include <stdint.h>

/* Each line has a name, an id, and the count and the names of its numbers. A class that
 * interrupts can record is given to ANYWHERE, and has an id under 52. */
#define CTF_TASK_CLASSES_(ANYWHERE, PLAIN) \
    ANYWHERE(task_ready, 10, 1, task, none) \
    ANYWHERE(task_resume, 11, 1, task, none) \
    PLAIN(task_ready_deferred, 92, 1, task, none) \
    PLAIN(task_switch, 52, 2, task, priority) \
    PLAIN(task_running, 53, 1, task, none) \
    PLAIN(task_create, 54, 2, task, priority) \
    PLAIN(task_delete, 55, 1, task, none) \
    PLAIN(task_delay, 56, 1, ticks, none) \
    PLAIN(task_suspend, 57, 1, task, none) \
    PLAIN(task_priority, 58, 2, task, priority) \
    PLAIN(priority_inherit, 59, 2, task, priority) \
    PLAIN(priority_disinherit, 60, 2, task, priority)

#define CTF_SCHEDULER_CLASSES_(ANYWHERE, PLAIN) \
    ANYWHERE(tick_deferred, 12, 0, none, none) \
    PLAIN(scheduler_suspend, 61, 0, none, none) \
    PLAIN(scheduler_resume, 62, 0, none, none)

#define CTF_NOTIFICATION_CLASSES_(ANYWHERE, PLAIN) \
    ANYWHERE(notify, 13, 2, task, index) \
    PLAIN(notify_wait, 63, 1, index, none) \
    PLAIN(notify_take, 64, 2, index, notified)

/* The class for a mutex is one after that for a queue, and the one for a semaphore is the next.
 * All three have as many numbers. */
#define CTF_QUEUE_CLASSES_(ANYWHERE, PLAIN) \
    ANYWHERE(queue_send, 14, 2, queue, depth) \
    ANYWHERE(queue_receive, 17, 2, queue, depth) \
    ANYWHERE(queue_full, 20, 1, queue, none) \
    ANYWHERE(queue_empty, 23, 1, queue, none) \
    PLAIN(queue_peek, 26, 1, queue, none) \
    PLAIN(queue_create, 65, 2, queue, length) \
    PLAIN(queue_delete, 68, 1, queue, none) \
    PLAIN(queue_wait, 71, 1, queue, none) \
    PLAIN(queue_wait_room, 74, 1, queue, none)

#define CTF_LOCK_CLASSES_(ANYWHERE, PLAIN) \
    ANYWHERE(mutex_give, 15, 2, mutex, count) \
    ANYWHERE(semaphore_give, 16, 2, semaphore, count) \
    ANYWHERE(mutex_take, 18, 2, mutex, count) \
    ANYWHERE(semaphore_take, 19, 2, semaphore, count) \
    ANYWHERE(mutex_give_failed, 21, 1, mutex, none) \
    ANYWHERE(semaphore_give_failed, 22, 1, semaphore, none) \
    ANYWHERE(mutex_take_failed, 24, 1, mutex, none) \
    ANYWHERE(semaphore_take_failed, 25, 1, semaphore, none) \
    PLAIN(mutex_peek, 27, 1, mutex, none) \
    PLAIN(semaphore_peek, 28, 1, semaphore, none) \
    PLAIN(mutex_create, 66, 2, mutex, most) \
    PLAIN(semaphore_create, 67, 2, semaphore, most) \
    PLAIN(mutex_delete, 69, 1, mutex, none) \
    PLAIN(semaphore_delete, 70, 1, semaphore, none) \
    PLAIN(mutex_wait, 72, 1, mutex, none) \
    PLAIN(semaphore_wait, 73, 1, semaphore, none) \
    PLAIN(mutex_wait_room, 75, 1, mutex, none) \
    PLAIN(semaphore_wait_room, 76, 1, semaphore, none)

#define CTF_STREAM_BUFFER_CLASSES_(ANYWHERE, PLAIN) \
    ANYWHERE(buffer_send, 29, 2, buffer, depth) \
    ANYWHERE(buffer_receive, 30, 2, buffer, depth) \
    ANYWHERE(buffer_full, 31, 1, buffer, none) \
    ANYWHERE(buffer_empty, 32, 1, buffer, none) \
    PLAIN(buffer_create, 77, 2, buffer, length) \
    PLAIN(buffer_wait, 78, 1, buffer, none) \
    PLAIN(buffer_wait_room, 79, 1, buffer, none)

#define CTF_EVENT_GROUP_CLASSES_(ANYWHERE, PLAIN) \
    PLAIN(event_group_create, 80, 1, group, none) \
    PLAIN(event_group_set, 81, 2, group, bits) \
    PLAIN(event_group_clear, 82, 2, group, bits) \
    PLAIN(event_group_wait, 83, 2, group, bits) \
    PLAIN(event_group_result, 84, 2, group, timed_out)

/* The code of a class is its id, and above that its bits with the shortest header. */
#define CTF_CODE_(name, id, count, first, second) ctf_##name##_ = (id) | (3 + (count)) << 11,
#define CTF_COUNT_OF_(code) (((code) >> 11) - 3)

/* clang-format off */
enum {
    CTF_TASK_CLASSES_(CTF_CODE_, CTF_CODE_)
    CTF_SCHEDULER_CLASSES_(CTF_CODE_, CTF_CODE_)
    CTF_NOTIFICATION_CLASSES_(CTF_CODE_, CTF_CODE_)
    CTF_QUEUE_CLASSES_(CTF_CODE_, CTF_CODE_)
    CTF_STREAM_BUFFER_CLASSES_(CTF_CODE_, CTF_CODE_)
    CTF_EVENT_GROUP_CLASSES_(CTF_CODE_, CTF_CODE_)
    CTF_CODE_(isr_enter, 85, 1, irq, none)
    CTF_CODE_(isr_exit, 86, 0, none, none)
    CTF_WIDE_ = 100,
    CTF_IN_INTERRUPT_ = 200
};
/* clang-format on */

/* The ids of the classes that have other fields. */
#define CTF_BOOT_ID_ 0
#define CTF_PRINT_ID_ 1
#define CTF_FAULT_ID_ 2
#define CTF_EXCEPTION_ID_ 3
#define CTF_MALLOC_ID_ 4
#define CTF_FREE_ID_ 5
#define CTF_TIMER_COMMAND_ID_ 6
#define CTF_TIMER_EXPIRE_ID_ 7
/* A name's id is for a number of one byte. With 100 more, it is for one of four. */
#define CTF_TASK_NAME_ID_ 87
#define CTF_IDLE_NAME_ID_ 88
#define CTF_QUEUE_NAME_ID_ 89
#define CTF_MUTEX_NAME_ID_ 90
#define CTF_SEMAPHORE_NAME_ID_ 91

#ifdef __cplusplus
extern "C" {
#endif
void ctf_record_(uint32_t code, uint32_t first, uint32_t second);
#ifdef __cplusplus
}
#endif

#endif
