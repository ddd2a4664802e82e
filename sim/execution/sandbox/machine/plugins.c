// Maps a plugin into one machine, runs its constructors and destructors, and unmaps it.
#include "sandbox/machine/plugins.h"

#include "sandbox/machine/debugger.h"
#include "sandbox/machine/mapping.h"
#include "sandbox/machine/watchdog.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/switch.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <sys/mman.h>

typedef struct opening {
    sandbox *box;
    plugin_request request;
    size_t handle_offset;
    char *error;
} opening;

struct link_map *plugins_handle_of(const sandbox *box, const module *of) {
    return of->handle_offset ? as_pointer(box->base + of->handle_offset) : NULL;
}

void plugins_write_handles(const sandbox *box) {
    static char system_name[] = LIBC_SO;
    const sandbox_image *image = box->image;
    if (!image->system_handle_offset) {
        return;
    }
    struct link_map *previous = NULL;
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        struct link_map *handle = plugins_handle_of(box, each);
        *handle = machine_describe_module(box, each);
        handle->l_prev = previous;
        if (previous) {
            previous->l_next = handle;
        }
        previous = handle;
    }
    *(struct link_map *)as_pointer(box->base + image->system_handle_offset) =
        (struct link_map){.l_name = system_name};
}

static void announce_change(sandbox *box) {
    plugins_write_handles(box);
    debugger_register(box);
}

static void unload(sandbox *box, size_t index) {
    const module *gone = &box->image->modules[index];
    munmap(as_pointer(box->base + gone->offset), gone->span);
    image_remove_plugin(box->image, index);
}

static bool map_from(sandbox *box, size_t first) {
    const sandbox_image *image = box->image;
    for (size_t i = first; i < image->module_count; i++) {
        const module *each = &image->modules[i];
        if (!fill_map(box->base + each->offset, each->span, 0) || !machine_map_module(box, each)) {
            return false;
        }
    }
    return true;
}

static void load(opening *self) {
    sandbox *box = self->box;
    box->image = box->image->original ? box->image : image_copy(box->image);
    size_t first = box->image->module_count;
    self->handle_offset = image_open_plugin(box->image, &self->request, &self->error);
    if (box->image->module_count == first) {
        return;
    }
    if (!map_from(box, first)) {
        set_error(&self->error, "%s: can't map it: %s", self->request.name, strerror(errno));
        self->handle_offset = 0;
        while (box->image->module_count > first) {
            unload(box, box->image->module_count - 1);
        }
    }
    announce_change(box);
}

// Only the first machine to open a file has to read and link it. So that this can't show, the work
// leaves nothing on the game's stack, and doesn't count toward its timeout.
static void load_unobserved(void *argument) {
    opening *self = argument;
    call *running = running_call;
    running_call = NULL;
    load(self);
    running_call = running;
    watchdog_watch(self->box);
}

typedef struct relinking {
    sandbox_image *image;
    module *plugin;
    bool is_linked;
} relinking;

static void relink(void *argument) {
    relinking *self = argument;
    self->is_linked = image_relink_plugin(self->image, self->plugin);
}

// The system would look for an undefined function when it is first called.
static void bind_late(sandbox *box, size_t count) {
    for (size_t i = box->image->linked_count; i < count; i++) {
        relinking work = {box->image, &box->image->modules[i], false};
        if (work.plugin->plugin.lacks_functions) {
            switch_call_on_host_stack(relink, &work);
        }
        if (work.is_linked) {
            machine_bind_undefined(box, work.plugin);
        }
    }
}

// A constructor may open and close plugins, which moves the modules in their list.
static void initialize(sandbox *box, const module *root) {
    size_t offsets[MAX_MODULES], count = image_list_uninitialized(box->image, root, offsets);
    for (size_t i = 0; i < count; i++) {
        module *each = image_edit_module(box->image, offsets[i]);
        if (each->plugin.init_number == 0) {
            each->plugin.init_number = ++box->plugins.init_count;
            machine_run_constructors(box, each);
        }
    }
}

struct link_map *plugins_open(sandbox *box, plugin_request request, char **error) {
    opening self = {.box = box, .request = request};
    size_t first = box->image->module_count;
    switch_call_on_host_stack(load_unobserved, &self);
    *error = self.error;
    if (!self.handle_offset) {
        return NULL;
    }
    for (size_t i = box->image->module_count; i-- > first;) {
        machine_finish_module(box, &box->image->modules[i]);
    }
    if (request.flags & RTLD_GLOBAL) {
        bind_late(box, first);
    }
    const module *opened = image_module_at(box->image, self.handle_offset);
    if (opened) {
        initialize(box, opened);
    }
    return as_pointer(box->base + self.handle_offset);
}

// Destructors run in the reverse order of the constructors.
static module *next_to_finalize(sandbox_image *image) {
    bool is_used[MAX_MODULES];
    image_mark_used(image, is_used);
    module *last = NULL;
    for (size_t i = image->linked_count; i < image->module_count; i++) {
        module *each = &image->modules[i];
        if (!is_used[i] && !each->plugin.is_finalized &&
            (!last || each->plugin.init_number > last->plugin.init_number)) {
            last = each;
        }
    }
    return last;
}

static void unload_unused(void *argument) {
    sandbox *box = argument;
    bool is_used[MAX_MODULES];
    image_mark_used(box->image, is_used);
    for (size_t i = box->image->module_count; i-- > box->image->linked_count;) {
        if (!is_used[i]) {
            unload(box, i);
        }
    }
    announce_change(box);
}

bool plugins_close(sandbox *box, const module *plugin, void (*before_unloading)(sandbox *)) {
    if (!plugin->plugin.file || plugin->plugin.open_count == 0) {
        return !plugin->plugin.file;
    }
    image_edit_module(box->image, plugin->offset)->plugin.open_count--;
    // If a destructor has closed it, the loop that runs the destructor will see that.
    if (box->plugins.is_closing || !next_to_finalize(box->image)) {
        return true;
    }
    box->plugins.is_closing = true;
    for (module *each; (each = next_to_finalize(box->image));) {
        each->plugin.is_finalized = true;
        machine_run_destructors(box, each);
    }
    box->plugins.is_closing = false;
    before_unloading(box);
    switch_call_on_host_stack(unload_unused, box);
    return true;
}

const char *sandbox_warning(const sandbox *box, size_t index) {
    return sandbox_image_warning(box->image, index);
}

void plugins_forget(sandbox *box) {
    free(box->plugins.exit_handlers.items);
    if (box->image->original) {
        image_free_copy(box->image);
    }
}
