// How the checks report findings. A finding's id is made from its code and subject, which must
// therefore never change. Its message may be reworded freely.
#ifndef RETICK_CHECKS_REPORT_H
#define RETICK_CHECKS_REPORT_H

#include "checks/internal.h"

// Reports `found` with a message that starts with the machine's name in quotes.
__attribute__((format(printf, 3, 4))) void check_fail(const checked_machine *machine, finding found,
                                                      const char *format, ...);
// Starts a finding of kind invariant. `subject` may be NULL.
finding violation(const char *check, uint32_t tick, const char *code, const char *subject);

typedef struct mismatch {
    const char *check;
    const char *expected_name;
    const rtk_world *expected; // may be NULL
    const rtk_world *actual;
    uint64_t expected_hash;
} mismatch;

// Reports a desync, with the first fields that differ. Returns false, and reports nothing, if the
// worlds differ only in ignored fields.
bool report_desync(const checked_machine *machine, const mismatch *worlds);

typedef struct subject_text {
    char text[1024];
} subject_text;

subject_text join_subject(const char *const *lines);
// Joins the texts, one to a line. The result lasts until the end of the statement.
#define SUBJECT(...) join_subject((const char *[]){__VA_ARGS__, NULL}).text

// An entity's number varies with the seed, so a subject says only whether there is an entity.
static inline const char *entity_subject(rtk_entity entity) {
    return is_entity(entity) ? "entity" : "";
}

#endif
