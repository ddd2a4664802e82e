// Leaves fields out of comparisons. An adapter game's worlds already lack them.
#include "game/ignored.h"

#include "base/digest.h"
#include "base/string_list.h"
#include "base/suggest.h"
#include "game/mask.h"

#include <stdlib.h>
#include <string.h>

typedef struct filter {
    mask ignored;
    bool (*each)(void *context, const rtk_difference *difference);
    void *context;
} filter;

static mask mask_of(const run_options *options, const rtk_world *world) {
    mask ignored = {0};
    bool is_ecs = !rtk_game_get_info(rtk_world_game(world))->adapter;
    for (size_t i = 0; is_ecs && i < options->ignored_count; i++) {
        free(mask_add_described(&ignored, options->ignored[i]));
    }
    return ignored;
}

static bool forward_unless_ignored(void *context, const rtk_difference *difference) {
    const filter *self = context;
    return mask_covers(&self->ignored, difference->field) || self->each(self->context, difference);
}

void ignored_diff(const run_options *options, const rtk_world *left, const rtk_world *right,
                  bool (*each)(void *context, const rtk_difference *difference), void *context) {
    filter self = {mask_of(options, left), each, context};
    rtk_world_diff(left, right, forward_unless_ignored, &self);
    mask_clear(&self.ignored);
}

void ignored_each_field(const run_options *options, const rtk_world *world,
                        bool (*each)(void *context, const rtk_difference *field), void *context) {
    filter self = {mask_of(options, world), each, context};
    rtk_world_each_field(world, forward_unless_ignored, &self);
    mask_clear(&self.ignored);
}

static bool add_to_hash(void *context, const rtk_difference *field) {
    uint64_t *hash = context;
    const rtk_scalar *value = &field->left;
    rtk_entity entities[] = {field->entity, value->entity};
    *hash = digest_bytes(digest_text(*hash, field->field), entities, sizeof entities);
    *hash = value->kind == RTK_KIND_TEXT ? digest_bytes(*hash, value->text, value->text_size)
                                         : digest_number(*hash, value->bits);
    return true;
}

uint64_t ignored_hash(const run_options *options, const rtk_world *world) {
    uint64_t hash = 0;
    filter self = {mask_of(options, world), add_to_hash, &hash};
    if (self.ignored.paths.count) {
        rtk_world_each_field(world, forward_unless_ignored, &self);
    } else {
        hash = rtk_world_hash(world);
    }
    mask_clear(&self.ignored);
    return hash;
}

// Lists `path`, which it takes over, and all within it, without indices.
static void list_names(string_list *names, const rtk_game *game, const rtk_type *type, char *path) {
    *ARRAY_PUSH(names) = path;
    const rtk_type_info *info = type ? rtk_game_find_type(game, type->name) : NULL;
    for (uint32_t i = 0; info && i < info->field_count; i++) {
        const rtk_field *field = &info->fields[i];
        list_names(names, game, field->type, must_format("%s.%s", path, field->name));
        rtk_kind kind = field->values.kind;
        bool is_vector = kind >= RTK_KIND_VEC2 && kind <= RTK_KIND_QUAT;
        for (size_t axis = 0; is_vector && axis < field->values.size / sizeof(float); axis++) {
            *ARRAY_PUSH(names) = must_format("%s.%s.%c", path, field->name, "xyzw"[axis]);
        }
    }
}

static bool is_listed(const string_list *names, const char *entry) {
    char *bare = must_allocate(strlen(entry) + 1, 1);
    bool in_index = false;
    for (char *end = bare; *entry; entry++) {
        if (!in_index && !strchr("[ \t", *entry)) {
            *end++ = *entry;
        }
        in_index = *entry == '[' || (in_index && *entry != ']');
    }
    bool listed = string_list_has(names, bare);
    free(bare);
    return listed;
}

char *ignored_check_names(const run_options *options, const rtk_game *game) {
    string_list names = {0};
    const rtk_type_info *info;
    for (uint32_t i = 0; options->ignored_count && (info = rtk_game_type(game, i)); i++) {
        if (info->in_match && !info->internal &&
            (info->type->role == RTK_ROLE_COMPONENT || info->type->role == RTK_ROLE_SINGLETON)) {
            list_names(&names, game, info->type, must_copy(info->type->name));
        }
    }
    char *problem = NULL;
    for (size_t i = 0; !problem && i < options->ignored_count; i++) {
        if (!is_listed(&names, options->ignored[i])) {
            problem = suggest_name("field to ignore", options->ignored[i],
                                   (const char *const *)names.items, names.count);
        }
    }
    string_list_clear(&names);
    return problem;
}
