// A first-person walk through a gallery. The world's y points up.
#ifndef GALLERY_H
#define GALLERY_H

#include <retick/retick.h>

#define HALF_WIDTH 10.0f

// A cube with sides of 1, around the origin.
extern const rtk_mesh cube;

void declare_scenery(rtk_game *game);

#endif
