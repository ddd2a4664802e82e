// A type as the runtime keeps it: its field table, checked, with what follows from it.
#ifndef RETICK_WORLD_TYPE_H
#define RETICK_WORLD_TYPE_H

#include "world/errors.h"
#include "world/memory.h"

#include <retick/inspect.h>

// The two kinds of world, which have columns of their own.
typedef enum rt_space {
    RT_MATCH,
    RT_LOCAL,
    RT_SPACE_COUNT
} rt_space;

enum {
    RT_NO_COLUMN = UINT16_MAX
};

typedef struct rt_type {
    rtk_type_info info;
    const char *name;
    rtk_role role;
    uint32_t size;
    const struct rt_type **nested; // for each field: its struct's type, or NULL
    struct rt_type *host;
    rtk_blend_fn *blend;
    struct rt_restriction *restriction; // see match/authority.h
    const rtk_type *owner_write;        // the command that writes it
    bool is_static, hides_entity;
    uint32_t send_rate;

    uint32_t index;                  // in the schema
    uint16_t column[RT_SPACE_COUNT]; // for components and singletons
    uint32_t command_index, event_index;
    uint32_t depth;  // of structs within it
    uint64_t digest; // of all in the table that machines must agree on
    size_t encoded_max;
    bool built_in; // made and sent by the runtime alone
    bool flat;     // its bytes in memory are its encoding, unless they hold a NaN
    bool has_float, has_double, has_random, has_quantized, has_dynamic, has_entity;
    bool declared_local;          // by rtk_add_local_type
    const char *local_only_field; // the name of one that can't be part of the match
} rt_type;

// Reads a table of any version, by index from 0. False at its end.
bool rt_read_field(const rtk_type *type, uint32_t index, rtk_field *field);

// Fills in what follows from info.fields and nested, or refuses the table.
rtk_status rt_type_analyse(rt_type *type, rt_errors *errors);

// How many of a field's items are in use; never more than fit. `at` is the field's own address.
uint32_t rt_item_count(const rtk_field *field, const void *at);
// The floats in one value of a kind: 0 unless it is a float, a vector or a quaternion.
uint32_t rt_float_count(rtk_kind kind);
// The length of the text in a char array, which may lack its terminating zero.
size_t rt_text_length(const void *text, size_t size);
// Finds word number `index` of a field's names. False if there aren't that many.
bool rt_value_name(const char *names, uint64_t index, const char **word, size_t *size);

bool rt_is_zero(const uint8_t *bytes, size_t size);
// Gives one field of a value its default. The field must be zero. `constructed` is the value as an
// outer C++ struct initializes it, or NULL.
void rt_set_field_default(const rtk_field *field, uint8_t *value, const uint8_t *constructed);

// Whether two games' versions of a type are the same, in memory too.
bool rt_same_layout(const rt_type *a, const rt_type *b);

// Such as "a component", for messages.
const char *rt_role_name(rtk_role role);

static inline bool rt_is_restricted(const rt_type *type) {
    return type->info.audience != RTK_AUDIENCE_ALL;
}

#endif
