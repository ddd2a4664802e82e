// Players break armoured crates. The fault: a load keeps the crates that still exist and makes the
// others anew, without armour, so only undoing a crate's end shows it.
#include "zoo.h"

#include <array>
#include <memory>

namespace {

constexpr int crate_count = 8;

struct Armour {
    int absorbs = 3;
};

struct Crate {
    int health = 40;
    std::unique_ptr<Armour> armour;
};

struct Saved {
    int lanes[PLAYERS];
    int healths[crate_count]; // zero for a crate that is gone
    int ticks;
};

struct World {
    std::array<std::unique_ptr<Crate>, crate_count> crates;
    int lanes[PLAYERS] = {};
    int ticks = 0;
};

std::unique_ptr<Crate> make_crate(bool armoured) {
    auto crate = std::make_unique<Crate>();
    if (armoured) {
        crate->armour = std::make_unique<Armour>();
    }
    return crate;
}

void *create(const rtk_setup *) {
    auto *world = new World;
    for (auto &crate : world->crates) {
        crate = make_crate(true);
    }
    return world;
}

void destroy(void *world) {
    delete static_cast<World *>(world);
}

void advance(void *instance, const void *inputs, uint64_t) {
    World &world = *static_cast<World *>(instance);
    for (int p = 0; p < PLAYERS; p++) {
        world.lanes[p] = wrap(world.lanes[p] + steering(inputs, p), crate_count * 8);
        auto &crate = world.crates[static_cast<size_t>(world.lanes[p] / 8)];
        if (crate && held(inputs, p, FIRE)) {
            crate->health -= 5 - (crate->armour ? crate->armour->absorbs : 0);
            if (crate->health <= 0) {
                crate.reset();
            }
        }
    }
    auto &restocked = world.crates[static_cast<size_t>(++world.ticks / 20 % crate_count)];
    if (!restocked && world.ticks % 20 == 0) {
        restocked = make_crate(true);
    }
}

Saved saved_from(const World &world) {
    Saved saved = {.ticks = world.ticks};
    memcpy(saved.lanes, world.lanes, sizeof saved.lanes);
    for (size_t i = 0; i < crate_count; i++) {
        saved.healths[i] = world.crates[i] ? world.crates[i]->health : 0;
    }
    return saved;
}

size_t save(void *world, void *buffer, size_t capacity) {
    Saved saved = saved_from(*static_cast<World *>(world));
    return save_bytes(&saved, sizeof saved, buffer, capacity);
}

bool load(void *instance, const void *buffer, size_t size) {
    World &world = *static_cast<World *>(instance);
    Saved saved;
    if (!load_bytes(&saved, sizeof saved, buffer, size)) {
        return false;
    }
    world.ticks = saved.ticks;
    memcpy(world.lanes, saved.lanes, sizeof saved.lanes);
    for (size_t i = 0; i < crate_count; i++) {
        auto &crate = world.crates[i];
        if (saved.healths[i] == 0) {
            crate.reset();
            continue;
        }
        if (!crate) {
            crate = make_crate(!FAULTY);
        }
        crate->health = saved.healths[i];
    }
    return true;
}

void describe(void *world, rtk_visitor *visitor) {
    Saved saved = saved_from(*static_cast<World *>(world));
    for (int p = 0; p < PLAYERS; p++) {
        visit_item(visitor, "players", p, "lane", saved.lanes[p]);
    }
    for (int i = 0; i < crate_count; i++) {
        visit_item(visitor, "crates", i, "health", saved.healths[i]);
    }
}

} // namespace

ADAPTER(0, .describe = describe)
