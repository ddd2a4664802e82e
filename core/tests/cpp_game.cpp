// A game in C++20 that uses each family of macros. test_cpp.c plays it.
#include <retick/inspect.h>
#include <retick/machine.h>
#include <retick/retick.h>

namespace {

enum class Mood : uint8_t {
    calm,
    angry
};

struct Part {
    int16_t weight;
};
RTK_STRUCT(Part, RTK_FIELD(weight, .initial = 2));

struct Ship {
    rtk_vec2 position;
    Mood mood;
    char name[8];
    Part parts[2];
    RTK_LIST(int32_t, 2) cargo;
    RTK_SET(rtk_player, 2) crew;
    RTK_MAP(uint8_t, int32_t, 2) prices;
    RTK_GRID(uint8_t, 4) deck;
};
RTK_COMPONENT(Ship, RTK_FIELD(position, .flags = RTK_POSITION, .teleport = 9),
              RTK_FIELD(mood, .names = "calm angry"), RTK_FIELD(name),
              RTK_ARRAY_FIELD(parts, .type = RTK_TYPE(Part)), RTK_LIST_FIELD(cargo),
              RTK_SET_FIELD(crew), RTK_MAP_FIELD(prices), RTK_GRID_FIELD(deck));
RTK_TAG(Afloat);

struct Helm {
    int32_t cargo;
};
RTK_INPUT(Helm, RTK_FIELD(cargo));

struct Loaded {
    int32_t cargo;
};
RTK_EVENT(Loaded, RTK_FIELD(cargo));

struct Wake {
    void *sound;
};
RTK_LOCAL_FIELDS(Wake, Ship, RTK_OPAQUE_FIELD(sound));

RTK_QUERY(ships, RTK_READ(Ship), RTK_WITH(Afloat));

void launch(rtk_tick *tick) {
    if (rtk_player_info_of(tick, rtk_read(tick, rtk_joined)->player)->joins > 1) {
        return;
    }
    rtk_spawn(tick, RTK_DEFAULT(Ship), RTK_DEFAULT(Afloat),
              RTK_VALUE(rtk_owner, .player = rtk_read(tick, rtk_joined)->player));
}

rtk_join_decision let_in(const rtk_join_request_info *, rtk_join_answer *) {
    return RTK_JOIN_APPROVED;
}

void steer(rtk_sample *sample) {
    rtk_write(sample, Helm)->cargo = 7;
}

void load(rtk_tick *tick) {
    for (rtk_rows rows = rtk_each(tick, &ships); rtk_next(&rows);) {
        rtk_player player = rtk_get(tick, rows.entities[0], rtk_owner)->player;
        Loaded loaded{rtk_input(tick, player, Helm)->cargo};
        if (loaded.cargo != 0 && rtk_read(&rows, Ship)->cargo.count == 0) {
            rtk_emit(tick, rows.entities[0], RTK_COPY(Loaded, &loaded));
        }
    }
}

void stow(rtk_tick *tick) {
    Ship *ship = rtk_write(tick, Ship);
    ship->mood = Mood::angry;
    rtk_text_set(ship->name, "No. %d", 1);
    rtk_list_push(&ship->cargo, rtk_read(tick, Loaded)->cargo);
    rtk_set_add(&ship->crew, rtk_player{1});
    ship->prices.values[rtk_map_add(&ship->prices, 200u)] = 30;
    rtk_grid_resize(&ship->deck, 2, 2);
    if (auto *cell = rtk_grid_at(&ship->deck, 1, 1)) {
        *cell = 4;
    }
}

void draw(rtk_frame *frame) {
    const Ship *ship = rtk_verified(frame, Ship);
    rtk_write(frame, Wake)->sound = frame;
    rtk_draw_text(frame, ship->position, 1, 0, "%s %d %d %d %d %d %d", ship->name,
                  static_cast<int>(ship->mood), ship->parts[1].weight, ship->cargo.items[0],
                  rtk_set_has(&ship->crew, frame->player), ship->prices.values[0],
                  ship->deck.cells[3]);
}

} // namespace

void retick_game(rtk_game *game) {
    RTK_GAME(game, .name = "ships", .input = RTK_TYPE(Helm));
    rtk_set_sampler(game, steer);
    RTK_APPROVER(game, let_in, .test_payload = "ahoy");
    RTK_ON(game, rtk_joined, launch);
    RTK_SYSTEM(game, load, RTK_USES(ships));
    RTK_ON(game, Loaded, stow, RTK_WRITE(Ship));
    RTK_VIEW(game, draw, RTK_READ(Ship), RTK_READ(Ship, RTK_VERIFIED), RTK_WRITE(Wake),
             RTK_WITH_OWNERSHIP);
}
