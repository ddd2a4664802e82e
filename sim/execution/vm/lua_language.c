// Learns of a game's Lua states as it calls into them, and prepares each for the watcher.
#include "vm/lua_language.h"

#include "sandbox/detours.h"
#include "vm/lua_builtins.h"
#include "vm/lua_state.h"

#include <string.h>

enum {
    EVENT_LINE = 2,
    MASK_RETURN = 1 << 1,
    MASK_LINE = 1 << 2,
    JIT_OFF = 0,
    STACK_SLOTS = 8,
    // A state's libraries are opened by calls of their own, so the first few calls all look.
    CALLS_THAT_LOOK = 64,
};

static struct {
    sandbox *box;
    const vm_watcher *watcher;
    struct {
        unsigned call_count, replaced;
    } states[MAX_LUA_STATES];
    char place[VM_PLACE_BYTES]; // of the line that is running
} self;

// After a return, the rest of the caller's line runs with no event of its own.
static void note_line(lua_thread *thread, lua_frame *event) {
    lua_frame frame;
    if (*self.place) {
        self.watcher->line_ran(self.watcher->context, self.place);
    }
    lua_api_find_script(thread, event->event == EVENT_LINE ? 0 : 1, &frame, self.place);
}

// Returns MAX_LUA_STATES if there is none.
static size_t find_state(const lua_thread *thread) {
    size_t number = 0;
    while (number < MAX_LUA_STATES && lua_main_threads[number] != thread) {
        number++;
    }
    return number;
}

static size_t add_state(lua_thread *thread) {
    size_t number = find_state(NULL);
    bool is_main = lua.pushthread(thread);
    lua_api_pop(thread, 1);
    if (!is_main || number == MAX_LUA_STATES) {
        return MAX_LUA_STATES;
    }
    lua_main_threads[number] = thread;
    memset(&self.states[number], 0, sizeof self.states[number]);
    return number;
}

static void note_call(void *thread) {
    if (!lua.checkstack(thread, STACK_SLOTS)) {
        return;
    }
    size_t number = find_state(thread);
    number = number < MAX_LUA_STATES ? number : add_state(thread);
    if (number < MAX_LUA_STATES && self.states[number].call_count++ < CALLS_THAT_LOOK) {
        // Compiled code calls no hooks.
        if (lua.set_jit_mode && self.watcher->line_ran) {
            lua.set_jit_mode(thread, 0, JIT_OFF);
        }
        if (self.watcher->called) {
            lua_builtins_replace(thread, self.watcher, &self.states[number].replaced);
        }
    }
    if (self.watcher->line_ran) {
        lua.sethook(thread, note_line, MASK_LINE | MASK_RETURN, 0);
    }
}

static void note_close(void *thread) {
    size_t number = find_state(thread);
    if (number < MAX_LUA_STATES) {
        lua_main_threads[number] = NULL;
    }
}

static bool attach(sandbox *box, const vm_watcher *watcher) {
    if (!lua_api_find(box)) {
        return false;
    }
    memset(&self, 0, sizeof self);
    memset(lua_main_threads, 0, sizeof lua_main_threads);
    self.box = box;
    self.watcher = watcher;
    sandbox_observe_calls((sandbox_any_function)lua.call, note_call);
    sandbox_observe_calls(lua.pcall, note_call);
    sandbox_observe_calls(lua.resume, note_call);
    sandbox_observe_calls(lua.close, note_close);
    return true;
}

static void keep_stacks(void *unused) {
    (void)unused;
    lua_state_keep_stacks();
}

static void resume(void) {
    sandbox_resume_observing();
    if (self.watcher->line_ran) {
        *self.place = '\0';
        sandbox_call(self.box, keep_stacks, NULL);
    }
}

const vm_language lua_language = {
    "__newindex",
    attach,
    resume,
    sandbox_stop_observing,
    lua_state_read,
    lua_state_write,
    lua_state_add_table,
    lua_state_digest_at,
};
