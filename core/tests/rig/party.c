// Carries a party's datagrams, and takes it through a whole match.
#include "rig/party.h"

#include <string.h>

enum {
    MOST_WAITED_TICKS = 100
};

bool party_note(Party *party, rtk_status status) {
    party->status = party->status == RTK_OK ? status : party->status;
    return party->status == RTK_OK;
}

static void post(void *context, const rtk_address *to, rtk_bytes datagram) {
    const Guest *from = context;
    Party *party = from->party;
    size_t index = to->bytes[0] - 1u;
    if (index >= party->guest_count || memcmp(to, &party->guests[index].address, sizeof *to) != 0) {
        if (party->stray) {
            party->stray(to, datagram);
        }
    } else if (party->letter_count < COUNT(party->letters)) {
        Letter *letter = &party->letters[party->letter_count++];
        letter->from = (uint8_t)(from - party->guests);
        letter->to = (uint8_t)index;
        letter->size = (uint16_t)datagram.size;
        memcpy(letter->bytes, datagram.data, datagram.size);
    }
}

static void observe(void *context, const rtk_note *note) {
    Guest *guest = context;
    rtk_trace_note(guest->party->writer, guest->traced, note);
    if (guest->party->watch) {
        guest->party->watch(guest, note);
    }
}

rtk_machine *party_add(Party *party, bool headless, rtk_address server) {
    if (party->status != RTK_OK) {
        return NULL;
    }
    Guest *guest = &party->guests[party->guest_count++];
    *guest = (Guest){party, .address = {{(uint8_t)party->guest_count}}, .headless = headless};
    rtk_machine_desc desc = {.struct_size = sizeof desc,
                             .game = party->game,
                             .allocator = party->allocator,
                             .observer = {observe, guest, UINT64_MAX},
                             .entropy = party->guest_count,
                             .now_us = party->now_us,
                             .send = post,
                             .context = guest,
                             .default_server = server.bytes[0] ? server : party->guests[0].address,
                             .headless = headless};
    char name[] = {(char)('0' + party->guest_count), '\0'};
    guest->traced = rtk_trace_add_machine(party->writer, name, &desc);
    party_note(party, rtk_machine_create(&desc, &guest->machine));
    return guest->machine;
}

bool party_step(Party *party, uint64_t passed_us) {
    party->now_us += passed_us;
    rtk_trace_set_time(party->writer, party->now_us);
    size_t due = party->letter_count;
    for (const Letter *letter = party->letters; letter < party->letters + due; letter++) {
        if (party->guests[letter->to].machine) {
            rtk_machine_receive(party->guests[letter->to].machine, party->now_us,
                                &party->guests[letter->from].address,
                                (rtk_bytes){letter->bytes, letter->size});
        }
    }
    party->letter_count -= due;
    memmove(party->letters, party->letters + due, party->letter_count * sizeof(Letter));
    for (Guest *guest = party->guests; guest < party->guests + party->guest_count; guest++) {
        if (guest->machine && party->status == RTK_OK &&
            party_note(party, rtk_machine_update(guest->machine, party->now_us)) &&
            !guest->headless) {
            party_note(party, rtk_machine_frame(guest->machine, party->now_us));
        }
    }
    return party->status == RTK_OK;
}

void party_quit(Guest *guest) {
    if (guest->machine) {
        rtk_trace_quit(guest->party->writer, guest->traced);
        rtk_machine_destroy(guest->machine);
        guest->machine = NULL;
    }
}

void party_close(Party *party) {
    for (size_t i = party->guest_count; i-- > 0;) {
        party_quit(&party->guests[i]);
    }
}

// ---- A whole match

static bool run_until_playing(Party *party, uint32_t epoch) {
    for (int tick = 0; tick < MOST_WAITED_TICKS && party_step(party, TICK_US); tick++) {
        bool all = true;
        for (Guest *guest = party->guests; guest < party->guests + party->guest_count; guest++) {
            const rtk_machine_info *info =
                guest->machine ? rtk_machine_get_info(guest->machine) : NULL;
            all &= !info || (info->state == RTK_PLAYING && info->epoch == epoch);
        }
        if (all) {
            return true;
        }
    }
    return false;
}

static bool gather(Party *party) {
    bool dedicated = !is_on_the_ecs(party->flavour);
    rtk_machine *host = party_add(party, dedicated, (rtk_address){{0}});
    rtk_hosting_desc desc = {sizeof desc, .seed = 1, .dedicated = dedicated};
    bool going = host && party_note(party, rtk_machine_host(host, &desc));
    for (int i = 0; going && i < 2; i++) {
        rtk_machine *joiner = party_add(party, false, (rtk_address){{0}});
        going = joiner && party_note(party, rtk_machine_join(joiner, NULL));
    }
    return going && run_until_playing(party, 0);
}

static bool play_ticks(Party *party, uint32_t ticks) {
    bool going = true;
    for (uint32_t tick = 0; going && tick < ticks; tick++) {
        rtk_machine *player = party->guests[1 + tick % 2].machine;
        const void *input = full_game_input(party->flavour, tick / 2 + 1);
        going = party_note(party, rtk_machine_set_input(player, input)) &&
                (!is_on_the_ecs(party->flavour) ||
                 party_note(party, rtk_machine_send(player, full_game_command(tick)))) &&
                party_step(party, TICK_US);
    }
    return going;
}

static bool act_as_host(Party *party, const rtk_game *rebuilt) {
    rtk_machine *host = party->guests[0].machine;
    bool going = party_note(party, rtk_machine_run_pipeline(host, "map")) &&
                 party_note(party, rtk_machine_set_roles(host, (rtk_player){2}, 1)) &&
                 party_note(party, rtk_machine_type_text(host, "hi"));
    for (size_t i = 0; going && i < party->guest_count; i++) {
        going = party_note(party, rtk_machine_hot_reload(party->guests[i].machine, rebuilt));
    }
    return going;
}

bool party_play(Party *party, const rtk_game *rebuilt) {
    if (!gather(party)) {
        return false;
    }
    rtk_machine *player = party->guests[1].machine;
    bool on_the_ecs = is_on_the_ecs(party->flavour);
    if (!party_note(party, rtk_machine_roll_back(player, 2, (rtk_player){0}, NULL)) ||
        !party_note(party, rtk_machine_fetch_world(player)) ||
        (on_the_ecs && !act_as_host(party, rebuilt)) || !play_ticks(party, 8)) {
        return false;
    }
    if (party->flavour == WITH_MIGRATION) {
        party_quit(&party->guests[0]);
        if (!run_until_playing(party, 1) || !play_ticks(party, 4)) {
            return false;
        }
    }
    const rtk_machine_info *info = rtk_machine_get_info(player);
    bool came_to_pass = info->rollbacks > 1 && info->worlds_received > 1 && info->desyncs == 0 &&
                        (!on_the_ecs || info->version == rtk_game_get_info(rebuilt)->version);
    rtk_machine_leave(player);
    return party_step(party, TICK_US) && came_to_pass;
}
