// Finds functions, variables and source lines in a module's symbols and debug information.
#include "symbols.h"

#include "debuginfo/debug_info.h"
#include "machine.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// The C++ library is opened privately: were it linked, a game might bind to that shared copy.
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

Dwfl_Module *symbols_report(Dwfl *session, const module *from, uintptr_t base) {
    int file = fcntl(from->file, F_DUPFD_CLOEXEC, 0);
    Dwfl_Module *reported = dwfl_report_elf(session, from->name, from->path, file, base, true);
    if (!reported) {
        close(file);
    }
    return reported;
}

static Dwfl_Module *debug_of(module *in) {
    if (!in->debug_session) {
        in->debug_session = sandbox_checked(dwfl_begin(&debug_info_callbacks));
        in->debug = symbols_report(in->debug_session, in, 0);
        dwfl_report_end(in->debug_session, NULL, NULL);
    }
    return in->debug;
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

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &value);
    return value;
}

// Not dwarf_decl_file, which takes file 0 for none although DWARF 5 uses it.
static const char *file_of(Dwarf_Die *unit, Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Files *files;
    size_t count;
    if (!dwarf_hasattr_integrate(entry, attribute) ||
        dwarf_getsrcfiles(unit, &files, &count) != 0) {
        return NULL;
    }
    return dwarf_filesrc(files, number_of(entry, attribute), NULL, NULL);
}

static void set_place(source_frame *frame, const char *file, int line) {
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

typedef struct location {
    Dwarf_Die *unit;
    uint64_t address;
    source_frame outermost; // its place moves outward as inlined calls are taken off it
    source_frame *frames;
    size_t count, capacity;
} location;

static void add_inlined_calls(location *self, Dwarf_Die *parent) {
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if (tag != DW_TAG_namespace && dwarf_haspc(&entry, self->address) <= 0) {
            continue;
        }
        add_inlined_calls(self, &entry);
        if (tag == DW_TAG_inlined_subroutine && self->count < self->capacity) {
            source_frame *frame = &self->frames[self->count++];
            *frame = self->outermost;
            name_function(&entry, frame);
            set_place(&self->outermost, file_of(self->unit, &entry, DW_AT_call_file),
                      (int)number_of(&entry, DW_AT_call_line));
        }
    }
}

size_t symbols_locate(module *in, uint64_t address, source_frame *frames, size_t capacity) {
    Dwfl_Module *debug = debug_of(in);
    location self = {unit_at(debug, address), address, {.offset = address}, frames, 0, capacity};
    snprintf(self.outermost.module, sizeof self.outermost.module, "%s", in->name);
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
        set_place(&self.outermost, dwarf_linesrc(row, NULL, NULL), line);
        add_inlined_calls(&self, self.unit);
    }
    if (self.count < capacity) {
        frames[self.count++] = self.outermost;
    }
    return self.count;
}

// An optimizer may split a variable into pieces, each with an address of its own.
static bool lies_at(Dwarf_Die *entry, uint64_t address, bool is_thread_local) {
    Dwarf_Attribute attribute, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_getlocation(dwarf_attr(entry, DW_AT_location, &attribute), &steps, &count) != 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint8_t atom = steps[i].atom, next = i + 1 < count ? steps[i + 1].atom : 0;
        bool in_thread = next == DW_OP_form_tls_address || next == DW_OP_GNU_push_tls_address;
        bool is_address = atom == DW_OP_addr || atom == DW_OP_addrx;
        Dwarf_Addr value = steps[i].number;
        if (atom == DW_OP_addrx && dwarf_getlocation_attr(&attribute, &steps[i], &indexed) == 0) {
            dwarf_formaddr(&indexed, &value);
        }
        if (value == address && in_thread == is_thread_local && (in_thread || is_address) &&
            next != DW_OP_stack_value) {
            return true;
        }
    }
    return false;
}

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), type) &&
           dwarf_peel_type(type, type) == 0;
}

static Dwarf_Word size_of(Dwarf_Die *type) {
    Dwarf_Word size = 0;
    dwarf_aggregate_size(type, &size);
    return size;
}

// Writes the path to a byte of the type. It ends at the reserved names of a library's insides.
static void write_member(FILE *out, Dwarf_Die *type, Dwarf_Word offset) {
    Dwarf_Die entry, inner;
    Dwarf_Word stride = size_of(type);
    for (int end = dwarf_child(type, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        Dwarf_Word start = number_of(&entry, DW_AT_data_member_location);
        if (tag == DW_TAG_subrange_type) {
            Dwarf_Word count = number_of(&entry, DW_AT_count);
            stride /= count ? count : number_of(&entry, DW_AT_upper_bound) + 1;
            if (stride == 0) {
                return;
            }
            fprintf(out, "[%" PRIu64 "]", offset / stride);
            offset %= stride;
        } else if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
                   dwarf_hasattr(&entry, DW_AT_data_member_location) && type_of(&entry, &inner) &&
                   offset - start < size_of(&inner)) {
            const char *name = dwarf_diename(&entry);
            if (!name || name[0] != '_') {
                fprintf(out, "%s%s", name ? "." : "", name ? name : "");
                write_member(out, &inner, offset - start);
            }
            return;
        }
    }
    if (dwarf_tag(type) == DW_TAG_array_type && type_of(type, &inner)) {
        write_member(out, &inner, offset);
    }
}

static void format_member(char *text, size_t capacity, Dwarf_Die *type, size_t offset) {
    memset(text, 0, capacity);
    FILE *out = sandbox_checked(fmemopen(text, capacity - 1, "w"));
    write_member(out, type, offset);
    fclose(out);
}

static void name_member(Dwarf_Die *entry, sandbox_variable *variable) {
    Dwarf_Die type;
    // Offsets mean nothing in a piece of a variable that the optimizer has split.
    if (type_of(entry, &type) && size_of(&type) == variable->size) {
        format_member(variable->member, sizeof variable->member, &type, variable->first_difference);
    }
}

static bool find_declaration(Dwarf_Die *unit, Dwarf_Die *parent, uint64_t address,
                             sandbox_variable *variable) {
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        if (dwarf_tag(&entry) == DW_TAG_variable && dwarf_diename(&entry) &&
            lies_at(&entry, address, variable->is_thread_local)) {
            variable->name = dwarf_diename(&entry);
            variable->file = file_of(unit, &entry, DW_AT_decl_file);
            variable->line = (int)number_of(&entry, DW_AT_decl_line);
            name_member(&entry, variable);
            return true;
        }
        if (find_declaration(unit, &entry, address, variable)) {
            return true;
        }
    }
    return false;
}

uint64_t symbols_find_variable(module *in, uint64_t address, bool is_thread_local,
                               sandbox_variable *variable) {
    Dwfl_Module *debug = debug_of(in);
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
            variable->name = name;
            variable->size = symbol.st_size;
            return symbol.st_value;
        }
        if (symbol.st_value > address && symbol.st_value < next_start) {
            next_start = symbol.st_value;
        }
    }
    variable->size = next_start - address;
    return address;
}

void symbols_find_declaration(module *in, uint64_t start, sandbox_variable *variable) {
    Dwarf_Addr bias;
    Dwarf_Die *unit = NULL;
    do {
        unit = dwfl_module_nextcu(debug_of(in), unit, &bias);
    } while (unit && !find_declaration(unit, unit, start, variable));
}

typedef struct struct_search {
    size_t size;
    Dwarf_Die *unit, found;
    const char *file;
    bool is_ambiguous;
} struct_search;

static void find_struct(struct_search *self, Dwarf_Die *parent) {
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        bool is_struct = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        const char *file = is_struct ? file_of(self->unit, &entry, DW_AT_decl_file) : NULL;
        if (tag == DW_TAG_namespace) {
            find_struct(self, &entry);
        } else if (file && size_of(&entry) == self->size && !strstr(file, "/usr/include/") &&
                   !strstr(file, "/include/c++/") && !strstr(file, "/retick/adapter.h")) {
            // Each file that includes a struct has a copy of it.
            self->is_ambiguous |= self->file && number_of(&entry, DW_AT_decl_line) !=
                                                    number_of(&self->found, DW_AT_decl_line);
            self->found = entry;
            self->file = file;
        }
    }
}

bool sandbox_name_member(const sandbox *box, size_t size, size_t offset, sandbox_variable *named) {
    struct_search search = {.size = size};
    Dwarf_Addr bias;
    for (size_t i = 0; i < box->image->module_count && !search.file; i++) {
        module *in = &box->image->modules[i];
        while (!in->is_runtime &&
               (search.unit = dwfl_module_nextcu(debug_of(in), search.unit, &bias))) {
            find_struct(&search, search.unit);
        }
    }
    if (!search.file || search.is_ambiguous) {
        return false;
    }
    const char *name = dwarf_diename(&search.found);
    *named = (sandbox_variable){.name = name ? name : "",
                                .file = search.file,
                                .line = (int)number_of(&search.found, DW_AT_decl_line)};
    format_member(named->member, sizeof named->member, &search.found, offset);
    return true;
}

static module *module_holding(sandbox_owner owner) {
    bool is_loaded = owner.box && owner.region == SANDBOX_REGION_IMAGE;
    return is_loaded ? image_module_at(owner.box->image, owner.offset) : NULL;
}

bool sandbox_locate(const void *return_address, source_frame *frame) {
    sandbox_owner owner = sandbox_owner_of((uintptr_t)return_address - 1);
    module *in = module_holding(owner);
    if (!in) {
        return false;
    }
    source_frame inlined[8];
    size_t count = symbols_locate(in, owner.offset - in->offset, inlined, 8), own = 0;
    while (own + 1 < count && strstr(inlined[own].file, "/include/c++/")) {
        own++; // the line that matters is the game's, and not one of the C++ library's headers
    }
    *frame = inlined[own];
    return true;
}

void sandbox_describe_address(uintptr_t address, char *text, size_t capacity) {
    static const char *const regions[] = {[SANDBOX_REGION_IMAGE] = "globals",
                                          [SANDBOX_REGION_HEAP] = "heap",
                                          [SANDBOX_REGION_STACK] = "stack"};
    sandbox_owner owner = sandbox_owner_of(address);
    module *in = module_holding(owner);
    if (owner.region == SANDBOX_REGION_NONE) {
        snprintf(text, capacity, "0x%" PRIxPTR, address);
    } else if (!in) {
        snprintf(text, capacity, "%s of machine %u", regions[owner.region], owner.slot);
    } else {
        GElf_Off offset = 0;
        GElf_Sym symbol;
        uint64_t within = owner.offset - in->offset;
        const char *name =
            dwfl_module_addrinfo(debug_of(in), within, &offset, &symbol, NULL, NULL, NULL);
        bool is_named = name && offset < symbol.st_size;
        char readable[200];
        demangle(is_named ? name : in->name, readable, sizeof readable);
        offset = is_named ? offset : within;
        if (offset == 0) {
            snprintf(text, capacity, "%s", readable);
        } else {
            snprintf(text, capacity, "%s+%" PRIu64, readable, offset);
        }
    }
}
