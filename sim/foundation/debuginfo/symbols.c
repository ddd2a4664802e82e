// Reads a module's symbol table, line table and inlined calls.
#include "debuginfo/symbols.h"

#include "debuginfo/die.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The C++ library is opened privately. If it were linked, a game might bind to that shared copy.
void demangle(const char *name, char *text, size_t capacity) {
    static char *(*demangler)(const char *, char *, size_t *, int *);
    bool is_mangled = strncmp(name, "_Z", 2) == 0;
    if (is_mangled && !demangler) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
        void *address = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&demangler, &address, sizeof address);
    }
    char *readable = is_mangled && demangler ? demangler(name, NULL, NULL, NULL) : NULL;
    snprintf(text, capacity, "%s", readable ? readable : name);
    free(readable);
}

// Asks each unit, because clang writes no index of addresses by default.
static Dwarf_Die *unit_at(Dwfl_Module *debug, uint64_t address) {
    Dwarf_Addr bias;
    Dwarf_Die *unit = NULL;
    do {
        unit = dwfl_module_nextcu(debug, unit, &bias);
    } while (unit && dwarf_haspc(unit, address) <= 0);
    return unit;
}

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
    Dwarf_Die *unit;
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
            set_source_line(&self->outermost, die_file(self->unit, &entry, DW_AT_call_file),
                            (int)die_number(&entry, DW_AT_call_line));
        }
    }
}

size_t symbols_frames_at(debug_module *module, uint64_t address, source_frame *frames,
                         size_t capacity) {
    Dwfl_Module *debug = debug_module_load(module);
    frame_search self = {
        unit_at(debug, address), address, {.offset = address}, frames, 0, capacity};
    snprintf(self.outermost.module, sizeof self.outermost.module, "%s", debug_module_name(module));
    const char *name = dwfl_module_addrname(debug, address);
    demangle(name ? name : "", self.outermost.function, sizeof self.outermost.function);
    if (strncmp(self.outermost.function, name ? name : "", 2) == 0) {
        // The optimizer's copies have names such as step.isra.0 and step.cold.
        self.outermost.function[strcspn(self.outermost.function, ".")] = '\0';
    }
    if (self.unit) {
        Dwarf_Line *row = dwarf_getsrc_die(self.unit, address);
        int line = 0;
        dwarf_lineno(row, &line);
        set_source_line(&self.outermost, dwarf_linesrc(row, NULL, NULL), line);
        add_inlined_calls(&self, self.unit);
    }
    if (self.count < capacity) {
        frames[self.count++] = self.outermost;
    }
    return self.count;
}

variable_symbol symbols_variable_at(debug_module *module, uint64_t address, bool is_thread_local) {
    Dwfl_Module *debug = debug_module_load(module);
    uint64_t next_start = UINT64_MAX;
    for (int i = 1, count = dwfl_module_getsymtab(debug); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr adjusted;
        const char *name = dwfl_module_getsym_info(debug, i, &symbol, &adjusted, NULL, NULL, NULL);
        if (!name || symbol.st_size == 0 ||
            GELF_ST_TYPE(symbol.st_info) != (is_thread_local ? STT_TLS : STT_OBJECT)) {
            continue;
        }
        if (address - symbol.st_value < symbol.st_size) {
            return (variable_symbol){name, symbol.st_value, symbol.st_size, is_thread_local};
        }
        if (symbol.st_value > address && symbol.st_value < next_start) {
            next_start = symbol.st_value;
        }
    }
    return (variable_symbol){NULL, address, next_start - address, is_thread_local};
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
