// The steps that load a game or a plugin. Those that can fail set *error, which the caller frees.
#ifndef RETICK_SANDBOX_LOADER_STEPS_H
#define RETICK_SANDBOX_LOADER_STEPS_H

#include "sandbox/loader/image.h"

// ---- Once for each file

// Opens a module and takes the next two steps.
bool module_load(module *self, const char *path, const sandbox_image *image, char **error);
// Finds the C++ library in a module that links it statically, and sends its functions to hooks.
void module_find_runtime(module *self, const import_overrides *overrides);
// Replaces the instructions that read real time or real entropy, and finds the largest stack frame.
void module_scan_code(module *self);

// The file of a plugin, which the original image keeps for all machines. It is read again if it has
// changed. Give it back with plugin_file_release.
bool plugin_file_acquire(const sandbox_image *image, const char *path, module *copy, char **error);
void plugin_file_release(const module *copy);
void plugin_files_free(sandbox_image *original);

// ---- For the game, and again for each plugin that a machine opens

// Where the system's loader would find a library for `user`. The caller frees the full path. Or
// NULL.
char *find_library(const sandbox_image *image, const char *name, const module *user);
// The same, with places that suit only a library that is linked.
char *find_linked_library(const sandbox_image *image, const char *name, const module *user);
// Returns whether all machines share this library, and if so loads it for the process.
bool share_library(const char *name);
// The module that has this soname, or else this full path; or NULL.
module *image_find_soname(sandbox_image *image, const char *name);
module *image_find_path(sandbox_image *image, const char *path);
// Gives the module its offset, and puts it last. NULL on failure.
module *image_add(sandbox_image *image, const char *path, size_t loaded_by, char **error);
// Adds all the libraries that the modules from `first` on need.
bool image_add_needed(sandbox_image *image, size_t first, char **error);
// Writes the indexes of a module and all it needs, each after those it needs. Returns how many.
size_t image_order_initialization(const sandbox_image *image, const module *root, size_t *order);
// Gives a plugin addresses for its code and its thread-locals.
bool image_place_plugin(sandbox_image *image, module *added, char **error);
// Decides which allocator serves malloc.
void image_choose_allocator(sandbox_image *image);
// Resolves the module's relocations into its linkage, unless that is up to date.
bool image_link(const sandbox_image *image, const module *in, char **error);
// Lists the ranges of variables anew.
void image_find_globals(sandbox_image *image);
// Looks through the imports and code for what to warn of.
void image_inspect(sandbox_image *image);

#endif
