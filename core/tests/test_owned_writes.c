// The command that an owned write becomes: its layout, and whose writes the server accepts.
#include "rig/replicas.h"

TestSuite(owned_writes, .fini = close_rig);

typedef struct {
    uint8_t value;
} Mood;
RTK_COMPONENT(Mood, RTK_FIELD(value));

typedef struct {
    _Alignas(8) uint32_t low;
    uint32_t high;
} Aim;
RTK_COMPONENT(Aim, RTK_FIELD(low), RTK_FIELD(high));

typedef struct {
    rtk_entity entity;
    Mood value;
} MoodWrite;

typedef struct {
    rtk_entity entity;
    Aim value;
} AimWrite;

static rtk_entity owned, unowned, bare;

static void spawn_all(rtk_tick *tick) {
    owned = rtk_spawn(tick, RTK_DEFAULT(Mood), RTK_VALUE(rtk_owner, {1}));
    unowned = rtk_spawn(tick, RTK_DEFAULT(Mood));
    bare = rtk_spawn(tick, RTK_VALUE(rtk_owner, {1}));
}

static void declare(rtk_game *game) {
    cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Mood)), RTK_OK);
    rtk_allow_owner_writes(game, RTK_TYPE(Aim));
    RTK_GAME(game, .name = "owned", .max_players = RTK_MAX_PLAYERS);
    RTK_ON(game, rtk_started, spawn_all);
}

static void say_warning(void *context, const rtk_note *note) {
    (void)context;
    say("%u/%s: %s", note->player.number, note->type->name, note->text);
}

static rtk_record write_mood(rtk_match *match, uint32_t player, rtk_entity entity, uint8_t value) {
    static rtk_command command;
    const rtk_type *type = rtk_game_find_type(match->game, "WriteMood")->type;
    command = command_from(match, player, (rtk_value){type, &(MoodWrite){entity, {value}}});
    rtk_record record = with_command(next_record(match), &command);
    record.players = UINT64_MAX;
    return record;
}

Test(owned_writes, only_the_owner_and_the_server_write_and_each_other_player_is_warned_once) {
    rtk_match *server = start_match(declare);
    rtk_match *replica = create_replica(server);
    observe_match(server, say_warning, RTK_NOTE_BIT(RTK_NOTE_WARNING));
    observe_match(replica, say_warning, RTK_NOTE_BIT(RTK_NOTE_WARNING));
    const struct {
        uint32_t player;
        rtk_entity entity;
        const char *moods, *warning;
    } cases[] = {
        {1, owned, "1 0", NULL},
        {0, owned, "2 0", NULL},
        {0, unowned, "2 3", NULL},
        {1, bare, "2 3", NULL},
        {1, {.slot = owned.slot, .generation = 9}, "2 3", NULL},
        {1, unowned, "2 3", "1/Mood: player 1 wrote the Mood of an entity that it doesn't own"},
        {1, unowned, "2 3", NULL},
        {64, owned, "2 3", "64/Mood: player 64 wrote"},
        {64, unowned, "2 3", NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        rtk_record record = write_mood(server, cases[i].player, cases[i].entity, (uint8_t)(i + 1));
        step_with(server, &record);
        if (cases[i].warning) {
            expect_words(take_said(), WORDS(cases[i].warning));
        }
        predict_tick(replica, record);
        cr_expect_eq(hash_of(replica), hash_of(server));
        say("%d %d", get(live_world(server), owned, Mood)->value,
            get(live_world(server), unowned, Mood)->value);
        expect_said(cases[i].moods);
    }
    cr_expect_not(has(live_world(server), bare, Mood));
}

Test(owned_writes, the_command_is_laid_out_like_a_struct_of_an_entity_and_the_component) {
    const rtk_game *game = build_game(declare);
    const rtk_type *mood = rtk_game_find_type(game, "WriteMood")->type;
    const rtk_type *aim = rtk_game_find_type(game, "WriteAim")->type;
    cr_expect(mood->size == sizeof(MoodWrite) && mood->alignment == _Alignof(MoodWrite));
    cr_expect(aim->size == sizeof(AimWrite) && aim->alignment == _Alignof(AimWrite));
}

static void write_a_tag(rtk_game *game) {
    cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Red)), RTK_REFUSED);
}

RTK_EMPTY_EVENT(WriteAim);

static void take_the_name(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(WriteAim));
    cr_expect_eq(rtk_allow_owner_writes(game, RTK_TYPE(Aim)), RTK_REFUSED);
}

Test(owned_writes, a_tag_is_refused_and_so_is_a_command_whose_name_is_taken) {
    expect_refused(write_a_tag, "Red", "owned-writes", "a bool");
    expect_refused(take_the_name, "WriteAim");
}
