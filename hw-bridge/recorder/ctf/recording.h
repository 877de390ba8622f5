/* Recording events. Part of ctf_recorder.c. */

/* Whether an event with this payload fits, and is soon after the last. If so, the end of the open
 * packet is moved to now. */
ALWAYS_INLINE bool is_quick(struct packet *packet, size_t bytes, uint32_t must_be_small,
                            uint16_t *low_time) {
    if (packet->content_bits + 8 * bytes >= quick.bits) {
        return false;
    }
    clock_value last;
    __builtin_memcpy(&last, &packet->end, sizeof last);
    const clock_value cycles = cycles_since(last), time = last + cycles;
    if ((cycles >> 8 | must_be_small) > 255) {
        return false;
    }
    __builtin_memcpy(&packet->end, &time, sizeof time);
    *low_time = (uint16_t)time;
    return true;
}

static void record(uint32_t id, const void *payload, size_t bytes) {
    const uint32_t key = lock();
    struct packet *packet = quick.packet;
    uint16_t time;
    if (is_quick(packet, bytes, 0, &time)) {
        uint8_t *cursor = end_of(packet);
        *cursor++ = (uint8_t)(id < 256 ? id : (uint32_t)SITE_HEADER);
        cursor = id < 256 ? cursor : put(cursor, &id, 4);
        commit(packet, put(cursor, &time, 2), payload, bytes);
    } else {
        read_clock_slowly();
        add(id, payload, bytes);
    }
    unlock(key);
}

/* It gives the lock back. */
NEVER_INLINE void record_numbers(uint32_t code, uint32_t first, uint32_t second, uint32_t key) {
    const bool is_wide = (first | second) > 255;
    const uint32_t numbers[2] = {is_wide ? first : first | second << 8, second};
    unlock(key);
    record((code & 255) + (is_wide ? CTF_WIDE_ : 0), numbers,
           CTF_COUNT_OF_(code) * (is_wide ? 4 : 1));
}

/* Most events come this way. Their two bytes fit in the room that is kept for a header. */
void ctf_record_(uint32_t code, uint32_t first, uint32_t second) {
    const uint32_t key = lock();
    struct packet *packet = quick.packet;
    uint16_t time;
    if (!is_quick(packet, 0, first | second, &time)) {
        record_numbers(code, first, second, key);
        /* With no jump for this call, the quick way returns in one instruction. */
        IN_ORDER();
        return;
    }
    const uint32_t bits = packet->content_bits;
    uint8_t *cursor = (uint8_t *)packet + bits / 8;
    KEEP_IN_REGISTER(cursor);
    *cursor = (uint8_t)code;
    cursor = put_core(put(cursor + 1, &time, 2));
    cursor[0] = (uint8_t)first;
    cursor[1] = (uint8_t)second;
    IN_ORDER();
    packet->content_bits = (uint16_t)(bits + (code >> 8) + 8 * CORE_BYTES);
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
    WORDS uint8_t payload[LONGEST_PAYLOAD];
    record(CTF_PRINT_ID_, payload,
           (size_t)(put_text(payload, payload + sizeof payload, text) - payload));
}

void ctf_record_mark_(uint32_t id) {
    const uint32_t key = lock();
    struct packet *packet = quick.packet;
    uint16_t time;
    if (is_quick(packet, 0, 0, &time)) {
        uint8_t *cursor = end_of(packet);
        *cursor = SITE_HEADER;
        commit(packet, put(put(cursor + 1, &id, 4), &time, 2), NULL, 0);
        unlock(key);
    } else {
        unlock(key);
        record(id, NULL, 0);
    }
}

void ctf_record_site_(uint32_t id, uint32_t types, ...) {
    WORDS uint8_t payload[LONGEST_PAYLOAD];
    uint8_t *cursor = payload;
    va_list arguments;
    payload[0] = 0; /* Or GCC warns of a call that has no arguments. */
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
static union {
    packed_time all;
    uint32_t low;
} handlers[CTF_CORES];

ALWAYS_INLINE bool is_entered(uint32_t interrupt) {
    return (handlers[CORE()].low & 511) == interrupt;
}

#if CTF_INTERRUPTS
void ctf_isr_enter(void) {
    const uint32_t interrupt = (uint32_t)(CTF_INTERRUPT());
    if (interrupt == 0) {
        return;
    }
    if (handlers[CORE()].low == 0) {
        handlers[CORE()].low = interrupt;
    } else if (!is_entered(interrupt)) {
        handlers[CORE()].all = handlers[CORE()].all << 9 | interrupt;
    }
    ctf_record_(ctf_isr_enter_, interrupt, 0);
}

/* FreeRTOS calls it from portYIELD_FROM_ISR, whether or not the handler has recorded its entry. */
void ctf_isr_exit(void) {
    const uint32_t interrupt = (uint32_t)(CTF_INTERRUPT());
    if (interrupt == 0) {
        return;
    }
    if (handlers[CORE()].low == interrupt) {
        handlers[CORE()].low = 0;
    } else if (is_entered(interrupt)) {
        handlers[CORE()].all >>= 9;
    } else {
        return;
    }
    ctf_record_(ctf_isr_exit_, 0, 0);
}
#endif
