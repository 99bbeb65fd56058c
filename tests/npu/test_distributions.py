"""After accelerate_torch, a training step with torch.distributions never leaves the device."""

import contextlib
import fnmatch
import re

import pytest
import torch
from support import ROOT, values_and_gradients
from support.families import FAMILIES, step
from support.oracles import ORACLES
from torch import distributions as d
from torch.utils._python_dispatch import TorchDispatchMode

import torch_ascend_ops as ops

PAGE = (ROOT / "docs/distributions.md").read_text()


def cells(row):
    """The second cell of each table row on the page that starts so."""
    return re.findall(f"^\\| {row} \\|(.*?)\\|", PAGE, re.MULTILINE)


def families_in(row):
    return set(cells(row)[-1].strip().split(", "))


@pytest.fixture(autouse=True)
def _no_validation(monkeypatch):
    """torch's checks of the arguments wait for the device, to raise their errors."""
    monkeypatch.setattr(d.Distribution, "_validate_args", False)


def parameters():
    return (torch.rand(2, 5, 3) * 4 + 0.5).npu().unbind()


class WaitingOperators(TorchDispatchMode):
    def __init__(self, sim):
        super().__init__()
        self.sim, self.names = sim, set()

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        before = self.sim.counters()["host_waits"]
        result = op(*args, **kwargs or {})
        if self.sim.counters()["host_waits"] > before:
            self.names.add(op.overloadpacket.__name__)
        return result


@pytest.mark.sim
@pytest.mark.filterwarnings("ignore:Singular sample", "ignore:Cannot create tensor with internal")
def test_the_docs_say_which_distributions_leave_or_wait(sim):
    def survey():
        leaving, waiting = set(), set()
        for name in FAMILIES:
            inputs = parameters()
            before = sim.counters()["host_waits"]
            # Torch's igamma has no gradient by its first argument.
            with WaitingOperators(sim) as operators, contextlib.suppress(NotImplementedError):
                step(name, *inputs)
            if operators.names - {"_local_scalar_dense", "index"}:  # Those only read a value.
                leaving.add(name)
            elif sim.counters()["host_waits"] > before:
                waiting.add(name)
        return leaving, waiting

    before, _ = survey()
    ops.accelerate_torch()
    try:
        after, waiting = survey()
    finally:
        ops.accelerate_torch(False)
    assert families_in("Always stay") == FAMILIES.keys() - before
    assert families_in("Stay after the call") == before - after
    assert families_in("Still leave") == after
    assert {
        name
        for name in FAMILIES
        if re.search(f"\\b{name}\\b", "".join(cells("To (?:copy|read) .*?")))
    } == waiting


@pytest.mark.sim
@pytest.mark.parametrize(
    ("concentration", "ends"), [(1e-4, False), (0.1, True), (1e3, True), (1e8, False)]
)
def test_von_mises_may_never_find_a_sample(concentration, ends):
    class Impatient(TorchDispatchMode):
        rounds = 0

        def __torch_dispatch__(self, op, types, args=(), kwargs=None):
            self.rounds += op.overloadpacket is torch.ops.aten.rand
            if self.rounds > 60:
                raise TimeoutError
            return op(*args, **kwargs or {})

    family = d.VonMises(torch.zeros(9).npu(), torch.full((9,), concentration).npu())
    with Impatient(), contextlib.nullcontext() if ends else pytest.raises(TimeoutError):
        assert family.sample().isfinite().all()


@pytest.mark.npu
@pytest.mark.parametrize("name", sorted(families_in("Stay after the call") | {"VonMises"}))
@pytest.mark.no_launch("it needs nothing of ours", name=["VonMises"])
def test_a_step_agrees_with_the_cpu(accelerated, name, monkeypatch):
    a, b = parameters()
    value = FAMILIES[name](a, b).sample()
    actual = step(name, a, b, value)
    monkeypatch.setattr(torch.special, "gammainc", ops.gammainc)  # Torch's lacks a gradient.
    wanted = step(name, *(x.cpu().double() for x in (a, b, value)))
    torch.testing.assert_close(
        actual, wanted, rtol=1e-3, atol=1e-3, check_device=False, check_dtype=False
    )


@pytest.mark.npu
@pytest.mark.parametrize("name", ["Beta", "Cauchy", "Gamma", "NegativeBinomial"])
def test_a_step_can_be_captured(accelerated, name):
    inputs, graph = parameters(), torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        results = step(name, *inputs)
    for seed in 1, 2:
        torch.npu.manual_seed(seed)
        graph.replay()
        torch.npu.manual_seed(seed)
        torch.testing.assert_close(results, step(name, *inputs), rtol=0, atol=0)


@pytest.mark.npu
def test_integer_counts_are_scored_in_a_graph(accelerated):
    rate, counts, graph = (
        parameters()[0],
        torch.zeros(5, 3, dtype=torch.int64).npu(),
        torch.npu.NPUGraph(),
    )
    with torch.npu.graph(graph):
        result = d.Poisson(rate).log_prob(counts)
    counts += 7
    graph.replay()
    torch.testing.assert_close(result.cpu(), d.Poisson(rate.cpu()).log_prob(counts.cpu()))


@pytest.mark.npu
@pytest.mark.parametrize("name", ["Beta", "Binomial", "Dirichlet", "Gamma", "Poisson"])
def test_sampling_compiles_once_for_all_batch_sizes(accelerated, name):
    def twice(a, b):
        family = FAMILIES[name](a, b)
        draw = family.rsample if family.has_rsample else family.sample
        return draw() * a - draw() * b

    torch.compiler.reset()
    compiled = torch.compile(twice, fullgraph=True, dynamic=True, backend="aot_eager")
    for rows, stance in (5, "default"), (9, "fail_on_recompile"):
        inputs, results = (torch.rand(2, rows, 3) * 4 + 0.5).npu(), []
        for function in compiled, twice:
            torch.npu.manual_seed(1)
            with torch.compiler.set_stance(stance):
                results.append(values_and_gradients(function, *inputs))
        torch.testing.assert_close(*results)


def call_special(name, x):
    function = getattr(torch.special, name)
    others = {"polygamma": (2, x), "multigammaln": (x, 2)}
    if name.endswith(("softmax", "logsumexp")):
        return function(x, 0)
    takes_two = re.search("polynomial|gammainc|xlog|zeta", name)
    return function(*others.get(name, [x, x] if takes_two else [x]))


@pytest.mark.sim
def test_the_docs_say_which_special_functions_leave(measure):
    def leaving():
        return {name for name in names if measure(call_special, name, x)[1]["host_waits"]}

    def listed(row):
        patterns = re.findall("`(.*?)`", cells(row)[0])
        return {name for pattern in patterns for name in fnmatch.filter(names, pattern)}

    names, x = torch.special.__all__, torch.ones(3).npu()
    served = {name for name, oracle in ORACLES.items() if oracle.stock}
    before = leaving()
    ops.accelerate_torch()
    after = leaving()
    ops.accelerate_torch(False)
    assert listed("Always stay") == set(names) - before
    assert listed("Stay after the call") | served == before - after
    assert set() < listed("Still leave") <= after
