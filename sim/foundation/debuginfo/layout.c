// Works out where a type's padding and pointers lie, once for each build of a game.
#include "debuginfo/layout.h"

#include "debuginfo/type_reader.h"

#include <retick/base.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PADDING_GAP_BYTES = 256 // padding bytes that are closer than this share a range
};

typedef struct cached_layout {
    struct cached_layout *next;
    char *key;
    type_reader reader; // owns the types
    layout type;
} cached_layout;

static void add_untyped(layout *type, size_t offset, size_t size) {
    byte_range *last = type->untyped.count ? &type->untyped.items[type->untyped.count - 1] : NULL;
    if (last && last->end == offset) {
        last->end += size;
    } else {
        *ARRAY_PUSH(&type->untyped) = (byte_range){offset, offset + size};
    }
}

// Nothing says which member of a union is in use, so its pointers can only be recognized by value.
static void classify_bytes(layout *type, data_member member, bool in_union) {
    const data_type *part = member.type;
    bool holds_bytes = part->kind == TYPE_ARRAY && part->item->size == 1 && part->size >= 8;
    bool is_wide = part->kind <= TYPE_UNSIGNED && part->size == 8 && !member.bit_count;
    if (!in_union && (part->kind == TYPE_UNION || holds_bytes || is_wide)) {
        add_untyped(type, member.offset, part->size);
    } else if (!in_union && part->kind == TYPE_POINTER) {
        *ARRAY_PUSH(&type->pointers) = member.offset;
    }
    for (size_t i = 0; i < part->count && part->size; i++) {
        data_member item = {.type = part->item, .offset = member.offset + i * part->item->size};
        classify_bytes(type, item, in_union);
    }
    for (size_t i = 0; i < part->members.count; i++) {
        data_member inner = part->members.items[i];
        inner.offset += member.offset;
        classify_bytes(type, inner, in_union || part->kind == TYPE_UNION);
    }
    if (data_type_is_scalar(part)) {
        byte_range bytes = {member.offset, member.offset + data_member_size(&member)};
        layout_field field = {NULL, part, bytes, member.first_bit, member.bit_count};
        for (size_t at = bytes.start; at < bytes.end; at++) {
            type->used_bits[at] |= layout_field_bits(&field, at);
        }
    }
}

static void find_padded_ranges(layout *type) {
    for (size_t at = 0; at < type->root->size; at++) {
        byte_range *last = type->padded.count ? &type->padded.items[type->padded.count - 1] : NULL;
        if (type->used_bits[at] == UINT8_MAX) {
            continue;
        }
        if (last && at - last->end < PADDING_GAP_BYTES) {
            last->end = at + 1;
        } else {
            *ARRAY_PUSH(&type->padded) = (byte_range){at, at + 1};
        }
    }
}

// The key changes whenever one of the files is rebuilt.
static char *cache_key(const char *const *files, const char *type_name) {
    char *key = must_copy(type_name);
    const char *path;
    for (size_t i = 0; (path = files[i]); i++) {
        struct stat file = {0};
        stat(path, &file);
        char *longer = must_format("%s\n%s %ld %ld.%ld", key, path, file.st_size,
                                   file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
        free(key);
        key = longer;
    }
    return key;
}

static const data_type *read_named_type(type_reader *reader, const char *const *files,
                                        const char *name, char **error) {
    for (; *files; files++) {
        debug_module *module = debug_module_open(*files, -1);
        type_index_add(&reader->index, module);
        debug_module_close(module);
    }
    Dwarf_Die entry;
    bool is_found = type_index_find(&reader->index, name, &entry, error);
    const data_type *root = is_found ? type_reader_read(reader, entry) : NULL;
    if (root && reader->problem) {
        *error = must_copy(reader->problem);
        return NULL;
    }
    if (root && root->size > RTK_MAX_SAVE_BYTES) {
        *error = must_format("the type has %zu bytes, and a save can have at most %d", root->size,
                             RTK_MAX_SAVE_BYTES);
        return NULL;
    }
    return root;
}

const layout *layout_find_in(const char *const *files, const char *type_name, char **error) {
    static cached_layout *cache;
    char *key = cache_key(files, type_name);
    for (cached_layout *each = cache; each; each = each->next) {
        if (strcmp(each->key, key) == 0) {
            free(key);
            return &each->type;
        }
    }
    type_reader reader = {0};
    const data_type *root = read_named_type(&reader, files, type_name, error);
    if (!root) {
        type_reader_free(&reader);
        free(key);
        return NULL;
    }
    cached_layout *added = must_allocate(1, sizeof *added);
    *added = (cached_layout){cache, key, reader, {.root = root}};
    cache = added;
    added->type.used_bits = must_allocate(root->size + 1, 1);
    classify_bytes(&added->type, (data_member){.type = root}, false);
    find_padded_ranges(&added->type);
    return &added->type;
}
