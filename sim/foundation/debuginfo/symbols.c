// Reads a module's symbol table, line table and inlined calls.
#include "debuginfo/symbols.h"

#include "debuginfo/die.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void set_source_line(source_frame *frame, const char *file, int line) {
    size_t length = file ? strlen(file) : 0;
    size_t excess = length >= sizeof frame->file ? length + 1 - sizeof frame->file : 0;
    snprintf(frame->file, sizeof frame->file, "%s", file ? file + excess : "");
    frame->line = line;
}

static void name_function(Dwarf_Die *entry, source_frame *frame) {
    Dwarf_Attribute found;
    const char *name = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &found));
    name = name ? name : dwarf_diename(entry);
    demangle(name ? name : "", frame->function, sizeof frame->function);
}

typedef struct frame_search {
    uint64_t address;
    source_frame outermost; // its line becomes that of each inlined call in turn
    source_frame *frames;
    size_t count, capacity;
} frame_search;

static void add_inlined_calls(frame_search *self, Dwarf_Die *parent) {
    Dwarf_Die entry;
    EACH_CHILD(entry, parent) {
        int tag = dwarf_tag(&entry);
        if (tag != DW_TAG_namespace && dwarf_haspc(&entry, self->address) <= 0) {
            continue;
        }
        add_inlined_calls(self, &entry);
        if (tag == DW_TAG_inlined_subroutine && self->count < self->capacity) {
            source_frame *frame = &self->frames[self->count++];
            *frame = self->outermost;
            name_function(&entry, frame);
            set_source_line(&self->outermost, die_file(&entry, DW_AT_call_file),
                            (int)die_number(&entry, DW_AT_call_line));
        }
    }
}

size_t symbols_frames_at(debug_module *module, uint64_t address, source_frame *frames,
                         size_t capacity) {
    Dwfl_Module *debug = debug_module_load(module);
    frame_search self = {address, {.offset = address}, frames, 0, capacity};
    snprintf(self.outermost.module, sizeof self.outermost.module, "%s", debug_module_name(module));
    const char *name = dwfl_module_addrname(debug, address);
    demangle(name ? name : "", self.outermost.function, sizeof self.outermost.function);
    if (strncmp(self.outermost.function, name ? name : "", 2) == 0) {
        // The optimizer's copies have names such as step.isra.0 and step.cold.
        self.outermost.function[strcspn(self.outermost.function, ".")] = '\0';
    }
    die_unit unit;
    if (die_unit_at(debug_module_dwarf(module), address, &unit)) {
        Dwarf_Line *row = dwarf_getsrc_die(&unit.top, address);
        int line = 0;
        dwarf_lineno(row, &line);
        set_source_line(&self.outermost, dwarf_linesrc(row, NULL, NULL), line);
        add_inlined_calls(&self, &unit.entries);
    }
    if (self.count < capacity) {
        frames[self.count++] = self.outermost;
    }
    return self.count;
}

void symbols_format_address(debug_module *module, uint64_t address, char *text, size_t capacity) {
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(debug_module_load(module), address, &offset, &symbol,
                                            NULL, NULL, NULL);
    bool is_named = name && offset < symbol.st_size;
    char readable[200];
    demangle(is_named ? name : debug_module_name(module), readable, sizeof readable);
    offset = is_named ? offset : address;
    if (offset == 0) {
        snprintf(text, capacity, "%s", readable);
    } else {
        snprintf(text, capacity, "%s+%" PRIu64, readable, offset);
    }
}

void symbols_each_function(debug_module *module,
                           void (*visit)(void *context, const char *name, uint64_t address),
                           void *context) {
    Dwfl_Module *debug = debug_module_load(module);
    for (int i = 1, count = dwfl_module_getsymtab(debug); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(debug, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF) {
            visit(context, name, address);
        }
    }
}

bool frame_is_standard_library(const source_frame *frame) {
    static const char *const prefixes[] = {
        "operator new", "operator delete", "std::", "__gnu_cxx::", "__rust", "__rdl_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        // A template's name begins with the type that it returns, so the file is surer.
        bool may_be_result = *frame->file && strchr(prefixes[i], ':');
        if (!may_be_result && strncmp(frame->function, prefixes[i], strlen(prefixes[i])) == 0) {
            return true;
        }
    }
    return strstr(frame->file, "/include/c++/") || strstr(frame->file, "-linux-gnu/c++/") ||
           strstr(frame->file, "library/std/src/") || strstr(frame->file, "library/alloc/src/") ||
           strstr(frame->file, "library/core/src/");
}

void frame_format(const source_frame *frame, char *text, size_t capacity) {
    const char *function = *frame->function ? frame->function : "?";
    if (*frame->file) {
        snprintf(text, capacity, "%.110s (%.64s:%d)", function, basename(frame->file), frame->line);
    } else {
        snprintf(text, capacity, "%.110s (%s+0x%" PRIx64 ")", function, frame->module,
                 frame->offset);
    }
}
