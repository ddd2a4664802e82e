// Dynamic containers in local state, and how local code shares those of the match.
#include "rig/local_side.h"

TestSuite(dynamic_local, .fini = close_rig);

typedef RTK_DYN_LIST(int32_t) Numbers;

typedef struct {
    Numbers numbers;
} Cargo, Shipped, Baked, Notes, Noted;
RTK_COMPONENT(Cargo, RTK_DYN_LIST_FIELD(numbers));
RTK_EVENT(Shipped, RTK_DYN_LIST_FIELD(numbers));
RTK_LOCAL_FIELDS(Baked, Cargo, RTK_DYN_LIST_FIELD(numbers));
RTK_LOCAL_SINGLETON(Notes, RTK_DYN_LIST_FIELD(numbers));
RTK_LOCAL_EVENT(Noted, RTK_DYN_LIST_FIELD(numbers));

static rtk_entity ship;

static void say_numbers(const char *name, const Numbers *numbers) {
    int32_t sum = 0;
    RTK_DYN_EACH(number, numbers) {
        sum += *number;
    }
    say("%s:%u:%d", name, numbers->count, sum);
}

static void spawn_ship(rtk_tick *tick) {
    Cargo cargo = {0};
    for (int i = 0; i < 200; i++) {
        rtk_dyn_list_push(tick, &cargo.numbers, 1);
    }
    ship = rtk_spawn(tick, RTK_COPY(Cargo, &cargo));
}

static void load_and_ship(rtk_tick *tick) {
    Numbers *numbers = &rtk_edit(tick, ship, Cargo)->numbers;
    rtk_dyn_list_push(tick, numbers, 10);
    rtk_emit(tick, ship, RTK_VALUE(Shipped, *numbers));
    rtk_dyn_list_push(tick, numbers, 100);
}

static void on_shipped(rtk_frame *frame) {
    say_numbers(frame->fate ? "fate" : "event", &rtk_read(frame, Shipped)->numbers);
    say_numbers("cargo", &rtk_read(frame, Cargo)->numbers);
}

static void on_forgotten(rtk_frame *frame) {
    say_numbers("forgotten", &rtk_read(frame, Baked)->numbers);
}

static void on_noted(rtk_frame *frame) {
    say_numbers("noted", &rtk_read(frame, Noted)->numbers);
}

static frame_fn *ship_hook;

static void view_ship(rtk_frame *frame) {
    frame_fn *function = ship_hook;
    ship_hook = NULL;
    if (function) {
        function(frame);
    }
}

static void declare(rtk_game *game) {
    RTK_GAME(game, .name = "ships");
    rtk_add_type(game, RTK_TYPE(Notes));
    RTK_ON(game, rtk_started, spawn_ship);
    RTK_SYSTEM(game, run_hooks, RTK_WRITE(Cargo, RTK_BY_HANDLE));
    RTK_LOCAL_ON(game, Shipped, on_shipped, RTK_READ(Cargo), RTK_WITH_FATE);
    RTK_LOCAL_ON(game, rtk_forgotten, on_forgotten, RTK_READ(Baked));
    RTK_LOCAL_ON(game, Noted, on_noted);
    RTK_VIEW(game, view_ship, RTK_READ(Cargo), RTK_READ(Cargo, RTK_VERIFIED), RTK_WRITE(Baked));
    RTK_VIEW(game, run_frame_hook);
}

static void in_ship_view(frame_fn *function) {
    ship_hook = function;
    side_frame(NULL);
    cr_assert(!ship_hook);
}

static void say_both_worlds(rtk_frame *frame) {
    say_numbers("predicted", &rtk_read(frame, Cargo)->numbers);
    say_numbers("verified", &rtk_verified(frame, Cargo)->numbers);
}

Test(dynamic_local, verified_read_gives_the_confirmed_dynamic_container) {
    start_side(declare);
    predict_tick(load_and_ship);
    in_ship_view(say_both_worlds);
    expect_said("event:201:210 cargo:202:310 predicted:202:310 verified:200:200");
}

Test(dynamic_local, event_snapshot_keeps_dynamic_containers_that_a_rollback_undid) {
    const rtk_world *start = start_side(declare);
    in_tick(side.match, load_and_ship);
    expect_by_next_frame("event:201:210 cargo:202:310");
    roll_back_to(start);
    confirm_world(predict_tick(NULL));
    expect_by_next_frame("fate:201:210 cargo:202:310");
    cr_expect_eq(((rt_ecs *)side.match)->storage.heap.own->live_heads, 1);
}

static rtk_local_entity spark;

static void copy_cargo_everywhere(rtk_frame *frame) {
    Numbers numbers = rtk_read(frame, Cargo)->numbers;
    rtk_write(frame, Notes)->numbers = numbers;
    rtk_dyn_list_set(frame, &numbers, 0, 2);
    rtk_write(frame, Baked)->numbers = numbers;
    rtk_dyn_list_set(frame, &numbers, 199, 3);
    spark = rtk_local_spawn(frame, RTK_VALUE(Cargo, numbers));
    rtk_dyn_list_push(frame, &numbers, 4);
    rtk_local_announce(frame, RTK_VALUE(Noted, numbers));
}

static void say_and_grow(rtk_frame *frame) {
    say_numbers("notes", &rtk_read(frame, Notes)->numbers);
    say_numbers("spark", &rtk_local_get(frame, spark, Cargo)->numbers);
    rtk_dyn_list_push(frame, &rtk_local_get(frame, spark, Cargo)->numbers, 5);
}

static void drop_copies(rtk_frame *frame) {
    *rtk_write(frame, Notes) = (Notes){0};
    rtk_local_destroy(frame, spark);
}

// Unlike the side's own match, this one can be destroyed while the side goes on.
static rtk_match *enter_brief_match(void) {
    open_side(declare);
    rtk_match *match;
    rtk_match_create(&(rtk_match_desc){sizeof(rtk_match_desc), side.match->game,
                                       .allocator = counted_allocator()},
                     &match);
    const rtk_world *world = rtk_match_snapshot(match);
    note_world(RTK_NOTE_WORLD, world);
    side.next = (rt_presentation){.presented = world, .confirmed = world, .state = RTK_PLAYING};
    return match;
}

static void leave_brief_match(rtk_match *match) {
    rtk_world_release(side.next.presented);
    end_match();
    side_frame(NULL);
    rtk_match_destroy(match);
}

Test(dynamic_local, dynamic_values_from_the_match_outlast_it_and_a_hot_reload) {
    rtk_match *match = enter_brief_match();
    in_ship_view(copy_cargo_everywhere);
    leave_brief_match(match);
    side_frame(say_and_grow);
    expect_said("noted:201:207 forgotten:200:201 notes:200:200 spark:200:203");
    side.local = rt_local_reload(side.local, side.match->game);
    side_frame(say_and_grow);
    expect_said("notes:200:200 spark:201:208");

    cr_expect_eq(RT_COUNT(rt_local_heap(side.local)->adopted, void *), 2);
    side_frame(drop_copies);
    side_frame(NULL);
    cr_expect_eq(RT_COUNT(rt_local_heap(side.local)->adopted, void *), 0);
}

static uint32_t read_state(rtk_frame *frame, void *state) {
    (void)frame;
    say_numbers("task", state);
    return 0;
}

static void start_task_with_cargo(rtk_frame *frame) {
    rtk_start_task(frame, 3, read_state, rtk_read(frame, Cargo), sizeof(Cargo));
}

Test(dynamic_local, dynamic_values_in_a_local_tasks_state_are_an_error_once_they_are_gone) {
    rtk_match *match = enter_brief_match();
    in_ship_view(start_task_with_cargo);
    leave_brief_match(match);
    side_frame(NULL);
    cr_expect_eq(try_side_frame(NULL), RTK_MISUSE);
    expect_words(side_error(), WORDS("rule dynamic-values", "Keep it in"));
    expect_said("task:200:0");
}

static const int32_t *items;
static uint32_t revision;

static void look_at_mesh(rtk_frame *frame) {
    const Numbers *numbers = &rtk_write(frame, Baked)->numbers;
    bool is_same = rtk_dyn_list_items(numbers) == items;
    say("%s", rtk_dyn_revision(frame, numbers) != revision ? "new" : is_same ? "same" : "copied");
    items = rtk_dyn_list_items(numbers);
    revision = rtk_dyn_revision(frame, numbers);
    say("%d", items[numbers->count - 1]);
}

static void bake_mesh(rtk_frame *frame) {
    Numbers *numbers = &rtk_write(frame, Baked)->numbers;
    rtk_dyn_list_resize(frame, numbers, 100000);
    ++*rtk_dyn_list_edit(frame, numbers, 99999);
}

Test(dynamic_local, dynamic_cost_of_an_unchanged_mesh_is_nothing_from_frame_to_frame) {
    start_side(declare);
    for (int bake = 0; bake < 2; bake++) {
        in_ship_view(bake_mesh);
        in_ship_view(look_at_mesh);
        size_t allocations = heap.allocations;
        in_ship_view(look_at_mesh);
        cr_expect_eq(heap.allocations, allocations);
    }
    expect_said("new 1 same 1 new 2 same 2");
}
