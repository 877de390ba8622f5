/* A sampling loop with no kernel, and its trace on UART 0. It fails an assertion at its end. */
#include "ctf_recorder.h"

enum { SAMPLES = 1000 };

static volatile uint32_t conversions;

void TIMER1_Handler(void) {
    ctf_isr_enter();
    TIMER1->interrupt = 1;
    conversions++;
    ctf_isr_exit();
}

static void drain_all(void) {
    while (ctf_drain(uart_send)) {
    }
}

CTF_FAULT_HANDLER(HardFault_Handler) { drain_all(); }

static void filter(uint32_t sample) {
    CTF_SPAN_BEGIN("filter");
    board_work(100 + sample % 50);
    CTF_SPAN_END("filter");
    CTF_VALUE("offset", (int)(sample % 21) - 10);
}

int main(void) {
#if CTF_MODE == CTF_KEPT_RING
    /* The run before the reset is still in memory. */
    if (ctf_is_stopped()) {
        drain_all();
        board_report("end", 0);
        return 0;
    }
#endif
    CTF_LOG("sampling %d times, every %u us", SAMPLES, 500u);
    board_start_timer1(500);
    for (uint32_t sample = 0; sample < SAMPLES; sample++) {
        while (conversions == sample) {
            ctf_drain(uart_send);
        }
        filter(sample);
    }
    board_stop_interrupts();
#if CTF_MODE == CTF_KEPT_RING
    board_reset();
#endif
    ctf_fault();
    drain_all();
    board_report("conversions", conversions);
    board_report("end", 0);
    return 0;
}
