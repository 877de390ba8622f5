/* The port for Cortex-M: the lock, the number of the interrupt, and the handler of faults. */
#ifndef CTF_CORTEX_M_H
#define CTF_CORTEX_M_H

#include <stdint.h>

/* PRIMASK, and not BASEPRI, so that interrupts above the kernel's may record too. */
__attribute__((always_inline)) static inline uint32_t ctf_mask_interrupts(void) {
    uint32_t mask;
    __asm__ volatile("mrs %0, primask\ncpsid i" : "=r"(mask) : : "memory");
    return mask;
}

__attribute__((always_inline)) static inline void ctf_restore_interrupts(uint32_t mask) {
    __asm__ volatile("msr primask, %0" : : "r"(mask) : "memory");
}

__attribute__((always_inline)) static inline uint32_t ctf_exception_number(void) {
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

#ifdef __cplusplus
#define CTF_C_LINKAGE_ extern "C"
#else
#define CTF_C_LINKAGE_
#endif

/* `saved` has r8 to r11, r4 to r7, and EXC_RETURN. */
CTF_C_LINKAGE_ void ctf_record_exception_(const uint32_t *saved);

/* Defines the handler `name`, which records the registers, stops the recorder, and runs the block
 * that follows. It then waits for ever. These instructions are those that a Cortex-M0 has too. */
#define CTF_FAULT_HANDLER(name) \
    CTF_C_LINKAGE_ void name(void); \
    CTF_C_LINKAGE_ void ctf_enter_##name(const uint32_t *saved); \
    static void ctf_after_##name(void); \
    __attribute__((naked)) void name(void) { \
        __asm__ volatile("push {r4-r7, lr}\n" \
                         "mov r0, r8\nmov r1, r9\nmov r2, r10\nmov r3, r11\n" \
                         "push {r0-r3}\n" \
                         "mov r0, sp\n" \
                         "push {r0}\n" \
                         "bl ctf_enter_" #name); \
    } \
    __attribute__((used)) void ctf_enter_##name(const uint32_t *saved) { \
        ctf_record_exception_(saved); \
        ctf_after_##name(); \
        for (;;) { \
        } \
    } \
    static void ctf_after_##name(void)

#endif
