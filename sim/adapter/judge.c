// Decides whether one machine's differences from the server affect play, and where that began.
// They do if a tick's own results differ, or if a tick reads the differing bytes.
#include "adapter/evidence.h"

typedef struct screening {
    projector server, own, noise;
} screening;

static screening screen(const evidence *match, const film *saves) {
    return (screening){{.source = &match->server}, {.source = saves}, {.source = &match->noise}};
}

static void end_screening(screening *self) {
    projector_close(&self->server);
    projector_close(&self->own);
    projector_close(&self->noise);
}

// The server neither loads nor runs frames, so what changes there is a tick's doing.
static bool was_written(const screening *self, size_t at) {
    uint8_t settled = self->server.now.data[at];
    return (settled ^ byte_at(self->server.before, at)) & (settled ^ self->own.now.data[at]);
}

static size_t first_wrong_result(const screening *self, const value_pairs *moved, bool has_noise) {
    byte_buffer settled = self->server.now, own = self->own.now;
    EACH_DIFFERENCE(at, settled, own) {
        if (was_written(self, at) && !(has_noise && byte_at(self->noise.now, at)) &&
            !value_pairs_has(moved, settled.data[at], own.data[at])) {
            return at;
        }
    }
    return SIZE_MAX;
}

static culprit find_wrong_result(const evidence *match, const film *saves, bool *ever_differs) {
    screening self = screen(match, saves);
    value_pairs moved = {0};
    culprit found = {0};
    for (size_t i = 0; i < saves->frames.count && !found.match; i++) {
        film_frame frame = saves->frames.items[i];
        projector_seek(&self.own, frame.age);
        projector_seek(&self.server, frame.age);
        bool has_noise = projector_seek(&self.noise, frame.age) != NULL;
        size_t first = next_difference(self.server.now, self.own.now, 0);
        size_t at = frame.age ? first_wrong_result(&self, &moved, has_noise) : SIZE_MAX;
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
static culprit find_origin(const evidence *match, const film *saves, size_t at, size_t age) {
    screening self = screen(match, saves);
    culprit found = {0};
    bool differed = false;
    for (size_t i = 0; i < saves->frames.count && saves->frames.items[i].age < age; i++) {
        film_frame frame = saves->frames.items[i];
        projector_seek(&self.own, frame.age);
        projector_seek(&self.server, frame.age);
        bool differs = next_difference(self.server.now, self.own.now, at) == at;
        if (differs && (!differed || was_written(&self, at))) {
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

culprit judge_follower(const laboratory *lab, const film *saves) {
    bool ever_differs = false, hung = false;
    culprit wrong = find_wrong_result(lab->match, saves, &ever_differs);
    size_t last_age = wrong.match ? wrong.frame.age : SIZE_MAX;
    size_t effect_age =
        ever_differs ? laboratory_transplant(lab, saves, SIZE_MAX, last_age, &hung) : SIZE_MAX;
    if (effect_age == SIZE_MAX) {
        return wrong;
    }
    // Each step of a search for the cause of a hang would cost a timeout.
    culprit origin =
        hung ? (culprit){0}
             : find_origin(lab->match, saves, find_read_byte(lab, saves, effect_age), effect_age);
    return origin.match ? origin : (culprit){lab->match, saves, saves->frames.items[0], 0};
}
