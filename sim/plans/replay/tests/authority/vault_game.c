// Public state that depends on a secret generator, on unrelayed commands and on predicted code.
#include "vault.h"

static uint32_t runs; // the fault: no rollback undoes these

static void count(rtk_tick *tick) {
    Table *table = rtk_write(tick, Table);
    table->ticks += *(const uint32_t *)tick->user;
    for (uint32_t number = 1; number <= 3; number++) {
        table->shared += rtk_input(tick, (rtk_player){number}, Controls)->amount;
    }
}

static void leak(rtk_tick *tick) {
    Table *table = rtk_write(tick, Table);
    runs++;
    table->shared += table->ticks > 100 ? runs : 0;
}

static void take_gift(rtk_tick *tick) {
    rtk_write(tick, Table)->shared += rtk_read(tick, Gift)->amount;
}

static void take_bid(rtk_tick *tick) {
    rtk_write(tick, Plot)->amount += rtk_read(tick, Bid)->amount;
}

static void seat(rtk_tick *tick) {
    rtk_spawn(tick, RTK_VALUE(rtk_owner, rtk_read(tick, rtk_joined)->player), RTK_DEFAULT(Purse),
              RTK_DEFAULT(Hand));
}

static void deal(rtk_tick *tick) {
    for (uint32_t i = 0; rtk_read(tick, Table)->ticks % 7 == 0 && i < tick->count; i++) {
        rtk_write(tick, Hand)[i].amount += 1 + rtk_random_below(rtk_secret_random(tick), 1000);
    }
}

static void pay(rtk_tick *tick) {
    for (uint32_t i = 0; rtk_read(tick, Table)->ticks % 5 == 0 && i < tick->count; i++) {
        rtk_write(tick, Purse)[i].amount += rtk_read(tick, Hand)[i].amount;
    }
}

static void reveal(rtk_tick *tick) {
    if (rtk_read(tick, Table)->ticks % 11 == 0) {
        rtk_write(tick, Table)->revealed = rtk_read(tick, Plot)->amount;
    }
}

static void show_hand(rtk_frame *frame) {
    rtk_draw_text(frame, rtk_v2(0, 0), 1, 0xffffffff, "%u", rtk_read(frame, Hand)->amount);
}

static void show_table(rtk_frame *frame) {
    rtk_draw_text(frame, rtk_v2(0, 1), 1, 0xffffffff, "%u", rtk_read(frame, Table)->ticks);
}

void declare_vault(rtk_game *game, uint32_t version, uint32_t stride) {
    static uint32_t strides[] = {0, 1, 2};
    static const rtk_term terms[] = {RTK_WRITE(Table), RTK_END_};
    bool migrates = rtk_option(game, "migrates", NULL) != NULL;
    RTK_GAME(game, .name = "vault", .max_players = 3, .input = RTK_TYPE(Controls),
             .version = version, .host_migration = migrates);
    if (!migrates) { // no player could inherit secrets
        rtk_set_audience(game, RTK_TYPE(Hand), RTK_AUDIENCE_OWNER);
        rtk_set_audience(game, RTK_TYPE(Plot), RTK_AUDIENCE_SERVER);
    }
    rtk_add_system(game, &(rtk_system_desc){sizeof(rtk_system_desc), "count", count, NULL, terms,
                                            &strides[stride]});
    if (rtk_option(game, "leak", NULL)) {
        RTK_SYSTEM(game, leak, RTK_WRITE(Table));
    }
    RTK_ON(game, Gift, take_gift, RTK_WRITE(Table));
    RTK_ON(game, Bid, take_bid, RTK_WRITE(Plot), RTK_ON_SERVER);
    RTK_ON(game, rtk_joined, seat, RTK_ON_SERVER);
    RTK_SYSTEM(game, deal, RTK_WRITE(Hand), RTK_READ(Table), RTK_ON_SERVER);
    RTK_SYSTEM(game, pay, RTK_WRITE(Purse), RTK_READ(Hand), RTK_READ(Table), RTK_ON_SERVER,
               RTK_PREDICTED);
    RTK_SYSTEM(game, reveal, RTK_WRITE(Table), RTK_READ(Plot), RTK_ON_SERVER);
    RTK_VIEW(game, show_hand, RTK_READ(Hand));
    RTK_VIEW(game, show_table, RTK_READ(Table), RTK_IN_PIPELINE("overlay"));
}

#ifdef VERSION
void retick_game(rtk_game *game) {
    declare_vault(game, VERSION, STRIDE);
}
#endif
