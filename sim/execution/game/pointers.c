// Finds the pointers in a save, to compare them across machines and to catch the use of a foreign
// one.
#include "game/adapter_internal.h"
#include "game/game_layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A token is this mark, a kind and an offset.
#define TOKEN_MARK UINT64_C(0xf7e3b1)
enum {
    MARK_SHIFT = 40,
    KIND_SHIFT = 32,
    BLOCK_BYTES = 256,
    POINTER_TOP_BYTE = 5,
    UNTYPED_ALIGNMENT = 4, // a save that is written field by field seldom keeps more
};

typedef enum token_kind {
    TOKEN_IMAGE,
    TOKEN_INSTANCE,
    TOKEN_HEAP,
    TOKEN_STACK,
} token_kind;

// The heap block of each slot's latest instance. It outlasts its machine, as pointers to it do: a
// replay runs a server to its end before the clients that load its saves.
static sandbox_span instances[SANDBOX_SLOTS];

void pointers_note_instance(const adapter_copy *copy, size_t block_bytes) {
    instances[sandbox_get_environment(copy->box)->slot] =
        (sandbox_span){block_bytes ? (uintptr_t)copy->instance : 0, block_bytes};
}

static uint64_t make_token(token_kind kind, uint64_t offset) {
    return TOKEN_MARK << MARK_SHIFT | (uint64_t)kind << KIND_SHIFT | (uint32_t)offset;
}

static token_kind kind_of(uint64_t token) {
    return (token_kind)(uint8_t)(token >> KIND_SHIFT);
}

bool is_pointer_token(uint64_t word) {
    return word >> MARK_SHIFT == TOKEN_MARK;
}

// Blocks come in another order on each machine, so only the instance's block can be identified.
// An absent machine, as in a replay of a different one, is assumed to have its default environment.
static uint64_t token_of(const adapter_copy *copy, uint64_t word, bool is_typed) {
    sandbox_owner owner = sandbox_owner_of(word);
    if (owner.region == SANDBOX_REGION_NONE) {
        return word;
    }
    if (owner.region == SANDBOX_REGION_IMAGE) {
        sandbox_environment environment =
            owner.box ? *sandbox_get_environment(owner.box)
                      : sandbox_environment_from_seed(copy->options->seed, owner.slot);
        sandbox_span image = sandbox_image_span(copy->image, &environment);
        uint64_t offset = word - image.start;
        bool is_inside = offset <= image.size ||
                         sandbox_has_plugin_at(owner.box ? owner.box : copy->box, offset);
        return is_inside ? make_token(TOKEN_IMAGE, offset) : word;
    }
    sandbox_span instance = instances[owner.slot];
    if (word - instance.start <= instance.size) {
        return make_token(TOKEN_INSTANCE, word - instance.start);
    }
    return is_typed || sandbox_is_likely_address(word)
               ? make_token(owner.region == SANDBOX_REGION_HEAP ? TOKEN_HEAP : TOKEN_STACK, 0)
               : word;
}

static void replace(const adapter_copy *copy, uint8_t *bytes, bool is_typed) {
    uint64_t token = token_of(copy, word_at(bytes), is_typed);
    memcpy(bytes, &token, sizeof token);
}

// Moves on past blocks in which no pointer begins, by steps that keep the alignment. The loop has a
// fixed length and no branch, so that the compiler vectorizes it.
static size_t skip_plain_blocks(const uint8_t *bytes, size_t at, size_t end) {
    for (; at % BLOCK_BYTES < UNTYPED_ALIGNMENT && at + BLOCK_BYTES + sizeof(uint64_t) <= end;
         at += BLOCK_BYTES) {
        const uint8_t *top = bytes + at + POINTER_TOP_BYTE;
        uint8_t has_any = 0;
        for (size_t i = 0; i < BLOCK_BYTES; i++) {
            has_any |= (uint8_t)(((top[i] & ~7) ^ SANDBOX_ADDRESS_TOP_BYTE) | top[i + 1] |
                                 top[i + 2]) == 0;
        }
        if (has_any) {
            break;
        }
    }
    return at;
}

static void replace_untyped(const adapter_copy *copy, byte_buffer *save, byte_range range) {
    size_t end = range.end < save->size ? range.end : save->size;
    size_t at = range.end - range.start == sizeof(uint64_t)
                    ? range.start
                    : (range.start + UNTYPED_ALIGNMENT - 1) / UNTYPED_ALIGNMENT * UNTYPED_ALIGNMENT;
    for (; at + sizeof(uint64_t) <= end; at += UNTYPED_ALIGNMENT) {
        at = skip_plain_blocks(save->data, at, end);
        if (sandbox_is_machine_address(word_at(save->data + at))) {
            replace(copy, save->data + at, false);
        }
    }
}

void pointers_to_tokens(const adapter_copy *copy, byte_buffer *save) {
    const layout *type = copy->layout;
    for (size_t i = 0; type && i < type->pointers.count; i++) {
        if (type->pointers.items[i] + sizeof(uint64_t) <= save->size) {
            replace(copy, save->data + type->pointers.items[i], true);
        }
    }
    for (size_t i = 0; type && i < type->untyped.count; i++) {
        replace_untyped(copy, save, type->untyped.items[i]);
    }
    replace_untyped(copy, save, (byte_range){type ? type->root->size : 0, SIZE_MAX});
}

uintptr_t pointer_of_token(const adapter_copy *copy, uint64_t token) {
    switch (kind_of(token)) {
    case TOKEN_IMAGE:
        return sandbox_image_span(copy->image, sandbox_get_environment(copy->box)).start +
               (uint32_t)token;
    case TOKEN_INSTANCE: return (uintptr_t)copy->instance + (uint32_t)token;
    default: return 0;
    }
}

void pointer_token_text(const adapter_copy *copy, uint64_t token, char *text, size_t capacity) {
    if (kind_of(token) == TOKEN_IMAGE) {
        sandbox_describe_address(pointer_of_token(copy, token), text, capacity);
    } else if (kind_of(token) == TOKEN_INSTANCE) {
        snprintf(text, capacity, "instance+%u", (uint32_t)token);
    } else {
        snprintf(text, capacity, "into the %s", kind_of(token) == TOKEN_HEAP ? "heap" : "stack");
    }
}

// Hiding a machine slows each call into it, so it waits until one of its pointers has reached
// another machine. A number that only looks like such a pointer costs time, and nothing else.
void pointers_hide_foreign(adapter_copy *copy, rtk_bytes save) {
    uint32_t own_slot = sandbox_get_environment(copy->box)->slot;
    bool is_first = true;
    for (size_t at = 0; at + sizeof(uint64_t) <= save.size; at++) {
        at = skip_plain_blocks(save.data, at, save.size);
        uint64_t word = word_at(save.data + at);
        if (!sandbox_is_machine_address(word) || !sandbox_is_likely_address(word)) {
            continue;
        }
        sandbox_owner owner = sandbox_owner_of(word);
        if (owner.slot == own_slot) {
            continue;
        }
        copy->foreign.count = is_first ? 0 : copy->foreign.count;
        is_first = false;
        *ARRAY_PUSH(&copy->foreign) = (foreign_pointer){at, word};
        adapter_copy *holder = adapter_in(owner.box);
        if (holder && !holder->is_hidden) {
            holder->is_hidden = true;
            sandbox_set_hidden(owner.box, true);
        }
    }
}

void adapter_explain_fault(adapter_copy *copy, finding *found) {
    const sandbox_fault *fault = sandbox_last_fault(copy->box);
    if (!fault || fault->kind != SANDBOX_FAULT_FOREIGN_POINTER) {
        return;
    }
    found->kind = FINDING_DESYNC;
    found->cause = "address";
    const foreign_pointer *nearest = NULL;
    for (size_t i = 0; i < copy->foreign.count; i++) {
        const foreign_pointer *each = &copy->foreign.items[i];
        if (each->address <= fault->address && (!nearest || each->address > nearest->address)) {
            nearest = each;
        }
    }
    if (nearest) {
        save_field_at(copy->layout, nearest->offset, copy->fault_field);
        found->field = copy->fault_field;
        free(copy->fault_message);
        found->message = copy->fault_message =
            must_format("%s. The pointer was loaded from another machine's save, in the field %s",
                        found->message, found->field);
    }
}
