// Reads the entries of a mask, and applies it to saves and to paths.
#include "game/mask.h"

#include "base/string_list.h"
#include "base/suggest.h"

#include <ctype.h>
#include <retick/base.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUGGESTED_FIELDS = 10000
};

static char *without_spaces(const char *entry) {
    char *text = must_allocate(strlen(entry) + 1, 1);
    for (char *end = text; *entry; entry++) {
        if (!isspace((unsigned char)*entry)) {
            *end++ = *entry;
        }
    }
    return text;
}

static bool skip(const char **text, const char *word) {
    bool is_there = strncmp(*text, word, strlen(word)) == 0;
    *text += is_there ? strlen(word) : 0;
    return is_there;
}

static bool covers(const char *pattern, const char *path) {
    while (*pattern) {
        if (*path == '[' && (skip(&pattern, "[]") || skip(&pattern, "[*]"))) {
            path += strcspn(path, "]");
            path += *path != '\0';
        } else if (*path == '[' && *pattern == '.') {
            path += strcspn(path, ".");
        } else if (*path == ' ') {
            path++;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0' || *path == '.' || *path == '[';
}

static bool read_number(const char **text, size_t most, size_t *number) {
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end;
    *number = strtoul(*text, &end, 10);
    *text = end;
    return *number <= most;
}

// Takes what follows "bytes[".
static bool add_ranges(mask *self, const char *text) {
    size_t first = self->ranges.count;
    do {
        size_t start, last;
        if (!read_number(&text, RTK_MAX_SAVE_BYTES, &start)) {
            return false;
        }
        last = start;
        if (skip(&text, "..") && (!read_number(&text, RTK_MAX_SAVE_BYTES, &last) || last < start)) {
            return false;
        }
        *ARRAY_PUSH(&self->ranges) = (masked_range){.bytes = {start, last + 1}, .bits = UINT8_MAX};
    } while (skip(&text, ","));
    size_t tick = 0;
    bool ends = skip(&text, "]untiltick");
    if (ends ? !read_number(&text, UINT32_MAX, &tick) : !skip(&text, "]")) {
        return false;
    }
    for (size_t i = first; i < self->ranges.count; i++) {
        self->ranges.items[i].ends = ends;
        self->ranges.items[i].last_tick = (uint32_t)tick;
    }
    return *text == '\0';
}

typedef struct field_search {
    mask *target;
    const char *pattern;
    bool found;
    string_list names;
} field_search;

static bool add_if_covered(void *context, const layout_field *field) {
    field_search *search = context;
    if (!covers(search->pattern, field->path)) {
        return true;
    }
    search->found = true;
    mask *self = search->target;
    for (size_t at = field->bytes.start; at < field->bytes.end; at++) {
        uint8_t bits = layout_field_bits(field, at);
        masked_range *last =
            self->ranges.count ? &self->ranges.items[self->ranges.count - 1] : NULL;
        if (last && last->bytes.end == at && last->bits == bits && !last->ends) {
            last->bytes.end++;
        } else {
            *ARRAY_PUSH(&self->ranges) = (masked_range){.bytes = {at, at + 1}, .bits = bits};
        }
    }
    return true;
}

// Lists the field and each struct or array around it.
static bool list_names(void *context, const layout_field *field) {
    field_search *search = context;
    for (size_t end = 1; end <= strlen(field->path); end++) {
        if (strchr(".[", field->path[end])) {
            *ARRAY_PUSH(&search->names) = must_have(strndup(field->path, end));
        }
    }
    return search->names.count < SUGGESTED_FIELDS;
}

static char *add_fields(mask *self, const char *pattern, const layout *type) {
    field_search search = {.target = self, .pattern = pattern};
    layout_walk(type->root, &(layout_visitor){.field = add_if_covered, .context = &search});
    if (search.found) {
        return NULL;
    }
    layout_walk(type->root, &(layout_visitor){.field = list_names, .context = &search});
    char *problem =
        suggest_name("field", pattern, (const char *const *)search.names.items, search.names.count);
    string_list_clear(&search.names);
    return problem;
}

const char *mask_bypassed_callback(const char *const *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(entries[i], MASK_SAVES_FOR_DESCRIBE) == 0) {
            return "describe";
        }
        if (strcmp(entries[i], MASK_SAVES_FOR_HASH) == 0 ||
            strcmp(entries[i], MASK_DESCRIBE_FOR_HASH) == 0) {
            return "hash";
        }
    }
    return NULL;
}

bool mask_entry_is_automatic(const char *entry) {
    return mask_bypassed_callback(&entry, 1) || strcmp(entry, MASK_GLOBALS) == 0 ||
           skip(&entry, MASK_HARMLESS " ");
}

char *mask_add(mask *self, const char *entry, const layout *type) {
    char *bare = without_spaces(entry);
    const char *rest = bare + (mask_entry_is_automatic(entry) ? strlen(MASK_HARMLESS) : 0);
    size_t count = self->ranges.count;
    char *problem = NULL;
    if (!skip(&rest, "bytes[") || !add_ranges(self, rest)) {
        self->ranges.count = count;
        problem = type ? add_fields(self, bare, type)
                       : must_copy("the adapter has no state_type or `describe`, so give a byte "
                                   "range of the save, such as bytes[8..11]");
    }
    free(bare);
    return problem;
}

char *mask_add_described(mask *self, const char *entry) {
    char *bare = without_spaces(entry);
    ARRAY_PUSH(&self->paths)->pattern = bare;
    return *bare ? NULL : must_copy("the field name is empty");
}

void mask_clear(mask *self) {
    for (size_t i = 0; i < self->paths.count; i++) {
        free(self->paths.items[i].pattern);
    }
    free(self->paths.items);
    free(self->ranges.items);
    *self = (mask){0};
}

size_t mask_apply(const mask *self, uint32_t tick, uint8_t *save, size_t size) {
    for (size_t i = 0; i < self->ranges.count; i++) {
        masked_range range = self->ranges.items[i];
        if (range.ends && rtk_ticks_after(tick, range.last_tick) > 0) {
            continue;
        }
        if (range.bytes.end > RTK_MAX_SAVE_BYTES && range.bytes.start < size) {
            size = range.bytes.start;
        }
        size_t end = range.bytes.end < size ? range.bytes.end : size;
        for (size_t at = range.bytes.start; at < end; at++) {
            save[at] &= (uint8_t)~range.bits;
        }
    }
    return size;
}

bool mask_covers(const mask *self, const char *path) {
    bool is_covered = false;
    for (size_t i = 0; i < self->paths.count; i++) {
        if (covers(self->paths.items[i].pattern, path)) {
            is_covered = self->paths.items[i].has_covered = true;
        }
    }
    return is_covered;
}
