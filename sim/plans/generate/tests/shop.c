// A game that can be played only through a menu's widgets, with the bugs that "fault" names.
#include <retick/retick.h>

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t code;
} Controls;
RTK_INPUT(Controls, RTK_FIELD(code));

typedef struct {
    uint32_t bought;
    float edge;
} Stock;
RTK_SINGLETON(Stock, RTK_FIELD(bought), RTK_FIELD(edge));

typedef struct {
    bool is_open, is_buying;
    float amount;
} Menu;
RTK_LOCAL_SINGLETON(Menu, RTK_FIELD(is_open), RTK_FIELD(is_buying), RTK_FIELD(amount));

enum {
    BUYING_CODE = 0x5a3b1c7
};

static const char *fault;
static float screen_width = RTK_DEFAULT_SCREEN_WIDTH;

static void show_menu(rtk_frame *frame) {
    Menu *menu = rtk_write(frame, Menu);
    float right = rtk_frame_screen(frame)->size.x;
    screen_width = strcmp(fault, "screen") == 0 ? right : screen_width;
    if (!menu->is_open) {
        menu->is_open = rtk_button(frame, rtk_rect_at(right - 3, 0, 2, 2), "Shop");
        return;
    }
    rtk_slider(frame, rtk_rect_at(right - 30, 10, 20, 2), "Amount", &menu->amount, 0, 10);
    rtk_button(frame, rtk_rect_at(right - 3, 20, 2, 2), "Buy");
    if (rtk_button(frame, rtk_rect_at(right - 3, 30, 2, 2), "Buy")) {
        menu->is_buying = true;
        if (strcmp(fault, "buy") == 0 ||
            (strcmp(fault, "few") == 0 && menu->amount > 0 && menu->amount < 4.9F)) {
            abort();
        }
    }
}

static void sample_code(rtk_sample *sample) {
    rtk_write(sample, Controls)->code = rtk_read(sample, Menu)->is_buying ? BUYING_CODE : 0;
}

static void sell(rtk_tick *tick) {
    Stock *stock = rtk_write(tick, Stock);
    stock->edge = screen_width;
    for (uint32_t number = 1; number <= 2; number++) {
        stock->bought += rtk_input(tick, (rtk_player){number}, Controls)->code == BUYING_CODE;
    }
}

void retick_game(rtk_game *game) {
    fault = rtk_option(game, "fault", "");
    RTK_GAME(game, .name = "shop", .max_players = 2, .input = RTK_TYPE(Controls));
    rtk_set_sampler(game, sample_code);
    RTK_SYSTEM(game, sell, RTK_WRITE(Stock));
    RTK_VIEW(game, show_menu, RTK_WRITE(Menu));
}
