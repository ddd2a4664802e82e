// The state of an overlay, for the files that implement it.
#ifndef RETICK_OVERLAY_INTERNAL_H
#define RETICK_OVERLAY_INTERNAL_H

#include "base/string_list.h"
#include "overlay/overlay.h"

#include <errno.h>
#include <limits.h>

typedef struct attribute {
    char *name, *value;
    size_t size;
} attribute;

// A file of any type that the overlay has looked up or made.
typedef struct node {
    mode_t type;
    char *real;          // the path of the real file whose contents show through, or NULL
    struct node *parent; // with the name, where it was last put
    char *name;
    size_t index;        // in the overlay's list
    ino_t inode;         // 0 until it is examined
    unsigned link_count; // the names that the overlay has for it
    unsigned open_count;
    bool has_own_status, has_own_attributes;
    struct stat status;
    ARRAY_OF(attribute) attributes;

    void *entries; // of a folder: a search tree of those that were looked up, made or removed
    char *stored;  // a link's target, or the bytes of a private file that has no descriptor now
    int contents;  // an in-memory file or a pipe, or -1
    ino_t contents_inode;
} node;

typedef struct folder_entry {
    char *name;
    node *file; // NULL hides the real one
    bool is_charged;
} entry;

typedef ARRAY_OF(const entry *) entry_list;

typedef struct listed_name {
    char *name;
    mode_t type;
    ino_t inode;
} listed_name;

// What a descriptor and its duplicates share.
typedef struct open_file {
    node *file; // NULL if it has no path
    ARRAY_OF(int) descriptors;
    int lock;
    ino_t real_inode;
    ARRAY_OF(listed_name) listing;
    size_t position; // in the listing
} open_file;

struct overlay {
    overlay_desc desc;
    node *root, *working_folder, *console;
    string_list root_aliases;
    mode_t umask;
    ino_t last_inode;
    size_t used_bytes;
    ARRAY_OF(node *) nodes;
    ARRAY_OF(node *) resident;   // the regular files that have `contents`
    ARRAY_OF(open_file *) table; // by descriptor
    size_t descriptor_count;
};

// Where a path leads.
typedef struct place {
    node *folder;
    node *file;              // NULL if the folder has no such name
    char name[NAME_MAX + 1]; // empty if the path ends in no entry of its own, as "." does
} place;

static inline open_file *open_file_of(const overlay *layer, int descriptor) {
    return (size_t)descriptor < layer->table.count ? layer->table.items[descriptor] : NULL;
}

static inline bool node_is_private_file(const node *file) {
    return file && file->type == S_IFREG && !file->real;
}

static inline bool has_room(const overlay *layer, size_t size) {
    size_t limit = layer->desc.limit_bytes;
    return size == 0 || (layer->used_bytes <= limit && size <= limit - layer->used_bytes);
}

// node.c
// It takes over `real`.
node *node_show_real(overlay *layer, mode_t type, char *real);
node *node_make(overlay *layer, mode_t mode);
void node_free(overlay *layer, node *file);
// Gives NULL for a missing name.
int node_find(overlay *layer, node *folder, const char *name, node **found);
// The caller frees the list's items, even on failure.
int node_list(overlay *layer, node *folder, entry_list *entries);
// Gives the name to a file, or with NULL removes it.
void node_set_entry(overlay *layer, node *folder, const char *name, node *file);
int node_status(const node *file, struct stat *status);
// From then on, the real file's status no longer shows through. Sets the time of the last change
// of status, and if asked that of the contents too.
void node_touch(overlay *layer, node *file, bool is_modified);
ino_t node_inode(overlay *layer, node *file);
// The caller frees these two. The first is NULL, with errno set, on failure.
char *node_link_target(const node *link);
char *node_path(const node *file);
void observe_node(const overlay *layer, overlay_access access, const node *file);
void observe_place(const overlay *layer, overlay_access access, const place *at);

// contents.c
// A new in-memory file with the contents of this descriptor, or empty for -1.
int contents_copy(int from);
// Where the contents can be opened. The caller frees it.
int contents_path(overlay *layer, node *file, char **path);
// Gives a regular file contents of its own.
int contents_make_private(overlay *layer, node *file, bool is_emptied);
void contents_measure(overlay *layer, node *file);
// Opens the file again, and puts that in the place of its descriptors.
void contents_reopen(overlay *layer, open_file *opened);
// Frees the file if nothing refers to it, and the descriptors of files that aren't in use.
void contents_release(overlay *layer, node *file);
ino_t real_inode_of(int descriptor);

// paths.c
int path_resolve(overlay *layer, overlay_path path, place *found);
// The same, but a missing file is an error. It counts as this access.
int path_find(overlay *layer, overlay_path path, overlay_access access, node **found);

// changes.c
// Makes a file at a place that has none.
int place_fill(overlay *layer, place *at, mode_t mode);

// listing.c
void listing_clear(open_file *opened);

#endif
