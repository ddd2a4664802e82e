// Inspects games and worlds without knowing their C types, for editors, scripts and checks.
#ifndef RETICK_INSPECT_H
#define RETICK_INSPECT_H

#include <retick/authority.h>
#include <retick/match.h>

RTK_BEGIN_C

// The runtime owns this struct and the next two, which are valid for as long as the game.
typedef struct rtk_game_info {
    const char *name;
    uint32_t max_players, tick_rate;
    const rtk_type *input;
    uint32_t input_size; // encoded
    uint64_t schema;     // a hash of all that machines must agree on
    // The first tick waits for this many players. With a fixed roster, none can join after it.
    uint32_t min_players;
    bool fixed_roster;
    const struct rtk_adapter *adapter; // with its defaults filled in; NULL for a game on the ECS
    uint32_t version;
    bool has_server_phase, host_migration;
    const char *const *hoped_states; // ending with NULL; or NULL
    bool has_sampler;
    bool lockstep; // an adapter with no `save` and `load`: nothing is predicted or rolled back
    const struct rtk_pausing_desc *pausing;   // NULL unless players may pause
    const struct rtk_approver_desc *approver; // or NULL
    void (*sampler)(rtk_sample *sample);      // or NULL
    bool hides_entities;
    uint32_t send_budget; // bytes a second for each client; 0 if no row ever waits
} rtk_game_info;

typedef struct rtk_type_info {
    const rtk_type *type;
    const rtk_field *fields;
    uint32_t field_count;
    const void *defaults;
    bool in_match; // part of the schema
    bool internal; // the runtime's own bookkeeping, such as the entity table
    rtk_audience audience;
    const rtk_audience_desc *restriction; // with its defaults filled in; NULL if it is for all
    bool published;                       // an event that reaches clients from the server phase
    bool server_handled;                  // a command that is never relayed
    // For rows that only some clients have. With a priority of 0, their changes never wait.
    uint64_t priority;
    uint32_t send_interval_ticks;
    bool predicted; // RTK_PREDICTED code writes it, so it never waits for its owner or controllers
} rtk_type_info;

struct rtk_declaration {
    uint32_t index;
    const char *name;
    bool local;         // a view or a local handler
    const rtk_type *on; // NULL for a system or a view
    const rtk_term *terms;
    void (*function)(void); // the game's, cast to this type
    void *user;
};

RTK_API const rtk_game_info *rtk_game_get_info(const rtk_game *game);
// NULL past the last. Declarations that run at the same point come in the order they run in.
RTK_API const rtk_type_info *rtk_game_type(const rtk_game *game, uint32_t index);
RTK_API const rtk_declaration *rtk_game_declaration(const rtk_game *game, uint32_t index);
// NULL if the game has none of that name. The whole API identifies a type by its name, so two
// different rtk_type pointers may mean the same type.
RTK_API const rtk_type_info *rtk_game_find_type(const rtk_game *game, const char *name);

// Whether a handle is of the kind that hidden entities have, which means something only on the
// machine that it comes from.
RTK_API bool rtk_game_hides(const rtk_game *game, rtk_entity entity);

RTK_API const rtk_game *rtk_world_game(const rtk_world *world);
RTK_API uint64_t rtk_world_players(const rtk_world *world);
// What a player controls and its roles, in a server's world. Zeroes in any other.
RTK_API rtk_self rtk_world_seat(const rtk_world *world, rtk_player player);
// Advances *entity, which starts as no entity, to the next entity in slot order. If `with` isn't
// NULL, only entities that have that component count. False after the last. A local world's
// entities have no origin.
RTK_API bool rtk_world_next(const rtk_world *world, const rtk_type *with, rtk_entity *entity);
// Whichever entity has this slot, or no entity.
RTK_API rtk_entity rtk_world_at(const rtk_world *world, uint32_t slot);
// An entity's component or, with no entity, a singleton. NULL if it is absent. A tag that is
// present gives a non-NULL pointer.
RTK_API const void *rtk_world_get(const rtk_world *world, rtk_entity entity, const rtk_type *type);

// These four read a field of any form. `at` is the field's own address within a value.
typedef struct rtk_extent {
    uint32_t count;         // of the items in use, whatever a faulty game has left there
    uint32_t width, height; // of a grid
} rtk_extent;
RTK_API rtk_extent rtk_field_extent(const rtk_field *field, const void *at);
// NULL past the last. A grid's cells go row by row, and a set's items are its keys.
RTK_API const void *rtk_field_item(const rtk_field *field, const void *at, uint32_t index);
RTK_API const void *rtk_field_key(const rtk_field *field, const void *at, uint32_t index);
// The bytes of an item or a key that is text of either kind, without a terminating zero.
RTK_API rtk_bytes rtk_item_text(rtk_items items, const void *item);

// Copies a value and the items of its dynamic containers into one block, which can outlive the
// value's world, and can be moved as a whole. Only the four functions above can read those items.
// Returns the size that the block needs. If that is above `capacity`, the copy is incomplete.
RTK_API size_t rtk_value_copy(const rtk_type *type, const void *value, void *to, size_t capacity);

// One number, id or text within a value. Vectors are split into floats.
typedef struct rtk_scalar {
    rtk_kind kind;     // RTK_KIND_NONE: absent. RTK_KIND_STRUCT: a whole component, present
    uint64_t bits;     // an integer, extended by its sign; a bool, a player, or a float's pattern
    double real;       // a float or a double
    rtk_entity entity; // also a reference's, and a local entity's slot and generation
    const char *text;  // text, or the name of an integer's value; not zero-terminated
    size_t text_size;
} rtk_scalar;

// The runtime owns this. It is valid only during the callback.
typedef struct rtk_difference {
    rtk_entity entity; // no entity for a singleton, and for the runtime's own bookkeeping
    const char *field; // such as "Body.position.x" or "Bag.items[2]"
    rtk_scalar left, right;
} rtk_difference;

// Calls back for each difference in public state, until that returns false: first entities that
// only one side has, then the game's fields, then the runtime's. The worlds need only share a
// schema. Returns whether they differ.
RTK_API bool rtk_world_diff(const rtk_world *left, const rtk_world *right,
                            bool (*each)(void *context, const rtk_difference *difference),
                            void *context);
// The same for two values of one of the game's types. Padding and unused items don't count.
RTK_API bool rtk_value_diff(const rtk_game *game, const rtk_type *type, const void *left,
                            const void *right,
                            bool (*each)(void *context, const rtk_difference *difference),
                            void *context);

// Calls back for each scalar of such a value, as `left`, until that returns false.
RTK_API void rtk_value_each_field(const rtk_game *game, const rtk_type *type, const void *value,
                                  bool (*each)(void *context, const rtk_difference *field),
                                  void *context);

// Calls back for each scalar of public state, with the value as `left`, until that returns false.
// An adapter's world has those that `describe` gave or, without that, "bytes[N]" for its save.
RTK_API void rtk_world_each_field(const rtk_world *world,
                                  bool (*each)(void *context, const rtk_difference *field),
                                  void *context);
// The same for the game's restricted rows and hidden entities, as far as this world holds them.
RTK_API void rtk_world_each_restricted_field(const rtk_world *world,
                                             bool (*each)(void *context,
                                                          const rtk_difference *field),
                                             void *context);
// Visits only the floats and doubles of public state that are NaNs, which is much faster.
RTK_API void rtk_world_each_nan(const rtk_world *world,
                                bool (*each)(void *context, const rtk_difference *field),
                                void *context);
// Calls back, in the order of slots, for each entity that `world` has and `other` lacks. Pages that
// the two share are skipped.
RTK_API void rtk_world_each_only_in(const rtk_world *world, const rtk_world *other,
                                    void (*each)(void *context, rtk_entity entity), void *context);
// What an adapter's `save` wrote, or its host's `capture`. Nothing for a live world, or a game on
// the ECS.
RTK_API rtk_bytes rtk_world_adapter_bytes(const rtk_world *world);
// The instance that an adapter's `create` made for this world's match, or NULL.
RTK_API void *rtk_world_adapter_instance(const rtk_world *world);

// Interprets an adapter's saved bytes. `hash` is used if the adapter has neither `hash` nor
// `describe`, and `list` if it has no `describe`. It must outlive the game.
typedef struct rtk_save_reader {
    uint32_t struct_size;
    uint64_t (*hash)(void *context, uint32_t tick, rtk_bytes save);
    // Calls back for each field of one save, or each difference of two. Returns whether it did.
    bool (*list)(void *context, uint32_t tick, const rtk_bytes *saves, size_t count,
                 bool (*each)(void *context, const rtk_difference *difference), void *each_context);
    // Optional. If the adapter has `hash` or `describe`, gets a new snapshot after each `load`.
    void (*loaded)(void *context, const rtk_world *saved, const rtk_world *now);
    // Optional. Gives the bytes that stand for a lockstep game's present state in place of a save.
    // They are copied, and never sent or loaded.
    rtk_bytes (*capture)(void *context);
} rtk_save_reader;

// Works like snprintf. A float gets the fewest digits that distinguish it from its neighbours.
RTK_API int rtk_scalar_format(rtk_scalar scalar, char *text, size_t size);

RTK_END_C

#endif
