// A local side with no netcode. The test plays its client: it runs and undoes the ticks of a match,
// and decides exactly which worlds each frame sees.
#ifndef RETICK_TESTS_LOCAL_SIDE_H
#define RETICK_TESTS_LOCAL_SIDE_H

#include "local/local.h"
#include "rig/blank_game.h"

typedef struct LocalSide {
    // These apply to the next side that is opened, too.
    void (*watch)(const rtk_note *note); // gets the local side's notes, and the match's errors
    rtk_status (*send)(rtk_value command, rt_errors *errors);
    bool checks_writes;
    uint64_t seed, now_us;

    rtk_match *match;
    rt_local *local;
    bool follows_ticks;   // the local side gets the notes of the ticks that run
    rt_presentation next; // what the next frame is given
} LocalSide;

static LocalSide side;

static inline void watch_side(void *context, const rtk_note *note) {
    (void)context;
    if (side.watch) {
        side.watch(note);
    }
}

static inline void follow_match(void *context, const rtk_note *note) {
    if (note->kind == RTK_NOTE_ERROR) {
        watch_side(context, note);
    } else if (side.follows_ticks && rt_local_note_kinds() & RTK_NOTE_BIT(note->kind)) {
        rt_local_note(side.local, note);
    }
}

static inline rtk_status send_from_side(void *context, rtk_value command, rt_errors *errors) {
    (void)context;
    return side.send(command, errors);
}

static inline uint64_t kinds_of_note(void) {
    return side.checks_writes ? UINT64_MAX : ~RTK_NOTE_BIT(RTK_NOTE_CHECK_WRITES);
}

// False if memory ran out.
static inline bool create_local(const rtk_game *game) {
    side.next = (rt_presentation){0};
    side.local = rt_local_create(game, counted_allocator(),
                                 (rtk_observer){watch_side, NULL, kinds_of_note()},
                                 (rt_command_sink){.send = send_from_side}, side.now_us, side.seed);
    return side.local != NULL;
}

static inline void destroy_local(void *unused) {
    (void)unused;
    side.follows_ticks = false;
    if (side.local) {
        rt_local_destroy(side.local);
        side.local = NULL;
    }
}

// The side is in no match yet. close_rig closes it, and then another can be opened.
static inline void open_side(declare_fn *declare) {
    const rtk_game *game = build_game(declare);
    side.match = create_match(
        (rtk_match_desc){.game = game, .observer = {follow_match, NULL, kinds_of_note()}});
    on_close(destroy_local, NULL);
    cr_assert(create_local(game));
}

static inline void note_tick(rtk_note_kind kind, uint32_t tick) {
    rt_local_note(side.local, &(rtk_note){.kind = kind, .tick = tick});
}

static inline void note_world(rtk_note_kind kind, const rtk_world *world) {
    rt_local_note(side.local,
                  &(rtk_note){.kind = kind, .tick = rtk_world_tick(world), .world = world});
}

// Notes a Hit without running its tick. It leaves the world that the next frame will present.
static inline void note_hit(uint32_t tick, rtk_entity target, int32_t amount) {
    rt_local_note(side.local, &(rtk_note){.kind = RTK_NOTE_EVENT,
                                          .tick = tick,
                                          .world = side.next.presented,
                                          .type = RTK_TYPE(Hit),
                                          .data = &(Hit){amount},
                                          .entity = target});
}

// As when player 1 joins, or is sent the whole world again.
static inline void receive_world(const rtk_world *world) {
    cr_assert_eq(rtk_match_restore(side.match, world), RTK_OK);
    note_world(RTK_NOTE_WORLD, world);
    side.follows_ticks = true;
    side.next = (rt_presentation){
        .presented = world, .confirmed = world, .blend = 1, .player = {1}, .state = RTK_PLAYING};
}

// Opens a side, and enters its match at tick 0. Returns that world.
static inline const rtk_world *start_side(declare_fn *declare) {
    open_side(declare);
    receive_world(world_of(side.match));
    return side.next.presented;
}

static inline void end_match(void) {
    rt_local_end_match(side.local);
    side.follows_ticks = false;
    side.next = (rt_presentation){.ending = RTK_ENDED_LEFT};
}

// Runs a tick with the function in it, if there is one, and returns its world.
static inline const rtk_world *predict_tick(tick_fn *function) {
    if (function) {
        in_tick(side.match, function);
    } else {
        step(side.match);
    }
    side.next.previous = side.next.presented;
    return side.next.presented = world_of(side.match);
}

static inline void confirm_world(const rtk_world *world) {
    note_world(RTK_NOTE_CONFIRMED, world);
    side.next.confirmed = world;
}

static inline void roll_back_to(const rtk_world *world) {
    cr_assert_eq(rtk_match_restore(side.match, world), RTK_OK);
    note_world(RTK_NOTE_ROLLBACK, world);
    side.next.previous = NULL;
    side.next.presented = world;
}

static inline const char *side_error(void) {
    return rt_local_errors(side.local)->message;
}

// Runs a frame with the function in it, if there is one.
static inline rtk_status try_side_frame(frame_fn *function) {
    frame_hook = function;
    rtk_status status = rt_local_frame(side.local, side.now_us, &side.next);
    cr_assert(!frame_hook || status == RTK_NO_MEMORY, "the hook never ran");
    return status;
}

static inline void side_frame(frame_fn *function) {
    rtk_status status = try_side_frame(function);
    cr_assert_eq(status, RTK_OK, "%s", side_error());
}

// Checks all that was said since the last check, up to the end of a new frame.
#define expect_by_next_frame(expected)                                                             \
    do {                                                                                           \
        side_frame(NULL);                                                                          \
        expect_said(expected);                                                                     \
    } while (0)

static inline const void *blended_by(rt_blender *blender, rtk_entity entity, const rtk_type *type) {
    const rt_type *found = rt_schema_find(&side.local->game->schema, type);
    return rt_blended_row(blender, found->column[RT_MATCH], entity.slot);
}

// A component or singleton as the last frame's views saw it.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define as_viewed(entity, T) ((const T *)blended_by(&side.local->predicted, entity, RTK_TYPE(T)))
#define as_verified(entity, T) ((const T *)blended_by(&side.local->verified, entity, RTK_TYPE(T)))
// NOLINTEND(bugprone-macro-parentheses)

static inline const rtk_world *local_world(void) {
    return &side.local->ecs->live.world;
}

#endif
