// Finds the libraries that a game links, and lays them out with it in one address range.
#include "sandbox/loader/steps.h"
#include "sandbox/memory/address_space.h"
#include "sandbox/memory/fill.h"
#include "sandbox/memory/sanitizer.h"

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

// A process can have only one copy of each of these.
static const char *const shared_libraries[] = {
    "libc.so.",       "libm.so.",     "libmvec.so.", "libdl.so.",
    "libpthread.so.", "librt.so.",    "libutil.so.", "libresolv.so.",
    "ld-linux-",      "libubsan.so.", NULL};
static const char *const address_sanitizers[] = {"libasan.so.", "libclang_rt.asan", NULL};
static const char *const runtimes[] = {"libstdc++.so.", "libgcc_s.so.",  "libc++.so.",
                                       "libc++abi.so.", "libunwind.so.", NULL};

// Returns whether all machines share this library, and if so loads it for the process.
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

// Opens the module unless the image has it already, and sets *index.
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
        return set_error(error, "%s links more than %d libraries", image->modules[0].path,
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
            return set_error(error,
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

static void order_initialization(sandbox_image *image, size_t index, dependencies *graph) {
    graph->visited[index] = true;
    for (size_t other = image->module_count; other-- > 0;) {
        if (graph->needs[index][other] && !graph->visited[other]) {
            order_initialization(image, other, graph);
        }
    }
    image->init_order[graph->ordered_count++] = index;
}

static bool add_game_and_libraries(sandbox_image *image, const char *path, char **error) {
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
    order_initialization(image, game, &graph);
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
    image->libc_globals_offset = end;
    end = image->tls_offset = end + sizeof(libc_globals);
    for (size_t i = 0; i < image->module_count; i++) {
        const Elf64_Phdr *tls = module_segment(&image->modules[i], PT_TLS);
        if (tls) {
            image->modules[i].tls_offset = align_up(end, tls->p_align > 16 ? tls->p_align : 16);
            end = image->modules[i].tls_offset + tls->p_memsz;
        }
    }
    image->tls_end = end;
    image->span = align_up(end, PAGE_BYTES);
    return image->span <= IMAGE_LIMIT_BYTES ||
           set_error(error, "%s has %zu MiB of code and globals, and the limit is %zu MiB",
                     image->modules[0].path, image->span / MIB, IMAGE_LIMIT_BYTES / MIB);
}

static bool check_sanitizer(const sandbox_image *image, char **error) {
    return HAS_ASAN || !sandbox_image_imports(image, "__asan_init") ||
           set_error(error,
                     "%s is built with -fsanitize=address; that needs a retick built by the "
                     "same compiler with -DRETICK_SANITIZE=ON",
                     image->modules[0].path);
}

static void add_range(sandbox_image *image, global_range range) {
    *ARRAY_PUSH(&image->globals) = range;
    image->globals_size += range.size;
}

// Leaves out the sections that the loader, coverage counters and sanitizers write to.
static bool holds_variables(const module *in, const Elf64_Shdr *section) {
    static const char *const others[] = {".got", ".dynamic", "__sancov", "__llvm_prf", "asan_"};
    const Elf64_Phdr *relro = module_segment(in, PT_GNU_RELRO);
    if ((section->sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_TLS)) != (SHF_ALLOC | SHF_WRITE) ||
        !module_holds(in, section->sh_addr, section->sh_size, PF_W) ||
        (relro && section->sh_addr - relro->p_vaddr < relro->p_memsz)) {
        return false;
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (strncmp(module_section_name(in, section), others[i], strlen(others[i])) == 0) {
            return false;
        }
    }
    return section->sh_size > 0;
}

static void find_globals(sandbox_image *image) {
    for (module *in = image->modules; in < image->modules + image->module_count; in++) {
        if (in->is_runtime) {
            continue;
        }
        for (Elf_Scn *each = NULL; (each = elf_nextscn(in->elf, each));) {
            const Elf64_Shdr *section = elf64_getshdr(each);
            if (section && holds_variables(in, section)) {
                add_range(image, (global_range){in, module_section_name(in, section), false,
                                                section->sh_addr, in->offset + section->sh_addr,
                                                section->sh_size});
            }
        }
        const Elf64_Phdr *tls = module_segment(in, PT_TLS);
        if (tls) {
            add_range(image, (global_range){in, ".tdata", true, 0, in->tls_offset, tls->p_memsz});
        }
    }
}

sandbox_image *image_load(const char *path, import_overrides overrides, char **error) {
    if (!fill_prepare()) {
        set_error(error, "can't create an in-memory file (memfd_create): %s", strerror(errno));
        return NULL;
    }
    sandbox_image *image = must_allocate(1, sizeof *image);
    image->overrides = overrides;
    if (!add_game_and_libraries(image, path, error) || !check_sanitizer(image, error) ||
        !lay_out(image, error) || !image_link(image, error)) {
        sandbox_image_free(image);
        return NULL;
    }
    image_inspect(image);
    find_globals(image);
    return image;
}
