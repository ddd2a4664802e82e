// Keeping the first error of a registration, a tick or a frame.
#ifndef RETICK_WORLD_ERRORS_H
#define RETICK_WORLD_ERRORS_H

#include <retick/base.h>

typedef struct rt_errors {
    rtk_status status;
    char message[512];
    const char *subject; // what is being declared or run; messages start with it
    // Called at once, as a game that was handed NULL may not live to see its tick end.
    void (*notify)(void *context, const char *message);
    void *context;
} rt_errors;

// Returns `status`.
rtk_status rt_fail(rt_errors *errors, rtk_status status, const char *format, ...) RTK_PRINTF(3, 4);

static inline void rt_errors_clear(rt_errors *errors) {
    errors->status = RTK_OK;
    errors->message[0] = '\0';
}

#endif
