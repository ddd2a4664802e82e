// Starts machines of a fixture, and walks them. All of it ends with each test.
#ifndef RETICK_GRAPH_TESTS_SUPPORT_H
#define RETICK_GRAPH_TESTS_SUPPORT_H

#include "graph/compare.h"

#include <criterion/criterion.h>
#include <string.h>

#define SUITE(name) TestSuite(name, .fini = clean_up, .timeout = 60)
#define assert_contains(text, part) cr_assert(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

typedef struct machine {
    sandbox *box;
    uintptr_t instance;
} machine;

// False if its compiler is missing.
bool has_fixture(const char *name);
// Calls the fixture's `build`. The machines of one test share their image.
machine start(const char *fixture, uint32_t index, long argument);
uintptr_t run(machine on, const char *entry, long argument);
// Walks a snapshot, so the machine may run on.
const graph *walk(machine of);
void clean_up(void);

static inline void *pointer_to(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): it is the machine's
}

#endif
