# Builds the replayer with your game and your toolchain, and plays the matches. See README.md.
GAME ?= $(error set GAME to your game's sources, objects or libraries)
NAME ?= device
CFLAGS ?= -O2
FLOAT_FLAGS ?= -ffp-contract=off
LINK ?= $(if $(filter %.cpp %.cc %.cxx,$(GAME)),$(CXX),$(CC))
# For a game on the ECS, as the CMake target retick::core would give them.
GAME_FLAGS = -g -I core/include $(if $(wildcard replayer/entry_ecs.c),$(FLOAT_FLAGS)) $(CFLAGS)

runtime = $(patsubst %.c,%.o,$(wildcard core/*/*.c replayer/*.c))
c_sources = $(filter %.c,$(GAME))

# A C++ compiler is told which of the sources are C. The game is built anew each time.
program: $(runtime)
	$(LINK) $(GAME_FLAGS) $(if $(c_sources),-x c $(c_sources) -x none) $(filter-out %.c,$(GAME)) \
	  $(runtime) $(LDFLAGS) -lm -o $@

$(runtime): %.o: %.c
	$(CC) $(CFLAGS) -std=c17 $(FLOAT_FLAGS) -I core -I core/include -I xxhash -c $< -o $@

results: program
	mkdir -p results
	for match in matches/*.rtk; do $(RUN) ./program "$$match" "results/$${match##*/}" '$(NAME)'; done

.PHONY: program results
