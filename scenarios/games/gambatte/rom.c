// Lays out the cartridge: its entry point, its header and its program.
#include "rom.h"

#include <string.h>

enum {
    ENTRY_AT = 0x100,
    TITLE_AT = 0x134,
    CHECKSUM_AT = 0x14d,
    PROGRAM_AT = 0x150,
};

// clang-format off
static const uint8_t program[] = {
    0xf3,             //        di
    0x21, 0x00, 0xc0, //        ld hl, $c000
    0xaf,             //        xor a
    0x22, 0x22, 0x22, //        ld [hl+], a     three times: x, y and the score
    0x11, 0x00, 0xc1, //        ld de, $c100    the trail
    0x3e, 0x01,       //        ld a, 1
    0xe0, 0xff,       //        ldh [IE], a     wake at each vertical blank
    0xaf,             // frame: xor a
    0xe0, 0x0f,       //        ldh [IF], a
    0x76, 0x00,       //        halt
    0x3e, 0x20,       //        ld a, $20
    0xe0, 0x00,       //        ldh [P1], a     select the directions
    0xf0, 0x00,       //        ldh a, [P1]     a bit is clear while it is held
    0x21, 0x00, 0xc0, //        ld hl, $c000
    0x1f, 0x38, 0x01, //        rra; jr c, +1
    0x34,             //        inc [hl]        right
    0x1f, 0x38, 0x01, //        rra; jr c, +1
    0x35,             //        dec [hl]        left
    0x46,             //        ld b, [hl]
    0x23,             //        inc hl
    0x1f, 0x38, 0x01, //        rra; jr c, +1
    0x35,             //        dec [hl]        up
    0x1f, 0x38, 0x01, //        rra; jr c, +1
    0x34,             //        inc [hl]        down
    0x23,             //        inc hl
    0x78, 0x12, 0x1c, //        ld a, b; ld [de], a; inc e
    0x3e, 0x10,       //        ld a, $10
    0xe0, 0x00,       //        ldh [P1], a     select the buttons
    0xf0, 0x00,       //        ldh a, [P1]
    0x1f, 0x38, 0x04, //        rra; jr c, +4
    0xf0, 0x04,       //        ldh a, [DIV]
    0x86, 0x77,       //        add [hl]; ld [hl], a
    0xc3, 0x5f, 0x01, //        jp frame
};
// clang-format on

void rom_generate(uint8_t rom[ROM_BYTES]) {
    static const uint8_t entry[] = {0x00, 0xc3, PROGRAM_AT & 0xff, PROGRAM_AT >> 8}; // nop; jp
    memset(rom, 0, ROM_BYTES);
    memcpy(rom + ENTRY_AT, entry, sizeof entry);
    memcpy(rom + TITLE_AT, "TRAIL", sizeof "TRAIL");
    for (int at = TITLE_AT; at < CHECKSUM_AT; at++) {
        rom[CHECKSUM_AT] = (uint8_t)(rom[CHECKSUM_AT] - rom[at] - 1);
    }
    memcpy(rom + PROGRAM_AT, program, sizeof program);
}
