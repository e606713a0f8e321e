"""Which language's endings a text has, and which words say little in each language."""

import functools
import re
from collections import Counter

from openkbd.search.words import ENGLISH, UNKNOWN, bare

COMPOUNDING = frozenset(("da", "de", "et", "fi", "hu", "nl", "no", "sv"))
CHINESE = "zh"

# Those in Latin letters that have a stemmer, by the name of their list in stopwordsiso.
_STEMMED = {"hr": "sr"} | {
    code: code
    for code in (
        *("ca", "cs", "da", "de", "eo", "es", "et", "eu", "fi", "fr", "ga", "hu", "id", "it"),
        *("lt", "nl", "no", "pl", "pt", "ro", "st", "sv", "tr"),
    )
}
# Published lists also have words such as "year" and "work", which a query must keep.
_SMALL = {
    ENGLISH: """a about an and are as at be but by did do does for from had has have how i in is it
        of on or that the their there these they this to was were what when where which who why
        with""",
    "de": """aber als am an auch auf aus bei bin bis da das dass dem den der des die diese diesem
        diesen dieser dieses du durch ein eine einem einen einer eines er es für gab gibt habe haben
        hat hatte hatten ich ihr ihre im in ist man mein meine mit nach oder sein seine sich sie
        sind über um und vom von wann war waren warum was welche welchem welchen welcher welches wem
        wen wer werden wessen wie wieso wir wird wo wodurch wofür woher womit wozu wurde wurden zu
        zum zur""",
    "es": """a al como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el en era
        eran es esta estas este estos fue fueron ha han hay la las le lo los mi o para pero por que
        quien quienes se son su sus un una y""",
    "fr": """a au aux avec ce ces cet cette combien comment dans de des du elle en est et il ils je
        la le les leur ma mes mon ont ou par pour pourquoi quand que quel quelle quelles quels qui
        quoi sa se ses son sont sur un une y""",
    "it": """a ai al alla che chi come con cosa da dal degli dei del della delle di dove e gli ha
        hanno i il in la le lo nel nella o per perché qual quale quali quando quanto si sono su un
        una uno""",
    "nl": """aan als bij dat de deze die dit door een en er hebben heeft het hoe ik in is met naar
        of om op te uit van voor waar waarom wanneer was wat welk welke werd wie wordt zijn""",
    "pt": """a ao aos as com como da das de do dos e em foi foram na nas no nos o onde os ou para
        por quais qual quando quanto quantos que quem são se seu sua um uma""",
    CHINESE: """的 了 是 在 和 与 或 及 吗 呢 吧 啊 有 被 把 对 从 为 于 中 都 也 会 能 要 个 这
        那 这个 那个 这些 一个 我 你 它 他 她 我们 他们 请 请问 关于 可以 时候 谁 几 哪 何 啥 什么
        怎么 怎样 怎么样 怎么办 如何 为何 为什么 多少 多久 多大 多长 哪个 哪些 哪里 哪儿 哪位
        哪种 哪一 哪年 哪一年 何时 何处 是否 是不是 有没有 什么样""",
}
_ASKING = {
    ENGLISH: """whom whose many much kind kinds type types sort can could would should will may
        might must been being any some other such also than then so if not no its his her he she we
        you my our me us into between both called name named known happen tell please explain
        describe whats whos wheres dont doesnt didnt isnt arent wasnt cant wont ive im""",
    "de": """viel viele vielen kann können konnte muss müssen soll sollte darf nicht wenn heißt
        genannt nennt name art worden noch weitere andere wieviel wieviele worauf worum weshalb""",
    "es": "cuantas puede pueden debe no si llama nombre tipo otro otra",
    "fr": "peut peuvent doit ne pas si appelle nom type autre ce est-ce",
}
_SHORT = 3  # letters; where there is no list above, the published words up to this are small
_SAMPLE = 1000  # characters, from the start and from the middle
_LATIN_WORD = re.compile(r"[a-z\u00df-\u024f]{2,}")
_ONLY_ENGLISH = frozenset(("the", "and", "that", "this", "with", "which", "from", "you", "it"))
_MORE_ENGLISH = """all also am any been can he her his if its may me more my no not our out she so
    than them then up us we will would you your"""
_LEAST_SIGNS, _LEAST_SHARE = 3, 0.08  # of a sample's distinct words


def small_words_of_question(words: list[str]) -> frozenset[str]:
    """Given its bare words, return those of its language that its answer need not repeat."""
    language = max(_SMALL, key=lambda code: len(small_words(code).intersection(words)))
    return small_words(language).union(map(bare, _ASKING.get(language, "").split()))


@functools.cache
def small_words(language: str) -> frozenset[str]:
    """Return them bare."""
    if language in _SMALL or language == UNKNOWN:
        return frozenset(map(bare, _SMALL[language or ENGLISH].split()))
    return frozenset(
        bare(word) for word, codes in _signs().items() if language in codes and len(word) <= _SHORT
    )


def detect(text: str) -> str:
    """Distinct function words count, since a frequent one such as "in" is in many languages."""
    middle = max(_SAMPLE, len(text) // 2)
    sample = f"{text[:_SAMPLE]} {text[middle : middle + _SAMPLE]}".lower()
    if sum(f" {word} " in sample for word in _ONLY_ENGLISH) > len(_ONLY_ENGLISH) / 2:
        return ENGLISH
    words = set(_LATIN_WORD.findall(sample))
    english = len(words & _english())
    if len(words) >= _LEAST_SIGNS and english < len(words) / 4:
        signs = _signs()
        votes = Counter(code for word in words & signs.keys() for code in signs[word])
        count, code = max(((count, code) for code, count in votes.items()), default=(0, ""))
        if count >= max(_LEAST_SIGNS, _LEAST_SHARE * len(words)) and count > 1.5 * english:
            return code
    return ENGLISH if english >= _LEAST_SIGNS or words & _ONLY_ENGLISH else UNKNOWN


@functools.cache
def _english() -> frozenset[str]:
    return small_words(ENGLISH).union(_MORE_ENGLISH.split())


@functools.cache
def _signs() -> dict[str, list[str]]:
    """Return the languages that have each function word."""
    import stopwordsiso  # it takes as long to load as a search does to run

    signs: dict[str, list[str]] = {}
    for listed, code in _STEMMED.items():
        for word in stopwordsiso.stopwords(listed):
            signs.setdefault(word, []).append(code)
    return signs
