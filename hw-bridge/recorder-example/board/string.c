/* The bytes are volatile, or the compiler would make each loop a call of its own function. */
#include "string.h"

void *memcpy(void *to, const void *from, size_t count) {
    for (size_t at = 0; at < count; at++) {
        ((volatile char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

void *memset(void *to, int byte, size_t count) {
    for (size_t at = 0; at < count; at++) {
        ((volatile char *)to)[at] = (char)byte;
    }
    return to;
}

size_t strlen(const char *text) {
    size_t count = 0;
    while (((const volatile char *)text)[count] != 0) {
        count++;
    }
    return count;
}
