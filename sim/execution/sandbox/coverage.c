// Collects the counters of a game that is built for coverage-guided fuzzing.
#include "sandbox/machine/mapping.h"
#include "sandbox/memory/sanitizer.h"

#include <string.h>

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

size_t sandbox_coverage_size(const sandbox_image *image) {
    size_t size = 0;
    for (size_t i = 0; i < image->module_count; i++) {
        const Elf64_Shdr *section = counters_of(&image->modules[i]);
        size += section ? section->sh_size : 0;
    }
    return size;
}

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

READS_POISON void sandbox_take_coverage(sandbox *box, uint8_t *counters, size_t count) {
    size_t index = 0;
    machine_expose(box, true);
    for (size_t i = 0; count > 0 && i < box->image->module_count; i++) {
        const module *in = &box->image->modules[i];
        const Elf64_Shdr *section = counters_of(in);
        for (size_t at = 0; section && at < section->sh_size; at++, index++) {
            uint8_t *own = as_pointer(box->base + in->offset + section->sh_addr + at);
            if (section->sh_size - at >= sizeof(any_word) && *(const any_word *)own == 0) {
                at += sizeof(any_word) - 1;
                index += sizeof(any_word) - 1;
            } else if (*own) {
                unsigned sum = counters[index % count] + *own;
                counters[index % count] = (uint8_t)(sum < UINT8_MAX ? sum : UINT8_MAX);
                *own = 0;
            }
        }
    }
    machine_expose(box, false);
}
