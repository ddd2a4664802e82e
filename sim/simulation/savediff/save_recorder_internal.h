// What the save recorder has seen, for the driver in savediff.c to act on.
#ifndef RETICK_SAVEDIFF_SAVE_RECORDER_INTERNAL_H
#define RETICK_SAVEDIFF_SAVE_RECORDER_INTERNAL_H

#include "savediff/verdict.h"

// All zero is a new recorder.
struct save_recorder {
    bool is_recording;
    save_recording recording;
    save_verdict verdict;

    // These come from the attempts that weren't recorded.
    bool saves_differ; // although the game's own `hash` or `describe` agreed
    bool had_expected_desync;
    bool has_hash, has_describe;
    char *describe_only_field; // as in adapter_info
};

void save_recorder_clear(save_recorder *self);

#endif
