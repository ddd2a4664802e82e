// Native functions that copy out what a machine's latest frame showed.
#include "base/suggest.h"
#include "cluster/widget_actions.h"
#include "script/native/native.h"
#include "script/values.h"

#include <stdlib.h>

static void set_vector(lua_State *L, const char *name, const void *floats, uint32_t count) {
    push_vector(L, floats, count);
    lua_setfield(L, -2, name);
}

static void set_origin(lua_State *L, const char *view, rtk_entity entity) {
    set_text(L, "view", view);
    push_entity(L, entity, false, 2);
    lua_setfield(L, -2, "entity");
}

static void set_mesh(lua_State *L, const rtk_shape *shape) {
    const rtk_model_info *model = shape->model;
    set_integer(L, "triangles", shape->mesh.index_count / 3);
    set_integer(L, "vertices", shape->mesh.vertex_count);
    set_integer(L, "material", model ? (lua_Integer)model->material : 0);
    set_integer(L, "pixels", model ? (lua_Integer)model->texture.width * model->texture.height : 0);
    if (!model) {
        set_boolean(L, "transform", false);
        return;
    }
    lua_createtable(L, 4, 0);
    for (int i = 0; i < 4; i++) {
        push_vector(L, &model->transform.columns[i], 4);
        append(L);
    }
    lua_setfield(L, -2, "transform");
}

// shapes(node, entity_maker) returns a list of records.
static int native_shapes(lua_State *L) {
    static const char *const kinds[] = {"circle", "rect",    "line", "text",
                                        "mesh",   "ellipse", "clear"};
    const rtk_machine *runtime = runtime_at(L, 1);
    const rtk_shape *shape = NULL;
    lua_newtable(L);
    for (uint32_t i = 0; (shape = rtk_machine_shape(runtime, i)); i++) {
        lua_createtable(L, 0, 16);
        set_text(L, "kind", kinds[shape->kind - RTK_SHAPE_CIRCLE]);
        set_origin(L, shape->view, shape->entity);
        set_boolean(L, "on_screen", shape->on_screen);
        set_integer(L, "color", shape->color);
        set_vector(L, "position", &shape->position, 3);
        set_vector(L, "extent", &shape->extent, 2);
        set_number(L, "size", shape->size);
        set_number(L, "corner_radius", shape->corner_radius);
        set_vector(L, "rotation", &shape->rotation, 4);
        set_text(L, "text", shape->kind == RTK_SHAPE_TEXT ? shape->text : NULL);
        set_mesh(L, shape);
        make_record(L, "shape");
        append(L);
    }
    return 1;
}

// camera(node) returns a record, or nil.
static int native_camera(lua_State *L) {
    const rtk_screen *screen = rtk_machine_screen(runtime_at(L, 1));
    if (!screen || screen->camera.height == 0) {
        return 0;
    }
    lua_newtable(L);
    set_vector(L, "position", &screen->camera.position, 3);
    set_vector(L, "rotation", &screen->camera.rotation, 4);
    set_number(L, "height", screen->camera.height);
    set_number(L, "field_of_view", screen->field_of_view);
    make_record(L, "camera");
    return 1;
}

// The rest isn't for a headless machine.

// screen(node) returns a record.
static int native_screen(lua_State *L) {
    const rtk_screen *screen = rtk_machine_screen(runtime_at(L, 1));
    lua_newtable(L);
    set_number(L, "width", screen->size.x);
    set_number(L, "height", screen->size.y);
    set_boolean(L, "pointer_on_ui", screen->pointer_on_ui);
    make_record(L, "screen");
    return 1;
}

// world_to_screen(node, x, y, z) returns x and y, or nothing.
static int native_world_to_screen(lua_State *L) {
    rtk_vec3 position =
        rtk_v3((float)lua_tonumber(L, 2), (float)lua_tonumber(L, 3), (float)lua_tonumber(L, 4));
    rtk_vec2 point;
    if (!rtk_world_to_screen(rtk_machine_screen(runtime_at(L, 1)), position, &point)) {
        return 0;
    }
    lua_pushnumber(L, point.x);
    lua_pushnumber(L, point.y);
    return 2;
}

// widgets(node, entity_maker) returns a list of records.
static int native_widgets(lua_State *L) {
    static const char *const kinds[] = {"button", "slider", "panel"};
    const rtk_machine *runtime = runtime_at(L, 1);
    const rtk_widget *widget = NULL;
    lua_newtable(L);
    for (uint32_t i = 0; (widget = rtk_machine_widget(runtime, i)); i++) {
        lua_createtable(L, 0, 16);
        set_text(L, "kind", kinds[widget->kind]);
        set_text(L, "label", widget->label);
        set_text(L, "name", widget->name);
        set_origin(L, widget->view, widget->entity);
        set_number(L, "x", widget->area.x);
        set_number(L, "y", widget->area.y);
        set_number(L, "width", widget->area.width);
        set_number(L, "height", widget->area.height);
        set_boolean(L, "disabled", widget->disabled);
        set_boolean(L, "hovered", widget->hovered);
        set_boolean(L, "held", widget->held);
        set_number(L, "value", widget->value);
        set_number(L, "min", widget->min);
        set_number(L, "max", widget->max);
        make_record(L, "widget");
        append(L);
    }
    return 1;
}

// reach_widget(node, index) returns the `nth` that an action needs, or nil if it is covered.
static int native_reach_widget(lua_State *L) {
    const rtk_machine *runtime = runtime_at(L, 1);
    const rtk_widget *widget = rtk_machine_widget(runtime, (uint32_t)lua_tointeger(L, 2) - 1);
    if (!widget || !widget_find_free_point(runtime, widget, &(rtk_vec2){0})) {
        return 0;
    }
    lua_pushinteger(L, widget_action_for(runtime, widget, ACTION_HOVER).widget.nth);
    return 1;
}

// similar_label(node, text) returns the label that the text may be a misspelling of, or nil.
static int native_similar_label(lua_State *L) {
    const rtk_machine *runtime = runtime_at(L, 1);
    const char *text = luaL_checkstring(L, 2);
    text_list labels = {0};
    const rtk_widget *widget = NULL;
    for (uint32_t i = 0; (widget = rtk_machine_widget(runtime, i)); i++) {
        *ARRAY_PUSH(&labels) = widget->label;
    }
    const char *nearest = suggest_nearest(text, labels.items, labels.count);
    free(labels.items);
    lua_pushstring(L, nearest && !suggest_is_far(text, nearest) ? nearest : NULL);
    return 1;
}

const luaL_Reg native_screen_functions[] = {
    {"shapes", native_shapes},
    {"camera", native_camera},
    {"screen", native_screen},
    {"world_to_screen", native_world_to_screen},
    {"widgets", native_widgets},
    {"reach_widget", native_reach_widget},
    {"similar_label", native_similar_label},
    {NULL, NULL},
};
