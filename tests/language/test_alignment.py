import random
from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest

from harness.api import Pair, Training, parse_languages
from harness_plugins.language.alignment import Alignment, learn_alignment, learn_split_alignment
from harness_plugins.language.bitext import UNKNOWN, Bitext, learn_bitext
from harness_plugins.language.subwords import learn_split_bitext, learn_subword_bitext, to_keys


class Host:
    def __init__(self, pairs, languages="en-fr", threads=1):
        training = Training(parse_languages(languages), [Pair(*pair) for pair in pairs])
        self.threads = threads
        self.shared = cache(lambda learner: learner(training, self))

    def links(self, learner=learn_alignment):
        """Each pair's, as positions in the pair."""
        bitext = Bitext(self.shared(learn_bitext if learner is learn_alignment else learn_split_bitext))
        links, found = Alignment(self.shared(learner)).links, [[] for _ in range(len(bitext))]
        for source, target in zip(links.sources, links.targets, strict=True):
            pair = bitext.source.sentences[source]
            found[pair].append((source - bitext.source.starts[pair], target - bitext.target.starts[pair]))
        return found


def sentences(side):
    return [[side.words[word] for word in side.tokens[start:end]] for start, end in pairwise(side.starts)]


def cipher(count, seed=1):
    """Pairs whose words translate one for one, with some neighbours swapped; and their true links."""
    draw = random.Random(seed)
    pairs, links = [], []
    for _ in range(count):
        words = draw.sample(range(60), draw.randint(2, 12))
        order = list(range(len(words)))
        for place in range(0, len(words) - 1, 2):
            if draw.random() < 0.3:
                order[place : place + 2] = place + 1, place
        pairs.append((" ".join(f"s{word}" for word in words), " ".join(f"t{words[at]}" for at in order)))
        links.append(sorted((origin, place) for place, origin in enumerate(order)))
    return pairs, links


def test_bitext_keeps_every_pair_in_order():
    bitext = Bitext(
        Host([("Open the file.", "Ouvrir le fichier."), ("", "x"), ("the", "")]).shared(learn_bitext)
    )
    assert sentences(bitext.source) == [["open", "the", "file", "."], [], ["the"]]
    assert bitext.source.counts[bitext.source.ids["the"]] == 2
    assert bitext.target.encode(["le", "jamais"]).tolist() == [bitext.target.ids["le"], UNKNOWN]


def test_links_of_a_cipher_are_recovered():
    pairs, links = cipher(300)
    host = Host(pairs)
    assert host.links() == links
    bitext, alignment = Bitext(host.shared(learn_bitext)), Alignment(host.shared(learn_alignment))
    source, target = bitext.source.ids["s7"], bitext.target.ids["t7"]
    assert alignment.forward.translations(source) == [(target, 1.0)]
    assert alignment.backward.probability(target, source) == 1.0
    assert alignment.backward.probability(target, bitext.source.ids["s8"]) == 0.0


def test_cognates_seen_once_are_linked_across_a_change_of_order():
    assert Host([*cipher(100)[0], ("electric guitar", "guitare électrique")]).links()[-1] == [(0, 1), (1, 0)]


def test_a_compound_has_the_links_of_its_parts():
    words = [("Tabelle", "table"), ("Rahmen", "border"), ("der", "the"), ("oben", "above")] * 3
    host = Host([*words, ("der Tabellenrahmen oben", "the table border above")], "de-en")
    assert host.links(learn_split_alignment)[-1] == [(0, 0), (1, 1), (2, 2), (3, 3)]
    assert host.links()[-1] == [(0, 0), (1, 1), (1, 2), (2, 3)]


def test_endings_are_aligned_apart_only_in_an_agglutinative_language():
    nouns = {"file": "파일", "folder": "폴더", "server": "서버", "menu": "메뉴", "table": "테이블"}
    endings = {"from": "에서", "like": "처럼"}
    pairs = [
        *nouns.items(),
        *((f"{word} {noun}", nouns[noun] + endings[word]) for word, noun in product(endings, nouns)),
    ]
    host = Host(pairs, "en-ko")
    pieces = sentences(Bitext(host.shared(learn_subword_bitext)).target)
    assert pieces[-1] == ["테이블", "+처럼"]
    assert [to_keys(keys) for keys in pieces] == [[target] for _, target in pairs]
    assert host.links()[-1] == [(0, 0), (1, 0)]
    assert sentences(Bitext(Host(pairs, "en-ru").shared(learn_subword_bitext)).target)[-1] == ["테이블처럼"]


@pytest.mark.parametrize(
    ("language", "words"), [("zh", "打开 关闭 移动 文件 菜单 表格"), ("th", "เปิด ลบ ย้าย แฟ้ม หน้า ตู้")]
)
def test_characters_that_go_together_are_joined_and_share_their_links(language, words):
    known = dict(zip(["open", "close", "move", "file", "menu", "table"], words.split(), strict=True))
    phrases = list(product(list(known)[:3], list(known)[3:]))
    host = Host(
        [*[(f"{verb} {noun}", known[verb] + known[noun]) for verb, noun in phrases], *known.items()],
        f"en-{language}",
    )
    pieces = sentences(Bitext(host.shared(learn_subword_bitext)).target)
    assert [to_keys(each) for each in pieces] == sentences(Bitext(host.shared(learn_bitext)).target)
    assert len(pieces[-1]) == 1
    assert host.links()[-3] == [(0, place) for place in range(len(to_keys(pieces[-3])))]


@pytest.mark.parametrize(
    ("pieces", "keys"),
    [("%s +을", "%s 을"), ("+을 파일 +이 +을", "파일이"), ("+ssa", "ssa"), ("a + b", "a + b")],
)
def test_a_word_takes_one_ending_and_nothing_else_does(pieces, keys):
    assert to_keys(pieces.split()) == keys.split()


def test_threads_change_nothing():
    pairs = [(f"{source} x", f"y z {target}") for source, target in cipher(200)[0]]
    one, three = (Host(pairs, threads=threads).shared(learn_alignment) for threads in (1, 3))
    assert all(np.array_equal(one[name], three[name]) for name in one)


@pytest.mark.parametrize(
    "odd", [("", ""), ("s1", ""), ("s1 " * 2000, "t1 " * 2000)], ids=["empty", "half", "long"]
)
def test_a_pair_that_cannot_be_aligned_has_no_links_and_harms_no_other(odd):
    assert Host([odd, ("file", "fichier")], threads=2).links() == [[], [(0, 0)]]
    assert Host([odd], threads=2).links() == [[]]
