// Gives the findings of the checks the code and the subject that their ids are made of.
#ifndef RETICK_CHECKS_CODES_H
#define RETICK_CHECKS_CODES_H

#include "checks/internal.h"

#include <stdio.h>

typedef struct subject_text {
    char text[1024];
} subject_text;

static inline subject_text subject_of(const char *const *lines) {
    subject_text joined = {""};
    for (size_t i = 0, size = 0; lines[i] && size < sizeof joined.text; i++) {
        size += (size_t)snprintf(joined.text + size, sizeof joined.text - size, "%s%s",
                                 i ? "\n" : "", lines[i]);
    }
    return joined;
}

// The texts, one to a line. The result lasts until the end of the statement.
#define SUBJECT(...) subject_of((const char *[]){__VA_ARGS__, NULL}).text

// An entity's number varies with the seed, so a subject says only whether there is an entity.
static inline const char *entity_subject(rtk_entity entity) {
    return is_entity(entity) ? "entity" : "";
}

static inline finding with_code(finding found, const char *code, const char *subject) {
    found.code = code;
    found.subject = subject;
    return found;
}

#endif
