find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_library(retick-core STATIC
  world/changes.c world/codec.c world/containers.c world/delta.c world/diff.c
  world/dyn_access.c world/dyn_decode.c world/dyn_drafts.c world/dyn_encode.c world/dyn_heap.c
  world/dyn_map.c world/dyn_tree.c world/dyn_values.c world/items.c world/entities.c
  world/errors.c world/hash.c world/idmap.c world/keys.c world/math.c world/memory.c world/pool.c
  world/quantize.c world/random.c world/schema.c world/secrets.c world/select.c world/store.c
  world/store_hash.c world/type.c world/type_check.c world/utf8.c world/value_check.c
  world/color.c world/geometry.c world/initializer.c world/version.c world/walk.c world/wide.c
  world/byte_patch.c world/coder.c world/handles.c
  match/access.c match/adapter.c match/adapter_game.c match/audiences.c match/builtin_commands.c
  match/calls.c match/declare_authority.c match/description.c match/ecs.c match/game.c
  match/history.c match/inspect.c match/instance.c match/match.c match/messages.c match/order.c
  match/patch.c match/phases.c match/refusals.c match/rows.c match/seats.c match/self.c
  match/summaries.c match/tick.c match/viewer.c match/write_check.c
  match/identities.c match/identity_codec.c match/options.c match/ownership.c match/past_players.c
  match/declare_tasks.c match/task_queue.c match/tasks.c match/orders.c match/spawn_causes.c
  match/spawn_log.c match/spawn_matching.c match/spawn_reports.c net/pending.c
  net/approval.c net/arrivals.c net/kicks.c machine/admission.c
  match/budget.c match/client_handles.c match/declare_sending.c match/held_rows.c match/hidden.c
  match/private_events.c match/row_coder.c match/sight.c match/updates.c
  net/admission.c net/client.c net/clock.c net/connection.c net/election.c net/inbound.c net/link.c
  net/membership.c net/migration.c net/outbound.c net/prediction.c net/receiving.c net/roster.c
  net/delay.c net/pacing.c net/pause.c net/pausing.c net/saving.c match/saved_match.c
  net/sending.c net/server.c net/wire.c
  net/merge.c net/probe.c net/search.c machine/migration.c
  net/spectator_roles.c
  local/access.c local/blend.c local/devices.c local/draw.c local/entities.c local/events.c
  local/fields.c local/frame.c local/interpolation.c local/lifecycle.c local/motion.c local/refs.c
  local/reload.c local/session.c local/smoothing.c local/tasks.c local/views.c
  local/meshes.c local/pointer.c local/screen.c local/update_blend.c local/widgets.c
  machine/close_resender.c machine/hosting.c machine/machine.c machine/presentation.c
  machine/pacing.c machine/test_hooks.c machine/transport.c
  trace/chunks.c trace/fields.c trace/playback.c trace/reader.c trace/recorder.c
  trace/replayer_format.c trace/steps.c trace/writer.c)
add_library(retick::core ALIAS retick-core)
retick_strict(retick-core)
target_include_directories(retick-core PRIVATE .
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(retick-core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

# Whatever links the runtime gets floats that round after each operation, to their own precision.
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(retick-core PUBLIC -ffp-contract=off)
  # In its strict modes gcc computes floats as doubles on s390x.
  target_compile_options(retick-core PUBLIC
    $<$<COMPILE_LANG_AND_ID:C,GNU>:-fexcess-precision=fast>)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "86|AMD64")
    target_compile_options(retick-core PUBLIC -msse2 -mfpmath=sse)
  endif()
  # Older compilers only warn when match code passes its tick to a function of the frame.
  target_compile_options(retick-core PUBLIC
    $<$<COMPILE_LANGUAGE:C>:-Werror=incompatible-pointer-types>)
  target_link_libraries(retick-core PUBLIC m)
elseif(MSVC)
  target_compile_options(retick-core PUBLIC /fp:precise)
endif()

option(RETICK_UDP "Build retick::udp, which needs POSIX sockets" ${UNIX})
if(RETICK_UDP OR RETICK_HARNESS)
  add_subdirectory(udp)
endif()

if(RETICK_TESTS)
  # `retick matrix` compiles these for each target. This holds them to the project's warnings.
  add_library(retick-replayer OBJECT replayer/checkpoints.c replayer/entry_adapter.c
    replayer/entry_ecs.c replayer/main.c replayer/probe.c replayer/replayer.c)
  target_include_directories(retick-replayer PRIVATE .)
  target_link_libraries(retick-replayer PRIVATE retick-core)
  retick_strict(retick-replayer)
endif()

add_subdirectory(tests)
