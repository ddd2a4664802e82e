// Runs a shared object as many virtual machines in one process, isolated from each other.
//
// An image is a game, read and linked once. Load it before forking workers: they inherit it.
// A sandbox is one private copy of the image, with its own globals, heap, stack, clock, random
// numbers and floating-point mode. All of the game's code must run inside sandbox_call. Use this
// interface from one thread.
//
// This is the only header for other folders. Each subfolder uses only those before it:
//   memory/   the address space, heaps, and switching and filling stacks
//   loader/   reads and links a game into an image
//   machine/  one running copy: its calls, faults, threads and timeout
//   hooks/    the functions that a game gets in place of the C library's
#ifndef RETICK_SANDBOX_SANDBOX_H
#define RETICK_SANDBOX_SANDBOX_H

#include "debuginfo/source_frame.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct sandbox_image sandbox_image;
typedef struct sandbox sandbox;

enum {
    SANDBOX_SLOTS = 256,
    SANDBOX_OUTPUT_BYTES = 16384,
    SANDBOX_FRAMES = 32,
    SANDBOX_REFUSAL_BYTES = 1024,
};

// Call first in main. Starts the program again without address randomization, unless that is off
// already or the system refuses. Machines' own addresses repeat either way; this also pins those
// of the C library, which a faulty game can find in a function pointer or an uninitialized
// variable.
void sandbox_pin_host_addresses(char **argv);

// ---- Images ----

// Reads the game and the libraries it links, and runs none of their code. Symbols that they leave
// undefined come from the C library and this program's exports. On failure returns NULL and sets
// *error, which the caller frees.
sandbox_image *sandbox_image_load(const char *path, char **error);
// Destroy its sandboxes first. NULL is allowed.
void sandbox_image_free(sandbox_image *image);
// Sentences on what the game uses that a sandbox can't isolate. NULL past the last.
const char *sandbox_image_hazard(const sandbox_image *image, size_t index);
// The hazards, and then a sentence on any debug information that can't be read.
const char *sandbox_image_warning(const sandbox_image *image, size_t index);
// Whether the game or one of its own libraries imports this symbol.
bool sandbox_image_imports(const sandbox_image *image, const char *symbol);
// Whether the game or one of its own libraries holds this text as a string constant.
bool sandbox_image_has_constant(const sandbox_image *image, const char *text);
// The path of the game (index 0) and of each library that is copied with it. NULL past the last.
const char *sandbox_image_file(const sandbox_image *image, size_t index);
// The timeout that its sandboxes start with, which covers their constructors too.
void sandbox_image_set_timeout(sandbox_image *image, uint64_t timeout_us);

// ---- Machines ----

typedef enum sandbox_heap_order {
    SANDBOX_HEAP_ASCENDING,
    SANDBOX_HEAP_DESCENDING,
    SANDBOX_HEAP_SHUFFLED,
} sandbox_heap_order;

// The control bits of the SSE and x87 units: rounding, flush-to-zero, precision and masks.
typedef struct sandbox_float_mode {
    uint32_t mxcsr;
    uint16_t x87;
} sandbox_float_mode;

// Everything that differs between machines. Each field can be varied independently.
typedef struct sandbox_environment {
    uint32_t slot;         // which address range, below SANDBOX_SLOTS; one live sandbox in each
    uint64_t address_seed; // places the image, heap and stack in that range, and shuffles the heap
    sandbox_heap_order heap_order;
    uint8_t heap_fill;  // what malloc's memory holds
    uint8_t stack_fill; // what uninitialized local variables hold
    uint64_t clock_offset_us;
    uint32_t clock_step_ns; // each reading moves the clock on, so that a busy wait ends
    uint64_t random_seed;   // getrandom and random_device; rand and drand48 until seeded
    uint32_t identity;      // process id, host name
    sandbox_float_mode float_mode;
    size_t heap_limit_bytes; // for the game, and again for sandbox_alloc; at most 4 GiB

    // For each of these, 0 is the plainest choice, which traces that lack them get.
    uint64_t schedule_seed; // the order in which its threads run, and its number of processors
    uint64_t listing_seed;  // the order in which folders list their entries
    uint64_t settings_seed; // its user, folders, environment variables, locale and time zone
} sandbox_environment;

// The environment of a run's machine number `index`, which is also its slot. Machine 0 has zero
// fills and an ascending heap, machine 1 other fills and a descending heap, so any run has both.
// The float mode is the standard one for all.
sandbox_environment sandbox_environment_from_seed(uint64_t seed, uint32_t index);

// Maps a fresh copy and runs its constructors. If they fail the sandbox is still returned, and
// sandbox_last_fault and every call give their fault. Returns NULL and sets *error, which the
// caller frees, if the environment is invalid, the slot is taken or the system refuses the memory.
sandbox *sandbox_create(sandbox_image *image, const sandbox_environment *environment, char **error);
// No destructor runs, and all the machine's memory is freed, including that from sandbox_alloc.
// None of its calls may be running. NULL is allowed.
void sandbox_destroy(sandbox *box);
const sandbox_environment *sandbox_get_environment(const sandbox *box);

// As sandbox_image_warning, with the plugins that the machine had when it last opened one.
const char *sandbox_warning(const sandbox *box, size_t index);

// The address in this copy of an exported variable or function, or NULL.
void *sandbox_symbol(const sandbox *box, const char *name);
typedef void (*sandbox_any_function)(void);
sandbox_any_function sandbox_function(const sandbox *box, const char *name);

// ---- Calls and faults ----

typedef enum sandbox_fault_kind {
    SANDBOX_FAULT_SIGNAL,
    SANDBOX_FAULT_STACK_OVERFLOW,
    SANDBOX_FAULT_FOREIGN_POINTER, // used or freed the memory of another machine
    SANDBOX_FAULT_HEAP,            // a bad free, an overrun block, or a sanitizer's report
    SANDBOX_FAULT_ABORT,
    SANDBOX_FAULT_ASSERT,
    SANDBOX_FAULT_EXCEPTION,
    SANDBOX_FAULT_EXIT,
    SANDBOX_FAULT_HANG,
    SANDBOX_FAULT_CONTRACT, // from sandbox_fail
} sandbox_fault_kind;

typedef struct sandbox_fault {
    sandbox_fault_kind kind;
    int code;          // the signal's number or the exit status
    uintptr_t address; // the memory at fault, if any
    char message[512];
    // For the finding's id, which must not depend on the message's words.
    const char *subkind; // a fixed name that is finer than the kind, such as "null-read"; or NULL
    char subject[256];   // an assertion's condition, or an exception's type and text
    size_t frame_count;
    source_frame frames[SANDBOX_FRAMES]; // of the game and its libraries, innermost first
    // From sandbox_describe_refusal, if the heap refused a request just before. Otherwise empty.
    char refusal[SANDBOX_REFUSAL_BYTES];
    char threads[2048]; // for a hang that involves waits, a line on each thread
} sandbox_fault;

// Runs function(argument) on the machine's freshly filled stack, in its environment.
// Returns NULL, or the fault that cut the call short, which the sandbox owns. A machine that has
// faulted runs nothing more and returns the same fault.
//
// Calls nest. A call into the machine that is already running starts at a stack address that
// doesn't depend on the caller, with clean registers, so wrap each callback of a game in one. A
// fault in it ends the enclosing calls of that machine too: the outermost one returns the fault.
const sandbox_fault *sandbox_call(sandbox *box, void (*function)(void *), void *argument);
// The same, for a game whose callbacks each get a call of their own. From the first on, the
// machine's other calls count as the harness's own work, and have no timeout.
const sandbox_fault *sandbox_call_game(sandbox *box, void (*function)(void *), void *argument);
const sandbox_fault *sandbox_last_fault(const sandbox *box);
// Faults a machine whose game broke a contract. `subkind` is a literal that never changes.
// Within one of its calls, this doesn't return.
__attribute__((format(printf, 3, 4))) void sandbox_fail(sandbox *box, const char *subkind,
                                                        const char *format, ...);
// The machine whose call is running, or NULL.
sandbox *sandbox_current(void);
// Inside a call, fills the unused stack again: for a hook that runs just before the game's code.
void sandbox_refill_stack(void);
// For a function that the game calls: runs function(argument), on another stack if the game is in a
// fiber, whose stack may have room for little more than what the shipped runtime needs.
void sandbox_call_host(void (*function)(void *), void *argument);
// The longest a call may compute or be blocked, not counting calls nested in it or time spent
// waiting for a processor. 0, the default, is no limit. It is kept by a timer's signal, so a
// system call made during a call, or just after one, may fail with EINTR.
void sandbox_set_timeout(sandbox *box, uint64_t timeout_us);
// Calls back, for all machines, as control passes to code that the timeout covers and back.
void sandbox_watch_calls(void (*watcher)(bool is_in_game));
// The backtrace as lines of "  at function (file:line)", and then the fault's threads and refusal.
// The caller frees it.
char *sandbox_format_backtrace(const sandbox_fault *fault);

// The last SANDBOX_OUTPUT_BYTES that the game printed, valid until the next call. It may hold
// any bytes but zero. dropped_bytes, if not NULL, gets how much came before.
const char *sandbox_output(sandbox *box, uint64_t *dropped_bytes);
// Adds to that, as if the game had printed it.
void sandbox_print_line(sandbox *box, const char *text);

// ---- Time, random numbers and floating point ----

// Sets virtual time. The game's clocks read this plus the machine's offset.
void sandbox_set_time(sandbox *box, uint64_t now_us);
// Restarts all the machine's random sources, as if it had been created with this random_seed.
void sandbox_reseed(sandbox *box, uint64_t random_seed);

// The mode that the game left behind. It lasts from call to call, and never reaches the caller.
sandbox_float_mode sandbox_get_float_mode(const sandbox *box);
void sandbox_set_float_mode(sandbox *box, sandbox_float_mode mode);
// How the mode differs from that of the environment, such as "flush-to-zero is on", or NULL.
const char *sandbox_float_mode_change(const sandbox *box);

typedef enum sandbox_source {
    SANDBOX_SOURCE_CLOCK,
    SANDBOX_SOURCE_RANDOM,
    SANDBOX_SOURCE_IDENTITY, // process id, host name
    SANDBOX_SOURCE_LISTING,  // a folder's entries
    SANDBOX_SOURCE_SETTINGS, // user, folders, environment variables, locale, time zone
    SANDBOX_SOURCE_COUNT,
} sandbox_source;

typedef struct sandbox_usage {
    uint64_t count;
    const char *function; // the latest, such as "rand"; NULL if none
    const void *caller;   // where that was called from, for sandbox_locate
} sandbox_usage;

sandbox_usage sandbox_get_usage(const sandbox *box, sandbox_source source);
// Calls back before each use gets its value, so setting the time or the seed there decides it.
typedef void sandbox_usage_watcher(void *context, sandbox_source source, const sandbox_usage *use);
void sandbox_watch_usage(sandbox *box, sandbox_usage_watcher *watcher, void *context);

// ---- Memory ----

// Memory for host code, at repeatable addresses in the machine's range, aligned to 16 bytes or
// to `alignment` if that is a larger power of two. It is kept apart from the game's heap, whose
// addresses thus don't depend on the netcode. Works in and out of calls. NULL past the limit.
void *sandbox_alloc(sandbox *box, size_t size, size_t alignment);
void sandbox_free(sandbox *box, void *memory);
// Lets sandbox_alloc fill all of its region, which is 8 GiB under the default environment. The
// game's own heap keeps its limit.
void sandbox_lift_alloc_limit(sandbox *box);
// How the text of sandbox_describe_refusal begins.
#define SANDBOX_OUT_OF_HEAP "The game ran out of heap memory"
#define SANDBOX_REQUEST_TOO_LARGE "The game asked for more heap memory than there is"
// Writes a line or two on the first request that the game's heap was too full for, or else the
// latest that was too large: its size and source line, what was in use, and where most of that was
// allocated. False if no request was refused. It is slow, so use it only outside calls.
bool sandbox_describe_refusal(const sandbox *box, char *text, size_t capacity);
// The size of a live block that the game has allocated, or 0 for any other address. In a call only.
size_t sandbox_block_bytes(const sandbox *box, const void *memory);

typedef enum sandbox_region {
    SANDBOX_REGION_NONE, // no machine's
    SANDBOX_REGION_IMAGE,
    SANDBOX_REGION_HEAP,
    SANDBOX_REGION_STACK,
} sandbox_region;

typedef struct sandbox_owner {
    sandbox_region region;
    uint32_t slot;
    sandbox *box;    // NULL if no machine lives in that slot now
    uint64_t offset; // in a live image, the same on all machines for the same thing
} sandbox_owner;

// Whose memory this is. Takes any value, and is only arithmetic.
sandbox_owner sandbox_owner_of(uintptr_t address);
// Whether the address is in any machine's slot. It is quick enough to use on every word of a save.
#define SANDBOX_ADDRESS_TOP_BYTE 0x20 // bits 40 to 47 of such an address, less the lowest three
static inline bool sandbox_is_machine_address(uintptr_t address) {
    return address >> 43 == SANDBOX_ADDRESS_TOP_BYTE >> 3;
}
// Whether it lies where images, stacks and the first blocks of heaps are put, in any environment.
bool sandbox_is_likely_address(uintptr_t address);

typedef struct sandbox_span {
    uintptr_t start;
    size_t size;
} sandbox_span;

enum {
    SANDBOX_REGION_STARTS = 5
};

// Where a machine's image, stack, game heap, sandbox_alloc heap and mappings begin. Machines with
// ascending heaps that make the same calls have everything at the same offsets from these.
typedef struct sandbox_regions {
    uintptr_t starts[SANDBOX_REGION_STARTS];
} sandbox_regions;

sandbox_regions sandbox_get_regions(const sandbox *box);

// Whether one of the plugins that the machine has open lies at this offset in its image.
bool sandbox_has_plugin_at(const sandbox *box, uint64_t offset);
// Where a machine with this environment has its code and globals, whether or not there is one.
// Plugins lie beyond the end.
sandbox_span sandbox_image_span(const sandbox_image *image, const sandbox_environment *environment);
// Writes "ships+16", "heap of machine 2" or, for no machine's memory, the number.
void sandbox_describe_address(uintptr_t address, char *text, size_t capacity);
// The function and line of a return address in a live machine's code. False if it is none.
bool sandbox_locate(const void *return_address, source_frame *frame);

// Makes the machine's image, heap and stack inaccessible except during its own calls, so that
// another machine's use of them is a SANDBOX_FAULT_FOREIGN_POINTER. Host code can't touch them
// outside those calls either, and each call then costs some system calls. Memory from
// sandbox_alloc stays accessible.
void sandbox_set_hidden(sandbox *box, bool hidden);

// ---- Coverage ----

// How many counters a game built with -fsanitize=fuzzer-no-link has, or 0. The copies don't
// register with libFuzzer, which can't forget a module: gather them into its extra counters. If the
// game has any and can open plugins, the number includes room for those of the plugins.
size_t sandbox_coverage_size(const sandbox_image *image);
// Adds the machine's counters to counters[i % count], saturating, and zeroes them.
void sandbox_take_coverage(sandbox *box, uint8_t *counters, size_t count);

// What all machines report to a fuzzer. None of these may be NULL. All but the last are called on
// the game's stack, perhaps in one of its threads.
typedef struct sandbox_tracer {
    // A game with coverage has compared two integers. `site` is the same on all machines.
    void (*compared)(uint32_t slot, uint64_t site, uint64_t left, uint64_t right,
                     bool left_is_constant);
    // It has switched on a value. cases[0] is how many follow from cases[2] on.
    void (*switched)(uint32_t slot, uint64_t site, uint64_t value, const uint64_t *cases);
    // Any game has compared some text with this, which lies in its image and is not terminated.
    void (*compared_text)(const char *text, size_t size);
    void (*destroying)(sandbox *box);
} sandbox_tracer;

// Lasts for the rest of the process. Images that were loaded before report no comparisons.
void sandbox_trace(const sandbox_tracer *wanted);

#endif
