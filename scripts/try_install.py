"""Install fcnlab as its users do, outside the checkout, and use it there.

wheel   A wheel of the working tree, on this environment's packages: one chapter into a new folder.
newest  The last commit from a git URL, with the newest versions that pyproject.toml allows: a graph
        method, and a chapter that uses PyTorch Geometric.
colab   Colab's Python and packages: every downloaded chapter, the first of which installs the last
        commit. No package that was there may change.

The last two need uv.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path
from urllib.request import urlopen

ROOT = Path(__file__).resolve().parents[1]
COLAB_INFO = "https://raw.githubusercontent.com/googlecolab/backend-info/main"
#: Of Colab's packages, the kernel and those that fcnlab or its dependencies would import.
ON_COLAB = (
    *("ipykernel", "ipython", "ipywidgets", "nbclient", "pip", "aiohttp", "bottleneck", "h5py"),
    *("lazy-loader", "lxml", "matplotlib", "nibabel", "numba", "numexpr", "openpyxl", "pandas"),
    *("plotly", "pyarrow", "pydantic", "requests", "scikit-learn", "seaborn", "torch", "tqdm"),
)
#: Stands for what Colab's kernel has loaded before a notebook's first cell.
COLAB_STARTUP = "import matplotlib.pyplot, numpy, pandas, PIL, psutil, requests"


def wheel(folder, arguments):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT, cwd=folder)
    venv.create(folder / "venv")
    python = program(folder, "python")
    [built] = folder.glob("fcnlab-*.whl")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", built)
    # This lends the dependencies but no editable fcnlab, since a lent folder's .pth is not read.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
    (packages / "lent.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    run(program(folder, "fcnlab"), "book", "--only", "04", "--out", "site", cwd=folder)


def newest(folder, arguments):
    run("uv", "venv", "--python", arguments.python or sys.executable, folder / "venv")
    requirement = f"fcnlab[book] @ git+{ROOT.as_uri()}"
    run("uv", "pip", "install", "--refresh", "--python", program(folder, "python"), requirement)
    fcnlab = program(folder, "fcnlab")
    run(
        fcnlab,
        "evaluate",
        "simulated",
        "--method",
        "gat",
        "--out",
        "run",
        "--cv=1x2",
        cwd=folder,
    )
    run(fcnlab, "book", "--only", "recipes", "--out", "site", cwd=folder)


def colab(folder, arguments):
    def listed(name):
        with urlopen(f"{arguments.colab_info}/{name}") as page:
            return page.read().decode()

    # The chapters that a build does not run are downloads all the same.
    build = [sys.executable, "-m", "fcnlab", "book", "--only", "02", "--out", "site"]
    subprocess.run(
        build, cwd=folder, env=os.environ | {"FCNLAB_REPOSITORY": ROOT.as_uri()}, check=True
    )

    version = re.search(r"Python (\d+\.\d+)", listed("os-info.txt"))[1]
    pins = re.findall(r"^[\w.-]+==[^+\s]+", listed("pip-freeze.gpu.txt"), re.MULTILINE)
    (folder / "colab.txt").write_text("\n".join(pins), encoding="utf-8")
    run("uv", "venv", "--python", arguments.python or version, folder / "venv")
    python = program(folder, "python")
    run("uv", "pip", "install", "--python", python, "-c", "colab.txt", *ON_COLAB, cwd=folder)
    (startup := folder / "ipython/profile_default/startup").mkdir(parents=True)
    (startup / "colab.py").write_text(COLAB_STARTUP, encoding="utf-8")
    os.environ["IPYTHONDIR"] = str(folder / "ipython")
    os.environ["PATH"] = os.pathsep.join([str(python.parent), os.environ["PATH"]])

    before, failed = installed(python), []
    for notebook in sorted(folder.glob("site/_sources/book/chapters/*.ipynb")):
        print(notebook.stem, flush=True)
        try:
            run(program(folder, "jupyter-execute"), "--inplace", notebook, cwd=folder)
        except subprocess.CalledProcessError:
            failed.append(notebook.stem)
    replaced = sorted(before - installed(python))
    if failed or replaced:
        sys.exit(f"Chapters that failed: {failed}. Packages that were replaced: {replaced}.")
    print("Every chapter ran, and no package was replaced.")


def installed(python):
    listing = subprocess.check_output(["uv", "pip", "list", "--format=json", "--python", python])
    return {(package["name"], package["version"]) for package in json.loads(listing)}


def program(folder, name):
    scripts = sysconfig.get_path("scripts", "venv", {"base": folder / "venv"})
    return Path(scripts, name + sysconfig.get_config_var("EXE"))


def run(*command, cwd=None):
    """Run a command that cannot see the checkout's code."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=cwd, env=variables, check=True)


def main():
    trials = {trial.__name__: trial for trial in (wheel, newest, colab)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="work in this new folder")
    parser.add_argument("--python", help="for newest and colab: a version or a path")
    parser.add_argument("--colab-info", default=COLAB_INFO, metavar="URL", help="Colab's lists")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch, "trial")).resolve()
        folder.mkdir(parents=True)
        os.environ["FCNLAB_CACHE"] = str(folder / "cache")
        trials[arguments.trial](folder, arguments)


if __name__ == "__main__":
    main()
