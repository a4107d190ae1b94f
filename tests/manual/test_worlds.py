"""The page on other worlds, executed as one script with less training."""

import re

from teachlib.paths import BOOK_ROOT

PAGE = (BOOK_ROOT / "book/manual/worlds.md").read_text(encoding="utf-8")
CHEAPER = {
    "horizon=600": "horizon=10",
    "2 * collision)": "2 * collision, horizon=10)",
    "updates=60": "updates=2",
    "teaching_env(radio))": "teaching_env(radio), n_steps=64)",
    "10_000": "64",
}


def test_the_page_runs_as_a_script(tmp_path, monkeypatch):
    script = "\n".join(re.findall("```python\n(.*?)```", PAGE, re.DOTALL))
    for usual, cheaper in CHEAPER.items():
        assert script.count(usual) == 1
        script = script.replace(usual, cheaper)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec(script, names)
    assert (names["outcomes"] == names["record"]["outcome"]).all()
    assert names["taught"]["outcome"].shape == names["by_sac"]["untaught"].shape == (200,)
    assert names["radio"].system_rewards[0, 1].tolist() == [0.8, -1.2, 0.8, 0.8]
