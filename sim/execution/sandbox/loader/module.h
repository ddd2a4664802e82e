// One shared object of a game, read into memory and checked.
#ifndef RETICK_SANDBOX_LOADER_MODULE_H
#define RETICK_SANDBOX_LOADER_MODULE_H

#include "debuginfo/debug_module.h"

#include <stdbool.h>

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

    size_t offset;     // from the image's start
    size_t tls_offset; // of its thread-locals, from the image's start
    bool is_runtime;   // the C++ library or the unwinder, whose globals aren't the game's
    debug_module *debug;
} module;

// On failure sets *error and leaves nothing to close.
bool module_open(module *self, const char *path, char **error);
void module_close(module *self);

// The first segment of a type, or NULL.
const Elf64_Phdr *module_segment(const module *self, uint32_t type);
// Whether one loaded segment with all these flags holds the range.
bool module_holds(const module *self, uint64_t address, uint64_t size, uint32_t flags);
// The value of a dynamic entry, or 0.
uint64_t module_dynamic(const module *self, int64_t tag);
// A string that a dynamic entry points to; empty if it is out of range.
const char *module_string(const module *self, uint64_t offset);
const char *module_section_name(const module *self, const Elf64_Shdr *section);
// The contents of the first section of a type, or NULL. `header` may be NULL.
Elf_Data *module_section(const module *self, uint32_t type, const Elf64_Shdr **header);

// Sets *error, which the caller frees, and returns false.
__attribute__((format(printf, 2, 3))) bool set_error(char **error, const char *format, ...);

#endif
