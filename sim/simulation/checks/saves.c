// Part of the Hashes check: a match that is hosted from a save starts with all that was saved. No
// world's hash covers restricted rows or identities, so this compares field by field.
#include "base/digest.h"
#include "checks/report.h"

#include "values/value_digest.h"

#include <retick/identity.h>

static bool digest_field(void *context, const rtk_difference *field) {
    uint64_t *digest = context;
    *digest = digest_entity(digest_text(*digest, field->field), field->entity);
    *digest = digest_number(*digest, field->left.bits);
    return true;
}

uint64_t checks_digest_saved_world(const rtk_world *world) {
    if (rtk_game_get_info(rtk_world_game(world))->adapter) {
        return 0;
    }
    uint64_t digest = rtk_world_hash(world);
    rtk_world_each_restricted_field(world, digest_field, &digest);
    const rtk_player_info *known;
    for (uint32_t i = 0; (known = rtk_world_known_player(world, i)); i++) {
        const uint64_t numbers[] = {known->identity, known->player.number, known->present,
                                    known->joins, known->tick};
        digest = digest_bytes(digest, numbers, sizeof numbers);
        digest = digest_bytes(digest, known->profile, known->profile_size);
    }
    return digest;
}

void checks_compare_with_save(const checked_machine *host, const rtk_world *world,
                              uint64_t digest) {
    if (checks_digest_saved_world(world) != digest) {
        check_fail(host, violation("hashes", rtk_world_tick(world), "saved-match-differs", NULL),
                   "hosts a saved match whose world isn't the one that was saved");
    }
}
