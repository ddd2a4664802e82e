// Walks a tree of the calling machine's files for ftw and nftw.
#include "sandbox/hooks/files.h"

#include <ftw.h>
#include <string.h>

typedef struct tree_walk {
    __nftw_func_t visit;
    __ftw_func_t visit_plainly; // for ftw
    int flags;
    const char *function;
    const void *caller;
    int origin; // the working directory at the start, which paths are relative to
    ARRAY_OF(ino_t) ancestors;
} tree_walk;

// With FTW_CHDIR, each visit happens in the folder that holds the file.
static int report(const tree_walk *self, const char *path, const struct stat *status, int kind,
                  struct FTW at) {
    if (self->flags & FTW_CHDIR) {
        char *folder = must_format("%.*s.", at.base, path);
        overlay_change_folder(calling_layer(), path_at(self->origin, folder, 0));
        free(folder);
    }
    if (self->visit_plainly) {
        return self->visit_plainly(path, status, kind == FTW_SLN ? FTW_NS : kind);
    }
    return self->visit ? self->visit(path, status, kind, &at) : 0;
}

static bool asks(const tree_walk *self, int result, int action) {
    return self->flags & FTW_ACTIONRETVAL && result == action;
}

static int walk_file(tree_walk *self, const char *path, struct FTW at);

static int walk_entries(tree_walk *self, DIR *folder, const char *path, int level) {
    bool has_slash = path[strlen(path) - 1] == '/';
    int result = 0;
    for (const struct dirent *each;
         result == 0 && (each = read_folder(folder, self->function, self->caller));) {
        if (strcmp(each->d_name, ".") != 0 && strcmp(each->d_name, "..") != 0) {
            char *inner = must_format("%s%s%s", path, has_slash ? "" : "/", each->d_name);
            result = walk_file(self, inner, (struct FTW){(int)strlen(path) + !has_slash, level});
            free(inner);
        }
    }
    return asks(self, result, FTW_SKIP_SIBLINGS) ? 0 : result;
}

static int walk_folder(tree_walk *self, const char *path, const struct stat *status,
                       struct FTW at) {
    for (size_t i = 0; i < self->ancestors.count; i++) {
        if (self->ancestors.items[i] == status->st_ino) {
            return 0;
        }
    }
    DIR *folder = open_folder(self->origin, path);
    if (!folder) {
        return report(self, path, status, FTW_DNR, at);
    }
    *ARRAY_PUSH(&self->ancestors) = status->st_ino;
    int result = self->flags & FTW_DEPTH ? 0 : report(self, path, status, FTW_D, at);
    result = result ? result : walk_entries(self, folder, path, at.level + 1);
    self->ancestors.count--;
    hook_closedir(folder);
    return result == 0 && self->flags & FTW_DEPTH ? report(self, path, status, FTW_DP, at) : result;
}

static int walk_file(tree_walk *self, const char *path, struct FTW at) {
    struct stat status = {0};
    int result, flags = self->flags & FTW_PHYS ? AT_SYMLINK_NOFOLLOW : 0;
    if (hook_fstatat(self->origin, path, &status, flags) != 0) {
        bool is_link = hook_fstatat(self->origin, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
        result =
            is_link || at.level ? report(self, path, &status, is_link ? FTW_SLN : FTW_NS, at) : -1;
    } else if (S_ISDIR(status.st_mode)) {
        result = walk_folder(self, path, &status, at);
    } else {
        result = report(self, path, &status, S_ISLNK(status.st_mode) ? FTW_SL : FTW_F, at);
    }
    return asks(self, result, FTW_SKIP_SUBTREE) ? 0 : result;
}

static int walk_tree(tree_walk self, const char *start) {
    self.origin = hook_openat(AT_FDCWD, ".", O_PATH | O_CLOEXEC, 0);
    char *path = must_copy(start);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/'; length--) {
        path[length - 1] = '\0';
    }
    const char *slash = strrchr(path, '/');
    int result = walk_file(&self, path, (struct FTW){slash ? (int)(slash + 1 - path) : 0, 0});
    int saved_errno = errno;
    if (self.flags & FTW_CHDIR) {
        overlay_change_folder(calling_layer(), path_of_descriptor(self.origin));
    }
    hook_close(self.origin);
    free(self.ancestors.items);
    free(path);
    errno = saved_errno;
    return asks(&self, result, FTW_SKIP_SIBLINGS) ? 0 : result;
}

static int hook_nftw(const char *path, __nftw_func_t visit, int descriptor_limit, int flags) {
    (void)descriptor_limit;
    const void *caller = __builtin_return_address(0);
    return walk_tree(
        (tree_walk){.visit = visit, .flags = flags, .function = "nftw", .caller = caller}, path);
}

static int hook_ftw(const char *path, __ftw_func_t visit) {
    const void *caller = __builtin_return_address(0);
    return walk_tree((tree_walk){.visit_plainly = visit, .function = "ftw", .caller = caller},
                     path);
}

const hook ftw_hooks[] = {
    HOOK_64("nftw", hook_nftw),
    HOOK_64("ftw", hook_ftw),
    {0},
};
