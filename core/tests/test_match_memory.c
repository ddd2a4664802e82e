// Running out of memory at each allocation of a whole match, and of recording and playing it.
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)
#include "rig/testbed.h"
#include "world/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(match_memory, .fini = close_rig);

// The process forks at each allocation, and in the child that one fails. So each failure costs only
// what follows it, and not the whole match again.
static bool is_child, has_failed;
static size_t allocations, forks, stops;

// Under the address sanitizer a fork takes ten times as long.
#if defined(__SANITIZE_ADDRESS__) || defined(RT_HAS_ASAN)
#define ALLOCATIONS_PER_FORK 5
#else
#define ALLOCATIONS_PER_FORK 1
#endif

enum {
    CHILD_FINISHED = 10,
    CHILD_STOPPED,
    CHILD_LEAKED,
    CHILD_WRONG
};

static void *allocate_or_fork(void *context, size_t size) {
    if (!is_child && ++allocations % ALLOCATIONS_PER_FORK == 0) {
        forks++;
        pid_t child = fork();
        if (child == 0) {
            is_child = true;
            return NULL;
        }
        int status = 0;
        cr_assert_eq(waitpid(child, &status, 0), child);
        int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
        cr_assert(code == CHILD_FINISHED || code == CHILD_STOPPED, "%s when allocation %zu fails",
                  code == CHILD_LEAKED  ? "a leak"
                  : code == CHILD_WRONG ? "a wrong status or result"
                                        : "a crash",
                  allocations);
        stops += code == CHILD_STOPPED;
    }
    return counted_allocator().allocate(context, size);
}

static rtk_allocator failing_allocator(void) {
    rtk_allocator allocator = counted_allocator();
    allocator.allocate = allocate_or_fork;
    return allocator;
}

// `job` gives RTK_OK if it did all that it should, and may otherwise give only RTK_NO_MEMORY.
static void fail_each_allocation(rtk_status (*job)(Flavour flavour), Flavour flavour) {
    size_t bytes = heap.bytes;
    allocations = forks = stops = 0;
    rtk_status status = job(flavour);
    bool leaked = heap.bytes != bytes || full_game_instances != 0;
    if (is_child) {
        _exit(leaked                    ? CHILD_LEAKED
              : status == RTK_OK        ? CHILD_FINISHED
              : status == RTK_NO_MEMORY ? CHILD_STOPPED
                                        : CHILD_WRONG);
    }
    cr_assert(status == RTK_OK && !leaked, "with all its memory: %s", rtk_status_name(status));
    cr_expect_gt(stops, forks / 2);
}

static uint8_t file[1 << 16];
static size_t file_size;

static bool write_to_file(void *context, rtk_bytes bytes) {
    (void)context;
    bool fits = bytes.size <= sizeof file - file_size;
    if (fits) {
        memcpy(file + file_size, bytes.data, bytes.size);
        file_size += bytes.size;
    }
    return fits;
}

// A match that lost something quietly would show as a desync or an error, or fall short.
static void watch(TestMachine *member, const rtk_note *note) {
    (void)member;
    has_failed |= note->kind == RTK_NOTE_DESYNC || note->kind == RTK_NOTE_ERROR;
}

static rtk_status record_match(Flavour flavour, rtk_allocator allocator) {
    static Testbed testbed;
    testbed = (Testbed){.flavour = flavour, .allocator = allocator, .watch = watch};
    rtk_game *games[2] = {0};
    file_size = 0;
    if (testbed_record_status(&testbed, build_full_game(flavour, 1, allocator, &games[0])) &&
        testbed_record_status(&testbed,
                              build_full_game(flavour, 2, counted_allocator(), &games[1]))) {
        testbed.game = games[0];
        rtk_trace_desc desc = {sizeof desc, write_to_file, NULL, allocator, .game = testbed.game};
        testbed_record_status(&testbed, rtk_trace_writer_create(&desc, &testbed.writer));
    }
    bool came_to_pass = testbed_play(&testbed, games[1]);
    if (came_to_pass) {
        rtk_trace_write_world(testbed.writer, "3",
                              rtk_machine_world(testbed.members[2].machine, RTK_WORLD_PRESENTED));
    }
    testbed_close(&testbed);
    testbed_record_status(&testbed, rtk_trace_writer_close(testbed.writer));
    rtk_game_destroy(games[0]);
    rtk_game_destroy(games[1]);
    testbed_record_status(&testbed, came_to_pass && !has_failed ? RTK_OK : RTK_BAD_DATA);
    return testbed.status;
}

static rtk_status play_match(Flavour flavour) {
    return record_match(flavour, failing_allocator());
}

Test(match_memory, a_recorded_match_with_secrets_survives_any_failed_allocation) {
    fail_each_allocation(play_match, WITH_SECRETS);
}

Test(match_memory, a_recorded_match_that_changes_host_survives_any_failed_allocation) {
    fail_each_allocation(play_match, WITH_MIGRATION);
}

Test(match_memory, a_recorded_match_of_an_adapter_survives_any_failed_allocation) {
    fail_each_allocation(play_match, ADAPTED);
    fail_each_allocation(play_match, ADAPTED_WITH_LOCAL_SAVES);
}

static rtk_game *builds[2];

static const rtk_game *give_rebuilt(void *context, const rtk_step *reload) {
    (void)context;
    return builds[reload->version - 1];
}

static rtk_status play_step(rtk_playback *playback, const rtk_step *step) {
    rtk_status status = rtk_playback_step(playback, step);
    if (status != RTK_OK || step->kind != RTK_STEP_SETTLE) {
        return status;
    }
    const rtk_world *world = rtk_playback_world(playback, step->side, step->tick);
    has_failed |= !world || (uint32_t)rtk_world_hash(world) != step->check;
    return RTK_OK;
}

// The second machine, which joins, fetches a world and, with migration, comes to host.
static rtk_status play_steps(const rtk_trace *trace) {
    rtk_playback_desc desc = {sizeof desc, builds[0], failing_allocator(), .rebuilt = give_rebuilt};
    rtk_playback *playback = NULL;
    rtk_trace_cursor *cursor = rtk_trace_cursor_create(trace);
    rtk_status status = cursor ? rtk_playback_create(&desc, &playback) : RTK_NO_MEMORY;
    for (uint64_t i = 0; status == RTK_OK && i < rtk_trace_get_info(trace)->step_count; i++) {
        const rtk_step *step = rtk_trace_next(cursor);
        status = !step ? RTK_NO_MEMORY : step->machine == 1 ? play_step(playback, step) : RTK_OK;
    }
    rtk_playback_destroy(playback);
    rtk_trace_cursor_destroy(cursor);
    return status == RTK_OK && has_failed ? RTK_BAD_DATA : status;
}

static rtk_status play_trace(Flavour flavour) {
    (void)flavour;
    rtk_trace *trace;
    char problem[RTK_PROBLEM_BYTES];
    rtk_status status =
        rtk_trace_open((rtk_bytes){file, file_size}, failing_allocator(), &trace, problem);
    status = status == RTK_OK ? play_steps(trace) : status;
    rtk_trace_close(trace);
    return status;
}

Test(match_memory, reading_and_playing_a_trace_survives_any_failed_allocation) {
    for (Flavour flavour = 0; flavour < FLAVOURS; flavour++) {
        cr_assert_eq(record_match(flavour, counted_allocator()), RTK_OK);
        for (uint32_t i = 0; i < COUNT(builds); i++) {
            cr_assert_eq(build_full_game(flavour, i + 1, counted_allocator(), &builds[i]), RTK_OK);
        }
        fail_each_allocation(play_trace, flavour);
        rtk_game_destroy(builds[0]);
        rtk_game_destroy(builds[1]);
    }
}
