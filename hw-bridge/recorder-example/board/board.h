/* QEMU's mps2-an385: a Cortex-M3 at 25 MHz. Nothing here knows of the recorder. */
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

/* Other boards of the family differ only in these. */
#ifndef BOARD_HZ
#define BOARD_HZ 25000000
#define TIMER_BASE 0x40000000
#define UART_BASE 0x40004000
#define TIMER1_IRQ 9
#endif

struct board_timer {
    uint32_t control, value, reload, interrupt;
};

/* Both count down. The first runs freely from the start, through all 32 bits. */
#define TIMER0 ((volatile struct board_timer *)TIMER_BASE)
#define TIMER1 ((volatile struct board_timer *)(TIMER_BASE + 0x1000))

/* Gives UART 0 as many bytes as it takes without waiting, and returns that number. */
size_t uart_send(const void *bytes, size_t count);

/* Writes a line of a name and a number to UART 1. */
void board_report(const char *name, uint32_t number);

/* Raises TIMER1_Handler with this period. */
void board_start_timer1(uint32_t microseconds);

/* Stops that, and SysTick. */
void board_stop_interrupts(void);

/* Keeps the processor busy for that long, if QEMU has `-icount shift=5`. */
void board_work(uint32_t microseconds);

void board_reset(void);

/* Reports the line of a failed assertion, and resets. */
void board_fail(uint32_t line);

void HardFault_Handler(void);
void TIMER1_Handler(void);

#endif
