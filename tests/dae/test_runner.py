import shutil

import pytest
import torch

from tabdae.dae.compiling import compile_step, fingerprint
from tabdae.dae.optimisers import ClippedAdam
from tabdae.dae.runner import Runner

GENERATOR = torch.Generator().manual_seed(0)
TABLE = torch.randn(50, 4, generator=GENERATOR)
BATCHES = torch.randint(50, (30, 8), generator=GENERATOR)
START = torch.randn(3, generator=GENERATOR)
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")


def squares(weights, table, rows):
    return (table[rows, :3] @ weights["slopes"] - table[rows, 3]).square().mean()


def train(compiled, device="cpu", clip=1.0):
    optimiser = ClippedAdam(lr=0.05, weight_decay=0.01, clip=clip)
    runner = Runner({"slopes": START.to(device)}, squares, optimiser, (TABLE.to(device),), compiled)
    reports = torch.cat([runner.run(zip(half)) for half in BATCHES.to(device).chunk(2)])
    return runner.flat.cpu(), reports.cpu()


def test_the_runner_takes_the_steps_of_torchs_own_adam_and_clipping():
    slopes, reports = START.clone().requires_grad_(), []
    optimiser = torch.optim.Adam([slopes], lr=0.05, weight_decay=0.01)
    for rows in BATCHES:
        optimiser.zero_grad()
        (loss := squares({"slopes": slopes}, TABLE, rows)).backward()
        reports.append([loss.item(), torch.nn.utils.clip_grad_norm_(slopes, 1.0).item()])
        optimiser.step()
    expected = slopes.detach(), torch.tensor(reports)
    torch.testing.assert_close(train(compiled=False), expected, atol=1e-4, rtol=1e-4)


@needs_compiler
@pytest.mark.filterwarnings("error:training without")
def test_one_compiled_step_serves_any_clip_with_the_same_bytes_cold_or_warm(tmp_path, monkeypatch):
    monkeypatch.setenv("TABDAE_CACHE", str(tmp_path))
    cold = train(compiled=True)
    torch.testing.assert_close(train(compiled=True), cold, atol=0, rtol=0)
    torch.testing.assert_close(cold, train(compiled=False), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(train(True, clip=0.1), train(False, clip=0.1), atol=1e-4, rtol=1e-4)
    assert len(list(tmp_path.iterdir())) == 1


def test_without_a_compiler_the_step_is_the_plain_one(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    torch.testing.assert_close(train(compiled=True), train(compiled=False), atol=0, rtol=0)


@needs_compiler
def test_a_torch_without_the_private_loader_trains_by_the_plain_step(tmp_path, monkeypatch):
    monkeypatch.setenv("TABDAE_CACHE", str(tmp_path))
    monkeypatch.delattr(torch._C._aoti, "AOTIModelPackageLoader")
    with pytest.warns(UserWarning, match="without a compiled step"):
        trained = train(compiled=True)
    torch.testing.assert_close(trained, train(compiled=False), atol=0, rtol=0)


@needs_compiler
def test_a_slice_of_a_tensor_is_not_read_as_if_it_were_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("TABDAE_CACHE", str(tmp_path))
    column = torch.arange(6.0).view(3, 2)[:, 0]
    with pytest.warns(UserWarning, match="must be dense"):
        step = compile_step(lambda cells: cells + 1, [column])
    assert step(column).tolist() == [1, 3, 5]


def test_processors_that_share_a_cache_do_not_share_machine_code(tmp_path, monkeypatch):
    compiler = tmp_path / "c++"
    compiler.write_text('#!/bin/sh\necho "#define $FEATURE 1"\n')
    compiler.chmod(0o700)
    monkeypatch.setenv("CXX", str(compiler))
    digests = []
    for feature in ("__AVX512F__", "__AVX512BF16__", "__AVX512F__"):
        monkeypatch.setenv("FEATURE", feature)
        digests.append(fingerprint(torch.neg, [START]))
    assert digests[0] == digests[2] != digests[1]


@needs_compiler
def test_a_fingerprint_changes_with_the_code_and_its_constants_but_not_with_its_inputs():
    def digest(step, size=3, value=1.0):
        return fingerprint(step, [torch.full((size,), value), torch.ones(size)])

    ones, zeros = torch.ones(3), torch.zeros(3)
    assert digest(lambda a, b: a - 2 * b) == digest(lambda a, b: a - 2 * b, value=5.0)
    digests = [
        digest(lambda a, b: a - 2 * b),
        digest(lambda a, b: a - 2 * b, size=4),
        digest(lambda a, b: a - 3 * b),
        digest(lambda a, b: a + 2 * b),
        digest(lambda a, b: b - 2 * a),
        digest(lambda a, b: a - ones),
        digest(lambda a, b: a - zeros),
    ]
    assert len(set(digests)) == len(digests)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_cuda_graph_takes_the_steps_of_the_cpu_and_repeats_them():
    replayed = train(compiled=True, device="cuda")
    torch.testing.assert_close(replayed, train(compiled=False), atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(replayed, train(compiled=True, device="cuda"), atol=0, rtol=0)
