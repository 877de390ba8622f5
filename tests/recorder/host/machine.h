/* The machine of ctf_config.h, with the recorder in the same file so that a test can reset it.
 * The link is standard output. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctf_recorder.c"

uint64_t now;
__thread uint32_t own_core, own_interrupt;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static __thread bool has_lock;
/* The cycles that pass at each reading. */
static uint64_t clock_step;

uint32_t take_lock(void) {
    assert(!has_lock);
    pthread_mutex_lock(&mutex);
    has_lock = true;
    return 7;
}

void give_lock(uint32_t key) {
    assert(has_lock && key == 7);
    has_lock = false;
    pthread_mutex_unlock(&mutex);
}

uint64_t read_clock(void) {
    assert(has_lock);
    now += clock_step;
    return now & CLOCK_MASK;
}

static size_t send_all(const void *bytes, size_t count) {
    assert(!has_lock);
    return fwrite(bytes, 1, count, stdout);
}

#if CTF_MODE == CTF_RTT
/* As a server does, by the words of the control block. */
static bool take_from(ctf_send_function *send) {
    ctf_poll();
    struct rtt_control_block *block = &_SEGGER_RTT;
    assert(strcmp(block->id, "SEGGER RTT") == 0 && block->up_channels == 1);
    assert(block->written < block->size && block->read < block->size);
    const uint32_t end = block->written >= block->read ? block->written : block->size;
    const size_t sent = send((const char *)block->buffer + block->read, end - block->read);
    block->read = (uint32_t)((block->read + sent) % block->size);
    ctf_poll();
    return block->read != block->written;
}
#else
static bool take_from(ctf_send_function *send) { return ctf_drain(send); }
#endif

static void drain_all(void) {
    ctf_flush();
    while (take_from(send_all)) {
    }
}
