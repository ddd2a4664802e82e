// The loops that go over whole pages, with AVX2 where the processor has it. The results are the
// same with and without.
#ifndef RETICK_WORLD_WIDE_H
#define RETICK_WORLD_WIDE_H

#include <retick/base.h>

#if defined(__x86_64__) && defined(__GNUC__)
#define RT_MAY_HAVE_AVX2 1
#define rt_has_avx2() __builtin_cpu_supports("avx2")
#else
#define RT_MAY_HAVE_AVX2 0
#endif

uint64_t rt_hash_avx2(const void *bytes, size_t size);
// Takes at least 32 bytes.
bool rt_may_hold_nan_avx2(const uint8_t *bytes, size_t size);

#endif
