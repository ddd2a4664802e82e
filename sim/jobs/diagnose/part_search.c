// Starts from parts that are enough, and drops ever smaller groups of them along the graph's paths.
//
// A subset of a linked structure often crashes the game. Dropping parts only ever moves from one
// set that works to another, so such trials cost time but mislead nothing.
#include "diagnose/part_search.h"

#include <stdlib.h>

enum {
    MAX_PASSES = 3,
    TRIED_ROOTS = 24,
    MAX_FAMILIES = 16,
    MOST_PAIRED = 6,
    EVEN_SPLIT_FROM = 16, // a larger group leaves at least an eighth on each side
};

typedef struct candidate {
    uint32_t part, shared_depth; // with the previous candidate
} candidate;

typedef struct group {
    size_t first, end;
} group;

typedef struct narrowing {
    part_search *search;
    ARRAY_OF(candidate) candidates;
    uint64_t families[MAX_FAMILIES]; // of the parts that this pass has singled out
    size_t family_count;
    bool has_dropped, was_inconclusive;
} narrowing;

static const graph_part *part_of(const narrowing *self, size_t index) {
    return graph_transplant_part(self->search->plan, self->candidates.items[index].part);
}

static void choose(const narrowing *self, group some, bool is_chosen) {
    for (size_t i = some.first; i < some.end; i++) {
        self->search->chosen[self->candidates.items[i].part] = is_chosen;
    }
}

// Sets the group's flags, and sets them back unless the result is enough.
static bool try_change(narrowing *self, group some, bool is_chosen) {
    part_search *search = self->search;
    if (!search->trials_left || some.first == some.end) {
        return false;
    }
    search->trials_left--;
    choose(self, some, is_chosen);
    experiment_verdict verdict = search->try_parts(search->context, search->chosen);
    self->was_inconclusive |= verdict == EXPERIMENT_INCONCLUSIVE;
    self->has_dropped |= verdict == EXPERIMENT_PASSES && !is_chosen;
    choose(self, some, is_chosen == (verdict == EXPERIMENT_PASSES));
    return verdict == EXPERIMENT_PASSES;
}

// Keeps the candidates that pass the test, and returns them as a group.
static group keep_only(narrowing *self, bool (*is_kept)(const narrowing *self, size_t index)) {
    size_t kept = 0;
    uint32_t depth = 0;
    for (size_t i = 0; i < self->candidates.count; i++) {
        candidate each = self->candidates.items[i];
        depth = each.shared_depth < depth ? each.shared_depth : depth;
        if (is_kept(self, i)) {
            self->candidates.items[kept++] = (candidate){each.part, depth};
            depth = UINT32_MAX;
        }
    }
    self->candidates.count = kept;
    return (group){0, kept};
}

static bool is_chosen(const narrowing *self, size_t index) {
    return self->search->chosen[self->candidates.items[index].part];
}

static bool is_open(const narrowing *self, size_t index) {
    return !is_chosen(self, index);
}

static bool is_open_value(const narrowing *self, size_t index) {
    return is_open(self, index) && !part_of(self, index)->changes_structure;
}

static group list_candidates(narrowing *self, bool (*is_kept)(const narrowing *, size_t)) {
    const graph_transplant *parts = self->search->plan;
    self->candidates.count = 0;
    for (uint32_t i = 0; i < graph_transplant_count(parts); i++) {
        *ARRAY_PUSH(&self->candidates) =
            (candidate){i, graph_transplant_part(parts, i)->shared_depth};
    }
    return keep_only(self, is_kept);
}

// ---- A set that is enough

// Copying everything can crash a game whose memory refers to something that isn't copied.
static bool try_each_root(narrowing *self, group all) {
    group root = {0, 0};
    for (size_t tried = 0; root.end < all.end && tried < TRIED_ROOTS; tried++) {
        root = (group){root.end, root.end + 1};
        while (root.end < all.end && self->candidates.items[root.end].shared_depth) {
            root.end++;
        }
        if (root.end - root.first < all.end && try_change(self, root, true)) {
            return true;
        }
    }
    return false;
}

// Plain values come first, as they name the most precise cause and seldom crash the game.
static bool find_enough(narrowing *self) {
    group values = list_candidates(self, is_open_value);
    if (try_change(self, values, true)) {
        return true;
    }
    group all = list_candidates(self, is_open);
    if (all.end > values.end && try_change(self, all, true)) {
        return true;
    }
    return self->was_inconclusive &&
           (try_each_root(self, all) ||
            (all.end > values.end && try_each_root(self, list_candidates(self, is_open_value))));
}

// ---- Narrowing it

// Where the paths have least in common and, among such places, nearest to the middle.
static size_t find_split(const narrowing *self, group some) {
    size_t count = some.end - some.first, middle = some.first + count / 2, best = middle;
    size_t margin = count > EVEN_SPLIT_FROM ? count / 8 : 1;
    const candidate *all = self->candidates.items;
    for (size_t i = some.first + margin; i <= some.end - margin; i++) {
        size_t distance = i < middle ? middle - i : i - middle;
        bool is_nearer = distance < (best < middle ? middle - best : best - middle);
        if (all[i].shared_depth < all[best].shared_depth ||
            (all[i].shared_depth == all[best].shared_depth && is_nearer)) {
            best = i;
        }
    }
    return best;
}

static bool has_new_family(const narrowing *self, group some) {
    for (size_t i = some.first; i < some.end; i++) {
        size_t known = 0;
        while (known < self->family_count && self->families[known] != part_of(self, i)->family) {
            known++;
        }
        if (known == self->family_count) {
            return self->family_count < MAX_FAMILIES;
        }
    }
    return false;
}

// The group is known to be needed. One element of an array names all the others.
static void narrow(narrowing *self, group some) {
    if (!has_new_family(self, some)) {
        return;
    }
    if (some.end - some.first == 1) {
        self->search->needed[self->candidates.items[some.first].part] = true;
        self->families[self->family_count++] = part_of(self, some.first)->family;
        return;
    }
    if (self->search->trials_left < 2) {
        return;
    }
    size_t split = find_split(self, some);
    group first = {some.first, split}, second = {split, some.end};
    if (try_change(self, first, false)) {
        narrow(self, second);
    } else if (try_change(self, second, false)) {
        narrow(self, first);
    } else {
        narrow(self, first);
        narrow(self, second);
    }
}

// Two parts may be needed only because of each other, as the two counters of a queue are.
static bool drop_pair(narrowing *self) {
    size_t count = keep_only(self, is_chosen).end;
    for (size_t i = 0; count > 2 && count <= MOST_PAIRED && i < count; i++) {
        choose(self, (group){i, i + 1}, false);
        for (size_t j = i + 1; j < count; j++) {
            if (try_change(self, (group){j, j + 1}, false)) {
                return true;
            }
        }
        choose(self, (group){i, i + 1}, true);
    }
    return false;
}

// A part that the game crashed without may be needed only by one that was dropped later.
bool part_search_run(part_search *search) {
    narrowing self = {.search = search};
    bool is_enough = find_enough(&self), may_shrink = is_enough;
    for (int pass = 0; may_shrink && pass < MAX_PASSES; pass++) {
        self.family_count = 0;
        self.has_dropped = self.was_inconclusive = false;
        narrow(&self, keep_only(&self, is_chosen));
        bool was_misled = self.has_dropped && self.was_inconclusive;
        may_shrink = drop_pair(&self) || was_misled;
    }
    for (size_t i = 0; i < graph_transplant_count(search->plan); i++) {
        search->needed[i] &= search->chosen[i];
    }
    free(self.candidates.items);
    return is_enough;
}
