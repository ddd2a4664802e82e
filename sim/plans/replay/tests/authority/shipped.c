// Drives the three machines, and passes their notes to their traces.
#include "shipped.h"

#include "vault.h"

#include <criterion/criterion.h>
#include <string.h>

enum {
    TICK_US = 16667,
    DELAY_TICKS = 3,
    MOST_IN_A_TICK = 64
};

typedef struct datagram {
    uint8_t from, to;
    size_t size;
    uint8_t bytes[RTK_MAX_DATAGRAM_BYTES];
} datagram;

shipped machines[SHIPPED_MACHINES];
const char *vault_option = "";

static struct {
    size_t count;
    datagram items[MOST_IN_A_TICK];
} sent[DELAY_TICKS + 1];
static uint64_t now_ticks;
static shipped all;

static void mix(void *digest, rtk_bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        *(uint64_t *)digest = *(uint64_t *)digest * 1000003 + bytes.data[i] + 1;
    }
}

void digest_note(void *context, const rtk_note *note) {
    machine_digests *digests = context;
    cr_expect_neq(note->kind, RTK_NOTE_ERROR, "%s", note->text);
    cr_expect(note->kind != RTK_NOTE_DESYNC || strcmp(vault_option, "leak") == 0,
              "a desync at tick %u", note->tick);
    if (note->kind == RTK_NOTE_TICK_END || note->kind == RTK_NOTE_WORLD) {
        rtk_world_save_all(note->world, mix, &digests->worlds);
    } else if (note->kind == RTK_NOTE_VIEW_BEGIN) {
        mix(&digests->views,
            (rtk_bytes){(const uint8_t *)note->code->name, strlen(note->code->name)});
    } else if (note->kind == RTK_NOTE_CONFIRMED) {
        digests->confirmed_tick = note->tick;
    }
}

static void declare(rtk_game *game) {
    const char *build = rtk_option(game, "build", "");
    declare_vault(game, (uint32_t)build[0], (uint32_t)build[1]);
}

static const char *option(void *build, const char *key) {
    return strcmp(key, "build") == 0 || strcmp(key, vault_option) == 0 ? build : NULL;
}

const rtk_game *vault(uint32_t version, uint32_t stride) {
    static rtk_game *games[4][3];
    char build[] = {(char)version, (char)stride, 0};
    rtk_build_desc desc = {sizeof desc, declare, .option = option, .context = build};
    rtk_game **game = &games[version][stride];
    cr_assert(*game || rtk_game_build(&desc, game) == RTK_OK, "%s", rtk_game_error(*game));
    return *game;
}

static void take_note(void *context, const rtk_note *note) {
    shipped *self = context;
    rtk_trace_note(self->writer, 0, note);
    rtk_trace_note(all.writer, (uint32_t)(self - machines), note);
    digest_note(&self->digests, note);
}

static rtk_address address_of(size_t machine) {
    return (rtk_address){{1, (uint8_t)machine}};
}

static void enqueue(void *context, const rtk_address *to, rtk_bytes bytes) {
    size_t slot = now_ticks % (DELAY_TICKS + 1);
    cr_assert_lt(sent[slot].count, MOST_IN_A_TICK);
    datagram *next = &sent[slot].items[sent[slot].count++];
    *next = (datagram){(uint8_t)((shipped *)context - machines), to->bytes[1], bytes.size, {0}};
    memcpy(next->bytes, bytes.data, bytes.size);
}

static bool append(void *file, rtk_bytes bytes) {
    return fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
}

static void open_trace(shipped *self, const char *path) {
    self->file = fopen(path, "wb");
    rtk_trace_desc desc = {sizeof desc, append, self->file, .game = vault(1, 1)};
    cr_assert_eq(rtk_trace_writer_create(&desc, &self->writer), RTK_OK);
}

static void act(shipped *self) {
    const rtk_machine_info *info = rtk_machine_get_info(self->machine);
    uint32_t amount = (uint32_t)now_ticks + (uint32_t)(self - machines) * 4;
    if (info->state != RTK_PLAYING || amount % 13 != 0) {
        return;
    }
    if (info->hosting) {
        cr_assert_eq(rtk_machine_send_as_server(self->machine, RTK_VALUE(Gift, amount)), RTK_OK);
    }
    cr_assert_eq(rtk_machine_set_input(self->machine, &(Controls){amount}), RTK_OK);
    cr_assert_eq(rtk_machine_send(self->machine, RTK_VALUE(Bid, amount)), RTK_OK);
    cr_assert_eq(rtk_machine_run_pipeline(self->machine, "overlay"), RTK_OK);
}

void shipped_run(uint32_t ticks) {
    for (uint32_t i = 0; i < ticks; i++) {
        uint64_t now_us = ++now_ticks * TICK_US;
        size_t slot = now_ticks % (DELAY_TICKS + 1);
        static datagram due[MOST_IN_A_TICK];
        size_t count = sent[slot].count;
        memcpy(due, sent[slot].items, count * sizeof *due);
        sent[slot].count = 0;
        for (const datagram *next = due; next < due + count; next++) {
            rtk_address from = address_of(next->from);
            if (!machines[next->from].is_cut_off && !machines[next->to].is_cut_off) {
                rtk_machine_receive(machines[next->to].machine, now_us, &from,
                                    (rtk_bytes){next->bytes, next->size});
            }
        }
        for (shipped *self = machines; self < machines + SHIPPED_MACHINES; self++) {
            cr_assert_eq(rtk_machine_update(self->machine, now_us), RTK_OK);
            cr_assert_eq(rtk_machine_frame(self->machine, now_us), RTK_OK);
            act(self);
        }
    }
}

void shipped_start(uint64_t secret_seed) {
    open_trace(&all, "all.rtk");
    for (size_t i = 0; i < SHIPPED_MACHINES; i++) {
        shipped *self = &machines[i];
        char name[] = "a.rtk";
        name[0] = (char)('a' + i);
        open_trace(self, name);
        name[1] = '\0';
        rtk_machine_desc desc = {.struct_size = sizeof desc,
                                 .game = vault(1, 1),
                                 .observer = {take_note, self, UINT64_MAX},
                                 .entropy = 1000 + i,
                                 .send = enqueue,
                                 .context = self,
                                 .default_server = address_of(0)};
        rtk_trace_add_machine(self->writer, name, &desc);
        rtk_trace_add_machine(all.writer, name, &desc);
        cr_assert_eq(rtk_machine_create(&desc, &self->machine), RTK_OK);
        rtk_hosting_desc host = {sizeof host, .timeout_us = 2000000, .secret_seed = secret_seed};
        cr_assert_eq(i ? rtk_machine_join(self->machine, NULL)
                       : rtk_machine_host(self->machine, &host),
                     RTK_OK);
    }
    shipped_run(70);
    for (size_t i = 0; i < SHIPPED_MACHINES; i++) {
        cr_assert_eq(rtk_machine_get_info(machines[i].machine)->state, RTK_PLAYING);
    }
}

static void close_trace(const shipped *self) {
    cr_assert_eq(rtk_trace_writer_close(self->writer), RTK_OK);
    cr_assert_eq(fclose(self->file), 0);
}

void shipped_finish(void) {
    for (uint32_t i = 0; i < SHIPPED_MACHINES; i++) {
        rtk_trace_quit(machines[i].writer, 0);
        rtk_trace_quit(all.writer, i);
        rtk_machine_destroy(machines[i].machine);
        close_trace(&machines[i]);
    }
    close_trace(&all);
}
