// Traders buy goods, in a lockstep game whose whole state is one JsonCpp document: a tree of
// std::maps inside a library that has no debug information. With `--set fault=lookup`, the code
// that draws a frame looks a good up by operator[], which adds the member if it is missing.
#include <retick/adapter.h>

#include <cstring>
#include <json/value.h>

namespace {

constexpr int PLAYERS = 2;
constexpr int GOODS = 4;
constexpr const char *GOOD_NAMES[GOODS] = {"dates", "linen", "salt", "tin"};

struct Bazaar {
    bool has_fault;
    Json::Value ledger;
};

bool shows_salt; // all that a frame should change

void *create(const rtk_setup *setup) {
    auto *bazaar = new Bazaar{};
    bazaar->has_fault = std::strcmp(rtk_host_option(setup->host, "fault", ""), "lookup") == 0;
    bazaar->ledger["day"] = 0;
    for (int p = 0; p < PLAYERS; p++) {
        bazaar->ledger["traders"][p]["coins"] = 100;
        bazaar->ledger["traders"][p]["goods"] = Json::objectValue;
    }
    return bazaar;
}

void destroy(void *bazaar) {
    delete static_cast<Bazaar *>(bazaar);
}

// Each kind of good that a trader holds costs rent.
void trade(Json::Value &trader, unsigned order) {
    Json::Value &goods = trader["goods"];
    const char *name = GOOD_NAMES[order % GOODS];
    int coins = trader["coins"].asInt() - static_cast<int>(goods.size());
    if ((order & GOODS) != 0) {
        goods[name] = goods.get(name, 0).asInt() + 1;
        coins -= 5;
    } else if (Json::Value sold; goods.removeMember(name, &sold)) {
        coins += 9 * sold.asInt();
    }
    trader["coins"] = coins;
}

void advance(void *instance, const void *inputs, uint64_t) {
    Json::Value &ledger = static_cast<Bazaar *>(instance)->ledger;
    ledger["day"] = ledger["day"].asInt() + 1;
    for (int p = 0; p < PLAYERS; p++) {
        trade(ledger["traders"][p], static_cast<const uint8_t *>(inputs)[p]);
    }
}

void frame(void *instance, int local_player, float) {
    auto &bazaar = *static_cast<Bazaar *>(instance);
    if (local_player >= 0) {
        Json::Value &goods = bazaar.ledger["traders"][local_player]["goods"];
        shows_salt = bazaar.has_fault ? !goods["salt"].isNull() : goods.isMember("salt");
    }
}

} // namespace

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = [] {
        rtk_adapter made{};
        made.struct_size = sizeof made;
        made.name = "bazaar";
        made.max_players = PLAYERS;
        made.input_size = 1;
        made.create = create;
        made.destroy = destroy;
        made.advance = advance;
        made.frame = frame;
        return made;
    }();
    return &adapter;
}
