// Writes the steps of a machine that plays an input log.
//
// A log has no rollbacks or frames, but most bugs need them to appear, so this adds some. The
// settled ticks still have the log's inputs.
#include "replay/import.h"

#include "base/files.h"
#include "cluster/recording.h"
#include "cluster/run_metadata.h"
#include "game/game_path.h"
#include "game/slots.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TICKS_PER_ROLLBACK = 4,
    DEEPEST_ROLLBACK = 8,
};

typedef struct importer {
    const input_log *log;
    const rtk_game_info *game;
    rtk_trace_writer *writer;
    rtk_random random;
    uint8_t absent_input[RTK_MAX_INPUT_BYTES];
    uint8_t inputs[RTK_MAX_PLAYERS * RTK_MAX_INPUT_BYTES];
} importer;

static char *advance(importer *self, const log_row *row) {
    size_t size = self->game->input_size;
    for (size_t slot = 0; slot < self->game->max_players; slot++) {
        memcpy(self->inputs + slot * size, self->absent_input, size);
    }
    uint64_t present;
    char *error = input_log_decode(self->log, row, self->game->input_size, self->inputs, &present);
    rtk_trace_advance(self->writer, 0, self->inputs, present);
    return error;
}

// The mispredicted inputs come from an earlier row of the log, so the game is sure to accept them.
static void mispredict(importer *self, size_t row, uint32_t from_tick) {
    const log_row *wrong =
        &self->log->rows.items[rtk_random_below(&self->random, (uint32_t)row + 1)];
    for (uint32_t left = 1 + rtk_random_below(&self->random, DEEPEST_ROLLBACK); left > 0; left--) {
        free(advance(self, wrong));
    }
    rtk_trace_load(self->writer, 0, from_tick);
}

static char *write_ticks(importer *self, uint64_t seed) {
    const log_row *rows = self->log->rows.items;
    size_t count = self->log->rows.count;
    rtk_trace_add_peer(self->writer, "log", seed);
    char *error = NULL;
    size_t row = 0;
    for (uint32_t tick = 1; !error && tick <= rows[count - 1].tick; tick++) {
        row += row + 1 < count && rows[row + 1].tick == tick;
        rtk_trace_set_time(self->writer, tick * UINT64_C(1000000) / self->game->tick_rate);
        if (!self->game->lockstep && rtk_random_below(&self->random, TICKS_PER_ROLLBACK) == 0) {
            mispredict(self, row, tick - 1);
        }
        error = advance(self, &rows[row]);
        rtk_trace_write_step(self->writer, &(rtk_step){sizeof(rtk_step), RTK_STEP_SETTLE,
                                                       .side = RTK_SIDE_CLIENT, .tick = tick});
        rtk_trace_frame(self->writer, 0, 0, 1 / (float)self->game->tick_rate);
    }
    return error;
}

static void write_metadata(rtk_trace_writer *writer, const game_copy *copy) {
    run_metadata metadata = run_metadata_collect(copy);
    run_metadata_write(writer, &metadata);
    run_metadata_clear(&metadata);
}

static char *write_trace(const input_log *log, const game_copy *copy, const char *path) {
    importer *self = must_allocate(1, sizeof *self);
    self->log = log;
    self->game = rtk_game_get_info(copy->game);
    self->random = rtk_random_seeded(copy->source->seed);
    if (self->game->input) {
        char problem[RTK_PROBLEM_BYTES];
        rtk_encode_input(copy->game,
                         rtk_game_find_type(copy->game, self->game->input->name)->defaults,
                         self->absent_input, problem);
    }
    char *bytes;
    size_t size;
    FILE *stream = must_have(open_memstream(&bytes, &size));
    self->writer = recording_make_writer(copy, stream);
    char *error = write_ticks(self, log->has_seed ? log->seed : copy->source->seed);
    write_metadata(self->writer, copy);
    rtk_trace_writer_close(self->writer);
    fclose(stream);
    error = error ? error : save_whole_file(path, (rtk_bytes){(uint8_t *)bytes, size});
    free(bytes);
    free(self);
    return error;
}

static char *import_for(const input_log *log, const game_source *source, const char *path) {
    char *problem = NULL;
    game_copy *copy = game_copy_open(source, SLOT_SPARE, &problem);
    if (copy && !copy->game) {
        problem =
            must_format("the game can't be loaded: %s", sandbox_last_fault(copy->box)->message);
    } else if (copy && log->players > rtk_game_get_info(copy->game)->max_players) {
        problem = must_format("the log has inputs for %u players, but the game allows at most %u",
                              log->players, rtk_game_get_info(copy->game)->max_players);
    } else if (copy) {
        game_copy_check_settings(copy, &problem);
    }
    char *error =
        problem || !copy ? must_format("%s: %s", log->path, problem) : write_trace(log, copy, path);
    free(problem);
    game_copy_close(copy);
    return error;
}

char *input_log_import(const input_log *log, const run_options *options, const char *trace_path) {
    char *error = NULL;
    char *game = game_resolve(options->game, NULL, &error);
    sandbox_image *image = game ? sandbox_image_load(game, &error) : NULL;
    run_options with_players = *options;
    with_players.players = log->players;
    if (image) {
        error = import_for(log, &(game_source){image, &with_players, options->seed}, trace_path);
    }
    sandbox_image_free(image);
    free(game);
    return error;
}
