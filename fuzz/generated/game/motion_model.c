// Checks blending, smoothing and verified interpolation in every frame. The match keeps each
// value's history beside it, so a view can work out what it should see. Local code has no
// rtk_require, so these are assertions.
#undef NDEBUG
#include "models.h"
#include "values.h"

#include <assert.h>
#include <math.h>

#define TELEPORT_DISTANCE 6.0F
#define FULL_TURN 6.283185307179586

enum {
    HISTORY_TICKS = 16
};

// Its blend function jumps half way between ticks.
typedef struct {
    float value;
} Stepped;
RTK_STRUCT(Stepped, RTK_FIELD(value));

typedef struct {
    rtk_vec3 at;
    double level;
    float angle;
    rtk_quat turn; // by `angle`, about the z axis
    Stepped stepped;
} Pose;
RTK_STRUCT(Pose, RTK_FIELD(at, .teleport = TELEPORT_DISTANCE), RTK_FIELD(level),
           RTK_FIELD(angle, .flags = RTK_ROTATION), RTK_FIELD(turn),
           RTK_FIELD(stepped, .type = RTK_TYPE(Stepped)));

// A pose depends only on the tick and the slot, so no rollback corrects it.
typedef struct {
    Pose pose;
    bool has_moved;
} Motion;
RTK_COMPONENT(Motion, RTK_FIELD(pose, .type = RTK_TYPE(Pose)), RTK_FIELD(has_moved));

typedef struct {
    float time;     // `elapsed`, so that a view can see how far it is blended
    float position; // depends on the first player's input
    float history[HISTORY_TICKS];
    uint64_t elapsed;
} Clock;
RTK_SINGLETON(Clock, RTK_FIELD(time), RTK_FIELD(position, .flags = RTK_POSITION),
              RTK_ARRAY_FIELD(history, .flags = RTK_NO_BLEND), RTK_FIELD(elapsed));

// What the last frame of this match showed.
typedef struct {
    bool has_frame, has_verified, has_gone_back;
    uint64_t elapsed;
    double fraction, position;
    uint64_t verified_from, verified_to;
    double verified_ticks;
} LastFrame;
RTK_LOCAL_SINGLETON(LastFrame, RTK_FIELD(has_frame), RTK_FIELD(has_verified),
                    RTK_FIELD(has_gone_back), RTK_FIELD(elapsed), RTK_FIELD(fraction),
                    RTK_FIELD(position), RTK_FIELD(verified_from), RTK_FIELD(verified_to),
                    RTK_FIELD(verified_ticks));

rtk_value motion_defaults(void) {
    return RTK_DEFAULT(Motion);
}

static Pose pose_at(uint64_t elapsed, rtk_entity entity) {
    rtk_random random = rtk_random_seeded(mix(elapsed, entity.slot));
    Pose pose = {.level = rtk_random_below(&random, 100)};
    pose.at.x = (float)rtk_random_below(&random, 6);
    pose.at.y = (float)rtk_random_below(&random, 6);
    pose.at.z = (float)rtk_random_below(&random, 6);
    pose.angle = (float)rtk_random_below(&random, 7) - 3;
    pose.turn = (rtk_quat){0, 0, rtk_sin(pose.angle / 2), rtk_cos(pose.angle / 2)};
    pose.stepped.value = (float)rtk_random_below(&random, 100);
    return pose;
}

static bool snaps_at(uint64_t elapsed, rtk_entity entity) {
    return mix(entity.slot, elapsed) % 10 == 0;
}

static void move(rtk_tick *tick) {
    Motion *motions = rtk_write(tick, Motion);
    for (uint32_t i = 0; i < tick->count; i++) {
        // A first move starts from the defaults, which the model doesn't follow.
        if (snaps_at(tick->elapsed, tick->entities[i]) || !motions[i].has_moved) {
            rtk_snap(tick, tick->entities[i]);
        }
        motions[i] = (Motion){pose_at(tick->elapsed, tick->entities[i]), true};
    }
}

static void advance_clock(rtk_tick *tick) {
    Clock *clock = rtk_write(tick, Clock);
    const void *input = rtk_tick_input(tick, (rtk_player){1}, design.input);
    clock->elapsed = tick->elapsed;
    clock->time = (float)tick->elapsed;
    clock->position = (float)(mix(value_digest(design.input, input), tick->elapsed) % 10);
    clock->history[tick->elapsed % HISTORY_TICKS] = clock->position;
}

static void blend_stepped(void *out, const void *from, const void *to, float t) {
    *(Stepped *)out = *(const Stepped *)(t < 0.5F ? from : to);
}

// ---- Blending

static double blend(double before, double latest, double fraction) {
    return before + (latest - before) * fraction;
}

static bool is_near(double seen, double expected) {
    return fabs(seen - expected) < 0.02;
}

static double fraction_of(const Clock *clock) {
    return 1 - ((double)clock->elapsed - clock->time);
}

static bool is_blended(const Pose *seen, const Pose *before, const Pose *latest, double fraction,
                       bool may_be_smoothed) {
    double turned = remainder((double)latest->angle - before->angle, FULL_TURN);
    double angle = before->angle + turned * fraction;
    // A quaternion needn't turn at a steady rate, but it must go the short way.
    double turn = 2 * atan2((double)seen->turn.z, (double)seen->turn.w);
    double from_middle = remainder(turn - (before->angle + turned / 2), FULL_TURN);
    return is_near(seen->at.x, blend(before->at.x, latest->at.x, fraction)) &&
           is_near(seen->at.y, blend(before->at.y, latest->at.y, fraction)) &&
           is_near(seen->at.z, blend(before->at.z, latest->at.z, fraction)) &&
           is_near(seen->level, blend(before->level, latest->level, fraction)) &&
           (may_be_smoothed || is_near(remainder(seen->angle - angle, FULL_TURN), 0)) &&
           fabs(from_middle) < fabs(turned) / 2 + 0.02 &&
           (is_near(fraction, 0.5) ||
            seen->stepped.value == (fraction < 0.5 ? before : latest)->stepped.value);
}

// A jump in any of an entity's components stops the blending of them all.
static bool may_have_teleported(rtk_frame *frame) {
    for (const generated_type *type = design.types; type < design.types + design.type_count;
         type++) {
        if (type->type.role == RTK_ROLE_COMPONENT && type->teleports &&
            rtk_frame_get(frame, frame->entity, &type->type)) {
            return true;
        }
    }
    return false;
}

static void check_blend(rtk_frame *frame) {
    const Clock *clock = rtk_read(frame, Clock);
    const Motion *seen = rtk_read(frame, Motion);
    if (!seen->has_moved) {
        return;
    }
    Pose before = pose_at(clock->elapsed - 1, frame->entity);
    Pose latest = pose_at(clock->elapsed, frame->entity);
    bool has_jumped = snaps_at(clock->elapsed, frame->entity) ||
                      rtk_v3_length(rtk_v3_sub(latest.at, before.at)) > TELEPORT_DISTANCE;
    // A mispredicted teleport changes how far the angle was blended, and so does a pause. Both get
    // smoothed.
    bool smoothed = design.teleports || rtk_read(frame, LastFrame)->has_gone_back;
    bool is_young = frame->tick - frame->entity.born == 1;
    assert(
        is_blended(&seen->pose, &before, &latest, has_jumped ? 1 : fraction_of(clock), smoothed) ||
        ((is_young || may_have_teleported(frame)) &&
         is_blended(&seen->pose, &before, &latest, 1, smoothed)));
    assert(rtk_get(frame, frame->entity, Motion)->pose.level == latest.level);
}

// ---- Smoothing and verified values

static double position_at(const Clock *clock, uint64_t elapsed, double fraction) {
    return blend(clock->history[(elapsed - 1) % HISTORY_TICKS],
                 clock->history[elapsed % HISTORY_TICKS], fraction);
}

// The last frame's position, measured from where the corrected match has it at that time, is an
// offset that must have decayed by this frame's length.
static void check_smoothing(rtk_frame *frame) {
    const Clock *clock = rtk_read(frame, Clock);
    LastFrame *last = rtk_write(frame, LastFrame);
    double fraction = fraction_of(clock);
    if (last->has_frame && clock->elapsed - last->elapsed < HISTORY_TICKS - 1) {
        double offset = last->position - position_at(clock, last->elapsed, last->fraction);
        assert(is_near(clock->position, position_at(clock, clock->elapsed, fraction) +
                                            offset * expf(-frame->dt / design.smoothing_s)));
    } else if (last->has_frame && clock->elapsed < last->elapsed) {
        // A pause has taken predicted ticks back, which is a correction too.
        double now = position_at(clock, clock->elapsed, fraction);
        assert(is_near(clock->position,
                       now + (last->position - now) * expf(-frame->dt / design.smoothing_s)));
    }
    last->has_gone_back |= clock->elapsed < last->elapsed;
    last->has_frame = true;
    last->elapsed = clock->elapsed;
    last->fraction = fraction;
    last->position = clock->position;
}

static void check_verified_blend(rtk_frame *frame) {
    const Clock *clock = rtk_read(frame, Clock);
    LastFrame *last = rtk_write(frame, LastFrame);
    if (!last->has_verified || clock->elapsed != last->verified_to) {
        last->verified_from = last->has_verified ? last->verified_to : clock->elapsed;
        last->verified_to = clock->elapsed;
        last->verified_ticks = 0;
    }
    last->has_verified = true;
    last->verified_ticks += (double)frame->dt * design.tick_rate;
    assert(is_near(clock->time, fmin((double)last->verified_from + last->verified_ticks,
                                     (double)last->verified_to)));
}

static void forget_match(rtk_frame *frame) {
    *rtk_write(frame, LastFrame) = (LastFrame){0};
}

// The ticks of a gap were never run here, so nothing is known of their corrections.
static void forget_position(rtk_frame *frame) {
    rtk_write(frame, LastFrame)->has_frame = false;
}

void declare_motion_model(rtk_game *game) {
    rtk_set_blend(game, RTK_TYPE(Stepped), blend_stepped);
    RTK_SYSTEM(game, advance_clock, RTK_WRITE(Clock));
    RTK_SYSTEM(game, move, RTK_WRITE(Motion));
    RTK_VIEW(game, check_smoothing, RTK_READ(Clock), RTK_WRITE(LastFrame));
    RTK_VIEW(game, check_blend, RTK_READ(Motion), RTK_READ(Clock));
    RTK_VIEW(game, check_verified_blend, RTK_READ(Clock, RTK_VERIFIED));
    RTK_LOCAL_ON(game, rtk_hidden, forget_match);
    RTK_LOCAL_ON(game, rtk_gap, forget_position);
}
