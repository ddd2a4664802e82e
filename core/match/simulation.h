// All that the netcode knows of a game: how to step, snapshot, restore, hash, save and compare it.
#ifndef RETICK_MATCH_SIMULATION_H
#define RETICK_MATCH_SIMULATION_H

#include "match/notes.h"
#include "world/diff.h"

// Each simulation's own match and world start with these.
struct rtk_match {
    const struct rt_simulation *simulation;
    const rtk_game *game;
    uint32_t references; // its creator's, and one for each of its worlds
    rt_memory memory;
    rt_errors errors;
    rt_notifier notifier;
    const rtk_declaration *running;
    bool replica, has_world;
    rt_buffer patch;
};

struct rtk_world {
    rtk_match *match;
    uint32_t references; // 0 for a match's live world
    uint32_t tick;
    uint64_t players;
};

typedef struct rt_simulation {
    size_t match_size;
    // The match comes zeroed beyond its rtk_match. Failures go to its errors or its memory.
    void (*start)(rtk_match *match, const rtk_match_desc *desc);
    void (*stop)(rtk_match *match); // as its creator lets go; its worlds may live on. Or NULL
    void (*free_match)(rtk_match *match);
    const rtk_world *(*live)(rtk_match *match);
    void (*step)(rtk_match *match, const rtk_record *record);
    void (*restore)(rtk_match *match, const rtk_world *world);
    void (*frame)(rtk_match *match, rtk_player player, float dt); // or NULL

    // These two return a world with one reference, or NULL.
    rtk_world *(*snapshot)(rtk_match *match);
    rtk_world *(*load)(rtk_match *match, rtk_bytes saved);
    void (*free_world)(rtk_world *world);
    uint64_t (*hash)(const rtk_world *world);
    void (*save)(const rtk_world *world, rt_buffer *out);
    bool (*diff)(const rtk_world *left, const rtk_world *right, rt_difference_fn *each,
                 void *context);

    void (*each_field)(const rtk_world *world, rt_difference_fn *each, void *context);

    // Whether game code may see these bytes from a player. If not, `problem` says why.
    bool (*check_input)(rtk_match *match, const uint8_t *input, char *problem);
    bool (*check_command)(rtk_match *match, rtk_bytes command, char *problem);
} rt_simulation;

// A match that is set up as far as its simulation's `start`. NULL if memory ran out.
rtk_match *rt_match_allocate(const rt_simulation *simulation, const rtk_game *game,
                             rtk_allocator allocator, rt_notifier notifier);

#endif
