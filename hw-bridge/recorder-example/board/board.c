#include "board.h"

#include <string.h>

struct uart {
    uint32_t data, state, control, interrupts, divider;
};

#define UART0 ((volatile struct uart *)UART_BASE)
#define UART1 ((volatile struct uart *)(UART_BASE + 0x1000))
#define SYSTICK_CONTROL (*(volatile uint32_t *)0xe000e010)
#define NVIC_ENABLE (*(volatile uint32_t *)0xe000e100)
#define NVIC_PRIORITIES ((volatile uint8_t *)0xe000e400)
#define RESET_CONTROL (*(volatile uint32_t *)0xe000ed0c)

enum { TX_FULL = 1, TX_ON = 1, RUNS = 1, INTERRUPTS = 8, BELOW_KERNELS_LIMIT = 0xc0 };

size_t uart_send(const void *bytes, size_t count) {
    size_t sent = 0;
    while (sent < count && !(UART0->state & TX_FULL)) {
        UART0->data = ((const uint8_t *)bytes)[sent++];
    }
    return sent;
}

static void report_letter(char letter) {
    while (UART1->state & TX_FULL) {
    }
    UART1->data = (uint8_t)letter;
}

static void report_number(uint32_t number) {
    if (number >= 10) {
        report_number(number / 10);
    }
    report_letter((char)('0' + number % 10));
}

void board_report(const char *name, uint32_t number) {
    while (*name != 0) {
        report_letter(*name++);
    }
    report_letter('\t');
    report_number(number);
    report_letter('\n');
}

void board_start_timer1(uint32_t microseconds) {
    TIMER1->reload = microseconds * (BOARD_HZ / 1000000) - 1;
    TIMER1->control = RUNS | INTERRUPTS;
    NVIC_PRIORITIES[TIMER1_IRQ] = BELOW_KERNELS_LIMIT;
    NVIC_ENABLE = 1 << TIMER1_IRQ;
}

void board_stop_interrupts(void) { TIMER1->control = SYSTICK_CONTROL = 0; }

/* A round is two instructions, of 32 ns each. */
void board_work(uint32_t microseconds) {
    uint32_t rounds = microseconds * 125 / 8 + 1;
    __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(rounds) : : "cc");
}

void board_reset(void) {
    RESET_CONTROL = 0x05fa0004;
    for (;;) {
    }
}

void board_fail(uint32_t line) {
    board_report("failed", line);
    board_reset();
}

extern char data_start[], data_size[], data_image[], bss_start[], bss_size[], stack_top[];
int main(void);
void Reset_Handler(void);

void Reset_Handler(void) {
    memcpy(data_start, data_image, (size_t)data_size);
    memset(bss_start, 0, (size_t)bss_size);
    UART0->divider = UART1->divider = BOARD_HZ / 921600;
    UART0->control = UART1->control = TX_ON;
    TIMER0->reload = TIMER0->value = UINT32_MAX;
    TIMER0->control = RUNS;
    main();
    for (;;) {
        __asm__ volatile("wfi");
    }
}

static void unexpected(void) {
    for (;;) {
    }
}

#define UNLESS_DEFINED __attribute__((weak, alias("unexpected")))
UNLESS_DEFINED void HardFault_Handler(void);
UNLESS_DEFINED void TIMER1_Handler(void);
UNLESS_DEFINED void vPortSVCHandler(void);
UNLESS_DEFINED void xPortPendSVHandler(void);
UNLESS_DEFINED void xPortSysTickHandler(void);

__attribute__((section(".vectors"), used)) static const struct {
    const char *stack;
    void (*handlers[16 + TIMER1_IRQ])(void);
} vectors = {
    stack_top,
    {
        [0] = Reset_Handler,
        [2] = HardFault_Handler,
        [10] = vPortSVCHandler,
        [13] = xPortPendSVHandler,
        [14] = xPortSysTickHandler,
        [15 + TIMER1_IRQ] = TIMER1_Handler,
    },
};
