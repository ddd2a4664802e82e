// Finds the C++ library and the unwinder in a module that links them statically.
//
// Calls to their functions are then direct, so a function that has a hook is made to jump to it.
// Their variables and stack frames are not the game's, just as with the shared libraries.
#include "sandbox/loader/steps.h"

#include <stdlib.h>
#include <string.h>

static bool has_runtime_name(const char *name) {
    static const char *const functions[] = {"__cxa_", "__gxx_", "_Unwind_", "_Znw", "_Zna", NULL};
    static const char *const scopes[] = {
        "St", "Sa", "Sb", "Ss", "Si", "So", "9__gnu_cxx", "10__cxxabiv1", "14__gnu_internal", NULL};
    if (strncmp(name, "_Z", 2) != 0 || has_any_prefix(name, functions)) {
        return has_any_prefix(name, functions);
    }
    // A guard variable, a function's static, a member and a const method begin with these.
    name += strncmp(name, "_ZGV", 4) == 0 ? 4 : 2;
    return has_any_prefix(name + strspn(name, "ZNK"), scopes);
}

// Static functions and variables are known only by the file that they come from.
static bool is_runtime_file(const char *name) {
    static const char *const files[] = {"eh_alloc.",          "eh_globals.",  "eh_personality.",
                                        "eh_throw.",          "unwind-dw2",   "new_handler.",
                                        "locale.o",           "locale_init.", "system_error.o",
                                        "cxx11-ios_failure.", "future.o",     NULL};
    return has_any_prefix(name, files);
}

static void jump_to_hook(const module *in, const GElf_Sym *function, uint64_t address,
                         uintptr_t hook) {
    uint8_t code[] = {0x49, 0xbb, 0, 0, 0, 0, 0, 0, 0, 0, 0x41, 0xff, 0xe3}; // through %r11
    memcpy(code + 2, &hook, sizeof hook);
    if (hook && GELF_ST_TYPE(function->st_info) == STT_FUNC && function->st_size >= sizeof code) {
        module_patch(in, address, code, sizeof code);
    }
}

static int by_address(const void *first, const void *second) {
    const runtime_symbol *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

void module_find_runtime(module *self, const import_overrides *overrides) {
    Dwfl_Module *symbols = module_is_installed(self) ? NULL : debug_module_load(self->debug);
    int count = symbols ? dwfl_module_getsymtab(symbols) : 0;
    bool is_in_runtime_file = false, has_runtime = false;
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(symbols, i, &symbol, &address, &section, NULL, NULL);
        if (!name || section == SHN_UNDEF) {
            continue;
        }
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE || GELF_ST_BIND(symbol.st_info) != STB_LOCAL) {
            is_in_runtime_file = type == STT_FILE && is_runtime_file(name);
        }
        if (symbol.st_size == 0 || !(is_in_runtime_file || has_runtime_name(name))) {
            continue;
        }
        has_runtime |= strcmp(name, "__cxa_throw") == 0 || strcmp(name, "_Unwind_Resume") == 0;
        *ARRAY_PUSH(&self->runtime_symbols) = (runtime_symbol){
            type == STT_TLS ? symbol.st_value : address, symbol.st_size, type == STT_TLS};
        if (strncmp(name, "_ZNSt", 5) == 0) {
            jump_to_hook(self, &symbol, address, overrides->find_hook(name));
        }
    }
    // Otherwise they are only instances of its templates.
    if (has_runtime) {
        qsort(self->runtime_symbols.items, self->runtime_symbols.count, sizeof(runtime_symbol),
              by_address);
    } else {
        self->runtime_symbols.count = 0;
    }
}
