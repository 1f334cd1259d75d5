"""Writing a new plugin package from the templates in this folder."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from harness.errors import HarnessError
from harness.plugins.loading import Category

_NAME = re.compile(r"[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*")
_LONGEST_NAME = 50
_TRIALS = {
    "system": "harness run --systems copy,$name",
    "metric": "harness run --systems copy,fuzzy --metrics chrf,$name",
    "corpus": "harness run --systems copy,fuzzy --corpus $name",
}


def write_package(category: Category, name: str, folder: Path | None = None) -> Path:
    """Write the package into `folder`, by default `harness-NAME`, which must be new or empty."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME or name == "all":
        raise HarnessError(
            f"'{name}' cannot name a plugin; start with a letter, and use up to {_LONGEST_NAME} "
            f"lower-case letters, digits, - and _, as in my-{category}"
        )
    words = re.split("[-_]", name)
    module, distribution = "_".join(["harness", *words]), "-".join(["harness", *words])
    if find_spec(module):
        raise HarnessError(f"the module {module} exists already; choose another name than '{name}'")
    folder = folder or Path(distribution)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise HarnessError(f"{folder} exists already; choose another name, or another folder with --out")
    values = {
        "name": name,
        "category": category,
        "module": module,
        "distribution": distribution,
        # The suffix keeps the class clear of the names that the module imports.
        "class_name": "".join(word.title() for word in words) + "Plugin",
        "trial": trial_command(category, name),
    }
    paths = {
        "pyproject": "pyproject.toml",
        "readme": "README.md",
        category: f"{module}.py",
        f"test_{category}": f"tests/test_{module}.py",
    }
    (folder / "tests").mkdir(parents=True)
    for template, path in paths.items():
        text = files(__name__).joinpath(f"{template}.template").read_text(encoding="utf-8")
        (folder / path).write_text(Template(text).substitute(values), encoding="utf-8")
    return folder


def trial_command(category: Category, name: str) -> str:
    """A first run with the new plugin."""
    return Template(_TRIALS[category]).substitute(name=name)
