// Loads fixtures, calls their entry points, and keeps what must be freed.
#include "support.h"

#include <stdio.h>
#include <unistd.h>

static sandbox_image *image;
static graph_types *types;
static sandbox *boxes[4];
static ARRAY_OF(graph *) graphs;

static const char *path_of(const char *fixture) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s.so", FIXTURES, fixture);
    return path;
}

bool has_fixture(const char *name) {
    return access(path_of(name), R_OK) == 0;
}

machine start(const char *fixture, uint32_t index, long argument) {
    char *error = NULL;
    sandbox_trace_allocations(true);
    image = image ? image : sandbox_image_load(path_of(fixture), &error);
    cr_assert(image, "%s", error);
    sandbox_environment environment = sandbox_environment_from_seed(7, index);
    sandbox_destroy(boxes[index]);
    machine started = {boxes[index] = sandbox_create(image, &environment, &error), 0};
    cr_assert(started.box, "%s", error);
    started.instance = run(started, "build", argument);
    return started;
}

typedef struct request {
    long (*entry)(long);
    long value;
} request;

static void serve(void *argument) {
    request *self = argument;
    self->value = self->entry(self->value);
}

uintptr_t run(machine on, const char *entry, long argument) {
    request wanted = {(long (*)(long))sandbox_function(on.box, entry), argument};
    const sandbox_fault *fault = sandbox_call(on.box, serve, &wanted);
    cr_assert_null(fault, "%s: %s", entry, fault ? fault->message : "");
    return (uintptr_t)wanted.value;
}

const graph *walk(machine of) {
    types = types ? types : graph_types_open();
    graph *walked = graph_walk(graph_memory_snapshot(types, of.box),
                               &(graph_roots){.instance = pointer_to(of.instance)});
    *ARRAY_PUSH(&graphs) = walked;
    return walked;
}

void clean_up(void) {
    while (graphs.count) {
        graph *each = graphs.items[--graphs.count];
        graph_memory_close((graph_memory *)graph_get_memory(each));
        graph_free(each);
    }
    for (size_t i = 0; i < 4; i++) {
        sandbox_destroy(boxes[i]);
        boxes[i] = NULL;
    }
    graph_types_close(types);
    sandbox_image_free(image);
    types = NULL;
    image = NULL;
}
