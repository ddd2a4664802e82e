// Formats a verdict's harmless bytes: as the entries of a mask, and as field names for a warning.
#include "game/game_layout.h"
#include "game/mask.h"
#include "savediff/verdict.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANGES_IN_ENTRY = 12,
    MOST_RANGES = 4096,
    MOST_NAMES = 6,
    MOST_NAMED_FIELDS = 4096, // an array's items all have one name, and there may be millions
};

// Moves *range on to the next stretch of bytes with just these marks. False after the last.
static bool next_range(byte_buffer all, uint8_t marks, byte_range *range) {
    range->start = next_nonzero(all, range->end);
    while (range->start != SIZE_MAX && all.data[range->start] != marks) {
        range->start = next_nonzero(all, range->start + 1);
    }
    range->end = range->start;
    while (byte_at(all, range->end) == marks) {
        range->end++;
    }
    return range->start != SIZE_MAX;
}

static void add_ranges(const save_verdict *verdict, uint8_t marks, string_list *entries) {
    byte_range range = {0};
    for (bool more = next_range(verdict->marks, marks, &range); more;) {
        size_t size;
        FILE *out = must_have(open_memstream(ARRAY_PUSH(entries), &size));
        for (int i = 0; more && i < RANGES_IN_ENTRY; i++) {
            fprintf(out, "%s%zu", i ? "," : MASK_HARMLESS " bytes[", range.start);
            if (range.end - range.start > 1) {
                fprintf(out, "..%zu", range.end - 1);
            }
            more = next_range(verdict->marks, marks, &range);
        }
        fputc(']', out);
        if (marks & MARK_DESYNC) {
            fprintf(out, " until tick %u", verdict->tick - 1);
        }
        fclose(out);
    }
}

// Leaves out all but the field of the desync, whatever the saves' sizes.
static void add_all_but_desync(const save_verdict *verdict, string_list *entries) {
    const int end = RTK_MAX_SAVE_BYTES;
    if (verdict->kind == SAVES_HARMLESS) {
        *ARRAY_PUSH(entries) = must_format(MASK_HARMLESS " bytes[0..%d]", end);
        return;
    }
    if (verdict->has_earlier_ticks) {
        *ARRAY_PUSH(entries) =
            must_format(MASK_HARMLESS " bytes[0..%d] until tick %u", end, verdict->tick - 1);
    }
    if (verdict->field.start) {
        *ARRAY_PUSH(entries) =
            must_format(MASK_HARMLESS " bytes[0..%zu]", verdict->field.start - 1);
    }
    if (verdict->field.end) {
        *ARRAY_PUSH(entries) =
            must_format(MASK_HARMLESS " bytes[%zu..%d]", verdict->field.end, end);
    }
}

void verdict_add_mask(const save_verdict *verdict, string_list *entries) {
    size_t range_count = 0;
    for (byte_range range = {0}; next_range(verdict->marks, MARK_HARMLESS, &range);) {
        range_count++;
    }
    if (verdict->is_unaligned || range_count > MOST_RANGES) {
        add_all_but_desync(verdict, entries);
        return;
    }
    add_ranges(verdict, MARK_HARMLESS, entries);
    if (verdict->has_earlier_ticks) {
        add_ranges(verdict, MARK_HARMLESS | MARK_DESYNC, entries);
    }
}

// Takes the indices out, so that all the items of an array are named once.
static void generalize(char *path) {
    char *end = path;
    for (const char *at = path; *at; at++) {
        *end++ = *at;
        at += *at == '[' ? strspn(at + 1, "0123456789") : 0;
    }
    *end = '\0';
}

// Names the first field or stretch of bytes in the range, unless it has been. Returns its end.
static size_t name_once(const layout *type, byte_range range, string_list *names) {
    char name[FIELD_PATH_BYTES];
    if (type && range.start < type->root->size) {
        range.end = save_field_at(type, range.start, name).end;
        generalize(name);
    } else {
        snprintf(name, sizeof name, range.end - range.start > 1 ? "bytes[%zu..%zu]" : "bytes[%zu]",
                 range.start, range.end - 1);
    }
    string_list_add_once(names, name);
    return range.end;
}

char *verdict_name_harmless(const save_verdict *verdict) {
    string_list names = {0};
    size_t field_count = 0;
    for (byte_range range = {0}; next_range(verdict->marks, MARK_HARMLESS, &range);) {
        while (range.start < range.end && names.count <= MOST_NAMES &&
               field_count++ < MOST_NAMED_FIELDS) {
            range.start = name_once(verdict->layout, range, &names);
        }
    }
    char *list = NULL;
    for (size_t i = 0; i < names.count; i++) {
        char *longer = must_format("%s%s%s", list ? list : "", list ? ", " : "",
                                   i < MOST_NAMES ? names.items[i] : "and more");
        free(list);
        list = longer;
    }
    string_list_clear(&names);
    return list;
}
