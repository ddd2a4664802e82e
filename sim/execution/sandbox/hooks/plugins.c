// Serves dlopen and its relatives from the calling machine's own modules.
#include "sandbox/machine/plugins.h"

#include "sandbox/hooks/files.h"
#include "sandbox/loader/bind.h"
#include "sandbox/machine/fault.h"
#include "sandbox/machine/mapping.h"
#include "sandbox/memory/assembly.h"
#include "sandbox/memory/switch.h"
#include "sandbox/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <string.h>

PRINTF_LIKE(1, 2) static void *fail(const char *format, ...) {
    machine_plugins *plugins = &calling_box()->plugins;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plugins->error, sizeof plugins->error, format, arguments);
    va_end(arguments);
    plugins->has_error = true;
    refill_stack_after(0);
    return NULL;
}

static char *hook_dlerror(void) {
    machine_plugins *plugins = &calling_box()->plugins;
    char *error = plugins->has_error ? plugins->error : NULL;
    plugins->has_error = false;
    return error;
}

// Code in no module counts as the game's, as it counts as the program's for the system.
static const module *module_of_caller(const sandbox *box, const void *caller) {
    const module *found = image_module_at(box->image, (uintptr_t)caller - box->base);
    return found ? found : &box->image->modules[0];
}

static const module *module_of_handle(const sandbox *box, const void *handle) {
    for (size_t i = 0; handle && i < box->image->module_count; i++) {
        if (plugins_handle_of(box, &box->image->modules[i]) == handle) {
            return &box->image->modules[i];
        }
    }
    return NULL;
}

static bool is_system_handle(const sandbox *box, const void *handle) {
    return (uintptr_t)handle - box->base == box->image->system_handle_offset;
}

// ---- Opening and closing

// The places in which the loader looks are no files that the game reads.
static char *look_up_path(int (*function)(overlay *, overlay_path, char **), const char *path) {
    machine_files *files = files_of(calling_box());
    bool was_unobserved = files->is_unobserved;
    char *found;
    files->is_unobserved = true;
    int status = function(files->layer, path_of(path), &found);
    files->is_unobserved = was_unobserved;
    return status == 0 ? found : NULL;
}

static char *find_full_path(const char *path) {
    return look_up_path(overlay_full_path, path);
}

static char *find_real_path(const char *path) {
    return look_up_path(overlay_real_path, path);
}

static void *open_plugin(const char *name, int flags, const void *caller, bool needs_copy) {
    sandbox *box = calling_box();
    box->plugins.has_error = false;
    if (!(flags & (RTLD_LAZY | RTLD_NOW))) {
        return fail("%s: invalid mode for dlopen(): Invalid argument", name ? name : "");
    }
    if (!name || strlen(name) == 0) {
        return plugins_handle_of(box, &box->image->modules[0]);
    }
    int earlier_errno = errno;
    char *error = NULL;
    variables_of(box); // the plugin may read `environ`
    plugin_request request = {name,
                              flags,
                              module_of_caller(box, caller)->offset,
                              needs_copy,
                              {find_full_path, find_real_path}};
    void *handle = plugins_open(box, request, &error);
    syscall_trap_own(box);
    if (error) {
        fail("%s", error);
    }
    free(error);
    errno = earlier_errno;
    refill_stack_after(0);
    return handle;
}

static void *hook_dlopen(const char *name, int flags) {
    return open_plugin(name, flags, __builtin_return_address(0), false);
}

static void *hook_dlmopen(Lmid_t space, const char *name, int flags) {
    return open_plugin(name, flags, __builtin_return_address(0), space == LM_ID_NEWLM);
}

const char *sandbox_plugin_file(const sandbox *box, size_t index) {
    return sandbox_image_file(box->image, box->image->linked_count + index);
}

static void open_for_host(void *path) {
    open_plugin(path, RTLD_LAZY, NULL, false);
}

void sandbox_open_plugin(sandbox *box, const char *path) {
    for (size_t i = 0; sandbox_plugin_file(box, i); i++) {
        if (strcmp(sandbox_plugin_file(box, i), path) == 0) {
            return;
        }
    }
    sandbox_call(box, open_for_host, (void *)path);
}

static int hook_dlclose(void *handle) {
    sandbox *box = calling_box();
    const module *opened = module_of_handle(box, handle);
    box->plugins.has_error = false;
    // A fuzzer takes the coverage counters before they are unmapped.
    if (is_system_handle(box, handle) ||
        (opened && plugins_close(box, opened, tracing_notify_destroy))) {
        return refill_stack_after(0);
    }
    fail("shared object not open");
    return -1;
}

// A machine never exits normally, so these run only when their plugin is unloaded.
static int hook_cxa_atexit(void (*function)(void *), void *argument, void *owner) {
    sandbox *box = calling_box();
    if (module_of_caller(box, owner)->plugin.file) {
        *ARRAY_PUSH(&box->plugins.exit_handlers) = (exit_handler){function, argument, owner};
    }
    return 0;
}

static void hook_cxa_finalize(void *owner) {
    machine_plugins *plugins = &calling_box()->plugins;
    for (size_t i = plugins->exit_handlers.count; i-- > 0;) {
        exit_handler *found = &plugins->exit_handlers.items[i], handler = *found;
        if (handler.owner == owner) {
            memmove(found, found + 1, (--plugins->exit_handlers.count - i) * sizeof handler);
            handler.function(handler.argument);
            i = plugins->exit_handlers.count; // it may have added others
        }
    }
}

// ---- Symbols

typedef struct lookup {
    sandbox *box;
    const void *handle;
    const module *caller;
    const char *name, *version;
    binding found;
} lookup;

static scope scope_for(const lookup *self) {
    const sandbox_image *image = self->box->image;
    if (self->handle == RTLD_DEFAULT) {
        return scope_of_module(image, self->caller);
    }
    if (self->handle == RTLD_NEXT) {
        return scope_after_module(image, self->caller);
    }
    const module *root = module_of_handle(self->box, self->handle);
    if (!root) {
        return (scope){0};
    }
    return root == image->modules ? scope_of_game(image) : scope_of_handle(image, root);
}

static void look_up(void *argument) {
    lookup *self = argument;
    sandbox_image *image = self->box->image;
    scope where = scope_for(self);
    self->found = bind_name(image, &where, self->name, self->version);
    const module *owner = self->found.owner;
    if (owner && owner->plugin.file && self->handle == RTLD_DEFAULT) {
        image_add_dependency(image, (dependency){self->caller->offset, owner->offset, false});
    }
}

static void *find_symbol(void *handle, const char *name, const char *version, const void *caller) {
    sandbox *box = calling_box();
    const module *root = module_of_handle(box, handle);
    box->plugins.has_error = false;
    if (!root && handle != RTLD_DEFAULT && handle != RTLD_NEXT && !is_system_handle(box, handle)) {
        return fail("invalid handle");
    }
    lookup self = {box, handle, module_of_caller(box, caller), name, version, {0}};
    switch_call_on_host_stack(look_up, &self);
    if (!self.found.owner && !self.found.value) {
        return fail("%s: undefined symbol: %s", (root ? root : self.caller)->path, name);
    }
    uintptr_t address = machine_address_of(box, self.found.kind, self.found.value);
    return as_pointer(address + (self.found.is_thread_local ? switch_tls_shift : 0));
}

static void *hook_dlsym(void *handle, const char *name) {
    return find_symbol(handle, name, NULL, __builtin_return_address(0));
}

static void *hook_dlvsym(void *handle, const char *name, const char *version) {
    return find_symbol(handle, name, version, __builtin_return_address(0));
}

static bool answer(const sandbox *box, const module *about, int request, void *result) {
    bool has_tls = module_segment(about, PT_TLS) != NULL;
    switch (request) {
    case RTLD_DI_LINKMAP: *(struct link_map **)result = plugins_handle_of(box, about); return true;
    case RTLD_DI_LMID: *(Lmid_t *)result = LM_ID_BASE; return true;
    case RTLD_DI_ORIGIN:
        snprintf(result, (size_t)(about->name - about->path), "%s", about->path);
        return true;
    case RTLD_DI_TLS_MODID:
        *(size_t *)result = has_tls ? box->base + about->tls_offset : 0;
        return true;
    case RTLD_DI_TLS_DATA:
        *(void **)result =
            has_tls ? as_pointer(box->base + about->tls_offset + switch_tls_shift) : NULL;
        return true;
    default: return false;
    }
}

static int hook_dlinfo(void *handle, int request, void *result) {
    const sandbox *box = calling_box();
    const module *about = module_of_handle(box, handle);
    if (is_system_handle(box, handle) && request == RTLD_DI_LINKMAP) {
        *(void **)result = handle;
    } else if (!about || !answer(box, about, request, result)) {
        fail("unsupported dlinfo request");
        return -1;
    }
    return 0;
}

// ---- Functions that stayed undefined

__attribute__((used)) static void report_undefined(size_t module_offset, size_t slot) {
    const sandbox *box = calling_box();
    const module *in = image_module_at(box->image, module_offset);
    uintptr_t start = box->base + module_offset;
    const Elf64_Rela *slots = as_pointer(start + module_dynamic(in, DT_JMPREL));
    const Elf64_Sym *symbols = as_pointer(start + module_dynamic(in, DT_SYMTAB));
    fault_raise(SANDBOX_FAULT_EXIT, 127, "%s called %s, which no library defines", in->name,
                module_string(in, symbols[ELF64_R_SYM(slots[slot].r_info)].st_name));
}

// The PLT has pushed the two arguments.
void call_undefined(void);
LOCAL_FUNCTION(call_undefined, "pop %rdi; pop %rsi; jmp report_undefined\n");

const hook plugin_hooks[] = {
    HOOK("dlopen", hook_dlopen),
    HOOK("dlmopen", hook_dlmopen),
    HOOK("dlclose", hook_dlclose),
    HOOK("dlerror", hook_dlerror),
    HOOK("dlsym", hook_dlsym),
    HOOK("dlvsym", hook_dlvsym),
    HOOK("dlinfo", hook_dlinfo),
    HOOK("__cxa_atexit", hook_cxa_atexit),
    HOOK("__cxa_finalize", hook_cxa_finalize),
    HOOK(UNDEFINED_FUNCTION_HOOK, call_undefined),
    {0},
};
