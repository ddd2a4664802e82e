// Collects the metadata that is known before a run starts.
#include "cluster/run_metadata.h"

#include "base/digest.h"

#include <inttypes.h>
#include <stdio.h>

run_metadata run_metadata_collect(const game_copy *reference) {
    const game_source *source = reference->source;
    const run_options *options = source->options;
    run_metadata metadata = {.seed = source->seed,
                             .timeout_us = options->timeout_us,
                             .game = sandbox_image_file(source->image, 0),
                             .scenario = options->name,
                             .reference_environment = *sandbox_get_environment(reference->box)};
    for (size_t i = 0; i < options->setting_count; i++) {
        *ARRAY_PUSH(&metadata.settings) = options->settings[i];
    }
    for (size_t i = 0; i < options->ignored_count; i++) {
        *ARRAY_PUSH(&metadata.ignored) = options->ignored[i];
    }
    return metadata;
}

char *build_id_of(const sandbox_image *image) {
    uint64_t digest = 0;
    const char *path;
    for (size_t i = 0; (path = sandbox_image_file(image, i)); i++) {
        FILE *file = fopen(path, "rbe");
        char block[1 << 16];
        for (size_t size; file && (size = fread(block, 1, sizeof block, file));) {
            digest = digest_bytes(digest, block, size);
        }
        if (file) {
            fclose(file);
        }
    }
    return must_format("%016" PRIx64, digest);
}
