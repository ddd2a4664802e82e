// What all of core's tests share: a counting allocator, a journal, and games and matches that are
// cleaned up after the test. Criterion gives each test a process, so the state here is global.
#ifndef RETICK_TESTS_RIG_H
#define RETICK_TESTS_RIG_H

#include <retick/inspect.h>
#include <retick/machine.h>
#include <retick/retick.h>

#include <criterion/criterion.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define NO_ENTITY ((rtk_entity){0})
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef void declare_fn(rtk_game *game);

// Every suite's .fini. It destroys what the rig made, and fails the test if any memory is left.
void close_rig(void);
// Has close_rig call this, before what was registered earlier.
void on_close(void (*destroy)(void *object), void *object);

typedef struct Heap {
    size_t bytes, allocations;
    size_t fail_at; // the number of the allocation that fails, from 1
    uint8_t fill;   // what new blocks hold
} Heap;
extern Heap heap;
rtk_allocator counted_allocator(void);

// The journal: game code adds words, and the test checks all that were added since it last did.
void say(const char *format, ...) RTK_PRINTF(1, 2);
const char *take_said(void);
#define expect_said(expected)                                                                      \
    do {                                                                                           \
        const char *said = take_said();                                                            \
        cr_expect_str_eq(said, expected, "said \"%s\", and not \"%s\"", said, expected);           \
    } while (0)

void expect_words(const char *message, const char *const *words);

rtk_game *build_game(declare_fn *declare);
void expect_refusal(declare_fn *declare, const char *const *words);
#define expect_refused(declare, ...) expect_refusal(declare, WORDS(__VA_ARGS__))

// Fills in the struct's size and the allocator.
rtk_match *create_match(rtk_match_desc desc);
rtk_match *start_match(declare_fn *declare);
rtk_match *create_replica(rtk_match *of);

// A snapshot that lasts until the test ends.
const rtk_world *world_of(rtk_match *match);
uint64_t hash_of(rtk_match *match);
uint32_t count_with(const rtk_world *world, const rtk_type *type);
#define get(world, entity, T) ((const T *)rtk_world_get(world, entity, RTK_TYPE(T)))
#define has(world, entity, T) (rtk_world_get(world, entity, RTK_TYPE(T)) != NULL)

// The next tick's record, with player 1 present and default inputs.
rtk_record next_record(rtk_match *match);
rtk_status try_step(rtk_match *match);
void step(rtk_match *match);
void step_with(rtk_match *match, const rtk_record *record);

// The bytes last until the test ends.
rtk_bytes save(const rtk_world *world);
void load_into(rtk_match *match, rtk_bytes saved);
bool same_bytes(rtk_bytes a, rtk_bytes b);

#endif
