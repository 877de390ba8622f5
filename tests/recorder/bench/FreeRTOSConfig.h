#include "board.h"

#define configCPU_CLOCK_HZ BOARD_HZ
#define configTICK_RATE_HZ 1000
#define configUSE_16_BIT_TICKS 0
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 8
#define configMINIMAL_STACK_SIZE 64
#define configTOTAL_HEAP_SIZE 16384
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define configQUEUE_REGISTRY_SIZE 8

extern volatile uint32_t replay_time;
#define CTF_CLOCK() replay_time
#define CTF_CLOCK_HZ BOARD_HZ
/* BASEPRI stands in for IPSR, which takes one instruction to read too. */
#define CTF_INTERRUPT() \
    ({ \
        uint32_t number; \
        __asm__ volatile("mrs %0, basepri" : "=r"(number)); \
        number; \
    })
#include "ctf_freertos.h"
