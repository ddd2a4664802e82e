// Carries out the cues and commands of puppets.
#include "types.h"

#include <string.h>

RTK_QUERY(puppets, RTK_READ(Puppet));

static rtk_entity puppet_called(rtk_tick *tick, const char *name) {
    for (rtk_rows rows = rtk_each(tick, &puppets); rtk_next(&rows);) {
        const Puppet *puppet = rtk_read(&rows, Puppet);
        for (uint32_t i = 0; i < rows.count; i++) {
            if (strcmp(puppet[i].name, name) == 0) {
                return rows.entities[i];
            }
        }
    }
    return (rtk_entity){0};
}

static void spawn_puppet(rtk_tick *tick, const Cue *cue) {
    Puppet puppet = {.value = cue->value};
    rtk_text_set(puppet.name, "%s", cue->name);
    rtk_entity entity = rtk_spawn(tick, RTK_COPY(Puppet, &puppet), RTK_DEFAULT(Body));
    if (cue->verb == SPAWN_PLAIN) {
        rtk_add(tick, entity, RTK_DEFAULT(Plain));
    }
}

static void remake(rtk_tick *tick, rtk_entity entity) {
    rtk_remove(tick, entity, Puppet);
    rtk_remove(tick, entity, Body);
    rtk_add(tick, entity, RTK_COPY(Puppet, rtk_get(tick, entity, Puppet)));
    rtk_add(tick, entity, RTK_COPY(Body, rtk_get(tick, entity, Body)));
}

static void pack(rtk_tick *tick, rtk_entity entity, int32_t value) {
    const Bag *old = rtk_get(tick, entity, Bag);
    Bag bag = old ? *old : (Bag){.label = ""};
    rtk_text_set(bag.label, "last packed: %d", value);
    rtk_list_push(&bag.list, value);
    rtk_set_add(&bag.set, value);
    int32_t index = rtk_map_add(&bag.map, value);
    if (index >= 0) {
        bag.map.values[index]++;
    }
    if (rtk_grid_resize(&bag.grid, 2, bag.list.count)) {
        bag.grid.cells[2 * bag.list.count - 1] = value;
    }
    rtk_add(tick, entity, RTK_COPY(Bag, &bag));
}

static void pull_strings(rtk_tick *tick, rtk_entity entity, const Cue *cue) {
    switch (cue->verb) {
    case DESTROY: rtk_destroy(tick, entity); break;
    case DRESS: rtk_add(tick, entity, RTK_VALUE(Costume, cue->value)); break;
    case UNDRESS: rtk_remove(tick, entity, Costume); break;
    case REMAKE: remake(tick, entity); break;
    case RING: rtk_emit(tick, entity, RTK_VALUE(Bell, cue->value)); break;
    case TOUCH: rtk_emit(tick, entity, RTK_DEFAULT(Touch)); break;
    case SET: rtk_edit(tick, entity, Puppet)->value = cue->value; break;
    case ROLL:
        rtk_edit(tick, entity, Puppet)->value =
            (int32_t)rtk_random_below(rtk_match_random(tick), 1U << 30);
        break;
    case JUMP: rtk_snap(tick, entity); // fall through
    case SHOVE: rtk_edit(tick, entity, Body)->position.x += (float)cue->value; break;
    case WALK: rtk_edit(tick, entity, Body)->speed = (float)cue->value; break;
    case GIVE: rtk_add(tick, entity, RTK_VALUE(rtk_owner, {(uint32_t)cue->value})); break;
    case PACK: pack(tick, entity, cue->value); break;
    default: break;
    }
}

static void carry_out(rtk_tick *tick, const Cue *cue) {
    if (cue->verb == SPAWN || cue->verb == SPAWN_PLAIN) {
        spawn_puppet(tick, cue);
    } else if (cue->verb == CROWD) {
        for (int32_t i = 0; i < cue->value; i++) {
            rtk_spawn(tick, RTK_VALUE(Extra, rtk_random_bits(rtk_match_random(tick))));
        }
    } else {
        rtk_entity entity = puppet_called(tick, cue->name);
        rtk_require(tick, rtk_alive(tick, entity), "there is no puppet called \"%s\"", cue->name);
        if (rtk_alive(tick, entity)) {
            pull_strings(tick, entity, cue);
        }
    }
}

static void perform(rtk_tick *tick) {
    Play *play = rtk_write(tick, Play);
    play->running = rtk_read(tick, Perform)->cues;
    play->clock = 0;
}

static void rehearse(rtk_tick *tick) {
    const Rehearse *command = rtk_read(tick, Rehearse);
    Play *play = rtk_write(tick, Play);
    play->take = command->take;
    play->straight = command->straight;
    play->twisted = command->twisted;
}

static void start_play(rtk_tick *tick) {
    uint8_t take = rtk_read(tick, Play)->take;
    bool start = false;
    bool twist = false;
    for (rtk_player player = {1}; player.number <= PLAYERS; player.number++) {
        start |= rtk_input(tick, player, Controls)->start == take;
        twist |= rtk_input(tick, player, Controls)->twist == take;
    }
    if (take != 0 && start) {
        Play *play = rtk_write(tick, Play);
        *play = (Play){.running = twist ? play->twisted : play->straight};
    }
}

static void run_play(rtk_tick *tick) {
    if (rtk_read(tick, Play)->running.count == 0) {
        return;
    }
    Play *play = rtk_write(tick, Play);
    while (play->running.count > 0 && play->running.items[0].tick <= play->clock) {
        carry_out(tick, &play->running.items[0]);
        rtk_list_remove(&play->running, 0);
    }
    play->clock++;
}

static void walk(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        body[i].position.x += body[i].speed;
    }
}

static void count_steps(rtk_tick *tick) {
    Stage *stage = rtk_write(tick, Stage);
    for (uint32_t i = 0; i < PLAYERS; i++) {
        stage->steps[i] += rtk_input(tick, (rtk_player){i + 1}, Controls)->step;
    }
}

static void call_roll(rtk_tick *tick) {
    Stage *stage = rtk_write(tick, Stage);
    size_t length = 0;
    for (rtk_rows rows = rtk_each(tick, &puppets); rtk_next(&rows);) {
        const Puppet *puppet = rtk_read(&rows, Puppet);
        for (uint32_t i = 0; i < rows.count && length + 1 < sizeof stage->roll_call; i++) {
            stage->roll_call[length++] = puppet[i].name[0];
        }
    }
    stage->roll_call[length] = '\0';
}

static void ring(rtk_tick *tick) {
    rtk_write(tick, Puppet)->value += 1;
    rtk_emit(tick, tick->entities[0], RTK_DEFAULT(Echo));
}

static void echo(rtk_tick *tick) {
    rtk_write(tick, Puppet)->value += 10;
}

static void sign(rtk_tick *tick) {
    const Sign *command = rtk_read(tick, Sign);
    Guestbook *book = rtk_write(tick, Guestbook);
    Signature line = {tick->sender, command->number, (uint32_t)strlen(command->remark)};
    rtk_list_push(&book->lines, line);
}

static void poke(rtk_tick *tick) {
    Puppet *puppet = rtk_edit(tick, rtk_read(tick, Poke)->target, Puppet);
    if (puppet) {
        puppet->value += 100;
    } else {
        rtk_reach(tick, "poked-nothing");
    }
}

void declare_match(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Extra));
    RTK_ON(game, Perform, perform, RTK_WRITE(Play));
    RTK_ON(game, Rehearse, rehearse, RTK_WRITE(Play));
    RTK_ON(game, Sign, sign, RTK_WRITE(Guestbook));
    RTK_ON(game, Poke, poke, RTK_WRITE(Puppet, RTK_BY_HANDLE));
    RTK_ON(game, Bell, ring, RTK_WRITE(Puppet));
    RTK_ON(game, Echo, echo, RTK_WRITE(Puppet));

    RTK_SYSTEM(game, start_play, RTK_WRITE(Play));
    RTK_SYSTEM(game, run_play, RTK_WRITE(Play), RTK_USES(puppets), RTK_WRITE(Puppet, RTK_BY_HANDLE),
               RTK_WRITE(Body, RTK_BY_HANDLE), RTK_READ(Bag, RTK_BY_HANDLE));
    RTK_SYSTEM(game, walk, RTK_WRITE(Body));
    RTK_SYSTEM(game, count_steps, RTK_WRITE(Stage));
    RTK_SYSTEM(game, call_roll, RTK_WRITE(Stage), RTK_USES(puppets));
}
