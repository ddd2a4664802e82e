// Keeps libdw off the network, and recognizes debug sections that libelf can't decompress.
#include "debuginfo/debug_info.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <unistd.h>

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

const Dwfl_Callbacks debug_info_callbacks = {.find_debuginfo = find_locally};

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
