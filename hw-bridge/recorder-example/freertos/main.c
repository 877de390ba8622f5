/* Runs the logger for three seconds, with its trace on UART 0. Then it reports on UART 1 what
 * it and the kernel have measured, and waits. */
#include "FreeRTOS.h"
#include "logger.h"
#include "task.h"

#ifndef SECONDS
#define SECONDS 3
#endif

/* QEMU's UART has no baud rate, so this keeps to one. */
#ifndef BAUD
#define BAUD 2000000
#endif

static size_t send_at_baud_rate(const void *bytes, size_t count) {
    enum { CYCLES_PER_BYTE = BOARD_HZ / (BAUD / 10), FIFO_BYTES = 256 };
    static uint32_t last;
    const uint32_t now = CTF_CLOCK();
    if (now - last > FIFO_BYTES * CYCLES_PER_BYTE) {
        last = now - FIFO_BYTES * CYCLES_PER_BYTE;
    }
    const size_t room = (now - last) / CYCLES_PER_BYTE;
    const size_t sent = uart_send(bytes, count < room ? count : room);
    last += (uint32_t)sent * CYCLES_PER_BYTE;
    return sent;
}

static void drain_all(void) {
    ctf_flush();
    while (ctf_drain(uart_send)) {
    }
}

static void wait_for_ever(void) {
    board_report("end", 0);
    for (;;) {
        __asm__ volatile("wfi");
    }
}

/* A ring stays where it is, for a debugger to read. */
CTF_FAULT_HANDLER(HardFault_Handler) {
    if (CTF_MODE == CTF_STREAM) {
        drain_all();
    }
    wait_for_ever();
}

static void report(void) {
    static TaskStatus_t tasks[16];
    const UBaseType_t count = uxTaskGetSystemState(tasks, sizeof tasks / sizeof *tasks, NULL);
    for (UBaseType_t at = 0; at < count; at++) {
        board_report(tasks[at].pcTaskName, tasks[at].ulRunTimeCounter);
    }
    board_report("ticks", xTaskGetTickCount());
    logger_report();
}

void vApplicationIdleHook(void);

void vApplicationIdleHook(void) {
    ctf_drain(send_at_baud_rate);
    if (xTaskGetTickCount() >= SECONDS * configTICK_RATE_HZ) {
        board_stop_interrupts();
        vTaskSuspendAll();
        report();
        drain_all();
        board_report("dropped", ctf_dropped());
        wait_for_ever();
    }
}

int main(void) {
    logger_start();
    vTaskStartScheduler();
    return 0;
}
