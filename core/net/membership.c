// Encodes the membership list for host migration, and counts majorities in it.
#include "net/membership.h"

#include "world/mask.h"

static void write_member(const rt_member *member, rt_buffer *out) {
    rt_put_uint(out, member->ticket, 8);
    rt_put_uint(out, member->identity, 8);
    rt_put_varint(out, member->roles);
}

void rt_write_membership(const rt_membership *membership, rt_buffer *out) {
    rt_put_uint(out, membership->key, 8);
    rt_put_varint(out, membership->epoch);
    rt_put_varint(out, membership->voters[0]);
    rt_put_varint(out, membership->voters[1]);
    rt_put_varint(out, membership->listed);
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        rt_put_bytes(out, &membership->addresses[rt_lowest_bit(left)], sizeof(rtk_address));
        write_member(&membership->members[rt_lowest_bit(left)], out);
    }
    rt_put_uint(out, membership->epoch_id, 8);
    write_member(&membership->host, out);
    rt_put_varint(out, membership->contact_count);
    for (uint32_t i = 0; i < membership->contact_count; i++) {
        rt_put_bytes(out, &membership->contacts[i].address, sizeof(rtk_address));
        rt_put_uint(out, membership->contacts[i].identity, 8);
        rt_put_uint(out, membership->contacts[i].is_barred, 1);
    }
    rt_put_bytes(out, membership->secret.bytes,
                 membership->secret.is_set ? RTK_MATCH_SECRET_BYTES : 0);
}

static void read_address(rt_reader *in, rtk_address *address) {
    const uint8_t *bytes = rt_get_bytes(in, sizeof *address);
    if (bytes) {
        memcpy(address, bytes, sizeof *address);
    }
}

static void read_member(rt_reader *in, rt_member *member) {
    member->ticket = rt_get_uint(in, 8);
    member->identity = rt_get_uint(in, 8);
    member->roles = rt_get_below(in, UINT64_C(1) << 32);
}

bool rt_read_membership(rt_reader in, uint32_t max_players, rt_membership *membership) {
    membership->key = rt_get_uint(&in, 8);
    membership->epoch = rt_get_below(&in, UINT32_MAX);
    membership->voters[0] = rt_get_varint(&in);
    membership->voters[1] = rt_get_varint(&in);
    membership->listed = rt_get_varint(&in);
    for (uint64_t left = membership->listed; left; left &= left - 1) {
        read_address(&in, &membership->addresses[rt_lowest_bit(left)]);
        read_member(&in, &membership->members[rt_lowest_bit(left)]);
    }
    membership->epoch_id = rt_get_uint(&in, 8);
    read_member(&in, &membership->host);
    membership->contact_count = rt_get_below(&in, RT_MAX_CONTACTS + 1);
    for (uint32_t i = 0; i < membership->contact_count; i++) {
        read_address(&in, &membership->contacts[i].address);
        membership->contacts[i].identity = rt_get_uint(&in, 8);
        membership->contacts[i].is_barred = rt_get_uint(&in, 1) != 0;
    }
    if (in.left == RTK_MATCH_SECRET_BYTES) {
        memcpy(membership->secret.bytes, in.at, RTK_MATCH_SECRET_BYTES);
        membership->secret.is_set = true;
        in.left = 0;
    }
    return rt_read_whole(&in) && (max_players == 64 || !(membership->listed >> max_players));
}

static void remove_contact_at(rt_membership *membership, uint32_t index) {
    membership->contact_count--;
    memmove(&membership->contacts[index], &membership->contacts[index + 1],
            (membership->contact_count - index) * sizeof(rt_contact));
}

// The count of contacts, if it isn't one.
static uint32_t find_contact(const rt_membership *membership, const rtk_address *address) {
    uint32_t i = 0;
    while (i < membership->contact_count &&
           !rt_same_address(&membership->contacts[i].address, address)) {
        i++;
    }
    return i;
}

bool rt_remove_contact(rt_membership *membership, const rtk_address *address) {
    uint32_t index = find_contact(membership, address);
    bool is_contact = index < membership->contact_count;
    if (is_contact) {
        remove_contact_at(membership, index);
    }
    return is_contact;
}

bool rt_is_barred_contact(const rt_membership *membership, const rtk_address *address) {
    uint32_t index = find_contact(membership, address);
    return index < membership->contact_count && membership->contacts[index].is_barred;
}

void rt_add_contact(rt_membership *membership, const rt_contact *contact) {
    rt_remove_contact(membership, &contact->address);
    if (membership->contact_count == RT_MAX_CONTACTS) {
        remove_contact_at(membership, 0);
    }
    membership->contacts[membership->contact_count++] = *contact;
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
