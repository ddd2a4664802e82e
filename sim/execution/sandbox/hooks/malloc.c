// Serves malloc and its relatives from the calling machine's heap.
#include "sandbox/hooks/hooks.h"
#include "sandbox/machine/call_site.h"
#include "sandbox/machine/fault.h"
#include "sandbox/machine/heap_profile.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static void *allocate(sandbox *box, size_t size, size_t alignment, uint8_t fill,
                      sandbox_site site) {
    void *memory = heap_allocate(&box->game_heap, size, alignment, fill, site);
    if (memory) {
        heap_profile_allocated(box, memory, size);
    } else {
        heap_profile_refused(box, size);
    }
    if (box->game_heap.is_damaged) {
        fault_raise(SANDBOX_FAULT_HEAP, 0,
                    "heap corruption: the game wrote outside an allocated block");
    }
    if (!memory) {
        errno = ENOMEM;
    }
    return memory;
}

// False for memory that the C library allocated itself, as realpath does.
static bool is_own_block(const sandbox *box, const void *memory, const char *function) {
    heap_status status = heap_check(&box->game_heap, memory);
    if (status == HEAP_LIVE) {
        return true;
    }
    sandbox_owner owner = sandbox_owner_of((uintptr_t)memory);
    if (owner.region == SANDBOX_REGION_NONE) {
        return false;
    }
    if (owner.box != box) {
        fault_raise(SANDBOX_FAULT_FOREIGN_POINTER, 0, "%s of memory that belongs to machine %u",
                    function, owner.slot);
    }
    fault_raise(
        SANDBOX_FAULT_HEAP, 0, "%s of %s", function,
        status == HEAP_FREED
            ? "a block that is already freed"
            : "memory that malloc didn't allocate, or of a block that a buffer overflow damaged");
}

static void *allocate_unset(size_t size, sandbox_site site) {
    sandbox *box = calling_box();
    return allocate(box, size, 0, box->environment.heap_fill, site);
}

void *malloc_for_game(size_t size, sandbox_site site) {
    return calling_box()->image->allocator.malloc ? own_malloc(size) : allocate_unset(size, site);
}

static void *hook_malloc(size_t size) {
    return allocate_unset(size, CALL_SITE);
}

static size_t product(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static void *hook_calloc(size_t count, size_t size) {
    return allocate(calling_box(), product(count, size), 0, 0, CALL_SITE);
}

static void release(void *memory, sandbox_site site) {
    sandbox *box = calling_box();
    if (!is_own_block(box, memory, "free")) {
        free(memory);
        return;
    }
    heap_profile_freeing(box, memory);
    heap_free(&box->game_heap, memory, box->environment.heap_fill, site);
}

static void hook_free(void *memory) {
    release(memory, CALL_SITE);
}

static size_t hook_malloc_usable_size(void *memory) {
    return is_own_block(calling_box(), memory, "realloc")
               ? heap_size_of(&calling_box()->game_heap, memory)
               : malloc_usable_size(memory);
}

static void *reallocate(void *memory, size_t size, sandbox_site site) {
    sandbox *box = calling_box();
    if (!memory) {
        return allocate_unset(size, site);
    }
    if (size == 0) {
        release(memory, site);
        return NULL;
    }
    if (is_own_block(box, memory, "realloc")) {
        bool fits = heap_resize_in_place(&box->game_heap, memory, size, box->environment.heap_fill);
        if (fits) {
            return memory;
        }
    }
    size_t old_size = hook_malloc_usable_size(memory);
    void *moved = allocate_unset(size, site);
    if (moved) {
        memcpy(moved, memory, old_size < size ? old_size : size);
        release(memory, site);
    }
    return moved;
}

static void *hook_realloc(void *memory, size_t size) {
    return reallocate(memory, size, CALL_SITE);
}

static void *hook_reallocarray(void *memory, size_t count, size_t size) {
    return reallocate(memory, product(count, size), CALL_SITE);
}

static void *allocate_aligned(size_t alignment, size_t size, sandbox_site site) {
    sandbox *box = calling_box();
    if (alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    return allocate(box, size, alignment, box->environment.heap_fill, site);
}

static void *hook_aligned_alloc(size_t alignment, size_t size) {
    return allocate_aligned(alignment, size, CALL_SITE);
}

static int hook_posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *)) {
        return EINVAL;
    }
    void *memory = allocate_aligned(alignment, size, CALL_SITE);
    if (!memory) {
        return errno;
    }
    *result = memory;
    return 0;
}

static void *hook_valloc(size_t size) {
    return allocate_aligned(PAGE_BYTES, size, CALL_SITE);
}

static char *duplicate(const char *text, size_t length, sandbox_site site) {
    char *copy = malloc_for_game(length + 1, site);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

static char *hook_strndup(const char *text, size_t limit) {
    return duplicate(text, strnlen(text, limit), CALL_SITE);
}

static char *hook_strdup(const char *text) {
    return duplicate(text, strlen(text), CALL_SITE);
}

static wchar_t *hook_wcsdup(const wchar_t *text) {
    size_t size = (wcslen(text) + 1) * sizeof *text;
    wchar_t *copy = malloc_for_game(size, CALL_SITE);
    return copy ? memcpy(copy, text, size) : NULL;
}

PRINTF_LIKE(2, 0)
static int print_to_heap(char **result, const char *format, va_list arguments, sandbox_site site) {
    char *text;
    int length = vasprintf(&text, format, arguments);
    if (length < 0) {
        return -1;
    }
    *result = duplicate(text, (size_t)length, site);
    free(text);
    return *result ? length : -1;
}

PRINTF_LIKE(2, 0) static int hook_vasprintf(char **result, const char *format, va_list arguments) {
    return print_to_heap(result, format, arguments, CALL_SITE);
}

PRINTF_LIKE(2, 3) static int hook_asprintf(char **result, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(print_to_heap(result, format, arguments, CALL_SITE));
}

PRINTF_LIKE(3, 0)
static int hook_vasprintf_chk(char **result, int level, const char *format, va_list arguments) {
    (void)level;
    return print_to_heap(result, format, arguments, CALL_SITE);
}

PRINTF_LIKE(3, 4) static int hook_asprintf_chk(char **result, int level, const char *format, ...) {
    (void)level;
    RETURN_WITH_ARGUMENTS(print_to_heap(result, format, arguments, CALL_SITE));
}

static void *grow_for_game(void *memory, size_t size, sandbox_site site) {
    if (!memory) {
        return malloc_for_game(size, site);
    }
    return calling_box()->image->allocator.realloc ? own_realloc(memory, size)
                                                   : reallocate(memory, size, site);
}

// The system's getdelim would pass a block of the machine's heap to the system's realloc.
static ssize_t read_until(char **line, size_t *capacity, int delimiter, FILE *stream,
                          sandbox_site site) {
    char *text = NULL;
    size_t text_capacity = 0;
    ssize_t length = getdelim(&text, &text_capacity, delimiter, stream);
    if (length >= 0) {
        size_t size = (size_t)length + 1;
        bool fits = *line && *capacity >= size;
        char *room = fits ? *line : grow_for_game(*line, size, site);
        if (room) {
            *line = memcpy(room, text, size);
            *capacity = fits ? *capacity : size;
        } else {
            length = -1;
        }
    }
    free(text);
    return length;
}

static ssize_t hook_getdelim(char **line, size_t *capacity, int delimiter, FILE *stream) {
    return read_until(line, capacity, delimiter, stream, CALL_SITE);
}

static ssize_t hook_getline(char **line, size_t *capacity, FILE *stream) {
    return read_until(line, capacity, '\n', stream, CALL_SITE);
}

size_t sandbox_block_bytes(const sandbox *box, const void *memory) {
    return heap_check(&box->game_heap, memory) == HEAP_LIVE ? heap_size_of(&box->game_heap, memory)
                                                            : 0;
}

const hook malloc_hooks[] = {
    HOOK("malloc", hook_malloc),
    HOOK("calloc", hook_calloc),
    HOOK("realloc", hook_realloc),
    HOOK("reallocarray", hook_reallocarray),
    HOOK("free", hook_free),
    HOOK("free_sized", hook_free),
    HOOK("free_aligned_sized", hook_free),
    HOOK("malloc_usable_size", hook_malloc_usable_size),
    HOOK("aligned_alloc", hook_aligned_alloc),
    HOOK("memalign", hook_aligned_alloc),
    HOOK("posix_memalign", hook_posix_memalign),
    HOOK("valloc", hook_valloc),
    HOOK("strdup", hook_strdup),
    HOOK("__strdup", hook_strdup),
    HOOK("strndup", hook_strndup),
    HOOK("wcsdup", hook_wcsdup),
    HOOK("asprintf", hook_asprintf),
    HOOK("vasprintf", hook_vasprintf),
    HOOK("__asprintf_chk", hook_asprintf_chk),
    HOOK("__vasprintf_chk", hook_vasprintf_chk),
    HOOK("getline", hook_getline),
    HOOK("getdelim", hook_getdelim),
    HOOK("__getdelim", hook_getdelim),
    // A game's own malloc may pass its work on to these.
    HOOK("__libc_malloc", hook_malloc),
    HOOK("__libc_calloc", hook_calloc),
    HOOK("__libc_realloc", hook_realloc),
    HOOK("__libc_free", hook_free),
    HOOK("__libc_memalign", hook_aligned_alloc),
    {0},
};
