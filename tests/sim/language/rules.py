"""What bisheng is known to accept, checked with clang 15, on which it is based.

The rules come from the vendor's docs, and from what its shipped kernels never do. Needs run.py.
"""

import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
COMPILER, QUERY = "clang++-15", "clang-query-15"

# prelude.h gives the attributes.
DEFINITIONS = {
    "ours": "unless(anyOf(isExpansionInSystemHeader(), "
    'isExpansionInFileMatching("sim/core/|prelude.h")))',
    "simdEntry": 'functionDecl(hasAttr("attr::NoSplitStack"))',
    "simdCallee": 'functionDecl(hasAttr("attr::NoInstrumentFunction"))',
    "simtEntry": 'functionDecl(hasAttr("attr::DisableTailCalls"))',
    "simtCallee": 'functionDecl(hasAttr("attr::NoStackProtector"))',
    "core": 'functionDecl(hasAttr("attr::NoDebug"))',
    "simd": "functionDecl(anyOf(simdEntry, simdCallee))",
    "simt": "functionDecl(anyOf(simtEntry, simtCallee))",
    "entry": "functionDecl(anyOf(simdEntry, simtEntry))",
    "device": "functionDecl(anyOf(simd, simt, core))",
    "written": "functionDecl(unless(isImplicit()), unless(isDefaulted()))",
    "simdApi": 'functionDecl(isExpansionInFileMatching("sim/reg.h"))',
    "simtApi": 'functionDecl(anyOf(isExpansionInFileMatching("simt_api/"), '
    'matchesName("^::(sim::(sim_)?thread_.*|fabsf|floorf|fmaf)$")))',
    "coreApi": 'functionDecl(isExpansionInFileMatching("kernel_operator.h|common_functions.h"))',
    "isRegister": "hasCanonicalType(hasDeclaration(cxxRecordDecl("
    'anyOf(isSameOrDerivedFrom("::sim::Register"), hasName("::sim::Mask")))))',
}


def _calls_outside(space, *allowed):
    target = f"functionDecl(written, unless(anyOf({', '.join(allowed)})))"
    calls = f"callExpr(callee({target})), cxxConstructExpr(hasDeclaration({target}))"
    return f"expr(ours, anyOf({calls}), forCallable({space}))"


# No matcher finds a pack, so this rule matches every parameter, and then reads its line.
NO_PACK = "no parameter pack"
SOURCE_RULES = {
    "register code calls only its own kind": _calls_outside("simd", "simdCallee", "simdApi"),
    "SIMT code calls only its own kind": _calls_outside("simt", "simtCallee", "simtApi"),
    "scalar code calls only its own kind": _calls_outside("core", "core", "coreApi"),
    "callees are forced inline": "functionDecl(ours, anyOf(simdCallee, simtCallee), "
    'unless(hasAttr("attr::AlwaysInline")))',
    "no double": 'expr(ours, hasType(hasCanonicalType(asString("double"))), forCallable(device))',
    "no lambda": "lambdaExpr(ours, forCallable(device))",
    "no static local": "varDecl(ours, isStaticLocal(), hasAncestor(device))",
    "register loops count in uint16_t from 0 by 1": "forStmt(ours, forCallable(simd), unless(allOf("
    'hasLoopInit(declStmt(hasSingleDecl(varDecl(hasType(asString("uint16_t")), '
    "hasInitializer(ignoringImpCasts(integerLiteral(equals(0)))))))), "
    'hasIncrement(unaryOperator(hasOperatorName("++"))))))',
    "no branch in register code": "stmt(ours, anyOf(whileStmt(), doStmt(), switchStmt(), "
    "ifStmt(unless(isConstexpr())), conditionalOperator()), forCallable(simd))",
    "vector functions take only pointers and scalars": "parmVarDecl(ours, "
    "hasType(hasUnqualifiedDesugaredType(type(anyOf(recordType(), referenceType())))), "
    "hasAncestor(entry))",
    NO_PACK: "parmVarDecl(ours, hasAncestor(functionDecl(anyOf(simd, simtEntry))))",
    "no register is returned": "functionDecl(ours, returns(isRegister))",
    "no class holds a register": "fieldDecl(ours, hasType(qualType(isRegister)))",
    "no cast between unsigned and float outside SIMT code": "castExpr(ours, anyOf("
    'allOf(hasCastKind("CK_IntegralToFloating"), hasSourceExpression(hasType(isUnsignedInteger()))'
    '), allOf(hasCastKind("CK_FloatingToIntegral"), hasType(isUnsignedInteger()))), '
    "forCallable(functionDecl(anyOf(core, simd))))",
}

# The sections that each applies to, and what the optimised IR of their functions must not hold.
CODE_RULES = {
    "no kernel is internal": ("kernel", r"\Adefine [^@]*\b(internal|private|hidden)\b"),
    "no call": ("simd|simt", r"\b(call|invoke) (?![^@\n]*@(llvm\.|instruction\(|_ZN3sim|sim_))"),
    "no stack slot": ("simd|simt", r"= alloca "),
    "no scalar float arithmetic": (
        "simd",
        r"= f(add|sub|mul|div|neg|cmp) |= (fpto[su]i|[su]itofp) |@llvm\.\w+\.f32",
    ),
    "no scalar division": ("simd", r"= [su](div|rem) "),
}


def _flags():
    folders = HERE.parent / "core/include", HERE.parents[2] / "csrc"
    toolkit = Path(os.environ["ASCEND_HOME_PATH"], "include")
    includes = [*(f"-I{folder}" for folder in folders), f"-isystem{toolkit}"]
    return ["-std=c++17", "-w", "-include", HERE / "prelude.h", *includes]


def _output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    # clang-query succeeds even if the source does not compile.
    assert done.returncode == 0, done.stdout + done.stderr
    assert not done.stderr, done.stderr
    return done.stdout


def violations_in_source(source):
    """Returns the places, as "file:line", that break each rule."""
    commands = [f"let {name} {matcher}" for name, matcher in DEFINITIONS.items()]
    commands += [f"match {matcher}" for matcher in SOURCE_RULES.values()]
    output = _output(QUERY, *(f"-c={command}" for command in commands), source, "--", *_flags())
    *answers, _ = re.split(r"^\d+ match(?:es)?\.$", output, flags=re.MULTILINE)
    broken = {}
    for rule, answer in zip(SOURCE_RULES, answers, strict=True):
        for place, line in re.findall(r'(\S+:\d+):\d+: note: "root" binds here\n(.*)', answer):
            if rule != NO_PACK or "..." in line:
                broken.setdefault(rule, set()).add(place)
    return broken


def device_functions(source):
    """Returns the section and the optimised IR of each kernel and vector function, by symbol."""
    options = ["-O2", "-fno-math-errno", "-ffp-contract=off", "-S", "-emit-llvm", "-o", "-"]
    code = _output(COMPILER, *_flags(), *options, source)
    pattern = r'^define [^@\n]*@"?([^"(]+)[^\n]* section "(kernel|simd|simt)".*?^}'
    found = re.finditer(pattern, code, re.MULTILINE | re.DOTALL)
    return {function[1]: (function[2], function[0]) for function in found}


def violations_in_code(functions):
    """Returns the symbols that break each rule."""
    broken = {}
    for rule, (sections, pattern) in CODE_RULES.items():
        for symbol, (section, code) in functions.items():
            if re.fullmatch(sections, section) and re.search(pattern, code):
                broken.setdefault(rule, set()).add(symbol)
    return broken
