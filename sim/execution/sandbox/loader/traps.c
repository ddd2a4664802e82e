// Replaces a module's rdtsc, rdtscp, rdrand and rdseed with an instruction that traps.
//
// Their bytes also turn up by chance inside other instructions. So each match is checked by
// decoding the code around it, between two addresses that the unwind tables or the symbols show to
// be the boundaries of instructions. The kernel can trap only rdtsc, and only for the harness too.
#include "sandbox/loader/steps.h"
#include "sandbox/memory/address_space.h"
#include "sandbox/memory/instruction.h"

#include <stdlib.h>
#include <string.h>

typedef struct scanner {
    module *in;
    Dwarf_CFI *tables; // NULL until they are needed
} scanner;

static bool match_opcode(const uint8_t *code, size_t size, trap_kind *kind) {
    if (size < 2 || code[0] != 0x0f) {
        return false;
    }
    uint8_t third = size > 2 ? code[2] : 0;
    if (code[1] == 0xc7) {
        *kind = third >= 0xf8 ? TRAP_RDSEED : TRAP_RDRAND;
        return third >= 0xf0;
    }
    *kind = code[1] == 0x31 ? TRAP_RDTSC : TRAP_RDTSCP;
    return code[1] == 0x31 || (code[1] == 0x01 && third == 0xf9);
}

// The range is empty if neither knows the address.
static sandbox_span find_boundaries(scanner *self, uint64_t address) {
    self->tables = self->tables ? self->tables : dwarf_getcfi_elf(self->in->elf);
    Dwarf_Frame *frame;
    if (self->tables && dwarf_cfi_addrframe(self->tables, address, &frame) == 0) {
        Dwarf_Addr start = 0, end = 0;
        dwarf_frame_info(frame, &start, &end, NULL);
        free(frame);
        return (sandbox_span){start, end - start};
    }
    Dwfl_Module *symbols = debug_module_load(self->in->debug);
    GElf_Off within;
    GElf_Sym symbol;
    if (symbols && dwfl_module_addrinfo(symbols, address, &within, &symbol, NULL, NULL, NULL) &&
        GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
        return (sandbox_span){address - within, symbol.st_size};
    }
    return (sandbox_span){0};
}

// Data seldom gets far without one of these.
static bool is_invalid(const instruction *decoded) {
    static const char opcodes[] = "\x06\x07\x0e\x16\x17\x1e\x1f\x27\x2f\x37\x3f\x60\x61\x82\x9a\xce"
                                  "\xd4\xd5\xd6\xea";
    return decoded->map == 0 && memchr(opcodes, decoded->opcode, sizeof opcodes - 1);
}

// Returns whether the range consists of whole instructions. If so, *found is the one that holds
// `address`, and *start its own address.
static bool decode_around(const module *in, sandbox_span range, uint64_t address,
                          instruction *found, uint64_t *start) {
    const uint8_t *code = module_bytes_at(in, range.start, range.size);
    if (!code || address - range.start >= range.size) {
        return false;
    }
    for (size_t at = 0; at < range.size;) {
        uint8_t padded[2 * INSTRUCTION_MAX_BYTES] = {0};
        size_t left = range.size - at;
        memcpy(padded, code + at, left < INSTRUCTION_MAX_BYTES ? left : INSTRUCTION_MAX_BYTES);
        instruction each = instruction_decode(padded);
        if (each.length > left || is_invalid(&each)) {
            return false;
        }
        if (range.start + at <= address) {
            *found = each;
            *start = range.start + at;
        }
        at += each.length;
    }
    return true;
}

// Compilers follow rdtsc with a shift that joins the two halves of its result.
static bool has_shift_by_32(const uint8_t *code, size_t size) {
    for (size_t i = 2; i < 24 && i + 4 <= size; i++) {
        if (code[i] == 0x48 && code[i + 1] == 0xc1 && (code[i + 2] & 0xf8) == 0xe0 &&
            code[i + 3] == 32) {
            return true;
        }
    }
    return false;
}

static void check_match(scanner *self, uint64_t address, const uint8_t *code, size_t size,
                        trap_kind kind) {
    bool is_random = kind == TRAP_RDRAND || kind == TRAP_RDSEED;
    uint64_t start = 0, end = address + (kind == TRAP_RDTSC ? 2 : 3);
    instruction found = {0};
    if (!decode_around(self->in, find_boundaries(self, address), address, &found, &start)) {
        if (is_random || has_shift_by_32(code, size)) {
            self->in->untrapped = is_random ? "rdrand or rdseed" : "rdtsc";
        }
    } else if (start + found.length == end && found.map == 1 && found.opcode == code[1] &&
               !found.has_memory && !found.is_vex && !found.repeat) {
        uint8_t target_bytes = instruction_is_wide(&found) ? 8 : found.has_size_prefix ? 2 : 4;
        *ARRAY_PUSH(&self->in->traps) = (trap){start, kind, found.length, found.rm, target_bytes};
    }
}

// Code that doesn't decode may have one too.
static bool is_system_call(scanner *self, uint64_t address) {
    instruction found = {0};
    uint64_t start = 0;
    return !decode_around(self->in, find_boundaries(self, address), address, &found, &start) ||
           start == address;
}

// The size in "sub $size, %rsp", or in the "lea -size(%rsp), %r11" that begins a probing loop.
static size_t frame_bytes(const uint8_t *code) {
    uint32_t size = 0;
    if (memcmp(code, "\x48\x81\xec", 3) == 0) {
        memcpy(&size, code + 3, sizeof size);
    } else if (memcmp(code, "\x4c\x8d\x9c\x24", 4) == 0) {
        memcpy(&size, code + 4, sizeof size);
        size = -size;
    }
    return size <= STACK_BYTES ? size : 0;
}

static void scan_section(scanner *self, const Elf64_Shdr *section) {
    module *in = self->in;
    const uint8_t *code = module_bytes_at(in, section->sh_addr, section->sh_size);
    for (size_t at = 0; code && at < section->sh_size; at++) {
        size_t left = section->sh_size - at;
        trap_kind kind;
        if (match_opcode(code + at, left, &kind)) {
            check_match(self, section->sh_addr + at, code + at, left, kind);
        } else if (code[at] == 0x0f && left >= 2 && code[at + 1] == 0x05) {
            in->makes_system_calls =
                in->makes_system_calls || is_system_call(self, section->sh_addr + at);
        } else if ((code[at] == 0x48 || code[at] == 0x4c) && left >= 8) {
            size_t size = frame_bytes(code + at);
            in->largest_frame_bytes =
                size > in->largest_frame_bytes ? size : in->largest_frame_bytes;
        }
    }
}

static int by_address(const void *first, const void *second) {
    const trap *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

void module_scan_code(module *self) {
    scanner scan = {.in = self};
    for (Elf_Scn *each = NULL; (each = elf_nextscn(self->elf, each));) {
        const Elf64_Shdr *section = elf64_getshdr(each);
        if (section && (section->sh_flags & SHF_EXECINSTR)) {
            scan_section(&scan, section);
        }
    }
    dwarf_cfi_end(scan.tables);
    if (self->traps.count > 0) {
        qsort(self->traps.items, self->traps.count, sizeof(trap), by_address);
    }
    static const uint8_t undefined_instruction[] = {0x0f, 0x0b};
    for (size_t i = 0; i < self->traps.count; i++) {
        if (!module_patch(self, self->traps.items[i].address, undefined_instruction, 2)) {
            self->untrapped = "rdtsc, rdrand or rdseed";
        }
    }
}
