// Gathers a game and the libraries it links, and lays them out in one address range.
#include "image.h"

#include "fill.h"
#include "layout.h"
#include "sanitizer.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool has_prefix(const char *name, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0) {
            return true;
        }
    }
    return false;
}

// A process has room for only one of each of these.
static const char *const shared_libraries[] = {
    "libc.so.",       "libm.so.",     "libmvec.so.", "libdl.so.",
    "libpthread.so.", "librt.so.",    "libutil.so.", "libresolv.so.",
    "ld-linux-",      "libubsan.so.", NULL};
static const char *const address_sanitizers[] = {"libasan.so.", "libclang_rt.asan", NULL};
static const char *const runtimes[] = {"libstdc++.so.", "libgcc_s.so.",  "libc++.so.",
                                       "libc++abi.so.", "libunwind.so.", NULL};

// Whether the name is that of a library which isn't copied; if so, it is loaded for the process.
static bool share_library(const char *name) {
    if (has_prefix(name, address_sanitizers)) {
        return true;
    }
    if (!has_prefix(name, shared_libraries)) {
        return false;
    }
    // If this fails, the symbols that are then missing are reported.
    (void)dlopen(name, RTLD_NOW | RTLD_GLOBAL);
    return true;
}

// Gives the index of the module, which is opened unless the image has it already.
static bool add_module(sandbox_image *image, const char *path, size_t *index, char **error) {
    char *absolute = realpath(path, NULL);
    for (*index = 0; *index < image->module_count; ++*index) {
        if (absolute && strcmp(image->modules[*index].path, absolute) == 0) {
            break;
        }
    }
    free(absolute);
    if (*index < image->module_count) {
        return true;
    }
    if (image->module_count == MAX_MODULES) {
        return sandbox_refuse(error, "%s links more than %d libraries", image->modules[0].path,
                              MAX_MODULES - 1);
    }
    module *added = &image->modules[*index];
    if (!module_open(added, path, error)) {
        return false;
    }
    added->is_runtime = has_prefix(added->name, runtimes);
    image->module_count++;
    return true;
}

typedef struct dependencies {
    bool needs[MAX_MODULES][MAX_MODULES];
    bool visited[MAX_MODULES];
    size_t ordered_count;
} dependencies;

static bool add_libraries_of(sandbox_image *image, size_t user_index, dependencies *graph,
                             char **error) {
    const module *user = &image->modules[user_index];
    for (size_t i = 0; i < user->dynamic_count; i++) {
        if (user->dynamic[i].d_tag != DT_NEEDED) {
            continue;
        }
        const char *name = module_string(user, user->dynamic[i].d_un.d_val);
        if (share_library(name)) {
            continue;
        }
        char *path = find_library(name, user, &image->modules[0]);
        if (!path) {
            return sandbox_refuse(error,
                                  "%s needs %s, which wasn't found; install it, put it beside the "
                                  "game, or add its folder to LD_LIBRARY_PATH",
                                  user->path, name);
        }
        size_t index;
        bool added = add_module(image, path, &index, error);
        free(path);
        if (!added) {
            return false;
        }
        graph->needs[user_index][index] = true;
    }
    return true;
}

static void order_start(sandbox_image *image, size_t index, dependencies *graph) {
    graph->visited[index] = true;
    for (size_t other = image->module_count; other-- > 0;) {
        if (graph->needs[index][other] && !graph->visited[other]) {
            order_start(image, other, graph);
        }
    }
    image->start_order[graph->ordered_count++] = index;
}

static bool gather(sandbox_image *image, const char *path, char **error) {
    dependencies graph = {0};
    size_t game;
    if (!add_module(image, path, &game, error)) {
        return false;
    }
    for (size_t i = 0; i < image->module_count; i++) {
        if (!add_libraries_of(image, i, &graph, error)) {
            return false;
        }
    }
    order_start(image, game, &graph);
    return true;
}

static bool lay_out(sandbox_image *image, char **error) {
    size_t end = 0;
    for (size_t i = 0; i < image->module_count; i++) {
        module *each = &image->modules[i];
        each->offset = align_up(end, each->alignment);
        end = each->offset + each->span;
        if (each->alignment > image->alignment) {
            image->alignment = each->alignment;
        }
    }
    image->annex_offset = end;
    end = image->tls_offset = end + sizeof(annex);
    for (size_t i = 0; i < image->module_count; i++) {
        const Elf64_Phdr *tls = module_segment(&image->modules[i], PT_TLS);
        if (tls) {
            image->modules[i].tls_offset = align_up(end, tls->p_align > 16 ? tls->p_align : 16);
            end = image->modules[i].tls_offset + tls->p_memsz;
        }
    }
    image->span = align_up(end, PAGE_BYTES);
    return image->span <= IMAGE_LIMIT_BYTES ||
           sandbox_refuse(error, "%s has %zu MiB of code and globals, and the limit is %zu",
                          image->modules[0].path, image->span / MIB, IMAGE_LIMIT_BYTES / MIB);
}

static bool check_sanitizer(const sandbox_image *image, char **error) {
    return HAS_ASAN || !sandbox_image_imports(image, "__asan_init") ||
           sandbox_refuse(error,
                          "%s is built with -fsanitize=address; that needs a retick built by the "
                          "same compiler with -DRETICK_SANITIZE=ON",
                          image->modules[0].path);
}

sandbox_image *sandbox_image_load(const char *path, char **error) {
    if (!fill_prepare()) {
        sandbox_refuse(error, "can't create a file in memory: %s", strerror(errno));
        return NULL;
    }
    sandbox_image *image = sandbox_checked(calloc(1, sizeof *image));
    if (!gather(image, path, error) || !check_sanitizer(image, error) || !lay_out(image, error) ||
        !image_link(image, error)) {
        sandbox_image_free(image);
        return NULL;
    }
    image_inspect(image);
    image_find_globals(image);
    return image;
}

void sandbox_image_free(sandbox_image *image) {
    if (!image) {
        return;
    }
    for (size_t i = 0; i < image->module_count; i++) {
        module_close(&image->modules[i]);
    }
    for (size_t i = 0; i < image->warning_count; i++) {
        free(image->warnings[i]);
    }
    free(image->exports);
    free(image->fixups);
    free(image->globals);
    free(image);
}

const char *sandbox_image_file(const sandbox_image *image, size_t index) {
    return index < image->module_count ? image->modules[index].path : NULL;
}

module *image_module_at(sandbox_image *image, size_t offset) {
    for (size_t i = 0; i < image->module_count; i++) {
        if (offset - image->modules[i].offset < image->modules[i].span) {
            return &image->modules[i];
        }
    }
    return NULL;
}

void sandbox_image_set_timeout(sandbox_image *image, uint64_t timeout_us) {
    image->timeout_ns = timeout_us * 1000;
}
