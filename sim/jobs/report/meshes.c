// Stores meshes by their contents, and packs them for the page.
#include "report/meshes.h"

#include "base/digest.h"

#include <math.h>
#include <reports/html.h>
#include <stdio.h>
#include <stdlib.h>

// Numbers of triangles, and of pixels.
enum {
    MOST_DETAIL = 4096,
    FAIR_DETAIL = 512,
    LEAST_DETAIL = 16,
};

// The page's scripts know these too.
enum {
    POSITION_STEPS = 9999, // across a mesh's bounds
    UV_STEPS = 1000,
};

static size_t bytes_of(const page_mesh *mesh) {
    return sizeof *mesh + mesh->vertices.capacity * sizeof(page_vertex) +
           (mesh->indices.capacity + (size_t)mesh->width * mesh->height) * sizeof(uint32_t);
}

static uint64_t digest_array(uint64_t digest, const void *items, size_t size) {
    return items ? digest_bytes(digest, items, size) : digest_number(digest, 0);
}

static uint64_t hash_of(const rtk_shape *shape) {
    const rtk_model_info *model = shape->model;
    if (model->id) {
        return model->id;
    }
    size_t count = shape->mesh.vertex_count;
    size_t pixels = (size_t)model->texture.width * model->texture.height;
    uint64_t hash =
        digest_array(model->texture.width, shape->mesh.vertices, count * sizeof(rtk_vec3));
    hash = digest_array(hash, shape->mesh.indices, shape->mesh.index_count * sizeof(uint32_t));
    hash = digest_array(hash, model->colors, count * sizeof(rtk_color));
    hash = digest_array(hash, model->uvs, count * sizeof(rtk_vec2));
    return digest_array(hash, model->texture.pixels, pixels * sizeof(rtk_color));
}

size_t meshes_add(mesh_store *meshes, const rtk_shape *shape) {
    uint64_t hash = hash_of(shape);
    if (!word_map_get(&meshes->numbers, hash)) {
        *ARRAY_PUSH(&meshes->by_number) = NULL;
        word_map_set(&meshes->numbers, hash, meshes->by_number.count);
    }
    size_t number = word_map_get(&meshes->numbers, hash) - 1;
    page_mesh **mesh = &meshes->by_number.items[number];
    if (!*mesh) {
        *mesh = must_allocate(1, sizeof **mesh);
        **mesh =
            page_mesh_of(shape, meshes->bytes < MESHES_MOST_BYTES ? MOST_DETAIL : LEAST_DETAIL);
        meshes->bytes += bytes_of(*mesh);
    }
    return number;
}

void meshes_drop_unused(mesh_store *meshes, const bool *is_used) {
    for (size_t i = 0; i < meshes->by_number.count; i++) {
        page_mesh **mesh = &meshes->by_number.items[i];
        if (*mesh && !(is_used && is_used[i])) {
            meshes->bytes -= bytes_of(*mesh);
            page_mesh_clear(*mesh);
            free(*mesh);
            *mesh = NULL;
        }
    }
}

void meshes_clear(mesh_store *meshes) {
    meshes_drop_unused(meshes, NULL);
    free(meshes->by_number.items);
    free(meshes->numbers.entries);
    *meshes = (mesh_store){0};
}

// ---- Packing

static void append_steps(json_t *list, double steps) {
    json_array_append_new(list, json_integer(rtk_to_int32(round(steps))));
}

// Eight hexadecimal digits for each.
static json_t *pack_colors(const rtk_color *colors, size_t count) {
    char *digits = must_allocate(count * 8 + 1, 1);
    for (size_t i = 0; i < count; i++) {
        snprintf(digits + i * 8, 9, "%08x", colors[i]);
    }
    json_t *text = json_string(digits);
    free(digits);
    return text;
}

static void pack_vertices(const page_mesh *mesh, json_t *packed) {
    double low[3], size[3];
    page_mesh_measure(mesh, low, size);
    json_t *points = json_array(), *uvs = mesh->has_uvs ? json_array() : NULL;
    rtk_color *colors = must_allocate(mesh->vertices.count + 1, sizeof *colors);
    for (size_t i = 0; i < mesh->vertices.count; i++) {
        const float *numbers = mesh->vertices.items[i].numbers, *color = numbers + VERTEX_COLOR;
        for (int axis = 0; axis < 3; axis++) {
            append_steps(points, size[axis] > 0
                                     ? (numbers[axis] - low[axis]) / size[axis] * POSITION_STEPS
                                     : 0);
        }
        for (int axis = 0; uvs && axis < 2; axis++) {
            append_steps(uvs, (double)numbers[VERTEX_UV + axis] * UV_STEPS);
        }
        colors[i] = rtk_rgba(color[0], color[1], color[2], color[3]);
    }
    json_object_update_new(
        packed, json_pack("{s:[fff],s:[fff],s:o,s:o*,s:o*}", "low", low[0], low[1], low[2], "size",
                          size[0], size[1], size[2], "points", points, "uvs", uvs, "colors",
                          mesh->has_colors ? pack_colors(colors, mesh->vertices.count) : NULL));
    free(colors);
}

static json_t *pack_mesh(const page_mesh *mesh) {
    json_t *indices = json_array();
    for (size_t i = 0; i < mesh->indices.count; i++) {
        json_array_append_new(indices, json_integer(mesh->indices.items[i]));
    }
    json_t *texture =
        !mesh->pixels ? NULL
                      : json_pack("[iio]", (int)mesh->width, (int)mesh->height,
                                  pack_colors(mesh->pixels, (size_t)mesh->width * mesh->height));
    json_t *packed = must_have(json_pack("{s:o,s:o*}", "indices", indices, "texture", texture));
    pack_vertices(mesh, packed);
    return packed;
}

static packed_meshes pack_with_detail(const mesh_store *meshes, const bool *is_used,
                                      size_t room_bytes, size_t detail) {
    packed_meshes packed = {json_object(), 0};
    for (size_t i = 0, bytes = 0; i < meshes->by_number.count; i++) {
        if (!is_used[i]) {
            continue;
        }
        page_mesh mesh = page_mesh_simplify(meshes->by_number.items[i], detail);
        json_t *value = pack_mesh(&mesh);
        packed.detail = mesh.is_simplified ? detail : packed.detail;
        page_mesh_clear(&mesh);
        char number[24];
        bytes += (size_t)snprintf(number, sizeof number, "%zu", i) + html_value_bytes(value);
        json_object_set_new(packed.by_number, number, value);
        if (bytes > room_bytes) {
            json_decref(packed.by_number);
            return (packed_meshes){0};
        }
    }
    return packed;
}

packed_meshes meshes_pack(const mesh_store *meshes, const bool *is_used, size_t room_bytes,
                          bool may_be_coarse) {
    size_t least = may_be_coarse ? LEAST_DETAIL : FAIR_DETAIL;
    packed_meshes packed = {0};
    for (size_t detail = MOST_DETAIL; !packed.by_number && detail >= least; detail /= 2) {
        packed = pack_with_detail(meshes, is_used, room_bytes, detail);
    }
    return packed;
}
