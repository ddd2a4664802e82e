// C++ as people write it: namespaces, members' initializers, std::array, ranges and operators.
#include <retick/match.h>
#include <retick/retick.h>

#include <algorithm>
#include <array>
#include <criterion/criterion.h>
#include <numeric>

namespace shop {

enum class Trend : int8_t {
    down = -1,
    up = 1
};

struct Item {
    int16_t weight;
    int16_t price = 5;
};
RTK_STRUCT(Item, RTK_FIELD(weight, .initial = 2), RTK_FIELD(price));

struct Stall {
    uint32_t lives = 3, rent = 4;
    Trend trend = Trend::down;
    char name[8] = "fish";
    rtk_quat facing;
    Item plain, special{7, 8};
    std::array<uint8_t, 3> hours{9, 0, 17};
    RTK_LIST(int32_t, 4) sales = {2, {10, 20}};
    RTK_LIST(Item, 2) stock;
};
RTK_SINGLETON(Stall, RTK_FIELD(lives), RTK_FIELD(rent, .initial = 6), RTK_FIELD(trend),
              RTK_FIELD(name), RTK_FIELD(facing), RTK_FIELD(plain, .type = RTK_TYPE(Item)),
              RTK_FIELD(special, .type = RTK_TYPE(Item)), RTK_ARRAY_FIELD(hours),
              RTK_LIST_FIELD(sales), RTK_LIST_FIELD(stock, .type = RTK_TYPE(Item)));

struct Market {
    RTK_DYN_LIST(Item) items;
    RTK_DYN_MAP(rtk_player, rtk_dyn_text) signs;
    RTK_DYN_SET(Trend) trends;
    RTK_DYN_GRID(int32_t) rents;
};
RTK_SINGLETON(Market, RTK_DYN_LIST_FIELD(items, .type = RTK_TYPE(Item)), RTK_DYN_MAP_FIELD(signs),
              RTK_DYN_SET_FIELD(trends), RTK_DYN_GRID_FIELD(rents));

static int openings;

static void open_market(rtk_tick *tick) {
    Market &market = *rtk_write(tick, Market);
    for (int16_t price = 1; price <= 100; price++) {
        rtk_dyn_list_push(tick, &market.items, {2, price});
    }
    const Market copy = market;
    rtk_dyn_list_edit(tick, &market.items, 70)->price = 0;
    cr_expect(copy.items[70].price == 71 && market.items[70].price == 0);
    auto is_free = [](const Item &item) { return item.price == 0; };
    auto found = std::find_if(market.items.begin(), market.items.end(), is_free);
    cr_expect(std::distance(market.items.begin(), found) == 70 && found->weight == 2);

    rtk_dyn_text_set(tick, rtk_dyn_map_add(tick, &market.signs, rtk_player{3}), "fish");
    for (auto [player, sign] : market.signs) {
        openings += player.number == 3 && rtk_dyn_text_get(&sign)[3] == 'h';
    }
    RTK_DYN_EACH_PAIR(player, sign, &market.signs) {
        openings += sign->length == 4;
    }
    rtk_dyn_set_add(tick, &market.trends, Trend::up);
    rtk_dyn_set_add(tick, &market.trends, Trend::down);
    cr_expect(*market.trends.begin() == Trend::down);
    rtk_dyn_grid_resize(tick, &market.rents, 9, 9);
    *rtk_dyn_grid_edit(tick, &market.rents, 8, 8) = 4;
    cr_expect(std::accumulate(market.rents.begin(), market.rents.end(), 1) == 5);
}

RTK_TAG(Haggling);

static int offers;

template <int A, int B> constexpr int16_t sum = A + B;

static uint32_t haggle(rtk_tick *tick, void *) {
    RTK_TASK_BEGIN(tick);
    RTK_WAIT_UNTIL(opened, tick->elapsed == 2);
    RTK_WAIT(thinking, 1);
    offers += 1 + int(rtk_task_ticks_left(tick, rtk_this_task(tick)));
    RTK_TASK_END;
}

static void start_haggling(rtk_tick *tick) {
    rtk_spawn_task(tick, 0, RTK_DEFAULT(Haggling));
}

} // namespace shop

static void expect_stall(rtk_value value, uint32_t lives, uint32_t rent, int weight, int price) {
    const auto &stall = *static_cast<const shop::Stall *>(value.data);
    cr_expect(stall.lives == lives && stall.rent == rent && stall.facing.w == 1);
    cr_expect(stall.plain.weight == weight && stall.plain.price == price);
}

Test(cpp_idioms, value_defaults_come_from_initializers_and_the_table) {
    expect_stall(RTK_MAKE(shop::Stall, .lives = 0), 0, 6, 2, 5);
    expect_stall(RTK_MAKE(shop::Stall, .rent = 0, .plain{.price = shop::sum<1, 2>}), 3, 0, 2, 3);
    expect_stall(RTK_MAKE(shop::Stall, .lives = 1'000, .plain = {.weight = 0}), 1000, 6, 0, 5);
}

Test(cpp_idioms, value_defaults_leave_a_copy_of_a_whole_value_alone) {
    shop::Stall stall{};
    stall.rent = 0;
    stall.facing.w = 1;
    stall.plain = {9, 8};
    expect_stall(RTK_MAKE(shop::Stall, stall), 3, 0, 9, 8);
}

Test(cpp_idioms, match_tasks_wait_with_the_same_macros) {
    rtk_build_desc build{};
    build.struct_size = sizeof build;
    build.declare = [](rtk_game *game) {
        RTK_ON(game, rtk_started, shop::start_haggling);
        RTK_TASK(game, shop::Haggling, shop::haggle);
    };
    rtk_game *game;
    cr_assert_eq(rtk_game_build(&build, &game), RTK_OK, "%s", rtk_game_error(game));
    rtk_match_desc desc{};
    desc.struct_size = sizeof desc;
    desc.game = game;
    rtk_match *match;
    rtk_match_create(&desc, &match);
    rtk_record record{};
    record.struct_size = sizeof record;
    for (record.tick = 1; record.tick <= 4; record.tick++) {
        rtk_match_step(match, &record);
        cr_expect_eq(shop::offers, int(record.tick >= 3));
    }
    rtk_match_destroy(match);
    rtk_game_destroy(game);
}

Test(cpp_idioms, members_own_initializers_are_their_defaults) {
    shop::Stall stall{};
    stall.lives = stall.sales.count = 0;
    rtk_set_defaults(RTK_TYPE(shop::Stall), &stall);
    cr_expect(stall.lives == 3 && stall.trend == shop::Trend::down && stall.name[3] == 'h');
    cr_expect(stall.rent == 6 && stall.facing.w == 1);
    cr_expect(stall.plain.weight == 2 && stall.plain.price == 5 && stall.special.price == 8);
    cr_expect(stall.special.weight == 7);
    cr_expect(stall.hours[0] == 9 && stall.hours[1] == 0 && stall.hours[2] == 17);
    cr_expect(stall.sales.count == 2 && stall.sales.items[1] == 20 && stall.stock.count == 0);
}

Test(cpp_idioms, arrays_signed_enums_and_lists_work_as_cpp_has_them) {
    const rtk_field *fields = RTK_TYPE(shop::Stall)->fields(RTK_TYPE(shop::Stall));
    cr_expect(fields[2].values.kind == RTK_KIND_INT);
    cr_expect(fields[7].capacity == 3 && fields[7].values.kind == RTK_KIND_UINT);
    shop::Stall stall{};
    cr_expect(std::accumulate(stall.sales.begin(), stall.sales.end(), 1) == 31);
    cr_expect(stall.sales.end() - stall.sales.begin() == 2);
    cr_expect(rtk_list_push(&stall.stock, {1, 9}) && stall.stock.items[0].price == 9);
}

Test(cpp_idioms, dynamic_containers_are_ranges_and_values) {
    rtk_build_desc build{};
    build.struct_size = sizeof build;
    build.declare = [](rtk_game *game) {
        RTK_ON(game, rtk_started, shop::open_market, RTK_WRITE(shop::Market));
    };
    rtk_game *game;
    cr_assert_eq(rtk_game_build(&build, &game), RTK_OK, "%s", rtk_game_error(game));
    rtk_match_desc desc{};
    desc.struct_size = sizeof desc;
    desc.game = game;
    rtk_match *match;
    rtk_match_create(&desc, &match);
    cr_expect(shop::openings == 2 && !*rtk_match_error(match), "%s", rtk_match_error(match));
    rtk_match_destroy(match);
    rtk_game_destroy(game);
}

Test(cpp_idioms, small_values_have_operators) {
    rtk_vec2 flat = 2 * rtk_vec2{1, 2} + rtk_vec2{10, 20} * 3 - -rtk_vec2{100, 200};
    cr_expect(flat.x == 132 && flat.y == 264);
    rtk_vec3 deep{1, 2, 3};
    ((deep += {1, 1, 5}) *= 2) -= {0, 0, 1};
    cr_expect(deep.x == 4 && deep.z == 15);
    rtk_entity first{1, 1, 1, 1}, twin = first, other{1, 1, 1, 2};
    cr_expect(first == twin && first != other && rtk_player{1} != rtk_player{2});
}
