// What a host tells its clients so that they can go on without it.
#include "net/book.h"

#include "world/mask.h"

void rt_write_book(const rt_book *book, rt_buffer *out) {
    rt_put_uint(out, book->key, 8);
    rt_put_varint(out, book->epoch);
    rt_put_varint(out, book->voters[0]);
    rt_put_varint(out, book->voters[1]);
    rt_put_varint(out, book->listed);
    for (uint64_t left = book->listed; left; left &= left - 1) {
        rt_put_bytes(out, &book->addresses[rt_lowest_bit(left)], sizeof(rtk_address));
        rt_put_uint(out, book->tickets[rt_lowest_bit(left)], 8);
    }
}

bool rt_read_book(rt_reader in, uint32_t max_players, rt_book *book) {
    book->key = rt_get_uint(&in, 8);
    book->epoch = rt_get_below(&in, UINT32_MAX);
    book->voters[0] = rt_get_varint(&in);
    book->voters[1] = rt_get_varint(&in);
    book->listed = rt_get_varint(&in);
    for (uint64_t left = book->listed; left; left &= left - 1) {
        const uint8_t *address = rt_get_bytes(&in, sizeof(rtk_address));
        if (address) {
            memcpy(&book->addresses[rt_lowest_bit(left)], address, sizeof(rtk_address));
        }
        book->tickets[rt_lowest_bit(left)] = rt_get_uint(&in, 8);
    }
    return rt_read_whole(&in) && (max_players == 64 || !(book->listed >> max_players));
}

static uint32_t count_bits(uint64_t bits) {
    uint32_t count = 0;
    for (; bits; bits &= bits - 1) {
        count++;
    }
    return count;
}

bool rt_is_majority(const rt_book *book, uint64_t places) {
    for (int set = 0; set < 2; set++) {
        uint64_t voters = book->voters[set];
        if (voters && 2 * count_bits(voters & places) <= count_bits(voters)) {
            return false;
        }
    }
    return (book->voters[0] | book->voters[1]) != 0;
}
