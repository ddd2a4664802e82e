// Runs Lua within limits on memory, instructions and processor time.
// Reaching a limit ends the call with a longjmp out of Lua, because a script's pcall would swallow
// an error. That leaves the state unfit for lua_close, so its memory blocks are kept on a list and
// freed directly.
#include "script/interpreter.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "script/statement.h"
#include "script/watchdog.h"

#include <inttypes.h>
#include <lualib.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOOK_INSTRUCTIONS = 1000,
    FRAMES_SEARCHED = 400, // finding a frame takes time proportional to its depth
    CALLERS_SHOWN = 8,
    NAMES_LISTED = 24,
};

typedef struct block {
    struct block *previous, *next;
} block;

typedef enum halt {
    HALT_STOPPED = 1,
    HALT_INSTRUCTIONS,
    HALT_PROCESSOR_TIME,
} halt;

struct interpreter {
    lua_State *state;
    lua_State *thread; // calls run here, so that their frames can still be read after an error
    void *context;
    interpreter_limits limits;
    block blocks;
    size_t used_bytes;
    uint64_t instructions;
    sigjmp_buf exit;
    halt halted;
    call_result refusal; // the latest; the script may have caught it
};

static interpreter *interpreter_of(lua_State *L) {
    return *(interpreter **)lua_getextraspace(L);
}

static void link_block(block *head, block *added) {
    *added = (block){head, head->next};
    head->next->previous = added;
    head->next = added;
}

static void *reallocate(void *context, void *memory, size_t old_size, size_t size) {
    interpreter *lua = context;
    size_t others_bytes = lua->used_bytes - (memory ? old_size : 0);
    if (size > lua->limits.memory_bytes - others_bytes) {
        return NULL;
    }
    watchdog_pause();
    block *head = memory ? (block *)memory - 1 : NULL;
    if (head) {
        head->previous->next = head->next;
        head->next->previous = head->previous;
    }
    if (size > 0) {
        head = must_have(realloc(head, sizeof *head + size));
        link_block(&lua->blocks, head);
    } else {
        free(head);
    }
    lua->used_bytes = others_bytes + size;
    watchdog_resume();
    return size > 0 ? head + 1 : NULL;
}

_Noreturn static void jump_out(interpreter *lua, halt why) {
    lua->halted = why;
    siglongjmp(lua->exit, 1);
}

static void count_instructions(lua_State *L, lua_Debug *frame) {
    (void)frame;
    interpreter *lua = interpreter_of(L);
    lua->instructions += HOOK_INSTRUCTIONS;
    if (lua->instructions > lua->limits.instructions) {
        jump_out(lua, HALT_INSTRUCTIONS);
    }
    if (watchdog_overdue()) {
        jump_out(lua, HALT_PROCESSOR_TIME);
    }
}

static void interrupt(void *context) {
    jump_out(context, HALT_PROCESSOR_TIME);
}

void call_result_clear(call_result *call) {
    free(call->message);
    free(call->file);
    free(call->callers);
    free(call->location);
    *call = (call_result){0};
}

// Lua starts a message with a shortened path and a line, perhaps those of our own Lua code.
static void strip_position(char *message, const lua_Debug *frame) {
    char *prefix = must_format("%s:%d: ", frame->short_src, frame->currentline);
    size_t length = strlen(prefix);
    if (message && strncmp(message, prefix, length) == 0) {
        memmove(message, message + length, strlen(message + length) + 1);
    }
    free(prefix);
}

static void locate(lua_State *L, call_result *call) {
    lua_Debug frame;
    int callers = 0;
    for (int level = 0; level < FRAMES_SEARCHED && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        strip_position(call->message, &frame);
        if (frame.source[0] != '@') {
            continue;
        }
        if (!call->file) {
            call->file = must_copy(frame.source + 1);
            call->line = frame.currentline;
        } else if (callers++ < CALLERS_SHOWN) {
            char *before = call->callers;
            call->callers = must_format("%s%scalled from %s:%d", before ? before : "",
                                        before ? "\n" : "", frame.source + 1, frame.currentline);
            free(before);
        }
    }
}

static const char refusal_key = 0;

_Noreturn static void raise_refusal(lua_State *L) {
    const call_result *refusal = &interpreter_of(L)->refusal;
    lua_settop(L, 0);
    lua_pushfstring(L, "%s:%d: %s", refusal->file ? refusal->file : "?", refusal->line,
                    refusal->message);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &refusal_key);
    lua_error(L);
    abort();
}

void refuse_with(lua_State *L, char *message) {
    call_result *refusal = &interpreter_of(L)->refusal;
    call_result_clear(refusal);
    *refusal = (call_result){.kind = CALL_BAD_INPUT, .message = message};
    locate(L, refusal);
    raise_refusal(L);
}

void refuse_at(lua_State *L, const char *file, int line, const char *message) {
    call_result *refusal = &interpreter_of(L)->refusal;
    call_result_clear(refusal);
    *refusal = (call_result){CALL_BAD_INPUT, must_copy(message), must_copy(file), .line = line};
    raise_refusal(L);
}

void refuse(lua_State *L, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = must_vformat(format, arguments);
    va_end(arguments);
    refuse_with(L, message);
}

void refuse_unknown(lua_State *L, const char *what, const char *name, int names) {
    names = lua_absindex(L, names);
    size_t count = lua_rawlen(L, names);
    luaL_checkstack(L, 8, NULL);
    const char **known = lua_newuserdatauv(L, count * sizeof *known, 0);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, names, (lua_Integer)i + 1);
        known[i] = lua_tostring(L, -1);
        lua_pop(L, 1);
    }
    // A list of the choices is more useful than a suggestion that is far off.
    const char *nearest = suggest_nearest(name, known, count);
    bool listed = count > 1 && count <= NAMES_LISTED && suggest_is_far(name, nearest);
    luaL_Buffer choices;
    luaL_buffinit(L, &choices);
    for (size_t i = 0; listed && i < count; i++) {
        luaL_addstring(&choices, i == 0 ? ", and the choices are: " : ", ");
        luaL_addstring(&choices, known[i]);
    }
    luaL_pushresult(&choices);
    char *suggestion = suggest_name(what, name, known, count);
    char *message = must_format("%s%s", suggestion, lua_tostring(L, -1));
    free(suggestion);
    refuse_with(L, message);
}

static call_result describe_halt(const interpreter *lua) {
    call_result call = {.kind = lua->halted == HALT_STOPPED ? CALL_STOPPED : CALL_BAD_INPUT};
    if (lua->halted == HALT_INSTRUCTIONS) {
        call.message =
            must_format("the script reached its limit of %" PRIu64 " instructions without "
                        "waiting; is this an infinite loop?",
                        lua->limits.instructions);
    } else if (lua->halted == HALT_PROCESSOR_TIME) {
        call.message = must_format("the script reached its limit of %g s of processor time without "
                                   "waiting; is a string pattern backtracking here?",
                                   lua->limits.processor_ms / 1000.0);
    }
    locate(lua->thread, &call);
    call.location = call.kind == CALL_STOPPED ? statement_location(lua->thread) : NULL;
    return call;
}

static call_result describe_error(interpreter *lua, int status) {
    lua_State *L = lua->thread;
    call_result call = {.kind = CALL_ERROR};
    const char *text = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    lua_rawgetp(lua->state, LUA_REGISTRYINDEX, &refusal_key);
    const char *refused = lua_tostring(lua->state, -1);
    // A script that catches a refusal and raises it again may prefix its own file and line.
    if (text && refused && strstr(text, refused)) {
        call = lua->refusal;
        lua->refusal = (call_result){0};
        return call;
    }
    if (status == LUA_ERRMEM) {
        call.kind = CALL_BAD_INPUT;
        call.message = must_format("the script needs more than its limit of %zu MiB of memory",
                                   lua->limits.memory_bytes >> 20);
    } else {
        call.message = text ? must_copy(text)
                            : must_format("error() was called with a %s", luaL_typename(L, -1));
        call.location = statement_location(L);
    }
    locate(L, &call);
    return call;
}

call_result interpreter_call(interpreter *lua, lua_CFunction function) {
    if (sigsetjmp(lua->exit, 1) != 0) {
        watchdog_stop();
        return describe_halt(lua);
    }
    lua->instructions = 0;
    watchdog_start(lua->limits.processor_ms, interrupt, lua);
    lua_settop(lua->thread, 0);
    lua_pushcfunction(lua->thread, function);
    int results = 0;
    int status = lua_resume(lua->thread, lua->state, 0, &results);
    watchdog_stop();
    return status == LUA_OK ? (call_result){.kind = CALL_RETURNED} : describe_error(lua, status);
}

interpreter *interpreter_create(const interpreter_limits *limits, void *context) {
    static const luaL_Reg libraries[] = {
        {LUA_GNAME, luaopen_base},       {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_MATHLIBNAME, luaopen_math},
        {LUA_UTF8LIBNAME, luaopen_utf8},
    };
    interpreter *lua = must_allocate(1, sizeof *lua);
    lua->context = context;
    lua->limits = *limits;
    lua->blocks = (block){&lua->blocks, &lua->blocks};
    lua->state = must_have(lua_newstate(reallocate, lua));
    *(interpreter **)lua_getextraspace(lua->state) = lua;
    for (size_t i = 0; i < sizeof libraries / sizeof libraries[0]; i++) {
        luaL_requiref(lua->state, libraries[i].name, libraries[i].func, true);
        lua_pop(lua->state, 1);
    }
    lua->thread = lua_newthread(lua->state);
    lua_sethook(lua->thread, count_instructions, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
    return lua;
}

void interpreter_destroy(interpreter *lua) {
    for (block *next = lua->blocks.next; next != &lua->blocks;) {
        block *freed = next;
        next = next->next;
        free(freed);
    }
    call_result_clear(&lua->refusal);
    free(lua);
}

void *interpreter_context(lua_State *L) {
    return interpreter_of(L)->context;
}

void interpreter_reset_limits(lua_State *L) {
    interpreter_of(L)->instructions = 0;
    watchdog_reset();
}

void interpreter_stop(lua_State *L) {
    jump_out(interpreter_of(L), HALT_STOPPED);
}
