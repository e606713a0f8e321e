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


LETTERS = {
    "german": (
        """Sehr geehrte Frau Dr. Albrecht,

vielen Dank für Ihre Anfrage. Die Keller & Söhne GmbH & Co. KG liefert die Wärmepumpen im März.
Herr Jens Brandt prüft vorher die Heizungen, denn eine Wärmepumpe braucht eine passende Heizung.
Für die Förderung der Europäischen Union gelten die Regeln des Mietvertrags. Vielen Dank im Voraus,
und bitte senden Sie uns die Mietverträge. Den Termin bestätigt Frau Albrecht.

Mit freundlichen Grüßen

Jens Brandt""",
        {"Wärmepumpe", "Heizung", "Mietvertrag"},
        {
            "Keller & Söhne GmbH & Co. KG": "organization",
            "Europäische Union": "organization",
            "Jens Brandt": "person",
            "Albrecht": "person",
        },
    ),
    "french": (
        """Chère Madame,

Je vous remercie de votre lettre. La société Duval Frères S.A. livrera les panneaux solaires
en mars. Mme Claire Morel vérifie le contrat d'entretien, car chaque panneau solaire
doit être vérifié.
M. Paul Garnier vérifie aussi les contrats d'entretien et vous remercie. Veuillez agréer nos
salutations distinguées, et nos salutations distinguées à tous.""",
        {"panneau solaire", "contrat d'entretien"},
        {"Duval Frères S.A.": "organization", "Claire Morel": "person", "Paul Garnier": "person"},
    ),
    "spanish": (
        """Estimada señora:

Muchas gracias por su carta. La empresa Talleres Ruiz, S.L. instalará los paneles solares en marzo.
La Sra. Pilar Ortega revisó las instalaciones y Don Jaime Soler revisó cada panel solar. Queremos
utilizar la instalación en Sevilla y Bilbao, y utilizar menos gas.
Muchas gracias y un cordial saludo.""",
        {"panel solar", "instalación"},
        {
            "Talleres Ruiz, S.L.": "organization",
            "Pilar Ortega": "person",
            "Jaime Soler": "person",
            "Sevilla": "place",
            "Bilbao": "place",
        },
    ),
}


@pytest.mark.parametrize("language", LETTERS)
def test_a_letter_yields_its_nouns_and_names(pages, language):
    text, concepts, entities = LETTERS[language]
    found = {name: term.type for name, term in pages(text).items()}
    assert found == dict.fromkeys(concepts, "") | entities


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Klicke auf die Dateien und dann auf eine Datei. Öffne die Notizen mit der Notiz. ",
            {"Datei", "Notiz"},
        ),
        (
            "Cliquez sur **Ajouter** dans le mot-clé. Assurez-vous que les mots-clés sont là. ",
            {"mot-clé"},
        ),
        (
            "Selecciona **Abrir** en los enlaces. Puedes ir a **Ver todo** para fijar el alias. ",
            {"enlace", "alias"},
        ),
    ],
)
def test_orders_and_buttons_are_no_terms(pages, text, expected):
    assert set(pages(text * 3)) == expected


def test_a_german_adjective_agrees_with_the_base_form(pages):
    text = "Wir sprechen mit den staatlichen Schulen. Der Bau der staatlichen Schule ist nicht neu."
    assert set(pages(text)) == {"staatliche Schule"}


@pytest.mark.parametrize(
    ("sentence", "defines"),
    [
        ("Ein Sextant ist ein Gerät, mit dem man Winkel misst.", True),
        ("Unter einem Sextant versteht man ein Gerät, das die Winkel misst.", True),
        ("Der Sextant ist ein großer Erfolg für die Werft und auch für uns.", False),
        ("Der Sextant ist das Geschenk der Werft an die Stadt und an uns.", False),
        ("Le sextant est un instrument qui sert à mesurer les angles.", True),
        ("Le sextant est de nouveau dans la cabine avec les cartes.", False),
        ("El sextant es un instrumento que sirve para medir los ángulos.", True),
        ("El sextant es un buen regalo para los que van por el mar.", False),
    ],
)
def test_only_a_definition_opens_a_page(pages, sentence, defines):
    found = {name.lower(): term for name, term in pages(f"# Sextant\n\n{sentence}").items()}
    assert found["sextant"].quotes[0].defines == defines
