/* A sampling loop for QEMU's mps2-an385, traced with barectf over UART 0.
 *
 * Each round starts a conversion, which a timer stands in for, and works until its interrupt. In
 * round LATE_ROUND, if that is defined, the work masks interrupts for too long. */
#include <stdbool.h>
#include <stdint.h>

#include "barectf.h"
#include "string.h"

#ifndef LATE_ROUND
#define LATE_ROUND UINT32_MAX
#endif
/* In memory, so that the code and its timing are the same with and without a late round. */
static volatile uint32_t late_round = LATE_ROUND;

struct uart {
    uint32_t data, state, control, interrupts, divider;
};
struct timer {
    uint32_t control, value, reload, interrupts;
};

#define UART ((volatile struct uart *)0x40004000)
#define CONVERTER ((volatile struct timer *)0x40000000)
#define CLOCK ((volatile struct timer *)0x40001000)
#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)

enum { TX_FULL = 1, TX_AND_RX = 3, RUNS = 1, INTERRUPTS = 8, CONVERTER_IRQ = 8 };
enum { MICROSECOND = 25, CONVERSION = 200 * MICROSECOND, PACKET_BYTES = 512, QUEUED_PACKETS = 4 };
/* The clock wraps a twentieth of a second after the start. */
static const uint32_t FIRST_COUNT = -50000 * MICROSECOND;

static struct barectf_default_ctx tracer;
static uint8_t packet[PACKET_BYTES], queue[QUEUED_PACKETS * PACKET_BYTES];
static uint32_t queued_bytes;
/* What the next events are stamped with. */
static uint64_t stamp;
static uint32_t round_number, due;
static volatile bool is_converting;

static uint32_t now(void) { return ~CLOCK->value; }
static void stamp_with(uint32_t count) { stamp += count - (uint32_t)stamp; }
static void mask(void) { __asm__ volatile("cpsid i" ::: "memory"); }
static void unmask(void) { __asm__ volatile("cpsie i\n isb" ::: "memory"); }

static uint32_t get_stamp(void *unused) { return stamp; }
static int is_queue_full(void *unused) { return queued_bytes == sizeof queue; }
static void open_packet(void *unused) { barectf_default_open_packet(&tracer); }

static void close_packet(void *unused) {
    barectf_default_close_packet(&tracer);
    memcpy(queue + queued_bytes, packet, sizeof packet);
    queued_bytes += sizeof packet;
}

static void send_queue(void) {
    for (uint32_t sent = 0; sent < queued_bytes; sent++) {
        while (UART->state & TX_FULL) {}
        UART->data = queue[sent];
    }
    queued_bytes = 0;
}

void conversion_done(void) {
#ifdef SLOW_ENTRY
    for (uint32_t start = now(); now() - start < MICROSECOND;) {}
#endif
    uint32_t entered = now();
    CONVERTER->control = 0;
    CONVERTER->interrupts = 1;
    stamp_with(due);
    barectf_trace_irq_raised(&tracer, round_number, stamp);
    stamp_with(entered);
    barectf_trace_irq_served(&tracer, (uint32_t)conversion_done);
    is_converting = false;
}

static void spin(uint32_t cycles) {
    for (uint32_t start = now(); now() - start < cycles;) {}
}

void filter_samples(void) { spin((5 + round_number % 7) * MICROSECOND); }

void erase_flash_page(void) {
    mask();
    spin(CONVERSION + 300 * MICROSECOND);
    unmask();
}

/* Only the interrupt traces while a conversion runs, so the tracer needs no lock. */
static void convert_during(void (*work)(void)) {
    stamp_with(now());
    barectf_trace_call_enter(&tracer, (uint32_t)work);
    is_converting = true;
    due = now() + CONVERSION;
    CONVERTER->reload = CONVERSION;
    CONVERTER->control = RUNS | INTERRUPTS;
    work();
    while (is_converting) {}
    stamp_with(now());
    barectf_trace_call_exit(&tracer);
}

/* QEMU's memory starts as zeros, so there is no .bss to clear. */
void reset(void) {
    UART->divider = 217;
    UART->control = TX_AND_RX;
    while (UART->data != 'g') {}

    CLOCK->reload = UINT32_MAX;
    CLOCK->value = ~FIRST_COUNT;
    CLOCK->control = RUNS;
    NVIC_ENABLE = 1 << CONVERTER_IRQ;
    const struct barectf_platform_callbacks callbacks = {
        .timer_clock_get_value = get_stamp,
        .is_backend_full = is_queue_full,
        .open_packet = open_packet,
        .close_packet = close_packet,
    };
    barectf_init(&tracer, packet, sizeof packet, callbacks, 0);
    stamp_with(now());
    open_packet(0);
    for (;; round_number++) {
        convert_during(round_number == late_round ? erase_flash_page : filter_samples);
        send_queue();
    }
}

__attribute__((section(".vectors"), used)) static void *const vectors[] = {
    (void *)0x20010000,
    reset,
    [16 + CONVERTER_IRQ] = conversion_done,
};
