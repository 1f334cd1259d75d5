"""However a file is damaged, it is read or refused with a message."""

import random
from contextlib import suppress

import pytest

from harness.api import HarnessError, Languages, read_outputs, read_pairs

EN_FR = Languages("en", "fr")
SPLINTERS = [*(bytes([byte]) for byte in b'"\t\n\r,;\0\\<&[{\xff'), b"", b"<g>", b"<tu/>", b"null", b"source"]


def damaged(data, chance):
    for _ in range(chance.choice((1, 2, 6))):
        start = chance.randrange(len(data) + 1)
        data = data[:start] + chance.choice(SPLINTERS) + data[start + chance.choice((0, 1, 9, 500)) :]
    return data


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl", "tmx", "xlf", "po", "tsv.gz", "po.xz"])
def test_damage_never_gives_a_traceback(suffix, cli, write, tmp_path):
    write("sound.tsv", 'en\tfr\tdocument\nOpen "it", now.\tOuvrez-le ; vite.\ta\nSummer\tÉté\tb\n')
    cli("corpus", "convert", "sound.tsv", f"seed.{suffix}")
    seed, chance = (tmp_path / f"seed.{suffix}").read_bytes(), random.Random(suffix)
    for data in (b"", b"\n", *(damaged(seed, chance) for _ in range(60))):
        path = write(f"damaged.{suffix}", data)
        with suppress(HarnessError):
            assert all(pair.source.strip() and pair.target.strip() for pair in read_pairs(path, EN_FR))
        with suppress(HarnessError):
            assert len(read_outputs(path, EN_FR)) <= len(seed)
