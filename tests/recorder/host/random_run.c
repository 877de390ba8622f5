/* Records random events, with silences and a link that stalls, and ends in a fault.
 *
 *     random_run SEED STEPS stream|dump|reset
 *
 * Standard output gets the link's bytes, or a dump of memory. Standard error gets what was asked
 * for: a line of the time, the name and the number of each event, and whether it was dropped. */
#include "machine.h"

static uint64_t seed;
static uint32_t dropped;

static uint64_t below(uint64_t bound) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 20) % bound;
}

static void expect(const char *name, uint64_t number) {
    fprintf(stderr, "%llu\t%s\t%llu\t%u\n", (unsigned long long)now, name,
            (unsigned long long)number, ctf_dropped() - dropped);
    dropped = ctf_dropped();
}

static size_t send_some(const void *bytes, size_t count) {
    const size_t most = (size_t)below(200);
    return send_all(bytes, count < most ? count : most);
}

/* The clock is looked at as seldom as the manual allows. */
static void wait_a_while(void) {
    const uint64_t choice = below(1000);
    const uint64_t half_wrap = CTF_CLOCK_BITS == 64 ? UINT64_MAX : (uint64_t)CLOCK_MASK / 2;
    static uint64_t since_poll;
    uint64_t cycles =
        choice < 900   ? below(3000)
        : choice < 950 ? 65530 + below(12)
        : choice < 999
            ? below(1 << 20)
            : ((uint64_t)1 << (CTF_CLOCK_BITS < 24 ? 22 : 32)) * (1 + below(3)) - 2 + below(4);
    while (cycles >= half_wrap - since_poll) {
        now += half_wrap - since_poll;
        cycles -= half_wrap - since_poll;
        since_poll = 0;
        ctf_poll();
    }
    now += cycles;
    since_poll += cycles;
}

static void record_something(void) {
    char text[LONGEST_PAYLOAD];
    const uint64_t number = below((uint64_t)1 << 40);
    own_core = (uint32_t)below(CTF_CORES);
    switch (below(10)) {
    case 0:
        CTF_VALUE("large", number);
        expect("large", number);
        break;
    case 1:
        CTF_SPAN_BEGIN("work");
        expect("work_begin", 0);
        break;
    case 2:
        memset(text, 'x', sizeof text);
        text[number % sizeof text] = 0;
        ctf_print(text);
        expect("print", number % sizeof text);
        break;
    default:
        own_interrupt = number % 8 == 0 ? 300 : (uint32_t)(1 + number % 255);
        ctf_isr_enter();
        expect("isr_enter", own_interrupt);
        wait_a_while();
        ctf_isr_exit();
        expect("isr_exit", 0);
        ctf_isr_exit();
        own_interrupt = 0;
    }
}

/* Other things lie around it, among them the copy of a packet that a driver has made. */
static void dump_memory(void) {
    static const char other[1001] = "CTFRECR";
    send_all(other, sizeof other);
    send_all(ctf_recorder.bytes, CTF_PACKET_BYTES);
    send_all(&ctf_recorder, sizeof ctf_recorder);
    send_all(other, sizeof other);
}

static size_t send_nowhere(const void *bytes, size_t count) {
    (void)bytes;
    return count;
}

int main(int count, char **words) {
    assert(count == 4);
    seed = strtoull(words[1], NULL, 10);
    const bool is_streamed = strcmp(words[3], "stream") == 0;
#ifdef CTF_SECTION
    for (size_t at = 0; at < sizeof ctf_recorder; at++) {
        ((uint8_t *)&ctf_recorder)[at] = (uint8_t)below(256);
    }
#endif
    now = below(60000);
    assert(!ctf_is_stopped());
    expect("recorder_boot", 0);
    for (long step = 0, steps = atol(words[2]); step < steps; step++) {
        wait_a_while();
        record_something();
        if (!is_streamed) {
            take_from(send_nowhere);
        } else if (step % 3000 < 1500) {
            take_from(send_some);
        }
    }
    if (strcmp(words[3], "reset") == 0) {
        memset(&state, 0, sizeof state);
        quick.bits = 0;
        CTF_SPAN_END("work");
        assert(ctf_is_stopped() && ctf_dropped() == 1);
    } else if (is_streamed) {
        ctf_fault();
        expect("fault", 0);
        CTF_SPAN_END("work");
    }
    if (strcmp(words[3], "dump") == 0) {
        dump_memory();
    } else {
        drain_all();
    }
    return 0;
}
