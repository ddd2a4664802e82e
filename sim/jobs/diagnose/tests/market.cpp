// An adapter's game in C++, with a hash that leaves fields out. The option "fault" switches a fault
// on.
#include <retick/adapter.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace {

struct Books {
    int tick, stock, pending, gold;
};

struct Trader {
    int greed;
};

struct Market {
    Books books{};
    int twinkle = 0; // described, but neither saved, hashed nor read
    rtk_host *host = nullptr;
    std::string fault;
    std::vector<std::unique_ptr<Trader>> traders;
    std::vector<int> offers;
};

struct Dice {
    std::mt19937 engine{5};
    static Dice &shared() {
        static Dice dice;
        return dice;
    }
};

std::vector<std::string> chatter; // differs between machines, and can't be copied as bytes

int luck(Market &self) {
    if (self.fault == "singleton") {
        return static_cast<int>(Dice::shared().engine() % 100);
    }
    if (self.fault == "rare-rand") {
        return self.books.tick % 20 == 10 ? std::rand() % 100 : 0;
    }
    if (self.fault == "device") {
        return static_cast<int>(std::random_device{}() % 100);
    }
    if (self.fault == "chrono") {
        return static_cast<int>(std::chrono::steady_clock::now().time_since_epoch().count() % 9973);
    }
    if (self.fault == "pointer-set") {
        std::set<Trader *> queue;
        for (auto &trader : self.traders) {
            queue.insert(trader.get());
        }
        return (*queue.begin())->greed;
    }
    if (self.fault == "container") {
        self.offers.push_back(1);
        return static_cast<int>(self.offers.size());
    }
    return 1;
}

void *create(const rtk_setup *setup) {
    auto *self = new Market;
    self->host = setup->host;
    self->fault = rtk_host_option(setup->host, "fault", "");
    std::srand(3);
    for (int i = 0; i < 8; i++) {
        self->traders.push_back(std::make_unique<Trader>(Trader{i}));
    }
    return self;
}

void advance(void *game, const void *inputs, uint64_t) {
    auto &self = *static_cast<Market *>(game);
    Books &books = self.books;
    books.tick++;
    chatter.push_back("a line that is too long to lie in its string " + std::to_string(books.tick));
    rtk_host_phase(self.host, "Order");
    books.stock += *static_cast<const uint8_t *>(inputs) % 5;
    books.pending += luck(self);
    rtk_host_phase(self.host, "Pay");
    if (books.tick % 20 == 0) {
        books.gold += books.pending;
        books.pending = 0;
    }
}

size_t save(void *game, void *buffer, size_t capacity) {
    if (capacity >= sizeof(Books)) {
        std::memcpy(buffer, &static_cast<Market *>(game)->books, sizeof(Books));
    }
    return sizeof(Books);
}

bool load(void *game, const void *buffer, size_t size) {
    std::memcpy(&static_cast<Market *>(game)->books, buffer, size);
    return true;
}

uint64_t hash(void *game) {
    const Books &books = static_cast<Market *>(game)->books;
    return static_cast<uint64_t>(books.gold) << 32 | static_cast<uint64_t>(books.stock);
}

void describe(void *game, rtk_visitor *visitor) {
    const auto &self = *static_cast<Market *>(game);
    rtk_visit_int(visitor, "twinkle", self.twinkle);
    rtk_visit_int(visitor, "stock", self.books.stock);
    rtk_visit_int(visitor, "pending", self.books.pending);
    rtk_visit_int(visitor, "gold", self.books.gold);
}

} // namespace

const rtk_adapter *retick_adapter(void) {
    static rtk_adapter adapter;
    adapter.struct_size = sizeof adapter;
    adapter.name = "market";
    adapter.input_size = 1;
    adapter.create = create;
    adapter.destroy = [](void *game) { delete static_cast<Market *>(game); };
    adapter.advance = advance;
    adapter.save = save;
    adapter.load = load;
    adapter.hash = hash;
    adapter.describe = describe;
    adapter.frame = [](void *game, int, float) { static_cast<Market *>(game)->twinkle++; };
    return &adapter;
}
