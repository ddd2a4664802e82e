// Finds the adapter in a sandbox, for the callbacks that a game calls without a context.
#include "game/adapter_internal.h"

static adapter_copy *copies[SANDBOX_SLOTS];

adapter_copy *adapter_in_slot(uint32_t slot) {
    return copies[slot];
}

adapter_copy *adapter_in(const sandbox *box) {
    return box ? copies[sandbox_get_environment(box)->slot] : NULL;
}

void adapter_register(const sandbox *box, adapter_copy *copy) {
    copies[sandbox_get_environment(box)->slot] = copy;
}
