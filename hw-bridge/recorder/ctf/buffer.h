/* Opening, filling and closing packets. Part of ctf_recorder.c. Callers hold the lock, and have
 * read the clock into `state.time`. */

enum {
    /* The first byte of an event is its id, before 16 bits of time, or else one of these. */
    LATE_HEADER = 252, /* An id of 8 bits, and a time of 32. */
    SITE_HEADER = 253, /* 32 and 16. */
    FULL_HEADER = 254, /* 32 and 64. */

    CORE_BYTES = CTF_CORES > 1,
    /* With the 3 bytes that a payload may be copied too far. */
    LONGEST_HEADER = 13 + CORE_BYTES + 3,
    LONGEST_PAYLOAD = 96,
    LONGEST_EVENT = LONGEST_HEADER + LONGEST_PAYLOAD,
    /* Less than this before the end of the buffer is padding. */
    SHORTEST_PACKET = sizeof(struct packet) + 20,
    /* Two of these are kept free, since the end of the buffer may cut the first short. */
    FAULT_PACKET = (sizeof(struct packet) + LONGEST_EVENT + 3) / 4 * 4,
    NOWHERE = CTF_BUFFER_BYTES
};

enum phase { UNUSED, RECORDING, STOPPED, FAULTING };

/* Events may take the quick way while the packet has fewer than `bits`. That way reads the clock
 * against the packet's end. With no bits it is shut, and the packet may be any. */
static struct {
    struct packet *packet;
    uint32_t bits;
} quick = {(struct packet *)(void *)ctf_recorder.bytes, 0};

static struct {
    uint8_t phase;
    /* Whether some of `dropped` is in no packet yet. */
    bool has_loss;
    /* The open packet, if any. */
    struct packet *packet;
    /* The clock's last reading with its wraps, while the quick way is shut. */
    packed_time time;
    uint32_t sequence, dropped;
#if CTF_MODE != CTF_RTT
    uint32_t read;
#endif
#if CTF_MODE == CTF_STREAM || CTF_MODE == CTF_RING
    uint32_t written;
#endif
#if CTF_CRC
    /* The bytes from `read` on that have their CRCs. */
    uint32_t sealed;
#endif
} state;

/* The offsets of the end of the closed packets, and of their first byte that is yet to be sent. */
#if CTF_MODE == CTF_RTT
#define WRITTEN _SEGGER_RTT.written
#define READ _SEGGER_RTT.read
#elif CTF_MODE == CTF_KEPT_RING
#define WRITTEN ctf_recorder.written
#define READ state.read
#else
#define WRITTEN state.written
#define READ state.read
#endif

#define KEEP_IN_REGISTER(variable) __asm__("" : "+r"(variable))
#define IN_ORDER() __asm__ volatile("" ::: "memory")

#if defined(CTF_FREERTOS_H)
static void repeat_names(void);
#else
#define repeat_names() ((void)0)
#endif

ALWAYS_INLINE struct packet *packet_at(uint32_t offset) {
    return (struct packet *)(void *)(ctf_recorder.bytes + offset);
}

ALWAYS_INLINE uint32_t wrapped(uint32_t offset) { return offset < CTF_BUFFER_BYTES ? offset : 0; }

ALWAYS_INLINE clock_value cycles_since(uint64_t time) {
    return ((clock_value)(CTF_CLOCK()) - (clock_value)time) & CLOCK_MASK;
}

ALWAYS_INLINE uint64_t last_reading(void) {
    return quick.bits != 0 ? quick.packet->end : state.time;
}

ALWAYS_INLINE uint8_t *end_of(struct packet *packet) {
    return (uint8_t *)packet + packet->content_bits / 8;
}

/* The quick way leaves the time's high word alone, so it is shut while a packet could reach a wrap
 * of the low one. */
static void allow_quick_way(void) {
    struct packet *packet = state.packet;
    const uint32_t reach = CTF_PACKET_BYTES / 3 << 16;
    if (CTF_CLOCK_BITS == 64 || (uint32_t)packet->end < UINT32_MAX - reach) {
        quick.packet = packet;
        quick.bits = packet->packet_bits - 8u * LONGEST_HEADER;
    }
}

static void close_packet(void) {
    struct packet *packet = state.packet;
    if (packet == NULL) {
        return;
    }
    const uint32_t start = WRITTEN;
    uint32_t end = start + (packet->content_bits / 8u + 3) / 4 * 4;
    end = end > CTF_BUFFER_BYTES - SHORTEST_PACKET ? CTF_BUFFER_BYTES : end;
    packet->packet_bits = (uint16_t)(8 * (end - start));
    state.packet = NULL;
    quick.bits = 0;
#if CTF_MODE == CTF_KEPT_RING
    ctf_recorder.is_open = false;
#endif
    RELEASE(WRITTEN, wrapped(end));
}

/* The magic number is away while the header is half new. */
static void begin_packet(uint32_t most) {
    const uint32_t start = WRITTEN, rest = CTF_BUFFER_BYTES - start;
    struct packet *packet = packet_at(start);
    packet->identity.magic = 0;
    IN_ORDER();
    packet->begin = packet->end = state.time;
    packet->content_bits = 8 * sizeof *packet;
    packet->packet_bits = (uint16_t)(8 * (rest < most ? rest : most));
    packet->sequence = state.sequence++;
    packet->dropped = state.dropped;
#if CTF_CRC
    packet->checksum_scheme = packet->checksum = packet->header_crc = 0;
#endif
    state.packet = packet;
    for (int word = 0; word < 4; word++) {
        packet->identity.uuid[word] = ctf_recorder_identity.uuid[word];
    }
    IN_ORDER();
    packet->identity.magic = ctf_recorder_identity.magic;
#if CTF_MODE == CTF_KEPT_RING
    ctf_recorder.is_open = true;
#endif
}

ALWAYS_INLINE bool fits(size_t bytes) {
    return state.packet != NULL &&
           state.packet->content_bits + 8 * (LONGEST_HEADER + bytes) <= state.packet->packet_bits;
}

ALWAYS_INLINE uint32_t free_bytes(void) {
    const uint32_t read = ACQUIRE(READ), written = WRITTEN;
    return IS_RING ? CTF_BUFFER_BYTES : (read > written ? 0 : CTF_BUFFER_BYTES) + read - written;
}

/* Readers doubt all of a packet that counts a loss, so that packet has no events. */
static void report_loss(void) {
    begin_packet(sizeof(struct packet));
    close_packet();
    state.has_loss = false;
}

/* After a loss it waits for half the buffer, so that the stretches between gaps are of some use. */
static bool has_room(void) {
    enum {
        FOR_FAULT = FAULT_PACKET + 2 * SHORTEST_PACKET,
        ENOUGH = CTF_PACKET_BYTES + FOR_FAULT + FAULT_PACKET + SHORTEST_PACKET,
        AFTER_LOSS = (ENOUGH + SHORTEST_PACKET + CTF_BUFFER_BYTES) / 2
    };
    const uint32_t needed = state.phase == FAULTING ? FOR_FAULT
                            : state.has_loss        ? AFTER_LOSS
                                                    : ENOUGH;
    return state.phase != STOPPED && free_bytes() >= needed;
}

static void open_packet(void) {
    if (state.has_loss) {
        report_loss();
    }
    begin_packet(state.phase == FAULTING ? FAULT_PACKET : CTF_PACKET_BYTES);
    repeat_names();
}

ALWAYS_INLINE uint8_t *put(uint8_t *cursor, const void *value, size_t bytes) {
    __builtin_memcpy(cursor, value, bytes);
    return cursor + bytes;
}

ALWAYS_INLINE uint8_t *put_core(uint8_t *cursor) {
#if CTF_CORES > 1
    *cursor++ = (uint8_t)CORE();
#endif
    return cursor;
}

/* Ends an event whose header is before `cursor`. A payload is an array of words. */
ALWAYS_INLINE void commit(struct packet *packet, uint8_t *cursor, const void *payload,
                          size_t bytes) {
    cursor = put_core(cursor);
    for (size_t at = 0; at < bytes; at += 4) {
        put(cursor + at, (const uint8_t *)__builtin_assume_aligned(payload, 4) + at, 4);
    }
    IN_ORDER();
    packet->content_bits = (uint16_t)(8 * (cursor + bytes - (uint8_t *)packet));
}

/* Adds an event at `state.time` to the open packet, which has room for it. */
static void append(uint32_t id, const void *payload, size_t bytes) {
    struct packet *packet = state.packet;
    const uint64_t time = state.time, silence = time - packet->end;
    const bool is_late = silence >> 16 != 0;
    uint8_t *cursor = end_of(packet);
    if (id < 256 && silence >> 32 == 0) {
        *cursor = LATE_HEADER;
        cursor += is_late;
        *cursor++ = (uint8_t)id;
        cursor = put(cursor, &time, 4) - (is_late ? 0 : 2);
    } else {
        *cursor++ = is_late ? FULL_HEADER : SITE_HEADER;
        cursor = put(put(cursor, &id, 4), &time, 8) - (is_late ? 0 : 6);
    }
    packet->end = time;
    commit(packet, cursor, payload, bytes);
}

/* Adds an event at `state.time`, or counts it as dropped. */
static void add(uint32_t id, const void *payload, size_t bytes) {
    while (!fits(bytes)) {
        close_packet();
        if (!has_room()) {
            state.dropped++;
            state.has_loss = true;
            return;
        }
        open_packet();
    }
    append(id, payload, bytes);
    allow_quick_way();
}
