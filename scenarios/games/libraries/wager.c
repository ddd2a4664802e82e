// A game whose rule is a script for Duktape, a VM that Retick knows nothing about. With
// `--set fault=clock`, the script reads the time.
#include <retick/adapter.h>

#include <duktape.h>
#include <string.h>

static const char rules[] = "function play(pot, pad, fault) {"
                            "  return (pot * 3 + pad + (fault == 'clock' ? Date.now() : 0)) % 1009;"
                            "}";

static struct Wager { int32_t pot; } wager;
static const char *fault;

static void *create(const rtk_setup *setup) {
    wager.pot = 0;
    fault = rtk_host_option(setup->host, "fault", "");
    duk_context *vm = duk_create_heap_default();
    duk_eval_string_noresult(vm, rules);
    return vm;
}

static void destroy(void *vm) {
    duk_destroy_heap(vm);
}

static void advance(void *vm, const void *inputs, uint64_t present) {
    (void)present;
    duk_get_global_string(vm, "play");
    duk_push_int(vm, wager.pot);
    duk_push_int(vm, *(const uint8_t *)inputs);
    duk_push_string(vm, fault);
    duk_call(vm, 3); // fault: the script runs here
    wager.pot = duk_get_int(vm, -1);
    duk_pop(vm);
}

static size_t save(void *vm, void *buffer, size_t capacity) {
    (void)vm;
    if (sizeof wager <= capacity) {
        memcpy(buffer, &wager, sizeof wager);
    }
    return sizeof wager;
}

static bool load(void *vm, const void *buffer, size_t size) {
    (void)vm;
    if (size == sizeof wager) {
        memcpy(&wager, buffer, size);
    }
    return size == sizeof wager;
}

const rtk_adapter *retick_adapter(void) {
    static const rtk_adapter adapter = {.struct_size = sizeof adapter,
                                        .name = "wager",
                                        .input_size = 1,
                                        .create = create,
                                        .destroy = destroy,
                                        .advance = advance,
                                        .save = save,
                                        .load = load,
                                        .state_type = "struct Wager"};
    return &adapter;
}
