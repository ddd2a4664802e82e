// Looks through a game's imports and machine code for what a sandbox can't contain.
#include "sandbox/loader/steps.h"
#include "sandbox/memory/address_space.h"

#include <string.h>

static const struct {
    const char *symbols[6];
    const char *consequence;
} hazards[] = {
    {{"pthread_create", "thrd_create", "GOMP_parallel", "__kmpc_fork_call",
      "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"},
     "can start threads; the system schedules them, so runs may not repeat"},
    {{"dlopen", "dlmopen"},
     "can load libraries at run time; all simulated machines share those, so link them instead"},
    {{"fork", "vfork", "system", "popen", "posix_spawn", "posix_spawnp"},
     "can start other programs, which Retick can't control or capture"},
    {{"socket"}, "can open sockets, which bypass the simulated network"},
    {{"chdir", "setenv", "putenv", "setlocale"},
     "can change the working directory, environment or locale, which all machines share"},
    {{"setitimer", "timer_create", "timerfd_create", "alarm"},
     "can set timers, which run in real time"},
};

static bool module_imports(const module *user, const char *name) {
    const Elf_Data *data = module_section(user, SHT_DYNSYM, NULL);
    const Elf64_Sym *symbols = data->d_buf;
    for (size_t i = 1; i < data->d_size / sizeof *symbols; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF &&
            strcmp(module_string(user, symbols[i].st_name), name) == 0) {
            return true;
        }
    }
    return false;
}

bool sandbox_image_imports(const sandbox_image *image, const char *symbol) {
    for (size_t i = 0; i < image->module_count; i++) {
        if (!image->modules[i].is_runtime && module_imports(&image->modules[i], symbol)) {
            return true;
        }
    }
    return false;
}

static bool holds_constant(const module *in, const Elf64_Phdr *segment, const char *text) {
    const uint8_t *start = in->bytes + segment->p_offset, *end = start + segment->p_filesz;
    for (const uint8_t *at = start;
         (at = memmem(at, (size_t)(end - at), text, strlen(text) + 1)) != NULL; at++) {
        if (at == start || at[-1] == '\0') {
            return true;
        }
    }
    return false;
}

bool sandbox_image_has_constant(const sandbox_image *image, const char *text) {
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        for (size_t i = 0; !each->is_runtime && i < each->segment_count; i++) {
            if (each->segments[i].p_type == PT_LOAD &&
                holds_constant(each, &each->segments[i], text)) {
                return true;
            }
        }
    }
    return false;
}

// The system's libraries can do much that a given game never asks of them.
static bool deserves_warning(const sandbox_image *image, const module *about) {
    return about == image->modules || (!about->is_runtime && strncmp(about->path, "/lib", 4) != 0 &&
                                       strncmp(about->path, "/usr/lib", 8) != 0);
}

static const module *find_importer(const sandbox_image *image, const char *symbol) {
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        if (deserves_warning(image, each) && module_imports(each, symbol)) {
            return each;
        }
    }
    return NULL;
}

static void warn(sandbox_image *image, const module *about, const char *consequence) {
    image->warnings[image->warning_count++] = must_format("%s %s", about->name, consequence);
}

// The two bytes of rdtsc turn up by chance, so look also for the shift that joins its halves.
static bool reads_cycle_counter(const uint8_t *code, size_t size) {
    if (memcmp(code, "\x0f\x31", 2) != 0 && memcmp(code, "\x0f\x01\xf9", 3) != 0) {
        return false;
    }
    for (size_t i = 2; i < 24 && i + 4 <= size; i++) {
        if (code[i] == 0x48 && code[i + 1] == 0xc1 && (code[i + 2] & 0xf8) == 0xe0 &&
            code[i + 3] == 32) {
            return true;
        }
    }
    return false;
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

// Returns whether the module reads the cycle counter.
static bool scan_code(sandbox_image *image, const module *in) {
    bool found = false;
    for (size_t i = 0; i < in->segment_count; i++) {
        const Elf64_Phdr *segment = &in->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) {
            continue;
        }
        const uint8_t *code = in->bytes + segment->p_offset;
        for (size_t at = 0; at + 8 <= segment->p_filesz; at++) {
            if (code[at] == 0x0f) {
                found |= reads_cycle_counter(code + at, segment->p_filesz - at);
            } else if (code[at] == 0x48 || code[at] == 0x4c) {
                size_t size = frame_bytes(code + at);
                if (size > image->largest_frame_bytes) {
                    image->largest_frame_bytes = size;
                }
            }
        }
    }
    return found;
}

static void warn_of_debug_info(sandbox_image *image) {
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        const char *problem = deserves_warning(image, each) ? debug_info_problem(each->path) : NULL;
        if (problem) {
            warn(image, each, problem);
            return;
        }
    }
}

void image_inspect(sandbox_image *image) {
    _Static_assert(sizeof hazards / sizeof *hazards + 2 <= MAX_WARNINGS, "each warns at most once");
    for (size_t i = 0; i < sizeof hazards / sizeof *hazards; i++) {
        const module *user = NULL;
        for (size_t j = 0; j < 6 && hazards[i].symbols[j] && !user; j++) {
            user = find_importer(image, hazards[i].symbols[j]);
        }
        if (user) {
            warn(image, user, hazards[i].consequence);
        }
    }
    const module *timed = NULL;
    for (size_t i = 0; i < image->module_count; i++) {
        const module *each = &image->modules[i];
        if (!each->is_runtime && scan_code(image, each) && deserves_warning(image, each)) {
            timed = each;
        }
    }
    if (timed) {
        warn(image, timed, "reads the processor's cycle counter (rdtsc), which is real time");
    }
    image->hazard_count = image->warning_count;
    warn_of_debug_info(image);
}

const char *sandbox_image_hazard(const sandbox_image *image, size_t index) {
    return index < image->hazard_count ? image->warnings[index] : NULL;
}

const char *sandbox_image_warning(const sandbox_image *image, size_t index) {
    return index < image->warning_count ? image->warnings[index] : NULL;
}
