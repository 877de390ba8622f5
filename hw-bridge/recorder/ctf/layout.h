/* How packets lie in memory. Part of ctf_recorder.c.
 *
 * The buffer is a ring of bytes, in which no packet goes round the end. The open packet is valid
 * after each event, so memory can be read at any moment.
 */

#define IS_RING (CTF_MODE == CTF_RING || CTF_MODE == CTF_KEPT_RING)

/* Packets start at multiples of 4. */
typedef uint64_t packed_time __attribute__((aligned(4)));

struct __attribute__((may_alias)) identity {
    uint32_t magic, uuid[4];
};

struct __attribute__((may_alias)) packet {
    struct identity identity;
    /* While it is open, the packet has all the bits that it may come to need. */
    uint16_t content_bits, packet_bits;
    packed_time begin, end;
    uint32_t sequence, dropped;
#if CTF_CRC
    /* All 0 until ctf_drain has filled them in. */
    uint32_t checksum_scheme, checksum, header_crc;
#endif
};

/* What RTT servers look for. The recorder's buffer is that of up channel 0. */
struct rtt_control_block {
    char id[16];
    int32_t up_channels, down_channels;
    const char *name;
    const void *buffer;
    uint32_t size, written, read, flags;
};

/* The host finds this in a dump of memory by its mark. */
struct ctf_recorder_memory {
    uint32_t mark[2];
    uint32_t size;
    /* Whether it is from before a reset. */
    uint32_t is_kept;
#if CTF_MODE == CTF_KEPT_RING
    uint32_t written, is_open;
#endif
    uint8_t bytes[CTF_BUFFER_BYTES];
};

#define MARK_0 0x52465443u
#define MARK_1 0xc1524345u

#if CTF_MODE == CTF_KEPT_RING && !defined(CTF_SECTION)
#define CTF_SECTION ".noinit"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifdef CTF_SECTION
__attribute__((section(CTF_SECTION)))
#endif
__attribute__((used)) struct ctf_recorder_memory ctf_recorder;

#if CTF_MODE == CTF_RTT
__attribute__((used)) struct rtt_control_block _SEGGER_RTT = {
    "SEGGER RTT", 1, 0, "CTF", ctf_recorder.bytes, CTF_BUFFER_BYTES, 0, 0, 0,
};
#endif

#ifdef __cplusplus
}
#endif

/* It stands for the text of ctf/events.h and ctf/metadata.h. A test says when to change it. */
#define FORMAT_DIGEST 0xa3d116f7u

#ifdef CTF_FREERTOS_H
#define KERNEL_GROUPS \
    (1u | !!CTF_TASKS << 1 | !!CTF_SCHEDULER << 2 | !!CTF_NOTIFICATIONS << 3 | !!CTF_QUEUES << 4 | \
     !!CTF_LOCKS << 5 | !!CTF_STREAM_BUFFERS << 6 | !!CTF_EVENT_GROUPS << 7 | !!CTF_TIMERS << 8 | \
     !!CTF_HEAP << 9)
#else
#define KERNEL_GROUPS 0u
#endif

#define UUID_FORMAT \
    (FORMAT_DIGEST ^ (KERNEL_GROUPS << 5 | \
                      (uint32_t)(CTF_CORTEX_M << 4 | !!CTF_INTERRUPTS << 3 | \
                                 (sizeof(void *) == 8) << 2 | (CTF_CORES > 1) << 1 | !!CTF_CRC)))

#if __SIZEOF_POINTER__ == 4 && !defined(__PIC__)
#define ADDRESS_OF(object) ((uintptr_t)&(object))
#else
#define ADDRESS_OF(object) 0
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The host reads the UUID from here. It has all that the metadata depends on, and two addresses.
 * Linkers put constants after the code, so those move with almost any change to the firmware. */
extern const struct identity ctf_recorder_identity;
__attribute__((used)) const struct identity ctf_recorder_identity = {
    0xc1fc1fc1,
    {UUID_FORMAT, (uint32_t)(CTF_CLOCK_HZ), ADDRESS_OF(ctf_recorder_identity),
     ADDRESS_OF(ctf_recorder)},
};

#ifdef __cplusplus
}
#endif
