// Lets a diagnosis observe and control what machines get from files, folders and settings.
#ifndef RETICK_SANDBOX_SURROUNDINGS_H
#define RETICK_SANDBOX_SURROUNDINGS_H

#include "base/byte_buffer.h"
#include "overlay/overlay.h"
#include "sandbox/sandbox.h"

// What a machine's listing seed and settings seed decide. Calls of one aspect must agree with each
// other, as getcwd and realpath do.
typedef enum sandbox_aspect {
    SANDBOX_ASPECT_LISTING,
    SANDBOX_ASPECT_LOCALE,
    SANDBOX_ASPECT_PATHS,
    SANDBOX_ASPECT_USER,
    SANDBOX_ASPECT_TIME_ZONE,
    SANDBOX_ASPECT_COUNT,
} sandbox_aspect;

// Neither function may be NULL. Both are called on the game's stack.
typedef struct sandbox_surroundings_watcher {
    // Returns the listing seed or settings seed that decides the result of one call. `subject` is
    // the folder or the variable, or NULL.
    uint64_t (*choose_seed)(void *context, sandbox_aspect aspect, const char *function,
                            const char *subject, uint64_t own_seed);
    // Paths are absolute, and the same on all machines for the same file.
    void (*file_accessed)(void *context, overlay_access access, const char *path);
    void *context;
} sandbox_surroundings_watcher;

// Covers all machines that are created from now on, from their constructors on.
void sandbox_watch_surroundings(const sandbox_surroundings_watcher *wanted);

// Where the game is in its code, during one of those calls. The caller frees it.
typedef struct sandbox_call_stack sandbox_call_stack;
sandbox_call_stack *sandbox_copy_call_stack(void);
// Writes the innermost frames that are the game's own, and not the standard library's, and returns
// how many. It is slow, so use it only outside calls, while the machine lives.
size_t sandbox_locate_call_stack(const sandbox_call_stack *stack, source_frame *own,
                                 size_t capacity);

// What a machine sees at a path. The caller frees contents.data.
typedef struct sandbox_file {
    mode_t type; // 0 if there is nothing
    byte_buffer contents;
} sandbox_file;

// The watcher is told of neither. Only folders and regular files can be put back.
sandbox_file sandbox_get_file(sandbox *box, const char *path);
void sandbox_put_file(sandbox *box, const char *path, const sandbox_file *file);

#endif
