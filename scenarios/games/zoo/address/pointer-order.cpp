// Miners dig at one seam, and the first in line gets the ore. The fault: the line is a set of
// pointers, so it is in the order of their addresses.
#include "zoo.h"

#include <memory>
#include <set>

namespace {

struct Miner {
    int number, ore;
};

struct InLine {
    bool operator()(const Miner *a, const Miner *b) const {
        return FAULTY ? std::less<>()(a, b) : a->number < b->number;
    }
};

struct Mine {
    std::unique_ptr<Miner> miners[PLAYERS];
};

void *create(const rtk_setup *) {
    auto *mine = new Mine;
    for (int p = 0; p < PLAYERS; p++) {
        mine->miners[p] = std::make_unique<Miner>(Miner{p, 0});
    }
    return mine;
}

void destroy(void *mine) {
    delete static_cast<Mine *>(mine);
}

Miner &miner(void *mine, int player) {
    return *static_cast<Mine *>(mine)->miners[player];
}

void advance(void *mine, const void *inputs, uint64_t) {
    std::set<Miner *, InLine> line;
    for (int p = 0; p < PLAYERS; p++) {
        if (held(inputs, p, FIRE)) {
            line.insert(&miner(mine, p));
        }
    }
    if (!line.empty()) {
        (*line.begin())->ore++;
    }
}

size_t save(void *mine, void *buffer, size_t capacity) {
    int ores[PLAYERS];
    for (int p = 0; p < PLAYERS; p++) {
        ores[p] = miner(mine, p).ore;
    }
    return save_bytes(ores, sizeof ores, buffer, capacity);
}

bool load(void *mine, const void *buffer, size_t size) {
    int ores[PLAYERS];
    bool loaded = load_bytes(ores, sizeof ores, buffer, size);
    for (int p = 0; loaded && p < PLAYERS; p++) {
        miner(mine, p).ore = ores[p];
    }
    return loaded;
}

void describe(void *mine, rtk_visitor *visitor) {
    for (int p = 0; p < PLAYERS; p++) {
        visit_item(visitor, "miners", p, "ore", miner(mine, p).ore);
    }
}

} // namespace

ADAPTER(0, .describe = describe)
