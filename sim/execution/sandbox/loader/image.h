// A game and its libraries, linked once into a form that is quick to copy.
#ifndef RETICK_SANDBOX_LOADER_IMAGE_H
#define RETICK_SANDBOX_LOADER_IMAGE_H

#include "base/memory.h"
#include "sandbox/loader/module.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <time.h>

enum {
    MAX_MODULES = 128,
    MAX_WARNINGS = 8
};

// The C library's variables of which each machine has its own. They follow the last module.
typedef struct libc_globals {
    FILE *streams[3];
    char **environment;
    const char *zone_names[2];
    long zone_offset_s;
    int has_daylight_saving;
    struct tm time; // what localtime and gmtime return
    char time_text[32];
    char is_single_threaded; // while it is set, the C++ library does without atomic operations
    void *stack_end;
} libc_globals;

// A range of the game's writable variables.
typedef struct global_range {
    module *owner;
    const char *section;
    bool is_thread_local;
    size_t address; // as the module's symbols give it
    size_t offset;  // from the image's start
    size_t size;
} global_range;

// What the host gives a game in place of the system's symbols. Each returns 0 for other names.
typedef struct import_overrides {
    uintptr_t (*find_hook)(const char *name);     // is preferred to the system's symbol
    uintptr_t (*find_fallback)(const char *name); // is used if nothing else defines the symbol
} import_overrides;

// The loader also asks for hooks with these names, which no symbol has. A plugin's PLT calls the
// first for a function that is undefined. The second precedes the name of a function of the game's
// own allocator, and the hook is bound in its place.
#define UNDEFINED_FUNCTION_HOOK "undefined function"
#define OWN_ALLOCATOR_HOOK "own "

// The functions of an allocator that the game has in place of the C library's, as offsets from the
// image's start. Each is 0 if the game has none.
typedef struct own_allocator {
    size_t malloc, realloc, free, usable_size;
} own_allocator;

// How a machine sees files. Each returns a path that the caller frees, or NULL if there is no file.
typedef struct file_view {
    char *(*full_path)(const char *path); // absolute, and without links
    char *(*real_path)(const char *path); // where the harness can read it
} file_view;

// One module keeps another loaded. Both are given by their offsets.
typedef struct dependency {
    size_t user, needed;
    bool is_listed; // by DT_NEEDED, and not just bound to
} dependency;

struct sandbox_image {
    import_overrides overrides;
    // The game and the libraries that it links, in the order in which symbols are looked up. In a
    // machine's own copy of the image, its plugins follow.
    module modules[MAX_MODULES];
    size_t module_count, linked_count;
    ARRAY_OF(dependency) dependencies;
    size_t init_order[MAX_MODULES]; // of the linked modules, each after those it needs
    size_t libc_globals_offset, alignment;
    size_t system_handle_offset; // of the link_map for the C library; 0 if the game can't ask
    size_t span;                 // plugins lie beyond it, each at its own offset
    // All thread-locals lie in this range. Those of plugins move its end, but never past the span.
    size_t tls_offset, tls_end;
    uint64_t generation; // counts the changes to the list of modules

    sandbox_image *original; // NULL unless this is a machine's own copy
    file_view files;
    ARRAY_OF(struct plugin_file *) plugin_files;

    own_allocator allocator;
    ARRAY_OF(global_range) globals;
    size_t largest_frame_bytes;
    bool uses_environ;
    uint64_t timeout_ns;
    char *warnings[MAX_WARNINGS];
    size_t warning_count, hazard_count; // the hazards come first
};

// Like sandbox_image_load, with these overrides.
sandbox_image *image_load(const char *path, import_overrides overrides, char **error);
// The module that holds this offset from the image's start, or NULL.
const module *image_module_at(const sandbox_image *image, size_t offset);
// The same, for changing it. There must be one.
module *image_edit_module(sandbox_image *image, size_t offset);
// Records that one module keeps another loaded, unless that is known.
void image_add_dependency(sandbox_image *image, dependency added);
// Whether the address is that of code in a C++ library that is linked statically.
bool module_has_runtime_code_at(const module *in, uint64_t address);
// NULL if no instruction was replaced at this address.
const trap *module_trap_at(const module *in, uint64_t address);

#endif
