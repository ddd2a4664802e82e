// Searches the globals and the locals of each live frame for an address, or for a pointer to it.
#include "sandbox/access_names.h"

#include "debuginfo/locals.h"
#include "debuginfo/symbols.h"
#include "sandbox/machine/access_report.h"
#include "sandbox/machine/thread_table.h"
#include "sandbox/memory/instruction.h"

#include <string.h>

enum {
    RED_ZONE_BYTES = 128, // below the stack pointer, where a leaf function has its variables
    SEARCHED_FRAMES = 12,
};

// It is kept, as a game's types are slow to read and each access may need them.
static type_reader reader;

__attribute__((format(printf, 2, 3))) static void append(char *name, const char *format, ...) {
    size_t used = strlen(name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name + used, SANDBOX_NAME_BYTES - used, format, arguments);
    va_end(arguments);
}

// Adds the part of the field's path that the game's source would write.
static void append_field(char *name, const char *joint, const field_location *field) {
    bool needs_joint = field->certain_length > 0 && *field->path != '[';
    append(name, "%s%.*s", needs_joint ? joint : "", (int)field->certain_length, field->path);
}

static void set_declaration(sandbox_named *found, const declaration *declared) {
    append(found->name, "%s", declared->name);
    if (declared->file) {
        append(found->declared_at, "%s:%d", basename(declared->file), declared->line);
    }
}

static const module *module_at(uintptr_t address) {
    const sandbox *box = access_report_box();
    const module *in = image_module_at(box->image, address - box->base);
    if (in && !in->is_runtime) {
        type_index_add(&reader.index, in->debug);
        return in;
    }
    return NULL;
}

static uint64_t offset_in(const module *in, uintptr_t address) {
    return address - access_report_box()->base - in->offset;
}

// Only the innermost frame has all of its registers.
static local_list locals_of(const stack_frame *frame, bool is_innermost) {
    static const uint8_t numbers[FRAME_REGISTER_COUNT] = {0, 2, 1,  3,  6,  7,  5,  4,
                                                          8, 9, 10, 11, 12, 13, 14, 15};
    const module *in = module_at(frame->address);
    if (!in) {
        return (local_list){0};
    }
    frame_state state = {offset_in(in, frame->address), .end = frame->end};
    for (size_t i = 0; is_innermost && i < FRAME_REGISTER_COUNT; i++) {
        state.registers[i] = register_value(access_report_registers(), numbers[i]);
    }
    state.registers[FRAME_REGISTER_SP] = frame->sp;
    state.registers[FRAME_REGISTER_BP] = frame->bp;
    state.known_registers =
        is_innermost ? UINT16_MAX : 1 << FRAME_REGISTER_SP | 1 << FRAME_REGISTER_BP;
    return locals_list(in->debug, &state, &reader);
}

// ---- The variable at an address

static void describe_variable(sandbox_named *found, const declaration *declared, size_t offset) {
    const data_type *type = declared->type;
    set_declaration(found, declared);
    append(found->path, "%s", declared->name);
    found->may_be_in_array = !type;
    if (type) {
        field_location field;
        found->is_padding = !layout_field_at(type, offset, &field);
        found->is_scalar = data_type_is_scalar(type);
        found->item_bytes = type->kind == TYPE_ARRAY ? type->item->size : 0;
        found->may_be_in_array = strchr(field.path, '[') || field.path[field.certain_length];
        append_field(found->path, ".", &field);
    }
}

static bool name_global(const module *in, uintptr_t address, sandbox_named *found) {
    static_variable variable =
        variables_find(debug_module_variables(in->debug), offset_in(in, address), false);
    declaration declared = declaration_of_variable(in->debug, variable, &reader);
    size_t offset = offset_in(in, address) - variable.start;
    if (declared.name) {
        found->span = (sandbox_span){address - offset, variable.size};
        describe_variable(found, &declared, offset);
    }
    return declared.name;
}

static bool name_local(const stack_frame *frame, bool is_innermost, uintptr_t address,
                       sandbox_named *found) {
    local_list locals = locals_of(frame, is_innermost);
    // A variable that was copied from a member or an item is described as lying there too.
    const local_variable *largest = NULL;
    for (const local_variable *each = locals.items; each && each < locals.items + locals.count;
         each++) {
        if (each->is_in_frame && address - each->place < each->size &&
            (!largest || each->size > largest->size)) {
            largest = each;
        }
    }
    if (largest) {
        found->span = (sandbox_span){largest->place, largest->size};
        describe_variable(found, &largest->declared, largest->offset + address - largest->place);
        append(found->function, "%s", largest->function);
    }
    free(locals.items);
    const module *in = module_at(frame->address);
    if (in && !*found->name) {
        source_frame inlined;
        symbols_frames_at(in->debug, offset_in(in, frame->address), &inlined, 1);
        append(found->function, "%s", inlined.function);
    }
    return *found->name;
}

// Other threads often use the variables of the main thread, which waits for them.
static const stack_frame *frames_holding(uintptr_t address, size_t *count) {
    static stack_frame waiting[2 * SANDBOX_FRAMES];
    const sandbox *box = calling_box();
    const game_thread *first = main_thread(box);
    if (running_thread(box) == first || address < first->stack_low ||
        address >= first->stack_high) {
        return access_report_frames(count);
    }
    gregset_t registers = {0};
    thread_read_registers(first->frame, registers);
    *count = frames_unwind(box, registers, waiting, sizeof waiting / sizeof *waiting);
    return waiting;
}

bool sandbox_name_variable(uintptr_t address, sandbox_named *found) {
    *found = (sandbox_named){0};
    const module *in = module_at(address);
    if (in) {
        return name_global(in, address, found);
    }
    size_t count;
    const stack_frame *frames = frames_holding(address, &count);
    for (size_t i = 0; i < count && address >= frames->sp - RED_ZONE_BYTES; i++) {
        if (address < frames[i].end) {
            return name_local(&frames[i], i == 0, address, found);
        }
    }
    return false;
}

// ---- A pointer into a block

typedef struct pointer_search {
    sandbox_span block;
    uintptr_t address;
    sandbox_named *found;
    int best_rank;
} pointer_search;

enum {
    RANK_ANY = 1,
    RANK_ITEM,   // the address lies in an item of the array that it points to
    RANK_OBJECT, // it lies in a member of the object that it points to
};

static uintptr_t read_word(uintptr_t address) {
    uintptr_t word = 0;
    copy_unchecked(&word, as_pointer(address), sizeof word);
    return word;
}

// A pointer to a base class, or to a node of a library's container, says nothing of what follows.
static bool can_be_item(const data_type *type) {
    const data_member *first = type->members.count ? type->members.items : NULL;
    if (first && first->is_base && !can_be_item(first->type)) {
        return false;
    }
    return !(first && first->name && strncmp(first->name, "_vptr", 5) == 0) &&
           !(type->name && strncmp(type->name, "std::_", 6) == 0);
}

// `is_container` says that `name` is that of a vector or the like, which holds the pointer.
static void consider(pointer_search *self, const declaration *declared, const char *name,
                     const data_type *pointer, uintptr_t value, bool is_container) {
    const data_type *target = type_reader_target(&reader, pointer);
    ptrdiff_t size = target ? (ptrdiff_t)target->size : 0, at = (ptrdiff_t)(self->address - value);
    ptrdiff_t index = size ? (at - (at < 0 ? size - 1 : 0)) / size : 0;
    bool is_array = size && can_be_item(target) &&
                    (self->block.start + self->block.size - value) % (size_t)size == 0;
    bool is_object = size && index == 0 && target->kind == TYPE_STRUCT && !is_container;
    int rank = is_object ? RANK_OBJECT : is_array || (size && index == 0) ? RANK_ITEM : RANK_ANY;
    if (rank <= self->best_rank) {
        return;
    }
    self->best_rank = rank;
    *self->found = (sandbox_named){0};
    set_declaration(self->found, &(declaration){name, name, declared->file, declared->line, NULL});
    if (rank != RANK_ANY) {
        field_location field;
        self->found->is_padding = !layout_field_at(target, (size_t)(at - index * size), &field);
        append(self->found->path, "%s", name);
        if (!is_object && !(pointer->is_reference && index == 0)) {
            append(self->found->path, "[%td]", index);
        }
        append_field(self->found->path, is_object && !pointer->is_reference ? "->" : ".", &field);
    }
}

static bool is_sequence(const data_type *type) {
    return type->name && !strstr(type->name, "iterator<") &&
           (strstr(type->name, "vector<") || strstr(type->name, "[]"));
}

static void consider_word(pointer_search *self, const declaration *declared, size_t offset,
                          uintptr_t value) {
    const data_type *type = declared->type;
    field_location field;
    if (value - self->block.start > self->block.size || !layout_field_at(type, offset, &field) ||
        field.type->kind != TYPE_POINTER) {
        return;
    }
    char name[SANDBOX_NAME_BYTES] = "";
    append(name, "%s", declared->name);
    append_field(name, ".", &field);
    const char *hidden = field.path + field.certain_length;
    bool is_container =
        *hidden && (is_sequence(type) || strstr(hidden, "_M_start") || strstr(hidden, "__begin_"));
    // A container's other pointers mark its end.
    if (!strstr(hidden, "_M_finish") && !strstr(hidden, "_M_end") && !strstr(hidden, "__end_")) {
        consider(self, declared, name, field.type, value, is_container);
    }
}

// `this` has no file of its own, and a compiler's variables have reserved names.
static bool is_games_own(const declaration *declared) {
    const data_type *object =
        strcmp(declared->name, "this") == 0 ? type_reader_target(&reader, declared->type) : NULL;
    const char *file = object ? object->file : declared->file;
    source_frame frame = {0};
    snprintf(frame.file, sizeof frame.file, "%s", file ? file : "");
    return !access_report_is_library_frame(&frame) && strncmp(declared->name, "__", 2) != 0;
}

static void search_local(pointer_search *self, const local_variable *local,
                         const stack_frame *frame) {
    bool is_in_frame = local->place >= frame->sp - RED_ZONE_BYTES && local->place < frame->end;
    if (!is_games_own(&local->declared) || (local->is_in_memory && !is_in_frame)) {
        return;
    }
    for (size_t at = 0; at + sizeof(uintptr_t) <= local->size; at += sizeof(uintptr_t)) {
        uintptr_t value = local->is_in_memory ? read_word(local->place + at) : local->place;
        consider_word(self, &local->declared, local->offset + at, value);
    }
}

bool sandbox_name_pointer(sandbox_span block, uintptr_t address, sandbox_named *found) {
    pointer_search self = {block, address, found, 0};
    *found = (sandbox_named){0};
    size_t count;
    const stack_frame *frames = access_report_frames(&count);
    for (size_t i = 0; i < count && i < SEARCHED_FRAMES && self.best_rank < RANK_ITEM; i++) {
        local_list locals = locals_of(&frames[i], i == 0);
        for (size_t j = 0; j < locals.count; j++) {
            search_local(&self, &locals.items[j], &frames[i]);
        }
        free(locals.items);
    }
    return self.best_rank;
}
