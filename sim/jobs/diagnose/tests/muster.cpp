// Soldiers are paid in some order. `--set fault=NAME` makes that order depend on their addresses.
// Every variant also looks them up in maps, and sums over a set, whose order is harmless.
#include <retick/adapter.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

constexpr int SOLDIERS = 6;
constexpr int SLOTS = 16;

struct Soldier {
    int number;
};

struct Pay {
    int32_t ticks, ranks;
    float purse;
};

struct Muster {
    std::string fault;
    Pay pay = {};
    std::vector<Soldier *> soldiers;
    std::map<Soldier *, int> wages;
    std::unordered_map<Soldier *, int> ranks;
    std::set<Soldier *> everyone, on_duty;
    Soldier *table[SLOTS] = {};
};

static size_t slot_of(const void *key) {
    return reinterpret_cast<uintptr_t>(key) * 0x9e3779b97f4a7c15U >> 60; // hashes
}

static void *create(const rtk_setup *setup) {
    auto *muster = new Muster;
    muster->fault = rtk_host_option(setup->host, "fault", "");
    for (int i = 0; i < SOLDIERS; i++) {
        auto *soldier = new Soldier{i}; // allocates
        muster->soldiers.push_back(soldier);
        muster->wages[soldier] = 3 + i * i;
        muster->ranks[soldier] = i;
        muster->everyone.insert(soldier);
        muster->on_duty.insert(soldier); // inserts
        size_t slot = slot_of(soldier);
        while (muster->table[slot]) {
            slot = (slot + 1) % SLOTS;
        }
        muster->table[slot] = soldier;
    }
    return muster;
}

static void destroy(void *) {}

static void pay(Muster &muster, Soldier *soldier) {
    muster.pay.purse = muster.pay.purse / 2 + static_cast<float>(muster.wages[soldier]);
}

static int by_address(const void *a, const void *b) {
    return std::less<>()(*(Soldier *const *)a, *(Soldier *const *)b) ? -1 : 1; // compares
}

static void pay_from_locals(Muster &muster) {
    if (muster.fault == "sort") {
        Soldier *line[SOLDIERS];
        std::copy(muster.soldiers.begin(), muster.soldiers.end(), line);
        qsort(line, SOLDIERS, sizeof *line, by_address);
        pay(muster, line[0]); // takes the first
    } else if (muster.fault == "local") {
        std::unordered_map<Soldier *, int> claims;
        for (Soldier *soldier : muster.soldiers) {
            claims[soldier] = soldier->number;
        }
        for (const auto &claim : claims) {
            pay(muster, claim.first);
        }
    } else if (muster.fault == "stack") {
        pay(muster, muster.soldiers[slot_of(__builtin_frame_address(0)) % SOLDIERS]);
    }
}

static void advance(void *instance, const void *, uint64_t) {
    auto &muster = *static_cast<Muster *>(instance);
    for (Soldier *soldier : muster.everyone) {
        muster.pay.ranks += muster.ranks[soldier];
    }
    if (++muster.pay.ticks % 4 != 0) {
        return;
    }
    if (muster.fault == "set") {
        for (Soldier *soldier : muster.on_duty) { // goes through
            pay(muster, soldier);
        }
    } else if (muster.fault == "table") {
        for (Soldier *soldier : muster.table) {
            if (soldier) {
                pay(muster, soldier);
            }
        }
    }
    pay_from_locals(muster);
}

static size_t save(void *muster, void *buffer, size_t capacity) {
    if (sizeof(Pay) <= capacity) {
        memcpy(buffer, &static_cast<Muster *>(muster)->pay, sizeof(Pay));
    }
    return sizeof(Pay);
}

static bool load(void *muster, const void *buffer, size_t size) {
    memcpy(&static_cast<Muster *>(muster)->pay, buffer, size);
    return true;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "muster",
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = destroy,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .state_type = "Pay"};
    return &adapter;
}
