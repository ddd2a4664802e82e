// Reading a state's type from debug information.
#include "debuginfo/layout.h"
#include "game/game_copy.h"
#include "game/game_layout.h"
#include "game/tests/rig.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(layout, .fini = rig_clear);

static bool print_field(void *out, const rtk_difference *field) {
    char value[100];
    rtk_scalar_format(field->left, value, sizeof value);
    fprintf(out, " %s=%s", field->field, value);
    return true;
}

static char *listed;

static void list_first_world(void *argument) {
    const game_copy *copy = argument;
    rtk_match *match;
    rtk_match_create(
        &(rtk_match_desc){sizeof(rtk_match_desc), copy->game, .allocator = copy->allocator},
        &match);
    size_t size;
    FILE *out = open_memstream(&listed, &size);
    rtk_world_each_field(rtk_match_snapshot(match), print_field, out);
    fclose(out);
}

static void list_fields(const char *fixture) {
    game_source source = {rig_load(fixture), &options, 1};
    game_copy *copy = game_copy_open(&source, 1, &refusal);
    cr_assert(copy, "%s", refusal);
    cr_assert_null(sandbox_call(copy->box, list_first_world, copy));
    game_copy_close(copy);
    sandbox_image_free(source.image);
}

Test(layout, every_kind_of_member_of_a_class_in_a_second_library_is_read) {
    static const char *const fixtures[] = {"modern", "modern-dwarf4"};
    for (size_t i = 0; i < 2; i++) {
        list_fields(fixtures[i]);
        assert_has(listed, " tag=99 ticks=0 grid[0][0]=1 grid[0][1]=2 grid[1][0]=3 grid[1][1]=-4 ");
        assert_has(listed, " rows[1][2]=1.5 mood=sulky ready=true bits.low=5 bits.middle=-9 "
                           "bits.wide=549755813888 pattern=1065353216 real=1 mass=0.25 ");
        assert_has(listed,
                   " precise[9]=63 action=engine::rest() cell=engine::Engine::get()::only+");
        assert_has(listed, " nothing=null twin.b=7 far.a=8");
        free(listed);
    }
}

Test(layout, pointers_are_symbols_and_offsets_with_or_without_a_type) {
    list_fields("typed");
    assert_has(listed, " speeds=speeds leader=instance+8 scratch=into the heap host=0x");
    free(listed);
    list_fields("bytes");
    assert_has(listed, " bytes[360]=speeds bytes[368]=instance+8 bytes[376]=into the heap ");
    free(listed);
}

Test(layout, a_masked_field_is_not_listed) {
    rig_ignore("bits.middle");
    list_fields("modern");
    assert_has(listed, " bits.low=5 bits.wide=");
    free(listed);
}

Test(layout, padding_is_not_even_a_warning) {
    rig_play("modern", NULL);
    assert_passed();
    assert_warned(NULL);
}

static size_t size_of(const char *fixture, const char *name) {
    rig_clear();
    sandbox_image *image = rig_load(fixture);
    const layout *type = layout_find(image, name, &refusal);
    sandbox_image_free(image);
    return type ? type->root->size : 0;
}

Test(layout, a_type_is_found_as_a_programmer_would_write_it) {
    cr_assert_eq(size_of("typed", "  struct   rover "), 8);
    cr_assert_eq(size_of("typed", "shot"), 12);
    cr_assert_eq(size_of("typed", "uint64_t"), 8);
    cr_assert_eq(size_of("modern", "::engine::Counted"), 8);
    cr_assert_eq(size_of("modern", "other :: Twin"), 4);
}

Test(layout, a_wrong_name_is_answered_with_the_nearest) {
    cr_assert_eq(size_of("typed", "struct Game"), 0);
    assert_has(refusal, "did you mean \"game\"?");
    cr_assert_eq(size_of("modern", "Wrld"), 0);
    assert_has(refusal, "did you mean \"World\"?");
    cr_assert_eq(size_of("modern", "Twin"), 0);
    assert_has(refusal, "could be");
    assert_has(refusal, "other::Twin");
}
