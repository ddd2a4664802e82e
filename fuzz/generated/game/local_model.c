// Checks references and the local world against their models, in every frame. Local code has no
// rtk_require, so these are assertions.
#undef NDEBUG
#include "models.h"

#include <assert.h>

// ---- References

// Only while its spawn is predicted can a reference move, or end although its identity remains.
static void follow_refs(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    for (uint32_t i = 0; i < KEPT_REFS; i++) {
        rtk_entity now = rtk_ref_entity(frame, model->refs[i]);
        if (!model->was_confirmed[i] && !model->was_lost[i]) {
            model->was_lost[i] = !now.generation;
            model->refs[i].entity = now.generation ? now : model->refs[i].entity;
        }
    }
}

static void find_kept_refs(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    for (uint32_t i = 0; i < KEPT_REFS; i++) {
        model->is_visible[i] |= rtk_same_entity(model->refs[i].entity, frame->entity);
    }
}

static void find_kept_refs_verified(rtk_frame *frame) {
    find_kept_refs(frame);
    LocalModel *model = rtk_write(frame, LocalModel);
    for (uint32_t i = 0; i < KEPT_REFS; i++) {
        model->was_confirmed[i] |= rtk_same_entity(model->refs[i].entity, frame->entity);
    }
}

static void check_refs(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    for (uint32_t i = 0; i < KEPT_REFS; i++) {
        model->was_lost[i] |= !model->is_visible[i];
        model->is_visible[i] = false;
        assert(rtk_ref_alive(frame, model->refs[i]) == !model->was_lost[i]);
        assert(rtk_same_entity(rtk_ref_entity(frame, model->refs[i]),
                               model->was_lost[i] ? (rtk_entity){0} : model->refs[i].entity));
    }
}

// A new match may have an entity with the same identity.
static void lose_refs(rtk_frame *frame) {
    for (uint32_t i = 0; i < KEPT_REFS; i++) {
        rtk_write(frame, LocalModel)->was_lost[i] = true;
    }
}

static void keep_ref(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    Attached *fields = rtk_write(frame, Attached);
    fields->ref = rtk_ref_to(frame, frame->entity);
    assert(rtk_ref_alive(frame, fields->ref));
    uint64_t index = mix(frame->number, frame->entity.slot) % (UINT64_C(2) * KEPT_REFS);
    if (index < KEPT_REFS) {
        model->refs[index] = fields->ref;
        model->was_lost[index] = model->was_confirmed[index] = false;
    }
}

static void check_forgotten_ref(rtk_frame *frame) {
    rtk_ref ref = rtk_read(frame, Attached)->ref;
    assert(!rtk_ref_alive(frame, ref) || !rtk_same_entity(rtk_ref_entity(frame, ref), ref.entity));
}

// ---- The local world

RTK_QUERY(local_things, RTK_WITH(Thing, RTK_LOCAL));

static void count_local_spawn(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    assert(!rtk_set_has(&model->local_entities, frame->local_entity));
    rtk_set_add(&model->local_entities, frame->local_entity);
}

static void count_local_destroy(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    bool was_listed = rtk_set_remove(&model->local_entities, frame->local_entity);
    assert(was_listed);
}

static void check_local_world(rtk_frame *frame) {
    LocalModel *model = rtk_write(frame, LocalModel);
    uint32_t count = 0;
    for (rtk_rows rows = rtk_each(frame, &local_things); rtk_next(&rows); count += rows.count) {
        for (uint32_t i = 0; i < rows.count; i++) {
            assert(rtk_set_has(&model->local_entities, rtk_local_row(&rows, i)));
            assert(rtk_local_alive(frame, rtk_local_row(&rows, i)));
        }
    }
    assert(count == model->local_entities.count);
    model->recent_spawns = 0;
}

static void announce_checksum(rtk_frame *frame) {
    rtk_local_announce(frame, RTK_VALUE(FrameChecksum, rtk_read(frame, LocalModel)->checksum));
}

static void never_run(rtk_frame *frame) {
    assert(!frame); // no host calls its pipeline
}

void declare_local_model(rtk_game *game) {
    rtk_add_type(game, RTK_TYPE(FrameChecksum));
    RTK_VIEW(game, announce_checksum, RTK_READ(LocalModel));
    RTK_VIEW(game, never_run, RTK_IN_PIPELINE("unused"));
    RTK_VIEW(game, follow_refs);
    RTK_VIEW(game, find_kept_refs, RTK_WITH(Thing));
    RTK_VIEW(game, find_kept_refs_verified, RTK_WITH(Thing, RTK_VERIFIED));
    RTK_VIEW(game, check_refs, RTK_WRITE(LocalModel));
    RTK_VIEW(game, check_local_world, RTK_USES(local_things));
    RTK_LOCAL_ON(game, rtk_hidden, lose_refs);
    RTK_LOCAL_ON(game, rtk_shown, keep_ref, RTK_WITH(Thing), RTK_WRITE(Attached));
    RTK_LOCAL_ON(game, rtk_forgotten, check_forgotten_ref, RTK_READ(Attached));
    RTK_LOCAL_ON(game, rtk_spawned, count_local_spawn, RTK_WITH(Thing, RTK_LOCAL));
    RTK_LOCAL_ON(game, rtk_destroyed, count_local_destroy, RTK_WITH(Thing, RTK_LOCAL));
}
