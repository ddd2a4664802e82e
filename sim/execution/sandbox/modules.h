// Tells where a machine's libraries and variables lie, for code that reads its memory by type.
#ifndef RETICK_SANDBOX_MODULES_H
#define RETICK_SANDBOX_MODULES_H

#include "debuginfo/debug_module.h"
#include "sandbox/blocks.h"

typedef struct sandbox_module {
    debug_module *debug; // valid until the machine's next call, unless debug_module_share keeps it
    size_t offset, size; // from the image's start
    bool is_runtime;     // the C++ library or the unwinder
} sandbox_module;

// A range of the game's variables, or of its libraries'.
typedef struct sandbox_section {
    debug_module *debug;
    bool is_thread_local; // then it is the main thread's copy
    uint64_t address;     // as the module's symbols give it
    sandbox_span memory;
} sandbox_section;

// sandbox_map_free releases it.
typedef struct sandbox_map {
    uintptr_t image_start;
    sandbox_span slot; // all of the machine's addresses
    ARRAY_OF(sandbox_module) modules;
    ARRAY_OF(sandbox_section) sections;
    ARRAY_OF(sandbox_span) segments; // the readable parts of the image
    bool may_be_protected;           // the game may have made some of its memory unreadable
} sandbox_map;

sandbox_map sandbox_get_map(const sandbox *box);
// The path of each plugin that the machine has open, until its next call. NULL past the last.
const char *sandbox_plugin_file(const sandbox *box, size_t index);
// Opens it as the game would, unless it is open already or can't be opened.
void sandbox_open_plugin(sandbox *box, const char *path);
bool sandbox_is_hidden(const sandbox *box);
// Like memcpy, but the address sanitizer allows it in freed blocks and between variables.
void sandbox_copy_memory(void *to, const void *from, size_t size);

// Writes the innermost frames of a site that are the game's own: not those of operator new, nor of
// the standard library of C++ or Rust. If none is known, it writes the outermost frame that is.
// Returns how many.
size_t sandbox_site_frames(const sandbox_map *map, sandbox_site site, source_frame *frames,
                           size_t capacity);
// Writes such as "grow (list.c:12), called from spawn (game.c:80)". For a stripped library, it has
// the offset, and the exported function if there is one.
void sandbox_describe_site(const sandbox_map *map, sandbox_site site, char *text, size_t capacity);
void sandbox_map_free(sandbox_map *map);

#endif
