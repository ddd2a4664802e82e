// The password-authenticated key exchange CPACE-RISTR255-SHA512, from draft-irtf-cfrg-cpace-21,
// with an initiator and a responder. Each run lets the other side test one guess of the password,
// and lets an eavesdropper test none.
#ifndef RETICK_UDP_CPACE_H
#define RETICK_UDP_CPACE_H

#include "udp/noise.h"

enum {
    RT_SHARE_BYTES = 32,
    RT_CPACE_KEY_BYTES = 64
};

// The caller wipes it.
typedef struct rt_cpace {
    uint8_t scalar[32];
    uint8_t share[RT_SHARE_BYTES]; // for the other side
} rt_cpace;

// What the specification calls PRS, CI, sid, ADa and ADb.
typedef struct rt_cpace_inputs {
    rtk_bytes password, channel, session, initiator_data, responder_data;
} rt_cpace_inputs;

// The caller has filled the scalar with random bytes.
void rt_cpace_start(rt_cpace *cpace, const rt_cpace_inputs *inputs);
// Gives the key ISK, which is the same on both sides only if their inputs are. False if the other
// side's share is invalid.
bool rt_cpace_finish(const rt_cpace *cpace, const rt_cpace_inputs *inputs, bool is_initiator,
                     const uint8_t other_share[RT_SHARE_BYTES], uint8_t key[RT_CPACE_KEY_BYTES]);

#endif
