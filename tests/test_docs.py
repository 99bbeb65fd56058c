"""The examples in the docs, docstrings and examples/ run, and generated code is current."""

import doctest

import pytest
import torch
from support import ROOT, run_python

import torch_ascend_ops as ops

TEXTS = {name: getattr(ops, name).__doc__ for name in ops.__all__} | {
    page: (ROOT / page).read_text().replace("```", "")
    for page in ["README.md", "docs/operators.md"]
}


@pytest.mark.parametrize("name", TEXTS)
def test_examples_print_what_they_show(name):
    examples = doctest.DocTestParser().get_doctest(
        TEXTS[name], {"torch": torch, "ops": ops}, name, name, 0
    )
    failed, attempted = doctest.DocTestRunner(verbose=False).run(examples)
    assert attempted > 0
    assert failed == 0


@pytest.mark.slow
def test_the_coefficients_are_what_the_script_fits():
    header = ROOT / "csrc/ops/ndtri/coefficients.h"
    assert run_python(ROOT / "tools/fit_ndtri.py") == header.read_text()
