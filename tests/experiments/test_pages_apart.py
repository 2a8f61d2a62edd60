import pytest

from levelcast.pipeline.reruns import digest_code


@pytest.mark.parametrize(
    ("paper", "step", "page"),
    [
        ("eisen", "thesis_search", "thesis_page"),
        ("deng", "dqn_train", "dqn_page"),
        ("adaptive", "tetris", "adapt_page"),
    ],
)
def test_editing_a_page_repeats_no_experiment(paper, step, page):
    of_step = digest_code(f"levelcast.experiments.{paper}.steps:{step}")
    of_page = digest_code(f"levelcast.experiments.{paper}.page:{page}")
    assert not [file for file in of_step if file.endswith((".j2", "page.py"))]
    assert [file for file in of_page if file.startswith(f"experiments/{paper}/templates")]
