/* Opening, filling and closing packets. Part of ctf_recorder.c. Callers hold the lock. */

enum {
    /* The first byte of an event is its id, before 16 bits of time, or else one of these. */
    LATE_HEADER = 252, /* An id of 8 bits, and a time of 32. */
    SITE_HEADER = 253, /* 32 and 16. */
    FULL_HEADER = 254, /* 32 and 64. */

    CORE_BYTES = CTF_CORES > 1,
    /* With the id and the time at their shortest, and two numbers of one byte. */
    SHORT_EVENT = 5 + CORE_BYTES,
    LONGEST_HEADER = 13 + CORE_BYTES,
    LONGEST_PAYLOAD = 96,
    LONGEST_EVENT = LONGEST_HEADER + LONGEST_PAYLOAD,
    /* Less than this before the end of the buffer is padding. */
    SHORTEST_PACKET = sizeof(struct packet) + 16,
    /* Two of these are kept free, since the end of the buffer may cut the first short. */
    FAULT_PACKET = (sizeof(struct packet) + LONGEST_EVENT + 3) / 4 * 4,
    NOWHERE = CTF_BUFFER_BYTES
};

enum phase { UNUSED, RECORDING, STOPPED, FAULTING };

static struct {
    /* Where the next event goes. A short one may take the quick way if that is before `quick_end`. */
    uint8_t *cursor, *quick_end;
    /* The open packet, if any. */
    struct packet *packet;
    /* The clock's last reading, with its wraps. */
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
    uint16_t room;
    uint8_t phase;
    /* Whether some of `dropped` is in no packet yet. */
    bool has_loss;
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

ALWAYS_INLINE clock_value cycles_since_reading(void) {
    return ((clock_value)(CTF_CLOCK()) - (clock_value)state.time) & CLOCK_MASK;
}

/* Makes the bytes up to `cursor` part of the open packet. */
ALWAYS_INLINE void commit(uint8_t *cursor, uint64_t time) {
    struct packet *packet = state.packet;
    state.cursor = cursor;
    packet->end = time;
    IN_ORDER();
    packet->sizes = (uint32_t)(cursor - (uint8_t *)packet) * 0x80008u;
}

static void close_packet(void) {
    struct packet *packet = state.packet;
    if (packet == NULL) {
        return;
    }
    const uint32_t start = WRITTEN, content = packet->sizes & 0xffff;
    uint32_t end = start + (content / 8 + 3) / 4 * 4;
    end = end > CTF_BUFFER_BYTES - SHORTEST_PACKET ? CTF_BUFFER_BYTES : end;
    packet->sizes = content | (end - start) << 19;
    state.packet = NULL;
    state.quick_end = NULL;
#if CTF_MODE == CTF_KEPT_RING
    ctf_recorder.is_open = false;
#endif
    __atomic_store_n(&WRITTEN, wrapped(end), __ATOMIC_RELEASE);
}

/* The magic number is away while the header is half new. */
static void begin_packet(uint32_t most) {
    const uint32_t start = WRITTEN, rest = CTF_BUFFER_BYTES - start;
    struct packet *packet = packet_at(start);
    packet->identity.magic = 0;
    IN_ORDER();
    packet->begin = state.time;
    packet->sequence = state.sequence++;
    packet->dropped = state.dropped;
#if CTF_CRC
    packet->checksum_scheme = packet->checksum = packet->header_crc = 0;
#endif
    state.packet = packet;
    state.room = (uint16_t)(rest < most ? rest : most);
    commit((uint8_t *)(packet + 1), state.time);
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
    return state.packet != NULL && (size_t)(state.cursor - (uint8_t *)state.packet) + bytes <= state.room;
}

ALWAYS_INLINE uint32_t free_bytes(void) {
    const uint32_t read = __atomic_load_n(&READ, __ATOMIC_ACQUIRE), written = WRITTEN;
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
    const uint32_t needed = state.phase == FAULTING ? FOR_FAULT : state.has_loss ? AFTER_LOSS : ENOUGH;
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

/* Adds an event at `state.time` to the open packet, which has room for it. */
static void append(uint32_t id, const void *payload, size_t bytes) {
    const uint64_t time = state.time, silence = time - state.packet->end;
    uint8_t *cursor = state.cursor;
    const bool is_late = silence >> 16 != 0;
    if (id < 256 && silence >> 32 == 0) {
        *cursor = LATE_HEADER;
        cursor += is_late;
        *cursor++ = (uint8_t)id;
        cursor = put(cursor, &time, 4) - (is_late ? 0 : 2);
    } else {
        *cursor++ = is_late ? FULL_HEADER : SITE_HEADER;
        cursor = put(put(cursor, &id, 4), &time, 8) - (is_late ? 0 : 6);
    }
#if CTF_CORES > 1
    *cursor++ = (uint8_t)CORE();
#endif
    for (size_t at = 0; at < bytes; at++) {
        *cursor++ = ((const uint8_t *)payload)[at];
    }
    commit(cursor, time);
    state.quick_end = (uint8_t *)state.packet + state.room - SHORT_EVENT;
}

/* Adds an event at `state.time`, or counts it as dropped. */
static void add(uint32_t id, const void *payload, size_t bytes) {
    while (!fits(LONGEST_HEADER + bytes)) {
        close_packet();
        if (!has_room()) {
            state.dropped++;
            state.has_loss = true;
            return;
        }
        open_packet();
    }
    append(id, payload, bytes);
}
