"""terms, conformance and bertscore."""

import math

import pytest

from harness.api import HarnessError, Hypothesis

GLOSSARY = """en\tfr
toolbar\tbarre d'outils
sidebar\tbarre latérale
sidebar\tvolet latéral
style\tstyle
page style\tmodèle de page
setting\tréglage
settings\toptions
C++\tC++
"""


@pytest.fixture
def terms(scoring, tmp_path):
    def measure(source, output, langs="en-fr", glossary=GLOSSARY, **options):
        path = tmp_path / "glossary.tsv"
        path.write_text(glossary, encoding="utf-8")
        metric = scoring("terms", langs, glossary=path, **options).metric
        points, count = metric.statistics([Hypothesis(output, ("",), source)])[0]
        return points / 100, count

    return measure


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Show the Toolbar.", "Afficher la Barre d’outils.", (1, 1)),
        ("Hide toolbars and sidebars", "Masquer les outils et les barres latérales", (1, 2)),
        ("The sidebar, the sidebar", "Le volet latéral, celui-ci", (1, 1)),
        ("A page style", "Un style de page", (0, 1)),
        ("Stylesheet", "Feuille de style", (0, 0)),
        ("Style", "Stylet", (0, 1)),
        ("Settings", "Réglages", (0, 1)),
        ("C++ code", "Code C", (0, 1)),
        ("toolbar", "", (0, 1)),
    ],
)
def test_terms(terms, source, output, expected):
    assert terms(source, output) == expected


def test_terms_in_their_listed_form_only(terms):
    assert terms("The sidebar and toolbars", "Les barres latérales", inflected=False) == (0, 1)


def test_terms_that_space_does_not_delimit(terms):
    assert terms("Save the file", "请保存文件。", "en-zh", "en\tzh\nfile\t文件\n") == (1, 1)
    assert terms("Save the file", "파일을 저장", "en-ko", "en\tko\nfile\t파일\n") == (1, 1)


TBX = """<tbx xml:lang="en" xmlns="urn:iso:std:iso:30042:ed-2"><text><body><conceptEntry id="1">
<langSec xml:lang="en"><termSec><term>folder</term></termSec></langSec>
<langSec xml:lang="fr"><termSec><term>dossier</term></termSec><termSec><term>répertoire</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termSec></langSec>
</conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize(
    "glossary",
    [
        "en\tfr\tStatus\nfolder\tdossier\tPreferred\nfolder\trépertoire\tDo not use\n",
        "en\tfr\tforbidden\nfolder\tdossier\tFALSE\nfolder\trépertoire\tx\n",
        TBX,
    ],
)
def test_a_forbidden_term_is_a_fault(glossary, scoring, tmp_path):
    (path := tmp_path / "glossary.txt").write_text(glossary, encoding="utf-8")
    metric = scoring("terms", "en-fr", glossary=path).metric
    outputs = ("Le dossier", "Le répertoire", "Le dossier des répertoires")
    assert [metric.measure(Hypothesis(text, ("",), "The folder"))[0] for text in outputs] == [100, 0, 0]


def test_a_term_with_only_a_forbidden_translation_is_right_without_it(terms):
    glossary = "en\tfr\tstatus\nmail\tmél\tforbidden\n"
    assert [terms("The mail", text, "en-fr", glossary) for text in ("Le courriel", "Le mél")] == [
        (1, 1),
        (0, 1),
    ]


def test_a_status_that_may_forbid_a_term_is_refused(terms):
    with pytest.raises(HarnessError, match="status 'verboten'"):
        terms("The mail", "Le mél", "en-fr", "en\tfr\tstatus\nmail\tmél\tverboten\n")


@pytest.fixture
def conformance(scoring, tmp_path):
    def make(rules, langs="fr-en", encoding="utf-8"):
        path = tmp_path / "rules.toml"
        path.write_text(rules, encoding=encoding)
        return scoring("conformance", langs, rules=path)

    return make


@pytest.mark.parametrize(
    ("rules", "obeys", "breaks"),
    [
        ("longest_sentence = 3", "Open the drop-down. Set 1.5 - now!", "Open it, e.g. this."),
        ("longest_sentence = 4", "保存文件。关闭窗口。", "请保存文件。"),
        ('banned = ["in order to", "utilize"]', "Put it in order.", "Utilizing it"),
        ('banned = ["utilize"]\ninflected = false', "Utilizing it", "UTILIZE it"),
        (r"banned_patterns = ['\b(is|are) \w+ed\b']", "This opened it", "It is opened"),
        ('approved = ["open", "the", "dialog box"]', "Opens the 3 dialog boxes: %s", "Open the box"),
        ("longest_sentence = 1\n[EN_gb]\nlongest_sentence = 2", "Two words", "Now three words"),
    ],
)
def test_conformance(conformance, rules, obeys, breaks):
    assert conformance(rules).segments([(obeys, ""), (breaks, "")]) == [100, 0]


def test_the_same_rules_slice_sources_and_score_outputs(conformance):
    rules, texts = '[en]\nbanned = ["café"]', ["A café", "A bar"]
    from_english = conformance(rules, "en-fr", "utf-16")
    slices = {"source conforms": [False, True], "source does not conform": [True, False]}
    assert from_english.metric.source_slices(texts) == slices
    assert math.isnan(from_english.one("Un café", ""))
    assert conformance(rules).metric.source_slices(texts) == {}
    assert conformance(rules).corpus([(text, "") for text in texts]) == 50


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("", "no rules for fr or en"),
        ("[de]\nlongest_sentence = 9", "no rules for fr or en"),
        ("baned = []", "Did you mean 'banned'"),
        ("banned = utilize", "not valid TOML"),
        ('banned = "utilize"', "must be a list"),
        ("longest_sentence = true", "number of words"),
        ("banned_patterns = ['(']", "not a regular expression"),
        (r'banned_patterns = ["\bis"]', "single quotes"),
    ],
)
def test_faulty_rules_are_refused(conformance, rules, message):
    with pytest.raises(HarnessError, match=f"rules.toml.*{message}"):
        conformance(rules)


@pytest.fixture
def tiny_encoder(tmp_path):
    """An untrained model that reads 8 tokens at once."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcdefgh"]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    config = transformers.BertConfig(vocab_size=len(words), max_position_embeddings=8, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path)
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(tmp_path)
    return str(tmp_path)


def test_bertscore_reads_a_long_segment_to_its_end(scoring, tiny_encoder):
    metric, start = scoring("bertscore", model=tiny_encoder, layer=2), "a b c d " * 10
    assert metric.one(start + "e f", "h", start + "e f") == pytest.approx(100)
    assert metric.one(start + "g h", start + "e f") < 99.5
    assert metric.one("", "a") == 0
    with pytest.raises(HarnessError, match="has 2 layers"):
        scoring("bertscore", model=tiny_encoder).one("a", "b")
