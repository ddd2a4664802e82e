// Declares the editable game, and applies its edits.
#include "checks/tests/editable.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

editable_desc editable_builds[EDITABLE_BUILDS];
time_t (*editable_time)(time_t *out);

typedef enum edit_kind {
    SPAWN, // id, or the first and the last id: entities with a Body
    DESTROY,
    STRIP, // removes the Body
    MARK,
    UNMARK,
    OWN,   // id, player
    PLACE, // id, x, y, z
    EYE,   // id, x, y
    COUNT, // this and the next two set a field of Tally
    NOISE,
    HEAT,
    // The rest run in the server phase.
    CONTROL,   // id, player
    ROLES,     // mask, player
    DRAW,      // sets Tally.count from the secret generator
    FIRST_ROW, // id, value: sets one of `rows`, or removes it if the value is 0
} edit_kind;

static const char *const edit_names[] = {"spawn", "destroy", "strip", "mark",  "unmark", "own",
                                         "place", "eye",     "count", "noise", "heat",   "control",
                                         "roles", "draw",    "Plan",  "Purse", "Badge",  "Scent",
                                         "Glow",  "Hum",     "Vitals"};
static const rtk_type *const rows[] = {RTK_TYPE(Plan),  RTK_TYPE(Purse), RTK_TYPE(Badge),
                                       RTK_TYPE(Scent), RTK_TYPE(Glow),  RTK_TYPE(Hum),
                                       RTK_TYPE(Vitals)};

typedef struct {
    uint32_t kind;
    uint32_t bits[4]; // of floats, as a command can't hold a NaN
} Edit, ServerEdit;
RTK_COMMAND(Edit, RTK_FIELD(kind), RTK_ARRAY_FIELD(bits));
RTK_COMMAND(ServerEdit, RTK_FIELD(kind), RTK_ARRAY_FIELD(bits));

RTK_QUERY(identified, RTK_READ(Id));

size_t editable_encode(const rtk_game *game, const char *edit, uint8_t *encoded) {
    size_t length = strcspn(edit, " ,");
    Edit command = {0};
    while (strlen(edit_names[command.kind]) != length ||
           strncmp(edit_names[command.kind], edit, length) != 0) {
        command.kind++;
        cr_assert_lt(command.kind, RTK_COUNT_(edit_names), "unknown edit: %s", edit);
    }
    char *rest = (char *)edit + length;
    for (size_t i = 0; i < RTK_COUNT_(command.bits); i++) {
        float number = strtof(rest, &rest);
        memcpy(&command.bits[i], &number, sizeof number);
    }
    rtk_value value = {command.kind < CONTROL ? RTK_TYPE(Edit) : RTK_TYPE(ServerEdit), &command};
    char problem[RTK_PROBLEM_BYTES];
    size_t size = 0;
    cr_assert_eq(rtk_encode_command(game, value, encoded, &size, problem), RTK_OK, "%s", problem);
    return size;
}

static rtk_entity find(rtk_tick *tick, float id) {
    for (rtk_rows row = rtk_each(tick, &identified); rtk_next_one(&row);) {
        if ((float)rtk_read(&row, Id)->value == id) {
            return *row.entities;
        }
    }
    return (rtk_entity){0};
}

static void apply(rtk_tick *tick, const Edit *edit) {
    float n[4];
    memcpy(n, edit->bits, sizeof n);
    rtk_entity entity = find(tick, n[0]);
    switch (edit->kind) {
    case SPAWN:
        for (uint32_t id = (uint32_t)n[0]; id == (uint32_t)n[0] || id <= (uint32_t)n[1]; id++) {
            rtk_spawn(tick, RTK_VALUE(Id, id), RTK_DEFAULT(Body));
        }
        break;
    case DESTROY: rtk_destroy(tick, entity); break;
    case STRIP: rtk_remove(tick, entity, Body); break;
    case MARK: rtk_add(tick, entity, RTK_DEFAULT(Mark)); break;
    case UNMARK: rtk_remove(tick, entity, Mark); break;
    case OWN: rtk_add(tick, entity, RTK_VALUE(rtk_owner, {(uint32_t)n[1]})); break;
    case PLACE: rtk_add(tick, entity, RTK_VALUE(Place, 500, {n[1], n[2], n[3], 50 * n[0]})); break;
    case EYE: rtk_add(tick, entity, RTK_VALUE(Eye, {n[1], n[2]}, 900)); break;
    case COUNT: rtk_write(tick, Tally)->count = (uint32_t)n[0]; break;
    case NOISE: rtk_write(tick, Tally)->noise = (uint32_t)n[0]; break;
    case HEAT: rtk_write(tick, Tally)->heat = n[0]; break;
    case CONTROL: rtk_give_control(tick, (rtk_player){(uint32_t)n[1]}, entity); break;
    case ROLES: rtk_set_roles(tick, (rtk_player){(uint32_t)n[1]}, (uint32_t)n[0]); break;
    case DRAW:
        rtk_write(tick, Tally)->count = rtk_random_below(rtk_secret_random(tick), 1000000);
        break;
    default:
        if (n[1] == 0) {
            rtk_remove_type(tick, entity, rows[edit->kind - FIRST_ROW]);
        } else {
            rtk_add(tick, entity,
                    (rtk_value){rows[edit->kind - FIRST_ROW], &(Plan){.value = (uint32_t)n[1]}});
        }
    }
}

static void shared_edit(rtk_tick *tick) {
    apply(tick, rtk_read(tick, Edit));
}

static void server_edit(rtk_tick *tick) {
    apply(tick, rtk_read(tick, ServerEdit));
}

static void age(rtk_tick *tick) {
    rtk_write(tick, Tally)->age += ((const editable_desc *)tick->user)->pace;
}

void editable_ignore_frame(rtk_frame *frame) {
    (void)frame;
}

void editable_ignore_tick(rtk_tick *tick) {
    (void)tick;
}

static void declare_secrets(rtk_game *game) {
    rtk_set_audience(game, RTK_TYPE(Plan), RTK_AUDIENCE_SERVER);
    rtk_set_audience(game, RTK_TYPE(Purse), RTK_AUDIENCE_OWNER);
    rtk_set_audience(game, RTK_TYPE(Badge), RTK_AUDIENCE_ROLE);
    rtk_set_audience(game, RTK_TYPE(Vitals), RTK_AUDIENCE_CONTROLLER);
    RTK_AUDIENCE(game, Orders, .audience = RTK_AUDIENCE_ROLE, .roles = 16);
    RTK_AUDIENCE(game, Glow, .audience = RTK_AUDIENCE_NEAR, .cell_size = 4,
                 .position = RTK_TYPE(Place));
    RTK_AUDIENCE(game, Scent, .audience = RTK_AUDIENCE_NEAR, .cell_size = 4,
                 .position = RTK_TYPE(Place), .viewer = RTK_TYPE(Eye));
    RTK_AUDIENCE(game, Hum, .audience = RTK_AUDIENCE_NEAR, .cell_size = 4,
                 .position = RTK_TYPE(Eye), .viewer = RTK_TYPE(Place));
    RTK_ON(game, ServerEdit, server_edit, RTK_ON_SERVER, RTK_USES(identified), RTK_WRITE(Tally));
}

void editable_declare(rtk_game *game, time_t (*sandboxed_time)(time_t *out)) {
    static const rtk_type *const types[] = {
        RTK_TYPE(Body), RTK_TYPE(Mark), RTK_TYPE(Place), RTK_TYPE(Eye),    RTK_TYPE(Ping),
        RTK_TYPE(Pong), RTK_TYPE(Move), RTK_TYPE(Chat),  RTK_TYPE(Attack), RTK_TYPE(rtk_owner)};
    static const rtk_term age_terms[] = {RTK_WRITE(Tally), RTK_END_};
    editable_desc *build = &editable_builds[(size_t)rtk_number_option(game, "build", 0)];
    editable_time = sandboxed_time;
    RTK_GAME(game, .name = "editable", .max_players = EDITABLE_PLAYERS, .input = RTK_TYPE(Pad),
             .version = build->version, .host_migration = build->migrates,
             .hoped_states = build->hoped_states);
    for (size_t i = 0; i < RTK_COUNT_(types); i++) {
        rtk_add_type(game, types[i]);
    }
    RTK_ON(game, Edit, shared_edit, RTK_USES(identified), RTK_WRITE(Tally));
    rtk_add_system(game,
                   &(rtk_system_desc){sizeof(rtk_system_desc), "age", age, NULL, age_terms, build});
    if (build->has_secrets) {
        declare_secrets(game);
    }
    if (build->declare) {
        build->declare(game);
    }
}
