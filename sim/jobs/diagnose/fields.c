// Records every field after each system of one tick, and finds the first system after which the two
// runs differ. The runs never exist at the same time, so their worlds can't be compared directly.
#include "base/digest.h"
#include "diagnose/runner.h"
#include "game/ignored.h"
#include "game/mismatch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    // An emulator's memory has millions of fields. Past these, only the finding's own is followed.
    MOST_ADAPTER_FIELDS = 1 << 17
};

typedef struct kept_field {
    uint64_t key, value_digest;
    size_t order;
    bool is_internal;
    rtk_difference shown;
} kept_field;

typedef struct mark {
    char *code;
    const rtk_game *game;
    size_t most_fields;
    const char *found_field;
    ARRAY_OF(kept_field) fields; // by key
} mark;

static uint64_t key_of(const rtk_difference *field) {
    return digest_text(field->entity.generation ? field->entity.slot + 1 : 0, field->field);
}

static bool is_real(rtk_scalar value) {
    return value.kind == RTK_KIND_FLOAT || value.kind == RTK_KIND_DOUBLE;
}

static uint64_t digest_of(rtk_scalar value) {
    if (value.kind == RTK_KIND_TEXT) {
        return digest_bytes(0, value.text, value.text_size);
    }
    uint64_t parts[] = {value.kind, is_real(value) && isnan(value.real) ? UINT64_MAX : value.bits,
                        value.entity.slot, value.entity.generation};
    return digest_bytes(0, parts, sizeof parts);
}

static bool is_byte(const char *field) {
    return strncmp(field, "bytes[", strlen("bytes[")) == 0;
}

static bool is_among(const field_keys *keys, uint64_t key) {
    for (size_t i = 0; i < keys->count; i++) {
        if (keys->items[i] == key) {
            return true;
        }
    }
    return false;
}

// Fields that were asked for are listed even at ticks at which comparisons leave them out.
static void list_fields(const runner *run, const rtk_world *world,
                        bool (*each)(void *context, const rtk_difference *field), void *context) {
    if (run->setup->only) {
        adapter_each_field(world, each, context);
    } else {
        ignored_each_field(&run->common->run->options, world, each, context);
    }
}

static size_t most_fields_of(const runner *run) {
    return replay_copy(run->play)->adapter ? MOST_ADAPTER_FIELDS : SIZE_MAX;
}

typedef struct digesting {
    const field_keys *only;
    size_t fields_left;
    uint64_t digest;
} digesting;

// Untyped bytes are left out, as they may be padding that has always differed.
static bool add_to_digest(void *context, const rtk_difference *field) {
    digesting *self = context;
    uint64_t key = key_of(field);
    if (self->only ? is_among(self->only, key) : !is_byte(field->field)) {
        self->digest = digest_number(digest_number(self->digest, key), digest_of(field->left));
    }
    return --self->fields_left && (self->only || !is_byte(field->field));
}

uint64_t fields_digest(const runner *run, const rtk_world *world) {
    digesting sum = {.only = run->setup->only, .fields_left = most_fields_of(run)};
    list_fields(run, world, add_to_digest, &sum);
    return sum.digest;
}

static bool is_internal(const rtk_game *game, const char *field) {
    char type[NAME_TEXT_BYTES];
    FORMAT_INTO(type, "%.*s", (int)strcspn(field, ".["), field);
    const rtk_type_info *info = rtk_game_find_type(game, type);
    return info && info->internal;
}

static bool keep_field(void *context, const rtk_difference *field) {
    mark *self = context;
    bool is_found = self->found_field && strcmp(field->field, self->found_field) == 0;
    if (self->fields.count >= self->most_fields && !is_found) {
        return self->found_field != NULL;
    }
    self->found_field = is_found ? NULL : self->found_field;
    kept_field kept = {key_of(field), digest_of(field->left), self->fields.count,
                       is_internal(self->game, field->field), *field};
    kept.shown.field = must_copy(field->field);
    if (field->left.text) {
        kept.shown.left.text = must_have(strndup(field->left.text, field->left.text_size));
    }
    *ARRAY_PUSH(&self->fields) = kept;
    return true;
}

static int by_key(const void *a, const void *b) {
    const kept_field *left = a, *right = b;
    return left->key != right->key ? (left->key > right->key) - (left->key < right->key)
                                   : (left->order > right->order) - (left->order < right->order);
}

void fields_mark(runner *run, const rtk_world *world, const char *code) {
    mark *self = must_allocate(1, sizeof *self);
    *self = (mark){.code = must_copy(code),
                   .game = replay_copy(run->play)->game,
                   .most_fields = most_fields_of(run),
                   .found_field = run->common->field};
    *ARRAY_PUSH(&run->marks) = self;
    if (world) {
        list_fields(run, world, keep_field, self);
    }
    if (self->fields.count) {
        qsort(self->fields.items, self->fields.count, sizeof(kept_field), by_key);
    }
}

// ---- Comparing

typedef struct difference {
    uint64_t key;
    size_t order;
    int rank; // an entity that only one side has, then the game's fields, then the runtime's
    rtk_difference shown;
} difference;

typedef ARRAY_OF(difference) differences;

// An adapter's number is reported as a float if it fits in one, which may be true on one side only.
static void widen(rtk_scalar *value, rtk_scalar other) {
    if (value->kind == RTK_KIND_FLOAT && other.kind == RTK_KIND_DOUBLE) {
        value->kind = RTK_KIND_DOUBLE;
        memcpy(&value->bits, &value->real, sizeof value->bits);
    }
}

static void add_difference(differences *found, const kept_field *left, const kept_field *right) {
    const kept_field *either = left ? left : right;
    bool is_presence = strcmp(either->shown.field, "entity") == 0;
    difference next = {either->key, either->order, either->is_internal ? 2 : !is_presence,
                       either->shown};
    next.shown.left = left ? left->shown.left : (rtk_scalar){0};
    next.shown.right = right ? right->shown.left : (rtk_scalar){0};
    widen(&next.shown.left, next.shown.right);
    widen(&next.shown.right, next.shown.left);
    *ARRAY_PUSH(found) = next;
}

// Returns the differences in the order of their keys.
static differences compare_marks(const mark *left, const mark *right) {
    differences found = {0};
    for (size_t i = 0, j = 0; i < left->fields.count || j < right->fields.count;) {
        const kept_field *a = i < left->fields.count ? &left->fields.items[i] : NULL;
        const kept_field *b = j < right->fields.count ? &right->fields.items[j] : NULL;
        const kept_field *ours = a && (!b || a->key <= b->key) ? a : NULL;
        const kept_field *theirs = b && (!a || b->key <= a->key) ? b : NULL;
        i += ours != NULL;
        j += theirs != NULL;
        if ((ours || theirs) && (!ours || !theirs || ours->value_digest != theirs->value_digest)) {
            add_difference(&found, ours, theirs);
        }
    }
    return found;
}

static int by_difference_key(const void *key, const void *item) {
    uint64_t left = *(const uint64_t *)key, right = ((const difference *)item)->key;
    return (left > right) - (left < right);
}

static int by_rank(const void *a, const void *b) {
    const difference *left = a, *right = b;
    return left->rank != right->rank ? left->rank - right->rank
                                     : (left->order > right->order) - (left->order < right->order);
}

static bool counts(const field_keys *only, const differences *old, uint64_t key) {
    return only ? is_among(only, key)
                : !old->count ||
                      !bsearch(&key, old->items, old->count, sizeof(difference), by_difference_key);
}

// Leaves out what differed before the tick, such as padding. The most informative differences come
// first.
static differences new_differences(const runner *suspect, const mark *left, const mark *right,
                                   const differences *old) {
    differences found = compare_marks(left, right);
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (counts(suspect->setup->only, old, found.items[i].key)) {
            found.items[count++] = found.items[i];
        }
    }
    found.count = count;
    if (count) {
        qsort(found.items, count, sizeof(difference), by_rank);
    }
    return found;
}

static void word(const runner *suspect, const differences *found) {
    experiment_result *result = suspect->result;
    mismatch_text *text =
        mismatch_text_begin(suspect->common->control_name, suspect->common->suspect_name);
    bool wants_more = true;
    for (size_t i = 0; i < found->count; i++) {
        // Differences in the runtime's own fields are only consequences of the game's.
        if (wants_more && (found->items[i].rank < 2 || found->items[0].rank == 2)) {
            wants_more = mismatch_text_add(text, &found->items[i].shown);
        }
        if (i < MAX_FIELDS) {
            result->fields.items[result->fields.count++] = found->items[i].key;
        }
    }
    char *field;
    char *lines = mismatch_text_end(text, &field);
    FORMAT_INTO(result->values, "%s", lines);
    FORMAT_INTO(result->field, "%s", field);
    free(lines);
    free(field);
}

// A world that was just loaded has no description yet.
static bool is_comparable(const mark *before, const mark *after) {
    return before->fields.count && after->fields.count &&
           is_byte(before->fields.items[0].shown.field) ==
               is_byte(after->fields.items[0].shown.field);
}

static const char *writer_of(const runner *suspect, size_t position, const mark *found) {
    if (found->code) {
        return found->code;
    }
    if (suspect->setup->tick == suspect->first_tick) {
        return suspect->result->is_adapter ? "create" : "";
    }
    return position == 1 && suspect->marked_outside_caller ? suspect->marked_outside_caller : "";
}

// The first mark is from before the tick, and the last from its end. The marks in between
// correspond as long as both runs call the same code.
void fields_conclude(const runner *suspect) {
    const runner *control = suspect->control;
    if (control->marks.count < 2 || suspect->marks.count < 2) {
        return;
    }
    mark **left = control->marks.items, **right = suspect->marks.items;
    const mark *left_end = left[control->marks.count - 1];
    const mark *right_end = right[suspect->marks.count - 1];
    differences old = {0}, found = {0};
    if (is_comparable(left[0], left_end) && is_comparable(right[0], right_end)) {
        old = compare_marks(left[0], right[0]);
    }
    for (size_t i = 1; !found.count && i < control->marks.count && i < suspect->marks.count; i++) {
        if (left[i]->code && right[i]->code ? strcmp(left[i]->code, right[i]->code) != 0
                                            : left[i]->code != right[i]->code) {
            break;
        }
        free(found.items);
        found = new_differences(suspect, left[i], right[i], &old);
        if (found.count) {
            FORMAT_INTO(suspect->result->system, "%s", writer_of(suspect, i, right[i]));
            suspect->result->differed_before = i == 1;
        }
    }
    // A spawn shows at first only in the runtime's own fields.
    differences at_end = new_differences(suspect, left_end, right_end, &old);
    bool says_little = !found.count || found.items[0].rank == 2;
    if (found.count || at_end.count) {
        word(suspect, says_little && at_end.count ? &at_end : &found);
    }
    free(old.items);
    free(found.items);
    free(at_end.items);
}
