// Reads and replaces a machine's files from outside, and finds the lines that use them.
#include "sandbox/surroundings.h"

#include "sandbox/hooks/files.h"
#include "sandbox/machine/backtrace.h"

#include <string.h>

struct sandbox_call_stack {
    const sandbox *box;
    stack_copy copy;
};

sandbox_call_stack *sandbox_copy_call_stack(void) {
    sandbox_call_stack *stack = must_allocate(1, sizeof *stack);
    stack->box = calling_box();
    backtrace_copy_stack(stack->box, &stack->copy);
    return stack;
}

static bool is_games_own(const source_frame *frame) {
    return *frame->file && !strstr(frame->file, "/include/c++/") &&
           !strstr(frame->file, "/rustc/") && strncmp(frame->file, "library/", 8) != 0;
}

size_t sandbox_locate_call_stack(const sandbox_call_stack *stack, source_frame *own,
                                 size_t capacity) {
    if (!stack->box->image) {
        return 0;
    }
    source_frame frames[SANDBOX_FRAMES];
    unwinder *walker = unwinder_open(stack->box);
    size_t count = unwinder_walk_copy(walker, &stack->copy, frames, SANDBOX_FRAMES), kept = 0;
    unwinder_close(walker);
    // Without debug information, there is no telling whose a frame is.
    for (int takes_all = 0; takes_all < 2 && kept == 0; takes_all++) {
        for (size_t i = 0; i < count && kept < capacity; i++) {
            if (takes_all || is_games_own(&frames[i])) {
                own[kept++] = frames[i];
            }
        }
    }
    return kept;
}

static void read_contents(overlay *layer, const char *path, byte_buffer *contents) {
    int file = overlay_open(layer, path_of(path), O_RDONLY | O_CLOEXEC, 0);
    if (file >= 0) {
        ssize_t size = read(file, contents->data, contents->size);
        contents->size = size > 0 ? (size_t)size : 0;
        close(file);
        overlay_forget(layer, file);
    }
}

sandbox_file sandbox_get_file(sandbox *box, const char *path) {
    machine_files *files = files_of(box);
    sandbox_file file = {0};
    struct stat status;
    files->is_unobserved = true;
    if (overlay_stat(files->layer, path_of(path), &status) == 0) {
        file.type = status.st_mode & S_IFMT;
    }
    if (file.type == S_IFREG) {
        byte_buffer_resize(&file.contents, (size_t)status.st_size);
        read_contents(files->layer, path, &file.contents);
    }
    files->is_unobserved = false;
    return file;
}

static void make_folders_for(overlay *layer, const char *path) {
    char *folder = must_copy(path);
    for (char *end = folder; (end = strchr(end + 1, '/')); *end = '/') {
        *end = '\0';
        overlay_make(layer, path_of(folder), S_IFDIR | ACCESSPERMS, NULL);
    }
    free(folder);
}

// The file is written in place, so that the game's descriptors and mappings show the change.
static void write_contents(overlay *layer, const char *path, byte_buffer contents) {
    int file = overlay_open(layer, path_of(path), O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) {
        return;
    }
    if (ftruncate(file, (off_t)contents.size) == 0 &&
        write(file, contents.data, contents.size) > 0) {
        overlay_note_write(layer, file);
    }
    close(file);
    overlay_forget(layer, file);
}

void sandbox_put_file(sandbox *box, const char *path, const sandbox_file *file) {
    machine_files *files = files_of(box);
    files->is_unobserved = true;
    if (file->type) {
        make_folders_for(files->layer, path);
    } else if (overlay_remove(files->layer, path_of(path), false) == -EISDIR) {
        overlay_remove(files->layer, path_of(path), true);
    }
    if (file->type == S_IFDIR) {
        overlay_make(files->layer, path_of(path), S_IFDIR | ACCESSPERMS, NULL);
    } else if (file->type == S_IFREG) {
        write_contents(files->layer, path, file->contents);
    }
    files->is_unobserved = false;
}
