// Lists a machine's modules and sections, and names the lines of an allocation site.
#include "sandbox/modules.h"

#include "debuginfo/symbols.h"
#include "sandbox/machine/machine.h"

#include <string.h>

enum {
    INLINED_FRAMES = 48,
    FRAME_TEXT_BYTES = 200,
};

static void add_segments(sandbox_map *map, const module *of) {
    for (size_t i = 0; i < of->segment_count; i++) {
        const Elf64_Phdr *segment = &of->segments[i];
        uintptr_t start = map->image_start + of->offset + segment->p_vaddr;
        if (segment->p_type == PT_TLS) {
            start = map->image_start + of->tls_offset;
        }
        if (segment->p_memsz && (segment->p_type == PT_TLS ||
                                 (segment->p_type == PT_LOAD && segment->p_flags & PF_R))) {
            *ARRAY_PUSH(&map->segments) = (sandbox_span){start, segment->p_memsz};
        }
    }
}

sandbox_map sandbox_get_map(const sandbox *box) {
    const sandbox_image *image = box->image;
    sandbox_map map = {.image_start = box->base,
                       .slot = {box->slot_start, SLOT_BYTES},
                       .may_be_protected = box->game_heap.table.has_protected};
    for (size_t i = 0; i < image->module_count; i++) {
        const module *each = &image->modules[i];
        *ARRAY_PUSH(&map.modules) =
            (sandbox_module){each->debug, each->offset, each->span, each->is_runtime};
        add_segments(&map, each);
    }
    for (size_t i = 0; i < image->globals.count; i++) {
        const global_range *range = &image->globals.items[i];
        *ARRAY_PUSH(&map.sections) = (sandbox_section){range->owner->debug,
                                                       range->is_thread_local,
                                                       range->address,
                                                       {box->base + range->offset, range->size}};
    }
    return map;
}

void sandbox_map_free(sandbox_map *map) {
    free(map->modules.items);
    free(map->sections.items);
    free(map->segments.items);
}

bool sandbox_is_hidden(const sandbox *box) {
    return box->is_hidden;
}

void sandbox_copy_memory(void *to, const void *from, size_t size) {
    copy_unchecked(to, from, size);
}

sandbox_blocks sandbox_get_blocks(const sandbox *box) {
    return block_table_view(&box->game_heap.table);
}

// ---- Allocation sites

static const sandbox_module *module_at(const sandbox_map *map, size_t offset) {
    for (size_t i = 0; i < map->modules.count; i++) {
        if (offset - map->modules.items[i].offset < map->modules.items[i].size) {
            return &map->modules.items[i];
        }
    }
    return NULL;
}

size_t sandbox_site_frames(const sandbox_map *map, sandbox_site site, source_frame *frames,
                           size_t capacity) {
    uint32_t offsets[SANDBOX_SITE_CALLS];
    size_t call_count = sandbox_site_calls(site, offsets), count = 0;
    bool has_any = false;
    source_frame *inlined = must_allocate(INLINED_FRAMES, sizeof *inlined);
    for (size_t i = 0; i < call_count && count < capacity; i++) {
        const sandbox_module *in = module_at(map, offsets[i]);
        size_t found =
            in ? symbols_frames_at(in->debug, offsets[i] - in->offset, inlined, INLINED_FRAMES) : 0;
        for (size_t j = 0; j < found && count < capacity; j++) {
            frames[count] = inlined[j];
            count += !in->is_runtime && !frame_is_standard_library(&inlined[j]);
            has_any = true;
        }
    }
    free(inlined);
    return count ? count : has_any;
}

// The caller is named too, as many games allocate through one function of their own.
void sandbox_describe_site(const sandbox_map *map, sandbox_site site, char *text, size_t capacity) {
    source_frame frames[2];
    char names[2][FRAME_TEXT_BYTES] = {"an unknown function", ""};
    size_t count = sandbox_site_frames(map, site, frames, 2);
    for (size_t i = 0; i < count; i++) {
        frame_format(&frames[i], names[i], sizeof names[i]);
    }
    snprintf(text, capacity, "%s%s%s", names[0], count > 1 ? ", called from " : "", names[1]);
}
