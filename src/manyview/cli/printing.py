"""Summaries for the terminal."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

_MOST_LISTED = 20  # cluster sizes; about one line


def show(text: str = "") -> None:
    """Print text that may hold users' names, without the control codes that a terminal would obey."""
    click.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text))


def show_json(summary: Any) -> None:
    click.echo(json.dumps(summary, indent=2, default=str))


def show_table(rows: Any) -> None:
    from tabulate import tabulate

    show(tabulate(rows, "keys", "simple", disable_numparse=True, showindex=False))


def show_input(summary: dict[str, Any]) -> None:
    ids = f", ids {', '.join(summary['first_ids'])}, ..." if summary["first_ids"] else ", no ids"
    labels = f"; {summary['labelled']:,} labelled in {summary['classes']} classes" if summary["labelled"] else ""
    batches = f"; {summary['batches']} batches" if summary["batches"] else ""
    parts = "".join(f"; {size:,} {part}" for part, size in summary["parts"].items())
    show(f"{summary['samples']:,} samples{ids}{labels}{parts}{batches}\n")
    rows = [
        {"view": view["name"], "columns": f"{view['columns']:,}", "scaling": view["scaling"]}
        | {
            key.replace("_", " "): f"{view[key]:,}"
            for key in ("samples_without", "cells_filled")
            if any(one[key] for one in summary["views"])
        }
        | ({"weight": f"{view['weight']:.2f}"} if "weight" in view else {})
        for view in summary["views"]
    ]
    show_table(rows)
    if summary["notes"]:
        show("\n" + "\n".join(summary["notes"]))


def show_fit(summary: dict[str, Any]) -> None:
    if "recall" in summary:
        show_input(summary)
        show(f"\n{summary['method']} learned from the pairs in {summary['seconds']:.1f} s.")
        show(f"Of {summary['held_back']:,} samples held back, {summary['recall']:.0%} found their own partner first.")
        return
    for line in (summary["explanation"], *(f"Warning: {warning}" for warning in summary["warnings"])):
        show(click.wrap_text(line, 100) + "\n")
    show_input(summary)
    sizes = [f"{cluster['size']:,}" for cluster in summary["clusters"]]
    listed = ", ".join(sizes[:_MOST_LISTED]) + ", ..." * (len(sizes) > _MOST_LISTED)
    found = f"{len(sizes)} cluster{'s' * (len(sizes) != 1)}"
    show(f"\n{summary['method']} found {found} in {summary['seconds']:.1f} s, of size {listed}.")
    for line in summary["remarks"]:
        show(click.wrap_text(line, 100))
    if summary.get("covariates"):
        show("\nAgainst the clusters, with p adjusted for the number of columns:")
        show_table(
            [
                one | {"p": f"{one['p']:.2g}" if one["p"] >= 1e-15 else "< 1e-15"}
                for one in summary["covariates"][:_MOST_LISTED]
            ]
        )
    show_scores(summary.get("scores"))


def show_scores(scores: dict[str, float] | None) -> None:
    if scores:
        show(
            "\nAgainst the labels, in %: "
            + "  ".join(f"{name.upper().replace('_', '-')} {100 * score:.1f}" for name, score in scores.items())
        )


def show_written(paths: Sequence[Path]) -> None:
    show(f"\nWrote {', '.join(map(str, paths))}")
