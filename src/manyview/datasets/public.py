"""Public data sets by name, fetched from pinned sources."""

import os
import tomllib
from dataclasses import dataclass
from importlib import resources
from os import PathLike
from pathlib import Path

import pandas as pd

from manyview.data.multiview import MultiView
from manyview.datasets.mnist import noisy_mnist
from manyview.errors import InputError
from manyview.io.reading import read


@dataclass(frozen=True)
class Source:
    creators: str
    terms: str
    files: dict[str, str]  # path within the data folder -> SHA-256, or "" where only the commit in `url` pins it
    url: str = ""  # of the one file, or of the folder of several; empty if the files were converted


CATALOGUE = {
    name: Source(**entry)
    for name, entry in tomllib.loads(
        resources.files("manyview.datasets").joinpath("catalogue.toml").read_text()
    ).items()
}


def _source(name: str) -> Source:
    if name not in CATALOGUE:
        raise InputError(f"There is no data set {name!r}. The sets are: {', '.join(CATALOGUE)}.")
    return CATALOGUE[name]


def credit(name: str) -> str:
    """Whom to cite for a data set, and its terms as far as they are known."""
    source = _source(name)
    return f"{name}: {source.creators}. Terms: {source.terms}."


def fetch(name: str, folder: str | PathLike[str] | None = None) -> list[Path]:
    """The set's files in `folder`, downloading those that are not there. A file that is there is never replaced.

    The folder is by default that in MANYVIEW_DATA, or else the user's cache.
    """
    import pooch

    source, home = _source(name), Path(folder or os.environ.get("MANYVIEW_DATA") or pooch.os_cache("manyview"))
    for file, digest in source.files.items():
        path = home / file
        if path.exists():
            # MNIST's bytes depend on who compressed them.
            if source.url and digest and pooch.file_hash(path) != digest:
                raise InputError(f"{path} differs from the pinned copy of {name}. Move it away to fetch that copy.")
        elif not source.url:
            raise InputError(f"{name} has no pinned download in this form. Put {file} into {home}.")
        else:
            url = source.url + path.name if source.url.endswith("/") else source.url
            try:
                pooch.retrieve(url, digest or None, path.name, path.parent)
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot fetch {name} from {url}: {error}") from error
    return [home / file for file in source.files]


def load(name: str, folder: str | PathLike[str] | None = None) -> MultiView:
    """A public set with its labels, in the order of its files, which is often by class: shuffle before scoring.

    "mnist" gives Noisy MNIST, "tcga_breast" its training part, and "Cora" its citations and contents.
    """
    paths = fetch(name, folder)
    home = paths[0].parent
    if name == "mnist":
        data = noisy_mnist(home)
    elif name == "tcga_breast":
        data = read(
            {view: home / f"train_{view}.csv" for view in ("mrna", "mirna", "protein")},
            labels=home / "train_subtype.csv",
        )
    elif name == "nutrimouse":
        data = read([home / "gene.csv", home / "lipid.csv"], labels=home / "genotype.csv")
    elif name == "bmmc_cite":
        counts = read({"rna": paths[0], "protein": paths[1]}, layer="counts")
        solution = read(paths[2], labels="cell_type")
        data = counts.with_labels(pd.Series(solution.labels, solution.ids))
    else:
        data = read(paths, views=["coracites", "coracontent"] if name == "Cora" else ())
    data.notes.append(credit(name))
    return data
