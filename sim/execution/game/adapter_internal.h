// The state of a wrapped adapter game, and the functions that only this folder uses.
#ifndef RETICK_GAME_ADAPTER_INTERNAL_H
#define RETICK_GAME_ADAPTER_INTERNAL_H

#include "base/byte_buffer.h"
#include "debuginfo/layout.h"
#include "game/adapter.h"
#include "game/call_log.h"
#include "game/mask.h"
#include "game/save_tracker.h"
#include "game/state_rules.h"

typedef struct lockstep lockstep;

// One callback's arguments and result.
typedef struct callback {
    const rtk_adapter *game;
    void *instance, *buffer;
    size_t size;
    uint64_t bits;
    int player;
    float dt;
} callback;

// Everything whose address the game is given, or may find on its stack. It is the first thing
// allocated in the sandbox, so its address doesn't depend on what the netcode does.
typedef struct game_arguments {
    callback call;
    rtk_adapter game; // the game's own, with missing fields zero
    rtk_setup setup;
    _Alignas(64) uint8_t inputs[RTK_MAX_PLAYERS * RTK_MAX_INPUT_BYTES];
    _Alignas(64) uint8_t bot_input[RTK_MAX_INPUT_BYTES];
    char settings[]; // their values, one after another
} game_arguments;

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
    game_arguments *arguments;
    rtk_adapter wrapper;
    char *name;
    lockstep *lockstep;   // NULL for a game that has saves
    const layout *layout; // of its saves; NULL without a state_type
    mask ignored;
    const char *describe_only_field; // an ignored field that can't be located in a save
    bool lists_masked;               // during adapter_each_field
    string_list asked;               // the options that the game asked for

    rtk_host *host;                 // the runtime's; NULL for a standalone instance
    const adapter_players *players; // for a standalone instance; or NULL
    void *instance;
    bool is_alive;
    bool is_replay; // in a lockstep game's latest call; a standalone instance is told this
    size_t save_capacity;
    byte_buffer undelivered; // a save that the caller had no room for, and will ask for again
    ARRAY_OF(foreign_pointer) foreign;
    byte_buffer compared; // scratch space for hashing
    bool is_hidden;       // other machines fault if they touch its memory
    char fault_field[FIELD_PATH_BYTES];
    char *fault_message;
    bool has_short_save;
    lossy_load lossy;

    save_tracker *tracker; // only while the save recorder records
    byte_buffer tracked;

    rtk_visitor *visitor; // the runtime's, during `describe`
    ARRAY_OF(size_t) path_lengths;
    size_t ignored_depth;
    uint64_t described; // in a lockstep game, a digest of the values so far
    char path[FIELD_PATH_BYTES];
};

// adapter_registry.c
// The copy that lives in this sandbox, or NULL.
adapter_copy *adapter_in(const sandbox *box);
adapter_copy *adapter_in_slot(uint32_t slot);
// `copy` is NULL when the sandbox no longer has one.
void adapter_register(const sandbox *box, adapter_copy *copy);

static inline adapter_copy *running_adapter(void) {
    return adapter_in(sandbox_current());
}

// wrapper.c
void wrapper_fill(adapter_copy *copy);

// host.c and visitor.c. All machines share these, so a game may keep their addresses in its save.
extern rtk_host shared_host;
extern rtk_visitor shared_visitor;

// lockstep.c
// Makes it a lockstep game. Returns what is wrong with the type, for the caller to free, or NULL.
char *lockstep_open(adapter_copy *copy, const char *type_name);
// NULL is allowed.
void lockstep_close(lockstep *self);
state_rules *lockstep_rules(lockstep *self);
// After each call that is logged. It does nothing for a game that has saves.
void lockstep_note_call(adapter_copy *copy, logged_call call);
extern const rtk_save_reader lockstep_reader;

// loads.c
void loads_compare(void *context, const rtk_world *saved, const rtk_world *loaded);

// pointers.c
// The size is 0 unless the instance is a block of the heap.
void pointers_note_instance(const adapter_copy *copy, size_t block_bytes);
// Replaces each pointer in a save by a token that is equal on healthy machines.
void pointers_to_tokens(const adapter_copy *copy, byte_buffer *save);
bool is_pointer_token(uint64_t word);
// This copy's own pointer for a token, or 0 if the token doesn't determine one.
uintptr_t pointer_of_token(const adapter_copy *copy, uint64_t token);
void pointer_token_text(const adapter_copy *copy, uint64_t token, char *text, size_t capacity);
// Makes any machine that a save points into inaccessible to the others.
void pointers_hide_foreign(adapter_copy *copy, rtk_bytes save);

// saves.c: like save_canonical, but keeps the ignored bytes.
void save_portable(const adapter_copy *copy, rtk_bytes save, byte_buffer *out);

// save_reader.c
extern const rtk_save_reader save_reader;

#endif
