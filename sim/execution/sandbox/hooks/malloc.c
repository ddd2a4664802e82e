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
#include <sys/mman.h>
#include <sys/stat.h>
#include <wchar.h>

static void *allocate(sandbox *box, size_t size, size_t alignment, uint8_t fill,
                      sandbox_site site) {
    machine_lock(box);
    void *memory = heap_allocate(&box->game_heap, size, alignment, fill, site);
    if (memory) {
        heap_profile_allocated(box, memory, size);
    } else {
        heap_profile_refused(box, size);
    }
    machine_unlock(box);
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
    machine_lock(box);
    heap_profile_freeing(box, memory);
    heap_free(&box->game_heap, memory, box->environment.heap_fill, site);
    machine_unlock(box);
}

static void hook_free(void *memory) {
    release(memory, CALL_SITE);
}

static size_t hook_malloc_usable_size(void *memory) {
    return is_own_block(calling_box(), memory, "realloc") ? heap_size_of(memory)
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
        machine_lock(box);
        bool fits = heap_resize_in_place(&box->game_heap, memory, size, box->environment.heap_fill);
        machine_unlock(box);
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
    char *copy = allocate_unset(length + 1, site);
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
    wchar_t *copy = allocate_unset(size, CALL_SITE);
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

// The system's getdelim would pass a block of the machine's heap to the system's realloc.
static ssize_t read_until(char **line, size_t *capacity, int delimiter, FILE *stream,
                          sandbox_site site) {
    char *text = NULL;
    size_t text_capacity = 0;
    ssize_t length = getdelim(&text, &text_capacity, delimiter, stream);
    if (length >= 0) {
        size_t size = (size_t)length + 1;
        bool fits = *line && *capacity >= size;
        char *room = fits ? *line : reallocate(*line, size, site);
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

// Reading a file's mapping past the end of the file faults.
static size_t readable_size(size_t size, int flags, int file, off_t offset) {
    static struct stat status; // not on the game's stack, where it would leave the file's times
    if (flags & MAP_ANONYMOUS || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        return size;
    }
    size_t rest = status.st_size > offset ? (size_t)(status.st_size - offset) : 0;
    return size < rest ? size : rest;
}

// Mappings are placed one after another until the slot is full, and after that by the kernel.
static void *hook_mmap(void *hint, size_t size, int access, int flags, int file, off_t offset) {
    sandbox *box = calling_box();
    sandbox_site site = CALL_SITE;
    machine_lock(box);
    if (!hint && size <= box->slot_start + SLOT_BYTES - box->next_mapping) {
        hint = as_pointer(box->next_mapping);
        box->next_mapping += align_up(size, PAGE_BYTES);
    }
    void *memory = mmap(hint, size, access, flags, file, offset);
    if (memory != MAP_FAILED) {
        block_table *table = &box->game_heap.table;
        sandbox_span pages = {(uintptr_t)memory, size};
        block_table_unmapped(table, pages);
        pages.size = readable_size(size, flags, file, offset);
        block_table_mapped(table, pages, site);
        table->has_protected |= !(access & PROT_READ);
    }
    machine_unlock(box);
    return memory;
}

static int hook_munmap(void *memory, size_t size) {
    sandbox *box = calling_box();
    int status = munmap(memory, size);
    machine_lock(box);
    if (status == 0) {
        block_table_unmapped(&box->game_heap.table, (sandbox_span){(uintptr_t)memory, size});
    }
    if (status == 0 && (uintptr_t)memory + align_up(size, PAGE_BYTES) == box->next_mapping) {
        box->next_mapping = (uintptr_t)memory;
    }
    machine_unlock(box);
    return status;
}

// The last argument is read only with MREMAP_FIXED.
static void *hook_mremap(void *memory, size_t old_size, size_t size, int flags, void *wanted) {
    sandbox *box = calling_box();
    sandbox_site site = CALL_SITE;
    void *moved = mremap(memory, old_size, size, flags, flags & MREMAP_FIXED ? wanted : NULL);
    if (moved != MAP_FAILED) {
        block_table *table = &box->game_heap.table;
        machine_lock(box);
        block_table_unmapped(table, (sandbox_span){(uintptr_t)memory, old_size});
        block_table_unmapped(table, (sandbox_span){(uintptr_t)moved, size});
        block_table_mapped(table, (sandbox_span){(uintptr_t)moved, size}, site);
        machine_unlock(box);
    }
    return moved;
}

static int hook_mprotect(void *memory, size_t size, int access) {
    calling_box()->game_heap.table.has_protected |= !(access & PROT_READ);
    return mprotect(memory, size, access);
}

size_t sandbox_block_bytes(const sandbox *box, const void *memory) {
    return heap_check(&box->game_heap, memory) == HEAP_LIVE ? heap_size_of(memory) : 0;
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
    HOOK("getline", hook_getline),
    HOOK("getdelim", hook_getdelim),
    HOOK("__getdelim", hook_getdelim),
    HOOK("mmap", hook_mmap),
    HOOK("mmap64", hook_mmap),
    HOOK("munmap", hook_munmap),
    HOOK("mremap", hook_mremap),
    HOOK("mprotect", hook_mprotect),
    {0},
};
