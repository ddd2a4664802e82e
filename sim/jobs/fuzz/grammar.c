// Lists the fields of a game's input and commands, and says which moves make sense for it.
#include "fuzz/grammar.h"

#include "base/digest.h"
#include "game/slots.h"
#include "generate/devices.h"
#include "generate/follower.h"
#include "values/fields.h"
#include "values/players.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FIELDS = 1024, // of one type
    MOST_LIST_ITEMS = 8,
};

typedef struct layout_builder {
    const rtk_game *game;
    input_grammar *grammar;
    type_layout *layout;
} layout_builder;

static const field_desc *find_field(const type_layout *layout, uint16_t key) {
    for (size_t i = 0; i < layout->fields.count; i++) {
        if (layout->fields.items[i].key == key) {
            return &layout->fields.items[i];
        }
    }
    return NULL;
}

static void add_field(const layout_builder *self, uint64_t path, field_desc added) {
    if (self->layout->fields.count < MOST_FIELDS) {
        for (added.key = (uint16_t)path; find_field(self->layout, added.key);) {
            added.key++;
        }
        *ARRAY_PUSH(&self->layout->fields) = added;
        self->grammar->has_entity_fields |= added.kind == FIELD_ENTITY;
    }
}

static field_desc count_field(uint32_t offset, uint32_t size, uint64_t most) {
    return (field_desc){.kind = FIELD_INTEGER, .offset = offset, .size = size, .span = most};
}

static field_desc integer_field(const rtk_field *field, uint32_t offset) {
    rtk_items items = field->values;
    field_desc made = count_field(offset, items.size, UINT64_MAX >> (64 - 8 * items.size));
    bool is_signed = items.kind == RTK_KIND_INT;
    uint64_t names = value_name_count(field);
    if (field->min < field->max) {
        // Doubles hold whole numbers exactly up to 2^53.
        double limit = fmin(ldexp(1, 8 * (int)items.size - is_signed), 0x1p53);
        double low = fmin(fmax(ceil(field->min), is_signed ? -limit : 0), limit - 1);
        double high = fmax(fmin(floor(field->max), names ? (double)names - 1 : limit - 1), low);
        made.least = (uint64_t)(int64_t)low;
        made.span = (uint64_t)(high - low);
    } else if (names) {
        made.span = names - 1;
    } else if (is_signed) {
        made.least = ~(made.span >> 1);
    }
    return made;
}

static field_desc real_field(const rtk_field *field, uint32_t offset, uint32_t size) {
    bool has_range = field->min < field->max;
    double most = size == sizeof(float) ? FLT_MAX : DBL_MAX;
    return (field_desc){.kind = FIELD_REAL,
                        .offset = offset,
                        .size = size,
                        .low = has_range ? fmax(field->min, -most) : -most,
                        .high = has_range ? fmin(field->max, most) : most,
                        .has_range = has_range};
}

static void add_type(const layout_builder *self, const rtk_type *type, uint64_t path,
                     uint32_t offset);

static void add_item(const layout_builder *self, const rtk_field *field, uint64_t path,
                     uint32_t at) {
    uint32_t size = field->values.size;
    field_desc plain = {.offset = at, .size = size};
    switch (field->values.kind) {
    case RTK_KIND_BOOL: add_field(self, path, count_field(at, size, 1)); return;
    case RTK_KIND_INT:
    case RTK_KIND_UINT: add_field(self, path, integer_field(field, at)); return;
    case RTK_KIND_PLAYER:
        add_field(self, path, count_field(at, size, self->grammar->most_players));
        return;
    case RTK_KIND_DOUBLE: add_field(self, path, real_field(field, at, size)); return;
    case RTK_KIND_FLOAT:
    case RTK_KIND_VEC2:
    case RTK_KIND_VEC3:
    case RTK_KIND_VEC4:
        for (uint32_t part = 0; part < size; part += sizeof(float)) {
            add_field(self, digest_number(path, part), real_field(field, at + part, sizeof(float)));
        }
        return;
    case RTK_KIND_STRUCT: add_type(self, field->type, path, at); return;
    case RTK_KIND_ENTITY: plain.kind = FIELD_ENTITY; break;
    case RTK_KIND_TEXT: plain.kind = FIELD_TEXT; break;
    case RTK_KIND_QUAT: plain.kind = FIELD_SAMPLED; break;
    default: return;
    }
    add_field(self, path, plain);
}

static void add_schema_field(const layout_builder *self, const rtk_field *field, uint64_t path,
                             uint32_t at) {
    uint32_t count = field->capacity;
    if (field->form == RTK_FORM_LIST) {
        add_field(self, path, count_field(at, sizeof(uint32_t), count));
        count = count < MOST_LIST_ITEMS ? count : MOST_LIST_ITEMS;
    } else if (field->form != RTK_FORM_SINGLE && field->form != RTK_FORM_ARRAY) {
        add_field(self, path,
                  (field_desc){.kind = FIELD_SAMPLED, .offset = at, .size = field->size});
        return;
    }
    for (uint32_t i = 0; i < count && self->layout->fields.count < MOST_FIELDS; i++) {
        add_item(self, field, digest_number(path, i),
                 at + field->values.offset + i * field->values.size);
    }
}

static void add_type(const layout_builder *self, const rtk_type *type, uint64_t path,
                     uint32_t offset) {
    const rtk_type_info *info = type_info(self->game, type);
    for (const rtk_field *field = info->fields; field < info->fields + info->field_count; field++) {
        add_schema_field(self, field, digest_text(path, field->name), offset + field->offset);
    }
}

static void build_layout(const layout_builder *self, const rtk_type_info *info) {
    const rtk_type *type = info->type;
    *self->layout = (type_layout){must_copy(type->name), (uint32_t)digest_text(0, type->name),
                                  type->size, .defaults = must_allocate(type->size + 1, 1)};
    if (type->size) {
        memcpy(self->layout->defaults, info->defaults, type->size);
        add_type(self, type, 0, 0);
    }
}

static char *describe_game(const rtk_game *game, input_grammar *grammar) {
    const rtk_game_info *game_info = rtk_game_get_info(game);
    grammar->allowed_faults = run_limits_allowed_faults(&grammar->limits, game_info);
    grammar->least_players = game_least_players(game_info);
    grammar->most_players = game_info->max_players;
    grammar->is_adapter = game_info->adapter != NULL;
    grammar->lockstep = game_info->lockstep;
    grammar->has_bot = game_has_own_bot(game);
    grammar->fixed_roster = game_info->fixed_roster;
    grammar->sees_devices = devices_reach_game(game);
    grammar->has_sampler = game_info->has_sampler;
    if (game_info->input) {
        build_layout(&(layout_builder){game, grammar, &grammar->input},
                     type_info(game, game_info->input));
    }
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (is_player_command(info)) {
            build_layout(&(layout_builder){game, grammar, ARRAY_PUSH(&grammar->commands)}, info);
        }
    }
    return run_limits_check(&grammar->limits, game_info);
}

char *grammar_build(const game_source *source, const run_limits *limits, input_grammar *built) {
    *built = (input_grammar){.limits = *limits};
    char *error = NULL;
    game_copy *copy = game_copy_open(source, SLOT_SPARE, &error);
    if (copy && copy->game) {
        error = describe_game(copy->game, built);
    }
    game_copy_close(copy);
    return error;
}

static void clear_layout(type_layout *layout) {
    free(layout->name);
    free(layout->defaults);
    free(layout->fields.items);
}

void grammar_clear(input_grammar *grammar) {
    clear_layout(&grammar->input);
    for (size_t i = 0; i < grammar->commands.count; i++) {
        clear_layout(&grammar->commands.items[i]);
    }
    free(grammar->commands.items);
    *grammar = (input_grammar){0};
}

bool grammar_has_move(const input_grammar *grammar, move_kind kind) {
    static const injected_fault faults[MOVE_KIND_COUNT] = {
        [MOVE_PARTITION] = FAULT_PARTITION, [MOVE_STALL] = FAULT_STALL,
        [MOVE_PACE] = FAULT_PACE,           [MOVE_FETCH_WORLD] = FAULT_FETCH_WORLD,
        [MOVE_JOIN] = FAULT_JOIN,           [MOVE_SPECTATE] = FAULT_SPECTATOR,
        [MOVE_LEAVE] = FAULT_LEAVE,         [MOVE_CRASH] = FAULT_CRASH,
        [MOVE_HOST_LOSS] = FAULT_HOST_LOSS, [MOVE_GIVE_CONTROL] = FAULT_CONTROL,
        [MOVE_SET_ROLES] = FAULT_CONTROL,   [MOVE_KICK] = FAULT_KICK,
        [MOVE_NEWCOMER] = FAULT_NEWCOMER,   [MOVE_INPUT_DELAY] = FAULT_INPUT_DELAY,
        [MOVE_PAUSE] = FAULT_PAUSE,         [MOVE_SAVE] = FAULT_SAVE,
        [MOVE_SPLIT] = FAULT_SPLIT,
    };
    switch (kind) {
    case MOVE_WAIT:
    case MOVE_LINK: return true;
    case MOVE_ROLL_BACK: return !grammar->lockstep;
    case MOVE_INPUT:
    case MOVE_RELEASE:
        return grammar->input.size > 0 && !grammar->has_bot; // the game may reject some bytes
    case MOVE_COMMAND: return grammar->commands.count > 0;
    case MOVE_BOT: return grammar->has_bot && grammar->input.size > 0;
    case MOVE_DEVICES: return grammar->sees_devices;
    case MOVE_SAMPLER: return grammar->has_sampler;
    default: return has_fault(grammar->allowed_faults, faults[kind]);
    }
}

const type_layout *grammar_move_layout(const input_grammar *grammar, const move *step) {
    if (step->kind == MOVE_INPUT || step->kind == MOVE_RELEASE || step->kind == MOVE_ROLL_BACK) {
        return grammar_has_move(grammar, MOVE_INPUT) ? &grammar->input : NULL;
    }
    if (step->kind != MOVE_COMMAND || grammar->commands.count == 0) {
        return NULL;
    }
    for (size_t i = 0; i < grammar->commands.count; i++) {
        if (grammar->commands.items[i].key == step->subject) {
            return &grammar->commands.items[i];
        }
    }
    return &grammar->commands.items[step->subject % grammar->commands.count];
}

const field_desc *layout_field(const type_layout *layout, uint16_t key) {
    const field_desc *found = find_field(layout, key);
    return found || !layout->fields.count ? found
                                          : &layout->fields.items[key % layout->fields.count];
}
