// Fills memory by mapping a file that has one window for each byte value.
#include "sandbox/memory/fill.h"

#include "sandbox/memory/address_space.h"
#include "sandbox/memory/protection.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WINDOW_BYTES MIB

static int patterns = -1;

bool fill_prepare(void) {
    if (patterns < 0) {
        patterns = memfd_create("retick-fill", MFD_CLOEXEC);
    }
    return patterns >= 0;
}

// Workers may race to write a window. They write the same bytes, the last byte last.
static bool write_window(uint8_t byte) {
    static uint8_t piece[16 * KIB];
    size_t start = byte * WINDOW_BYTES;
    uint8_t last = 0;
    if (pread(patterns, &last, 1, (off_t)(start + WINDOW_BYTES - 1)) == 1 && last == byte) {
        return true;
    }
    memset(piece, byte, sizeof piece);
    for (size_t at = 0; at < WINDOW_BYTES; at += sizeof piece) {
        if (pwrite(patterns, piece, sizeof piece, (off_t)(start + at)) != sizeof piece) {
            return false;
        }
    }
    return true;
}

bool fill_map(uintptr_t start, size_t size, uint8_t byte) {
    const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE;
    if (byte == 0) {
        return mmap(as_pointer(start), size, access, flags | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
    }
    bool mapped = write_window(byte);
    for (size_t at = 0; mapped && at < size; at += WINDOW_BYTES) {
        size_t length = size - at < WINDOW_BYTES ? size - at : WINDOW_BYTES;
        mapped = mmap(as_pointer(start + at), length, access, flags, patterns,
                      (off_t)(byte * WINDOW_BYTES)) != MAP_FAILED;
    }
    return mapped;
}

void fill_memory(void *memory, size_t size, uint8_t byte) {
    uintptr_t start = (uintptr_t)memory, end = start + size;
    uintptr_t first = align_up(start, PAGE_BYTES), last = align_down(end, PAGE_BYTES);
    if (size >= FILL_BY_MAPPING_BYTES && fill_map(first, last - first, byte)) {
        protection_note_mapping((sandbox_span){first, last - first}, PROT_READ | PROT_WRITE);
        memset(memory, byte, first - start);
        memset(as_pointer(last), byte, end - last);
    } else {
        memset(memory, byte, size);
    }
}
