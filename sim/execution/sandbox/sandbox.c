// Creates a machine in its slot from an image, and destroys it.
#include "sandbox/sandbox.h"

#include "sandbox/hooks/files.h"
#include "sandbox/machine/debugger.h"
#include "sandbox/machine/heap_profile.h"
#include "sandbox/machine/mapping.h"
#include "sandbox/machine/output.h"
#include "sandbox/machine/plugins.h"
#include "sandbox/machine/signals.h"
#include "sandbox/machine/watch_signals.h"
#include "sandbox/machine/watchdog.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static size_t live_count;

static bool check_environment(const sandbox_environment *environment, char **error) {
    if (environment->slot >= SANDBOX_SLOTS) {
        return set_error(error, "one process can simulate at most %d machines", SANDBOX_SLOTS);
    }
    if (machine_in_slot(environment->slot)->image) {
        return set_error(error, "slot %u already holds a machine", environment->slot);
    }
    if (environment->heap_limit_bytes > 4 * GIB) {
        return set_error(error, "a machine's heap can be at most 4 GiB");
    }
    return true;
}

sandbox_span sandbox_image_span(const sandbox_image *image,
                                const sandbox_environment *environment) {
    uint64_t random = environment->address_seed;
    size_t shift = align_down(next_random(&random) % (256 * MIB), image->alignment);
    return (sandbox_span){FIRST_SLOT + environment->slot * SLOT_BYTES + IMAGE_AT + shift,
                          image->span};
}

static void choose_addresses(sandbox *box) {
    uint64_t random = box->environment.address_seed;
    box->slot_start = FIRST_SLOT + box->environment.slot * SLOT_BYTES;
    box->base = sandbox_image_span(box->image, &box->environment).start;
    next_random(&random); // sandbox_image_span used the first number
    box->stack_top = box->slot_start + STACK_AT + STACK_BYTES -
                     align_down(next_random(&random) % (64 * KIB), 16);
    box->mappings.start =
        box->slot_start + MAPPINGS_AT + align_down(next_random(&random) % (256 * MIB), PAGE_BYTES);
}

static bool map_machine(sandbox *box) {
    return machine_map_image(box) && threads_open(box) &&
           fill_map(box->slot_start + STACK_AT, STACK_BYTES, box->environment.stack_fill) &&
           fill_map(box->slot_start + HEAP_PROFILE_AT, heap_profile_bytes, 0) &&
           heap_map(&box->game_heap, box->slot_start + GAME_HEAP_AT, &box->environment) &&
           heap_map(&box->host_heap, box->slot_start + HOST_HEAP_AT, &box->environment) &&
           heap_keep_table(&box->game_heap);
}

sandbox *sandbox_create(sandbox_image *image, const sandbox_environment *environment,
                        char **error) {
    if (!check_environment(environment, error)) {
        return NULL;
    }
    sandbox *box = machine_in_slot(environment->slot);
    *box = (sandbox){.image = image, .environment = *environment, .timeout_ns = image->timeout_ns};
    choose_addresses(box);
    if (!map_machine(box)) {
        set_error(error, "can't map the memory of machine %u: %s (is ulimit -v or -f set?)",
                  box->environment.slot, strerror(errno));
        munmap(as_pointer(box->slot_start), SLOT_BYTES);
        box->image = NULL;
        return NULL;
    }
    if (live_count++ == 0) {
        signals_install(traps_handle);
        watchdog_install();
    }
    box->fault = must_have(malloc(sizeof *box->fault));
    output_open(box);
    variables_start(box);
    syscall_trap_own(box);
    sandbox_reseed(box, box->environment.random_seed);
    sandbox_set_float_mode(box, box->environment.float_mode);
    plugins_write_handles(box);
    debugger_register(box);
    sandbox_call(box, machine_initialize, box);
    return box;
}

void sandbox_destroy(sandbox *box) {
    if (!box) {
        return;
    }
    if (HAS_ASAN) {
        sandbox_set_hidden(box, false);
    }
    threads_close(box);
    watch_forget(box);
    debugger_unregister(box);
    tracing_notify_destroy(box);
    sanitizer_unregister_globals(box);
    files_destroy(box);
    variables_destroy(box);
    output_close(box);
    heap_close(&box->game_heap);
    heap_close(&box->host_heap);
    munmap(as_pointer(box->slot_start), SLOT_BYTES);
    mappings_free(box);
    plugins_forget(box);
    free(box->fault);
    box->image = NULL;
    live_count--;
}
