// Uses one machine's keys, pointer, widgets, axes and typing as a person might, to test its local
// code.
#ifndef RETICK_GENERATE_DEVICES_H
#define RETICK_GENERATE_DEVICES_H

#include "cluster/cluster.h"

enum {
    DEVICES_MOST_HELD = 8,
    DEVICES_FAVOURITE_KEYS = 6,
};

// All zero is a user who holds nothing, and has no favourite keys.
typedef struct device_user {
    struct {
        uint32_t code;
        uint64_t until_us;
    } held[DEVICES_MOST_HELD];
    size_t held_count;
    uint32_t favourites[DEVICES_FAVOURITE_KEYS];
    size_t favourite_count;
} device_user;

// Whether the game has local code or a sampler, which alone can see the devices.
bool devices_reach_game(const rtk_game *game);
// Whether the machine is running and has devices. The host is excluded, because a key that made it
// leave would end the match for everyone.
bool devices_are_usable(const cluster *sim, const cluster_machine *machine);

// A person presses a few keys again and again, which is how combinations and repeats come up.
void devices_choose_favourites(device_user *user, rtk_random *random);
// Makes one gesture, such as a click or a shortcut, whose keys stay down until they are released.
void devices_make_gesture(device_user *user, cluster *sim, const cluster_machine *machine,
                          rtk_random *random);
// Releases the keys whose time is up. Returns when the next one's is, or UINT64_MAX.
uint64_t devices_release_keys(device_user *user, cluster *sim, const char *machine);

#endif
