// Walks a tree of the calling machine's files for fts_read. It never changes the working directory.
#include "sandbox/hooks/files.h"

#include <fts.h>
#include <string.h>

typedef int entry_order(const void *first, const void *second);

static bool is_dot(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static unsigned short examine(FTSENT *entry, bool follows) {
    struct stat *status = entry->fts_statp;
    if (hook_fstatat(AT_FDCWD, entry->fts_path, status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
        entry->fts_errno = errno;
        bool is_link = hook_fstatat(AT_FDCWD, entry->fts_path, status, AT_SYMLINK_NOFOLLOW) == 0;
        return is_link ? FTS_SLNONE : FTS_NS;
    }
    entry->fts_ino = status->st_ino;
    if (!S_ISDIR(status->st_mode)) {
        return S_ISLNK(status->st_mode) ? FTS_SL : S_ISREG(status->st_mode) ? FTS_F : FTS_DEFAULT;
    }
    if (entry->fts_level > FTS_ROOTLEVEL && is_dot(entry->fts_name)) {
        return FTS_DOT;
    }
    for (FTSENT *outer = entry->fts_parent; outer; outer = outer->fts_parent) {
        if (outer->fts_ino == entry->fts_ino) {
            entry->fts_cycle = outer;
            return FTS_DC;
        }
    }
    return FTS_D;
}

// One block holds the entry, its name, its path and its status.
static FTSENT *make_entry(FTSENT *parent, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash && slash[1] ? slash + 1 : path;
    size_t status_at = align_up(sizeof(FTSENT) + strlen(name) + strlen(path) + 2, 16);
    char *block = must_have(sandbox_alloc(calling_box(), status_at + sizeof(struct stat), 0));
    FTSENT *entry = memset(block, 0, status_at + sizeof(struct stat));
    entry->fts_path = stpcpy(block + offsetof(FTSENT, fts_name), name) + 1;
    entry->fts_accpath = memcpy(entry->fts_path, path, strlen(path) + 1);
    entry->fts_statp = (void *)(block + status_at);
    entry->fts_parent = parent;
    entry->fts_level = (short)(parent ? parent->fts_level + 1 : FTS_ROOTPARENTLEVEL);
    entry->fts_namelen = (unsigned short)strlen(name);
    entry->fts_pathlen = (unsigned short)strlen(path);
    entry->fts_instr = FTS_NOINSTR;
    return entry;
}

typedef ARRAY_OF(FTSENT *) entry_list;

static void add_entry(const FTS *tree, entry_list *entries, FTSENT *parent, const char *path) {
    FTSENT *entry = make_entry(parent, path);
    int following = FTS_LOGICAL | (entry->fts_level == FTS_ROOTLEVEL ? FTS_COMFOLLOW : 0);
    entry->fts_info = examine(entry, tree->fts_options & following);
    *ARRAY_PUSH(entries) = entry;
}

// Sorts and links them, and returns the first.
static FTSENT *link_entries(const FTS *tree, entry_list entries) {
    if (tree->fts_compar && entries.count > 1) {
        qsort(entries.items, entries.count, sizeof *entries.items, tree->fts_compar);
    }
    FTSENT *first = NULL;
    while (entries.count > 0) {
        FTSENT *each = entries.items[--entries.count];
        each->fts_link = first;
        first = each;
    }
    free(entries.items);
    return first;
}

static void free_entries(FTSENT *first) {
    for (FTSENT *next; first; first = next) {
        next = first->fts_link;
        sandbox_free(calling_box(), first);
    }
}

static FTS *hook_fts_open(char *const *paths, int options, entry_order *compare) {
    FTS *tree = must_have(sandbox_alloc(calling_box(), sizeof *tree, 0));
    *tree = (FTS){.fts_options = options, .fts_compar = compare, .fts_cur = make_entry(NULL, "")};
    entry_list roots = {0};
    for (; *paths; paths++) {
        add_entry(tree, &roots, tree->fts_cur, *paths);
    }
    tree->fts_cur->fts_info = FTS_INIT;
    tree->fts_child = link_entries(tree, roots);
    return tree;
}

static FTSENT *list_children(FTS *tree, const char *function, const void *caller) {
    FTSENT *parent = tree->fts_cur;
    if (tree->fts_child || parent->fts_info != FTS_D) {
        return tree->fts_child;
    }
    DIR *folder = open_folder(AT_FDCWD, parent->fts_path);
    if (!folder) {
        parent->fts_errno = errno;
        return NULL;
    }
    entry_list entries = {0};
    const char *separator = parent->fts_path[parent->fts_pathlen - 1] == '/' ? "" : "/";
    for (const struct dirent *each; (each = read_folder(folder, function, caller));) {
        if (tree->fts_options & FTS_SEEDOT || !is_dot(each->d_name)) {
            char *path = must_format("%s%s%s", parent->fts_path, separator, each->d_name);
            add_entry(tree, &entries, parent, path);
            free(path);
        }
    }
    hook_closedir(folder);
    return tree->fts_child = link_entries(tree, entries);
}

static FTSENT *hook_fts_children(FTS *tree) {
    FTSENT *first = list_children(tree, "fts_children", __builtin_return_address(0));
    errno = tree->fts_cur->fts_errno;
    return first;
}

// Moves on to the first child, the next sibling or the parent.
static void advance(FTS *tree, bool skips, const void *caller) {
    FTSENT *current = tree->fts_cur;
    FTSENT *child = skips ? tree->fts_child : list_children(tree, "fts_read", caller);
    tree->fts_child = NULL;
    if (child && !skips) {
        tree->fts_cur = child;
    } else if (current->fts_info == FTS_D) {
        free_entries(child);
        current->fts_info = current->fts_errno ? FTS_DNR : FTS_DP;
    } else if (current->fts_parent) {
        tree->fts_cur = current->fts_link ? current->fts_link : current->fts_parent;
        tree->fts_cur->fts_info = current->fts_link ? tree->fts_cur->fts_info : FTS_DP;
        sandbox_free(calling_box(), current);
    }
}

static FTSENT *hook_fts_read(FTS *tree) {
    FTSENT *current = tree->fts_cur;
    int instruction = current->fts_instr;
    current->fts_instr = FTS_NOINSTR;
    if (instruction == FTS_AGAIN || (instruction == FTS_FOLLOW && current->fts_info == FTS_SL)) {
        current->fts_info =
            examine(current, instruction == FTS_FOLLOW || tree->fts_options & FTS_LOGICAL);
    } else {
        advance(tree, instruction == FTS_SKIP, __builtin_return_address(0));
    }
    errno = 0;
    return tree->fts_cur->fts_parent ? tree->fts_cur : NULL;
}

static int hook_fts_close(FTS *tree) {
    free_entries(tree->fts_child);
    for (FTSENT *each = tree->fts_cur, *parent; each; each = parent) {
        parent = each->fts_parent;
        free_entries(each);
    }
    sandbox_free(calling_box(), tree);
    return 0;
}

// The C library's fts_set only stores the instruction in the entry.
const hook fts_hooks[] = {
    HOOK("fts_open", hook_fts_open),
    HOOK("fts64_open", hook_fts_open),
    HOOK("fts_children", hook_fts_children),
    HOOK("fts64_children", hook_fts_children),
    HOOK("fts_read", hook_fts_read),
    HOOK("fts64_read", hook_fts_read),
    HOOK("fts_close", hook_fts_close),
    HOOK("fts64_close", hook_fts_close),
    {0},
};
