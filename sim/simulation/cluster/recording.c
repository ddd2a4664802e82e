// Buffers a run's trace in memory, and chooses the name of its file.
#include "cluster/recording.h"

#include "base/digest.h"
#include "base/files.h"
#include "cluster/run_metadata.h"
#include "cluster/trace_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <retick/adapter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STEM_BYTES = 60
};

struct recording {
    const game_source *source;
    rtk_trace_writer *writer;
    FILE *stream;
    char *bytes;
    size_t size;
    run_metadata metadata;
};

rtk_trace_writer *recording_make_writer(const game_copy *copy, FILE *stream) {
    char *build = build_id_of(copy->source->image);
    // A game that faults while it is declared has no schema, and its trace no steps.
    static const rtk_adapter unknown = {.struct_size = sizeof unknown};
    rtk_trace_desc desc = {.struct_size = sizeof desc,
                           .write = write_to_stream,
                           .context = stream,
                           .build = build,
                           .game = copy->game,
                           .adapter = copy->game ? NULL : &unknown};
    rtk_trace_writer *writer;
    rtk_trace_writer_create(&desc, &writer);
    free(build);
    return must_have(writer);
}

recording *recording_begin(const game_copy *reference) {
    const run_options *options = reference->source->options;
    if (!options->name || !options->out_dir) {
        return NULL;
    }
    recording *record = must_allocate(1, sizeof *record);
    record->source = reference->source;
    record->metadata = run_metadata_collect(reference);
    record->stream = must_have(open_memstream(&record->bytes, &record->size));
    record->writer = recording_make_writer(reference, record->stream);
    run_metadata_write(record->writer,
                       &record->metadata); // in case the trace is truncated
    return record;
}

rtk_trace_writer *recording_writer(const recording *record) {
    return record ? record->writer : NULL;
}

uint32_t recording_add_machine(recording *record, const char *name, const game_copy *copy,
                               const rtk_machine_desc *desc) {
    if (record) {
        *ARRAY_PUSH(&record->metadata.environment) = *sandbox_get_environment(copy->box);
    }
    return rtk_trace_add_machine(recording_writer(record), name, desc);
}

// The name's letters and digits, then a hash of the run's scenario and settings, then its seed.
static char *path_for(const recording *record, const char *folder) {
    const run_options *options = record->source->options;
    char stem[STEM_BYTES + 1] = "";
    size_t size = 0;
    for (const char *at = options->name; *at && size < STEM_BYTES - 1; at++) {
        if (isalnum((unsigned char)*at)) {
            stem[size++] = (char)tolower((unsigned char)*at);
        } else if (size && stem[size - 1] != '-') {
            stem[size++] = '-';
        }
    }
    if (size && stem[size - 1] != '-') {
        stem[size] = '-';
    }
    uint64_t digest = digest_text(digest_text(0, options->name), basename(record->metadata.game));
    digest = digest_text(digest, options->scenario_file ? options->scenario_file : "");
    for (size_t i = 0; i < options->setting_count; i++) {
        digest =
            digest_text(digest_text(digest, options->settings[i].key), options->settings[i].value);
    }
    return must_format("%s/%s%06x-%" PRIu64 ".rtk", folder, stem, (unsigned)(digest & 0xffffff),
                       record->metadata.seed);
}

static void write_metadata(recording *record, const plan *steps, const outcome *result) {
    const run_options *options = record->source->options;
    run_metadata *metadata = &record->metadata;
    char *script = options->scenario_file ? realpath(options->scenario_file, NULL) : NULL;
    metadata->scenario_file = script;
    metadata->has_plan = steps != NULL;
    metadata->steps = steps ? *steps : (plan){0};
    metadata->has_finding = result->findings.count > 0;
    metadata->found = metadata->has_finding ? result->findings.items[0] : (finding){0};
    run_metadata_write(record->writer, metadata);
    free(script);
}

static void save(const recording *record, outcome *result) {
    char *folder = must_format("%s/traces", record->source->options->out_dir);
    mkdir(folder, 0777); // if that fails, so does the writing
    char *wanted = path_for(record, folder);
    char *partial = write_partial_file(wanted, (rtk_bytes){(uint8_t *)record->bytes, record->size});
    char *path = partial ? trace_file_move(partial, wanted) : NULL;
    char *problem = finish_partial_file(wanted, partial, path != NULL);
    if (problem) {
        outcome_warn(result, "the run has no trace: %s", problem);
    } else {
        free(result->trace);
        result->trace = must_copy(path);
    }
    for (size_t i = 0; !problem && i < result->findings.count; i++) {
        finding *found = &result->findings.items[i];
        found->trace = found->trace ? found->trace : must_copy(path);
    }
    free(problem);
    free(path);
    free(wanted);
    free(folder);
}

void recording_end(recording *record, const plan *steps, outcome *result) {
    if (!record) {
        return;
    }
    bool wanted = result->findings.count > 0 || record->source->options->record;
    if (wanted) {
        write_metadata(record, steps, result);
    }
    rtk_status status = rtk_trace_writer_close(record->writer);
    fclose(record->stream);
    if (wanted && status != RTK_OK) {
        outcome_warn(result, "the run has no trace: recording failed with \"%s\"",
                     rtk_status_name(status));
    } else if (wanted) {
        save(record, result);
    }
    run_metadata_clear(&record->metadata);
    free(record->bytes);
    free(record);
}
