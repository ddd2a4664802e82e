// Keeps the reasons for which each page of a slot is protected, and sets its protection from them.
#ifndef RETICK_SANDBOX_MEMORY_PROTECTION_H
#define RETICK_SANDBOX_MEMORY_PROTECTION_H

#include "sandbox/sandbox.h"

// A page with none of these is readable and writable.
enum {
    PAGE_CLEAN = 1 << 0, // unchanged since it was last taken
    PAGE_READS_WATCHED = 1 << 1,
    PAGE_WRITES_WATCHED = 1 << 2,
    PAGE_OPEN = 1 << 3,      // it is watched, but accessible for the moment
    PAGE_CONSTANT = 1 << 4,  // the game has made it unwritable, or has unmapped it
    PAGE_UNTRACKED = 1 << 5, // it is writable, but can't be protected

    PAGE_WATCHED = PAGE_READS_WATCHED | PAGE_WRITES_WATCHED,
    PAGE_LEFT_ALONE = PAGE_CONSTANT | PAGE_UNTRACKED,
};

// These take any address. A span stands for the pages that it touches in its first byte's slot.

unsigned protection_flags(uintptr_t address);
void protection_change(sandbox_span span, unsigned set, unsigned cleared);
// Lets a clean page be written. If very many are, its neighbours count as written too.
void protection_mark_written(uintptr_t address);
// Visits the runs of pages that aren't clean, and makes them clean.
void protection_take_written(sandbox_span span, void (*visit)(void *context, sandbox_span pages),
                             void *context);

// Call this after anything else has mapped, unmapped or protected pages. `access` is as for mmap.
void protection_note_mapping(sandbox_span span, int access);
// Call this when a slot is unmapped.
void protection_forget(uintptr_t slot_start);

#endif
