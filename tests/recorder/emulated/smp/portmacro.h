/* FreeRTOS on both Cortex-M33 of QEMU's mps2-an521, for which the kernel has no port. */
#ifndef PORTMACRO_H
#define PORTMACRO_H

#include <stdint.h>

typedef uint32_t StackType_t, TickType_t;
typedef long BaseType_t;
typedef unsigned long UBaseType_t;

#define portMAX_DELAY UINT32_MAX
#define portTICK_TYPE_IS_ATOMIC 1
#define portSTACK_GROWTH (-1)
#define portBYTE_ALIGNMENT 8
#define portCRITICAL_NESTING_IN_TCB 1
#define portTASK_FUNCTION_PROTO(name, parameter) void name(void *parameter)
#define portTASK_FUNCTION(name, parameter) void name(void *parameter)

enum { PORT_TASK_LOCK, PORT_ISR_LOCK };
void port_take(int lock, BaseType_t core);
void port_give(int lock);
void port_yield(BaseType_t core);

#define portGET_CORE_ID() (*(volatile BaseType_t *)0x5001f000)
#define portYIELD_CORE(core) port_yield(core)
#define portYIELD() port_yield(portGET_CORE_ID())
#define portYIELD_FROM_ISR(has_woken) ((has_woken) ? portYIELD() : (void)0)
#define portSET_INTERRUPT_MASK() ctf_mask_interrupts()
#define portCLEAR_INTERRUPT_MASK(mask) ctf_restore_interrupts((uint32_t)(mask))
#define portDISABLE_INTERRUPTS() ((void)ctf_mask_interrupts())
#define portENABLE_INTERRUPTS() __asm__ volatile("cpsie i\nisb" ::: "memory")
#define portSET_INTERRUPT_MASK_FROM_ISR() portSET_INTERRUPT_MASK()
#define portCLEAR_INTERRUPT_MASK_FROM_ISR(mask) portCLEAR_INTERRUPT_MASK(mask)
#define portENTER_CRITICAL() vTaskEnterCritical()
#define portEXIT_CRITICAL() vTaskExitCritical()
#define portENTER_CRITICAL_FROM_ISR() vTaskEnterCriticalFromISR()
#define portEXIT_CRITICAL_FROM_ISR(mask) vTaskExitCriticalFromISR(mask)
#define portGET_TASK_LOCK(core) port_take(PORT_TASK_LOCK, core)
#define portRELEASE_TASK_LOCK(core) port_give(PORT_TASK_LOCK)
#define portGET_ISR_LOCK(core) port_take(PORT_ISR_LOCK, core)
#define portRELEASE_ISR_LOCK(core) port_give(PORT_ISR_LOCK)

#endif
