// Players lay mines, and every two seconds one goes off. The fault: that is the first in a hash
// table, whose order a load doesn't bring back, though it brings back every entry.
#include "zoo.h"

#include <algorithm>
#include <unordered_set>

namespace {

constexpr int cell_count = 256;

struct Saved {
    int ticks, last_blast, places[PLAYERS];
    bool mined[cell_count];
};

struct Field {
    static Field &instance() {
        static Field field;
        return field;
    }

    int ticks = 0, last_blast = 0, places[PLAYERS] = {};
    std::unordered_set<int> mines;
};

void *create(const rtk_setup *) {
    return &(Field::instance() = Field());
}

void destroy(void *) {}

void advance(void *, const void *inputs, uint64_t) {
    Field &field = Field::instance();
    for (int p = 0; p < PLAYERS; p++) {
        field.places[p] = wrap(field.places[p] + steering(inputs, p), cell_count);
        if (held(inputs, p, FIRE)) {
            field.mines.insert(field.places[p]);
        }
    }
    auto &mines = field.mines;
    if (++field.ticks % 120 == 0 && !mines.empty()) {
        field.last_blast = FAULTY ? *mines.begin() : *std::min_element(mines.begin(), mines.end());
        mines.erase(field.last_blast);
    }
}

size_t save(void *, void *buffer, size_t capacity) {
    const Field &field = Field::instance();
    Saved saved = {field.ticks, field.last_blast};
    std::copy_n(field.places, PLAYERS, saved.places);
    for (int cell : field.mines) {
        saved.mined[cell] = true;
    }
    return save_bytes(&saved, sizeof saved, buffer, capacity);
}

bool load(void *, const void *buffer, size_t size) {
    Saved saved;
    if (!load_bytes(&saved, sizeof saved, buffer, size)) {
        return false;
    }
    Field &field = Field::instance() = Field{saved.ticks, saved.last_blast};
    std::copy_n(saved.places, PLAYERS, field.places);
    for (int cell = 0; cell < cell_count; cell++) {
        if (saved.mined[cell]) {
            field.mines.insert(cell);
        }
    }
    return true;
}

} // namespace

ADAPTER(0, .state_type = "Saved")
