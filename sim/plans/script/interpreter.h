// A Lua state that can't outgrow its limits, and that says where in the script things went wrong.
#ifndef RETICK_SCRIPT_INTERPRETER_H
#define RETICK_SCRIPT_INTERPRETER_H

#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct interpreter interpreter;

typedef struct interpreter_limits {
    size_t memory_bytes;
    // These two start afresh at each interpreter_refill.
    uint64_t instructions;
    uint32_t processor_ms; // for what instructions don't count, such as matching one pattern
} interpreter_limits;

typedef enum ending_kind {
    ENDING_RETURNED,
    ENDING_STOPPED,   // by interpreter_stop
    ENDING_BAD_INPUT, // by refuse, or at a limit
    ENDING_ERROR,     // by any other Lua error
} ending_kind;

// How a call ended. It owns its text.
typedef struct ending {
    ending_kind kind;
    char *message; // without the place
    char *file;    // NULL if no script was running
    int line;
    char *callers;  // a line for each further function of the script that was running, or NULL
    char *location; // from statement_location, unless it ended by bad input
} ending;

void ending_clear(ending *end);

// The state has Lua's base, string, table, math and utf8 libraries. One can live at a time.
interpreter *interpreter_create(const interpreter_limits *limits, void *host);
// Frees all the state's memory, and runs no finalizer.
void interpreter_destroy(interpreter *lua);
// After any ending but ENDING_RETURNED, the interpreter can only be destroyed.
ending interpreter_call(interpreter *lua, lua_CFunction function);

// ---- For the functions that Lua calls

void *interpreter_host(lua_State *L);
void interpreter_refill(lua_State *L);
// Ends the call at once, past any pcall.
_Noreturn void interpreter_stop(lua_State *L);
// Raises the error for bad input, at the innermost line of the script.
__attribute__((format(printf, 2, 3))) _Noreturn void refuse(lua_State *L, const char *format, ...);
// The same with a message that it frees.
_Noreturn void refuse_with(lua_State *L, char *message);
// The same at a given place.
_Noreturn void refuse_at(lua_State *L, const char *file, int line, const char *message);
// Refuses `name` as an unknown `what`, and suggests the nearest of the list at `names`.
_Noreturn void refuse_unknown(lua_State *L, const char *what, const char *name, int names);

#endif
