// Keeping the first error of a registration, a tick or a frame.
#include "world/errors.h"

#include <stdarg.h>
#include <stdio.h>

rtk_status rt_fail(rt_errors *errors, rtk_status status, const char *format, ...) {
    if (errors->status != RTK_OK) {
        return status;
    }
    errors->status = status;
    int used = 0;
    if (errors->subject) {
        used = snprintf(errors->message, sizeof errors->message, "%.100s: ", errors->subject);
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(errors->message + used, sizeof errors->message - (size_t)used, format, arguments);
    va_end(arguments);
    if (errors->notify) {
        errors->notify(errors->context, errors->message);
    }
    return status;
}

const char *rtk_status_name(rtk_status status) {
    switch (status) {
    case RTK_OK: return "ok";
    case RTK_NOT_FOUND: return "not found";
    case RTK_REFUSED: return "refused";
    case RTK_MISUSE: return "misuse";
    case RTK_BAD_DATA: return "bad data";
    case RTK_LIMIT: return "past a limit";
    case RTK_NO_MEMORY: return "out of memory";
    }
    return "unknown status";
}
