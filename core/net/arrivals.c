// Chooses a client's player slot, and tells the match who has taken it.
#include "match/authority.h"
#include "net/peer.h"
#include "world/secrets.h"

enum {
    MAX_WAITING_ENTRIES_PER_TICK = 64
};

void rt_admissions_init(rt_server *server, bool is_successor) {
    rt_admissions *self = &server->admissions;
    const rt_identities *table = server->world->identities;
    self->applicants = self->barred = self->recent_kicks = self->entries = self->tick_entries =
        rt_growing(server->endpoint.memory);
    self->salt =
        table && table->salt ? table->salt : rt_derive(server->endpoint.entropy, "salt", 0);
    if (table) {
        self->inherits_approval = is_successor && table->needs_approval;
        rt_put_bytes(&self->barred, table->barred.data, table->barred.size);
    }
}

void rt_admissions_free(rt_admissions *admissions) {
    rt_buffer_free(&admissions->applicants);
    rt_buffer_free(&admissions->barred);
    rt_buffer_free(&admissions->recent_kicks);
    rt_buffer_free(&admissions->entries);
    rt_buffer_free(&admissions->tick_entries);
}

static const rtk_player_info *holder_of(const rt_server *server, uint32_t player_slot) {
    return rtk_world_player_info(server->world, (rtk_player){player_slot + 1});
}

rt_approval rt_approval_in_slot(const rt_server *server, const rt_peer *peer) {
    const rtk_player_info *holder = holder_of(server, peer->player_slot);
    rt_approval approval = {holder->identity ? holder->identity
                                             : rt_identity_of_ticket(peer->ticket),
                            .profile_size = holder->profile_size};
    memcpy(approval.profile, holder->profile, sizeof approval.profile);
    return approval;
}

// ---- Choosing a slot

// From the last choice to the first.
typedef enum preference {
    TAKEN,
    AWAY,       // its player may reconnect at any moment
    REFERENCED, // its player has gone, but still owns entities, or fields of the match name it
    FREE,
    OWN_IN_WORLD,
    OWN_TICKET,
    OWN_IDENTITY,
} preference;

typedef struct slot_search {
    const rt_server *server;
    uint64_t ticket;
    rtk_identity identity;
    bool has_referenced;
    uint64_t referenced;
} slot_search;

static bool is_referenced(slot_search *self, uint32_t player_slot) {
    const rt_simulation *simulation = self->server->match->simulation;
    if (!self->has_referenced && simulation->referenced_players) {
        self->has_referenced = true;
        self->referenced = simulation->referenced_players(self->server->world);
    }
    return self->referenced >> player_slot & 1;
}

static preference preference_for(slot_search *self, uint32_t player_slot) {
    const rt_peer *peer = self->server->peers[player_slot];
    rtk_identity holder = holder_of(self->server, player_slot)->identity;
    if (peer && (peer->approval.identity == self->identity || peer->ticket == self->ticket)) {
        return peer->approval.identity == self->identity ? OWN_IDENTITY : OWN_TICKET;
    }
    if (rt_holds_player_slot(peer) || holder == self->identity) {
        return rt_holds_player_slot(peer) ? TAKEN : OWN_IN_WORLD;
    }
    if (peer && peer->state == RT_PEER_AWAY) {
        return AWAY;
    }
    return holder && is_referenced(self, player_slot) ? REFERENCED : FREE;
}

// Among slots that someone may still want, the one that has been unused the longest is taken.
// Otherwise it is the lowest.
bool rt_find_player_slot(const rt_server *server, const rt_handshake *join, rtk_identity identity,
                         uint32_t *player_slot) {
    slot_search search = {server, join->ticket, identity, .has_referenced = false};
    uint32_t players = server->endpoint.game->info.max_players;
    uint32_t end = join->spectator ? players + RTK_MAX_SPECTATORS : players;
    preference best = TAKEN;
    uint64_t longest = 0;
    for (uint32_t i = join->spectator ? players : 0; i < end; i++) {
        preference next = preference_for(&search, i);
        uint64_t unused = next == AWAY         ? server->peers[i]->silence_us
                          : next == REFERENCED ? server->world->tick - holder_of(server, i)->tick
                                               : 0;
        if (next > best || (next == best && unused > longest)) {
            best = next;
            longest = unused;
            *player_slot = i;
        }
    }
    return best != TAKEN;
}

bool rt_may_take_slot(const rt_server *server, const rt_peer *peer) {
    const rtk_player_info *holder = holder_of(server, peer->player_slot);
    return holder->identity == peer->approval.identity ||
           (!holder->present &&
            !rtk_world_find_player(server->world, peer->approval.identity)->present);
}

// ---- A tick's entries

// Puts what was written before the tick's other commands.
static void insert_commands(rt_server *server, rt_reader written) {
    for (uint32_t index = 0; written.left; index++) {
        rtk_command command = {.encoded = rt_get_sized(&written)};
        rtk_command *added =
            rt_buffer_open(&server->commands, index * sizeof command, sizeof command);
        if (!added) {
            return;
        }
        *added = command;
    }
}

static void write_waiting_entries(rt_admissions *self) {
    rt_reader in = rt_reading(self->entries.data, self->entries.size);
    for (int i = 0; i < MAX_WAITING_ENTRIES_PER_TICK && in.left; i++) {
        rt_get_bytes(&in, rt_get_varint(&in));
    }
    rt_put_bytes(&self->tick_entries, self->entries.data, self->entries.size - in.left);
    rt_buffer_cut(&self->entries, 0, self->entries.size - in.left);
}

static void write_roles(const rtk_game *game, const rt_peer *peer, rt_buffer *out) {
    const rt_type *type = game->builtins.roles_command;
    rt_roles_command command = {{peer->player_slot + 1}, peer->approval.roles};
    uint8_t encoded[RTK_MAX_COMMAND_BYTES];
    size_t size;
    char problem[RTK_PROBLEM_BYTES];
    if (type && command.roles &&
        rtk_encode_command(game, (rtk_value){type->info.type, &command}, encoded, &size, problem) ==
            RTK_OK) {
        rt_put_sized(out, encoded, size);
    }
}

static uint64_t arriving_players(const rt_server *server) {
    uint64_t arriving = 0;
    for (uint64_t left = server->next.players; left; left &= left - 1) {
        arriving |= holder_of(server, rt_lowest_bit(left))->present ? 0 : left & (0 - left);
    }
    return arriving;
}

void rt_add_entries(rt_server *server) {
    rt_admissions *self = &server->admissions;
    const rt_identities *table = server->world->identities;
    uint64_t arriving = arriving_players(server);
    if (!arriving && !self->entries.size) {
        return;
    }
    rt_buffer *out = &self->tick_entries;
    out->size = 0;
    bool needs_approval = rt_needs_approval(server);
    if (!table || table->salt != self->salt || table->needs_approval != needs_approval) {
        rt_write_entry(&(rt_entry){RT_ENTRY_SETTINGS, self->salt, .option = needs_approval}, out);
    }
    write_waiting_entries(self);
    for (uint64_t left = arriving; left; left &= left - 1) {
        const rt_approval *who = &server->peers[rt_lowest_bit(left)]->approval;
        rtk_bytes profile = {(const uint8_t *)who->profile, who->profile_size};
        rt_write_entry(
            &(rt_entry){RT_ENTRY_ARRIVAL, who->identity, rt_lowest_bit(left) + 1, profile}, out);
    }
    for (uint64_t left = arriving; left; left &= left - 1) {
        write_roles(server->endpoint.game, server->peers[rt_lowest_bit(left)], out);
    }
    if (!out->failed) {
        insert_commands(server, rt_reading(out->data, out->size));
    }
}
