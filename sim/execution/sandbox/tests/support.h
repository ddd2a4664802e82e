// Loads fixtures and calls their entry points. Machines and images end with each test.
#ifndef RETICK_SANDBOX_TESTS_SUPPORT_H
#define RETICK_SANDBOX_TESTS_SUPPORT_H

#include "sandbox/memory/address_space.h"
#include "sandbox/sandbox.h"

#include <criterion/criterion.h>
#include <string.h>

#define FIXTURE(name) FIXTURES "/" name ".so"
#define SUITE(name) TestSuite(name, .fini = clean_up, .timeout = 60)
#define assert_contains(text, part) cr_assert(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

sandbox_image *load(const char *path);
sandbox_environment environment_of(uint32_t index);
sandbox *start_with(sandbox_image *image, sandbox_environment environment);
sandbox *start(sandbox_image *image, uint32_t index);
void clean_up(void);

// These require that the call succeeds, and that it faults.
long run(sandbox *box, const char *entry, long argument);
const sandbox_fault *run_to_fault(sandbox *box, const char *entry, long argument);

void *run_for_pointer(sandbox *box, const char *entry, long argument);
// The value of one of the fixture's int constants.
int constant(const sandbox *box, const char *name);
// The bytes that the game has allocated and not freed.
size_t heap_bytes(const sandbox *box);
uint64_t hash_globals(const sandbox *box);

#endif
