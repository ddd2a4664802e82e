// Binds a name to the game's own libraries, to a hook or to the host program.
#include "sandbox/loader/bind.h"

#include "sandbox/loader/exports.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

// ---- Scopes

static void add_once(scope *self, const module *added) {
    for (size_t i = 0; i < self->count; i++) {
        if (self->modules[i] == added) {
            return;
        }
    }
    self->modules[self->count++] = added;
}

static void add_all(scope *self, const scope *more) {
    for (size_t i = 0; i < more->count; i++) {
        add_once(self, more->modules[i]);
    }
}

scope scope_of_game(const sandbox_image *image) {
    scope found = {.system_at = image->linked_count};
    for (size_t i = 0; i < image->module_count; i++) {
        if (!image->modules[i].plugin.is_local) {
            found.modules[found.count++] = &image->modules[i];
        }
    }
    return found;
}

scope scope_of_handle(const sandbox_image *image, const module *root) {
    scope found = {.modules = {root}, .count = 1, .omits_host = true};
    for (size_t i = 0; i < found.count; i++) {
        for (size_t j = 0; j < image->dependencies.count; j++) {
            const dependency *each = &image->dependencies.items[j];
            if (each->is_listed && each->user == found.modules[i]->offset) {
                add_once(&found, image_module_at(image, each->needed));
            }
        }
    }
    found.system_at = found.count;
    return found;
}

static scope scope_of_group(const sandbox_image *image, const module *member) {
    scope found = scope_of_handle(image, image_module_at(image, member->plugin.group));
    found.omits_host = false;
    return found;
}

scope scope_of_module(const sandbox_image *image, const module *user) {
    scope global = scope_of_game(image);
    global.user = user;
    if (!user->plugin.file) {
        return global;
    }
    scope group = scope_of_group(image, user);
    if (user->plugin.binds_deeply) {
        add_all(&group, &global);
        return group;
    }
    add_all(&global, &group);
    return global;
}

scope scope_after_module(const sandbox_image *image, const module *user) {
    scope all = user->plugin.file ? scope_of_group(image, user) : scope_of_game(image), rest = {0};
    bool is_after = false;
    for (size_t i = 0; i < all.count; i++) {
        if (is_after) {
            rest.modules[rest.count++] = all.modules[i];
            rest.system_at += i < all.system_at;
        }
        is_after |= all.modules[i] == user;
    }
    return rest;
}

// ---- The modules' own symbols

static bool is_allocation_operator(const char *name) {
    return has_any_prefix(name, (const char *const[]){"_Znw", "_Zna", "_Zdl", "_Zda", NULL});
}

bool is_allocation_function(const char *name) {
    static const char *const names[] = {"malloc",         "calloc",
                                        "realloc",        "reallocarray",
                                        "free",           "free_sized",
                                        "memalign",       "valloc",
                                        "posix_memalign", "strdup",
                                        "aligned_alloc",  "free_aligned_sized",
                                        "strndup",        "malloc_usable_size"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(name, names[i]) == 0) {
            return true;
        }
    }
    return is_allocation_operator(name);
}

binding bind_symbol(const module *owner, const Elf64_Sym *symbol) {
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_ABS) {
        return (binding){.kind = FIXUP_ABSOLUTE, .value = symbol->st_value, .owner = owner};
    }
    return (binding){.kind = type == STT_GNU_IFUNC ? FIXUP_INDIRECT : FIXUP_IMAGE,
                     .value =
                         (type == STT_TLS ? owner->tls_offset : owner->offset) + symbol->st_value,
                     .owner = owner,
                     .is_thread_local = type == STT_TLS,
                     .is_unique = ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE};
}

// A machine has one of each unique symbol, such as the static of an inline function, even among
// plugins that can't see each other.
static binding unify(const sandbox_image *image, binding found, const char *name,
                     const char *version) {
    for (const module *each = image->modules; found.is_unique && each < found.owner; each++) {
        const Elf64_Sym *symbol = module_find_export(each, name, version);
        if (symbol && ELF64_ST_BIND(symbol->st_info) == STB_GNU_UNIQUE) {
            return bind_symbol(each, symbol);
        }
    }
    return found;
}

// Sets *position to that of the owner in the scope.
static binding find_in_modules(const sandbox_image *image, const scope *where, const char *name,
                               const char *version, size_t *position) {
    binding bypassed = {0};
    for (*position = 0; *position < where->count; ++*position) {
        const module *each = where->modules[*position];
        const Elf64_Sym *symbol = module_find_export(each, name, version);
        if (!symbol) {
            continue;
        }
        if (!each->is_bypassed || each == where->user || !is_allocation_function(name)) {
            return unify(image, bind_symbol(each, symbol), name, version);
        }
        // Its operator new must serve after all if the game links no C++ library.
        bypassed = is_allocation_operator(name) ? bind_symbol(each, symbol) : bypassed;
    }
    return bypassed;
}

binding bind_export(const sandbox_image *image, const scope *where, const char *name) {
    size_t position;
    return find_in_modules(image, where, name, NULL, &position);
}

// ---- The system's symbols

static bool is_in_c_library(const char *name) {
    static void *library;
    library = library ? library : dlopen(LIBC_SO, RTLD_NOW);
    return library && dlsym(library, name);
}

// A sanitizer's interceptors have no version, so the version only chooses within one library.
static void *find_in_host(const char *name, const char *version) {
    void *plain = dlsym(RTLD_DEFAULT, name);
    void *exact = version && *version ? dlvsym(RTLD_DEFAULT, name, version) : NULL;
    Dl_info plain_home, exact_home;
    if (!exact || (dladdr(plain, &plain_home) && dladdr(exact, &exact_home) &&
                   plain_home.dli_fbase != exact_home.dli_fbase)) {
        return plain;
    }
    return exact;
}

static bool find_libc_global(const sandbox_image *image, const char *name, binding *found) {
    static const struct {
        const char *name;
        size_t offset;
    } variables[] = {
        {"stdin", offsetof(libc_globals, streams[0])},
        {"stdout", offsetof(libc_globals, streams[1])},
        {"stderr", offsetof(libc_globals, streams[2])},
        {"environ", offsetof(libc_globals, environment)},
        {"__environ", offsetof(libc_globals, environment)},
        {"tzname", offsetof(libc_globals, zone_names)},
        {"__tzname", offsetof(libc_globals, zone_names)},
        {"timezone", offsetof(libc_globals, zone_offset_s)},
        {"__timezone", offsetof(libc_globals, zone_offset_s)},
        {"daylight", offsetof(libc_globals, has_daylight_saving)},
        {"__daylight", offsetof(libc_globals, has_daylight_saving)},
        {"__libc_single_threaded", offsetof(libc_globals, is_single_threaded)},
        {"__libc_stack_end", offsetof(libc_globals, stack_end)},
    };
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        if (strcmp(name, variables[i].name) == 0) {
            *found = (binding){.kind = FIXUP_IMAGE,
                               .value = image->libc_globals_offset + variables[i].offset};
            return true;
        }
    }
    return false;
}

static binding bind_to_system(const sandbox_image *image, const char *name, const char *version) {
    binding found = {0};
    if (!find_libc_global(image, name, &found)) {
        found.value = image->overrides.find_hook(name);
        found.value = found.value ? found.value : (uintptr_t)find_in_host(name, version);
        found.value = found.value ? found.value : image->overrides.find_fallback(name);
    }
    return found;
}

// ---- Choosing between the two

// A hook takes the place of a function of the C++ library, even one that is linked statically, but
// never that of the game's own operator new.
static uintptr_t find_replacement(const sandbox_image *image, const char *name, binding own) {
    const own_allocator *allocator = &image->allocator;
    if (strncmp(name, own.owner->is_runtime ? "_Z" : "_ZNSt", own.owner->is_runtime ? 2 : 5) == 0) {
        return image->overrides.find_hook(name);
    }
    if (own.kind != FIXUP_IMAGE || !own.value ||
        (own.value != allocator->free && own.value != allocator->realloc &&
         own.value != allocator->usable_size)) {
        return 0;
    }
    char wrapped[64];
    snprintf(wrapped, sizeof wrapped, OWN_ALLOCATOR_HOOK "%s", name);
    return image->overrides.find_hook(wrapped);
}

binding bind_name(const sandbox_image *image, const scope *where, const char *name,
                  const char *version) {
    size_t position;
    binding own = find_in_modules(image, where, name, version, &position);
    if (own.owner && (position < where->system_at || !is_in_c_library(name))) {
        uintptr_t replacement = find_replacement(image, name, own);
        return replacement ? (binding){.kind = FIXUP_ABSOLUTE, .value = replacement} : own;
    }
    if (where->omits_host && !is_in_c_library(name)) {
        return (binding){0};
    }
    return bind_to_system(image, name, version);
}
