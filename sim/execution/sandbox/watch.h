// Watches a machine's memory by protecting its pages, without changing what the game computes.
//
// There are two modes, which may be used together: one notes which pages were written, and the
// other reports each access to chosen ranges. Both end when the machine is destroyed. The host may
// still use the memory, and so may system calls. Don't hide a machine that is watched.
#ifndef RETICK_SANDBOX_WATCH_H
#define RETICK_SANDBOX_WATCH_H

#include "sandbox/sandbox.h"

// ---- Pages that were written

// Visits each run of whole pages that may have changed since the previous call, whoever changed
// it. The first call visits all of them. It covers the pages of the game's globals, thread-locals,
// heap and own mappings, which it may have made unreadable. The first write to a
// page then costs one fault. A plugin's globals, and mappings outside the slot, are always visited.
// Call it outside the machine's calls; `visit` may read the memory.
void sandbox_take_written_pages(sandbox *box, void (*visit)(void *context, sandbox_span pages),
                                void *context);

// ---- Each access

// One operand of an instruction, all of a repeated string instruction, or a system call's buffer.
typedef struct sandbox_access {
    uintptr_t address; // it may begin before the range, and end after it
    size_t size;       // a masked vector counts in full
    bool reads, writes;
    bool is_atomic;        // a locked read-modify-write, or an exchange
    bool is_in_game;       // otherwise it is made by a function that the game has called
    uintptr_t instruction; // its address
    size_t range;          // the index of the range that it touches; it is reported once for each
} sandbox_access;

// It is called in a signal handler, just before the access, on the thread that makes it. It may
// allocate, use the machine's memory, and call sandbox_unwatch, but not call into the machine.
typedef void sandbox_access_watcher(void *context, const sandbox_access *access);

typedef struct sandbox_watch_desc {
    // Anywhere in the machine's writable memory, with no overlap. They are copied. With none, it
    // watches all of the game's heap, globals and thread-locals, and the mappings that it has now.
    const sandbox_span *ranges;
    size_t range_count;
    bool only_writes; // which is quicker
    // The C library's accesses count if the game has called it. This adds those of the functions
    // that Retick gives the game, such as malloc, qsort, snprintf and the runtime's.
    bool includes_hooks;
    // Each instruction that touches a page of a range costs a fault, of some 20 microseconds, which
    // the timeout doesn't count. The watch ends after this many. 0 is no limit.
    uint64_t max_faults;
    sandbox_access_watcher *watcher;
    void *context;
} sandbox_watch_desc;

// One machine is watched at a time, so this ends any earlier watch. It works in and out of calls.
// False if the system doesn't allow it.
bool sandbox_watch(sandbox *box, const sandbox_watch_desc *desc);
// Ends the watch, if there is one. False if it had reached max_faults, and may have missed
// accesses.
bool sandbox_unwatch(void);

// For a watcher: the instruction finds the number 1 in these bytes, and what it writes to them is
// undone. It does nothing unless they are the memory of variables, and at most 64 KiB.
void sandbox_cancel_access(sandbox_span bytes);
// Whether it is writable memory of the machine's globals, or of its main stack.
bool sandbox_is_variable_memory(const sandbox *box, sandbox_span memory);

// Where a variable's bytes lie, given their offset from the image's start.
uintptr_t sandbox_global_address(const sandbox *box, size_t offset);

// ---- Places in the source

// The game's frames, innermost first, as offsets in its image. They are the same on all machines.
typedef struct sandbox_backtrace {
    uint32_t count;
    uint32_t offsets[SANDBOX_FRAMES]; // of an instruction, or of the last byte of a call
} sandbox_backtrace;

// For a watcher: that of the access which is being reported.
const sandbox_backtrace *sandbox_access_backtrace(void);
// Writes the frames, including inlined ones, and returns how many.
size_t sandbox_backtrace_frames(const sandbox *box, const sandbox_backtrace *backtrace,
                                source_frame *frames, size_t capacity);
// Writes the innermost place in the game's own source, past the frames of the standard library and
// of system headers, such as "paths.c:41". Without debug info that is "libpad.so+0x1104 in
// turbo_pressed", with the nearest function that has a name. It is empty for an empty backtrace.
void sandbox_format_place(const sandbox *box, const sandbox_backtrace *backtrace, char *text,
                          size_t capacity);

#endif
