// Two machines are compared by path, whatever their addresses, and damaged memory does no harm.
#include "base/digest.h"
#include "graph/transplant.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

SUITE(compare);

static const char *const kingdoms[] = {"kingdom", "kingdom-llvm"};

// One line for each leaf, valid until the next call.
static const char *differences(const graph *left, const graph *right,
                               graph_compare_options options) {
    static char text[8192];
    graph_comparison *compared = graph_compare(left, right, options);
    size_t length = 0;
    *text = '\0';
    for (graph_difference_id id = 1; id < graph_difference_count(compared) && length < 7000; id++) {
        graph_difference_text each = graph_describe_difference(compared, id);
        if (graph_get_difference(compared, id)->kind != GRAPH_GROUP) {
            length += (size_t)sprintf(text + length, "%s: %s | %s\n", each.path, each.values[0],
                                      each.values[1]);
        }
    }
    graph_comparison_free(compared);
    return text;
}

Test(compare, addresses_padding_and_capacity_make_no_difference) {
    for (size_t i = 0; i < 2 && has_fixture(kingdoms[i]); i++) {
        const graph *left = walk(start(kingdoms[i], 0, 0)), *right = walk(start(kingdoms[i], 1, 1));
        cr_expect_str_eq(differences(left, right, (graph_compare_options){.ignores_order = true}),
                         "");
        cr_expect_str_eq(differences(left, right, (graph_compare_options){0}),
                         "world->selected: one order | another order\n");
        clean_up();
    }
}

Test(compare, each_change_is_one_difference_with_both_values) {
    for (size_t i = 0; i < 2 && has_fixture(kingdoms[i]); i++) {
        const graph *left = walk(start(kingdoms[i], 1, 0));
        machine changed = start(kingdoms[i], 1, 0); // the first machine is gone
        run(changed, "change", 0);
        cr_expect_str_eq(differences(left, walk(changed), (graph_compare_options){0}),
                         "world->paths.cache[3]: {97, 5} | absent\n"
                         "world->flags[65]: false | true\n"
                         "world->title: \"short\" | \"other\"\n"
                         "world->queue: 1500 elements | 1499 elements\n"
                         "world->maybe: {0, 0} | empty\n"
                         "world->mood: calm | angry\n"
                         "world->high: 0 | 5\n"
                         "world->paths.cache[17].cost: 5 | 6\n"
                         "world->prices[\"iron\"]: 7 | -8\n"
                         "world->things[1]->id: 1 | 9\n"
                         "world->target: &world->things[1][0] | &world->things[2][0]\n");
        clean_up();
    }
}

Test(compare, unset_memory_differs_unless_it_is_ignored) {
    const graph *left = walk(start("dungeon", 0, 3)), *right = walk(start("dungeon", 1, 3));
    assert_contains(differences(left, right, (graph_compare_options){0}),
                    "instance->entities[4].x: 0 | ");
    cr_assert_str_eq(differences(left, right, (graph_compare_options){.ignores_unset = true}), "");
}

Test(compare, the_tree_leads_from_the_root_to_a_byte_behind_untyped_blocks) {
    machine games[2] = {start("dungeon", 0, 3), start("dungeon", 1, 3)};
    uintptr_t bytes[2] = {run(games[0], "hidden", 0), run(games[1], "hidden", 0)};
    *(char *)pointer_to(bytes[1]) = 1;
    graph_comparison *compared = graph_compare(walk(games[0]), walk(games[1]),
                                               (graph_compare_options){.ignores_unset = true});
    const graph_difference *at = graph_get_difference(compared, 0);
    cr_assert_eq(at->leaf_count, 1);
    at = graph_get_difference(compared, at->first_child);
    cr_assert(at->sides[0].address == games[0].instance &&
              at->sides[1].address == games[1].instance);
    cr_assert_str_eq(graph_describe_difference(compared, at->first_child).path, "instance->blob");
    while (at->first_child) {
        at = graph_get_difference(compared, at->first_child);
    }
    cr_assert(at->sides[0].address == bytes[0] && at->sides[1].address == bytes[1] &&
              at->sides[0].size == 1);
    graph_comparison_free(compared);
}

// The machines share their addresses, so the second replaces the first.
Test(compare, a_transplant_of_all_parts_leaves_no_difference) {
    for (size_t i = 0; i < 2 && has_fixture(kingdoms[i]); i++) {
        const graph *donor = walk(start(kingdoms[i], 1, 0));
        machine changed = start(kingdoms[i], 1, 1);
        run(changed, "change", 0);
        graph_transplant *plan = graph_transplant_plan(donor, walk(changed));
        size_t count = graph_transplant_count(plan);
        bool *all = memset(must_allocate(count, sizeof *all), true, count);
        cr_assert(graph_transplant_apply(plan, all, changed.box));
        cr_expect_str_eq(differences(donor, walk(changed), (graph_compare_options){0}), "");
        graph_transplant_free(plan);
        free(all);
        clean_up();
    }
}

static void add_value(void *context, const graph_item *item) {
    uint64_t *digest = context;
    if (item->kind == GRAPH_BYTES) {
        *digest = digest_bytes(*digest, item->bytes, item->object.size);
    } else if (item->kind == GRAPH_NUMBER || item->kind == GRAPH_COUNT) {
        *digest = digest_number(*digest, item->value);
    }
}

static uint64_t sum_of_values(const graph *state) {
    uint64_t sum = 0;
    for (graph_node_id id = 1; id <= graph_node_count(state); id++) {
        uint64_t digest = 0;
        graph_visit(graph_get_memory(state), graph_get_node(state, id)->object,
                    &(graph_visitor){add_value, &digest, false});
        sum += digest;
    }
    return sum;
}

Test(compare, the_values_of_objects_depend_only_on_the_state) {
    machine other = start("kingdom", 1, 1);
    uint64_t sum = sum_of_values(walk(start("kingdom", 0, 0)));
    cr_assert_eq(sum_of_values(walk(other)), sum);
    run(other, "change", 0);
    cr_assert_neq(sum_of_values(walk(other)), sum);
}

// Overwrites words with other words of the heap, which makes cycles, or with small changes.
static void damage(machine game, uint64_t seed) {
    sandbox_blocks blocks = sandbox_get_blocks(game.box);
    uint64_t carried = 0;
    for (int i = 0; i < 60; i++) {
        seed = digest_number(seed, 1);
        const sandbox_block *block = i % 4 ? &blocks.heap[seed % blocks.heap_count]
                                           : sandbox_block_at(&blocks, game.instance);
        if (block->is_live && block->size >= 8) {
            uint64_t *word =
                         (uint64_t *)pointer_to(block->start) + (seed >> 16) % (block->size / 8),
                     old = *word;
            const uint64_t choices[] = {carried, block->start, old + 8, seed};
            *word = choices[seed >> 62];
            carried = old;
        }
    }
}

Test(compare, damaged_memory_is_walked_and_compared_without_a_fault) {
    for (size_t i = 0; i < 2 && has_fixture(kingdoms[i]); i++) {
        const graph *intact = walk(start(kingdoms[i], 0, 0));
        for (uint64_t seed = 0; seed < 12; seed++) {
            machine game = start(kingdoms[i], 1, 0);
            damage(game, seed);
            const graph *damaged = walk(game);
            graph_compare_options options = {.max_leaves = 40};
            cr_assert_str_neq(differences(intact, damaged, options), "");
            cr_assert_str_neq(differences(damaged, intact, options), "");
        }
        clean_up();
    }
}
