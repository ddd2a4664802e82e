// A warm-started solver, a mixer and a rasterizer, as far as the zoo needs them.
#include "engine.h"

#include <fenv.h>
#include <xmmintrin.h>

static float contact_impulses[ENGINE_BOXES];

float *engine_contacts(void) {
    return contact_impulses;
}

static void push_apart(struct Stack *stack, int upper, float impulse) {
    stack->boxes[upper].speed += impulse;
    if (upper > 0) {
        stack->boxes[upper - 1].speed -= impulse;
    }
}

static void solve_contact(struct Stack *stack, int i, float dt) {
    float gap = stack->boxes[i].height - (i > 0 ? stack->boxes[i - 1].height + 1 : 0);
    float parting = stack->boxes[i].speed - (i > 0 ? stack->boxes[i - 1].speed : 0);
    float total = contact_impulses[i] - (parting + gap * (gap > 0 ? 1 : 0.2f) / dt) / 2;
    total = total > 0 ? total : 0;
    push_apart(stack, i, total - contact_impulses[i]);
    contact_impulses[i] = total;
}

void engine_step(struct Stack *stack, float dt) {
    for (int i = 0; i < ENGINE_BOXES; i++) {
        stack->boxes[i].speed -= 10 * dt;
        push_apart(stack, i, contact_impulses[i]);
    }
    for (int pass = 0; pass < 4 * ENGINE_BOXES; pass++) {
        solve_contact(stack, pass % ENGINE_BOXES, dt);
    }
    for (int i = 0; i < ENGINE_BOXES; i++) {
        stack->boxes[i].height += stack->boxes[i].speed * dt;
    }
}

void engine_mix_sound(void) {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
}

void engine_draw_sprite(void) {
    fesetround(FE_TOWARDZERO);
}
