// The title menu, the buttons and texts of a match, and saving and loading.
#include "types.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SAVE_FILE "outpost.save"
#define WHITE 0xffffffff

typedef struct {
    char name[MOST_NAME_BYTES + 1];
    float delay_ticks;
    rtk_dyn_text notice;
} Menu;
RTK_LOCAL_SINGLETON(Menu, RTK_FIELD(name), RTK_FIELD(delay_ticks), RTK_FIELD(notice));

// The places of the widgets, down the left edge.
static rtk_rect row(int number) {
    return rtk_rect_at(12, 12 + 36 * (float)number, 150, 30);
}

static void launch(rtk_frame *frame) {
    RTK_THEME(frame, .normal = 0x3d4a2fff, .hovered = 0x566a41ff, .held = 0x2a3320ff,
              .accent = 0xc9a227ff, .text = 0xf3ecd2ff, .corner_radius = 4);
    rtk_text_set(rtk_write(frame, Menu)->name, "Recruit");
}

// ---- Saving and loading

static void write_save(void *is_written, rtk_bytes bytes) {
    // The last save is replaced only by a complete one.
    FILE *file = fopen(SAVE_FILE ".new", "wb");
    bool is_complete = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    *(bool *)is_written =
        file && fclose(file) == 0 && is_complete && rename(SAVE_FILE ".new", SAVE_FILE) == 0;
}

static void save(rtk_frame *frame, Menu *menu) {
    bool is_written = false;
    rtk_save_match(frame, write_save, &is_written);
    rtk_dyn_text_set(frame, &menu->notice, "%s", is_written ? "Saved" : "Couldn't save");
}

// The caller frees the bytes. A file that can't be read has none.
static uint8_t *read_save(size_t *size) {
    FILE *file = fopen(SAVE_FILE, "rb");
    long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    uint8_t *bytes = end > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)end) : NULL;
    *size = bytes ? fread(bytes, 1, (size_t)end, file) : 0;
    if (file) {
        fclose(file);
    }
    return bytes;
}

static void load(rtk_frame *frame, Menu *menu) {
    rtk_hosting_desc hosting = {.struct_size = sizeof hosting, .payload = menu->name};
    uint8_t *bytes = read_save(&hosting.saved_size);
    rtk_saved_match_info info = {.struct_size = sizeof info};
    if (rtk_check_saved_match(frame, (rtk_bytes){bytes, hosting.saved_size}, &info) == RTK_OK) {
        hosting.saved = bytes;
        rtk_host_match(frame, &hosting);
    }
    rtk_dyn_text_set(frame, &menu->notice, "%s", info.problem);
    free(bytes);
}

// ---- The title menu

static void edit_name(rtk_frame *frame, Menu *menu) {
    char before[sizeof menu->name];
    rtk_text_set(before, "%s", frame->devices->pressed[RTK_KEY_BACKSPACE] ? "" : menu->name);
    rtk_text_set(menu->name, "%s%s", before, frame->devices->typed);
    rtk_draw_text(frame, rtk_v2(180, 18), 18, WHITE, "Name: %s", menu->name);
}

static void show_title(rtk_frame *frame) {
    if (frame->state != RTK_IDLE) {
        return;
    }
    Menu *menu = rtk_write(frame, Menu);
    rtk_draw_on_screen(frame);
    edit_name(frame, menu);
    if (rtk_button(frame, row(0), "Host")) {
        rtk_hosting_desc hosting = {.struct_size = sizeof hosting, .payload = menu->name};
        rtk_host_match(frame, &hosting);
    }
    if (rtk_button(frame, row(1), "Load")) {
        load(frame, menu);
    }
    rtk_join_desc join = {.struct_size = sizeof join, .payload = menu->name, .rejoin = true};
    join.spectator = rtk_button(frame, row(2), "Watch");
    if (rtk_button(frame, row(3), "Join") || join.spectator) {
        rtk_join_match(frame, &join);
    }
    if (frame->ending != RTK_NOT_ENDED) {
        rtk_draw_text(frame, rtk_v2(180, 54), 18, WHITE, "%s. %s", rtk_ending_text(frame->ending),
                      rtk_ending_reason(frame));
    }
}

// ---- In a match

static bool button(rtk_frame *frame, rtk_rect area, const char *label, bool is_enabled) {
    rtk_widget_desc desc = {
        .struct_size = sizeof desc, .area = area, .label = label, .disabled = !is_enabled};
    return rtk_add_widget(frame, &desc);
}

static void show_own_base(rtk_frame *frame) {
    const Barracks *barracks = rtk_read(frame, Barracks);
    uint32_t gold = rtk_read(frame, Purse)->gold;
    bool is_allied = rtk_read(frame, Base)->is_allied;
    if (button(frame, row(2), "Train", gold >= SOLDIER_PRICE)) {
        rtk_send(frame, RTK_DEFAULT(Train));
    }
    if (button(frame, row(3), is_allied ? "Go alone" : "Share vision", true)) {
        rtk_send(frame, RTK_MAKE(Ally, .is_allied = !is_allied));
    }
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(180, 18), 18, WHITE, "%u gold, %u in training", (unsigned)gold,
                  (unsigned)barracks->queued);
}

static void show_players(rtk_frame *frame) {
    const Chronicle *chronicle = rtk_read(frame, Chronicle);
    rtk_vec2 size = rtk_frame_screen(frame)->size;
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(12, size.y - 52), 16, WHITE, "%s",
                  rtk_dyn_text_get(&chronicle->news));
    RTK_DYN_EACH_PAIR(identity, kills, &chronicle->kills) {
        const rtk_player_info *who = rtk_find_player(frame, *identity);
        if (!who->present) {
            continue;
        }
        rtk_rect area = rtk_rect_at(size.x - 92, row((int)who->player.number - 1).y, 80, 30);
        rtk_draw_text(frame, rtk_v2(area.x - 150, area.y + 6), 16, WHITE, "%s: %u", who->profile,
                      (unsigned)*kills);
        if (frame->player.number != 0 && !rtk_same_player(who->player, frame->player) &&
            rtk_button(frame, area, "Vote out")) {
            rtk_send(frame, RTK_MAKE(Vote, .against = who->player));
        }
    }
}

static void show_match_menu(rtk_frame *frame) {
    if (frame->state == RTK_IDLE) {
        return;
    }
    Menu *menu = rtk_write(frame, Menu);
    if (frame->devices->pressed['p']) {
        rtk_pause_match(frame);
    } else if (frame->devices->pressed[RTK_KEY_ESCAPE]) {
        rtk_leave_match(frame);
    }
    if (frame->pause.cause &&
        button(frame, rtk_rect_at(180, 48, 150, 30), "Resume", frame->pause.may_resume)) {
        rtk_resume_match(frame);
    }
    if (button(frame, row(0), "Save", rtk_save_match(frame, NULL, NULL) == RTK_OK)) {
        save(frame, menu);
    }
    if (rtk_slider(frame, row(1), "Input delay", &menu->delay_ticks, 0, 6)) {
        rtk_input_delay_desc delay = {.struct_size = sizeof delay,
                                      .ticks = rtk_to_uint32(menu->delay_ticks + 0.5f)};
        rtk_set_input_delay(frame, &delay);
    }
}

static void show_notice(rtk_frame *frame) {
    rtk_draw_on_screen(frame);
    rtk_draw_text(frame, rtk_v2(12, rtk_frame_screen(frame)->size.y - 28), 16, WHITE, "%s",
                  rtk_dyn_text_get(&rtk_read(frame, Menu)->notice));
}

static void note_receipt(rtk_frame *frame) {
    rtk_dyn_text_set(frame, &rtk_write(frame, Menu)->notice, "%+d gold",
                     (int)rtk_read(frame, Receipt)->gold);
}

static void note_alarm(rtk_frame *frame) {
    rtk_dyn_text_set(frame, &rtk_write(frame, Menu)->notice, "Wave %u is coming",
                     (unsigned)rtk_read(frame, Alarm)->wave);
}

void declare_menus(rtk_game *game) {
    RTK_LOCAL_ON(game, rtk_launched, launch, RTK_WRITE(Menu));
    RTK_LOCAL_ON(game, Receipt, note_receipt);
    RTK_LOCAL_ON(game, Alarm, note_alarm);
    RTK_VIEW(game, show_title);
    RTK_VIEW(game, show_match_menu);
    RTK_VIEW(game, show_own_base, RTK_READ(Base), RTK_READ(Barracks), RTK_READ(Purse),
             RTK_WITH_OWNERSHIP);
    RTK_VIEW(game, show_players, RTK_READ(Chronicle));
    RTK_VIEW(game, show_notice);
}
