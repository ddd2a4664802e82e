// Opens files for libdw, and recognizes debug sections that libelf can't decompress.
#include "debuginfo/debug_module.h"

#include "base/digest.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct debug_module {
    char *path;
    int file;
    size_t user_count;
    char *search_path;
    Dwfl_Callbacks callbacks;
    Dwfl *session; // NULL until the first use
    Dwfl_Module *loaded;
    entry_index *entries; // likewise
    bool has_variables;
    variable_list variables;
    word_map frame_rules, text_positions;
    ARRAY_OF(char *) texts;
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
    *self = (debug_module){.path = must_copy(path), .file = file, .user_count = 1};
    return self;
}

debug_module *debug_module_share(debug_module *self) {
    debug_module_load(self);
    self->user_count++;
    return self;
}

void debug_module_close(debug_module *self) {
    if (!self || --self->user_count > 0) {
        return;
    }
    for (size_t i = 0; i < self->texts.count; i++) {
        free(self->texts.items[i]);
    }
    free((void *)self->texts.items);
    free(self->text_positions.entries);
    free(self->frame_rules.entries);
    free(self->variables.items);
    entry_index_free(self->entries);
    dwfl_end(self->session);
    free(self->search_path);
    free(self->path);
    free(self);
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
    if (!self->session) {
        // libdw looks for a .build-id folder only in the absolute entries.
        int folder_length = (int)(debug_module_name(self) - self->path);
        self->search_path = must_format(":.debug:/usr/lib/debug:%.*s", folder_length, self->path);
        self->callbacks =
            (Dwfl_Callbacks){.find_debuginfo = find_locally, .debuginfo_path = &self->search_path};
        self->session = must_have(dwfl_begin(&self->callbacks));
        self->loaded = debug_module_report(self, self->session, 0);
        dwfl_report_end(self->session, NULL, NULL);
    }
    return self->loaded;
}

Dwarf *debug_module_dwarf(debug_module *self) {
    Dwarf_Addr bias;
    return dwfl_module_getdwarf(debug_module_load(self), &bias);
}

const char *debug_module_debug_path(debug_module *self) {
    const char *separate = NULL;
    debug_module_dwarf(self);
    dwfl_module_info(self->loaded, NULL, NULL, NULL, NULL, NULL, NULL, &separate);
    return separate ? separate : self->path;
}

const entry_index *debug_module_entries(debug_module *self) {
    if (!self->entries) {
        self->entries = entry_index_build(debug_module_dwarf(self));
    }
    return self->entries;
}

const variable_list *debug_module_variables(debug_module *self) {
    if (!self->has_variables) {
        self->variables = variables_list(debug_module_load(self), debug_module_entries(self));
        self->has_variables = true;
    }
    return &self->variables;
}

frame_rule debug_module_frame_rule(debug_module *self, uint64_t address) {
    union {
        uint64_t word;
        frame_rule rule;
    } known = {word_map_get(&self->frame_rules, address)};
    _Static_assert(sizeof known == sizeof known.word, "a rule must fit a word");
    if (!known.word) {
        known.rule = frame_rule_read(debug_module_load(self), address);
        word_map_set(&self->frame_rules, address, known.word);
    }
    return known.rule;
}

const char *debug_module_keep_text(debug_module *self, const char *text) {
    uint64_t key = digest_text(0, text);
    if (!word_map_get(&self->text_positions, key)) {
        *ARRAY_PUSH(&self->texts) = must_copy(text);
        word_map_set(&self->text_positions, key, self->texts.count);
    }
    return self->texts.items[word_map_get(&self->text_positions, key) - 1];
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
