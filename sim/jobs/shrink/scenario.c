// Writes a scenario's options, and its actions with the waits between them.
#include "shrink/scenario.h"

#include "game/mask.h"
#include "shrink/action_text.h"
#include "shrink/plan_shape.h"

#include <stdlib.h>

#define LAST_WAIT_GRAIN_US (100 * MILLISECOND_US)

// ---- Actions and waits

static void write_wait(scenario_writer *w, uint64_t until_us, bool is_last) {
    if (until_us == w->now_us) {
        return;
    }
    join_wait waits = w->joining && !is_last ? w->desc->waits : JOIN_WAIT_EXACTLY;
    if (waits < JOIN_WAIT_AS_PLANNED) {
        fputs("  sim:wait_until_playing()\n", w->out);
    }
    if (waits != JOIN_WAIT_UNTIL_PLAYING) {
        fputs("  sim:wait(", w->out);
        write_duration(w, until_us - w->now_us);
        fputs(")\n", w->out);
    }
    w->now_us = until_us;
    w->joining = false;
}

static void write_lookup(scenario_writer *w, const entity_lookup *lookup) {
    write_wait(w, lookup->at_us > w->now_us ? lookup->at_us : w->now_us, false);
    fputs("  ", w->out);
    lua_write_entity(w->out, &w->named, lookup->entity);
    if (!lookup->pattern) {
        fputs(" = sim:unknown_entity()\n", w->out);
        return;
    }
    fputs(" = expect.entity(", w->out);
    if (lookup->machine) {
        write_machine_name(w, lookup->machine);
    }
    fprintf(w->out, "%s, %s, %u)\n",
            !lookup->machine                       ? "sim:world()"
            : lookup->which == RTK_WORLD_PREDICTED ? ":predicted()"
                                                   : ":confirmed()",
            lookup->pattern, lookup->nth);
}

static void write_actions(scenario_writer *w) {
    const entity_lookups *entities = w->desc->entities;
    size_t found = 0;
    fputs(entities->count ? "  local entities = {}\n" : "", w->out);
    const plan *steps = w->steps;
    for (size_t i = FIXED_ACTIONS, length; i < steps->actions.count; i += length) {
        const action *step = &steps->actions.items[i];
        bool is_new = next_mention_of(steps, step->machine, 0) == i;
        length = is_new ? plan_group_length(steps, i) : 1;
        for (; found < entities->count && entities->items[found].before_action <= i; found++) {
            write_lookup(w, &entities->items[found]);
        }
        write_wait(w, step->at_us, false);
        fputs("  ", w->out);
        if (is_new) {
            write_machine_start(w, i, length);
        } else {
            write_action_call(w, step);
        }
        fputc('\n', w->out);
        w->joining |= step[length - 1].kind == ACTION_JOIN;
    }
    uint64_t grains = (steps->end_us - w->now_us) / LAST_WAIT_GRAIN_US + 1;
    bool is_exact = w->desc->waits == JOIN_WAIT_EXACTLY;
    write_wait(w, is_exact ? steps->end_us : w->now_us + grains * LAST_WAIT_GRAIN_US, true);
}

// ---- Options and expectations

static void write_expectations(scenario_writer *w) {
    for (size_t i = 0; i < w->steps->expected.count; i++) {
        const expected_finding *expected = &w->steps->expected.items[i];
        fprintf(w->out, "  expect.finding({ kind = \"%s\"", finding_kind_name(expected->kind));
        w->opener = NULL;
        if (option(w, expected->check, "check")) {
            lua_write_string(w->out, expected->check);
        }
        if (option(w, expected->machine, "machine")) {
            lua_write_string(w->out, expected->machine);
        }
        fputs(" })\n", w->out);
    }
}

// The plan may lose clients on purpose. Those that must stay are listed in the requirements.
static void write_requirements(scenario_writer *w) {
    fputs("  allow_disconnects = true,\n  requires = ", w->out);
    w->opener = "{ ";
    for (size_t i = 0; i < w->desc->required_count; i++) {
        const requirement *list = &w->desc->required[i];
        option(w, list->count > 0, list->key);
        for (size_t at = 0; at < list->count; at++) {
            fputs(at ? ", " : "{ ", w->out);
            lua_write_string(w->out, list->names[at]);
        }
        fputs(list->count ? " }" : "", w->out);
    }
    fputs(w->opener ? "{},\n" : " },\n", w->out);
}

static void write_header(scenario_writer *w) {
    const run_options *options = w->desc->options;
    const action *server = w->steps->actions.items;
    fputs("-- Written by retick shrink from a failing run. The built-in checks fail this scenario "
          "for as\n"
          "-- long as the game has the bug. It also fails if the run no longer reaches everything "
          "that\n"
          "-- `requires` lists.\nscenario(",
          w->out);
    lua_write_string(w->out, w->desc->name);
    fputs(", {\n  game = ", w->out);
    lua_write_string(w->out, w->desc->game_name);
    fprintf(w->out, ",\n  seed = %" PRIu64 ",\n", w->steps->seed);
    if (options->players && rtk_game_get_info(w->desc->game)->adapter) {
        fprintf(w->out, "  players = %u,\n", options->players);
    }
    size_t written = 0;
    for (size_t i = 0; i < options->ignored_count; i++) {
        if (!mask_entry_is_automatic(options->ignored[i])) {
            fputs(written++ ? ", " : "  ignore = { ", w->out);
            lua_write_string(w->out, options->ignored[i]);
        }
    }
    fputs(written ? " },\n" : "", w->out);
    w->opener = "  settings = { ";
    for (size_t i = 0; i < options->setting_count; i++) {
        option(w, true, options->settings[i].key);
        lua_write_string(w->out, options->settings[i].value);
    }
    end_options(w, " },\n");
    w->opener = "  server = { ";
    flag_option(w, !server->start.headless, "plays");
    write_action_options(w, server);
    write_action_options(w, server + 1);
    end_options(w, " },\n");
    write_requirements(w);
    fputs("}, function(sim)\n", w->out);
}

void scenario_write(FILE *out, const scenario_desc *desc) {
    scenario_writer w = {out, desc, desc->steps, .now_us = 0};
    write_header(&w);
    write_expectations(&w);
    write_actions(&w);
    fputs("end)\n", out);
    free(w.named.items);
}
