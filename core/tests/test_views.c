// Which entities a view runs for, what its queries give, and what it draws.
#include "rig/network.h"

TestSuite(views, .fini = close_rig);

typedef struct {
    int32_t code;
} Plot;
RTK_SINGLETON(Plot, RTK_FIELD(code));

static rtk_entity first;

// Spawned alike, so that views meet them in the order of their marks.
static void spawn_cast(rtk_tick *tick) {
    rtk_entity cast[4];
    for (int32_t i = 0; i < 4; i++) {
        cast[i] = rtk_spawn(tick, MARK(i + 1));
    }
    for (uint32_t i = 0; i < 3; i++) {
        rtk_add(tick, cast[i], RTK_DEFAULT(Red));
        rtk_add(tick, cast[i], RTK_VALUE(rtk_owner, {(i + 1) % 3}));
    }
    rtk_add(tick, cast[1], RTK_DEFAULT(Blue));
    first = cast[0];
}

#define SPEAKER(name)                                                                              \
    static void name(rtk_frame *frame) {                                                           \
        (void)frame;                                                                               \
        say(#name);                                                                                \
    }
SPEAKER(always)
SPEAKER(scoreboard)
SPEAKER(plotter)

static void red(rtk_frame *frame) {
    cr_expect_eq(rtk_get(frame, frame->entity, Mark)->id, rtk_read(frame, Mark)->id);
    say("red%d", rtk_read(frame, Mark)->id);
}

static void declare_presence(rtk_game *game) {
    declare_blank_game(game);
    rtk_set_audience(game, RTK_TYPE(Plot), RTK_AUDIENCE_SERVER);
    RTK_VIEW(game, scoreboard, RTK_READ(Score));
    RTK_VIEW(game, red, RTK_READ(Mark), RTK_WITH(Red), RTK_WITHOUT(Blue));
    RTK_VIEW(game, always, RTK_BEFORE(scoreboard));
    RTK_VIEW(game, plotter, RTK_READ(Plot));
}

Test(views, view_runs_when_present_for_each_entity_or_once) {
    play_together(declare_presence);
    expect_frame_says(client, "always scoreboard");
    predict(spawn_cast);
    expect_frame_says(client, "always scoreboard red1 red3");
    rtk_machine_leave(client->machine);
    expect_frame_says(client, "always");
    expect_frame_says(launch(declare_presence), "always");
}

static void mine(rtk_frame *frame) {
    cr_expect(rtk_same_player(rtk_get(frame, frame->entity, rtk_owner)->player, frame->player));
    say("mine%d", rtk_read(frame, Mark)->id);
}

static void theirs(rtk_frame *frame) {
    say("%d", rtk_read(frame, Mark)->id);
}

static void declare_ownership(rtk_game *game) {
    declare_blank_game(game);
    RTK_VIEW(game, mine, RTK_READ(Mark), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, theirs, RTK_READ(Mark), RTK_WITHOUT_OWNERSHIP);
}

static void hand_over(rtk_tick *tick) {
    rtk_edit(tick, first, rtk_owner)->player.number++;
}

Test(views, ownership_filter_splits_entities_by_this_machines_player) {
    play_together(declare_ownership);
    predict(spawn_cast);
    settle();
    expect_frame_says(host, "mine1 2 3 4");
    expect_frame_says(client, "mine2 1 3 4");
    predict(hand_over);
    settle();
    expect_frame_says(host, "1 2 3 4");
    expect_frame_says(client, "mine1 mine2 3 4");

    Node *spectator = launch(declare_ownership);
    join(spectator, (rtk_join_desc){.spectator = true});
    expect_frame_says(spectator, "1 2 3 4");
}

RTK_QUERY(own_marks, RTK_READ(Mark), RTK_WITH_OWNERSHIP);

// Entities with different components lie in different pages.
static void spawn_in_four_pages(rtk_tick *tick) {
    rtk_spawn(tick, MARK(1));
    rtk_spawn(tick, MARK(2), RTK_VALUE(rtk_owner, {1}));
    rtk_spawn(tick, MARK(3), RTK_VALUE(rtk_owner, {2}), RTK_DEFAULT(Red));
    rtk_spawn(tick, MARK(4), RTK_VALUE(rtk_owner, {1}), RTK_DEFAULT(Blue));
}

static void list_own_marks(rtk_frame *frame) {
    for (rtk_rows rows = rtk_each(frame, &own_marks); rtk_next(&rows);) {
        say("%u:%d", rows.count, rtk_read(&rows, Mark)->id);
    }
}

static void declare_own_query(rtk_game *game) {
    declare_ownership(game);
    RTK_ON(game, rtk_started, spawn_in_four_pages);
    RTK_VIEW(game, list_own_marks, RTK_USES(own_marks));
}

Test(views, ownership_filter_passes_over_pages_with_nothing_of_this_players) {
    Node *node = play_alone(declare_own_query);
    expect_frame_says(node, "mine2 mine4 1 3 1:2 1:4");
}

RTK_QUERY(not_blue, RTK_READ(Mark), RTK_WITHOUT(Blue));
RTK_QUERY(local_health, RTK_READ(Health, RTK_LOCAL));

static void age(rtk_frame *frame) {
    rtk_write(frame, Health)->points++;
}

static void look_around(rtk_frame *frame) {
    say("from%d", rtk_read(frame, Mark)->id);
    for (rtk_rows rows = rtk_each(frame, &not_blue); rtk_next(&rows);) {
        for (uint32_t i = 0; i < rows.count; i++) {
            int32_t id = rtk_read(&rows, Mark)[i].id;
            cr_expect_eq(rtk_get(frame, rows.entities[i], Mark)->id, id);
            say("%d", id);
        }
    }
    for (rtk_rows rows = rtk_each(frame, &local_health); rtk_next(&rows);) {
        cr_expect(rows.entities == NULL && rtk_local_alive(frame, rtk_local_row(&rows, 0)));
        say("local%d", rtk_read(&rows, Health)->points);
    }
}

static void declare_queries(rtk_game *game) {
    declare_blank_game(game);
    RTK_VIEW(game, age, RTK_WRITE(Health, RTK_LOCAL));
    RTK_VIEW(game, look_around, RTK_READ(Mark), RTK_WITH(Blue), RTK_USES(not_blue),
             RTK_USES(local_health));
}

static void spawn_local(rtk_frame *frame) {
    rtk_local_spawn(frame, HEALTH(10));
}

Test(views, view_queries_are_independent_of_the_selection_and_see_this_frames_writes) {
    Node *node = play_alone(declare_queries);
    predict(spawn_cast);
    in_frame(node, spawn_local);
    expect_frame_says(node, "from2 1 3 4 local11");
    expect_frame_says(node, "from2 1 3 4 local12");
}

static void write_to_rows(rtk_frame *frame) {
    for (rtk_rows rows = rtk_each(frame, &not_blue); rtk_next(&rows);) {
        cr_expect_null(rtk_write(&rows, Mark));
        cr_expect_null(rtk_read(&rows, Glow));
    }
}

static void declare_hook_with_query(rtk_game *game) {
    declare_blank_match(game);
    rtk_add_type(game, RTK_TYPE(Glow));
    RTK_VIEW(game, run_frame_hook, RTK_USES(not_blue));
}

Test(views, view_queries_give_read_only_rows_without_local_fields) {
    Node *node = play_alone(declare_hook_with_query);
    predict(spawn_cast);
    cr_expect_eq(try_in_frame(node, write_to_rows), RTK_MISUSE);
    expect_words(rtk_machine_error(node->machine), WORDS("run_frame_hook", "view-queries"));
}

static const rtk_quat UNTURNED = {0, 0, 0, 1};

static void draw_everything(rtk_frame *frame) {
    rtk_vec3 vertices[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    uint32_t indices[] = {2, 1, 0};
    rtk_draw_circle(frame, rtk_v2(1, 2), 3, 0xA);
    rtk_draw_rect(frame, rtk_v2(4, 5), rtk_v2(6, 7), 0xB);
    rtk_draw_line(frame, rtk_v2(1, 3), rtk_v2(5, 7), 2, 0xC);
    rtk_draw_mesh(frame, &(rtk_mesh){vertices, indices, 3, 3}, rtk_v3(7, 8, 9), UNTURNED, 2, 0xD);
    vertices[1].x = 99;
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(8, 9), 12, 0xE, "%d up", 1);
    rtk_look_at(frame, rtk_v2(5, 6), 40);
    // Enough to make the list grow, which must not lose the text or the mesh.
    for (int i = 0; i < 2000; i++) {
        rtk_draw_text(frame, rtk_v2(0, 0), 1, 0, "%0300d", i);
    }
}

static void draw_dot(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_v2(0, 0), 1, 0xF);
}

static void declare_drawing(rtk_game *game) {
    declare_blank_game(game);
    RTK_VIEW(game, draw_dot, RTK_WITH(Blue));
}

static void say_shape(const rtk_shape *shape) {
    say("%s:%x@%g,%g", (const char *[]){"", "circle", "rect", "line", "text", "mesh"}[shape->kind],
        shape->color, shape->position.x, shape->position.y);
}

Test(views, draw_list_holds_what_the_latest_frame_drew) {
    Node *node = play_alone(declare_drawing);
    predict(spawn_cast);
    in_frame(node, draw_everything);
    const rtk_shape *shapes[5];
    for (uint32_t i = 0; i < COUNT(shapes); i++) {
        shapes[i] = rtk_machine_shape(node->machine, i);
        say_shape(shapes[i]);
        cr_expect_eq(shapes[i]->on_screen, i == 4);
    }
    expect_said("circle:a@1,2 rect:b@4,5 line:c@1,3 mesh:d@7,8 text:e@8,9");
    cr_expect(shapes[0]->size == 3 && shapes[1]->extent.y == 7);
    cr_expect(shapes[2]->extent.x == 5 && shapes[2]->size == 2);
    cr_expect(shapes[3]->mesh.vertices[1].x == 1 && shapes[3]->mesh.indices[0] == 2);
    cr_expect_str_eq(shapes[4]->text, "1 up");
    cr_expect_eq(rtk_machine_shape(node->machine, 2004)->text[299], '9');
    cr_expect_eq(rtk_machine_camera(node->machine)->height, 40);
    cr_expect_not(rtk_machine_shape(node->machine, 2005)->on_screen);

    run_frame(node);
    const rtk_shape *dot = rtk_machine_shape(node->machine, 0);
    cr_expect_str_eq(dot->view, "draw_dot");
    cr_expect(rtk_same_entity(dot->entity, marked(world_on(node, RTK_WORLD_PRESENTED), 2)));
    cr_expect_null(rtk_machine_shape(node->machine, 1));
    cr_expect_eq(rtk_machine_camera(node->machine)->height, 0);
}

static void draw_with_label(rtk_frame *frame) {
    draw_dot(frame);
    rtk_draw_on_screen(frame);
    draw_dot(frame);
}

static void declare_labels(rtk_game *game) {
    declare_blank_game(game);
    RTK_VIEW(game, draw_with_label, RTK_WITH(Red));
}

Test(views, draw_list_starts_each_call_in_the_world_and_not_on_the_screen) {
    Node *node = play_alone(declare_labels);
    predict(spawn_cast);
    for (uint32_t i = 0; i < 6; i++) {
        cr_expect_eq(rtk_machine_shape(node->machine, i)->on_screen, i % 2 == 1);
    }
}

static void draw_broken_mesh(rtk_frame *frame) {
    rtk_vec3 vertex = {0};
    const uint32_t indices[] = {0, 0, 1};
    rtk_draw_mesh(frame, &(rtk_mesh){&vertex, indices, 1, 3}, vertex, UNTURNED, 1, 0);
}

Test(views, draw_list_refuses_a_mesh_with_an_index_past_its_vertices) {
    Node *node = launch(declare_blank_game);
    cr_expect_eq(try_in_frame(node, draw_broken_mesh), RTK_MISUSE);
    cr_expect_null(rtk_machine_shape(node->machine, 0));
}
