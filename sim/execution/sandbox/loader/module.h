// One shared object of a game, read into memory and checked.
#ifndef RETICK_SANDBOX_LOADER_MODULE_H
#define RETICK_SANDBOX_LOADER_MODULE_H

#include "base/memory.h"
#include "debuginfo/debug_module.h"
#include "sandbox/loader/linkage.h"

#include <stdbool.h>

typedef struct elf_symbol {
    const char *name, *version;
    bool is_default_version;
    const Elf64_Sym *symbol;
} elf_symbol;

typedef enum trap_kind {
    TRAP_RDTSC,
    TRAP_RDTSCP,
    TRAP_RDRAND,
    TRAP_RDSEED,
} trap_kind;

// An instruction that now raises SIGILL, so that the sandbox can carry it out.
typedef struct trap {
    uint64_t address;
    trap_kind kind;
    uint8_t length;
    uint8_t target, target_bytes; // the register that gets a random number, as x86 numbers it
} trap;

// A function or variable of a C++ library that is linked statically.
typedef struct runtime_symbol {
    uint64_t address, size;
    bool is_thread_local;
} runtime_symbol;

// What one machine knows of a plugin, or of a library that came with one.
typedef struct plugin_state {
    struct plugin_file *file; // NULL if the game links this module
    size_t group;             // the offset of the plugin whose dlopen brought it in
    size_t open_count;
    uint64_t init_number; // the order in which constructors ran, from 1; or 0 until they do
    bool is_local;        // other plugins don't see its symbols
    bool binds_deeply;    // RTLD_DEEPBIND
    bool is_pinned;       // it is never unloaded
    bool is_finalized;
    bool lacks_functions; // RTLD_LAZY has let some stay undefined
} plugin_state;

// A machine's image has copies of this struct, which share all that it points to.
typedef struct module {
    char *path;       // absolute
    const char *name; // the file's name, in path
    int file;         // a copy in memory, so that a rebuild can't change a running game
    Elf *elf;
    const uint8_t *bytes;
    size_t size;
    const Elf64_Phdr *segments;
    size_t segment_count;
    size_t span;      // of its address range
    size_t alignment; // of its address range
    const Elf64_Dyn *dynamic;
    size_t dynamic_count, dynamic_strings;
    bool is_runtime; // the C++ library or the unwinder, whose globals aren't the game's
    debug_module *debug;

    ARRAY_OF(elf_symbol) exports;             // sorted by name
    ARRAY_OF(trap) traps;                     // sorted by address
    ARRAY_OF(runtime_symbol) runtime_symbols; // sorted by address
    const char *untrapped;                    // an instruction that it may have, but not as a trap
    bool makes_system_calls;                  // without the C library
    size_t largest_frame_bytes;
    linkage *links;

    size_t offset;        // from the image's start; it identifies the module in its image
    size_t tls_offset;    // of its thread-locals, from the image's start
    size_t handle_offset; // of the link_map that dlopen returns for it; 0 if the game can't ask
    size_t loaded_by;     // the offset of the module that first needed or opened it
    bool is_bypassed;     // it only replaces malloc, and the machine's heap serves in its place
    plugin_state plugin;
} module;

// Reads it from `path`, and names it by `full_path`. On failure sets *error and leaves nothing to
// close.
bool module_open(module *self, const char *path, const char *full_path, char **error);
void module_close(module *self);

// The first segment of a type, or NULL.
const Elf64_Phdr *module_segment(const module *self, uint32_t type);
// Whether one loaded segment with all these flags holds the range.
bool module_holds(const module *self, uint64_t address, uint64_t size, uint32_t flags);
// What the file has for a range of addresses, or NULL if it doesn't have all of it.
const uint8_t *module_bytes_at(const module *self, uint64_t address, uint64_t size);
// Changes the copy of the file, and so the code of every machine.
bool module_patch(const module *self, uint64_t address, const void *bytes, size_t size);
// The value of a dynamic entry, or 0.
uint64_t module_dynamic(const module *self, int64_t tag);
// A string that a dynamic entry points to; empty if it is out of range.
const char *module_string(const module *self, uint64_t offset);
const char *module_section_name(const module *self, const Elf64_Shdr *section);
// The contents of the first section of a type, or NULL. `header` may be NULL.
Elf_Data *module_section(const module *self, uint32_t type, const Elf64_Shdr **header);
// Whether it lies in the system's folders.
bool module_is_installed(const module *self);

// `prefixes` ends with NULL.
bool has_any_prefix(const char *name, const char *const *prefixes);
// Sets *error, which the caller frees, and returns false.
__attribute__((format(printf, 2, 3))) bool set_error(char **error, const char *format, ...);

#endif
