/* Starting and stopping, and a ring that has outlived a reset. Part of ctf_recorder.c. */

#if IS_RING
static bool is_packet(uint32_t offset) {
    const struct identity *found = &packet_at(offset)->identity;
    bool is_same = found->magic == ctf_recorder_identity.magic;
    for (int word = 0; word < 4; word++) {
        is_same = is_same && found->uuid[word] == ctf_recorder_identity.uuid[word];
    }
    return is_same;
}

/* The first whose header has not been overwritten. With none, it is the end of the newest. */
static uint32_t oldest_packet(void) {
    uint32_t offset = WRITTEN;
    do {
        offset = wrapped(offset + 4);
    } while (offset != WRITTEN &&
             (offset > CTF_BUFFER_BYTES - SHORTEST_PACKET || !is_packet(offset)));
    return offset;
}
#endif

static void stop(void) {
    close_packet();
    if (IS_RING && state.phase != STOPPED) {
        READ = NOWHERE;
    }
    state.phase = STOPPED;
}

/* Leaves no magic number of an earlier packet. */
static void clear_buffer(void) {
    for (uint32_t offset = 0; offset < CTF_BUFFER_BYTES; offset += 4) {
        *(volatile uint32_t *)&packet_at(offset)->identity.magic = 0;
    }
    WRITTEN = 0;
}

static void begin_run(void) {
    ctf_recorder.mark[0] = MARK_0;
    ctf_recorder.mark[1] = MARK_1;
    ctf_recorder.size = sizeof ctf_recorder;
    ctf_recorder.is_kept = false;
    state.phase = RECORDING;
    add(CTF_BOOT_ID_, NULL, 0);
}

/* If memory has a ring of this firmware from before a reset, it is left as it is. After a loss of
 * power, or a crash, any of it may be noise. */
static bool keep_ring(void) {
#if CTF_MODE == CTF_KEPT_RING
    const uint32_t written = WRITTEN;
    if (ctf_recorder.mark[0] != MARK_0 || ctf_recorder.mark[1] != MARK_1 || written % 4 != 0 ||
        written > CTF_BUFFER_BYTES - SHORTEST_PACKET) {
        return false;
    }
    if (ctf_recorder.is_open && is_packet(written)) {
        state.packet = packet_at(written);
    } else if (oldest_packet() == written) {
        return false;
    }
    ctf_recorder.is_kept = true;
    stop();
    return true;
#else
    return false;
#endif
}

ALWAYS_INLINE void begin_if_unused(void) {
    // cppcheck-suppress knownConditionTrueFalse
    if (state.phase == UNUSED && !keep_ring()) {
#ifdef CTF_SECTION
        clear_buffer();
#endif
        begin_run();
    }
}

static void read_clock_slowly(void) {
    const uint64_t last = last_reading();
    state.time = last + cycles_since(last);
    quick.bits = 0;
    begin_if_unused();
}

/* Takes the lock, and reads the clock. Returns the key. */
static uint32_t enter(void) {
    const uint32_t key = lock();
    read_clock_slowly();
    return key;
}

void ctf_stop(void) {
    const uint32_t key = enter();
    stop();
    unlock(key);
}

bool ctf_is_stopped(void) {
    const uint32_t key = enter();
    const bool is_stopped = state.phase == STOPPED;
    unlock(key);
    return is_stopped;
}

/* While it is stopped nothing else writes, so the buffer is cleared without the lock. */
void ctf_start(void) {
    if (!ctf_is_stopped()) {
        return;
    }
    if (IS_RING && (ctf_recorder.is_kept || READ != NOWHERE)) {
        clear_buffer();
    }
    const uint32_t key = enter();
    state.phase = RECORDING;
    if (CTF_MODE == CTF_KEPT_RING && ctf_recorder.is_kept) {
        begin_run();
    }
    unlock(key);
}

uint32_t ctf_dropped(void) { return ACQUIRE(state.dropped); }
