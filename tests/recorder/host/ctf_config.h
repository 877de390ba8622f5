/* A machine on the host, whose clock and interrupts the tests set. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
extern uint64_t now;
extern __thread uint32_t own_core, own_interrupt;
uint64_t read_clock(void);
uint32_t take_lock(void);
void give_lock(uint32_t key);
#ifdef __cplusplus
}
#endif

#define CTF_CLOCK() read_clock()
#ifndef CTF_CLOCK_HZ
#define CTF_CLOCK_HZ (25 * 1000 * 1000)
#endif
#define CTF_LOCK() take_lock()
#define CTF_UNLOCK(key) give_lock(key)
#define CTF_INTERRUPT() own_interrupt
#define CTF_CORE() own_core
