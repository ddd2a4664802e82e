// The Audience check: who is entitled to each row, and when a client's rows may be out of date.
#include "checks/tests/driver.h"

// Both machines make the shared edits, and each then makes its own.
static void tick(const char *shared, const char *on_server, const char *on_client) {
    drive_settle(server, drive_format("%s, %s", shared, on_server));
    drive_confirm(ann, drive_format("%s, %s", shared, on_client));
    drive_return(ann);
}

// It ends at tick 12, with the entities 1 to 3. Control passes on the tick after that.
static void open_with(const char *edits) {
    OPEN_MATCH(.game.has_secrets = true);
    tick("spawn 1 3", "", "");
    tick(edits, "", "");
}

static const char *failure(const char *code, uint32_t tick_number, const char *type) {
    return drive_format("audience/audience-%s at %u on ann: %s|entity", code, tick_number, type);
}

// The server has the row on entity 1. The client first lacks it, and then has it.
static void expect_entitlement(const char *type, bool is_entitled) {
    const char *row = drive_format("%s 1 6", type);
    uint32_t next = rtk_world_tick(server->world) + 1;
    tick("", row, "");
    EXPECT_FOUND(is_entitled ? failure("missed", next, type) : "");
    tick("", "", row);
    EXPECT_FOUND(is_entitled ? "" : failure("exceeded", next + 1, type));
}

DrivenTest(audience, a_client_has_exactly_the_rows_that_the_rules_give_it) {
    static const struct {
        const char *type, *situation;
        bool is_entitled;
    } cases[] = {
        {"Plan", "own 1 1, control 1 1, roles 6 1", false},
        {"Purse", "own 1 1", true},
        {"Purse", "own 1 2, own 2 1", false},
        {"Purse", "control 1 1", false},
        {"Badge", "roles 12 1", true},
        {"Badge", "roles 9 1, roles 6 2", false},
        {"Vitals", "control 1 1", true},
        {"Vitals", "own 1 1, control 2 1, control 1 2", false},
        // Cells are 4 wide. A viewer is an entity that the player owns or controls.
        {"Glow", "place 1 0 0 0, place 2 7.9 -4 7.9, own 2 1", true},
        {"Glow", "place 1 0 0 0, place 2 0 0 0, control 2 1", true},
        {"Glow", "place 1 0 0 0, place 2 0 0 0, own 2 2", false},
        {"Glow", "place 1 0 0 0, place 2 8 0 0, own 2 1", false},
        {"Glow", "place 1 0 0 0, place 2 0 -4.1 0, own 2 1", false},
        {"Glow", "place 1 0 0 0, place 2 0 0 8, own 2 1", false},
        {"Glow", "place 1 40 40 40, place 2 0 0 0, place 3 44 44 44, own 2 1, own 3 1", true},
        {"Glow", "place 2 0 0 0, own 2 1", false},
        {"Glow", "place 1 0 0 0, own 2 1", false},
        {"Glow", "place 1 nan 1e30 -inf, place 2 4 1e20 -1e20, own 2 1", true},
        {"Glow", "place 1 nan 0 0, place 2 8 0 0, own 2 1", false},
        // Only the coordinates that both positions have are compared.
        {"Scent", "place 1 40 40 80, eye 2 44 44, own 2 1", true},
        {"Scent", "place 1 40 40 80, eye 2 44 48, own 2 1", false},
        {"Hum", "eye 1 44 44, place 2 40 40 80, own 2 1", true},
        {"Hum", "eye 1 44 44, eye 2 44 44, own 2 1", false},
    };
    for (size_t i = 0; i < RTK_COUNT_(cases); i++) {
        open_with(cases[i].situation);
        expect_entitlement(cases[i].type, cases[i].is_entitled);
    }
}

DrivenTest(audience, spectators_and_players_who_arent_in_the_tick_are_entitled_to_nothing) {
    open_with("own 1 0");
    ann->info.player.number = 0;
    expect_entitlement("Purse", false);
    open_with("own 1 1");
    driver.players = 2;
    expect_entitlement("Purse", false);
}

DrivenTest(audience, a_restricted_singleton_goes_to_its_roles) {
    open_with("");
    tick("roles 16 1", "", "");
    EXPECT_FOUND("audience/audience-missed at 13 on ann: Orders|");
    EXPECT_MESSAGE(
        "\"ann\" is missing the restricted Orders of the match, which it is allowed to see");
    ann->lacks_orders = false;
    tick("", "", "");
    EXPECT_FOUND("");
    tick("roles 15 1", "", "");
    EXPECT_FOUND("audience/audience-exceeded at 15 on ann: Orders|");
    EXPECT_MESSAGE(
        "\"ann\" received the restricted Orders of the match, which it is not allowed to see");
}

DrivenTest(audience, a_row_that_the_server_has_removed_may_not_stay) {
    open_with("own 1 1");
    tick("Purse 1 5", "", "");
    tick("", "Purse 1 0", "");
    EXPECT_FOUND(failure("exceeded", 14, "Purse"));
}

DrivenTest(audience, values_must_be_the_servers_but_padding_may_differ) {
    open_with("own 1 1");
    drive_settle(server, "Purse 1 5");
    drive_confirm(ann, "Purse 1 5");
    rtk_entity entity = drive_entity(ann, 1);
    ((uint8_t *)rtk_world_get(ann->world, entity, RTK_TYPE(Purse)))[1] ^= 0x55;
    drive_return(ann);
    EXPECT_FOUND("");
    tick("", "", "Purse 1 6");
    EXPECT_FOUND("audience/audience-values-differ at 14 on ann: Purse|entity|server");
    EXPECT_MESSAGE(
        drive_format("\"ann\" has different values than \"server\" in the restricted Purse of %s",
                     entity_name(entity).text));
    EXPECT_TEXT(drive_last_finding()->field, "Purse.value");
    EXPECT_TEXT(drive_last_finding()->detail, "Purse.value\n  server  5\n  ann     6");
}

DrivenTest(audience, self_must_be_present_and_correct) {
    open_with("");
    ann->wrong_self = &(rtk_self){.roles = 1, .player = {1}};
    tick("", "", "");
    EXPECT_FOUND("audience/audience-values-differ at 13 on ann: Self||server");
    EXPECT_TEXT(drive_last_finding()->field, "Self.roles");
    ann->lacks_self = true;
    tick("control 1 1", "", "");
    EXPECT_FOUND("audience/audience-missed at 14 on ann: Self|");
    ann->lacks_self = false;
    ann->wrong_self = NULL;
    tick("", "Vitals 1 5", "");
    EXPECT_FOUND(failure("missed", 15, "Vitals"));
}

// It ends at tick 13.
static void open_in_control(void) {
    open_with("own 1 1, control 1 1");
    tick("Vitals 1 5, Purse 1 5", "", "");
}

#define OUTDATED(tick, type)                                                                       \
    "audience/audience-values-differ at " #tick " on ann: " type "|entity|server"

DrivenTest(audience, owner_state_may_keep_its_values_on_a_tick_without_a_block) {
    open_in_control();
    NOTE(ann, CLIENT, SELF, .tick = 14);
    tick("Vitals 1 6", "", "");
    NOTE(ann, CLIENT, TICK_BEGIN, .tick = 15);
    tick("", "Vitals 1 7", "");
    tick("", "", "");
    EXPECT_FOUND("");
    EXPECT_TRUE(audiences_lag(ann->checked));
    tick("", "", "Vitals 1 7");
    EXPECT_TRUE(!audiences_lag(ann->checked));
    EXPECT_REACHED("self-trailed", 2);
    tick("", "Vitals 1 8", "");
    drive_leave(ann);
    EXPECT_TRUE(!audiences_lag(ann->checked));
}

DrivenTest(audience, nothing_else_may_be_out_of_date) {
    open_in_control();
    tick("", "Purse 1 6", "");
    EXPECT_FOUND(OUTDATED(14, "Purse"));

    open_in_control();
    tick("", "Vitals 1 6", "Vitals 1 7");
    EXPECT_FOUND(OUTDATED(14, "Vitals"));

    open_in_control();
    NOTE(ann, CLIENT, SELF, .tick = 14);
    NOTE(ann, CLIENT, TICK_BEGIN, .tick = 14);
    tick("", "Vitals 1 6", "");
    EXPECT_FOUND(OUTDATED(14, "Vitals"));

    open_in_control();
    drive_settle(server, "Vitals 1 6");
    NOTE_WORLD(ann, CLIENT, WORLD, drive_step(ann, ""));
    drive_return(ann);
    EXPECT_FOUND(OUTDATED(14, "Vitals"));

    open_in_control();
    tick("control 2 1", "", "");
    tick("", "", "");
    EXPECT_FOUND(failure("exceeded", 15, "Vitals"));
}

DrivenTest(audience, rows_that_a_tick_reveals_or_conceals_are_counted) {
    open_with("own 1 1, own 2 1");
    tick("Purse 1 5, Purse 2 5", "Purse 3 5", "");
    tick("Purse 1 6", "", "");
    EXPECT_REACHED("row-revealed", 2);
    EXPECT_REACHED("row-concealed", 0);
    tick("own 1 2, Purse 2 0", "", "Purse 1 0");
    tick("", "", "");
    EXPECT_REACHED("row-concealed", 1);
    drive_settle(server, "own 3 1");
    NOTE_WORLD(ann, CLIENT, WORLD, drive_step(ann, "own 3 1, Purse 3 5"));
    drive_return(ann);
    EXPECT_REACHED("row-revealed", 2);
}

DrivenTest(audience, each_world_of_a_call_is_checked_once_when_the_call_returns) {
    open_with("");
    drive_settle_many(server, 2);
    drive_confirm(ann, "Plan 1 5");
    drive_confirm(ann, "");
    NOTE_WORLD(ann, CLIENT, TICK_END, ann->world);
    EXPECT_FOUND("");
    drive_return(ann);
    drive_return(ann);
    EXPECT_FOUND("audience/audience-exceeded at 13 on ann: Plan|entity\n"
                 "audience/audience-exceeded at 14 on ann: Plan|entity");
}

DrivenTest(audience, a_world_that_cannot_be_compared_is_skipped) {
    open_with("");
    tick("", "", "Plan 1 5, count 1");
    EXPECT_FOUND("desync hashes/worlds-differ at 13 on ann: server");

    open_with("");
    drive_settle_many(server, 513);
    drive_confirm(ann, "Plan 1 5");
    drive_return(ann);
    EXPECT_FOUND("");
}

DrivenTest(audience, a_client_that_leaves_is_not_checked_and_its_worlds_are_released) {
    for (int has_pending = 0; has_pending <= 1; has_pending++) {
        open_with("");
        if (has_pending) {
            drive_settle(server, "");
            drive_confirm(ann, "Plan 1 5");
        }
        drive_leave(ann);
        EXPECT_FOUND("");
        EXPECT_NUMBER(drive_unload(ann), 0);
    }
}
