import runpy
from pathlib import Path


def test_the_quickstart_shows_an_earlier_thread_and_what_vector_search_misses(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/quickstart.py"), run_name="__main__")
    output = capsys.readouterr().out
    block = output.partition("<recalled_memory>")[2].partition("</recalled_memory>")[0]
    assert "allergic to nuts" in block
    assert block.index("Leeds") < block.index("Bristol")
    assert not any(chatter in block for chatter in ("Great question", "Thanks", "carpet"))
    assert "(pathway 'associated'): Kestrel is frozen" in output
