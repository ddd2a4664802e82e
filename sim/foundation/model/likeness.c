// A coarser identity for findings than their stable id.
#include "model/likeness.h"

#include "model/identity.h"

#include <stdlib.h>
#include <string.h>

uint64_t finding_likeness(const char *kind, const char *field, const char *message) {
    char *unquoted = must_allocate(strlen(message) + 1, 1);
    bool quoted = false;
    for (char *end = unquoted; *message; message++) {
        quoted ^= *message == '"';
        if (!quoted) {
            *end++ = *message;
        }
    }
    uint64_t likeness = finding_stable_id(kind, &(finding){.field = field, .message = unquoted});
    free(unquoted);
    return likeness;
}
