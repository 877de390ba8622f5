/* Runs the case that is named. It is compiled as C and as C++. */
#include <inttypes.h>

#include "machine.h"

/* Standard error gets what the C library makes of the same line. */
#define BOTH(...) \
    do { \
        CTF_LOG(__VA_ARGS__); \
        fprintf(stderr, __VA_ARGS__); \
        fputc(0, stderr); \
    } while (0)

static void logs(void) {
    const struct {
        unsigned few : 3;
    } bits = {5};
    enum { RED = 2 } colour = RED;
    char name[] = "spi";
    BOTH("no arguments, 100%% \"plain\" \\ \t\033[1m é { } ${uuid} /* ; @");
    BOTH("%d %u %x %#o %c", -7, 4000000000u, 0xbeefu, 8u, 'z');
    BOTH("%" PRId64 " and %" PRIu64, INT64_MIN, UINT64_MAX);
    BOTH("%hhd %hu %zu %ld", (signed char)-3, (unsigned short)65535, sizeof name, -1L);
    BOTH("%5d|%-5d|%05d|%+d|%*d|%.3d", 42, 42, 42, 42, 6, 42, 42);
    BOTH("%f %.2f %10.3e %g", 1.5f, 2.345, 12345.678, 1e-7);
    BOTH("%s, %-6s|%.2s %d", "text", name, name, 1);
    BOTH("%u %d %d %p", bits.few, colour, true, (void *)0x2000);
    BOTH("%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8);
    BOTH("........................................................................................."
         "...............................%d....a",
         1);
    BOTH("........................................................................................."
         "...............................%d....b",
         1);
}

static void long_texts(void) {
    char text[300];
    memset(text, 'x', sizeof text);
    text[sizeof text - 1] = 0;
    CTF_LOG("%s %s %llu", text, text, 5ull);
    ctf_print(text);
    ctf_print(NULL);
}

static void values(void) {
    int calls = 0;
    CTF_VALUE("level", -1);
    CTF_VALUE("level", UINT32_MAX);
    CTF_VALUE("level", 0.25f);
    CTF_VALUE("fault", ++calls);
    assert(calls == 1);
}

static void idle_flush(void) {
    CTF_SPAN_BEGIN("work");
    now += CTF_CLOCK_HZ / 1000 * (CTF_FLUSH_MS - 1);
    ctf_drain(send_all);
    assert(ftell(stdout) == 0);
    now += CTF_CLOCK_HZ / 1000;
    ctf_drain(send_all);
    exit(0);
}

static void loss_at_the_end(void) {
    for (int count = 0; count < 5000; count++) {
        CTF_VALUE("count", count);
    }
}

static void stop_and_start(void) {
    CTF_VALUE("count", 1);
    ctf_stop();
    CTF_VALUE("count", 2);
    ctf_start();
    CTF_VALUE("count", 3);
}

static void handler(uint32_t number, bool is_entered, void (*inner)(void)) {
    const uint32_t outer = own_interrupt;
    own_interrupt = number;
    if (is_entered) {
        ctf_isr_enter();
    }
    inner();
    ctf_isr_exit();
    own_interrupt = outer;
}

static void nothing(void) {}

static void two_handlers(void) {
    handler(256, false, nothing);
    handler(20, true, nothing);
}

static void nesting(void) { handler(30, true, two_handlers); }

static uint32_t finished;

static void *count_on_core(void *core) {
    own_core = (uint32_t)(uintptr_t)core;
    for (int count = 0; count < 20000; count++) {
        CTF_VALUE("count", count);
    }
    __atomic_add_fetch(&finished, 1, __ATOMIC_RELEASE);
    return NULL;
}

static void cores(void) {
    pthread_t threads[CTF_CORES];
    clock_step = 1;
    for (uintptr_t core = 0; core < CTF_CORES; core++) {
        pthread_create(&threads[core], NULL, count_on_core, (void *)core);
    }
    while (__atomic_load_n(&finished, __ATOMIC_ACQUIRE) < CTF_CORES) {
        ctf_drain(send_all);
    }
    for (int core = 0; core < CTF_CORES; core++) {
        pthread_join(threads[core], NULL);
    }
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"logs", logs},
        {"long_texts", long_texts},
        {"values", values},
        {"idle_flush", idle_flush},
        {"loss_at_the_end", loss_at_the_end},
        {"stop_and_start", stop_and_start},
        {"nesting", nesting},
        {"cores", cores},
    };
    for (size_t at = 0; at < sizeof cases / sizeof *cases; at++) {
        if (count == 2 && strcmp(words[1], cases[at].name) == 0) {
            cases[at].run();
            drain_all();
            return 0;
        }
    }
    return 2;
}
