#include "board.h"

#define configCPU_CLOCK_HZ BOARD_HZ
#define configTICK_RATE_HZ 1000
#define configUSE_16_BIT_TICKS 0
#define configUSE_PREEMPTION 1
#define configMAX_PRIORITIES 5
#define configMINIMAL_STACK_SIZE 256
#define configTOTAL_HEAP_SIZE 16384
#define configKERNEL_INTERRUPT_PRIORITY 0xff
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configUSE_IDLE_HOOK 1
#define configUSE_TICK_HOOK 0
#define configUSE_MUTEXES 1
#define configQUEUE_REGISTRY_SIZE 4
#define configASSERT(condition) ((condition) ? (void)0 : board_fail(__LINE__))
#define INCLUDE_vTaskDelay 1
