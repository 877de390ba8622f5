/* What the recorder needs of the machine, and the checks of the settings. Part of ctf_recorder.c.
 */

#if !defined(CTF_CLOCK) || !defined(CTF_CLOCK_HZ)
#error \
    "Define CTF_CLOCK() as a counter that counts up, and CTF_CLOCK_HZ as its frequency. Do so in \
FreeRTOSConfig.h, before it includes ctf_freertos.h, or with no kernel in ctf_config.h."
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_INT__ != 4
#error "The recorder needs a little-endian machine whose int has 32 bits."
#endif

CTF_REQUIRE_(CTF_CLOCK_HZ_must_be_a_constant_under_4_GHz,
             (CTF_CLOCK_HZ) > 0 && (uint64_t)(CTF_CLOCK_HZ) >> 32 == 0);
CTF_REQUIRE_(CTF_CLOCK_BITS_must_be_from_16_to_32_or_64,
             (CTF_CLOCK_BITS >= 16 && CTF_CLOCK_BITS <= 32) || CTF_CLOCK_BITS == 64);
CTF_REQUIRE_(CTF_MODE_must_be_one_of_the_four, CTF_MODE >= CTF_STREAM && CTF_MODE <= CTF_KEPT_RING);
CTF_REQUIRE_(CTF_PACKET_BYTES_must_be_a_multiple_of_4_from_256_to_4096,
             (CTF_PACKET_BYTES) % 4 == 0 && (CTF_PACKET_BYTES) >= 256 &&
                 (CTF_PACKET_BYTES) <= 4096);
CTF_REQUIRE_(CTF_BUFFER_BYTES_must_be_a_multiple_of_4_and_hold_4_packets,
             (CTF_BUFFER_BYTES) % 4 == 0 && (CTF_BUFFER_BYTES) >= 4 * (CTF_PACKET_BYTES));
CTF_REQUIRE_(CTF_CRC_needs_ctf_drain_which_RTT_does_without, !CTF_CRC || CTF_MODE != CTF_RTT);

#if !defined(CTF_CORES) && defined(CTF_FREERTOS_H) && defined(configNUMBER_OF_CORES)
#define CTF_CORES configNUMBER_OF_CORES
#define CTF_CORE() portGET_CORE_ID()
#endif
#ifndef CTF_CORES
#define CTF_CORES 1
#endif

#if CTF_CORES == 1
#define CORE() 0u
#elif defined(CTF_CORE)
#define CORE() ((uint32_t)CTF_CORE())
#else
#error "With several cores, define CTF_CORE() as the number of the one that runs."
#endif

#if CTF_CORTEX_M && !defined(CTF_INTERRUPT)
#define CTF_INTERRUPT() ctf_exception_number()
#endif
#ifndef CTF_INTERRUPT
#error \
    "Only Cortex-M has a port. Define CTF_INTERRUPT() as the number of the interrupt that runs, \
from 1 to 511, or 0 outside interrupts."
#endif

#define ALWAYS_INLINE __attribute__((always_inline)) static inline
#define WORDS __attribute__((aligned(4)))
#define NEVER_INLINE __attribute__((noinline)) static

/* For a Cortex-M0, Clang makes calls to a library of these. A word is read or written whole anyway.
 */
#if defined(__clang__) && defined(__ARM_ARCH_6M__)
#define ACQUIRE(word) \
    __extension__({ \
        const __typeof__(word) seen = *(const volatile __typeof__(word) *)&(word); \
        __asm__ volatile("dmb" ::: "memory"); \
        seen; \
    })
#define RELEASE(word, value) \
    __extension__({ \
        __asm__ volatile("dmb" ::: "memory"); \
        *(volatile __typeof__(word) *)&(word) = (value); \
    })
#else
#define ACQUIRE(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define RELEASE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#endif

#if defined(CTF_LOCK)
ALWAYS_INLINE uint32_t lock(void) { return CTF_LOCK(); }
ALWAYS_INLINE void unlock(uint32_t key) { CTF_UNLOCK(key); }
#elif CTF_CORTEX_M && CTF_CORES == 1
ALWAYS_INLINE uint32_t lock(void) { return ctf_mask_interrupts(); }
ALWAYS_INLINE void unlock(uint32_t key) { ctf_restore_interrupts(key); }
#elif CTF_CORTEX_M && defined(__ARM_FEATURE_LDREX)
/* The number of the core that has the lock, plus one. */
static uint32_t lock_owner;

/* A core finds itself the owner only if it has faulted inside the lock. */
static uint32_t lock(void) {
    const uint32_t key = ctf_mask_interrupts(), self = CORE() + 1;
    uint32_t owner = 0;
    while (!__atomic_compare_exchange_n(&lock_owner, &owner, self, true, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED) &&
           owner != self) {
        owner = 0;
    }
    return key;
}

ALWAYS_INLINE void unlock(uint32_t key) {
    __atomic_store_n(&lock_owner, 0, __ATOMIC_RELEASE);
    ctf_restore_interrupts(key);
}
#else
#error "No lock is supplied for this machine. Define CTF_LOCK() to keep out interrupts and other \
cores and to give a key, and CTF_UNLOCK(key) to undo that."
#endif

#if CTF_CLOCK_BITS == 64
typedef uint64_t clock_value;
#define CLOCK_MASK UINT64_MAX
#else
typedef uint32_t clock_value;
#define CLOCK_MASK (UINT32_MAX >> (32 - CTF_CLOCK_BITS))
#endif
