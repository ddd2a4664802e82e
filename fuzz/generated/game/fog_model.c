// Ghosts: hidden entities that come and go, refer to each other, form scenes and send events. They
// have none of the generated components, and the generated code leaves them alone.
#undef NDEBUG
#include "models.h"

#include <assert.h>

enum {
    MOST_GHOSTS = 8
};

typedef struct {
    uint32_t number;
    rtk_entity friend;
    RTK_MAP(rtk_entity, uint32_t, 3) numbers; // of other ghosts
    RTK_DYN_LIST(rtk_entity) followed;
} Ghost;
RTK_COMPONENT(Ghost, RTK_FIELD(number), RTK_FIELD(friend), RTK_MAP_FIELD(numbers),
              RTK_DYN_LIST_FIELD(followed));

typedef struct {
    uint8_t roles;
} Veil;
RTK_COMPONENT(Veil, RTK_FIELD(roles, .flags = RTK_ROLES));

typedef struct {
    rtk_vec2 position;
} Haunt;
RTK_COMPONENT(Haunt, RTK_FIELD(position, .flags = RTK_POSITION, .teleport = 1));

typedef struct {
    RTK_SET(rtk_entity, 4 * MOST_GHOSTS) ghosts;
    uint32_t spawned;
} Crypt;
RTK_SINGLETON(Crypt, RTK_SET_FIELD(ghosts), RTK_FIELD(spawned));

typedef struct {
    uint32_t number;
    rtk_entity friend;
} Wail;
RTK_EVENT(Wail, RTK_FIELD(number), RTK_FIELD(friend));

typedef struct {
    RTK_SET(rtk_entity, 2) ghosts;
} Banish;
RTK_COMMAND(Banish, RTK_SET_FIELD(ghosts));

RTK_QUERY(ghosts, RTK_READ(Ghost));

static bool has_ghosts(void) {
    return design.has_server_phase && design.seed % 3 != 0;
}

bool is_ghost(rtk_tick *tick, rtk_entity entity) {
    return has_ghosts() && rtk_has(tick, entity, Ghost);
}

rtk_recipients sample_recipients(rtk_random *random, bool has_target) {
    rtk_recipients to = {{rtk_random_below(random, design.max_players + 1)}, .owner = false};
    to.roles = one_in(random, 2) ? rtk_random_below(random, 8) : 0;
    to.owner = has_target && one_in(random, 2);
    to.viewers_of =
        has_target && one_in(random, 2) ? &pick_type(random, RTK_ROLE_COMPONENT, NULL)->type : NULL;
    return to;
}

void sample_sending(rtk_audience_desc *desc, rtk_random *random) {
    static const uint32_t rates[] = {0, 0, 5, 20};
    desc->open_to = one_in(random, 3) ? rtk_random_below(random, 8) : 0;
    desc->shared_by = one_in(random, 3) ? rtk_random_below(random, 8) : 0;
    if (desc->audience != RTK_AUDIENCE_CONTROLLER) {
        desc->send_rate = PICK(random, rates);
        desc->priority = one_in(random, 3) ? rtk_random_below(random, 5) : 0;
    }
}

// ---- The server

static rtk_entity pick_ghost(const Crypt *crypt, rtk_random *random) {
    uint32_t index = rtk_random_below(random, crypt->ghosts.count + 1);
    return index < crypt->ghosts.count ? crypt->ghosts.keys[index] : (rtk_entity){0};
}

static void spawn_ghost(rtk_tick *tick, Crypt *crypt, rtk_random *random) {
    const MatchModel *model = rtk_read(tick, MatchModel);
    rtk_entity scene = pick_ghost(crypt, random);
    Ghost ghost = {.number = ++crypt->spawned};
    Veil veil = {(uint8_t)rtk_random_below(random, 8)};
    if (scene.generation && one_in(random, 3)) {
        rtk_spawn_in(tick, &scene, RTK_COPY(Ghost, &ghost));
    } else if (model->entities.count && one_in(random, 3)) {
        rtk_spawn_in(tick, &model->entities.keys[0], RTK_COPY(Ghost, &ghost),
                     RTK_COPY(Veil, &veil));
    } else {
        rtk_spawn(tick, RTK_COPY(Ghost, &ghost), RTK_COPY(Veil, &veil), RTK_DEFAULT(Haunt));
    }
}

static void befriend(rtk_tick *tick, Ghost *ghost, rtk_entity other) {
    const Ghost *known = rtk_get(tick, other, Ghost);
    ghost->friend = other;
    if (ghost->followed.count == 3) {
        rtk_dyn_list_remove(tick, &ghost->followed, 0);
    }
    rtk_dyn_list_push(tick, &ghost->followed, other);
    if (ghost->numbers.count == 3) {
        rtk_map_remove(&ghost->numbers, ghost->numbers.keys[0]);
    }
    if (known) {
        int32_t index = rtk_map_add(&ghost->numbers, other);
        ghost->numbers.values[index] = known->number;
    }
}

static void stir_ghosts(rtk_tick *tick) {
    Crypt *crypt = rtk_write(tick, Crypt);
    rtk_random *random = rtk_secret_random(tick);
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(tick, &ghosts); rtk_next(&rows);) {
        count += rows.count;
    }
    rtk_require(tick, count == crypt->ghosts.count,
                "a hidden entity's Spawned or Destroyed is missing");
    rtk_entity entity = pick_ghost(crypt, random);
    Ghost *ghost = rtk_edit(tick, entity, Ghost);
    rtk_player player = {1 + rtk_random_below(random, design.max_players)};
    Wail wail = {ghost ? ghost->number : 0, pick_ghost(crypt, random)};
    switch (ghost ? rtk_random_below(random, 40) : 0) {
    case 0:
        if (count < MOST_GHOSTS) {
            spawn_ghost(tick, crypt, random);
        }
        break;
    case 1: rtk_destroy(tick, entity); break;
    case 2: rtk_add(tick, entity, RTK_VALUE(Veil, (uint8_t)rtk_random_below(random, 8))); break;
    case 3: rtk_remove(tick, entity, Veil); break;
    case 4: rtk_snap(tick, entity); break;
    case 5: rtk_give_control(tick, player, entity); break;
    case 6: rtk_set_roles(tick, player, rtk_random_below(random, 8)); break;
    case 7:
        rtk_emit_to(tick, sample_recipients(random, true), entity, RTK_COPY(Wail, &wail));
        break;
    case 8:
        rtk_emit_to(tick, rtk_to_viewers_of(RTK_TYPE(Haunt)), entity, RTK_COPY(Wail, &wail));
        break;
    case 9: rtk_emit(tick, entity, RTK_COPY(Wail, &wail)); break;
    case 10:
    case 11: befriend(tick, ghost, wail.friend); break;
    default: break;
    }
}

static void drift(rtk_tick *tick) {
    Haunt *haunt = rtk_write(tick, Haunt);
    for (uint32_t i = 0; i < tick->count; i++) {
        uint32_t number = rtk_read(tick, Ghost)[i].number;
        haunt[i].position.x = 3 * rtk_sin((float)(tick->elapsed * (1 + number % 3) % 6284) / 50);
    }
}

static void enter_crypt(rtk_tick *tick) {
    rtk_set_add(&rtk_write(tick, Crypt)->ghosts, tick->entities[0]);
}

static void leave_crypt(rtk_tick *tick) {
    rtk_set_remove(&rtk_write(tick, Crypt)->ghosts, tick->entities[0]);
}

static void banish(rtk_tick *tick) {
    const Banish *command = rtk_read(tick, Banish);
    for (uint32_t i = 0; i < command->ghosts.count; i++) {
        if (is_ghost(tick, command->ghosts.keys[i])) {
            rtk_destroy(tick, command->ghosts.keys[i]);
        }
    }
}

// ---- Every machine

static void see_no_ghost(rtk_tick *tick) {
    rtk_require(tick, tick->count == 0, "shared code was given a hidden entity");
}

static void check_ghost(rtk_frame *frame) {
    const Ghost *ghost = rtk_read(frame, Ghost);
    for (uint32_t i = 0; i < ghost->numbers.count; i++) {
        const Ghost *other = rtk_get(frame, ghost->numbers.keys[i], Ghost);
        assert(!other || other->number == ghost->numbers.values[i]);
        assert(rtk_map_find(&ghost->numbers, ghost->numbers.keys[i]) == (int32_t)i);
    }
}

// A blend between updates never overshoots, though the smoothing of a prediction may.
static void check_haunt(rtk_frame *frame) {
    assert(rtk_abs(rtk_read(frame, Haunt)->position.x) <= 3.001F);
}

static void check_wail(rtk_frame *frame) {
    assert(rtk_read(frame, Ghost)->number == rtk_read(frame, Wail)->number);
}

void declare_fog_model(rtk_game *game) {
    static const uint32_t budgets[] = {RTK_MIN_SEND_BUDGET, 4000};
    rtk_random random = rtk_random_seeded(mix(design.seed, MOST_GHOSTS));
    if (design.has_server_phase && one_in(&random, 3)) {
        rtk_set_send_budget(game, PICK(&random, budgets));
    }
    if (!has_ghosts()) {
        return;
    }
    rtk_audience_desc descs[] = {
        {sizeof *descs, RTK_TYPE(Veil), RTK_AUDIENCE_ROLE, .hides_entity = true},
        {sizeof *descs, RTK_TYPE(Haunt), RTK_AUDIENCE_NEAR, .cell_size = 1,
         .hides_entity = one_in(&random, 2)}};
    for (size_t i = 0; i < RTK_COUNT_(descs); i++) {
        sample_sending(&descs[i], &random);
        rtk_describe_audience(game, &descs[i]);
    }
    rtk_set_audience(game, RTK_TYPE(Crypt), RTK_AUDIENCE_SERVER);
    rtk_publish_event(game, RTK_TYPE(Wail));
    RTK_SYSTEM(game, see_no_ghost, RTK_WITH(Ghost));
    if (one_in(&random, 2)) {
        RTK_SYSTEM(game, drift, RTK_ON_SERVER, RTK_WRITE(Haunt), RTK_READ(Ghost));
        RTK_VIEW(game, check_haunt, RTK_READ(Haunt));
    } else {
        RTK_SYSTEM(game, drift, RTK_ON_SERVER, RTK_PREDICTED, RTK_WRITE(Haunt), RTK_READ(Ghost));
    }
    RTK_SYSTEM(game, stir_ghosts, RTK_ON_SERVER, RTK_USES(ghosts), RTK_WRITE(Crypt),
               RTK_READ(MatchModel), RTK_WRITE(Ghost, RTK_BY_HANDLE));
    RTK_ON(game, rtk_spawned, enter_crypt, RTK_ON_SERVER, RTK_WITH(Ghost), RTK_WRITE(Crypt));
    RTK_ON(game, rtk_destroyed, leave_crypt, RTK_ON_SERVER, RTK_WITH(Ghost), RTK_WRITE(Crypt));
    RTK_ON(game, Banish, banish, RTK_ON_SERVER, RTK_PREDICTED);
    RTK_VIEW(game, check_ghost, RTK_READ(Ghost));
    RTK_LOCAL_ON(game, Wail, check_wail, RTK_READ(Ghost));
}
