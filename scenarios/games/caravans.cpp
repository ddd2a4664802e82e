// Traders send caravans around a ring of towns: a lockstep game with its state in containers. It
// has no save, load, hash or state_type, so machines are compared by their memory.
#include <retick/adapter.h>

#include <array>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

constexpr int PLAYERS = 4;
constexpr int ROAD_TICKS = 12;
constexpr size_t MOST_CARAVANS = 3; // of each trader

struct Order {
    uint8_t send; // the lowest bit sends a caravan
    uint8_t town;
};

struct Town {
    std::string name;
    int price;
};

struct Caravan {
    const Town *destination;
    int ticks_left;
};

struct Trader {
    int coins = 0;
    std::vector<std::unique_ptr<Caravan>> caravans;
    std::unordered_map<std::string, int> visits;
};

struct World {
    uint32_t random;
    std::array<Town, 4> towns{{{"Ashford", 5}, {"Brine", 8}, {"Cairn", 13}, {"Dunmere", 21}}};
    std::map<int, Trader> traders; // by player slot

    int roll(int sides) {
        random = random * 1664525U + 1013904223U;
        return static_cast<int>(random >> 16) % sides;
    }

    void sell(Trader &trader, const Town *destination) {
        Town &town = towns[static_cast<size_t>(destination - towns.data())];
        trader.coins += town.price;
        trader.visits[town.name]++;
        town.price = 1 + roll(24);
    }

    void travel(Trader &trader) {
        for (auto &caravan : trader.caravans) {
            if (--caravan->ticks_left == 0) {
                sell(trader, caravan->destination);
            }
        }
        std::erase_if(trader.caravans, [](const auto &each) { return each->ticks_left == 0; });
    }

    void obey(Trader &trader, Order order) {
        size_t town = order.town % towns.size();
        if ((order.send & 1) != 0 && trader.caravans.size() < MOST_CARAVANS) {
            int ticks = ROAD_TICKS * static_cast<int>(town + 1);
            trader.caravans.push_back(std::make_unique<Caravan>(Caravan{&towns[town], ticks}));
        }
    }
};

void *create(const rtk_setup *setup) {
    auto *world = new World;
    world->random = static_cast<uint32_t>(setup->seed);
    return world;
}

void destroy(void *world) {
    delete static_cast<World *>(world);
}

void advance(void *instance, const void *inputs, uint64_t present) {
    auto &world = *static_cast<World *>(instance);
    for (int player = 0; player < PLAYERS; player++) {
        if ((present >> player & 1) != 0) {
            Trader &trader = world.traders[player];
            world.travel(trader);
            world.obey(trader, static_cast<const Order *>(inputs)[player]);
        }
    }
}

} // namespace

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = [] {
        rtk_adapter made{};
        made.struct_size = sizeof made;
        made.name = "caravans";
        made.max_players = PLAYERS;
        made.input_size = sizeof(Order);
        made.create = create;
        made.destroy = destroy;
        made.advance = advance;
        return made;
    }();
    return &adapter;
}
