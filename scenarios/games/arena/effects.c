// What one machine adds to the match for show: sounds, flashes, sparks and news of a death.
#include "types.h"

#define FLASH_S 0.5f

// Stands for an audio library, whose voices are scarce and must be given back.
typedef struct {
    uint64_t last_voice;
    uint32_t playing;
} Mixer;
RTK_LOCAL_SINGLETON(Mixer, RTK_FIELD(last_voice), RTK_FIELD(playing));

typedef struct {
    uint64_t voice;
    bool muted;
} Whine;
RTK_LOCAL_FIELDS(Whine, Shot, RTK_FIELD(voice), RTK_FIELD(muted));

typedef struct {
    float left_s;
} Flash;
RTK_LOCAL_FIELDS(Flash, Fighter, RTK_FIELD(left_s));

typedef struct {
    rtk_vec2 position, velocity;
    float left_s;
} Spark;
RTK_COMPONENT(Spark, RTK_FIELD(position), RTK_FIELD(velocity), RTK_FIELD(left_s));

typedef struct {
    rtk_vec2 position;
    rtk_player victim;
    float left_s;
} Epitaph;
RTK_COMPONENT(Epitaph, RTK_FIELD(position), RTK_FIELD(victim), RTK_FIELD(left_s));

// A local scene, which takes all sparks and epitaphs with it when the match ends.
typedef struct {
    rtk_local_entity scene;
} Effects;
RTK_LOCAL_SINGLETON(Effects, RTK_FIELD(scene));
RTK_TAG(EffectsScene);

static void open_effects(rtk_frame *frame) {
    rtk_write(frame, Effects)->scene = rtk_local_spawn(frame, RTK_DEFAULT(EffectsScene));
}

static void close_effects(rtk_frame *frame) {
    rtk_local_destroy(frame, rtk_read(frame, Effects)->scene);
}

static void start_whine(rtk_frame *frame) {
    Whine *whine = rtk_write(frame, Whine);
    // A shot whose end was mispredicted is Shown again, and still has its voice.
    if (whine->voice == 0) {
        Mixer *mixer = rtk_write(frame, Mixer);
        whine->voice = ++mixer->last_voice;
        mixer->playing++;
        rtk_acquired(frame, "voice", whine->voice);
    }
    whine->muted = false;
}

static void mute_whine(rtk_frame *frame) {
    rtk_write(frame, Whine)->muted = true;
}

static void stop_whine(rtk_frame *frame) {
    rtk_write(frame, Mixer)->playing--;
    rtk_released(frame, "voice", rtk_read(frame, Whine)->voice);
}

static void show_hit(rtk_frame *frame) {
    rtk_write(frame, Flash)->left_s = FLASH_S;
    for (int i = 0; i < 6; i++) {
        rtk_local_spawn_in(frame, &rtk_read(frame, Effects)->scene,
                           RTK_VALUE(Spark, .position = rtk_read(frame, Body)->position,
                                     .velocity = toward((float)i * RTK_PI / 3, 5), .left_s = 0.3f));
    }
}

static void show_death(rtk_frame *frame) {
    rtk_local_spawn_in(frame, &rtk_read(frame, Effects)->scene,
                       RTK_VALUE(Epitaph, .position = rtk_read(frame, Body)->position,
                                 .victim = rtk_read(frame, rtk_owner)->player, .left_s = 2));
}

static void draw_flash(rtk_frame *frame) {
    Flash *flash = rtk_write(frame, Flash);
    if (flash->left_s > 0) {
        rtk_color alpha = rtk_to_uint32(255 * flash->left_s / FLASH_S);
        rtk_draw_circle(frame, rtk_read(frame, Body)->position, FIGHTER_RADIUS, 0xffffff00 | alpha);
        flash->left_s -= frame->dt;
    }
}

// Counts down the life of the local entity that the view runs for.
static void age(rtk_frame *frame, float *left_s) {
    *left_s -= frame->dt;
    if (*left_s <= 0) {
        rtk_local_destroy(frame, frame->local_entity);
    }
}

static void draw_spark(rtk_frame *frame) {
    Spark *spark = rtk_write(frame, Spark);
    spark->position = rtk_v2_add(spark->position, rtk_v2_scale(spark->velocity, frame->dt));
    rtk_draw_circle(frame, spark->position, 0.05f, 0xffc040ff);
    age(frame, &spark->left_s);
}

static void draw_epitaph(rtk_frame *frame) {
    Epitaph *epitaph = rtk_write(frame, Epitaph);
    rtk_draw_text(frame, epitaph->position, 0.8f, 0xffffffff, "Player %u died",
                  epitaph->victim.number);
    age(frame, &epitaph->left_s);
}

void declare_effects(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(Mixer));
    rtk_add_type(game, RTK_TYPE(Effects));
    rtk_add_local_type(game, RTK_TYPE(EffectsScene));
    RTK_LOCAL_ON(game, rtk_shown, open_effects);
    RTK_LOCAL_ON(game, rtk_hidden, close_effects);

    RTK_LOCAL_ON(game, rtk_shown, start_whine, RTK_WITH(Shot), RTK_WRITE(Whine));
    RTK_LOCAL_ON(game, rtk_hidden, mute_whine, RTK_WITH(Shot), RTK_WRITE(Whine));
    RTK_LOCAL_ON(game, rtk_forgotten, stop_whine, RTK_READ(Whine));

    // A hit shows at once, as a wrong flash does no harm. A death waits until it is confirmed.
    RTK_LOCAL_ON(game, Hit, show_hit, RTK_READ(Body), RTK_WRITE(Flash));
    RTK_LOCAL_ON(game, Killed, show_death, RTK_READ(Body), RTK_READ(rtk_owner), RTK_ONCE_VERIFIED);

    RTK_VIEW(game, draw_flash, RTK_READ(Body), RTK_WRITE(Flash));
    RTK_VIEW(game, draw_spark, RTK_WRITE(Spark, RTK_LOCAL));
    RTK_VIEW(game, draw_epitaph, RTK_WRITE(Epitaph, RTK_LOCAL));
}
