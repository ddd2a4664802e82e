// Runs Lua within resource limits, and reports where in the script an error occurred.
#ifndef RETICK_SCRIPT_INTERPRETER_H
#define RETICK_SCRIPT_INTERPRETER_H

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct interpreter interpreter;

typedef struct interpreter_limits {
    size_t memory_bytes;
    // These two apply to the work since the latest interpreter_reset_limits.
    uint64_t instructions;
    uint32_t processor_ms; // for what instructions don't count, such as matching one pattern
} interpreter_limits;

typedef enum call_status {
    CALL_RETURNED,
    CALL_STOPPED,   // by interpreter_stop
    CALL_BAD_INPUT, // by refuse, or at a limit
    CALL_ERROR,     // by any other Lua error
} call_status;

// How a call ended. It owns its text.
typedef struct call_result {
    call_status kind;
    char *message; // without the file and line
    char *file;    // NULL if no script was running
    int line;
    char *callers;  // a traceback of the script's outer functions, one to a line, or NULL
    char *location; // from statement_location; NULL for bad input
} call_result;

void call_result_clear(call_result *call);

// The state has Lua's base, string, table, math and utf8 libraries. Only one can exist at a time.
interpreter *interpreter_create(const interpreter_limits *limits, void *context);
// Frees all the state's memory, and runs no finalizer.
void interpreter_destroy(interpreter *lua);
// After any result but CALL_RETURNED, the interpreter can only be destroyed.
call_result interpreter_call(interpreter *lua, lua_CFunction function);

// ---- For the functions that Lua calls

void *interpreter_context(lua_State *L);
void interpreter_reset_limits(lua_State *L);
// Ends the call at once, in a way that pcall can't catch.
_Noreturn void interpreter_stop(lua_State *L);
// Raises the error for bad input, at the innermost line of the script.
__attribute__((format(printf, 2, 3))) _Noreturn void refuse(lua_State *L, const char *format, ...);
// Does the same, and takes ownership of the message.
_Noreturn void refuse_with(lua_State *L, char *message);
// Does the same at the given file and line.
_Noreturn void refuse_at(lua_State *L, const char *file, int line, const char *message);
// Refuses `name` as an unknown `what`, and suggests the closest name in the list at index `names`.
_Noreturn void refuse_unknown(lua_State *L, const char *what, const char *name, int names);

#endif
