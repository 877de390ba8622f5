#include <string.h>

#include "FreeRTOS.h"
#include "task.h"

#define WORD(address) (*(volatile uint32_t *)(address))
#define ICSR WORD(0xe000ed04)
#define VTOR WORD(0xe000ed08)
#define SHPR3 WORD(0xe000ed20)
#define SECOND_VECTORS WORD(0x50021114)
#define CORES_WAITING WORD(0x50021118)
/* The message unit raises interrupt 6 of a core. */
#define RING_CORE(core) WORD(0x50003004 + 16 * (core))
#define ANSWER_RING(core) WORD(0x50003008 + 16 * (core))

enum { PEND_SV = 1 << 28, RING_IRQ = 6, VECTORS = 32, SAVED_WORDS = 16 };

static struct {
    uint32_t owner, depth;
} locks[2];

void port_take(int lock, BaseType_t core) {
    const uint32_t self = (uint32_t)core + 1;
    for (uint32_t owner = 0; locks[lock].owner != self; owner = 0) {
        if (!__atomic_compare_exchange_n(&locks[lock].owner, &owner, self, false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED)) {
            /* QEMU then runs the other core. */
            __asm__ volatile("yield" ::: "memory");
        }
    }
    locks[lock].depth++;
}

void port_give(int lock) {
    if (--locks[lock].depth == 0) {
        __atomic_store_n(&locks[lock].owner, 0, __ATOMIC_RELEASE);
    }
}

void port_yield(BaseType_t core) {
    if (core == portGET_CORE_ID()) {
        ICSR = PEND_SV;
    } else {
        RING_CORE(core) = 1;
    }
    __asm__ volatile("dsb\nisb" ::: "memory");
}

static void answer_ring(void) {
    ANSWER_RING(portGET_CORE_ID()) = 1;
    portYIELD();
}

StackType_t *pxPortInitialiseStack(StackType_t *top, TaskFunction_t code, void *parameter) {
    top -= SAVED_WORDS;
    top[8] = (uintptr_t)parameter;
    top[14] = (uintptr_t)code & ~1u;
    top[15] = 1 << 24;
    return top;
}

/* A task's first word is its stack pointer. A core's first switch is from no task. */
__attribute__((used)) static StackType_t *switch_tasks(StackType_t *stack) {
    static bool has_started[2];
    const BaseType_t core = portGET_CORE_ID();
    if (has_started[core]) {
        *(StackType_t **)xTaskGetCurrentTaskHandleForCore(core) = stack;
    }
    has_started[core] = true;
    vTaskSwitchContext(core);
    return *(StackType_t **)xTaskGetCurrentTaskHandleForCore(core);
}

__attribute__((naked)) static void pend_sv(void) {
    __asm__ volatile("cpsid i\nmrs r0, psp\nstmdb r0!, {r4-r11}\nbl switch_tasks\n"
                     "ldmia r0!, {r4-r11}\nmsr psp, r0\ncpsie i\nmvn lr, #2\nbx lr");
}

static void tick(void) {
    ctf_isr_enter();
    const UBaseType_t mask = portENTER_CRITICAL_FROM_ISR();
    portYIELD_FROM_ISR(xTaskIncrementTick());
    portEXIT_CRITICAL_FROM_ISR(mask);
    ctf_isr_exit();
}

static void start_core(void) {
    static StackType_t unused[2][SAVED_WORDS];
    __asm__ volatile("msr psp, %0" : : "r"(unused[portGET_CORE_ID()] + SAVED_WORDS));
    SHPR3 = 0xffff0000;
    WORD(0xe000e100) = 1 << RING_IRQ;
    portYIELD();
    portENABLE_INTERRUPTS();
    for (;;) {
    }
}

BaseType_t xPortStartScheduler(void) {
    /* QEMU starts a core from the ELF file's bytes, where that has any. */
    __attribute__((section(".noinit"), aligned(512))) static uintptr_t vectors[VECTORS];
    static uint64_t second_stack[256] = {0};
    memcpy(vectors, (const void *)VTOR, sizeof vectors);
    vectors[0] = (uintptr_t)(second_stack + 256);
    vectors[1] = (uintptr_t)start_core;
    vectors[14] = (uintptr_t)pend_sv;
    vectors[15] = (uintptr_t)tick;
    vectors[16 + RING_IRQ] = (uintptr_t)answer_ring;
    SECOND_VECTORS = VTOR = (uintptr_t)vectors;
    CORES_WAITING = 0;
    WORD(0xe000e014) = configCPU_CLOCK_HZ / configTICK_RATE_HZ - 1;
    WORD(0xe000e010) = 7;
    start_core();
    return pdFALSE;
}

void vPortEndScheduler(void) {}
