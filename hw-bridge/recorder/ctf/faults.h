/* Recording a fault. Part of ctf_recorder.c. */

static void record_fault(uint32_t id, const void *payload, size_t bytes) {
    const uint32_t key = enter();
    if (state.phase == RECORDING) {
        state.phase = FAULTING;
    }
    add(id, payload, bytes);
    stop();
    unlock(key);
}

/* A call that does not return may be a function's last instruction, so the address is that of the
 * call's own last bytes. */
__attribute__((noinline)) void ctf_fault(void) {
    struct {
        uintptr_t pc;
        uint32_t interrupt;
    } fault = {((uintptr_t)__builtin_return_address(0) & ~(uintptr_t)CTF_CORTEX_M) - 1 -
                   CTF_CORTEX_M,
               (uint32_t)(CTF_INTERRUPT())};
    record_fault(CTF_FAULT_ID_, &fault, sizeof fault.pc + sizeof fault.interrupt);
}

#if CTF_CORTEX_M
void ctf_record_exception_(const uint32_t *saved) {
    enum { ON_PROCESS_STACK = 1 << 2, BASIC_FRAME = 1 << 4, REALIGNED = 1 << 9 };
    /* MSTKERR, STKERR and STKOF: reading the frame would fault again, or give old words. */
    enum { NO_FRAME = 1 << 4 | 1 << 12 | 1 << 20 };
    /* The order of the fields, which starts as a frame does. */
    enum { XPSR = 7, R8, SP = R8 + 8, CFSR, HFSR, MMFAR, BFAR, INTERRUPT, COUNT };
    uint32_t words[COUNT];
    const uint32_t exc_return = saved[8], *frame = saved + 9;
    if (exc_return & ON_PROCESS_STACK) {
        __asm__ volatile("mrs %0, psp" : "=r"(frame));
    }
#if __ARM_ARCH_ISA_THUMB == 2
    const volatile uint32_t *status = (const volatile uint32_t *)0xe000ed28;
    words[CFSR] = status[0];
    words[HFSR] = status[1];
    words[MMFAR] = status[3];
    words[BFAR] = status[4];
#else
    words[CFSR] = words[HFSR] = words[MMFAR] = words[BFAR] = 0;
#endif
    for (int word = 0; word < 8; word++) {
        words[word] = words[CFSR] & NO_FRAME ? 0 : frame[word];
        words[R8 + word] = saved[word];
    }
    words[SP] = (uintptr_t)frame + (exc_return & BASIC_FRAME ? 32 : 104) +
                (words[XPSR] & REALIGNED ? 4 : 0);
    words[INTERRUPT] = words[XPSR] & 511;
    record_fault(CTF_EXCEPTION_ID_, words, sizeof words);
}
#endif
