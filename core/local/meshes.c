// Meshes in the draw list. One without a key is checked and copied for each shape. One with a key
// is checked and copied once, and kept for as long as every frame draws it.
#include "local/call.h"
#include "world/hash.h"

#include <retick/dynamic.h>

#include <stdarg.h>
#include <string.h>

enum {
    VERTICES,
    INDICES,
    COLORS,
    UVS,
    NORMALS,
    PIXELS,
    PART_COUNT,
    COMPARED_BYTES = 4096, // of each part, in each call
};

// A mesh's arrays. An absent one has no bytes.
typedef struct mesh_parts {
    const void *data[PART_COUNT];
    size_t sizes[PART_COUNT];
} mesh_parts;

typedef struct kept_mesh {
    rtk_entity key;
    mesh_parts parts;
    void *block;
    uint64_t id, drawn_frame;
} kept_mesh;

static size_t block_size(const mesh_parts *parts) {
    size_t size = 0;
    for (int i = 0; i < PART_COUNT; i++) {
        size += rt_aligned(parts->sizes[i]);
    }
    return size;
}

void rt_kept_meshes_init(rt_display *display, rt_memory *memory) {
    display->kept_meshes = rt_idmap_of(memory, sizeof(kept_mesh));
}

void rt_drop_meshes_before(rt_display *display, uint64_t frame_number) {
    rt_idmap *meshes = &display->kept_meshes;
    for (uint32_t i = meshes->count; i-- > 0;) {
        const kept_mesh *kept = rt_idmap_at(meshes, i);
        if (kept->drawn_frame < frame_number) {
            rt_free(meshes->entries.memory, kept->block, block_size(&kept->parts));
            rt_idmap_remove(meshes, kept->key);
        }
    }
}

// ---- Checks

static bool refuse_mesh(rt_local *local) {
    rt_fail(rt_local_errors(local), RTK_MISUSE,
            "a mesh needs three indices for each triangle, each below its vertex_count");
    return false;
}

// Checks all but the values of the indices.
static bool find_parts(rt_local *local, const rtk_model_desc *desc, mesh_parts *parts) {
    const rtk_mesh *mesh = &desc->mesh;
    if (mesh->index_count % 3 || (mesh->vertex_count && !mesh->vertices) ||
        (mesh->index_count && !mesh->indices)) {
        return refuse_mesh(local);
    }
    uint64_t pixels =
        desc->texture.pixels ? (uint64_t)desc->texture.width * desc->texture.height : 0;
    if (mesh->vertex_count > RTK_MAX_MESH_ITEMS || mesh->index_count / 3 > RTK_MAX_MESH_ITEMS ||
        pixels > RTK_MAX_MESH_ITEMS) {
        rt_fail(rt_local_errors(local), RTK_LIMIT,
                "a mesh can have %d vertices, and as many triangles and pixels",
                RTK_MAX_MESH_ITEMS);
        return false;
    }
    if (pixels && mesh->vertex_count && !desc->uvs) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "a mesh with a texture needs uvs (rule meshes)");
        return false;
    }
    size_t count = mesh->vertex_count;
    *parts = (mesh_parts){
        {mesh->vertices, mesh->indices, desc->colors, desc->uvs, desc->normals,
         desc->texture.pixels},
        {count * sizeof(rtk_vec3), mesh->index_count * sizeof(uint32_t),
         desc->colors ? count * sizeof(rtk_color) : 0, desc->uvs ? count * sizeof(rtk_vec2) : 0,
         desc->normals ? count * sizeof(rtk_vec3) : 0, (size_t)pixels * sizeof(rtk_color)}};
    return true;
}

static bool check_indices(rt_local *local, const rtk_mesh *mesh) {
    for (uint32_t i = 0; i < mesh->index_count; i++) {
        if (mesh->indices[i] >= mesh->vertex_count) {
            return refuse_mesh(local);
        }
    }
    return true;
}

// Under the write check, each frame also compares another stretch of the contents.
static bool is_unchanged(const rt_local *local, const mesh_parts *kept, const mesh_parts *given) {
    for (int i = 0; i < PART_COUNT; i++) {
        size_t size = kept->sizes[i];
        if (size != given->sizes[i]) {
            return false;
        }
        if (size && rt_checks_writes(&local->ecs->writes)) {
            size_t stretches = (size + COMPARED_BYTES - 1) / COMPARED_BYTES;
            size_t at = (size_t)(local->frame.number % stretches) * COMPARED_BYTES;
            if (memcmp((const char *)kept->data[i] + at, (const char *)given->data[i] + at,
                       size - at < COMPARED_BYTES ? size - at : COMPARED_BYTES) != 0) {
                return false;
            }
        }
    }
    return true;
}

// ---- Copies

// Points the parts at their copies.
static void copy_parts(mesh_parts *parts, uint8_t *block) {
    for (int i = 0; i < PART_COUNT; i++) {
        size_t size = parts->sizes[i];
        parts->data[i] = size ? memcpy(block, parts->data[i], size) : i <= INDICES ? block : NULL;
        block += rt_aligned(size);
    }
}

static bool copy_for_frame(rt_local *local, const rtk_mesh *mesh, mesh_parts *parts) {
    void *block =
        check_indices(local, mesh) ? rt_arena_alloc(&local->frame_arena, block_size(parts)) : NULL;
    if (block) {
        copy_parts(parts, block);
    }
    return block != NULL;
}

static kept_mesh *add_kept_mesh(rt_local *local, const rtk_model_desc *desc, mesh_parts parts) {
    rt_memory *memory = rt_local_memory(local);
    void *block =
        check_indices(local, &desc->mesh) ? rt_alloc_raw(memory, block_size(&parts)) : NULL;
    kept_mesh *kept =
        block ? rt_idmap_add(&local->display.kept_meshes, rt_key_of(desc->key)) : NULL;
    if (!kept) {
        rt_free(memory, block, block_size(&parts));
        return NULL;
    }
    copy_parts(&parts, block);
    kept->parts = parts;
    kept->block = block;
    kept->id = desc->texture.width;
    for (int i = 0; i < PART_COUNT; i++) {
        kept->id = rt_hash_seeded(parts.sizes[i] ? parts.data[i] : "", parts.sizes[i], kept->id);
    }
    kept->id |= 1;
    return kept;
}

// Points the parts at the kept copy, and returns its id, or 0.
static uint64_t keep(rt_local *local, const rtk_model_desc *desc, mesh_parts *parts) {
    kept_mesh *kept = rt_idmap_find(&local->display.kept_meshes, rt_key_of(desc->key));
    if (kept && !is_unchanged(local, &kept->parts, parts)) {
        rt_fail(rt_local_errors(local), RTK_MISUSE,
                "the mesh differs from the one that was drawn before with the key %llu (rule "
                "meshes). Give each mesh its own key, and a new one whenever it changes",
                (unsigned long long)desc->key);
        return 0;
    }
    kept = kept ? kept : add_kept_mesh(local, desc, *parts);
    if (!kept) {
        return 0;
    }
    kept->drawn_frame = local->frame.number;
    *parts = kept->parts;
    return kept->id;
}

uint64_t rtk_mesh_key_(rtk_frame *frame, ...) {
    uint64_t key = 0;
    va_list containers;
    va_start(containers, frame);
    for (const void *container; (container = va_arg(containers, const void *));) {
        key = rt_hash_fold(key, rtk_dyn_revision_(rtk_frame_heap(frame), container));
    }
    va_end(containers);
    return key | UINT64_C(1) << 63; // never zero, nor a small number that the game chose
}

// ---- Shapes

// Returns the shape, for its position, rotation and size, or NULL.
static rtk_shape *add_mesh(rtk_frame *frame, const rtk_model_desc *desc) {
    rt_local *local = rt_local_of(frame);
    mesh_parts parts;
    if (!find_parts(local, desc, &parts)) {
        return NULL;
    }
    uint64_t id = desc->key ? keep(local, desc, &parts) : 0;
    bool has_copy = desc->key ? id != 0 : copy_for_frame(local, &desc->mesh, &parts);
    rtk_model_info *model = has_copy ? rt_arena_alloc(&local->frame_arena, sizeof *model) : NULL;
    rtk_shape *shape =
        model ? rt_add_shape(frame, RTK_SHAPE_MESH, desc->color, rtk_v3(0, 0, 0), 1) : NULL;
    if (!shape) {
        return NULL;
    }
    *model = (rtk_model_info){.transform = desc->transform,
                              .colors = parts.data[COLORS],
                              .uvs = parts.data[UVS],
                              .normals = parts.data[NORMALS],
                              .material = desc->material,
                              .id = id};
    if (parts.data[PIXELS]) {
        model->texture = (rtk_image){parts.data[PIXELS], desc->texture.width, desc->texture.height};
    }
    shape->mesh = (rtk_mesh){parts.data[VERTICES], parts.data[INDICES], desc->mesh.vertex_count,
                             desc->mesh.index_count};
    shape->model = model;
    return shape;
}

void rtk_draw_mesh(rtk_frame *frame, const rtk_mesh *mesh, rtk_vec3 position, rtk_quat rotation,
                   float scale, rtk_color color) {
    if (!mesh) {
        refuse_mesh(rt_local_of(frame));
        return;
    }
    rtk_mat4 transform = rtk_mat4_transform(position, rotation, rtk_v3(scale, scale, scale));
    rtk_shape *shape =
        add_mesh(frame, &(rtk_model_desc){.mesh = *mesh, .transform = transform, .color = color});
    if (shape) {
        shape->position = position;
        shape->rotation = rotation;
        shape->size = scale;
    }
}

static bool is_zero(const rtk_mat4 *matrix) {
    const rtk_vec4 *column = matrix->columns;
    while (column < matrix->columns + 4 && column->x == 0 && column->y == 0 && column->z == 0 &&
           column->w == 0) {
        column++;
    }
    return column == matrix->columns + 4;
}

static rtk_vec3 column_of(const rtk_mat4 *matrix, int index) {
    return rtk_v3(matrix->columns[index].x, matrix->columns[index].y, matrix->columns[index].z);
}

void rtk_draw_model(rtk_frame *frame, const rtk_model_desc *given) {
    rtk_model_desc desc;
    if (!given || !rt_copy_desc(&desc, sizeof desc, given)) {
        rt_fail(rt_local_errors(rt_local_of(frame)), RTK_MISUSE, "the model has no struct_size");
        return;
    }
    desc.color = desc.color ? desc.color : 0xffffffff;
    if (is_zero(&desc.transform)) {
        desc.transform = rtk_mat4_translation(rtk_v3(0, 0, 0));
    }
    rtk_shape *shape = add_mesh(frame, &desc);
    if (shape) {
        shape->position = column_of(&desc.transform, 3);
        shape->rotation = rtk_quat_looking(rtk_v3_scale(column_of(&desc.transform, 2), -1),
                                           column_of(&desc.transform, 1));
        shape->size = rtk_v3_length(column_of(&desc.transform, 0));
    }
}
