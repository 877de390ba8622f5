/* The places where firmware records a span, a value or a log line.
 *
 * Each is an event class of its own, whose id is a hash of its text and of its arguments' types.
 * The section .ctf_sites has both, as lines that end in a NUL. From those the host works out the
 * same id, and declares the class. So no linker script is needed, and no step before the build.
 *
 *     KIND LINE "TEXT"      KIND is from 1 to 4, as below. TEXT is spelt as in C.
 *     0 LINE SIZE TYPES     For the text of that size on that line.
 */
#ifndef CTF_SITES_H
#define CTF_SITES_H

#include <stdint.h>

#define CTF_KIND_BEGIN_ 1
#define CTF_KIND_END_ 2
#define CTF_KIND_VALUE_ 3
#define CTF_KIND_LOG_ 4

/* TYPES has three bits for each argument, the first lowest. */
enum {
    CTF_INT32_ = 1,
    CTF_UINT32_,
    CTF_INT64_,
    CTF_UINT64_,
    CTF_DOUBLE_,
    CTF_STRING_,
    CTF_POINTER_
};

#ifdef __cplusplus
extern "C" {
#endif
void ctf_record_mark_(uint32_t id);
void ctf_record_site_(uint32_t id, uint32_t types, ...);
#ifdef __cplusplus
}
#endif

#define CTF_INTEGER_(bytes, is_unsigned) (((bytes) == 8 ? CTF_INT64_ : CTF_INT32_) + (is_unsigned))

#ifdef __cplusplus
extern "C++" {
char (&ctf_type_(int))[CTF_INT32_];
char (&ctf_type_(unsigned))[CTF_UINT32_];
char (&ctf_type_(long))[CTF_INTEGER_(sizeof(long), 0)];
char (&ctf_type_(unsigned long))[CTF_INTEGER_(sizeof(long), 1)];
char (&ctf_type_(long long))[CTF_INT64_];
char (&ctf_type_(unsigned long long))[CTF_UINT64_];
char (&ctf_type_(double))[CTF_DOUBLE_];
char (&ctf_type_(const char *))[CTF_STRING_];
char (&ctf_type_(const volatile void *))[CTF_POINTER_];
}
#define CTF_TYPE_(value) ((uint32_t)sizeof(ctf_type_(value)))
#else
/* The condition promotes a value as a call does, and makes a pointer of an array. */
#define CTF_IS_(value, type) __builtin_types_compatible_p(__typeof__(1 ? (value) : 0), type)
/* clang-format off */
#define CTF_TYPE_(value) ((uint32_t)( \
    CTF_IS_(value, int) ? CTF_INT32_ : \
    CTF_IS_(value, unsigned) ? CTF_UINT32_ : \
    CTF_IS_(value, long) ? CTF_INTEGER_(sizeof(long), 0) : \
    CTF_IS_(value, unsigned long) ? CTF_INTEGER_(sizeof(long), 1) : \
    CTF_IS_(value, long long) ? CTF_INT64_ : \
    CTF_IS_(value, unsigned long long) ? CTF_UINT64_ : \
    (CTF_IS_(value, float) || CTF_IS_(value, double)) ? CTF_DOUBLE_ : \
    (CTF_IS_(value, char *) || CTF_IS_(value, const char *)) ? CTF_STRING_ : \
    __builtin_classify_type(value) == __builtin_classify_type((void *)0) ? CTF_POINTER_ : \
    CTF_UNKNOWN_TYPE_))
/* clang-format on */
#endif
/* Wherever it is among 8 arguments, it leaves a bit above their 24. */
#define CTF_UNKNOWN_TYPE_ 0x1fffff8u

/* A polynomial of the text's bytes, which are padded with zeros to 128. */
#define CTF_BYTE_(text, at) (uint32_t)(uint8_t)(text)[(at) < sizeof(text) ? (at) : sizeof(text) - 1]
#define CTF_FOLD_(factor, a, b, c, d) ((((a) * (factor) + (b)) * (factor) + (c)) * (factor) + (d))
#define CTF_HASH_4_(text, at) \
    CTF_FOLD_(0x01000193u, CTF_BYTE_(text, at), CTF_BYTE_(text, (at) + 1), \
              CTF_BYTE_(text, (at) + 2), CTF_BYTE_(text, (at) + 3))
#define CTF_HASH_16_(text, at) \
    CTF_FOLD_(0x502c3f11u, CTF_HASH_4_(text, at), CTF_HASH_4_(text, (at) + 4), \
              CTF_HASH_4_(text, (at) + 8), CTF_HASH_4_(text, (at) + 12))
#define CTF_HASH_64_(text, at) \
    CTF_FOLD_(0x345b8241u, CTF_HASH_16_(text, at), CTF_HASH_16_(text, (at) + 16), \
              CTF_HASH_16_(text, (at) + 32), CTF_HASH_16_(text, (at) + 48))
#define CTF_HASH_(text) (CTF_HASH_64_(text, 0) * 0x669c6901u + CTF_HASH_64_(text, 64))

/* Bit 30 keeps it apart from the recorder's own ids. */
#define CTF_SITE_ID_(kind, text, types) \
    ((CTF_HASH_(text) + ((types) * 8u + (kind)) * 0x9e3779b1u) >> 2 | 0x40000000u)

/* The text is quoted twice, since assemblers know only some of C's escapes. It needs a statement
 * with no operands, in which `%` is no sign. */
#define CTF_DESCRIBE_(kind, text, types) \
    CTF_REQUIRE_(ctf_text_must_have_at_most_128_bytes, sizeof("" text) <= 129); \
    static const uint32_t ctf_id_ = CTF_SITE_ID_(kind, text, types); \
    __asm__(CTF_IN_SECTION_( \
        ".ctf_sites", ".asciz " CTF_EXPAND_AND_QUOTE_(CTF_EXPAND_AND_QUOTE_(kind __LINE__ text))))

#define CTF_MARK_(kind, text) \
    do { \
        CTF_DESCRIBE_(kind, text, 0u); \
        ctf_record_mark_(ctf_id_); \
    } while (0)

#define CTF_SITE_(kind, text, types, ...) \
    do { \
        enum { ctf_types_ = (int)((types) & 0x1ffffff) }; \
        CTF_REQUIRE_(ctf_arguments_must_be_numbers_or_pointers, ctf_types_ < 1 << 24); \
        CTF_DESCRIBE_(kind, text, (uint32_t)ctf_types_); \
        __asm__ volatile(CTF_IN_SECTION_(".ctf_sites", ".asciz \"0 %c0 %c1 %c2\"") \
                         : \
                         : "i"(__LINE__), "i"(sizeof(text)), "i"((uint32_t)ctf_types_)); \
        ctf_record_site_(ctf_id_, (uint32_t)ctf_types_, __VA_ARGS__); \
    } while (0)

__attribute__((format(printf, 1, 2), unused)) static inline void
ctf_check_format_(const char *format, ...) {
    (void)format;
}

#define CTF_CHECK_FORMAT_(...) (0 ? ctf_check_format_(__VA_ARGS__) : (void)0)

#define CTF_TENTH_(text, a, b, c, d, e, f, g, h, count, ...) count
#define CTF_COUNT_(...) CTF_TENTH_(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0, none)

#define CTF_LOG_(count, ...) \
    do { \
        CTF_CHECK_FORMAT_(__VA_ARGS__); \
        CTF_JOIN_(CTF_LOG_OF_, count)(__VA_ARGS__); \
    } while (0)
#define CTF_LOG_OF_0(text) CTF_SITE_(CTF_KIND_LOG_, text, 0u, 0)
#define CTF_LOG_OF_1(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_1_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_2(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_2_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_3(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_3_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_4(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_4_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_5(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_5_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_6(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_6_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_7(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_7_(__VA_ARGS__), __VA_ARGS__)
#define CTF_LOG_OF_8(text, ...) \
    CTF_SITE_(CTF_KIND_LOG_, text, CTF_TYPES_8_(__VA_ARGS__), __VA_ARGS__)

#define CTF_TYPES_1_(value) CTF_TYPE_(value)
#define CTF_TYPES_2_(value, ...) CTF_THEN_(value, CTF_TYPES_1_(__VA_ARGS__))
#define CTF_TYPES_3_(value, ...) CTF_THEN_(value, CTF_TYPES_2_(__VA_ARGS__))
#define CTF_TYPES_4_(value, ...) CTF_THEN_(value, CTF_TYPES_3_(__VA_ARGS__))
#define CTF_TYPES_5_(value, ...) CTF_THEN_(value, CTF_TYPES_4_(__VA_ARGS__))
#define CTF_TYPES_6_(value, ...) CTF_THEN_(value, CTF_TYPES_5_(__VA_ARGS__))
#define CTF_TYPES_7_(value, ...) CTF_THEN_(value, CTF_TYPES_6_(__VA_ARGS__))
#define CTF_TYPES_8_(value, ...) CTF_THEN_(value, CTF_TYPES_7_(__VA_ARGS__))
#define CTF_THEN_(value, others) (CTF_TYPE_(value) | (others) << 3)

#endif
