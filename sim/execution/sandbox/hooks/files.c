// Gives each machine its private layer of files, and keeps that apart in forks.
#include "sandbox/hooks/files.h"

#include "sandbox/machine/clock.h"

#include <stdio_ext.h>
#include <string.h>

static sandbox_surroundings_watcher watcher;
static bool is_games_fork, is_games_child;
static int copied_signal[2] = {-1, -1};

void sandbox_watch_surroundings(const sandbox_surroundings_watcher *wanted) {
    watcher = *wanted;
}

// ---- Forks

static overlay *shared_layer(uint32_t slot) {
    const sandbox *box = machine_in_slot(slot);
    bool is_shared = box->image && box->files && overlay_has_shared_state(box->files->layer);
    return is_shared ? box->files->layer : NULL;
}

static void before_fork(void) {
    for (uint32_t slot = 0; !is_games_fork && slot < SANDBOX_SLOTS; slot++) {
        if (shared_layer(slot) && pipe2(copied_signal, O_CLOEXEC) == 0) {
            return;
        }
    }
}

static void close_signal(int end) {
    close(copied_signal[end]);
    copied_signal[end] = -1;
}

// The parent must not change its files until the child has copied them.
static void await_childs_copy(void) {
    if (copied_signal[0] >= 0) {
        int saved_errno = errno;
        close_signal(1);
        TEMP_FAILURE_RETRY(read(copied_signal[0], &(char){0}, 1));
        close_signal(0);
        errno = saved_errno;
    }
}

static void copy_in_child(void) {
    for (uint32_t slot = 0; !is_games_fork && slot < SANDBOX_SLOTS; slot++) {
        if (shared_layer(slot)) {
            overlay_unshare(shared_layer(slot));
        }
    }
    if (copied_signal[0] >= 0) {
        close_signal(0);
        close_signal(1);
    }
}

pid_t files_fork_shared(void) {
    is_games_fork = true;
    pid_t child = fork();
    is_games_fork = false;
    is_games_child |= child == 0;
    return child;
}

bool files_in_games_child(void) {
    return is_games_child;
}

// ---- The layer

static uint64_t read_calendar_ns(void *box) {
    return clock_peek_ns(box, CLOCK_REALTIME);
}

static void observe(void *context, overlay_access access, const char *path) {
    const sandbox *box = context;
    if (box == running_box && !box->files->is_unobserved) {
        watcher.file_accessed(watcher.context, access, path);
    }
}

machine_files *files_of(sandbox *box) {
    static bool watches_forks;
    if (!watches_forks) {
        watches_forks = pthread_atfork(before_fork, await_childs_copy, copy_in_child) == 0;
    }
    if (!box->files) {
        overlay_desc desc = {.limit_bytes = PRIVATE_FILES_BYTES,
                             .now_ns = read_calendar_ns,
                             .observe = watcher.file_accessed ? observe : NULL,
                             .context = box};
        machine_files *files = must_allocate(1, sizeof *files);
        *files = (machine_files){.layer = overlay_create(&desc), .console = -1};
        box->files = files;
    }
    return box->files;
}

overlay *calling_layer(void) {
    return files_of(calling_box())->layer;
}

void files_destroy(sandbox *box) {
    machine_files *files = box->files;
    if (!files) {
        return;
    }
    for (size_t i = 0; i < files->streams.count; i++) {
        open_stream *each = files->streams.items[i];
        // A thread that was stopped may hold the stream's lock, and a full pipe would block.
        __fsetlocking(each->stream, FSETLOCKING_BYCALLER);
        __fpurge(each->stream);
        fclose(each->stream);
        if (!each->is_cookie) {
            overlay_forget(files->layer, each->descriptor);
        }
        free(each);
    }
    overlay_destroy(files->layer);
    free(files->streams.items);
    free(files);
    box->files = NULL;
}

// ---- For hooks

// A process that the game has forked may redirect its standard descriptors for real.
overlay_kind descriptor_kind(const sandbox *box, int file) {
    if (is_standard(file)) {
        return is_games_child ? OVERLAY_OTHER : OVERLAY_CONSOLE;
    }
    return box->files ? overlay_kind_of(box->files->layer, file) : OVERLAY_FOREIGN;
}

int own_descriptor(int number) {
    sandbox *box = calling_box();
    overlay_kind kind = descriptor_kind(box, number);
    if (kind != OVERLAY_CONSOLE || !is_standard(number)) {
        return kind == OVERLAY_FOREIGN ? fail_with(EBADF) : number;
    }
    machine_files *files = files_of(box);
    if (overlay_kind_of(files->layer, files->console) != OVERLAY_CONSOLE) {
        files->console =
            overlay_open(files->layer, path_of("/proc/self/fd/1"), O_RDWR | O_CLOEXEC, 0);
    }
    return (int)finish_hook(files->console);
}

int adopt_descriptor(int descriptor) {
    return descriptor < 0 ? -1 : (int)finish_hook(overlay_adopt(calling_layer(), descriptor, -1));
}

long finish_hook(long result) {
    if (result < 0) {
        result = fail_with((int)-result);
    }
    refill_stack_after(0);
    return result;
}

uint64_t seed_for_use(sandbox_aspect aspect, const char *function, const char *subject,
                      const void *caller) {
    bool is_listing = aspect == SANDBOX_ASPECT_LISTING;
    const sandbox *box =
        record_use(is_listing ? SANDBOX_SOURCE_LISTING : SANDBOX_SOURCE_SETTINGS, function, caller);
    uint64_t seed = is_listing ? box->environment.listing_seed : box->environment.settings_seed;
    return watcher.choose_seed
               ? watcher.choose_seed(watcher.context, aspect, function, subject, seed)
               : seed;
}

// The whole tree gets another root, so paths that a game derives from one another stay valid.
char *files_show_path(sandbox *box, uint64_t seed, const char *path) {
    if (seed == 0 || *path != '/') {
        return must_copy(path);
    }
    char alias[16] = "disk-";
    uint64_t bits = next_random(&seed);
    for (size_t at = strlen(alias), end = at + 3 + bits % 4; at < end; at++) {
        alias[at] = (char)('a' + (bits /= 26) % 26);
    }
    overlay_add_root_alias(files_of(box)->layer, alias);
    return must_format("/%s%s", alias, path[1] ? path : "");
}

char *files_real_path(const char *path) {
    char *real;
    return overlay_real_path(calling_layer(), path_of(path), &real) == 0 ? real : NULL;
}
