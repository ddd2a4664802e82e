// Lowers or clears the parameters of one action.
#include "shrink/simplify.h"

#include <stdlib.h>
#include <string.h>

#define TIME_GRAIN_US 10000

uint64_t shorten_duration(uint64_t duration_us, size_t cut) {
    static const uint64_t sixteenths[SHORTENINGS] = {0, 4, 8, 12, 15};
    return duration_us * sixteenths[cut] / 16 / TIME_GRAIN_US * TIME_GRAIN_US;
}

static bool lower(uint64_t *value, uint64_t to) {
    bool changes = to < *value;
    *value = changes ? to : *value;
    return changes;
}

#define CLEAR(value) clear(&(value), sizeof(value))

static bool clear(void *bytes, size_t size) {
    bool changes = false;
    for (uint8_t *at = bytes; size-- > 0; *at++ = 0) {
        changes |= *at != 0;
    }
    return changes;
}

static bool simplify_link(rtk_netsim_link *link, size_t way) {
    switch (way) {
    case 0: {
        rtk_netsim_link plain = {.struct_size = sizeof plain, .delay_us = link->delay_us};
        bool changes = memcmp(link, &plain, sizeof plain) != 0;
        *link = plain;
        return changes;
    }
    case 1: return CLEAR(link->jitter_us);
    case 2: return CLEAR(link->duplicate);
    case 3: return CLEAR(link->corrupt);
    case 4:
        link->loss_model = RTK_NETSIM_MODEL_RANDOM;
        return CLEAR(link->loss) || CLEAR(link->gemodel);
    default: return lower(&link->delay_us, shorten_duration(link->delay_us, way - 4));
    }
}

static bool simplify_roll_back(action *step, size_t way) {
    uint32_t ticks = step->roll_back.ticks;
    if (way == 0) {
        return CLEAR(step->roll_back.player);
    }
    step->roll_back.ticks = way == 1 ? 1 : way == 2 ? (ticks + 1) / 2 : ticks - 1;
    return way <= 3 && ticks > way;
}

// Drops a half, or the character at either end. No cut falls within a character.
static bool simplify_text(char *text, size_t way) {
    size_t size = strlen(text);
    bool keeps_start = way % 2 == 0;
    size_t cut = way < 2 ? size / 2 : keeps_start ? size - 1 : 1;
    if (way > 3 || size < 2) {
        return false;
    }
    while (cut > 0 && ((uint8_t)text[cut] & 0xc0) == 0x80) {
        cut = keeps_start ? cut - 1 : cut + 1;
    }
    if (keeps_start) {
        text[cut] = '\0';
    } else {
        memmove(text, text + cut, size - cut + 1);
    }
    return cut > 0 && cut < size;
}

// Only a spectator can run a sync test.
static bool simplify_join(action *step, size_t way) {
    uint32_t ticks = step->join.sync_test_ticks;
    switch (way) {
    case 0: return !ticks && CLEAR(step->join.spectator);
    case 1: return CLEAR(step->join.rejoin);
    case 6:
        free((void *)step->data);
        step->data = NULL;
        return CLEAR(step->data_size);
    case 2: return CLEAR(step->join.sync_test_ticks);
    default:
        step->join.sync_test_ticks = way == 3 ? 1 : way == 4 ? (ticks + 1) / 2 : ticks - 1;
        return way <= 5 && ticks > way - 2;
    }
}

// Once a hover is a click, the press and the release that followed it can go.
static bool simplify_widget(action *step, size_t way) {
    if (way == 1 && step->kind == ACTION_HOVER) {
        step->kind = ACTION_CLICK;
        return true;
    }
    return way == 0 && CLEAR(step->widget.nth);
}

bool simplify_action(action *step, size_t way) {
    switch (step->kind) {
    case ACTION_LINK: return simplify_link(&step->link, way);
    case ACTION_ROLL_BACK: return simplify_roll_back(step, way);
    case ACTION_START: return way == 0 && CLEAR(step->start.has_clock);
    case ACTION_HOST:
        return way == 0   ? CLEAR(step->host.timeout_us)
               : way == 1 ? CLEAR(step->host.first_tick)
                          : way == 2 && CLEAR(step->host.first_command);
    case ACTION_JOIN: return simplify_join(step, way);
    case ACTION_HOVER:
    case ACTION_CLICK:
    case ACTION_DRAG: return simplify_widget(step, way);
    case ACTION_BAN: step->kind = ACTION_KICK; return way == 0;
    case ACTION_TYPE: return simplify_text((char *)step->text, way);
    case ACTION_INPUT_DELAY:
        return way == 0   ? CLEAR(step->delay.max_prediction_ticks)
               : way == 1 ? CLEAR(step->delay.max_ticks)
                          : way == 2 && CLEAR(step->delay.ticks);
    case ACTION_PAUSE: return way == 0 && CLEAR(step->pause);
    case ACTION_STALL:
        return way > 0 && way < SHORTENINGS &&
               lower(&step->stall.duration_us, shorten_duration(step->stall.duration_us, way));
    default: return false;
    }
}
