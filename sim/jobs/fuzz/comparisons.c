// Keeps a record for each place where the game compares integers.
//
// libFuzzer's own value profile rewards every new distance, which floods a corpus that is fed a few
// hundred runs a second. Only a nearer one counts here.
#include "fuzz/comparisons.h"

#include "fuzz/field_values.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SITE_BITS = 14,
    SITES = 1 << SITE_BITS,
    KEPT_OPERANDS = 8,
    EXACT_DISTANCES = 16,
    NOT_YET = UINT8_MAX,
    MOST_FEEDS = 64, // of a run's last dials
    MOST_VOTES = 8,
    WORDS = 512,
    WORD_BYTES = 65,
};

typedef struct operands {
    uint64_t values[KEPT_OPERANDS];
    uint32_t added;  // ever, of which the latest are kept
    uint64_t latest; // in this run, leaving out 0 and 1, which would match anything
} operands;

typedef struct site {
    uint8_t nearest, nearest_ever; // how far from equal, in this run and in any
    bool is_touched, is_listed;
    uint32_t runs;
    uint32_t next_case;
    operands sides[2];
    bool has_constant; // on the first side
    float fed;         // about the share of recent runs in which an operand was a dial's value
    const field_desc *feeder; // the one that it mostly was
    uint8_t votes;
} site;

static site sites[SITES];
// A game's threads may race here, which can lose a note but never leave the bounds.
static uint16_t touched[SITES], listed[SITES];
static atomic_size_t touched_count, listed_count, word_count;
static char words[WORDS][WORD_BYTES];
static uint16_t listed_words[WORDS];

static size_t bounded(size_t count, size_t most) {
    return count < most ? count : most;
}

static site *touch(uint64_t place) {
    uint16_t index = (uint16_t)(place * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SITE_BITS));
    site *at = &sites[index];
    if (!at->is_touched) {
        at->is_touched = true;
        at->nearest = NOT_YET;
        at->runs++;
        at->sides[0].latest = at->sides[1].latest = 0;
        touched[touched_count++ % SITES] = index;
    }
    if (!at->is_listed) {
        at->is_listed = true;
        at->nearest_ever = NOT_YET;
        listed[listed_count++ % SITES] = index;
    }
    return at;
}

static void keep(operands *side, uint64_t value) {
    side->latest = value > 1 ? value : side->latest;
    for (size_t i = 0; i < bounded(side->added, KEPT_OPERANDS); i++) {
        if (side->values[i] == value) {
            return;
        }
    }
    side->values[side->added++ % KEPT_OPERANDS] = value;
}

// A client's guesses may come near to what never happens, so only the first server measures.
void comparisons_record(uint32_t slot, uint64_t place, uint64_t left, uint64_t right,
                        bool left_is_constant) {
    if (slot != 0) {
        return;
    }
    site *at = touch(place);
    uint64_t distance = (int64_t)left < (int64_t)right ? right - left : left - right;
    uint8_t level = (uint8_t)(distance < EXACT_DISTANCES
                                  ? distance
                                  : EXACT_DISTANCES + 63U - (unsigned)__builtin_clzll(distance));
    at->nearest = level < at->nearest ? level : at->nearest;
    at->has_constant = left_is_constant;
    keep(&at->sides[0], left);
    keep(&at->sides[1], right);
}

void comparisons_record_switch(uint32_t slot, uint64_t place, uint64_t value,
                               const uint64_t *cases) {
    if (slot == 0 && cases[0] > 0) {
        site *at = touch(place);
        keep(&at->sides[0], cases[2 + at->next_case++ % cases[0]]);
        keep(&at->sides[1], value);
        at->has_constant = true;
    }
}

void comparisons_record_text(const char *text, size_t size) {
    uint32_t hash = 0;
    size = bounded(size, WORD_BYTES - 1);
    for (size_t i = 0; i < size; i++) {
        hash = hash * 31 + (uint8_t)text[i];
    }
    char *word = words[hash % WORDS];
    if (size > 0) {
        if (!*word) {
            listed_words[word_count++ % WORDS] = hash % WORDS;
        }
        memcpy(word, text, size);
        word[size] = '\0';
    }
}

void comparisons_begin_run(void) {
    for (size_t i = 0; i < bounded(touched_count, SITES); i++) {
        sites[touched[i]].is_touched = false;
    }
    touched_count = 0;
}

static size_t counter_of(uint16_t index, uint8_t level) {
    return ((size_t)index * 2 + level * (size_t)40503) % DISTANCE_COUNTERS;
}

void comparisons_end_run(uint8_t *counters, void (*superseded)(uint8_t *counter)) {
    for (size_t i = 0; i < bounded(touched_count, SITES); i++) {
        site *at = &sites[touched[i]];
        if (at->nearest == NOT_YET || at->nearest > at->nearest_ever) {
            continue;
        }
        if (at->nearest < at->nearest_ever && at->nearest_ever != NOT_YET) {
            superseded(&counters[counter_of(touched[i], at->nearest_ever)]);
        }
        at->nearest_ever = at->nearest;
        counters[counter_of(touched[i], at->nearest)] = 1;
    }
}

typedef struct feed {
    const field_desc *field;
    uint64_t value, mask;
} feed;

static size_t list_feeds(const input_grammar *game, const move_list *played, feed *feeds) {
    size_t count = 0;
    for (const move *step = played->moves + played->count; step > played->moves;) {
        const type_layout *layout = grammar_move_layout(game, --step);
        for (size_t i = 0; layout && i < step->value_count && count < MOST_FEEDS; i++) {
            const field_desc *field = layout_field(layout, step->values[i].key);
            if (field && field->kind == FIELD_INTEGER) {
                feeds[count++] = (feed){field, field_integer(field, step->values[i].value),
                                        UINT64_MAX >> (64 - 8 * field->size)};
            }
        }
    }
    return count;
}

// The operand may have been widened with or without its sign.
static bool was_fed(const operands *side, const feed *from) {
    uint64_t high = side->latest & ~from->mask;
    return side->latest && ((side->latest ^ from->value) & from->mask) == 0 &&
           (high == 0 || high == ~from->mask);
}

static void vote(site *at, const field_desc *feeder) {
    at->fed += ((feeder ? 1.0F : 0.0F) - at->fed) / (float)bounded(at->runs + 1, 32);
    if (feeder && (feeder == at->feeder || at->votes == 0)) {
        at->feeder = feeder;
        at->votes = (uint8_t)bounded(at->votes + 1U, MOST_VOTES);
    } else if (feeder) {
        at->votes--;
    }
}

void comparisons_learn(const input_grammar *game, const move_list *played) {
    feed feeds[MOST_FEEDS];
    size_t count = list_feeds(game, played, feeds);
    for (size_t i = 0; i < bounded(touched_count, SITES); i++) {
        site *at = &sites[touched[i]];
        const field_desc *feeder = NULL;
        for (const feed *from = feeds; from < feeds + count && !feeder; from++) {
            if (was_fed(&at->sides[1], from) || (!at->has_constant && was_fed(at->sides, from))) {
                feeder = from->field;
            }
        }
        vote(at, feeder);
    }
}

// The side with fewer values is the constant, or the table, that the other is held against.
static const operands *steadier_side(const site *at) {
    return &at->sides[!at->has_constant && at->sides[1].added < at->sides[0].added];
}

static double weight_of(const site *at, const field_desc *field) {
    double weight = (at->fed * at->fed + 0.01) / (at->runs + 1.0);
    weight *= at->feeder == field ? 8 : 1;
    return weight * (at->has_constant || steadier_side(at)->added <= KEPT_OPERANDS ? 8 : 1);
}

bool comparisons_suggest_number(const field_desc *field, rtk_random *random, uint64_t *number) {
    size_t count = bounded(listed_count, SITES), chosen = 0;
    if (count == 0) {
        return false;
    }
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weight_of(&sites[listed[i]], field);
    }
    double left = total * rtk_random_between(random, 0, 1);
    while (chosen + 1 < count && (left -= weight_of(&sites[listed[chosen]], field)) > 0) {
        chosen++;
    }
    const operands *side = steadier_side(&sites[listed[chosen]]);
    uint32_t kept = (uint32_t)bounded(side->added, KEPT_OPERANDS);
    *number = side->values[kept ? rtk_random_below(random, kept) : 0];
    return true;
}

const char *comparisons_suggest_word(rtk_random *random) {
    uint32_t count = (uint32_t)bounded(word_count, WORDS);
    return count ? words[listed_words[rtk_random_below(random, count)]] : NULL;
}
