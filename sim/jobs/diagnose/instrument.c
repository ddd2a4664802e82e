// Maps the memory in which instruments leave their findings.
#include "diagnose/instrument.h"

#include "base/memory.h"

#include <sys/mman.h>

void *shared_allocate(size_t size) {
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return must_have(memory == MAP_FAILED ? NULL : memory);
}

void shared_free(void *memory, size_t size) {
    munmap(memory, size);
}
