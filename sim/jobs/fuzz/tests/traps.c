// A small game whose option "faults" arms traps behind its commands. Its second version has a
// command and fields that come before those of the first.
#include <retick/retick.h>

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool worn;
    int64_t depth;
} Notch;
RTK_STRUCT(Notch, RTK_FIELD(worn), RTK_FIELD(depth));

typedef struct {
    bool on;
    int8_t lean;
    Notch notches[VERSION == 1 ? 1 : 25]; // with their padding, more than an input may encode to
} Lever;
RTK_INPUT(Lever, RTK_FIELD(on), RTK_FIELD(lean, .min = -3, .max = 3),
          RTK_ARRAY_FIELD(notches, .type = RTK_TYPE(Notch)));

#if VERSION == 1
typedef struct {
    uint8_t door;
    float force;
} Open;
RTK_COMMAND(Open, RTK_FIELD(door, .min = 1, .max = 6), RTK_FIELD(force));
#else
typedef struct {
    uint32_t haste;
    float force;
    uint8_t door;
} Open;
RTK_COMMAND(Open, RTK_FIELD(haste), RTK_FIELD(force), RTK_FIELD(door, .min = 1, .max = 6));
RTK_EMPTY_COMMAND(Knock);

static void knock(rtk_tick *tick) {
    rtk_reach(tick, "knocked");
}
#endif

typedef struct {
    char word[24];
} Say;
RTK_COMMAND(Say, RTK_FIELD(word));

typedef struct {
    uint32_t ticks, left, right, leans;
} Hall;
RTK_SINGLETON(Hall, RTK_FIELD(ticks), RTK_FIELD(left), RTK_FIELD(right), RTK_FIELD(leans));

static char faults[64];

static bool armed(const char *name) {
    return strstr(faults, name);
}

// As no hook sees it, this ends the whole process.
static void end_process(void) {
    __asm__ volatile("syscall" : : "a"(231), "D"(3) : "rcx", "r11", "memory");
}

static void open_door(rtk_tick *tick) {
    static uint32_t unsaved;
    uint8_t door = rtk_read(tick, Open)->door;
    Hall *hall = rtk_write(tick, Hall);
    if (door == 1 && armed("crash")) {
        abort();
    }
    rtk_require(tick, door != 2 || !armed("invariant"), "door 2 stays shut");
    for (volatile bool waits = door == 3 && armed("hang"); waits;) {
    }
    if (door == 4 && armed("exit")) {
        end_process();
    }
    if (door >= 5 && armed("desync")) {
        *(door == 5 ? &hall->left : &hall->right) = ++unsaved;
    }
    if (door == 6 && rtk_read(tick, Open)->force == 2.5F) {
        rtk_reach(tick, "forced");
    }
}

static void say(rtk_tick *tick) {
    if (strcmp(rtk_read(tick, Say)->word, "open sesame, please") == 0) {
        rtk_reach(tick, "password");
    }
}

static void count(rtk_tick *tick) {
    rtk_write(tick, Hall)->ticks++;
    if (!armed("deaf")) {
        rtk_write(tick, Hall)->leans += rtk_input(tick, (rtk_player){1}, Lever)->lean != 0;
    }
}

void retick_game(rtk_game *game) {
    static const char *const hoped_states[] = {"password", "treasure", NULL};
    strncpy(faults, rtk_option(game, "faults", ""), sizeof faults - 1);
    if (armed("leak") && open("/dev/null", O_RDONLY) > 100) {
        abort();
    }
    RTK_GAME(game, .name = "traps", .max_players = 3, .input = RTK_TYPE(Lever),
             .hoped_states = hoped_states);
#if VERSION == 2
    RTK_ON(game, Knock, knock);
#endif
    RTK_ON(game, Open, open_door, RTK_WRITE(Hall));
    RTK_ON(game, Say, say);
    RTK_SYSTEM(game, count, RTK_WRITE(Hall));
}
