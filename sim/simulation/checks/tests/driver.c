// Stands in for the cluster: it opens copies of the game, and collects what the checks report.
#include "checks/tests/driver.h"

#include "base/byte_buffer.h"
#include "game/slots.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

driver_state driver;
driven *server, *ann;

typedef struct build_source {
    game_source source;
    run_options options;
    game_setting settings[2];
} build_source;

static struct {
    driver_desc desc;
    build_source builds[EDITABLE_BUILDS];
    size_t build_count, findings_seen;
    ARRAY_OF(driven *) machines;
    ARRAY_OF(game_copy *) copies;
    string_list texts;
} run;

static sandbox_image *image; // kept while a test's runs play the same game
static const char *image_path;
static unsigned run_number; // within the test, which tells the rows of a table apart

// ---- Results

const char *drive_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = must_vformat(format, arguments);
    va_end(arguments);
    return *ARRAY_PUSH(&run.texts) = text;
}

static const char *summarize(const finding *found) {
    const char *kind =
        found->kind == FINDING_INVARIANT ? "" : drive_format("%s ", finding_kind_name(found->kind));
    char *line =
        (char *)drive_format("%s%s/%s%s%s%s", kind, found->check, found->code ? found->code : "",
                             found->has_tick ? drive_format(" at %" PRIu64, found->tick) : "",
                             found->machine ? drive_format(" on %s", found->machine) : "",
                             found->subject ? drive_format(": %s", found->subject) : "");
    for (char *at = line; (at = strchr(at, '\n'));) {
        *at = '|';
    }
    return line;
}

const char *drive_findings(void) {
    const char *text = "";
    while (run.findings_seen < driver.result.findings.count) {
        const char *line = summarize(&driver.result.findings.items[run.findings_seen++]);
        text = drive_format("%s%s%s", text, *text ? "\n" : "", line);
    }
    return text;
}

const finding *drive_last_finding(void) {
    cr_assert_gt(driver.result.findings.count, 0, "run %u has no finding", run_number);
    return &driver.result.findings.items[driver.result.findings.count - 1];
}

void drive_expect_text(const char *file, int line, const char *actual, const char *expected) {
    cr_expect(actual && expected ? strcmp(actual, expected) == 0 : actual == expected,
              "%s:%d, run %u: got\n%s\nbut expected\n%s", file, line, run_number,
              actual ? actual : "NULL", expected ? expected : "NULL");
}

void drive_expect_number(const char *file, int line, uint64_t actual, uint64_t expected) {
    cr_expect_eq(actual, expected, "%s:%d, run %u: got %" PRIu64 " but expected %" PRIu64, file,
                 line, run_number, actual, expected);
}

static void report(void *context, const finding *found) {
    outcome_add_finding(context, found);
}

static void on_desync(void *context, const char *const names[2], const rtk_world *const worlds[2]) {
    (void)context;
    memcpy(driver.desync_names, names, sizeof driver.desync_names);
    memcpy(driver.desync_worlds, worlds, sizeof driver.desync_worlds);
}

static void on_settled(void *context, const checked_world *settled) {
    (void)context;
    driver.settled = *settled;
    driver.settled_count++;
}

static void on_confirmed(void *context, const checked_world *confirmed) {
    (void)context;
    driver.confirmed = *confirmed;
    driver.confirmed_count++;
}

// ---- Runs and machines

static const game_source *add_source(editable_desc game) {
    cr_assert_lt(run.build_count, EDITABLE_BUILDS);
    editable_builds[run.build_count] = game;
    build_source *build = &run.builds[run.build_count];
    *build = (build_source){
        .source = {image, &build->options, 1},
        .options = {.settings = build->settings,
                    .setting_count = run.desc.option ? 2 : 1,
                    .ignored = &run.desc.ignored,
                    .ignored_count = run.desc.ignored != NULL},
        .settings = {{"build", drive_format("%zu", run.build_count++)}, {run.desc.option, "1"}}};
    return &build->source;
}

static game_copy *open_copy(const game_source *source, size_t slot) {
    char *error = NULL;
    game_copy *copy = game_copy_open(source, (uint32_t)slot, &error);
    cr_assert(copy, "%s", error);
    return *ARRAY_PUSH(&run.copies) = copy;
}

static void end_run(void) {
    EXPECT_FOUND("");
    checks_destroy(driver.checks);
    for (size_t i = 0; i < run.machines.count; i++) {
        driven *machine = run.machines.items[i];
        size_t held_bytes = drive_unload(machine);
        EXPECT_NUMBER(sandbox_last_fault(machine->copy->box) ? 0 : held_bytes, 0);
    }
    while (run.machines.count) {
        free(run.machines.items[--run.machines.count]);
    }
    for (size_t i = 0; i < run.copies.count; i++) {
        game_copy_close(run.copies.items[i]);
    }
    free(run.machines.items);
    free(run.copies.items);
    string_list_clear(&run.texts);
    outcome_clear(&driver.result);
    memset(&run, 0, sizeof run);
    driver = (driver_state){0};
}

void drive_end(void) {
    end_run();
    sandbox_image_free(image);
    image = NULL;
}

static void load_image(const char *path) {
    if (!image || strcmp(path, image_path) != 0) {
        sandbox_image_free(image);
        char *error = NULL;
        image = sandbox_image_load(path, &error);
        image_path = path;
        cr_assert(image, "%s", error);
    }
}

void drive_open(const driver_desc *desc) {
    end_run();
    run_number++;
    run.desc = *desc;
    load_image(desc->adapter ? desc->adapter : STUB_GAME);
    driver.seed = 7;
    driver.players = 3;
    driver.first_tick = desc->first_tick ? desc->first_tick : 10;
    driver.spare = open_copy(add_source(desc->game), SLOT_SPARE);
    driver.checks = checks_create(&(checks_desc){driver.spare, &driver.result, report, on_desync,
                                                 on_settled, on_confirmed, &driver.result});
    if (desc->only_hashes) {
        checks_keep_only_hashes(driver.checks);
    }
}

void drive_open_match(const driver_desc *desc) {
    drive_open(desc);
    server = drive_server("server");
    ann = drive_player("ann", server, 1);
}

driven *drive_start(const char *name, bool headless) {
    driven *machine = *ARRAY_PUSH(&run.machines) = must_allocate(1, sizeof *machine);
    machine->copy = open_copy(driver.spare->source, run.copies.count);
    machine->checked = checks_add_machine(driver.checks, name, machine->copy, headless);
    machine->lacks_orders = !headless;
    return machine;
}

driven *drive_server(const char *name) {
    driven *machine = drive_start(name, true);
    drive_host(machine);
    return machine;
}

driven *drive_player(const char *name, driven *host, uint32_t player) {
    driven *machine = drive_start(name, false);
    drive_join(machine, host, player);
    return machine;
}

game_copy *drive_build(editable_desc build) {
    return open_copy(add_source(build), run.copies.count);
}

void drive_stop(driven *machine, bool cleanly) {
    drive_unload(machine);
    checks_machine_stopped(machine->checked, cleanly);
}

// ---- Worlds

// Only the netcode can give a world a Self, or take a restricted singleton from it. So the linker's
// --wrap=rtk_world_get sends the checks here, where the driver's worlds pose as clients'.
const void *real_world_get(const rtk_world *world, rtk_entity entity,
                           const rtk_type *type) __asm__("__real_rtk_world_get");
const void *wrap_world_get(const rtk_world *world, rtk_entity entity,
                           const rtk_type *type) __asm__("__wrap_rtk_world_get");

const void *wrap_world_get(const rtk_world *world, rtk_entity entity, const rtk_type *type) {
    bool is_posed = run.desc.game.has_secrets && type->role == RTK_ROLE_SINGLETON;
    for (size_t m = 0; is_posed && m < run.machines.count; m++) {
        const driven *machine = run.machines.items[m];
        for (size_t i = 0; i < machine->worlds.count; i++) {
            const driven_world *held = &machine->worlds.items[i];
            if (held->world != world) {
                continue;
            }
            if (same_type(type, RTK_TYPE(rtk_self))) {
                return held->lacks_self ? NULL : &held->self;
            }
            if (same_type(type, RTK_TYPE(Orders)) ? held->lacks_orders
                                                  : strcmp(type->name, "rtk_seats") == 0) {
                return NULL;
            }
        }
    }
    return real_world_get(world, entity, type);
}

static const rtk_world *hold(driven *machine, const rtk_world *world) {
    rtk_player player = machine->info.player;
    rtk_self self = {0};
    if (machine->wrong_self) {
        self = *machine->wrong_self;
    } else if (player.number && rtk_world_players(world) >> (player.number - 1) & 1) {
        self = rtk_world_seat(world, player);
    }
    *ARRAY_PUSH(&machine->worlds) =
        (driven_world){world, self, machine->lacks_self, machine->lacks_orders};
    return machine->world = world;
}

static void create_match(void *argument) {
    driven *machine = argument;
    rtk_match_destroy(machine->match);
    rtk_match_create(&(rtk_match_desc){.struct_size = sizeof(rtk_match_desc),
                                       .game = machine->checked->game,
                                       .allocator = machine->copy->allocator,
                                       .seed = driver.seed,
                                       .first_tick = driver.first_tick,
                                       .secret_seed = driver.secret_seed},
                     &machine->match);
}

const rtk_world *drive_new_match(driven *machine) {
    cr_assert(!sandbox_call(machine->copy->box, create_match, machine) && machine->match);
    return hold(machine, rtk_match_snapshot(machine->match));
}

const rtk_world *drive_step(driven *machine, const char *edits) {
    static uint8_t encoded[DRIVER_MAX_EDITS][RTK_MAX_COMMAND_BYTES];
    static rtk_command commands[DRIVER_MAX_EDITS];
    uint32_t count = 0;
    for (; *(edits += strspn(edits, ", ")); edits += strcspn(edits, ","), count++) {
        cr_assert_lt(count, DRIVER_MAX_EDITS);
        size_t size = editable_encode(machine->copy->game, edits, encoded[count]);
        commands[count].encoded = (rtk_bytes){encoded[count], size};
    }
    machine->record = (rtk_record){.struct_size = sizeof(rtk_record),
                                   .tick = rtk_world_tick(machine->world) + 1,
                                   .players = driver.players,
                                   .inputs = driver.inputs,
                                   .commands = commands,
                                   .command_count = count,
                                   .version = driver.version};
    if (rtk_match_step(machine->match, &machine->record) != RTK_OK) {
        cr_assert_fail("%s", rtk_match_error(machine->match));
    }
    return hold(machine, rtk_match_snapshot(machine->match));
}

void drive_restore(driven *machine, const rtk_world *world) {
    cr_assert_eq(rtk_match_restore(machine->match, world), RTK_OK);
    machine->world = world;
}

static void append(void *context, rtk_bytes bytes) {
    byte_buffer *saved = context;
    size_t offset = saved->size;
    byte_buffer_resize(saved, offset + bytes.size);
    memcpy(saved->data + offset, bytes.data, bytes.size);
}

const rtk_world *drive_copy(driven *machine, const rtk_world *world) {
    if (!machine->match) {
        drive_new_match(machine);
    }
    byte_buffer saved = {0};
    rtk_world_save(world, append, &saved);
    const rtk_world *loaded = NULL;
    rtk_match_load(machine->match, (rtk_bytes){saved.data, saved.size}, &loaded);
    free(saved.data);
    drive_restore(machine, loaded);
    return hold(machine, loaded);
}

rtk_entity drive_entity(const driven *machine, uint32_t id) {
    for (size_t i = machine->worlds.count; id && i-- > 0;) {
        const rtk_world *world = machine->worlds.items[i].world;
        for (rtk_entity entity = {0}; rtk_world_next(world, RTK_TYPE(Id), &entity);) {
            if (((const Id *)rtk_world_get(world, entity, RTK_TYPE(Id)))->value == id) {
                return entity;
            }
        }
    }
    cr_assert_eq(id, 0, "no entity has the id %u", id);
    return (rtk_entity){0};
}

size_t drive_unload(driven *machine) {
    for (size_t i = 0; i < machine->worlds.count; i++) {
        rtk_world_release(machine->worlds.items[i].world);
    }
    free(machine->worlds.items);
    memset(&machine->worlds, 0, sizeof machine->worlds);
    rtk_match_destroy(machine->match);
    machine->match = NULL;
    machine->world = NULL;
    return machine->copy->held_bytes;
}

// ---- Notes

void drive_note_world(driven *machine, rtk_side side, rtk_note_kind kind, const rtk_world *world) {
    checks_note(machine->checked, &(rtk_note){.kind = kind,
                                              .side = side,
                                              .tick = rtk_world_tick(world),
                                              .record = &machine->record,
                                              .world = world});
}

void drive_take_over(driven *machine, uint32_t epoch) {
    NOTE(machine, SERVER, WORLD, .tick = rtk_world_tick(machine->world), .world = machine->world,
         .number = driver.seed, .secret_seed = driver.secret_seed, .epoch = epoch);
    machine->info.state = RTK_PLAYING;
    machine->info.hosting = true;
    machine->info.epoch = epoch;
    checks_call_returned(machine->checked, &machine->info, false);
}

void drive_host(driven *machine) {
    drive_new_match(machine);
    drive_take_over(machine, 0);
}

void drive_receive(driven *machine, const rtk_world *world, uint32_t epoch) {
    const rtk_world *own = drive_copy(machine, world);
    NOTE(machine, CLIENT, WORLD, .tick = rtk_world_tick(own), .world = own, .epoch = epoch);
}

void drive_join(driven *machine, driven *host, uint32_t player) {
    checks_datagram_sent(machine->checked, host->checked, 1);
    machine->info.player.number = player;
    drive_receive(machine, host->world, host->info.epoch);
    machine->info.state = RTK_PLAYING;
    machine->info.epoch = host->info.epoch;
    machine->info.predicted_tick = rtk_world_tick(machine->world);
    checks_call_returned(machine->checked, &machine->info, false);
}

void drive_leave(driven *machine) {
    NOTE(machine, LOCAL, STATE, .number = RTK_IDLE);
    machine->info = (rtk_machine_info){0};
    checks_call_returned(machine->checked, &machine->info, false);
}

void drive_settle(driven *machine, const char *edits) {
    drive_step(machine, edits);
    NOTE(machine, SERVER, TICK_BEGIN, .tick = machine->record.tick, .record = &machine->record);
    NOTE_WORLD(machine, SERVER, CONFIRMED, machine->world);
}

void drive_confirm(driven *machine, const char *edits) {
    NOTE_WORLD(machine, CLIENT, CONFIRMED, drive_step(machine, edits));
}

void drive_settle_many(driven *machine, uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        drive_settle(machine, "");
        if (i > 0) {
            driven_world *latest = &machine->worlds.items[--machine->worlds.count];
            rtk_world_release(latest[-1].world);
            latest[-1] = *latest;
        }
    }
}

void drive_return(driven *machine) {
    checks_call_returned(machine->checked, &machine->info, true);
}

const rtk_declaration *drive_declaration(const driven *machine, const char *name) {
    const rtk_declaration *code;
    for (uint32_t i = 0; (code = rtk_game_declaration(machine->checked->game, i)); i++) {
        if (strcmp(code->name, name) == 0) {
            break;
        }
    }
    cr_assert(code, "nothing is declared as %s", name);
    return code;
}
