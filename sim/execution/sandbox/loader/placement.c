// Chooses where a plugin lies in a machine's image.
//
// The offset follows from the plugin's contents. So it is the same on all machines, whatever else
// each has opened and in whatever order, unless two plugins happen to want the same addresses.
#include "base/digest.h"
#include "sandbox/loader/steps.h"
#include "sandbox/memory/address_space.h"

// Plugins start within this distance of the linked modules, which leaves room for large ones.
#define SPREAD_BYTES GIB

typedef sandbox_span range_of(const module *each);

static sandbox_span code_range(const module *each) {
    return (sandbox_span){each->offset, each->span};
}

static sandbox_span tls_range(const module *each) {
    const Elf64_Phdr *tls = module_segment(each, PT_TLS);
    return (sandbox_span){each->tls_offset, tls ? tls->p_memsz : 0};
}

// The first start, from the wanted one on, at which the range overlaps that of no module.
static size_t find_room(const sandbox_image *image, range_of *range, sandbox_span wanted,
                        size_t alignment) {
    size_t start = align_up(wanted.start, alignment);
    for (size_t i = 0; i < image->module_count;) {
        sandbox_span taken = range(&image->modules[i++]);
        if (start < taken.start + taken.size && taken.start < start + wanted.size) {
            start = align_up(taken.start + taken.size, alignment);
            i = 0;
        }
    }
    return start;
}

// The file's name won't do, since a temporary copy has a random one.
static uint64_t digest_contents(const module *added) {
    uint64_t digest = digest_number(0, added->span);
    for (size_t i = 0; i < added->exports.count; i++) {
        digest = digest_text(digest, added->exports.items[i].name);
        digest = digest_number(digest, added->exports.items[i].symbol->st_value);
    }
    return digest;
}

static bool place_code(const sandbox_image *image, module *added) {
    size_t room = IMAGE_LIMIT_BYTES - image->span + 1;
    size_t spread = room < SPREAD_BYTES ? room : SPREAD_BYTES;
    const size_t starts[] = {image->span + digest_contents(added) % spread, image->span};
    added->span += PAGE_BYTES; // for its handle
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        added->offset =
            find_room(image, code_range, (sandbox_span){starts[i], added->span}, added->alignment);
        added->handle_offset = added->offset + added->span - PAGE_BYTES;
        if (added->offset + added->span <= IMAGE_LIMIT_BYTES) {
            return true;
        }
    }
    return false;
}

static bool place_thread_locals(const sandbox_image *image, module *added) {
    const Elf64_Phdr *tls = module_segment(added, PT_TLS);
    if (!tls) {
        return true;
    }
    sandbox_span wanted = {image->original->tls_end, tls->p_memsz};
    added->tls_offset = find_room(image, tls_range, wanted, tls->p_align > 16 ? tls->p_align : 16);
    return added->tls_offset + wanted.size <= image->span;
}

bool image_place_plugin(sandbox_image *image, module *added, char **error) {
    if (!place_code(image, added)) {
        return set_error(error,
                         "%s: Retick allows a game and its plugins %zu MiB of code and globals",
                         added->path, IMAGE_LIMIT_BYTES / MIB);
    }
    return place_thread_locals(image, added) ||
           set_error(error, "%s: Retick allows a game's plugins %zu MiB of thread-locals",
                     added->path, PLUGIN_TLS_BYTES / MIB);
}
