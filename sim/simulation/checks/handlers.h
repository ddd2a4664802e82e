// A summary of each local handler's declaration, for the checks' models.
#ifndef RETICK_CHECKS_HANDLERS_H
#define RETICK_CHECKS_HANDLERS_H

#include "base/memory.h"

#include <retick/inspect.h>

// These are in the order in which a frame runs them.
typedef enum handler_kind {
    HANDLER_NONE, // match code
    HANDLER_EVENT,
    HANDLER_GAP,
    HANDLER_CONTROL,
    HANDLER_HIDDEN,
    HANDLER_SHOWN,
    HANDLER_FORGOTTEN,
    HANDLER_VIEW,
    HANDLER_LOCAL, // of a local event, or of a local entity's
} handler_kind;

// A component that an entity must have, or must lack.
typedef struct handler_need {
    const rtk_type *component;
    bool absent, verified;
} handler_need;

typedef struct handler {
    const rtk_declaration *code;
    handler_kind kind;
    bool verified, with_fate;
    const rtk_type *fields;
    ARRAY_OF(handler_need) needs;
    ARRAY_OF(const rtk_type *) singletons; // restricted ones, without which it doesn't run
} handler;

// One for each declaration, by its index.
typedef struct handler_list {
    handler *items;
    size_t count, capacity;
} handler_list;

handler_list handlers_read(const rtk_game *game);
void handlers_free(handler_list *handlers);

// The kind of the call that a note is about, which for Spawned and Destroyed depends on the entity.
handler_kind handler_kind_of_call(const rtk_note *note);
bool handler_is_verified(const rtk_declaration *code);
// The local fields that it names, or NULL.
const rtk_type *handler_fields(const rtk_declaration *code);

bool same_type(const rtk_type *a, const rtk_type *b);

#endif
