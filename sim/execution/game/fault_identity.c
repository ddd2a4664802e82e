// Identifies a crash or a hang by its type, and by the names of the functions that it happened in.
#include "game/fault_identity.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    // A fault in a helper belongs to the helper's caller. A game that stops itself often does so
    // from a helper of a helper.
    FUNCTIONS_OF_A_SIGNAL = 2,
    FUNCTIONS_OF_A_STOP = 3,
};

static const char *code_of(const sandbox_fault *fault) {
    if (fault->subkind) {
        return fault->subkind;
    }
    switch (fault->kind) {
    case SANDBOX_FAULT_SIGNAL: return "signal";
    case SANDBOX_FAULT_STACK_OVERFLOW: return "stack-overflow";
    case SANDBOX_FAULT_FOREIGN_POINTER: return "foreign-pointer";
    case SANDBOX_FAULT_HEAP: return "heap-misused";
    case SANDBOX_FAULT_ABORT: return "abort";
    case SANDBOX_FAULT_ASSERT: return "assertion-failed";
    case SANDBOX_FAULT_EXCEPTION: return "uncaught-exception";
    case SANDBOX_FAULT_EXIT: return "exit";
    case SANDBOX_FAULT_HANG: return "hang";
    default: return NULL;
    }
}

// Which of the standard library's functions are on the stack depends on the compiler.
static bool is_standard_library(const source_frame *frame) {
    return strstr(frame->file, "/include/c++/") || strncmp(frame->file, "/usr/include/", 13) == 0 ||
           strncmp(frame->module, "libstdc++", 9) == 0 ||
           strncmp(frame->module, "libc++", 6) == 0 || strncmp(frame->function, "std::", 5) == 0 ||
           strncmp(frame->function, "__", 2) == 0;
}

// Without symbols only the address is left, which any edit may change.
static void write_function(FILE *out, const source_frame *frame) {
    if (frame->function[0]) {
        fprintf(out, "\n%s", frame->function);
    } else {
        fprintf(out, "\n%" PRIx64, frame->offset);
    }
}

static void write_innermost(FILE *out, const sandbox_fault *fault, size_t count) {
    for (size_t i = 0; i < fault->frame_count && count > 0; i++) {
        if (!is_standard_library(&fault->frames[i])) {
            write_function(out, &fault->frames[i]);
            count--;
        }
    }
}

// Chance decides which function of a recursion meets the end of the stack, so this takes the one
// whose name sorts first. Returns NULL if none recurs.
static const source_frame *find_recursion(const sandbox_fault *fault) {
    const source_frame *frames = fault->frames, *first = NULL;
    for (size_t i = 0; i < fault->frame_count; i++) {
        for (size_t j = 0; j < i && !is_standard_library(&frames[i]); j++) {
            if (frames[j].offset == frames[i].offset &&
                strcmp(frames[j].function, frames[i].function) == 0 &&
                (!first || strcmp(frames[i].function, first->function) < 0)) {
                first = &frames[i];
            }
        }
    }
    return first;
}

static char *location_of(const sandbox_fault *fault, const char *system) {
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    fputs(system ? system : "", out);
    const source_frame *recursion =
        fault->kind == SANDBOX_FAULT_STACK_OVERFLOW ? find_recursion(fault) : NULL;
    if (recursion) {
        write_function(out, recursion);
    } else {
        bool is_signal = fault->kind == SANDBOX_FAULT_SIGNAL || fault->kind == SANDBOX_FAULT_HANG;
        write_innermost(out, fault, is_signal ? FUNCTIONS_OF_A_SIGNAL : FUNCTIONS_OF_A_STOP);
    }
    // Unlike those of a subject, these numbers are written in the game's source.
    if (fault->kind == SANDBOX_FAULT_ASSERT || fault->kind == SANDBOX_FAULT_EXIT) {
        fprintf(out, "\n%d %s", fault->code, fault->subject);
    }
    fclose(out);
    return text;
}

fault_identity fault_identify(const sandbox_fault *fault, const char *system) {
    if (fault->kind == SANDBOX_FAULT_CONTRACT) {
        return (fault_identity){fault->subkind, NULL, must_copy(system)};
    }
    const char *subject =
        fault->kind == SANDBOX_FAULT_SIGNAL ? sigabbrev_np(fault->code) : fault->subject;
    return (fault_identity){code_of(fault), must_copy(subject), location_of(fault, system)};
}
