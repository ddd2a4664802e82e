// Decides whether one machine's differences from the server affect play, and where that began.
// They do if a tick's own results differ, or if a tick reads the differing bytes.
#include "adapter/evidence.h"

typedef struct screening {
    projector server, own, start, noise;
    bool has_start, has_noise;
} screening;

static screening screen(const evidence *match, const follower *machine) {
    return (screening){.server.source = &match->server,
                       .own.source = &machine->saves,
                       .start.source = &machine->starts,
                       .noise.source = &match->noise};
}

static void show_age(screening *self, size_t age) {
    projector_seek(&self->server, age);
    projector_seek(&self->own, age);
    self->has_start = projector_seek(&self->start, age) != NULL;
    self->has_noise = projector_seek(&self->noise, age) != NULL;
}

static void end_screening(screening *self) {
    projector_close(&self->server);
    projector_close(&self->own);
    projector_close(&self->start);
    projector_close(&self->noise);
}

// The server neither loads nor runs frames, so what changes there is a tick's doing.
static bool server_wrote(const screening *self, size_t at) {
    uint8_t settled = self->server.now.data[at];
    return (settled ^ byte_at(self->server.before, at)) & (settled ^ self->own.now.data[at]);
}

// A client does both between its ticks, so only what changed since the tick's start counts.
static bool follower_wrote(const screening *self, size_t at) {
    uint8_t own = self->own.now.data[at];
    return self->has_start &&
           (own ^ byte_at(self->start.now, at)) & (own ^ self->server.now.data[at]);
}

// `moved` holds what differed after the follower's previous tick.
static size_t first_wrong_result(const screening *self, const value_pairs *moved) {
    byte_buffer settled = self->server.now, own = self->own.now;
    value_pairs moved_from_start;
    value_pairs_gather(&moved_from_start, self->server.before, self->start.now);
    EACH_DIFFERENCE(at, settled, own) {
        uint8_t left = settled.data[at], right = own.data[at];
        bool is_computed =
            (server_wrote(self, at) && !value_pairs_has(moved, left, right)) ||
            (follower_wrote(self, at) && !value_pairs_has(&moved_from_start, left, right));
        if (is_computed && !(self->has_noise && byte_at(self->noise.now, at))) {
            return at;
        }
    }
    return SIZE_MAX;
}

static culprit find_wrong_result(const evidence *match, const follower *machine,
                                 bool *ever_differs) {
    const film *saves = &machine->saves;
    screening self = screen(match, machine);
    value_pairs moved = {0};
    culprit found = {0};
    for (size_t i = 0; i < saves->frames.count && !found.match; i++) {
        film_frame frame = saves->frames.items[i];
        show_age(&self, frame.age);
        size_t first = next_difference(self.server.now, self.own.now, 0);
        size_t at = frame.age ? first_wrong_result(&self, &moved) : SIZE_MAX;
        *ever_differs |= first != SIZE_MAX;
        if (at != SIZE_MAX || self.server.now.size != self.own.now.size) {
            found = (culprit){match, saves, frame, at != SIZE_MAX ? at : frame.size};
        }
        value_pairs_gather(&moved, self.server.now, self.own.now);
    }
    end_screening(&self);
    return found;
}

// The last time before `age` that the byte began to differ, or was given a new value that did.
static culprit find_origin(const evidence *match, const follower *machine, size_t at, size_t age) {
    const film *saves = &machine->saves;
    screening self = screen(match, machine);
    culprit found = {0};
    bool differed = false;
    for (size_t i = 0; i < saves->frames.count && saves->frames.items[i].age < age; i++) {
        film_frame frame = saves->frames.items[i];
        show_age(&self, frame.age);
        bool differs = next_difference(self.server.now, self.own.now, at) == at;
        if (differs && (!differed || server_wrote(&self, at))) {
            found = (culprit){match, saves, frame, at};
        }
        differed = differs;
    }
    end_screening(&self);
    return found;
}

// The least prefix of the save that is enough for the effect ends with a byte that is read.
static size_t find_read_byte(const laboratory *lab, const film *saves, size_t effect_age) {
    size_t harmless = 0, enough = 1;
    for (size_t i = 0; i < saves->frames.count; i++) {
        enough = saves->frames.items[i].size > enough ? saves->frames.items[i].size : enough;
    }
    while (enough - harmless > 1) {
        size_t middle = harmless + (enough - harmless) / 2;
        bool hung;
        if (laboratory_transplant(lab, saves, middle, effect_age, &hung) == SIZE_MAX) {
            harmless = middle;
        } else {
            enough = middle;
        }
    }
    return harmless;
}

culprit judge_follower(const laboratory *lab, const follower *machine) {
    const film *saves = &machine->saves;
    bool ever_differs = false, hung = false;
    culprit wrong = find_wrong_result(lab->match, machine, &ever_differs);
    size_t last_age = wrong.match ? wrong.frame.age : SIZE_MAX;
    size_t effect_age =
        ever_differs ? laboratory_transplant(lab, saves, SIZE_MAX, last_age, &hung) : SIZE_MAX;
    if (effect_age == SIZE_MAX) {
        return wrong;
    }
    // Each step of a search for the cause of a hang would cost a timeout.
    culprit origin =
        hung ? (culprit){0}
             : find_origin(lab->match, machine, find_read_byte(lab, saves, effect_age), effect_age);
    return origin.match ? origin : (culprit){lab->match, saves, saves->frames.items[0], 0};
}
