// Local state: a menu, sparks, smoke and a banner, none of which the match knows about.
#include <retick/retick.h>

// The match's balls and this machine's sparks both have a Body, each in its own world.
typedef struct {
    rtk_vec2 position, velocity;
} Body;
RTK_COMPONENT(Body, RTK_FIELD(position), RTK_FIELD(velocity));

RTK_TAG(Ball);

typedef struct {
    float age_s;
} Spark;
RTK_COMPONENT(Spark, RTK_FIELD(age_s));

// It lasts as long as the program, through any number of matches.
typedef struct {
    float spark_life_s;
    bool shows_frame_rate;
} Settings;
RTK_LOCAL_SINGLETON(Settings, RTK_FIELD(spark_life_s, .initial = 0.5), RTK_FIELD(shows_frame_rate));

// A frame can be very long after a stall, and an animation shouldn't leap.
static float animation_dt(const rtk_frame *frame) {
    return rtk_min(frame->dt, 0.05f);
}

// ---- The match

static void serve(rtk_tick *tick) {
    rtk_spawn(tick, RTK_DEFAULT(Ball), RTK_VALUE(Body, .velocity = {6, 0}));
}

static void bounce(rtk_tick *tick) {
    Body *body = rtk_write(tick, Body);
    for (uint32_t i = 0; i < tick->count; i++) {
        body[i].position.x += body[i].velocity.x * tick->dt;
        if (rtk_abs(body[i].position.x) > 8) {
            body[i].velocity.x = -body[i].velocity.x;
        }
    }
}

// ---- Sparks, which are local entities

typedef struct {
    rtk_random random; // this machine's own
    rtk_vec2 last;
    uint32_t spark_count;
} Emitter;
RTK_LOCAL_SINGLETON(Emitter, RTK_FIELD(random), RTK_FIELD(last), RTK_FIELD(spark_count));

static void begin_picture(rtk_frame *frame) {
    rtk_draw_clear(frame, 0x14151aff);
    rtk_look_at(frame, rtk_v2(0, 0), 12);
    rtk_write(frame, Emitter)->spark_count = 0;
}

// It reads the match, so it runs only during one.
static void leave_trail(rtk_frame *frame) {
    rtk_vec2 position = rtk_read(frame, Body)->position;
    rtk_draw_circle(frame, position, 0.4f, 0xffffffff);
    rtk_local_spawn(frame, RTK_DEFAULT(Spark), RTK_VALUE(Body, .position = position));
}

static void follow_pointer(rtk_frame *frame) {
    const rtk_screen *screen = rtk_frame_screen(frame);
    Emitter *emitter = rtk_write(frame, Emitter);
    rtk_vec2 pointer = frame->devices->pointer, position;
    if (rtk_v2_distance(pointer, emitter->last) > 6 && !screen->pointer_on_ui &&
        rtk_screen_to_world(screen, pointer, &position)) {
        rtk_vec2 velocity = rtk_v2_scale(rtk_random_direction(&emitter->random), 2);
        rtk_local_spawn(frame, RTK_DEFAULT(Spark), RTK_VALUE(Body, position, velocity));
        emitter->last = pointer;
    }
}

static void burn_spark(rtk_frame *frame) {
    Spark *spark = rtk_write(frame, Spark);
    Body *body = rtk_write(frame, Body);
    float dt = animation_dt(frame);
    spark->age_s += dt;
    float spent = spark->age_s / rtk_read(frame, Settings)->spark_life_s;
    if (spent >= 1) {
        rtk_local_destroy(frame, frame->local_entity);
        return;
    }
    body->velocity.y -= 5 * dt;
    body->position = rtk_v2_add(body->position, rtk_v2_scale(body->velocity, dt));
    rtk_draw_circle(frame, body->position, rtk_lerp(0.15f, 0.03f, spent),
                    rtk_color_lerp(0xffee60ff, 0xff502000, spent));
    rtk_write(frame, Emitter)->spark_count++;
}

// ---- Smoke, which is a list in a local singleton

typedef struct {
    rtk_vec2 position, velocity;
    float age_s;
} Puff;
RTK_STRUCT(Puff, RTK_FIELD(position), RTK_FIELD(velocity), RTK_FIELD(age_s));

typedef struct {
    RTK_DYN_LIST(Puff) puffs;
} Smoke;
RTK_LOCAL_SINGLETON(Smoke, RTK_DYN_LIST_FIELD(puffs, .type = RTK_TYPE(Puff)));

static void drift_smoke(rtk_frame *frame) {
    Smoke *smoke = rtk_write(frame, Smoke);
    rtk_vec2 clicked;
    if (frame->devices->pressed[RTK_KEY_POINTER] &&
        rtk_screen_to_world(rtk_frame_screen(frame), frame->devices->pointer, &clicked)) {
        rtk_dyn_list_push(frame, &smoke->puffs, (Puff){clicked, .velocity = {0, 3}});
    }
    float dt = animation_dt(frame);
    for (uint32_t i = smoke->puffs.count; i-- > 0;) {
        Puff puff = *rtk_dyn_list_at(&smoke->puffs, i);
        puff.age_s += dt;
        puff.velocity = rtk_v2_scale(puff.velocity, rtk_exp(-2 * dt));
        puff.position = rtk_v2_add(puff.position, rtk_v2_scale(puff.velocity, dt));
        if (puff.age_s < 1) {
            rtk_dyn_list_set(frame, &smoke->puffs, i, puff);
            rtk_draw_circle(frame, puff.position, 0.3f + puff.age_s,
                            rtk_color_fade(0xffffff60, 1 - puff.age_s));
        } else {
            rtk_dyn_list_remove(frame, &smoke->puffs, i);
        }
    }
}

// ---- The title, which is a local entity with a banner that a task slides in

RTK_TAG(Title);

typedef struct {
    float shown; // from 0 to 1
} Banner;
RTK_LOCAL_SINGLETON(Banner, RTK_FIELD(shown));

static uint32_t reveal_banner(rtk_frame *frame, void *state) {
    (void)state;
    Banner *banner = rtk_write(frame, Banner);
    banner->shown = rtk_min(banner->shown + 2 * frame->dt, 1);
    return banner->shown < 1 ? 1 : 0; // the frames to wait, or 0 to end
}

static void open_title(rtk_frame *frame) {
    rtk_local_spawn(frame, RTK_DEFAULT(Title));
    rtk_start_task(frame, 1, reveal_banner, NULL, 0);
}

static void show_title(rtk_frame *frame) {
    if (frame->state != RTK_IDLE) {
        return;
    }
    float top = rtk_lerp(-60, 120, rtk_read(frame, Banner)->shown);
    float left = rtk_frame_screen(frame)->size.x / 2 - 100;
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(left, top), 48, 0xffee60ff, "Sparkler");
    if (rtk_button(frame, rtk_rect_at(left, 220, 200, 40), "Host")) {
        rtk_host_match(frame, NULL);
    }
    if (rtk_button(frame, rtk_rect_at(left, 270, 200, 40), "Join")) {
        rtk_join_match(frame, NULL);
    }
}

// ---- The HUD

static void set_theme(rtk_frame *frame) {
    RTK_THEME(frame, .accent = 0xc86a20ff, .corner_radius = 6);
}

static void show_hud(rtk_frame *frame) {
    Settings *settings = rtk_write(frame, Settings);
    rtk_vec2 size = rtk_frame_screen(frame)->size;
    rtk_slider(frame, rtk_rect_at(16, size.y - 48, size.x - 168, 32), "Spark life",
               &settings->spark_life_s, 0.2f, 2);
    if (rtk_button(frame, rtk_rect_at(size.x - 136, size.y - 48, 120, 32), "Frame rate")) {
        settings->shows_frame_rate = !settings->shows_frame_rate;
    }
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(16, 16), 18, 0xffffffff, "%u sparks",
                  rtk_read(frame, Emitter)->spark_count);
    if (settings->shows_frame_rate && frame->dt > 0) {
        rtk_draw_text(frame, rtk_v2(16, 40), 18, 0xffffffff, "%.0f fps", 1 / frame->dt);
    }
}

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "sparkler");
    RTK_ON(game, rtk_started, serve);
    RTK_SYSTEM(game, bounce, RTK_WRITE(Body), RTK_WITH(Ball));

    RTK_LOCAL_ON(game, rtk_launched, set_theme);
    RTK_LOCAL_ON(game, rtk_launched, open_title, RTK_WRITE(Banner));
    RTK_VIEW(game, begin_picture, RTK_WRITE(Emitter));
    RTK_VIEW(game, drift_smoke, RTK_WRITE(Smoke));
    RTK_VIEW(game, leave_trail, RTK_READ(Body), RTK_WITH(Ball));
    RTK_VIEW(game, follow_pointer, RTK_WRITE(Emitter));
    RTK_VIEW(game, burn_spark, RTK_WRITE(Spark, RTK_LOCAL), RTK_WRITE(Body, RTK_LOCAL));
    RTK_VIEW(game, show_title, RTK_WITH(Title, RTK_LOCAL));
    RTK_VIEW(game, show_hud, RTK_WRITE(Settings));
}
