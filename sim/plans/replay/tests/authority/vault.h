// A game with secrets of each kind, which tests both link and load.
#ifndef RETICK_REPLAY_TESTS_VAULT_H
#define RETICK_REPLAY_TESTS_VAULT_H

#include <retick/authority.h>
#include <retick/retick.h>

typedef struct {
    uint32_t amount;
} Controls, Bid, Gift, Purse, Hand, Plot;
RTK_INPUT(Controls, RTK_FIELD(amount));
RTK_COMMAND(Bid, RTK_FIELD(amount));  // never relayed
RTK_COMMAND(Gift, RTK_FIELD(amount)); // shared
RTK_COMPONENT(Purse, RTK_FIELD(amount));
RTK_COMPONENT(Hand, RTK_FIELD(amount)); // for its owner
RTK_SINGLETON(Plot, RTK_FIELD(amount)); // for the server

typedef struct {
    uint32_t ticks, shared, revealed;
} Table;
RTK_SINGLETON(Table, RTK_FIELD(ticks), RTK_FIELD(shared), RTK_FIELD(revealed));

// Builds differ in their version, and in what a tick adds to Table.ticks: 1 or 2.
void declare_vault(rtk_game *game, uint32_t version, uint32_t stride);

#endif
