"""What a target's name means, and which environment is used."""

import subprocess
import sys
import venv
from pathlib import Path

import pytest

from merger.checking.languages import language_of
from merger.checking.python.environment import usual_interpreter
from merger.checking.python.locating import files_of, located
from merger.frontend.source import InputError


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "VIRTUAL_ENV", "CONDA_PREFIX":
        monkeypatch.delenv(name, raising=False)
    touch("pyproject.toml")


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("raise SystemExit('it was run')\n")


def environment(name):
    venv.create(name, symlinks=True)
    return str(Path(name, "bin", "python").absolute())


def test_a_project_is_what_it_would_install():
    own = ["shop/__init__.py", "shop/testing.py", "shop/tools/x.py", "single.py"]
    touch(*own, "setup.py", "noxfile.py", "docs/conf.py", "tests/a.py", "shop/tests/a.py")
    touch("shop/_inner.py", "shop/cart_test.py", "env/pyvenv.cfg", "env/lib/a.py")
    assert files_of(".") == (own, None)
    touch("src/cart/__init__.py")
    assert files_of(".") == (["src/cart/__init__.py"], None)


def test_a_name_is_looked_for_here_and_in_src():
    touch("src/shop/__init__.py", "src/shop/cart.py", "tax.py")
    assert language_of(["."]) == language_of(["shop.cart:Cart.add"]) == "Python"
    assert language_of(["gone.c"]) == language_of(["shop", "a.c"]) == "C"
    assert located("shop", None) == "src/shop"
    assert located("shop:total", None) == "src/shop/__init__.py:total"
    assert located("shop.cart:Cart.add", None) == "src/shop/cart.py:Cart.add"
    assert located("tax", None) == "tax.py"


def test_an_installed_package_is_found_without_running_any_of_it():
    python = environment("elsewhere")
    [site] = Path("elsewhere").absolute().glob("lib/*/site-packages")
    touch(site / "shop" / "__init__.py", site / "shop" / "cart.py", "json.py")
    assert located("shop.cart:f", python) == f"{site}/shop/cart.py:f"
    with pytest.raises(InputError, match=r"no module of that name in .*elsewhere"):
        located("shop.gone", python)
    with pytest.raises(InputError, match="sys is not written in Python"):
        located("sys", python)


def test_the_active_environment_comes_before_the_projects(monkeypatch):
    touch("src/shop/cart.py")
    assert usual_interpreter("shop", pytest.fail) is None
    own, other = environment(".venv"), environment("other")
    assert usual_interpreter("shop", pytest.fail) == own
    assert usual_interpreter("src/shop/cart.py:f", pytest.fail) == own
    monkeypatch.setenv("VIRTUAL_ENV", "other")
    assert usual_interpreter("shop", pytest.fail) == other
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert usual_interpreter("shop", pytest.fail) is None


@pytest.mark.parametrize("way", ["unpacked", "cloned"])
def test_an_environment_that_came_with_the_code_is_not_run(way):
    if way == "unpacked":
        environment("made-elsewhere")
        Path("made-elsewhere").rename(".venv")
    else:
        environment(".venv")
        subprocess.run("git init -q && git add -f .venv/pyvenv.cfg", shell=True, check=True)
    warnings = []
    assert usual_interpreter("shop", warnings.append) is None
    assert ["give --python" in warning for warning in warnings] == [True]
