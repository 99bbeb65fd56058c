"""The cost model reproduces the vendor's published measurements."""

import pytest
from measured import KERNELS, SAMPLES, modelled_us
from programs import compile_program

pytestmark = pytest.mark.sim


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_program(KERNELS, tmp_path_factory.mktemp("measured"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_within_a_factor_of_two(program, sample, request):
    if sample.kernel.startswith("sincos"):
        request.applymarker(pytest.mark.xfail(strict=True, reason="see docs/cost-model.md"))
    assert 0.5 <= modelled_us(program, sample) / sample.published_us <= 2


def test_division_is_not_free(program):
    divide, multiply = [sample for sample in SAMPLES if "division" in sample.name][:2]
    assert modelled_us(program, divide) > 1.05 * modelled_us(program, multiply)


def test_a_long_loop_fills_the_issue_queue(program):
    samples = [sample for sample in SAMPLES if "GELU" in sample.name and "vector" in sample.name]
    short, long, split = times = [modelled_us(program, sample) for sample in samples]
    assert times == pytest.approx([sample.published_us for sample in samples], rel=0.15)
    assert short < split < long
