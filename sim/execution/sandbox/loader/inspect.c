// Looks through a game's imports for what a sandbox can't contain.
#include "sandbox/loader/exports.h"
#include "sandbox/loader/steps.h"

#include <string.h>

static const struct {
    const char *symbols[6];
    const char *consequence;
} hazards[] = {
    {{"fork", "vfork", "system", "popen", "posix_spawn", "posix_spawnp"},
     "can start other programs, which Retick doesn't control, and which can't write files"},
    {{"socket"}, "can open sockets, which bypass the simulated network"},
    {{"setitimer", "timer_create", "timerfd_create", "alarm"},
     "can set timers, which run in real time"},
};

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
    return about == image->modules || (!about->is_runtime && !module_is_installed(about));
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

static void warn_of_instructions(sandbox_image *image) {
    for (const module *each = image->modules; each < image->modules + image->module_count; each++) {
        if (each->untrapped && deserves_warning(image, each)) {
            image->warnings[image->warning_count++] = must_format(
                "%s may use %s in code that has neither symbols nor unwind tables, where "
                "Retick can't make the result repeat",
                each->name, each->untrapped);
            return;
        }
    }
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
    warn_of_instructions(image);
    image->uses_environ =
        sandbox_image_imports(image, "environ") || sandbox_image_imports(image, "__environ");
    image->hazard_count = image->warning_count;
    warn_of_debug_info(image);
}

const char *sandbox_image_hazard(const sandbox_image *image, size_t index) {
    return index < image->hazard_count ? image->warnings[index] : NULL;
}

const char *sandbox_image_warning(const sandbox_image *image, size_t index) {
    return index < image->warning_count ? image->warnings[index] : NULL;
}
