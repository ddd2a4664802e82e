// Copies the DWARF sections of PE and WebAssembly programs into ELF, which is all that libdw reads.
#include "debuginfo/debug_file.h"

#include "base/files.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_SECTIONS = 64,
    PE_HEADER_OFFSET_AT = 0x3c,
    PE_SYMBOL_BYTES = 18,
    PE_NAME_BYTES = 8,
};

typedef struct section {
    rtk_bytes name, body;
} section;

typedef struct section_list {
    section items[MAX_SECTIONS];
    size_t count;
} section_list;

static void add_if_debug_section(section_list *list, rtk_bytes name, rtk_bytes body) {
    static const char prefix[] = ".debug_";
    if (name.data && body.data && list->count < MAX_SECTIONS && name.size >= sizeof prefix &&
        memcmp(name.data, prefix, sizeof prefix - 1) == 0) {
        list->items[list->count++] = (section){name, body};
    }
}

// Takes bytes off the front of `in`. If it has too few, both it and the result are empty.
static rtk_bytes take(rtk_bytes *in, uint64_t size) {
    if (!in->data || size > in->size) {
        return *in = (rtk_bytes){0};
    }
    rtk_bytes taken = {in->data, size};
    *in = (rtk_bytes){in->data + size, in->size - size};
    return taken;
}

// Little-endian, or 0 past the end.
static uint64_t take_uint(rtk_bytes *in, size_t size) {
    rtk_bytes bytes = take(in, size);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        value |= (uint64_t)bytes.data[i] << (8 * i);
    }
    return value;
}

static uint64_t take_leb128(rtk_bytes *in) {
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte >= 0x80 && shift < 64; shift += 7) {
        byte = take_uint(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    return value;
}

static rtk_bytes from_offset(rtk_bytes file, uint64_t offset) {
    take(&file, offset);
    return file;
}

// After the signature and the version, each section is an id, a size and a body. Id 0 has a name.
static void list_wasm(rtk_bytes file, section_list *list) {
    for (rtk_bytes in = from_offset(file, 8); in.size;) {
        bool is_named = take_uint(&in, 1) == 0;
        rtk_bytes body = take(&in, take_leb128(&in));
        if (is_named) {
            rtk_bytes name = take(&body, take_leb128(&body));
            add_if_debug_section(list, name, body);
        }
    }
}

// A long name is "/N", for an offset in the strings that follow the symbols.
static void list_pe(rtk_bytes file, section_list *list) {
    rtk_bytes in = from_offset(file, PE_HEADER_OFFSET_AT);
    in = from_offset(file, take_uint(&in, 4) + 6); // past the signature and the machine
    uint64_t count = take_uint(&in, 2);
    take(&in, 4); // the time
    uint64_t strings = take_uint(&in, 4);
    strings += take_uint(&in, 4) * PE_SYMBOL_BYTES;
    take(&in, take_uint(&in, 2) + 2); // the flags and the optional header
    for (const uint8_t *name; count-- && (name = take(&in, PE_NAME_BYTES).data);) {
        char digits[PE_NAME_BYTES] = "";
        memcpy(digits, name + 1, PE_NAME_BYTES - 1);
        uint64_t size = take_uint(&in, 4);
        take(&in, 8); // the address, and the size with padding
        rtk_bytes body = from_offset(file, take_uint(&in, 4));
        take(&in, 16); // relocations, line numbers and flags
        rtk_bytes long_name = from_offset(file, strings + strtoul(digits, NULL, 10));
        if (*name == '/' && long_name.size) {
            long_name.size = strnlen((const char *)long_name.data, long_name.size);
            add_if_debug_section(list, long_name, take(&body, size));
        }
    }
}

// Writes the header, the one segment that libdw requires, and the sections' bodies, names and
// table.
static void write_elf(FILE *out, const section_list *list) {
    Elf64_Shdr table[MAX_SECTIONS + 2] = {{0}};
    fseek(out, sizeof(Elf64_Ehdr), SEEK_SET);
    const Elf64_Phdr segment = {.p_type = PT_LOAD, .p_memsz = 1, .p_align = 1};
    fwrite(&segment, sizeof segment, 1, out);
    for (size_t i = 0; i < list->count; i++) {
        rtk_bytes body = list->items[i].body;
        table[i + 2] = (Elf64_Shdr){
            .sh_type = SHT_PROGBITS, .sh_offset = (size_t)ftell(out), .sh_size = body.size};
        fwrite(body.data, 1, body.size, out);
    }
    Elf64_Shdr *names = &table[1];
    *names = (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = (size_t)ftell(out), .sh_size = 1};
    fputc(0, out);
    for (size_t i = 0; i < list->count; i++) {
        table[i + 2].sh_name = (Elf64_Word)names->sh_size;
        names->sh_size += fwrite(list->items[i].name.data, 1, list->items[i].name.size, out) + 1;
        fputc(0, out);
    }
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_version = EV_CURRENT,
        .e_shoff = ((size_t)ftell(out) + 7) / 8 * 8,
        .e_ehsize = sizeof header,
        .e_phoff = sizeof header,
        .e_phentsize = sizeof segment,
        .e_phnum = 1,
        .e_shentsize = sizeof *table,
        .e_shnum = (Elf64_Half)(list->count + 2),
        .e_shstrndx = 1};
    fseek(out, (long)header.e_shoff, SEEK_SET);
    fwrite(table, sizeof *table, header.e_shnum, out);
    rewind(out);
    fwrite(&header, sizeof header, 1, out);
    fflush(out);
}

static bool starts_with(rtk_bytes file, const char *signature, size_t size) {
    return file.size >= size && memcmp(file.data, signature, size) == 0;
}

const layout *debug_file_layout(const char *program, const char *type_name, char **error) {
    rtk_bytes file;
    const layout *type = NULL;
    *error = read_whole_file(program, &file);
    if (!*error && starts_with(file, ELFMAG, SELFMAG)) {
        type = layout_find_in((const char *[]){program, NULL}, type_name, error);
    } else if (!*error) {
        section_list list = {.count = 0};
        if (starts_with(file, "\0asm", 4)) {
            list_wasm(file, &list);
        } else if (starts_with(file, "MZ", 2)) {
            list_pe(file, &list);
        }
        // Layouts are kept by path, so the descriptor stays open and its number is never reused.
        int descriptor = memfd_create("retick-dwarf", MFD_CLOEXEC);
        FILE *elf = must_have(fdopen(dup(descriptor), "w"));
        write_elf(elf, &list);
        fclose(elf);
        char *path = must_format("/proc/self/fd/%d", descriptor);
        type = layout_find_in((const char *[]){path, NULL}, type_name, error);
        free(path);
    }
    free((void *)file.data);
    return type;
}
