/* Ending packets in time, and sending them. Part of ctf_recorder.c. */

/* With a packet still to send, ending another early would only add headers. */
void ctf_poll(void) {
    const uint64_t flush_cycles = (uint64_t)(CTF_CLOCK_HZ) * (CTF_FLUSH_MS) / 1000;
    const uint32_t key = enter();
    if (state.has_loss && has_room()) {
        report_loss();
    }
    if (!IS_RING && state.packet != NULL && free_bytes() == CTF_BUFFER_BYTES &&
        state.time - state.packet->begin >= flush_cycles) {
        close_packet();
    }
    /* The quick way forgets this reading, so the next must be within a wrap of the packet's end. */
    if (state.packet != NULL &&
        state.time - state.packet->end < (CTF_CLOCK_BITS < 18 ? 1 << 14 : 1 << 16)) {
        allow_quick_way();
    }
    unlock(key);
}

void ctf_flush(void) {
    const uint32_t key = enter();
    close_packet();
    unlock(key);
}

#if CTF_CRC
/* That of zlib, four bits at a time. */
static uint32_t crc32_of(const void *bytes, size_t count) {
#define CRC_STEP(crc) ((crc) >> 1 ^ ((crc) & 1) * 0xedb88320u)
#define CRC_OF(nibble) CRC_STEP(CRC_STEP(CRC_STEP(CRC_STEP(nibble##u))))
    static const uint32_t table[16] = {
        CRC_OF(0),  CRC_OF(1),  CRC_OF(2),  CRC_OF(3),  CRC_OF(4),  CRC_OF(5),
        CRC_OF(6),  CRC_OF(7),  CRC_OF(8),  CRC_OF(9),  CRC_OF(10), CRC_OF(11),
        CRC_OF(12), CRC_OF(13), CRC_OF(14), CRC_OF(15),
    };
    uint32_t crc = UINT32_MAX;
    for (size_t at = 0; at < count; at++) {
        crc ^= ((const uint8_t *)bytes)[at];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

/* Fills in the CRCs of the packet that starts these bytes, outside the lock. Returns its size. */
static uint32_t seal(uint32_t offset, uint32_t count) {
    enum { CRC32_SCHEME = 3 };
    struct packet *packet = packet_at(offset), header;
    if (count < sizeof header) {
        return count;
    }
    __builtin_memcpy(&header, packet, sizeof header);
    const uint32_t content = header.content_bits / 8u, size = header.packet_bits / 8u;
    /* A crash may have written over it. */
    if (content < sizeof header || content > size || size > count || size % 4 != 0) {
        return count;
    }
    header.checksum_scheme = CRC32_SCHEME;
    packet->checksum = header.checksum = crc32_of(packet + 1, content - sizeof header);
    packet->header_crc = crc32_of(&header, offsetof(struct packet, header_crc));
    IN_ORDER();
    packet->checksum_scheme = CRC32_SCHEME;
    return size;
}
#endif

bool ctf_drain(ctf_send_function *send) {
    ctf_poll();
#if IS_RING
    if (ACQUIRE(state.phase) != STOPPED) {
        return false;
    }
    if (READ == NOWHERE) {
        READ = oldest_packet();
#if CTF_CRC
        state.sealed = 0;
#endif
    }
#endif
    uint32_t read = READ;
    const uint32_t written = ACQUIRE(WRITTEN);
    if (CTF_MODE == CTF_RTT || read == written) {
        return read != written;
    }
    uint32_t count = (written > read ? written : CTF_BUFFER_BYTES) - read;
#if CTF_CRC
    count = state.sealed = state.sealed != 0 ? state.sealed : seal(read, count);
#endif
    const size_t sent = send(ctf_recorder.bytes + read, count);
    count = sent < count ? (uint32_t)sent : count;
#if CTF_CRC
    state.sealed -= count;
#endif
    read = wrapped(read + count);
    RELEASE(READ, read);
    /* The next call reports a loss, now that there may be room. */
    return read != written || (state.has_loss && state.phase == RECORDING);
}
