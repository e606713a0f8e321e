import pytest

TEXTS = {
    "german": (
        "Eine Solarzelle ist ein Bauteil, das Licht wandelt. Albert Einstein erklärte den Effekt."
        " Viele Solarzellen bilden ein Modul. Dafür wurde Einstein geehrt.",
        {"Solarzelle", "Albert Einstein"},
    ),
    "french": (
        "Une base de données est un ensemble de tables. Les bases de données sont partout, et"
        " Louis Pouzin les utilise à Paris.",
        {"base de données", "Louis Pouzin", "Paris"},
    ),
    "spanish": (
        "La energía solar es una fuente limpia. En el sur, la energía solar se usa cada día.",
        {"energía solar"},
    ),
    "russian": (
        "Солнечная батарея — это источник тока. Для дома солнечная батарея не так уж и дорога.",
        {"солнечная батарея"},
    ),
    "chinese": (
        "神经网络是一种模型。北京大学的学生研究神经网络。北京大学很有名。",
        {"神经网络", "北京大学"},
    ),
    "japanese": ("機械学習とは、規則を学ぶ技術である。機械学習はよく使われる。", {"機械学習"}),
}


@pytest.mark.parametrize("language", TEXTS)
def test_terms_and_definitions_in_other_languages(pages, language):
    text, expected = TEXTS[language]
    found = pages(text)
    assert set(found) == expected
    [definition] = [quote for term in found.values() for quote in term.quotes if quote.defines]
    assert text.startswith(definition.text)
