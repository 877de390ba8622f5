/* Recording events. Part of ctf_recorder.c. */

static void record(uint32_t id, const void *payload, size_t bytes) {
    const uint32_t key = enter();
    add(id, payload, bytes);
    unlock(key);
}

/* Gives the lock back, so that the quick way has nothing to keep. */
NEVER_INLINE void record_slowly(uint32_t code, uint32_t first, uint32_t second, uint32_t key) {
    const bool is_wide = (first | second) > 255;
    const uint32_t numbers[2] = {is_wide ? first : first | second << 8, second};
    begin_if_unused();
    add((code & 255) + (is_wide ? CTF_WIDE_ : 0), numbers, (code >> 8) * (is_wide ? 4 : 1));
    unlock(key);
}

void ctf_record_(uint32_t code, uint32_t first, uint32_t second) {
    const uint32_t key = lock();
    const clock_value cycles = cycles_since_reading();
    const uint64_t time = state.time + cycles;
    uint8_t *cursor = state.cursor;
    state.time = time;
    if (((first | second) >> 8 | cycles >> 16) != 0 || (uintptr_t)cursor >= (uintptr_t)state.quick_end) {
        record_slowly(code, first, second, key);
        return;
    }
    const uint16_t low_time = (uint16_t)time;
    cursor[0] = (uint8_t)code;
    put(cursor + 1, &low_time, 2);
#if CTF_CORES > 1
    cursor[3] = (uint8_t)CORE();
#endif
    cursor[SHORT_EVENT - 2] = (uint8_t)first;
    cursor[SHORT_EVENT - 1] = (uint8_t)second;
    commit(cursor + (SHORT_EVENT - 2) + (code >> 8), time);
    unlock(key);
}

/* Copies a text with its NUL, cut to end before `end`. */
static uint8_t *put_text(uint8_t *cursor, const uint8_t *end, const char *text) {
    while (text != NULL && *text != 0 && cursor + 1 < end) {
        *cursor++ = (uint8_t)*text++;
    }
    *cursor = 0;
    return cursor + 1;
}

void ctf_print(const char *text) {
    uint8_t payload[LONGEST_PAYLOAD];
    record(CTF_PRINT_ID_, payload, (size_t)(put_text(payload, payload + sizeof payload, text) - payload));
}

void ctf_record_mark_(uint32_t id) { record(id, NULL, 0); }

void ctf_record_site_(uint32_t id, uint32_t types, ...) {
    uint8_t payload[LONGEST_PAYLOAD], *cursor = payload;
    va_list arguments;
    va_start(arguments, types);
    for (; types != 0; types >>= 3) {
        const uint32_t type = types & 7;
        if (type <= CTF_UINT32_) {
            const unsigned value = va_arg(arguments, unsigned);
            cursor = put(cursor, &value, 4);
        } else if (type <= CTF_UINT64_) {
            const unsigned long long value = va_arg(arguments, unsigned long long);
            cursor = put(cursor, &value, 8);
        } else if (type == CTF_DOUBLE_) {
            const double value = va_arg(arguments, double);
            cursor = put(cursor, &value, 8);
        } else if (type == CTF_POINTER_) {
            const void *value = va_arg(arguments, const void *);
            cursor = put(cursor, &value, sizeof value);
        } else {
            /* Each later argument is left 8 bytes. */
            const uint8_t *end = payload + sizeof payload;
            for (uint32_t later = types >> 3; later != 0; later >>= 3) {
                end -= 8;
            }
            cursor = put_text(cursor, end, va_arg(arguments, const char *));
        }
    }
    va_end(arguments);
    record(id, payload, (size_t)(cursor - payload));
}

/* For each core, the numbers of the handlers that are between their enter and their exit: nine
 * bits each, the innermost lowest. A handler that interrupts a change to it puts it back. */
static packed_time handlers[CTF_CORES];

ALWAYS_INLINE bool is_entered(uint32_t interrupt) { return (handlers[CORE()] & 511) == interrupt; }

#if CTF_INTERRUPTS
void ctf_isr_enter(void) {
    const uint32_t interrupt = (uint32_t)(CTF_INTERRUPT());
    if (interrupt == 0) {
        return;
    }
    if (!is_entered(interrupt)) {
        handlers[CORE()] = handlers[CORE()] << 9 | interrupt;
    }
    ctf_record_(ctf_isr_enter_, interrupt, 0);
}

/* FreeRTOS calls it from portYIELD_FROM_ISR, whether or not the handler has recorded its entry. */
void ctf_isr_exit(void) {
    const uint32_t interrupt = (uint32_t)(CTF_INTERRUPT());
    if (interrupt != 0 && is_entered(interrupt)) {
        handlers[CORE()] >>= 9;
        ctf_record_(ctf_isr_exit_, 0, 0);
    }
}
#endif

void ctf_record_anywhere_(uint32_t code, uint32_t first, uint32_t second) {
    const uint32_t interrupt = (uint32_t)(CTF_INTERRUPT());
    if (interrupt == 0 || is_entered(interrupt)) {
        ctf_record_(code, first, second);
    } else {
        const uint32_t numbers[3] = {interrupt, first, second};
        record((code & 255) + CTF_IN_INTERRUPT_, numbers, 4 + (code >> 8) * 4);
    }
}
