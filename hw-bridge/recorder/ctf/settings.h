/* The defaults of the settings. docs/recorder.md says what each is for. */
#ifndef CTF_SETTINGS_H
#define CTF_SETTINGS_H

#define CTF_STREAM 1
#define CTF_RTT 2
#define CTF_RING 3
#define CTF_KEPT_RING 4

#if defined(CTF_CONFIG_FILE)
#include CTF_CONFIG_FILE
#elif __has_include("ctf_config.h")
#include "ctf_config.h"
#endif

#ifndef CTF_MODE
#define CTF_MODE CTF_STREAM
#endif
#ifndef CTF_BUFFER_BYTES
#define CTF_BUFFER_BYTES 8192
#endif
#ifndef CTF_PACKET_BYTES
#define CTF_PACKET_BYTES (CTF_BUFFER_BYTES < 2048 ? 256 : 512)
#endif
#ifndef CTF_CLOCK_BITS
#define CTF_CLOCK_BITS 32
#endif
#ifndef CTF_FLUSH_MS
#define CTF_FLUSH_MS 50
#endif
#ifndef CTF_CRC
#define CTF_CRC 0
#endif

#ifndef CTF_INTERRUPTS
#define CTF_INTERRUPTS 1
#endif
#ifndef CTF_SPANS
#define CTF_SPANS 1
#endif
#ifndef CTF_VALUES
#define CTF_VALUES 1
#endif
#ifndef CTF_LOGS
#define CTF_LOGS 1
#endif

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define CTF_CORTEX_M 1
#else
#define CTF_CORTEX_M 0
#endif

/* A compiler that meets a false condition shows `name` in its message. */
#define CTF_REQUIRE_(name, condition) \
    typedef char name[(condition) ? 1 : -1] __attribute__((unused))

#define CTF_QUOTE_(...) #__VA_ARGS__
#define CTF_EXPAND_AND_QUOTE_(...) CTF_QUOTE_(__VA_ARGS__)
#define CTF_JOIN_(first, second) first##second
#define CTF_EXPAND_AND_JOIN_(first, second) CTF_JOIN_(first, second)

/* Assembly for a section that is in the ELF file, but not in the target's memory. */
#define CTF_IN_SECTION_(name, lines) ".pushsection " name ", \"\"\n" lines "\n.popsection"

#endif
