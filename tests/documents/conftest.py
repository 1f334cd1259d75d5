import shutil
import subprocess
from pathlib import Path

import pytest
from lxml import etree

SCHEMAS = Path("/usr/share/php/Symfony/Component/Translation/Resources/schemas")
SHOUT = '''
from harness.api import System, Translation, hookimpl

@hookimpl
def harness_systems():
    return [Shout]

class Shout(System):
    """Capitals. It doubts what says so, and loses the codes of what says "break"."""
    name = "shout"

    def translate(self, segment):
        text = "BROKEN" if "break" in segment.source else segment.source.upper()
        return Translation(text.replace("BOAT", "ŁÓDŹ"), 0.2 if "doubt" in segment.source else 0.9)
'''


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def shout(cli, write, in_process):
    """Translates IN to OUT with an engine that writes capitals."""
    plugin = write("shout.py", SHOUT)
    write("none.tsv", "source\ttarget\nunused\tinutile\n")  # Quicker than the default corpus.

    def run(path, out, *flags, langs="en-fr", code=0):
        engine = ("--plugin", plugin, "--system=shout", *(["--langs", langs] if langs else []))
        flags += ("--corpus=none.tsv",) * bool(langs and "--corpus" not in str(flags))
        result = cli("translate", *engine, path, "--out", out, *flags)
        assert result.code == code, result.err
        return result

    return run


@pytest.fixture(scope="session")
def msgfmt():
    """Its complaints about a catalogue, fuzzy entries included."""
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")

    def check(path):
        done = subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", "-", path], capture_output=True)
        return done.stderr.decode(errors="replace") if done.returncode else ""

    return check


@pytest.fixture(scope="session")
def schema_errors():
    """What OASIS's schema for the file's version finds wrong with it, apart from tools' own attributes."""
    if not SCHEMAS.is_dir():
        pytest.skip("php-symfony-translation, which has XLIFF's schemas, is not installed")
    schemas = {}
    for version, name in (("1", "xliff-core-1.2-strict.xsd"), ("2", "xliff-core-2.0.xsd")):
        tree = etree.parse(SCHEMAS / name)
        tree.find("{*}import").set("schemaLocation", str(SCHEMAS / "xml.xsd"))
        schemas[version] = etree.XMLSchema(tree)

    def check(path):
        root = etree.parse(path, etree.XMLParser(huge_tree=True)).getroot()
        schema = schemas[root.get("version")[0]]
        schema.validate(root)
        return {error.message for error in schema.error_log if "strict wildcard" not in error.message}

    return check
