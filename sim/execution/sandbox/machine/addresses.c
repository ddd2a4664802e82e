// Names the code or data that lies at an address in a machine.
#include "debuginfo/symbols.h"
#include "sandbox/machine/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const module *module_holding(sandbox_owner owner) {
    bool is_loaded = owner.box && owner.region == SANDBOX_REGION_IMAGE;
    return is_loaded ? image_module_at(owner.box->image, owner.offset) : NULL;
}

bool sandbox_locate(const void *return_address, source_frame *frame) {
    sandbox_owner owner = sandbox_owner_of((uintptr_t)return_address - 1);
    const module *in = module_holding(owner);
    if (!in) {
        return false;
    }
    source_frame inlined[8];
    size_t count = symbols_frames_at(in->debug, owner.offset - in->offset, inlined, 8), own = 0;
    while (own + 1 < count &&
           (frame_is_standard_library(&inlined[own]) || strstr(inlined[own].file, "intrin.h"))) {
        own++; // the line that matters is the game's, and not one of the compiler's headers
    }
    *frame = inlined[own];
    return true;
}

void sandbox_describe_address(uintptr_t address, char *text, size_t capacity) {
    static const char *const regions[] = {[SANDBOX_REGION_IMAGE] = "globals",
                                          [SANDBOX_REGION_HEAP] = "heap",
                                          [SANDBOX_REGION_STACK] = "stack"};
    sandbox_owner owner = sandbox_owner_of(address);
    const module *in = module_holding(owner);
    if (owner.region == SANDBOX_REGION_NONE) {
        snprintf(text, capacity, "0x%" PRIxPTR, address);
    } else if (!in) {
        snprintf(text, capacity, "%s of machine %u", regions[owner.region], owner.slot);
    } else {
        symbols_format_address(in->debug, owner.offset - in->offset, text, capacity);
    }
}
