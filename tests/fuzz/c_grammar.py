"""Random GNU C. It mostly has the right types, so that it gets through to the later passes."""

import re
from itertools import chain, count

from merger.frontend.c.semantics.builtins.table import BUILTINS

# What a program gets if it mentions one of the names.
_DECLARED = {
    "jb _setjmp longjmp": "#include <setjmp.h>",
    "printf scanf fgets snprintf getchar": "#include <stdio.h>",
    "malloc realloc free qsort atexit rand getenv strtol exit": "#include <stdlib.h>",
    "memcpy strlen": "#include <string.h>",
    "S": "typedef struct s { int a; char t[3]; unsigned b : 3; long w : 40; struct s *n; "
    "union { short h; float g; }; } S;",
    "U": "typedef union { long a; char t[8]; S *n; } U;",
    "A F": "typedef int A[2][2], F(int);",
    "e E1": "enum e { E0, E1 = -4, E2 };",
    "flex": "struct flex { int a; short t[]; };",
    "i c o l big k": "int i; unsigned char c; _Bool o; long l; __int128 big; const int k = 3;",
    "d f q z": "double d; float f; long double q; _Complex double z;",
    "v p t any far": "int v[4] = {1, 2}, *p = v; char *t; void *any; extern int far[];",
    "s ss": "S s, ss[2];",
    "u": "U u;",
    "m": "A m;",
    "jb": "jmp_buf jb;",
    "ap": "__builtin_va_list ap;",
    "id fp": "int id(int x) { return x; } F *fp = id;",
    "same": "S same(S x) { return x; }",
    "old": "int old(x, y) char x; float y; { return x + y; }",
    "many": "int many(int n, ...) { __builtin_va_list a; __builtin_va_start(a, n); "
    "return __builtin_va_arg(a, int); }",
    "drop": "void drop(void *x) {}",
}

# `~` parts the choices. The first leads to an end soonest.
_RULES = {
    "program": """int main(void) @whole ~ int main(void) @whole ~ int main(void) @whole
        ~ @global int main(void) { (void)&g; } ~ @global int main(int n, char **w) { g; @whole }
        ~ @result h(@parameter, @parameter) @whole int main(void) { h(@any, @any); }
        ~ @result entry(@parameter, @parameter) @whole
        ~ typedef struct r { @members } R; int entry(R x, R *y, int n) { return n; }""",
    "whole": """{ a: b: @statements } ~ { i = rand(); a: @statements b: ; }
        ~ { c = l = d = i = getchar(); p = v + i; b: @statements a: @statement }""",
    "result": "int ~ void ~ S ~ @type",
    "global": """int g = @constant; ~ @storage @type @declarator @attribute = @initialiser;
        ~ @storage @type @declarator @attribute; ~ typedef @type T @attribute; T g;
        ~ struct r { @members } @attribute g = @initialiser; ~ enum { X = @constant, Y } g;
        ~ @storage @type g(@parameter) @attribute; ~ @storage void @attribute g(void) { @statement }
        ~ void *g = @address; ~ _Static_assert(@constant, "x"); int g; ~ int g[]; int g[@constant];
        ~ @type g[] = { @items }; ~ S g = { @items }; ~ long g = (long)@address @operator @constant;
        ~ int g(void) __asm__(@string); ~ @type g = @realconstant; ~ struct flex g = { @items };""",
    "storage": " ~ ~ ~ static ~ extern ~ const ~ volatile ~ _Thread_local ~ _Alignas(@small)",
    "attribute": """ ~ ~ ~ ~ __attribute__((@word)) ~ __attribute__((@word(@constant)))
        ~ __attribute__((aligned(@small))) ~ __attribute__((mode(QI))) ~ [[gnu::@word]]
        ~ __attribute__((cleanup(drop))) ~ __attribute__((alias(@string)))""",
    "word": """packed ~ aligned ~ weak ~ noreturn ~ constructor ~ destructor ~ vector_size ~ mode
        ~ cleanup ~ transparent_union ~ always_inline ~ gnu_inline ~ common ~ unused""",
    "scalar": """int ~ unsigned ~ char ~ long ~ unsigned long ~ short ~ _Bool ~ __int128 ~ enum e
        ~ unsigned char""",
    "type": """int ~ @scalar ~ @scalar ~ float ~ double ~ long double ~ S ~ U ~ A ~ void ~ @type *
        ~ const @type ~ _Complex float ~ __typeof__(@any) ~ struct { @members } ~ F * ~ F
        ~ union { @members } ~ struct flex ~ struct absent ~ _Atomic(@scalar) ~ _Float128 ~ @scalar
        ~ __typeof__(@type[@size]) ~ struct {} ~ _Complex int ~ @scalar ~ int *""",
    "members": "@member ~ @member @members",
    "member": """int @fresh; ~ @type @fresh @attribute; ~ @scalar @fresh : @small; ~ int : @small;
        ~ @type @fresh[@size]; ~ struct { @members }; ~ union { @members }; ~ struct r *@fresh;""",
    "name": "a ~ b ~ t ~ n ~ h ~ w",
    "parameter": """int @fresh ~ @type @fresh ~ @type *@fresh ~ @type @fresh[@size] ~ long @fresh
        ~ int (*@fresh)[@size] ~ @type (*@fresh)(@parameter, ...) ~ int @fresh[static 2]""",
    "declarator": """g ~ g ~ *@declarator ~ @declarator[@size] ~ (*@declarator)[@size]
        ~ (*@declarator)(@parameter)""",
    "size": "2 ~ 1 ~ 0 ~ ~ 3 ~ @constant ~ i ~ @small",
    "initialiser": "@constant ~ { @items } ~ { @items } ~ {} ~ @any ~ @string ~ @address",
    "items": "@item ~ @item, @items",
    "item": """@constant ~ @initialiser ~ @designator = @initialiser
        ~ @designator @designator = @initialiser""",
    "designator": "[0] ~ [@constant] ~ [@small ... @constant] ~ .@name",
    "statements": "@statement ~ @statement ~ @statement @statements",
    "statement": """@int; ~ @any; ~ @any; ~ @place = @int; ~ { @statements } ~ if (@test) @statement
        ~ if (@test) @statement else @statement ~ while (@test) @body ~ do @body while (@test);
        ~ for (int x = 0; x < @int; x++) @body ~ for (;;) @body ~ switch (@int) { @cases }
        ~ { @storage @type @declarator @attribute = @initialiser; @statements g; }
        ~ { @type @declarator @attribute; @statements sizeof g; } ~ return @int; ~ return;
        ~ goto a; ~ if (@test) goto b; ~ goto *(@test ? &&a : &&b); ~ if (_setjmp(jb)) @statement
        ~ longjmp(jb, @int); ~ { int x[@int][@size]; @statements x[@int][@int] = 1; }
        ~ { __label__ a; @statement a: @statement } ~ __asm__ volatile("" : : "r"(@any));
        ~ { typedef int T[@int]; T *x = any; x++; @statement } ~ free(@pointer); ~ exit(@int);
        ~ { __auto_type x = @any; @statement x; }
        ~ { S x = { @items }; s = x; } ~ { int x, y[2]; @statement i = x + y[@int]; }""",
    "body": "@statement ~ { @statement if (@test) break; } ~ { if (@test) continue; @statement }",
    "cases": """default: @statement ~ case @constant: @statement @cases ~ @statement @cases
        ~ case @constant ... @constant: @statement break; ~ while (@test) { @cases }""",
    "test": "i ~ @int ~ @int ~ @pointer ~ @real ~ @int < @int",
    "any": "@int ~ @int ~ @real ~ @pointer ~ @record ~ @odd",
    "odd": """id ~ (void)@any ~ *@pointer ~ &@any ~ @any @operator @any ~ (@type)@any ~ @any[@any]
        ~ (@test ? @any : @any) ~ (@any ?: @any) ~ (@type){ @items } ~ (@any).@name ~ (@any)++
        ~ (@any)->@name ~ (@any)(@arguments) ~ ({ @statements @any; }) ~ @builtin(@arguments)
        ~ @builtin(@arguments) ~ @builtin(@pointer, @arguments) ~ (@any = @any) ~ @prefix @any
        ~ _Generic(@any, @type: @any, default: @any) ~ __builtin_va_arg(ap, @type)
        ~ @library(@arguments) ~ undeclared(@arguments) ~ (*far) ~ (@any, @any)""",
    "library": """memcpy ~ strlen ~ printf ~ scanf ~ malloc ~ realloc ~ free ~ qsort ~ fgets
        ~ atexit
        ~ snprintf ~ rand ~ alloca ~ _setjmp ~ longjmp ~ __VERIFIER_assume ~ klee_make_symbolic
        ~ __VERIFIER_nondet_int ~ sqrt ~ read ~ getenv ~ __assert_fail ~ strtol ~ exit ~ isalpha""",
    "arguments": "@int ~ ~ @any ~ @any, @any ~ @any, @int, @int ~ @any, @type ~ @any, @arguments",
    "place": """i ~ c ~ o ~ l ~ big ~ s.b ~ s.w ~ u.a ~ v[@int] ~ m[@int][@int] ~ *(int *)@pointer
        ~ ss[@int].h ~ s.n->t[@int] ~ ((struct flex *)any)->t[@int]""",
    "int": """i ~ @place ~ @constant ~ (@int @operator @int) ~ (@int @operator @constant)
        ~ (@prefix @int) ~ (@scalar)@test ~ (@place @update @int) ~ (@place)++ ~ --(@place)
        ~ (@test ? @int : @int) ~ id(@int) ~ fp(@int) ~ old(@arguments) ~ many(1, @any) ~ rand()
        ~ sizeof(@type) ~ sizeof(@any) ~ _Alignof(@type) ~ (@record).a ~ (@real < @real)
        ~ ({ @statements @int; }) ~ (p - (int *)@pointer) ~ strlen(@pointer) ~ (@int ?: @int)
        ~ printf(@string, @any) ~ scanf(@string, @pointer) ~ __builtin_offsetof(S, t[@int])
        ~ __builtin_mul_overflow(@int, @int, &l) ~ (@pointer == @pointer) ~ (int)@odd""",
    "real": """d ~ f ~ q ~ z ~ @realconstant ~ (@real @arithmetic @real) ~ (float)@int ~ -(@real)
        ~ (__real__ @real) ~ (__imag__ z = @real) ~ (z *= @real) ~ (f += @int) ~ d++""",
    "pointer": """p ~ t ~ any ~ @address ~ @string ~ (@pointer + @int) ~ malloc(@int) ~ &@place
        ~ (char *)@int ~ (@test ? @pointer : 0) ~ memcpy(@pointer, @pointer, @int) ~ p++ ~ s.n
        ~ __builtin_alloca(@int) ~ (int[]){ @int } ~ (@record).t ~ (@type *)@pointer""",
    "record": """s ~ u ~ ss[@int] ~ same(s) ~ (S){ @items } ~ (s = *s.n) ~ (@test ? s : same(s))
        ~ (U)l ~ ({ @statement s; })""",
    "address": "v ~ &s.h ~ id ~ &v[@constant] ~ (t + 1) ~ &ss[1].t[@constant] ~ far ~ &(int){1}",
    "constant": """@small ~ @small ~ @number ~ @number ~ (@constant @operator @constant) ~ E1 ~ k
        ~ (@prefix @constant) ~ (@scalar)@realconstant ~ (@scalar)@constant ~ sizeof(@type)
        ~ (@constant ? @constant : @constant) ~ (@string[@small])""",
    "realconstant": """1.5 ~ 0.0 ~ 1e400 ~ 1e-4950L ~ 0x1p-1074 ~ 3e38f ~ 2.0i ~ __builtin_nan("")
        ~ (@realconstant @arithmetic @realconstant) ~ -(@realconstant) ~ (double)@constant""",
    "small": "1 ~ 0 ~ 2 ~ 3 ~ 4 ~ 8 ~ 16",
    "number": r"""-1 ~ 31 ~ 32 ~ 64 ~ 127 ~ 255 ~ 65536 ~ 2147483647 ~ 0x80000000 ~ 4294967296
        ~ 9223372036854775807 ~ 18446744073709551615u ~ 'a' ~ '\377' ~ L'\xffffffff' ~ 'abcde'
        ~ ((__int128)1 << 100) ~ 0b11 ~ 077""",
    "string": r""""ab" ~ "" ~ "%d %s" ~ "%*.*f%n%" ~ "%2$d%[^" ~ "%99999999999d" ~ L"w\x100"
        ~ u8"\0\377" ~ "a" U"b" ~ __func__""",
    "prefix": "- ~ + ~ ! ~ @tilde",
    "arithmetic": "+ ~ - ~ * ~ /",
    "operator": "+ ~ - ~ * ~ / ~ % ~ << ~ >> ~ & ~ | ~ ^ ~ < ~ >= ~ == ~ != ~ && ~ ||",
    "update": "= ~ += ~ -= ~ *= ~ /= ~ %= ~ <<= ~ >>= ~ &= ~ ^=",
}
CHOICES = {name: [choice.strip() for choice in rule.split("~")] for name, rule in _RULES.items()}
CHOICES["tilde"] = ["~"]
CHOICES["builtin"] = list(BUILTINS)


def program(random):
    text = derive(random, "program", random.choice((10, 15, 25, 40, 70))) + "\n"
    for names, line in reversed(_DECLARED.items()):
        if re.search(rf"\b({names.replace(' ', '|')})\b", text):
            text = f"{line}\n{text}"
    return text


def derive(random, name, fuel):
    """Each choice uses up some `fuel`."""
    names = chain(random.sample(("a", "t", "n", "len", "size"), 5), map("x{}".format, count()))

    def expand(name, depth):
        nonlocal fuel
        if name == "fresh":
            return next(names)
        fuel -= 1
        choices = CHOICES[name]
        choice = random.choice(choices) if fuel > 0 and depth < 12 else choices[0]
        return re.sub(r"@([a-z]+)", lambda found: expand(found[1], depth + 1), choice)

    return expand(name, 0)
