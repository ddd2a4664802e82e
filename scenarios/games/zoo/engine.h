// Middleware that some of the zoo's games link as a second library.
#ifndef RETICK_ZOO_ENGINE_H
#define RETICK_ZOO_ENGINE_H

enum {
    ENGINE_BOXES = 4
};

// Boxes one unit high, in a stack on the ground.
struct Stack {
    struct {
        float speed, height;
    } boxes[ENGINE_BOXES];
};

void engine_step(struct Stack *stack, float dt);
// The impulse under each box in the last step, from which the solver starts the next.
float *engine_contacts(void);

// Each sets the floating-point mode that suits it, and leaves it set.
void engine_mix_sound(void);
void engine_draw_sprite(void);

#endif
