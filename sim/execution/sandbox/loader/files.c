// Reads and prepares each file once, however many machines open it as a plugin.
#include "sandbox/loader/exports.h"
#include "sandbox/loader/steps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A game may open a new temporary copy of a plugin in each match, and each takes descriptors.
enum {
    KEPT_FILES = 64
};

typedef struct plugin_file {
    module contents;
    struct stat status;
    size_t user_count;
} plugin_file;

bool module_load(module *self, const char *path, const sandbox_image *image, char **error) {
    static const char *const runtimes[] = {"libstdc++.so.", "libgcc_s.so.",  "libc++.so.",
                                           "libc++abi.so.", "libunwind.so.", NULL};
    static uint64_t file_count;
    // A linked library's path is real, and an error should have it as it was given.
    char *real = image->original ? image->files.real_path(path) : NULL;
    char *full = image->files.full_path(path);
    bool is_open = module_open(self, real ? real : path, full ? full : path, error);
    free(real);
    free(full);
    if (!is_open) {
        return false;
    }
    self->is_runtime = has_any_prefix(self->name, runtimes);
    self->links = must_allocate(1, sizeof *self->links);
    self->links->file_number = ++file_count;
    module_index_exports(self);
    if (!self->is_runtime) {
        module_scan_code(self);
        module_find_runtime(self, &image->overrides);
    }
    return true;
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static plugin_file *find_file(const sandbox_image *original, const char *path,
                              const struct stat *status) {
    for (size_t i = 0; i < original->plugin_files.count; i++) {
        plugin_file *each = original->plugin_files.items[i];
        if (is_unchanged(&each->status, status) && strcmp(each->contents.path, path) == 0) {
            return each;
        }
    }
    return NULL;
}

static void free_unused(sandbox_image *original) {
    size_t kept = 0;
    for (size_t i = 0; i < original->plugin_files.count; i++) {
        plugin_file *each = original->plugin_files.items[i];
        if (each->user_count > 0) {
            original->plugin_files.items[kept++] = each;
        } else {
            module_close(&each->contents);
            free(each);
        }
    }
    original->plugin_files.count = kept;
}

bool plugin_file_acquire(const sandbox_image *image, const char *path, module *copy, char **error) {
    sandbox_image *original = image->original;
    struct stat status = {0};
    char *real = image->files.real_path(path);
    plugin_file *file =
        real && stat(real, &status) == 0 ? find_file(original, path, &status) : NULL;
    free(real);
    if (!file) {
        if (original->plugin_files.count >= KEPT_FILES) {
            free_unused(original);
        }
        file = must_allocate(1, sizeof *file);
        file->status = status;
        if (!module_load(&file->contents, path, image, error)) {
            free(file);
            return false;
        }
        *ARRAY_PUSH(&original->plugin_files) = file;
    }
    file->user_count++;
    *copy = file->contents;
    copy->plugin.file = file;
    return true;
}

void plugin_file_release(const module *copy) {
    copy->plugin.file->user_count--;
}

void plugin_files_free(sandbox_image *original) {
    free_unused(original);
    free((void *)original->plugin_files.items);
}
