// Keeps a record for each place where the game compares integers.
//
// libFuzzer's own value profile rewards every new distance, which floods the corpus at a few
// hundred runs a second. Here only a smaller distance counts.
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
    MOST_SOURCES = 64, // only a run's last field values are considered
    MOST_VOTES = 8,
    STRINGS = 512,
    STRING_BYTES = 65,
};

typedef struct operands {
    uint64_t values[KEPT_OPERANDS];
    uint32_t added;  // in all; only the latest are kept
    uint64_t latest; // in this run, leaving out 0 and 1, which would match anything
} operands;

typedef struct site {
    uint8_t nearest, nearest_ever; // how far from equal, in this run and in any
    bool is_touched, is_listed;
    uint32_t runs;
    uint32_t next_case;
    operands sides[2];
    bool has_constant; // on the first side
    float input_share; // the share of recent runs in which an operand was a field value
    const field_desc *source_field; // the field that it usually was, by majority vote
    uint8_t votes;
} site;

static site sites[SITES];
static uint16_t touched[SITES], listed[SITES];
static atomic_size_t touched_count, listed_count, string_count;
static char strings[STRINGS][STRING_BYTES];
static uint16_t listed_strings[STRINGS];

static size_t bounded(size_t count, size_t most) {
    return count < most ? count : most;
}

static site *touch(uint64_t location) {
    uint16_t index = (uint16_t)(location * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SITE_BITS));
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

// A client's predictions can come close to states that never happen, so only the first server is
// measured.
void comparisons_record(uint32_t slot, uint64_t location, uint64_t left, uint64_t right,
                        bool left_is_constant) {
    if (slot != 0) {
        return;
    }
    site *at = touch(location);
    uint64_t distance = (int64_t)left < (int64_t)right ? right - left : left - right;
    uint8_t level = (uint8_t)(distance < EXACT_DISTANCES
                                  ? distance
                                  : EXACT_DISTANCES + 63U - (unsigned)__builtin_clzll(distance));
    at->nearest = level < at->nearest ? level : at->nearest;
    at->has_constant = left_is_constant;
    keep(&at->sides[0], left);
    keep(&at->sides[1], right);
}

void comparisons_record_switch(uint32_t slot, uint64_t location, uint64_t value,
                               const uint64_t *cases) {
    if (slot == 0 && cases[0] > 0) {
        site *at = touch(location);
        keep(&at->sides[0], cases[2 + at->next_case++ % cases[0]]);
        keep(&at->sides[1], value);
        at->has_constant = true;
    }
}

void comparisons_record_text(const char *text, size_t size) {
    uint32_t hash = 0;
    size = bounded(size, STRING_BYTES - 1);
    for (size_t i = 0; i < size; i++) {
        hash = hash * 31 + (uint8_t)text[i];
    }
    char *string = strings[hash % STRINGS];
    if (size > 0) {
        if (!*string) {
            listed_strings[string_count++ % STRINGS] = hash % STRINGS;
        }
        memcpy(string, text, size);
        string[size] = '\0';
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

typedef struct operand_source {
    const field_desc *field;
    uint64_t value, mask;
} operand_source;

static size_t list_sources(const input_grammar *grammar, const move_list *played,
                           operand_source *sources) {
    size_t count = 0;
    for (const move *step = played->moves + played->count; step > played->moves;) {
        const type_layout *layout = grammar_move_layout(grammar, --step);
        for (size_t i = 0; layout && i < step->value_count && count < MOST_SOURCES; i++) {
            const field_desc *field = layout_field(layout, step->values[i].key);
            if (field && field->kind == FIELD_INTEGER) {
                sources[count++] =
                    (operand_source){field, field_integer(field, step->values[i].value),
                                     UINT64_MAX >> (64 - 8 * field->size)};
            }
        }
    }
    return count;
}

// The operand may have been widened with or without its sign.
static bool came_from(const operands *side, const operand_source *from) {
    uint64_t high = side->latest & ~from->mask;
    return side->latest && ((side->latest ^ from->value) & from->mask) == 0 &&
           (high == 0 || high == ~from->mask);
}

static void vote(site *at, const field_desc *source_field) {
    at->input_share +=
        ((source_field ? 1.0F : 0.0F) - at->input_share) / (float)bounded(at->runs + 1, 32);
    if (source_field && (source_field == at->source_field || at->votes == 0)) {
        at->source_field = source_field;
        at->votes = (uint8_t)bounded(at->votes + 1U, MOST_VOTES);
    } else if (source_field) {
        at->votes--;
    }
}

void comparisons_learn(const input_grammar *grammar, const move_list *played) {
    operand_source sources[MOST_SOURCES];
    size_t count = list_sources(grammar, played, sources);
    for (size_t i = 0; i < bounded(touched_count, SITES); i++) {
        site *at = &sites[touched[i]];
        const field_desc *source_field = NULL;
        for (const operand_source *from = sources; from < sources + count && !source_field;
             from++) {
            if (came_from(&at->sides[1], from) ||
                (!at->has_constant && came_from(at->sides, from))) {
                source_field = from->field;
            }
        }
        vote(at, source_field);
    }
}

// The side with fewer values is the constant, or the table, that the other is compared with.
static const operands *steadier_side(const site *at) {
    return &at->sides[!at->has_constant && at->sides[1].added < at->sides[0].added];
}

static double weight_of(const site *at, const field_desc *field) {
    double weight = (at->input_share * at->input_share + 0.01) / (at->runs + 1.0);
    weight *= at->source_field == field ? 8 : 1;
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

const char *comparisons_suggest_string(rtk_random *random) {
    uint32_t count = (uint32_t)bounded(string_count, STRINGS);
    return count ? strings[listed_strings[rtk_random_below(random, count)]] : NULL;
}
