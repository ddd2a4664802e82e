// Creates and destroys an overlay.
#include "overlay/internal.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// The usual soft limit is meant for one program, and several overlays may each need as many.
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

overlay *overlay_create(const overlay_desc *desc) {
    raise_descriptor_limit();
    overlay *layer = must_allocate(1, sizeof *layer);
    *layer = (overlay){.umask = S_IWGRP | S_IWOTH};
    layer->root = layer->working_folder = node_show_real(layer, S_IFDIR, must_copy("/"));
    layer->root->link_count = 1;
    layer->console = node_show_real(layer, S_IFCHR, must_copy("/dev/null"));
    char *folder = getcwd(NULL, 0);
    overlay_change_folder(layer, (overlay_path){.folder = AT_FDCWD, .text = folder});
    free(folder);
    layer->desc = *desc;
    return layer;
}

void overlay_destroy(overlay *layer) {
    if (!layer) {
        return;
    }
    for (int each = 0; (each = overlay_next_descriptor(layer, each)) >= 0;) {
        close(each);
        overlay_forget(layer, each);
    }
    while (layer->nodes.count > 0) {
        node_free(layer, layer->nodes.items[layer->nodes.count - 1]);
    }
    string_list_clear(&layer->root_aliases);
    free(layer->nodes.items);
    free(layer->resident.items);
    free(layer->table.items);
    free(layer);
}

void overlay_add_root_alias(overlay *layer, const char *name) {
    string_list_add_once(&layer->root_aliases, name);
}

mode_t overlay_set_umask(overlay *layer, mode_t mask) {
    mode_t previous = layer->umask;
    layer->umask = mask & ACCESSPERMS;
    return previous;
}
