// Runs the commands of the example jobs, with stand-ins for the schedulers.
#include "project.h"

static void set_up(void) {
    open_project();
    given_file("known-findings.txt", "");
    // The examples ask for more seeds than a test needs. The last value of an option wins.
    given_file("bin/retick", "#!/bin/sh\n[ $1 = run ] && set -- \"$@\" --seeds 4\n"
                             "exec \"$PROGRAM_FOLDER/retick\" \"$@\"\n");
    given_file("bin/sbatch",
               "#!/bin/bash\n"
               "while [[ $1 == --* ]]; do\n"
               "  [[ $1 == --array=* ]] && tasks=${1#*=}; shift\n"
               "done\n"
               "[[ $tasks ]] || exec \"$@\"\n"
               "for task in $(seq ${tasks/-/ }); do\n"
               "  [[ $task == $LOST ]] ||\n"
               "  SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=$task \"$@\" >&2 || exit 9\n"
               "done 2>/dev/null\n"
               "echo '7;cluster'\n");
    expect_output("chmod +x bin/*", 0, "");
}

TestSuite(examples, .init = set_up, .fini = terminal_close);

#define SLURM "PATH=$PWD/bin:$PATH SHARDS=3 \"$SOURCE/docs/examples/slurm-shards.sh\""

Test(examples, the_slurm_job_gives_the_verdict_on_all_shards) {
    expect_mention(SLURM, 1, "6 passed, 2 failed");
    expect_output("ls retick-out/job-7", 0, "junit.xml\nresults.db\n");
    expect_mention("rm -r shards; LOST=2 " SLURM, 2, "shard 2 of 3 is missing");
}

Test(examples, the_github_workflow_gives_the_verdict_on_all_shards) {
    expect_output("PATH=$PWD/bin:$PATH file=$SOURCE/docs/examples/github-shards.yml; mkdir shards;"
                  "shard=$(sed -n 's/^ *run: \\(retick run .*\\)/\\1/p' \"$file\");"
                  "merge=$(grep -A1 '^ *retick merge' \"$file\" | tr -d '\\n');"
                  "for i in 1 2 3 4; do SHARD=$i/4 sh -ec \"$shard\" >/dev/null && mv retick-out "
                  "shards/shard-$i;"
                  "done; GITHUB_STEP_SUMMARY=page sh -ec \"$merge\" >/dev/null; echo $?; grep '^| "
                  "[0-9]' page;"
                  "ls retick-out",
                  0, "1\n| 6 | 2 | 0 | 0 | 0 |\njunit.xml\nresults.db\n");
}

Test(examples, the_manuals_commands_take_a_failing_suite_to_a_pass) {
    expect_output(
        "PATH=$PWD/bin:$PATH HOME=$PWD; sed -n '/^```sh/,/^```$/{/```/!p}' "
        "\"$SOURCE/docs/ci.md\" | while read -r line; do $line </dev/null &>/dev/null;"
        "echo $?; done | xargs; sed -n '/^```ini/,/^```$/{/```/!p}' \"$SOURCE/docs/ci.md\" "
        ">known; retick run --filter joins --known known >/dev/null",
        0, "1 0 0 0\n");
}
