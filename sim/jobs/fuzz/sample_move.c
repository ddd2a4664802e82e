// Samples values, favouring the limits of a field and the values that the game compares it with.
#include "fuzz/sample_move.h"

#include "fuzz/comparisons.h"
#include "fuzz/field_values.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SUGGESTION_TRIES = 4,
    MOST_LETTERS = 12,
    LONGEST_TEXT_BYTES = 128,
};

// ---- Field values

static void add_value(move *step, const field_desc *field, uint64_t value) {
    if (step->value_count < MOST_FIELD_VALUES) {
        step->values[step->value_count++] = (field_value){field->key, value};
    }
}

// Removes the move's values for a field. Returns the last of them, or 0.
static uint64_t remove_values(move *step, const type_layout *layout, const field_desc *field) {
    uint64_t held = 0;
    uint8_t kept = 0;
    for (size_t i = 0; i < step->value_count; i++) {
        if (layout_field(layout, step->values[i].key) == field) {
            held = step->values[i].value;
        } else {
            step->values[kept++] = step->values[i];
        }
    }
    step->value_count = kept;
    return held;
}

// The limit of `<` or `>` is best tried from both sides.
static bool suggest(const field_desc *field, rtk_random *random, uint64_t *number) {
    bool has_one = comparisons_suggest_number(field, random, number);
    *number += one_in(random, 4) ? random_between(random, 0, 2) - UINT64_C(1) : 0;
    return has_one;
}

static bool suggest_for(const field_desc *field, rtk_random *random, uint64_t *number) {
    for (int i = 0; i < SUGGESTION_TRIES && suggest(field, random, number); i++) {
        // Comparisons don't say whether they are signed.
        bool fills_type = field->span == UINT64_MAX >> (64 - 8 * field->size);
        uint64_t negated = 0 - *number;
        if (field_integer(field, *number) == *number || (fills_type && negated <= field->span)) {
            return true;
        }
    }
    return false;
}

static uint64_t sample_integer(const field_desc *field, uint64_t held, rtk_random *random) {
    uint64_t number = 0;
    uint32_t choice = random_between(random, 0, 9);
    if (choice < 4 && field->span > 2 && suggest_for(field, random, &number)) {
        return number;
    }
    uint64_t most = field->least + field->span;
    const uint64_t edges[] = {0,        1,    UINT64_MAX, field->least, field->least + 1,
                              most - 1, most, most};
    uint64_t bit = UINT64_C(1) << rtk_random_below(random, 8 * field->size);
    switch (choice) {
    case 4: return PICK(random, edges);
    case 5: return held + random_between(random, 0, 8) - 4;
    case 6: return one_in(random, 2) ? held ^ bit : bit;
    case 7: return rtk_random_below(random, 16);
    default: return rtk_random_bits(random);
    }
}

static double sample_real(const field_desc *field, double held, rtk_random *random) {
    const double edges[] = {0, -0.0, 1, -1, field->low, field->high, FLT_MIN, FLT_TRUE_MIN};
    double share = rtk_random_between(random, 0, 1);
    double reach = one_in(random, 2) ? 1 : ldexp(1, (int)random_between(random, 0, 16));
    uint64_t number = 0;
    switch (random_between(random, 0, 7)) {
    case 0:
    case 1: return PICK(random, edges);
    case 2: return held * (0.5 + share);
    case 3: return suggest(field, random, &number) ? (double)(int64_t)number : -held;
    default:
        return field->has_range ? field->low * (1 - share) + field->high * share
                                : reach * (2 * share - 1);
    }
}

static uint64_t sample_target(rtk_random *random) {
    static const uint8_t kinds[] = {
        TARGET_NONE,     TARGET_LIVE,          TARGET_LIVE,      TARGET_LIVE,     TARGET_WITH,
        TARGET_WITH,     TARGET_OWN,           TARGET_OWN,       TARGET_NAMED,    TARGET_GONE,
        TARGET_REPLACED, TARGET_HANDLE_REUSED, TARGET_PREDICTED, TARGET_PREDICTED};
    static const uint32_t most_indices[] = {0, 0, 3, 255};
    uint64_t kind = PICK(random, kinds);
    uint32_t most = PICK(random, most_indices);
    uint64_t index = random_between(random, 0, most);
    return kind | index << 8 | (uint64_t)random_between(random, 0, 255) << 16;
}

static void sample_text(move *step, const field_desc *field, rtk_random *random) {
    static const char *const awkward[] = {" ", "%s%n", "\"'\\", "\n", "-1", "\x80\x81\x82"};
    char text[LONGEST_TEXT_BYTES + 2 * sizeof(uint64_t)] = "";
    const char *word = one_in(random, 2) ? comparisons_suggest_string(random) : NULL;
    word = word ? word : one_in(random, 4) ? PICK(random, awkward) : "";
    size_t size = (size_t)(stpcpy(text, word) - text);
    size_t wanted =
        one_in(random, 8) ? field->size : size + random_between(random, 0, MOST_LETTERS);
    wanted = *word && !one_in(random, 4) ? size : wanted;
    for (; size < wanted && size < LONGEST_TEXT_BYTES; size++) {
        text[size] = (char)random_between(random, ' ', '~');
    }
    for (size_t at = 0; at == 0 || at < size; at += sizeof(uint64_t)) {
        uint64_t piece;
        memcpy(&piece, text + at, sizeof piece);
        add_value(step, field, piece);
    }
}

static void sample_field(move *step, const type_layout *layout, const field_desc *field,
                         rtk_random *random) {
    uint64_t value = remove_values(step, layout, field);
    switch (field->kind) {
    case FIELD_INTEGER: value = field_integer(field, sample_integer(field, value, random)); break;
    case FIELD_ENTITY: value = sample_target(random); break;
    case FIELD_SAMPLED: value = rtk_random_bits(random); break;
    case FIELD_REAL:
        memcpy(&value, &(double){sample_real(field, field_real(field, value), random)},
               sizeof value);
        break;
    case FIELD_TEXT: sample_text(step, field, random); return;
    }
    add_value(step, field, value);
}

// An adapter's input is known only as bytes, and may hold wider numbers.
static bool sample_wide_number(move *step, const type_layout *layout, rtk_random *random) {
    uint32_t size = one_in(random, 2) ? 2 : 4;
    uint64_t number = 0;
    if (layout->fields.count < size || !suggest(NULL, random, &number)) {
        return false;
    }
    const field_desc *first =
        &layout->fields.items[(size_t)size * rtk_random_below(random, layout->size / size)];
    for (uint32_t i = 0; i < size; i++) {
        remove_values(step, layout, first + i);
        add_value(step, first + i, number >> 8 * i & 0xff);
    }
    return true;
}

void resample_move_detail(const input_grammar *grammar, move *step, rtk_random *random) {
    const type_layout *layout = grammar_move_layout(grammar, step);
    uint32_t count = layout ? (uint32_t)layout->fields.count : 0;
    if (!count || (step->kind == MOVE_ROLL_BACK && one_in(random, 2))) {
        step->subject =
            step->kind == MOVE_COMMAND ? step->subject : (uint32_t)rtk_random_bits(random);
    } else if (!grammar->is_adapter || !one_in(random, 6) ||
               !sample_wide_number(step, layout, random)) {
        sample_field(step, layout, &layout->fields.items[rtk_random_below(random, count)], random);
    }
}

// ---- Moves

uint8_t sample_wait(rtk_random *random) {
    static const uint8_t most_ticks[] = {1, 2, 2, 2, 2, 3, 3, 4, 4, 4, 4, 8, 8, 8, 16, 40};
    uint32_t most = one_in(random, 64) ? UINT8_MAX : PICK(random, most_ticks);
    return (uint8_t)(one_in(random, 8) ? 0 : random_between(random, 1, most));
}

static move_kind sample_kind(const input_grammar *grammar, rtk_random *random) {
    static const uint8_t weights[MOVE_KIND_COUNT] = {
        [MOVE_WAIT] = 2,         [MOVE_INPUT] = 24,    [MOVE_RELEASE] = 8,     [MOVE_COMMAND] = 56,
        [MOVE_BOT] = 32,         [MOVE_ROLL_BACK] = 5, [MOVE_LINK] = 2,        [MOVE_PARTITION] = 1,
        [MOVE_STALL] = 1,        [MOVE_PACE] = 1,      [MOVE_FETCH_WORLD] = 1, [MOVE_JOIN] = 2,
        [MOVE_SPECTATE] = 1,     [MOVE_LEAVE] = 1,     [MOVE_CRASH] = 1,       [MOVE_HOST_LOSS] = 1,
        [MOVE_GIVE_CONTROL] = 2, [MOVE_SET_ROLES] = 2, [MOVE_DEVICES] = 24,    [MOVE_SAMPLER] = 3,
        [MOVE_KICK] = 1,         [MOVE_NEWCOMER] = 1,  [MOVE_INPUT_DELAY] = 1, [MOVE_PAUSE] = 1,
        [MOVE_SAVE] = 1,         [MOVE_SPLIT] = 1,
    };
    move_kind chosen = MOVE_WAIT;
    for (uint32_t kind = 0, total = 0; kind < MOVE_KIND_COUNT; kind++) {
        total += grammar_has_move(grammar, kind) ? weights[kind] : 0;
        if (grammar_has_move(grammar, kind) && rtk_random_below(random, total) < weights[kind]) {
            chosen = kind;
        }
    }
    return chosen;
}

move sample_move(const input_grammar *grammar, rtk_random *random) {
    move step = {.kind = (uint8_t)sample_kind(grammar, random)};
    step.machine = (uint8_t)rtk_random_below(random, one_in(random, 4) ? RTK_MAX_PLAYERS : 2);
    step.wait_ticks = sample_wait(random);
    step.subject = (uint32_t)rtk_random_bits(random);
    if (step.kind == MOVE_WAIT) {
        step.wait_ticks = (uint8_t)random_between(random, 1, one_in(random, 4) ? UINT8_MAX : 30);
    } else if (step.kind == MOVE_SPLIT) {
        step.wait_ticks = (uint8_t)random_between(random, 100, UINT8_MAX); // for an election
    } else if (step.kind == MOVE_COMMAND) {
        step.subject = grammar->commands.items[step.subject % grammar->commands.count].key;
    }
    const type_layout *layout = grammar_move_layout(grammar, &step);
    uint32_t count = layout ? (uint32_t)layout->fields.count : 0;
    if (count && step.kind != MOVE_COMMAND && !one_in(random, 3)) {
        // People mostly change one control at a time.
        if (step.kind != MOVE_RELEASE || !one_in(random, 3)) {
            resample_move_detail(grammar, &step, random);
        }
        return step;
    }
    uint32_t first = count > MOST_FIELD_VALUES ? rtk_random_below(random, count) : 0;
    for (uint32_t i = 0; i < count && step.value_count < MOST_FIELD_VALUES; i++) {
        if (!one_in(random, 16)) {
            sample_field(&step, layout, &layout->fields.items[(first + i) % count], random);
        }
    }
    return step;
}
