// An adapter's game in C++ that keeps unsaved state in one of many shapes, which the option "fault"
// picks. Whichever it is, it also keeps a log and a set of trails that never reach the simulation.
#include <retick/adapter.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

struct Saved {
    int tick, food, stored; // the hash leaves out the last
};

struct Burrow {
    int depth = 1, visits = 0;
    Burrow *next = nullptr;
};

struct Warren {
    Saved saved{};
    std::string fault;
    std::vector<std::string> chatter;
    std::map<int, std::vector<int>> trails;

    std::unordered_map<std::string, Burrow> burrows{{"east", {}}, {"west", {}}};
    std::map<int, int> scents;
    std::unique_ptr<Burrow> nest;
    std::vector<Burrow> tunnels{4};
    std::deque<int> alarms;
    Burrow chain[3], *first = nullptr;
    void *blob = std::calloc(1, 44);
    int digs = 0, naps = 0;
    unsigned hops : 3, leaps : 5;
};

// Moves the last burrow to the front.
int rotate(Warren &self) {
    Burrow *second = self.first->next, *last = second->next;
    second->next = nullptr;
    last->next = self.first;
    self.first = last;
    return last->depth;
}

int forage(Warren &self) {
    const std::string &fault = self.fault;
    int tick = self.saved.tick;
    if (fault == "entry") {
        return self.burrows["east"].depth + ++self.burrows["west"].visits;
    }
    if (fault == "keys") {
        int found = static_cast<int>(self.scents.count(tick)); // looks a scent up
        self.scents.emplace(tick, 0);                          // leaves a scent
        return found;
    }
    if (fault == "null") {
        int depth = self.nest ? self.nest->depth : 0;
        self.nest = tick % 2 ? std::make_unique<Burrow>() : nullptr;
        return depth;
    }
    if (fault == "dormant") {
        self.saved.stored += ++self.digs;
        return tick % 50 == 0 ? self.saved.stored : 0;
    }
    if (fault == "bits") {
        self.hops++;
        return static_cast<int>(++self.leaps);
    }
    if (fault == "crash") {
        self.alarms.push_back(tick);
        return self.tunnels.at(self.alarms.size() - static_cast<size_t>(tick)).depth;
    }
    return fault == "links"     ? rotate(self)
           : fault == "shrunk"  ? ++self.tunnels[2].visits
           : fault == "untyped" ? ++static_cast<int *>(self.blob)[5]
           : fault == "two"     ? ++self.digs + (++self.naps, tick % 25 == 0 ? self.naps : 0)
                                : 0;
}

void *create(const rtk_setup *setup) {
    auto *self = new Warren();
    self->fault = rtk_host_option(setup->host, "fault", "");
    for (int i = 0; i < 3; i++) {
        self->chain[i] = {i, 0, self->first};
        self->first = &self->chain[i];
    }
    self->tunnels.reserve(64);
    return self;
}

void destroy(void *game) {
    std::free(static_cast<Warren *>(game)->blob);
    delete static_cast<Warren *>(game);
}

void advance(void *game, const void *inputs, uint64_t) {
    auto &self = *static_cast<Warren *>(game);
    self.saved.tick++;
    self.chatter.push_back("a line that is too long to lie in its string " +
                           std::to_string(self.chatter.size()));
    self.trails[static_cast<int>(self.chatter.size() % 5)].push_back(self.saved.tick);
    int found = forage(self) + *static_cast<const uint8_t *>(inputs) % 3;
    self.saved.food = (self.saved.food + found) % 1000003;
}

size_t save(void *game, void *buffer, size_t capacity) {
    if (capacity >= sizeof(Saved)) {
        std::memcpy(buffer, &static_cast<Warren *>(game)->saved, sizeof(Saved));
    }
    return sizeof(Saved);
}

bool load(void *game, const void *buffer, size_t size) {
    auto &self = *static_cast<Warren *>(game);
    std::memcpy(&self.saved, buffer, size);
    self.tunnels.shrink_to_fit();
    return true;
}

} // namespace

const rtk_adapter *retick_adapter(void) {
    static rtk_adapter adapter;
    adapter.struct_size = sizeof adapter;
    adapter.name = "warren";
    adapter.input_size = 1;
    adapter.create = create;
    adapter.destroy = destroy;
    adapter.advance = advance;
    adapter.save = save;
    adapter.load = load;
    adapter.hash = [](void *game) {
        return static_cast<uint64_t>(static_cast<Warren *>(game)->saved.food);
    };
    return &adapter;
}
