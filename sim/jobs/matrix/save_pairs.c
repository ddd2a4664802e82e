// Walks the layouts of one type side by side, matching members by name.
#include "matrix/save_pairs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAMED_FIELDS = 8
};

static const char *const reasons[OMISSION_COUNT] = {
    "they are pointers",
    "they sometimes hold garbage or addresses, even on one platform",
    "they are unions that some target lays out differently",
    "they are numbers wider than 64 bits",
    "some target has different members there",
};

typedef struct walk {
    const save_pairing *pairing;
    save_pair_list pairs;
} walk;

static void pair_up(walk *self, const char *path, const data_member members[SIDES]);

void omissions_add(omissions *omitted, omission why, const char *path) {
    if (omitted->names[why].warnings.count > MAX_NAMED_FIELDS) {
        return;
    }
    char *name = must_copy(*path ? path : "state"), *end = name;
    for (const char *at = name; *at; at++) {
        *end++ = *at;
        at += *at == '[' ? strspn(at + 1, "0123456789") : 0;
    }
    *end = '\0';
    outcome_warn(&omitted->names[why], "%s", name);
    free(name);
}

static void leave_out(walk *self, omission why, const char *path) {
    omissions_add(self->pairing->omitted, why, path);
}

static bool are_laid_out_alike(const data_type *a, const data_type *b) {
    if (a->size != b->size || a->count != b->count || a->members.count != b->members.count ||
        a->kind == TYPE_POINTER || a->is_opaque || !a->item != !b->item) {
        return false;
    }
    for (size_t i = 0; i < a->members.count; i++) {
        const data_member *x = &a->members.items[i], *y = &b->members.items[i];
        if (x->offset != y->offset || x->first_bit != y->first_bit ||
            !are_laid_out_alike(x->type, y->type)) {
            return false;
        }
    }
    return !a->item || are_laid_out_alike(a->item, b->item);
}

// Nameless members, such as base classes, go by their order.
static const data_member *counterpart(const data_type *other, const data_type *record,
                                      size_t index) {
    const char *name = record->members.items[index].name;
    size_t earlier = 0;
    for (size_t i = 0; !name && i < index; i++) {
        earlier += !record->members.items[i].name;
    }
    for (size_t i = 0; i < other->members.count; i++) {
        // It usually has the same index.
        const data_member *member =
            &other->members.items[name ? (index + i) % other->members.count : i];
        if (name ? member->name && strcmp(member->name, name) == 0
                 : !member->name && earlier-- == 0) {
            return member;
        }
    }
    return NULL;
}

static void pair_members(walk *self, const char *path, const data_member members[SIDES]) {
    const data_type *record = members[0].type;
    if (members[1].type->members.count > record->members.count) {
        leave_out(self, OMITTED_UNMATCHED, path);
    }
    for (size_t i = 0; i < record->members.count; i++) {
        const data_member *member = &record->members.items[i];
        char *inner = must_format("%s%s%s", path, member->name && *path ? "." : "",
                                  member->name ? member->name : "");
        data_member children[SIDES];
        int found = 0;
        for (const data_member *other;
             found < SIDES && (other = counterpart(members[found].type, record, i)); found++) {
            children[found] = *other;
            children[found].offset += members[found].offset;
        }
        if (found == SIDES) {
            pair_up(self, inner, children);
        } else {
            leave_out(self,
                      member->type->kind == TYPE_POINTER ? OMITTED_POINTER : OMITTED_UNMATCHED,
                      inner);
        }
        free(inner);
    }
}

static bool is_number(const data_type *type) {
    return type->kind <= TYPE_FLOAT;
}

static void pair_items(walk *self, const char *path, const data_member members[SIDES]) {
    data_member items[SIDES];
    for (int side = 0; side < SIDES; side++) {
        items[side] = (data_member){.type = members[side].type->item, members[side].offset};
    }
    size_t count = members[0].type->count;
    if (is_number(items[0].type) && is_number(items[1].type) && count &&
        is_number(items[RECORDER].type) && self->pairing->config->ignored.size == 0) {
        *ARRAY_PUSH(&self->pairs) =
            (save_pair){must_copy(path), {items[0], items[1], items[2]}, count};
        return;
    }
    for (size_t i = 0; i < count; i++) {
        char *inner = must_format("%s[%zu]", path, i);
        pair_up(self, inner, items);
        free(inner);
        for (int side = 0; side < SIDES; side++) {
            items[side].offset += items[side].type->size;
        }
    }
}

static bool are_of_one_kind(const data_type *a, const data_type *b) {
    bool are_integers = a->kind <= TYPE_BOOL && b->kind <= TYPE_BOOL;
    return (are_integers || a->kind == b->kind) && a->count == b->count;
}

static void pair_up(walk *self, const char *path, const data_member members[SIDES]) {
    const data_type *type = members[0].type, *other = members[1].type;
    if (type->size == 0 || (*path && rtk_replayer_ignores(self->pairing->config, path))) {
        return;
    }
    if (type->kind == TYPE_POINTER) {
        leave_out(self, OMITTED_POINTER, path);
    } else if (type->is_opaque || other->is_opaque) {
        leave_out(self, OMITTED_WIDE, path);
    } else if (!are_of_one_kind(type, other) || !are_of_one_kind(type, members[RECORDER].type)) {
        leave_out(self, OMITTED_UNMATCHED, path);
    } else if (type->kind == TYPE_UNION &&
               !(self->pairing->same_order && are_laid_out_alike(type, other))) {
        // Nothing tells which member is in use, and the others would show its bytes.
        leave_out(self, OMITTED_UNION, path);
    } else if (type->kind == TYPE_ARRAY) {
        pair_items(self, path, members);
    } else if (!is_number(type)) {
        pair_members(self, path, members);
    } else {
        *ARRAY_PUSH(&self->pairs) =
            (save_pair){must_copy(*path ? path : "state"), {members[0], members[1], members[2]}, 0};
    }
}

static void warn(const outcome *names, omission why, outcome *warnings) {
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    for (size_t i = 0; i < names->warnings.count; i++) {
        fprintf(out, i ? ", %s" : "%s", i < MAX_NAMED_FIELDS ? names->warnings.items[i] : "...");
    }
    fclose(out);
    outcome_warn(warnings, "these fields aren't compared, as %s: %s", reasons[why], text);
    free(text);
}

void omissions_end(omissions *omitted, outcome *warnings) {
    for (omission why = 0; why < OMISSION_COUNT; why++) {
        if (warnings && omitted->names[why].warnings.count) {
            warn(&omitted->names[why], why, warnings);
        }
        outcome_clear(&omitted->names[why]);
    }
}

save_pair_list save_pairs_make(const save_pairing *pairing) {
    walk self = {.pairing = pairing};
    data_member roots[SIDES];
    for (int side = 0; side < SIDES; side++) {
        roots[side] = (data_member){.type = pairing->roots[side]};
    }
    pair_up(&self, "", roots);
    return self.pairs;
}

void save_pairs_clear(save_pair_list *pairs) {
    for (size_t i = 0; i < pairs->count; i++) {
        free(pairs->items[i].path);
    }
    free(pairs->items);
}
