// Reports the comparisons that a game makes to a fuzzer.
#include "sandbox/hooks/hooks.h"

#include <string.h>
#include <strings.h>

enum {
    MAX_TEXT_BYTES = 64
};

static const sandbox_tracer *tracer;

void sandbox_trace(const sandbox_tracer *wanted) {
    tracer = wanted;
}

void tracing_notify_destroy(sandbox *box) {
    if (tracer) {
        tracer->destroying(box);
    }
}

#define CALL_SITE(box) ((uintptr_t)__builtin_return_address(0) - (box)->base)

#define COMPARISON_HOOK(name, type, left_is_constant)                                              \
    static void name(type left, type right) {                                                      \
        const sandbox *box = calling_box();                                                        \
        tracer->compared(box->environment.slot, CALL_SITE(box), (uint64_t)left, (uint64_t)right,   \
                         left_is_constant);                                                        \
    }

// Taken as signed, so that -1 is next to 0.
COMPARISON_HOOK(compare_1, int8_t, false)
COMPARISON_HOOK(compare_2, int16_t, false)
COMPARISON_HOOK(compare_4, int32_t, false)
COMPARISON_HOOK(compare_8, int64_t, false)
COMPARISON_HOOK(compare_constant_1, int8_t, true)
COMPARISON_HOOK(compare_constant_2, int16_t, true)
COMPARISON_HOOK(compare_constant_4, int32_t, true)
COMPARISON_HOOK(compare_constant_8, int64_t, true)

static void hook_switch(uint64_t value, const uint64_t *cases) {
    const sandbox *box = calling_box();
    tracer->switched(box->environment.slot, CALL_SITE(box), value, cases);
}

static void trace_texts(const char *left, const char *right, size_t max_bytes) {
    const char *const both[] = {left, right};
    max_bytes = max_bytes < MAX_TEXT_BYTES ? max_bytes : MAX_TEXT_BYTES;
    for (size_t i = 0; i < 2; i++) {
        const sandbox *box = calling_box();
        if (image_module_at(box->image, (uintptr_t)both[i] - box->base)) {
            tracer->compared_text(both[i], strnlen(both[i], max_bytes));
        }
    }
}

static int hook_strcmp(const char *left, const char *right) {
    trace_texts(left, right, SIZE_MAX);
    return strcmp(left, right);
}

static int hook_strcasecmp(const char *left, const char *right) {
    trace_texts(left, right, SIZE_MAX);
    return strcasecmp(left, right);
}

static int hook_strncmp(const char *left, const char *right, size_t size) {
    trace_texts(left, right, size);
    return strncmp(left, right, size);
}

static int hook_memcmp(const void *left, const void *right, size_t size) {
    trace_texts(left, right, size);
    return memcmp(left, right, size);
}

static char *hook_strstr(const char *text, const char *part) {
    trace_texts(text, part, SIZE_MAX);
    return strstr(text, part);
}

const hook *tracing_hooks(void) {
    static const hook hooks[] = {
        HOOK("__sanitizer_cov_trace_cmp1", compare_1),
        HOOK("__sanitizer_cov_trace_cmp2", compare_2),
        HOOK("__sanitizer_cov_trace_cmp4", compare_4),
        HOOK("__sanitizer_cov_trace_cmp8", compare_8),
        HOOK("__sanitizer_cov_trace_const_cmp1", compare_constant_1),
        HOOK("__sanitizer_cov_trace_const_cmp2", compare_constant_2),
        HOOK("__sanitizer_cov_trace_const_cmp4", compare_constant_4),
        HOOK("__sanitizer_cov_trace_const_cmp8", compare_constant_8),
        HOOK("__sanitizer_cov_trace_switch", hook_switch),
        HOOK("strcmp", hook_strcmp),
        HOOK("strcasecmp", hook_strcasecmp),
        HOOK("strncmp", hook_strncmp),
        HOOK("memcmp", hook_memcmp),
        HOOK("strstr", hook_strstr),
        {0},
    };
    return tracer ? hooks : &hooks[sizeof hooks / sizeof *hooks - 1];
}
