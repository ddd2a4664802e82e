// Finds and writes the paths in a copy of a VM's state.
#include "vm/state.h"

#include "base/digest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_KEY_NESTING = 2, // of paths that stand for objects as keys
    MAX_SHOWN_KEYS = 32,
};

// An object that is only ever a key gets no parent, and nor does what only it leads to.
static void find_parents(vm_state *state) {
    vm_object_id *queue = must_allocate(state->objects.count, sizeof *queue);
    for (size_t next = 0, count = 1; next < count; next++) {
        const vm_object *owner = &state->objects.items[queue[next]];
        for (size_t i = 0; i < owner->slot_count; i++) {
            const vm_slot *slot = &state->slots.items[owner->first_slot + i];
            if (slot->value.type == VM_OBJECT && !state->objects.items[slot->value.bits].parent) {
                state->objects.items[slot->value.bits].parent = slot;
                queue[count++] = (vm_object_id)slot->value.bits;
            }
        }
    }
    free(queue);
}

void vm_state_finish(vm_state *state) {
    find_parents(state);
    for (size_t i = 0; i < state->slots.count; i++) {
        const vm_slot *slot = &state->slots.items[i];
        vm_object *held =
            slot->value.type == VM_OBJECT ? &state->objects.items[slot->value.bits] : NULL;
        if (held) {
            held->is_item |= slot->key.type == VM_INTEGER;
        }
        if (held && !held->variable && slot->key.type == VM_VARIABLE) {
            held->variable = slot->key.text;
        }
    }
}

uint64_t vm_value_digest(const vm_value *value) {
    return value->type == VM_TEXT ? digest_bytes(value->type, value->text, value->bits)
                                  : digest_number(digest_number(0, value->type), value->bits);
}

// Writes the last keys of a path, from the end backwards, and returns how many.
static size_t list_keys(const vm_state *state, vm_object_id owner, const vm_value *key,
                        const vm_value *keys[MAX_SHOWN_KEYS]) {
    size_t count = 0;
    keys[count++] = key;
    for (const vm_slot *slot = state->objects.items[owner].parent; slot && count < MAX_SHOWN_KEYS;
         slot = state->objects.items[slot->owner].parent) {
        keys[count++] = &slot->key;
    }
    return count;
}

vm_path vm_path_of(const vm_state *state, vm_object_id owner, const vm_value *key) {
    const vm_value *keys[MAX_SHOWN_KEYS];
    vm_path path = {0};
    for (size_t i = list_keys(state, owner, key, keys); i-- > 0 && !path.is_cut;) {
        const vm_value *each = keys[i];
        path.is_cut = path.count == VM_PATH_KEYS || each->type == VM_OBJECT ||
                      (each->type == VM_TEXT && each->bits > VM_KEY_BYTES);
        if (!path.is_cut) {
            path.keys[path.count].type = each->type;
            path.keys[path.count].bits = each->bits;
            if (each->type == VM_TEXT) {
                memcpy(path.keys[path.count].text, each->text, each->bits);
            }
            path.count++;
        }
    }
    return path;
}

static uint64_t digest_path(const vm_state *state, vm_object_id owner, const vm_value *key,
                            int nesting) {
    const vm_value *keys[MAX_SHOWN_KEYS];
    uint64_t digest = 0;
    for (size_t i = list_keys(state, owner, key, keys); i-- > 0;) {
        bool is_object = keys[i]->type == VM_OBJECT;
        const vm_slot *parent = is_object ? state->objects.items[keys[i]->bits].parent : NULL;
        digest =
            digest_number(digest, parent && nesting < MAX_KEY_NESTING
                                      ? digest_path(state, parent->owner, &parent->key, nesting + 1)
                                  : is_object ? 0
                                              : vm_value_digest(keys[i]));
    }
    return digest;
}

uint64_t vm_path_digest(const vm_state *state, vm_object_id owner, const vm_value *key) {
    return digest_path(state, owner, key, 0);
}

// ---- Text

static bool is_name(const vm_value *key) {
    size_t length = 0;
    while (length < key->bits &&
           (isalnum((unsigned char)key->text[length]) || key->text[length] == '_')) {
        length++;
    }
    return length && length == key->bits && !isdigit((unsigned char)*key->text);
}

static void print_path(FILE *out, const vm_state *state, vm_object_id owner, const vm_value *key,
                       int nesting);

// The table of globals is held by a variable with no name.
static bool is_global(const vm_state *state, const vm_object *object) {
    const char *holder = state->objects.items[object->parent->owner].variable;
    return holder && !*holder;
}

static void print_index(FILE *out, const vm_state *state, const vm_value *key, int nesting) {
    const vm_slot *parent = key->type == VM_OBJECT ? state->objects.items[key->bits].parent : NULL;
    double real;
    memcpy(&real, &key->bits, sizeof real);
    fputc('[', out);
    if (key->type == VM_TEXT) {
        fputc('"', out);
        for (size_t i = 0; i < key->bits && i < VM_KEY_BYTES; i++) {
            fputc(key->text[i] >= ' ' && key->text[i] <= '~' ? key->text[i] : '?', out);
        }
        fputc('"', out);
    } else if (key->type == VM_INTEGER) {
        fprintf(out, "%" PRId64, (int64_t)key->bits);
    } else if (key->type == VM_REAL) {
        fprintf(out, "%g", real);
    } else if (key->type == VM_BOOLEAN) {
        fputs(key->bits ? "true" : "false", out);
    } else if (parent && nesting < MAX_KEY_NESTING) {
        print_path(out, state, parent->owner, &parent->key, nesting + 1);
    } else {
        fputs("...", out);
    }
    fputc(']', out);
}

static void print_path(FILE *out, const vm_state *state, vm_object_id owner, const vm_value *key,
                       int nesting) {
    const vm_value *keys[MAX_SHOWN_KEYS] = {key};
    size_t count = 1;
    const vm_object *outer = &state->objects.items[owner];
    // The nearest variable is a better start than a path from the registry or through a function.
    while (keys[count - 1]->type != VM_VARIABLE && outer->parent && count < MAX_SHOWN_KEYS &&
           !(outer->variable && !is_global(state, outer))) {
        keys[count++] = &outer->parent->key;
        outer = &state->objects.items[outer->parent->owner];
    }
    bool is_variable = keys[count - 1]->type == VM_VARIABLE;
    const char *start = is_variable ? keys[--count]->text : outer->variable ? outer->variable : "";
    fputs(start, out);
    for (bool has_begun = *start; count-- > 0; has_begun = true) {
        const vm_value *each = keys[count];
        if (each->type == VM_TEXT && is_name(each)) {
            fprintf(out, "%s%.*s", has_begun ? "." : "", (int)each->bits, each->text);
        } else {
            print_index(out, state, each, nesting);
        }
    }
}

void vm_format_path(const vm_state *state, vm_object_id owner, const vm_value *key, char *text,
                    size_t capacity) {
    char *whole;
    size_t size;
    FILE *out = must_have(open_memstream(&whole, &size));
    print_path(out, state, owner, key, 0);
    fclose(out);
    snprintf(text, capacity, "%s", whole);
    free(whole);
}
