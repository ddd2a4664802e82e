// Collects the counters of a game that is built for coverage-guided fuzzing.
#include "sandbox/machine/mapping.h"
#include "sandbox/memory/sanitizer.h"

#include <string.h>

enum {
    PLUGIN_COUNTERS = 32768
};

static const Elf64_Shdr *counters_of(const module *in) {
    for (Elf_Scn *each = NULL; (each = elf_nextscn(in->elf, each));) {
        const Elf64_Shdr *section = elf64_getshdr(each);
        if (section && strcmp(module_section_name(in, section), "__sancov_cntrs") == 0 &&
            module_holds(in, section->sh_addr, section->sh_size, PF_W)) {
            return section;
        }
    }
    return NULL;
}

static size_t count_linked(const sandbox_image *image) {
    size_t size = 0;
    for (size_t i = 0; i < image->linked_count; i++) {
        const Elf64_Shdr *section = counters_of(&image->modules[i]);
        size += section ? section->sh_size : 0;
    }
    return size;
}

size_t sandbox_coverage_size(const sandbox_image *image) {
    size_t size = count_linked(image);
    return size && sandbox_image_imports(image, "dlopen") ? size + PLUGIN_COUNTERS : size;
}

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

READS_POISON static void take_counters(sandbox_span own, size_t first, uint8_t *counters,
                                       size_t count) {
    for (size_t at = 0; at < own.size; at++) {
        uint8_t *each = as_pointer(own.start + at);
        if (own.size - at >= sizeof(any_word) && *(const any_word *)each == 0) {
            at += sizeof(any_word) - 1;
        } else if (*each) {
            unsigned sum = counters[(first + at) % count] + *each;
            counters[(first + at) % count] = (uint8_t)(sum < UINT8_MAX ? sum : UINT8_MAX);
            *each = 0;
        }
    }
}

// A plugin's counters are placed by its offset, which doesn't depend on what else is open.
void sandbox_take_coverage(sandbox *box, uint8_t *counters, size_t count) {
    size_t linked = 0;
    machine_expose(box, true);
    for (size_t i = 0; count > 0 && i < box->image->module_count; i++) {
        const module *in = &box->image->modules[i];
        const Elf64_Shdr *section = counters_of(in);
        if (!section) {
            continue;
        }
        sandbox_span own = {box->base + in->offset + section->sh_addr, section->sh_size};
        size_t room = own.size < PLUGIN_COUNTERS ? PLUGIN_COUNTERS - own.size : 1;
        take_counters(own, linked + (in->plugin.file ? in->offset / PAGE_BYTES % room : 0),
                      counters, count);
        linked += in->plugin.file ? 0 : own.size;
    }
    machine_expose(box, false);
}
