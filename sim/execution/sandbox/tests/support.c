// Loads fixtures and calls their entry points.
#include "support.h"

#include "base/digest.h"
#include "sandbox/machine/mapping.h"

static sandbox_image *images[8];
static size_t image_count;

__attribute__((visibility("default"))) long host_double(long value) {
    return 2 * value;
}

sandbox_image *load(const char *path) {
    char *error = NULL;
    sandbox_image *image = sandbox_image_load(path, &error);
    cr_assert(image, "%s", error);
    return images[image_count++] = image;
}

sandbox_environment environment_of(uint32_t index) {
    return sandbox_environment_from_seed(7, index);
}

sandbox *start_with(sandbox_image *image, sandbox_environment environment) {
    char *error = NULL;
    sandbox *box = sandbox_create(image, &environment, &error);
    cr_assert(box, "%s", error);
    return box;
}

sandbox *start(sandbox_image *image, uint32_t index) {
    return start_with(image, environment_of(index));
}

void clean_up(void) {
    for (size_t slot = 0; slot < SANDBOX_SLOTS; slot++) {
        sandbox_destroy(sandbox_owner_of(FIRST_SLOT + slot * SLOT_BYTES).box);
    }
    while (image_count > 0) {
        sandbox_image_free(images[--image_count]);
    }
}

typedef struct request {
    long (*entry)(long);
    long value;
} request;

static void serve(void *argument) {
    request *self = argument;
    sandbox_refill_stack();
    self->value = self->entry(self->value);
}

static const sandbox_fault *attempt(sandbox *box, const char *entry, long *value) {
    request wanted = {(long (*)(long))sandbox_function(box, entry), *value};
    if (!wanted.entry) {
        cr_assert_fail("no entry point %s", entry);
    }
    const sandbox_fault *fault = sandbox_call(box, serve, &wanted);
    *value = wanted.value;
    return fault;
}

long run(sandbox *box, const char *entry, long argument) {
    const sandbox_fault *fault = attempt(box, entry, &argument);
    if (fault) {
        cr_assert_fail("%s: %s\n%s", entry, fault->message, sandbox_format_backtrace(fault));
    }
    return argument;
}

const sandbox_fault *run_to_fault(sandbox *box, const char *entry, long argument) {
    const sandbox_fault *fault = attempt(box, entry, &argument);
    cr_assert(fault, "%s didn't fault", entry);
    return fault;
}

void *run_for_pointer(sandbox *box, const char *entry, long argument) {
    return as_pointer((uintptr_t)run(box, entry, argument));
}

int constant(const sandbox *box, const char *name) {
    return *(const int *)sandbox_symbol(box, name);
}

size_t heap_bytes(const sandbox *box) {
    return box->game_heap.live_bytes;
}

uint64_t hash_globals(const sandbox *box) {
    uint64_t hash = 0;
    machine_expose(box, true);
    for (size_t i = 0; i < box->image->globals.count; i++) {
        const global_range *range = &box->image->globals.items[i];
        uint8_t *copy = must_allocate(range->size, 1);
        copy_unchecked(copy, as_pointer(box->base + range->offset), range->size);
        hash = digest_bytes(hash, copy, range->size);
        free(copy);
    }
    machine_expose(box, false);
    return hash;
}
