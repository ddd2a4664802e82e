// A player who opens the menu turns blood off, and the game saves that in a file. The fault: drops
// of blood take their directions from the match's generator.
#include "zoo.h"

#include <stdio.h>

struct Duel {
    uint32_t random;
    int32_t cooldowns[PLAYERS];
};
PLAIN_GAME(struct Duel)

static uint32_t effects_random;
int last_direction;

static FILE *open_in_home(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("HOME"), name);
    return fopen(path, mode);
}

static void write_line(const char *name, const char *mode, const char *line) {
    FILE *file = open_in_home(name, mode);
    if (file) {
        fputs(line, file);
        fclose(file);
    }
}

static bool shows_blood(void) {
    FILE *file = open_in_home("duel.ini", "r");
    bool is_off = file && fgetc(file) == '0';
    if (file) {
        fclose(file);
    }
    return !is_off;
}

static void advance(void *instance, const void *inputs, uint64_t present) {
    struct Duel *duel = instance;
    for (int p = 0; p < PLAYERS; p++) {
        if (duel->cooldowns[p] > 0) {
            duel->cooldowns[p]--;
        } else if (held(inputs, p, FIRE)) {
            duel->cooldowns[p] = 20;
            write_line("duel.log", "a", "hit\n");
            if (shows_blood()) {
                last_direction = roll(FAULTY ? &duel->random : &effects_random, 360);
            }
        }
    }
}

static void frame(void *instance, int local_player, float dt) {
    static int frames;
    if (local_player == 0 && ++frames == 10) {
        write_line("duel.ini", "w", "0\n");
    }
}

ADAPTER(0, .state_type = "struct Duel", .frame = frame)
