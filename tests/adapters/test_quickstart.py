import runpy
from pathlib import Path


def test_the_quickstart_shows_an_earlier_thread_and_what_vector_search_misses(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/quickstart.py"), run_name="__main__")
    output = capsys.readouterr().out
    assert "From the earlier thread" in output
    assert "(pathway 'associated'): Kestrel is frozen" in output
