import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController

import manyview as mv
from manyview import _threads
from manyview._arrays import unit_rows
from manyview.graph.neighbours import find_neighbours
from manyview.models.mvlnet import losses
from manyview.models.mvlnet.ranks import Ranks
from manyview.models.mvlnet.training import Trainer
from tests.conftest import QUICK, accuracy, planted, run


def test_losses_equal_equations_6_to_8():
    torch.manual_seed(0)
    m, n = 3, 5
    Y, W = torch.randn(m, n, 2), torch.rand(m, n, n)
    pairs = list(product(range(n), repeat=2))
    first = [sum(W[v, i, j] * (Y[v, i] - Y[v, j]).norm() ** 2 for i, j in pairs) / n**2 for v in range(m)]
    second = sum((Y[v, i] - Y[p, i]).norm() ** 2 for v, p in permutations(range(m), 2) for i in range(n)) / (n * m**2)
    within = losses.within_view_loss(Y[:, :, None], Y[:, None], W) / n**2
    cross = losses.cross_view_loss(Y, torch.full((m, n), 1 / m))
    assert_allclose(within, first, rtol=1e-5)
    assert_allclose(cross, second, rtol=1e-5)
    assert_allclose(losses.total_loss(within, cross, 0.3), 0.7 * sum(first) + 0.3 * second, rtol=1e-5)


def test_contrastive_loss_equals_equation_14():
    others = torch.tensor([[0.3, 0.4], [0.3, 0.4], [3.0, 4.0]])
    assert_allclose(
        losses.contrastive_loss(torch.zeros(3, 2), others, torch.tensor([True, False, False])), [0.25, 0.75, 0]
    )


@pytest.mark.parametrize("centre", [True, False])
def test_orthogonal_layer(centre):
    torch.manual_seed(0)
    rows, layer = (torch.randn(20, 4, dtype=torch.float64) + 2).requires_grad_(), mv.OrthogonalLayer(4, centre=centre)
    assert torch.autograd.gradcheck(layer, rows)
    outputs = layer(rows).detach()
    assert_allclose(outputs.T @ outputs / 20, np.eye(4), atol=1e-4)
    assert_allclose(layer.eval()(rows[:1]).detach(), outputs[:1])


def test_orthogonal_layer_survives_dependent_columns_and_skips_masked_rows():
    rows = torch.randn(10, 1).repeat(1, 30) * 1e4
    assert mv.OrthogonalLayer(30)(rows).isfinite().all()
    assert mv.OrthogonalLayer(3)(torch.zeros(2, 3)).isfinite().all()
    rows, layer = torch.randn(10, 2), mv.OrthogonalLayer(2)
    assert_allclose(layer(rows, torch.arange(10) < 6)[:6], layer(rows[:6]), atol=1e-5)


def retrieval(model, views, labels):
    return mv.mean_average_precision(
        model.transform_view(views[0], 0), labels, model.transform_view(views[1], 1), labels
    )


def test_only_the_cross_view_term_aligns_the_views():
    views, labels = planted(n=400, k=8)
    assert retrieval(mv.MvLNet(8, recipe=QUICK).fit(views), views, labels) > 0.98
    apart = [mv.MvLNet(8, recipe=QUICK, cross_view_weight=0, random_state=seed).fit(views) for seed in range(4)]
    # Tight classes in random order score the mean of 1/1 to 1/8 at most, which is 0.34.
    assert np.mean([retrieval(model, views, labels) for model in apart]) < 0.34


def test_the_seed_decides_the_model_and_the_global_generator_is_left_alone():
    views, before = planted()[0], torch.get_rng_state()
    first, same, other = (mv.MvLNet(3, recipe=QUICK, random_state=seed).fit(views).embedding_ for seed in (1, 1, 2))
    assert_array_equal(first, same)
    assert not np.allclose(first[:, :4], other[:, :4])
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    "options",
    [{"autoencoder": True}, {"siamese": True}, {"affinity": "knn"}, {"self_training": False}, {"n_components": 7}],
    ids=str,
)
def test_each_module_learns_with_three_views_and_absent_rows(options):
    views, labels = planted(n=300, widths=(12, 20, 8))
    views[0][:80], views[2][200:] = np.nan, np.nan
    model = mv.MvLNet(3, recipe=QUICK, **options).fit(views)
    assert accuracy(labels, model.labels_) > 0.97
    assert all(history[-1] < history[0] for history in model.loss_history_.values())
    assert model.transform_view(views[1], 1).shape == (300, options.get("n_components", 2))


def test_the_features_keep_what_the_views_share_within_a_cluster():
    """Each view has the same two hidden quantities, among ten of its own."""
    rng = np.random.default_rng(0)
    labels, hidden = rng.integers(2, size=1500), rng.normal(size=(1500, 2))
    views = [
        np.column_stack([6 * labels, hidden, rng.normal(size=(1500, 10))]) @ np.linalg.qr(rng.normal(size=(13, 13)))[0]
        for _ in range(2)
    ]

    def gap_to_nearest(schedule):
        model = mv.MvLNet(2, scaling="centred", recipe=mv.Recipe(embedding_schedule=schedule))
        features = unit_rows(model.fit(views).embedding_[:, 4:])
        return np.linalg.norm(hidden - hidden[find_neighbours(features, 1).indices[:, 0]], axis=1).mean()

    assert gap_to_nearest(mv.Schedule(9)) < 0.9 * gap_to_nearest(mv.Schedule(1, 1, learning_rate=1e-9))


def test_clusters_too_rare_for_a_batch():
    shares = 1 / np.arange(1, 41) ** 1.2
    views, labels = planted(n=6000, k=40, widths=(20, 30), noise=0.3, shares=shares / shares.sum())
    assert accuracy(labels, mv.MvLNet(40, recipe=replace(QUICK, embedding_widths=(128,))).fit_predict(views)) > 0.95


def test_a_hundred_clusters():
    views, labels = planted(n=1000, k=100, widths=(20, 30), noise=0.3)
    assert accuracy(labels, mv.MvLNet(100, recipe=replace(QUICK, embedding_widths=(256,))).fit_predict(views)) > 0.95


@pytest.mark.parametrize("preset", ["noisy_mnist", "caltech101_20", "wikipedia"])
def test_presets_hold_the_released_settings(preset):
    model = mv.MvLNet.from_paper(preset)
    recipe, schedule = model.recipe, model.recipe.embedding_schedule
    assert (model.cross_view_weight, recipe.siamese_widths, recipe.batch_neighbours, schedule.batch_size) == {
        "noisy_mnist": (0.001, (1024, 1024, 1024, 10), 5, 1024),
        "caltech101_20": (0.001, (2048, 1024, 512, 10), 20, 512),
        "wikipedia": (0.11, (2048, 1024, 1024, 100), 3, 128),
    }[preset]


def test_the_articles_alternating_training_learns():
    views, labels = planted(n=300, k=4, noise=0.8)
    model = mv.MvLNet.from_paper("wikipedia", max_epochs=3, n_clusters=4, n_components=4)
    model.recipe = replace(
        model.recipe, autoencoder_widths=(64, 10), siamese_widths=(64, 10), embedding_widths=(128, 128)
    )
    history = model.fit(views).loss_history_["embedding"]
    assert history[-1] < history[0] / 2
    assert accuracy(labels, model.labels_) > 0.95
    assert retrieval(model, views, labels) > 0.8


@pytest.mark.parametrize("stop_at", [2, 5, 8])
def test_training_resumes_to_the_same_model(tmp_path, monkeypatch, stop_at):
    views, path, batch, calls = planted()[0], tmp_path / "training", Trainer.batch, []

    def counted(*arguments):
        calls.append(None)
        if len(calls) == 20 * stop_at + 7:
            raise KeyboardInterrupt
        return batch(*arguments)

    model = mv.MvLNet(3, recipe=QUICK, autoencoder=True)
    unbroken = model.fit(views).embedding_
    monkeypatch.setattr(Trainer, "batch", counted)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(checkpoint=path).fit(views)
    assert_allclose(model.fit(views).embedding_, unbroken, atol=1e-6)
    assert len(calls) == 20 * sum(map(len, model.loss_history_.values())) + 7
    with pytest.raises(mv.InputError, match="other data or options"):
        model.fit(planted(seed=1)[0])


def test_a_killed_command_resumes(folder):
    command = "fit rna.csv protein.csv -k 3 --method mvlnet --checkpoint training --labels kinds.csv --json"
    with subprocess.Popen([sys.executable, "-m", "manyview", *command.split()]) as process:
        while process.poll() is None and not (folder / "training").exists():
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (folder / "model.manyview").exists()
    assert json.loads(run(command).stdout)["scores"]["acc"] == 1


def on_two_ranks(command, folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    launch = f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} {command}"
    paths = {"PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.run(
        [sys.executable, *launch.split()], cwd=folder, env=os.environ | paths, capture_output=True, timeout=200
    )


def test_two_ranks_reach_the_accuracy_of_one(tmp_path):
    views, labels = planted(n=1600, k=6, noise=1.4)
    for name, view in zip("ab", views, strict=True):
        np.save(tmp_path / name, view[:1001])
    done = on_two_ranks("-m manyview fit a.npy b.npy -k 6 --method mvlnet --json", tmp_path)
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout)["samples"] == 501
    unseen = [view[1001:] for view in views]
    alone = accuracy(labels[1001:], mv.MvLNet(6).fit([view[:1001] for view in views]).predict(unseen))
    assert accuracy(labels[1001:], mv.load(tmp_path / "model.manyview").predict(unseen)) >= alone - 0.015 > 0.9


def test_a_rank_may_lack_a_view_and_a_mistake_in_one_ranks_rows_stops_all(tmp_path):
    (tmp_path / "ranks.py").write_text("""
import numpy as np, pytest, torch.distributed
import manyview as mv
from manyview.models.mvlnet.ranks import process_group
from tests.conftest import QUICK, accuracy, planted
with process_group("cpu"):
    rank, (views, labels) = torch.distributed.get_rank(), planted(n=400)
    own, batch = [view[rank::2].copy() for view in views], np.arange(200) % 2
    own[1][: 200 * (rank == 0)] = np.nan
    model = mv.MvLNet(3, recipe=QUICK, distributed=True)
    model.fit(mv.MultiView([view + 2 * batch[:, None] for view in own], batch=batch))
    assert accuracy(labels[rank::2], model.labels_) > 0.98
    assert accuracy(labels, model.predict({"view2": views[1]})) > 0.98
    own[0][: rank == 0] = np.nan
    with pytest.raises(mv.InputError, match="rows of rank 0: Sample '0' has no values"):
        model.fit(own)
    with pytest.raises(mv.InputError, match="rows of rank 1: n_clusters is 3"):
        model.fit([view[: 2 if rank else None] for view in views])
""")
    done = on_two_ranks("ranks.py", tmp_path)
    assert done.returncode == 0, done.stderr.decode()


def test_with_nccl_even_a_small_fit_goes_to_the_gpu(monkeypatch):
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_backend", lambda: "nccl")
    assert (Ranks(True).device("auto"), Ranks(True).device("cuda:3"), Ranks().device("auto")) == (
        "cuda",
        "cuda:3",
        "auto",
    )
    with pytest.raises(mv.InputError, match="needs a GPU"):
        Ranks(True).device("cpu")


def test_work_is_shared_out_even_where_no_blas_can_be_seen(monkeypatch):
    monkeypatch.setattr(_threads, "_blas", lambda: ThreadpoolController().select(user_api="none"))
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "3")
    together = threading.Barrier(3, timeout=10)
    assert sorted(_threads.thread_map(lambda _: together.wait(), range(3))) == [0, 1, 2]


def test_no_thread_of_the_process_group_is_left_to_abort_the_exit():
    script = """
import psutil, torch
from manyview.models.mvlnet.ranks import process_group
before = psutil.Process().num_threads()
with process_group("cpu"):
    torch.optim.AdamW([torch.zeros(1, requires_grad=True)])
assert psutil.Process().num_threads() <= before
"""
    alone = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0", "RANK": "0", "WORLD_SIZE": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | alone, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@needs_a_gpu
@pytest.mark.parametrize(
    "model",
    [mv.AutoCluster(3), mv.JWHMSC(3), mv.MvLNet(3), mv.MvLNet(3, autoencoder=True, siamese=True, self_training=False)],
    ids=repr,
)
def test_on_a_gpu(model, tmp_path):
    views, labels = planted(n=5000)
    views[1][:500] = np.nan
    assert accuracy(labels, model.set_params(device="cuda").fit_predict(views)) > 0.99
    mv.save(model, tmp_path / "model.manyview")
    assert accuracy(labels, mv.load(tmp_path / "model.manyview").predict(views)) > 0.99


@needs_a_gpu
def test_a_matcher_learns_the_same_on_a_gpu():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(2000, 12))
    views = [np.tanh(hidden @ rng.normal(size=(12, 30))) + 0.3 * rng.normal(size=(2000, 30)) for _ in range(2)]
    cpu, gpu = (mv.Matcher(device=device).fit(views).transform_view(views[0], 0) for device in ("cpu", "cuda"))
    assert_allclose(gpu, cpu, atol=0.01)


@pytest.mark.parametrize(
    "method", [mv.AutoCluster, lambda k, **options: mv.MvLNet(k, recipe=QUICK, siamese=True, **options)]
)
def test_the_tensor_path_that_a_gpu_takes_works_on_the_cpu(method):
    views, labels = planted()
    assert accuracy(labels, method(3, device="cpu:0").fit_predict(views)) == 1


def test_noisy_mnist(real):
    train, test = mv.datasets.noisy_mnist(real / "mnist", n_train=5000, n_test=5000).split()
    assert accuracy(test.labels, mv.MvLNet(10).fit(train).predict(test)) > 0.985
