"""Public sets of questions, each read from its own repository's files."""

import json
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Question(NamedTuple):
    text: str
    documents: set[str]  # the names of those that answer it, or the starts of their names
    answer: str = ""


class QuestionSet(NamedTuple):
    files: dict[str, bytes]  # by name
    questions: list[Question]


def hotpotqa(folder: Path) -> QuestionSet:
    corpus = json.loads((folder / "hotpotqa_train_corpus.json").read_bytes())
    names = {title: _name(number) for number, title in enumerate(corpus)}
    questions = [
        Question(asked["question"], {names[title] for title, _ in asked["supporting_facts"]})
        for asked in json.loads((folder / "hotpotqa_train.json").read_bytes())
    ]
    files = dict(_file(names[title], title, "".join(text)) for title, text in corpus.items())
    return QuestionSet(files, questions)


def cranfield(folder: Path) -> QuestionSet:
    files = {}
    for entry in ElementTree.fromstring(f"<all>{(folder / 'cran.all.1400.xml').read_text()}</all>"):
        number, title, text = (_line(entry, key) for key in ("docno", "title", "text"))
        if text:
            files.update([_file(_name(int(number)), title, text)])
    relevant = defaultdict(set)
    for line in (folder / "cranqrel.trec.txt").read_text().splitlines():
        query, _, document, grade = map(int, line.split())
        if grade > 0:
            relevant[query].add(_name(document))
    queries = enumerate(ElementTree.parse(folder / "cran.qry.xml").getroot(), 1)
    return QuestionSet(files, [Question(_line(q, "title"), relevant[n]) for n, q in queries])


def xquad(folder: Path, language: str) -> QuestionSet:
    files, questions = {}, []
    articles = json.loads((folder / f"xquad.{language}.json").read_bytes())["data"]
    for number, article in enumerate(articles):
        text = "\n\n".join(paragraph["context"] for paragraph in article["paragraphs"])
        files.update([_file(_name(number), article["title"].replace("_", " "), text)])
        questions += (
            Question(asked["question"], {_name(number)}, asked["answers"][0]["text"])
            for paragraph in article["paragraphs"]
            for asked in paragraph["qas"]
        )
    return QuestionSet(files, questions)


def own(folder: Path, collection: str) -> QuestionSet:
    """The questions in `own.tsv` are model-labelled."""
    pattern = {"peps": "pep-*.rst", "papers": "*.pdf"}[collection]
    lines = Path(__file__).with_name("own.tsv").read_text().splitlines()
    rows = (line.split("\t") for line in lines)
    questions = [Question(text, {name}) for where, name, text in rows if where == collection]
    return QuestionSet({path.name: path.read_bytes() for path in folder.rglob(pattern)}, questions)


def _name(number: int) -> str:
    return f"p{number:05d}"


def _file(name: str, title: str, text: str) -> tuple[str, bytes]:
    return f"{name}.md", f"# {title}\n\n{text}\n".encode()


def _line(entry: ElementTree.Element, key: str) -> str:
    return " ".join(entry.findtext(key, "").split())
