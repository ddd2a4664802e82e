// What the parser of link settings shares with their checker and printer.
#ifndef NETSIM_LINK_H
#define NETSIM_LINK_H

#include <retick/netsim_link.h>

enum {
    DISTRIBUTION_COUNT = RTK_NETSIM_PARETONORMAL + 1,
    LOSS_MODEL_COUNT = RTK_NETSIM_MODEL_STATE + 1,
    MAX_FRAME_BYTES = 65535 // bounds the MTU, cells and overheads
};

extern const char *const rtk_netsim_distribution_names[DISTRIBUTION_COUNT];
extern const char *const rtk_netsim_loss_model_names[LOSS_MODEL_COUNT];

bool rtk_netsim_check_link_size(const rtk_netsim_link *link, rtk_netsim_error *error);

#endif
