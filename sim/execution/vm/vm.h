// Looks into a scripting VM that a game embeds, so that a diagnosis can name a script's lines and
// variables. It changes the machine, so use it only in an experiment's subprocess.
//
// Each kind of VM is one vm_language, which vm.c lists. One machine is attached at a time.
#ifndef RETICK_VM_VM_H
#define RETICK_VM_VM_H

#include "sandbox/sandbox.h"
#include "vm/state.h"

enum {
    VM_PLACE_BYTES = 96
};

typedef enum vm_call_kind {
    VM_CALL_ORDER, // it goes through a table in an order that the language doesn't define
    VM_CALL_RANDOM,
    VM_CALL_CLOCK,
} vm_call_kind;

// A script's call of a built-in function whose result may differ between machines.
typedef struct vm_call {
    vm_call_kind kind;
    char function[24];          // such as "math.random"
    char place[VM_PLACE_BYTES]; // such as "rules.lua:15"
    bool has_object_keys;       // some of the table's keys are hashed by their addresses
    uint64_t arguments, result; // digests; the result is the one that the VM would give
} vm_call;

// Either function may be NULL. They are called on the game's stack.
typedef struct vm_watcher {
    // Returns true to pin the call, so that it gives the same on all machines: keys in sorted
    // order, or a value that follows from *number. Pinning changes none of the VM's allocations.
    bool (*called)(void *context, const vm_call *call, uint64_t *number);
    // Called after each line of a script, with its place.
    void (*line_ran)(void *context, const char *place);
    void *context;
} vm_watcher;

typedef struct vm_language {
    const char *constant; // a string that any build of the VM has
    // False if the machine has no such VM. It borrows the watcher.
    bool (*attach)(sandbox *box, const vm_watcher *watcher);
    void (*resume)(void); // call this between the machine's calls
    void (*detach)(void);

    // The rest must run in one of the machine's calls.
    // Lists all that scripts can reach. Within `called`, that includes the caller's local
    // variables.
    vm_state (*read)(void);
    // These two take the objects of the latest `read`. A nil value removes the key.
    void (*write)(vm_object_id owner, const vm_value *key, const vm_value *value);
    vm_object_id (*add_table)(vm_object_id neighbour);
    // A digest of the value that a path leads to now.
    uint64_t (*digest_at)(const vm_path *path);
} vm_language;

// Whether the game has a known VM, or may open a plugin that has one.
bool vm_may_be_in(const sandbox_image *image);
// Returns the language of the machine's VM, or NULL.
const vm_language *vm_attach(sandbox *box, const vm_watcher *watcher);

#endif
