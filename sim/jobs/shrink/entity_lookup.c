// Watches a run for the entities that its plan names, and describes each by its components, its
// owner and its order of spawning.
#include "shrink/entity_lookup.h"

#include "base/digest.h"
#include "cluster/observer.h"
#include "shrink/lua_text.h"
#include "values/fields.h"

#include <retick/builtins.h>
#include <stdlib.h>
#include <string.h>

const rtk_type_info *action_data_type(const rtk_game *game, const action *step) {
    const rtk_type *input = rtk_game_get_info(game)->input;
    bool is_input = step->kind == ACTION_INPUT || step->kind == ACTION_ROLL_BACK;
    bool is_command = step->kind == ACTION_COMMAND || step->kind == ACTION_SERVER_COMMAND;
    const char *name = is_command ? step->text : is_input && input ? input->name : NULL;
    const rtk_type_info *info = name ? rtk_game_find_type(game, name) : NULL;
    return info && (!step->data || step->data_size == info->type->size) ? info : NULL;
}

// The entities are those that the script's text will name, so they are found by writing that.
static entity_lookups list_named(const rtk_game *game, const plan *steps) {
    entity_lookups lookups = {0};
    if (!game || rtk_game_get_info(game)->adapter) {
        return lookups;
    }
    entity_list named = {0};
    char *text;
    size_t size;
    FILE *unused = must_have(open_memstream(&text, &size));
    for (size_t i = 0; i < steps->actions.count; i++) {
        const action *step = &steps->actions.items[i];
        const rtk_type_info *info = step->data ? action_data_type(game, step) : NULL;
        if (info) {
            lua_write_value(unused, &named, game, info->type, step->data);
        } else if (step->kind == ACTION_GIVE_CONTROL) {
            lua_write_entity(unused, &named, step->seat.entity);
        }
        while (lookups.count < named.count) {
            rtk_entity entity = named.items[lookups.count];
            *ARRAY_PUSH(&lookups) = (entity_lookup){entity, i, i, .at_us = step->at_us};
        }
    }
    fclose(unused);
    free(text);
    free(named.items);
    return lookups;
}

// ---- Describing an entity

typedef struct description {
    const rtk_world *world;
    rtk_entity entity;
    entity_list matches; // those that match what has been written so far
    FILE *out;
    bool is_open;
} description;

static bool matches_entity(const description *d, rtk_entity other, const rtk_type *type,
                           const rtk_field *field) {
    const uint8_t *own = rtk_world_get(d->world, d->entity, type);
    const uint8_t *its = rtk_world_get(d->world, other, type);
    return own && its && field ? !memcmp(own + field->offset, its + field->offset, field->size)
                               : !own == !its;
}

// Keeps the entities that agree with this one in having the component, or in this field of it.
// False if that removes none.
static bool narrow(description *d, const rtk_type *type, const rtk_field *field) {
    size_t before = d->matches.count;
    d->matches.count = 0;
    for (size_t i = 0; i < before; i++) {
        if (matches_entity(d, d->matches.items[i], type, field)) {
            d->matches.items[d->matches.count++] = d->matches.items[i];
        }
    }
    return d->matches.count < before;
}

static void write_key(FILE *out, bool *is_open, const char *name) {
    fputs(*is_open ? ", " : "{ ", out);
    *is_open = true;
    lua_write_key(out, name);
}

// Plain numbers change whenever the game is tuned, so only players and named values are used.
static void write_component(description *d, const rtk_type_info *info, const uint8_t *value) {
    bool is_open = false;
    bool is_owner = strcmp(info->type->name, RTK_TYPE(rtk_owner)->name) == 0;
    write_key(d->out, &d->is_open, info->type->name);
    for (const rtk_field *field = info->fields; field < info->fields + info->field_count; field++) {
        bool is_player = field->values.kind == RTK_KIND_PLAYER;
        if (field->form != RTK_FORM_SINGLE || (!is_player && !field->names)) {
            continue;
        }
        uint64_t number = load_integer(value + field->offset, field->values);
        size_t size;
        const char *name = value_name(field, number, &size);
        if ((name || is_player) && (narrow(d, info->type, field) || is_owner)) {
            char *text = name ? must_format("%.*s", (int)size, name) : NULL;
            write_key(d->out, &is_open, field->name);
            if (text) {
                lua_write_string(d->out, text);
            } else {
                fprintf(d->out, "%u", (unsigned)number);
            }
            free(text);
        }
    }
    fputs(is_open ? " }" : "{}", d->out);
}

// Writes all the components that the entity has, and the absent ones that distinguish it.
static void write_pattern(description *d) {
    const rtk_game *game = rtk_world_game(d->world);
    const rtk_type_info *info;
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        if (is_game_component(info) && rtk_world_get(d->world, d->entity, info->type)) {
            narrow(d, info->type, NULL);
        }
    }
    for (uint32_t i = 0; (info = rtk_game_type(game, i)); i++) {
        const uint8_t *value =
            is_game_component(info) ? rtk_world_get(d->world, d->entity, info->type) : NULL;
        if (value) {
            write_component(d, info, value);
        } else if (is_game_component(info) && narrow(d, info->type, NULL)) {
            write_key(d->out, &d->is_open, info->type->name);
            fputs("false", d->out);
        }
    }
    fputs(d->is_open ? " }" : "{}", d->out);
}

static void describe(entity_lookup *lookup, machine_world in) {
    free(lookup->machine);
    free(lookup->pattern);
    lookup->machine = in.which == RTK_WORLD_SERVER ? NULL : must_copy(in.machine->name);
    lookup->which = in.which;
    size_t size;
    description d = {in.world, lookup->entity,
                     .out = must_have(open_memstream(&lookup->pattern, &size))};
    for (rtk_entity each = {0}; rtk_world_next(in.world, NULL, &each);) {
        *ARRAY_PUSH(&d.matches) = each;
    }
    write_pattern(&d);
    fclose(d.out);
    lookup->nth = 1;
    for (size_t i = 0; i < d.matches.count; i++) {
        int32_t later = rtk_ticks_after(d.entity.born, d.matches.items[i].born);
        lookup->nth += later > 0 || (later == 0 && d.matches.items[i].slot < d.entity.slot);
    }
    free(d.matches.items);
}

// ---- When to look

// The best moment is just before an action, and as close to the first use as possible. An entity
// that exists only between two actions is looked up when it appears.
static void look(entity_lookups *lookups, const cluster *sim, size_t next_action, bool at_action) {
    for (size_t i = 0; i < lookups->count && !cluster_failed(sim); i++) {
        entity_lookup *lookup = &lookups->items[i];
        bool is_wanted = next_action <= lookup->first_use && (at_action || !lookup->pattern);
        machine_world in =
            is_wanted ? cluster_find_entity(sim, lookup->entity) : (machine_world){0};
        if (in.world) {
            describe(lookup, in);
            lookup->before_action = next_action;
            lookup->at_us = cluster_now_us(sim);
        }
    }
}

static int compare_times(const void *left, const void *right) {
    const entity_lookup *a = left, *b = right;
    const uint64_t keys[][2] = {
        {a->before_action, b->before_action}, {a->at_us, b->at_us}, {a->first_use, b->first_use}};
    for (size_t i = 0; i < RTK_COUNT_(keys); i++) {
        if (keys[i][0] != keys[i][1]) {
            return keys[i][0] < keys[i][1] ? -1 : 1;
        }
    }
    return memcmp(&a->entity, &b->entity, sizeof a->entity);
}

entity_lookups entity_lookups_make(cluster *sim, const plan *steps) {
    entity_lookups lookups = list_named(cluster_game(sim), steps);
    if (!lookups.count) {
        return lookups;
    }
    for (size_t i = 0; i < steps->expected.count; i++) {
        cluster_expect(sim, &steps->expected.items[i]);
    }
    for (size_t i = 0; i <= lookups.items[lookups.count - 1].first_use; i++) {
        const action *step = &steps->actions.items[i];
        while (cluster_now_us(sim) < step->at_us && cluster_step(sim, step->at_us)) {
            look(&lookups, sim, i, false);
        }
        look(&lookups, sim, i, true);
        char *skipped = NULL;
        cluster_apply(sim, step, &skipped);
        free(skipped);
    }
    qsort(lookups.items, lookups.count, sizeof *lookups.items, compare_times);
    return lookups;
}

void entity_lookups_clear(entity_lookups *lookups) {
    for (size_t i = 0; i < lookups->count; i++) {
        free(lookups->items[i].machine);
        free(lookups->items[i].pattern);
    }
    free(lookups->items);
    *lookups = (entity_lookups){0};
}

// ---- Entities that are referred to before they exist

typedef struct spawn_watch {
    const cluster *sim;
    entity_lookups unseen;
    bool has_stepped;
    uint64_t early_references;
} spawn_watch;

static uint64_t bit_of(rtk_entity entity) {
    return UINT64_C(1) << digest_bytes(0, &entity, sizeof entity) % 64;
}

// The actions at time 0 come before any step, so the first step stands for them.
static void watch_spawns(void *context) {
    spawn_watch *watch = context;
    for (size_t i = watch->unseen.count; i-- > 0 && !cluster_failed(watch->sim);) {
        entity_lookup *lookup = &watch->unseen.items[i];
        if (cluster_find_entity(watch->sim, lookup->entity).world) {
            bool is_late = watch->has_stepped && cluster_now_us(watch->sim) > lookup->at_us;
            watch->early_references |= is_late ? bit_of(lookup->entity) : 0;
            *lookup = watch->unseen.items[--watch->unseen.count];
        }
    }
    watch->has_stepped = true;
}

uint64_t play_and_find_early_references(cluster *sim, const plan *steps, bool *applied) {
    spawn_watch watch = {sim, list_named(cluster_game(sim), steps), false, 0};
    cluster_add_observer(sim, (cluster_observer){.stepped = watch_spawns, .context = &watch});
    cluster_play(sim, steps, applied);
    cluster_remove_observer(sim, &watch);
    for (size_t i = 0; i < watch.unseen.count; i++) {
        watch.early_references |= bit_of(watch.unseen.items[i].entity);
    }
    entity_lookups_clear(&watch.unseen);
    return watch.early_references;
}
