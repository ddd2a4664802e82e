// Prints all that a few machines can see of their environment, for comparison between processes.
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((visibility("default"))) long host_double(long value) {
    return 2 * value;
}

static long (*entry)(long);
static long result;

static void call_entry(void *unused) {
    (void)unused;
    result = entry(4096);
}

int main(int count, char **arguments) {
    if (getenv("PROBE_PINNED")) {
        sandbox_pin_host_addresses(arguments);
    }
    char *error = NULL;
    sandbox_image *image = count > 2 ? sandbox_image_load(arguments[1], &error) : NULL;
    for (uint32_t index = 0; image && !error && index < 3; index++) {
        sandbox_environment environment =
            sandbox_environment_from_seed(strtoull(arguments[2], NULL, 10), index);
        sandbox *box = sandbox_create(image, &environment, &error);
        for (int i = 3; box && i < count; i++) {
            entry = (long (*)(long))sandbox_function(box, arguments[i]);
            const sandbox_fault *fault = sandbox_call(box, call_entry, NULL);
            printf("%u %s %lx %s\n", index, arguments[i], result, fault ? fault->message : "ok");
        }
        sandbox_destroy(box);
    }
    if (error) {
        fprintf(stderr, "%s\n", error);
        free(error);
    }
    sandbox_image_free(image);
    return !image || error;
}
