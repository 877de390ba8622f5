#include "board.h"

#define configCPU_CLOCK_HZ BOARD_HZ
#define configTICK_RATE_HZ 1000
#define configUSE_16_BIT_TICKS 0
#define configUSE_PREEMPTION 1
#define configUSE_TICKLESS_IDLE 1
#define configIDLE_TASK_NAME "rest"
#define configMAX_PRIORITIES 6
#define configMINIMAL_STACK_SIZE 256
#define configTOTAL_HEAP_SIZE 32768
#define configKERNEL_INTERRUPT_PRIORITY 0xff
#define configMAX_SYSCALL_INTERRUPT_PRIORITY 0x40
#define configENABLE_FPU 0
#define configENABLE_MPU 0
#define configENABLE_TRUSTZONE 0
#define configUSE_IDLE_HOOK 0
#define configUSE_TICK_HOOK 0
#define configUSE_TRACE_FACILITY 0
#define configUSE_MUTEXES 1
#define configUSE_RECURSIVE_MUTEXES 1
#define configUSE_COUNTING_SEMAPHORES 1
#define configUSE_TIMERS 1
#define configTIMER_TASK_PRIORITY 5
#define configTIMER_QUEUE_LENGTH 2
#define configTIMER_TASK_STACK_DEPTH configMINIMAL_STACK_SIZE
#define configQUEUE_REGISTRY_SIZE 2
#define configASSERT(condition) ((condition) ? (void)0 : board_fail(__LINE__))
#define INCLUDE_vTaskDelay 1
#define INCLUDE_vTaskDelete 1
#define INCLUDE_vTaskSuspend 1
#define INCLUDE_vTaskPrioritySet 1
#define INCLUDE_xTaskGetCurrentTaskHandle 1

#define CTF_CLOCK() (~TIMER0->value & 0xffffff)
#define CTF_CLOCK_HZ BOARD_HZ
#define CTF_CLOCK_BITS 24
#include "ctf_freertos.h"
