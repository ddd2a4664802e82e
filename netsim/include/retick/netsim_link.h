// The settings of one direction of a simulated link, and their text in the language of tc netem.
#ifndef RETICK_NETSIM_LINK_H
#define RETICK_NETSIM_LINK_H

#include <retick/netsim_text.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RTK_NETSIM_CERTAIN_PPB 1000000000u // chances are in parts per billion
#define RTK_NETSIM_HEADER_BYTES 28u        // IPv4 and UDP, which rate and mtu add to each payload
#define RTK_NETSIM_DEFAULT_LIMIT 1000u
#define RTK_NETSIM_MAX_LIMIT 10000000u
#define RTK_NETSIM_MAX_DELAY_US UINT64_C(3600000000)
#define RTK_NETSIM_MAX_RATE_BITS_PER_S UINT64_C(1000000000000000)
#define RTK_NETSIM_LINK_TEXT_BYTES 512u // enough for rtk_netsim_format_link

typedef enum rtk_netsim_distribution {
    RTK_NETSIM_UNIFORM = 0,
    RTK_NETSIM_NORMAL,
    RTK_NETSIM_PARETO,
    RTK_NETSIM_PARETONORMAL
} rtk_netsim_distribution;

typedef enum rtk_netsim_loss_model {
    RTK_NETSIM_MODEL_RANDOM = 0,
    RTK_NETSIM_MODEL_GEMODEL,
    RTK_NETSIM_MODEL_STATE
} rtk_netsim_loss_model;

typedef struct rtk_netsim_chance {
    uint32_t chance_ppb;
    uint32_t correlation_ppb; // with the outcome for the packet before
} rtk_netsim_chance;

// Gilbert-Elliott loss: netem's p, r, 1-h and 1-k.
typedef struct rtk_netsim_gemodel {
    uint32_t to_bad_ppb, to_good_ppb, bad_loss_ppb, good_loss_ppb;
} rtk_netsim_gemodel;

// Four-state loss: 1 is good reception, 2 reception in a burst, 3 loss in a burst, 4 a lone loss.
typedef struct rtk_netsim_state_model {
    uint32_t p13_ppb, p31_ppb, p32_ppb, p23_ppb, p14_ppb;
} rtk_netsim_state_model;

// All zero but for struct_size is a perfect link. docs/simulated-network.md explains each setting.
typedef struct rtk_netsim_link {
    uint32_t struct_size; // sizeof(rtk_netsim_link)
    uint32_t limit;       // packets in flight; 0 means RTK_NETSIM_DEFAULT_LIMIT
    uint64_t delay_us, jitter_us;
    uint32_t delay_correlation_ppb;
    uint32_t distribution; // an rtk_netsim_distribution
    uint32_t loss_model;   // an rtk_netsim_loss_model: says which of the next three applies
    rtk_netsim_chance loss;
    rtk_netsim_gemodel gemodel;
    rtk_netsim_state_model state;
    rtk_netsim_chance duplicate, corrupt, reorder;
    uint32_t gap;       // reordered packets are at least this far apart; 0 means 1
    uint32_t mtu_bytes; // 0 means no bound
    int32_t packet_overhead_bytes;
    uint32_t cell_bytes;
    int32_t cell_overhead_bytes;
    uint32_t reserved;        // zero
    uint64_t rate_bits_per_s; // 0 means no bound
} rtk_netsim_link;

// Reads text such as "delay 80ms 20ms loss 2%" or "wifi loss 5%" into *link, whose struct_size
// the caller has set. On failure *link is unchanged and *error, unless NULL, says why.
bool rtk_netsim_parse_link(const char *text, rtk_netsim_link *link, rtk_netsim_error *error);

// Says whether settings are in range and make sense together. error may be NULL.
bool rtk_netsim_check_link(const rtk_netsim_link *link, rtk_netsim_error *error);

// Writes text that parses to the same settings, less those that have no effect. Like snprintf, it
// returns the whole length and writes what fits. A perfect link is "delay 0ms"; one that fails
// rtk_netsim_check_link is "".
size_t rtk_netsim_format_link(const rtk_netsim_link *link, char *text, size_t capacity);

// The name of each preset in turn, then NULL. The text is static.
const char *rtk_netsim_preset_name(size_t index);

#ifdef __cplusplus
}
#endif

#endif
