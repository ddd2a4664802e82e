// A game that is generated from a seed: its types and declarations, and the functions that share
// them. The design is made once, while the game is declared, and is constant from then on.
#ifndef GENERATED_DESIGN_H
#define GENERATED_DESIGN_H

#include <retick/retick.h>

enum {
    MAX_TYPES = 48,
    MAX_FIELDS = 4,
    MAX_VALUE_BYTES = 2048,
    MAX_CODE = 80,
    MAX_TERMS = 16,
    NAME_BYTES = 32,
};

typedef struct generated_type {
    rtk_type type; // first, so that its field table can be found from it
    rtk_field fields[MAX_FIELDS + 1];
    char name[NAME_BYTES];
    rtk_audience audience;
    bool is_static, is_owner_writable; // for a component
    bool is_for_server;                // for a command
    bool has_dynamic;                  // containers or text, at any depth
    bool teleports;                    // it has a field with a teleport distance
} generated_type;

// A system, a view or a handler. One function runs all of a kind, and gets this as its `user`.
typedef struct generated_code {
    char name[NAME_BYTES];
    uint32_t number;
    const rtk_type *on;
    rtk_term terms[MAX_TERMS + 1], query_terms[MAX_TERMS + 1];
    rtk_query query; // its terms are NULL if the code has none
    bool is_on_server, is_omitted;
    uint32_t rarity;  // it acts in one of so many calls
    uint32_t actions; // a bit for each kind of action that it may take
    bool depends_on_input, depends_on_match_random;
} generated_code;

typedef struct game_design {
    uint64_t seed;
    const char *variations, *kept; // the options "variations" and "only"
    uint32_t declaration_count;
    uint32_t max_players, max_entities, tick_rate;
    float smoothing_s;
    bool has_server_phase, teleports;
    const rtk_type *input;
    generated_type types[MAX_TYPES];
    uint32_t type_count;
    generated_code code[MAX_CODE];
    uint32_t code_count;
} game_design;

extern game_design design;

#define PICK(random, choices) (choices)[rtk_random_below(random, RTK_COUNT_(choices))]

static inline bool one_in(rtk_random *random, uint32_t count) {
    return rtk_random_below(random, count) == 0;
}

static inline uint64_t mix(uint64_t digest, uint64_t number) {
    rtk_random mixer = rtk_random_seeded(digest ^ number * UINT64_C(0x9e3779b97f4a7c15));
    return rtk_random_bits(&mixer);
}

// ---- design.c

// Call this as each type or piece of code begins. It reseeds the generator, so that omitting or
// varying one declaration leaves the others as they are. Returns whether the option "only" keeps
// it.
bool begin_declaration(rtk_random *random);

// A random type of this role for which `is_wanted` holds, or NULL. `is_wanted` may be NULL.
const generated_type *pick_type(rtk_random *random, rtk_role role,
                                bool (*is_wanted)(const generated_type *type));
bool is_public(const generated_type *type);
// NULL for a type that isn't generated.
const generated_type *generated_type_of(const rtk_type *type);

// New code with no terms, named by its kind and number.
generated_code *add_code(rtk_random *random, const char *kind, const rtk_type *on);
// Returns the new term, or the one that the list already has for that type in the same world.
rtk_term *add_term(rtk_term *terms, rtk_op op, const rtk_type *type, uint32_t flags);
bool has_term(const rtk_term *terms, rtk_op op);
// Starts the code's query, whose terms the caller adds.
void add_query(generated_code *code);
// Whether the term requires or excludes a component of the entities that are selected.
bool is_selecting(const rtk_term *term);

// ---- The generators

void generate_types(rtk_game *game, rtk_random *random);
void generate_match_code(rtk_game *game, rtk_random *random);
void generate_local_code(rtk_game *game, rtk_random *random);

#endif
