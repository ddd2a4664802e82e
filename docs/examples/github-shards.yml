# Runs a suite on four machines and judges it as a whole. Copy it to .github/workflows/.
# Set two repository variables: RETICK_URL, the git URL that you have Retick from, and RETICK_REF,
# the tag or commit to build.
name: Retick
on: [push, pull_request]

permissions:
  contents: read

env:
  PACKAGES: cmake pkg-config libxxhash-dev liblua5.4-dev libsqlite3-dev libjansson-dev libxml2-dev libdw-dev

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install packages
        run: sudo apt-get update && echo "$PACKAGES" | xargs sudo apt-get install -y
      - name: Build Retick
        working-directory: ${{ runner.temp }}
        env:
          RETICK_URL: ${{ vars.RETICK_URL }}
          RETICK_REF: ${{ vars.RETICK_REF }}
        run: |
          git init --quiet retick
          cd retick
          git fetch --depth 1 -- "$RETICK_URL" "$RETICK_REF"
          git checkout --quiet FETCH_HEAD
          cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo \
            -DRETICK_TESTS=OFF -DRETICK_SAMPLES=OFF -DRETICK_WERROR=OFF
          cmake --build build --parallel "$(nproc)"
          cmake --install build --prefix "$GITHUB_WORKSPACE/.retick"
      - name: Build the game
        run: |
          cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_PREFIX_PATH="$PWD/.retick"
          cmake --build build --parallel "$(nproc)"
          tar -cf build.tar .retick build # an artifact alone would lose the files' modes
      - uses: actions/upload-artifact@v4
        with:
          name: build
          path: build.tar
          overwrite: true

  shard:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - name: Install packages
        run: sudo apt-get update && echo "$PACKAGES" | xargs sudo apt-get install -y
      - uses: actions/download-artifact@v4
        with:
          name: build
      - name: Unpack Retick and the game
        run: tar -xf build.tar && echo "$PWD/.retick/bin" >>"$GITHUB_PATH"
      # Status 1 is a finding, which the next job reports.
      - name: Run one shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: retick run --seeds 100 --shard "$SHARD" --known known-findings.txt || test $? = 1
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: retick-out
          overwrite: true

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install packages
        run: sudo apt-get update && echo "$PACKAGES" | xargs sudo apt-get install -y
      - uses: actions/download-artifact@v4
        with:
          name: build
      - name: Unpack Retick and the game
        run: tar -xf build.tar && echo "$PWD/.retick/bin" >>"$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: >-
          retick merge shards --known known-findings.txt
          --junit retick-out/junit.xml --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: retick-out
          overwrite: true
