// Carries a testbed's datagrams, and runs it through a whole match.
#include "rig/testbed.h"

#include <string.h>

enum {
    MAX_WAITED_TICKS = 100
};

bool testbed_record_status(Testbed *testbed, rtk_status status) {
    testbed->status = testbed->status == RTK_OK ? status : testbed->status;
    return testbed->status == RTK_OK;
}

static void post(void *context, const rtk_address *to, rtk_bytes datagram) {
    const TestMachine *from = context;
    Testbed *testbed = from->testbed;
    size_t index = to->bytes[0] - 1u;
    if (index >= testbed->member_count ||
        memcmp(to, &testbed->members[index].address, sizeof *to) != 0) {
        if (testbed->stray) {
            testbed->stray(to, datagram);
        }
    } else if (testbed->queued_count < COUNT(testbed->queue)) {
        Datagram *queued = &testbed->queue[testbed->queued_count++];
        queued->from = (uint8_t)(from - testbed->members);
        queued->to = (uint8_t)index;
        queued->size = (uint16_t)datagram.size;
        memcpy(queued->bytes, datagram.data, datagram.size);
    }
}

static void observe(void *context, const rtk_note *note) {
    TestMachine *member = context;
    rtk_trace_note(member->testbed->writer, member->traced, note);
    if (member->testbed->watch) {
        member->testbed->watch(member, note);
    }
}

rtk_machine *testbed_add(Testbed *testbed, bool headless, rtk_address server) {
    if (testbed->status != RTK_OK) {
        return NULL;
    }
    TestMachine *member = &testbed->members[testbed->member_count++];
    *member =
        (TestMachine){testbed, .address = {{(uint8_t)testbed->member_count}}, .headless = headless};
    rtk_machine_desc desc = {.struct_size = sizeof desc,
                             .game = testbed->game,
                             .allocator = testbed->allocator,
                             .observer = {observe, member, UINT64_MAX},
                             .entropy = testbed->member_count,
                             .now_us = testbed->now_us,
                             .send = post,
                             .context = member,
                             .default_server =
                                 server.bytes[0] ? server : testbed->members[0].address,
                             .headless = headless};
    char name[] = {(char)('0' + testbed->member_count), '\0'};
    member->traced = rtk_trace_add_machine(testbed->writer, name, &desc);
    testbed_record_status(testbed, rtk_machine_create(&desc, &member->machine));
    return member->machine;
}

bool testbed_step(Testbed *testbed, uint64_t passed_us) {
    testbed->now_us += passed_us;
    rtk_trace_set_time(testbed->writer, testbed->now_us);
    size_t due = testbed->queued_count;
    for (const Datagram *queued = testbed->queue; queued < testbed->queue + due; queued++) {
        if (testbed->members[queued->to].machine) {
            rtk_machine_receive(testbed->members[queued->to].machine, testbed->now_us,
                                &testbed->members[queued->from].address,
                                (rtk_bytes){queued->bytes, queued->size});
        }
    }
    testbed->queued_count -= due;
    memmove(testbed->queue, testbed->queue + due, testbed->queued_count * sizeof(Datagram));
    for (TestMachine *member = testbed->members; member < testbed->members + testbed->member_count;
         member++) {
        if (member->machine && testbed->status == RTK_OK &&
            testbed_record_status(testbed, rtk_machine_update(member->machine, testbed->now_us)) &&
            !member->headless) {
            testbed_record_status(testbed, rtk_machine_frame(member->machine, testbed->now_us));
        }
    }
    return testbed->status == RTK_OK;
}

void testbed_quit(TestMachine *member) {
    if (member->machine) {
        rtk_trace_quit(member->testbed->writer, member->traced);
        rtk_machine_destroy(member->machine);
        member->machine = NULL;
    }
}

void testbed_close(Testbed *testbed) {
    for (size_t i = testbed->member_count; i-- > 0;) {
        testbed_quit(&testbed->members[i]);
    }
}

// ---- A whole match

static bool run_until_playing(Testbed *testbed, uint32_t epoch) {
    for (int tick = 0; tick < MAX_WAITED_TICKS && testbed_step(testbed, TICK_US); tick++) {
        bool all = true;
        for (TestMachine *member = testbed->members;
             member < testbed->members + testbed->member_count; member++) {
            const rtk_machine_info *info =
                member->machine ? rtk_machine_get_info(member->machine) : NULL;
            all &= !info || (info->state == RTK_PLAYING && info->epoch == epoch);
        }
        if (all) {
            return true;
        }
    }
    return false;
}

static bool gather(Testbed *testbed) {
    bool dedicated = !is_on_the_ecs(testbed->flavour);
    rtk_machine *host = testbed_add(testbed, dedicated, (rtk_address){{0}});
    rtk_hosting_desc desc = {sizeof desc, .seed = 1, .dedicated = dedicated};
    bool going = host && testbed_record_status(testbed, rtk_machine_host(host, &desc));
    for (int i = 0; going && i < 2; i++) {
        rtk_machine *joiner = testbed_add(testbed, false, (rtk_address){{0}});
        going = joiner && testbed_record_status(testbed, rtk_machine_join(joiner, NULL));
    }
    return going && run_until_playing(testbed, 0);
}

static bool play_ticks(Testbed *testbed, uint32_t ticks) {
    bool going = true;
    for (uint32_t tick = 0; going && tick < ticks; tick++) {
        rtk_machine *player = testbed->members[1 + tick % 2].machine;
        const void *input = full_game_input(testbed->flavour, tick / 2 + 1);
        going =
            testbed_record_status(testbed, rtk_machine_set_input(player, input)) &&
            (!is_on_the_ecs(testbed->flavour) ||
             testbed_record_status(testbed, rtk_machine_send(player, full_game_command(tick)))) &&
            testbed_step(testbed, TICK_US);
    }
    return going;
}

static bool act_as_host(Testbed *testbed, const rtk_game *rebuilt) {
    rtk_machine *host = testbed->members[0].machine;
    bool going = testbed_record_status(testbed, rtk_machine_run_pipeline(host, "map")) &&
                 testbed_record_status(testbed, rtk_machine_set_roles(host, (rtk_player){2}, 1)) &&
                 testbed_record_status(testbed, rtk_machine_type_text(host, "hi"));
    for (size_t i = 0; going && i < testbed->member_count; i++) {
        going = testbed_record_status(testbed,
                                      rtk_machine_hot_reload(testbed->members[i].machine, rebuilt));
    }
    return going;
}

bool testbed_play(Testbed *testbed, const rtk_game *rebuilt) {
    if (!gather(testbed)) {
        return false;
    }
    rtk_machine *player = testbed->members[1].machine;
    bool on_the_ecs = is_on_the_ecs(testbed->flavour);
    if (!testbed_record_status(testbed, rtk_machine_roll_back(player, 2, (rtk_player){0}, NULL)) ||
        !testbed_record_status(testbed, rtk_machine_fetch_world(player)) ||
        (on_the_ecs && !act_as_host(testbed, rebuilt)) || !play_ticks(testbed, 8)) {
        return false;
    }
    if (testbed->flavour == WITH_MIGRATION) {
        testbed_quit(&testbed->members[0]);
        if (!run_until_playing(testbed, 1) || !play_ticks(testbed, 4)) {
            return false;
        }
    }
    const rtk_machine_info *info = rtk_machine_get_info(player);
    bool came_to_pass = info->rollbacks > 1 && info->worlds_received > 1 && info->desyncs == 0 &&
                        (!on_the_ecs || info->version == rtk_game_get_info(rebuilt)->version);
    rtk_machine_leave(player);
    return testbed_step(testbed, TICK_US) && came_to_pass;
}
