// Reads a shared object and refuses, with the reason, any that a sandbox can't run.
#include "sandbox/loader/module.h"

#include "base/memory.h"
#include "sandbox/memory/address_space.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool set_error(char **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *error = must_vformat(format, arguments);
    va_end(arguments);
    return false;
}

bool has_any_prefix(const char *name, const char *const *prefixes) {
    for (; *prefixes; prefixes++) {
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0) {
            return true;
        }
    }
    return false;
}

static bool copy_file(module *self, const char *path, char **error) {
    int source = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source < 0) {
        return set_error(error, "%s: %s", path, strerror(errno));
    }
    struct stat status;
    if (fstat(source, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(source);
        return set_error(error, "%s: not a regular file; a game must be a shared object (.so)",
                         path);
    }
    self->file = memfd_create("retick-game", MFD_CLOEXEC);
    ssize_t copied;
    do {
        copied = sendfile(self->file, source, NULL, GIB);
    } while (copied > 0);
    int cause = errno;
    close(source);
    return copied == 0 || set_error(error, "%s: can't copy it: %s", path, strerror(cause));
}

static const char *foreign_format(const unsigned char *start) {
    static const struct {
        const char *magic, *what;
    } formats[] = {
        {"MZ", "a Windows program or DLL"},
        {"\xcf\xfa\xed\xfe", "a macOS library"},
        {"\xca\xfe\xba\xbe", "a macOS library"},
        {"!<arch>", "a static library"},
    };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (memcmp(start, formats[i].magic, strlen(formats[i].magic)) == 0) {
            return formats[i].what;
        }
    }
    return "not a shared object";
}

static const char *processor_name(const Elf64_Ehdr *header) {
    bool swapped = header->e_ident[EI_DATA] == ELFDATA2MSB;
    switch (swapped ? __builtin_bswap16(header->e_machine) : header->e_machine) {
    case EM_386: return "32-bit x86";
    case EM_X86_64: return "the x32 ABI";
    case EM_ARM: return "32-bit ARM";
    case EM_AARCH64: return "AArch64";
    case EM_RISCV: return "RISC-V";
    case EM_S390: return "s390";
    case EM_PPC64: return "PowerPC";
    default: return "another processor";
    }
}

static bool check_header(const module *self, const char *path, char **error) {
    static const char advice[] = "build the game for Linux with cc -g -shared -fPIC";
    Elf64_Ehdr header = {0};
    ssize_t size = pread(self->file, &header, sizeof header, 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return set_error(error, "%s is %s; %s", path, foreign_format(header.e_ident), advice);
    }
    if (size != sizeof header) {
        return set_error(error, "%s is truncated: its ELF header is incomplete", path);
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) {
        return set_error(error, "%s is built for %s, and this retick runs x86-64 games", path,
                         processor_name(&header));
    }
    if (header.e_type != ET_DYN) {
        const char *what = header.e_type == ET_REL ? "an object file" : "a program";
        return set_error(error, "%s is %s, not a shared object; %s", path, what, advice);
    }
    return true;
}

static bool measure_segments(module *self) {
    self->alignment = PAGE_BYTES;
    for (size_t i = 0; i < self->segment_count; i++) {
        const Elf64_Phdr *segment = &self->segments[i];
        if (segment->p_type != PT_LOAD && segment->p_type != PT_TLS) {
            continue;
        }
        if (segment->p_filesz > self->size || segment->p_offset > self->size - segment->p_filesz ||
            segment->p_filesz > segment->p_memsz || segment->p_memsz > SLOT_BYTES ||
            segment->p_vaddr > SLOT_BYTES || segment->p_align > IMAGE_AT ||
            (segment->p_align & (segment->p_align - 1)) != 0) {
            return false;
        }
        if (segment->p_align > self->alignment) {
            self->alignment = segment->p_align;
        }
        size_t end = align_up(segment->p_vaddr + segment->p_memsz, PAGE_BYTES);
        if (segment->p_type == PT_LOAD && end > self->span) {
            self->span = end;
        }
    }
    const Elf64_Phdr *tls = module_segment(self, PT_TLS);
    const Elf64_Phdr *relro = module_segment(self, PT_GNU_RELRO);
    return (!tls || !tls->p_filesz || module_holds(self, tls->p_vaddr, tls->p_filesz, PF_R)) &&
           (!relro ||
            (relro->p_memsz <= self->span && relro->p_vaddr <= self->span - relro->p_memsz));
}

static bool parse(module *self, const char *path, char **error) {
    elf_version(EV_CURRENT);
    self->elf = elf_begin(self->file, ELF_C_READ_MMAP, NULL);
    self->bytes = (const uint8_t *)elf_rawfile(self->elf, &self->size);
    self->segments = elf64_getphdr(self->elf);
    const Elf64_Shdr *header = NULL;
    Elf_Data *dynamic = module_section(self, SHT_DYNAMIC, &header);
    if (!self->bytes || !self->segments || (uintptr_t)self->segments % 8 != 0 || !dynamic ||
        elf_getphdrnum(self->elf, &self->segment_count) != 0 || !measure_segments(self) ||
        self->span == 0 || !module_section(self, SHT_DYNSYM, NULL)) {
        return set_error(error, "%s is truncated, damaged, or stripped of its section headers",
                         path);
    }
    self->dynamic = dynamic->d_buf;
    self->dynamic_count = dynamic->d_size / sizeof(Elf64_Dyn);
    self->dynamic_strings = header->sh_link;
    if (module_dynamic(self, DT_FLAGS_1) & DF_1_PIE) {
        return set_error(error, "%s is a program, not a shared object; link it with -shared", path);
    }
    return true;
}

bool module_open(module *self, const char *path, const char *full_path, char **error) {
    *self = (module){.file = -1};
    if (!copy_file(self, path, error) || !check_header(self, path, error) ||
        !parse(self, path, error)) {
        module_close(self);
        return false;
    }
    self->path = must_copy(full_path);
    self->name = basename(self->path);
    self->debug = debug_module_open(self->path, self->file);
    return true;
}

void module_close(module *self) {
    debug_module_close(self->debug);
    elf_end(self->elf);
    if (self->file >= 0) {
        close(self->file);
    }
    if (self->links) {
        free(self->links->fixups.items);
        free(self->links->providers.items);
        free(self->links->missing.items);
        free(self->links);
    }
    free(self->exports.items);
    free(self->traps.items);
    free(self->runtime_symbols.items);
    free(self->path);
}

bool module_is_installed(const module *self) {
    return has_any_prefix(self->path, (const char *const[]){"/lib", "/usr/lib", NULL});
}

const Elf64_Phdr *module_segment(const module *self, uint32_t type) {
    for (size_t i = 0; i < self->segment_count; i++) {
        if (self->segments[i].p_type == type) {
            return &self->segments[i];
        }
    }
    return NULL;
}

bool module_holds(const module *self, uint64_t address, uint64_t size, uint32_t flags) {
    for (size_t i = 0; i < self->segment_count; i++) {
        const Elf64_Phdr *segment = &self->segments[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
            size <= segment->p_memsz && address - segment->p_vaddr <= segment->p_memsz - size) {
            return true;
        }
    }
    return false;
}

const uint8_t *module_bytes_at(const module *self, uint64_t address, uint64_t size) {
    for (size_t i = 0; i < self->segment_count; i++) {
        const Elf64_Phdr *segment = &self->segments[i];
        uint64_t within = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && size <= segment->p_filesz &&
            within <= segment->p_filesz - size) {
            return self->bytes + segment->p_offset + within;
        }
    }
    return NULL;
}

bool module_patch(const module *self, uint64_t address, const void *bytes, size_t size) {
    const uint8_t *stored = module_bytes_at(self, address, size);
    return stored && pwrite(self->file, bytes, size, stored - self->bytes) == (ssize_t)size;
}

uint64_t module_dynamic(const module *self, int64_t tag) {
    for (size_t i = 0; i < self->dynamic_count; i++) {
        if (self->dynamic[i].d_tag == tag) {
            return self->dynamic[i].d_un.d_val;
        }
    }
    return 0;
}

const char *module_string(const module *self, uint64_t offset) {
    const char *text = elf_strptr(self->elf, self->dynamic_strings, offset);
    return text ? text : "";
}

const char *module_section_name(const module *self, const Elf64_Shdr *section) {
    size_t names = 0;
    elf_getshdrstrndx(self->elf, &names);
    const char *text = elf_strptr(self->elf, names, section->sh_name);
    return text ? text : "";
}

Elf_Data *module_section(const module *self, uint32_t type, const Elf64_Shdr **header) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(self->elf, section));) {
        const Elf64_Shdr *candidate = elf64_getshdr(section);
        if (candidate && candidate->sh_type == type) {
            if (header) {
                *header = candidate;
            }
            return elf_getdata(section, NULL);
        }
    }
    return NULL;
}
