// An inn whose guests come and go. Each has a purse that only its owner sees, and that waits for
// them while they are away. With the option secrets=off the purses are public, and the match has
// host migration instead.
#include <retick/retick.h>

#include <string.h>

enum {
    CLEAR_AFTER_TICKS = 30 * 60,
    LETTER_TICKS = 2 * 60,
    FORGED_COIN = 777,
};

typedef struct {
    uint32_t visits, jobs;
} Guest;
RTK_COMPONENT(Guest, RTK_FIELD(visits), RTK_FIELD(jobs));

typedef struct {
    uint32_t gold;
} Purse, Earn;
RTK_COMPONENT(Purse, RTK_FIELD(gold));
RTK_COMMAND(Earn, RTK_FIELD(gold, .min = 1, .max = 1000));

// A letter with a coin in it takes a while to arrive.
typedef struct {
    rtk_player to;
} Post;
RTK_COMMAND(Post, RTK_FIELD(to));

typedef struct {
    rtk_identity to;
    uint32_t ticks_left;
} Letter;
RTK_COMPONENT(Letter, RTK_FIELD(to), RTK_FIELD(ticks_left));

RTK_QUERY(guests, RTK_WITH(Guest), RTK_READ(rtk_owner));

static uint32_t wage;
static float text_height;

// The payload is "open sesame " and a name.
static rtk_join_decision answer_door(const rtk_join_request_info *request,
                                     rtk_join_answer *answer) {
    static const char password[] = "open sesame ";
    if (strncmp(request->payload, password, strlen(password)) != 0) {
        rtk_text_set(answer->reason, "That is not the password.");
        return RTK_JOIN_REFUSED;
    }
    rtk_text_set(answer->profile, "%.20s", request->payload + strlen(password));
    return RTK_JOIN_APPROVED;
}

static void welcome(rtk_tick *tick) {
    rtk_player player = rtk_read(tick, rtk_joined)->player;
    Guest *guest = rtk_edit(tick, rtk_owned_by(tick, player, &guests), Guest);
    if (guest) {
        guest->visits = rtk_player_info_of(tick, player)->joins;
    } else {
        rtk_spawn(tick, RTK_VALUE(rtk_owner, player), RTK_VALUE(Guest, .visits = 1));
    }
}

static void clear_rooms(rtk_tick *tick) {
    const rtk_player_info *who;
    for (uint32_t i = 0; (who = rtk_known_player(tick, i)); i++) {
        if (!who->present && rtk_ticks_after(tick->number, who->tick) == CLEAR_AFTER_TICKS) {
            for (rtk_entity entity = {0}; rtk_next_owned(tick, who->identity, &entity);) {
                rtk_destroy(tick, entity);
            }
        }
    }
}

static void hand_out_purse(rtk_tick *tick) {
    rtk_add(tick, tick->entities[0], RTK_DEFAULT(Purse));
}

static void earn(rtk_tick *tick) {
    uint32_t gold = rtk_read(tick, Earn)->gold;
    if (gold == FORGED_COIN) {
        rtk_ban(tick, rtk_identity_of(tick, tick->sender), "That coin is forged.");
        return;
    }
    rtk_entity guest = rtk_owned_by(tick, tick->sender, &guests);
    Purse *purse = rtk_edit(tick, guest, Purse);
    if (purse) {
        purse->gold += gold * wage;
        rtk_edit(tick, guest, Guest)->jobs++;
    }
}

static void post(rtk_tick *tick) {
    rtk_identity to = rtk_identity_of(tick, rtk_read(tick, Post)->to);
    rtk_spawn(tick, RTK_VALUE(Letter, to, LETTER_TICKS));
}

static void deliver(rtk_tick *tick) {
    Letter *letter = rtk_write(tick, Letter);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (letter[i].ticks_left-- > 0) {
            continue;
        }
        for (rtk_entity entity = {0}; rtk_next_owned(tick, letter[i].to, &entity);) {
            Purse *purse = rtk_edit(tick, entity, Purse);
            if (purse) {
                purse->gold++;
            }
        }
        rtk_destroy(tick, tick->entities[i]);
    }
}

static void show_name(rtk_frame *frame) {
    rtk_player owner = rtk_read(frame, rtk_owner)->player;
    rtk_draw_text(frame, rtk_v2(0, (float)owner.number), text_height, 0xffffffff, "%s",
                  rtk_player_info_of(frame, owner)->profile);
}

static void show_own_room(rtk_frame *frame) {
    rtk_draw_circle(frame, rtk_v2(0, 0), (float)rtk_read(frame, Guest)->jobs, 0xffffffff);
}

static void show_reason(rtk_frame *frame) {
    if (*rtk_ending_reason(frame)) {
        rtk_draw_text(frame, rtk_v2(0, 0), text_height, 0xff0000ff, "%s", rtk_ending_reason(frame));
    }
}

void retick_game(rtk_game *game) {
    wage = rtk_to_uint32(rtk_number_option(game, "wage", 1));
    text_height = (float)rtk_local_number_option(game, "text_height", 0.5);
    bool has_secrets = strcmp(rtk_option(game, "secrets", "on"), "off") != 0;
    RTK_GAME(game, .name = "inn", .max_players = 3, .host_migration = !has_secrets);
    RTK_APPROVER(game, answer_door, .test_payload = "open sesame guest");
    rtk_set_audience(game, RTK_TYPE(Purse), has_secrets ? RTK_AUDIENCE_OWNER : RTK_AUDIENCE_ALL);

    RTK_ON(game, rtk_joined, welcome, RTK_USES(guests), RTK_WRITE(Guest, RTK_BY_HANDLE));
    RTK_ON(game, Post, post);
    RTK_SYSTEM(game, clear_rooms);
    RTK_ON(game, rtk_spawned, hand_out_purse, RTK_ON_SERVER, RTK_WITH(Guest));
    RTK_ON(game, Earn, earn, RTK_ON_SERVER, RTK_USES(guests), RTK_WRITE(Purse, RTK_BY_HANDLE),
           RTK_WRITE(Guest, RTK_BY_HANDLE));
    RTK_SYSTEM(game, deliver, RTK_ON_SERVER, RTK_WRITE(Letter), RTK_WRITE(Purse, RTK_BY_HANDLE));

    RTK_VIEW(game, show_name, RTK_WITH(Guest), RTK_READ(rtk_owner));
    RTK_VIEW(game, show_own_room, RTK_READ(Guest), RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, show_reason);
}
