// Players buy seeds, and each match puts one kind on sale. The fault: the sale changes a table that
// is built only once, so it lasts into the next match.
#include "zoo.h"

#include <map>

namespace {

struct Market {
    uint32_t random;
    int32_t spent[PLAYERS];
};
PLAIN_SAVES(Market)

std::map<int, int> usual_prices() {
    return {{LEFT, 300}, {RIGHT, 500}};
}

std::map<int, int> &prices() {
    static std::map<int, int> seed_prices = usual_prices();
    return seed_prices;
}

void *create(const rtk_setup *) {
    if (!FAULTY) {
        prices() = usual_prices();
    }
    prices()[RIGHT] -= 20;
    return new Market{};
}

void destroy(void *game) {
    delete static_cast<Market *>(game);
}

void advance(void *game, const void *inputs, uint64_t) {
    for (int p = 0; p < PLAYERS; p++) {
        for (const auto &[button, price] : prices()) {
            static_cast<Market *>(game)->spent[p] += held(inputs, p, button) ? price : 0;
        }
    }
}

} // namespace

ADAPTER(0, .state_type = "Market")
