import os
import subprocess
import sys

import pytest

from teachlib.publishing.errors import BookError
from teachlib.publishing.new import contents, new


def files_in(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.mark.parametrize("name", ["README.md", "notebooks", "book/index.md"])
def test_new_writes_nothing_when_a_file_is_in_the_way(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = files_in(tmp_path)
    with pytest.raises(BookError, match=f"{name} already exists"):
        new(tmp_path)
    assert files_in(tmp_path) == before


def test_new_joins_files_that_are_not_in_the_way(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    new(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert len(files_in(tmp_path)) == len(contents()) + 1


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_writes_the_whole_book(tmp_path, route):
    def run(*command, **options):
        subprocess.run(command, check=True, cwd=tmp_path, **options)

    new(source := tmp_path / "source")
    original = files_in(source)
    if route == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", source)
        (package,) = tmp_path.glob("dist/*.whl")
    else:
        git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "The book"]):
            run(*git, *step)
        package = f"git+{source.as_uri()}"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", "site", package)
    # A mark shows that the copy comes from the installed package, and not from the checkout.
    (tmp_path / "site/teachlib/_book/LICENSE").write_text("installed")
    run("site/bin/teachlib", "new", "copy", env=os.environ | {"PYTHONPATH": "site"})
    copy = files_in(tmp_path / "copy")
    assert [str(name) for name in original | copy if original.get(name) != copy.get(name)] == [
        "LICENSE"
    ]
    assert os.access(tmp_path / "copy/.ci/run", os.X_OK)
