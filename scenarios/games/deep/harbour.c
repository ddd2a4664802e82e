// Captains charter ships, and a ferry with its permit can be sent out to sea.
// The fault: the register of ferries goes by handle. A client that predicted its own ship, and lost
// the handle to a rival's ferry, names a ship that never was, and the register vouches for it.
#include <retick/retick.h>

enum {
    BERTHS = 8,
    FERRY = 5,
    FERRY_DRAUGHT_CM = 420,
    STAY_TICKS = 120,
};

typedef struct {
    uint8_t hull;
    uint16_t draught_cm;
    uint32_t ticks_left, voyages;
} Ship;
RTK_COMPONENT(Ship, RTK_FIELD(hull), RTK_FIELD(draught_cm), RTK_FIELD(ticks_left),
              RTK_FIELD(voyages));

typedef struct {
    uint32_t tide, ships;
    rtk_entity ferry; // the one that holds the permit
} Harbour;
RTK_SINGLETON(Harbour, RTK_FIELD(tide), RTK_FIELD(ships), RTK_FIELD(ferry));

typedef struct {
    uint8_t hull;
    uint16_t draught_cm;
} Charter;
RTK_COMMAND(Charter, RTK_FIELD(hull, .names = "skiff sloop tug barge trawler ferry tanker yacht"),
            RTK_FIELD(draught_cm, .min = 50, .max = 1500));

typedef struct {
    rtk_entity ship;
    uint8_t route;
} Sail;
RTK_COMMAND(Sail, RTK_FIELD(ship), RTK_FIELD(route, .min = 1, .max = 60));

static void charter(rtk_tick *tick) {
    const Charter *order = rtk_read(tick, Charter);
    Harbour *harbour = rtk_write(tick, Harbour);
    if (harbour->ships == BERTHS) {
        return;
    }
    harbour->ships++;
    rtk_entity ship = rtk_spawn(tick, RTK_VALUE(rtk_owner, tick->sender),
                                RTK_VALUE(Ship, order->hull, order->draught_cm, STAY_TICKS, 0));
    // Only a ferry that fits the ramp gets the permit.
    if (order->hull == FERRY && order->draught_cm == FERRY_DRAUGHT_CM) {
        harbour->ferry = ship;
    }
}

static bool holds_permit(rtk_tick *tick, rtk_entity ship) {
    rtk_entity ferry = rtk_read(tick, Harbour)->ferry;
    if (!rtk_alive(tick, ferry)) {
        return false;
    }
    return FAULTY ? ferry.slot == ship.slot && ferry.generation == ship.generation
                  : rtk_same_entity(ferry, ship);
}

static void sail(rtk_tick *tick) {
    const uint8_t island_route = 42;
    const Sail *order = rtk_read(tick, Sail);
    Ship *ship = rtk_edit(tick, order->ship, Ship);
    if (order->route == island_route && holds_permit(tick, order->ship)) {
        rtk_reach(tick, "crossing");
        ship->voyages += 10;
    } else if (ship) {
        ship->voyages++;
    }
}

static void turn_tide(rtk_tick *tick) {
    rtk_write(tick, Harbour)->tide++;
}

static void end_stays(rtk_tick *tick) {
    Ship *ships = rtk_write(tick, Ship);
    for (uint32_t i = 0; i < tick->count; i++) {
        if (--ships[i].ticks_left == 0) {
            rtk_destroy(tick, tick->entities[i]);
            rtk_write(tick, Harbour)->ships--;
        }
    }
}

void retick_game(rtk_game *game) {
    static const char *const hoped_states[] = {"crossing", NULL};
    RTK_GAME(game, .name = "harbour", .max_players = 4, .hoped_states = hoped_states);
    RTK_ON(game, Charter, charter, RTK_WRITE(Harbour));
    RTK_ON(game, Sail, sail, RTK_READ(Harbour), RTK_WRITE(Ship, RTK_BY_HANDLE));
    RTK_SYSTEM(game, turn_tide, RTK_WRITE(Harbour));
    RTK_SYSTEM(game, end_stays, RTK_WRITE(Ship), RTK_WRITE(Harbour), RTK_AFTER(turn_tide));
}
