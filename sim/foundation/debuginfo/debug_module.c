// Opens files for libdw, and recognizes debug sections that libelf can't decompress.
#include "debuginfo/debug_module.h"

#include "base/memory.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct debug_module {
    const char *path;
    int file;
    Dwfl *session; // NULL until the first use
    Dwfl_Module *loaded;
};

enum {
    COMPRESSED_WITH_ZSTD = 2 // ELFCOMPRESS_ZSTD, which older headers lack
};

// libdw's last resort is to ask the servers in DEBUGINFOD_URLS, and it has no switch for that. The
// variable is only hidden for the search, as a debugger that the user asks for should still get it.
static int find_locally(Dwfl_Module *in, void **data, const char *name, Dwarf_Addr base,
                        const char *path, const char *link, GElf_Word checksum, char **found) {
    static char *no_variables[] = {NULL};
    char **variables = environ;
    environ = no_variables;
    int file = dwfl_standard_find_debuginfo(in, data, name, base, path, link, checksum, found);
    environ = variables;
    return file;
}

debug_module *debug_module_open(const char *path, int file) {
    debug_module *self = must_allocate(1, sizeof *self);
    *self = (debug_module){.path = path, .file = file};
    return self;
}

void debug_module_close(debug_module *self) {
    if (self) {
        dwfl_end(self->session);
        free(self);
    }
}

const char *debug_module_name(const debug_module *self) {
    return basename(self->path);
}

Dwfl_Module *debug_module_report(const debug_module *self, Dwfl *session, uintptr_t base) {
    // libdw takes over the descriptor only if it succeeds.
    int file = self->file < 0 ? -1 : fcntl(self->file, F_DUPFD_CLOEXEC, 0);
    Dwfl_Module *reported =
        dwfl_report_elf(session, debug_module_name(self), self->path, file, base, true);
    if (!reported && file >= 0) {
        close(file);
    }
    return reported;
}

Dwfl_Module *debug_module_load(debug_module *self) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_locally};
    if (!self->session) {
        self->session = must_have(dwfl_begin(&callbacks));
        self->loaded = debug_module_report(self, self->session, 0);
        dwfl_report_end(self->session, NULL, NULL);
    }
    return self->loaded;
}

static bool has_unreadable_zstd(Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Chdr header;
        if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD) {
            return elf_compress(section, 0, 0) < 0;
        }
    }
    return false;
}

const char *debug_info_problem(const char *path) {
    elf_version(EV_CURRENT);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return NULL;
    }
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    bool is_unreadable = has_unreadable_zstd(elf);
    elf_end(elf);
    close(file);
    return is_unreadable ? "has debug information that is compressed with zstd, which this "
                           "computer's libelf can't read. Compile and link with -gz=zlib, or use "
                           "elfutils 0.189 or later built with zstd"
                         : NULL;
}
