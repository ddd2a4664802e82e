// Encodes the membership list for host migration, and counts majorities in it.
#include "net/membership.h"

#include "world/mask.h"

void rt_write_membership(const rt_membership *membership, rt_buffer *out) {
    rt_put_uint(out, membership->key, 8);
    rt_put_varint(out, membership->epoch);
    rt_put_varint(out, membership->voters[0]);
    rt_put_varint(out, membership->voters[1]);
    rt_put_varint(out, membership->listed);
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        rt_put_bytes(out, &membership->addresses[rt_lowest_bit(left)], sizeof(rtk_address));
        rt_put_uint(out, membership->tickets[rt_lowest_bit(left)], 8);
    }
    rt_put_bytes(out, membership->secret.bytes,
                 membership->secret.is_set ? RTK_MATCH_SECRET_BYTES : 0);
}

bool rt_read_membership(rt_reader in, uint32_t max_players, rt_membership *membership) {
    membership->key = rt_get_uint(&in, 8);
    membership->epoch = rt_get_below(&in, UINT32_MAX);
    membership->voters[0] = rt_get_varint(&in);
    membership->voters[1] = rt_get_varint(&in);
    membership->listed = rt_get_varint(&in);
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        const uint8_t *address = rt_get_bytes(&in, sizeof(rtk_address));
        if (address) {
            memcpy(&membership->addresses[rt_lowest_bit(left)], address, sizeof(rtk_address));
        }
        membership->tickets[rt_lowest_bit(left)] = rt_get_uint(&in, 8);
    }
    if (in.left == RTK_MATCH_SECRET_BYTES) {
        memcpy(membership->secret.bytes, in.at, RTK_MATCH_SECRET_BYTES);
        membership->secret.is_set = true;
        in.left = 0;
    }
    return rt_read_whole(&in) && (max_players == 64 || !(membership->listed >> max_players));
}

static uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits; bits &= bits - 1) {
        count++;
    }
    return count;
}

bool rt_is_majority(const rt_membership *membership, uint64_t player_slots) {
    for (int set = 0; set < 2; set++) {
        uint64_t voters = membership->voters[set];
        if (voters && 2 * count_bits(voters & player_slots) <= count_bits(voters)) {
            return false;
        }
    }
    return (membership->voters[0] | membership->voters[1]) != 0;
}
