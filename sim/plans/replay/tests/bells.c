// A game whose fault takes a command that names an entity. Its options stand for later changes:
// "cracked=no" fixes the fault, "pitch" retunes the bells, "first" spawns something else before
// them, and "bells" is how many there are.
#include <retick/retick.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t pitch;
} Bell;
RTK_COMPONENT(Bell, RTK_FIELD(pitch));
RTK_TAG(Rope);

typedef struct {
    rtk_entity bell;
} Ring;
RTK_COMMAND(Ring, RTK_FIELD(bell));

static bool is_cracked, has_rope_first;
static uint32_t pitch, bells;

static void build_tower(rtk_tick *tick) {
    if (has_rope_first) {
        rtk_spawn(tick, RTK_DEFAULT(Rope));
    }
    for (uint32_t i = 0; i < bells; i++) {
        rtk_spawn(tick, RTK_VALUE(Bell, .pitch = pitch));
    }
}

static void ring(rtk_tick *tick) {
    rtk_require(tick, !is_cracked || !rtk_alive(tick, rtk_read(tick, Ring)->bell), "it cracked");
}

void retick_game(rtk_game *game) {
    is_cracked = strcmp(rtk_option(game, "cracked", "yes"), "yes") == 0;
    has_rope_first = strcmp(rtk_option(game, "first", "bell"), "rope") == 0;
    pitch = (uint32_t)strtoul(rtk_option(game, "pitch", "1"), NULL, 10);
    bells = (uint32_t)strtoul(rtk_option(game, "bells", "1"), NULL, 10);
    RTK_GAME(game, .name = "bells", .max_players = 2);
    RTK_ON(game, rtk_started, build_tower, RTK_WRITE(Bell, RTK_BY_HANDLE),
           RTK_READ(Rope, RTK_BY_HANDLE));
    RTK_ON(game, Ring, ring);
}
