// A trace's steps, given field by field: a change to a coded chunk garbles all the steps after it,
// and so seldom gets far into playing. What the writer takes must be read back the same, and
// played.
#include "support/games.h"

enum {
    MAX_STEPS = 400,
    MAX_COMMANDS = 8,
    MACHINES = 4,
    STEP_KINDS = RTK_STEP_PIPELINE + 1
};

const char *const goals[] = {"a played check", "an inherited world", NULL};

// One function both reads and writes a piece, so that seeds and inputs can't drift apart.
typedef struct step_coder {
    rt_buffer *out; // NULL when reading
    rt_reader in;
    const rtk_game *game;
    uint32_t ticks[MACHINES][2]; // the latest of each side, as the next is given relative to it

    // What a step that was read points to.
    rtk_record record;
    rtk_command commands[MAX_COMMANDS];
    uint8_t inputs[FULL_GAME_PLAYERS * RTK_MAX_INPUT_BYTES];
    rtk_devices devices;
    char name[RTK_MAX_PIPELINE_NAME_BYTES + 1];
    uint8_t *world;
} step_coder;

static uint64_t code_number(step_coder *self, uint64_t number, size_t size) {
    if (self->out) {
        rt_put_uint(self->out, number, size);
    }
    return self->out ? number : rt_get_uint(&self->in, size);
}

#define CODE(field, size) ((field) = (__typeof__(field))code_number(self, (uint64_t)(field), size))

static void code_float(step_coder *self, float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    CODE(bits, 4);
    memcpy(value, &bits, sizeof bits);
}

// All that is left of the piece, or else with a size before it.
static rtk_bytes code_bytes(step_coder *self, rtk_bytes bytes, bool is_last) {
    size_t size = is_last ? self->in.left : code_number(self, bytes.size, 2);
    if (self->out) {
        append_to_buffer(self->out, bytes);
        return bytes;
    }
    size = size < self->in.left ? size : self->in.left;
    return (rtk_bytes){rt_get_bytes(&self->in, size), size};
}

static void code_name(step_coder *self, rtk_step *step) {
    rtk_bytes name = {(const uint8_t *)step->name, step->name ? strlen(step->name) : 0};
    name = code_bytes(self, name, true);
    if (!self->out) {
        rtk_text_set(self->name, "%.*s", (int)name.size, name.size ? (const char *)name.data : "");
        step->name = self->name;
    }
}

static void code_world(step_coder *self, rtk_step *step) {
    step->world = code_bytes(self, step->world, true);
    if (!self->out) {
        free(self->world);
        step->world.data = self->world = exact_copy(step->world);
        fix_world_hash(self->game, self->world, step->world.size);
    }
}

static void code_record(step_coder *self, rtk_step *step) {
    rtk_record record = self->out ? *step->record : (rtk_record){.struct_size = sizeof record};
    CODE(step->predicted, 1);
    record.players = code_number(self, record.players, 1) % (1 << FULL_GAME_PLAYERS);
    CODE(record.version, 1);
    for (size_t i = 0; i < FULL_GAME_PLAYERS * rtk_game_get_info(self->game)->input_size; i++) {
        uint8_t byte = (uint8_t)code_number(self, self->out ? record.inputs[i] : 0, 1);
        self->inputs[i] = byte;
    }
    record.command_count = (uint32_t)code_number(self, record.command_count, 1) % MAX_COMMANDS;
    for (uint32_t i = 0; i < record.command_count; i++) {
        rtk_command command = self->out ? record.commands[i] : (rtk_command){0};
        CODE(command.player.number, 1);
        command.encoded = code_bytes(self, command.encoded, false);
        self->commands[i] = command;
    }
    record.patch = code_bytes(self, record.patch, false);
    record.restricted = code_bytes(self, record.restricted, true);
    record.tick = step->tick;
    record.inputs = self->inputs;
    record.commands = self->commands;
    self->record = record;
    step->record = &self->record;
}

static void code_match_step(step_coder *self, rtk_step *step) {
    bool is_client = code_number(self, step->side == RTK_SIDE_CLIENT, 1) & 1;
    step->side = is_client ? RTK_SIDE_CLIENT : RTK_SIDE_SERVER;
    uint32_t *latest = &self->ticks[step->machine % MACHINES][is_client];
    size_t size = step->kind <= RTK_STEP_WORLD ? 4 : 1;
    uint32_t ahead = (uint32_t)code_number(self, step->tick - *latest + 128, size);
    step->tick = *latest + ahead - 128;
    *latest = step->kind <= RTK_STEP_RESTORE ? step->tick : *latest;
    if (step->kind == RTK_STEP_START) {
        CODE(step->seed, 8), CODE(step->secret_seed, 8), CODE(step->epoch, 1);
    } else if (step->kind == RTK_STEP_TICK) {
        code_record(self, step);
    } else if (step->kind != RTK_STEP_RESTORE && CODE(step->has_check, 1)) {
        CODE(step->check, 4);
    }
    if (step->kind <= RTK_STEP_WORLD) {
        code_world(self, step);
    }
}

static void code_frame(step_coder *self, rtk_step *step) {
    rtk_devices devices = self->out ? *step->devices : (rtk_devices){.typed = ""};
    CODE(step->player.number, 1), CODE(step->state, 1), CODE(step->ending, 1);
    code_float(self, &step->blend);
    CODE(step->clock_us, 8);
    code_float(self, &devices.axes[1]);
    CODE(devices.down[1], 1), CODE(devices.typed[0], 1);
    step->screen = (rtk_screen_input){devices.down[1],
                                      (uint8_t)devices.typed[0],
                                      {devices.axes[1], step->blend},
                                      devices.axes[1]};
    self->devices = devices;
    step->devices = &self->devices;
}

// All but its kind, which is the piece's first byte.
static void code_step(step_coder *self, rtk_step *step) {
    CODE(step->machine, 1);
    if (step->kind == RTK_STEP_LAUNCH) {
        CODE(step->headless, 1), CODE(step->version, 1), CODE(step->clock_us, 8);
        code_name(self, step);
    } else if (step->kind < RTK_STEP_FRAME) {
        code_match_step(self, step);
    } else if (step->kind == RTK_STEP_FRAME) {
        code_frame(self, step);
    } else if (step->kind == RTK_STEP_RELOAD) {
        CODE(step->version, 1);
    } else if (step->kind == RTK_STEP_PIPELINE) {
        code_name(self, step);
    }
}

static void put_step(step_coder *writing, rtk_step step) {
    put_piece(writing->out, step.kind, (rtk_bytes){0});
    code_step(writing, &step);
}

// Those of one machine, as the first and with few of its frames, or for UINT32_MAX all.
static rt_buffer pieces_of(const rtk_trace *trace, const rtk_game *game, uint32_t machine) {
    rt_buffer pieces = rt_growing(&plain_memory);
    step_coder writing = {.out = &pieces, .game = game};
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    for (const rtk_step *next; (next = rtk_trace_next(cursor));) {
        rtk_step step = *next;
        step.machine -= machine == UINT32_MAX ? 0 : machine;
        bool is_spare = step.kind == RTK_STEP_FRAME && step.index % 4;
        if (machine == UINT32_MAX || (step.machine == 0 && !is_spare)) {
            put_step(&writing, step);
        }
        reach_if(step.kind == RTK_STEP_START && step.world.size, "an inherited world");
    }
    rtk_trace_cursor_destroy(cursor);
    return pieces;
}

static rtk_trace *open_written(const rt_buffer *file) {
    rtk_trace *trace;
    char problem[RTK_PROBLEM_BYTES];
    REQUIRE(rtk_trace_open(contents_of(file), bounded_allocator, &trace, problem) == RTK_OK,
            "what the writer wrote is refused: %s", problem);
    return trace;
}

void run_input(uint8_t choice, rt_reader in) {
    Flavour flavour = (Flavour)(choice % FLAVOURS);
    const rtk_game *game = full_game(flavour, 1);
    rt_buffer file = rt_growing(&plain_memory);
    rt_buffer written = rt_growing(&plain_memory);
    rtk_trace_writer *writer = open_writer(game, &file);
    step_coder reading = {.game = game};
    step_coder writing = {.out = &written, .game = game};
    for (int i = 0; i < MAX_STEPS && next_piece(&in, &reading.in); i++) {
        rtk_step step = {sizeof step, .kind = (rtk_step_kind)(get_byte(&reading.in) % STEP_KINDS)};
        code_step(&reading, &step);
        rtk_trace_write_step(writer, &step);
        put_step(&writing, step);
    }
    free(reading.world);
    bool is_whole = rtk_trace_writer_close(writer) == RTK_OK;
    rtk_trace *trace = open_written(&file);
    rt_buffer read = pieces_of(trace, game, UINT32_MAX);
    REQUIRE(rtk_trace_get_info(trace)->whole == is_whole, "a failed recording passes for whole");
    written.size = is_whole || written.size < read.size ? written.size : read.size;
    REQUIRE(equal_bytes(contents_of(&read), contents_of(&written)),
            "the steps that are read aren't those that were written");
    play_trace(trace, flavour);
    rtk_trace_close(trace);
    rt_buffer_free(&file);
    rt_buffer_free(&written);
    rt_buffer_free(&read);
}

static void write_seed(const char *name, Flavour flavour, uint32_t machine, size_t max_bytes) {
    rt_buffer file = record_match(flavour, NULL);
    rtk_trace *trace = open_written(&file);
    rt_buffer seed = pieces_of(trace, full_game(flavour, 1), machine);
    seed.size = seed.size < max_bytes ? seed.size : max_bytes;
    save_seed(name, flavour, &seed);
    rtk_trace_close(trace);
    rt_buffer_free(&file);
}

void write_seeds(void) {
    write_seed("ecs-host", WITH_SECRETS, 0, 2500);
    write_seed("ecs-joiner", WITH_SECRETS, 2, 2500);
    write_seed("ecs-successor", WITH_MIGRATION, 1, SIZE_MAX);
    write_seed("adapter-server", ADAPTED, 0, 600);
    write_seed("adapter-joiner", ADAPTED, 1, 1000);
    write_seed("local-saves-joiner", ADAPTED_WITH_LOCAL_SAVES, 1, 1000);
}
