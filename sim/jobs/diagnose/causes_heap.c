// Finds the block and the byte of the heap that a game uses although it is uninitialized, freed or
// out of bounds.
#include "diagnose/memory_search.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_READS = 256, // of one byte, before the one that matters
};

// The first read of the byte usually matters, but it may be a copy that is never used.
static bool find_byte_and_read(memory_search *self) {
    memory_probe *probe = &self->setup.memory;
    if (!memory_search_bisect(self, &probe->count, self->latest.memory.count) ||
        !memory_search_bisect(self, &probe->bytes, self->latest.memory.bytes)) {
        return false;
    }
    probe->reads = 1;
    return memory_search_differs(self) || memory_search_bisect(self, &probe->reads, MOST_READS);
}

static void explain_block(const diagnosis *self, const memory_findings *found, const char *part) {
    explain(self, "%s a block of %zu bytes, which was allocated in %s.", part, found->block_bytes,
            found->allocated_in);
    if (*found->freed_in) {
        explain(self, "It was freed in %s.", found->freed_in);
    }
}

static void explain_byte(const diagnosis *self, const memory_findings *found) {
    char part[NAME_TEXT_BYTES];
    FORMAT_INTO(part, "That is byte %" PRId64 " of", found->offset);
    explain_block(self, found, part);
}

static const char *first_of(const char *a, const char *b, const char *c) {
    return *a ? a : *b ? b : c;
}

// A block that no variable leads to is named by where it was allocated.
static void name_block(diagnosis *self, const memory_findings *found, const char *name,
                       const char *other_name) {
    char *block = must_format("a block allocated in %s", found->allocated_in);
    name_culprit(self, first_of(name, other_name, block), found->written_at, found->read_at);
    free(block);
}

// Such as "The game reads freed memory at fx.c:12: spark->x."
static void explain_access(const diagnosis *self, const memory_findings *found, const char *what,
                           const char *name) {
    const char *place = first_of(found->written_at, found->read_at, "");
    const char *verb = *found->written_at ? "writes" : *place ? "reads" : "depends on";
    explain(self, "The game %s %s%s%s%s%s%s.", verb, what, *place ? " at " : "", place,
            *name ? ": " : "", *name && found->local.is_padding ? "the padding in " : "", name);
}

// ---- Uninitialized memory

bool blame_unset_heap(memory_search search, const uint8_t *fills, size_t fill_count) {
    diagnosis *self = search.diagnosis;
    // Any fill but zero tells malloc's blocks from calloc's. The probe then replaces it.
    sandbox_environment filled = self->common.suspect_environment;
    filled.heap_fill = 1;
    search.setup.environment = &filled;
    search.setup.factors |= FACTOR_HEAP_FILL;
    const memory_findings *found = &search.latest.memory;
    if (!memory_search_begin(&search, PROBE_HEAP_UNSET) || !search.baseline.memory.count ||
        !memory_search_try_fills(&search, fills, fill_count) || !find_byte_and_read(&search) ||
        !*found->allocated_in) {
        return false;
    }
    const char *name = first_of(found->local.path, found->path, "");
    memory_search_replace_cause(&search, "uninitialized");
    explain_access(self, found, "uninitialized heap memory", name);
    if (*found->path && name != found->path && !found->local.is_padding) {
        explain(self, "Its full path is %s.", found->path);
    }
    explain_byte(self, found);
    add_evidence(self, "only that byte changed as it was allocated: another outcome");
    name_block(self, found, name, found->holder);
    return true;
}

// ---- Freed memory and red zones

static void explain_freed(diagnosis *self, const memory_findings *found) {
    explain_access(self, found, *found->written_at ? "to freed memory" : "freed memory",
                   found->local.path);
    explain_byte(self, found);
    if (*found->local.name) {
        explain(self, "The stale pointer is %s%s%s%s.", found->local.name,
                *found->local.declared_at ? " (" : "", found->local.declared_at,
                *found->local.declared_at ? ")" : "");
    }
    if (*found->holder) {
        explain(self, "%s still points into the block.", found->holder);
    }
    name_block(self, found, found->holder, found->local.name);
}

static void explain_outside(diagnosis *self, const memory_findings *found) {
    char distance[NAME_TEXT_BYTES], part[NAME_TEXT_BYTES];
    format_distance(distance, found->offset, found->block_bytes);
    FORMAT_INTO(part, "That is %s of", distance);
    explain_access(self, found, "out of bounds", found->local.path);
    explain_block(self, found, part);
    if (*found->holder) {
        explain(self, "%s points to the block.", found->holder);
    }
    name_block(self, found, found->holder, found->local.name);
}

typedef enum misuse {
    MISUSE_NONE,
    MISUSE_READ,
    MISUSE_WRITE,
} misuse;

// A comparison may treat one fill as it does zero, so a second is tried if there is reason to.
static misuse find_misuse(memory_search *self) {
    if (!memory_search_begin(self, PROBE_HEAP_MISUSE) || !self->baseline.memory.count) {
        return MISUSE_NONE;
    }
    size_t count = self->baseline.verdict == EXPERIMENT_PASSES ? SEARCH_FILLS : 1;
    return memory_search_try_fills(self, memory_search_fills, count) ? MISUSE_READ
           : self->latest.memory.damaged_block                       ? MISUSE_WRITE
                                                                     : MISUSE_NONE;
}

// A pointer that only a load leaves stale gives a desync even if freed blocks keep their contents.
static bool needs_history(memory_search search) {
    unsigned history = search.setup.factors & FACTORS_HISTORY & ~search.diagnosis->base;
    search.setup.factors &= ~history;
    return history && find_misuse(&search) == MISUSE_NONE && search.latest.memory.has_run;
}

bool blame_heap_misuse(memory_search search) {
    diagnosis *self = search.diagnosis;
    memory_probe *probe = &search.setup.memory;
    const memory_findings *found = &search.latest.memory;
    misuse kind = find_misuse(&search);
    bool is_mended = search.baseline.verdict == EXPERIMENT_PASSES;
    bool is_direct =
        !memory_search_is_desync(&search) && (kind == MISUSE_READ || found->is_zone_exceeded);
    if (kind == MISUSE_NONE || !(is_mended || is_direct || needs_history(search))) {
        return false;
    }
    if (kind == MISUSE_WRITE) {
        probe->count = found->damaged_block;
        probe->bytes = found->damaged_byte;
        probe->finds_write = true;
        memory_search_differs(&search);
    } else if (!find_byte_and_read(&search)) {
        return false;
    }
    if (!*found->read_at && !*found->written_at) {
        return false;
    }
    bool is_inside = (uint64_t)found->offset < found->block_bytes;
    memory_search_replace_cause(&search, is_inside ? "use-after-free" : "out-of-bounds");
    (is_inside ? explain_freed : explain_outside)(self, found);
    if (is_mended) {
        add_evidence(self,
                     "unused space around each block, and freed blocks left as they were: no %s",
                     self->failure_name);
    } else if (!is_direct) {
        add_evidence(self, "no load, rollback or frame: no such access");
    }
    if (kind == MISUSE_READ) {
        add_evidence(self, "only that memory changed: another outcome");
    }
    return true;
}
