// Draws each puppet's name once for every kind of view, and follows frame time and references.
#include "types.h"

#include <math.h>

typedef struct {
    float launch_s, latest_s, shortest_s, longest_s;
    double total_s;
} Stopwatch;
RTK_LOCAL_SINGLETON(Stopwatch, RTK_FIELD(launch_s, .initial = -1), RTK_FIELD(latest_s),
                    RTK_FIELD(shortest_s), RTK_FIELD(longest_s), RTK_FIELD(total_s));

// One for each time that a puppet was shown.
typedef struct {
    rtk_ref puppet;
} Spotlight;
RTK_COMPONENT(Spotlight, RTK_FIELD(puppet));

typedef struct {
    uint32_t refused;
} Forgeries;
RTK_LOCAL_SINGLETON(Forgeries, RTK_FIELD(refused));

static void draw_name(rtk_frame *frame, const Puppet *puppet, const Body *body) {
    rtk_draw_text(frame, body->position, (float)puppet->value, 0xffffffff, "%s", puppet->name);
}

static void predicted(rtk_frame *frame) {
    draw_name(frame, rtk_read(frame, Puppet), rtk_read(frame, Body));
}

static void verified(rtk_frame *frame) {
    draw_name(frame, rtk_verified(frame, Puppet), rtk_verified(frame, Body));
}

static void both_ways(rtk_frame *frame) {
    draw_name(frame, rtk_read(frame, Puppet), rtk_read(frame, Body));
    draw_name(frame, rtk_verified(frame, Puppet), rtk_read(frame, Body));
}

static void unblended(rtk_frame *frame) {
    draw_name(frame, rtk_read(frame, Puppet), rtk_get(frame, frame->entity, Body));
}

static void undressed(rtk_frame *frame) {
    predicted(frame);
}

static void mine(rtk_frame *frame) {
    predicted(frame);
}

static void others(rtk_frame *frame) {
    predicted(frame);
}

static void verified_bag(rtk_frame *frame) {
    const Bag *bag = rtk_verified(frame, Bag);
    rtk_draw_text(frame, rtk_v2(0, 0), (float)bag->list.count, 0xffffffff, "%s", bag->label);
}

static void backdrop(rtk_frame *frame) {
    static const rtk_vec3 corners[] = {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}};
    static const uint32_t indices[] = {0, 1, 2, 0, 2, 3};
    rtk_draw_circle(frame, rtk_v2(1, 2), 3, 0xff0000ff);
    rtk_draw_rect(frame, rtk_v2(4, 5), rtk_v2(6, 7), 0x00ff00ff);
    rtk_draw_line(frame, rtk_v2(8, 9), rtk_v2(10, 11), 0.5f, 0x0000ffff);
    rtk_draw_mesh(frame, &(rtk_mesh){corners, indices, 4, 6}, rtk_v3(1, 2, 3),
                  (rtk_quat){0, 0, 0, 1}, 2, 0x808080ff);
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(12, 13), 14, 0xffffffff, "frame %u", (unsigned)frame->number);
}

static void aim_spotlight(rtk_frame *frame) {
    rtk_local_spawn(frame, RTK_VALUE(Spotlight, rtk_ref_to(frame, frame->entity)));
}

static void spotlight(rtk_frame *frame) {
    rtk_ref ref = rtk_read(frame, Spotlight)->puppet;
    const Puppet *puppet = NULL;
    if (rtk_ref_alive(frame, ref)) {
        puppet = rtk_get(frame, rtk_ref_entity(frame, ref), Puppet);
    }
    const char *absence = rtk_ref_alive(frame, ref) ? "(off stage)" : "(dead)";
    rtk_draw_text(frame, rtk_v2(0, 0), 1, 0xffffffff, "%s", puppet ? puppet->name : absence);
}

static void start_stopwatch(rtk_frame *frame) {
    rtk_write(frame, Stopwatch)->launch_s = frame->dt;
}

static void run_stopwatch(rtk_frame *frame) {
    Stopwatch *watch = rtk_write(frame, Stopwatch);
    watch->latest_s = frame->dt;
    watch->shortest_s = rtk_min(watch->shortest_s, frame->dt);
    watch->longest_s = rtk_max(watch->longest_s, frame->dt);
    watch->total_s += frame->dt;
}

static void forge(rtk_frame *frame, rtk_value command) {
    if (rtk_send(frame, command) != RTK_OK) {
        rtk_write(frame, Forgeries)->refused++;
    }
}

static void misbehave(rtk_frame *frame) {
    if (frame->devices->pressed['f']) {
        forge(frame, RTK_VALUE(Sign, .number = 1001));
        forge(frame, RTK_VALUE(Sign, .mood = INFINITY));
        forge(frame, RTK_VALUE(Sign, .mood = NAN));
        forge(frame, RTK_VALUE(Sign, .remark = "\xc0\xaf"));
    }
}

static void sample_step(rtk_sample *sample) {
    rtk_write(sample, Controls)->step = (int8_t)(sample->devices->down['f'] ? 100 : 0);
}

void declare_views(rtk_game *game) {
    RTK_VIEW(game, backdrop);
    RTK_VIEW(game, predicted, RTK_READ(Puppet), RTK_READ(Body));
    RTK_VIEW(game, verified, RTK_READ(Puppet, RTK_VERIFIED), RTK_READ(Body, RTK_VERIFIED));
    RTK_VIEW(game, both_ways, RTK_READ(Puppet), RTK_READ(Puppet, RTK_VERIFIED), RTK_READ(Body));
    RTK_VIEW(game, unblended, RTK_READ(Puppet), RTK_READ(Body, RTK_BY_HANDLE));
    RTK_VIEW(game, undressed, RTK_READ(Puppet), RTK_READ(Body), RTK_WITHOUT(Costume, RTK_VERIFIED));
    RTK_VIEW(game, mine, RTK_READ(Puppet), RTK_READ(Body), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, others, RTK_READ(Puppet), RTK_READ(Body), RTK_WITHOUT_OWNERSHIP);
    RTK_VIEW(game, verified_bag, RTK_READ(Bag, RTK_VERIFIED));

    RTK_LOCAL_ON(game, rtk_shown, aim_spotlight, RTK_WITH(Puppet));
    RTK_VIEW(game, spotlight, RTK_READ(Spotlight, RTK_LOCAL), RTK_READ(Puppet, RTK_BY_HANDLE));

    rtk_add_type(game, RTK_TYPE(Stopwatch));
    RTK_LOCAL_ON(game, rtk_launched, start_stopwatch);
    RTK_VIEW(game, run_stopwatch);

    rtk_add_type(game, RTK_TYPE(Forgeries));
    RTK_VIEW(game, misbehave);
    rtk_set_sampler(game, sample_step);
}
