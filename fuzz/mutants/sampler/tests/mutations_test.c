// Which mutants the sampler finds in a piece of source.
#include "mutations.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

// `expected` has "OLD>NEW|" for each mutation.
static void expect_mutations(const char *source, const char *expected) {
    mutation_list list = {0};
    list_mutations("a.c", source, &list);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (const mutation *each = list.items; each < list.items + list.count; each++) {
        fprintf(stream, "%.*s>%s|", (int)(each->end - each->start), each->start, each->replacement);
    }
    fclose(stream);
    cr_expect_str_eq(text, expected, "%s gave %s", source, text);
    free(text);
    free(list.items);
}

Test(mutations, comparisons_are_flipped_and_bounds_are_shifted) {
    expect_mutations("int f(void) { return a < b->c >> 2; }", "<>>=|<><=|");
    expect_mutations("int f(void) { return a[n - 1] != -1; }", "1>0|!=>==|");
}

Test(mutations, each_operand_of_a_condition_is_dropped_whole) {
    expect_mutations("int f(void) { return g(a, b) && !c[0] || d ? x : y; }",
                     "g(a, b)>1|!c[0]>1|g(a, b) && !c[0]>0|d>0|");
    expect_mutations("int f(void) { if (g(a)) { return 1; } }", "g(a)>1|");
}

Test(mutations, statements_are_dropped_but_declarations_are_not) {
    expect_mutations("void f(void) { T *a = g(); T b = {1}; (void)b; *a = (T){2};\n"
                     "for (i = 0; ; i++) { switch (i) { case 1: g(); break; } } return; }",
                     "*a = (T){2};>;|g();>;|break;>;|return;>;|");
}

Test(mutations, only_code_in_functions_is_mutated) {
    expect_mutations("#define A(x) \\\n  (x < 1)\nenum { B = 2 > 1 }; int c[] = {1 == 1};\n"
                     "int f(void) { /* a < b */ return \"\\\" < \"['<']; // a < b\n}",
                     "");
}
