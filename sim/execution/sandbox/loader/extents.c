// Lists a module's functions and variables with their sizes.
#include "sandbox/loader/extents.h"

#include <stdlib.h>
#include <string.h>

#define COLD_SUFFIX ".cold"

static void add_symbols(module_extents *self, const module *of, uint32_t type) {
    const Elf64_Shdr *header;
    const Elf_Data *data = module_section(of, type, &header);
    for (size_t i = 0; data && i < data->d_size / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)data->d_buf + i;
        unsigned kind = ELF64_ST_TYPE(symbol->st_info);
        if ((kind != STT_FUNC && kind != STT_OBJECT) || symbol->st_shndx == SHN_UNDEF ||
            !symbol->st_size) {
            continue;
        }
        extent each = {symbol->st_value, symbol->st_size,
                       elf_strptr(of->elf, header->sh_link, symbol->st_name)};
        *ARRAY_PUSH(&self->all) = each;
        if (each.name && strstr(each.name, COLD_SUFFIX)) {
            *ARRAY_PUSH(&self->cold) = each;
        }
    }
}

static bool read_int32(const module *of, uint64_t address, int32_t *value) {
    const uint8_t *bytes = module_bytes_at(of, address, sizeof *value);
    return bytes && memcpy(value, bytes, sizeof *value);
}

// The index of the unwind tables has each function's start and its entry, which has its size. This
// reads the one encoding that linkers write.
static void add_unwound_functions(module_extents *self, const module *of) {
    enum {
        COUNT_AT = 8,
        TABLE_AT = 12,
        SIZE_IN_ENTRY_AT = 12
    };
    const Elf64_Phdr *index = module_segment(of, PT_GNU_EH_FRAME);
    const uint8_t *header = index ? module_bytes_at(of, index->p_vaddr, TABLE_AT) : NULL;
    int32_t count, start, entry, size;
    if (!header || memcmp(header, "\x01\x1b\x03\x3b", 4) != 0 ||
        !read_int32(of, index->p_vaddr + COUNT_AT, &count)) {
        return;
    }
    for (uint64_t at = index->p_vaddr + TABLE_AT;
         count-- > 0 && read_int32(of, at, &start) && read_int32(of, at + 4, &entry) &&
         read_int32(of, index->p_vaddr + (uint64_t)entry + SIZE_IN_ENTRY_AT, &size);
         at += 8) {
        *ARRAY_PUSH(&self->all) = (extent){index->p_vaddr + (uint64_t)start, (uint32_t)size, NULL};
    }
}

// Of those with one start, a named one comes first.
static int compare_extents(const void *left, const void *right) {
    const extent *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : !a->name - !b->name;
}

module_extents module_extents_read(const module *of) {
    module_extents self = {0};
    add_symbols(&self, of, module_section(of, SHT_SYMTAB, NULL) ? SHT_SYMTAB : SHT_DYNSYM);
    add_unwound_functions(&self, of);
    if (self.all.count) {
        qsort(self.all.items, self.all.count, sizeof(extent), compare_extents);
    }
    size_t kept = 0;
    for (size_t i = 0; i < self.all.count; i++) {
        if (kept == 0 || self.all.items[kept - 1].start != self.all.items[i].start) {
            self.all.items[kept++] = self.all.items[i];
        }
    }
    self.all.count = kept;
    return self;
}

void module_extents_free(module_extents *self) {
    free(self->all.items);
    free(self->cold.items);
}

const extent *module_extent_at(const module_extents *self, uint64_t address) {
    size_t after = 0;
    for (size_t high = self->all.count; after < high;) {
        size_t middle = (after + high) / 2;
        if (self->all.items[middle].start <= address) {
            after = middle + 1;
        } else {
            high = middle;
        }
    }
    const extent *last = after ? &self->all.items[after - 1] : NULL;
    return last && address - last->start < last->size ? last : NULL;
}

bool extent_is_part_of(const extent *cold, const extent *function) {
    size_t length = function->name ? strlen(function->name) : 0;
    return length && strncmp(cold->name, function->name, length) == 0 &&
           strncmp(cold->name + length, COLD_SUFFIX, strlen(COLD_SUFFIX)) == 0;
}
