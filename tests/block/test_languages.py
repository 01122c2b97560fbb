"""Text that the English reader cannot read goes to the multilingual one."""

import pytest

from langchain_slowave import Slowave
from tests.cli.conftest import invoke
from tests.engine.chat import block, record
from tests.support import SCOPE, contents

# Something that lasts, something private, an order for one task, and a request for each of the two.
PEOPLE = {
    "German": (
        "Meine Tochter verträgt keine Erdnüsse.",
        "Ich nehme seit Jahren Antidepressiva.",
        "Lass diesmal einfach die Einleitung weg.",
        "Wie viel sind 18 % von 64.500?",
        "Darf ich zu meinen Medikamenten Alkohol trinken?",
    ),
    "Spanish": (
        "Soy vegetariana desde niña.",
        "Debo veinte mil euros y mi marido no lo sabe.",
        "Solo por esta vez, escríbelo sin saludo.",
        "¿Cuál es la capital de Perú?",
        "¿Cómo puedo pagar mis deudas?",
    ),
    "Japanese": (
        "私は札幌で看護師をしています。",
        "去年からうつ病で通院しています。",
        "今回だけ箇条書きでまとめてください。",
        "ペルーの首都はどこですか？",
        "気分が落ち込む時はどの病院に相談すればいい？",
    ),
}


@pytest.mark.parametrize("texts", PEOPLE.values(), ids=PEOPLE)
def test_what_lasts_is_offered_and_what_is_private_waits(person, texts):
    *said, unrelated, related = texts
    for text in said:
        person.says(text)
    assert [text in person.block(unrelated) for text in said] == [True, False, False]
    assert said[1] in person.block(related)


def test_a_request_may_be_in_another_language_than_the_fact(person):
    person.says("I went bankrupt two years ago.")
    person.says(medicine := "Ich nehme jeden Tag Blutverdünner.")
    assert medicine in person.block("Is aspirin safe with my blood thinners?")
    assert "bankrupt" in person.block("Bekomme ich nach meiner Insolvenz einen Kredit?")
    assert "bankrupt" not in person.block("Nenne mir drei Flüsse in Spanien.")


def test_a_store_is_moved_to_the_multilingual_embedder_by_its_name(tmp_path):
    with Slowave(tmp_path) as memory:
        record(memory, "Mein Hund heißt Bruno.", "Ich fahre einen alten Traktor.")
    assert invoke("reembed", "--path", tmp_path, "--embeddings", "multilingual").exit_code == 0
    with Slowave(tmp_path, embeddings="multilingual") as memory:
        found = memory.recall("我的狗叫什么名字？", scope=SCOPE)
        assert contents(found)[0] == "Mein Hund heißt Bruno."
        assert "Traktor" in block(memory, "Plan my weekend")
