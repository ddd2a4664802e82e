// The window of the manual's host loop. A host's stays open; a client's closes after a short game.
#include <retick/machine.h>

bool window_poll(rtk_machine *machine);
void window_draw(const rtk_shape *shape);

static uint32_t shapes_drawn;

bool window_poll(rtk_machine *machine) {
    const rtk_machine_info *info = rtk_machine_get_info(machine);
    bool has_played = info->state == RTK_PLAYING && !info->hosting && shapes_drawn > 100;
    rtk_machine_set_key(machine, RTK_KEY_UP, shapes_drawn % 2 == 0);
    return !has_played;
}

void window_draw(const rtk_shape *shape) {
    (void)shape;
    shapes_drawn++;
}
