// The insides of a wrapped copy of a game, shared by the files of this part.
#ifndef RETICK_GAME_ADAPTER_INTERNAL_H
#define RETICK_GAME_ADAPTER_INTERNAL_H

#include "base/byte_buffer.h"
#include "debuginfo/layout.h"
#include "game/adapter.h"
#include "game/mask.h"
#include "game/save_tracker.h"

// One callback's arguments and result.
typedef struct callback {
    const rtk_adapter *game;
    void *instance, *buffer;
    size_t size;
    uint64_t bits;
    int player;
    float dt;
} callback;

// All that the game is handed, or may find traces of on its stack. It is the first thing allocated
// in the sandbox, so its address doesn't depend on what the netcode does.
typedef struct desk {
    callback call;
    rtk_adapter game; // the game's own, with missing fields zero
    rtk_setup setup;
    _Alignas(64) uint8_t inputs[RTK_MAX_PLAYERS * RTK_MAX_INPUT_BYTES];
    _Alignas(64) uint8_t bot_input[RTK_MAX_INPUT_BYTES];
    char settings[]; // their values, one after another
} desk;

// A pointer into another machine that came in a save.
typedef struct foreign_pointer {
    size_t offset;
    uintptr_t address;
} foreign_pointer;

typedef struct lossy_load {
    uint32_t tick;
    char *field, *message, *detail;
} lossy_load;

struct adapter_copy {
    sandbox_image *image;
    sandbox *box;
    const run_options *options;
    desk *desk;
    rtk_adapter wrapper;
    char *name;
    const layout *layout; // NULL without a state_type
    mask ignored;
    const char *unlocated; // an ignored field that `describe` may have, and the save has not
    bool lists_masked;
    string_list asked; // the options that the game asked for

    rtk_host *host; // the runtime's; NULL in an experiment
    void *instance;
    bool is_alive;
    size_t save_capacity;
    byte_buffer undelivered; // a save that the caller had no room for, and will ask for again
    ARRAY_OF(foreign_pointer) foreign;
    byte_buffer compared;
    bool is_hidden;
    char blamed_field[FIELD_PATH_BYTES];
    char *blame;
    bool has_short_save;
    lossy_load lossy;

    save_tracker *tracker; // only while a witness records
    byte_buffer tracked;

    rtk_visitor *visitor; // the runtime's, during `describe`
    ARRAY_OF(size_t) path_lengths;
    size_t ignored_depth;
    char path[FIELD_PATH_BYTES];
};

// open.c: the copy that lives in this sandbox, or NULL.
adapter_copy *adapter_in(const sandbox *box);
// Creates an instance that no runtime is behind. False if the game faults or refuses.
bool adapter_create_alone(adapter_copy *copy, uint64_t seed);

// wrapper.c
void wrapper_fill(adapter_copy *copy);
// The save is empty if the game faults.
void wrapper_save(adapter_copy *copy, byte_buffer *out);

// host.c. These two serve all machines, so a game may keep them in its save.
extern rtk_host shared_host;
extern rtk_visitor shared_visitor;

// loads.c
void loads_compare(void *context, const rtk_world *saved, const rtk_world *loaded);

// pointers.c
// The size is 0 unless the instance is a block of the heap.
void pointers_note_instance(const adapter_copy *copy, size_t block_bytes);
// Replaces each pointer in a save by a token that is equal on healthy machines.
void pointers_to_tokens(const adapter_copy *copy, byte_buffer *save);
bool is_pointer_token(uint64_t word);
// This copy's own pointer for a token, or 0 if the token doesn't tell.
uintptr_t pointer_of_token(const adapter_copy *copy, uint64_t token);
void pointer_token_text(const adapter_copy *copy, uint64_t token, char *text, size_t capacity);
// Makes any machine that a save points into inaccessible to the others.
void pointers_hide_foreign(adapter_copy *copy, rtk_bytes save);

// saves.c
// A save without padding, and with tokens for pointers.
void save_portable(const adapter_copy *copy, rtk_bytes save, byte_buffer *out);
// A save as it is compared: the same, without the ignored bytes.
void save_canonical(const adapter_copy *copy, uint32_t tick, rtk_bytes save, byte_buffer *out);
// The name of the field that holds a byte, and its extent.
byte_range save_field_at(const layout *type, size_t offset, char name[FIELD_PATH_BYTES]);
extern const rtk_save_reader save_reader;

#endif
