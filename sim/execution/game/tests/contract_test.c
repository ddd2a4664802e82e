// The errors and findings for an adapter that breaks its contract.
#include "game/game_copy.h"
#include "game/tests/rig.h"

#include <stdlib.h>

TestSuite(contract, .fini = rig_clear);

Test(contract, an_invalid_adapter_is_refused) {
    static const char *const cases[][2] = {
        {"no-load", "the adapter has no `load`"},
        {"no-size", ".struct_size = sizeof(rtk_adapter)"},
        {"wide", "input_size is 257"},
        {"stripped", "compile it with -g"},
        {"engine", "no retick_game and no retick_adapter"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig_play(cases[i][0], NULL);
        assert_has(refusal, cases[i][1]);
    }
    options.players = 5;
    rig_play("bytes", NULL);
    assert_has(refusal, "the adapter allows 1 to 4");
}

Test(contract, a_game_that_cannot_start_is_refused_with_what_it_printed) {
    rig_play("bytes", "no-assets");
    assert_has(refusal, "`create` returned NULL. It printed:\ncan't open level.dat");
}

Test(contract, a_save_that_lies_and_a_load_that_refuses_are_findings) {
    static const char *const cases[][2] = {
        {"understates", "of a buffer of 384 bytes, and returned 384"},
        {"ignores-room", "of a buffer of 0 bytes, and returned 392"},
        {"grows", "asked for 393 bytes, got them, and then asked for 394"},
        {"empty", "`save` returned 0"},
        {"huge", "and the limit is"},
        {"refuses", "`load` refused the 392 bytes that `save` wrote"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        rig_play("bytes", cases[i][0]);
        assert_has(assert_found(FINDING_CRASH)->message, cases[i][1]);
    }
}

Test(contract, a_setting_must_be_one_that_the_game_can_ask_for) {
    options.settings = &(game_setting){"quirc", "x"};
    options.setting_count = 1;
    rig_play("bytes", NULL);
    assert_has(refusal, "did you mean \"quirk\"?");
}

Test(contract, a_game_that_exits_is_shown_with_what_it_printed_and_logged) {
    options.settings = (game_setting[]){{"quirk", "exits"}, {"farewell", "asked for late"}};
    options.setting_count = 2;
    rig_play("bytes", NULL);
    const finding *found = assert_found(FINDING_CRASH);
    cr_assert_str_eq(found->system, "drive");
    cr_assert_str_eq(found->output, "printed\nasked for late\n");
}

Test(contract, a_thread_can_use_the_host_and_is_no_warning) {
    rig_play("threaded", NULL);
    assert_passed();
    cr_assert_eq(result.warnings.count, 0);
}

static void start(void *argument) {
    const game_copy *copy = argument;
    rtk_match *match;
    rtk_match_create(
        &(rtk_match_desc){sizeof(rtk_match_desc), copy->game, .allocator = copy->allocator},
        &match);
}

Test(contract, the_games_bot_makes_inputs_while_there_is_an_instance) {
    game_source source = {rig_load("bytes"), &options, 1};
    game_copy *copy = game_copy_open(&source, 0, &refusal);
    cr_assert(copy, "%s", refusal);
    uint8_t input = 0;
    cr_assert_not(adapter_bot(copy->adapter, 2, 40, &input));
    cr_assert_null(sandbox_call(copy->box, start, copy));
    cr_assert(adapter_bot(copy->adapter, 2, 40, &input));
    cr_assert_eq(input, 42);
    game_copy_close(copy);
    sandbox_image_free(source.image);
}
