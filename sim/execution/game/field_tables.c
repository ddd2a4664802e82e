// Compares the gaps in each field table with the struct's real padding, which is known from debug
// information or, failing that, from the compiler.
#include "game/field_tables.h"

#include "base/digest.h"
#include "debuginfo/layout.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define CONSEQUENCE "so it would never be compared, saved or sent (rule field-types)"

// The bytes of one struct that no entry of its table covers. A nested struct has its own table.
typedef struct table_gaps {
    const rtk_type_info *info;
    bool *is_gap;
} table_gaps;

static bool has_gap(const table_gaps *gaps, byte_range bytes) {
    return memchr(gaps->is_gap + bytes.start, true, bytes.end - bytes.start) != NULL;
}

static table_gaps find_gaps(const rtk_type_info *info) {
    table_gaps gaps = {info, must_allocate(info->type->size + 1, sizeof(bool))};
    memset(gaps.is_gap, true, info->type->size);
    for (uint32_t i = 0; i < info->field_count; i++) {
        memset(gaps.is_gap + info->fields[i].offset, false, info->fields[i].size);
    }
    return gaps;
}

// ---- With debug information

// Such as `_pad`, `padding2` or `reserved`, but not `paddle`.
static bool is_named_as_padding(const char *path) {
    static const char *const words[] = {"padding", "pad", "reserved", "unused"};
    const char *name = path + strspn(path, "_");
    name += strncmp(name, "m_", 2) == 0 ? 2 : 0;
    for (size_t i = 0; i < RTK_COUNT_(words); i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(name, words[i], length) == 0) {
            return !name[length + strspn(name + length, "_0123456789[]")];
        }
    }
    return false;
}

typedef struct member_search {
    const table_gaps *gaps;
    char *unlisted; // its path
} member_search;

static bool wants_bytes(void *context, byte_range bytes) {
    return has_gap(((member_search *)context)->gaps, bytes);
}

static bool note_member(void *context, const layout_field *field) {
    member_search *search = context;
    if (!is_named_as_padding(field->path)) {
        search->unlisted = must_have(strndup(field->path, strcspn(field->path, "[")));
    }
    return !search->unlisted;
}

// Whether some member, maybe of a base class or an anonymous struct, is the one that a field names.
static bool has_member(const data_type *record, const rtk_field *field, size_t offset) {
    size_t length = strcspn(field->name, ".[");
    for (size_t i = 0; i < record->members.count; i++) {
        const data_member *member = &record->members.items[i];
        size_t start = offset + member->offset;
        bool holds = start <= field->offset && field->offset < start + member->type->size;
        if (holds && (member->name ? strlen(member->name) == length &&
                                         strncmp(member->name, field->name, length) == 0
                                   : has_member(member->type, field, start))) {
            return true;
        }
    }
    return false;
}

// NULL if there is none, or if the name is another struct's, as it can be in another source file.
static const data_type *find_struct(const sandbox_image *image, const rtk_type_info *info) {
    char *error = NULL;
    const char *const files[] = {sandbox_image_file(image, 0), NULL};
    const layout *found = layout_find_in(files, info->type->name, &error);
    free(error);
    bool is_same = found && found->root->size == info->type->size;
    for (uint32_t i = 0; is_same && i < info->field_count; i++) {
        is_same = has_member(found->root, &info->fields[i], 0);
    }
    return is_same ? found->root : NULL;
}

static char *check_members(const table_gaps *gaps, const data_type *record) {
    member_search search = {gaps, NULL};
    layout_walk(record, &(layout_visitor){wants_bytes, note_member, &search});
    const char *name = gaps->info->type->name;
    char *problem =
        search.unlisted
            ? must_format("the field table of %s leaves out the member %s.%s, " CONSEQUENCE
                          ". Add it to the table",
                          name, name, search.unlisted)
            : NULL;
    free(search.unlisted);
    return problem;
}

// ---- Without it

static char *check_padding(const table_gaps *gaps, sandbox *box) {
    const rtk_type *type = gaps->info->type;
    if (type->struct_size <= offsetof(rtk_type, mark_members) || !type->mark_members) {
        return NULL;
    }
    uint8_t *members = must_allocate(type->size, 1);
    bool has_faulted = sandbox_call(box, type->mark_members, members);
    char *problem = NULL;
    for (uint32_t at = 0; at < type->size && !problem && !has_faulted; at++) {
        if (gaps->is_gap[at] && members[at]) {
            problem =
                must_format("the field table of %s leaves out a member at byte %u, " CONSEQUENCE
                            ". Add it to the table. Compile with -g to see its name",
                            type->name, at);
        }
    }
    free(members);
    return problem;
}

// ---- Types

typedef struct table_check {
    const sandbox_image *image;
    sandbox *box;
    const rtk_game *game;
    ARRAY_OF(const rtk_type_info *) types; // those of the match, and the structs within them
} table_check;

static void add_type(table_check *self, const rtk_type_info *info) {
    for (size_t i = 0; i < self->types.count; i++) {
        if (self->types.items[i] == info) {
            return;
        }
    }
    *ARRAY_PUSH(&self->types) = info;
    for (uint32_t i = 0; i < info->field_count; i++) {
        if (info->fields[i].values.kind == RTK_KIND_STRUCT) {
            add_type(self, rtk_game_find_type(self->game, info->fields[i].type->name));
        }
    }
}

// Differs for another table, or for another build of the game.
static uint64_t key_of(const table_check *self, const table_gaps *gaps) {
    struct stat file = {0};
    stat(sandbox_image_file(self->image, 0), &file);
    const uint64_t parts[] = {file.st_dev, file.st_ino, (uint64_t)file.st_mtim.tv_sec,
                              (uint64_t)file.st_mtim.tv_nsec};
    const rtk_type *type = gaps->info->type;
    return digest_bytes(digest_bytes(digest_text(0, type->name), parts, sizeof parts), gaps->is_gap,
                        type->size);
}

// Reading debug information is slow, and each run builds many copies of its game.
static char *check_gaps(const table_check *self, const table_gaps *gaps) {
    static ARRAY_OF(uint64_t) passed;
    uint64_t key = key_of(self, gaps);
    for (size_t i = 0; i < passed.count; i++) {
        if (passed.items[i] == key) {
            return NULL;
        }
    }
    const data_type *record = find_struct(self->image, gaps->info);
    char *problem = record ? check_members(gaps, record) : check_padding(gaps, self->box);
    if (!problem) {
        *ARRAY_PUSH(&passed) = key;
    }
    return problem;
}

char *field_tables_check(const sandbox_image *image, sandbox *box, const rtk_game *game) {
    table_check self = {image, box, .game = game};
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (info->in_match && !info->internal) {
            add_type(&self, info);
        }
    }
    char *problem = NULL;
    for (size_t i = 0; i < self.types.count && !problem; i++) {
        table_gaps gaps = find_gaps(self.types.items[i]);
        if (has_gap(&gaps, (byte_range){0, gaps.info->type->size})) {
            problem = check_gaps(&self, &gaps);
        }
        free(gaps.is_gap);
    }
    free((void *)self.types.items);
    return problem;
}
