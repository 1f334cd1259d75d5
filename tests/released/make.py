"""Stores what a release writes, for `test_released.py` to open.

    python tests/released/make.py PATH/TO/harness tests/released/format-1.tar.xz

`format-1.tar.xz` was made with commit f6b4272, and is never made again: a later format gets an archive of its
own. All the text is made up, and the ratings are a formula. `answers` has what the release itself printed.
"""

import csv
import random
import shutil
import subprocess
import sys
import tarfile
from contextlib import chdir
from itertools import product
from pathlib import Path

HOME = Path("/tmp/nursery")
"""Where the work is done. Runs keep absolute paths, so this must say nothing of the machine."""

VERBS = {"Water": "Arrosez", "Prune": "Taillez", "Plant": "Plantez", "Cover": "Couvrez"}
PLANTS = {"rose": "rosier", "fig": "figuier", "apple": "pommier", "pear": "poirier", "lilac": "lilas"}
COLOURS = {"red": "rouge", "white": "blanc", "wild": "sauvage"}
TIMES = {"": "", " in March": " en mars", " after 3 days": " après 3 jours"}

PLUGIN = """from harness.api import System, hookimpl


class Glossary(System):
    \"\"\"Looks up whole segments.\"\"\"

    name = "lookup"

    def train(self, training):
        self.load({"known": {pair.source: pair.target for pair in training.train}})

    def translate(self, segment):
        return self.known.get(segment.source, "?")

    def save(self):
        return {"known": self.known}

    def load(self, tables):
        self.known = tables["known"]


@hookimpl
def harness_systems():
    return [Glossary]
"""

MODELS = {
    **{
        name: f"--system {name}"
        for name in ("copy", "fuzzy", "stm", "ltm", "marker", "edgar", "hybrid", "linked")
    },
    "marker-corrected": "--system marker --set marker.corrections=corrections.tsv --set marker.markers=markers.toml",
    "marker-dictionary": "--system marker --set marker.dictionary=fuzzy",
    "linked-markers": "--system linked --set linked.memory=ltm --set all.markers=markers.toml",
    "lookup": "--system lookup --plugin lookup.py",
}


def write_inputs():
    pairs = [
        (
            f"{verb} the {colour} {plant}{time}.",
            f"{VERBS[verb]} le {PLANTS[plant]} {COLOURS[colour]}{TIMES[time]}.",
        )
        for verb, plant, colour, time in product(VERBS, PLANTS, COLOURS, TIMES)
    ]
    random.Random(1).shuffle(pairs)
    repeats = [
        ("Keep it damp.", target) for target in ("Gardez-le humide.", "Gardez-le humide.", "Tenir au frais.")
    ]
    parts = {"train": [*pairs[:70], *repeats, *PLANTS.items()], "dev": pairs[70:82], "test": pairs[82:102]}
    parts["test"] += [pairs[0], ("Do not burn the old hedge.", "Ne brûlez pas la vieille haie.")] * 2
    Path("garden-en-fr").mkdir()
    for name, part in parts.items():
        rows = [f"{source}\t{target}\tleaflet-{place // 4}" for place, (source, target) in enumerate(part)]
        write(f"garden-en-fr/{name}.tsv", ["source\ttarget\tdocument", *rows])
    unit = '<tu changedate="2020{:02}{:02}T090000Z"><tuv xml:lang="en"><seg>{}</seg></tuv><tuv xml:lang="fr"><seg>{}</seg></tuv></tu>'  # noqa: E501
    units = [unit.format(1 + place % 12, 1 + place // 12, *pair) for place, pair in enumerate(pairs[:100])]
    write("memory.tmx", ['<tmx version="1.4"><header srclang="en"/><body>', *units, "</body></tmx>"])
    sources, references = zip(*parts["test"], strict=True)
    write("test.en", sources)
    write("test.fr", references)
    write("vendor.fr", [text.replace("Taillez", "Coupez").replace(" le ", " ce ", 1) for text in references])
    write("new.en", [*sources[:8], pairs[0][0], "Keep it damp.", "Do not burn the old hedge.", "lilac"])
    write("corrections.tsv", ["en\tfr", "hedge\thaie", "lilac\tseringa"])
    write("markers.toml", ["[en]", 'determiner = "the old"', 'preposition = "in after"', 'negation = "not"'])
    Path("lookup.py").write_text(PLUGIN, encoding="utf-8")


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def fill(sheet, filled):
    with Path(sheet).open(encoding="utf-8-sig", newline="") as stream:
        heading, *rows = csv.reader(stream)
    column = next(place for place, name in enumerate(heading) if not rows[0][place])
    for row in rows:
        row[column] = str(len(row[column - 1]) % 4)
    with Path(filled).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([heading, *rows])


def make(program):
    def harness(line, answer=None):
        done = subprocess.run([program, *line.split()], check=True, stdout=subprocess.PIPE)
        if answer:
            Path("answers", answer).write_bytes(done.stdout)

    for folder in ("answers", "models", "returned"):
        Path(folder).mkdir()
    systems = "copy,fuzzy,stm,ltm,marker,edgar,linked,hybrid"
    harness(f"run --corpus garden-en-fr --systems {systems} --file vendor=vendor.fr --out study --no-html")
    harness("run --corpus memory.tmx --langs en-fr --systems fuzzy,stm --out from-memory --no-html")
    harness("score vendor.fr test.en --ref test.fr --source test.en --langs en-fr --out scored --no-html")

    export = "human export study --systems fuzzy,hybrid,vendor --size 12 --repeats 10 --degraded 10"
    harness(f"{export} --judges anna,ben,carl --as csv")
    harness(f"{export} --judges dora")
    for sheet in sorted(Path("study/sheets").glob("[ab]*.csv")):
        fill(sheet, f"returned/{sheet.name}")
        harness(f"human import study returned/{sheet.name}")
    shutil.rmtree("returned")
    harness("human status study --format json", "status.json")
    for run in ("study", "from-memory", "scored"):
        harness(f"report {run} --format json", f"{run}.json")
    harness("report study --segments --format json", "segments.json")

    grid = (
        "--train-sizes 30,all --vary linked.threshold=0,101 --set linked.fallback=copy --systems fuzzy,linked"
    )
    harness(
        f"sweep --corpus garden-en-fr {grid} --metrics bleu,chrf --out sweep --no-html --format json",
        "sweep.json",
    )

    for name, flags in MODELS.items():
        harness(
            f"translate --corpus garden-en-fr {flags} --save models/{name} new.en --format json",
            f"model-{name}.json",
        )


def anonymous(member):
    """Pages are left out for their size: they are drawn again from the rest."""
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith(".html") else member


if __name__ == "__main__":
    program, archive = (Path(argument).absolute() for argument in sys.argv[1:])
    HOME.mkdir()
    with chdir(HOME):
        write_inputs()
        make(program)
        with tarfile.open(archive, "x:xz") as packed:
            packed.add(".", filter=anonymous)
    shutil.rmtree(HOME)
