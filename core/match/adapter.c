// An adapter behind the interface that the netcode sees. A world is a save, with the hash and the
// description that the instance gave at that moment, as it can't be asked for them later. A
// lockstep game has no save, so its worlds can be compared but not returned to.
#include "match/instance.h"
#include "world/hash.h"

#include <retick/containers.h>

enum {
    RELOAD_EVERY_TICKS = 5
};

typedef struct rt_adapted_world {
    rtk_world world;
    uint64_t hash, seed, elapsed;
    uint32_t instance_number; // 0 for one that was loaded
    rt_buffer saved;          // or the history, from when it is loaded until it is restored
    rt_buffer description;
    struct rt_adapted_world *next_spare;
} rt_adapted_world;

static void start(rtk_match *match, const rtk_match_desc *desc) {
    rt_adapted *self = (rt_adapted *)match;
    const rtk_game_info *game = &match->game->info;
    self->live = (rtk_world){.match = match, .tick = desc->first_tick};
    self->history =
        (rt_history){rt_growing(&match->memory), (size_t)game->max_players * game->input_size};
    self->past.joined = rt_growing(&match->memory);
    self->inputs = rt_alloc(&match->memory, rt_adapter_input_bytes(game->adapter));
    match->has_world = self->inputs && !desc->replica && !desc->inherited.size &&
                       rt_instance_create(self, desc->seed);
}

static void stop(rtk_match *match) {
    rt_instance_destroy((rt_adapted *)match);
}

static void free_match(rtk_match *match) {
    rt_adapted *self = (rt_adapted *)match;
    while (self->spare_worlds) {
        rt_adapted_world *spare = self->spare_worlds;
        self->spare_worlds = spare->next_spare;
        rt_buffer_free(&spare->saved);
        rt_buffer_free(&spare->description);
        rt_free(&match->memory, spare, sizeof *spare);
    }
    rt_buffer_free(&self->history.runs);
    rt_buffer_free(&self->past.joined);
    rt_free(&match->memory, self->inputs, rt_adapter_input_bytes(rt_adapter_of(match)));
}

static const rtk_world *live(rtk_match *match) {
    return &((rt_adapted *)match)->live;
}

static void step(rtk_match *match, const rtk_record *record) {
    rt_adapted *self = (rt_adapted *)match;
    if (rt_sends_history(match)) {
        rt_remember_joins(self, record->players & ~self->live.players);
    }
    self->live.tick = record->tick;
    self->live.players = record->players;
    rt_instance_advance(self, record->players, record->inputs);
}

static void frame(rtk_match *match, rtk_player player, float dt) {
    rt_adapted *self = (rt_adapted *)match;
    if (self->instance && rt_adapter_of(match)->frame) {
        self->has_run_frames = true;
        rt_adapter_of(match)->frame(self->instance, (int)player.number - 1, dt);
    }
}

static void free_world(rtk_world *world) {
    rt_adapted *self = (rt_adapted *)world->match;
    ((rt_adapted_world *)world)->next_spare = self->spare_worlds;
    self->spare_worlds = (rt_adapted_world *)world;
}

static rt_adapted_world *new_world(rt_adapted *self, uint32_t tick, uint64_t players) {
    rt_memory *memory = &self->match.memory;
    rt_adapted_world *world = self->spare_worlds;
    if (world) {
        self->spare_worlds = world->next_spare;
    } else if ((world = rt_alloc(memory, sizeof *world))) {
        world->saved = world->description = rt_growing(memory);
    } else {
        return NULL;
    }
    world->world = (rtk_world){&self->match, 1, tick, players, NULL};
    world->description.size = 0;
    world->instance_number = 0;
    return world;
}

static void capture_from_host(const rtk_build_desc *host, rt_buffer *out) {
    const rtk_save_reader *reader = host->save_reader;
    if (reader && reader->struct_size > offsetof(rtk_save_reader, capture) && reader->capture) {
        rtk_bytes state = reader->capture(host->save_reader_context);
        rt_put_bytes(out, state.data, state.size);
    }
}

static void capture(rt_adapted *self, rt_adapted_world *world) {
    const rtk_adapter *adapter = rt_adapter_of(&self->match);
    world->instance_number = self->instance_number;
    world->seed = self->seed;
    world->elapsed = self->elapsed;
    // Trying the previous size first usually avoids a second call of `save`.
    world->saved.size = 0;
    rt_buffer_reach(&world->saved, self->last_save_bytes);
    if (self->instance && self->match.game->info.lockstep) {
        capture_from_host(&self->match.game->host, &world->saved);
    } else if (self->instance && rt_instance_save(self, &world->saved)) {
        self->last_save_bytes = world->saved.size;
    }
    if (self->instance && adapter->describe) {
        rt_record_description(adapter, self->instance, &world->description);
    }
}

static uint64_t hash_by_host(const rtk_build_desc *host, const rt_adapted_world *world) {
    return host->save_reader->hash(host->save_reader_context, world->world.tick,
                                   (rtk_bytes){world->saved.data, world->saved.size});
}

static rtk_world *snapshot(rtk_match *match) {
    rt_adapted *self = (rt_adapted *)match;
    const rtk_adapter *adapter = rt_adapter_of(match);
    rt_adapted_world *world = new_world(self, self->live.tick, self->live.players);
    if (!world) {
        return NULL;
    }
    capture(self, world);
    const rt_buffer *compared = adapter->describe ? &world->description : &world->saved;
    const rtk_build_desc *host = &match->game->host;
    if (adapter->hash && self->instance) {
        world->hash = rt_hash_fold(0, adapter->hash(self->instance));
    } else if (host->save_reader && !adapter->describe) {
        world->hash = hash_by_host(host, world);
    } else {
        world->hash = rt_hash(compared->data, compared->size);
    }
    // With no save to check the game's own checksum against, everything that there is counts.
    bool counts_all = match->game->info.lockstep && host->save_reader;
    if (counts_all && adapter->hash && adapter->describe) {
        world->hash = rt_hash_fold(world->hash, rt_hash(compared->data, compared->size));
    }
    if (counts_all && (adapter->hash || adapter->describe)) {
        world->hash = rt_hash_fold(world->hash, hash_by_host(host, world));
    }
    // Many games start in the same state for any seed, but two matches must have different hashes.
    world->hash = rt_hash_fold(world->hash, self->seed);
    return &world->world;
}

// A lockstep game's instance has run only settled ticks, so it can go on unless it has desynced.
static bool can_continue(const rt_adapted *self, uint64_t seed, rt_reader history) {
    return self->match.game->info.lockstep && self->instance && self->seed == seed &&
           !self->match.has_desynced &&
           rt_history_is_start_of(&self->history, self->elapsed, history);
}

// The instance, or a new one, runs the match so far. It then makes the save that the world lacked.
static void catch_up(rt_adapted *self, rt_adapted_world *world) {
    rt_reader history = rt_read_past_players(rt_reading(world->saved.data, world->saved.size),
                                             self->match.game->info.max_players, &self->past);
    if (can_continue(self, world->seed, history) || rt_instance_create(self, world->seed)) {
        rt_instance_catch_up(self, history, world->elapsed);
        capture(self, world);
    }
}

// Without frames, only ticks change what `describe` gives, and so a load must bring all of it back,
// whatever the game's own hash leaves out.
static rt_adapted_world *snapshot_to_compare(rt_adapted *self, const rt_adapted_world *saved) {
    rt_adapted_world *now = (rt_adapted_world *)rtk_match_snapshot(&self->match);
    const rt_buffer *expected = &saved->description;
    if (now && !self->has_run_frames && expected->size &&
        (now->description.size != expected->size ||
         memcmp(now->description.data, expected->data, expected->size) != 0)) {
        now->hash = rt_hash_fold(now->hash, rt_hash(now->description.data, now->description.size));
    }
    return now;
}

static void load_instance(rt_adapted *self, const rt_adapted_world *world) {
    self->present = world->world.players;
    if (!rt_adapter_of(&self->match)->load(self->instance, world->saved.data, world->saved.size)) {
        rt_fail(&self->match.errors, RTK_BAD_DATA, "`load` refused what `save` wrote at tick %u",
                (unsigned)world->world.tick);
    }
}

// Saving after each load also exposes a `save` that changes the match, since only some machines
// load. But that save could also hide a change that the loaded save lacks, so on some ticks a
// second load undoes it.
static void show_loaded(rt_adapted *self, const rt_adapted_world *saved) {
    const rtk_build_desc *host = &self->match.game->host;
    const rtk_adapter *adapter = rt_adapter_of(&self->match);
    const rt_adapted_world *now =
        host->save_reader && host->save_reader->loaded ? snapshot_to_compare(self, saved) : NULL;
    if (!now) {
        return;
    }
    bool is_load_alone = adapter->hash || adapter->describe;
    if (is_load_alone && now->hash != saved->hash) {
        // If saving again changes it again, `save` itself may have caused the difference.
        const rt_adapted_world *again = snapshot_to_compare(self, saved);
        is_load_alone = again && again->hash == now->hash;
        rtk_world_release(again ? &again->world : NULL);
    }
    if (is_load_alone) {
        host->save_reader->loaded(host->save_reader_context, &saved->world, &now->world);
    }
    rtk_world_release(&now->world);
    if (saved->world.tick % RELOAD_EVERY_TICKS == RELOAD_EVERY_TICKS - 1) {
        load_instance(self, saved);
    }
}

static void restore(rtk_match *match, const rtk_world *restored) {
    rt_adapted *self = (rt_adapted *)match;
    rt_adapted_world *world = (rt_adapted_world *)restored;
    if (restored == &self->live) {
        return;
    }
    if (match->game->info.lockstep && world->instance_number) {
        rt_fail(&match->errors, RTK_MISUSE, RT_NO_ROLLBACK);
        return;
    }
    self->live.tick = restored->tick;
    self->live.players = restored->players;
    if (rt_sends_history(match) && world->instance_number == 0) {
        catch_up(self, world);
    } else if (rt_sends_history(match) && world->instance_number != self->instance_number) {
        rt_fail(&match->errors, RTK_MISUSE, "the instance that made this save is gone");
    } else if ((self->instance && self->seed == world->seed) ||
               rt_instance_create(self, world->seed)) {
        load_instance(self, world);
        self->elapsed = world->elapsed;
        show_loaded(self, world);
    }
    match->has_world = self->instance != NULL;
    match->has_desynced = false;
}

// The functions below may be given the live world, so they retain it, which takes a snapshot.
static const rt_adapted_world *hold(const rtk_world *world) {
    static const rt_adapted_world nothing = {0};
    world = rtk_world_retain(world);
    return world ? (const rt_adapted_world *)world : &nothing;
}

static uint64_t hash(const rtk_world *world) {
    const rt_adapted_world *held = hold(world);
    uint64_t result = held->hash;
    rtk_world_release(&held->world);
    return result;
}

static void save(const rtk_world *world, bool with_restricted, rt_buffer *out) {
    (void)with_restricted;
    const rt_adapted_world *held = hold(world);
    size_t start = out->size;
    rt_put_uint(out, world->match->game->info.schema, 8);
    rt_put_uint(out, held->hash, 8);
    rt_put_uint(out, held->seed, 8);
    rt_put_uint(out, world->tick, 4);
    rt_put_varint(out, world->players);
    rt_put_varint(out, held->elapsed);
    if (rt_sends_history(world->match) && held->instance_number) {
        rt_write_past_players((rt_adapted *)world->match, held->elapsed, out);
        rt_history_write(&((rt_adapted *)world->match)->history, held->elapsed, out);
    } else {
        rt_put_bytes(out, held->saved.data, held->saved.size);
    }
    // The game's `load` may trust its bytes, so damage has to be found before that.
    rt_put_uint(out, out->failed ? 0 : rt_hash(out->data + start, out->size - start), 8);
    rtk_world_release(&held->world);
}

static rtk_world *load(rtk_match *match, rtk_bytes saved) {
    rt_adapted *self = (rt_adapted *)match;
    size_t body_size = saved.size > 8 ? saved.size - 8 : 0;
    rt_reader in = rt_reading(saved.data, body_size);
    bool same_schema = rt_get_uint(&in, 8) == match->game->info.schema;
    uint64_t saved_hash = rt_get_uint(&in, 8);
    uint64_t seed = rt_get_uint(&in, 8);
    uint32_t tick = (uint32_t)rt_get_uint(&in, 4);
    uint64_t players = rt_get_varint(&in);
    uint64_t elapsed = rt_get_varint(&in);
    if (!in.failed && !same_schema) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the world was saved by a game with another schema");
        return NULL;
    }
    if (in.failed ||
        rt_get_uint(&(rt_reader){saved.data + body_size, 8, false}, 8) !=
            rt_hash(saved.data, body_size) ||
        (rt_sends_history(match) &&
         !rt_history_read(rt_read_past_players(in, match->game->info.max_players, NULL),
                          self->history.input_bytes, elapsed, NULL, NULL))) {
        rt_fail(&match->errors, RTK_BAD_DATA, "the saved world is damaged or cut off");
        return NULL;
    }
    rt_adapted_world *world = new_world(self, tick, players);
    if (!world) {
        return NULL;
    }
    world->hash = saved_hash;
    world->seed = seed;
    world->elapsed = elapsed;
    world->saved.size = 0;
    rt_buffer_add(&world->saved, 0);
    rt_put_bytes(&world->saved, in.at, in.left);
    if (match->memory.exhausted) {
        free_world(&world->world);
        return NULL;
    }
    return &world->world;
}

static rt_described described(const rt_adapted_world *world) {
    return (rt_described){{world->description.data, world->description.size},
                          {world->saved.data, world->saved.size}};
}

static bool list_differences(const rtk_game *game, const rt_adapted_world *a,
                             const rt_adapted_world *b, rt_difference_fn *each, void *context) {
    const rtk_build_desc *host = &game->host;
    if (!host->save_reader || (a->description.size && b->description.size)) {
        return rt_diff_described(described(a), described(b), each, context);
    }
    rtk_bytes saves[] = {described(a).saved, described(b).saved};
    return host->save_reader->list(host->save_reader_context, a->world.tick, saves, 2, each,
                                   context);
}

static bool diff(const rtk_world *left, const rtk_world *right, rt_difference_fn *each,
                 void *context) {
    const rt_adapted_world *a = hold(left);
    const rt_adapted_world *b = hold(right);
    bool differ = a->hash != b->hash;
    if (differ && each && !list_differences(left->match->game, a, b, each, context)) {
        each(context, &(rtk_difference){.field = "hash",
                                        .left = {RTK_KIND_RANDOM, .bits = a->hash},
                                        .right = {RTK_KIND_RANDOM, .bits = b->hash}});
    }
    rtk_world_release(&a->world);
    rtk_world_release(&b->world);
    return differ;
}

static void each_field(const rtk_world *world, rt_difference_fn *each, void *context) {
    const rt_adapted_world *held = hold(world);
    const rtk_build_desc *host = &world->match->game->host;
    rtk_bytes saved = described(held).saved;
    if (host->save_reader && held->description.size == 0) {
        host->save_reader->list(host->save_reader_context, world->tick, &saved, 1, each, context);
    } else {
        rt_each_described_field(described(held), each, context);
    }
    rtk_world_release(&held->world);
}

// Any bytes are an input, as only the game knows what they mean. It has no commands.
static bool check_input(rtk_match *match, const uint8_t *input, char *problem) {
    (void)match, (void)input;
    problem[0] = '\0';
    return true;
}

static bool check_command(rtk_match *match, rtk_command command, char *problem) {
    (void)match, (void)command;
    rtk_text_format(problem, RTK_PROBLEM_BYTES, "the game has no commands");
    return false;
}

rtk_bytes rtk_world_adapter_bytes(const rtk_world *world) {
    bool has_save = world->match->simulation == &rt_adapter_simulation && world->references;
    return has_save ? described((const rt_adapted_world *)world).saved : (rtk_bytes){0};
}

void *rtk_world_adapter_instance(const rtk_world *world) {
    return world->match->simulation == &rt_adapter_simulation
               ? ((rt_adapted *)world->match)->instance
               : NULL;
}

const rt_simulation rt_adapter_simulation = {
    .match_size = sizeof(rt_adapted),
    .start = start,
    .stop = stop,
    .free_match = free_match,
    .live = live,
    .step = step,
    .restore = restore,
    .frame = frame,
    .snapshot = snapshot,
    .load = load,
    .free_world = free_world,
    .hash = hash,
    .save = save,
    .diff = diff,
    .each_field = each_field,
    .check_input = check_input,
    .check_command = check_command,
};
