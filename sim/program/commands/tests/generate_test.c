// The man page and completion, as groff and the shells read them.
#include "cli/tests/terminal.h"

#include <criterion/criterion.h>

TestSuite(generate, .init = terminal_open, .fini = terminal_close);

// `offers WORD...` prints what bash offers for the last word.
#define SHELL_HELPERS                                                                              \
    "commands() { retick --help | sed -n 's/^  \\([a-z]*\\) .*/\\1/p'; };"                         \
    "options() { sed -nE 's/^ {2,7}(-., )?(--[a-z-]+)( .*|$)/\\2/p' | sort -u; };"                 \
    "source <(retick generate bash);"                                                              \
    "offers() { COMP_WORDS=(retick \"$@\") COMP_CWORD=$#;"                                         \
    "  _retick retick \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\";"                                \
    "  printf '%s\\n' \"${COMPREPLY[@]}\" | sort; };"

Test(generate, the_man_page_is_clean_and_has_every_option) {
    expect_output(SHELL_HELPERS
                  "retick generate man | groff -man -ww -Tascii -P-cbou >page;"
                  "for name in $(commands); do grep -q \"^   retick $name \" page || echo $name;"
                  "  retick $name --help; done | options >wanted;"
                  "grep -c -e --seeds wanted; options <page | comm -13 - wanted",
                  0, "1\n");
}

Test(generate, bash_offers_each_commands_own_options) {
    expect_output(SHELL_HELPERS "for name in $(commands); do"
                                "  retick $name --help | options | diff - <(offers $name --);"
                                "done; offers ini",
                  0, "init\n");
}

Test(generate, bash_offers_values_by_their_kind) {
    given_file("build/games/mine.so", "");
    given_file("my game.so", "");
    given_file("my notes", "");
    given_file("more/x", "");
    expect_output(SHELL_HELPERS "offers check m", 0, "mine\nmore\nmy game.so\n");
    expect_output(SHELL_HELPERS "offers run --out m; offers run --out = m", 0, "more\nmore\n");
    expect_output(SHELL_HELPERS "offers replay my", 0, "my game.so\nmy notes\n");
    expect_output(SHELL_HELPERS "offers run -j m; offers init --language c", 0, "\nc\nc++\n");
}

// Types a line and a tab into zsh on a terminal of its own, and prints what the line became.
static const char zsh_typist[] =
    "zmodload zsh/zpty\n"
    "zpty shell zsh -f -i\n"
    "zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; bindkey -e'\n"
    "zpty -w shell 'keep() { print -r -- $BUFFER >>lines; BUFFER=; }'\n"
    "zpty -w shell 'zle -N keep; bindkey ^T keep; echo rea\"\"dy'\n"
    "zpty -r shell seen '*ready*'\n"
    "for line; do zpty -w -n shell \"$line\"$'\\t\\C-t'; done\n"
    "zpty -w shell exit\n"
    "zpty -r shell >/dev/null\n"
    "cat lines\n";

Test(generate, zsh_completes_commands_options_and_values, .timeout = 120) {
    given_file("typist", zsh_typist);
    given_file("build/games/mine.so", "");
    expect_output("retick generate zsh >_retick && TERM=vt100 zsh -f typist 'retick shr'"
                  " 'retick run --juni' 'retick check mi' 'retick generate z' | sed 's/ $//'",
                  0,
                  "retick shrink\nretick run --junit=\nretick check mine\nretick generate zsh\n");
}

Test(generate, another_format_is_refused) {
    expect_mention("retick generate bsh", 2, "did you mean \"bash\"?");
    expect_output("retick generate man --json | jq -j .text | cmp - <(retick generate man)", 0, "");
}
