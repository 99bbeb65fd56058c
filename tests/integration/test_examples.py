"""Each example learns on the CPU, and runs on the NPU without leaving it."""

import json
import math
import re
import sys

import pytest
from support import ROOT, run_python, torchrun

EXAMPLES = ROOT / "examples"
METRICS = {
    "mixture_of_experts": "Test accuracy",
    "gaussian_copula": "the copula",
    "student_copula": "by energy score",
    "binary_codes": "learned codes",
    "dirichlet_topics": "of the topics",
    "policy_gradient": "Entropy at first and last",
}


def numbers(output, label):
    return [float(word.rstrip("%")) for word in re.search(f"{label}: (.*)", output)[1].split()]


def train(name, tmp_path, *options):
    output = run_python(EXAMPLES / f"{name}.py", "--plot", tmp_path / "plot.png", *options)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    return output


def assert_experts_learn_and_even_out(output):
    assert numbers(output, "Test accuracy")[0] > 0.88
    assert max(numbers(output, "Load at first")) > 30
    assert all(12 < share < 22 for share in numbers(output, "Load at last"))


def test_quickstart(tmp_path):
    output = run_python(EXAMPLES / "quickstart.py", cwd=tmp_path)
    assert "[178, 182, 177, 183, 181, 182, 181, 179, 174, 180]" in output
    assert float(re.search(r"([\d.]+)% of the time", output)[1]) > 90


@pytest.mark.slow
def test_mixture_of_experts_with_inductor(tmp_path):
    assert_experts_learn_and_even_out(train("mixture_of_experts", tmp_path, "--device=cpu"))


@pytest.mark.slow
def test_mixture_of_experts_on_two_ranks():
    script = EXAMPLES / "mixture_of_experts.py"
    assert_experts_learn_and_even_out(torchrun(script, "--device=cpu", "--backend=aot_eager"))


def test_gaussian_copula(tmp_path):
    output = train("gaussian_copula", tmp_path, "--device=cpu")
    assert numbers(output, "the copula")[0] > numbers(output, "plain Gaussian")[0] + 1


def test_student_copula(tmp_path):
    output = train("student_copula", tmp_path, "--device=cpu")
    assert numbers(output, "by likelihood")[0] > numbers(output, "plain Gaussian")[0] + 1
    assert numbers(output, "by energy score")[0] > numbers(output, "at the start")[0] + 3


def test_binary_codes(tmp_path):
    output = train("binary_codes", tmp_path, "--device=cpu", "--steps=300")
    learned, rescored = numbers(output, "learned codes")
    assert rescored > learned > numbers(output, "random codes")[0] + 0.03


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("npu", marks=[pytest.mark.npu, pytest.mark.slow])]
)
def test_dirichlet_topics(tmp_path, device):
    output = train("dirichlet_topics", tmp_path, f"--device={device}")
    assert numbers(output, "of the topics")[0] > numbers(output, "independent pixels")[0] + 5


def assert_the_policy_learns(output):
    first, last = numbers(output, "Reward at first and last")
    assert first < 0.5 < 0.8 < last
    first, last = numbers(output, "Entropy at first and last")
    assert last < first / 4


@pytest.mark.slow
def test_policy_gradient(tmp_path):
    assert_the_policy_learns(train("policy_gradient", tmp_path, "--device=cpu"))


@pytest.mark.sim
@pytest.mark.parametrize("name", METRICS)
def test_a_few_steps_on_the_default_device_in_strict_mode(name):
    program = f"""if True:
        import runpy, ascend_sim
        runpy.run_module("{name}", run_name="__main__")
        assert ascend_sim.counters()["launches"] > 0
    """
    output = run_python("-c", program, "--steps=3", cwd=EXAMPLES, TORCH_ASCEND_OPS_STRICT="1")
    assert math.isfinite(numbers(output, METRICS[name])[0])


DECODING = """if True:
    import json, ascend_sim, torch, xgrammar, constrained_decoding as example
    def generate(make_processor, device):
        before = ascend_sim.counters()["host_waits"]
        texts = example.generate(make_processor(example.make_grammar()), device, 0)
        return texts, ascend_sim.counters()["host_waits"] - before
    theirs, their_waits = generate(xgrammar.contrib.hf.LogitsProcessor, "npu")
    ours, our_waits = generate(example.GrammarProcessor, "npu")
    assert ours == theirs and len(set(ours)) > 1
    assert all(json.loads(text).keys() == {"colour", "count", "ripe"} for text in ours)
    print("Waits:", our_waits, their_waits)
"""

EXPERTS = """if True:
    import torch, transformers
    sizes = dict(vocab_size=50, hidden_size=16, intermediate_size=16, num_hidden_layers=1)
    sizes |= dict(num_attention_heads=2, num_key_value_heads=2, num_experts_per_tok=2)
    for config in (
        transformers.MixtralConfig(num_local_experts=4, **sizes),
        transformers.Qwen3MoeConfig(num_experts=4, moe_intermediate_size=16, **sizes),
    ):
        model = transformers.AutoModelForCausalLM.from_config(config)
        ids = torch.randint(50, (2, 9))
        expected = model(ids).logits
        torch.testing.assert_close(model.npu()(ids.npu()).logits.cpu(), expected)
"""


def on_chip(soc, program):
    launcher = [ROOT / "tests/sim/run.py", "--soc", soc, "--", sys.executable]
    return run_python(*launcher, "-c", program, cwd=EXAMPLES, TORCH_ASCEND_OPS_STRICT="1")


@pytest.mark.slow
def test_constrained_decoding_writes_json():
    output = run_python(EXAMPLES / "constrained_decoding.py", "--device=cpu")
    assert [json.loads(line)["count"] < 100 for line in output.splitlines()[-4:]] == [True] * 4


@pytest.mark.sim
@pytest.mark.slow
@pytest.mark.parametrize("soc", ["Ascend950PR_9599", "Ascend910B1"])
def test_constrained_decoding_waits_less_than_xgrammar_for_the_same_tokens(soc):
    ours, theirs = numbers(on_chip(soc, DECODING), "Waits")
    print(f"\n{soc}: {ours:g} waits, against {theirs:g}")
    assert ours < theirs


@pytest.mark.sim
@pytest.mark.slow
@pytest.mark.parametrize("soc", ["Ascend950PR_9599", "Ascend910B1"])
def test_policy_gradient_on_the_device(soc):
    assert_the_policy_learns(on_chip(soc, "import policy_gradient; policy_gradient.main()"))


@pytest.mark.sim
@pytest.mark.slow
def test_the_mixtures_of_experts_of_transformers_run_on_the_simulator():
    on_chip("Ascend910B1", EXPERTS)
