#!/usr/bin/env bash
# Runs a suite as a Slurm array job, and merges the shards in a job that follows it.
# Start it in your project's folder, on a file system that all nodes share, with the game built.
# The results go to retick-out/job-ID.
set -euo pipefail
shards=${SHARDS:-16}

case ${1:-submit} in
submit)
    job=$(sbatch --parsable --array="1-$shards" --cpus-per-task=4 "$0" shard)
    job=${job%%;*} # a cluster's name may follow
    # After any end, so that a shard that was killed is reported as missing.
    sbatch --dependency="afterany:$job" "$0" merge "$job"
    ;;
shard | merge)
    # The database needs a local disk while it is written.
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    ;;&
shard)
    # Status 1 is a finding, which the merge reports.
    status=0
    retick run --seeds 100 --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$scratch" \
        --known known-findings.txt || status=$?
    mkdir -p "shards/$SLURM_ARRAY_JOB_ID"
    cp -rT "$scratch" "shards/$SLURM_ARRAY_JOB_ID/$SLURM_ARRAY_TASK_ID"
    exit $((status == 1 ? 0 : status))
    ;;
merge)
    # Merged under the path that it will have, so that its commands name the right traces.
    project=$PWD out=retick-out/job-$2 status=0
    (cd "$scratch" && retick merge "$project/shards/$2" --known "$project/known-findings.txt" \
        --out "$out" --junit "$out/junit.xml") || status=$?
    cp -r "$scratch/retick-out" .
    exit "$status"
    ;;
esac
