# Set two repository variables: RETICK_URL, the git URL that you have Retick from, and RETICK_REF,
# the tag or commit to build.
name: Netcode

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    env:
      RETICK_URL: ${{ vars.RETICK_URL }}
      RETICK_REF: ${{ vars.RETICK_REF }}
    steps:
      - uses: actions/checkout@v4

      - name: Install packages
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends cmake pkg-config libxxhash-dev \
            liblua5.4-dev libsqlite3-dev libjansson-dev libxml2-dev libdw-dev

      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/retick
          key: retick-ubuntu-24.04-${{ vars.RETICK_REF }}

      - name: Build Retick
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: ${{ runner.temp }}
        run: |
          git init --quiet retick
          cd retick
          git fetch --depth 1 -- "${RETICK_URL:?set this repository variable}" \
            "${RETICK_REF:?set this repository variable}"
          git checkout --quiet FETCH_HEAD
          cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo \
            -DRETICK_TESTS=OFF -DRETICK_SAMPLES=OFF -DRETICK_WERROR=OFF
          cmake --build build --parallel "$(nproc)"
          cmake --install build --prefix ~/retick

      - name: Build the game
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_PREFIX_PATH="$HOME/retick"
          cmake --build build --parallel "$(nproc)"

      - name: Test
        run: ctest --test-dir build --parallel "$(nproc)" --output-on-failure --no-tests=error

      - name: Keep the traces
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: retick-out
          path: build/retick-out
