"""The Python of the README, of the manual and of the notebook runs."""

import re

import nbclient
import nbformat
import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/plans.md", "docs/package.md"])
def test_a_page_runs(page, root, tmp_path, monkeypatch):
    (tmp_path / "models").symlink_to(root / "models")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(encoding="utf-8"), flags=re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})  # noqa: S102


def test_the_notebook_shows_equations_and_an_animation(root):
    notebook = nbclient.execute(nbformat.read(root / "examples/ball_on_beam.ipynb", as_version=4))
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert "text/latex" in shown[0]
    assert "<iframe" in shown[-1]["text/html"]
