/* Records a firmware's events as Common Trace Format packets. docs/recorder.md is the manual. */
#ifndef CTF_RECORDER_H
#define CTF_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* FreeRTOSConfig.h may have settings. If it is not what includes this, it must come first. */
#if !defined(CTF_FREERTOS_H) && __has_include("FreeRTOSConfig.h")
#include "FreeRTOS.h"
#endif

#include "ctf/settings.h"
#include "ctf/sites.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sends up to `count` bytes, and returns how many it is done with. The others are offered again,
 * at the same address, so a DMA transfer can return 0 until it has ended. */
typedef size_t ctf_send_function(const void *bytes, size_t count);

/* Offers `send` the next bytes, and returns whether more are waiting. It must not run twice at
 * once. A ring gives its packets only while it is stopped. */
bool ctf_drain(ctf_send_function *send);

/* Keeps up with the clock, and ends a packet that has waited for CTF_FLUSH_MS. Something must
 * call it twice in each wrap of the clock. ctf_drain and FreeRTOS's tick do. */
void ctf_poll(void);

/* Ends the open packet, so that all events so far can be drained. */
void ctf_flush(void);

/* Recording begins with the first event. A fault stops it, and so does a ring that has outlived
 * a reset, which ctf_start discards. Events count as dropped while it is stopped. */
void ctf_stop(void);
void ctf_start(void);
bool ctf_is_stopped(void);

/* The events that were not recorded, modulo 2^32. */
uint32_t ctf_dropped(void);

/* Records the event `fault` at its caller, as for a failed assertion, and stops. */
void ctf_fault(void);

/* Records a text that is only known at run time. It is cut to 95 bytes. */
void ctf_print(const char *text);

#if CTF_INTERRUPTS
/* The first and the last call of a handler. A second exit does nothing. */
void ctf_isr_enter(void);
void ctf_isr_exit(void);
#else
#define ctf_isr_enter() ((void)0)
#define ctf_isr_exit() ((void)0)
#endif

#ifdef __cplusplus
}
#endif

/* Each of these takes a string literal of up to 128 bytes, which stays in the ELF file. */
#if CTF_SPANS
#define CTF_SPAN_BEGIN(name) CTF_MARK_(CTF_KIND_BEGIN_, name)
#define CTF_SPAN_END(name) CTF_MARK_(CTF_KIND_END_, name)
#else
#define CTF_SPAN_BEGIN(name) ((void)0)
#define CTF_SPAN_END(name) ((void)0)
#endif

/* The value is any integer or floating-point number. */
#if CTF_VALUES
#define CTF_VALUE(name, value) CTF_SITE_(CTF_KIND_VALUE_, name, CTF_TYPE_(value), value)
#else
#define CTF_VALUE(name, value) ((void)(value))
#endif

/* As printf, with up to 8 arguments. */
#if CTF_LOGS
#define CTF_LOG(...) CTF_LOG_(CTF_COUNT_(__VA_ARGS__), __VA_ARGS__)
#else
#define CTF_LOG(...) CTF_CHECK_FORMAT_(__VA_ARGS__)
#endif

#if CTF_CORTEX_M
#include "ctf/cortex_m.h"
#endif

#endif
